//! The rows of an edge file as triples.

use std::borrow::Cow;

use super::columns::edge::{
    ABOUT, About, DESCRIPTION, HEAD, HEAD_DIRECTION, QUALIFIED_RELATION, RELATION, TAIL, TAIL_ASPECT, TAIL_DIRECTION,
};
use super::columns::{EDGES, Wanted};
use super::input::Input;
use super::options::{EdgeOptions, Kept};
use super::record::{Record, SPOILED};
use super::table::Table;
use crate::Result;

/// One row of an edge file.
pub struct EdgeRow {
    /// Its line, or its number in a format without lines.
    pub line: u64,
    /// Where its edge starts.
    pub head: String,
    /// Its relation.
    pub relation: String,
    /// Where it ends.
    pub tail: String,
    /// A value for each of [`EdgeRows::other_headings`].
    pub others: Vec<String>,
}

/// The rows of an edge file, one at a time.
pub struct EdgeRows<'a> {
    pub(super) table: Table<'a>,
    pub(super) options: EdgeOptions,
    /// The columns of the first rows that are not the head, the relation or the tail.
    pub(super) others: Vec<usize>,
}

impl<'a> EdgeRows<'a> {
    /// Opens the file.
    pub fn new(input: Input<'a>, options: &EdgeOptions) -> Result<Self> {
        Self::under(input, options, None)
    }

    /// The same for a file whose header may be that of an earlier one.
    pub(super) fn under(input: Input<'a>, options: &EdgeOptions, inherited: Option<&Record>) -> Result<Self> {
        options.check()?;
        let wanted = Wanted {
            chosen: &options.choices(),
            relation_name: options.relation_name.as_deref(),
            relation_is_fixed: options.columns.len() == 2 || options.relation_is_fixed && options.columns.is_empty(),
            needs_others: options.filter.is_some()
                || !matches!(&options.properties, Kept::Only(names) if names.is_empty()),
            inherited,
            ..Wanted::of(&EDGES)
        };
        let table = Table::open(input, wanted, options.filter.as_ref())?;
        let is_other = |&column: &usize| {
            [HEAD, RELATION, TAIL, DESCRIPTION].iter().all(|&role| table.column(role) != Some(column))
        };
        let has_content = |&column: &usize| {
            table.header().is_some_and(|it| !it.field(column).is_empty())
                || table.first_values(column).any(|it| !it.is_empty())
        };
        let others = (0..table.column_count())
            .filter(is_other)
            .filter(has_content)
            .filter(|_| table.column(DESCRIPTION).is_none())
            .collect();
        Ok(Self { table, options: options.clone(), others })
    }

    /// The headings of the columns that are not the head, the relation or the tail.
    pub fn other_headings(&self) -> Vec<String> {
        self.others.iter().map(|&column| self.table.heading(column).into()).collect()
    }

    /// The next row that is a triple of entities, true or not. After an error in one row, the next can be read.
    pub fn next_row(&mut self) -> Result<Option<EdgeRow>> {
        while self.table.advance()? {
            if self.table.get(DESCRIPTION).is_empty() {
                self.table.check()?;
                let [head, relation, tail] = self.triple().map(Cow::into_owned);
                let value = |&column: &usize| self.table.record().field(column).trim_start_matches(SPOILED).to_owned();
                return Ok(Some(EdgeRow {
                    line: self.table.line(),
                    head,
                    relation,
                    tail,
                    others: self.others.iter().map(value).collect(),
                }));
            }
        }
        Ok(None)
    }

    #[inline]
    pub(super) fn triple(&self) -> [Cow<'_, str>; 3] {
        let [of_heads, of_tails] = &self.options.ends;
        [self.end(HEAD, ABOUT[0], &of_heads.prefix), self.relation(), self.end(TAIL, ABOUT[1], &of_tails.prefix)]
    }

    #[inline]
    fn end(&self, role: usize, about: About, prefix: &str) -> Cow<'_, str> {
        let table = &self.table;
        // PrimeKG's `x_id` is unique only within a type.
        if table.column(about.source_id) == table.column(role) && !table.get(about.kind).is_empty() {
            return format!("{}:{}", table.get(about.kind), table.get(role)).into();
        }
        table.id(role, prefix)
    }

    /// Edges that increase something and edges that decrease it are different relations, though Biolink gives both one
    /// predicate.
    #[inline]
    fn relation(&self) -> Cow<'_, str> {
        let table = &self.table;
        if table.column(RELATION).is_none() {
            return self.options.relation_name.as_deref().unwrap_or_default().trim().into();
        }
        if table.get(TAIL_DIRECTION).is_empty() && table.get(HEAD_DIRECTION).is_empty() {
            return table.get(RELATION).into();
        }
        let given = |role: usize| {
            Some(table.get(role)).filter(|value| !value.is_empty() && !crate::graph::stands_for_no_number(value))
        };
        if given(TAIL_DIRECTION).or(given(HEAD_DIRECTION)).is_none() {
            return table.get(RELATION).into();
        }
        let mut parts = vec![given(QUALIFIED_RELATION).unwrap_or(table.get(RELATION))];
        parts.extend([given(TAIL_DIRECTION), given(TAIL_ASPECT)].into_iter().flatten());
        parts.extend(given(HEAD_DIRECTION).into_iter().flat_map(|direction| ["when", direction]));
        parts.join("_").replace(char::is_control, " ").into()
    }
}
