//! Cytoscape's SIF, in which a line may have several tails, or only a node.

use super::delimited;
use crate::Result;
use crate::input::read::columns::Wanted;
use crate::input::read::input::Input;
use crate::input::read::record::{Record, Rows, read_sample};

const FIRST_TAIL: usize = 2;

/// A file with a header is a plain table, whatever its ending.
pub(super) fn open<'a>(input: Input<'a>, start: &[u8], wanted: Wanted) -> Result<Box<dyn Rows + 'a>> {
    // As in Cytoscape, spaces separate only in a file with no tab.
    let separator = if start.contains(&b'\t') { b'\t' } else { b' ' };
    let text = String::from_utf8_lossy(start);
    let sample = read_sample(delimited::rows(&input.path, text.as_bytes(), separator, start).as_mut())?;
    if wanted.find_header(&sample).is_some() || sample.iter().all(|row| row.width() <= FIRST_TAIL) {
        return delimited::open(input, start, wanted);
    }
    let lines = delimited::rows(&input.path, input.bytes, separator, start);
    Ok(Box::new(Sif { lines, skips_gaps: separator == b' ', line: Record::default(), next: 0 }))
}

struct Sif<'a> {
    lines: Box<dyn Rows + 'a>,
    /// Whether several separators count as one.
    skips_gaps: bool,
    line: Record,
    /// The column of the line's next tail.
    next: usize,
}

impl Rows for Sif<'_> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        while self.line.field(self.next).is_empty() {
            self.next += 1;
            if self.next < self.line.count() {
                continue;
            }
            if !self.lines.read(record)? {
                return Ok(false);
            }
            self.line = Record::of(record.line, record.fields().filter(|field| !self.skips_gaps || !field.is_empty()));
            self.next = if self.line.is_remark() || self.line.field(0) == "#" { self.line.count() } else { FIRST_TAIL };
            if self.next == FIRST_TAIL && self.line.width() == FIRST_TAIL {
                // A short row is passed on, so that the usual error names its missing column.
                return Ok(true);
            }
        }
        record.clear(self.line.line);
        [0, 1, self.next].into_iter().for_each(|column| record.push(self.line.field(column)));
        self.next += 1;
        Ok(true)
    }
}
