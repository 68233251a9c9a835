//! Rows of text with a separator between their fields.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::input::{NOT_UTF8, too_long};
use super::table::{Record, Rows};
use crate::control::{Error, Result, limits};

pub(super) struct Delimited<R> {
    path: PathBuf,
    reader: csv::Reader<LineEnds<io::Chain<R, &'static [u8]>>>,
    fields: csv::StringRecord,
    is_tabbed: bool,
}

impl<R: Read> Delimited<R> {
    /// `start` is the first stretch of the text, which shows how its lines end.
    pub fn new(path: &Path, text: R, separator: u8, start: &[u8]) -> Self {
        let ends = LineEnds { text: text.chain(&b"\n"[..]), returns_only: !start.contains(&b'\n'), since_last: 0 };
        let is_tabbed = separator == b'\t';
        // Tab-separated files are rarely quoted and often hold stray quotes, which must not join rows.
        let mut builder = csv::ReaderBuilder::new();
        builder
            .delimiter(separator)
            .quoting(!is_tabbed)
            .terminator(csv::Terminator::Any(b'\n'))
            .has_headers(false)
            .flexible(true);
        Self {
            path: path.into(),
            reader: builder.buffer_capacity(1 << 16).from_reader(ends),
            fields: csv::StringRecord::new(),
            is_tabbed,
        }
    }
}

impl<R: Read> Rows for Delimited<R> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        let read = self.reader.read_record(&mut self.fields);
        let next_line = self.reader.position().line();
        match read.map_err(csv::Error::into_kind) {
            Ok(false) => return Ok(false),
            Ok(true) => {}
            Err(csv::ErrorKind::Io(cause)) => {
                return Err(Error::io("read", &self.path)(io::Error::other(format!("line {next_line}: {cause}"))));
            }
            Err(_) => return Err(Error::input(&self.path, next_line - 1, NOT_UTF8)),
        }
        let inner_lines = if self.is_tabbed {
            0
        } else {
            self.fields.as_slice().bytes().filter(|&byte| byte == b'\n').count() as u64
        };
        record.clear((next_line - 1).saturating_sub(inner_lines).max(1));
        for field in &self.fields {
            let trimmed = field.trim();
            let quoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            // The CSV reader has taken quotes off already, unless padding hid them.
            match quoted
                .filter(|inner| (self.is_tabbed || !field.starts_with('"')) && !inner.replace("\"\"", "").contains('"'))
            {
                Some(inner) => record.push(inner.replace("\"\"", "\"").trim()),
                None => record.push(trimmed),
            }
        }
        Ok(true)
    }
}

/// Refuses an endless line, and turns the bare carriage returns of old spreadsheets into line feeds.
struct LineEnds<R> {
    text: R,
    returns_only: bool,
    since_last: usize,
}

impl<R: Read> Read for LineEnds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        if self.returns_only {
            buffer[..count].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        self.since_last =
            buffer[..count].iter().rev().position(|&byte| byte == b'\n').unwrap_or(self.since_last + count);
        if self.since_last > limits::ROW_BYTES { Err(io::Error::other(too_long())) } else { Ok(count) }
    }
}
