//! NVIDIA GPUs: cuBLAS for the products, in bf16, and the kernels in `kernels/` for the rest.
//!
//! The libraries are loaded and the kernels compiled when a GPU is first asked for, so a build needs no CUDA. All work
//! goes into one stream, and the host waits for it only to read a result.

mod compile;
mod launch;
mod libraries;
mod memory;
mod plan;
mod scan;
mod trainer;

use std::sync::{Arc, Mutex, OnceLock};

pub use compile::compile_kernels;
use cudarc::cublas::CudaBlas;
use cudarc::cublas::result::CublasError;
use cudarc::cublas::sys::cublasStatus_t;
use cudarc::driver::sys::CUresult;
use cudarc::driver::{CudaContext, CudaModule, CudaStream, DriverError};
use cudarc::nvrtc::Ptx;
pub use libraries::look_for_cuda_in;
pub(crate) use scan::GpuScan;
pub(crate) use trainer::GpuTrainer;

use crate::device::{Fault, Result};
use crate::trainer::{Hyper, Largest, Tables};

/// The first compute capability with bf16 products.
const OLDEST: (i32, i32) = (8, 0);

/// The first GPU that CUDA shows to this process.
pub struct Gpu {
    name: String,
    stream: Arc<CudaStream>,
    blas: Mutex<CudaBlas>,
    kernels: Arc<CudaModule>,
}

impl Gpu {
    /// Opens it once for the whole process, or says what is missing.
    pub fn open() -> Result<&'static Self> {
        static OPENED: OnceLock<Gpu> = OnceLock::new();
        if let Some(gpu) = OPENED.get() {
            return Ok(gpu);
        }
        let gpu = Self::new()?;
        Ok(OPENED.get_or_init(|| gpu))
    }

    fn new() -> Result<Self> {
        libraries::require_all()?;
        let context = CudaContext::new(0).map_err(|error| Fault::Missing(explained(error)))?;
        libraries::require_recent_driver()?;
        let (name, capability @ (major, minor)) = (context.name()?, context.compute_capability()?);
        if capability < OLDEST {
            let cause = format!("{name} has compute capability {major}.{minor}, and bf16 products need 8.0 or later");
            return Err(Fault::Missing(cause));
        }
        let kernels = context.load_module(Ptx::from_binary(compile_kernels(capability)?))?;
        // SAFETY: all memory is used on one stream, which orders its uses.
        unsafe { context.disable_event_tracking() };
        let stream = context.new_stream()?;
        Ok(Self { name, blas: Mutex::new(CudaBlas::new(Arc::clone(&stream))?), stream, kernels })
    }

    /// What its maker calls it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The memory that can still be taken.
    pub fn free_bytes(&self) -> Result<usize> {
        // What was freed goes back to the driver when the host next waits.
        self.stream.synchronize()?;
        Ok(self.stream.context().mem_get_info()?.0)
    }

    /// At most how much memory training takes, with its scans.
    pub fn training_bytes(tables: Tables, largest: Largest, hyper: Hyper) -> usize {
        /// For cuBLAS's kernels, which are loaded at their first use, and for the allocator's rounding.
        const RESERVE: usize = 256 << 20;
        GpuTrainer::bytes(tables, largest, hyper) + GpuScan::bytes(tables.entities, tables.dim) + RESERVE
    }
}

/// At least `count`, and at most 16 or a thirty-second more. cuBLAS is fastest on multiples of 16, and searches anew for
/// the best kernel for each shape that it has not seen.
fn padded(count: usize) -> usize {
    count.next_multiple_of((count.next_power_of_two() / 64).max(16))
}

fn explained(error: DriverError) -> String {
    let words = error.error_string().map_or("the driver refused".into(), |words| words.to_string_lossy());
    format!("{words} ({:?})", error.0)
}

impl From<DriverError> for Fault {
    fn from(error: DriverError) -> Self {
        if error.0 == CUresult::CUDA_ERROR_OUT_OF_MEMORY { Self::OutOfMemory } else { Self::Failed(explained(error)) }
    }
}

impl From<CublasError> for Fault {
    fn from(CublasError(status): CublasError) -> Self {
        match status {
            cublasStatus_t::CUBLAS_STATUS_ALLOC_FAILED => Self::OutOfMemory,
            _ => Self::Failed(format!("{status:?}")),
        }
    }
}
