//! The exact solver, which with a cap on each variable's values is also the calibrated beam.
//!
//! Every node is evaluated against a *floor*: it returns the exact score of each entity above the floor, and may skip
//! any work that cannot reach it. As no conjunction exceeds its parts, a floor passes down the plan. The top N come from
//! lowering the floor until N answers stand above it.

mod demand;
mod derive;
mod evidence;
mod spread;

pub(crate) use evidence::Routes;

use self::demand::{Demand, best_by_entity, lower, merge, raised};
use self::spread::Spreader;
pub(super) use self::spread::no_data_rate;
use super::t_norm::SLACK;
use super::{Derivation, Pool, Scores, Solver, TNorm, entities_of, score_in, strongest};
use crate::calibrate::MOST_LIKELY;
use crate::control::Stop;
use crate::graph::{EntityId, Split};
use crate::model::Model;
use crate::query::{Hop, NodeId, Op, Plan, Query, Var};

/// Work, in scores computed, after which a search over branches stops predicting edges. At twice this it stops.
const WORK_LIMIT: usize = 200_000_000;
/// The work that trying one more value of a variable counts as.
const BRANCH_WORK: usize = 200;

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub t_norm: TNorm,
    /// The last split whose edges are known.
    pub seen: Split,
    /// How many of a variable's best values may start a predicted edge. With 0, a query is plain logic on the edges.
    pub predicted_rows: usize,
    /// How many of a variable's best values are kept at all.
    pub beam: Option<usize>,
}

impl Settings {
    pub fn known_only(seen: Split) -> Self {
        Self { t_norm: TNorm::Godel, seen, predicted_rows: 0, beam: None }
    }
}

pub(crate) struct Evaluator<'a> {
    model: &'a Model,
    plan: &'a Plan,
    stop: &'a Stop,
    settings: Settings,
    spreader: Spreader<'a>,
    /// The value of each variable that a branch has fixed.
    fixed: Vec<EntityId>,
    /// For each node that feeds a variable, the lowest floor so far and its scores above that.
    values: Vec<Option<(f32, Scores)>>,
    /// Branches that enclose the node being evaluated, and the work done inside any.
    depth: usize,
    branch_work: usize,
    /// Just under the score of the answer that is being derived: no edge of its best proof need be weaker.
    proof_floor: f32,
    exact: bool,
}

impl<'a> Evaluator<'a> {
    pub fn new(model: &'a Model, query: &'a Query, settings: Settings) -> Self {
        let (plan, fixed) = (&query.plan, vec![EntityId(0); query.variables.len()]);
        let spreader = Spreader::new(model, settings, &query.stop);
        Self {
            model,
            plan,
            stop: &query.stop,
            settings,
            spreader,
            fixed,
            values: vec![None; plan.len()],
            depth: 0,
            branch_work: 0,
            proof_floor: 0.0,
            exact: true,
        }
    }

    fn evaluate(&mut self, node: NodeId, demand: Demand) -> Scores {
        self.stop.unwind_if_raised();
        if demand.lowest_floor() >= 1.0 {
            return Vec::new();
        }
        match self.plan.op(node) {
            Op::Set(entities) => match demand {
                Demand::Only(floors) => demand.select(
                    floors.iter().map(|&(entity, _)| (entity, f32::from(entities.binary_search(&entity).is_ok()))),
                ),
                Demand::All { .. } => entities.iter().map(|&entity| (entity, 1.0)).collect(),
            },
            Op::Fixed(var) => demand.select([(self.fixed[var.0], 1.0)]),
            Op::Hop(hop) => self.hop(hop, demand),
            Op::And(parts) => self.and(parts, demand),
            Op::Or(parts) => self.or(parts, demand),
            Op::Not(inner) => {
                let entities = self.wanted(demand);
                let truths = self.scores_of(*inner, &entities);
                demand.select(entities.into_iter().zip(truths).map(|(entity, truth)| (entity, 1.0 - truth)))
            }
            Op::Any { source, .. } => {
                let score = self.best_values(*source, 1, demand.lowest_floor()).first().map_or(0.0, |best| best.1);
                demand.select(self.wanted(demand).into_iter().map(|entity| (entity, score)))
            }
            &Op::Branch { var, guide, body } => {
                let mut best = Vec::new();
                let mut pending = Vec::new();
                let mut floors = if let Demand::Only(floors) = demand { Some(floors.to_vec()) } else { None };
                self.branch(var, guide, demand.lowest_floor(), |this| {
                    let found = this.evaluate(body, floors.as_deref().map_or(demand, Demand::Only));
                    this.branch_work += found.len() + floors.as_ref().map_or(0, Vec::len);
                    if let Some(floors) = floors.as_mut().filter(|_| !found.is_empty()) {
                        *floors = raised(floors, &found);
                    }
                    pending.extend(found);
                    if pending.len() > best.len() {
                        best = merge(std::mem::take(&mut best), best_by_entity(std::mem::take(&mut pending)));
                    }
                    floors.as_deref().map_or(demand, Demand::Only).lowest_floor()
                });
                merge(best, best_by_entity(pending))
            }
        }
    }

