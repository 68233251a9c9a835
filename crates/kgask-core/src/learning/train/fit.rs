//! A whole run of epochs: where it starts, when it is validated and saved, and which weights it keeps.

use std::sync::Arc;
use std::time::Instant;

use kgask_compute::{Cpu, Device, Hyper, Tables, Trainer};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::batches::Batches;
use super::checkpoint::{Saver, Snapshot};
use super::effort::Plan;
use super::epoch::Epoch;
use super::run::{Position, Run};
use super::schedule::Schedule;
use super::start::Start;
use crate::base::progress::{Event, Observer};
use crate::base::random::{Stream, rng};
use crate::graph::Graph;
use crate::learning::embedding::Embedding;
use crate::learning::rank::Probe;
use crate::{Error, Result};

const INITIAL_SCALE: f32 = 1e-3;

/// What all runs on one graph share.
pub(super) struct Session<'a> {
    pub graph: &'a Graph,
    pub cpu: Cpu,
    pub device: Device,
    pub plan: Plan,
    pub probe: Option<Probe<'a>>,
    /// Adagrad's learning rate.
    pub rate: f32,
    pub seed: u64,
    /// Whether the weights that count are an average over the last few epochs, which takes out Adagrad's jitter.
    pub averages: bool,
    pub start: Option<Arc<Start>>,
    pub observer: &'a dyn Observer,
    pub saver: Option<Saver<'a>>,
    /// The finished trials, with their MRR.
    pub trials: Vec<(Run, f64)>,
    /// The best weights of any trial or interrupted run.
    pub salvage: Option<Fitted>,
}

/// The best weights of a run.
pub(super) struct Fitted {
    pub run: Run,
    pub embedding: Embedding,
    pub epoch: usize,
    pub mrr: Option<f64>,
    pub curve: Vec<(usize, f64)>,
}

struct State {
    run: Run,
    trainer: Box<dyn Trainer>,
    position: Position,
    /// The weights at the top of the curve.
    best: Option<Embedding>,
    cost: Cost,
}

/// What the last epoch took.
#[derive(Clone, Copy, Default)]
struct Cost {
    seconds: f64,
    scores: usize,
}

pub(super) fn tables(graph: &Graph, dim: usize) -> Tables {
    Tables { dim, entities: graph.entity_count(), relations: 2 * graph.relations().len() }
}

