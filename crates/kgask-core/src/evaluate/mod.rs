//! Measuring a model on held-out edges: its answers to queries, and its probabilities.

mod queries;
mod reliability;

pub use queries::{QueryEvaluation, QueryMetrics, ShapeMetrics};
pub use reliability::{Bin, Reliability};
