//! One row of any table.

use std::collections::VecDeque;

use crate::Result;

/// Starts a field that a spreadsheet has turned into something that is no longer the user's text.
pub(super) const SPOILED: char = '\0';

#[derive(Clone, Default)]
pub(super) struct Record {
    /// From 1; in a format without lines, the row's number.
    pub line: u64,
    text: String,
    ends: Vec<usize>,
}

impl Record {
    pub fn of<'a>(line: u64, fields: impl IntoIterator<Item = &'a str>) -> Self {
        let mut record = Self { line, ..Self::default() };
        fields.into_iter().for_each(|field| record.push(field));
        record
    }

    pub fn clear(&mut self, line: u64) {
        self.line = line;
        self.text.clear();
        self.ends.clear();
    }

    #[inline]
    pub fn push(&mut self, field: &str) {
        self.text.push_str(field);
        self.ends.push(self.text.len());
    }

    /// The field, or nothing past the end of the row.
    #[inline]
    pub fn field(&self, column: usize) -> &str {
        self.ends
            .get(column)
            .map_or("", |&end| &self.text[column.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }

    #[inline]
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        let (text, mut start) = (self.text.as_str(), 0);
        self.ends.iter().map(move |&end| &text[std::mem::replace(&mut start, end)..end])
    }

    /// The number of fields, empty ones too.
    pub fn count(&self) -> usize {
        self.ends.len()
    }

    /// The number of fields up to the last that holds something.
    pub fn width(&self) -> usize {
        self.ends.iter().position(|&end| end == self.text.len()).map_or(0, |last| last + usize::from(!self.is_blank()))
    }

    pub fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    /// Whether it is blank, Excel's `sep=` line, or a comment. An id may start with `#`, so a comment has a space after
    /// that, or stands alone.
    #[inline]
    pub fn is_remark(&self) -> bool {
        let is_comment = || {
            self.field(0).strip_prefix('#').is_some_and(|rest| self.width() == 1 || rest.starts_with([' ', '#', '!']))
        };
        self.is_blank() || self.text.starts_with('#') && is_comment() || self.line == 1 && self.text.starts_with("sep=")
    }

    #[inline]
    pub fn repeats(&self, other: &Self) -> bool {
        self.text == other.text && self.ends == other.ends
    }
}

/// A source of rows.
pub(super) trait Rows {
    /// Fills in the next row, or returns false at the end.
    fn read(&mut self, record: &mut Record) -> Result<bool>;

    /// The names of the columns, if the format has them apart from its rows.
    fn headings(&self) -> Option<Record> {
        None
    }

    /// Whether later rows may bring further columns, which [`Rows::headings`] then has too.
    fn may_grow(&self) -> bool {
        false
    }

    /// Whether those names only stand for the columns' order.
    fn is_guessed(&self) -> bool {
        false
    }

    /// Whether a row with more fields than the others may be one whose name holds the separator.
    fn may_split_names(&self) -> bool {
        false
    }
}

impl Rows for std::vec::IntoIter<Record> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        Ok(self.next().map(|next| *record = next).is_some())
    }
}

/// How many of a file's first rows its shape is judged by, and how many comments may come among those.
const SAMPLE_ROWS: usize = 100;
const SAMPLE_REMARKS: usize = 5000;

/// The first rows that are not blank.
pub(super) fn read_sample(rows: &mut dyn Rows) -> Result<VecDeque<Record>> {
    let (mut sample, mut record, mut data) = (VecDeque::new(), Record::default(), 0);
    while data < SAMPLE_ROWS && sample.len() < SAMPLE_REMARKS && rows.read(&mut record)? {
        if !record.is_blank() {
            data += usize::from(!record.is_remark() && !record.field(0).starts_with('!'));
            sample.push_back(record.clone());
        }
    }
    Ok(sample)
}
