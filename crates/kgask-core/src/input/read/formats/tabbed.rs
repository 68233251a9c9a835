//! Tab-separated text.
//!
//! Most such files are never quoted and may hold stray quotes, which must not join rows. Spreadsheets and data frames
//! do quote a field that holds a tab or a line break. So a quote spans those only where that mends the row's width.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use memchr::memchr_iter;

use super::delimited::{push_field, unreadable};
use crate::input::read::input::NOT_UTF8;
use crate::input::read::record::{Record, Rows};
use crate::{Error, Result};

/// The lines that one quoted field may span.
const MOST_LINES: usize = 100;

pub(super) struct Tabbed<R> {
    path: PathBuf,
    reader: BufReader<R>,
    line: u64,
    /// The current line.
    bytes: Vec<u8>,
    /// Lines that were read in search of a closing quote.
    ahead: VecDeque<Vec<u8>>,
    /// The fields in the last row that had several.
    width: usize,
}

impl<R: Read> Tabbed<R> {
    /// `text` ends in a line feed.
    pub fn new(path: &Path, text: R) -> Self {
        let (reader, ahead) = (BufReader::with_capacity(1 << 16, text), VecDeque::new());
        Self { path: path.into(), reader, line: 0, bytes: Vec::new(), ahead, width: 0 }
    }

    /// Reads the next line, or returns false at the end.
    fn read_line(&mut self, record: &mut Record) -> Result<bool> {
        self.bytes.clear();
        if let Some(next) = self.ahead.pop_front() {
            self.bytes = next;
        } else if self.reader.read_until(b'\n', &mut self.bytes).map_err(unreadable(&self.path, self.line))? == 0 {
            return Ok(false);
        }
        if !self.read_quoted(record)? {
            let text = str::from_utf8(&self.bytes).map_err(|_| Error::input(&self.path, self.line, NOT_UTF8))?;
            let mut start = 0;
            for end in memchr_iter(b'\t', &self.bytes).chain([text.len() - 1]) {
                push_field(record, &text[start..end], false);
                start = end + 1;
            }
        }
        Ok(true)
    }

    /// Fills in the row if it starts in the current line and only quoting gives it the usual width.
    fn read_quoted(&mut self, record: &mut Record) -> Result<bool> {
        let is_open = |field: &[u8]| field.starts_with(b"\"") && memchr_iter(b'"', field).count() % 2 == 1;
        if !self.bytes.contains(&b'"') || !self.bytes.split(|&byte| byte == b'\t').any(is_open) {
            return Ok(false);
        }
        let has_width = |line: &[u8]| memchr_iter(b'\t', line).count() + 1 == self.width;
        let (mut text, mut lines, mut is_whole) = (self.bytes.clone(), 0, has_width(&self.bytes));
        while memchr_iter(b'"', &text).count() % 2 == 1 {
            if lines == self.ahead.len() {
                let mut next = Vec::new();
                if lines == MOST_LINES
                    || self.reader.read_until(b'\n', &mut next).map_err(unreadable(&self.path, self.line))? == 0
                {
                    return Ok(false);
                }
                self.ahead.push_back(next);
            }
            text.extend(&self.ahead[lines]);
            is_whole &= has_width(&self.ahead[lines]) || self.ahead[lines].trim_ascii().is_empty();
            lines += 1;
        }
        let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').has_headers(false).from_reader(&text[..]);
        let rows: Vec<_> = reader.records().collect();
        let ([Ok(fields)], false) = (&rows[..], is_whole) else { return Ok(false) };
        // R writes a header that is one field short.
        if fields.len() != self.width && (self.line != 2 || fields.len() != self.width + 1) {
            return Ok(false);
        }
        fields.iter().for_each(|field| record.push(field.trim()));
        self.ahead.drain(..lines);
        self.line += lines as u64;
        Ok(true)
    }
}

impl<R: Read> Rows for Tabbed<R> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        self.line += 1;
        record.clear(self.line);
        if !self.read_line(record)? {
            return Ok(false);
        }
        if record.count() > 1 {
            self.width = record.count();
        }
        Ok(true)
    }
}
