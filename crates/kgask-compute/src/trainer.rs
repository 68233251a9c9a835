//! What training asks of a device: the weights of a ComplEx model, and Adagrad steps on its N3-regularised loss.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::device::Result;
use crate::entities::Word;

/// What one query should predict.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    /// The right answers: at least one, distinct, and all among the candidates.
    pub labels: &'a [u32],
    /// The weight of each label's loss.
    pub share: f32,
    /// A row that is left out of this query's softmax. It is no label.
    pub excluded: Option<u32>,
}

impl Target<'_> {
    pub(crate) fn weight(&self) -> f32 {
        self.share * self.labels.len() as f32
    }
}

/// The rows that a softmax runs over.
#[derive(Clone, Copy)]
pub struct Candidates<'a> {
    /// Ascending row ids.
    pub ids: &'a [u32],
    /// Added to each candidate's scores: ln of how many rows a sampled one stands for. Empty if nothing is sampled.
    pub bias: &'a [f32],
}

/// A head and a relation, with the tails that they should predict.
#[derive(Clone, Copy)]
pub struct Example<'a> {
    /// A row of the entity table.
    pub head: u32,
    /// A row of the relation table.
    pub relation: u32,
    /// The tails and their weight.
    pub tails: Target<'a>,
}

/// Examples that share their candidate tails.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    /// At least one example.
    pub examples: &'a [Example<'a>],
    /// The entities that the softmax runs over.
    pub candidates: Candidates<'a>,
    /// How the gradient may be estimated, if it need not be exact. A GPU takes the exact one all the same.
    pub thinning: Option<Thinning>,
}

/// An unbiased estimate of a softmax's gradient from a few of its candidates.
///
/// Candidates that expect a whole draw or more count exactly. The others are drawn in proportion to their probability,
/// and each one that is drawn counts as one draw's share of the softmax.
#[derive(Clone, Copy)]
pub struct Thinning {
    /// The draws of each query. A query with more labels than this has a draw for each label.
    pub draws: usize,
    /// Decides the draws.
    pub seed: u64,
}

/// The settings of a step.
#[derive(Clone, Copy, Debug)]
pub struct Hyper {
    /// Adagrad's learning rate.
    pub rate: f32,
    /// λ, the weight of each triple's N3 penalty.
    pub reg: f32,
    /// The weight of a second loss: predicting each triple's relation from its head and tail.
    pub relation_prediction: f32,
}

/// A copy of the weights in the form that is stored and scored.
#[derive(Clone)]
pub struct Weights {
    /// `dim` words for each entity.
    pub entities: Vec<Word>,
    /// A complex vector for each relation.
    pub relations: Vec<f32>,
}

/// Entity and relation tables, their optimiser state, and a running average of both.
pub trait Trainer: Send {
    /// Starts one step on the summed loss of `batch`. Every later call sees its result.
    fn step(&mut self, batch: Batch, hyper: Hyper) -> Result<()>;

    /// Waits for the steps since the last call, and returns the sum of the cross-entropies that they began with.
    fn take_loss(&mut self) -> Result<f64>;

    /// Moves the running average toward the current weights by `share`, from 0 (not at all) to 1 (all the way).
    fn average(&mut self, share: f32) -> Result<()>;

    /// The running average, rounded for storage.
    fn averaged_weights(&mut self) -> Result<Weights>;

    /// One part of all that later steps depend on. It has the same layout on every device.
    fn state(&self, part: Part) -> Result<Cow<'_, [f32]>>;

    /// Replaces one part of the state.
    fn restore(&mut self, part: Part, values: &[f32]) -> Result<()>;
}

/// A part of a trainer's state: a padded row of numbers for each entity, or for each relation. Checkpoints number the
/// parts in this order.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "squares are Adagrad's sums")]
pub enum Part {
    EntityWeights,
    EntitySquares,
    RelationWeights,
    RelationSquares,
    EntityAverages,
    RelationAverages,
}

impl Part {
    /// The whole state.
    pub const ALL: [Self; 6] = [
        Self::EntityWeights,
        Self::EntitySquares,
        Self::RelationWeights,
        Self::RelationSquares,
        Self::EntityAverages,
        Self::RelationAverages,
    ];
}

/// Fills in the first values of a complex vector, given its row.
pub type Initial<'a> = &'a (dyn Fn(usize, &mut [f32]) + Sync);

/// The size of a model. Rows are numbered entities first.
#[derive(Clone, Copy)]
pub struct Tables {
    /// Complex numbers in a vector.
    pub dim: usize,
    /// Rows of the entity table.
    pub entities: usize,
    /// Rows of the relation table.
    pub relations: usize,
}

impl Tables {
    pub(crate) const WIDTH_STEP: usize = 64;

    /// Numbers in a row: the real parts and padding, then the imaginary parts and padding. Padding is zero and has zero
    /// gradient, so it stays zero.
    pub fn width(self) -> usize {
        (2 * self.dim).next_multiple_of(Self::WIDTH_STEP)
    }

    /// Entities and relations together.
    pub fn rows(self) -> usize {
        self.entities + self.relations
    }

    /// The rows that `part` covers.
    pub fn rows_of(self, part: Part) -> std::ops::Range<usize> {
        match part {
            Part::EntityWeights | Part::EntitySquares | Part::EntityAverages => 0..self.entities,
            Part::RelationWeights | Part::RelationSquares | Part::RelationAverages => self.entities..self.rows(),
        }
    }

    /// Writes the rows from `first` on into zeroed memory.
    pub(crate) fn initialise(self, first: usize, rows: &mut [f32], initial: Initial) {
        let (dim, width) = (self.dim, self.width());
        rows.par_chunks_mut(width).enumerate().for_each(|(at, row)| {
            let mut vector = vec![0.0; 2 * dim];
            initial(first + at, &mut vector);
            row[..dim].copy_from_slice(&vector[..dim]);
            row[width / 2..][..dim].copy_from_slice(&vector[dim..]);
        });
    }

    /// Rows as complex vectors.
    pub fn unpadded(self, rows: &[f32]) -> Vec<f32> {
        rows.chunks_exact(self.width() / 2).flat_map(|half| &half[..self.dim]).copied().collect()
    }
}

/// Upper bounds on the size of a batch.
#[derive(Clone, Copy, Default)]
pub struct Largest {
    /// Its examples.
    pub examples: usize,
    /// Its candidates.
    pub candidates: usize,
    /// The labels of all its examples.
    pub labels: usize,
}
