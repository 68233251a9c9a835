//! From raw scores to the odds that an edge is true.
//!
//! logit(h, r, t) = a·s(h, r, t) + b·s(t, r⁻¹, h) + u·x(h, r) + v·x(t, r⁻¹) + c, where x describes a row of scores.
//! The two scores fold into one relation vector, and the rest into a bias for each end. The logit is that of the
//! *relative* odds, which `missing.rs` explains.

pub(crate) mod logistic;
mod missing;
mod rows;
mod sample;

use kgask_compute::RowSoftmax;
use kgask_compute::complex::conjugate;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::logistic::{Prior, Sample};
pub use self::missing::DEFAULT_MISSING;
pub(crate) use self::missing::{Missing, Weighted};
pub(crate) use self::rows::RowStatistics;
use crate::graph::{Array, Directed, Direction, EdgeRow, EntityId, Graph};
use crate::learning::embedding::Embedding;

/// The greatest probability of a predicted edge: it never ties with a known one.
pub const MOST_LIKELY: f32 = 0.9999;

const SHARED_RIDGE: f64 = 1e-3;
const RELATION_RIDGE: f64 = 10.0;
/// How far below the whole row's log-sum-exp that of its unknown tails may count.
const LOWEST_UNKNOWN_SHARE: f32 = -20.0;

/// A number for each term that one end of an edge adds to the logit: the terms' values, or their weights.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Terms {
    /// The edge's raw score from this end.
    score: f32,
    /// The log-sum-exp of the end's row of scores.
    normaliser: f32,
    /// The logarithm of the share of that row's softmax that lies on tails with no edge.
    unknown_share: f32,
    /// ln(1 + the end's edges in this relation).
    degree: f32,
    /// 1 if it has none.
    no_edge: f32,
    constant: f32,
}

impl Terms {
    const COUNT: usize = 6;

    /// The weights without validation edges: the geometric mean, over both ends, of softmax × degree.
    const FIXED: Self =
        Self { score: 0.5, normaliser: -0.5, unknown_share: 0.0, degree: 0.5, no_edge: -4.0, constant: 0.0 };

    /// Those of an end with so many learned edges. `all` and `unknown` are its row's log-sum-exps.
    fn of_end(score: f32, all: f32, unknown: f32, degree: usize) -> Self {
        let always = Self { score, constant: 1.0, ..Self::default() };
        if degree == 0 {
            return Self { no_edge: 1.0, ..always };
        }
        let unknown_share = (unknown - all).max(LOWEST_UNKNOWN_SHARE);
        Self { normaliser: all, unknown_share, degree: (degree as f32).ln_1p(), ..always }
    }

    fn to_array(self) -> [f32; Self::COUNT] {
        [self.score, self.normaliser, self.unknown_share, self.degree, self.no_edge, self.constant]
    }

    fn from_array([score, normaliser, unknown_share, degree, no_edge, constant]: [f32; Self::COUNT]) -> Self {
        Self { score, normaliser, unknown_share, degree, no_edge, constant }
    }

    fn mean(self, other: Self) -> Self {
        Self::from_array(std::array::from_fn(|at| self.to_array()[at].midpoint(other.to_array()[at])))
    }

    fn weighted_by(self, weights: Self) -> f32 {
        self.to_array().iter().zip(weights.to_array()).map(|(value, weight)| value * weight).sum()
    }
}

/// The weights of one relation's logit.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Coefficients {
    head: Terms,
    tail: Terms,
}

impl Coefficients {
    /// For each relation, from its sample. One fit serves all relations, and each has its own with a ridge toward that.
    pub fn fit(graph: &Graph, samples: &[Sample]) -> Vec<Self> {
        let fixed = [Terms::FIXED.to_array(); 2].concat();
        let priors: Vec<Prior> = fixed.into_iter().map(|mean| Prior::free(mean.into(), SHARED_RIDGE)).collect();
        let shared = logistic::fit(samples, &priors);
        let priors: Vec<Prior> = shared.into_iter().map(|mean| Prior::free(mean, RELATION_RIDGE)).collect();
        let own: Vec<Vec<f64>> = samples.par_chunks(1).map(|own| logistic::fit(own, &priors)).collect();

        let mut all = Vec::new();
        for ((_, relation), fitted) in graph.relations().zip(own) {
            let [head, tail] =
                [0, Terms::COUNT].map(|first| Terms::from_array(std::array::from_fn(|at| fitted[first + at] as f32)));
            let both = head.mean(tail);
            all.push(if relation.symmetric { Self { head: both, tail: both } } else { Self { head, tail } });
        }
        all
    }

