//! From files and downloads to a graph, and the checks on that graph.
//!
//! Each module uses only those declared before it.

pub mod fetch;

pub mod read;

pub mod split;

pub mod audit;
