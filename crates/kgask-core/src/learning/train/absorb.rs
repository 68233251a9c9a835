//! Learning the validation edges too, once they have chosen the settings and the epoch.

use kgask_compute::Trainer;

use super::batches::Batches;
use super::fit::{Fitted, Session};
use crate::base::random::{Stream, rng};
use crate::graph::{Graph, Split};
use crate::learning::embedding::Embedding;
use crate::{Error, Result};

/// Where this share of the edges was held out, the run's epochs are repeated. A smaller share needs fewer in proportion.
const SHARE_FOR_ALL_EPOCHS: f64 = 0.1;

/// The share of a run's epochs that is repeated; 0 if the user gave the validation edges, which are then never learned.
pub(super) fn share_of_epochs(graph: &Graph) -> f64 {
    let [train, valid] = [Split::Train, Split::Valid].map(|split| graph.edge_count(split) as f64);
    if graph.given() > Split::Train { (valid / (train + valid) / SHARE_FOR_ALL_EPOCHS).min(1.0) } else { 0.0 }
}

/// Goes on from the end of a run, with `batches` that hold the validation edges as well.
pub(super) fn absorb(
    session: &Session,
    fitted: &Fitted,
    trainer: &mut dyn Trainer,
    batches: &Batches,
) -> Result<Embedding> {
    let epochs = (fitted.epoch as f64 * share_of_epochs(session.graph)).ceil() as usize;
    let hyper = session.hyper(fitted.run);
    for epoch in 0..epochs {
        batches.epoch(&mut rng(session.seed, Stream::Absorbing, epoch), |batch, number| {
            let done = epoch as f64 + number as f64 / batches.count() as f64;
            session.observer.progress("learning the validation edges", done / epochs as f64)?;
            Ok(trainer.step(batch, hyper)?)
        })?;
        // The average starts anew, because the earlier weights know nothing of these edges.
        trainer.average(if session.averages { (2.0 / (epoch + 2) as f32).max(0.25) } else { 1.0 })?;
    }
    let embedding = Embedding::new(session.cpu, session.graph, fitted.run.dim, trainer.averaged_weights()?);
    if embedding.is_finite() { Ok(embedding) } else { Err(Error::Diverged { epoch: fitted.epoch + epochs }) }
}
