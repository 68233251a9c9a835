//! What a user can set about training, and the record of what was done.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::batches::{Batches, Recipe};
use super::effort::Size;
use super::{Checkpoint, Effort, Start};
use crate::base::device::DeviceChoice;
use crate::base::limits;
use crate::base::progress::Observer;
use crate::base::setting::Setting;
use crate::graph::{Graph, GraphOptions, RawGraph, Split};
use crate::{Error, Result};

/// Where the search for the weight of the N3 penalty starts, and what is used without validation edges.
pub(super) const USUAL_REG: f32 = 0.03;

/// Settings for training. What is `None` is chosen by the recipe, the effort or the validation edges.
///
/// ```
/// use kgask_core::learning::train::{Effort, TrainOptions};
///
/// let options = TrainOptions { effort: Effort::Quick, seed: 7, ..TrainOptions::default() };
/// assert!(options.check().is_ok());
/// let refusal = TrainOptions { epochs: Some(0), ..options }.check().unwrap_err();
/// assert_eq!(refusal.to_string(), "epochs: it must be at least 1");
/// ```
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrainOptions {
    /// How an epoch is cut into batches.
    pub recipe: Recipe,
    /// How much time it may take.
    pub effort: Effort,
    /// Complex numbers in a vector.
    pub dim: Option<usize>,
    /// λ, the weight of the N3 penalty.
    pub reg: Option<f32>,
    /// Exactly this many epochs, in place of stopping when validation stops improving.
    pub epochs: Option<usize>,
    /// Adagrad's learning rate.
    #[serde(rename = "learning_rate")]
    pub rate: Option<f32>,
    /// How many entities of a large kind each softmax samples beside its batch's tails; 0 takes them all.
    pub negatives: Option<usize>,
    /// The weight of predicting each triple's relation too.
    pub relation_prediction: Option<f32>,
    /// The share of all true edges that is assumed to be missing from what was given.
    pub missing: Option<f64>,
    /// Decides every random choice.
    pub seed: u64,
    /// Where training, validation and calibration run.
    pub device: DeviceChoice,
    /// An earlier model to start from. It gives `dim`, and `reg` unless that is set. The graph must be built by it.
    #[serde(skip)]
    pub start: Option<Arc<Start>>,
    /// Where to save the state from time to time.
    #[serde(skip)]
    pub checkpoint: Option<Checkpoint>,
    /// The limits on calibration and indexing.
    #[serde(skip)]
    pub budgets: limits::Budgets,
}

impl TrainOptions {
    /// The settings, with the recipe's own for those that are left open.
    pub(crate) fn planned(&self) -> Summary {
        let Self { recipe, effort, missing, seed, .. } = *self;
        let Size { dim, negatives, .. } = effort.plan().size;
        let (dim, rate, reg, negatives) = match recipe {
            Recipe::Grouped => (dim, 0.2, USUAL_REG, negatives),
            Recipe::Paper => (500, 0.1, 0.01, 0),
        };
        Summary {
            recipe,
            effort,
            dim: self.dim.or(self.start.as_ref().map(|start| start.embedding.dim)).unwrap_or(dim),
            reg: self.given_reg().unwrap_or(reg),
            rate: self.rate.unwrap_or(rate),
            negatives: self.negatives.unwrap_or(negatives),
            relation_prediction: self.relation_prediction.unwrap_or(0.0),
            missing,
            seed,
            epochs: 0,
            valid_mrr: None,
            curve: Vec::new(),
            calibrated: false,
            imported: false,
            started_from: self.start.as_ref().map(|start| start.id.clone()),
            updates: Vec::new(),
        }
    }

    /// The regularisation, unless it is to be searched for.
    pub(super) fn given_reg(&self) -> Option<f32> {
        self.reg.or_else(|| self.start.as_ref()?.reg)
    }

    /// The graph to train on, with validation edges held out if `raw` has none.
    pub fn build_graph(&self, raw: RawGraph, symmetric: Vec<String>, observer: &dyn Observer) -> Result<Graph> {
        let options = GraphOptions { symmetric, hold_out: Some(self.seed) };
        match &self.start {
            Some(start) => start.build_graph(raw, &options, observer),
            None => Graph::build(raw, &options, observer),
        }
    }

