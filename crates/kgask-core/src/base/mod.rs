//! What every part needs, and no part is about.

pub mod device;
pub mod error;
pub mod files;
pub mod limits;
pub(crate) mod parallel;
pub mod progress;
pub(crate) mod random;
pub(crate) mod resuming;
pub mod setting;
pub mod sheet;
pub mod stop;
pub mod words;
