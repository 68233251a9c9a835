//! The softmax of each row of scores: its normaliser, and some draws from it.
//!
//! Scoring every row against its whole kind is quadratic. So two uniform samples stand in for a very large kind: the
//! normalisers come from the first sample, and the draws from the second. If one sample served both, a drawn pair would
//! have raised its own row's normaliser, and the fit would learn from that.

use kgask_compute::{Device, Row, RowSoftmax};
use rand::RngExt as _;
use rand::seq::index;
use rayon::prelude::*;

use super::Terms;
use crate::Result;
use crate::base::limits::Sampling;
use crate::base::progress::Observer;
use crate::base::random::{Rng, Stream, rng};
use crate::graph::{Directed, EdgeRow, EntityId, Graph, Pair, Split};
use crate::learning::embedding::Embedding;

/// Roughly how many pairs are drawn from softmaxes.
const DRAWS: f32 = 400_000.0;
const MOST_DRAWS_PER_EDGE: f32 = 8.0;

#[derive(Clone, Copy, Default)]
pub(super) struct Statistic {
    /// The log-sum-exp over the range.
    all: f32,
    /// The same without the tails that were learned.
    unknown: f32,
    /// The mean number of draws.
    pub draws: f32,
    /// The log-sum-exp of what they were drawn from.
    pub drawn_from: f32,
}

/// What the rows of one embedding look like.
pub(crate) struct RowStatistics {
    learned: Split,
    /// For each row of the graph's edges.
    pub(super) rows: Vec<Statistic>,
    /// For each relation, the pairs that were drawn from softmaxes.
    pub(super) drawn: Vec<Vec<Pair>>,
    /// For each range that is sampled, the ascending entities that can be drawn.
    pools: Vec<Option<Vec<EntityId>>>,
}

/// A row that has a learned edge.
#[derive(Clone, Copy)]
struct Learned<'a> {
    directed: Directed,
    row: EdgeRow<'a>,
    tails: &'a [EntityId],
    /// How many pairs to draw from it on average.
    draws: f32,
}

impl RowStatistics {
    /// For an embedding that has learned the splits up to `learned`.
    pub fn measure(
        graph: &Graph,
        embedding: &Embedding,
        learned: Split,
        device: Device,
        sampling: Sampling,
        seed: u64,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let by_range = learned_rows(graph, learned);
        let work = |range: usize| by_range[range].len() * sampling.scored(graph.ranges.get(range).len());
        let (total_work, mut work_done) = ((0..by_range.len()).map(work).sum::<usize>(), 0);
        let mut statistics = Self {
            learned,
            rows: vec![Statistic::default(); graph.edges.row_count()],
            drawn: vec![Vec::new(); graph.relations().len()],
            pools: vec![None; by_range.len()],
        };
        let mut random = rng(seed, Stream::Calibration, 0);
        for (number, all) in by_range.iter().enumerate().filter(|(_, all)| !all.is_empty()) {
            let range = graph.ranges.get(number);
            let pool = stand_in(range, sampling, &mut random);
            let describing = stand_in(range, sampling, &mut random);
            let mut drawing = embedding.scan(device, pool.as_deref().unwrap_or(range))?;
            let mut describing = describing.as_deref().map(|sample| embedding.scan(device, sample)).transpose()?;
            for some in all.chunks(drawing.rows_in_a_moment()) {
                let rows: Vec<Row> =
                    some.iter().map(|it| embedding.row(graph, it.directed, it.row.head, it.tails)).collect();
                let draws: Vec<f32> = some.iter().map(|it| it.draws).collect();
                let offsets: Vec<f32> = some.iter().map(|_| random.random()).collect();
                for (&row, softmax) in some.iter().zip(drawing.softmaxes(&rows, &draws, &offsets)?) {
                    statistics.record(row, softmax);
                }
                if let Some(sample) = &mut describing {
                    let softmaxes = sample.softmaxes(&rows, &vec![0.0; rows.len()], &vec![1.0; rows.len()])?;
                    statistics.scale_up(embedding, some, softmaxes, range.len() as f32 / sampling.size as f32);
                }
                work_done += some.len() * sampling.scored(range.len());
                observer.progress("calibrating", work_done as f64 / total_work as f64)?;
            }
            drop(drawing);
            statistics.pools[number] = pool;
        }
        Ok(statistics)
    }

