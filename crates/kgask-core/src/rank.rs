//! Link prediction: filtered ranks of held-out edges, and the metrics over ranks.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use kgask_compute::{Device, RankCount};
use rand::seq::{IndexedRandom, SliceRandom};
use serde::{Deserialize, Serialize};

use crate::control::{DeviceChoice, Observer, Result, Rng, SILENT, Stream, rng};
use crate::embedding::Embedding;
use crate::graph::{Directed, EdgeRow, EntityId, FEWEST_USEFUL, Graph, Relation, RelationId, Split, Triple};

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

/// The result of link prediction on one split.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LinkMetrics {
    /// Over both directions of every triple.
    #[serde(flatten)]
    pub overall: Metrics,
    /// The mean of the relations' MRRs, in which a rare relation counts as much as a common one.
    #[serde(default)]
    pub mrr_by_relation: f64,
    /// The metrics of each relation that has a triple.
    pub relations: BTreeMap<String, Metrics>,
    /// Triples that were not scored, because training never saw their relation or one of their entities.
    pub skipped: usize,
    /// The entities of the split that training never saw.
    pub unseen_entities: usize,
    /// Present if only a sample of the triples was ranked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sampled: Option<Sampled>,
}

/// What a random sample of a split's triples says about all of them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sampled {
    /// How many triples could have been ranked.
    pub of: usize,
    /// The 95% interval for the MRR of all of those.
    pub mrr_interval: [f64; 2],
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

    /// The triple that one rank is of. A symmetric relation's has the lesser entity first, as the graph lists it.
    fn triple(graph: &Graph, directed: Directed, from: EntityId, to: EntityId) -> Triple {
        let swaps = graph.relation(directed.relation).symmetric && to < from;
        let pair = if swaps { directed.pair(to, from) } else { directed.pair(from, to) };
        Triple { head: pair.head, relation: directed.relation, tail: pair.tail }
    }

    /// Keeps the ranks of these triples.
    fn retain(&mut self, triples: &HashSet<Triple>) {
        for (&directed, rows) in &mut self.rows {
            for (row, tails) in &mut *rows {
                tails.retain(|&tail| triples.contains(&Self::triple(self.graph, directed, row.head, tail)));
            }
            rows.retain(|(_, tails)| !tails.is_empty());
        }
    }

    /// The 95% interval for the MRR of all `of` triples, from the `ranks` of a sample. A triple's two ranks are one draw.
    fn mrr_interval(&self, ranks: &BTreeMap<Directed, Vec<f64>>, mrr: f64, of: usize) -> [f64; 2] {
        let mut deviations: BTreeMap<Triple, f64> = BTreeMap::new();
        for (&directed, ranks) in ranks {
            let mut ranks = ranks.iter();
            for (row, tails) in &self.rows[&directed] {
                for (&tail, rank) in tails.iter().zip(&mut ranks) {
                    let triple = Self::triple(self.graph, directed, row.head, tail);
                    *deviations.entry(triple).or_default() += (rank.recip() - mrr) / 2.0;
                }
            }
        }
        let count = deviations.len() as f64;
        // Where good ranks are rare, a sample may hold none. So one more triple, as far from the mean as can be, is assumed.
        let squares: f64 = deviations.values().map(|deviation| deviation * deviation).sum();
        let variance = (squares + mrr.max(1.0 - mrr).powi(2)) / count;
        let margin = 1.96 * (variance / count * (1.0 - count / of as f64)).sqrt();
        [(mrr - margin).max(0.0), (mrr + margin).min(1.0)]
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

/// Ranks both ends of every triple of `split` by its raw score, filtered with all splits.
pub fn link_metrics(
    graph: &Graph,
    embedding: &Embedding,
    split: Split,
    device: Device,
    observer: &dyn Observer,
) -> Result<LinkMetrics> {
    link_metrics_by(graph, &Raw { graph, embedding, device }, split, None, observer)
}

/// The same for any way to score edges, and for a random `sample` of the triples if that is fewer than all.
pub(crate) fn link_metrics_by(
    graph: &Graph,
    ranker: &dyn Ranker,
    split: Split,
    sample: Option<usize>,
    observer: &dyn Observer,
) -> Result<LinkMetrics> {
    /// Ranking this many scores takes about a minute.
    const MANY_SCORES: usize = 50_000_000_000;
    let (mut triples, mut skipped, mut unseen) = (Vec::new(), 0, HashSet::new());
    for triple in graph.triples(split) {
        let untrained = |entity: &EntityId| graph.degree(*entity, Split::Train) == 0;
        let ends = [triple.head, triple.tail];
        if ends.iter().any(untrained) || graph.relation(triple.relation).counts[0] == 0 {
            unseen.extend(ends.into_iter().filter(untrained));
            skipped += 1;
        } else {
            triples.push(triple);
        }
    }
    let (mut probe, all) = (Probe::new(graph, split), triples.len());
    if let Some(sample) = sample.filter(|&sample| sample < all) {
        triples = triples.sample(&mut rng(0, Stream::Probe, 0), sample).copied().collect();
        probe.retain(&triples.iter().copied().collect());
    } else if probe.cells() > MANY_SCORES {
        observer.note("ranking every triple takes minutes; `--sample 10000` gives the MRR to within 0.01".into());
    }

    let ranks = probe.ranks(ranker, observer)?;
    let mut counts = vec![0; graph.relations().len()];
    for triple in &triples {
        counts[triple.relation.index()] += 1;
    }
    let mut relations = BTreeMap::new();
    for (id, relation) in graph.relations().filter(|(id, _)| counts[id.index()] > 0) {
        relations.insert(relation.name.clone(), Metrics::of_ranks(&both_ways(&ranks, id), counts[id.index()]));
    }
    let overall = Metrics::of_ranks(&ranks.values().flatten().copied().collect::<Vec<_>>(), triples.len());
    Ok(LinkMetrics {
        overall,
        mrr_by_relation: Metrics::mean(relations.values().copied()).mrr,
        relations,
        skipped,
        unseen_entities: unseen.len(),
        sampled: (triples.len() < all)
            .then(|| Sampled { of: all, mrr_interval: probe.mrr_interval(&ranks, overall.mrr, all) }),
    })
}

/// Each relation's metrics on up to some hundred of its validation ranks each way. Their counts are of ranks.
pub(crate) fn sampled_relation_metrics(
    graph: &Graph,
    embedding: &Embedding,
    observer: &dyn Observer,
) -> Result<BTreeMap<String, Metrics>> {
    const RANKS: usize = 20_000;
    let (mut probe, most) = (Probe::new(graph, Split::Valid), (RANKS / 2 / graph.relations().len()).clamp(10, 500));
    for (directed, rows) in &mut probe.rows {
        thin(rows.iter_mut(), most, &mut rng(0, Stream::Probe, 1 + directed.index()));
        rows.retain(|(_, tails)| !tails.is_empty());
    }
    let ranks = probe.ranks(&Raw { graph, embedding, device: Device::Cpu(embedding.cpu) }, observer)?;
    let of_relation = |(id, relation): (RelationId, &Relation)| {
        let both = both_ways(&ranks, id);
        (!both.is_empty()).then(|| (relation.name.clone(), Metrics::of_ranks(&both, both.len())))
    };
    Ok(graph.relations().filter_map(of_relation).collect())
}

fn both_ways(ranks: &BTreeMap<Directed, Vec<f64>>, relation: RelationId) -> Vec<f64> {
    ranks.range(relation.forward()..=relation.backward()).flat_map(|(_, ranks)| ranks).copied().collect()
}

/// Keeps a random `most` of the rows' tails.
fn thin<'a, 'b: 'a>(rows: impl Iterator<Item = &'a mut (EdgeRow<'b>, Vec<EntityId>)>, most: usize, random: &mut Rng) {
    let rows: Vec<_> = rows.map(|(_, tails)| tails).collect();
    let mut kept: Vec<bool> = (0..rows.iter().map(|tails| tails.len()).sum()).map(|at: usize| at < most).collect();
    kept.shuffle(random);
    rows.into_iter().for_each(|tails| tails.retain(|_| kept.pop() == Some(true)));
}
