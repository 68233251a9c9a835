//! The best assignments of the variables for one answer, found by walking the plan back from it.
//!
//! The scores that the search left at each variable say exactly how good a way back can be, so the walk goes best first,
//! and ends as soon as no other way could beat what it has.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Evaluator;
use super::demand::{Demand, Floor, next_floor};
use super::memo::Values;
use crate::answering::query::{Hop, NodeId, Op, Var};
use crate::answering::solve::budget::cost;
use crate::answering::solve::{Binding, Derivation, Scored, Scores};
use crate::graph::EntityId;
use crate::learning::calibrate::MOST_LIKELY;
use crate::learning::model::Reading;

/// Which derivations a caller needs.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    /// At most how many.
    pub count: usize,
    /// Only those above this.
    pub floor: f32,
    /// The floor to try first, just under the score that the best one is expected to have.
    pub guess: f32,
    /// None of them may have one of these.
    pub barred: &'a [Binding],
}

impl Wanted<'_> {
    /// The best `count`, however low, of which the first is expected to have this score.
    pub fn best(count: usize, score: f32) -> Self {
        Self { count, floor: 0.0, guess: (score * MOST_LIKELY).min(MOST_LIKELY), barred: &[] }
    }

    /// The score that one more derivation must exceed to join those that are `found`.
    fn bar(&self, found: &[Derivation]) -> f32 {
        found.get(self.count - 1).map_or(self.floor, |last| last.score)
    }

    /// Adds derivations to those that are `found`, which are kept best first.
    fn offer(&self, found: &mut Vec<Derivation>, more: impl IntoIterator<Item = Derivation>) {
        for derivation in more.into_iter().filter(|derivation| derivation.score > self.floor) {
            found.insert(found.partition_point(|other| other.score >= derivation.score), derivation);
            found.truncate(self.count);
        }
    }
}

/// A value of a variable, and the truth of the edge from it to the entity that is being derived.
#[derive(Clone, Copy)]
struct Step {
    source: Scored,
    truth: f32,
}

