//! The truth of edges: 1 for a known edge, else its calibrated probability.

use kgask_compute::{CpuScan, Maxima, Row, Scan, sigmoid};
use rayon::prelude::*;

use super::Model;
use crate::calibrate::MOST_LIKELY;
use crate::control::Result;
use crate::graph::{Directed, EntityId, RelationId, Split, Triple};

/// The possible heads of one directed relation, by their position in its inverse's range.
#[derive(Clone)]
pub(crate) struct End {
    pub(super) bias: Vec<f32>,
    /// No prediction from the entity is more likely than this.
    pub bound: Vec<f32>,
}

/// The positions of a head and a tail, with their probability.
type Pair = (u32, u32, f32);

const ABSENT: u32 = u32::MAX;
/// Scores below which a second thread costs more than it gains.
const CELLS_PER_TASK: usize = 1024;

/// One directed relation, ready to be scored. Entities are given by their *position* among its heads or its tails.
#[derive(Clone, Copy)]
pub(crate) struct Link<'a> {
    model: &'a Model,
    pub directed: Directed,
    pub heads: &'a [EntityId],
    pub tails: &'a [EntityId],
    pub head_end: &'a End,
    pub tail_end: &'a End,
    head_positions: &'a [u32],
    tail_positions: &'a [u32],
}

impl Model {
    pub(crate) fn link(&self, directed: Directed) -> Link<'_> {
        let graph = &self.graph;
        let end = |directed: Directed| {
            self.ends[directed.index()].get_or_init(|| {
                let bias = self.calibration.biases(graph, directed);
                let stored = self.index.bounds(directed);
                let bound =
                    (0..bias.len()).map(|at| stored.get(at).map_or(1.0, |&logit| sigmoid(logit)).min(MOST_LIKELY));
                End { bound: bound.collect(), bias }
            })
        };
        let positions = |directed: Directed| {
            self.positions[graph.range_index(directed)].get_or_init(|| {
                let mut positions = vec![ABSENT; graph.entity_count()];
                graph
                    .range(directed)
                    .iter()
                    .zip(0..)
                    .for_each(|(entity, position)| positions[entity.index()] = position);
                positions
            })
        };
        Link {
            model: self,
            directed,
            heads: graph.range(directed.inverse()),
            tails: graph.range(directed),
            head_end: end(directed),
            tail_end: end(directed.inverse()),
            head_positions: positions(directed.inverse()),
            tail_positions: positions(directed),
        }
    }

    /// Whether the splits up to `seen` hold the edge.
    pub fn is_known(&self, Triple { head, relation, tail }: Triple, seen: Split) -> bool {
        self.graph.row(relation.forward(), head).is_some_and(|row| row.contains(tail, seen))
    }

    /// The edges of a relation that are not among the splits up to `seen` and are more likely than `floor`, by head, a
    /// few heads at a time. A symmetric edge comes once. Only every `stride`-th head is taken.
    pub(crate) fn predictions(
        &self,
        relation: RelationId,
        floor: f32,
        seen: Split,
        stride: usize,
    ) -> impl Iterator<Item = Vec<(Triple, f32)>> {
        let (link, symmetric) = (self.link(relation.forward()), self.graph.relation(relation).symmetric);
        let promising = |end: &End, stride| -> Vec<u32> {
            (0..).zip(&end.bound).step_by(stride).filter(|it| *it.1 > floor).map(|it| it.0).collect()
        };
        let (heads, tails) = (promising(link.head_end, stride), promising(link.tail_end, 1));
        let ids: Vec<u32> = tails.iter().map(|&tail| link.tails[tail as usize].0).collect();
        let scan = (!ids.is_empty()).then(|| CpuScan::new(self.embedding.cpu, self.embedding.table(), &ids));
        // A low floor lets most pairs through, and they must fit in memory.
        let at_once = scan.as_ref().map_or(1, |scan| scan.rows_in_a_moment().min(64.max((floor * 1e5) as usize)));
        let packed = scan.map(CpuScan::into_packed);
        (0..heads.len()).step_by(at_once).map_while(move |first| {
            let (mut scan, some) = (
                CpuScan::repeat(self.embedding.table(), &ids, packed.clone()?),
                heads[first..].chunks(at_once).next()?,
            );
            let edge = |(head, tail, probability)| {
                (link.directed.triple(link.heads[head as usize], link.tails[tail as usize]), probability)
            };
            let above = link.above(&mut scan, [some, &tails], floor, seen, usize::MAX).expect("the CPU has no faults");
            let edges = above.1?.into_iter().map(edge);
            let mut found: Vec<(Triple, f32)> =
                edges.filter(|(triple, _)| !symmetric || triple.head <= triple.tail).collect();
            found.sort_by(|a, b| a.0.head.cmp(&b.0.head).then(b.1.total_cmp(&a.1)));
            Some(found)
        })
    }

    /// The probability that the model gives an edge, known or not; 0 for one that it never predicts.
    pub fn probability(&self, Triple { head, relation, tail }: Triple) -> f32 {
        let link = self.link(relation.forward());
        link.head_position(head)
            .zip(link.tail_position(tail))
            .map_or(0.0, |(head, tail)| link.probabilities(&[head], &[tail])[0])
    }
}

