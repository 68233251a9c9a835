//! Link prediction on a split: its metrics by relation, with their intervals and their baseline.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use kgask_compute::Device;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::degree::ByDegree;
use super::{Metrics, Probe, Ranker, Raw};
use crate::Result;
use crate::base::progress::{Observer, SILENT};
use crate::base::random::{Stream, rng};
use crate::graph::{FEWEST_USEFUL, Graph, Split, Triple};
use crate::learning::embedding::Embedding;

/// The lower and the upper end of a 95% interval, for each of [`Metrics::NAMES`].
pub type Intervals = BTreeMap<String, [f64; 2]>;

/// The result of link prediction on one split.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LinkMetrics {
    /// Over both directions of every triple.
    #[serde(flatten)]
    pub overall: Judged,
    /// The mean of the relations' MRRs, in which a rare relation counts as much as a common one.
    #[serde(default)]
    pub mrr_by_relation: f64,
    /// The metrics of each relation that has a triple.
    pub relations: BTreeMap<String, Judged>,
    /// Triples that were not scored, because training never saw their relation or one of their entities.
    pub skipped: usize,
    /// The entities of the split that training never saw.
    pub unseen_entities: usize,
    /// Present if only a sample of the triples was ranked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sampled: Option<Sampled>,
}

/// The metrics of some held-out edges, with what a reader needs to judge them.
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Judged {
    /// Their count is of edges, each of which is ranked from both ends.
    #[serde(flatten)]
    pub metrics: Metrics,
    /// Where each metric would fall for all edges like these.
    #[serde(default)]
    pub intervals: Intervals,
    /// The same metrics if the candidate with the most edges always came first.
    #[serde(default)]
    pub by_degree: Option<Metrics>,
    /// Whether there are too few edges for the metrics to mean much.
    #[serde(default)]
    pub few_edges: bool,
    /// How many held-out edges there are. It is more than the count if they were sampled.
    #[serde(default)]
    pub held_out: usize,
}

impl std::ops::Deref for Judged {
    type Target = Metrics;

    fn deref(&self) -> &Metrics {
        &self.metrics
    }
}

/// What a random sample of a split's triples says about all of them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sampled {
    /// How many triples could have been ranked.
    pub of: usize,
    /// The 95% interval for the MRR of all of those.
    pub mrr_interval: [f64; 2],
}

/// One rank of a triple, by the model and by the baseline.
pub(super) struct Ranked {
    triple: Triple,
    rank: f64,
    by_degree: f64,
}

/// The triples of a split that a model can score, and the others.
struct Scorable {
    /// By relation.
    triples: Vec<Triple>,
    skipped: usize,
    unseen_entities: usize,
}

impl Scorable {
    fn of(graph: &Graph, split: Split) -> Self {
        let (mut triples, mut skipped, mut unseen) = (Vec::new(), 0, HashSet::new());
        for triple in graph.triples(split) {
            let untrained = [triple.head, triple.tail].into_iter().filter(|&end| graph.degree(end, Split::Train) == 0);
            if untrained.clone().next().is_some() || graph.relation(triple.relation).counts[0] == 0 {
                unseen.extend(untrained);
                skipped += 1;
            } else {
                triples.push(triple);
            }
        }
        Self { triples, skipped, unseen_entities: unseen.len() }
    }

    fn by_relation(&self) -> impl Iterator<Item = &[Triple]> {
        self.triples.chunk_by(|a, b| a.relation == b.relation)
    }

    /// The metrics of each relation that has a rank.
    fn judge_relations(&self, graph: &Graph, ranks: &[Ranked]) -> BTreeMap<String, Judged> {
        let mut relations = BTreeMap::new();
        for own in ranks.chunk_by(|a, b| a.triple.relation == b.triple.relation) {
            let id = own[0].triple.relation;
            let [first, end] = [false, true]
                .map(|with_own| self.triples.partition_point(|it| it.relation < id || with_own && it.relation == id));
            relations.insert(graph.relation(id).name.clone(), Judged::of(own, end - first));
        }
        relations
    }
}

