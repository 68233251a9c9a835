//! The exact solver, which with a cap on each variable's values is also the calibrated beam.
//!
//! Every node is evaluated against a *floor*: it returns the exact score of each entity above the floor, and may skip
//! any work that cannot reach it. As no conjunction exceeds its parts, a floor passes down the plan. The top N come from
//! lowering the floor, round by round, until N answers stand above it. `docs/methods.md` has a worked example.
//!
//! When the budget runs out, work is skipped. Scores are then too low or missing, but never too high.

mod demand;
mod derive;
mod evaluate;
mod memo;
mod spread;
mod sum;
mod walk;

use std::rc::Rc;

pub(super) use self::demand::next_floor;
use self::demand::{Demand, floors_at};
use self::derive::Wanted;
use self::memo::{Memo, Values};
pub(crate) use self::sum::Summed;
use super::budget::cost;
use super::t_norm::SLACK;
use super::{Budget, Derivation, Found, Pool, Scored, Scores, Solver, TNorm};
use crate::answering::query::{Hop, NodeId, Op, Plan, Query, Var};
use crate::graph::EntityId;
use crate::learning::calibrate::MOST_LIKELY;
use crate::learning::model::{Reading, Truth};

/// Where predicted edges may start.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Predicting {
    /// Nowhere: a query is plain logic on the known edges.
    Never,
    /// Those that the index lists start anywhere, and others at this many of a variable's best values.
    FromBest(usize),
    FromAll,
}

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub t_norm: TNorm,
    pub predicting: Predicting,
    /// How many of a variable's best values are kept, if not all.
    pub beam: Option<usize>,
}

impl Settings {
    pub const KNOWN_ONLY: Self = Self { t_norm: TNorm::Godel, predicting: Predicting::Never, beam: None };

    pub fn exact(t_norm: TNorm) -> Self {
        Self { t_norm, predicting: Predicting::FromAll, beam: None }
    }

    fn reading(self, hop: &Hop) -> Reading {
        if self.predicting == Predicting::Never { Reading::KnownOnly } else { hop.atom.reading() }
    }
}

pub(crate) struct Evaluator<'a> {
    truth: Truth<'a>,
    plan: &'a Plan,
    budget: &'a Budget,
    settings: Settings,
    /// The value of each variable that a branch has fixed.
    fixed: Vec<EntityId>,
    /// For each node, what earlier rounds found.
    memos: Vec<Memo>,
    /// Whether a beam or a cap has left out some values of a variable.
    has_dropped_values: bool,
}

impl<'a> Evaluator<'a> {
    /// For the best proof of each answer.
    pub fn new(truth: Truth<'a>, query: &'a Query, budget: &'a Budget, settings: Settings) -> Self {
        Self::following(query.best_proof_plan(), truth, query, budget, settings)
    }

    /// For the sum of all proofs.
    pub fn for_sums(truth: Truth<'a>, query: &'a Query, budget: &'a Budget, settings: Settings) -> Self {
        Self::following(&query.plan, truth, query, budget, settings)
    }

    /// For any plan of the query.
    pub fn following(plan: &'a Plan, truth: Truth<'a>, query: &Query, budget: &'a Budget, settings: Settings) -> Self {
        let (fixed, memos) = (vec![EntityId(0); query.variables.len()], vec![Memo::default(); plan.len()]);
        Self { truth, plan, budget, settings, fixed, memos, has_dropped_values: false }
    }

    /// Turns an evaluator of known edges into an exact one. Where no edge is negated, what holds on the known edges is
    /// what scores above any prediction, so those findings stay.
    pub fn start_predicting(&mut self, t_norm: TNorm) {
        self.settings = Settings::exact(t_norm);
        for (node, memo) in self.memos.iter_mut().enumerate() {
            if self.plan.negates_edges(node) {
                *memo = Memo::default();
            } else if let Some(values) = memo.values.take() {
                memo.values = Some(Rc::new(Rc::unwrap_or_clone(values).with_floor(MOST_LIKELY)));
            }
        }
    }

    /// The values of the variable that `node` feeds: at least those above the floor, but no more than a beam keeps.
    fn values(&mut self, node: NodeId, floor: f32) -> Rc<Values> {
        if let Some(values) = self.memos[node].values.as_ref().filter(|values| values.floor <= floor) {
            return Rc::clone(values);
        }
        let cuts = self.budget.cuts();
        let values = Rc::new(match self.settings.beam {
            _ if self.plan.is_anchor(node) => Values::new(0.0, self.evaluate(node, Demand::above(0.0))),
            None => Values::new(floor, self.evaluate(node, Demand::above(floor))),
            Some(width) => self.beam(node, floor, width),
        });
        if self.budget.cuts() == cuts {
            self.memos[node].values = Some(Rc::clone(&values));
        }
        values
    }