impl Session<'_> {
    /// The best weights of the run, and the trainer as the run left it.
    pub fn fit(&mut self, run: Run, batches: &Batches) -> Result<(Fitted, Box<dyn Trainer>)> {
        let schedule = self.schedule(run, batches);
        let mut state = self.begin(run, batches)?;
        while state.position.epochs < schedule.last_epoch(&state.position.curve) {
            if let Err(error) = self.epoch(&mut state, batches, schedule) {
                if matches!(error, Error::Stopped(_)) {
                    self.save(&state);
                    if state.position.epochs > 0 {
                        let fitted = self.finish(&mut state)?;
                        self.offer(fitted);
                    }
                }
                return Err(error);
            }
            if schedule.validates(state.position.epochs) {
                self.validate(&mut state)?;
            }
        }
        // Whatever interrupts the stages that follow, the run need not be repeated.
        if !run.is_trial && state.cost.scores > 0 {
            self.save(&state);
        }
        Ok((self.finish(&mut state)?, state.trainer))
    }

    /// Keeps the weights if they are the best so far, for the case that the job is interrupted.
    pub fn offer(&mut self, fitted: Fitted) {
        if self.salvage.as_ref().is_none_or(|best| fitted.mrr > best.mrr) {
            self.salvage = Some(fitted);
        }
    }

    pub fn schedule(&self, run: Run, batches: &Batches) -> Schedule {
        Schedule::new(run, self.plan, batches, self.probe.as_ref())
    }

    pub fn hyper(&self, Run { reg, relation_prediction, .. }: Run) -> Hyper {
        Hyper { rate: self.rate, reg, relation_prediction }
    }

    pub fn trainer(&self, dim: usize) -> Result<Box<dyn Trainer>> {
        let (graph, seed, start) = (self.graph, self.seed, self.start_at(dim));
        Ok(self.device.trainer(tables(graph, dim), &|row, vector| {
            if let Some(earlier) = start.and_then(|start| start.vector(graph, row)) {
                return vector.copy_from_slice(&earlier);
            }
            let mut random = rng(seed, Stream::Weights, row);
            vector.fill_with(|| INITIAL_SCALE * random.sample::<f32, _>(StandardNormal));
        })?)
    }

    /// The earlier weights, if a run of this size can start from them.
    fn start_at(&self, dim: usize) -> Option<&Start> {
        self.start.as_deref().filter(|start| start.embedding.dim == dim)
    }

    /// Adagrad's first step moves every weight by the whole rate, which would undo the earlier training. An epoch at a
    /// rate of 0 moves nothing, and fills its sums.
    fn warm_up(&self, state: &mut State, batches: &Batches) -> Result<()> {
        let hyper = Hyper { rate: 0.0, ..self.hyper(state.run) };
        batches.epoch(&mut rng(self.seed, Stream::Batches, 0), |batch, number| {
            self.observer.progress("taking up the earlier weights", number as f64 / batches.count() as f64)?;
            Ok(state.trainer.step(batch, hyper)?)
        })
    }

    fn begin(&mut self, run: Run, batches: &Batches) -> Result<State> {
        let (tables, trainer) = (tables(self.graph, run.dim), self.trainer(run.dim)?);
        let mut state = State { run, trainer, position: Position::default(), best: None, cost: Cost::default() };
        if let Some(saver) = &mut self.saver
            && let Some((position, best)) = saver.restore(run, tables, &mut *state.trainer)?
        {
            self.observer.note(format!("resuming after epoch {}", position.epochs));
            state.best = best
                .map(|stored| saver.best(Embedding::read(&stored, "", self.cpu, self.graph, run.dim)))
                .transpose()?;
            state.position = position;
        } else if self.start_at(run.dim).is_some() {
            self.warm_up(&mut state, batches)?;
        }
        Ok(state)
    }

    /// Runs the next epoch, with reports of its progress and checkpoints on the way.
    fn epoch(&mut self, state: &mut State, batches: &Batches, schedule: Schedule) -> Result<()> {
        let (run, number, start) = (state.run, state.position.epochs + 1, Instant::now());
        let stage = if run.is_trial { format!("trying {}", run.settings()) } else { "training".into() };
        let (hyper, batches_done, mut scores) = (self.hyper(run), state.position.batches, 0);
        let epoch = Epoch { number, seed: self.seed, hyper, batches_done, averages: self.averages };
        epoch.run(&mut *state.trainer, batches, |trainer, batch, place| {
            state.position.batches = place;
            let done = (number - 1) as f64 + place as f64 / batches.count() as f64;
            self.observer.progress(&stage, done / schedule.expected_epochs(number) as f64)?;
            if let Some(saver) = self.saver.as_mut().filter(|saver| saver.is_due()) {
                let snapshot = Snapshot { run, position: &state.position, trainer, best: state.best.as_ref() };
                saver.save(&self.trials, snapshot, self.observer);
            }
            scores += batch.examples.len() * batch.candidates.ids.len();
            Ok(())
        })?;
        state.cost = Cost { seconds: start.elapsed().as_secs_f64(), scores };
        (state.position.epochs, state.position.batches) = (number, 0);
        Ok(())
    }

    fn validate(&self, state: &mut State) -> Result<()> {
        let (epoch, Cost { seconds, scores }) = (state.position.epochs, state.cost);
        let embedding = Embedding::new(self.cpu, self.graph, state.run.dim, state.trainer.averaged_weights()?);
        if !embedding.is_finite() {
            return Err(Error::Diverged { epoch });
        }
        let mrr = self.probe.as_ref().map(|probe| probe.mrr(&embedding, self.device)).transpose()?;
        if mrr.is_none_or(|mrr| state.position.curve.iter().all(|earlier| mrr > earlier.1)) {
            state.best = Some(embedding);
        }
        if let Some(mrr) = mrr {
            state.position.curve.push((epoch, mrr));
            if !state.run.is_trial {
                self.observer.observe(Event::Epoch { epoch, seconds, scores, mrr });
            }
        }
        Ok(())
    }

    /// The last epoch is always looked at. That stays out of the checkpoint, because a longer run would not look there.
    fn finish(&self, state: &mut State) -> Result<Fitted> {
        if state.position.curve.last().is_none_or(|last| last.0 < state.position.epochs) {
            self.validate(state)?;
        }
        let Position { epochs, curve, .. } = state.position.clone();
        let top = curve.iter().copied().reduce(|top, next| if next.1 > top.1 { next } else { top });
        let (embedding, epoch) = (state.best.take().expect("an epoch was looked at"), top.map_or(epochs, |top| top.0));
        Ok(Fitted { run: state.run, embedding, epoch, mrr: top.map(|top| top.1), curve })
    }

    fn save(&mut self, State { run, trainer, position, best, .. }: &State) {
        if let Some(saver) = &mut self.saver {
            saver.save(
                &self.trials,
                Snapshot { run: *run, position, trainer: &**trainer, best: best.as_ref() },
                self.observer,
            );
        }
    }
}
