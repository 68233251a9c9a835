//! Statistics of whole rows of scores on the GPU. The host makes the queries, and reads back a few numbers for each.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::blas::Matrix;
use super::launch::Grid::{Blocks, Threads};
use super::memory::{Address, Buffer, with_slack};
use super::{Gpu, padded};
use crate::device::Result;
use crate::entities::{Entities, Word};
use crate::scan::{Positions, RankCount, Row, RowSoftmax, Scan};

/// As in `scan.cu`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Draws {
    first: u32,
    count: u32,
    mean: f32,
    offset: f32,
}

pub(crate) struct GpuScan<'a> {
    gpu: &'static Gpu,
    entities: Entities<'a>,
    candidates: &'a [u32],
    positions: Positions,
    packed: Buffer<Word>,
    /// The inputs and the scores of one chunk of rows. Each chunk's replace the last one's, in the stream's order.
    queries: Buffer<Word>,
    wanted_cells: Buffer<u64>,
    aside_cells: Buffer<u64>,
    draws: Buffer<Draws>,
    scores: Buffer<f32>,
    /// The results of all chunks of a call, which the host waits for only once.
    values: Buffer<f32>,
    counts: Buffer<[u32; 2]>,
    log_sums: Buffer<f32>,
    drawn: Buffer<u32>,
}

/// Words in a row of the packed matrices.
fn width(dim: usize) -> usize {
    dim.next_multiple_of(32)
}

/// Enough that a product is not bound by reading the candidates, and otherwise 64 MB of scores.
fn rows_at_once(candidates: usize) -> usize {
    ((1 << 24) / candidates.next_power_of_two()).clamp(256, 4096)
}

impl<'a> GpuScan<'a> {
    pub fn new(gpu: &'static Gpu, entities: Entities<'a>, candidates: &'a [u32]) -> Result<Self> {
        const CANDIDATES_AT_ONCE: usize = 2048;
        let width = width(entities.dim);
        let mut packed = Buffer::zeros(gpu, padded(candidates.len()) * width)?;
        let mut words = vec![0; CANDIDATES_AT_ONCE.min(candidates.len()) * width];
        for (at, ids) in candidates.chunks(CANDIDATES_AT_ONCE).enumerate() {
            words.truncate(ids.len() * width);
            let rows = words.par_chunks_mut(width).zip(ids).with_min_len(64);
            rows.for_each(|(row, &id)| row[..entities.dim].copy_from_slice(entities.row(id)));
            packed.write(at * CANDIDATES_AT_ONCE * width, &words)?;
        }
        Ok(Self {
            gpu,
            entities,
            candidates,
            positions: Positions::new(entities.count(), candidates),
            packed,
            queries: Buffer::empty(gpu),
            wanted_cells: Buffer::empty(gpu),
            aside_cells: Buffer::empty(gpu),
            draws: Buffer::empty(gpu),
            scores: Buffer::empty(gpu),
            values: Buffer::empty(gpu),
            counts: Buffer::empty(gpu),
            log_sums: Buffer::empty(gpu),
            drawn: Buffer::empty(gpu),
        })
    }

    /// At most how much memory a scan of up to so many candidates takes.
    pub fn bytes(candidates: usize, dim: usize) -> usize {
        let cells = (rows_at_once(candidates) * padded(candidates)).max(1 << 24);
        4 * (padded(candidates) * (width(dim) + 3) + with_slack(cells + rows_at_once(1) * width(dim)))
    }

    /// Numbers in a row of scores, and the distance between rows.
    fn columns(&self) -> (usize, usize) {
        (self.candidates.len(), padded(self.candidates.len()))
    }

    /// The cell of a candidate in row number `at`, unless the row excludes it.
    fn cell(&self, at: usize, row: &Row, entity: u32) -> Option<u64> {
        let column = self.positions.of(entity).filter(|_| row.excluded != Some(entity))?;
        Some((at * self.columns().1 + column) as u64)
    }

    /// Fills `scores` for some rows, copies the `wanted` cells to `values`, and sets known and excluded tails aside.
    ///
    /// # Safety
    /// `values` has room for the wanted cells.
    unsafe fn score(&mut self, rows: &[Row], wanted: &[u64], values: Address<f32>) -> Result<()> {
        let (gpu, entities, stride) = (self.gpu, self.entities, self.columns().1);
        let (dim, width, height) = (entities.dim, width(entities.dim), padded(rows.len()));
        let mut words = vec![0; height * width];
        let pack = |(words, row): (&mut [Word], &Row)| {
            let query = entities.query(row.head, row.relation);
            Entities::round(&query, &mut words[..dim]);
        };
        words.par_chunks_mut(width).zip(rows).with_min_len(16).for_each(pack);
        let mut aside = Vec::new();
        for (at, row) in rows.iter().enumerate() {
            let columns = row.known.iter().chain(&row.excluded).filter_map(|&entity| self.positions.of(entity));
            aside.extend(columns.map(|column| (at * stride + column) as u64));
        }

        let (queries, scores) = (self.queries.fill(&words)?, self.scores.reserve(height * stride)?);
        let (wanted_cells, aside_cells) = (self.wanted_cells.fill(wanted)?, self.aside_cells.fill(&aside)?);
        let (queries, candidates) =
            (Matrix::new(queries, height, width), Matrix::new(self.packed.address(), stride, width));
        // SAFETY: the matrices have the sizes of their buffers, and each cell is a candidate's in one of the rows.
        unsafe {
            gpu.multiply("product for rows", queries, candidates.transposed(), scores)?;
            gpu.launch("read_cells", Threads(wanted.len()), &[&scores, &wanted_cells, &wanted.len(), &values])?;
            gpu.launch("set_aside", Threads(aside.len()), &[&scores, &aside_cells, &aside.len()])
        }
    }
}

