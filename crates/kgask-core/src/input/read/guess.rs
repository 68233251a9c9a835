//! Whether a table without a header really holds what its columns were taken for.
//!
//! Each check looks at what the values are like, or at all rows, so that a file's size and order decide nothing.

use hashbrown::HashSet;

use super::columns::edge::{HEAD, RELATION, TAIL};
use super::columns::{numbered_heading, plain};
use super::table::Table;
use super::{advice, truth_words, words};
use crate::Result;
use crate::base::setting::{Setting, together};
use crate::graph::{RawGraph, Triple, flag};

/// What a column with no heading and no role has held so far.
#[derive(Clone, Default)]
struct Unnamed {
    /// A value that is neither true nor false.
    has_other: bool,
    /// The first value that is false or `NOT`, with its line.
    denial: Option<(String, u64)>,
}

/// Watches the unnamed columns for one that may say which rows are false.
#[derive(Default)]
pub(super) struct UnnamedColumns(Vec<Unnamed>);

impl UnnamedColumns {
    /// Columns that the user's condition compares have been seen to.
    pub fn observe(&mut self, table: &Table) {
        self.0.resize(self.0.len().max(table.record().count()), Unnamed::default());
        for (column, (seen, value)) in self.0.iter_mut().zip(table.record().fields()).enumerate() {
            if value.is_empty() || table.has_role(column) || table.is_index(column) || table.is_compared(column) {
                continue;
            }
            if value == "NOT" || value.starts_with("NOT|") {
                *seen = Unnamed { has_other: false, denial: Some((value.into(), table.line())) };
            } else if !seen.has_other && seen.denial.as_ref().is_none_or(|(value, _)| !value.starts_with("NOT")) {
                match truth_words::truth(value) {
                    Some(true) => {}
                    Some(false) => _ = seen.denial.get_or_insert_with(|| (value.into(), table.line())),
                    None => seen.has_other = true,
                }
            }
        }
    }

    pub fn check(&self, table: &Table) -> Result<()> {
        for (column, seen) in self.0.iter().enumerate().filter(|(_, seen)| !seen.has_other) {
            let Some((value, line)) = &seen.denial else { continue };
            let name = numbered_heading(column);
            let cause =
                format!("column {} has {value}, which may mark the row as false, and no header says so", column + 1);
            let facts = match flag(value) {
                Some(_) => format!("{name} != false"),
                None if value.starts_with("NOT") => format!("{name} != \"NOT\""),
                None => format!("{name} != {value:?}"),
            };
            let [some, all] = [facts, format!("{name} != \"?\"")].map(|condition| Setting::Where.set_to(condition));
            let advice = format!("To leave such rows out, give `{some}`; to take all rows as facts, `{all}`");
            return Err(table.stop(Some(*line), &cause, &advice));
        }
        Ok(())
    }
}

/// The rows of one file whose columns were taken by position.
pub(super) struct Guess<'a> {
    pub graph: &'a RawGraph,
    pub table: &'a Table<'a>,
    pub triples: &'a [Triple],
    /// The line of the first triple.
    pub first_line: u64,
    /// How many relations earlier files had.
    pub earlier_relations: usize,
}

impl Guess<'_> {
    /// Refuses a file whose content speaks against "head, relation, tail from the first row on".
    pub fn check(&self) -> Result<()> {
        if self.starts_with_headings() {
            let [head, relation, tail] = self.graph.texts(self.triples[0]);
            let names = if self.has_relations() { vec![head, relation, tail] } else { vec![head, tail] };
            let advice = format!(
                "If it is, give `{}`; if it is an edge, `{}`",
                Setting::Columns.set_to(names),
                self.numbers(&[HEAD, RELATION, TAIL])
            );
            return Err(self.table.stop(Some(self.first_line), "this looks like a header with unusual names", &advice));
        }
        let is_new = |triple: &Triple| triple.relation.index() >= self.earlier_relations;
        if self.has_relations() && self.triples.iter().all(is_new) { self.check_relations() } else { Ok(()) }
    }

    fn has_relations(&self) -> bool {
        self.table.column(RELATION).is_some()
    }

    /// The option that chooses the columns of these roles by their numbers.
    fn numbers(&self, roles: &[usize]) -> String {
        let columns = roles.iter().filter_map(|&role| self.table.column(role));
        Setting::Columns.set_to(columns.map(|column| (column + 1).to_string()).collect::<Vec<_>>())
    }

    /// Whether the first row stands apart from all others, and is unlike them.
    fn starts_with_headings(&self) -> bool {
        const ENOUGH_ROWS: usize = 8;
        let [first, rest @ ..] = self.triples else { return false };
        let is_new = first.relation.index() >= self.earlier_relations || !self.has_relations();
        let recurs = |other: &Triple| {
            self.has_relations() && other.relation == first.relation
                || [other.head, other.tail].iter().any(|end| [first.head, first.tail].contains(end))
        };
        if rest.is_empty() || !is_new || rest.iter().any(recurs) {
            return false;
        }
        let [head, relation, tail] = self.graph.texts(*first);
        let has_digit = |text: &str| text.contains(|c: char| c.is_ascii_digit());
        let are_ids = |triple: &Triple| [HEAD, TAIL].iter().all(|&end| has_digit(self.graph.texts(*triple)[end]));
        let relations: HashSet<_> = rest.iter().map(|triple| triple.relation).collect();
        let is_odd_relation =
            words::names_a_relation(&plain(relation)) || rest.len() >= ENOUGH_ROWS && 2 * relations.len() <= rest.len();
        let is_odd_pair = !has_digit(head) && !has_digit(tail) && rest.len() > 1 && rest.iter().all(are_ids);
        self.has_relations() && is_odd_relation || is_odd_pair && !(self.has_relations() && words::is_verb(relation))
    }

    fn check_relations(&self) -> Result<()> {
        const ROWS: usize = 10_000;
        let spread = self.triples.iter().step_by(self.triples.len().div_ceil(ROWS));
        let values = Values::of(spread.map(|&triple| self.graph.texts(triple)).collect());
        let instead = match values.better_reading() {
            None => return Ok(()),
            Some(Reading::WeightedPairs) => {
                together(&[self.numbers(&[HEAD, RELATION]), Setting::RelationName.set_to(advice::SOME_RELATION)])
            }
            Some(Reading::RelationLast) => self.numbers(&[HEAD, TAIL, RELATION]),
            Some(Reading::RelationFirst) => self.numbers(&[RELATION, HEAD, TAIL]),
        };
        let as_it_is = self.numbers(&[HEAD, RELATION, TAIL]);
        let advice = format!("If it holds entities, give `{instead}`; if it holds relations, `{as_it_is}`");
        Err(self.table.stop(None, "the second column does not look like relations", &advice))
    }
}

