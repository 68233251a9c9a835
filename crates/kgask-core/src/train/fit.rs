//! The training loop, for both recipes.

use std::time::Instant;

use kgask_compute::{Cpu, Hyper, Trainer};
use rand::Rng;
use rand_distr::StandardNormal;

use super::batches::Batches;
use crate::control::{Error, Event, Observer, Result, Stream, rng};
use crate::embedding::Embedding;
use crate::graph::Graph;
use crate::rank::Probe;

const INITIAL_SCALE: f32 = 1e-3;
/// The factor by which validation MRR must grow to count as progress.
const PROGRESS: f64 = 1.001;
/// Where the time left is counted to, until validation says more.
const USUAL_EPOCHS: usize = 16;

/// What all runs on one graph share.
pub(super) struct Session<'a> {
    pub graph: &'a Graph,
    pub cpu: Cpu,
    pub batches: Batches<'a>,
    pub probe: Option<Probe<'a>>,
    pub seed: u64,
    /// Whether the weights that count are an average over the last few epochs, which takes out Adagrad's jitter.
    pub averages: bool,
    pub observer: &'a dyn Observer,
}

#[derive(Clone, Copy)]
pub(super) struct Run {
    pub dim: usize,
    pub hyper: Hyper,
    pub epochs: usize,
    pub stops_early: bool,
    /// Whether the run only tries a setting.
    pub is_trial: bool,
}

/// The best weights of a run.
pub(super) struct Fitted {
    pub embedding: Embedding,
    pub epoch: usize,
    pub mrr: Option<f64>,
    pub curve: Vec<(usize, f64)>,
}

impl Session<'_> {
    pub fn fit(&self, run: Run) -> Result<Fitted> {
        let mut trainer = Trainer::new(
            self.cpu,
            run.dim,
            self.graph.entity_count(),
            2 * self.graph.relations().len(),
            |row, vector| {
                let mut random = rng(self.seed, Stream::Weights, row);
                vector.fill_with(|| INITIAL_SCALE * random.sample::<f32, _>(StandardNormal));
            },
        );
        let (stage, interval) = (
            if run.is_trial { format!("trying reg {}", run.hyper.reg) } else { "training".into() },
            self.validation_interval(),
        );
        let (mut best, mut curve) = (None::<(Embedding, usize, Option<f64>)>, Vec::new());
        // The last epoch, unless validation improves on `to_beat` by then.
        let (mut horizon, mut to_beat) = (run.epochs, 0.0);
        let mut epoch = 0;
        while epoch < horizon {
            epoch += 1;
            let (start, expected) = (
                Instant::now(),
                if run.stops_early {
                    run.epochs.min(USUAL_EPOCHS.max(self.give_up_at(epoch, interval)))
                } else {
                    run.epochs
                },
            );
            let mut operations = 0;
            self.batches.epoch(&mut rng(self.seed, Stream::Batches, epoch), |batch, done| {
                self.observer.progress(&stage, ((epoch - 1) as f64 + done) / expected as f64);
                operations += 12 * run.dim * batch.examples.len() * batch.candidates.ids.len();
                if trainer.step(batch, run.hyper).is_finite() { Ok(()) } else { Err(Error::Diverged { epoch }) }
            })?;
            let seconds = start.elapsed().as_secs_f64();
            trainer.average(if self.averages { (3.0 / (epoch + 1) as f32).clamp(0.25, 1.0) } else { 1.0 });
            if epoch < horizon && (self.probe.is_none() || epoch % interval != 0) {
                continue;
            }

            let embedding = Embedding::new(self.cpu, self.graph, run.dim, trainer.averaged_weights());
            if !embedding.is_finite() {
                return Err(Error::Diverged { epoch });
            }
            let mrr = self.probe.as_ref().map(|probe| probe.mrr(&embedding));
            if best.as_ref().is_none_or(|(.., best)| mrr > *best) {
                best = Some((embedding, epoch, mrr));
            }
            let Some(mrr) = mrr else { continue };
            curve.push((epoch, mrr));
            if !run.is_trial {
                self.observer.observe(Event::Epoch { epoch, seconds, operations, mrr });
            }
            if run.stops_early && (mrr > to_beat || curve.len() == 1) {
                (horizon, to_beat) = (run.epochs.min(self.give_up_at(epoch, interval)), mrr * PROGRESS);
            }
        }
        let (embedding, epoch, mrr) = best.expect("the last epoch is always looked at");
        Ok(Fitted { embedding, epoch, mrr, curve })
    }

    /// Epochs between validations, so that those take at most a fifth of the time.
    fn validation_interval(&self) -> usize {
        // Training does three products for each score, and validation one.
        (4 * self.probe.as_ref().map_or(0, Probe::cells)).div_ceil(3 * self.batches.cells()).clamp(1, 5)
    }

    /// The epoch at which to stop, if nothing improves on `epoch`.
    fn give_up_at(&self, epoch: usize, interval: usize) -> usize {
        // A small graph's epoch is only a few steps.
        const PATIENT_STEPS: usize = 100;
        epoch + (2 * interval).max(3).max(PATIENT_STEPS / self.batches.count()).next_multiple_of(interval)
    }
}
