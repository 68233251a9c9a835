//! Statistics of whole rows of scores, for many rows at once: ranks, softmax normalisers and maxima.

use crate::device::Result;

/// One row of scores: a head and a relation against all candidates.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// An entity.
    pub head: u32,
    /// A complex vector.
    pub relation: &'a [f32],
    /// The row's known tails, which every statistic sets aside.
    pub known: &'a [u32],
    /// An entity that is no candidate in this row.
    pub excluded: Option<u32>,
}

/// Where one tail stands among the candidates that are not known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RankCount {
    /// Candidates with a higher score.
    pub ahead: u32,
    /// Candidates with the same score.
    pub tied: u32,
}

/// The softmax of one row.
#[derive(Clone, Debug)]
pub struct RowSoftmax {
    /// The log-sum-exp of all candidates.
    pub all: f32,
    /// The log-sum-exp of those that are not known; −∞ if there are none.
    pub unknown: f32,
    /// Entities drawn from the softmax over those that are not known.
    pub drawn: Vec<u32>,
}

/// Upper bounds on biased scores, which hold for scores computed in full precision too.
pub struct Maxima {
    /// For each row, over its candidates that are not known.
    pub rows: Vec<f32>,
    /// For each candidate, over the rows in which it is not known.
    pub columns: Vec<f32>,
    /// For each row, the positions of the candidates whose bound is above the threshold; `None` if there are too many.
    pub above: Option<Vec<Vec<u32>>>,
}

/// Candidates, prepared once to be scored against many rows.
pub trait Scan {
    /// How many rows take a few hundredths of a second, for callers that report their progress.
    fn rows_in_a_moment(&self) -> usize;

    /// Ranks each row's `tails`, which must be among its known ones. A tail that is no candidate gives `None`.
    fn ranks(&mut self, rows: &[Row], tails: &[&[u32]]) -> Result<Vec<Vec<Option<RankCount>>>>;

    /// Normalises each row, and draws `draws[row]` entities from it at evenly spaced quantiles.
    ///
    /// The count need not be whole. With `offsets[row]` uniform in [0, 1), an entity is drawn count·softmax times on
    /// average.
    fn softmaxes(&mut self, rows: &[Row], draws: &[f32], offsets: &[f32]) -> Result<Vec<RowSoftmax>>;

    /// Bounds score + `row_bias[row]` + `column_bias[candidate]` by row and by column, and lists the cells that may
    /// exceed `threshold`, if there are at most `most_cells`.
    fn maxima(
        &mut self,
        rows: &[Row],
        row_bias: &[f32],
        column_bias: &[f32],
        threshold: f32,
        most_cells: usize,
    ) -> Result<Maxima>;
}

impl RowSoftmax {
    /// From the log-sum-exp of the unknown candidates, and the scores of the known ones.
    #[inline(always)]
    pub fn new(unknown: f32, known: &[f32], drawn: Vec<u32>) -> Self {
        let top = known.iter().copied().fold(unknown.max(f32::MIN), f32::max);
        let all = top + known.iter().chain([&unknown]).map(|score| (score - top).exp()).sum::<f32>().ln();
        Self { all, unknown, drawn }
    }
}

impl Maxima {
    /// Rounding the query to bf16 moves a score by at most 2⁻⁸·|query|·|entity|; the rest covers f32 sums.
    pub(crate) const ROUNDING: f32 = 1.05 / 256.0;
    pub(crate) const BIAS_ROUNDING: f32 = 1e-4;
}

/// Where each entity stands among the candidates.
pub(crate) struct Positions(Vec<u32>);

impl Positions {
    const ABSENT: u32 = u32::MAX;

    pub fn new(entities: usize, candidates: &[u32]) -> Self {
        let mut positions = vec![Self::ABSENT; entities];
        for (position, &id) in (0..).zip(candidates) {
            positions[id as usize] = position;
        }
        Self(positions)
    }

    #[inline(always)]
    pub fn of(&self, entity: u32) -> Option<usize> {
        Some(self.0[entity as usize]).filter(|&position| position != Self::ABSENT).map(|position| position as usize)
    }
}
