//! When a run validates, and when it ends.

use super::batches::Batches;
use super::fit::Run;
use crate::rank::Probe;

/// The factor by which validation MRR must grow to count as progress.
const PROGRESS: f64 = 1.001;
/// Where the time left is counted to, until validation says more.
pub(super) const USUAL_EPOCHS: usize = 20;
/// A small graph's epoch is only a few steps, so patience counts those too.
const PATIENT_STEPS: usize = 100;

#[derive(Clone, Copy)]
pub(super) struct Schedule {
    run: Run,
    /// Epochs between validations, if there are any.
    interval: Option<usize>,
    /// Epochs without progress after which a run that stops early does.
    patience: usize,
}

impl Schedule {
    pub fn new(run: Run, batches: &Batches, probe: Option<&Probe>) -> Self {
        // Validation is to take at most a fifth of the time. It does one product for each score, and training three.
        let interval = probe.map(|probe| (4 * probe.cells()).div_ceil(3 * batches.cells()).clamp(1, 5));
        let step = interval.unwrap_or(1);
        Self { run, interval, patience: (2 * step).max(3).max(PATIENT_STEPS / batches.count()).next_multiple_of(step) }
    }

    pub fn validates(self, epoch: usize) -> bool {
        self.interval.is_some_and(|interval| epoch.is_multiple_of(interval))
    }

    /// The epoch at which to stop, unless validation improves on `curve` by then.
    pub fn last_epoch(self, curve: &[(usize, f64)]) -> usize {
        let progress = curve.iter().reduce(|best, next| if next.1 > best.1 * PROGRESS { next } else { best });
        progress.filter(|_| self.run.stops_early).map_or(usize::MAX, |best| best.0 + self.patience).min(self.run.epochs)
    }

    /// How long the run is likely to be, now that it has reached `epoch`.
    pub fn expected_epochs(self, epoch: usize) -> usize {
        let Run { epochs, stops_early, .. } = self.run;
        if stops_early && self.interval.is_some() {
            epochs.min(USUAL_EPOCHS.max(epoch + self.patience))
        } else {
            epochs
        }
    }
}