impl Scan for GpuScan<'_> {
    fn rows_in_a_moment(&self) -> usize {
        8 * rows_at_once(self.candidates.len())
    }

    fn ranks(&mut self, rows: &[Row], tails: &[&[u32]]) -> Result<Vec<Vec<Option<RankCount>>>> {
        let (gpu, (columns, stride)) = (self.gpu, self.columns());
        let most = tails.iter().map(|tails| tails.len()).sum();
        let (values, counts) = (self.values.reserve(most)?, self.counts.reserve(most)?);
        let mut cells_by_row: Vec<Vec<Option<u64>>> = Vec::with_capacity(rows.len());
        let mut ranked = 0;
        for (rows, tails) in rows.chunks(rows_at_once(columns)).zip(tails.chunks(rows_at_once(columns))) {
            let mut wanted = Vec::new();
            for (at, row) in rows.iter().enumerate() {
                let cells: Vec<Option<u64>> = tails[at].iter().map(|&tail| self.cell(at, row, tail)).collect();
                wanted.extend(cells.iter().flatten());
                cells_by_row.push(cells);
            }
            // SAFETY: there is a value and a pair of counts for each tail, and so for each block.
            unsafe {
                self.score(rows, &wanted, values)?;
                let (scores, cells) = (self.scores.address(), self.wanted_cells.address());
                gpu.launch(
                    "count_ranks",
                    Blocks(wanted.len()),
                    &[&scores, &columns, &stride, &cells, &values, &counts.skip(ranked)],
                )?;
            }
            ranked += wanted.len();
        }
        let mut counts = self.counts.read(0..ranked)?.into_iter().map(|[ahead, tied]| RankCount { ahead, tied });
        let mut ranks = Vec::with_capacity(rows.len());
        for cells in cells_by_row {
            ranks.push(cells.iter().map(|cell| if cell.is_some() { counts.next() } else { None }).collect());
        }
        Ok(ranks)
    }

    fn softmaxes(&mut self, rows: &[Row], means: &[f32], offsets: &[f32]) -> Result<Vec<RowSoftmax>> {
        let (gpu, (columns, stride)) = (self.gpu, self.columns());
        let (mut draws, mut draw_count) = (Vec::with_capacity(rows.len()), 0);
        for (&mean, &offset) in means.iter().zip(offsets) {
            let count = (mean - offset).ceil() as u32;
            draws.push(Draws { first: draw_count, count, mean, offset });
            draw_count += count;
        }
        let values = self.values.reserve(rows.iter().map(|row| row.known.len()).sum())?;
        let (asked, log_sums) = (self.draws.fill(&draws)?, self.log_sums.reserve(rows.len())?);
        let drawn = self.drawn.reserve(draw_count as usize)?;
        // Where each row's known tails have their scores in `values`.
        let mut known = Vec::with_capacity(rows.len());
        let mut known_count = 0;
        for rows in rows.chunks(rows_at_once(columns)) {
            let (first_row, mut wanted) = (known.len(), Vec::new());
            for (at, row) in rows.iter().enumerate() {
                let start = known_count + wanted.len();
                wanted.extend(row.known.iter().filter_map(|&tail| self.cell(at, row, tail)));
                known.push(start..known_count + wanted.len());
            }
            // SAFETY: each known tail has a value, each row has its draws and its log-sum-exp, and the draws have room.
            unsafe {
                self.score(rows, &wanted, values.skip(known_count))?;
                let scores = self.scores.address();
                gpu.launch(
                    "draw_from_softmax",
                    Blocks(rows.len()),
                    &[&scores, &columns, &stride, &asked.skip(first_row), &log_sums.skip(first_row), &drawn],
                )?;
            }
            known_count += wanted.len();
        }

        let (values, drawn) = (self.values.read(0..known_count)?, self.drawn.read(0..draw_count as usize)?);
        let mut softmaxes = Vec::with_capacity(rows.len());
        for ((unknown, known), draws) in self.log_sums.read(0..rows.len())?.into_iter().zip(known).zip(draws) {
            let own = drawn[draws.first as usize..][..draws.count as usize].iter().filter(|_| unknown.is_finite());
            let own = own.map(|&column| self.candidates[column as usize]).collect();
            softmaxes.push(RowSoftmax::new(unknown, &values[known], own));
        }
        Ok(softmaxes)
    }
}