    /// For each relation, where there are too few validation edges to fit to.
    pub fn fixed(graph: &Graph) -> Vec<Self> {
        vec![Self { head: Terms::FIXED, tail: Terms::FIXED }; graph.relations().len()]
    }

    /// The logit above which about `count` of the pairs lie that the sample stands for.
    pub fn threshold(self, sample: &Sample, count: usize) -> f32 {
        let mut logits = self.logits(sample);
        logits.sort_by(|a, b| b.logit.total_cmp(&a.logit));
        let (mut threshold, mut above) = (f32::MAX, 0.0);
        for Weighted { logit, weight } in logits {
            above += f64::from(weight);
            threshold = logit;
            if above > count as f64 {
                break;
            }
        }
        threshold
    }

    /// The logits of the sample's non-edges.
    pub fn logits(self, sample: &Sample) -> Vec<Weighted> {
        let weights = [self.head.to_array(), self.tail.to_array()].concat();
        let logit = |features: &[f32]| features.iter().zip(&weights).map(|(x, weight)| x * weight).sum::<f32>();
        let non_edges = sample.observations.iter().filter(|it| !it.is_labelled);
        non_edges.map(|it| Weighted { logit: logit(&it.features), weight: it.weight }).collect()
    }

    /// The same, but with every logit greater by `offset`.
    pub fn raised(self, offset: f32) -> Self {
        let raised = |terms: Terms| Terms { constant: terms.constant + offset / 2.0, ..terms };
        Self { head: raised(self.head), tail: raised(self.tail) }
    }

    /// How far the bias of a row with so many learned edges lies above that of a row with none.
    pub fn bias_of_edges(self, direction: Direction, row: &RowSoftmax, degree: usize) -> f32 {
        let bias = |degree| Terms::of_end(0.0, row.all, row.unknown, degree).weighted_by(self.at_start_of(direction));
        bias(degree) - bias(0)
    }

    /// The weights of the end at which `direction` starts.
    fn at_start_of(self, direction: Direction) -> Terms {
        if direction == Direction::Forward { self.head } else { self.tail }
    }
}

/// Coefficients folded into an embedding, so that a logit is one ComplEx score plus two biases.
#[derive(Clone)]
pub(crate) struct Calibration {
    /// For each directed relation, a·r + b·conj(r⁻¹).
    pub relations: Array<f32>,
    /// For each row of the graph's edges, the bias of its head.
    pub row_bias: Array<f32>,
    /// For each directed relation, the bias of a head with no row.
    pub default_bias: Array<f32>,
    /// For each row of the graph's edges, the log-sum-exp of its raw scores, which an update fits new vectors against.
    /// Empty in a model of format 1.
    pub normalisers: Array<f32>,
}

impl Calibration {
    /// `statistics` are those of the `embedding`.
    pub fn fold(graph: &Graph, embedding: &Embedding, statistics: &RowStatistics, all: &[Coefficients]) -> Self {
        let (mut relations, mut default_bias) = (Vec::new(), Vec::new());
        let mut row_bias = vec![0.0; graph.edges.row_count()];
        for ((id, _), coefficients) in graph.relations().zip(all) {
            for directed in [id.forward(), id.backward()] {
                let own = coefficients.at_start_of(directed.direction);
                let other = coefficients.at_start_of(directed.inverse().direction);
                let mirrored = conjugate(embedding.relation(directed.inverse()));
                for (part, mirrored) in embedding.relation(directed).iter().zip(mirrored) {
                    relations.push(own.score * part + other.score * mirrored);
                }
                let bias = |row: Option<EdgeRow>| statistics.terms(row, 0.0).weighted_by(own);
                default_bias.push(bias(None));
                for row in graph.rows(directed) {
                    row_bias[row.index] = bias(Some(row));
                }
            }
        }
        let normalisers = statistics.normalisers().into();
        Self { relations: relations.into(), row_bias: row_bias.into(), default_bias: default_bias.into(), normalisers }
    }

    /// The complex vector whose ComplEx score, plus the biases of both ends, is the logit.
    pub fn relation(&self, directed: Directed) -> &[f32] {
        let width = self.relations.len() / self.default_bias.len();
        &self.relations[directed.index() * width..][..width]
    }

