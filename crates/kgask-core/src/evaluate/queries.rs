//! Filtered ranks of the hard answers to queries.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use crate::control::{Error, Observer, Result, counted};
use crate::graph::{EntityId, Split};
use crate::model::Model;
use crate::query::{EntityLists, Query};
use crate::rank::{Metrics, mean_rank};
use crate::read::Lines;
use crate::solve::{Evaluator, QueryLine, Routes, Settings, Solving, known_answers, score_in, solver};

/// How to evaluate a file of queries.
#[derive(Clone, Debug)]
pub struct QueryEvaluation {
    /// The split whose edges make answers hard. By default the test split, or the validation split if there is none.
    pub split: Option<Split>,
    /// The method.
    pub solving: Solving,
    /// For `exact`: predicted edges start only from this many of a variable's best values. Known edges start from all.
    pub candidates: usize,
    /// The lists that queries may mention.
    pub lists: EntityLists,
}

impl Default for QueryEvaluation {
    fn default() -> Self {
        Self { split: None, solving: Solving::default(), candidates: 64, lists: EntityLists::new() }
    }
}

/// Means over queries, or over shapes.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ShapeMetrics {
    /// Over all hard answers.
    #[serde(flatten)]
    pub all: Metrics,
    /// Over the hard answers that have a proof with a training edge in it.
    pub partly_known: Metrics,
    /// Over the others.
    pub fully_predicted: Metrics,
    /// How many answers follow from the earlier splits.
    pub easy_answers: usize,
    /// How many need an edge of the evaluated split.
    pub hard_answers: usize,
}

impl ShapeMetrics {
    fn mean(parts: &[Self]) -> Self {
        let mean =
            |field: fn(&Self) -> Metrics| Metrics::mean(parts.iter().map(field).filter(|metrics| metrics.count > 0));
        Self {
            all: mean(|part| part.all),
            partly_known: mean(|part| part.partly_known),
            fully_predicted: mean(|part| part.fully_predicted),
            easy_answers: parts.iter().map(|part| part.easy_answers).sum(),
            hard_answers: parts.iter().map(|part| part.hard_answers).sum(),
        }
    }
}

/// The result of evaluating a file of queries.
#[derive(Clone, Debug, Serialize)]
pub struct QueryMetrics {
    /// Means over the shapes.
    #[serde(flatten)]
    pub overall: ShapeMetrics,
    /// Means over the queries of each shape.
    pub shapes: BTreeMap<String, ShapeMetrics>,
    /// Queries that have no hard answer, and so no rank.
    pub skipped: usize,
}

impl Model {
    /// Ranks each query's hard answers, with a solver that sees the training edges only.
    pub fn evaluate_queries(
        &self,
        mut lines: Lines,
        options: &QueryEvaluation,
        observer: &dyn Observer,
    ) -> Result<QueryMetrics> {
        const QUERIES_AT_ONCE: usize = 256;
        let split = self.held_out_split(options.split)?;
        options.solving.check()?;
        let (path, mut all) = (lines.path().to_owned(), Vec::new());
        while let batch @ [_, ..] = &lines.batch(usize::MAX)?[..] {
            for (line, text) in batch {
                all.push((*line, QueryLine::parse(text.clone()).map_err(|cause| Error::input(&path, *line, cause))?));
            }
        }

        let mut by_shape: BTreeMap<String, Vec<ShapeMetrics>> = BTreeMap::new();
        for (number, batch) in all.chunks(QUERIES_AT_ONCE).enumerate() {
            observer.progress("answering", (number * QUERIES_AT_ONCE) as f64 / all.len() as f64);
            let measured: Vec<_> =
                batch.par_iter().with_max_len(1).map(|(_, line)| self.measure(&line.query, split, options)).collect();
            for ((line, QueryLine { shape, .. }), metrics) in batch.iter().zip(measured) {
                let metrics = metrics.map_err(|error| Error::input(&path, *line, error.to_string()))?;
                by_shape.entry(shape.clone().unwrap_or_else(|| "all".into())).or_default().push(metrics);
            }
        }
        let shapes: BTreeMap<String, ShapeMetrics> =
            by_shape.into_iter().map(|(shape, queries)| (shape, ShapeMetrics::mean(&queries))).collect();
        let overall = ShapeMetrics::mean(&shapes.values().cloned().collect::<Vec<_>>());
        let (skipped, word) = (all.len() - overall.all.count, split.word());
        if overall.all.count == 0 {
            return Err(Error::input(
                &path,
                None,
                format!("no query has an answer that needs a {word} edge; is --split right?"),
            ));
        }
        if skipped > 0 {
            observer.warn(format!(
                "skipped {} with no answer that needs a {word} edge; is --split right?",
                counted(skipped, "query")
            ));
        }
        Ok(QueryMetrics { overall, shapes, skipped })
    }