    fn record(&mut self, Learned { directed, row, draws, .. }: Learned, softmax: RowSoftmax) {
        let RowSoftmax { all, unknown, drawn } = softmax;
        self.rows[row.index] = Statistic { all, unknown, draws, drawn_from: unknown };
        for other in drawn {
            self.drawn[directed.relation.index()].push(directed.pair(row.head, EntityId(other)));
        }
    }

    /// Replaces the rows' normalisers with estimates from a sample, whose members each stand for `factor` entities.
    fn scale_up(&mut self, embedding: &Embedding, rows: &[Learned], of_sample: Vec<RowSoftmax>, factor: f32) {
        let estimate = |(it, softmax): (&Learned, RowSoftmax)| {
            let known = embedding.scores(it.row.head, embedding.relation(it.directed), it.tails);
            RowSoftmax::new(softmax.unknown + factor.ln(), &known, Vec::new())
        };
        let estimates: Vec<RowSoftmax> = rows.par_iter().zip(of_sample).map(estimate).collect();
        for (it, estimate) in rows.iter().zip(estimates) {
            let statistic = &mut self.rows[it.row.index];
            (statistic.all, statistic.unknown) = (estimate.all, estimate.unknown);
        }
    }

    /// The terms of the end that has this row of edges, for an edge with this raw score.
    pub(super) fn terms(&self, row: Option<EdgeRow>, score: f32) -> Terms {
        let Statistic { all, unknown, .. } = row.map_or_else(Statistic::default, |row| self.rows[row.index]);
        Terms::of_end(score, all, unknown, row.map_or(0, |row| row.up_to(self.learned).len()))
    }

    /// The log-sum-exp of each row of the graph's edges.
    pub(super) fn normalisers(&self) -> Vec<f32> {
        self.rows.iter().map(|row| row.all.max(f32::MIN)).collect()
    }

    /// Whether the rows of `directed` could have drawn `entity`.
    pub(super) fn can_draw(&self, graph: &Graph, directed: Directed, entity: EntityId) -> bool {
        self.pools[graph.range_index(directed)].as_ref().is_none_or(|pool| pool.binary_search(&entity).is_ok())
    }
}

/// For each range, the rows that reach it.
fn learned_rows(graph: &Graph, learned: Split) -> Vec<Vec<Learned<'_>>> {
    // Each relation has its own fit, so rare ones get more than their share of the draws.
    let roots: f32 = graph.relations().map(|(_, relation)| (relation.counts[0] as f32).sqrt()).sum();
    let mut by_range = vec![Vec::new(); graph.ranges.len()];
    for directed in graph.directions() {
        let root = (graph.relation(directed.relation).counts[0] as f32).sqrt();
        let draws_per_edge = (DRAWS / 2.0 / roots / root).min(MOST_DRAWS_PER_EDGE);
        for row in graph.rows(directed) {
            let tails = row.up_to(learned);
            if !tails.is_empty() {
                let draws = draws_per_edge * tails.len() as f32;
                by_range[graph.range_index(directed)].push(Learned { directed, row, tails, draws });
            }
        }
    }
    by_range
}

/// An ascending sample of the range, if it is too large to be scored whole.
fn stand_in(range: &[EntityId], sampling: Sampling, random: &mut Rng) -> Option<Vec<EntityId>> {
    if range.len() <= sampling.above {
        return None;
    }
    let mut sample: Vec<EntityId> =
        index::sample(random, range.len(), sampling.size).iter().map(|at| range[at]).collect();
    sample.sort_unstable();
    Some(sample)
}
