//! The gradient of the scores, from what the first pass left.

use super::{HALF_PANEL, Problem, Shape, Tile, cells_in_panel};
use crate::cpu::isa::Isa;
use crate::cpu::math::exp;
use crate::cpu::product::PANEL;

/// The slope of a query's loss by a candidate's score is weight·softmax − share·[is a label].
#[derive(Clone, Copy)]
pub(super) struct Slopes<'a, P> {
    pub shape: Shape,
    pub problem: &'a Problem<'a>,
    pub tiles: &'a [Tile<'a, P>],
    /// For each query.
    pub log_sums: &'a [f32],
}

impl<P: Copy> Slopes<'_, P> {
    /// Writes the slopes of one panel of queries as `[candidate][query]`. Each candidate's line of weight·softmax first
    /// passes through `adjust`.
    #[inline(always)]
    pub fn write<I: Isa<Pair = P>>(
        &self,
        tile: &Tile<P>,
        panel: usize,
        slopes: &mut [f32],
        mut adjust: impl FnMut([f32; PANEL]) -> [f32; PANEL],
    ) {
        let (count, targets) = (tile.ids.len(), self.problem.targets);
        let mut scales = [0.0; PANEL];
        let statistics = targets.iter().zip(&*tile.maxima).zip(self.log_sums).skip(panel * PANEL);
        for (scale, ((target, most), log_sum)) in scales.iter_mut().zip(statistics) {
            *scale = target.weight() * exp::<I>(most - log_sum);
        }
        let exps = tile.exps[panel * count * HALF_PANEL..][..count * HALF_PANEL].as_chunks::<HALF_PANEL>().0;
        for (line, &pairs) in slopes.as_chunks_mut::<PANEL>().0.iter_mut().zip(exps) {
            let mut masses = [0.0; PANEL];
            for query in 0..HALF_PANEL {
                let [first, second] = I::unpair(pairs[query]);
                masses[query] = first * scales[query];
                masses[query + HALF_PANEL] = second * scales[query + HALF_PANEL];
            }
            *line = adjust(masses);
        }
        for (cell, at) in cells_in_panel(&tile.marks.labels, panel) {
            slopes[at] -= targets[cell.query as usize].share;
        }
    }

    /// For each candidate of the tile, the summed shares with which it is a label.
    pub fn label_weights(&self, tile: &Tile<P>) -> Vec<f32> {
        let mut weights = vec![0.0; tile.ids.len()];
        for cell in &tile.marks.labels {
            weights[cell.candidate as usize] += self.problem.targets[cell.query as usize].share;
        }
        weights
    }

    /// The first candidate of each tile.
    pub fn first_ids(&self) -> Vec<u32> {
        self.tiles.iter().map(|tile| tile.ids[0]).collect()
    }
}
