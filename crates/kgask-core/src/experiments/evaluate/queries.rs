//! Filtered ranks of the hard answers to queries.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Case;
use crate::answering::query::EntityLists;
use crate::answering::solve::Solving;
use crate::base::progress::Observer;
use crate::base::setting::Setting;
use crate::base::stop::Stop;
use crate::base::words::counted;
use crate::graph::Split;
use crate::input::read::{Lines, QueryLine};
use crate::learning::model::{Model, Truth};
use crate::learning::rank::Metrics;
use crate::{Error, Result};

/// How to evaluate a file of queries.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct QueryEvaluation {
    /// The split whose edges make answers hard. By default the test split, or the validation split if there is none.
    pub split: Option<Split>,
    /// The method.
    #[serde(flatten)]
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
    /// Ranks each query's hard answers, with a solver that knows only the edges that the model has learned.
    pub fn evaluate_queries(
        &self,
        mut lines: Lines,
        options: &QueryEvaluation,
        observer: &dyn Observer,
    ) -> Result<QueryMetrics> {
        const QUERIES_AT_ONCE: usize = 256;
        let split = self.graph.held_out_split(options.split)?;
        options.solving.check()?;
        let (path, mut all) = (lines.path().to_owned(), Vec::new());
        while let batch @ [_, ..] = &lines.batch(usize::MAX)?[..] {
            for (line, text) in batch {
                all.push((*line, QueryLine::parse(text.clone()).map_err(|cause| Error::input(&path, *line, cause))?));
            }
        }

        let truth = self.truth_before(split, observer)?;
        let mut by_shape: BTreeMap<String, Vec<ShapeMetrics>> = BTreeMap::new();
        for (number, batch) in all.chunks(QUERIES_AT_ONCE).enumerate() {
            observer.progress("answering", (number * QUERIES_AT_ONCE) as f64 / all.len() as f64)?;
            let (stop, lines) = (observer.stop(), batch.par_iter().with_max_len(1));
            let measured: Vec<_> =
                Stop::catch(|| Ok(lines.map(|(_, line)| self.measure(truth, line, split, options, &stop)).collect()))?;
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
                format!("no query has an answer that needs a {word} edge; is {} right?", Setting::Split),
            ));
        }
        if skipped > 0 {
            observer.warn(format!(
                "skipped {} with no answer that needs a {word} edge; is {} right?",
                counted(skipped, "query"),
                Setting::Split
            ));
        }
        Ok(QueryMetrics { overall, shapes, skipped })
    }

    fn measure(
        &self,
        truth: Truth,
        line: &QueryLine,
        split: Split,
        options: &QueryEvaluation,
        stop: &Stop,
    ) -> Result<ShapeMetrics> {
        let ids = line.filtered.iter().filter_map(Value::as_array).flatten().filter_map(Value::as_str);
        let unranked = ids.filter_map(|id| self.graph.entity_with_id(id)).collect();
        let case = Case::new(truth, &line.query, &options.lists, split, unranked, stop)?;
        let counts = ShapeMetrics { easy_answers: case.easy, hard_answers: case.hard.len(), ..ShapeMetrics::default() };
        if case.hard.is_empty() {
            return Ok(counts);
        }
        let ranks = case.ranks(options.solving, options.candidates)?;
        let [all, partly_known, fully_predicted] =
            by_evidence(&ranks, &case.partly_known()).map(|part| Metrics { count: part.count.min(1), ..part });
        Ok(ShapeMetrics { all, partly_known, fully_predicted, ..counts })
    }
}

/// The metrics of all of a query's hard answers, of the partly known ones, and of the others.
pub(crate) fn by_evidence(ranks: &[f64], partly_known: &[bool]) -> [Metrics; 3] {
    [None, Some(true), Some(false)].map(|wanted| {
        let own = ranks.iter().zip(partly_known).filter(|&(_, &partly)| wanted.is_none_or(|wanted| wanted == partly));
        let ranks: Vec<f64> = own.map(|(&rank, _)| rank).collect();
        Metrics::of_ranks(&ranks, ranks.len())
    })
}
