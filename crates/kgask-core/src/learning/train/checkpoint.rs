//! Saving a run's whole state, so that it can go on to the same model as an unbroken one.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use kgask_compute::{Part, Tables, Trainer};
use serde::{Deserialize, Serialize};

use super::run::{Position, Run};
use crate::base::error::ModelFault;
use crate::base::files::Output;
use crate::base::progress::Observer;
use crate::base::resuming::Fixed;
use crate::base::setting::Setting;
use crate::learning::embedding::Embedding;
use crate::learning::store::{Contents, Stored, Tensor};
use crate::{Error, Result};

const CHECKPOINT: Contents = Contents { key: "kgask checkpoint", format: 1 };
/// Saves are at least this far apart, and take at most a fiftieth of the time.
const INTERVAL: Duration = Duration::from_secs(60);
const INTERVAL_PER_SAVE: u32 = 50;

/// Where training saves its state.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    /// The file.
    pub path: PathBuf,
    /// Whether to go on from it, if it exists.
    pub resume: bool,
    /// Whether it stays when the model is written, so that more epochs can follow.
    pub keep: bool,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    settings: Fixed,
    /// The finished trials of the search for the regularisation, with their MRR.
    trials: Vec<(Run, f64)>,
    run: Run,
    position: Position,
}

/// The checkpoint of one job.
pub(super) struct Saver<'a> {
    checkpoint: &'a Checkpoint,
    output: Output,
    settings: Fixed,
    earlier: Option<(Stored, Run, Position)>,
    due: Instant,
}

impl<'a> Saver<'a> {
    /// Also returns the trials that need not be repeated.
    pub fn new(
        checkpoint: &'a Checkpoint,
        settings: Fixed,
        observer: &dyn Observer,
    ) -> Result<(Self, Vec<(Run, f64)>)> {
        let path = &checkpoint.path;
        let output = CHECKPOINT.output(path, "it exists and is not a kgask checkpoint")?;
        let mut saver = Self { checkpoint, output, settings, earlier: None, due: Instant::now() + INTERVAL };
        if !CHECKPOINT.is_at(path) {
            return Ok((saver, Vec::new()));
        }
        if !checkpoint.resume {
            observer.warn(format!(
                "starting anew; {} would go on from {}",
                Setting::Resume.set_to(true),
                path.display()
            ));
            return Ok((saver, Vec::new()));
        }
        // Windows cannot replace a file that is mapped, and the next save replaces this one.
        let (stored, manifest): (_, Manifest) =
            CHECKPOINT.open(path, cfg!(windows))?.map_err(|fault| saver.unusable(fault))?;
        saver.settings.require(
            &manifest.settings,
            path,
            &format!("give the same settings, or start anew without {}", Setting::Resume),
        )?;
        saver.earlier = Some((stored, manifest.run, manifest.position));
        Ok((saver, manifest.trials))
    }

    fn unusable(&self, fault: ModelFault) -> Error {
        let cause = if let ModelFault::Damaged(cause) = fault { cause } else { "another version wrote it".into() };
        Error::input(&self.checkpoint.path, None, format!("cannot resume: {cause}; delete this file to start anew"))
    }

    pub fn is_due(&self) -> bool {
        Instant::now() >= self.due
    }

    /// If the saved state is of this run: puts it into `trainer`, and returns its position and its best weights.
    pub fn restore(
        &mut self,
        run: Run,
        tables: Tables,
        trainer: &mut dyn Trainer,
    ) -> Result<Option<(Position, Option<Stored>)>> {
        let Some((stored, _, position)) = self.earlier.take_if(|(_, earlier, _)| earlier.leads_to(run)) else {
            return Ok(None);
        };
        if position.epochs + usize::from(position.batches > 0) > run.epochs {
            let cause = format!("cannot resume: {} is {}, and this run is past that", Setting::Epochs, run.epochs);
            return Err(Error::input(&self.checkpoint.path, None, cause));
        }
        for part in Part::ALL {
            let values = stored.array(&tensor_name(part), tables.rows_of(part).len() * tables.width());
            trainer.restore(part, &values.map_err(|fault| self.unusable(fault))?)?;
        }
        let best = (!position.curve.is_empty()).then_some(stored);
        Ok(Some((position, best)))
    }

    pub fn best(&self, read: Result<Embedding, ModelFault>) -> Result<Embedding> {
        read.map_err(|fault| self.unusable(fault))
    }

    /// A failure, such as a full disk, is only a warning: the run itself may still end well.
    pub fn save(&mut self, trials: &[(Run, f64)], state: Snapshot, observer: &dyn Observer) {
        let start = Instant::now();
        if let Err(error) = self.write(trials, state) {
            observer.warn(format!("going on without a checkpoint: {error}"));
        }
        self.due = Instant::now() + INTERVAL.max(INTERVAL_PER_SAVE * start.elapsed());
    }

    fn write(&self, trials: &[(Run, f64)], Snapshot { run, position, trainer, best }: Snapshot) -> Result<()> {
        let state: Vec<_> = Part::ALL.into_iter().map(|part| trainer.state(part)).collect::<Result<_, _>>()?;
        let mut tensors: Vec<Tensor> = best.into_iter().flat_map(|best| best.tensors("")).collect();
        let parts = Part::ALL.into_iter().zip(&state);
        tensors.extend(parts.map(|(part, values)| Tensor::flat(&tensor_name(part), "F32", values)));
        let manifest =
            Manifest { settings: self.settings.clone(), trials: trials.into(), run, position: position.clone() };
        CHECKPOINT.write(&self.output, &manifest, tensors)
    }
}

fn tensor_name(part: Part) -> String {
    format!("state.{}", part as usize)
}

/// A run between two steps.
pub(super) struct Snapshot<'a> {
    pub run: Run,
    pub position: &'a Position,
    pub trainer: &'a dyn Trainer,
    pub best: Option<&'a Embedding>,
}
