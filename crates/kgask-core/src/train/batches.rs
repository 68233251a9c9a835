//! How each recipe cuts an epoch into batches. Both give each direction of each triple a weight of 1 an epoch.

use std::borrow::Cow;

use kgask_compute::{Batch, Candidates, Example, Largest, Target};
use rand::seq::{SliceRandom, index};

use super::Recipe;
use crate::control::{Result, Rng};
use crate::graph::{Directed, EntityId, Graph, Split};

const PAPER_BATCH: usize = 200;
const FULL_BATCH: usize = 512;
/// A sampled batch brings its own tails as candidates, so a smaller one costs less for each row.
const SAMPLED_BATCH: usize = 256;
/// A row is visited once for each so many of its tails.
const TAILS_PER_VISIT: usize = 32;
/// The tails that one visit takes at most. Taking them all would cost a hub the square of its degree.
const MOST_TAILS: usize = 256;
/// In a sampled kind that is larger than this, a batch's visits share few tails, so each tail taken is one more candidate
/// for all of them. There, each tail is taken once an epoch.
const VAST_KIND: usize = 1 << 16;

/// One softmax: a head, a relation and some of their tails.
#[derive(Clone, Copy)]
struct Visit<'a> {
    head: EntityId,
    directed: Directed,
    /// The visit takes every `stride`-th of these.
    tails: &'a [EntityId],
    stride: u32,
    /// The weight of each tail taken: one over the number of visits that take it.
    share: f32,
}

impl Visit<'_> {
    fn tail_count(&self) -> usize {
        self.tails.len().div_ceil(self.stride as usize)
    }
}

/// Visits that have the same candidates.
struct Block<'a> {
    candidates: Cow<'a, [EntityId]>,
    visits: Vec<Visit<'a>>,
    batch_size: usize,
    /// How many candidates to sample, if not all are taken.
    sample: Option<usize>,
}

impl Block<'_> {
    fn most_tails(&self) -> usize {
        if self.sample.is_some() && self.candidates.len() > VAST_KIND { TAILS_PER_VISIT } else { MOST_TAILS }
    }
}

pub(super) struct Batches<'a> {
    graph: &'a Graph,
    recipe: Recipe,
    blocks: Vec<Block<'a>>,
}