    fn wanted(&self, demand: Demand) -> Vec<EntityId> {
        match demand {
            Demand::All { .. } => self.model.graph.entities().collect(),
            Demand::Only(floors) => entities_of(floors),
        }
    }

    /// The exact scores of ascending entities, however low.
    fn scores_of(&mut self, node: NodeId, entities: &[EntityId]) -> Vec<f32> {
        let floors: Scores = entities.iter().map(|&entity| (entity, 0.0)).collect();
        let mut found = self.evaluate(node, Demand::Only(&floors)).into_iter().peekable();
        entities.iter().map(|&entity| found.next_if(|next| next.0 == entity).map_or(0.0, |(_, score)| score)).collect()
    }

    /// Each part is asked only for the entities that the parts before it have left in the running.
    fn and(&mut self, parts: &[NodeId], demand: Demand) -> Scores {
        let t_norm = self.settings.t_norm;
        let (uniform, varying) = parts.split_at(parts.partition_point(|&part| self.plan.is_uniform(part)));
        let mut factor = 1.0;
        for &part in uniform {
            let floor = t_norm.floor_beside(factor, demand.lowest_floor());
            factor =
                t_norm.and(factor, score_in(&self.evaluate(part, Demand::Only(&[(EntityId(0), floor)])), EntityId(0)));
            if factor <= demand.lowest_floor() {
                return Vec::new();
            }
        }
        let first = match varying.first() {
            Some(&first) => self.evaluate(first, demand),
            None => self.wanted(demand).into_iter().map(|entity| (entity, 1.0)).collect(),
        };
        let mut scores = demand.select(first.into_iter().map(|(entity, score)| (entity, t_norm.and(factor, score))));
        if let Demand::All { unwanted, .. } = demand {
            scores.retain(|(entity, _)| unwanted.binary_search(entity).is_err());
        }
        for &part in varying.iter().skip(1) {
            let mut floor = demand.floors();
            let floors: Scores =
                scores.iter().map(|&(entity, score)| (entity, t_norm.floor_beside(score, floor(entity)))).collect();
            let mut before = scores.into_iter();
            let joined = self.evaluate(part, Demand::Only(&floors)).into_iter().map(|(entity, score)| {
                (
                    entity,
                    t_norm.and(before.find(|earlier| earlier.0 == entity).expect("only those were asked for").1, score),
                )
            });
            scores = demand.select(joined);
        }
        scores
    }

    /// Finds the entities that some part scores well, then completes their scores from the other parts.
    fn or(&mut self, parts: &[NodeId], demand: Demand) -> Scores {
        let t_norm = self.settings.t_norm;
        let share = |floor: f32| t_norm.floor_among(parts.len(), floor.min(1.0));
        let floors: Scores;
        let each = match demand {
            Demand::All { floor, unwanted } => Demand::All { floor: share(floor), unwanted },
            Demand::Only(wanted) => {
                floors = wanted.iter().map(|&(entity, floor)| (entity, share(floor))).collect();
                Demand::Only(&floors)
            }
        };
        let found: Vec<Scores> = parts.iter().map(|&part| self.evaluate(part, each)).collect();
        let greatest = found.iter().cloned().fold(Vec::new(), merge);
        if t_norm == TNorm::Godel {
            return greatest;
        }
        let mut scores: Scores = greatest.iter().map(|&(entity, score)| (entity, f32::from(score == 1.0))).collect();
        for (&part, found) in parts.iter().zip(found) {
            let mut floor = each.floors();
            let open = greatest
                .iter()
                .filter(|&&(entity, score)| score < 1.0 && floor(entity) > 0.0 && score_in(&found, entity) == 0.0);
            let open: Scores = open.map(|&(entity, _)| (entity, 0.0)).collect();
            let mut found = merge(self.evaluate(part, Demand::Only(&open)), found).into_iter().peekable();
            for (entity, score) in &mut scores {
                *score = found.next_if(|next| next.0 == *entity).map_or(*score, |(_, own)| t_norm.or(*score, own));
            }
        }
        demand.select(scores)
    }

