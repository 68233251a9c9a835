//! Whether probabilities keep their promise on held-out edges.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::base::progress::Observer;
use crate::graph::Split;
use crate::learning::model::{Model, Predicted};

const BIN_EDGES: [f32; 7] = [0.01, 0.03, 0.1, 0.3, 0.6, 0.9, 1.0];

/// The predictions in one range of probabilities.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Bin {
    /// The range's lower end, which is left out.
    pub above: f32,
    /// Its upper end.
    pub up_to: f32,
    /// How many pairs have such a probability.
    pub predictions: usize,
    /// Their mean probability.
    pub mean: Option<f64>,
    /// How many of them should be held-out edges.
    pub promised: f64,
    /// How many are.
    pub found: usize,
    /// Found over promised: 1 is perfect.
    pub ratio: Option<f64>,
}

/// The reliability of a model's probabilities.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reliability {
    /// From the least likely to the most.
    pub bins: Vec<Bin>,
    /// The share of all heads whose pairs were scored.
    pub share: f64,
}

impl Model {
    /// Scores every pair that is no training edge, and counts the test edges among the likely ones. A model without
    /// test edges is measured on its validation edges.
    pub fn reliability(&self, observer: &dyn Observer) -> Result<Reliability> {
        if self.graph.held_out_split(None)? == Split::Valid {
            observer.warn(
                "this model has no test edges, so these are the validation edges to which its probabilities were \
                 fitted; test edges would be a harder check"
                    .into(),
            );
        }
        self.reliability_of_every(1, observer)
    }

    /// The same for so few of each relation's heads that it takes seconds.
    pub(crate) fn sampled_reliability(&self, observer: &dyn Observer) -> Result<Reliability> {
        const PAIRS: usize = 1 << 31;
        let pairs = self.graph.relations().map(|(id, _)| self.graph.possible_pairs(id));
        self.reliability_of_every(pairs.sum::<usize>().div_ceil(PAIRS), observer)
    }

    fn reliability_of_every(&self, stride: usize, observer: &dyn Observer) -> Result<Reliability> {
        let graph = &self.graph;
        graph.held_out_split(Some(Split::Valid))?;
        let split = graph.held_out_split(None)?;
        let truth = self.truth_before(split, observer)?;
        let mut bins: Vec<Bin> =
            BIN_EDGES.windows(2).map(|ends| Bin { above: ends[0], up_to: ends[1], ..Bin::default() }).collect();
        let mut sums = vec![0.0; bins.len()];
        for ((relation, _), missing) in graph.relations().zip(self.missing()) {
            for some in truth.predictions(relation, BIN_EDGES[0], stride) {
                observer.progress("scoring all pairs", relation.index() as f64 / graph.relations().len() as f64)?;
                for Predicted { triple, probability } in some {
                    let at = BIN_EDGES.partition_point(|&edge| edge < probability) - 1;
                    sums[at] += f64::from(probability);
                    bins[at].predictions += 1;
                    bins[at].promised += f64::from(probability) * missing.share_in(split, truth.seen);
                    bins[at].found += usize::from(graph.split_of(triple) == Some(split));
                }
            }
        }
        for (bin, sum) in bins.iter_mut().zip(sums).filter(|(bin, _)| bin.promised > 0.0) {
            (bin.mean, bin.ratio) = (Some(sum / bin.predictions as f64), Some(bin.found as f64 / bin.promised));
        }
        Ok(Reliability { bins, share: 1.0 / stride as f64 })
    }
}
