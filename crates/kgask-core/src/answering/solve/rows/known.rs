//! The rows that hold on the known edges, with their counts and in their order.

use std::cmp::Ordering;

use super::levels::Levels;
use crate::answering::query::{Head, Output, Purpose, Query, Var};
use crate::answering::solve::budget::cost;
use crate::answering::solve::{Budget, Pool, Scored, Settings};
use crate::base::limits;
use crate::base::words::grouped;
use crate::graph::{EntityId, Field, Graph, Value};
use crate::learning::model::Truth;
use crate::{Error, Result};

/// Unless the query orders them, they ascend by their ids.
#[derive(Default)]
pub(super) struct KnownRows {
    rows: usize,
    /// Row after row.
    values: Vec<EntityId>,
    /// The counts of the rows, one row after another.
    pub counts: Vec<usize>,
    /// How many there are before any is skipped or left out.
    pub total: usize,
    pub is_complete: bool,
}

impl KnownRows {
    /// The first `most` rows after those that the query skips. Unless it `needs_total`, the search may end there.
    pub fn first(truth: Truth, query: &Query, budget: &Budget, most: usize, needs_total: bool) -> Result<Self> {
        let (head, mut found) = (&query.head, Self::default());
        let end = head.skip.saturating_add(most);
        let needed = if head.order.is_empty() { end } else { usize::MAX };
        let finder = Finder { truth, query, budget };
        if head.counts.is_empty() {
            finder.visit(&query.answer_variables(), |before, lasts| {
                let kept = &lasts[..lasts.len().min(needed - found.rows)];
                found.total += lasts.len();
                found.rows += kept.len();
                budget.spend(kept.len() * head.variables * cost::ENTRY);
                for last in kept {
                    found.values.extend_from_slice(before);
                    found.values.push(last.entity);
                }
                found.rows <= limits::ROWS && (needs_total || found.rows < needed)
            });
        } else {
            finder.count(&mut found);
        }
        if found.rows > limits::ROWS {
            let most = grouped(limits::ROWS);
            return Err(Error::Unsupported(format!(
                "the result has more than {most} rows; add a condition or a limit"
            )));
        }
        found.is_complete = !budget.was_cut();
        if head.order.is_empty() && head.skip == 0 && found.rows <= end {
            return Ok(found);
        }
        let order = found.order(truth.graph, head, end);
        let places = order.get(head.skip..).unwrap_or_default();
        Ok(Self {
            rows: places.len(),
            values: places.iter().flat_map(|&at| found.values(at)).copied().collect(),
            counts: places.iter().flat_map(|&at| found.counts(at)).copied().collect(),
            ..found
        })
    }

    pub fn len(&self) -> usize {
        self.rows
    }

    pub fn values(&self, row: usize) -> &[EntityId] {
        let width = self.values.len() / self.rows;
        &self.values[row * width..][..width]
    }

    pub fn counts(&self, row: usize) -> &[usize] {
        let width = self.counts.len() / self.rows;
        &self.counts[row * width..][..width]
    }

    /// The places of the first `most` rows in the query's order.
    fn order(&self, graph: &Graph, head: &Head, most: usize) -> Vec<usize> {
        let compare = |&a: &usize, &b: &usize| {
            for key in &head.order {
                let [first, second] = if key.is_descending { [b, a] } else { [a, b] };
                let order = match &key.output {
                    Output::Count(place) => self.counts(first)[*place].cmp(&self.counts(second)[*place]),
                    Output::Entity(var) => self.values(first)[var.0].cmp(&self.values(second)[var.0]),
                    Output::Field(var, field) => {
                        by_field(graph, field, [first, second].map(|row| self.values(row)[var.0]))
                    }
                };
                if order.is_ne() {
                    return order;
                }
            }
            a.cmp(&b)
        };
        crate::answering::solve::best((0..self.rows).collect(), most, compare)
    }
}

/// An entity that lacks the property comes last.
fn by_field(graph: &Graph, field: &Field, [first, second]: [EntityId; 2]) -> Ordering {
    match *field {
        Field::Id => first.cmp(&second),
        Field::Name => graph.name(first).cmp(graph.name(second)),
        Field::Kind => graph.kind(first).cmp(graph.kind(second)),
        Field::Property(column) => match [first, second].map(|entity| graph.property(entity, column)) {
            [Some(first), Some(second)] => by_value(&first, &second),
            [first, second] => first.is_none().cmp(&second.is_none()),
        },
    }
}

/// Several values stand where the first of them does.
fn by_value(first: &Value, second: &Value) -> Ordering {
    match (first, second) {
        (Value::Several(all), _) => by_value(&all[0], second),
        (_, Value::Several(all)) => by_value(first, &all[0]),
        (Value::Number(first), Value::Number(second)) => {
            first.as_f64().partial_cmp(&second.as_f64()).unwrap_or(Ordering::Equal)
        }
        (Value::Text(first), Value::Text(second)) => first.cmp(second),
        (first, _) => {
            if matches!(first, Value::Number(_)) {
                Ordering::Less
            } else {
                Ordering::Greater
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Finder<'a> {
    truth: Truth<'a>,
    query: &'a Query,
    budget: &'a Budget,
}

impl Finder<'_> {
    /// Calls `visit` with values of all variables but the last, and the values of the last that go with them. It ends
    /// when that returns false.
    fn visit(self, variables: &[Var], mut visit: impl FnMut(&[EntityId], &[Scored]) -> bool) {
        let purpose = |level| if level == 0 { Purpose::Known } else { Purpose::KnownToHold };
        let plans = self.query.plans_for(variables, self.truth.graph, purpose);
        let mut levels = Levels::new(&plans, variables, self.truth, self.query, self.budget, Settings::KNOWN_ONLY);
        self.descend(&mut levels, 0, &mut visit);
    }

    fn descend(
        self,
        levels: &mut Levels,
        level: usize,
        visit: &mut impl FnMut(&[EntityId], &[Scored]) -> bool,
    ) -> bool {
        let values = levels.values(level, Pool::AllBut(&[]), 0.0);
        if level + 1 == levels.len() {
            return values.is_empty() || visit(&levels.fixed[..level], &values);
        }
        values.iter().all(|value| {
            levels.fix(level, value.entity);
            self.budget.affords(cost::NODE) && self.descend(levels, level + 1, visit)
        })
    }

    /// A row for each group. Each count meets the same groups in the same order.
    fn count(self, found: &mut KnownRows) {
        let (head, mut columns) = (&self.query.head, Vec::new());
        for counted in &head.counts {
            let (mut groups, mut counts): (Vec<EntityId>, Vec<usize>) = Default::default();
            self.visit(&[&self.query.answer_variables()[..], counted].concat(), |before, lasts| {
                if counted.is_empty() {
                    groups.extend(lasts.iter().flat_map(|last| before.iter().copied().chain([last.entity])));
                    counts.resize(counts.len() + lasts.len(), 1);
                } else if let Some(count) = counts.last_mut().filter(|_| groups.ends_with(&before[..head.variables])) {
                    *count += lasts.len();
                } else {
                    groups.extend_from_slice(&before[..head.variables]);
                    counts.push(lasts.len());
                }
                counts.len() <= limits::ROWS
            });
            found.values = groups;
            columns.push(counts);
        }
        // With no variable to group by, there is one row of counts even if the query has no answer.
        found.rows = found.values.len().checked_div(head.variables).unwrap_or(1);
        found.total = found.rows;
        for row in 0..found.rows {
            found.counts.extend(columns.iter().map(|counts| counts.get(row).copied().unwrap_or(0)));
        }
    }
}
