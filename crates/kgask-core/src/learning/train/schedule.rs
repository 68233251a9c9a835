//! When a run validates, and when it ends.

use super::batches::Batches;
use super::effort::Plan;
use super::run::Run;
use crate::learning::rank::Probe;

/// A small graph's epoch is only a few steps, so patience counts those too.
const PATIENT_STEPS: usize = 100;
/// Patience lasts for as many epochs as compute the plan's scores, within these bounds. Where epochs are cheap, a few
/// more cost little beside the stages that follow them.
const FEWEST_PATIENT_EPOCHS: usize = 3;
const MOST_PATIENT_EPOCHS: usize = 8;
/// The real run is validated at least this often.
const LONGEST_INTERVAL: usize = 5;

#[derive(Clone, Copy)]
pub(super) struct Schedule {
    run: Run,
    plan: Plan,
    /// Epochs between validations, if there are any.
    interval: Option<usize>,
    /// Epochs without progress after which a run that stops early does.
    patience: usize,
}

impl Schedule {
    pub fn new(run: Run, plan: Plan, batches: &Batches, probe: Option<&Probe>) -> Self {
        // Validation is to take at most a fifth of the time. A score costs it about half as much as it costs training.
        let longest = if run.is_whole { LONGEST_INTERVAL } else { run.epochs };
        let interval = probe.map(|probe| (2 * probe.cells()).div_ceil(batches.cells()).clamp(1, longest));
        let epochs = (plan.patient_scores / batches.cells()).clamp(FEWEST_PATIENT_EPOCHS, MOST_PATIENT_EPOCHS);
        let patience = epochs.max(PATIENT_STEPS / batches.count()).next_multiple_of(interval.unwrap_or(1));
        Self { run, plan, interval, patience }
    }

    pub fn validates(self, epoch: usize) -> bool {
        self.interval.is_some_and(|interval| epoch.is_multiple_of(interval))
    }

    /// How often a run of so many epochs validates. Its last epoch always is.
    pub fn validations(self, epochs: usize) -> usize {
        self.interval.map_or(0, |interval| epochs.div_ceil(interval))
    }

    /// The epoch at which to stop, unless validation improves on `curve` by then.
    pub fn last_epoch(self, curve: &[(usize, f64)]) -> usize {
        let progress = curve.iter().reduce(|best, next| if next.1 > best.1 * self.plan.progress { next } else { best });
        progress.filter(|_| self.run.stops_early).map_or(usize::MAX, |best| best.0 + self.patience).min(self.run.epochs)
    }

    /// How long the run is likely to be, now that it has reached `epoch`.
    pub fn expected_epochs(self, epoch: usize) -> usize {
        let Run { epochs, stops_early, .. } = self.run;
        if stops_early && self.interval.is_some() {
            epochs.min(self.plan.usual_epochs.max(epoch) + self.patience)
        } else {
            epochs
        }
    }
}
