//! Statistics of whole rows of scores on the GPU. The host makes the queries, and reads back a few numbers for each.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::launch::Grid::{Blocks, Threads};
use super::launch::Matrix;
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
    queries: Buffer<Word>,
    scores: Buffer<f32>,
}

/// Some rows of scores on the GPU, with their known and excluded tails set aside.
struct Scored {
    scores: Address<f32>,
    /// The cells that were asked for, and the scores that they had.
    cells: Buffer<u64>,
    values: Buffer<f32>,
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
        let positions = Positions::new(entities.count(), candidates);
        let (queries, scores) = (Buffer::empty(gpu), Buffer::empty(gpu));
        Ok(Self { gpu, entities, candidates, positions, packed, queries, scores })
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

    fn score(&mut self, rows: &[Row], wanted: &[u64]) -> Result<Scored> {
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
        let (cells, values) = (Buffer::of(gpu, wanted)?, Buffer::zeros(gpu, wanted.len())?);
        let aside_cells = Buffer::of(gpu, &aside)?;
        let candidates = Matrix::new(self.packed.address(), stride, width);
        // SAFETY: the matrices have the sizes of their buffers, and each cell is a candidate's in one of the rows.
        unsafe {
            gpu.multiply(Matrix::new(queries, height, width), candidates.transposed(), scores)?;
            let count = wanted.len();
            gpu.launch("read_cells", Threads(count), &[&scores, &cells.address(), &count, &values.address()])?;
            gpu.launch("set_aside", Threads(aside.len()), &[&scores, &aside_cells.address(), &aside.len()])?;
        }
        Ok(Scored { scores, cells, values })
    }
}

impl Scan for GpuScan<'_> {
    fn rows_in_a_moment(&self) -> usize {
        8 * rows_at_once(self.candidates.len())
    }

    fn ranks(&mut self, rows: &[Row], tails: &[&[u32]]) -> Result<Vec<Vec<Option<RankCount>>>> {
        let (gpu, (columns, stride), mut ranks) = (self.gpu, self.columns(), Vec::with_capacity(rows.len()));
        for (rows, tails) in rows.chunks(rows_at_once(columns)).zip(tails.chunks(rows_at_once(columns))) {
            let cells_of = |at: usize| tails[at].iter().map(|&tail| self.cell(at, &rows[at], tail)).collect();
            let by_row: Vec<Vec<Option<u64>>> = (0..rows.len()).map(cells_of).collect();
            let wanted: Vec<u64> = by_row.iter().flatten().flatten().copied().collect();
            let Scored { scores, cells, values } = self.score(rows, &wanted)?;
            let counts = Buffer::<[u32; 2]>::zeros(gpu, wanted.len())?;
            // SAFETY: there is a cell, a value and a pair of counts for each block.
            unsafe {
                gpu.launch(
                    "count_ranks",
                    Blocks(wanted.len()),
                    &[&scores, &columns, &stride, &cells.address(), &values.address(), &counts.address()],
                )
            }?;
            let mut counts = counts.read(0..wanted.len())?.into_iter().map(|[ahead, tied]| RankCount { ahead, tied });
            ranks.extend(by_row.iter().map(|row| row.iter().map(|cell| cell.and_then(|_| counts.next())).collect()));
        }
        Ok(ranks)
    }

    fn softmaxes(&mut self, rows: &[Row], means: &[f32], offsets: &[f32]) -> Result<Vec<RowSoftmax>> {
        let (gpu, (columns, stride), mut softmaxes) = (self.gpu, self.columns(), Vec::with_capacity(rows.len()));
        for rows in rows.chunks(rows_at_once(columns)) {
            let (mut wanted, mut known, mut draws, mut total) = (Vec::new(), Vec::new(), Vec::new(), 0);
            for (at, row) in rows.iter().enumerate() {
                let (first, mean, offset) = (wanted.len(), means[softmaxes.len() + at], offsets[softmaxes.len() + at]);
                wanted.extend(row.known.iter().filter_map(|&tail| self.cell(at, row, tail)));
                known.push(first..wanted.len());
                draws.push(Draws { first: total, count: (mean - offset).ceil() as u32, mean, offset });
                total += draws[at].count;
            }
            let Scored { scores, values, .. } = self.score(rows, &wanted)?;
            let (asked, log_sums) = (Buffer::of(gpu, &draws)?, Buffer::<f32>::zeros(gpu, rows.len())?);
            let drawn = Buffer::<u32>::zeros(gpu, total as usize)?;
            // SAFETY: each row has its draws and its log-sum-exp, and the draws have room.
            unsafe {
                gpu.launch(
                    "draw_from_softmax",
                    Blocks(rows.len()),
                    &[&scores, &columns, &stride, &asked.address(), &log_sums.address(), &drawn.address()],
                )
            }?;
            let (values, drawn) = (values.read(0..wanted.len())?, drawn.read(0..total as usize)?);
            for ((unknown, known), draws) in log_sums.read(0..rows.len())?.into_iter().zip(known).zip(draws) {
                let own = drawn[draws.first as usize..][..draws.count as usize].iter().filter(|_| unknown.is_finite());
                let own = own.map(|&column| self.candidates[column as usize]).collect();
                softmaxes.push(RowSoftmax::new(unknown, &values[known], own));
            }
        }
        Ok(softmaxes)
    }
}
