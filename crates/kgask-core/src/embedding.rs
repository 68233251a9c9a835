//! The vectors of a trained ComplEx model.

use std::sync::OnceLock;

use kgask_compute::complex::norm;
use kgask_compute::{Cpu, Entities, Row, Scan, Weights, Word};
use rayon::prelude::*;

use crate::graph::{Array, Directed, EntityId, Graph};

/// A vector for each entity and for each direction of each relation.
#[derive(Clone)]
pub struct Embedding {
    pub(crate) cpu: Cpu,
    pub(crate) dim: usize,
    pub(crate) entities: Array<Word>,
    pub(crate) relations: Array<f32>,
    pub(crate) norms: OnceLock<Vec<f32>>,
}

impl Embedding {
    /// Takes over trained weights, in which the inverse of a symmetric relation is unused.
    pub fn new(cpu: Cpu, graph: &Graph, dim: usize, Weights { entities, mut relations }: Weights) -> Self {
        for (id, _) in graph.relations().filter(|(_, relation)| relation.symmetric) {
            let forward = 2 * dim * id.forward().index();
            relations.copy_within(forward..forward + 2 * dim, 2 * dim * id.backward().index());
        }
        Self { cpu, dim, entities: entities.into(), relations: relations.into(), norms: OnceLock::new() }
    }

    /// Complex numbers in a vector.
    pub fn dim(&self) -> usize {
        self.dim
    }

    pub(crate) fn table(&self) -> Entities<'_> {
        Entities { words: &self.entities, dim: self.dim }
    }

    /// An entity's real parts, then its imaginary parts.
    pub fn entity(&self, entity: EntityId) -> Vec<f32> {
        self.table().vector(entity.0)
    }

    /// A directed relation's real parts, then its imaginary parts.
    pub fn relation(&self, directed: Directed) -> &[f32] {
        &self.relations[2 * self.dim * directed.index()..][..2 * self.dim]
    }

    /// Whether no weight is NaN or infinite.
    pub(crate) fn is_finite(&self) -> bool {
        self.table().is_finite() && self.relations.iter().all(|weight| weight.is_finite())
    }

    /// The ComplEx scores Re Σ head·relation·conj(tail) of `tails`, for any complex vector `relation`.
    pub fn scores(&self, head: EntityId, relation: &[f32], tails: &[EntityId]) -> Vec<f32> {
        self.dot(&self.cpu.queries(self.table(), [head.0].into_iter(), relation), tails)
    }

    /// The dot product of one complex vector with each of `entities`.
    pub(crate) fn dot(&self, vector: &[f32], entities: &[EntityId]) -> Vec<f32> {
        let mut scores = vec![0.0; entities.len()];
        self.cpu.scores(self.table(), vector, EntityId::raw(entities), &mut scores);
        scores
    }

    /// The one of `entities` whose direction is closest to the vector's.
    pub(crate) fn nearest(&self, vector: &[f32], entities: &[EntityId]) -> Option<EntityId> {
        let norms = self.norms.get_or_init(|| {
            (0..self.entities.len() / self.dim)
                .into_par_iter()
                .map(|at| norm(&self.entity(EntityId(at as u32))))
                .collect()
        });
        let cosines = entities
            .iter()
            .zip(self.dot(vector, entities))
            .map(|(&entity, dot)| (entity, dot / norms[entity.index()].max(f32::MIN_POSITIVE)));
        cosines.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(entity, _)| entity)
    }

    /// Calls `visit` with each range, packed for scoring, and the directed relations that reach it.
    pub(crate) fn for_each_range(
        &self,
        graph: &Graph,
        directions: &[Directed],
        mut visit: impl FnMut(&Scan, &[Directed]),
    ) {
        let mut directions = directions.to_vec();
        directions.sort_by_key(|&directed| graph.range_index(directed));
        for sharing in directions.chunk_by(|&a, &b| graph.range_index(a) == graph.range_index(b)) {
            let range = graph.range(sharing[0]);
            if !range.is_empty() {
                visit(&Scan::new(self.cpu, self.table(), EntityId::raw(range)), sharing);
            }
        }
    }

    /// The row of scores from `head`, with `known` set aside.
    pub(crate) fn row<'a>(
        &'a self,
        graph: &Graph,
        directed: Directed,
        head: EntityId,
        known: &'a [EntityId],
    ) -> Row<'a> {
        let excluded = graph.excluded(directed, head).map(|entity| entity.0);
        Row { head: head.0, relation: self.relation(directed), known: EntityId::raw(known), excluded }
    }
}
