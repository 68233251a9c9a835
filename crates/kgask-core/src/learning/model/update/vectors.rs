//! The entities' vectors while some of them are being fitted, and whole rows of their scores.

use std::sync::{Arc, OnceLock};

use kgask_compute::complex::add_conjugate_product;
use kgask_compute::{Cpu, CpuScan, Entities, Packed, Row, RowSoftmax, Weights, Word};
use rayon::prelude::*;

use crate::base::parallel::shared;
use crate::graph::{Directed, Edited, EntityId, Graph, Split};
use crate::learning::embedding::Embedding;

/// All possible edges from one entity by one relation, in the direction that the graph stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RowId {
    pub directed: Directed,
    pub head: EntityId,
}

pub(super) struct Vectors<'a> {
    /// It has the relations' vectors.
    pub old: &'a Embedding,
    words: Vec<Word>,
}

impl<'a> Vectors<'a> {
    /// The old vectors under their new numbers. A new entity's is zero.
    pub fn carried_over(old: &'a Embedding, edited: &Edited) -> Self {
        let dim = old.dim;
        let mut words = vec![0; edited.graph.entity_count() * dim];
        words.par_chunks_mut(dim).enumerate().with_min_len(1024).for_each(|(entity, words)| {
            if let Some(own) = edited.to_old.of(EntityId(entity as u32)) {
                words.copy_from_slice(&old.entities[own.index() * dim..][..dim]);
            }
        });
        Self { old, words }
    }

    pub fn into_embedding(self, graph: &Graph) -> Embedding {
        let Embedding { cpu, dim, relations, .. } = self.old;
        Embedding::new(*cpu, graph, *dim, Weights { entities: self.words, relations: relations.to_vec() })
    }

    pub fn table(&self) -> Entities<'_> {
        Entities { words: &self.words, dim: self.old.dim }
    }

    pub fn get(&self, entity: EntityId) -> Vec<f32> {
        self.table().vector(entity.0)
    }

    pub fn set(&mut self, entity: EntityId, vector: &[f32]) {
        let dim = self.old.dim;
        Entities::round(vector, &mut self.words[entity.index() * dim..][..dim]);
    }

    /// The gradient of an edge's score by the vector of its head.
    pub fn toward_tail(&self, directed: Directed, tail: &[f32]) -> Vec<f32> {
        let mut gradient = vec![0.0; tail.len()];
        add_conjugate_product(tail, self.old.relation(directed), &mut gradient);
        gradient
    }

    /// Calls `visit` with the place of each row and its raw scores.
    pub fn visit_rows<T: Send>(
        &self,
        graph: &Graph,
        rows: &[RowId],
        visit: impl Fn(usize, &mut [f32]) -> T + Sync,
    ) -> Vec<T> {
        Scorer::new(self.old.cpu, self.table(), graph).visit_rows(
            graph,
            rows,
            |directed| self.old.relation(directed),
            visit,
        )
    }

    /// The normalisers of each row, as calibration measures them.
    pub fn softmaxes(&self, graph: &Graph, learned: Split, rows: &[RowId]) -> Vec<RowSoftmax> {
        self.visit_rows(graph, rows, |at, scores| {
            let RowId { directed, head } = rows[at];
            let mut known = Vec::new();
            for tail in graph.tails(directed, head, learned) {
                if let Ok(place) = graph.range(directed).binary_search(tail) {
                    known.push(std::mem::replace(&mut scores[place], f32::NEG_INFINITY));
                }
            }
            RowSoftmax::new(turn_into_softmax(scores), &known, Vec::new())
        })
    }
}

/// Returns the log-sum-exp that the scores had.
pub(super) fn turn_into_softmax(scores: &mut [f32]) -> f32 {
    let most = scores.iter().copied().fold(f32::MIN, f32::max);
    let mut total = 0.0;
    for score in &mut *scores {
        *score = (*score - most).exp();
        total += *score;
    }
    let scale = if total > 0.0 { total.recip() } else { 0.0 };
    scores.iter_mut().for_each(|share| *share *= scale);
    most + total.ln()
}

/// Scores a few rows in full precision, and many rows against packed candidates, which is faster but rounds.
pub(super) struct Scorer<'a> {
    cpu: Cpu,
    pub table: Entities<'a>,
    /// For each range.
    packed: Vec<OnceLock<Arc<Packed>>>,
    /// Whether rounded scores are raised so far that none is too low.
    rounds_up: bool,
}

impl<'a> Scorer<'a> {
    pub fn new(cpu: Cpu, table: Entities<'a>, graph: &Graph) -> Self {
        Self { cpu, table, packed: vec![OnceLock::new(); graph.ranges.len()], rounds_up: false }
    }

