//! A table with its separator, header and columns worked out, so that a file as people save it reads like a clean one.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::columns::{Columns, Layout, plain};
use super::delimited::Delimited;
use super::input::Input;
use crate::control::{Error, Result, counted, limits};

const SEPARATORS: [(u8, &str); 4] = [(b'\t', "tabs"), (b',', "commas"), (b';', "semicolons"), (b'|', "bars")];
/// How much of a file's start its shape is judged by.
const SAMPLE_BYTES: usize = 1 << 16;
const SAMPLE_ROWS: usize = 100;

/// One row of a table.
#[derive(Clone, Default)]
pub(super) struct Record {
    pub line: u64,
    text: String,
    ends: Vec<usize>,
}

impl Record {
    pub fn clear(&mut self, line: u64) {
        self.line = line;
        self.text.clear();
        self.ends.clear();
    }

    pub fn push(&mut self, field: &str) {
        self.text.push_str(field);
        self.ends.push(self.text.len());
    }

    /// The field, or nothing past the end of the row.
    pub fn field(&self, column: usize) -> &str {
        self.ends
            .get(column)
            .map_or("", |&end| &self.text[column.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len()).map(|column| self.field(column))
    }

    /// The number of fields up to the last that holds something.
    fn width(&self) -> usize {
        self.ends
            .iter()
            .position(|&end| end == self.text.len())
            .map_or(0, |last| last + usize::from(!self.text.is_empty()))
    }

    /// Whether it is blank or a comment. An id may start with `#`, so a comment has a space after that, or stands alone.
    fn is_remark(&self) -> bool {
        let comment =
            self.field(0).strip_prefix('#').is_some_and(|rest| self.width() == 1 || rest.starts_with([' ', '#', '!']));
        self.text.is_empty() || comment
    }
}

/// A source of rows.
pub(super) trait Rows {
    /// Fills in the next row, or returns false at the end.
    fn read(&mut self, record: &mut Record) -> Result<bool>;
}

/// How the columns were found.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Basis {
    Header,
    Chosen,
    Position,
}

pub(super) struct Table<'a> {
    pub path: PathBuf,
    pub basis: Basis,
    layout: &'static Layout,
    rows: Box<dyn Rows + 'a>,
    sample: VecDeque<Record>,
    record: Record,
    columns: Columns,
    header: Option<Record>,
    /// The most fields that a row may have.
    width: usize,
}

impl<'a> Table<'a> {
    /// Opens a table. `chosen` names or numbers the required columns.
    pub fn open(input: Input<'a>, layout: &'static Layout, chosen: Option<&[String]>) -> Result<Self> {
        let mut input = input.decoded();
        let start = input.peek(SAMPLE_BYTES)?;
        if start.contains(&0) {
            return Err(Error::input(
                &input.path,
                None,
                "this is not a text table; if it is UTF-16, it lacks its byte-order mark",
            ));
        }
        let separator = separator(&input.path, &start, layout, chosen)?;
        let rows = Box::new(Delimited::new(&input.path, input.bytes, separator, &start));
        Self::new(input.path, rows, layout, chosen, separator == b'\t')
    }

    /// `may_be_ragged`: whether extra fields are harmless, because the separator cannot be part of a name.
    fn new(
        path: PathBuf,
        mut rows: Box<dyn Rows + 'a>,
        layout: &'static Layout,
        chosen: Option<&[String]>,
        may_be_ragged: bool,
    ) -> Result<Self> {
        let mut sample = read_sample(rows.as_mut())?;
        let (header, columns, basis) = match find_header(&sample, layout, chosen) {
            Some((at, columns)) => {
                (sample.drain(..=at).next_back(), columns, chosen.map_or(Basis::Header, |_| Basis::Chosen))
            }
            None => {
                sample.retain(|row| !row.is_remark());
                let columns = match chosen {
                    Some(chosen) => numbered(chosen, layout).ok_or_else(|| {
                        Error::input(&path, None, format!("no row has the headings {}", chosen.join(", ")))
                    })?,
                    None => by_position(&sample, layout),
                };
                (None, columns, chosen.map_or(Basis::Position, |_| Basis::Chosen))
            }
        };
        let width = match &header {
            _ if may_be_ragged => usize::MAX,
            Some(header) => header.ends.len(),
            None => sample
                .iter()
                .map(|row| row.ends.len())
                .filter(|&width| width >= layout.required)
                .min()
                .unwrap_or(usize::MAX),
        };
        Ok(Self { path, basis, layout, rows, sample, record: Record::default(), columns, header, width })
    }

