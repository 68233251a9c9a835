//! Finding the regularisation, which matters more than any other setting and differs by graph, and whether
//! relation prediction helps.

use kgask_compute::Trainer;

use super::batches::{Batches, Recipe};
use super::effort::{Plan, Size};
use super::fit::{Fitted, Session};
use super::options::{TrainOptions, USUAL_REG};
use super::run::Run;
use crate::Result;
use crate::graph::{Graph, Split};

/// How often the search may halve or double the usual weight.
const DOUBLINGS: std::ops::RangeInclusive<i32> = -5..=4;
const FEWEST_TRIAL_EPOCHS: usize = 2;
const MOST_TRIAL_EPOCHS: usize = 100;
/// Short, narrow trials overfit less than the real run, so they like less regularisation than it does.
const CORRECTION: f32 = 1.2;

/// Short, narrow runs that stand in for the real one.
pub(super) struct Trials<'a> {
    pub batches: Batches<'a>,
    /// The first trial. The others differ from it in their regularisation.
    pub first: Run,
}

impl<'a> Trials<'a> {
    /// About how many the search takes.
    pub const USUAL_COUNT: usize = 4;

    /// `None` if the options give the regularisation.
    pub fn new(graph: &'a Graph, options: &TrainOptions, real: Run) -> Option<Self> {
        let Plan { trial_size: Size { dim, negatives, draws }, trial_scores, .. } = options.effort.plan();
        if options.recipe != Recipe::Grouped || options.given_reg().is_some() {
            return None;
        }
        let batches = Batches::new(graph, Split::Train, options.recipe, negatives, draws);
        let epochs = (trial_scores / batches.cells()).clamp(FEWEST_TRIAL_EPOCHS, MOST_TRIAL_EPOCHS).min(real.epochs);
        Some(Self {
            batches,
            first: Run { dim: real.dim.min(dim), epochs, stops_early: true, is_trial: true, is_whole: false, ..real },
        })
    }

    /// Climbs by factors of two to a trial that beats both neighbours, and takes the top of the parabola through the three.
    pub fn best_reg(&self, session: &mut Session) -> Result<f32> {
        let reg = |doublings: f32| USUAL_REG * doublings.exp2();
        let mut mrr_at =
            |doublings: i32| session.try_out(Run { reg: reg(doublings as f32), ..self.first }, &self.batches);
        let mut at = 0;
        for step in [1, -1] {
            while DOUBLINGS.contains(&(at + step)) && mrr_at(at)? < mrr_at(at + step)? {
                at += step;
            }
        }
        let mut peak = at as f32;
        if DOUBLINGS.contains(&(at - 1)) && DOUBLINGS.contains(&(at + 1)) {
            let (less, here, more) = (mrr_at(at - 1)?, mrr_at(at)?, mrr_at(at + 1)?);
            peak += ((more - less) / (2.0 * (2.0 * here - less - more)).max(f64::MIN_POSITIVE)) as f32;
        }
        // Two digits, so that users can type the setting and get the same model.
        Ok(format!("{:.1e}", CORRECTION * reg(peak)).parse().expect("a formatted number parses"))
    }
}

impl Session<'_> {
    /// The trial's validation MRR. It is run unless that has been done.
    fn try_out(&mut self, trial: Run, batches: &Batches) -> Result<f64> {
        if let Some(mrr) = self.tried(trial) {
            return Ok(mrr);
        }
        let (fitted, _) = self.fit(trial, batches)?;
        let mrr = fitted.mrr.unwrap_or(0.0);
        self.observer.note(format!("trial with {}: validation MRR {mrr:.4}", trial.settings()));
        self.trials.push((trial, mrr));
        self.offer(fitted);
        Ok(mrr)
    }

    fn tried(&self, trial: Run) -> Option<f64> {
        self.trials.iter().find(|(tried, _)| *tried == trial).map(|&(_, mrr)| mrr)
    }

    /// The real run, or the same with the `rival` weight of relation prediction if that does better.
    ///
    /// Relation prediction helps only long vectors that have trained for long, so no short trial can stand in for it.
    pub(super) fn fit_the_better(
        &mut self,
        real: Run,
        rival: Option<f32>,
        batches: &Batches,
    ) -> Result<(Fitted, Box<dyn Trainer>)> {
        let Some(relation_prediction) = rival else { return self.fit_for_real(real, batches) };
        let (plain_trial, rival) = (Run { is_trial: true, ..real }, Run { relation_prediction, ..real });
        let to_beat = self.try_out(Run { is_trial: true, ..rival }, batches)?;
        // The plain run is recorded only if it lost. A resumed job then goes straight to the rival.
        if self.tried(plain_trial).is_none() {
            let (fitted, trainer) = self.fit_for_real(real, batches)?;
            let mrr = fitted.mrr.unwrap_or(0.0);
            if mrr >= to_beat {
                return Ok((fitted, trainer));
            }
            self.trials.push((plain_trial, mrr));
        }
        self.fit_for_real(rival, batches)
    }

    fn fit_for_real(&mut self, run: Run, batches: &Batches) -> Result<(Fitted, Box<dyn Trainer>)> {
        self.observer.note(format!("training at dim {} with {}, on {}", run.dim, run.settings(), self.device));
        self.fit(run, batches)
    }
}
