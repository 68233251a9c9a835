//! Statistics of whole rows of scores, for many rows at once: ranks and softmax normalisers.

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

impl RankCount {
    /// Where a score stands among those of its rivals.
    #[inline(always)]
    pub fn of(own: f32, rivals: &[f32]) -> Self {
        let (mut ahead, mut tied) = (0, 0);
        for &score in rivals {
            ahead += u32::from(score > own);
            tied += u32::from(score == own);
        }
        Self { ahead, tied }
    }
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
