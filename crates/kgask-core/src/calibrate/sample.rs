//! The rows' statistics, and the sample of edges and non-edges that calibration is fitted to.
//!
//! Nearly all pairs are hopeless non-edges, and the fit is decided by the few that score well. So non-edges are drawn
//! from each head's softmax, from each tail's softmax, from the loops, and uniformly. A drawn pair is weighted by one over
//! the number of times that these together draw it on average, which makes the sample stand for all pairs.

use rand::Rng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::fisher::Observation;
use super::{END, FEATURES};
use crate::control::{Observer, Result, Stream, rng};
use crate::embedding::Embedding;
use crate::graph::{Directed, EdgeRow, EntityId, Graph, RelationId, Split};

/// Roughly how many pairs are drawn from softmaxes, and at most how many held-out edges are used.
const DRAWS: f32 = 400_000.0;
const MOST_EDGES: usize = 200_000;
/// How far below the whole row's log-sum-exp that of its unknown tails may count.
const LOWEST_REST: f32 = -20.0;

#[derive(Clone, Copy, Default)]
struct Statistic {
    /// The log-sum-exp over the range, and the same without the training tails.
    all: f32,
    unknown: f32,
    draws: f32,
}

pub(super) struct RowStatistics {
    /// For each row of the graph's edges.
    rows: Vec<Statistic>,
    /// For each relation, the heads and tails drawn from softmaxes.
    drawn: Vec<Vec<(EntityId, EntityId)>>,
}

impl RowStatistics {
    pub fn measure(graph: &Graph, embedding: &Embedding, seed: u64, observer: &dyn Observer) -> Result<Self> {
        let directions: Vec<Directed> = graph.directions().collect();
        let trained = |directed: Directed| graph.rows(directed).filter(|row| !row.only(Split::Train).is_empty());
        let work = |directed: Directed| trained(directed).count() * graph.range(directed).len();
        let (total_work, mut work_done) = (directions.iter().copied().map(work).sum::<usize>(), 0);
        // Each relation has its own fit, so rare ones get more than their share of the draws.
        let roots: f32 = graph.relations().map(|(_, relation)| (relation.counts[0] as f32).sqrt()).sum();
        let draws_per_edge =
            |id: RelationId| (DRAWS / 2.0 / roots / (graph.relation(id).counts[0] as f32).sqrt()).min(8.0);

        let mut statistics = Self {
            rows: vec![Statistic::default(); graph.edges.row_count()],
            drawn: vec![Vec::new(); graph.relations().len()],
        };
        let mut random = rng(seed, Stream::Calibration, 0);
        embedding.for_each_range(graph, &directions, |scan, directions| {
            let all: Vec<_> =
                directions.iter().flat_map(|&directed| trained(directed).map(move |row| (directed, row))).collect();
            for some in all.chunks(scan.rows_in_a_moment()) {
                let rows: Vec<_> = some
                    .iter()
                    .map(|&(directed, row)| embedding.row(graph, directed, row.head, row.only(Split::Train)))
                    .collect();
                let draws: Vec<f32> = some
                    .iter()
                    .map(|(directed, row)| draws_per_edge(directed.relation) * row.only(Split::Train).len() as f32)
                    .collect();
                let offsets: Vec<f32> = some.iter().map(|_| random.random()).collect();
                for ((&(directed, row), softmax), draws) in
                    some.iter().zip(scan.softmaxes(&rows, &draws, &offsets)).zip(draws)
                {
                    statistics.rows[row.index] = Statistic { all: softmax.all, unknown: softmax.unknown, draws };
                    let triples = softmax.drawn.into_iter().map(|other| directed.triple(row.head, EntityId(other)));
                    statistics.drawn[directed.relation.index()]
                        .extend(triples.map(|triple| (triple.head, triple.tail)));
                    work_done += graph.range(directed).len();
                }
                observer.progress("calibrating", work_done as f64 / total_work as f64)?;
            }
            Ok(())
        })?;
        Ok(statistics)
    }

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
                    if let Some(Statistic { unknown, draws, .. }) =
                        row.map(|row| self.rows[row.index]).filter(|row| row.draws > 0.0)
                    {
                        rate += draws * (score - unknown).exp();
                    }
                }
                if symmetric {
                    features = std::array::from_fn(|at| features[at % END].midpoint(features[END + at % END]));
                }
                (features, if head != tail { rate } else { loop_rate + if symmetric { rate / 2.0 } else { rate } })
            };
            let predictable = |&(head, tail): &(EntityId, EntityId)| graph.excluded(id.forward(), head) != Some(tail);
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
