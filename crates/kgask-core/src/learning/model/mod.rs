//! A trained model: graph, weights, calibration and settings, in one file.

mod collect;
mod describe;
mod estimate;
mod file;
mod import;
mod index;
mod link;
mod make;
mod predictor;
mod provenance;
mod ranking;
mod shortlist;
mod stack;
mod terms;
mod truth;
mod update;

use std::collections::BTreeMap;
use std::sync::OnceLock;

pub use describe::{KindSchema, PathSchema, RelationSchema, Schema};
pub use import::Vectors;
pub(crate) use link::{Link, Position};
pub use make::Destination;
pub use provenance::{Provenance, VERSION};
pub(crate) use truth::{EdgeTruth, Predicted, Reading, Truth};
pub(crate) use update::Updater;
pub use update::{ChangedEdge, ChangedEntity, Moved, UpdateReport};

use self::predictor::{Deferred, Maker, Predictor, RelationFit};
use self::truth::ModelParts;
use crate::base::device::DeviceChoice;
use crate::base::error::GraphFault;
use crate::base::limits::Budgets;
use crate::base::progress::Observer;
use crate::base::setting::Setting;
use crate::base::words::{counted, grouped};
use crate::graph::{Graph, GraphOptions, RelationId, Split, Triple};
use crate::input::read::{Source, Sources};
use crate::learning::calibrate::Missing;
use crate::learning::embedding::Embedding;
use crate::learning::rank::{
    FEWEST_SAMPLED, Judged, LinkEvaluation, LinkMetrics, Raw, Sampled, Score, link_metrics_by, sampled_relation_metrics,
};
use crate::learning::train::{Start, Summary};
use crate::{Error, Result};

/// Everything that is needed to answer questions. The crate's first example trains a model and asks it.
///
/// ```
/// use kgask_core::Model;
/// use kgask_core::base::progress::SILENT;
/// use kgask_core::graph::Change;
///
/// let model = Model::load("tests/stored/format-2.kgask".as_ref())?;
/// let change = Change::adding(&[["my compound", "targets", "JAK1"].map(String::from)])?;
/// let (updated, report) = model.update(&change, SILENT)?;
/// assert_eq!(report.added_entities[0].kind, "Drug");
/// assert_ne!(updated.id(), model.id());
/// # Ok::<(), kgask_core::Error>(())
/// ```
pub struct Model {
    pub(crate) graph: Graph,
    pub(crate) summary: Summary,
    /// For each relation; empty in a model of format 1.
    fits: Vec<RelationFit>,
    predictor: Predictor,
    /// If that has learned the validation edges: what it was before, which is all that they can test.
    before_validation: Option<Deferred>,
    /// For each relation, whether it looks symmetric though it is not declared so.
    lacks_mirrors: Vec<OnceLock<bool>>,
    provenance: Provenance,
    id: OnceLock<String>,
}

impl Model {
    fn new(
        graph: Graph,
        summary: Summary,
        fits: Vec<RelationFit>,
        predictor: Predictor,
        before: Option<Embedding>,
    ) -> Self {
        let before_validation = before.map(|embedding| Deferred { embedding, predictor: OnceLock::new() });
        let lacks_mirrors = vec![OnceLock::new(); graph.relations().len()];
        let provenance =
            Provenance { version: Some(VERSION.into()), inputs: graph.intake.inputs.clone(), updates: Vec::new() };
        Self { graph, summary, fits, predictor, before_validation, lacks_mirrors, provenance, id: OnceLock::new() }
    }

    /// Whether its final weights have learned the validation edges too.
    pub(crate) fn has_learned_validation_edges(&self) -> bool {
        self.predictor.learned > Split::Train
    }

