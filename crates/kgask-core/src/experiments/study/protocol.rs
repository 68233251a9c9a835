//! What a study does: a preset, with the user's changes to it.

use serde::{Deserialize, Serialize};

use crate::base::device::DeviceChoice;
use crate::base::limits;
use crate::base::resuming::Fixed;
use crate::base::setting::Setting;
use crate::base::words::word;
use crate::experiments::sample::{SampleOptions, Shape};
use crate::graph::Split;
use crate::input::split::Unit;
use crate::learning::rank::{Metrics, Score};
use crate::learning::train::{Recipe, TrainOptions};
use crate::{Error, Result};

/// A whole set of choices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Preset {
    /// A split by pair, six models, all 14 shapes, and `exact` beside the published solvers.
    #[default]
    Standard,
    /// As in Skjelvik's study of BioKG: a split by triple, nine models, four shapes without hubs, and pooled metrics.
    Paper,
}

/// One of the ways of answering that a study compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Solver {
    /// `--method exact`.
    Exact,
    /// CQD-Beam as published.
    Beam,
    /// CQD-CO.
    Continuous,
    /// Always the ten most frequent answers to the shape's validation queries.
    Frequent,
}

impl Solver {
    /// Its name in a report.
    pub fn title(self) -> &'static str {
        ["exact", "CQD-Beam", "CQD-CO", "frequent answers"][self as usize]
    }
}

/// Settings for a study. What is empty or `None` is the preset's.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StudyOptions {
    /// What the report calls the graph.
    pub name: String,
    /// The choices to start from.
    pub preset: Preset,
    /// How epochs are cut into batches.
    pub recipe: Recipe,
    /// The sizes of vector to try.
    pub dims: Vec<usize>,
    /// The weights of the N3 penalty to try with each.
    pub regs: Vec<f32>,
    /// Exactly this many epochs for each model, in place of stopping early.
    pub epochs: Option<usize>,
    /// The names of standard shapes.
    pub shapes: Vec<String>,
    /// Shapes of the user's own.
    pub templates: Vec<String>,
    /// Validation queries, and test queries, of each shape.
    pub count: Option<usize>,
    /// What stays together, if the study splits the graph.
    pub by: Option<Unit>,
    /// Relations that hold both ways, though they are stored one way.
    pub symmetric: Vec<String>,
    /// Decides every random choice.
    pub seed: u64,
    /// Where the models are trained and their links ranked.
    pub device: DeviceChoice,
}

/// All that decides a study's results, besides its graph.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "most are those of the options")]
pub struct Protocol {
    pub preset: Preset,
    pub recipe: Recipe,
    pub dims: Vec<usize>,
    pub regs: Vec<f32>,
    pub epochs: Option<usize>,
    pub shapes: Vec<Shape>,
    pub count: usize,
    /// `None` if the user gave the splits.
    pub split_by: Option<Unit>,
    pub seed: u64,
    /// It changes only the rounding, so a study may go on with another.
    #[serde(skip)]
    pub device: DeviceChoice,
}

impl StudyOptions {
    /// Fills in the preset's choices, and refuses settings that are out of range.
    pub fn protocol(&self) -> Result<Protocol> {
        let (dims, regs, shapes, count, by): (&[usize], &[f32], &[&str], _, _) = match self.preset {
            Preset::Standard => (&[128, 256], &[0.015, 0.03, 0.06], &[], 300, Unit::Pair),
            Preset::Paper => (&[100, 200, 500], &[0.001, 0.01, 0.1], &["1p", "2p", "2i", "ip"], 1000, Unit::Triple),
        };
        let names = match self.shapes.is_empty() && self.templates.is_empty() {
            true => shapes.iter().map(|&name| name.into()).collect(),
            false => self.shapes.clone(),
        };
        let mut protocol = Protocol {
            preset: self.preset,
            recipe: self.recipe,
            dims: if self.dims.is_empty() { dims } else { &self.dims }.into(),
            regs: if self.regs.is_empty() { regs } else { &self.regs }.into(),
            epochs: self.epochs,
            shapes: Shape::list(&names, &self.templates)?,
            count: self.count.unwrap_or(count),
            split_by: Some(self.by.unwrap_or(by)),
            seed: self.seed,
            device: self.device,
        };
        protocol.dims.sort_unstable();
        protocol.dims.dedup();
        protocol.regs.sort_by(f32::total_cmp);
        protocol.regs.dedup();
        protocol.grid().try_for_each(|options| options.check())?;
        if protocol.count > limits::STUDY_QUERIES {
            return Err(Error::setting(Setting::Count, format!("it must be at most {}", limits::STUDY_QUERIES)));
        }
        protocol.sampling(&protocol.shapes[0], Split::Test).check()?;
        Ok(protocol)
    }
}