    fn hop(&mut self, hop: &Hop, demand: Demand) -> Scores {
        // Entities that are asked for however low they score would need every source. The strongest sources usually
        // lift them far enough that the weakest need never be found.
        const FIRST_STAGE: f32 = 0.02;
        let capped = self.settings.beam.is_some() || self.settings.predicted_rows != usize::MAX;
        let Demand::Only(floors) = demand else { return self.hop_at_once(hop, demand) };
        if capped || self.plan.is_anchor(hop.source) || demand.lowest_floor() >= FIRST_STAGE {
            return self.hop_at_once(hop, demand);
        }
        let mut floors: Scores =
            floors.iter().copied().filter(|&(entity, _)| self.model.graph.fits(entity, hop.directed)).collect();
        let (mut best, mut ceiling, mut stage) = (Vec::new(), f32::INFINITY, FIRST_STAGE);
        while Demand::Only(&floors).lowest_floor() < ceiling {
            stage = stage.max(Demand::Only(&floors).lowest_floor());
            let mut sources = self.values_above(hop.source, stage);
            sources.retain(|&(_, score)| score <= ceiling);
            let found = self.spread(hop, &sources, Demand::Only(&floors));
            floors = raised(&floors, &found);
            (best, ceiling, stage) = (merge(best, found), stage, lower(lower(stage)));
        }
        best
    }

    fn hop_at_once(&mut self, hop: &Hop, demand: Demand) -> Scores {
        let sources = self.values_above(hop.source, demand.lowest_floor());
        self.spread(hop, &sources, demand)
    }

    fn spread(&mut self, hop: &Hop, sources: &[(EntityId, f32)], demand: Demand) -> Scores {
        let exhausted = self.depth > 0 && self.branch_work > WORK_LIMIT;
        let rows = if exhausted || hop.atom.known { 0 } else { self.settings.predicted_rows };
        self.exact &= !exhausted || self.settings.predicted_rows == 0;
        let (scores, work) = self.spreader.spread(hop.directed, hop.atom.negated, sources, rows, demand);
        self.branch_work += if self.depth > 0 { work } else { 0 };
        scores
    }

    /// The values of the variable that `node` feeds, of which a beam keeps only the best.
    fn values_above(&mut self, node: NodeId, floor: f32) -> Scores {
        if self.values[node].as_ref().is_none_or(|(lowest, _)| *lowest > floor) {
            let entry = match self.settings.beam.filter(|_| !self.plan.is_anchor(node)) {
                None => (floor, self.evaluate(node, Demand::above(floor))),
                Some(beam) => {
                    let found = self.deepen(
                        MOST_LIKELY,
                        floor,
                        |this, floor| this.evaluate(node, Demand::above(floor)),
                        |found| found.len() > beam,
                    );
                    let is_full = found.len() > beam;
                    self.exact &= !is_full;
                    let mut kept = strongest(found, beam);
                    kept.sort_unstable_by_key(|entry| entry.0);
                    (if is_full { 0.0 } else { floor }, kept)
                }
            };
            self.values[node] = Some(entry);
        }
        self.values[node]
            .iter()
            .flat_map(|(_, scores)| scores.iter())
            .copied()
            .filter(|&(_, score)| score > floor)
            .collect()
    }

    /// The floor at which a node's values cost nothing more to get.
    fn free_floor(&self, node: NodeId) -> f32 {
        if self.plan.is_anchor(node) {
            0.0
        } else {
            self.values[node].as_ref().map_or(MOST_LIKELY, |(floor, _)| *floor)
        }
    }

