//! From a graph to a model, and to a model file that an interruption cannot lose.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::{Index, Model};
use crate::audit;
use crate::calibrate::{Calibration, missing_per_held_out};
use crate::control::{Error, Event, Observer, Output, Result};
use crate::graph::Graph;
use crate::train::{self, Checkpoint, TrainOptions, Trained};

/// Where training puts its model and its checkpoint.
pub struct Destination {
    output: Output,
    checkpoint: Checkpoint,
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

impl Destination {
    /// Checks that a model can be written. A `checkpoint` that is named is kept; by default it lies beside the model
    /// until that is written.
    pub fn new(model: &Path, checkpoint: Option<&Path>, resume: bool) -> Result<Self> {
        let path = checkpoint.map_or_else(|| with_suffix(model, ".checkpoint"), Path::to_owned);
        if std::path::absolute(&path).ok() == std::path::absolute(model).ok() {
            return Err(Error::setting("--checkpoint", "it must be another file than --out"));
        }
        Ok(Self {
            output: Output::for_model(model)?,
            checkpoint: Checkpoint { path, resume, keep: checkpoint.is_some() },
        })
    }
}

fn train_audited(graph: &Graph, options: &TrainOptions, observer: &dyn Observer) -> Result<Trained> {
    options.check()?;
    audit::warn(graph, observer);
    train::train(graph, options, observer)
}

impl Model {
    /// Trains on the graph's training edges, and tunes and calibrates on its validation edges.
    pub fn train(graph: Graph, options: &TrainOptions, observer: &dyn Observer) -> Result<Self> {
        let trained = train_audited(&graph, options, observer)?.whole()?;
        Self::assemble(graph, trained, observer)
    }

    /// Like [`Model::train`], with checkpoints, and saves the model.
    ///
    /// When it is asked to stop, it saves the best model so far before it returns [`Error::Stopped`]. That one never
    /// replaces a file: it goes beside it.
    pub fn train_to(to: &Destination, graph: Graph, options: &TrainOptions, observer: &dyn Observer) -> Result<Self> {
        let Destination { output, checkpoint } = to;
        if checkpoint.resume && !checkpoint.path.exists() {
            observer.note(format!("starting anew: there is no {}", checkpoint.path.display()));
        }
        let options = TrainOptions { checkpoint: Some(checkpoint.clone()), ..options.clone() };
        let trained = train_audited(&graph, &options, observer)?;
        let (interrupted, epochs) = (trained.interrupted, trained.summary.epochs);
        if interrupted {
            observer.warn("interrupted; calibrating the best weights so far, which a second interruption skips".into());
        }
        let model = Self::assemble(graph, trained, &|event: Event| observer.observe(event))?;
        if !interrupted {
            model.save(output)?;
            if !checkpoint.keep {
                _ = std::fs::remove_file(&checkpoint.path);
            }
            return Ok(model);
        }
        let path = with_suffix(output.path(), if output.path().exists() { ".partial" } else { "" });
        model.save(&Output::for_model(&path)?)?;
        let kept = format!("{} has the best model so far, from epoch {epochs}; --resume goes on", path.display());
        Err(Error::Stopped(Some(kept)))
    }

    /// Calibrates and indexes trained weights.
    pub(crate) fn assemble(graph: Graph, trained: Trained, observer: &dyn Observer) -> Result<Self> {
        let Trained { embedding, summary, .. } = trained;
        let k = summary.calibrated.then(|| missing_per_held_out(&graph, summary.missing));
        let calibration = Calibration::fit(&graph, &embedding, k, summary.seed, observer)?;
        let mut model = Self::new(graph, embedding, calibration, Index::default(), summary);
        if !model.is_finite() {
            return Err(Error::Diverged { epoch: model.summary.epochs });
        }
        model.index = Index::build(&model, observer)?;
        // Those that were built meanwhile know nothing of the index.
        model.ends.fill(OnceLock::new());
        Ok(model)
    }
}
