//! Answers as the rows of a table.

use super::reason_lines;
use crate::answering::query::Column;
use crate::answering::solve::{Answer, Answers, Datum, Enrichment, Mention, Proof};
use crate::base::sheet::{Cell, Holds};
use crate::base::words::word;
use crate::graph::Value;
use crate::row;

/// The columns that every table of answers has. Those of the query and of a test come after the first.
const USUAL_COLUMNS: [(&str, Holds); 12] = [
    ("rank", Holds::Count),
    ("id", Holds::Text),
    ("name", Holds::Text),
    ("kind", Holds::Text),
    ("degree", Holds::Count),
    ("score", Holds::Score),
    ("known", Holds::Flag),
    ("all_proofs", Holds::Number),
    ("group", Holds::Count),
    ("proof", Holds::Text),
    ("lift", Holds::Number),
    ("reasons", Holds::Text),
];

const ENRICHMENT_COLUMNS: [(&str, Holds); 7] = [
    ("overlap", Holds::Number),
    ("expected", Holds::Number),
    ("size", Holds::Number),
    ("p", Holds::Number),
    ("q", Holds::Number),
    ("members", Holds::Text),
    ("chance", Holds::Text),
];

/// The headings that batches and files put around those of answers.
const BATCH_HEADINGS: [&str; 4] = ["line", "query", "model", "error"];
/// The headings of [`origin_cells`].
const ORIGIN_HEADINGS: [&str; 2] = ["query", "model"];

/// The columns of a table that has room for some results.
#[derive(Default)]
pub struct AnswerTable {
    /// The columns besides the usual ones.
    others: Vec<(String, Holds)>,
    /// For each of [`ORIGIN_HEADINGS`], whether it ends the rows.
    has_origin: [bool; 2],
}

impl AnswerTable {
    /// A table with the columns of all these results.
    pub fn new<'a>(results: impl IntoIterator<Item = &'a Answers>) -> Self {
        let mut table = Self::default();
        for column in results.into_iter().flat_map(other_columns) {
            if !table.others.contains(&column) {
                table.others.push(column);
            }
        }
        table
    }

    /// The same with last columns for the query and the model, but for any whose heading is `taken`.
    pub fn with_origin(self, taken: &[String]) -> Self {
        Self { has_origin: ORIGIN_HEADINGS.map(|heading| taken.iter().all(|other| other != heading)), ..self }
    }

    fn origin<T>(&self, all: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        all.into_iter().zip(self.has_origin).filter_map(|(own, is_wanted)| is_wanted.then_some(own))
    }

    /// Each column's heading, and what it holds.
    pub fn columns(&self) -> Vec<(&str, Holds)> {
        let others = self.others.iter().map(|(heading, holds)| (&heading[..], *holds));
        let last = USUAL_COLUMNS[1..].iter().copied().chain(self.origin(ORIGIN_HEADINGS.map(|it| (it, Holds::Text))));
        USUAL_COLUMNS[..1].iter().copied().chain(others).chain(last).collect()
    }

    /// The headings alone.
    pub fn headings(&self) -> Vec<&str> {
        self.columns().into_iter().map(|(heading, _)| heading).collect()
    }

    /// A row for each answer. The error is for a result that the table has no room for.
    pub fn rows(&self, result: &Answers) -> Result<Vec<Vec<Cell>>, String> {
        let mut places = Vec::new();
        for column in other_columns(result) {
            let lacking =
                || format!("the table began without a column {:?}; ask this query apart, or as JSON", column.0);
            places.push(1 + self.others.iter().position(|own| *own == column).ok_or_else(lacking)?);
        }
        let row = |mut cells: Vec<Cell>, others: Vec<Cell>| {
            cells.splice(1..1, self.others.iter().map(|_| Cell::Missing));
            for (&place, cell) in places.iter().zip(others) {
                cells[place] = cell;
            }
            cells.extend(self.origin(origin_cells(result)));
            cells
        };
        if !result.totals.is_empty() {
            let totals = result.columns.iter().map(|column| column.count.map(|at| result.totals[at]).into());
            return Ok(vec![row(vec![Cell::Missing; USUAL_COLUMNS.len()], totals.collect())]);
        }
        Ok(result.answers.iter().map(|answer| row(usual_cells(answer), other_cells(answer, result))).collect())
    }
}

