//! Results as text, tables, networks and reports.
//!
//! Each module uses only those declared before it.

pub mod present;

pub mod report;