    /// The truth for a user's questions, in which every edge that the user gave is known.
    pub(crate) fn truth(&self) -> Truth<'_> {
        Truth {
            graph: &self.graph,
            model: Some(ModelParts { summary: &self.summary, predictor: &self.predictor }),
            fits: &self.fits,
            seen: Split::EVERYTHING,
            both_ways: &[],
        }
    }

    /// The truth for a test on the edges of `split`. Only the edges that its predictor has learned are known.
    pub(crate) fn truth_before(&self, split: Split, observer: &dyn Observer) -> Result<Truth<'_>> {
        let predictor = match self.deferred_for(split) {
            None => &self.predictor,
            Some(Deferred { predictor, .. }) if let Some(made) = predictor.get() => made,
            Some(Deferred { embedding, predictor }) => {
                let (graph, summary, device) = (&self.graph, &self.summary, DeviceChoice::Cpu.open()?);
                let maker = Maker { graph, summary, device, budgets: Budgets::default(), observer };
                let made = maker.apply(&self.fits, embedding.clone(), Split::Train)?;
                predictor.get_or_init(|| made)
            }
        };
        let model = Some(ModelParts { summary: &self.summary, predictor });
        Ok(Truth { model, seen: predictor.learned, ..self.truth() })
    }

    /// The vectors for a test on the edges of `split`.
    fn embedding_before(&self, split: Split) -> &Embedding {
        self.deferred_for(split).map_or(&self.predictor.embedding, |deferred| &deferred.embedding)
    }

    fn deferred_for(&self, split: Split) -> Option<&Deferred> {
        self.before_validation.as_ref().filter(|_| split <= self.predictor.learned)
    }

    /// For each relation, how many of its true edges are taken to be where.
    pub(crate) fn missing(&self) -> Vec<Missing> {
        match self.fits.is_empty() {
            true => Missing::of(&self.graph, self.summary.missing),
            false => self.fits.iter().map(|fit| fit.missing).collect(),
        }
    }

    /// Whether a relation looks symmetric, though some of its edges are stored one way and it is not declared so.
    pub(crate) fn lacks_mirrors(&self, id: RelationId) -> bool {
        *self.lacks_mirrors[id.index()].get_or_init(|| crate::input::audit::lacks_mirrors(&self.graph, id))
    }

    /// Whether the splits up to `seen` hold the edge.
    pub fn is_known(&self, triple: Triple, seen: Split) -> bool {
        self.truth().seeing(seen).is_known(triple)
    }

    /// The probability that the model gives an edge that the graph lacks; 0 for one that it never predicts.
    pub fn probability(&self, triple: Triple) -> f32 {
        self.truth().probability(triple)
    }

    /// The graph that it was trained on, with its splits.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The trained vectors.
    pub fn embedding(&self) -> &Embedding {
        &self.predictor.embedding
    }

    /// How it was trained.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Its weights, for training to start from.
    pub fn to_start(&self) -> Start {
        let reg = (!self.summary.imported).then_some(self.summary.reg);
        Start {
            graph: self.graph.clone(),
            embedding: self.embedding_before(Split::Valid).clone(),
            reg,
            id: self.id().into(),
        }
    }

    /// Link prediction on a sample of the validation edges that takes seconds, with every relation in it.
    pub fn accuracy(&self, observer: &dyn Observer) -> Result<BTreeMap<String, Judged>> {
        sampled_relation_metrics(&self.graph, self.embedding_before(Split::Valid), observer)
    }

    /// Link prediction on a held-out split.
    pub fn evaluate_links(&self, options: LinkEvaluation, observer: &dyn Observer) -> Result<LinkMetrics> {
        let LinkEvaluation { split, score, device, sample } = options;
        let split = self.graph.held_out_split(split)?;
        if sample.is_some_and(|sample| sample < FEWEST_SAMPLED) {
            return Err(Error::setting(Setting::Sample, format!("it must be at least {FEWEST_SAMPLED}")));
        }
        if device == DeviceChoice::Cuda && score == Score::Model {
            observer.note("ranking on the CPU; only raw scores are ranked on a GPU".into());
        }
        let device = device.open()?;
        let metrics = match score {
            Score::Raw => {
                let raw = Raw { graph: &self.graph, embedding: self.embedding_before(split), device };
                link_metrics_by(&self.graph, &raw, split, sample, observer)?
            }
            Score::Model => {
                link_metrics_by(&self.graph, &self.truth_before(split, observer)?, split, sample, observer)?
            }
        };
        let skipped = format!(
            "skipped {} with an entity or relation that training never saw ({})",
            counted(metrics.skipped, &format!("{} triple", split.word())),
            counted(metrics.unseen_entities, "unseen entity")
        );
        if metrics.overall.count == 0 {
            return Err(GraphFault::NothingToMeasure { reason: skipped }.into());
        }
        if metrics.skipped > 0 {
            observer.warn(skipped);
        }
        if let Some(Sampled { of, mrr_interval: [low, high] }) = metrics.sampled {
            let (count, of) = (grouped(metrics.overall.count), grouped(of));
            observer.warn(format!(
                "these figures are from a random {count} of {of} triples; the 95% interval of their MRR is {low:.4} to {high:.4}"
            ));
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