impl Protocol {
    /// Entities that more edges point to are hubs, which the paper leaves out so that they cannot be guessed.
    pub(crate) const PAPER_IN_DEGREE: usize = 50;

    pub(super) fn grid(&self) -> impl Iterator<Item = TrainOptions> {
        let Self { recipe, epochs, seed, device, .. } = *self;
        let options = move |dim, reg| TrainOptions {
            recipe,
            dim: Some(dim),
            reg: Some(reg),
            epochs,
            seed,
            device,
            ..Default::default()
        };
        self.dims.iter().flat_map(move |&dim| self.regs.iter().map(move |&reg| options(dim, reg)))
    }

    pub(super) fn sampling(&self, shape: &Shape, split: Split) -> SampleOptions {
        SampleOptions {
            split: Some(split),
            count: self.count,
            max_in_degree: (self.is_paper() && shape.name != "1p").then_some(Self::PAPER_IN_DEGREE),
            forward_only: self.is_paper(),
            seed: self.seed,
            ..SampleOptions::default()
        }
    }

    pub(crate) fn is_paper(&self) -> bool {
        self.preset == Preset::Paper
    }

    /// The paper ranks single edges by ComplEx alone.
    pub(super) fn link_score(&self) -> Score {
        if self.is_paper() { Score::Raw } else { Score::Model }
    }

    pub(super) fn solvers(&self) -> &'static [Solver] {
        &[Solver::Exact, Solver::Beam, Solver::Continuous][usize::from(self.is_paper())..]
    }

    /// The weight of a query with these metrics. The paper pools all hard answers; otherwise each query counts once.
    pub(super) fn weight(&self, query: &Metrics) -> f64 {
        (if self.is_paper() { query.count } else { query.count.min(1) }) as f64
    }

    /// The mean of some queries' metrics, with the number of those that have any answer as its count.
    pub(super) fn mean<'a>(&self, queries: impl IntoIterator<Item = &'a Metrics>) -> Metrics {
        Metrics::weighted(
            queries.into_iter().map(|query| (Metrics { count: query.count.min(1), ..*query }, self.weight(query))),
        )
    }

    /// What settings are chosen by.
    pub(super) fn merit(&self, metrics: &Metrics) -> (f64, f64) {
        (if self.is_paper() { metrics.hits10 } else { metrics.mrr }, metrics.mrr)
    }

    pub(super) fn fixed(&self) -> Fixed {
        let shapes: Vec<String> =
            self.shapes.iter().map(|shape| format!("{}={}", shape.name, shape.template)).collect();
        Fixed::default()
            .with(Setting::Preset, word(self.preset))
            .with(Setting::Recipe, word(self.recipe))
            .with(Setting::Dim, format!("{:?}", self.dims))
            .with(Setting::Reg, format!("{:?}", self.regs))
            .with(Setting::Epochs, self.epochs.map_or("not set".into(), |epochs| epochs.to_string()))
            .with(Setting::Shapes, shapes.join("; "))
            .with(Setting::Count, self.count)
            .with(Setting::By, self.split_by.map_or("not set".into(), word))
            .with(Setting::Seed, self.seed)
    }
}
