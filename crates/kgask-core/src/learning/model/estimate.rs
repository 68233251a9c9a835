//! How long making a model will take on this machine.

use super::shortlist::{calibration_scores, listing_allowance};
use crate::Result;
use crate::graph::{Directed, Graph, Split};
use crate::learning::train::{TrainOptions, pace};

/// The seconds that one thread spends on paths, for each edge and each relation. Fitted to whole runs.
const PATHS_PER_EDGE: f64 = 18e-6;
const PATHS_PER_RELATION: f64 = 0.05;

/// The likely seconds of the whole job, from timing a few of its steps.
pub(super) fn seconds(graph: &Graph, options: &TrainOptions) -> Result<f64> {
    let pace = pace(graph, options)?;
    let all_rows = |directed: Directed| graph.range(directed.inverse()).len() * graph.range(directed).len();
    let listing = listing_allowance(graph, options.budgets).min(graph.directions().map(all_rows).sum());
    // Weights that go on to learn the validation edges are calibrated before that and after.
    let passes = if graph.given() > Split::Train { 2 } else { 1 };
    let scores = passes * (calibration_scores(graph, options.budgets) + listing);
    let paths =
        PATHS_PER_EDGE * graph.edge_count(Split::Train) as f64 + PATHS_PER_RELATION * graph.relations().len() as f64;
    Ok(pace.seconds + pace.per_score * scores as f64 + paths / rayon::current_num_threads() as f64)
}
