//! An embedding made ready to give the odds of edges: calibrated, and with its likeliest predictions stored.

use std::sync::OnceLock;

use kgask_compute::Device;
use serde::{Deserialize, Serialize};

use super::index::{Index, IndexWriter};
use super::link::Tables;
use super::shortlist::{Calibrated, Shortlist, quotas};
use super::stack::{Stack, Stacker};
use crate::base::limits::Budgets;
use crate::base::progress::Observer;
use crate::graph::{Graph, Split};
use crate::learning::calibrate::{Calibration, Coefficients, Missing, RowStatistics};
use crate::learning::embedding::Embedding;
use crate::learning::paths::Neighbours;
use crate::learning::train::Summary;
use crate::{Error, Result};

/// What was fitted for one relation. It holds for any embedding that was trained in the same way.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct RelationFit {
    pub missing: Missing,
    pub coefficients: Coefficients,
    /// How many missing edges those promise.
    promised: f64,
    /// Pairs with a greater logit are stored.
    pub threshold: f32,
    /// What gives those their logits.
    pub stack: Stack,
}

impl RelationFit {
    /// Whether a file's numbers are such as a fit gives.
    pub fn is_sound(&self, graph: &Graph) -> bool {
        self.missing.is_sound() && self.stack.is_sound(graph)
    }
}

pub(super) struct Predictor {
    pub embedding: Embedding,
    /// The last split that informs its predictions.
    pub learned: Split,
    pub calibration: Calibration,
    pub index: Index,
    pub tables: Tables,
}

/// A predictor that is made when it is first needed.
pub(super) struct Deferred {
    pub embedding: Embedding,
    pub predictor: OnceLock<Predictor>,
}

/// All that making a predictor needs, besides its embedding.
#[derive(Clone, Copy)]
pub(super) struct Maker<'a> {
    pub graph: &'a Graph,
    pub summary: &'a Summary,
    pub device: Device,
    pub budgets: Budgets,
    pub observer: &'a dyn Observer,
}

/// A predictor but for its index.
pub(super) struct Unindexed {
    embedding: Embedding,
    learned: Split,
    calibration: Calibration,
    shortlists: Vec<Shortlist>,
}

impl Unindexed {
    fn calibrated<'a>(&'a self, graph: &'a Graph) -> Calibrated<'a> {
        Calibrated { graph, embedding: &self.embedding, calibration: &self.calibration, learned: self.learned }
    }
}

impl Maker<'_> {
    /// Fits to the validation edges, which the `embedding` has not learned.
    pub fn fit(self, embedding: Embedding) -> Result<(Vec<RelationFit>, Unindexed)> {
        let Self { graph, summary, .. } = self;
        let missing = Missing::of(graph, summary.missing);
        let statistics = self.statistics(&embedding, Split::Train)?;
        let samples = statistics.samples(graph, &embedding, &missing, summary.seed);
        self.observer.stop().check()?;
        let all = if summary.calibrated { Coefficients::fit(graph, &samples) } else { Coefficients::fixed(graph) };
        let (mut thresholds, mut promises) = (Vec::new(), Vec::new());
        for (at, quota) in quotas(graph, self.budgets).into_iter().enumerate() {
            thresholds.push(quota.map_or(f32::MIN, |quota| all[at].threshold(&samples[at], quota)));
            promises.push(missing[at].promised(&all[at].logits(&samples[at]), Split::Train));
        }
        drop(samples);
        let unindexed = self.shortlist(embedding, Split::Train, &statistics, &all, &mut thresholds)?;
        let stacker = Stacker {
            calibrated: unindexed.calibrated(graph),
            shortlists: &unindexed.shortlists,
            missing: &missing,
            has_validation: summary.calibrated,
            seed: summary.seed,
        };
        let fit = |(at, stack): (usize, Stack)| RelationFit {
            missing: missing[at],
            coefficients: all[at],
            promised: promises[at],
            threshold: thresholds[at],
            stack,
        };
        Ok((stacker.fit(self.observer)?.into_iter().enumerate().map(fit).collect(), unindexed))
    }

    /// Applies an earlier fit to an embedding that has learned the splits up to `learned`.
    pub fn apply(self, fits: &[RelationFit], embedding: Embedding, learned: Split) -> Result<Predictor> {
        let statistics = self.statistics(&embedding, learned)?;
        let mut coefficients: Vec<Coefficients> = fits.iter().map(|fit| fit.coefficients).collect();
        let mut thresholds: Vec<f32> = fits.iter().map(|fit| fit.threshold).collect();
        if learned > Split::Train {
            let missing: Vec<Missing> = fits.iter().map(|fit| fit.missing).collect();
            let samples = statistics.samples(self.graph, &embedding, &missing, self.summary.seed);
            for ((own, fit), sample) in coefficients.iter_mut().zip(fits).zip(&samples) {
                *own = own.raised(fit.missing.offset_to_promise(&own.logits(sample), fit.promised));
            }
        }
        self.index(fits, self.shortlist(embedding, learned, &statistics, &coefficients, &mut thresholds)?)
    }

    pub fn index(self, fits: &[RelationFit], unindexed: Unindexed) -> Result<Predictor> {
        let (graph, calibrated) = (self.graph, unindexed.calibrated(self.graph));
        let neighbours = Neighbours::new(graph, unindexed.learned);
        let total: usize = unindexed.shortlists.iter().map(|shortlist| shortlist.pairs.len()).sum();
        let (mut index, mut done) = (IndexWriter::new(2 * total), 0);
        for ((id, relation), shortlist) in graph.relations().zip(&unindexed.shortlists) {
            self.observer.progress("indexing predictions", done as f64 / total.max(1) as f64)?;
            index.add(
                shortlist,
                &fits[id.index()].stack.logits(calibrated, Some(&neighbours), id, &shortlist.pairs),
                relation.symmetric,
            );
            done += shortlist.pairs.len();
        }
        let Unindexed { embedding, learned, calibration, .. } = unindexed;
        Ok(Predictor { embedding, learned, calibration, index: index.finish(), tables: Tables::new(graph) })
    }

    fn statistics(self, embedding: &Embedding, learned: Split) -> Result<RowStatistics> {
        let Self { graph, summary, device, budgets, observer } = self;
        RowStatistics::measure(graph, embedding, learned, device, budgets.sampling, summary.seed, observer)
    }

    fn shortlist(
        self,
        embedding: Embedding,
        learned: Split,
        statistics: &RowStatistics,
        coefficients: &[Coefficients],
        thresholds: &mut [f32],
    ) -> Result<Unindexed> {
        let calibration = Calibration::fold(self.graph, &embedding, statistics, coefficients);
        if !calibration.is_finite() {
            return Err(Error::Diverged { epoch: self.summary.epochs });
        }
        let mut unindexed = Unindexed { embedding, learned, calibration, shortlists: Vec::new() };
        unindexed.shortlists = unindexed.calibrated(self.graph).shortlists(thresholds, self.budgets, self.observer)?;
        Ok(unindexed)
    }
}
