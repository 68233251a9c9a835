//! A trained model: graph, weights, calibration and settings, in one file.

mod describe;
mod file;
mod index;
mod links;

use std::sync::OnceLock;

pub use describe::{KindSchema, RelationSchema, Schema};
pub use file::FORMAT;
use index::Index;
use links::End;
pub(crate) use links::Link;

use crate::audit;
use crate::calibrate::{Calibration, missing_per_held_out};
use crate::control::{Error, Observer, Result, counted};
use crate::embedding::Embedding;
use crate::graph::{Graph, Split};
use crate::rank::{LinkMetrics, link_metrics};
use crate::train::{self, Summary, TrainOptions};

/// Everything that is needed to answer questions.
pub struct Model {
    pub(crate) graph: Graph,
    pub(crate) embedding: Embedding,
    pub(crate) calibration: Calibration,
    index: Index,
    pub(crate) summary: Summary,
    /// Tables for each directed relation and for each range, built when a query first needs them.
    ends: Vec<OnceLock<End>>,
    positions: Vec<OnceLock<Vec<u32>>>,
}

impl Model {
    fn new(graph: Graph, embedding: Embedding, calibration: Calibration, index: Index, summary: Summary) -> Self {
        let (ends, positions) =
            (vec![OnceLock::new(); 2 * graph.relations().len()], vec![OnceLock::new(); graph.ranges.len()]);
        Self { graph, embedding, calibration, index, summary, ends, positions }
    }

    /// Trains on the graph's training edges, and tunes and calibrates on its validation edges.
    pub fn train(graph: Graph, options: &TrainOptions, observer: &dyn Observer) -> Result<Self> {
        options.check()?;
        audit::findings(&graph)
            .into_iter()
            .filter(|finding| finding.changes_results)
            .for_each(|finding| observer.warn(finding.to_string()));
        let (embedding, summary) = train::train(&graph, options, observer)?;
        let k = summary.calibrated.then(|| missing_per_held_out(&graph, options.missing));
        let calibration = Calibration::fit(&graph, &embedding, k, options.seed, observer);
        let mut model = Self::new(graph, embedding, calibration, Index::default(), summary);
        if !model.is_finite() {
            return Err(Error::Diverged { epoch: model.summary.epochs });
        }
        model.index = Index::build(&model, observer);
        // Those that were built meanwhile know nothing of the index.
        model.ends.fill(OnceLock::new());
        Ok(model)
    }

    fn is_finite(&self) -> bool {
        let Calibration { relations, row_bias, default_bias, .. } = &self.calibration;
        self.embedding.is_finite()
            && [relations, row_bias, default_bias].iter().all(|values| values.iter().all(|value| value.is_finite()))
    }

    /// The graph that it was trained on, with its splits.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The trained vectors.
    pub fn embedding(&self) -> &Embedding {
        &self.embedding
    }

    /// How it was trained.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The split to measure on: the one asked for, else the test split, else the validation split.
    pub(crate) fn held_out_split(&self, asked: Option<Split>) -> Result<Split> {
        let split = asked.unwrap_or(if self.graph.edge_count(Split::Test) > 0 { Split::Test } else { Split::Valid });
        if self.graph.edge_count(split) > 0 {
            return Ok(split);
        }
        let option = if split == Split::Test { "--test" } else { "--valid" };
        Err(Error::Graph(format!("the model has no {} edges; give some to `kgask train` with {option}", split.word())))
    }

    /// Link prediction on a held-out split.
    pub fn evaluate_links(&self, split: Option<Split>, observer: &dyn Observer) -> Result<LinkMetrics> {
        let split = self.held_out_split(split)?;
        let metrics = link_metrics(&self.graph, &self.embedding, split);
        let skipped = format!(
            "skipped {} with an entity or relation that training never saw ({})",
            counted(metrics.skipped, &format!("{} triple", split.word())),
            counted(metrics.unseen_entities, "unseen entity")
        );
        if metrics.overall.count == 0 {
            return Err(Error::Graph(format!("nothing to measure: {skipped}")));
        }
        if metrics.skipped > 0 {
            observer.warn(skipped);
        }
        Ok(metrics)
    }
}