impl<'a> Batches<'a> {
    /// With `negatives` above 0, the grouped recipe samples that many entities of any kind more than twice as large.
    pub fn new(graph: &'a Graph, recipe: Recipe, negatives: usize) -> Self {
        let rows = graph
            .directions()
            .flat_map(|directed| graph.rows(directed).map(move |row| (row.head, directed, row.only(Split::Train))));
        let blocks = match recipe {
            Recipe::Paper => {
                let triples = rows.flat_map(|(head, directed, tails)| {
                    tails.chunks(1).map(move |tails| Visit { head, directed, tails, stride: 1, share: 1.0 })
                });
                vec![Block {
                    candidates: graph.entities().collect(),
                    visits: triples.collect(),
                    batch_size: PAPER_BATCH,
                    sample: None,
                }]
            }
            Recipe::Grouped => {
                let block = |candidates: &'a [EntityId]| {
                    let sample = Some(negatives).filter(|&negatives| negatives > 0 && candidates.len() / 2 > negatives);
                    Block {
                        candidates: candidates.into(),
                        visits: Vec::new(),
                        batch_size: sample.map_or(FULL_BATCH, |_| SAMPLED_BATCH),
                        sample,
                    }
                };
                let mut blocks: Vec<Block> =
                    (0..graph.ranges.len()).map(|range| block(graph.ranges.get(range))).collect();
                for (head, directed, tails) in rows {
                    let block = &mut blocks[graph.range_index(directed)];
                    let (visits, stride) =
                        (tails.len().div_ceil(TAILS_PER_VISIT), tails.len().div_ceil(block.most_tails()));
                    block.visits.extend((0..visits).map(|visit| {
                        let first = visit % stride;
                        let share = 1.0 / (visits - first).div_ceil(stride) as f32;
                        Visit { head, directed, tails: &tails[first..], stride: stride as u32, share }
                    }));
                }
                blocks.retain(|block| !block.visits.is_empty());
                blocks
            }
        };
        Self { graph, recipe, blocks }
    }

    /// Batches in an epoch.
    pub fn count(&self) -> usize {
        self.blocks.iter().map(|block| block.visits.len().div_ceil(block.batch_size)).sum()
    }

    /// How large a batch can be.
    pub fn largest(&self) -> Largest {
        self.blocks.iter().fold(Largest::default(), |most, block| {
            let examples = block.batch_size.min(block.visits.len());
            let tails = examples * block.visits.iter().map(Visit::tail_count).max().unwrap_or(0);
            let candidates =
                block.candidates.len().min(block.sample.map_or(usize::MAX, |sample| sample.saturating_add(tails)));
            Largest {
                examples: most.examples.max(examples),
                candidates: most.candidates.max(candidates),
                labels: most.labels.max(tails),
            }
        })
    }

    /// Roughly how many scores an epoch computes.
    pub fn cells(&self) -> usize {
        let cells = |block: &Block| {
            let tails: usize = block.visits.iter().map(Visit::tail_count).sum();
            let sampled = block.sample.map(|sample| sample + tails * block.batch_size / block.visits.len() / 2);
            block.visits.len() * block.candidates.len().min(sampled.unwrap_or(usize::MAX))
        };
        self.blocks.iter().map(cells).sum()
    }

    /// Calls `step` with each batch of one epoch, and its number.
    pub fn epoch(&self, random: &mut Rng, mut step: impl FnMut(Batch, usize) -> Result<()>) -> Result<()> {
        let shuffled = |block: &Block| {
            let mut order: Vec<u32> = (0..block.visits.len() as u32).collect();
            order.shuffle(random);
            order
        };
        let orders: Vec<Vec<u32>> = self.blocks.iter().map(shuffled).collect();
        let mut batches = Vec::new();
        for (block, order) in self.blocks.iter().zip(&orders) {
            let even_size = order.len().div_ceil(order.len().div_ceil(block.batch_size));
            batches.extend(order.chunks(even_size).map(|batch| (block, batch)));
        }
        batches.shuffle(random);

        let mut sampler = Sampler { marks: vec![0; self.graph.entity_count().div_ceil(64)], ..Sampler::default() };
        let mut tails = Vec::new();
        for (number, &(block, batch)) in batches.iter().enumerate() {
            let visits = || batch.iter().map(|&at| &block.visits[at as usize]);
            tails.clear();
            // With a GPU this is most of the host's work, and `flat_map` takes it one tail at a time.
            for visit in visits() {
                tails.extend((0..visit.tail_count()).map(|at| visit.tails[at * visit.stride as usize].0));
            }
            let mut rest = &tails[..];
            let example = |visit: &Visit| {
                let labels = rest.split_off(..visit.tail_count()).expect("each visit has its tails");
                let excluded =
                    self.graph.excluded(visit.directed, visit.head).filter(|_| self.recipe == Recipe::Grouped);
                let tails = Target { labels, share: visit.share, excluded: excluded.map(|entity| entity.0) };
                Example { head: visit.head.0, relation: visit.directed.index() as u32, tails }
            };
            let examples: Vec<Example> = visits().map(example).collect();
            let all = EntityId::raw(&block.candidates);
            let candidates = block
                .sample
                .map_or(Candidates { ids: all, bias: &[] }, |sample| sampler.draw(all, sample, &tails, random));
            step(Batch { examples: &examples, candidates }, number)?;
        }
        Ok(())
    }
}

#[derive(Default)]
struct Sampler {
    /// A bit for each entity; all clear between batches.
    marks: Vec<u64>,
    ids: Vec<u32>,
    bias: Vec<f32>,
}