    /// A weight of relation prediction that is to be tried in a whole run of its own.
    pub(super) fn rival_relation_prediction(&self) -> Option<f32> {
        self.effort.plan().relation_prediction.filter(|_| self.relation_prediction.is_none())
    }

    /// The batches of the real run, over the splits up to `learned`.
    pub(super) fn batches<'a>(&self, graph: &'a Graph, learned: Split) -> Batches<'a> {
        Batches::new(graph, learned, self.recipe, self.planned().negatives, self.effort.plan().size.draws)
    }

    /// Refuses settings that are out of range, and a device that is not there.
    pub fn check(&self) -> Result<()> {
        let require = |holds: bool, name, range: &str| {
            if holds { Ok(()) } else { Err(Error::setting(name, format!("it must be {range}"))) }
        };
        let not_with_paper = format!("left out with `{}`", Setting::Recipe.set_to(Recipe::Paper));
        let weight = |value: f32| value.is_finite() && value >= 0.0;
        require(
            self.dim.is_none_or(|dim| (1..=limits::DIM).contains(&dim)),
            Setting::Dim,
            &format!("from 1 to {}", limits::DIM),
        )?;
        if let Some(Start { embedding, .. }) = self.start.as_deref() {
            let own = format!("left out with {}, or that model's {}", Setting::Start, embedding.dim);
            require(self.dim.is_none_or(|dim| dim == embedding.dim), Setting::Dim, &own)?;
        }
        require(self.reg.is_none_or(weight), Setting::Reg, "a number, 0 or more")?;
        require(self.epochs != Some(0), Setting::Epochs, "at least 1")?;
        require(self.rate.is_none_or(|rate| weight(rate) && rate > 0.0), Setting::LearningRate, "a number above 0")?;
        require(self.relation_prediction.is_none_or(weight), Setting::RelationPrediction, "a number, 0 or more")?;
        require(
            self.missing.is_none_or(|share| (0.0..1.0).contains(&share)),
            Setting::Missing,
            "0 or more, and less than 1",
        )?;
        require(self.recipe == Recipe::Grouped || self.negatives.is_none(), Setting::Negatives, &not_with_paper)?;
        require(self.recipe == Recipe::Grouped || self.effort == Effort::Standard, Setting::Effort, &not_with_paper)?;
        self.device.open().map(drop)
    }
}

/// How a model was trained.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Summary {
    /// How epochs were cut into batches.
    pub recipe: Recipe,
    /// How much time training was given.
    #[serde(default)]
    pub effort: Effort,
    /// Complex numbers in a vector.
    pub dim: usize,
    /// The weight of the N3 penalty.
    pub reg: f32,
    /// Adagrad's learning rate.
    pub rate: f32,
    /// The size of the sample of a large kind; 0 if all entities were taken.
    pub negatives: usize,
    /// The weight of relation prediction.
    pub relation_prediction: f32,
    /// The share of true edges that was assumed to be missing, if the user set it.
    pub missing: Option<f64>,
    /// The seed.
    pub seed: u64,
    /// The epoch whose weights were kept.
    pub epochs: usize,
    /// Their MRR on a sample of the validation edges.
    pub valid_mrr: Option<f64>,
    /// Each epoch that was validated, with its MRR.
    pub curve: Vec<(usize, f64)>,
    /// Whether there were enough validation edges to fit probabilities to.
    pub calibrated: bool,
    /// Whether the vectors were trained elsewhere. The settings of training then say nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub imported: bool,
    /// The id of the model whose weights it started from, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started_from: Option<String>,
    /// The changes to its edges since it was trained, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub updates: Vec<Update>,
}

/// The size of one change to a trained model.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[allow(missing_docs)]
pub struct Update {
    pub added_edges: usize,
    pub removed_edges: usize,
    pub added_entities: usize,
    pub removed_entities: usize,
}
