//! Softmax cross-entropy of many queries over rows of a table, with the table's update fused in.
//!
//! The candidates are cut into tiles, and threads take a tile at a time:
//!
//! 1. [`forward`] scores a tile and keeps e^(score − the tile's maximum), with the maxima and sums.
//! 2. The maxima and sums of all tiles give each query's log-sum-exp.
//! 3. The tile is rescaled to the *slopes*, which are the gradient of the scores. They give the gradients of the queries
//!    and the candidates, and the candidates take their Adagrad step. [`exact`] multiplies out all slopes, and
//!    [`thinned`] only a sample of them.
//!
//! Tiles depend on the problem alone, and sums across tiles are of integers or in a fixed order, so the result does not
//! depend on the number of threads or on which takes what.

mod exact;
mod forward;
mod slopes;
mod thinned;

use std::sync::Mutex;

use rayon::prelude::*;

use self::slopes::Slopes;
use crate::cpu::adagrad::Table;
use crate::cpu::aligned::Aligned;
use crate::cpu::isa::{Isa, ScoringPair, vectorized};
use crate::cpu::math::{exp, greater};
use crate::cpu::product::{PANEL, TILE_ROWS, pack_columns};
use crate::trainer::{Candidates, Target, Thinning};

pub(crate) struct Problem<'a> {
    /// One row of the table's width for each target.
    pub queries: &'a [f32],
    pub targets: &'a [Target<'a>],
    pub candidates: Candidates<'a>,
    pub thinning: Option<Thinning>,
    /// The weight of a candidate's N3 penalty for each time that it is a label.
    pub reg: f32,
    pub rate: f32,
}

/// One query and one candidate, the latter counted from the start of its tile.
#[derive(Clone, Copy)]
struct Cell {
    query: u32,
    candidate: u32,
}

/// The cells of a tile that need more than arithmetic, in the order of their queries.
#[derive(Default)]
struct Marks {
    labels: Vec<Cell>,
    excluded: Vec<Cell>,
}

/// The cells in one panel of queries, each with its place in a `[candidate][PANEL]` block.
#[inline(always)]
fn cells_in_panel(cells: &[Cell], panel: usize) -> impl Iterator<Item = (Cell, usize)> {
    let start = cells.partition_point(|cell| (cell.query as usize) < panel * PANEL);
    let inside = cells[start..].iter().take_while(move |cell| cell.query as usize / PANEL == panel);
    inside.map(|&cell| (cell, cell.candidate as usize * PANEL + cell.query as usize % PANEL))
}

/// Pairs that hold a number for each query of a panel: query `i` is paired with query `i + HALF_PANEL`.
const HALF_PANEL: usize = PANEL / 2;

#[derive(Clone, Copy)]
struct Shape {
    /// Numbers in a row of the table: a multiple of [`PANEL`].
    width: usize,
    /// Panels of queries; the last is padded with zeros.
    panels: usize,
    /// Candidates in a tile.
    tile: usize,
}

impl Shape {
    fn new(width: usize, queries: usize, candidates: usize) -> Self {
        // Tall tiles amortise the traffic on the queries' gradient; short ones keep all threads busy on a small kind.
        const TALL: usize = 192;
        const SHORT: usize = 48;
        let tiles = candidates.div_ceil(TALL).max(candidates.div_ceil(SHORT).min(8)).next_multiple_of(2);
        Self { width, panels: queries.div_ceil(PANEL), tile: candidates.div_ceil(tiles).next_multiple_of(TILE_ROWS) }
    }

    fn padded_queries(self) -> usize {
        self.panels * PANEL
    }
}

/// What [`forward`] leaves for the gradients.
struct Tile<'a, P> {
    ids: &'a [u32],
    bias: &'a [f32],
    marks: &'a Marks,
    /// `[panel][candidate][HALF_PANEL]`: e^(score − maximum).
    exps: &'a mut [P],
    /// For each query, its greatest score in this tile.
    maxima: &'a mut [f32],
    /// For each query, the sum of its `exps`.
    sums: &'a mut [f32],
    /// Σ share·score over the labels.
    label_scores: f64,
    greatest_weight: f32,
}

/// A thread's own memory.
#[derive(Default)]
struct Worker {
    candidates: Aligned<u8>,
    block: Aligned<u8>,
    by_query: Aligned<u8>,
    by_candidate: Aligned<u8>,
    gradients: Aligned<u8>,
    query_gradient: Aligned<u8>,
}

/// Memory that is kept from step to step.
#[derive(Default)]
pub(crate) struct Workspace {
    workers: Vec<Worker>,
    marks: Vec<Marks>,
    positions: Vec<u32>,
    query_columns: Aligned<u8>,
    query_rows: Aligned<u8>,
    samples: Vec<thinned::Sample>,
    exps: Aligned<u8>,
    statistics: Aligned<u8>,
}

