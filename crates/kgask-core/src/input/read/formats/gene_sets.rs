//! Gene sets in the GMT format: each line has a set's name, its description, and its members.

use std::path::PathBuf;

use super::delimited;
use crate::graph::stands_for_no_number;
use crate::input::read::columns::Wanted;
use crate::input::read::input::Input;
use crate::input::read::record::{Record, Rows};
use crate::input::read::words::is_number;
use crate::{Error, Result};

/// From a gene to its set, unless the user names the relation.
const MEMBER_OF: &str = "member_of";
const FIRST_MEMBER: usize = 2;

pub(super) struct GeneSets<'a> {
    path: PathBuf,
    lines: Box<dyn Rows + 'a>,
    has_relation: bool,
    line: Record,
    next: usize,
}

impl<'a> GeneSets<'a> {
    pub fn new(input: Input<'a>, start: &[u8], wanted: Wanted) -> Self {
        let (lines, has_relation) =
            (delimited::rows(&input.path, input.bytes, b'\t', start), wanted.relation_name.is_none());
        Self { path: input.path, lines, has_relation, line: Record::default(), next: 0 }
    }
}

impl Rows for GeneSets<'_> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        while self.line.field(self.next).is_empty() {
            self.next += 1;
            if self.next < self.line.count() {
                continue;
            }
            if !self.lines.read(&mut self.line)? {
                return Ok(false);
            }
            self.next = if self.line.is_remark() { self.line.count() } else { FIRST_MEMBER };
            if self.line.count() == 1 && !self.line.is_remark() {
                let cause = "a line of GMT has a set's name, its description and its members, with tabs between them";
                return Err(Error::input(&self.path, self.line.line, cause));
            }
        }
        // Enrichr writes a weight after each member.
        let member = self.line.field(self.next);
        let member = member.split_once(',').filter(|(_, weight)| is_number(weight)).map_or(member, |(gene, _)| gene);
        let description = Some(self.line.field(1)).filter(|it| !it.contains("://") && !stands_for_no_number(it));
        record.clear(self.line.line);
        [member, self.line.field(0), description.unwrap_or_default(), MEMBER_OF][..3 + usize::from(self.has_relation)]
            .iter()
            .for_each(|field| record.push(field));
        self.next += 1;
        Ok(true)
    }

    fn headings(&self) -> Option<Record> {
        Some(Record::of(
            0,
            ["subject", "object", "object synonym"].into_iter().chain(self.has_relation.then_some("predicate")),
        ))
    }
}
