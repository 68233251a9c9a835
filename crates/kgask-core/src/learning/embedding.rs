//! The vectors of a trained ComplEx model.

use std::sync::{Arc, OnceLock};

use kgask_compute::complex::{add_product, dot, norm};
use kgask_compute::{Cpu, CpuScan, Device, Entities, Packed, Row, Scan, Weights, Word};
use rayon::prelude::*;

use crate::Result;
use crate::base::error::ModelFault;
use crate::base::parallel::shared;
use crate::graph::{Array, Directed, EntityId, Graph, Triple};
use crate::learning::store::{Stored, Tensor};

/// A vector for each entity and for each direction of each relation.
#[derive(Clone)]
pub struct Embedding {
    pub(crate) cpu: Cpu,
    pub(crate) dim: usize,
    pub(crate) entities: Array<Word>,
    pub(crate) relations: Array<f32>,
    /// The entities before they were rounded, if they were trained elsewhere.
    exact_entities: Option<Array<f32>>,
    norms: OnceLock<Vec<f32>>,
    /// For each range, its entities as a matrix, once a solver has needed that.
    packed: Vec<OnceLock<Arc<Packed>>>,
}

impl Embedding {
    /// Takes over trained weights, in which the inverse of a symmetric relation is unused.
    pub fn new(cpu: Cpu, graph: &Graph, dim: usize, Weights { entities, mut relations }: Weights) -> Self {
        for (id, _) in graph.relations().filter(|(_, relation)| relation.symmetric) {
            let forward = 2 * dim * id.forward().index();
            relations.copy_within(forward..forward + 2 * dim, 2 * dim * id.backward().index());
        }
        Self::of_arrays(cpu, graph, dim, entities.into(), relations.into())
    }

    fn of_arrays(cpu: Cpu, graph: &Graph, dim: usize, entities: Array<Word>, relations: Array<f32>) -> Self {
        Self {
            cpu,
            dim,
            entities,
            relations,
            exact_entities: None,
            norms: OnceLock::new(),
            packed: vec![OnceLock::new(); graph.ranges.len()],
        }
    }

    pub(crate) fn with_exact_entities(self, vectors: Vec<f32>) -> Self {
        Self { exact_entities: Some(vectors.into()), ..self }
    }

    /// The tensors whose names start with `prefix`.
    pub(crate) fn read(stored: &Stored, prefix: &str, cpu: Cpu, graph: &Graph, dim: usize) -> Result<Self, ModelFault> {
        let numbers = graph.entity_count() * dim;
        let entities = stored.array(&format!("{prefix}entities"), numbers)?;
        let relations = stored.array(&format!("{prefix}relations"), 2 * graph.relations().len() * 2 * dim)?;
        let exact = format!("{prefix}entities.exact");
        let exact_entities = (stored.rows(&exact) > 0).then(|| stored.array(&exact, 2 * numbers)).transpose()?;
        Ok(Self { exact_entities, ..Self::of_arrays(cpu, graph, dim, entities, relations) })
    }

    pub(crate) fn tensors(&self, prefix: &str) -> Vec<Tensor<'_>> {
        let Self { dim, entities, relations, exact_entities, .. } = self;
        let halves = |name, vectors| {
            Tensor::flat(&format!("{prefix}{name}"), "F32", vectors).shaped([
                <[f32]>::len(vectors) / (2 * dim),
                2,
                *dim,
            ])
        };
        let mut tensors = vec![
            Tensor::flat(&format!("{prefix}entities"), "BF16", entities).shaped([entities.len() / dim, *dim, 2]),
            halves("relations", relations),
        ];
        tensors.extend(exact_entities.as_ref().map(|vectors| halves("entities.exact", vectors)));
        tensors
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
        match &self.exact_entities {
            Some(vectors) => vectors[2 * self.dim * entity.index()..][..2 * self.dim].to_vec(),
            None => self.table().vector(entity.0),
        }
    }

    /// The ComplEx score of one triple, from the vectors in full precision.
    pub fn score(&self, Triple { head, relation, tail }: Triple) -> f32 {
        let mut query = vec![0.0; 2 * self.dim];
        add_product(&self.entity(head), self.relation(relation.forward()), &mut query);
        dot(&query, &self.entity(tail))
    }

    /// A directed relation's real parts, then its imaginary parts.
    pub fn relation(&self, directed: Directed) -> &[f32] {
        &self.relations[2 * self.dim * directed.index()..][..2 * self.dim]
    }

    /// Whether no weight is NaN or infinite.
    pub(crate) fn is_finite(&self) -> bool {
        self.table().is_finite()
            && self.exact_entities.iter().chain([&self.relations]).all(|it| it.iter().all(|weight| weight.is_finite()))
    }

    /// The same for the vectors of some entities.
    pub(crate) fn are_finite(&self, entities: &[EntityId]) -> bool {
        entities.iter().all(|&entity| self.entity(entity).iter().all(|part| part.is_finite()))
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
        let cosines = entities.iter().zip(self.cosines(vector, entities));
        cosines.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(&entity, _)| entity)
    }

    /// The cosine of the angle between the vector and each of `entities`.
    pub(crate) fn cosines(&self, vector: &[f32], entities: &[EntityId]) -> Vec<f32> {
        let own_norm = norm(vector);
        let norms = shared(&self.norms, || {
            (0..self.entities.len() / self.dim)
                .into_par_iter()
                .map(|at| norm(&self.entity(EntityId(at as u32))))
                .collect()
        });
        let cosine = |(entity, dot): (&EntityId, f32)| dot / (own_norm * norms[entity.index()]).max(f32::MIN_POSITIVE);
        entities.iter().zip(self.dot(vector, entities)).map(cosine).collect()
    }

    /// Distinct entities, of which there must be some, packed for scoring.
    pub(crate) fn scan<'a>(&'a self, device: Device, candidates: &'a [EntityId]) -> Result<Box<dyn Scan + 'a>> {
        Ok(device.scan(self.table(), EntityId::raw(candidates))?)
    }

    /// The entities that `directed` reaches, packed only once for the CPU. That doubles their memory.
    pub(crate) fn kept_scan<'a>(&'a self, graph: &'a Graph, directed: Directed) -> CpuScan<'a> {
        let (table, ids) = (self.table(), EntityId::raw(graph.range(directed)));
        let pack = || CpuScan::new(self.cpu, table, ids).into_packed();
        CpuScan::repeat(table, ids, Arc::clone(shared(&self.packed[graph.range_index(directed)], pack)))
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
