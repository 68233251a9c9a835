//! One epoch of training, on any device. The loss and its gradient are in `kgask-compute`.

use kgask_compute::{Batch, Hyper, Trainer};

use super::batches::Batches;
use crate::base::random::{Stream, rng};
use crate::{Error, Result};

/// The newest epoch's share of the running average never falls below this.
const LEAST_AVERAGED: f32 = 0.15;
/// Looking at the loss makes the host wait for a GPU.
const STEPS_PER_LOOK: usize = 64;

pub(super) struct Epoch {
    /// From 1.
    pub number: usize,
    pub seed: u64,
    pub hyper: Hyper,
    /// The batches that an interrupted run has learned already.
    pub batches_done: usize,
    /// Whether the weights that count are an average over the last few epochs.
    pub averages: bool,
}

impl Epoch {
    /// Takes one step of Adagrad for each batch, and then adds the weights to their running average.
    ///
    /// `before_step` gets the trainer, the batch and its place in the epoch. An error from it ends the epoch.
    pub fn run(
        self,
        trainer: &mut dyn Trainer,
        batches: &Batches,
        mut before_step: impl FnMut(&dyn Trainer, &Batch, usize) -> Result<()>,
    ) -> Result<()> {
        batches.epoch(&mut rng(self.seed, Stream::Batches, self.number), |batch, place| {
            if place < self.batches_done {
                return Ok(());
            }
            before_step(trainer, &batch, place)?;
            trainer.step(batch, self.hyper)?;
            let checks_loss = (place + 1).is_multiple_of(STEPS_PER_LOOK) || place + 1 == batches.count();
            if checks_loss && !trainer.take_loss()?.is_finite() {
                return Err(Error::Diverged { epoch: self.number });
            }
            Ok(())
        })?;
        let share = if self.averages { (3.0 / (self.number + 1) as f32).clamp(LEAST_AVERAGED, 1.0) } else { 1.0 };
        Ok(trainer.average(share)?)
    }
}
