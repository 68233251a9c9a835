//! The second pass over a tile: both gradients, and the candidates' update.

use rayon::prelude::*;

use super::{HALF_PANEL, Problem, Shape, Tile, Worker, cells_in_panel};
use crate::complex::add_n3_gradient;
use crate::cpu::adagrad::Shard;
use crate::cpu::isa::{Isa, vectorized};
use crate::cpu::math::{exp, greater};
use crate::cpu::product::{Left, PANEL, TILE_ROWS, multiply, pack, pack_across_panels};

/// The integer that stands for a query's weight times the greatest entry of a candidate. Gradients reach twice that.
pub(super) const FULL_SCALE: f32 = (1 << 29) as f32;

/// Candidates that are updated together: few enough that their rows stay in cache from prefetch to update.
const GROUP: usize = 8 * TILE_ROWS;

pub(super) struct Pass<'a, P> {
    pub shape: Shape,
    pub problem: &'a Problem<'a>,
    pub query_rows: &'a [P],
    /// For each query: the weight of its loss, its log-sum-exp, and the value of 1 in its integer gradient.
    pub weights: &'a [f32],
    pub log_sums: &'a [f32],
    pub units: &'a [f32],
}

impl<P: bytemuck::Pod> Pass<'_, P> {
    #[inline(always)]
    pub fn run<I: Isa<Pair = P>>(&self, isa: I, tile: &Tile<P>, shard: &mut Shard, worker: &mut Worker) {
        let Shape { width, panels, .. } = self.shape;
        let (count, depth) = (tile.ids.len(), panels * HALF_PANEL);
        let lines = count.div_ceil(2);
        let slopes = worker.block.scratch::<f32>(2 * lines * PANEL);
        // The gradient of the scores, packed both ways: summed over candidates, and summed over queries.
        let by_query = worker.by_query.scratch::<P>(panels * lines * PANEL);
        let by_candidate = worker.by_candidate.scratch::<P>(count * depth);
        for (panel, by_query) in by_query.chunks_exact_mut(lines * PANEL).enumerate() {
            self.score_gradient::<I>(tile, panel, slopes);
            for (two, pairs) in slopes.as_chunks::<{ 2 * PANEL }>().0.iter().zip(by_query.as_chunks_mut::<PANEL>().0) {
                pack::<I>(&two[..PANEL], &two[PANEL..], pairs);
            }
            for (line, row) in slopes.as_chunks::<PANEL>().0.iter().zip(by_candidate.chunks_exact_mut(depth)) {
                pack::<I>(&line[..HALF_PANEL], &line[HALF_PANEL..], &mut row[panel * HALF_PANEL..][..HALF_PANEL]);
            }
        }

        let mut label_weights = vec![0.0; count];
        for cell in &tile.marks.labels {
            label_weights[cell.candidate as usize] += self.problem.targets[cell.query as usize].share;
        }
        let candidates = worker.candidates.scratch::<P>(lines * width);
        for (group, (ids, left)) in tile.ids.chunks(GROUP).zip(by_candidate.chunks(GROUP * depth)).enumerate() {
            let gradients = worker.gradients.scratch::<f32>(ids.len() * width);
            let mut upcoming = ids.iter();
            for (at, queries) in self.query_rows.chunks_exact(depth * PANEL).enumerate() {
                multiply(isa, Left::rows(left, depth), queries, &mut gradients[at * PANEL..], width, || {
                    upcoming.next().into_iter().for_each(|&id| shard.prefetch::<I>(id));
                });
            }
            // The queries' gradient needs the rows as they were. An odd last one pairs with itself, at a slope of 0.
            for (line, two) in (group * GROUP / 2..).zip(ids.chunks(2)) {
                pack_across_panels::<I>(shard.row(two[0]), shard.row(two[two.len() - 1]), line, candidates);
            }
            let rows = ids.iter().zip(gradients.chunks_exact_mut(width)).zip(&label_weights[group * GROUP..]);
            for ((&id, gradient), &label_weight) in rows {
                if label_weight > 0.0 {
                    add_n3_gradient(shard.row(id), self.problem.reg * label_weight, gradient);
                }
                shard.descend::<I>(id, gradient, self.problem.rate);
            }
        }

        // `[panel of queries][panel of columns][query][column]`, so that each product lands in one run of memory.
        let totals = worker.query_gradient.scratch::<i32>(panels * PANEL * width);
        let block = worker.block.scratch::<f32>(PANEL * PANEL);
        for (panel, totals) in totals.chunks_exact_mut(PANEL * width).enumerate() {
            let queries = PANEL.min(self.problem.targets.len() - panel * PANEL);
            let left = Left::transposed(&by_query[panel * lines * PANEL..], queries);
            for (right, totals) in candidates.chunks_exact(lines * PANEL).zip(totals.chunks_exact_mut(PANEL * PANEL)) {
                let mut upcoming = totals.chunks(TILE_ROWS * PANEL);
                multiply(isa, left, right, block, PANEL, || I::prefetch(upcoming.next().unwrap_or_default()));
                add_as_integers(block, &self.units[panel * PANEL..][..queries], totals);
            }
        }
    }

    /// Writes weight·softmax − share·[is a label] as `[candidate][query]`, and zeros past the last candidate.
    #[inline(always)]
    fn score_gradient<I: Isa<Pair = P>>(&self, tile: &Tile<P>, panel: usize, slopes: &mut [f32]) {
        let count = tile.ids.len();
        let mut scales = [0.0; PANEL];
        let statistics = self.weights.iter().zip(&*tile.maxima).zip(self.log_sums).skip(panel * PANEL);
        for (scale, ((weight, most), log_sum)) in scales.iter_mut().zip(statistics) {
            *scale = weight * exp::<I>(most - log_sum);
        }
        let exps = tile.exps[panel * count * HALF_PANEL..][..count * HALF_PANEL].as_chunks::<HALF_PANEL>().0;
        for (line, pairs) in slopes.as_chunks_mut::<PANEL>().0.iter_mut().zip(exps) {
            let pairs = *pairs;
            for query in 0..HALF_PANEL {
                let [first, second] = I::unpair(pairs[query]);
                line[query] = first * scales[query];
                line[query + HALF_PANEL] = second * scales[query + HALF_PANEL];
            }
        }
        slopes[count * PANEL..].fill(0.0);
        for (cell, at) in cells_in_panel(&tile.marks.labels, panel) {
            slopes[at] -= self.problem.targets[cell.query as usize].share;
        }
    }
}

