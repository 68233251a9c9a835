//! The sample of edges and non-edges that calibration is fitted to.
//!
//! Nearly all pairs are hopeless non-edges, and the fit is decided by the few that score well. So non-edges are drawn
//! from each head's softmax, from each tail's softmax, from the loops, and uniformly. A drawn pair is weighted by one over
//! the number of times that these together draw it on average, which makes the sample stand for all pairs.
//! Where kinds are sampled, the fit is to the pairs that one of their ends could have drawn.

use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::fisher::Observation;
use super::rows::{RowStatistics, Statistic};
use super::{END, FEATURES};
use crate::control::{Stream, rng};
use crate::embedding::Embedding;
use crate::graph::{EdgeRow, EntityId, Graph, RelationId, Split};

/// At most how many held-out edges are used.
const MOST_EDGES: usize = 200_000;
/// How far below the whole row's log-sum-exp that of its unknown tails may count.
const LOWEST_REST: f32 = -20.0;

impl RowStatistics {
    /// `[score, L, L' − L, ln(1 + degree), degree = 0, 1]` for one end of an edge.
    pub fn features(&self, row: Option<EdgeRow>, score: f32) -> [f32; END] {
        match row.map(|row| (self.rows[row.index], row.only(Split::Train).len())) {
            None | Some((_, 0)) => [score, 0.0, 0.0, 0.0, 1.0, 1.0],
            Some((Statistic { all, unknown, .. }, degree)) => {
                [score, all, (unknown - all).max(LOWEST_REST), (degree as f32).ln_1p(), 0.0, 1.0]
            }
        }
    }

    /// For each relation, its held-out edges and its sample of non-edges.
    pub fn observations(&self, graph: &Graph, embedding: &Embedding, seed: u64) -> Vec<Vec<Observation>> {
        let most_per_relation = (MOST_EDGES / graph.relations().len()).max(2000);
        let of_relation = |(id, drawn): (usize, &Vec<(EntityId, EntityId)>)| {
            let (id, mut random) = (RelationId(id as u32), rng(seed, Stream::Calibration, 1 + id));
            let (heads, tails, symmetric) =
                (graph.range(id.backward()), graph.range(id.forward()), graph.relation(id).symmetric);
            let uniform: Vec<_> = (0..drawn.len().div_ceil(4))
                .filter_map(|_| Some((*heads.choose(&mut random)?, *tails.choose(&mut random)?)))
                .collect();
            // A symmetric relation's pairs are unordered, so each can be drawn in two orders.
            let uniform_rate =
                uniform.len() as f32 * if symmetric { 2.0 } else { 1.0 } / (heads.len() as f32 * tails.len() as f32);

            // Where loops are predicted, they score high for entities with no edge too, which no softmax draws from.
            let loops: Vec<_> = heads
                .iter()
                .filter(|it| graph.relation(id).self_loops && tails.binary_search(it).is_ok())
                .map(|&it| (it, it))
                .collect();
            let drawn_loops: Vec<_> = loops.choose_multiple(&mut random, most_per_relation).copied().collect();
            let loop_rate = drawn_loops.len() as f32 / loops.len() as f32;

            let observe = |head: EntityId, tail: EntityId| {
                let (mut features, mut rate) = ([0.0; FEATURES], uniform_rate);
                for (end, (directed, from, to)) in
                    features.chunks_mut(END).zip([(id.forward(), head, tail), (id.backward(), tail, head)])
                {
                    let (row, score) =
                        (graph.row(directed, from), embedding.scores(from, embedding.relation(directed), &[to])[0]);
                    end.copy_from_slice(&self.features(row, score));
                    if let Some(Statistic { drawn_from, draws, .. }) = row
                        .map(|row| self.rows[row.index])
                        .filter(|row| row.draws > 0.0 && self.can_draw(graph, directed, to))
                    {
                        rate += draws * (score - drawn_from).exp();
                    }
                }
                if symmetric {
                    features = std::array::from_fn(|at| features[at % END].midpoint(features[END + at % END]));
                }
                (features, if head != tail { rate } else { loop_rate + if symmetric { rate / 2.0 } else { rate } })
            };
            let predictable = |&(head, tail): &(EntityId, EntityId)| {
                graph.excluded(id.forward(), head) != Some(tail)
                    && (self.can_draw(graph, id.forward(), tail) || self.can_draw(graph, id.backward(), head))
            };
            let non_edges =
                drawn.par_iter().chain(&uniform).chain(&drawn_loops).copied().filter(predictable).filter_map(
                    |(head, tail)| {
                        let is_edge = graph.row(id.forward(), head).is_some_and(|row| row.contains(tail, Split::Valid));
                        (!is_edge).then(|| observe(head, tail)).map(|(features, rate)| Observation {
                            features,
                            held_out: false,
                            weight: rate.recip(),
                        })
                    },
                );

            let held_out: Vec<_> = (graph.rows(id.forward()))
                .flat_map(|row| row.only(Split::Valid).iter().map(move |&tail| (row.head, tail)))
                .filter(|&(head, tail)| {
                    (!symmetric || head <= tail)
                        && heads.binary_search(&head).is_ok()
                        && tails.binary_search(&tail).is_ok()
                })
                .filter(predictable)
                .collect();
            let used: Vec<_> = held_out.choose_multiple(&mut random, most_per_relation).collect();
            let weight = held_out.len() as f32 / used.len() as f32;
            let edges = used.into_par_iter().map(|&(head, tail)| Observation {
                features: observe(head, tail).0,
                held_out: true,
                weight,
            });
            non_edges.chain(edges).collect()
        };
        self.drawn.par_iter().enumerate().map(of_relation).collect()
    }
}
