//! A table that is already in memory, such as a data frame.

use crate::control::{Error, Result};
use crate::read::columns::Wanted;
use crate::read::record::{Record, Rows};
use crate::read::words::names_a_relation;

/// Columns of text. In messages about it, a line is a row's number from 1.
pub struct Frame {
    pub(in crate::read) name: String,
    headings: Option<Vec<String>>,
    /// Each holds its values as one row holds its fields.
    columns: Vec<Record>,
}

impl Frame {
    /// A table with no column yet. Without `headings`, its columns are taken in order.
    pub fn new(name: &str, headings: Option<Vec<String>>) -> Self {
        Self { name: name.into(), headings, columns: Vec::new() }
    }

    /// Starts the next column.
    pub fn add_column(&mut self) {
        self.columns.push(Record::default());
    }

    /// Adds a value to the last column.
    pub fn push(&mut self, value: &str) {
        self.columns.last_mut().into_iter().for_each(|column| column.push(value.trim()));
    }

    /// The rows of `(head, relation, tail)`.
    pub fn of_triples(name: &str, triples: &[[String; 3]]) -> Self {
        let mut frame = Self::new(name, Some(["head", "relation", "tail"].map(String::from).into()));
        for column in 0..3 {
            frame.add_column();
            triples.iter().for_each(|triple| frame.push(&triple[column]));
        }
        frame
    }
}

pub(super) struct FrameRows<'a> {
    frame: &'a Frame,
    headings: Option<Record>,
    is_guessed: bool,
    next: usize,
}

impl<'a> FrameRows<'a> {
    /// Columns with no usual heading are taken in order, if there are no more of them than a file without a header has.
    pub fn new(frame: &'a Frame, wanted: Wanted) -> Result<Self> {
        let (roles, width) = (wanted.layout.roles.iter().map(|role| role.name), frame.columns.len());
        let given = frame.headings.as_ref().map(|headings| Record::of(0, headings.iter().map(String::as_str)));
        let is_usual = |given: &Record| {
            wanted.under(given).or_else(|| wanted.under_partial(given)).is_some()
                || wanted.is_edges()
                    && (width < 3
                        || wanted.relation_name.is_some()
                        || given.fields().skip(2).chain(given.fields().take(1)).any(names_a_relation))
        };
        if wanted.is_edges() && given.is_none() && (width == 2 || width > 3 || wanted.relation_name.is_some()) {
            // The shape must tell the columns, as in a file without a header.
            return Ok(Self { frame, headings: None, is_guessed: false, next: 0 });
        }
        let is_guessed = wanted.chosen.is_empty()
            && given.as_ref().is_none_or(|it| !is_usual(it) && width <= wanted.layout.positional[1]);
        if is_guessed && (1..wanted.layout.required).contains(&width) {
            return Err(Error::input(frame.name.as_ref(), None, "each row needs a head, a relation and a tail"));
        }
        let in_order = Record::of(0, roles.take(wanted.layout.positional[1]));
        Ok(Self { frame, headings: Some(given.filter(|_| !is_guessed).unwrap_or(in_order)), is_guessed, next: 0 })
    }
}

impl Rows for FrameRows<'_> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        while self.frame.columns.first().is_some_and(|first| self.next < first.count()) {
            record.clear(self.next as u64 + 1);
            self.frame.columns.iter().for_each(|column| record.push(column.field(self.next)));
            self.next += 1;
            if !record.is_blank() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn headings(&self) -> Option<Record> {
        self.headings.clone()
    }

    fn is_guessed(&self) -> bool {
        self.is_guessed
    }
}
