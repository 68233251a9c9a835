//! Results on standard output, as a table, JSON, TSV or CSV.

use std::io::{self, BufWriter, Stdout, Write};

use clap::ValueEnum;
use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;

/// How results are printed.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Tsv,
    Csv,
}

pub fn stdout() -> BufWriter<Stdout> {
    BufWriter::with_capacity(1 << 16, io::stdout())
}

/// Writes one line of JSON.
pub fn json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

pub enum Cell {
    Text(String),
    Count(usize),
    /// In a table, four decimals; elsewhere all that it has.
    Number(f64),
    Score(f32),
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
cell_from!(bool => |flag: bool| Cell::Text(flag.to_string()), u64 => |count| Cell::Count(count as usize));

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Text(String::new()), Into::into)
    }
}

/// A row of cells from values of any of their types.
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($crate::output::Cell::from($value)),*] };
}
pub(crate) use row;

impl Cell {
    fn for_people(self) -> comfy_table::Cell {
        let number = match self {
            Self::Text(text) => return text.into(),
            Self::Count(count) => kgask_core::control::grouped(count),
            Self::Number(number) => format!("{number:.4}"),
            Self::Score(score) => kgask_core::solve::show_score(score),
        };
        comfy_table::Cell::new(number).set_alignment(CellAlignment::Right)
    }

    fn for_programs(self) -> String {
        match self {
            // A spreadsheet would run such a text as a formula.
            Self::Text(text)
                if text.starts_with(['=', '+', '-', '@']) && !text.parse::<f64>().is_ok_and(f64::is_finite) =>
            {
                format!("'{text}")
            }
            Self::Text(text) => text,
            Self::Count(count) => count.to_string(),
            Self::Number(number) => number.to_string(),
            Self::Score(score) => score.to_string(),
        }
    }
}

/// Rows that go out as they come; only a table waits for them all. In JSON each is a line of its own.
pub enum Sheet {
    Table(Box<Table>),
    Separated(Box<csv::Writer<Stdout>>),
    Json(BufWriter<Stdout>),
}

/// Keeps the kind of the error, so that a closed pipe is still known for one.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => io::Error::other(format!("{other:?}")),
    }
}

impl Sheet {
    pub fn new(format: Format, headings: &[impl AsRef<str>]) -> io::Result<Self> {
        let headings = headings.iter().map(AsRef::as_ref);
        Ok(match format {
            Format::Json => Self::Json(stdout()),
            Format::Table => {
                let mut table = Table::new();
                table.load_preset(presets::NOTHING).set_header(headings);
                Self::Table(Box::new(table))
            }
            Format::Tsv | Format::Csv => {
                let mut writer = csv::WriterBuilder::new()
                    .delimiter(if format == Format::Tsv { b'\t' } else { b',' })
                    .buffer_capacity(1 << 16)
                    .from_writer(io::stdout());
                writer.write_record(headings).map_err(io_error)?;
                Self::Separated(Box::new(writer))
            }
        })
    }

    /// Writes `value` in JSON, and else its `rows`.
    pub fn write<R: IntoIterator<Item = Vec<Cell>>>(
        &mut self,
        value: &impl Serialize,
        rows: impl FnOnce() -> R,
    ) -> io::Result<()> {
        match self {
            Self::Json(out) => json_line(out, value),
            Self::Table(table) => {
                table.add_rows(rows().into_iter().map(|cells| cells.into_iter().map(Cell::for_people)));
                Ok(())
            }
            Self::Separated(writer) => rows()
                .into_iter()
                .try_for_each(|cells| writer.write_record(cells.into_iter().map(Cell::for_programs)).map_err(io_error)),
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Json(out) => out.flush(),
            Self::Separated(writer) => writer.flush(),
            Self::Table(_) => Ok(()),
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        if let Self::Table(table) = &self { writeln!(io::stdout(), "{}", table.trim_fmt()) } else { self.flush() }
    }
}

/// Prints one whole result.
pub fn print(
    format: Format,
    value: &impl Serialize,
    headings: &[&str],
    rows: impl IntoIterator<Item = Vec<Cell>>,
) -> io::Result<()> {
    let mut sheet = Sheet::new(format, headings)?;
    sheet.write(value, || rows)?;
    sheet.finish()
}
