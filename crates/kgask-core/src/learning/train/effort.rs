//! How much time training spends for how good a model.

use serde::{Deserialize, Serialize};

/// How much time training may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Effort {
    /// For a first look: short vectors, and an early stop.
    Quick,
    /// Nearly the best ranks.
    #[default]
    Standard,
    /// The best ranks, for ten times the time or more: long vectors, with and without relation prediction.
    Thorough,
}

/// How large a run's vectors and softmaxes are.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub dim: usize,
    /// How many entities of a large kind a softmax samples; 0 for all.
    pub negatives: usize,
    /// How many candidates the gradient of a large softmax is estimated from.
    pub draws: usize,
}

/// What an effort stands for.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    /// The size of the real run, where the user leaves it open.
    pub size: Size,
    /// The factor by which validation MRR must grow to count as progress.
    pub progress: f64,
    /// A run goes on without progress for as many epochs as compute this many scores.
    pub patient_scores: usize,
    /// About how many epochs make progress.
    pub usual_epochs: usize,
    /// The size of the short runs that try settings.
    pub trial_size: Size,
    /// A trial gets as many epochs as it takes to compute this many scores.
    pub trial_scores: usize,
    /// The weight of relation prediction in a second run, if there is one. The better run is kept.
    pub relation_prediction: Option<f32>,
}

impl Effort {
    pub(super) fn plan(self) -> Plan {
        let small = Size { dim: 64, negatives: 512, draws: 32 };
        match self {
            Self::Quick => Plan {
                size: Size { dim: 96, ..small },
                progress: 1.025,
                patient_scores: 0,
                usual_epochs: 7,
                trial_size: Size { dim: 32, ..small },
                trial_scores: 300_000_000,
                relation_prediction: None,
            },
            Self::Standard => Plan {
                size: Size { dim: 256, negatives: 2048, draws: 96 },
                progress: 1.007,
                patient_scores: 2_500_000_000,
                usual_epochs: 11,
                trial_size: small,
                trial_scores: 600_000_000,
                relation_prediction: None,
            },
            Self::Thorough => Plan {
                size: Size { dim: 1000, negatives: 8192, draws: 256 },
                progress: 1.001,
                patient_scores: 10_000_000_000,
                usual_epochs: 17,
                trial_size: Size { dim: 128, negatives: 2048, draws: 96 },
                trial_scores: 3_000_000_000,
                relation_prediction: Some(4.0),
            },
        }
    }
}
