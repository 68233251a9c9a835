//! Columns that say that their row is no fact.

use super::columns::{bare, plain};
use super::table::Table;
use super::truth_words::{Sense, sense, truth};
use crate::Result;
use crate::graph::{flag, stands_for_no_number};

/// The columns of one table that can deny a row.
pub(super) struct Denials(Vec<(usize, Sense)>);

impl Denials {
    /// A column that the user's condition sets to one value is left to that, so that denied rows can be read on purpose.
    pub fn of(table: &Table) -> Self {
        let mut columns = Vec::new();
        for (column, heading) in table.header().into_iter().flat_map(|header| header.fields().enumerate()) {
            let Some(sense) = sense(heading).filter(|_| !table.is_pinned(column)) else { continue };
            let has_only_flags =
                table.first_values(column).all(|it| is_missing(it) || truth(it).is_some() || is_not(it));
            if sense == Sense::Qualifier || !table.has_role(column) && (has_only_flags || plain(heading) == "negated") {
                columns.push((column, sense));
            }
        }
        Self(columns)
    }

    /// Whether the column says nothing but whether its row holds.
    pub fn consumes(&self, column: usize) -> bool {
        self.0.iter().any(|&(own, sense)| own == column && sense == Sense::Negation)
    }

    pub fn deny(&self, table: &Table) -> Result<bool> {
        for &(column, sense) in &self.0 {
            let value = table.record().field(column);
            let denies = match sense {
                _ if is_missing(value) => false,
                Sense::Qualifier => value.split(['|', ',', ';']).any(is_not),
                Sense::Truth => truth(value) == Some(false),
                Sense::Negation => flag(value).or(is_not(value).then_some(true)).ok_or_else(|| {
                    let heading = table.header().map_or("", |header| bare(header.field(column)));
                    table.error(format!("`{heading}` is {value:?}, which is neither true nor false"))
                })?,
            };
            if denies {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn is_missing(value: &str) -> bool {
    value.is_empty() || stands_for_no_number(value)
}

/// `NOT`, also as `sssom:Not`, or before a relation as in `NOT enables`.
fn is_not(value: &str) -> bool {
    let word = value.trim().rsplit(':').next().unwrap_or_default().split([' ', '_']).next().unwrap_or_default();
    word.eq_ignore_ascii_case("not") && (word == "NOT" || value.trim().ends_with(word))
        || word.eq_ignore_ascii_case("negated")
}