impl Probe<'_> {
    /// All ranks, in the order of their triples.
    fn ranks_by_triple(&self, ranker: &dyn Ranker, observer: &dyn Observer) -> Result<Vec<Ranked>> {
        let (own, baseline) = (self.ranks(ranker, observer)?, self.ranks(&ByDegree(self.graph), SILENT)?);
        let mut all = Vec::new();
        for (directed, ranks) in &own {
            let rows = self.rows[directed].iter();
            let ends = rows.flat_map(|(row, tails)| tails.iter().map(|&tail| (row.head, tail)));
            for ((head, tail), (&rank, &by_degree)) in ends.zip(ranks.iter().zip(&baseline[directed])) {
                all.push(Ranked { triple: self.graph.stored(directed.triple(head, tail)), rank, by_degree });
            }
        }
        all.sort_by_key(|ranked| ranked.triple);
        Ok(all)
    }
}

impl Judged {
    fn of(ranks: &[Ranked], held_out: usize) -> Self {
        let count = ranks.chunk_by(|a, b| a.triple == b.triple).count();
        let mean = |rank: fn(&Ranked) -> f64| Metrics::of_ranks(&ranks.iter().map(rank).collect::<Vec<_>>(), count);
        let metrics = mean(|ranked| ranked.rank);
        Self {
            metrics,
            intervals: intervals(ranks, metrics, 0.0),
            by_degree: Some(mean(|ranked| ranked.by_degree)),
            few_edges: count < FEWEST_USEFUL,
            held_out,
        }
    }
}

/// The normal intervals around the `mean` of the triples, which are the `share` of all that the intervals are about.
/// A triple's two ranks are one draw.
fn intervals(ranks: &[Ranked], mean: Metrics, share: f64) -> Intervals {
    let (means, count) = (mean.values(), mean.count.max(1) as f64);
    // Where good ranks are rare, a sample may hold none. So one more triple, as far from the mean as can be, is assumed.
    let mut squares = means.map(|mean| mean.max(1.0 - mean).powi(2));
    for of_triple in ranks.chunk_by(|a, b| a.triple == b.triple) {
        let own = Metrics::mean(of_triple.iter().map(|ranked| Metrics::of_ranks(&[ranked.rank], 0))).values();
        for metric in 0..means.len() {
            squares[metric] += (own[metric] - means[metric]).powi(2);
        }
    }
    let mut intervals = Intervals::new();
    for (metric, name) in Metrics::NAMES.into_iter().enumerate() {
        let margin = 1.96 * (squares[metric] * (1.0 - share)).sqrt() / count;
        intervals.insert(name.into(), [(means[metric] - margin).max(0.0), (means[metric] + margin).min(1.0)]);
    }
    intervals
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
    let (scorable, mut probe) = (Scorable::of(graph, split), Probe::new(graph, split));
    let all = scorable.triples.len();
    let sample = sample.filter(|&sample| sample < all);
    if let Some(sample) = sample {
        probe.retain(&scorable.triples.sample(&mut rng(0, Stream::Probe, 0), sample).copied().collect());
    } else if probe.cells() > MANY_SCORES {
        observer.note("ranking every triple takes minutes; a sample of 10,000 gives the MRR to within 0.01".into());
    }

    let ranks = probe.ranks_by_triple(ranker, observer)?;
    let (overall, relations) = (Judged::of(&ranks, all), scorable.judge_relations(graph, &ranks));
    let sampled = sample.map(|sample| {
        let mrr_interval = intervals(&ranks, overall.metrics, sample as f64 / all as f64)["mrr"];
        Sampled { of: all, mrr_interval }
    });
    Ok(LinkMetrics {
        overall,
        mrr_by_relation: Metrics::mean(relations.values().map(|own| own.metrics)).mrr,
        relations,
        skipped: scorable.skipped,
        unseen_entities: scorable.unseen_entities,
        sampled,
    })
}

/// Each relation's metrics by the raw score, on up to some hundred of its validation edges.
pub(crate) fn sampled_relation_metrics(
    graph: &Graph,
    embedding: &Embedding,
    observer: &dyn Observer,
) -> Result<BTreeMap<String, Judged>> {
    const EDGES: usize = 10_000;
    let (scorable, mut probe) = (Scorable::of(graph, Split::Valid), Probe::new(graph, Split::Valid));
    let (most, mut random) = ((EDGES / graph.relations().len()).clamp(FEWEST_USEFUL, 500), rng(0, Stream::Probe, 1));
    probe.retain(&scorable.by_relation().flat_map(|own| own.sample(&mut random, most)).copied().collect());
    let ranks = probe.ranks_by_triple(&Raw { graph, embedding, device: Device::Cpu(embedding.cpu) }, observer)?;
    Ok(scorable.judge_relations(graph, &ranks))
}
