//! Choosing each solver's settings for one shape, on its validation queries.

use serde::{Deserialize, Serialize};

use super::{Protocol, Solver};
use crate::answering::solve::{Method, Scaling, Solving, TNorm};
use crate::learning::rank::Metrics;
use crate::{Error, Result};

const WIDTHS: [usize; 4] = [16, 32, 64, 128];

/// One setting of a solver, with its result on the validation queries.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Tried {
    pub solver: Solver,
    pub settings: Solving,
    pub validation: Metrics,
}

/// What a shape has, and so which settings can matter.
#[derive(Clone, Copy)]
pub(super) struct Parts {
    pub atoms: usize,
    /// Variables besides the answer.
    pub variables: usize,
}

/// The first of the best.
pub(super) fn best<'a>(protocol: &Protocol, tried: impl IntoIterator<Item = &'a Tried>) -> Option<&'a Tried> {
    let merit = |tried: &Tried| protocol.merit(&tried.validation);
    tried.into_iter().reduce(|best, next| if merit(next) > merit(best) { next } else { best })
}

/// Tries each t-norm and scaling, leaving out those that cannot take the shape.
///
/// The paper tries every width of beam with each. Otherwise the best of the narrowest is doubled while that helps,
/// because a chain of three costs the square of the width.
pub(super) fn search(
    protocol: &Protocol,
    solver: Solver,
    parts: Parts,
    measure: impl Fn(Solving) -> Result<Metrics>,
) -> Result<Vec<Tried>> {
    let (method, scalings): (_, &[Scaling]) = match solver {
        Solver::Beam => (Method::Beam, &[Scaling::Minmax, Scaling::Raw, Scaling::Sigmoid]),
        Solver::Continuous => (Method::Continuous, &[Scaling::Calibrated]),
        Solver::Exact | Solver::Frequent => (Method::Exact, &[Scaling::Calibrated]),
    };
    let widths = if solver == Solver::Beam && parts.variables > 0 { &WIDTHS[..] } else { &WIDTHS[..1] };
    let mut settings = Vec::new();
    for &beam in if protocol.is_paper() { widths } else { &widths[..1] } {
        for &scaling in scalings {
            settings.extend([TNorm::Product, TNorm::Godel].map(|t_norm| Solving { method, beam, t_norm, scaling }));
        }
    }
    // One atom has the same ranks however it is scaled.
    settings.truncate(if parts.atoms == 1 { 1 } else { usize::MAX });

    let mut tried = Vec::new();
    for settings in settings {
        match measure(settings) {
            Err(Error::Unsupported(_)) => {}
            validation => tried.push(Tried { solver, settings, validation: validation? }),
        }
    }
    for wider in widths.windows(2).filter(|_| !protocol.is_paper()) {
        let Some(narrow) = best(protocol, &tried).map(|best| best.settings).filter(|best| best.beam == wider[0]) else {
            break;
        };
        let settings = Solving { beam: wider[1], ..narrow };
        tried.push(Tried { solver, settings, validation: measure(settings)? });
    }
    Ok(tried)
}