impl Evaluator<'_> {
    /// Derivations of `entity` at `node`, best first. If none is above the floor, there is one that scores 0.
    pub(super) fn derive(&mut self, node: NodeId, entity: EntityId, wanted: Wanted) -> Vec<Derivation> {
        let t_norm = self.settings.t_norm;
        // The score of an `or` or a `not` needs the best proof of each part, however poor that is.
        let however_low = Wanted { floor: 0.0, ..wanted };
        self.budget.spend(cost::NODE);
        let mut found = match self.plan.op(node) {
            Op::Set(members) => vec![Derivation::bare(f32::from(members.binary_search(&entity).is_ok()))],
            Op::Fixed(var) => vec![Derivation::bare(f32::from(self.fixed[var.0] == entity))],
            Op::And(parts) => self.derive_all(parts, entity, wanted, 1.0, |a, b| t_norm.and(a, b)),
            Op::Or(parts) => self.derive_all(parts, entity, however_low, 0.0, |a, b| t_norm.or_of_probabilities(a, b)),
            Op::Not(inner) => {
                let cuts = self.budget.cuts();
                let inner = self.derive(*inner, entity, Wanted::best(1, 1.0)).swap_remove(0);
                vec![Derivation { score: if self.budget.cuts() > cuts { 0.0 } else { 1.0 - inner.score }, ..inner }]
            }
            &Op::Any { var, source } => self.derive_through(var, source, wanted, |_, values, floor| {
                values.above(floor).iter().map(|&source| Step { source, truth: 1.0 }).collect()
            }),
            Op::Hop(hop) => self.derive_through(hop.var, hop.source, wanted, |this, values, floor| {
                this.steps_into(hop, entity, values, floor)
            }),
            Op::Walk(walk) => self.derive_through(walk.var, walk.source, wanted, |this, values, floor| {
                let sources = this.sources_reaching(node, walk, entity, values).into_iter();
                sources.filter(|source| source.score > floor).map(|source| Step { source, truth: 1.0 }).collect()
            }),
            Op::Best(parts) => self.derive_best(parts, entity, wanted),
            &Op::Branch { var, guide, body } => self.derive_branch(node, var, guide, body, entity, wanted),
            Op::Apart { vars, body } => {
                let mut barred = wanted.barred.to_vec();
                barred.extend(vars.iter().map(|distinct| Binding { var: distinct.var, value: entity }));
                self.derive(*body, entity, Wanted { barred: &barred, ..wanted })
            }
        };
        if found.is_empty() {
            found.push(Derivation::default());
        }
        found
    }

    fn derive_all(
        &mut self,
        parts: &[NodeId],
        entity: EntityId,
        wanted: Wanted,
        start: f32,
        join: impl Fn(f32, f32) -> f32,
    ) -> Vec<Derivation> {
        let mut found = vec![Derivation::bare(start)];
        for &part in parts {
            let (next, mut joined) = (self.derive(part, entity, wanted), Vec::new());
            // The i-th of one list with the j-th of the other is no better than i·j − 1 other pairs.
            for (first, place) in found.iter().zip(1..) {
                joined.extend(next.iter().take(wanted.count / place).map(|second| first.joined(second, &join)));
            }
            self.budget.spend(joined.len() * cost::NODE);
            joined.sort_by(|a, b| b.score.total_cmp(&a.score));
            // A proof that scores 0 is kept if there is no other proof, to show which part fails.
            joined.truncate(joined.partition_point(|derivation| derivation.score > 0.0).clamp(1, wanted.count));
            found = joined;
        }
        found
    }

    /// Two hops through the same values make one proof, which shows the likelier edge.
    fn derive_best(&mut self, hops: &[NodeId], entity: EntityId, wanted: Wanted) -> Vec<Derivation> {
        // A hop with no proof near the expected score would search all the way down to the floor. So every hop first
        // looks only near that score.
        let mut floor = self.first_floor(wanted.guess, wanted.floor);
        loop {
            let (round, mut all) = (Wanted { floor, guess: floor, ..wanted }, Vec::new());
            for &hop in hops {
                all.extend(self.derive(hop, entity, round));
            }
            all.sort_by(|a, b| b.score.total_cmp(&a.score));
            let mut found: Vec<Derivation> = Vec::new();
            for derivation in all {
                if found.iter().all(|better| better.bindings != derivation.bindings) {
                    round.offer(&mut found, [derivation]);
                }
            }
            if found.len() >= wanted.count || floor <= wanted.floor || !self.budget.affords(0) {
                return found;
            }
            floor = next_floor(floor).max(wanted.floor);
        }
    }

    /// Through the values at `source`. `steps` gives those whose edge to the entity lifts it above a floor.
    fn derive_through(
        &mut self,
        var: Option<Var>,
        source: NodeId,
        wanted: Wanted,
        steps: impl Fn(&mut Self, &Values, f32) -> Vec<Step>,
    ) -> Vec<Derivation> {
        let mut floor = self.first_floor(wanted.guess, wanted.floor);
        loop {
            let values = self.values(source, floor);
            if values.scores.len() <= 1 && values.floor <= wanted.floor {
                floor = wanted.floor;
            }
            let steps = steps(self, &values, floor);
            let found = self.derive_steps(var, source, &steps, Wanted { floor, ..wanted });
            if found.len() >= wanted.count || floor <= wanted.floor || !self.budget.affords(0) {
                return found;
            }
            floor = next_floor(floor).max(wanted.floor);
        }
    }

    fn derive_steps(&mut self, var: Option<Var>, node: NodeId, steps: &[Step], wanted: Wanted) -> Vec<Derivation> {
        let (t_norm, truth) = (self.settings.t_norm, self.truth);
        let reach = |step: &Step| t_norm.and(step.source.score, step.truth);
        // Among equal proofs, one through an entity with few edges says more than one through a hub.
        let priority = |(at, step): (usize, &Step)| {
            let entity = step.source.entity;
            (reach(step).to_bits(), Reverse((truth.graph.degree(entity, truth.seen), entity, at)))
        };
        let mut queue: BinaryHeap<_> = steps.iter().enumerate().map(priority).collect();
        self.budget.spend(steps.len() * 3 * cost::ENTRY);

        let mut found = Vec::new();
        while let Some((_, Reverse((_, value, at)))) = queue.pop() {
            let (step, bar) = (steps[at], wanted.bar(&found));
            if reach(&step) <= bar || !self.budget.affords(cost::NODE) {
                break;
            }
            let binding = var.map(|var| Binding { var, value });
            if binding.is_some_and(|binding| wanted.barred.contains(&binding)) {
                continue;
            }
            let (floor, barred) = (t_norm.floor_beside(step.truth, bar), wanted.barred);
            let mut before =
                self.derive(node, value, Wanted { floor, barred, ..Wanted::best(wanted.count, step.source.score) });
            for derivation in &mut before {
                derivation.score = t_norm.and(derivation.score, step.truth);
                derivation.bindings.extend(binding);
            }
            wanted.offer(&mut found, before);
        }
        found
    }

    /// The hop's edges into `entity` from the `values`, where they lift it above the floor.
    fn steps_into(&self, hop: &Hop, entity: EntityId, values: &Values, floor: f32) -> Vec<Step> {
        let (truth, t_norm, reading) = (self.truth, self.settings.t_norm, self.settings.reading(hop));
        if let [source] = values.scores[..] {
            self.budget.spend(cost::block(1, 1, truth.embedding().dim));
            return vec![Step {
                source,
                truth: truth.edge(hop.directed.triple(source.entity, entity), reading).score(),
            }];
        }
        let (mut edges, mut followed) = (Vec::new(), 0);
        let mut offer = |source: EntityId, edge: f32| {
            followed += 1;
            if t_norm.and(values.score(source, truth.graph.entity_count()), edge) > floor {
                edges.push(Scored { entity: source, score: edge });
            }
        };
        for source in truth.known_tails(hop.directed.inverse(), entity) {
            offer(source, 1.0);
        }
        if reading != Reading::KnownOnly && floor < MOST_LIKELY {
            let back = truth.link(hop.directed.inverse());
            if reading == Reading::Predicted {
                for listed in back.listed(entity).take_while(|listed| listed.probability > floor) {
                    offer(listed.tail, listed.probability);
                }
            }
            if let Some(own) = back.head_position(entity).filter(|&own| back.head_bound(reading, own) > floor) {
                let mut sources = Vec::new();
                for source in values.scores.iter() {
                    let Some(position) = back.tail_position(source.entity) else { continue };
                    let bound = back.head_bound(reading, own).min(back.tail_bound(reading, position));
                    if t_norm.and(source.score, bound) > floor {
                        sources.push(position);
                    }
                }
                self.budget
                    .spend(values.scores.len() * cost::ENTRY + cost::block(1, sources.len(), truth.embedding().dim));
                for (&source, edge) in sources.iter().zip(back.truths(reading, &[own], &sources)) {
                    offer(back.tail(source), edge);
                }
            }
        }
        self.budget.spend(followed * 2 * cost::ENTRY);
        let step = |edge: &Scored| {
            let score = values.score(edge.entity, truth.graph.entity_count());
            Step { source: Scored { entity: edge.entity, score }, truth: edge.score }
        };
        Scores::best_of_each(edges).iter().map(step).collect()
    }

    fn derive_branch(
        &mut self,
        node: NodeId,
        var: Var,
        guide: NodeId,
        body: NodeId,
        entity: EntityId,
        wanted: Wanted,
    ) -> Vec<Derivation> {
        let through = |this: &mut Self, value: EntityId, score: f32, floor: f32| {
            let own = Wanted { floor, barred: wanted.barred, ..Wanted::best(wanted.count, score) };
            let mut found = this.derive(body, entity, own);
            for derivation in &mut found {
                derivation.bindings.push(Binding { var, value });
            }
            found
        };
        let witness = self.memos[node].witnesses.get(entity.index()).copied().flatten();
        if let Some(witness) = witness.filter(|_| wanted.count == 1 && wanted.barred.is_empty()) {
            self.fix(var, witness.value);
            return through(self, witness.value, witness.score, wanted.floor);
        }
        let mut floor = self.first_floor(wanted.guess, wanted.floor);
        loop {
            let (round, mut found) = (Wanted { floor, ..wanted }, Vec::new());
            self.branch(var, guide, floor, |this, value| {
                let bar = round.bar(&found);
                if !wanted.barred.contains(&Binding { var, value })
                    && let [own] = this.evaluate(body, Demand::Only(&[Floor { entity, floor: bar }]))[..]
                {
                    round.offer(&mut found, through(this, value, own.score, bar));
                }
                round.bar(&found)
            });
            if found.len() >= wanted.count || floor <= wanted.floor || !self.budget.affords(0) {
                return found;
            }
            floor = next_floor(floor).max(wanted.floor);
        }
    }
}

impl Derivation {
    pub(in crate::answering::solve) fn bare(score: f32) -> Self {
        Self { score, ..Self::default() }
    }

    fn joined(&self, other: &Self, join: impl Fn(f32, f32) -> f32) -> Self {
        let bindings = [&self.bindings[..], &other.bindings].concat();
        Self { bindings, ..Self::bare(join(self.score, other.score)) }
    }
}
