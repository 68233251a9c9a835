//! NVIDIA GPUs: cuBLAS for the products, in bf16, and the kernels in `kernels/` for the rest.
//!
//! The libraries are loaded and the kernels compiled when a GPU is first asked for, so a build needs no CUDA. All work
//! goes into one stream, and the host waits for it only to read a result.

mod blas;
mod compile;
mod launch;
mod libraries;
mod memory;
mod plan;
mod profile;
mod scan;
mod trainer;

use std::sync::{Arc, Mutex, OnceLock};

use cudarc::driver::sys::CUresult;
use cudarc::driver::{CudaContext, CudaModule, CudaStream, DriverError};
use cudarc::nvrtc::Ptx;
pub use libraries::look_for_cuda_in;
pub use profile::KernelTime;
pub(crate) use scan::GpuScan;
pub(crate) use trainer::GpuTrainer;

use self::blas::Blas;
use self::compile::Nvrtc;
use self::libraries::{Version, Wanted};
use crate::device::{Fault, Result};
use crate::trainer::{Hyper, Largest, Tables};

/// The first compute capability with bf16 products.
const OLDEST: Version = Version { major: 8, minor: 0 };

/// The first GPU that CUDA shows to this process.
pub struct Gpu {
    name: String,
    software: String,
    /// The process that opened it.
    owner: u32,
    stream: Arc<CudaStream>,
    blas: Blas,
    kernels: Arc<CudaModule>,
    /// The launches so far, while a profile is being taken.
    spans: Mutex<Option<Vec<profile::Span>>>,
}

impl Gpu {
    /// Opens it once for the whole process, or says what is missing.
    pub fn open() -> Result<&'static Self> {
        static OPENED: OnceLock<Gpu> = OnceLock::new();
        let gpu = match OPENED.get() {
            Some(gpu) => gpu,
            None => {
                let gpu = Self::new()?;
                OPENED.get_or_init(|| gpu)
            }
        };
        if gpu.owner != std::process::id() {
            return Err(Fault::Missing("CUDA does not survive a fork; start this process with `spawn`".into()));
        }
        Ok(gpu)
    }

    fn new() -> Result<Self> {
        let driver = libraries::driver_version()?;
        let context = CudaContext::new(0).map_err(|error| match error.0 {
            CUresult::CUDA_ERROR_NO_DEVICE => Fault::NoGpu,
            _ => Fault::Missing(explained(error)),
        })?;
        let (name, (major, minor)) = (context.name()?, context.compute_capability()?);
        let capability = Version { major, minor };
        if capability < OLDEST {
            let cause = format!("{name} has compute capability {capability}, and bf16 products need {OLDEST} or later");
            return Err(Fault::Missing(cause));
        }
        let nvrtc: Nvrtc = libraries::find(driver, capability)?;
        let mut blas: Blas = libraries::find(driver, capability)?;
        let software = format!(
            "a driver for CUDA {driver}, NVRTC {} ({}) and cuBLAS {} ({})",
            nvrtc.version(),
            nvrtc.path.display(),
            blas.version(),
            blas.path.display()
        );
        let kernels = context.load_module(Ptx::from_binary(nvrtc.compile_kernels(capability)?))?;
        // SAFETY: all memory is used on one stream, which orders its uses.
        unsafe { context.disable_event_tracking() };
        let stream = context.new_stream()?;
        blas.start(&stream)?;
        Ok(Self { name, software, owner: std::process::id(), stream, blas, kernels, spans: Mutex::default() })
    }

    /// The versions and files of the libraries in use, in words.
    pub fn software(&self) -> &str {
        &self.software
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
