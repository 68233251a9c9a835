//! Link prediction: filtered ranks of held-out edges, and the metrics over ranks.

mod degree;
mod links;

use std::collections::BTreeMap;

use hashbrown::HashSet;
use kgask_compute::{Device, RankCount};
pub use links::{Intervals, Judged, LinkMetrics, Sampled, link_metrics};
pub(crate) use links::{link_metrics_by, sampled_relation_metrics};
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::base::device::DeviceChoice;
use crate::base::progress::{Observer, SILENT};
use crate::base::random::{Rng, Stream, rng};
use crate::graph::{Directed, EdgeRow, EntityId, FEWEST_USEFUL, Graph, Split, Triple};
use crate::learning::embedding::Embedding;

/// Means over ranks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Metrics {
    /// The mean reciprocal rank.
    pub mrr: f64,
    /// The share of ranks that are 1.
    pub hits1: f64,
    /// The share of ranks up to 3.
    pub hits3: f64,
    /// The share of ranks up to 10.
    pub hits10: f64,
    /// How many triples or queries were measured.
    pub count: usize,
}

/// The rank of an entity behind `ahead` others and level with `tied` others: ties share their mean rank.
pub fn mean_rank(ahead: usize, tied: usize) -> f64 {
    1.0 + ahead as f64 + tied as f64 / 2.0
}

impl Metrics {
    /// The metrics of some ranks, which count as `count` items.
    pub fn of_ranks(ranks: &[f64], count: usize) -> Self {
        let hit = |rank: f64, top: f64| f64::from(u8::from(rank <= top));
        let each = ranks.iter().map(|&rank| Self {
            mrr: 1.0 / rank,
            hits1: hit(rank, 1.0),
            hits3: hit(rank, 3.0),
            hits10: hit(rank, 10.0),
            count: 0,
        });
        Self { count, ..Self::mean(each) }
    }

    /// The unweighted mean of the parts, with their counts added up.
    pub fn mean(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::weighted(parts.into_iter().map(|part| (part, 1.0)))
    }

    /// The mean of the parts by their weights, with their counts added up.
    pub fn weighted(parts: impl IntoIterator<Item = (Self, f64)>) -> Self {
        let (mut sums, mut total, mut count) = ([0.0; 4], 0.0, 0);
        for (part, weight) in parts {
            sums.iter_mut().zip(part.values()).for_each(|(sum, value)| *sum += weight * value);
            (total, count) = (total + weight, count + part.count);
        }
        let [mrr, hits1, hits3, hits10] = sums.map(|sum| if total > 0.0 { sum / total } else { 0.0 });
        Self { mrr, hits1, hits3, hits10, count }
    }

    /// The keys of [`Metrics::values`] in JSON and tables.
    pub const NAMES: [&str; 4] = ["mrr", "hits1", "hits3", "hits10"];

    /// All but the count.
    pub fn values(&self) -> [f64; 4] {
        [self.mrr, self.hits1, self.hits3, self.hits10]
    }

    /// The mean over all ranks of parts that count their ranks.
    pub fn pooled(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::weighted(parts.into_iter().map(|part| (part, part.count as f64)))
    }
}

/// A smaller sample's mean is too far from normal for its interval to hold.
pub(crate) const FEWEST_SAMPLED: usize = 100;

/// The settings of link prediction.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LinkEvaluation {
    /// The edges to rank; by default the last held-out split.
    pub split: Option<Split>,
    /// What they are ranked by.
    pub score: Score,
    /// Where raw scores are ranked.
    pub device: DeviceChoice,
    /// Rank only a random sample of this many triples.
    pub sample: Option<usize>,
}

/// What held-out edges are ranked by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Score {
    /// The probability that `ask` uses, from vectors and paths.
    #[default]
    Model,
    /// The ComplEx score alone, as papers report it.
    Raw,
}

/// The tails to rank in one row.
pub(crate) struct HeldOut<'a> {
    pub directed: Directed,
    pub row: EdgeRow<'a>,
    pub tails: &'a [EntityId],
}

/// A way to score edges.
pub(crate) trait Ranker {
    /// Ranks each row's tails among the entities of the range that have no edge from its head. All rows have one range.
    /// `report` is told how many more rows are about to be ranked.
    fn rank(
        &self,
        rows: &[HeldOut],
        report: &mut dyn FnMut(usize) -> Result<()>,
    ) -> Result<Vec<Vec<Option<RankCount>>>>;
}

/// Ranks by the raw ComplEx score.
pub(crate) struct Raw<'a> {
    pub graph: &'a Graph,
    pub embedding: &'a Embedding,
    pub device: Device,
}

impl Ranker for Raw<'_> {
    fn rank(
        &self,
        rows: &[HeldOut],
        report: &mut dyn FnMut(usize) -> Result<()>,
    ) -> Result<Vec<Vec<Option<RankCount>>>> {
        let Self { graph, embedding, device } = *self;
        let (mut scan, mut ranks) = (embedding.scan(device, graph.range(rows[0].directed))?, Vec::new());
        for some in rows.chunks(scan.rows_in_a_moment()) {
            report(some.len())?;
            let row = |held: &HeldOut| {
                embedding.row(
                    graph,
                    held.directed,
                    held.row.head,
                    graph.tails(held.directed, held.row.head, Split::EVERYTHING),
                )
            };
            let tails: Vec<&[u32]> = some.iter().map(|held| EntityId::raw(held.tails)).collect();
            ranks.extend(scan.ranks(&some.iter().map(row).collect::<Vec<_>>(), &tails)?);
        }
        Ok(ranks)
    }
}

