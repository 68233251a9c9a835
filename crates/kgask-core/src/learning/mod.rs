//! From a graph to a model: vectors, paths and probabilities.
//!
//! Each module uses only those declared before it.

pub(crate) mod store;

pub mod embedding;

pub mod rank;

pub mod calibrate;

pub(crate) mod paths;

pub mod train;

pub mod model;