    /// The best `count` values above `floor`, best first.
    fn best_values(&mut self, node: NodeId, count: usize, floor: f32) -> Scores {
        let found = self.deepen(
            self.free_floor(node),
            floor,
            |this, floor| this.values_above(node, floor),
            |found| found.len() >= count,
        );
        strongest(found, count)
    }

    /// Calls `find` with falling floors, from `first` to `last`, until it finds `enough`.
    fn deepen(
        &mut self,
        first: f32,
        last: f32,
        mut find: impl FnMut(&mut Self, f32) -> Scores,
        enough: impl Fn(&Scores) -> bool,
    ) -> Scores {
        let mut floor = if self.settings.predicted_rows == 0 { last } else { first.max(last) };
        loop {
            let found = find(self, floor);
            if floor <= last || enough(&found) {
                return found;
            }
            floor = if self.branch_work > WORK_LIMIT { last } else { lower(floor).max(last) };
        }
    }

    /// Fixes `var` to each of its values in turn, best first, while they can exceed the floor that `visit` returns.
    fn branch(&mut self, var: Var, guide: NodeId, mut floor: f32, mut visit: impl FnMut(&mut Self) -> f32) {
        let values = strongest(self.values_above(guide, floor * SLACK), usize::MAX);
        self.depth += 1;
        for (entity, bound) in values {
            if bound <= floor * SLACK || floor >= 1.0 {
                break;
            }
            if self.branch_work > 2 * WORK_LIMIT {
                self.exact = false;
                break;
            }
            self.branch_work += BRANCH_WORK;
            self.fix(var, entity);
            floor = visit(self);
        }
        self.depth -= 1;
    }

    /// At most how many entities `node` can score above 0, or `most` if that is fewer.
    fn possible_answers(&self, node: NodeId, most: usize) -> usize {
        let graph = &self.model.graph;
        match self.plan.op(node) {
            Op::Hop(hop) if graph.range(hop.directed).len() < most => {
                most.min(graph.fitting(&[hop.directed], &[]).len())
            }
            Op::Set(entities) => most.min(entities.len()),
            Op::And(parts) => parts.iter().fold(most, |most, &part| self.possible_answers(part, most)),
            _ => most,
        }
    }

    fn fix(&mut self, var: Var, entity: EntityId) {
        self.fixed[var.0] = entity;
        for node in (0..self.plan.len()).filter(|&node| self.plan.reads(node, var)) {
            self.values[node] = None;
        }
    }
}

impl Solver for Evaluator<'_> {
    fn above(&mut self, floor: f32) -> Scores {
        self.evaluate(self.plan.root, Demand::above(floor))
    }

    fn best(&mut self, count: usize, pool: Pool) -> Scores {
        let find = |this: &mut Self, floor: f32| match pool {
            Pool::Only(entities) => this.evaluate(
                this.plan.root,
                Demand::Only(&entities.iter().map(|&entity| (entity, floor)).collect::<Scores>()),
            ),
            Pool::AllBut(unwanted) => {
                let mut found = this.evaluate(this.plan.root, Demand::All { floor, unwanted });
                found.retain(|&(entity, _)| pool.admits(entity));
                found
            }
        };
        let (count, first) = match pool {
            Pool::Only(entities) => (count.min(entities.len()), MOST_LIKELY),
            Pool::AllBut([]) => (count, MOST_LIKELY),
            // What is left out is the known answers, so nothing will score 1.
            Pool::AllBut(known) => (
                self.possible_answers(self.plan.root, known.len().saturating_add(count)).saturating_sub(known.len()),
                lower(MOST_LIKELY),
            ),
        };
        self.deepen(first, 0.0, find, |found| found.len() >= count)
    }

    fn evidence(&mut self, entities: &[EntityId]) -> Vec<f64> {
        self.sum_proofs(entities, Routes::TIE_BREAK)
    }

    fn derivations(&mut self, entity: EntityId, score: f32, count: usize) -> Vec<Derivation> {
        (self.branch_work, self.proof_floor) = (0, (score * 0.9999).min(MOST_LIKELY));
        self.derive(self.plan.root, entity, count)
    }

    fn is_exact(&self) -> bool {
        self.exact
    }

    fn renew(&mut self) {
        self.branch_work = 0;
    }
}