    pub fn rounding_up(self) -> Self {
        Self { rounds_up: true, ..self }
    }

    /// Calls `visit` with the place of each query and its dot products with the `candidates`.
    pub fn visit<T: Send>(
        &self,
        count: usize,
        query: impl Fn(usize) -> Vec<f32> + Sync,
        candidates: &[EntityId],
        visit: impl Fn(usize, &mut [f32]) -> T + Sync,
    ) -> Vec<T> {
        /// So many queries share one pass through the candidates.
        const AT_ONCE: usize = 12;
        const CANDIDATES_PER_TASK: usize = 2048;
        let of_some = |places: Vec<usize>| {
            let queries: Vec<f32> = places.iter().flat_map(|&at| query(at)).collect();
            let mut scores = vec![0.0; places.len() * candidates.len()];
            let tasks = candidates
                .par_chunks(CANDIDATES_PER_TASK)
                .zip(scores.par_chunks_mut(CANDIDATES_PER_TASK * places.len()));
            tasks.for_each(|(some, scores)| self.cpu.scores(self.table, &queries, EntityId::raw(some), scores));
            let mut results = Vec::new();
            for (column, &at) in places.iter().enumerate() {
                let mut row: Vec<f32> = scores.chunks_exact(places.len()).map(|line| line[column]).collect();
                results.push(visit(at, &mut row));
            }
            results
        };
        (0..count).into_par_iter().chunks(AT_ONCE).flat_map_iter(of_some).collect()
    }

    /// The same for rows against their ranges, under the vector that `relation` gives. An excluded tail scores −∞.
    pub fn visit_rows<'r, T: Send>(
        &self,
        graph: &Graph,
        rows: &[RowId],
        relation: impl Fn(Directed) -> &'r [f32] + Sync,
        visit: impl Fn(usize, &mut [f32]) -> T + Sync,
    ) -> Vec<T> {
        /// For fewer rows than this, packing their candidates does not pay.
        const WORTH_PACKING: usize = 48;
        let range_of = |&at: &usize| graph.range_index(rows[at].directed);
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.sort_by_key(range_of);
        let mut results: Vec<(usize, T)> = Vec::new();
        for places in order.chunk_by(|a, b| range_of(a) == range_of(b)) {
            let range = graph.range(rows[places[0]].directed);
            if places.len() >= WORTH_PACKING && !range.is_empty() {
                let row = |&at: &usize| {
                    let RowId { directed, head } = rows[at];
                    let excluded = graph.excluded(directed, head).map(|entity| entity.0);
                    Row { head: head.0, relation: relation(directed), known: &[], excluded }
                };
                let own: Vec<Row> = places.iter().map(row).collect();
                let packed = &self.packed[range_of(&places[0])];
                results.extend(
                    self.visit_packed(packed, range, &own, |at, scores| (places[at], visit(places[at], scores))),
                );
                continue;
            }
            let query = |at: usize| self.table.query(rows[places[at]].head.0, relation(rows[places[at]].directed));
            results.extend(self.visit(places.len(), query, range, |at, scores| {
                let RowId { directed, head } = rows[places[at]];
                if let Some(Ok(place)) = graph.excluded(directed, head).map(|own| range.binary_search(&own)) {
                    scores[place] = f32::NEG_INFINITY;
                }
                (places[at], visit(places[at], scores))
            }));
        }
        results.sort_by_key(|&(at, _)| at);
        results.into_iter().map(|(_, result)| result).collect()
    }

    fn visit_packed<T: Send>(
        &self,
        packed: &OnceLock<Arc<Packed>>,
        range: &[EntityId],
        rows: &[Row],
        visit: impl Fn(usize, &mut [f32]) -> T + Sync,
    ) -> impl Iterator<Item = T> {
        let ids = EntityId::raw(range);
        let packed = shared(packed, || CpuScan::new(self.cpu, self.table, ids).into_packed());
        let scan = CpuScan::repeat(self.table, ids, Arc::clone(packed));
        let by_thread = scan.fold(rows, Vec::new, |results, at, scores| {
            if self.rounds_up {
                scores.iter_mut().zip(scan.errors(&rows[at])).for_each(|(score, error)| *score += error);
            }
            results.push(visit(at, scores));
        });
        by_thread.into_iter().flatten()
    }
}

/// A number in [0, 1) that looks random, and is the same whenever the entity is drawn for this relation.
pub(super) fn lot(directed: Directed, entity: EntityId) -> f32 {
    const GOLDEN: u32 = 0x9e37_79b9;
    // Steps of the golden ratio spread evenly, so a sample has about the size that it should.
    (entity.0.wrapping_add(7919 * directed.index() as u32).wrapping_mul(GOLDEN) >> 8) as f32 / (1 << 24) as f32
}
