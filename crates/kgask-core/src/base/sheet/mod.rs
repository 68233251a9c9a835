//! Rows of results as a table, JSON, TSV, CSV or a workbook.

mod file;
mod workbook;

use std::io::{self, BufWriter, Write};

use comfy_table::{CellAlignment, Table, presets};
pub(crate) use file::ending_of;
pub use file::write_file;
use serde::Serialize;
pub(crate) use workbook::{WorkbookSheet, write_workbook};

use crate::base::words::inert;

/// How results are printed.
#[derive(Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[allow(missing_docs)]
pub enum Format {
    #[default]
    Table,
    Json,
    Tsv,
    Csv,
    Xlsx,
}

/// One value of a row.
#[derive(Clone)]
pub enum Cell {
    /// Text, which stays text in a spreadsheet.
    Text(String),
    /// In a table, with commas between its thousands.
    Count(usize),
    /// In a table, four decimals; elsewhere all that it has.
    Number(f64),
    /// In a table, as in a proof.
    Score(f32),
    /// True or false.
    Flag(bool),
    /// No value.
    Missing,
}

/// The sort of [`Cell`] that a column has, where it is not missing.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Holds {
    Text,
    Count,
    Number,
    Score,
    Flag,
}

macro_rules! cell_from {
    ($($type:ty => $make:expr),+) => {
        $(impl From<$type> for Cell {
            fn from(value: $type) -> Self {
                $make(value)
            }
        })+
    };
}
cell_from!(String => Cell::Text, usize => Cell::Count, f64 => Cell::Number, f32 => Cell::Score);
cell_from!(&str => |text: &str| Cell::Text(text.into()), &String => |text: &String| Cell::Text(text.clone()));
cell_from!(bool => Cell::Flag, u64 => |count| Cell::Count(count as usize));

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

/// A row of cells from values of any of their types.
#[macro_export]
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($crate::base::sheet::Cell::from($value)),*] };
}

impl Cell {
    fn for_people(self) -> comfy_table::Cell {
        let number = match self {
            Self::Text(text) => return text.into(),
            Self::Flag(_) | Self::Missing => return self.for_programs().into(),
            Self::Count(count) => crate::base::words::grouped(count),
            Self::Number(number) => format!("{number:.4}"),
            Self::Score(score) => crate::base::words::show_score(score),
        };
        comfy_table::Cell::new(number).set_alignment(CellAlignment::Right)
    }

    fn for_programs(self) -> String {
        match self {
            Self::Text(text) => inert(&text).into_owned(),
            other => other.to_string(),
        }
    }
}

/// Text as it is, and numbers with all their digits.
impl std::fmt::Display for Cell {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Text(text) => text.fmt(out),
            Self::Count(count) => count.fmt(out),
            Self::Number(number) if *number != 0.0 && number.abs() < 1e-6 => write!(out, "{number:e}"),
            Self::Number(number) => number.fmt(out),
            Self::Score(score) => score.fmt(out),
            Self::Flag(flag) => flag.fmt(out),
            Self::Missing => Ok(()),
        }
    }
}

/// A score as JSON shows it: 0.1, and not 0.10000000149.
pub fn shortest_decimal(score: f32) -> f64 {
    score.to_string().parse().expect("a number's text is a number")
}

/// Rows that go out as they come; only a table and a workbook wait for them all. In JSON each is a line of its own.
pub struct Sheet<W: Write>(Sink<W>);

enum Sink<W: Write> {
    Table(Box<Table>, W),
    Separated(Box<csv::Writer<W>>),
    Json(BufWriter<W>),
    Workbook(Box<WorkbookSheet>, W),
}

/// Keeps the kind of the error, so that a closed pipe is still known for one.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => io::Error::other(format!("{other:?}")),
    }
}

impl<W: Write> Sheet<W> {
    /// Starts with the headings, which JSON has no use for.
    pub fn new(out: W, format: Format, headings: &[impl AsRef<str>]) -> io::Result<Self> {
        let headings = headings.iter().map(AsRef::as_ref);
        Ok(Self(match format {
            Format::Json => Sink::Json(BufWriter::with_capacity(1 << 16, out)),
            Format::Xlsx => Sink::Workbook(Box::new(WorkbookSheet::new("kgask", headings)?), out),
            Format::Table => {
                let mut table = Table::new();
                table.load_style(presets::NOTHING).set_header(headings);
                Sink::Table(Box::new(table), out)
            }
            Format::Tsv | Format::Csv => {
                let mut writer = csv::WriterBuilder::new()
                    .delimiter(if format == Format::Tsv { b'\t' } else { b',' })
                    .buffer_capacity(1 << 16)
                    .from_writer(out);
                writer.write_record(headings.map(|heading| inert(heading).into_owned())).map_err(io_error)?;
                Sink::Separated(Box::new(writer))
            }
        }))
    }

    /// Writes `value` in JSON, and else its `rows`.
    pub fn write<R: IntoIterator<Item = Vec<Cell>>>(
        &mut self,
        value: &impl Serialize,
        rows: impl FnOnce() -> R,
    ) -> io::Result<()> {
        match &mut self.0 {
            Sink::Json(out) => {
                serde_json::to_writer(&mut *out, value)?;
                out.write_all(b"\n")
            }
            Sink::Table(table, _) => {
                table.add_rows(rows().into_iter().map(|cells| cells.into_iter().map(Cell::for_people)));
                Ok(())
            }
            Sink::Workbook(sheet, _) => rows().into_iter().try_for_each(|cells| sheet.add(cells)),
            Sink::Separated(writer) => rows()
                .into_iter()
                .try_for_each(|cells| writer.write_record(cells.into_iter().map(Cell::for_programs)).map_err(io_error)),
        }
    }

    /// Sends on what can go out already.
    pub fn flush(&mut self) -> io::Result<()> {
        match &mut self.0 {
            Sink::Json(out) => out.flush(),
            Sink::Separated(writer) => writer.flush(),
            Sink::Table(..) | Sink::Workbook(..) => Ok(()),
        }
    }

    /// Sends on the rest.
    pub fn finish(mut self) -> io::Result<()> {
        match self.0 {
            Sink::Table(table, mut out) => writeln!(out, "{}", table.trim_fmt()),
            Sink::Workbook(sheet, mut out) => write_workbook(&mut out, vec![*sheet]),
            _ => self.flush(),
        }
    }
}
