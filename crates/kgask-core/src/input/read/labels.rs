//! Triples that someone has judged true or false.

use std::path::Path;

use super::denial::Denials;
use super::edges::{EdgeRow, EdgeRows};
use super::input::Input;
use super::options::{EdgeOptions, Kept};
use super::truth_words::{label_sense, truth};
use crate::base::words::some;
use crate::{Error, Result};

/// The rows of a file of labels, one at a time.
pub struct LabelRows<'a> {
    rows: EdgeRows<'a>,
    /// Without one, every row is a positive.
    column: Option<LabelColumn>,
    denials: Denials,
}

#[derive(Clone, Copy)]
struct LabelColumn {
    place: usize,
    /// The value that marks a positive. It is `false` under a heading such as `negated`.
    positive: bool,
}

impl<'a> LabelRows<'a> {
    /// Opens the file. The labels are in the column with this `heading` or number, or else in the one that can hold them.
    pub fn new(input: Input<'a>, options: &EdgeOptions, heading: Option<&str>) -> Result<Self> {
        let rows = EdgeRows::new(input, &EdgeOptions { properties: Kept::All, ..options.clone() })?;
        Ok(Self { column: LabelColumn::find(&rows, heading)?, denials: Denials::of(&rows.table), rows })
    }

    /// The name of the file.
    pub fn path(&self) -> &Path {
        self.rows.table.path()
    }

    /// The heading of the labels, if there are any.
    pub fn heading(&self) -> Option<String> {
        self.column.map(|column| self.rows.table.heading(column.place).into())
    }

    /// Whether the rows have more than their triples.
    pub fn has_other_columns(&self) -> bool {
        self.rows.others.iter().any(|&place| !self.rows.table.is_index(place))
    }

    /// The next row, and whether it is a positive. Among positives alone, a row that denies itself is passed over.
    pub fn next_row(&mut self) -> Result<Option<(EdgeRow, bool)>> {
        while let Some(row) = self.rows.next_row()? {
            let table = &self.rows.table;
            let Some(LabelColumn { place, positive }) = self.column else {
                if self.denials.deny(table)? {
                    continue;
                }
                return Ok(Some((row, true)));
            };
            let text = table.record().field(place);
            let fault = || table.error(format!("the label is {text:?}, which is neither 1 nor 0"));
            return Ok(Some((row, truth(text).ok_or_else(fault)? == positive)));
        }
        Ok(None)
    }
}

impl LabelColumn {
    fn find(rows: &EdgeRows, chosen: Option<&str>) -> Result<Option<Self>> {
        let table = &rows.table;
        let others: Vec<usize> = rows.others.iter().copied().filter(|&place| !table.is_index(place)).collect();
        let sense = |place: usize| label_sense(&table.heading(place));
        let at = |place: usize| Self { place, positive: sense(place).unwrap_or(true) };
        let headings =
            |places: &[usize]| some(&places.iter().map(|&it| format!("{:?}", table.heading(it))).collect::<Vec<_>>());
        if let Some(chosen) = chosen {
            let is_chosen =
                |&&place: &&usize| table.heading(place).eq_ignore_ascii_case(chosen) || chosen.parse() == Ok(place + 1);
            let lacking =
                || Error::input(table.path(), None, format!("it has no column {chosen:?} besides its triples"));
            return Ok(Some(at(*rows.others.iter().find(is_chosen).ok_or_else(lacking)?)));
        }

        // A column with a stray value among its labels is still taken, so that the value is reported.
        let has_labels = |place: usize| {
            let values = table.first_values(place);
            2 * values.clone().filter(|text| truth(text).is_some()).count() >= values.count().max(1)
        };
        let is_called_label = |place: usize| table.heading(place).eq_ignore_ascii_case("label");
        let possible: Vec<usize> = others.into_iter().filter(|&it| has_labels(it) || is_called_label(it)).collect();
        let named: Vec<usize> = possible.iter().copied().filter(|&place| sense(place).is_some()).collect();
        match (&named[..], &possible[..]) {
            (&[place], _) | ([], &[place]) => Ok(Some(at(place))),
            ([], []) => Ok(None),
            _ => {
                let cause = format!("any of {} could hold the labels; name the label column", headings(&possible));
                Err(Error::input(table.path(), None, cause))
            }
        }
    }
}
