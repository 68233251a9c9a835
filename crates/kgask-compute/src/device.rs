//! Where the work is done.

use crate::cpu::{Cpu, CpuScan, CpuTrainer};
use crate::cuda::{Gpu, GpuScan, GpuTrainer};
use crate::entities::Entities;
use crate::scan::Scan;
use crate::trainer::{Initial, Tables, Trainer};

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

/// Why a GPU cannot be used, or stopped working. The CPU has no faults.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// This machine is not one with an NVIDIA GPU.
    #[error("cannot use a GPU: NVIDIA's driver (libcuda) is not installed")]
    NoDriver,
    /// The driver shows no GPU to this process.
    #[error("cannot use a GPU: NVIDIA's driver shows none (CUDA_ERROR_NO_DEVICE)")]
    NoGpu,
    /// This machine lacks something else.
    #[error("cannot use a GPU: {0}")]
    Missing(String),
    /// An allocation was refused.
    #[error("the GPU ran out of memory")]
    OutOfMemory,
    /// A library reported an error.
    #[error("the GPU failed: {0}")]
    Failed(String),
}

/// A set of kernels for training and for scans.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the types say it")]
pub enum Device {
    Cpu(Cpu),
    Gpu(&'static Gpu),
}

impl Device {
    /// A model at the start of its training.
    pub fn trainer(self, tables: Tables, initial: Initial) -> Result<Box<dyn Trainer>> {
        Ok(match self {
            Self::Cpu(cpu) => Box::new(CpuTrainer::new(cpu, tables, initial)),
            Self::Gpu(gpu) => Box::new(GpuTrainer::new(gpu, tables, initial)?),
        })
    }

    /// Prepares the distinct entities `candidates`, of which there is at least one.
    pub fn scan<'a>(self, entities: Entities<'a>, candidates: &'a [u32]) -> Result<Box<dyn Scan + 'a>> {
        Ok(match self {
            Self::Cpu(cpu) => Box::new(CpuScan::new(cpu, entities, candidates)),
            Self::Gpu(gpu) => Box::new(GpuScan::new(gpu, entities, candidates)?),
        })
    }

    /// Whether matrix products round their operands to 16 bits.
    pub fn rounds(self) -> bool {
        match self {
            Self::Cpu(cpu) => cpu.rounds(),
            Self::Gpu(_) => true,
        }
    }
}

impl std::fmt::Display for Device {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Cpu(cpu) => write!(out, "the CPU ({})", cpu.name()),
            Self::Gpu(gpu) => write!(out, "the GPU ({})", gpu.name()),
        }
    }
}