    fn beam(&mut self, node: NodeId, lowest: f32, width: usize) -> Values {
        let mut floor = lowest.max(MOST_LIKELY);
        loop {
            let found = self.evaluate(node, Demand::above(floor));
            if found.len() > width {
                self.has_dropped_values = true;
                // No lower floor could change a beam that is full.
                return Values::new(0.0, Scores::best_of_each(found.strongest(width)));
            }
            if floor <= lowest || self.budget.was_cut() {
                return Values::new(floor, found);
            }
            floor = next_floor(floor).max(lowest);
        }
    }

    /// The best `count` values above `lowest`, best first.
    fn best_values(&mut self, node: NodeId, count: usize, lowest: f32) -> Vec<Scored> {
        let mut floor = self.first_floor(MOST_LIKELY, lowest);
        loop {
            let values = self.values(node, floor);
            if values.floor <= lowest || values.scores.len() >= count || self.budget.was_cut() {
                self.budget.spend(values.scores.len() * cost::ENTRY);
                return values.above(lowest).strongest(count);
            }
            floor = next_floor(values.floor).max(lowest);
        }
    }

    /// Without predictions every score is 0 or 1, so one round is enough.
    fn first_floor(&self, guess: f32, lowest: f32) -> f32 {
        if self.settings.predicting == Predicting::Never { lowest } else { guess.max(lowest) }
    }

    /// Fixes `var` to each of its values in turn, best first, while they can exceed the floor that `visit` returns.
    fn branch(&mut self, var: Var, guide: NodeId, mut floor: f32, mut visit: impl FnMut(&mut Self, EntityId) -> f32) {
        let lowest = if floor >= MOST_LIKELY { floor } else { floor * SLACK };
        let values = self.values(guide, lowest).above(lowest).strongest(usize::MAX);
        self.budget.spend(values.len() * cost::LOOKUP);
        for Scored { entity, score: bound } in values {
            if bound <= floor * SLACK || floor >= 1.0 || !self.budget.affords(cost::NODE) {
                break;
            }
            self.fix(var, entity);
            floor = visit(self, entity);
        }
    }

    pub fn fix(&mut self, var: Var, entity: EntityId) {
        self.fixed[var.0] = entity;
        self.budget.spend(self.memos.len() * cost::ENTRY);
        for (node, memo) in self.memos.iter_mut().enumerate() {
            if self.plan.reads(node, var) {
                *memo = Memo::default();
            }
        }
    }

    /// At most how many entities `node` can score above 0, or `most` if that is fewer.
    fn possible_answers(&self, node: NodeId, most: usize) -> usize {
        let graph = self.truth.graph;
        match self.plan.op(node) {
            Op::Hop(hop) if graph.range(hop.directed).len() < most => most.min(graph.fitting_at(hop.directed).len()),
            Op::Set(entities) => most.min(entities.len()),
            Op::And(parts) => parts.iter().fold(most, |most, &part| self.possible_answers(part, most)),
            Op::Apart { body, .. } => self.possible_answers(*body, most),
            _ => most,
        }
    }

    /// The entities of the pool that score above the floor.
    pub fn round(&mut self, pool: Pool, floor: f32) -> Scores {
        match pool {
            Pool::Only(entities) => self.evaluate(self.plan.root, Demand::Only(&floors_at(entities, floor))),
            Pool::AllBut(unwanted) => {
                let demand = Demand::All { floor, unwanted };
                demand.without_unwanted(self.evaluate(self.plan.root, demand))
            }
        }
    }
}

impl Solver for Evaluator<'_> {
    fn above(&mut self, floor: f32) -> Scores {
        self.round(Pool::AllBut(&[]), floor)
    }

    /// The rounds are the same whatever the `count`, so a search for more answers completes all that one for fewer does.
    fn best(&mut self, count: usize, pool: Pool, lowest: f32) -> Found {
        let count = match pool {
            Pool::Only(entities) => count.min(entities.len()),
            Pool::AllBut(known) => {
                self.possible_answers(self.plan.root, known.len().saturating_add(count)).saturating_sub(known.len())
            }
        };
        let (mut scores, mut floor) = (Scores::default(), 1.0);
        while scores.len() < count && floor > lowest {
            let lower = next_floor(floor.min(MOST_LIKELY));
            let found = self.round(pool, lower);
            if self.budget.was_cut() {
                return Found { scores, complete_above: Some(floor) };
            }
            (scores, floor) = (found, lower);
        }
        Found { scores, complete_above: None }
    }

    fn evidence(&mut self, entities: &[EntityId]) -> Vec<f64> {
        self.sum_proofs(entities, Summed::ForTies)
    }

    fn derivations(&mut self, entity: EntityId, score: f32, count: usize) -> Vec<Derivation> {
        self.derive(self.plan.root, entity, Wanted::best(count, score))
    }

    fn is_exact(&self) -> bool {
        !self.has_dropped_values
    }
}
