//! Finding the regularisation, which matters more than any other setting and differs by graph, and the weight of
//! relation prediction.

use super::batches::Batches;
use super::effort::{Plan, Size};
use super::fit::{Run, Session};
use super::{Recipe, TrainOptions};
use crate::control::Result;
use crate::graph::{Graph, Split};

/// Where the search starts, and what is used without validation edges.
pub(super) const USUAL_REG: f32 = 0.03;
/// How often the search may halve or double that.
const DOUBLINGS: std::ops::RangeInclusive<i32> = -5..=4;
const FEWEST_TRIAL_EPOCHS: usize = 2;
const MOST_TRIAL_EPOCHS: usize = 100;
/// Short, narrow trials overfit less than the real run, so they like less regularisation than it does.
const CORRECTION: f32 = 1.2;

/// Short, narrow runs that stand in for the real one.
pub(super) struct Trials<'a> {
    pub batches: Batches<'a>,
    /// The first trial. The others differ from it in the setting that they try.
    pub first: Run,
    searches_reg: bool,
    relation_predictions: &'static [f32],
}

impl<'a> Trials<'a> {
    /// `None` if the options leave nothing to search for.
    pub fn new(graph: &'a Graph, options: &TrainOptions, real: Run) -> Option<Self> {
        let Plan { trial_size: Size { dim, negatives, draws }, trial_scores, relation_predictions, .. } =
            options.effort.plan();
        let searches_reg = options.reg.is_none();
        let relation_predictions = if options.relation_prediction.is_none() { relation_predictions } else { &[] };
        if options.recipe != Recipe::Grouped || (!searches_reg && relation_predictions.is_empty()) {
            return None;
        }
        let batches = Batches::new(graph, Split::Train, options.recipe, negatives, draws);
        let epochs = (trial_scores / batches.cells()).clamp(FEWEST_TRIAL_EPOCHS, MOST_TRIAL_EPOCHS).min(real.epochs);
        let first = Run { dim: real.dim.min(dim), epochs, stops_early: true, is_trial: true, ..real };
        Some(Self { batches, first, searches_reg, relation_predictions })
    }

    /// About how many trials the search takes.
    pub fn usual_count(&self) -> usize {
        (if self.searches_reg { 4 } else { 1 }) + self.relation_predictions.len()
    }

    /// The real run, with the settings that did best.
    pub fn tune(&self, session: &mut Session, mut real: Run) -> Result<Run> {
        let mut best = self.first;
        if self.searches_reg {
            (best.reg, real.reg) = self.best_reg(session)?;
        }
        for &relation_prediction in self.relation_predictions {
            let next = Run { relation_prediction, ..best };
            if self.mrr(session, best)? >= self.mrr(session, next)? {
                break;
            }
            best = next;
        }
        Ok(Run { relation_prediction: best.relation_prediction, ..real })
    }

    /// Climbs by factors of two to a trial that beats both neighbours. Returns that trial's regularisation, and the real
    /// run's, which comes from the top of the parabola through the three.
    fn best_reg(&self, session: &mut Session) -> Result<(f32, f32)> {
        let reg = |doublings: f32| USUAL_REG * doublings.exp2();
        let mut mrr_at = |doublings: i32| self.mrr(session, Run { reg: reg(doublings as f32), ..self.first });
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
        let for_real_run = format!("{:.1e}", CORRECTION * reg(peak)).parse().expect("a formatted number parses");
        Ok((reg(at as f32), for_real_run))
    }

    /// Runs the trial, unless that has been done.
    fn mrr(&self, session: &mut Session, trial: Run) -> Result<f64> {
        if let Some(&(_, mrr)) = session.trials.iter().find(|(tried, _)| *tried == trial) {
            return Ok(mrr);
        }
        let (fitted, _) = session.fit(trial, &self.batches)?;
        let mrr = fitted.mrr.unwrap_or(0.0);
        session.observer.note(format!("trial with {}: validation MRR {mrr:.4}", trial.settings()));
        session.trials.push((trial, mrr));
        session.offer(fitted);
        Ok(mrr)
    }
}