/// Held-out tails to rank, by row.
pub(crate) struct Probe<'a> {
    graph: &'a Graph,
    rows: BTreeMap<Directed, Vec<(EdgeRow<'a>, Vec<EntityId>)>>,
}

impl<'a> Probe<'a> {
    /// Both directions of every triple of `split` that the model can score.
    fn new(graph: &'a Graph, split: Split) -> Self {
        let trained = |entity: &EntityId| graph.degree(*entity, Split::Train) > 0;
        let rows = |directed: Directed| {
            let rows = graph.rows(directed).filter(|row| trained(&row.head));
            let rows = rows.map(|row| (row, row.only(split).iter().copied().filter(trained).collect::<Vec<_>>()));
            (directed, rows.filter(|(_, tails)| !tails.is_empty()).collect())
        };
        let directions = graph.directions().filter(|directed| graph.relation(directed.relation).counts[0] > 0);
        Self { graph, rows: directions.map(rows).collect() }
    }

    /// A sample of the validation edges that shows a change of 0.001, unless there are too few to go by.
    pub fn for_validation(graph: &'a Graph, seed: u64) -> Option<Self> {
        const RANKS: usize = 20_000;
        Some(Self::new(graph, Split::Valid).sample(RANKS, seed)).filter(|probe| probe.size() >= 2 * FEWEST_USEFUL)
    }

    /// How many tails there are to rank.
    fn size(&self) -> usize {
        self.rows.values().flatten().map(|(_, tails)| tails.len()).sum()
    }

    /// How many scores ranking them computes.
    pub fn cells(&self) -> usize {
        self.rows.iter().map(|(&directed, rows)| rows.len() * self.graph.range(directed).len()).sum()
    }

    /// Keeps a random `most` of the tails.
    fn sample(mut self, most: usize, seed: u64) -> Self {
        thin(self.rows.values_mut().flatten(), most, &mut rng(seed, Stream::Probe, 0));
        self.rows.values_mut().for_each(|rows| rows.retain(|(_, tails)| !tails.is_empty()));
        self
    }

    /// Keeps the ranks of these triples.
    fn retain(&mut self, triples: &HashSet<Triple>) {
        for (&directed, rows) in &mut self.rows {
            for (row, tails) in &mut *rows {
                tails.retain(|&tail| triples.contains(&self.graph.stored(directed.triple(row.head, tail))));
            }
            rows.retain(|(_, tails)| !tails.is_empty());
        }
    }

    /// The filtered rank of each tail among all entities, by directed relation.
    fn ranks(&self, ranker: &dyn Ranker, observer: &dyn Observer) -> Result<BTreeMap<Directed, Vec<f64>>> {
        let mut by_range: BTreeMap<usize, Vec<HeldOut>> = BTreeMap::new();
        for (&directed, rows) in self.rows.iter().filter(|(directed, _)| !self.graph.range(**directed).is_empty()) {
            for (row, tails) in rows {
                by_range.entry(self.graph.range_index(directed)).or_default().push(HeldOut {
                    directed,
                    row: *row,
                    tails,
                });
            }
        }
        let (mut ranks, mut cells, all_cells) = (BTreeMap::<Directed, Vec<f64>>::new(), 0, self.cells());
        for rows in by_range.values() {
            let mut report = |count: usize| {
                observer.progress("ranking", cells as f64 / all_cells as f64)?;
                cells += count * self.graph.range(rows[0].directed).len();
                Ok(())
            };
            for (held, counts) in rows.iter().zip(ranker.rank(rows, &mut report)?) {
                let rank = |count: Option<RankCount>| match count {
                    Some(count) => mean_rank(count.ahead as usize, count.tied as usize),
                    None => self.last_rank(held.directed, held.row),
                };
                ranks.entry(held.directed).or_default().extend(counts.into_iter().map(rank));
            }
        }
        Ok(ranks)
    }

    /// The rank of a tail that is never predicted: behind the range, and level with all else.
    fn last_rank(&self, directed: Directed, row: EdgeRow) -> f64 {
        let (range, known) = (self.graph.range(directed), row.up_to(Split::EVERYTHING));
        let excluded = self.graph.excluded(directed, row.head).filter(|&head| !row.contains(head, Split::EVERYTHING));
        let filtered = known.iter().chain(&excluded).filter(|tail| range.binary_search(tail).is_ok()).count();
        // A forged model can have one edge in two splits, which would be slow to check on opening.
        let ahead = range.len().saturating_sub(filtered);
        mean_rank(ahead, self.graph.entity_count().saturating_sub(known.len() + ahead))
    }

    /// The mean reciprocal rank.
    pub fn mrr(&self, embedding: &Embedding, device: Device) -> Result<f64> {
        let ranks = self.ranks(&Raw { graph: self.graph, embedding, device }, SILENT)?;
        Ok(Metrics::of_ranks(&ranks.into_values().flatten().collect::<Vec<_>>(), 0).mrr)
    }
}

/// Keeps a random `most` of the rows' tails.
fn thin<'a, 'b: 'a>(rows: impl Iterator<Item = &'a mut (EdgeRow<'b>, Vec<EntityId>)>, most: usize, random: &mut Rng) {
    let rows: Vec<_> = rows.map(|(_, tails)| tails).collect();
    let mut kept: Vec<bool> = (0..rows.iter().map(|tails| tails.len()).sum()).map(|at: usize| at < most).collect();
    kept.shuffle(random);
    rows.into_iter().for_each(|tails| tails.retain(|_| kept.pop() == Some(true)));
}
