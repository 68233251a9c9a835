//! The start of a file, by which its header and its columns are judged.

use std::collections::VecDeque;
use std::path::PathBuf;

use super::columns::Wanted;
use super::formats;
use super::input::Input;
use super::record::{Record, Rows, read_sample};
use crate::graph::stands_for_no_number;
use crate::{Error, Result};

/// A file whose first rows have been read.
pub(super) struct Start<'a> {
    pub path: PathBuf,
    pub rows: Box<dyn Rows + 'a>,
    /// Once the columns have been looked for, only rows of data.
    pub sample: VecDeque<Record>,
    pub header: Option<Record>,
    /// Whether the format names its columns, and so has no comments or repeated headers among its rows.
    pub is_structured: bool,
    /// Whether the columns were taken by position, with nothing to confirm it.
    pub is_guessed: bool,
    /// Whether a line before the table held only a count.
    pub has_count_line: bool,
}

impl<'a> Start<'a> {
    pub fn read(input: Input<'a>, wanted: Wanted) -> Result<Self> {
        let path = input.path.clone();
        let mut rows = formats::open(input, wanted)?;
        let (sample, header) = (read_sample(rows.as_mut())?, rows.headings());
        Ok(Self {
            path,
            is_structured: header.is_some(),
            is_guessed: rows.is_guessed(),
            has_count_line: false,
            rows,
            sample,
            header,
        })
    }

    /// The values of one column in the first rows.
    pub fn values(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.sample.iter().filter(|row| self.is_structured || !row.is_remark()).map(move |row| row.field(column))
    }

    /// Whether the column has values in the first rows, and all of those pass the test.
    pub fn all_values(&self, column: usize, passes: impl Fn(&str) -> bool) -> bool {
        let mut values =
            self.values(column).filter(|value| !value.is_empty() && !stands_for_no_number(value)).peekable();
        values.peek().is_some() && values.all(passes)
    }

    /// An error that shows the first rows as they were read, and ends with advice.
    pub fn stop(&self, line: Option<u64>, cause: &str, advice: &str) -> Error {
        const ROWS: usize = 3;
        const FIELDS: usize = 12;
        const CHARACTERS: usize = 40;
        let shown =
            |field: &str| field.chars().take(CHARACTERS).map(|c| if c.is_control() { ' ' } else { c }).collect();
        let mut text = format!("{cause}. Its first rows, as read:\n");
        for row in self.header.iter().chain(&self.sample).take(ROWS) {
            let fields: Vec<String> = row.fields().take(FIELDS).map(shown).collect();
            text += &format!("    {}{}\n", fields.join(" | "), if row.count() > FIELDS { " | …" } else { "" });
        }
        Error::input(&self.path, line, text + advice)
    }
}
