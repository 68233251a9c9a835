//! One run of training: its settings, and how far it has come.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Run {
    pub dim: usize,
    pub reg: f32,
    pub relation_prediction: f32,
    pub epochs: usize,
    pub stops_early: bool,
    /// Whether the run only tries a setting.
    pub is_trial: bool,
    /// Whether it is as long as the real run, and so is validated as often.
    pub is_whole: bool,
}

impl Run {
    /// The settings that trials search for, in words.
    pub fn settings(self) -> String {
        match self.relation_prediction {
            0.0 => format!("reg {}", self.reg),
            weight => format!("reg {} and relation prediction {weight}", self.reg),
        }
    }

    /// Whether `later` takes the same steps for as long as both go on.
    pub fn leads_to(self, later: Self) -> bool {
        if self.is_trial {
            self == later
        } else {
            Self { epochs: later.epochs, stops_early: later.stops_early, ..self } == later
        }
    }
}

/// How far a run has come.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Position {
    /// Whole epochs, and batches of the next.
    pub epochs: usize,
    pub batches: usize,
    /// Each epoch that was validated, with its MRR.
    pub curve: Vec<(usize, f64)>,
}
