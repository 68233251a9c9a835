//! The first pass over a tile: scores and their exponentials.

use super::{HALF_PANEL, Shape, Target, Tile, Worker, cells_in_panel};
use crate::cpu::adagrad::Table;
use crate::cpu::isa::{Isa, ScoringPair};
use crate::cpu::math::{exp, greater};
use crate::cpu::product::{Left, PANEL, TILE_ROWS, apply_units, multiply, pack, pack_vector};

pub(super) struct Pass<'a, I: Isa> {
    pub shape: Shape,
    pub table: &'a Table,
    pub targets: &'a [Target<'a>],
    pub query_columns: &'a [ScoringPair<I>],
    pub query_units: &'a [[f32; PANEL]],
    /// The rows to fetch from memory meanwhile.
    pub likely_next: &'a [u32],
}

impl<I: Isa> Pass<'_, I> {
    #[inline(always)]
    pub fn run(&self, isa: I, tile: &mut Tile<I::Pair>, worker: &mut Worker) {
        let (count, half) = (tile.ids.len(), self.shape.width / 2);
        let candidates = worker.candidates.scratch(count * half);
        let (mut units, mut greatest_bits) = (Vec::with_capacity(count), 0);
        for (&id, pairs) in tile.ids.iter().zip(candidates.chunks_exact_mut(half)) {
            let row = self.table.row(id);
            units.push(pack_vector::<I::Scorer>(row, pairs));
            for weight in row {
                greatest_bits = greatest_bits.max(weight.abs().to_bits());
            }
        }
        tile.greatest_weight = f32::from_bits(greatest_bits);

        let scores = worker.block.scratch(count * PANEL);
        let mut upcoming = self.likely_next.iter();
        let rows_per_pause = TILE_ROWS.div_ceil(self.shape.panels);
        for (panel, queries) in self.query_columns.chunks_exact(half * PANEL).enumerate() {
            multiply(isa.scorer(), Left::rows(candidates, half), queries, scores, PANEL, || {
                upcoming.by_ref().take(rows_per_pause).for_each(|&id| I::prefetch(self.table.row(id)));
            });
            for (line, &unit) in scores.as_chunks_mut::<PANEL>().0.iter_mut().zip(&units) {
                apply_units::<I::Scorer>(line, unit, &self.query_units[panel]);
            }
            for (line, bias) in scores.as_chunks_mut::<PANEL>().0.iter_mut().zip(tile.bias) {
                for score in line {
                    *score += bias;
                }
            }
            for (_, at) in cells_in_panel(&tile.marks.excluded, panel) {
                scores[at] = f32::NEG_INFINITY;
            }
            for (cell, at) in cells_in_panel(&tile.marks.labels, panel) {
                tile.label_scores += f64::from(self.targets[cell.query as usize].share * scores[at]);
            }
            let exps = &mut tile.exps[panel * count * HALF_PANEL..];
            let (maxima, sums) = exponentiate::<I>(scores.as_chunks().0, exps.as_chunks_mut().0);
            tile.maxima[panel * PANEL..][..PANEL].copy_from_slice(&maxima);
            tile.sums[panel * PANEL..][..PANEL].copy_from_slice(&sums);
        }
    }
}

/// Writes e^(score − maximum), and returns each query's maximum and sum.
#[inline(always)]
fn exponentiate<I: Isa>(scores: &[[f32; PANEL]], exps: &mut [[I::Pair; HALF_PANEL]]) -> ([f32; PANEL], [f32; PANEL]) {
    let (mut maxima, mut sums) = ([f32::MIN; PANEL], [0.0; PANEL]);
    for line in scores {
        for query in 0..PANEL {
            maxima[query] = greater(line[query], maxima[query]);
        }
    }
    for (line, pairs) in scores.iter().zip(exps) {
        let mut values = [0.0; PANEL];
        for query in 0..PANEL {
            values[query] = exp::<I>(line[query] - maxima[query]);
            sums[query] += values[query];
        }
        pack::<I>(&values[..HALF_PANEL], &values[HALF_PANEL..], pairs);
    }
    (maxima, sums)
}
