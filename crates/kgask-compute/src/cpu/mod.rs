//! The CPU's kernels. Each is written once against an instruction-set trait, compiled for every instruction set, and
//! chosen at run time by [`Cpu`].

mod adagrad;
mod aligned;
mod dot;
mod isa;
mod math;
mod product;
mod scan;
mod softmax;
mod trainer;

pub use isa::Cpu;
pub use math::sigmoid;
pub use scan::{CpuScan, Leaders, Packed, Selection};
pub(crate) use trainer::CpuTrainer;
