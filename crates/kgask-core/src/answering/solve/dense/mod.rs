//! The published CQD methods, which score every entity at every node and know nothing of the graph's edges.

mod beam;
mod continuous;
mod row;

pub(super) use beam::published_beam;
pub(super) use continuous::continuous;
use hashbrown::HashMap;

use super::{AtomTruth, Binding, Derivation, Found, Pool, Scores, Solver, TNorm};
use crate::answering::query::{NodeId, Op, Plan};
use crate::base::setting::Setting;
use crate::graph::EntityId;
use crate::{Error, Result};

/// The source and the truth of the edge by which a hop reaches an entity.
#[derive(Clone, Copy)]
struct Step {
    source: EntityId,
    truth: f32,
}

/// For each hop, its step to each entity; or a single step, if it reaches a free vector.
type Steps = HashMap<NodeId, Vec<Option<Step>>>;

pub(super) struct Solved<'a> {
    plan: &'a Plan,
    scores: Vec<f32>,
    steps: Steps,
}

fn refuse<T>(method: &str, cause: &str) -> Result<T> {
    Err(Error::Unsupported(format!(
        "{method} cannot take this query: {cause}; use {}",
        Setting::Method.set_to(super::Method::Exact)
    )))
}

/// Refuses what no published method can do.
fn check_tree(plan: &Plan, method: &str) -> Result<()> {
    (0..plan.len()).try_for_each(|node| match plan.op(node) {
        Op::Branch { .. } | Op::Fixed(_) => {
            refuse(method, "it has a cycle, or links two variables by more than one plain atom")
        }
        Op::Any { .. } => refuse(method, "one of its conditions does not lead to the answer"),
        Op::Walk(_) | Op::Best(_) => refuse(method, "it has a path, a choice of relations or a condition on edges"),
        Op::Hop(hop) if hop.atom.known => refuse(method, "it does not use the graph's edges, which `known` asks for"),
        _ => Ok(()),
    })
}

/// The score of each of `count` entities at `node`, given those of the hops.
fn combine(
    plan: &Plan,
    node: NodeId,
    t_norm: TNorm,
    count: usize,
    hop: &mut dyn FnMut(NodeId) -> Vec<f32>,
) -> Vec<f32> {
    let mut fold = |parts: &[NodeId], start: f32, join: fn(TNorm, f32, f32) -> f32| {
        let parts = parts.iter().map(|&part| combine(plan, part, t_norm, count, hop));
        parts
            .reduce(|a, b| a.into_iter().zip(b).map(|(a, b)| join(t_norm, a, b)).collect())
            .unwrap_or_else(|| vec![start; count])
    };
    match plan.op(node) {
        Op::And(parts) => fold(parts, 1.0, TNorm::and),
        Op::Or(parts) => fold(parts, 0.0, TNorm::or),
        Op::Not(inner) => combine(plan, *inner, t_norm, count, hop).into_iter().map(|score| 1.0 - score).collect(),
        Op::Set(entities) => {
            let mut scores = vec![0.0; count];
            entities.iter().for_each(|entity| scores[entity.index()] = 1.0);
            scores
        }
        _ => hop(node),
    }
}

impl Solved<'_> {
    /// The bindings and truths that lead to `entity`; the caller knows the score.
    fn trace(&self, node: NodeId, entity: EntityId, derivation: &mut Derivation) {
        let Op::Hop(hop) = self.plan.op(node) else {
            return self.plan.op(node).inputs().into_iter().for_each(|input| self.trace(input, entity, derivation));
        };
        let steps = &self.steps[&node];
        let step = steps[entity.index().min(steps.len() - 1)];
        derivation.truths.push(AtomTruth { atom: hop.atom.index, truth: step.map_or(0.0, |step| step.truth) });
        if let Some(Step { source, .. }) = step {
            derivation.bindings.extend(hop.var.map(|var| Binding { var, value: source }));
            self.trace(hop.source, source, derivation);
        }
    }
}

impl Solver for Solved<'_> {
    fn above(&mut self, floor: f32) -> Scores {
        let mut scores = Scores::of_table(&self.scores);
        if floor > 0.0 {
            scores.retain(|scored| scored.score > floor);
        }
        scores
    }

    fn best(&mut self, count: usize, pool: Pool, lowest: f32) -> Found {
        let mut scores = self.above(lowest);
        scores.retain(|scored| pool.admits(scored.entity));
        if (1..scores.len()).contains(&count) {
            // Positive floats order as their bits do.
            let mut bits: Vec<u32> = scores.iter().map(|scored| scored.score.to_bits()).collect();
            let last = *bits.select_nth_unstable(scores.len() - count).1;
            scores.retain(|scored| scored.score.to_bits() >= last);
        }
        Found { scores, complete_above: None }
    }

    fn evidence(&mut self, entities: &[EntityId]) -> Vec<f64> {
        vec![0.0; entities.len()]
    }

    fn derivations(&mut self, entity: EntityId, _: f32, _: usize) -> Vec<Derivation> {
        let mut derivation = Derivation::bare(self.scores[entity.index()]);
        self.trace(self.plan.root, entity, &mut derivation);
        vec![derivation]
    }

    fn is_exact(&self) -> bool {
        false
    }
}