    /// The bias of one head of `directed`.
    pub fn bias(&self, graph: &Graph, directed: Directed, head: EntityId) -> f32 {
        graph.row(directed, head).map_or(self.default_bias[directed.index()], |row| self.row_bias[row.index])
    }

    /// The bias of each of the ascending `heads` of `directed`.
    pub fn biases(&self, graph: &Graph, directed: Directed, heads: &[EntityId]) -> Vec<f32> {
        let mut row = graph.row_finder(directed);
        let default = self.default_bias[directed.index()];
        heads.iter().map(|&head| row(head).map_or(default, |row| self.row_bias[row.index])).collect()
    }

    /// The logits of the edges from `head` to the ascending `tails`.
    pub fn logits(
        &self,
        graph: &Graph,
        embedding: &Embedding,
        directed: Directed,
        head: EntityId,
        tails: &[EntityId],
    ) -> Vec<f32> {
        let head_bias = self.bias(graph, directed, head);
        let mut logits = embedding.scores(head, self.relation(directed), tails);
        for (logit, tail_bias) in logits.iter_mut().zip(self.biases(graph, directed.inverse(), tails)) {
            *logit += head_bias + tail_bias;
        }
        logits
    }

    pub fn is_finite(&self) -> bool {
        [&self.relations, &self.row_bias, &self.default_bias, &self.normalisers]
            .iter()
            .all(|all| all.iter().all(|it| it.is_finite()))
    }
}

#[cfg(test)]
mod tests {
    use kgask_compute::Device;

    use super::*;
    use crate::base::limits::Sampling;
    use crate::base::progress::SILENT;
    use crate::graph::{GraphOptions, RawGraph, Split};
    use crate::learning::train::{TrainOptions, train};

    #[test]
    fn the_folded_logit_is_the_formula() {
        let mut raw = RawGraph::default();
        for (head, relation, tail) in [(0, "r", 1), (0, "r", 2), (1, "r", 3), (3, "r", 2), (4, "s", 0), (2, "s", 4)] {
            raw.add_edge(Split::Train, &format!("e{head}"), relation, &format!("e{tail}"));
        }
        let graph = Graph::build(raw, &GraphOptions::default(), SILENT).unwrap();
        let options = TrainOptions { dim: Some(8), epochs: Some(20), ..TrainOptions::default() };
        let mut embedding = train(&graph, &options, SILENT).unwrap().embedding;
        embedding.cpu = *kgask_compute::Cpu::available().iter().find(|cpu| !Device::Cpu(**cpu).rounds()).unwrap();
        let device = Device::Cpu(embedding.cpu);
        let statistics =
            RowStatistics::measure(&graph, &embedding, Split::Train, device, Sampling::default(), 0, SILENT).unwrap();
        let (head, tail) = ([0.7, -0.3, 0.2, 0.4, -1.5, 0.1], [0.2, -0.6, 0.5, 0.9, -2.5, 0.3]);
        let coefficients = Coefficients { head: Terms::from_array(head), tail: Terms::from_array(tail) };
        let calibration = Calibration::fold(&graph, &embedding, &statistics, &[coefficients; 2]);

        let one_end = |directed: Directed, from: EntityId, to: EntityId, weights: [f32; 6]| {
            let score = |tail: EntityId| embedding.scores(from, embedding.relation(directed), &[tail])[0];
            let known = graph.tails(directed, from, Split::Train);
            let others = || graph.range(directed).iter().copied().filter(|&other| other != from);
            let all = others().map(|it| score(it).exp()).sum::<f32>().ln();
            let unknown = others().filter(|it| !known.contains(it)).map(|it| score(it).exp()).sum::<f32>().ln();
            let x = match known.len() {
                0 => [score(to), 0.0, 0.0, 0.0, 1.0, 1.0],
                degree => [score(to), all, unknown - all, (1.0 + degree as f32).ln(), 0.0, 1.0],
            };
            x.iter().zip(weights).map(|(x, weight)| x * weight).sum::<f32>()
        };
        for (id, _) in graph.relations() {
            for (from, to) in graph.entities().flat_map(|from| graph.entities().map(move |to| (from, to))) {
                let expected = one_end(id.forward(), from, to, head) + one_end(id.backward(), to, from, tail);
                let forward = calibration.logits(&graph, &embedding, id.forward(), from, &[to])[0];
                let backward = calibration.logits(&graph, &embedding, id.backward(), to, &[from])[0];
                assert!((forward - expected).abs() < 1e-3 && (backward - expected).abs() < 1e-3, "{from:?} {to:?}");
            }
        }
    }
}
