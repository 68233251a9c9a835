//! Measuring a model on held-out edges and outside labels: its answers to queries, and its probabilities.

mod case;
mod labels;
mod options;
mod queries;
mod reliability;
mod tally;

pub(crate) use case::Case;
pub use labels::{Baselines, LabelMetrics, SetApart};
pub use options::Measured;
pub(crate) use queries::by_evidence;
pub use queries::{QueryEvaluation, QueryMetrics, ShapeMetrics};
pub use reliability::{Bin, Reliability};
pub use tally::{Discrimination, Figures, Threshold};