/// What three columns may hold, if not a head, a relation and a tail.
enum Reading {
    WeightedPairs,
    RelationLast,
    RelationFirst,
}

/// Rows of three columns, and the distinct values of each.
struct Values<'a> {
    rows: Vec<[&'a str; 3]>,
    first: HashSet<&'a str>,
    second: HashSet<&'a str>,
    third: HashSet<&'a str>,
}

fn all(values: &HashSet<&str>, passes: fn(&str) -> bool) -> bool {
    values.iter().all(|value| passes(value))
}

impl<'a> Values<'a> {
    /// More relations than this are suspect, if another column has far fewer values.
    const MANY: usize = 20;

    fn of(rows: Vec<[&'a str; 3]>) -> Self {
        let [first, second, third] = [0, 1, 2].map(|column| rows.iter().map(|row| row[column]).collect());
        Self { rows, first, second, third }
    }

    fn better_reading(&self) -> Option<Reading> {
        let Self { first, second, third, .. } = self;
        if second.len() <= Self::MANY && second.iter().any(|value| words::is_verb(value)) {
            None
        } else if self.ends_in_weights() {
            Some(Reading::WeightedPairs)
        } else if all(first, words::is_verb) {
            Some(Reading::RelationFirst)
        } else if all(third, words::is_verb)
            || self.second_has_entities()
            || self.second_outnumbers(third) && third.len() < first.len()
        {
            Some(Reading::RelationLast)
        } else {
            self.second_outnumbers(first).then_some(Reading::RelationFirst)
        }
    }

    fn second_outnumbers(&self, other: &HashSet<&str>) -> bool {
        self.second.len() > Self::MANY && self.second.len() > 3 * other.len()
    }

    /// Whether most values of the second column are heads too, or are ids from the database of one of their ends.
    fn second_has_entities(&self) -> bool {
        let is_entity = |[head, second, tail]: &&[&str; 3]| {
            let own = shape(second);
            let is_like_an_end = own.contains('#') && (own == shape(head) || own == shape(tail));
            !words::is_number(second) && (is_like_an_end || second != head && self.first.contains(second))
        };
        2 * self.rows.iter().filter(is_entity).count() > self.rows.len()
    }

    /// Numbers in the third column may be ids, so something else must show that they are weights.
    fn ends_in_weights(&self) -> bool {
        let Self { first, second, third, .. } = self;
        if !all(third, words::is_number) {
            return false;
        }
        let has_fractions = !all(third, words::is_integer);
        if all(first, words::is_number) {
            return has_fractions && all(second, words::is_integer);
        }
        let is_symbol = |value: &str| value.contains(char::is_numeric) || !value.contains(char::is_lowercase);
        let is_numbered_symbol = |value: &str| value.contains(char::is_numeric) && !value.contains(char::is_lowercase);
        let signs = [second.len() > 1, has_fractions, all(second, is_symbol)];
        signs.into_iter().filter(|&sign| sign).count() >= 2
            || all(second, is_numbered_symbol)
            || self.second_has_entities()
            || self.second_outnumbers(third)
    }
}

/// The text with `#` for each run of digits, so that ids from one database are alike.
fn shape(text: &str) -> String {
    let mut shape = String::new();
    for character in text.chars().map(|c| if c.is_ascii_digit() { '#' } else { c }) {
        if character != '#' || !shape.ends_with('#') {
            shape.push(character);
        }
    }
    shape
}
