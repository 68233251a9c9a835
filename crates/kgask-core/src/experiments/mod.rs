//! Measuring how good the answers are.
//!
//! Each module uses only those declared before it.

pub mod sample;

pub mod evaluate;

pub mod study;