    fn measure(&self, query: &str, split: Split, options: &QueryEvaluation) -> Result<ShapeMetrics> {
        let query = Query::parse(query, &self.graph, &options.lists)?;
        let answers = |seen: Split| match known_answers(self, &query, seen) {
            (answers, true) => Ok(answers),
            _ => Err(Error::Unsupported("the search for this query's true answers reached the work limit".into())),
        };
        let (easy, mut hard) = (answers(Split::ALL[(split as usize).saturating_sub(1)])?, answers(split)?);
        let mut filtered =
            [&easy[..], &hard, &if split == Split::Test { Vec::new() } else { answers(Split::Test)? }].concat();
        filtered.sort();
        filtered.dedup();
        hard.retain(|answer| easy.binary_search(answer).is_err());
        let counts = ShapeMetrics { easy_answers: easy.len(), hard_answers: hard.len(), ..ShapeMetrics::default() };
        if hard.is_empty() {
            return Ok(counts);
        }

        let scores = solver(self, &query, options.solving, Split::Train, options.candidates)?.above(0.0);
        let ranks = filtered_ranks(&scores, &hard, &filtered, self.graph.entity_count());
        // An answer has a proof with a training edge if it has more proofs than the held-out edges alone give it.
        let mut counter = Evaluator::new(self, &query, Settings::known_only(split));
        let [with, without] =
            [Split::Train, Split::Valid].map(|first| counter.sum_proofs(&hard, Routes { first, predicted_rows: 0 }));
        let of = |wanted: fn(bool) -> bool| {
            let ranks: Vec<f64> =
                (0..hard.len()).filter(|&at| wanted(with[at] > without[at])).map(|at| ranks[at]).collect();
            Metrics::of_ranks(&ranks, usize::from(!ranks.is_empty()))
        };
        Ok(ShapeMetrics {
            all: of(|_| true),
            partly_known: of(|partly| partly),
            fully_predicted: of(|partly| !partly),
            ..counts
        })
    }
}

/// The rank of each of `hard` among the entities that are not `filtered`. Those without a score tie at 0.
fn filtered_ranks(scores: &[(EntityId, f32)], hard: &[EntityId], filtered: &[EntityId], entities: usize) -> Vec<f64> {
    let own: Vec<f32> = hard.iter().map(|&answer| score_in(scores, answer)).collect();
    let lowest = own.iter().copied().fold(f32::INFINITY, f32::min);
    let mut rivals: Vec<f32> = scores
        .iter()
        .filter(|(entity, score)| *score >= lowest && filtered.binary_search(entity).is_err())
        .map(|entry| entry.1)
        .collect();
    rivals.sort_unstable_by(|a, b| b.total_cmp(a));
    let rank = |&own: &f32| {
        let ahead = rivals.partition_point(|&rival| rival > own);
        let not_behind =
            if own > 0.0 { rivals.partition_point(|&rival| rival >= own) } else { entities - filtered.len() };
        mean_rank(ahead, not_behind - ahead)
    };
    own.iter().map(rank).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_answers_are_filtered_and_ties_share_their_mean_rank() {
        let scores: Vec<_> = (0..).map(EntityId).zip([0.9, 0.8, 0.5, 0.5, 0.5, 0.1]).collect();
        let (hard, filtered) = ([2, 7].map(EntityId), [0, 2, 7].map(EntityId));
        // Entity 2 is behind 1 and level with 3 and 4. Entity 7 is behind those and 5, and level with 6, 8 and 9.
        assert_eq!(filtered_ranks(&scores, &hard, &filtered, 10), [3.0, 6.5]);
    }
}
