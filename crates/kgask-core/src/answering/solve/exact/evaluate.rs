//! The scores that each sort of node gives.

use super::demand::{Demand, Floor, floors_at, next_floor, raise};
use super::derive::Wanted;
use super::memo::{Values, Witness};
use super::spread::Spread;
use super::{Evaluator, Predicting};
use crate::answering::query::{Distinct, Hop, NodeId, Op, Var};
use crate::answering::solve::budget::cost;
use crate::answering::solve::{Binding, Scored, Scores, TNorm};
use crate::graph::EntityId;

/// A score that is computed from an edge's other end differs from the first by less than this factor.
const SAME_BUT_FOR_ROUNDING: f32 = 1.0 - 5e-5;

impl Evaluator<'_> {
    /// The scores at `node` that meet the demand.
    pub(super) fn evaluate(&mut self, node: NodeId, demand: Demand) -> Scores {
        // When the budget ends, a search of known edges goes on without its branches, since what it finds is still right.
        // A round of predictions is discarded instead.
        let goes_on = self.settings.predicting == Predicting::Never || self.budget.affords(0);
        if !goes_on || demand.lowest_floor() >= 1.0 {
            return Scores::default();
        }
        let scores = match self.plan.op(node) {
            _ if self.is_worth_a_table(node, demand) => {
                let values = self.values(node, 0.0);
                self.look_up(&values, demand)
            }
            Op::Set(members) => match demand {
                Demand::All { .. } => Scores::uniform(members.iter().copied(), 1.0),
                Demand::Only(floors) => {
                    let wanted = floors.iter().map(|own| own.entity);
                    demand.select(Scores::uniform(wanted.filter(|it| members.binary_search(it).is_ok()), 1.0))
                }
            },
            Op::Fixed(var) => demand.select(Scores::uniform([self.fixed[var.0]], 1.0)),
            Op::Hop(hop) => self.hop(node, hop, demand),
            Op::Walk(walk) => self.walk(node, walk, demand),
            Op::Best(parts) => {
                parts.iter().fold(Scores::default(), |best, &part| best.merged(self.evaluate(part, demand)))
            }
            Op::And(parts) => self.and(parts, demand),
            Op::Or(parts) => self.or(parts, demand),
            Op::Not(inner) => self.not(*inner, demand),
            Op::Any { source, .. } => {
                let score = self.best_values(*source, 1, demand.lowest_floor()).first().map_or(0.0, |best| best.score);
                demand.select(Scores::uniform(self.wanted(demand), score))
            }
            &Op::Branch { var, guide, body } => self.best_of_branches(node, var, guide, body, demand),
            Op::Apart { vars, body } => self.apart(vars, *body, demand),
        };
        let asked = if let Demand::Only(floors) = demand { floors.len() } else { 0 };
        self.budget.spend(cost::NODE + (2 * asked + scores.len()) * cost::ENTRY);
        scores
    }

    /// A hop over known edges that no fixed variable changes may be asked again for each value of one. Then it is
    /// cheaper to find all its entities once.
    fn is_worth_a_table(&mut self, node: NodeId, demand: Demand) -> bool {
        const QUESTIONS: usize = 8;
        let is_repeated = self.settings.predicting == Predicting::Never
            && matches!((demand, self.plan.op(node)), (Demand::Only(_), Op::Hop(_)))
            && !self.plan.reads_any(node);
        self.memos[node].questions += usize::from(is_repeated);
        is_repeated && self.memos[node].questions > QUESTIONS && !self.budget.was_cut()
    }

    /// The `values` that meet the demand.
    pub(super) fn look_up(&self, values: &Values, demand: Demand) -> Scores {
        let Demand::Only(floors) = demand else { return values.above(demand.lowest_floor()) };
        let count = self.truth.graph.entity_count();
        demand.select(
            floors.iter().map(|own| Scored { entity: own.entity, score: values.score(own.entity, count) }).collect(),
        )
    }

    fn wanted(&self, demand: Demand) -> Vec<EntityId> {
        match demand {
            Demand::All { .. } => {
                self.budget.spend(self.truth.graph.entity_count() * cost::ENTRY);
                self.truth.graph.entities().collect()
            }
            Demand::Only(floors) => floors.iter().map(|own| own.entity).collect(),
        }
    }

    /// The exact scores of ascending entities, however low.
    pub(super) fn scores_of(&mut self, node: NodeId, entities: &[EntityId]) -> Vec<f32> {
        let found = self.evaluate(node, Demand::Only(&floors_at(entities, 0.0)));
        entities.iter().copied().map(found.reader()).collect()
    }

    fn not(&mut self, inner: NodeId, demand: Demand) -> Scores {
        let (entities, cuts) = (self.wanted(demand), self.budget.cuts());
        let truths = self.scores_of(inner, &entities);
        // Under `not`, a truth that is too low would make the answer's score too high.
        if self.budget.cuts() > cuts {
            return Scores::default();
        }
        demand.select(
            entities.into_iter().zip(truths).map(|(entity, truth)| Scored { entity, score: 1.0 - truth }).collect(),
        )
    }

    /// Each part is asked only for the entities that the parts before it have left in the running.
    fn and(&mut self, parts: &[NodeId], demand: Demand) -> Scores {
        let (t_norm, lowest) = (self.settings.t_norm, demand.lowest_floor());
        let (uniform, varying) = parts.split_at(parts.partition_point(|&part| self.plan.is_uniform(part)));
        let mut factor = 1.0;
        for &part in uniform {
            let any = Floor { entity: EntityId(0), floor: t_norm.floor_beside(factor, lowest) };
            factor = t_norm.and(factor, self.evaluate(part, Demand::Only(&[any])).of(any.entity));
            if factor <= lowest {
                return Scores::default();
            }
        }
        let first = match varying.first() {
            Some(&first) => self.evaluate(first, demand),
            None => Scores::uniform(self.wanted(demand), 1.0),
        };
        let scaled = first.iter().map(|&own| Scored { score: t_norm.and(factor, own.score), ..own });
        let mut scores = demand.without_unwanted(demand.select(scaled.collect()));
        for &part in varying.iter().skip(1) {
            let mut floor = demand.reader();
            let needed =
                |&Scored { entity, score }: &Scored| Floor { entity, floor: t_norm.floor_beside(score, floor(entity)) };
            let floors: Vec<Floor> = scores.iter().map(needed).collect();
            let found = self.evaluate(part, Demand::Only(&floors));
            let mut before = scores.reader();
            let joined =
                found.iter().map(move |&own| Scored { score: t_norm.and(before(own.entity), own.score), ..own });
            scores = demand.select(joined.collect());
        }
        scores
    }

    /// Finds the entities that some part scores well, then completes their scores from the other parts.
    fn or(&mut self, parts: &[NodeId], demand: Demand) -> Scores {
        let t_norm = self.settings.t_norm;
        let share = |floor: f32| t_norm.floor_among(parts.len(), floor);
        let floors: Vec<Floor>;
        let each = match demand {
            Demand::All { floor, unwanted } => Demand::All { floor: share(floor), unwanted },
            Demand::Only(wanted) => {
                floors = wanted.iter().map(|&own| Floor { floor: share(own.floor), ..own }).collect();
                Demand::Only(&floors)
            }
        };
        let found: Vec<Scores> = parts.iter().map(|&part| self.evaluate(part, each)).collect();
        let greatest = demand.without_unwanted(found.iter().cloned().fold(Scores::default(), Scores::merged));
        self.budget.spend(parts.len() * greatest.len() * cost::ENTRY);
        if t_norm == TNorm::Godel {
            return greatest;
        }
        let mut scores: Vec<Scored> = greatest.iter().map(|&own| Scored { score: own.score.floor(), ..own }).collect();
        for (&part, found) in parts.iter().zip(found) {
            let mut unscored = Vec::new();
            let (mut floor, mut own_score) = (each.reader(), found.reader());
            for &Scored { entity, score } in greatest.iter() {
                if score < 1.0 && floor(entity) > 0.0 && own_score(entity) == 0.0 {
                    unscored.push(Floor { entity, floor: 0.0 });
                }
            }
            let late = self.evaluate(part, Demand::Only(&unscored));
            let mut late_score = late.reader();
            let mut own_score = found.reader();
            for Scored { entity, score } in &mut scores {
                *score = t_norm.or_of_probabilities(*score, own_score(*entity).max(late_score(*entity)));
            }
        }
        demand.select(scores.into_iter().collect())
    }

    fn hop(&mut self, node: NodeId, hop: &Hop, demand: Demand) -> Scores {
        /// Entities that are asked for however low they score would need every source. The sources above this usually
        /// lift them far enough that the weakest need never be found.
        const FIRST_STAGE: f32 = 0.02;
        let lowest = demand.lowest_floor();
        let is_capped = self.settings.beam.is_some() || self.settings.predicting != Predicting::FromAll;
        let mut floors = match demand {
            Demand::Only(floors) if lowest < FIRST_STAGE && !is_capped && !self.plan.is_anchor(hop.source) => {
                floors.to_vec()
            }
            _ => {
                let sources = self.values(hop.source, lowest).above(lowest);
                return self.spread(node, hop, &sources, demand);
            }
        };
        self.budget.spend(floors.len() * cost::LOOKUP);
        floors.retain(|own| self.truth.graph.fits(own.entity, hop.directed));
        let (mut best, mut ceiling, mut stage) = (Scores::default(), f32::INFINITY, FIRST_STAGE);
        while Demand::Only(&floors).lowest_floor() < ceiling && !self.budget.was_cut() {
            stage = stage.max(Demand::Only(&floors).lowest_floor());
            let mut sources = self.values(hop.source, stage).above(stage);
            sources.retain(|source| source.score <= ceiling);
            let found = self.spread(node, hop, &sources, Demand::Only(&floors));
            raise(&mut floors, &found);
            best = best.merged(found);
            (ceiling, stage) = (stage, next_floor(next_floor(stage)));
        }
        best
    }

    fn spread(&mut self, node: NodeId, hop: &Hop, sources: &Scores, demand: Demand) -> Scores {
        let Self { truth, budget, settings, .. } = *self;
        let spread =
            Spread { truth, budget, settings, directed: hop.directed, reading: settings.reading(hop), sources, demand };
        spread.scores(&mut self.memos[node].scanned)
    }

    fn best_of_branches(&mut self, node: NodeId, var: Var, guide: NodeId, body: NodeId, demand: Demand) -> Scores {
        let (mut best, mut pending) = (Scores::default(), Vec::new());
        // An entity that is asked for by name needs only the branches that beat its best so far.
        let mut floors = if let Demand::Only(floors) = demand { Some(floors.to_vec()) } else { None };
        self.branch(var, guide, demand.lowest_floor(), |this, value| {
            let found = demand.without_unwanted(this.evaluate(body, floors.as_deref().map_or(demand, Demand::Only)));
            this.budget.spend(found.len() * 4 * cost::ENTRY);
            this.record_witness(node, value, &found);
            if let Some(floors) = floors.as_mut().filter(|_| !found.is_empty()) {
                raise(floors, &found);
            }
            pending.extend_from_slice(&found);
            if pending.len() > best.len() {
                best = std::mem::take(&mut best).merged(Scores::best_of_each(std::mem::take(&mut pending)));
            }
            floors.as_deref().map_or(demand, Demand::Only).lowest_floor()
        });
        best.merged(Scores::best_of_each(pending))
    }

    /// Spares the proof of each answer a second search over all branches.
    fn record_witness(&mut self, node: NodeId, value: EntityId, found: &Scores) {
        if found.is_empty() || self.plan.reads_any(node) {
            return;
        }
        let witnesses = &mut self.memos[node].witnesses;
        witnesses.resize(self.truth.graph.entity_count(), None);
        for &Scored { entity, score } in found.iter() {
            if witnesses[entity.index()].is_none_or(|earlier| score > earlier.score) {
                witnesses[entity.index()] = Some(Witness { value, score });
            }
        }
    }

    /// The body's score bounds the true one. Few entities could be their own value of a variable, and for each of those
    /// a walk back through the body finds the best proof in which it is not.
    fn apart(&mut self, vars: &[Distinct], body: NodeId, demand: Demand) -> Scores {
        let relaxed = demand.without_unwanted(self.evaluate(body, demand));
        let (mut floor_of, lowest) = (demand.reader(), demand.lowest_floor());
        let mut scores = Vec::new();
        for &Scored { entity, mut score } in relaxed.iter() {
            if vars.iter().any(|distinct| self.could_be_own_value(distinct, body, entity, lowest)) {
                if !self.budget.affords(cost::NODE) {
                    continue;
                }
                let barred: Vec<Binding> = vars.iter().map(|it| Binding { var: it.var, value: entity }).collect();
                let wanted = Wanted {
                    floor: floor_of(entity) * SAME_BUT_FOR_ROUNDING,
                    barred: &barred,
                    ..Wanted::best(1, score)
                };
                let allowed = self.derive(body, entity, wanted)[0].score;
                if allowed < score * SAME_BUT_FOR_ROUNDING {
                    score = allowed;
                }
            }
            scores.push(Scored { entity, score });
        }
        demand.select(scores.into_iter().collect())
    }

    fn could_be_own_value(&mut self, distinct: &Distinct, body: NodeId, entity: EntityId, floor: f32) -> bool {
        let graph = self.truth.graph;
        self.budget.spend(cost::LOOKUP);
        match self.plan.op(body) {
            Op::Hop(last) if last.var == Some(distinct.var) => {
                graph.excluded(last.directed, entity).is_none()
                    || self.truth.is_known(last.directed.triple(entity, entity))
            }
            _ => {
                distinct.values.is_none_or(|node| self.values(node, floor).score(entity, graph.entity_count()) > floor)
            }
        }
    }
}
