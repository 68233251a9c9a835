//! Many queries or triples from a file: on all cores, in order, with bounded memory.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use crate::answering::query::EntityLists;
use crate::answering::solve::{Answers, Request};
use crate::base::stop::Stop;
use crate::graph::Triple;
use crate::input::read::{EdgeRow, EdgeRows, Lines, QueryLine};
use crate::learning::model::{EdgeTruth, Model, Reading};
use crate::{Error, Result};

/// The outcome of one line of a query file: its answers, or its error.
#[derive(Debug, Serialize)]
pub struct BatchLine {
    /// The line's number.
    pub line: u64,
    /// The line's own `id`, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Value>,
    /// The query, unless the answers have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// The answers.
    #[serde(flatten)]
    pub answers: Option<Answers>,
    /// Why there are none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// The outcome of one row of a triple file: its score, or its error.
#[derive(Debug, Default, Serialize, schemars::JsonSchema)]
pub struct ScoredTriple {
    /// The row's line.
    pub line: u64,
    /// The head as it was given.
    pub head: String,
    /// The relation as it was given.
    pub relation: String,
    /// The tail as it was given.
    pub tail: String,
    /// Its truth: 1 if it is known, else its probability.
    pub score: Option<f32>,
    /// Whether the graph holds it.
    pub known: Option<bool>,
    /// The ComplEx score from head to tail, before calibration.
    pub raw: Option<f32>,
    /// Why it has no score.
    pub error: Option<String>,
    /// The row's other columns, as they were given.
    #[serde(flatten)]
    #[schemars(skip)]
    pub others: OtherColumns,
}

impl ScoredTriple {
    /// The columns that kgask fills in, in a table of scores.
    pub const COLUMNS: [&str; 7] = ["head", "relation", "tail", "score", "known", "raw", "error"];

    /// The headings of the other columns of `rows`. One that kgask's own or an earlier one has gets `input_` before it.
    pub fn other_headings(rows: &EdgeRows) -> Vec<String> {
        let mut headings: Vec<String> = Vec::new();
        for mut heading in rows.other_headings() {
            while heading == "line" || Self::COLUMNS.contains(&heading.as_str()) || headings.contains(&heading) {
                heading.insert_str(0, "input_");
            }
            headings.push(heading);
        }
        headings
    }
}

/// Values under their headings, in the order of a table's columns.
#[derive(Debug, Default)]
pub struct OtherColumns {
    headings: Arc<[String]>,
    /// One for each heading; none in a row that could not be read.
    pub values: Vec<String>,
}

impl Serialize for OtherColumns {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.headings.iter().zip(&self.values))
    }
}

/// Suggestions search all names, so only a file's first errors get them.
const SUGGESTED_ERRORS: usize = 20;

impl Model {
    /// Answers the next lines of a query file. Empty at its end.
    pub fn ask_batch(&self, lines: &mut Lines, request: &Request) -> Result<Vec<BatchLine>> {
        const ANSWERS_AT_ONCE: usize = 1 << 14;
        request.check()?;
        let request = &request.in_batch();
        let at_once = (ANSWERS_AT_ONCE / request.top.unwrap_or(Request::USUAL_TOP).saturating_mul(request.proofs))
            .max(rayon::current_num_threads());
        let (batch, path) = (lines.batch(at_once)?, lines.path());
        Ok(batch.into_par_iter().with_max_len(1).map(|(line, text)| self.ask_line(path, line, text, request)).collect())
    }

    /// Answers queries on all cores, each with the request's lists and its own, and gives what `finish` makes of each.
    pub fn ask_each<T: Send>(
        &self,
        queries: Vec<(String, EntityLists)>,
        request: &Request,
        finish: impl Fn(Result<Answers>) -> T + Sync,
    ) -> Result<Vec<T>> {
        request.check()?;
        let request = &request.in_batch();
        let one = |(query, own): (String, EntityLists)| {
            let extended = (!own.is_empty())
                .then(|| Request { lists: request.lists.clone().into_iter().chain(own).collect(), ..request.clone() });
            request.stop.check().map(|()| finish(self.ask(&query, extended.as_ref().unwrap_or(request))))
        };
        let all = queries.into_par_iter().with_max_len(1).map(one).collect();
        request.stop.check().and(all)
    }

    fn ask_line(&self, path: &Path, line: u64, text: Result<String, String>, request: &Request) -> BatchLine {
        let (id, query, outcome) = match QueryLine::parse(text) {
            Ok(QueryLine { query, id, .. }) => {
                let outcome = self.ask(&query, request).map_err(|error| error.to_string());
                (id, outcome.is_err().then_some(query), outcome)
            }
            Err(cause) => (None, None, Err(cause)),
        };
        let error = outcome.as_ref().err().map(|cause| Error::input(path, line, cause).to_string());
        BatchLine { line, id, query, answers: outcome.ok(), error }
    }

    /// Scores the next rows of a triple file. Empty at its end. `errors` counts the rows so far that had one.
    pub fn score_batch(&self, rows: &mut EdgeRows, errors: &mut usize) -> Result<Vec<ScoredTriple>> {
        const ROWS_AT_ONCE: usize = 1 << 14;
        let (mut batch, headings) = (Vec::new(), Arc::from(ScoredTriple::other_headings(rows)));
        while batch.len() < ROWS_AT_ONCE {
            batch.push(match rows.next_row() {
                Ok(None) => break,
                Ok(Some(EdgeRow { line, head, relation, tail, others })) => {
                    let others = OtherColumns { headings: Arc::clone(&headings), values: others };
                    ScoredTriple { line, head, relation, tail, others, ..Default::default() }
                }
                Err(Error::Input { line: Some(line), cause, .. }) => {
                    ScoredTriple { line, error: Some(cause), ..Default::default() }
                }
                Err(error) => return Err(error),
            });
        }
        batch.par_iter_mut().filter(|row| row.error.is_none()).for_each(|row| self.score_row(row, false));
        for row in batch.iter_mut().filter(|row| row.error.is_some()) {
            *errors += 1;
            if *errors <= SUGGESTED_ERRORS && !row.head.is_empty() {
                self.score_row(row, true);
            }
        }
        Ok(batch)
    }

    /// Scores all rows of a table of triples.
    pub fn score_all(&self, mut rows: EdgeRows, stop: &Stop) -> Result<Vec<ScoredTriple>> {
        let (mut all, mut errors) = (Vec::new(), 0);
        loop {
            stop.check()?;
            match self.score_batch(&mut rows, &mut errors)? {
                batch if batch.is_empty() => return Ok(all),
                batch => all.extend(batch),
            }
        }
    }

    fn score_row(&self, row: &mut ScoredTriple, suggests: bool) {
        let find = |text: &str, end| match suggests {
            true => self.graph.find_entity(text, &[end]),
            false => self
                .graph
                .match_entity(text, &[end])?
                .ok_or_else(|| Error::Name(format!("no entity is called {text:?}"))),
        };
        let relation = self.graph.find_relation(&row.relation);
        match relation.and_then(|relation| {
            Ok(Triple {
                head: find(&row.head, relation.backward())?,
                relation,
                tail: find(&row.tail, relation.forward())?,
            })
        }) {
            Ok(triple) => {
                let truth = self.truth().edge(triple, Reading::Predicted);
                (row.score, row.known) = (Some(truth.score()), Some(truth == EdgeTruth::Known));
                row.raw = Some(self.embedding().score(triple));
            }
            Err(error) => row.error = Some(error.to_string()),
        }
    }
}
