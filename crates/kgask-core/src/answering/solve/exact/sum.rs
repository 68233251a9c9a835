//! The sum of the scores of an answer's proofs, where the solver itself takes their maximum.

use super::Evaluator;
use super::spread::BLOCK;
use crate::answering::query::{Hop, NodeId, Op, Var};
use crate::answering::solve::budget::cost;
use crate::graph::{Directed, EntityId, Split};
use crate::learning::calibrate::MOST_LIKELY;
use crate::learning::model::{Position, Reading};

/// A known edge counts 1, plus this much of its probability: among equal counts, the more plausible edges win.
const PLAUSIBILITY: f32 = 1e-4;
/// For ties, predicted edges do not count from the members of a set that is larger than this.
const LARGEST_SET_FOR_TIES: usize = 1024;
/// For all proofs, predicted edges count from this many of a variable's best predicted values.
const PREDICTED_VALUES: usize = 1024;

/// Which proofs are summed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Summed {
    /// Those made of known edges of the splits from this one on.
    KnownFrom(Split),
    /// Those whose predicted edges start at the query's own entities. That is cheap enough for every query, and the same
    /// however many answers are asked for.
    ForTies,
    /// Predicted edges also count from every known value of a variable, and from the best of its predicted values.
    All,
}

impl Evaluator<'_> {
    /// The sum for each of the ascending entities. A `not` counts with its score.
    pub fn sum_proofs(&mut self, entities: &[EntityId], summed: Summed) -> Vec<f64> {
        self.sum(self.plan.root, entities, summed)
    }

    fn sum(&mut self, node: NodeId, entities: &[EntityId], summed: Summed) -> Vec<f64> {
        self.budget.spend(cost::NODE + entities.len() * 2 * cost::ENTRY);
        match self.plan.op(node) {
            _ if entities.is_empty() => Vec::new(),
            Op::Set(members) => entities.iter().map(|it| f64::from(members.binary_search(it).is_ok())).collect(),
            Op::Fixed(var) => entities.iter().map(|&it| f64::from(it == self.fixed[var.0])).collect(),
            Op::Not(_) | Op::Any { .. } => self.scores_of(node, entities).into_iter().map(f64::from).collect(),
            Op::And(parts) => {
                let mut sums = vec![1.0; entities.len()];
                for &part in parts {
                    let open: Vec<usize> = (0..entities.len()).filter(|&at| sums[at] > 0.0).collect();
                    let factors = self.sum(part, &open.iter().map(|&at| entities[at]).collect::<Vec<_>>(), summed);
                    for (at, factor) in open.into_iter().zip(factors) {
                        sums[at] *= factor;
                    }
                }
                sums
            }
            Op::Or(parts) | Op::Best(parts) => {
                let mut sums = vec![0.0; entities.len()];
                for &part in parts {
                    add(&mut sums, self.sum(part, entities, summed));
                }
                sums
            }
            Op::Hop(hop) => self.sum_hop(hop, entities, summed),
            Op::Walk(walk) if self.plan.is_anchor(walk.source) && self.values(walk.source, 0.0).scores.len() == 1 => {
                self.scores_of(node, entities).into_iter().map(f64::from).collect()
            }
            // However many paths join two entities, they count as one proof.
            Op::Walk(walk) => {
                let sources: Vec<Vec<EntityId>> =
                    entities.iter().map(|&it| self.walked_back(walk, it).entities()).collect();
                let table = self.sum_table(walk.source, sources.iter().map(Vec::as_slice), summed);
                sources.iter().map(|own| own.iter().fold(0.0, |sum, source| sum + table[source.index()])).collect()
            }
            &Op::Branch { var, guide, body } => self.sum_branches(var, guide, body, entities, summed),
            // Such a plan is summed only to break ties. There it does no harm to count the few proofs that return to an entity.
            Op::Apart { body, .. } => self.sum(*body, entities, summed),
        }
    }

    fn sum_branches(
        &mut self,
        var: Var,
        guide: NodeId,
        body: NodeId,
        entities: &[EntityId],
        summed: Summed,
    ) -> Vec<f64> {
        let mut floor = MOST_LIKELY;
        if summed == Summed::All
            && let Some(&weakest) = self.counted_values(guide).last()
        {
            floor = floor.min(self.values(guide, MOST_LIKELY).scores.of(weakest).next_down());
        }
        let mut sums = vec![0.0; entities.len()];
        self.branch(var, guide, floor, |this, _| {
            add(&mut sums, this.sum(body, entities, summed));
            floor
        });
        sums
    }

    /// The known values at `node`, then the best of the others.
    fn counted_values(&mut self, node: NodeId) -> Vec<EntityId> {
        let count = self.values(node, MOST_LIKELY).above(MOST_LIKELY).len() + PREDICTED_VALUES;
        let best = self.best_values(node, count + 1, 0.0);
        self.has_dropped_values |= best.len() > count;
        best.iter().take(count).map(|value| value.entity).collect()
    }

    /// The sources from which predicted edges count, to so many entities.
    fn predicting_sources(&mut self, hop: &Hop, entities: usize, summed: Summed) -> Vec<EntityId> {
        match summed {
            _ if self.settings.reading(hop) == Reading::KnownOnly => Vec::new(),
            Summed::ForTies if self.plan.is_anchor(hop.source) => {
                let members = self.values(hop.source, 0.0);
                if members.scores.len() <= LARGEST_SET_FOR_TIES { members.scores.entities() } else { Vec::new() }
            }
            Summed::All => {
                let mut sources = self.counted_values(hop.source);
                // Half of what is left stays for the rest of the query.
                let tails = entities.min(self.truth.graph.range(hop.directed).len());
                let blocks = self.budget.left() as usize / 2 / cost::block(BLOCK, tails, self.truth.embedding().dim);
                self.has_dropped_values |= sources.len() > blocks * BLOCK;
                sources.truncate(blocks * BLOCK);
                sources
            }
            Summed::ForTies | Summed::KnownFrom(_) => Vec::new(),
        }
    }

    fn sum_hop(&mut self, hop: &Hop, entities: &[EntityId], summed: Summed) -> Vec<f64> {
        let predicting = self.predicting_sources(hop, entities.len(), summed);
        let (mut sums, weights);
        let anchors = self.plan.is_anchor(hop.source).then(|| self.values(hop.source, 0.0));
        if let Some(anchors) = anchors.filter(|anchors| anchors.scores.len() <= entities.len()) {
            (sums, weights) = (vec![0.0; entities.len()], vec![1.0; predicting.len()]);
            for anchor in anchors.scores.iter() {
                let tails = self.counted_tails(hop.directed, anchor.entity, summed);
                self.budget.spend(tails.len() * cost::LOOKUP / 2);
                for at in tails.iter().filter_map(|tail| entities.binary_search(tail).ok()) {
                    sums[at] += 1.0;
                }
            }
        } else {
            let (graph, seen) = (self.truth.graph, self.truth.seen);
            let mut row = graph.row_finder(hop.directed.inverse());
            let linked =
                |&entity: &EntityId| row(entity).map_or(&[][..], |row| row.between(summed.first_split(), seen));
            let rows: Vec<&[EntityId]> = entities.iter().map(linked).collect();
            let table = self.sum_table(hop.source, rows.iter().copied().chain([&predicting[..]]), summed);
            // An empty `sum` is −0, which would order below the 0 of the other path.
            sums = rows.iter().map(|row| row.iter().fold(0.0, |sum, source| sum + table[source.index()])).collect();
            weights = predicting.iter().map(|source| table[source.index()]).collect();
        }
        if !predicting.is_empty() {
            self.add_predicted(hop, &predicting, &weights, entities, &mut sums);
        }
        sums
    }

    fn counted_tails(&self, directed: Directed, head: EntityId, summed: Summed) -> &[EntityId] {
        self.truth.graph.row(directed, head).map_or(&[], |row| row.between(summed.first_split(), self.truth.seen))
    }

    /// A table with a place for every entity, and the sums at `node` of those in the `lists`.
    fn sum_table<'e>(&mut self, node: NodeId, lists: impl Iterator<Item = &'e [EntityId]>, summed: Summed) -> Vec<f64> {
        let graph = self.truth.graph;
        let (mut is_listed, mut table) = (vec![false; graph.entity_count()], vec![0.0; graph.entity_count()]);
        let mut listed = 0;
        for list in lists {
            listed += list.len();
            for entity in list {
                is_listed[entity.index()] = true;
            }
        }
        self.budget.spend(2 * graph.entity_count() + listed * cost::ENTRY);
        let entities: Vec<EntityId> = graph.entities().filter(|entity| is_listed[entity.index()]).collect();
        for (entity, sum) in entities.iter().zip(self.sum(node, &entities, summed)) {
            table[entity.index()] = sum;
        }
        table
    }

    /// Adds the truth of the edge from each source to each entity, times the source's weight.
    fn add_predicted(&self, hop: &Hop, sources: &[EntityId], weights: &[f64], entities: &[EntityId], sums: &mut [f64]) {
        let link = self.truth.link(hop.directed);
        let (places, tails): (Vec<usize>, Vec<Position>) =
            entities.iter().enumerate().filter_map(|(at, &entity)| Some((at, link.tail_position(entity)?))).unzip();
        let (heads, weights): (Vec<Position>, Vec<f64>) = sources
            .iter()
            .zip(weights)
            .filter_map(|(&source, &weight)| Some((link.head_position(source)?, weight)))
            .unzip();
        for (heads, weights) in heads.chunks(BLOCK).zip(weights.chunks(BLOCK)) {
            if !self.budget.affords(cost::block(heads.len(), tails.len(), self.truth.embedding().dim)) {
                return;
            }
            let mut truths = link.truths(self.settings.reading(hop), heads, &tails);
            for (row, &head) in heads.iter().enumerate() {
                let known = self.truth.graph.tails(hop.directed, link.head(head), self.truth.seen);
                self.budget.spend(known.len() * cost::LOOKUP / 2);
                for column in known.iter().filter_map(|&tail| tails.binary_search(&link.tail_position(tail)?).ok()) {
                    truths[column * heads.len() + row] *= PLAUSIBILITY;
                }
            }
            for (&at, truths) in places.iter().zip(truths.chunks_exact(heads.len())) {
                sums[at] += truths.iter().zip(weights).map(|(&truth, weight)| f64::from(truth) * weight).sum::<f64>();
            }
        }
    }
}

impl Summed {
    /// Known edges count from this split on.
    fn first_split(self) -> Split {
        if let Self::KnownFrom(first) = self { first } else { Split::Train }
    }
}

fn add(sums: &mut [f64], parts: Vec<f64>) {
    for (sum, part) in sums.iter_mut().zip(parts) {
        *sum += part;
    }
}
