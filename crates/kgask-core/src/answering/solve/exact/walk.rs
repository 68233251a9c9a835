//! The nodes that follow a route.

use std::rc::Rc;

use super::Evaluator;
use super::demand::Demand;
use super::memo::Values;
use crate::answering::query::{NodeId, Walk};
use crate::answering::solve::budget::cost;
use crate::answering::solve::walker::Walker;
use crate::answering::solve::{Scored, Scores};
use crate::graph::EntityId;

impl<'a> Evaluator<'a> {
    fn walker(&self, walk: &'a Walk, toward: usize) -> Walker<'a> {
        Walker { truth: self.truth, budget: self.budget, route: &walk.route, toward }
    }

    pub(super) fn walk(&mut self, node: NodeId, walk: &'a Walk, demand: Demand) -> Scores {
        let reached = self.reached(node, walk, demand.lowest_floor());
        self.look_up(&reached, demand)
    }

    /// A walk finds all that it can reach at once, so its node keeps that for later demands.
    pub(super) fn reached(&mut self, node: NodeId, walk: &'a Walk, floor: f32) -> Rc<Values> {
        if let Some(values) = self.memos[node].values.as_ref().filter(|values| values.floor <= floor) {
            return Rc::clone(values);
        }
        let cuts = self.budget.cuts();
        let sources = self.values(walk.source, floor);
        let floor = sources.floor.min(floor);
        let sources = sources.above(floor).strongest(usize::MAX);
        self.budget.spend(sources.len() * cost::LOOKUP);
        let values = Rc::new(Values::new(floor, self.walker(walk, walk.toward).spread(&sources)));
        if self.budget.cuts() == cuts {
            self.memos[node].values = Some(Rc::clone(&values));
        }
        values
    }

    /// The ascending `sources` from which the walk leads to the entity.
    pub(super) fn sources_reaching(
        &mut self,
        node: NodeId,
        walk: &'a Walk,
        entity: EntityId,
        sources: &Values,
    ) -> Vec<Scored> {
        if let [only] = sources.scores[..] {
            let is_reached = self.reached(node, walk, sources.floor).scores.of(entity) == only.score;
            return if is_reached { vec![only] } else { Vec::new() };
        }
        let count = self.truth.graph.entity_count();
        let back = self.walked_back(walk, entity);
        let scored = back.iter().map(|own| Scored { entity: own.entity, score: sources.score(own.entity, count) });
        scored.filter(|source| source.score > 0.0).collect()
    }

    /// All entities from which the walk leads to this one.
    pub(super) fn walked_back(&self, walk: &'a Walk, entity: EntityId) -> Scores {
        self.walker(walk, 1 - walk.toward).spread(&[Scored { entity, score: 1.0 }])
    }
}
