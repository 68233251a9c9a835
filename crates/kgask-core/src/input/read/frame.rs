//! A table that is already in memory, such as a data frame.

use super::columns::{Layout, Wanted};
use super::record::{Record, Rows};
use super::words::names_a_relation;
use crate::Result;

/// Columns of text. In messages about it, a line is a row's number from 1.
pub struct Frame {
    pub(super) name: String,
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
    /// With none, the shape tells the columns, as in a file without a header.
    headings: Option<Record>,
    is_guessed: bool,
    next: usize,
}

impl<'a> FrameRows<'a> {
    /// Columns with no usual heading are taken in order, if there are no more of them than a file without a header has.
    pub fn new(frame: &'a Frame, wanted: Wanted) -> Self {
        let (Layout { roles, positional: [_, most], .. }, width) = (wanted.layout, frame.columns.len());
        let given = frame.headings.as_ref().map(|headings| Record::of(0, headings.iter().map(String::as_str)));
        let fits_order = match &given {
            _ if !wanted.is_edges() => given.is_none() || width <= *most,
            _ if width != *most || wanted.relation_name.is_some() => false,
            Some(given) => ![given.field(0), given.field(2)].into_iter().any(names_a_relation),
            None => true,
        };
        let is_usual = |given: &Record| wanted.under(given).or_else(|| wanted.under_partial(given)).is_some();
        let is_guessed = wanted.chosen.is_empty() && fits_order && !given.as_ref().is_some_and(is_usual);
        let in_order = || Record::of(0, roles.iter().map(|role| role.name).take(*most));
        Self { frame, headings: if is_guessed { Some(in_order()) } else { given }, is_guessed, next: 0 }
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
