//! Measuring a model on held-out edges: its answers to queries, and its probabilities.

mod case;
mod queries;
mod reliability;

pub(crate) use case::Case;
pub(crate) use queries::by_evidence;
pub use queries::{QueryEvaluation, QueryMetrics, ShapeMetrics};
pub use reliability::{Bin, Reliability};
