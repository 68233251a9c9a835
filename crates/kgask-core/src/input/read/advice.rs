//! What to tell a user whose table has no one reading.

use super::columns::{Wanted, bare, plain, widest};
use super::record::Record;
use super::start::Start;
use super::words;
use crate::base::setting::{Setting, together};

/// The name that advice gives a relation that has none.
pub(super) const SOME_RELATION: &str = "linked_to";

/// The likeliest columns of a table, each by its heading if that can be typed, or else by its number.
pub(super) struct Suggestion {
    pub head: String,
    pub relation: Option<String>,
    pub tail: String,
}

impl Suggestion {
    /// `None` if the table has fewer than two columns.
    pub fn for_table(start: &Start) -> Option<Self> {
        let heading = |column: usize| start.header.as_ref().map_or("", |header| bare(header.field(column)));
        let width = widest(&start.sample).max(start.header.as_ref().map_or(0, Record::count));
        let is_filled = |&column: &usize| {
            2 * start.values(column).filter(|it| it.is_empty()).count() <= start.values(column).count()
        };
        let filled: Vec<usize> =
            (0..width).filter(is_filled).filter(|&it| start.header.is_none() || !heading(it).is_empty()).collect();

        let is_relation = |&column: &usize| {
            let is_word = |value: &str| !words::is_number(value) && !value.to_lowercase().ends_with("directed");
            start.all_values(column, is_word)
                && (words::names_a_relation(heading(column)) || start.all_values(column, words::is_verb))
        };
        let relation = filled.iter().copied().find(is_relation).filter(|_| filled.len() > 2);
        let mut ends: Vec<usize> = filled.iter().copied().filter(|&column| Some(column) != relation).collect();
        ends.retain(|&column| !words::names_a_relation(heading(column)));
        // Ids make better ends than names, and names than weights.
        ends.sort_by_key(|&column| match heading(column) {
            text if !text.is_empty() && words::names_an_attribute(text) => 3,
            text if words::names_an_id(text) => 0,
            _ if start.all_values(column, words::is_number) => 2,
            _ => 1,
        });
        let first = *ends.first()?;
        // Where headings say nothing, the ends are likely to lie on both sides of the relation.
        let is_across = |column: usize| relation.is_some_and(|it| (first < it) != (column < it));
        let is_other = |&&column: &&usize| match words::is_heading(heading(first)) {
            true => !words::share_a_subject(heading(first), heading(column)),
            false => is_across(column),
        };
        let second = *ends[1..].iter().find(is_other).or(ends.get(1))?;

        let typed = |column: usize| {
            let is_unique = (0..width).all(|other| other == column || plain(heading(other)) != plain(heading(column)));
            let can_be_typed = !plain(heading(column)).is_empty()
                && !heading(column).contains(',')
                && !words::is_integer(heading(column));
            if is_unique && can_be_typed { heading(column).into() } else { (column + 1).to_string() }
        };
        Some(Self { head: typed(first.min(second)), relation: relation.map(typed), tail: typed(first.max(second)) })
    }

    pub fn advice(&self, wanted: Wanted) -> String {
        let Self { head, tail, .. } = self;
        let options = match (&self.relation, wanted.relation_name) {
            (Some(relation), None) => Setting::Columns.set_to([head, relation, tail]),
            (_, name) => together(&[
                Setting::Columns.set_to([head, tail]),
                Setting::RelationName.set_to(name.unwrap_or(SOME_RELATION)),
            ]),
        };
        format!("If its edges go from column {head} to column {tail}, give `{options}`")
    }
}
