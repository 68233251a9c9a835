//! Gene Ontology annotations in the GAF format, versions 2.0 to 2.2.

use std::path::PathBuf;

use super::delimited;
use crate::base::words::counted;
use crate::input::read::input::Input;
use crate::input::read::record::{Record, Rows};
use crate::{Error, Result};

/// The format's 17 columns, so that their numbers hold. Then come the product's whole id, and the relation.
const HEADINGS: [&str; 19] = [
    "database",
    "database_id",
    "subject label",
    "qualifier",
    "object",
    "reference",
    "evidence",
    "with",
    "aspect",
    "full_name",
    "subject synonym",
    "subject category",
    "taxon",
    "date",
    "assigned_by",
    "extension",
    "product_form",
    "subject",
    "predicate",
];
const COLUMNS: usize = 17;
/// The last two may be left off.
const FEWEST_COLUMNS: usize = 15;
const DATABASE: usize = 0;
const ID: usize = 1;
const QUALIFIER: usize = 3;
const ASPECT: usize = 8;

pub(super) struct Gaf<'a> {
    path: PathBuf,
    lines: Box<dyn Rows + 'a>,
    line: Record,
}

impl<'a> Gaf<'a> {
    pub fn new(input: Input<'a>, start: &[u8]) -> Self {
        Self {
            lines: delimited::rows(&input.path, input.bytes, b'\t', start),
            path: input.path,
            line: Record::default(),
        }
    }
}

impl Rows for Gaf<'_> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        while self.lines.read(&mut self.line)? {
            let line = &self.line;
            if line.is_blank() || line.field(0).starts_with('!') {
                continue;
            }
            if line.count() < FEWEST_COLUMNS || line.width() > COLUMNS {
                let cause = format!(
                    "this row has {}, but GAF has {COLUMNS}, with tabs between them",
                    counted(line.count(), "field")
                );
                return Err(Error::input(&self.path, line.line, cause));
            }
            record.clear(line.line);
            (0..COLUMNS).for_each(|column| record.push(line.field(column)));
            let (prefix, id) = (format!("{}:", line.field(DATABASE)), line.field(ID));
            record.push(&if id.is_empty() || id.starts_with(&prefix) { id.into() } else { prefix + id });
            // Before version 2.2, most rows left their relation to the term's branch of the ontology.
            let usual = match line.field(ASPECT) {
                "F" => "enables",
                "P" => "involved_in",
                "C" => "located_in",
                _ => "",
            };
            let mut qualifiers = line.field(QUALIFIER).split('|');
            record.push(qualifiers.find(|it| !it.is_empty() && !it.eq_ignore_ascii_case("not")).unwrap_or(usual));
            return Ok(true);
        }
        Ok(false)
    }

    fn headings(&self) -> Option<Record> {
        Some(Record::of(0, HEADINGS))
    }
}
