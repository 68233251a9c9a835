//! Link prediction and explained multi-hop answers over incomplete knowledge graphs.
//!
//! Each module uses only those declared before it.

pub mod control;

pub mod graph;

mod store;

pub mod fetch;

pub mod read;

pub mod split;

pub mod audit;

pub mod embedding;

pub mod rank;

pub mod calibrate;

mod paths;

pub mod train;

pub mod model;

pub mod query;

pub mod examples;

pub mod sample;

pub mod solve;

pub mod explore;

pub mod sheet;

pub mod present;

pub mod evaluate;

pub mod study;

pub mod report;

pub use control::{Error, Result};
pub use model::Model;
