//! The softmax of each row of edges: its normaliser, and some draws from it.
//!
//! Scoring every row against its whole kind is quadratic. So a very large kind is stood in for by two uniform samples:
//! one for the normalisers that describe rows, and one to draw from. A single one would tell a drawn pair's features
//! that it was drawn.

use kgask_compute::{Device, RowSoftmax};
use rand::Rng;
use rand::seq::index;
use rayon::prelude::*;

use crate::control::{Observer, Result, Stream, rng};
use crate::embedding::Embedding;
use crate::graph::{Directed, EdgeRow, EntityId, Graph, RelationId, Split};

/// Roughly how many pairs are drawn from softmaxes.
const DRAWS: f32 = 400_000.0;

/// A range of more than `above` entities is stood in for by samples of `size`.
#[derive(Clone, Copy)]
pub(crate) struct Sampling {
    pub above: usize,
    pub size: usize,
}

impl Sampling {
    pub const USUAL: Self = Self { above: 1 << 16, size: 1 << 13 };

    /// How many entities of such a range a row is scored against at once.
    pub fn scored(self, range: usize) -> usize {
        if range > self.above { self.size } else { range }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Statistic {
    /// The log-sum-exp over the range, and the same without the training tails.
    pub all: f32,
    pub unknown: f32,
    /// The mean number of draws, and the log-sum-exp of what they were drawn from.
    pub draws: f32,
    pub drawn_from: f32,
}

pub(super) struct RowStatistics {
    /// For each row of the graph's edges.
    pub rows: Vec<Statistic>,
    /// For each relation, the heads and tails drawn from softmaxes.
    pub drawn: Vec<Vec<(EntityId, EntityId)>>,
    /// For each range that is sampled, the ascending entities that can be drawn.
    pools: Vec<Option<Vec<EntityId>>>,
}

impl RowStatistics {
    pub fn measure(
        graph: &Graph,
        embedding: &Embedding,
        device: Device,
        sampling: Sampling,
        seed: u64,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let trained = |directed: Directed| graph.rows(directed).filter(|row| !row.only(Split::Train).is_empty());
        let mut by_range: Vec<Vec<(Directed, EdgeRow)>> = vec![Vec::new(); graph.ranges.len()];
        for directed in graph.directions() {
            by_range[graph.range_index(directed)].extend(trained(directed).map(|row| (directed, row)));
        }
        let work = |range: usize| by_range[range].len() * sampling.scored(graph.ranges.get(range).len());
        let (total_work, mut work_done) = ((0..by_range.len()).map(work).sum::<usize>(), 0);
        // Each relation has its own fit, so rare ones get more than their share of the draws.
        let roots: f32 = graph.relations().map(|(_, relation)| (relation.counts[0] as f32).sqrt()).sum();
        let draws_per_edge =
            |id: RelationId| (DRAWS / 2.0 / roots / (graph.relation(id).counts[0] as f32).sqrt()).min(8.0);

        let mut statistics = Self {
            rows: vec![Statistic::default(); graph.edges.row_count()],
            drawn: vec![Vec::new(); graph.relations().len()],
            pools: vec![None; by_range.len()],
        };
        let mut random = rng(seed, Stream::Calibration, 0);
        for (number, all) in by_range.iter().enumerate().filter(|(_, all)| !all.is_empty()) {
            let range = graph.ranges.get(number);
            let [pool, describing] = [(); 2].map(|()| {
                let sample =
                    (range.len() > sampling.above).then(|| index::sample(&mut random, range.len(), sampling.size))?;
                let mut sample: Vec<EntityId> = sample.iter().map(|at| range[at]).collect();
                sample.sort_unstable();
                Some(sample)
            });
            let mut drawing = embedding.scan(device, pool.as_deref().unwrap_or(range))?;
            let mut describing = describing.as_deref().map(|sample| embedding.scan(device, sample)).transpose()?;
            for some in all.chunks(drawing.rows_in_a_moment()) {
                let rows: Vec<_> = some
                    .iter()
                    .map(|&(directed, row)| embedding.row(graph, directed, row.head, row.only(Split::Train)))
                    .collect();
                let draws: Vec<f32> = some
                    .iter()
                    .map(|(directed, row)| draws_per_edge(directed.relation) * row.only(Split::Train).len() as f32)
                    .collect();
                let offsets: Vec<f32> = some.iter().map(|_| random.random()).collect();
                for ((&(directed, row), softmax), draws) in
                    some.iter().zip(drawing.softmaxes(&rows, &draws, &offsets)?).zip(draws)
                {
                    let (all, unknown) = (softmax.all, softmax.unknown);
                    statistics.rows[row.index] = Statistic { all, unknown, draws, drawn_from: unknown };
                    let triples = softmax.drawn.into_iter().map(|other| directed.triple(row.head, EntityId(other)));
                    statistics.drawn[directed.relation.index()]
                        .extend(triples.map(|triple| (triple.head, triple.tail)));
                }
                if let Some(sample) = &mut describing {
                    let softmaxes = sample.softmaxes(&rows, &vec![0.0; rows.len()], &vec![1.0; rows.len()])?;
                    let estimate = |(&(directed, row), softmax): (&(Directed, EdgeRow), RowSoftmax)| {
                        let unknown = softmax.unknown + (range.len() as f32 / sampling.size as f32).ln();
                        let known = embedding.scores(row.head, embedding.relation(directed), row.only(Split::Train));
                        (row.index, RowSoftmax::new(unknown, &known, Vec::new()).all, unknown)
                    };
                    for (row, all, unknown) in some.par_iter().zip(softmaxes).map(estimate).collect::<Vec<_>>() {
                        (statistics.rows[row].all, statistics.rows[row].unknown) = (all, unknown);
                    }
                }
                work_done += some.len() * sampling.scored(range.len());
                observer.progress("calibrating", work_done as f64 / total_work as f64)?;
            }
            drop(drawing);
            statistics.pools[number] = pool;
        }
        Ok(statistics)
    }

    /// Whether the rows of `directed` could have drawn `entity`.
    pub fn can_draw(&self, graph: &Graph, directed: Directed, entity: EntityId) -> bool {
        self.pools[graph.range_index(directed)].as_ref().is_none_or(|pool| pool.binary_search(&entity).is_ok())
    }
}
