//! Checks of a device's kernels against a plain reference. They are part of the library, so that a user can run them on
//! a GPU that the tests have never seen.

mod cases;
mod reference;
mod scans;
#[cfg(test)]
mod tests;
mod training;

use crate::{Device, Fault};

/// Why a check did not pass.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The device stopped working.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// It gave a wrong result.
    #[error("{0}")]
    Mismatch(String),
}

type Outcome = Result<(), Failure>;

/// Like `assert!`, but returns a [`Failure`].
macro_rules! require {
    ($holds:expr) => {
        require!($holds, "{} does not hold", stringify!($holds))
    };
    ($holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(super::Failure::Mismatch(format!($($message)+)));
        }
    };
}
use require;

/// One thing that every device must get right.
pub struct Check {
    /// What is checked.
    pub name: &'static str,
    /// Checks it, on random numbers from fixed seeds.
    pub run: fn(Device) -> Outcome,
}

/// Together they launch every kernel of a GPU.
pub const CHECKS: [Check; 5] = [
    Check { name: "training steps", run: |device| training::steps(device, None) },
    Check { name: "the same weights from each run", run: training::steadiness },
    Check { name: "averages and rounding", run: training::averages },
    Check { name: "ranks, normalisers and draws", run: scans::row_statistics },
    Check { name: "ties", run: scans::ties },
];