impl Link<'_> {
    #[inline]
    pub fn head_position(&self, entity: EntityId) -> Option<u32> {
        Some(self.head_positions[entity.index()]).filter(|&position| position != ABSENT)
    }

    #[inline]
    pub fn tail_position(&self, entity: EntityId) -> Option<u32> {
        Some(self.tail_positions[entity.index()]).filter(|&position| position != ABSENT)
    }

    /// Every prediction that is more likely than this is among the [`Link::likely`] ones.
    pub fn ceiling(&self) -> f32 {
        self.model.index.ceilings[self.directed.relation.index()]
    }

    /// The stored predictions from one head, the most likely first.
    #[inline]
    pub fn likely(&self, head: u32) -> impl Iterator<Item = (EntityId, f32)> {
        self.model.index.likely(self.directed, head)
    }

    /// Bounds on the logits between ascending `heads` and `tails`, which `scan` holds, leaving out the edges of the splits
    /// up to `seen`. With them come the pairs that are more likely than `floor`, unless there are more than `most`.
    pub(super) fn above(
        &self,
        scan: &mut dyn Scan,
        [heads, tails]: [&[u32]; 2],
        floor: f32,
        seen: Split,
        most: usize,
    ) -> Result<(Maxima, Option<Vec<Pair>>)> {
        let Model { graph, embedding, calibration, .. } = self.model;
        let row = |&head: &u32| {
            let head = self.heads[head as usize];
            Row {
                relation: calibration.relation(self.directed),
                ..embedding.row(graph, self.directed, head, graph.tails(self.directed, head, seen))
            }
        };
        let biases =
            |end: &End, positions: &[u32]| positions.iter().map(|&at| end.bias[at as usize]).collect::<Vec<_>>();
        let (rows, threshold) = (heads.iter().map(row).collect::<Vec<_>>(), (floor / (1.0 - floor)).ln());
        let mut maxima =
            scan.maxima(&rows, &biases(self.head_end, heads), &biases(self.tail_end, tails), threshold, most)?;
        let exact = |(&head, columns): (&u32, Vec<u32>)| {
            let own: Vec<u32> = columns.into_iter().map(|column| tails[column as usize]).collect();
            let scored = self.probabilities(&[head], &own).into_iter().zip(own);
            scored.filter(|it| it.0 > floor).map(move |(probability, tail)| (head, tail, probability))
        };
        let pairs = maxima.above.take().map(|above| heads.par_iter().zip(above).flat_map_iter(exact).collect());
        Ok((maxima, pairs))
    }

    /// The predicted probabilities as `[tail][head]`, for ascending `tails`. Known edges get no special value.
    pub fn probabilities(&self, heads: &[u32], tails: &[u32]) -> Vec<f32> {
        let Model { graph, embedding, calibration, .. } = self.model;
        let (table, relation) = (embedding.table(), calibration.relation(self.directed));
        let queries = embedding.cpu.queries(table, heads.iter().map(|&head| self.heads[head as usize].0), relation);
        let head_bias: Vec<f32> = heads.iter().map(|&head| self.head_end.bias[head as usize]).collect();
        let mut out = vec![0.0; heads.len() * tails.len()];
        let score = |(tails, out): (&[u32], &mut [f32])| {
            let ids: Vec<u32> = tails.iter().map(|&tail| self.tails[tail as usize].0).collect();
            let tail_bias: Vec<f32> = tails.iter().map(|&tail| self.tail_end.bias[tail as usize]).collect();
            embedding.cpu.scores(table, &queries, &ids, out);
            embedding.cpu.probabilities(out, &head_bias, &tail_bias, MOST_LIKELY);
        };
        if out.len() >= 2 * CELLS_PER_TASK {
            let per_task = (CELLS_PER_TASK / heads.len()).max(128);
            tails.par_chunks(per_task).zip(out.par_chunks_mut(per_task * heads.len())).for_each(score);
        } else if !out.is_empty() {
            score((tails, &mut out));
        }
        for (row, &head) in heads.iter().enumerate() {
            let excluded =
                graph.excluded(self.directed, self.heads[head as usize]).and_then(|own| self.tail_position(own));
            if let Some(Ok(column)) = excluded.map(|position| tails.binary_search(&position)) {
                out[column * heads.len() + row] = 0.0;
            }
        }
        out
    }
}
