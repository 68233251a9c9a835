//! Training ComplEx-N3: batches, the loop, its checkpoints, and the search for the regularisation.

mod absorb;
mod batches;
mod checkpoint;
mod effort;
mod epoch;
mod fit;
mod gpu_check;
mod memory;
mod options;
mod pace;
mod placement;
mod run;
mod sampler;
mod schedule;
mod start;
mod tune;

pub use batches::Recipe;
pub use checkpoint::Checkpoint;
pub use effort::Effort;
pub use gpu_check::{Checked, GpuReport, Timing, check_gpu};
use kgask_compute::{Device, Hyper};
pub use options::{Summary, TrainOptions, Update};
pub(crate) use pace::pace;
pub use start::Start;

use self::batches::Batches;
use self::checkpoint::Saver;
use self::fit::Session;
use self::run::Run;
use self::tune::Trials;
use crate::base::progress::Observer;
use crate::base::resuming::Fixed;
use crate::base::setting::Setting;
use crate::base::words::counted;
use crate::graph::{Graph, Split};
use crate::learning::embedding::Embedding;
use crate::learning::rank::Probe;
use crate::{Error, Result};

/// Epochs at most when validation decides, and exactly when there is none.
const MOST_EPOCHS: usize = 300;
const UNVALIDATED_EPOCHS: usize = 50;

/// Weights, and how they came about.
pub(crate) struct Trained {
    /// Weights that have learned the training split.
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
    let batches = options.batches(graph, Split::Train);
    let (mut session, mut run) = prepare(graph, &batches, options, observer)?;
    if session.probe.is_none() {
        let fewest = counted(crate::graph::FEWEST_USEFUL, "validation edge");
        observer.warn(format!("with fewer than {fewest}, settings are not tuned and scores are not calibrated"));
    }
    let trials = session.probe.as_ref().and_then(|_| Trials::new(graph, options, run));
    if let Some(checkpoint) = &options.checkpoint {
        let as_given = |setting: Option<f32>| setting.map_or("left open".into(), |value| value.to_string());
        let settings = Fixed::default()
            .with(Setting::Other("the graph"), graph.fingerprint())
            .with(Setting::Recipe, crate::base::words::word(summary.recipe))
            .with(Setting::Effort, crate::base::words::word(summary.effort))
            .with(Setting::Dim, summary.dim)
            .with(Setting::Reg, as_given(options.reg))
            .with(Setting::LearningRate, summary.rate)
            .with(Setting::Negatives, summary.negatives)
            .with(Setting::RelationPrediction, as_given(options.relation_prediction))
            .with(Setting::Start, options.start.as_ref().map_or("left out".into(), |start| format!("{start:?}")))
            .with(Setting::Seed, summary.seed);
        let (saver, finished) = Saver::new(checkpoint, settings, observer)?;
        (session.saver, session.trials) = (Some(saver), finished);
    }

    let fit = || {
        if let Some(trials) = trials {
            run.reg = trials.best_reg(&mut session)?;
        }
        let rival = options.rival_relation_prediction().filter(|_| session.probe.is_some());
        session.fit_the_better(run, rival, &batches)
    };
    let (fitted, trainer) = match fit() {
        Ok((fitted, trainer)) => (fitted, Some(trainer)),
        Err(stopped @ Error::Stopped(_)) => (session.salvage.take().ok_or(stopped)?, None),
        Err(error) => return Err(error),
    };
    let (mut absorbed, mut interrupted) = (None, trainer.is_none());
    if let Some(trainer) = trainer.filter(|_| graph.given() > Split::Train) {
        let batches = options.batches(graph, graph.given());
        match absorb::absorb(&session, &fitted, trainer, &batches) {
            Err(Error::Stopped(_)) => interrupted = true,
            embedding => absorbed = Some(embedding?),
        }
    }
    (summary.dim, summary.reg, summary.epochs) = (fitted.run.dim, fitted.run.reg, fitted.epoch);
    summary.relation_prediction = fitted.run.relation_prediction;
    (summary.valid_mrr, summary.curve, summary.calibrated) = (fitted.mrr, fitted.curve, fitted.mrr.is_some());
    Ok(Trained { embedding: fitted.embedding, absorbed, summary, device: session.device, interrupted })
}

fn prepare<'a>(
    graph: &'a Graph,
    batches: &Batches,
    options: &TrainOptions,
    observer: &'a dyn Observer,
) -> Result<(Session<'a>, Run)> {
    let Summary { recipe, dim, reg, rate, relation_prediction, seed, .. } = options.planned();
    let probe = Probe::for_validation(graph, seed);
    let epochs = options.epochs.unwrap_or(if probe.is_some() { MOST_EPOCHS } else { UNVALIDATED_EPOCHS });
    // The run with relation prediction takes the most memory.
    let heaviest = options.rival_relation_prediction().unwrap_or(relation_prediction);
    let hyper = Hyper { rate, reg, relation_prediction: heaviest };
    let session = Session {
        graph,
        cpu: crate::base::device::cpu()?,
        device: placement::choose(options.device, batches, fit::tables(graph, dim), hyper, observer)?,
        plan: options.effort.plan(),
        probe,
        rate,
        seed,
        averages: recipe == Recipe::Grouped,
        start: options.start.clone(),
        observer,
        saver: None,
        trials: Vec::new(),
        salvage: None,
    };
    let run = Run {
        dim,
        reg,
        relation_prediction,
        epochs,
        stops_early: options.epochs.is_none(),
        is_trial: false,
        is_whole: true,
    };
    Ok((session, run))
}
