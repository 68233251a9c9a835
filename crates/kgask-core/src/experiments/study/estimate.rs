//! How long a study will take, from timing a few of its steps.

use super::Protocol;
use super::choose::Parts;
use super::journal::Journal;
use crate::Result;
use crate::graph::Graph;
use crate::learning::train::pace;

/// For a query with no, one, and more variables: the rows of scores that all settings of all solvers take together.
/// Fitted to whole studies.
const ROWS: [f64; 3] = [450.0, 1100.0, 3000.0];

/// The seconds that the steps which are not yet in the journal are likely to take.
pub(super) fn seconds_left(graph: &Graph, protocol: &Protocol, journal: &Journal) -> Result<f64> {
    let grid: Vec<_> = protocol.grid().collect();
    let (mut seconds, mut per_score) = (0.0, 0.0);
    for (at, same_dim) in grid.chunks(protocol.regs.len()).enumerate() {
        let (pace, done) = (pace(graph, &same_dim[0])?, journal.trials.len().saturating_sub(at * same_dim.len()));
        seconds += pace.seconds * same_dim.len().saturating_sub(done) as f64;
        per_score = pace.per_score;
    }
    let ranges: Vec<usize> = graph.directions().map(|directed| graph.range(directed).len()).collect();
    let row = per_score * ranges.iter().sum::<usize>() as f64 / ranges.len() as f64;
    for shape in protocol.shapes.iter().skip(journal.shapes.len()) {
        seconds += protocol.count as f64 * ROWS[Parts::of(shape, graph)?.variables.min(2)] * row;
    }
    Ok(seconds)
}
