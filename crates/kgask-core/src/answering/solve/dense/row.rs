//! One row of raw scores, scaled to truths as the published methods do it.

use kgask_compute::Cpu;

use crate::answering::solve::Scaling;
use crate::answering::solve::scores::best;
use crate::graph::EntityId;

/// Scores that are looked at together, in one vector or a few.
const BLOCK: usize = 64;

/// The order of floats as integers, whose minimum and maximum vectorise.
#[inline(always)]
fn ordered(bits: i32) -> i32 {
    bits ^ (bits >> 31 & i32::MAX)
}

#[inline(always)]
fn extremes(scores: &[f32]) -> [f32; 2] {
    let keys = scores.iter().map(|score| ordered(score.to_bits() as i32));
    let (least, greatest) =
        keys.fold((i32::MAX, i32::MIN), |(least, greatest), key| (least.min(key), greatest.max(key)));
    [least, greatest].map(|key| f32::from_bits(ordered(key) as u32))
}

/// A row's scores, by position in its relation's range.
pub(super) struct RawRow<'a> {
    scores: &'a mut [f32],
    excluded: Option<usize>,
    extremes: [f32; 2],
}

impl<'a> RawRow<'a> {
    #[inline(always)]
    pub fn new(scores: &'a mut [f32], range: &[EntityId], excluded: Option<EntityId>) -> Self {
        let excluded = excluded.and_then(|entity| range.binary_search(&entity).ok());
        excluded.inspect(|&at| scores[at] = scores[(at + 1) % scores.len()]);
        let extremes = extremes(scores);
        excluded.inspect(|&at| scores[at] = extremes[0]);
        Self { scores, excluded, extremes }
    }

    #[inline(always)]
    fn scale(cpu: Cpu, scaling: Scaling, [least, greatest]: [f32; 2], scores: &mut [f32]) {
        match scaling {
            Scaling::Sigmoid => cpu.sigmoids(scores),
            Scaling::Minmax if greatest > least => {
                scores.iter_mut().for_each(|it| *it = (*it - least) / (greatest - least))
            }
            Scaling::Minmax => scores.fill(1.0),
            Scaling::Raw | Scaling::Calibrated => {
                scores.iter_mut().for_each(|it| *it = if *it > 0.0 { *it } else { 0.0 })
            }
        }
    }

    /// The truth at each position.
    #[inline(always)]
    pub fn truths(self, cpu: Cpu, scaling: Scaling) -> &'a [f32] {
        Self::scale(cpu, scaling, self.extremes, self.scores);
        self.excluded.inspect(|&at| self.scores[at] = 0.0);
        self.scores
    }

    /// The `most` best positions, with their truths.
    #[inline(always)]
    pub fn best(self, cpu: Cpu, scaling: Scaling, most: usize) -> impl Iterator<Item = (usize, f32)> {
        let mut maxima = Vec::with_capacity(self.scores.len().div_ceil(BLOCK));
        for block in self.scores.chunks(BLOCK) {
            maxima.push(extremes(block)[1]);
        }
        // If one more than `most` blocks reach a score, nothing below it is among the best, whatever is excluded.
        let floor = match maxima.len() > most {
            true => *maxima.clone().select_nth_unstable_by(most, |a, b| b.total_cmp(a)).1,
            false => f32::NEG_INFINITY,
        };
        let blocks = (0..).step_by(BLOCK).zip(self.scores.chunks(BLOCK)).zip(maxima).filter(|&(_, most)| most >= floor);
        let cells = blocks.flat_map(|((first, block), _)| (first..).zip(block.iter().copied()));
        let high: Vec<(usize, f32)> =
            cells.filter(|&(at, score)| score >= floor && Some(at) != self.excluded).collect();
        let order = |(at, score): &(usize, f32), (other_at, other): &(usize, f32)| {
            other.total_cmp(score).then(at.cmp(other_at))
        };
        let (positions, mut truths): (Vec<usize>, Vec<f32>) = best(high, most, order).into_iter().unzip();
        Self::scale(cpu, scaling, self.extremes, &mut truths);
        positions.into_iter().zip(truths)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn the_best_of_a_row_are_those_that_sorting_finds() {
        let mut random = crate::base::random::Rng::seed_from_u64(1);
        for (len, most) in [(1, 1), (5, 9), (700, 3), (700, 10), (700, 11), (3000, 16)] {
            let range: Vec<EntityId> = (0..len).map(EntityId).collect();
            let scores: Vec<f32> = range.iter().map(|_| random.random_range(-40..40) as f32 / 8.0).collect();
            let excluded = random.random_range(0..len);
            let mut plain: Vec<(usize, f32)> =
                scores.iter().copied().enumerate().filter(|it| it.0 != excluded as usize).collect();
            plain.sort_by(|a, b| b.1.total_cmp(&a.1));
            let expected: Vec<_> = plain
                .iter()
                .take(most)
                .map(|&(at, it)| (at, (it - plain[plain.len() - 1].1) / (plain[0].1 - plain[plain.len() - 1].1)))
                .collect();
            let found: Vec<_> = RawRow::new(&mut scores.clone(), &range, Some(EntityId(excluded)))
                .best(Cpu::default(), Scaling::Minmax, most)
                .collect();
            assert_eq!(found, expected);
        }
    }
}
