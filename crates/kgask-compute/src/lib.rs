//! The numeric kernels of kgask: a few coarse operations over index arrays.
//!
//! Nothing here knows about names, files or queries. A [`Device`] gives a [`Trainer`] and a [`Scan`], and `cpu` and `cuda`
//! implement both. `check` compares either with a plain reference.

pub mod check;
pub mod complex;
mod cpu;
mod cuda;
mod device;
mod entities;
mod scan;
mod trainer;

pub use cpu::{Cpu, CpuScan, Leaders, Packed, Selection, sigmoid};
pub use cuda::{Gpu, KernelTime, look_for_cuda_in};
pub use device::{Device, Fault};
pub use entities::{Entities, Word};
pub use scan::{RankCount, Row, RowSoftmax, Scan};
pub use trainer::{
    Batch, Candidates, Example, Hyper, Initial, Largest, Part, Tables, Target, Thinning, Trainer, Weights,
};
