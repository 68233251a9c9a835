//! Finding the regularisation, which matters more than any other setting and differs by graph.

use super::OPERATIONS_PER_SCORE;
use super::fit::{Run, Session};
use crate::control::Result;

/// Where the search starts, and what is used without validation edges.
pub(super) const USUAL_REG: f32 = 0.03;
/// How often the search may halve or double that.
const DOUBLINGS: std::ops::RangeInclusive<i32> = -5..=4;
const TRIAL_DIM: usize = 128;
/// A trial gets as many epochs as this many operations pay for, within `TRIAL_EPOCHS`.
const TRIAL_OPERATIONS: usize = 5_000_000_000_000;
const TRIAL_EPOCHS: [usize; 2] = [4, 100];
/// Short, narrow trials overfit less than the real run, so they like less regularisation than it does.
const CORRECTION: f32 = 1.2;

/// Climbs by factors of two to a trial that beats both neighbours, and takes the top of the parabola through the three.
pub(super) fn best_reg(session: &mut Session, run: Run) -> Result<f32> {
    let dim = run.dim.min(TRIAL_DIM);
    let epochs = (TRIAL_OPERATIONS / (OPERATIONS_PER_SCORE * dim * session.batches.cells()))
        .clamp(TRIAL_EPOCHS[0], TRIAL_EPOCHS[1])
        .min(run.epochs);
    let reg = |doublings: f32| USUAL_REG * doublings.exp2();
    let mut mrr_at = |doublings: i32| -> Result<f64> {
        let trial = Run { dim, reg: reg(doublings as f32), epochs, stops_early: true, is_trial: true };
        if let Some(&(_, mrr)) = session.trials.iter().find(|(tried, _)| *tried == trial) {
            return Ok(mrr);
        }
        let (fitted, _) = session.fit(trial)?;
        let mrr = fitted.mrr.unwrap_or(0.0);
        session.observer.note(format!("trial with reg {}: validation MRR {mrr:.4}", trial.reg));
        session.trials.push((trial, mrr));
        session.offer(fitted);
        Ok(mrr)
    };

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
