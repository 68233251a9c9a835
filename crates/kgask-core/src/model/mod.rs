//! A trained model: graph, weights, calibration and settings, in one file.

mod describe;
mod file;
mod import;
mod index;
mod links;
mod make;

use std::collections::BTreeMap;
use std::sync::OnceLock;

pub use describe::{KindSchema, RelationSchema, Schema};
pub use import::Vectors;
use index::Index;
use links::End;
pub(crate) use links::Link;
pub use make::Destination;

use crate::calibrate::Calibration;
use crate::control::{DeviceChoice, Error, Observer, Result, counted};
use crate::embedding::Embedding;
use crate::graph::{Graph, GraphOptions, Split};
use crate::rank::{LinkMetrics, Metrics, link_metrics, sampled_relation_metrics};
use crate::read::{Source, Sources};
use crate::train::Summary;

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

    /// Link prediction on a sample of the validation edges that takes seconds, with every relation in it.
    pub fn accuracy(&self, observer: &dyn Observer) -> Result<BTreeMap<String, Metrics>> {
        sampled_relation_metrics(&self.graph, &self.embedding, observer)
    }

    /// Link prediction on a held-out split.
    pub fn evaluate_links(
        &self,
        split: Option<Split>,
        device: DeviceChoice,
        observer: &dyn Observer,
    ) -> Result<LinkMetrics> {
        let split = self.graph.held_out_split(split)?;
        let metrics = link_metrics(&self.graph, &self.embedding, split, device.open()?, observer)?;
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

/// The graph of the one model that `sources` name; else that of their files, with only the splits that they come in.
pub fn graph_of(sources: &Sources<impl Source>, symmetric: &[String], observer: &dyn Observer) -> Result<Graph> {
    match sources.edges.iter().map(Source::file).collect::<Vec<_>>()[..] {
        [Some(path)] if Model::is_at(path) => {
            if sources.valid.is_some() || sources.test.is_some() || !sources.nodes.is_empty() || !symmetric.is_empty() {
                observer.warn(
                    "a model has its own splits, names and symmetric relations, so those options are not used".into(),
                );
            }
            Ok(Model::load(path)?.graph)
        }
        _ => Graph::build(
            sources.read(observer)?,
            &GraphOptions { symmetric: symmetric.into(), hold_out: None },
            observer,
        ),
    }
}
