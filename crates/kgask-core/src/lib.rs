//! Link prediction and explained multi-hop answers over incomplete knowledge graphs.
//!
//! Each module uses only those declared before it.

pub mod control;

pub mod graph;

pub mod fetch;

pub mod read;

pub mod audit;

pub mod embedding;

pub mod rank;

pub mod calibrate;

pub mod train;

pub mod model;

pub mod query;

pub mod solve;

pub mod evaluate;

pub use control::{Error, Result};
pub use model::Model;
