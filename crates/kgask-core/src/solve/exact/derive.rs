//! The best assignments of the variables for one answer, found by walking the plan back from it.

use super::{Demand, Evaluator};
use crate::graph::EntityId;
use crate::query::{Hop, NodeId, Op, Var};
use crate::solve::{Derivation, Scores, score_in};

impl Evaluator<'_> {
    /// Up to `count` derivations of `entity` at `node`, best first, and at least one.
    pub(super) fn derive(&mut self, node: NodeId, entity: EntityId, count: usize) -> Vec<Derivation> {
        let t_norm = self.settings.t_norm;
        let mut found = match self.plan.op(node) {
            Op::Set(_) | Op::Fixed(_) => vec![Derivation::bare(self.scores_of(node, &[entity])[0])],
            Op::And(parts) => self.derive_all(parts, entity, count, 1.0, |a, b| t_norm.and(a, b)),
            Op::Or(parts) => self.derive_all(parts, entity, count, 0.0, |a, b| t_norm.or(a, b)),
            Op::Not(inner) => self
                .derive(*inner, entity, 1)
                .into_iter()
                .map(|inner| Derivation { score: 1.0 - inner.score, ..inner })
                .collect(),
            Op::Any { var, source } => {
                let values = self.best_values(*source, count, 0.0);
                values
                    .into_iter()
                    .flat_map(|(value, _)| self.derive_value(*var, value, *source, value, count))
                    .collect()
            }
            Op::Hop(hop) => self.derive_hop(hop, entity, count),
            &Op::Branch { var, guide, body } => {
                let mut best: Scores = Vec::new();
                self.branch(var, guide, 0.0, |this| {
                    let floor = |best: &Scores| best.get(count - 1).map_or(0.0, |last| last.1);
                    if let [(_, score)] = this.evaluate(body, Demand::Only(&[(entity, floor(&best))]))[..] {
                        best.insert(best.partition_point(|other| other.1 >= score), (this.fixed[var.0], score));
                        best.truncate(count);
                    }
                    floor(&best)
                });
                let each = |(value, _)| {
                    self.fix(var, value);
                    self.derive_value(Some(var), value, body, entity, count)
                };
                best.into_iter().flat_map(each).collect()
            }
        };
        keep_best(&mut found, count);
        found
    }

    fn derive_value(
        &mut self,
        var: Option<Var>,
        value: EntityId,
        node: NodeId,
        entity: EntityId,
        count: usize,
    ) -> Vec<Derivation> {
        let mut found = self.derive(node, entity, count);
        found.iter_mut().for_each(|derivation| derivation.bindings.extend(var.map(|var| (var, value))));
        found
    }

    fn derive_all(
        &mut self,
        parts: &[NodeId],
        entity: EntityId,
        count: usize,
        start: f32,
        join: impl Fn(f32, f32) -> f32,
    ) -> Vec<Derivation> {
        let mut found = vec![Derivation::bare(start)];
        for &part in parts {
            let next = self.derive(part, entity, count);
            found = found.iter().flat_map(|first| next.iter().map(|second| first.joined(second, &join))).collect();
            keep_best(&mut found, count);
        }
        found
    }

    fn derive_hop(&mut self, hop: &Hop, entity: EntityId, count: usize) -> Vec<Derivation> {
        let (t_norm, graph, seen) = (self.settings.t_norm, &self.model.graph, self.settings.seen);
        let back = Hop { atom: hop.atom.clone(), directed: hop.directed.inverse(), var: None, source: hop.source };
        let mut truths = Vec::new();
        let find = |this: &mut Self, floor: f32| {
            let sources = this.values_above(hop.source, floor);
            let floors: Scores =
                sources.iter().map(|&(source, score)| (source, t_norm.floor_beside(score, floor))).collect();
            truths = this.spread(&back, &[(entity, 1.0)], Demand::Only(&floors));
            Demand::above(floor)
                .select(truths.iter().map(|&(source, truth)| (source, t_norm.and(score_in(&sources, source), truth))))
        };
        let first = if self.plan.is_anchor(hop.source) { 0.0 } else { self.proof_floor };
        let mut sources = self.deepen(first, 0.0, find, |found| found.len() >= count);
        // Among equal proofs, one through an entity with few edges says more than one through a hub.
        sources.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| graph.degree(a.0, seen).cmp(&graph.degree(b.0, seen))));
        let mut found = Vec::new();
        for &(source, _) in sources.iter().take(count) {
            let edge = Derivation::bare(score_in(&truths, source));
            let before = self.derive_value(hop.var, source, hop.source, source, count);
            found.extend(before.iter().map(|before| before.joined(&edge, |a, b| t_norm.and(a, b))));
        }
        found
    }
}

/// Keeps the best `count` that score above 0, or else one that scores 0.
fn keep_best(found: &mut Vec<Derivation>, count: usize) {
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    found.resize_with(found.partition_point(|derivation| derivation.score > 0.0).clamp(1, count), Derivation::default);
}

impl Derivation {
    pub(in crate::solve) fn bare(score: f32) -> Self {
        Self { score, ..Self::default() }
    }

    pub(in crate::solve) fn joined(&self, other: &Self, join: impl Fn(f32, f32) -> f32) -> Self {
        Self {
            score: join(self.score, other.score),
            bindings: [&self.bindings[..], &other.bindings].concat(),
            truths: [&self.truths[..], &other.truths].concat(),
        }
    }
}
