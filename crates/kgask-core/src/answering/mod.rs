//! From a question to ranked answers with their proofs.
//!
//! Each module uses only those declared before it.

pub mod query;

pub mod examples;

pub mod solve;

pub mod batch;

pub mod explore;