#[inline(always)]
fn add_as_integers(block: &[f32], units: &[f32], totals: &mut [i32]) {
    const LIMIT: f32 = 3.0 * FULL_SCALE;
    for ((line, totals), unit) in block.as_chunks::<PANEL>().0.iter().zip(totals.as_chunks_mut::<PANEL>().0).zip(units)
    {
        let scale = unit.recip();
        for (total, value) in totals.iter_mut().zip(*line) {
            let above = greater(value * scale, -LIMIT);
            let clamped = if above < LIMIT { above } else { LIMIT };
            // SAFETY: the comparisons put every value, NaN too, inside the range of i32.
            *total = total.wrapping_add(unsafe { clamped.to_int_unchecked() });
        }
    }
}

/// Adds up the workers' integer gradients into one row of numbers for each query.
pub(super) fn gather_query_gradient<I: Isa>(isa: I, parts: &[&[i32]], units: &[f32], width: usize, out: &mut [f32]) {
    out.par_chunks_mut(PANEL * width).enumerate().for_each(|(panel, rows)| {
        vectorized!(isa, {
            for (query, row) in rows.chunks_exact_mut(width).enumerate() {
                for (columns, line) in row.as_chunks_mut::<PANEL>().0.iter_mut().enumerate() {
                    let start = (panel * width + columns * PANEL + query) * PANEL;
                    let mut totals = [0_i32; PANEL];
                    for part in parts {
                        for (total, &value) in totals.iter_mut().zip(&part[start..][..PANEL]) {
                            *total = total.wrapping_add(value);
                        }
                    }
                    let unit = units[panel * PANEL + query];
                    for (value, total) in line.iter_mut().zip(totals) {
                        *value = total as f32 * unit;
                    }
                }
            }
        })
    });
}
