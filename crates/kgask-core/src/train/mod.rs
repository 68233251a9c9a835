//! Training ComplEx-N3: batches, the loop, its checkpoints, and the search for the regularisation.

mod absorb;
mod batches;
mod checkpoint;
mod fit;
mod memory;
mod options;
mod sampler;
mod schedule;
mod tune;

use std::time::{Duration, Instant};

pub use checkpoint::Checkpoint;
use kgask_compute::{Device, Hyper};
pub use options::{Recipe, Summary, TrainOptions};

use self::batches::Batches;
use self::checkpoint::Saver;
use self::fit::{Run, Session};
use self::schedule::Schedule;
use crate::control::{self, Error, Fixed, Observer, Result, SILENT, Stream, counted, rng};
use crate::embedding::Embedding;
use crate::graph::{Graph, Split};
use crate::rank::Probe;

/// Epochs at most when validation decides, and exactly when there is none.
const MOST_EPOCHS: usize = 300;
const UNVALIDATED_EPOCHS: usize = 50;
/// For each score and complex number: three matrix products, each with two multiplications and two additions.
const OPERATIONS_PER_SCORE: usize = 12;

/// Weights, and how they came about.
pub(crate) struct Trained {
    /// They have learned the training split.
    pub embedding: Embedding,
    /// Weights that have learned the validation edges too, if kgask held those out itself.
    pub absorbed: Option<Embedding>,
    pub summary: Summary,
    /// Where they were trained, and are to be calibrated.
    pub device: Device,
    /// Whether they are only the best that there was when the job was asked to stop.
    pub interrupted: bool,
}

impl Trained {
    pub fn whole(self) -> Result<Self> {
        if self.interrupted { Err(Error::Stopped(None)) } else { Ok(self) }
    }
}

/// Trains on the graph's training edges, and chooses what `options` leave open on its validation edges.
pub(crate) fn train(graph: &Graph, options: &TrainOptions, observer: &dyn Observer) -> Result<Trained> {
    let mut summary = options.planned();
    let batches = Batches::new(graph, Split::Train, summary.recipe, summary.negatives);
    let (mut session, mut run) = prepare(graph, &batches, options, observer)?;
    if session.probe.is_none() {
        let fewest = counted(crate::graph::FEWEST_USEFUL, "validation edge");
        observer.warn(format!("with fewer than {fewest}, settings are not tuned and scores are not calibrated"));
    }
    let searches = options.searches() && session.probe.is_some();
    if let Some(checkpoint) = &options.checkpoint {
        let settings = Fixed::default()
            .with("the graph", graph.fingerprint())
            .with("--recipe", control::word(summary.recipe))
            .with("--dim", summary.dim)
            .with("--reg", if searches { "searched".into() } else { summary.reg.to_string() })
            .with("--learning-rate", summary.rate)
            .with("--negatives", summary.negatives)
            .with("--relation-prediction", summary.relation_prediction)
            .with("--seed", summary.seed);
        let (saver, trials) = Saver::new(checkpoint, settings, observer)?;
        (session.saver, session.trials) = (Some(saver), trials);
    }

    let mut fit = || {
        if searches {
            run.reg = tune::best_reg(&mut session, run)?;
        }
        observer.note(format!("training at dim {} with reg {}, on {}", run.dim, run.reg, session.device));
        session.fit(run)
    };
    let (fitted, trainer) = match fit() {
        Ok((fitted, trainer)) => (fitted, Some(trainer)),
        Err(stopped @ Error::Stopped(_)) => (session.salvage.take().ok_or(stopped)?, None),
        Err(error) => return Err(error),
    };
    let (mut absorbed, mut interrupted) = (None, trainer.is_none());
    if let Some(mut trainer) = trainer.filter(|_| graph.given() > Split::Train) {
        let batches = Batches::new(graph, graph.given(), summary.recipe, summary.negatives);
        match absorb::absorb(&session, &fitted, &mut *trainer, &batches) {
            Err(Error::Stopped(_)) => interrupted = true,
            embedding => absorbed = Some(embedding?),
        }
    }
    (summary.dim, summary.reg, summary.epochs) = (fitted.run.dim, fitted.run.reg, fitted.epoch);
    (summary.valid_mrr, summary.curve, summary.calibrated) = (fitted.mrr, fitted.curve, fitted.mrr.is_some());
    Ok(Trained { embedding: fitted.embedding, absorbed, summary, device: session.device, interrupted })
}

fn prepare<'a>(
    graph: &'a Graph,
    batches: &'a Batches,
    options: &TrainOptions,
    observer: &'a dyn Observer,
) -> Result<(Session<'a>, Run)> {
    let Summary { recipe, dim, reg, rate, relation_prediction, seed, .. } = options.planned();
    let probe = Probe::for_validation(graph, seed);
    let epochs = options.epochs.unwrap_or(if probe.is_some() { MOST_EPOCHS } else { UNVALIDATED_EPOCHS });
    let session = Session {
        graph,
        cpu: control::cpu()?,
        device: options.device.open()?,
        batches,
        probe,
        hyper: Hyper { rate, reg, relation_prediction },
        seed,
        averages: recipe == Recipe::Grouped,
        observer,
        saver: None,
        trials: Vec::new(),
        salvage: None,
    };
    memory::require(session.device, session.tables(dim), batches.largest(), session.hyper)?;
    Ok((session, Run { dim, reg, epochs, stops_early: options.epochs.is_none(), is_trial: false }))
}

/// What training costs on this machine.
pub(crate) struct Pace {
    /// The likely length of one run.
    pub seconds: f64,
    /// Floating-point operations in a second.
    pub rate: f64,
}

/// Times the first steps of a run.
pub(crate) fn pace(graph: &Graph, options: &TrainOptions) -> Result<Pace> {
    const WARM_UP_STEPS: usize = 2;
    const TIMED: Duration = Duration::from_millis(400);
    /// What validation adds.
    const OVERHEAD: f64 = 1.15;
    let planned = options.planned();
    let batches = Batches::new(graph, Split::Train, planned.recipe, planned.negatives);
    let (session, run) = prepare(graph, &batches, options, SILENT)?;
    let (mut trainer, mut steps, mut cells, mut start) = (session.trainer(run.dim)?, 0, 0, Instant::now());
    while steps <= batches.count().max(WARM_UP_STEPS) {
        let timing = batches.epoch(&mut rng(0, Stream::Batches, 0), |batch, _| {
            if steps == WARM_UP_STEPS {
                trainer.take_loss()?;
                (cells, start) = (0, Instant::now());
            }
            trainer.step(batch, session.hyper)?;
            (steps, cells) = (steps + 1, cells + batch.examples.len() * batch.candidates.ids.len());
            if steps > WARM_UP_STEPS && start.elapsed() > TIMED { Err(Error::Stopped(None)) } else { Ok(()) }
        });
        if matches!(timing, Err(Error::Stopped(_))) {
            break;
        }
        timing?;
    }
    trainer.take_loss()?;
    let seconds = start.elapsed().as_secs_f64();
    let epoch = seconds / (steps - WARM_UP_STEPS) as f64 * batches.count() as f64;
    let epochs = Schedule::new(run, &batches, session.probe.as_ref()).expected_epochs(schedule::USUAL_EPOCHS);
    Ok(Pace {
        seconds: OVERHEAD * epoch * epochs as f64,
        rate: (OPERATIONS_PER_SCORE * run.dim * cells) as f64 / seconds,
    })
}
