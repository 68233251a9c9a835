//! The logit of a listed pair: its calibrated ComplEx logit and its path evidence, weighed on the validation edges.
//!
//! logit = a·f(ComplEx logit) + u·degrees + Σ weight·ln(1 + strength / unit), with one term for each path type.

use rand::RngExt as _;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::shortlist::{Calibrated, Shortlist};
use crate::Result;
use crate::base::progress::Observer;
use crate::base::random::{Rng, Stream, rng};
use crate::graph::{Graph, Pair, RelationId, Split};
use crate::learning::calibrate::Missing;
use crate::learning::calibrate::logistic::{self, Observation, Prior, Sample};
use crate::learning::paths::{DEGREE_FEATURES, Neighbours, PairSet, PathTerm, degree_features, weigh};

/// The logit bends at these ComplEx logits, since the best pairs of a row follow it less steeply than the rest.
const BENDS: [f32; 3] = [-5.0, -2.5, 0.0];
const BASE_FEATURES: usize = 1 + BENDS.len() + 2 + DEGREE_FEATURES;

/// About how many validation edges, and how many other listed pairs, a relation's weights are fitted to.
const MOST_EDGES: usize = 8000;
const MOST_NON_EDGES: usize = 24_000;

/// The pull of the shared fit toward ComplEx alone, and of a relation's fit toward the shared one.
const SHARED_RIDGE: f64 = 1.0;
const RELATION_RIDGE: f64 = 20.0;
/// In the last fit: the pull of the base weights and of each type's weight toward what the relation's fit gave them.
const FITTED_RIDGE: f64 = 200.0;
const TYPE_RIDGE: f64 = 50.0;

/// One relation's weights.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Stack {
    /// Those of the ComplEx logit, its bends, the biases of both ends that are part of it, and the degrees.
    base: [f32; BASE_FEATURES],
    /// The types that were found, the weightiest first. Those that validation gave no weight are still shown.
    pub paths: Vec<PathTerm>,
}

fn base_features(calibrated: Calibrated, id: RelationId, pair: Pair, logit: f32) -> [f32; BASE_FEATURES] {
    let Calibrated { graph, calibration, learned, .. } = calibrated;
    let mut biases =
        [calibration.bias(graph, id.forward(), pair.head), calibration.bias(graph, id.backward(), pair.tail)];
    if graph.relation(id).symmetric {
        biases = [biases[0].midpoint(biases[1]); 2];
    }
    let mut features = [logit; BASE_FEATURES];
    features[1..=BENDS.len()].copy_from_slice(&BENDS.map(|bend| (logit - bend).max(0.0)));
    features[1 + BENDS.len()..][..2].copy_from_slice(&biases);
    features[BASE_FEATURES - DEGREE_FEATURES..].copy_from_slice(&degree_features(graph, learned, id, pair, 0));
    features
}

impl Stack {
    /// The ComplEx logit as it is.
    fn neutral(paths: Vec<PathTerm>) -> Self {
        let paths = paths.into_iter().map(|term| PathTerm { weight: 0.0, ..term }).collect();
        Self { base: std::array::from_fn(|at| f32::from(at == 0)), paths }
    }

    /// Whether a file's numbers are such as a fit gives.
    pub fn is_sound(&self, graph: &Graph) -> bool {
        let is_sound =
            |term: &PathTerm| term.path_type.is_sound(graph) && term.unit > 0.0 && (0.0..1e6).contains(&term.weight);
        self.paths.iter().all(is_sound)
    }

    /// The logit of a listed pair but for its paths, from its ComplEx logit.
    pub fn base_logit(&self, calibrated: Calibrated, id: RelationId, pair: Pair, logit: f32) -> f32 {
        base_features(calibrated, id, pair, logit).iter().zip(self.base).map(|(feature, weight)| feature * weight).sum()
    }

    /// The whole logits of ascending listed pairs. Without `neighbours`, their paths are found one by one.
    pub fn logits(
        &self,
        calibrated: Calibrated,
        neighbours: Option<&Neighbours>,
        id: RelationId,
        pairs: &[Pair],
    ) -> Vec<f32> {
        let graph = calibrated.graph;
        let mut logits = calibrated.logits(id, pairs);
        logits
            .par_iter_mut()
            .zip(pairs)
            .for_each(|(logit, &pair)| *logit = self.base_logit(calibrated, id, pair, *logit));
        let (set, symmetric) = (PairSet::new(pairs), graph.relation(id).symmetric);
        for term in self.paths.iter().filter(|term| term.weight > 0.0) {
            let one_by_one = |pair: &Pair| {
                term.path_type.paths(graph, calibrated.learned, symmetric, [pair.head, pair.tail], 0).strength as f32
            };
            let strengths = match neighbours {
                Some(neighbours) => neighbours.strengths(&term.path_type, symmetric, &set),
                None => pairs.par_iter().map(one_by_one).collect(),
            };
            logits
                .par_iter_mut()
                .zip(strengths)
                .for_each(|(logit, strength)| *logit += term.weight * term.feature(strength));
        }
        logits
    }
}

/// What the weights of all relations are fitted from. The embedding has not learned the validation edges.
pub(super) struct Stacker<'a> {
    pub calibrated: Calibrated<'a>,
    pub shortlists: &'a [Shortlist],
    pub missing: &'a [Missing],
    /// Whether there are enough validation edges to fit to.
    pub has_validation: bool,
    pub seed: u64,
}

/// One relation's path types as its training edges weigh them, and its validation sample.
struct Examined {
    paths: Vec<PathTerm>,
    /// An observation has the base features, then one for each type.
    sample: Sample,
}