/// The query, on one line, and the model's id.
pub(super) fn origin_cells(result: &Answers) -> Vec<Cell> {
    row![result.query.trim().replace(char::is_control, " "), &result.model]
}

/// An entity has two: its id and its name.
fn other_columns(result: &Answers) -> Vec<(String, Holds)> {
    let mut columns: Vec<(String, Holds)> = Vec::new();
    let enrichment = ENRICHMENT_COLUMNS.iter().filter(|_| result.test.is_some());
    let mut add = |mut heading: String, holds: Holds| {
        let fixed = || USUAL_COLUMNS.iter().chain(enrichment.clone()).map(|own| own.0).chain(BATCH_HEADINGS);
        while fixed().chain(columns.iter().map(|own| &own.0[..])).any(|taken| taken == heading) {
            heading.push('_');
        }
        columns.push((heading, holds));
    };
    for Column { name, property, count, .. } in &result.columns {
        match (property, count) {
            (None, None) => ["id", "name"].into_iter().for_each(|part| add(format!("{name}_{part}"), Holds::Text)),
            (_, None) => add(name.clone(), Holds::Text),
            (_, Some(_)) => add(name.clone(), Holds::Count),
        }
    }
    columns.extend(enrichment.map(|&(heading, holds)| (heading.into(), holds)));
    columns
}

/// An entity's property, or else its id, name or kind.
pub(super) fn field(entity: &Mention, name: &str) -> Option<String> {
    let built_in = [("id", &entity.id), ("name", &entity.name), ("kind", &entity.kind)];
    let own = entity.properties.get(name).map(Value::to_string);
    own.or_else(|| {
        built_in.into_iter().find(|(own, _)| *own == name.trim_start_matches(':')).map(|(_, text)| text.clone())
    })
}

fn other_cells(answer: &Answer, result: &Answers) -> Vec<Cell> {
    let mut cells = Vec::new();
    for column in &result.columns {
        match (column.value.map(|at| &answer.values[at]), &column.property) {
            (Some(entity), None) => cells.extend(row![&entity.id, &entity.name]),
            (Some(entity), Some(property)) => cells.push(field(entity, property).into()),
            (None, _) => cells.push(column.count.map(|at| answer.counts[at]).into()),
        }
    }
    if let Some(Enrichment { overlap, expected, size, p, q, members }) = &answer.enrichment {
        let names: Vec<&str> = members.iter().map(|member| &member.name[..]).collect();
        cells.extend(row![*overlap, *expected, *size, *p, *q, names.join(" | ")]);
        cells.push(result.test.as_ref().map(|test| word(test.chance)).into());
    }
    cells
}

/// With the proofs on one line.
fn usual_cells(Answer { rank, entity, score, known, all_proofs, lift, group, proofs, .. }: &Answer) -> Vec<Cell> {
    let mut reasons = Vec::new();
    for edge in proofs.iter().flat_map(Proof::edges).filter(|edge| edge.grounds.is_some()) {
        let own =
            format!("{}({}, {}): {}", edge.relation, edge.head.name, edge.tail.name, reason_lines(edge).join("; "));
        if !reasons.contains(&own) {
            reasons.push(own);
        }
    }
    let reasons = (!reasons.is_empty()).then(|| reasons.join(" | "));
    let proofs = proofs.iter().map(Proof::to_string).collect::<Vec<_>>().join(" | ");
    let Mention { id, name, kind, degree, .. } = entity;
    row![*rank, id, name, kind, *degree, *score, *known, *all_proofs, *group, proofs, *lift, reasons.as_ref()]
}

impl From<Datum<'_>> for Cell {
    fn from(datum: Datum) -> Self {
        match datum {
            Datum::Text(text) => text.into(),
            Datum::Count(count) => count.into(),
            Datum::Property(Some(Value::Number(number))) => number.as_f64().into(),
            Datum::Property(value) => value.as_ref().map(Value::to_string).into(),
        }
    }
}
