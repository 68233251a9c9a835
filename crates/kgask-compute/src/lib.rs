//! The numeric kernels of kgask: a few coarse operations over index arrays.
//!
//! Nothing here knows about names, files or queries. Each kernel is written once against an instruction-set trait,
//! compiled for every instruction set, and chosen at run time by [`Cpu`]. `tests/` holds the plain references.

mod adagrad;
mod aligned;
pub mod complex;
mod dot;
mod entities;
mod isa;
mod math;
mod product;
mod scan;
mod softmax;
mod trainer;

pub use entities::{Entities, Word};
pub use isa::Cpu;
pub use math::sigmoid;
pub use scan::{Maxima, Packed, RankCount, Row, RowSoftmax, Scan};
pub use softmax::{Candidates, Target};
pub use trainer::{Batch, Example, Hyper, Trainer, Weights};