impl Examined {
    /// With the types' weighted sum as one feature.
    fn summed(&self) -> Sample {
        let observe = |it: &Observation| {
            let (base, paths) = it.features.split_at(BASE_FEATURES);
            let evidence = paths.iter().zip(&self.paths).map(|(feature, term)| feature * term.weight).sum();
            Observation { features: [base, &[evidence]].concat(), ..*it }
        };
        Sample { observations: self.sample.observations.iter().map(observe).collect(), ..self.sample }
    }
}

impl Stacker<'_> {
    /// One fit serves all relations. Each then has its own with a ridge toward that, first for the sum of its paths and
    /// then for each type.
    pub fn fit(&self, observer: &dyn Observer) -> Result<Vec<Stack>> {
        const RELATIONS_AT_ONCE: usize = 8;
        let graph = self.calibrated.graph;
        let neighbours = Neighbours::new(graph, Split::Train);
        let relations: Vec<RelationId> = graph.relations().map(|(id, _)| id).collect();
        let mut examined: Vec<Examined> = Vec::new();
        for some in relations.chunks(RELATIONS_AT_ONCE.max(rayon::current_num_threads())) {
            observer.progress("finding paths", examined.len() as f64 / relations.len() as f64)?;
            examined.par_extend(some.par_iter().map(|&id| self.examine(&neighbours, id)));
        }
        if !self.has_validation {
            return Ok(examined.into_iter().map(|it| Stack::neutral(it.paths)).collect());
        }

        let priors = |means: &[f64], base_ridge: f64, path_ridge: f64| -> Vec<Prior> {
            let (base, paths) = means.split_at(BASE_FEATURES);
            let paths = paths.iter().map(|&mean| Prior { mean, ridge: path_ridge, lowest: 0.0 });
            base.iter().map(|&mean| Prior::free(mean, base_ridge)).chain(paths).collect()
        };
        let summed: Vec<Sample> = examined.par_iter().map(Examined::summed).collect();
        let neutral: Vec<f64> = (0..=BASE_FEATURES).map(|at| f64::from(at == 0)).collect();
        let shared = logistic::fit(&summed, &priors(&neutral, SHARED_RIDGE, SHARED_RIDGE));
        observer.stop().check()?;
        let of_relation = |(Examined { mut paths, sample }, summed): (Examined, Sample)| {
            let mut means = logistic::fit(&[summed], &priors(&shared, RELATION_RIDGE, RELATION_RIDGE));
            let scale = means.pop().expect("the sum of the paths is the last feature");
            means.extend(paths.iter().map(|term| scale * f64::from(term.weight)));
            let fitted = logistic::fit(&[sample], &priors(&means, FITTED_RIDGE, TYPE_RIDGE));
            for (term, &weight) in paths.iter_mut().zip(&fitted[BASE_FEATURES..]) {
                term.weight = weight as f32;
            }
            paths.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            Stack { base: std::array::from_fn(|at| fitted[at] as f32), paths }
        };
        Ok(examined.into_par_iter().zip(summed).map(of_relation).collect())
    }

    fn examine(&self, neighbours: &Neighbours, id: RelationId) -> Examined {
        let (graph, listed) = (self.calibrated.graph, &self.shortlists[id.index()].pairs);
        let (labelling, mut random) = (self.missing[id.index()].labelling(), rng(self.seed, Stream::Paths, id.index()));
        let paths = weigh(neighbours, id, listed, &mut random);
        let mut observations = Vec::new();
        if self.has_validation && labelling.share > 0.0 {
            let pairs;
            (pairs, observations) = self.draw(id, &mut random);
            let pairs = PairSet::new(&pairs);
            for term in &paths {
                let strengths = neighbours.strengths(&term.path_type, graph.relation(id).symmetric, &pairs);
                for (observation, strength) in observations.iter_mut().zip(strengths) {
                    observation.features.push(term.feature(strength));
                }
            }
        }
        Examined { paths, sample: Sample { observations, labelling } }
    }

    /// Listed pairs with their base features. The likelier a non-edge is, the more it tells, and the likelier it is drawn.
    fn draw(&self, id: RelationId, random: &mut Rng) -> (Vec<Pair>, Vec<Observation>) {
        let (graph, listed) = (self.calibrated.graph, &self.shortlists[id.index()].pairs);
        let logits = self.calibrated.logits(id, listed);
        let held_out: Vec<Pair> = graph.pairs(id, Split::Valid).collect();
        let interest = |logit: f32| kgask_compute::sigmoid(logit).sqrt().max(0.01);
        // A graph of many relations draws less for each, so that the memory of all samples stays bounded.
        let most_non_edges = MOST_NON_EDGES.min((64 * held_out.len()).max(1000)) as f32;
        let per_interest = most_non_edges / logits.iter().map(|&logit| f64::from(interest(logit))).sum::<f64>() as f32;
        let (mut pairs, mut observations) = (Vec::new(), Vec::new());
        for (&pair, logit) in listed.iter().zip(logits) {
            let is_labelled = held_out.binary_search(&pair).is_ok();
            let chance =
                if is_labelled { MOST_EDGES as f32 / held_out.len() as f32 } else { per_interest * interest(logit) };
            if random.random::<f32>() < chance {
                let features = base_features(self.calibrated, id, pair, logit).to_vec();
                pairs.push(pair);
                observations.push(Observation { features, is_labelled, weight: chance.min(1.0).recip() });
            }
        }
        (pairs, observations)
    }
}