impl Workspace {
    /// Updates the candidates, writes the gradient of the queries, and returns the cross-entropy.
    pub fn step<I: Isa>(&mut self, isa: I, problem: &Problem, table: &mut Table, query_gradient: &mut [f32]) -> f64 {
        let Candidates { ids, bias } = problem.candidates;
        let shape = Shape::new(table.width, problem.targets.len(), ids.len());
        let (padded, tile_count) = (shape.padded_queries(), ids.len().div_ceil(shape.tile));
        let threads = rayon::current_num_threads().min(tile_count);
        self.workers.resize_with(self.workers.len().max(threads), Worker::default);
        self.mark(problem, shape, table.rows());

        let workers = &mut self.workers[..threads];
        let query_columns = self.query_columns.scratch(padded * shape.width / 2);
        let query_units = &pack_queries(isa, problem.queries, shape, query_columns);
        let exps = self.exps.scratch(ids.len() * padded / 2).chunks_mut(shape.tile * padded / 2);
        let statistics = self.statistics.scratch(tile_count * 2 * padded).chunks_mut(2 * padded);
        let mut tiles = Vec::with_capacity(tile_count);
        for (at, ((ids, exps), statistics)) in ids.chunks(shape.tile).zip(exps).zip(statistics).enumerate() {
            let (maxima, sums) = statistics.split_at_mut(padded);
            let (bias, marks) = (bias.get(at * shape.tile..).unwrap_or_default(), &self.marks[at]);
            tiles.push(Tile { ids, bias, marks, exps, maxima, sums, label_scores: 0.0, greatest_weight: 0.0 });
        }

        share_out(workers, tiles.iter_mut().enumerate(), |worker, (at, tile)| {
            let likely_next = ids.chunks(shape.tile).nth(at + threads).unwrap_or_default();
            let pass =
                forward::Pass { shape, table, targets: problem.targets, query_columns, query_units, likely_next };
            vectorized!(isa, pass.run(isa, tile, worker));
        });

        let log_sums = vectorized!(isa, log_sum_exp::<I>(&tiles, padded));
        let slopes = Slopes { shape, problem, tiles: &tiles, log_sums: &log_sums };
        match problem.thinning {
            None => exact::descend(isa, slopes, table, workers, &mut self.query_rows, query_gradient),
            Some(thinning) => {
                thinned::descend(isa, slopes, thinning, table, workers, &mut self.samples, query_gradient)
            }
        }

        let normaliser = |(target, log_sum): (&Target, &f32)| f64::from(target.weight() * log_sum);
        let normalisers: f64 = problem.targets.iter().zip(&log_sums).map(normaliser).sum();
        normalisers - tiles.iter().map(|tile| tile.label_scores).sum::<f64>()
    }

    fn mark(&mut self, problem: &Problem, shape: Shape, rows: usize) {
        let ids = problem.candidates.ids;
        self.positions.resize(self.positions.len().max(rows), 0);
        for (position, &id) in ids.iter().enumerate() {
            self.positions[id as usize] = position as u32;
        }
        self.marks.resize_with(ids.len().div_ceil(shape.tile), Marks::default);
        for marks in &mut self.marks {
            marks.labels.clear();
            marks.excluded.clear();
        }
        let tile = shape.tile as u32;
        for (query, target) in (0..).zip(problem.targets) {
            let locate = |id: u32| {
                let position = self.positions[id as usize];
                let cell = Cell { query, candidate: position % tile };
                (ids.get(position as usize) == Some(&id)).then_some(((position / tile) as usize, cell))
            };
            for &label in target.labels {
                let (tile, cell) = locate(label).expect("every label is a candidate");
                self.marks[tile].labels.push(cell);
            }
            if let Some((tile, cell)) = target.excluded.and_then(locate) {
                self.marks[tile].excluded.push(cell);
            }
        }
    }
}

/// Lets each worker take the next job as soon as it is free.
fn share_out<J>(workers: &mut [Worker], jobs: impl Iterator<Item = J> + Send, work: impl Fn(&mut Worker, J) + Sync) {
    let jobs = Mutex::new(jobs);
    let next = || jobs.lock().expect("taking a job cannot panic").next();
    workers.par_iter_mut().with_max_len(1).for_each(|worker| {
        while let Some(job) = next() {
            work(worker, job);
        }
    });
}

/// Packs the queries one to a column, pads the last panel with zeros, and returns each panel's units.
fn pack_queries<I: Isa>(isa: I, queries: &[f32], shape: Shape, columns: &mut [ScoringPair<I>]) -> Vec<[f32; PANEL]> {
    let zeros = vec![0.0; shape.width];
    let panels = columns.par_chunks_mut(shape.width / 2 * PANEL).zip(queries.par_chunks(shape.width * PANEL));
    let pack = |(panel, queries): (&mut [ScoringPair<I>], &[f32])| {
        let padded = queries.chunks_exact(shape.width).chain(std::iter::repeat(&zeros[..])).take(PANEL);
        vectorized!(isa, pack_columns::<I::Scorer>(padded, panel))
    };
    panels.map(pack).collect()
}

#[inline(always)]
fn log_sum_exp<I: Isa>(tiles: &[Tile<I::Pair>], queries: usize) -> Vec<f32> {
    let (mut maxima, mut sums) = (vec![f32::MIN; queries], vec![0.0; queries]);
    for tile in tiles {
        for (most, &own) in maxima.iter_mut().zip(&*tile.maxima) {
            *most = greater(*most, own);
        }
    }
    for tile in tiles {
        for (((sum, most), own_most), own_sum) in sums.iter_mut().zip(&maxima).zip(&*tile.maxima).zip(&*tile.sums) {
            *sum += own_sum * exp::<I>(own_most - most);
        }
    }
    maxima.iter().zip(sums).map(|(most, sum)| most + f32::ln(sum)).collect()
}
