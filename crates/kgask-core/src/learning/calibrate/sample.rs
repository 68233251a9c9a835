//! The sample of edges and non-edges that calibration is fitted to.
//!
//! Nearly all pairs are hopeless non-edges, and the fit is decided by the few that score well. So non-edges are drawn
//! from each head's softmax, from each tail's softmax, from the loops, and uniformly. A drawn pair is weighted by one over
//! the number of times that these together draw it on average, which makes the sample stand for all pairs.
//! Where kinds are sampled, the fit is to the pairs that one of their ends could have drawn.

use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::logistic::{Observation, Sample};
use super::missing::predictable_validation_edges;
use super::{Missing, RowStatistics, Terms};
use crate::base::random::{Rng, Stream, rng};
use crate::graph::{Directed, EntityId, Graph, Pair, RelationId, Split};
use crate::learning::embedding::Embedding;

/// At most how many held-out edges are used in all, though each relation may always use the second number.
const MOST_EDGES: usize = 200_000;
const EDGES_PER_RELATION: usize = 2000;
/// One pair is drawn uniformly for this many from softmaxes.
const DRAWS_PER_UNIFORM: usize = 4;

impl RowStatistics {
    /// For each relation, its validation edges and its sample of non-edges.
    pub fn samples(&self, graph: &Graph, embedding: &Embedding, missing: &[Missing], seed: u64) -> Vec<Sample> {
        let of_relation = |(at, missing): (usize, &Missing)| {
            let sampler = Sampler { statistics: self, graph, embedding, id: RelationId(at as u32) };
            let mut random = rng(seed, Stream::Calibration, 1 + at);
            let mut observations = sampler.non_edges(&mut random);
            observations.extend(sampler.held_out_edges(&mut random));
            Sample { observations, labelling: missing.labelling() }
        };
        missing.par_iter().enumerate().map(of_relation).collect()
    }
}

struct Sampler<'a> {
    statistics: &'a RowStatistics,
    graph: &'a Graph,
    embedding: &'a Embedding,
    id: RelationId,
}

/// A pair as one of its ends sees it, or both.
struct Seen<T> {
    terms: T,
    /// How often softmaxes draw it on average.
    draws: f32,
}

impl Sampler<'_> {
    fn most_edges(&self) -> usize {
        (MOST_EDGES / self.graph.relations().len()).max(EDGES_PER_RELATION)
    }

    fn held_out_edges(&self, random: &mut Rng) -> Vec<Observation> {
        let all: Vec<Pair> = predictable_validation_edges(self.graph, self.id).filter(|&it| self.covers(it)).collect();
        let used: Vec<Pair> = all.sample(random, self.most_edges()).copied().collect();
        let weight = all.len() as f32 / used.len() as f32;
        used.par_iter().map(|&pair| Observation { features: self.see(pair).terms, is_labelled: true, weight }).collect()
    }

    fn non_edges(&self, random: &mut Rng) -> Vec<Observation> {
        let (graph, id) = (self.graph, self.id);
        let (heads, tails, relation) = (graph.range(id.backward()), graph.range(id.forward()), graph.relation(id));
        let mut pairs = self.statistics.drawn[id.index()].clone();

        let uniform = pairs.len().div_ceil(DRAWS_PER_UNIFORM);
        for _ in 0..uniform {
            if let (Some(&head), Some(&tail)) = (heads.choose(random), tails.choose(random)) {
                pairs.push(Pair { head, tail });
            }
        }
        // A symmetric relation's pairs are unordered, so each but a loop can be drawn in two orders.
        let orders = if relation.symmetric { 2.0 } else { 1.0 };
        let uniform_draws = orders * uniform as f32 / (heads.len() as f32 * tails.len() as f32);

        // Where loops are predicted, they score high for entities with no edge too, which no softmax draws from.
        let loops = heads.iter().map(|&it| Pair { head: it, tail: it });
        let loops: Vec<Pair> = loops.filter(|&it| relation.self_loops && graph.can_predict(id, it)).collect();
        pairs.extend(loops.sample(random, self.most_edges()));
        let loop_draws = (self.most_edges() as f32 / loops.len() as f32).min(1.0);

        let is_non_edge = |&Pair { head, tail }: &Pair| {
            graph.excluded(id.forward(), head) != Some(tail)
                && !graph.row(id.forward(), head).is_some_and(|row| row.contains(tail, Split::Valid))
        };
        let observe = |pair: Pair| {
            let seen = self.see(pair);
            let draws = uniform_draws + seen.draws;
            let draws = if pair.head == pair.tail { loop_draws + draws / orders } else { draws };
            Observation { features: seen.terms, is_labelled: false, weight: draws.recip() }
        };
        pairs.into_par_iter().filter(|pair| is_non_edge(pair) && self.covers(*pair)).map(observe).collect()
    }

    /// Whether the sample stands for this pair.
    fn covers(&self, Pair { head, tail }: Pair) -> bool {
        self.statistics.can_draw(self.graph, self.id.forward(), tail)
            || self.statistics.can_draw(self.graph, self.id.backward(), head)
    }

    /// The terms of the head, then those of the tail.
    fn see(&self, Pair { head, tail }: Pair) -> Seen<Vec<f32>> {
        let (first, second) =
            (self.see_from(self.id.forward(), head, tail), self.see_from(self.id.backward(), tail, head));
        let ends = match self.graph.relation(self.id).symmetric {
            true => [first.terms.mean(second.terms); 2],
            false => [first.terms, second.terms],
        };
        Seen { terms: ends.map(Terms::to_array).concat(), draws: first.draws + second.draws }
    }

    fn see_from(&self, directed: Directed, from: EntityId, to: EntityId) -> Seen<Terms> {
        let row = self.graph.row(directed, from);
        let score = self.embedding.scores(from, self.embedding.relation(directed), &[to])[0];
        let draws = match row.map(|row| self.statistics.rows[row.index]) {
            Some(row) if row.draws > 0.0 && self.statistics.can_draw(self.graph, directed, to) => {
                row.draws * (score - row.drawn_from).exp()
            }
            _ => 0.0,
        };
        Seen { terms: self.statistics.terms(row, score), draws }
    }
}
