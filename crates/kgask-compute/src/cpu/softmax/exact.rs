//! The exact gradients of a softmax, by two more matrix products, and the candidates' update.

use rayon::prelude::*;

use super::slopes::Slopes;
use super::{HALF_PANEL, Shape, Tile, Worker, share_out};
use crate::complex::add_n3_gradient;
use crate::cpu::adagrad::{Shard, Table};
use crate::cpu::aligned::Aligned;
use crate::cpu::isa::{Isa, vectorized};
use crate::cpu::math::greater;
use crate::cpu::product::{Left, PANEL, TILE_ROWS, multiply, pack, pack_across_panels};

/// The integer that stands for a query's weight times the greatest entry of a candidate. Gradients reach twice that.
const FULL_SCALE: f32 = (1 << 29) as f32;

/// Candidates that are updated together: few enough that their rows stay in cache from prefetch to update.
const GROUP: usize = 8 * TILE_ROWS;

/// Updates the candidates, and writes the gradient of the queries.
pub(super) fn descend<I: Isa>(
    isa: I,
    slopes: Slopes<I::Pair>,
    table: &mut Table,
    workers: &mut [Worker],
    query_rows: &mut Aligned<u8>,
    query_gradient: &mut [f32],
) {
    let Slopes { shape, problem, tiles, .. } = slopes;
    let gradient_len = shape.padded_queries() * shape.width;
    let query_rows = query_rows.scratch(gradient_len / 2);
    rayon::join(
        || vectorized!(isa, pack_query_rows::<I>(problem.queries, shape, query_rows)),
        || workers.par_iter_mut().for_each(|worker| worker.query_gradient.scratch(gradient_len).fill(0_i32)),
    );
    // A query's gradient is its weight times a difference of two means of candidates, which bounds it.
    let greatest_weight = tiles.iter().fold(f32::MIN_POSITIVE.sqrt(), |most, tile| most.max(tile.greatest_weight));
    let units: Vec<f32> = problem.targets.iter().map(|target| target.weight() * greatest_weight / FULL_SCALE).collect();

    let pass = Pass { slopes, query_rows, units: &units };
    share_out(workers, tiles.iter().zip(table.shards(&slopes.first_ids())), |worker, (tile, mut shard)| {
        vectorized!(isa, pass.run(isa, tile, &mut shard, worker));
    });
    let parts: Vec<&[i32]> = workers.iter_mut().map(|worker| &*worker.query_gradient.scratch(gradient_len)).collect();
    gather_query_gradient(isa, &parts, &units, shape.width, query_gradient);
}

/// Packs the queries two to a line, as the right operand of the candidates' gradient.
#[inline(always)]
fn pack_query_rows<I: Isa>(queries: &[f32], shape: Shape, rows: &mut [I::Pair]) {
    let zeros = vec![0.0; shape.width];
    let query = |at: usize| queries.get(at * shape.width..(at + 1) * shape.width).unwrap_or(&zeros);
    for line in 0..shape.panels * HALF_PANEL {
        let first = line / HALF_PANEL * PANEL + line % HALF_PANEL;
        pack_across_panels::<I>(query(first), query(first + HALF_PANEL), line, rows);
    }
}

struct Pass<'a, P> {
    slopes: Slopes<'a, P>,
    query_rows: &'a [P],
    /// For each query, the value of 1 in its integer gradient.
    units: &'a [f32],
}

impl<P: bytemuck::Pod> Pass<'_, P> {
    #[inline(always)]
    fn run<I: Isa<Pair = P>>(&self, isa: I, tile: &Tile<P>, shard: &mut Shard, worker: &mut Worker) {
        let Slopes { shape: Shape { width, panels, .. }, problem, .. } = self.slopes;
        let (count, depth) = (tile.ids.len(), panels * HALF_PANEL);
        let lines = count.div_ceil(2);
        let slopes = worker.block.scratch::<f32>(2 * lines * PANEL);
        // The gradient of the scores, packed both ways: summed over candidates, and summed over queries.
        let by_query = worker.by_query.scratch::<P>(panels * lines * PANEL);
        let by_candidate = worker.by_candidate.scratch::<P>(count * depth);
        for (panel, by_query) in by_query.chunks_exact_mut(lines * PANEL).enumerate() {
            let (own, padding) = slopes.split_at_mut(count * PANEL);
            self.slopes.write::<I>(tile, panel, own, |probabilities| probabilities);
            padding.fill(0.0);
            for (two, pairs) in slopes.as_chunks::<{ 2 * PANEL }>().0.iter().zip(by_query.as_chunks_mut::<PANEL>().0) {
                pack::<I>(&two[..PANEL], &two[PANEL..], pairs);
            }
            for (line, row) in slopes.as_chunks::<PANEL>().0.iter().zip(by_candidate.chunks_exact_mut(depth)) {
                pack::<I>(&line[..HALF_PANEL], &line[HALF_PANEL..], &mut row[panel * HALF_PANEL..][..HALF_PANEL]);
            }
        }

        let label_weights = self.slopes.label_weights(tile);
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
                    add_n3_gradient(shard.row(id), problem.reg * label_weight, gradient);
                }
                shard.descend::<I>(id, gradient, problem.rate);
            }
        }

        // `[panel of queries][panel of columns][query][column]`, so that each product lands in one run of memory.
        let totals = worker.query_gradient.scratch::<i32>(panels * PANEL * width);
        let block = worker.block.scratch::<f32>(PANEL * PANEL);
        for (panel, totals) in totals.chunks_exact_mut(PANEL * width).enumerate() {
            let queries = PANEL.min(problem.targets.len() - panel * PANEL);
            let left = Left::transposed(&by_query[panel * lines * PANEL..], queries);
            let (blocks, _) = totals.as_chunks_mut::<{ PANEL * PANEL }>();
            for (right, totals) in candidates.chunks_exact(lines * PANEL).zip(blocks) {
                let mut upcoming = totals.chunks(TILE_ROWS * PANEL);
                multiply(isa, left, right, block, PANEL, || I::prefetch(upcoming.next().unwrap_or_default()));
                add_as_integers(block, &self.units[panel * PANEL..][..queries], totals);
            }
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
fn gather_query_gradient<I: Isa>(isa: I, parts: &[&[i32]], units: &[f32], width: usize, out: &mut [f32]) {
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