impl Sampler {
    /// The batch's own `tails`, and a uniform sample of `all` that is weighted to stand for the rest.
    fn draw(&mut self, all: &[u32], sample: usize, tails: &[u32], random: &mut Rng) -> Candidates<'_> {
        let mut mark = |id: u32| {
            let (word, bit) = (&mut self.marks[id as usize / 64], 1 << (id % 64));
            std::mem::replace(word, *word | bit) & bit == 0
        };
        tails.iter().for_each(|&tail| _ = mark(tail));
        let mut others: Vec<u32> =
            index::sample(random, all.len(), sample).iter().map(|at| all[at]).filter(|&id| mark(id)).collect();
        others.sort_unstable();

        self.ids.clear();
        for (at, word) in (0..).zip(&mut self.marks) {
            while *word != 0 {
                self.ids.push(64 * at + word.trailing_zeros());
                *word &= *word - 1;
            }
        }
        let (mut others, weight) = (others.into_iter().peekable(), (all.len() as f32 / sample as f32).ln());
        self.bias.clear();
        self.bias.extend(self.ids.iter().map(|id| others.next_if_eq(id).map_or(0.0, |_| weight)));
        Candidates { ids: &self.ids, bias: &self.bias }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::control::{SILENT, Stream, rng};
    use crate::graph::{GraphOptions, RawGraph};

    #[test]
    fn a_batch_of_a_vast_kind_has_few_candidates() {
        let mut raw = RawGraph::default();
        (0..70_000)
            .for_each(|tail| _ = raw.add_edge(Split::Train, &format!("h{}", tail % 300), "r", &format!("t{tail}")));
        let (graph, mut weight) = (Graph::build(raw, &GraphOptions::default(), SILENT).unwrap(), 0.0);
        let record = |batch: Batch, _| {
            assert!(batch.candidates.ids.len() <= 1000 + SAMPLED_BATCH * TAILS_PER_VISIT);
            weight += batch.examples.iter().map(|it| it.tails.share * it.tails.labels.len() as f32).sum::<f32>();
            Ok(())
        };
        Batches::new(&graph, Recipe::Grouped, 1000).epoch(&mut rng(0, Stream::Batches, 0), record).unwrap();
        assert_eq!(weight, 140_000.0);
    }

    #[test]
    fn every_triple_weighs_one_in_each_direction_and_samples_stand_for_their_kind() {
        let mut raw = RawGraph::default();
        for (head, degree) in [1, 2, 31, 33, 257, 700, 3000].into_iter().enumerate() {
            (0..degree).for_each(|tail| _ = raw.add_edge(Split::Train, &format!("h{head}"), "r", &format!("t{tail}")));
        }
        (0..9000).for_each(|tail| _ = raw.add_edge(Split::Train, &format!("g{tail}"), "r", &format!("t{tail}")));
        let graph = Graph::build(raw, &GraphOptions::default(), SILENT).unwrap();
        for (recipe, negatives) in [(Recipe::Paper, 0), (Recipe::Grouped, 0), (Recipe::Grouped, 1000)] {
            let (mut weights, mut sampled) = (BTreeMap::new(), false);
            let record = |batch: Batch, _| {
                let Candidates { ids, bias } = batch.candidates;
                assert!(ids.is_sorted());
                for example in batch.examples {
                    for label in example.tails.labels {
                        let at = ids.binary_search(label).unwrap();
                        assert_eq!(bias.get(at).copied().unwrap_or(0.0), 0.0);
                        *weights.entry((example.head, example.relation, *label)).or_insert(0.0) += example.tails.share;
                    }
                }
                sampled |= !bias.is_empty();
                assert!(
                    bias.is_empty() || (bias.iter().map(|bias| bias.exp()).sum::<f32>() / 9000.0 - 1.0).abs() < 0.1
                );
                Ok(())
            };
            Batches::new(&graph, recipe, negatives).epoch(&mut rng(0, Stream::Batches, 0), record).unwrap();
            assert_eq!((weights.len(), sampled), (2 * graph.edge_count(Split::Train), negatives > 0));
            assert!(weights.values().all(|weight| (weight - 1.0).abs() < 1e-4));
        }
    }
}
