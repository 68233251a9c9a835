//! Random weights and batches to check with.

use rand::RngExt;
use rand::seq::{IndexedRandom, index};
use rand_pcg::Pcg64Mcg;

use super::reference::Plain;
use crate::device::Result;
use crate::{Batch, Candidates, Device, Entities, Example, Part, Tables, Target, Trainer};

pub const RELATIONS: usize = 5;

pub fn subset(random: &mut Pcg64Mcg, of: usize, count: usize) -> Vec<u32> {
    let mut ids: Vec<u32> = index::sample(random, of, count).iter().map(|id| id as u32).collect();
    ids.sort_unstable();
    ids
}

pub fn random_weights(random: &mut Pcg64Mcg, dim: usize, rows: usize) -> Vec<f32> {
    let scale = 1.5 * (dim as f32).powf(-1.0 / 6.0);
    (0..2 * dim * rows).map(|_| random.random_range(-scale..scale)).collect()
}

/// A batch with its own memory.
pub struct Case {
    ids: Vec<u32>,
    bias: Vec<f32>,
    pub rows: Vec<OwnedExample>,
}

pub struct OwnedExample {
    head: u32,
    relation: u32,
    labels: Vec<u32>,
    share: f32,
}

impl Case {
    pub fn new(random: &mut Pcg64Mcg, entities: usize, candidates: usize, rows: usize, sampled: bool) -> Self {
        let ids = subset(random, entities, candidates);
        let row = |at| {
            // The first row is a hub.
            let count = if at == 0 { 300 } else { random.random_range(1..=3) };
            let labels = ids.sample(random, count).copied().collect();
            OwnedExample {
                head: random.random_range(0..entities as u32),
                relation: random.random_range(0..RELATIONS as u32),
                labels,
                share: random.random_range(0.2..1.0),
            }
        };
        let rows = (0..rows).map(row).collect();
        let bias = ids.iter().filter(|_| sampled).map(|id| 0.75 * (id % 3) as f32).collect();
        Self { ids, bias, rows }
    }

    pub fn with<T>(&self, work: impl FnOnce(Batch) -> T) -> T {
        let examples: Vec<Example> = (self.rows.iter())
            .map(|OwnedExample { head, relation, labels, share }| {
                let excluded = Some(*head).filter(|head| !labels.contains(head));
                Example { head: *head, relation: *relation, tails: Target { labels, share: *share, excluded } }
            })
            .collect();
        work(Batch { examples: &examples, candidates: Candidates { ids: &self.ids, bias: &self.bias }, thinning: None })
    }
}

pub fn tables(dim: usize, entities: usize) -> Tables {
    Tables { dim, entities, relations: RELATIONS }
}

pub fn trainer(device: Device, tables: Tables, random: &mut Pcg64Mcg) -> Result<Box<dyn Trainer>> {
    let (size, weights) = (2 * tables.dim, random_weights(random, tables.dim, tables.rows()));
    device.trainer(tables, &|row, vector| vector.copy_from_slice(&weights[size * row..][..size]))
}

/// A complex vector for each entity, then for each relation.
pub fn weights(trainer: &dyn Trainer, tables: Tables) -> Result<Vec<f32>> {
    let (entities, relations) = (trainer.state(Part::EntityWeights)?, trainer.state(Part::RelationWeights)?);
    Ok([tables.unpadded(&entities), tables.unpadded(&relations)].concat())
}

pub fn plain(dim: usize, entities: usize, weights: &[f32]) -> Plain {
    Plain { dim, entities, weights: weights.iter().map(|&weight| f64::from(weight)).collect() }
}

pub fn words(vectors: &[f32], dim: usize) -> Vec<u32> {
    vectors.chunks(2 * dim).flat_map(|row| (0..dim).map(move |k| Entities::word(row[k], row[dim + k]))).collect()
}

/// Stored entities and one relation, with the reference that holds the same numbers.
pub fn stored(random: &mut Pcg64Mcg, dim: usize, count: usize) -> (Vec<u32>, Vec<f32>, Plain) {
    let weights = random_weights(random, dim, count + 1);
    let (entities, relation) = weights.split_at(2 * dim * count);
    let words = words(entities, dim);
    let rounded: Vec<f32> = (0..count as u32)
        .flat_map(|id| Entities { words: &words, dim }.vector(id))
        .chain(relation.iter().copied())
        .collect();
    (words, relation.to_vec(), plain(dim, count, &rounded))
}
