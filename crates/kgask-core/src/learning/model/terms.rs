//! Why a predicted edge has its probability: the terms of its logit, and what degrees alone would predict.

use kgask_compute::complex::norm;

use super::shortlist::Calibrated;
use super::truth::Truth;
use crate::graph::{Directed, EntityId, Pair, Triple};
use crate::learning::calibrate::DEFAULT_MISSING;
use crate::learning::paths::Paths;

/// The terms that add up to an edge's logit.
pub(crate) struct Terms {
    /// That of the vectors, the degrees and the share of edges that are missing.
    pub base: f32,
    /// The relation's path types that join the edge's ends, the weightiest first.
    pub paths: Vec<PathEvidence>,
    /// The edges that were followed to find those.
    pub work: usize,
}

pub(crate) struct PathEvidence {
    /// Its term. It is 0 if validation gave the type no weight, or if the pair is not on the shortlist.
    pub weight: f32,
    pub found: Paths,
}

impl Truth<'_> {
    /// Whether the model was made with path evidence.
    pub fn has_paths(self) -> bool {
        !self.fits.is_empty()
    }

    /// The terms of an edge that the model predicts, with the `keep` strongest paths of each type. Types that have no
    /// weight are looked for only until there are `wanted` types in all.
    pub fn terms(self, Triple { head, relation, tail }: Triple, wanted: usize, keep: usize) -> Terms {
        let (graph, predictor, pair) = (self.graph, self.predictor(), Pair { head, tail });
        let (learned, link) = (predictor.learned, self.link(relation.forward()));
        let calibrated =
            Calibrated { graph, embedding: &predictor.embedding, calibration: &predictor.calibration, learned };
        let logit = calibrated.logits(relation, &[pair])[0];
        let Some(stack) = self.fits.get(relation.index()).map(|fit| &fit.stack) else {
            return Terms { base: logit, paths: Vec::new(), work: 0 };
        };
        let listed_odds = link.listed_odds(head, tail);
        let is_listed = listed_odds.is_some();
        let mut base = if is_listed { stack.base_logit(calibrated, relation, pair, logit) } else { logit };

        let (mut paths, mut work) = (Vec::new(), 0);
        for term in &stack.paths {
            if paths.len() >= wanted && !(is_listed && term.weight > 0.0) {
                break;
            }
            let found = term.path_type.paths(graph, learned, graph.relation(relation).symmetric, [head, tail], keep);
            work += found.work;
            if found.count > 0 {
                let weight = if is_listed { term.weight * term.feature(found.strength as f32) } else { 0.0 };
                paths.push(PathEvidence { weight, found });
            }
        }
        // An update leaves a pair its odds if its paths change only slightly. The difference counts with the base.
        if let Some(odds) = listed_odds.filter(|_| !self.summary().updates.is_empty()) {
            base = odds.ln() - paths.iter().map(|own| own.weight).sum::<f32>();
        }
        paths.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        Terms { base: base + link.rate.ln(), paths, work }
    }

    /// The probability that the degrees of its ends alone would give an edge that the model predicts.
    pub fn by_degree(self, Triple { head, relation, tail }: Triple) -> Option<f32> {
        let link = self.link(relation.forward());
        let usual_rate = (DEFAULT_MISSING / (1.0 - DEFAULT_MISSING)) as f32;
        link.by_degree(head, tail, if self.has_paths() { link.rate } else { usual_rate })
    }

    /// Up to `count` learned edges that are like this one: those to its tail from the entities whose vectors are nearest
    /// to its head's. If the tail has no such edge, the roles are swapped.
    pub fn nearest_edges(self, Triple { head, relation, tail }: Triple, count: usize) -> Vec<Triple> {
        let embedding = self.embedding();
        let around = |directed: Directed, shared: EntityId, own: EntityId| {
            let others = self.graph.tails(directed, shared, self.predictor().learned);
            let cosine =
                |(&other, dot): (&EntityId, f32)| (dot / norm(&embedding.entity(other)).max(f32::MIN_POSITIVE), other);
            let mut nearest: Vec<(f32, EntityId)> =
                others.iter().zip(embedding.dot(&embedding.entity(own), others)).map(cosine).collect();
            nearest.sort_by(|(a, _), (b, _)| b.total_cmp(a));
            nearest.into_iter().take(count).map(|(_, other)| directed.triple(shared, other)).collect::<Vec<_>>()
        };
        let to_tail = around(relation.backward(), tail, head);
        if to_tail.is_empty() { around(relation.forward(), head, tail) } else { to_tail }
    }
}
