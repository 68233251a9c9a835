//! How each recipe cuts an epoch into batches. Both give each direction of each triple a weight of 1 an epoch.

use std::borrow::Cow;

use kgask_compute::{Batch, Candidates, Example, Largest, Target, Thinning};
use rand::RngExt as _;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::sampler::{Sample, Sampler};
use crate::Result;
use crate::base::random::Rng;
use crate::graph::{Directed, EntityId, Graph, Split};

/// How an epoch is cut into batches. The loss is the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Recipe {
    /// One softmax for each head and relation, over the kinds that the relation reaches, sampled where those are large.
    #[default]
    Grouped,
    /// As published: one softmax over all entities for each triple, at dim 500 and λ 0.01.
    Paper,
}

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
/// With fewer candidates than this for each draw, a softmax's exact gradient is as quick as an estimate.
const CANDIDATES_PER_DRAW: usize = 8;
/// Batches that another thread gathers while as many are stepped through. Gathering one takes about as long as a GPU
/// may need for its step.
const CUT_AHEAD: usize = 16;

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
    draws: usize,
    blocks: Vec<Block<'a>>,
}

impl<'a> Batches<'a> {
    /// The batches of the splits up to `learned`.
    ///
    /// With `negatives` above 0, the grouped recipe samples that many entities of any kind more than twice as large. It
    /// estimates the gradient of a large softmax from `draws` of its candidates.
    pub fn new(graph: &'a Graph, learned: Split, recipe: Recipe, negatives: usize, draws: usize) -> Self {
        let rows = graph
            .directions()
            .flat_map(|directed| graph.rows(directed).map(move |row| (row.head, directed, row.up_to(learned))));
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
        Self { graph, recipe, draws, blocks }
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

        let mut sampler = Sampler::new(self.graph.entity_count());
        let mut cuts = batches.into_iter().map(|(block, order)| Cut::new(block, order, &mut sampler, random));
        let (mut ready, mut number): (Vec<Cut>, _) = (cuts.by_ref().take(CUT_AHEAD).collect(), 0);
        while !ready.is_empty() {
            let current = std::mem::take(&mut ready);
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| ready.extend(cuts.by_ref().take(CUT_AHEAD)));
                current.iter().try_for_each(|cut| {
                    number += 1;
                    let thinning = self.thinning(cut);
                    step(Batch { examples: &self.examples(cut), candidates: cut.candidates(), thinning }, number - 1)
                })
            })?;
        }
        Ok(())
    }

    fn thinning(&self, cut: &Cut) -> Option<Thinning> {
        let thins = self.recipe == Recipe::Grouped && cut.candidates().ids.len() > CANDIDATES_PER_DRAW * self.draws;
        thins.then_some(Thinning { draws: self.draws, seed: cut.seed })
    }

    fn examples<'c>(&self, cut: &'c Cut) -> Vec<Example<'c>> {
        let mut rest = &cut.tails[..];
        let example = |visit: &Visit| {
            let labels = rest.split_off(..visit.tail_count()).expect("each visit has its tails");
            let excluded = self.graph.excluded(visit.directed, visit.head).filter(|_| self.recipe == Recipe::Grouped);
            let tails = Target { labels, share: visit.share, excluded: excluded.map(|entity| entity.0) };
            Example { head: visit.head.0, relation: visit.directed.index() as u32, tails }
        };
        cut.visits.iter().map(example).collect()
    }
}

/// One batch, gathered from all over the graph.
struct Cut<'a> {
    visits: Vec<Visit<'a>>,
    tails: Vec<u32>,
    all: &'a [u32],
    sample: Option<Sample>,
    seed: u64,
}

impl<'a> Cut<'a> {
    fn new(block: &'a Block, order: &[u32], sampler: &mut Sampler, random: &mut Rng) -> Self {
        let visits: Vec<Visit> = order.iter().map(|&at| block.visits[at as usize]).collect();
        let mut tails = Vec::with_capacity(visits.iter().map(Visit::tail_count).sum());
        for visit in &visits {
            tails.extend((0..visit.tail_count()).map(|at| visit.tails[at * visit.stride as usize].0));
        }
        let all = EntityId::raw(&block.candidates);
        let sample = block.sample.map(|size| sampler.draw(all, size, &tails, random));
        Self { visits, tails, all, sample, seed: random.random() }
    }

    fn candidates(&self) -> Candidates<'_> {
        let whole = Candidates { ids: self.all, bias: &[] };
        self.sample.as_ref().map_or(whole, |Sample { ids, bias }| Candidates { ids, bias })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::base::progress::SILENT;
    use crate::base::random::{Stream, rng};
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
        Batches::new(&graph, Split::Train, Recipe::Grouped, 1000, 96)
            .epoch(&mut rng(0, Stream::Batches, 0), record)
            .unwrap();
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
            Batches::new(&graph, Split::Train, recipe, negatives, 96)
                .epoch(&mut rng(0, Stream::Batches, 0), record)
                .unwrap();
            assert_eq!((weights.len(), sampled), (2 * graph.edge_count(Split::Train), negatives > 0));
            assert!(weights.values().all(|weight| (weight - 1.0).abs() < 1e-4));
        }
    }
}
