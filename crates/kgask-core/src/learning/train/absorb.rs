//! Learning the validation edges too, once they have chosen the settings and the epoch.

use kgask_compute::Trainer;

use super::batches::Batches;
use super::epoch::Epoch;
use super::fit::{Fitted, Session};
use super::run::Run;
use crate::base::random::{Stream, rng};
use crate::graph::{Graph, Split};
use crate::learning::embedding::Embedding;
use crate::{Error, Result};

/// Where this share of the edges was held out, the run's epochs are repeated. A smaller share needs fewer in proportion.
const SHARE_FOR_ALL_EPOCHS: f64 = 0.1;
const STAGE: &str = "learning the validation edges";

/// The share of a run's epochs that is repeated; 0 if the user gave the validation edges, which are then never learned.
fn share_of_epochs(graph: &Graph) -> f64 {
    let [train, valid] = [Split::Train, Split::Valid].map(|split| graph.edge_count(split) as f64);
    if graph.given() > Split::Train { (valid / (train + valid) / SHARE_FOR_ALL_EPOCHS).min(1.0) } else { 0.0 }
}

/// How the validation edges are learned.
#[derive(Clone, Copy)]
pub(super) struct Repeat {
    pub epochs: usize,
    /// Whether it starts from fresh weights, and not from the run's.
    is_anew: bool,
}

impl Repeat {
    /// After a `run` whose best weights were those of `best_epoch`.
    pub fn after(session: &Session, run: Run, best_epoch: usize) -> Self {
        let epochs = (best_epoch as f64 * share_of_epochs(session.graph)).ceil() as usize;
        // The probabilities are fitted to the run's weights. If those were still growing, many more epochs would outgrow the fit.
        let was_cut_short = best_epoch == run.epochs && session.start.is_none();
        if was_cut_short && epochs >= best_epoch.div_ceil(2) {
            Self { epochs: best_epoch, is_anew: true }
        } else {
            Self { epochs, is_anew: false }
        }
    }
}

/// Weights that have learned `batches`, which hold the validation edges as well. `trainer` is as the run left it.
pub(super) fn absorb(
    session: &Session,
    fitted: &Fitted,
    mut trainer: Box<dyn Trainer>,
    batches: &Batches,
) -> Result<Embedding> {
    let Repeat { epochs, is_anew } = Repeat::after(session, fitted.run, fitted.epoch);
    if is_anew {
        drop(trainer);
        trainer = start_anew(session, fitted, batches)?;
    } else {
        go_on(session, fitted, &mut *trainer, batches, epochs)?;
    }
    let embedding = Embedding::new(session.cpu, session.graph, fitted.run.dim, trainer.averaged_weights()?);
    if embedding.is_finite() { Ok(embedding) } else { Err(Error::Diverged { epoch: fitted.epoch + epochs }) }
}

fn go_on(
    session: &Session,
    fitted: &Fitted,
    trainer: &mut dyn Trainer,
    batches: &Batches,
    epochs: usize,
) -> Result<()> {
    let hyper = session.hyper(fitted.run);
    for epoch in 0..epochs {
        batches.epoch(&mut rng(session.seed, Stream::Absorbing, epoch), |batch, place| {
            let done = epoch as f64 + place as f64 / batches.count() as f64;
            session.observer.progress(STAGE, done / epochs as f64)?;
            Ok(trainer.step(batch, hyper)?)
        })?;
        // The average starts anew, because the earlier weights know nothing of these edges.
        trainer.average(if session.averages { (2.0 / (epoch + 2) as f32).max(0.25) } else { 1.0 })?;
    }
    Ok(())
}

fn start_anew(session: &Session, fitted: &Fitted, batches: &Batches) -> Result<Box<dyn Trainer>> {
    let (mut trainer, hyper) = (session.trainer(fitted.run.dim)?, session.hyper(fitted.run));
    for number in 1..=fitted.epoch {
        let epoch = Epoch { number, seed: session.seed, hyper, batches_done: 0, averages: session.averages };
        epoch.run(&mut *trainer, batches, |_, _, place| {
            let done = (number - 1) as f64 + place as f64 / batches.count() as f64;
            session.observer.progress(STAGE, done / fitted.epoch as f64)
        })?;
    }
    Ok(trainer)
}
