//! Rows of text with a separator between their fields.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::tabbed::Tabbed;
use crate::base::limits;
use crate::input::read::columns::Wanted;
use crate::input::read::input::{Input, NOT_UTF8, too_long};
use crate::input::read::record::{Record, Rows, read_sample};
use crate::{Error, Result};

const SEPARATORS: [(u8, &str); 4] = [(b'\t', "tabs"), (b',', "commas"), (b';', "semicolons"), (b'|', "bars")];

/// `start` is the first stretch of the text.
pub(super) fn open<'a>(input: Input<'a>, start: &[u8], wanted: Wanted) -> Result<Box<dyn Rows + 'a>> {
    let separator = separator(&input.path, start, wanted)?;
    Ok(rows(&input.path, input.bytes, separator, start))
}

pub(super) fn rows<'a>(path: &Path, text: impl Read + 'a, separator: u8, start: &[u8]) -> Box<dyn Rows + 'a> {
    let text = LineEnds {
        text: text.chain(&b"\n"[..]),
        returns_only: !start.contains(&b'\n') && start.contains(&b'\r'),
        since_last: 0,
    };
    if separator == b'\t' {
        return Box::new(Tabbed::new(path, text));
    }
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).terminator(csv::Terminator::Any(b'\n')).has_headers(false).flexible(true);
    Box::new(Quoted {
        path: path.into(),
        reader: builder.buffer_capacity(1 << 16).from_reader(text),
        fields: csv::StringRecord::new(),
    })
}

/// How well one separator cuts the start of a file.
struct Fit {
    separator: u8,
    word: &'static str,
    /// The rows that get as many fields as are needed, and those that get more than one.
    whole_rows: usize,
    cut_rows: usize,
}

/// The separator under which the start of a file has a header, or else enough fields in the most rows.
fn separator(path: &Path, start: &[u8], wanted: Wanted) -> Result<u8> {
    let (text, needed) = (String::from_utf8_lossy(start), wanted.layout.positional[0]);
    let sample = |separator: u8| read_sample(rows(path, text.as_bytes(), separator, start).as_mut());
    let mut fits = Vec::new();
    for (separator, word) in SEPARATORS {
        let sample = sample(separator)?;
        let rows = |fields: usize| sample.iter().filter(|row| !row.is_remark() && row.count() >= fields).count();
        let has_header = wanted.find_header(&sample).is_some_and(|(at, _)| sample[at].width() > 1);
        // Names hold commas, but hardly ever tabs.
        let has_tabs_throughout = separator == b'\t' && wanted.is_edges() && rows(2) > 0 && rows(2) == rows(1);
        if has_header || has_tabs_throughout {
            return Ok(separator);
        }
        // With one field to a row, a comma is part of a name.
        if separator == b'\t' || needed > 1 {
            fits.push(Fit { separator, word, whole_rows: rows(needed), cut_rows: rows(2) });
        }
    }
    let merit = |fit: &Fit| (fit.whole_rows, fit.cut_rows);
    let best = fits.iter().map(merit).max().unwrap_or_default();
    fits.retain(|fit| merit(fit) == best);
    if wanted.is_edges() && spaces_separate(&sample(b' ')?, &fits[0], wanted) {
        return Ok(b' ');
    }
    match &fits[..] {
        [one, other, ..] if one.separator != b'\t' && one.whole_rows > 0 => {
            let cause = format!(
                "its fields could be separated by {} or by {}; add a header, or save it with tabs",
                one.word, other.word
            );
            Err(Error::input(path, None, cause))
        }
        _ => Ok(fits[0].separator),
    }
}

/// Spaces are part of names too. So they separate only under a header, or where nothing else does and they give three
/// fields, or the same number in all rows.
fn spaces_separate(sample: &VecDeque<Record>, best_other: &Fit, wanted: Wanted) -> bool {
    let rows = sample.iter().filter(|row| !row.is_remark());
    let widths: Vec<usize> = rows.map(Record::width).skip_while(|&width| width == 1).collect();
    if wanted.find_header(sample).is_some_and(|(at, _)| at == 0) {
        return best_other.whole_rows < widths.len().max(1);
    }
    let are_even = widths.len() > 1 && widths.iter().all(|&width| width == widths[0]);
    best_other.cut_rows == 0 && (widths.first() == Some(&3) || are_even)
}

pub(super) fn unreadable(path: &Path, line: u64) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::io("read", path)(io::Error::other(format!("line {line}: {cause}")))
}

/// Adds a field without its padding, and without its quotes unless those are off already.
#[inline(always)]
pub(super) fn push_field(record: &mut Record, field: &str, is_unquoted: bool) {
    let is_plain = |byte: Option<&u8>| byte.is_none_or(|&byte| byte > b'"' && byte.is_ascii());
    if is_plain(field.as_bytes().first()) && is_plain(field.as_bytes().last()) {
        record.push(field);
    } else {
        push_wrapped_field(record, field, is_unquoted);
    }
}

fn push_wrapped_field(record: &mut Record, field: &str, is_unquoted: bool) {
    let trimmed = field.trim();
    let quoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    match quoted.filter(|inner| !is_unquoted && !inner.replace("\"\"", "").contains('"')) {
        Some(inner) => record.push(inner.replace("\"\"", "\"").trim()),
        None => record.push(trimmed),
    }
}

/// CSV, whatever its separator.
struct Quoted<R> {
    path: PathBuf,
    reader: csv::Reader<R>,
    fields: csv::StringRecord,
}

impl<R: Read> Rows for Quoted<R> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        let (line_before, read) = (self.reader.position().line(), self.reader.read_record(&mut self.fields));
        let next_line = self.reader.position().line();
        match read.map_err(csv::Error::into_kind) {
            Ok(false) => return Ok(false),
            Ok(true) => {}
            Err(csv::ErrorKind::Io(cause)) => return Err(unreadable(&self.path, next_line)(cause)),
            Err(_) => return Err(Error::input(&self.path, next_line - 1, NOT_UTF8)),
        }
        // The reader passes over empty lines, and a quoted field may hold line breaks.
        let inner_lines = || self.fields.as_slice().matches('\n').count() as u64;
        record.clear(if next_line == line_before + 1 {
            line_before
        } else {
            (next_line - 1).saturating_sub(inner_lines()).max(line_before)
        });
        // The CSV reader has taken the quotes off already, unless spaces stood before them.
        self.fields.iter().for_each(|field| push_field(record, field, field.starts_with('"')));
        Ok(true)
    }

    fn may_split_names(&self) -> bool {
        true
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