    /// Moves to the next row of data, or returns false at the end. After an error in one row, the next can be read.
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            if let Some(record) = self.sample.pop_front() {
                self.record = record;
            } else if !self.rows.read(&mut self.record)? {
                return Ok(false);
            }
            // Files that were joined end to end repeat their header.
            if !self.record.is_remark() && self.header.as_ref().is_none_or(|header| header.text != self.record.text) {
                return self.check().map(|()| true);
            }
        }
    }

    fn check(&self) -> Result<()> {
        let record = &self.record;
        if record.ends.len() > self.width && record.width() > self.width {
            let (found, width) = (counted(record.width(), "field"), self.width);
            return Err(self.error(format!(
                "this row has {found} where others have {width}; put a field that holds the separator in double quotes"
            )));
        }
        for (at, role) in self.layout.roles[..self.layout.required].iter().enumerate() {
            let value = self.get(at);
            if value.is_empty() && self.columns[at].is_some_and(|column| column >= record.ends.len()) {
                let needed = self.columns[..self.layout.required].iter().flatten().max().map_or(0, |last| last + 1);
                let hint = if record.ends.len() == 1 { "; separate the fields with tabs or commas" } else { "" };
                return Err(self.error(format!(
                    "this row has {}, but needs {needed}: the {} is missing{hint}",
                    counted(record.ends.len(), "field"),
                    role.name
                )));
            }
            let fault = match value.len() {
                0 => "is empty",
                len if len > limits::ID_BYTES => "is too long for an id; is a closing quote missing?",
                _ if value.bytes().fold(false, |found, byte| found | (byte < b' ')) => {
                    "holds a line break or a control character; is a closing quote missing?"
                }
                _ => continue,
            };
            return Err(self.error(format!("the {} {fault}", role.name)));
        }
        Ok(())
    }

    /// The current row's value for the layout's role number `role`; empty if there is none.
    pub fn get(&self, role: usize) -> &str {
        self.columns[role].map_or("", |column| self.record.field(column))
    }

    pub fn line(&self) -> u64 {
        self.record.line
    }

    /// An error in the current row.
    pub fn error(&self, cause: impl Into<String>) -> Error {
        Error::input(&self.path, self.record.line, cause)
    }

    /// Which columns were taken, in words.
    pub fn describe(&self) -> String {
        let taken = self.layout.roles.iter().zip(&self.columns).filter_map(|(role, column)| {
            let source = column.map(|column| {
                self.header
                    .as_ref()
                    .map_or(format!("column {}", column + 1), |header| format!("{:?}", header.field(column)))
            });
            Some(format!("{} from {}", role.name, source?))
        });
        let header = self
            .header
            .as_ref()
            .filter(|header| header.line > 1)
            .map(|header| format!(", under the header in line {}", header.line));
        format!("{}{}", taken.collect::<Vec<_>>().join(", "), header.unwrap_or_default())
    }
}

fn read_sample(rows: &mut dyn Rows) -> Result<VecDeque<Record>> {
    let (mut sample, mut record) = (VecDeque::new(), Record::default());
    while sample.len() < SAMPLE_ROWS && rows.read(&mut record)? {
        if !record.text.is_empty() {
            sample.push_back(record.clone());
        }
    }
    Ok(sample)
}

/// The header's place in the sample, and the columns by it. Whatever stands above a header is a title.
fn find_header(sample: &VecDeque<Record>, layout: &Layout, chosen: Option<&[String]>) -> Option<(usize, Columns)> {
    let mut data_rows_above = 0;
    for (at, row) in sample.iter().enumerate() {
        let by_name = |name: &String| {
            row.fields()
                .position(|heading| heading == name)
                .or_else(|| row.fields().position(|heading| plain(heading) == plain(name)))
        };
        let columns = match chosen.map(|chosen| (chosen, numbered(chosen, layout))) {
            None => layout.recognise(row),
            Some((_, Some(columns))) => layout.recognise(row).map(|_| columns),
            Some((names, None)) => names.iter().map(by_name).map(|column| column.map(Some)).collect(),
        };
        if let Some(mut columns) = columns {
            columns.resize(layout.roles.len(), None);
            // A title may happen to hold separators, but rows as wide as the header are data, and this is no header.
            let is_late =
                sample.iter().take(at).filter(|above| !above.is_remark() && above.width() == row.width()).count()
                    > usize::from(layout.required > 1);
            return (!is_late).then_some((at, columns));
        }
        data_rows_above += usize::from(!row.is_remark());
        if data_rows_above > 20 {
            break;
        }
    }
    None
}

fn numbered(chosen: &[String], layout: &Layout) -> Option<Columns> {
    let mut columns: Columns =
        chosen.iter().map(|number| number.parse::<usize>().ok()?.checked_sub(1).map(Some)).collect::<Option<_>>()?;
    columns.resize(layout.roles.len(), None);
    Some(columns)
}

/// The first columns in order, after any that are empty or only count the rows.
fn by_position(sample: &VecDeque<Record>, layout: &Layout) -> Columns {
    let width = sample.iter().map(Record::width).max().unwrap_or(0);
    let mut first = (0..width).take_while(|&column| sample.iter().all(|row| row.field(column).is_empty())).count();
    let counts_from =
        |start: usize| sample.iter().zip(start..).all(|(row, number)| row.field(first) == number.to_string());
    if layout.required > 1 && width > first + layout.required && (counts_from(0) || counts_from(1)) {
        first += 1;
    }
    let present = (width - first).clamp(layout.required, layout.positional[1]);
    (0..layout.roles.len()).map(|role| (role < present).then_some(first + role)).collect()
}

/// The separator under which the start of a file has a header, or else enough fields in the most rows.
fn separator(path: &Path, start: &[u8], layout: &Layout, chosen: Option<&[String]>) -> Result<u8> {
    let text = String::from_utf8_lossy(start);
    let mut fits = Vec::new();
    for (separator, word) in SEPARATORS {
        let sample = read_sample(&mut Delimited::new(path, text.as_bytes(), separator, start))?;
        if find_header(&sample, layout, chosen).is_some_and(|(at, _)| sample[at].width() > 1) {
            return Ok(separator);
        }
        let rows = |fields: usize| sample.iter().filter(|row| !row.is_remark() && row.ends.len() >= fields).count();
        // With one field to a row, a comma is part of a name.
        fits.extend(
            (separator == b'\t' || layout.positional[0] > 1)
                .then(|| ([rows(layout.positional[0]), rows(2)], separator, word)),
        );
    }
    let best = fits.iter().map(|fit| fit.0).max().unwrap_or_default();
    fits.retain(|fit| fit.0 == best);
    match fits[..] {
        [(_, first, one), (_, _, other), ..] if first != b'\t' && best[0] > 0 => Err(Error::input(
            path,
            None,
            format!("its fields could be separated by {one} or by {other}; add a header, or save it with tabs"),
        )),
        _ => Ok(fits[0].1),
    }
}
