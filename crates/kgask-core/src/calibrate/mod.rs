//! From raw scores to the probability that an edge is true.
//!
//! logit p(h, r, t) = a·s(h, r, t) + b·s(t, r⁻¹, h) + u·x(h, r) + v·x(t, r⁻¹) + c, where x describes a row of scores.
//! The two scores fold into one relation vector and the rest into a bias for each end, and only those are stored.

mod fisher;
mod rows;
mod sample;

use kgask_compute::Device;
use kgask_compute::complex::conjugate;
use rayon::prelude::*;

use self::fisher::Observation;
use self::rows::RowStatistics;
pub(crate) use self::rows::Sampling;
use crate::control::{Observer, Result};
use crate::embedding::Embedding;
use crate::graph::{Array, Directed, EdgeRow, EntityId, Graph, Split};

/// The share of a graph's true edges that is assumed to be missing from it, unless a test split says otherwise.
pub const DEFAULT_MISSING: f64 = 0.2;

/// The greatest probability of a predicted edge: it never ties with a known one.
pub const MOST_LIKELY: f32 = 0.9999;

/// The features of one end of an edge: its score from there, then x, then 1.
const END: usize = 6;
/// Those of the head, then those of the tail.
const FEATURES: usize = 2 * END;
type Coefficients = [f64; FEATURES];

/// Without held-out edges: the geometric mean, over both ends, of softmax × degree, times the odds of being missing.
const FIXED: [f64; END] = [0.5, -0.5, 0.0, 0.5, -4.0, -0.7];

const SHARED_RIDGE: f64 = 1e-3;
const RELATION_RIDGE: f64 = 10.0;

/// What turns an embedding's scores into probabilities.
pub struct Calibration {
    /// For each directed relation, a·r + b·conj(r⁻¹).
    pub(crate) relations: Array<f32>,
    /// For each row of the graph's edges, the bias of its head.
    pub(crate) row_bias: Array<f32>,
    /// For each directed relation, the bias of a head with no row.
    pub(crate) default_bias: Array<f32>,
}

impl Calibration {
    /// Fits to the validation edges, each of which stands for `missing_per_held_out` missing ones. With `None`, takes
    /// fixed coefficients.
    pub(crate) fn fit(
        graph: &Graph,
        embedding: &Embedding,
        device: Device,
        missing_per_held_out: Option<f64>,
        sampling: Sampling,
        seed: u64,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let statistics = RowStatistics::measure(graph, embedding, device, sampling, seed, observer)?;
        let fixed: Coefficients = std::array::from_fn(|at| FIXED[at % END]);
        let coefficients: Vec<Coefficients> = match missing_per_held_out {
            None => vec![fixed; graph.relations().len()],
            Some(k) => {
                let samples: Vec<Vec<Observation>> = statistics.observations(graph, embedding, seed);
                let parts: Vec<&[Observation]> = samples.iter().map(Vec::as_slice).collect();
                let shared = fisher::fit(&parts, k, fixed, SHARED_RIDGE);
                parts.par_iter().map(|&own| fisher::fit(&[own], k, shared, RELATION_RIDGE)).collect()
            }
        };

        let (mut relations, mut default_bias) = (Vec::new(), Vec::new());
        let mut row_bias = vec![0.0; graph.edges.row_count()];
        for ((id, relation), coefficients) in graph.relations().zip(coefficients) {
            let mut ends: [[f32; END]; 2] =
                [0, END].map(|first| std::array::from_fn(|at| coefficients[first + at] as f32));
            if relation.symmetric {
                ends = [std::array::from_fn(|at| ends[0][at].midpoint(ends[1][at])); 2];
            }
            for (directed, own, other) in [(id.forward(), ends[0], ends[1]), (id.backward(), ends[1], ends[0])] {
                let mirrored = conjugate(embedding.relation(directed.inverse()));
                relations.extend(
                    embedding
                        .relation(directed)
                        .iter()
                        .zip(mirrored)
                        .map(|(r, mirrored)| own[0] * r + other[0] * mirrored),
                );
                let bias = |row: Option<EdgeRow>| {
                    statistics.features(row, 0.0).iter().zip(own).map(|(x, weight)| x * weight).sum::<f32>()
                };
                default_bias.push(bias(None));
                graph.rows(directed).for_each(|row| row_bias[row.index] = bias(Some(row)));
            }
        }
        Ok(Self { relations: relations.into(), row_bias: row_bias.into(), default_bias: default_bias.into() })
    }

    /// The complex vector whose ComplEx score, plus the biases of both ends, is the logit.
    pub(crate) fn relation(&self, directed: Directed) -> &[f32] {
        let width = self.relations.len() / self.default_bias.len();
        &self.relations[directed.index() * width..][..width]
    }

    /// The bias of each possible head of `directed`.
    pub(crate) fn biases(&self, graph: &Graph, directed: Directed) -> Vec<f32> {
        let mut row = graph.row_finder(directed);
        let bias =
            |&head: &EntityId| row(head).map_or(self.default_bias[directed.index()], |row| self.row_bias[row.index]);
        graph.range(directed.inverse()).iter().map(bias).collect()
    }
}

/// How many missing edges each validation edge stands for, if `missing` of all true edges were never given.
pub(crate) fn missing_per_held_out(graph: &Graph, missing: Option<f64>) -> f64 {
    let [train, valid, test] = Split::ALL.map(|split| graph.edge_count(split) as f64);
    let missing = missing.unwrap_or(if test > 0.0 { 0.0 } else { DEFAULT_MISSING });
    (valid + test + (train + valid + test) * missing / (1.0 - missing)) / valid
}
