//! Starting kernels and matrix products.

use cudarc::driver::{LaunchConfig, PushKernelArg};

use super::Gpu;
use super::blas::Matrix;
use super::memory::Address;
use crate::device::{Fault, Result};

/// The size of every block.
pub(super) const THREADS: usize = 256;

/// How much a launch starts.
pub(super) enum Grid {
    Threads(usize),
    Blocks(usize),
}

/// A kernel's parameter. Each is passed in 64 bits, of which one of 32 takes the low half.
pub(super) trait Argument {
    fn bits(&self) -> u64;
}

impl<T> Argument for Address<T> {
    fn bits(&self) -> u64 {
        self.0
    }
}

impl Argument for usize {
    fn bits(&self) -> u64 {
        *self as u64
    }
}

impl Argument for f32 {
    fn bits(&self) -> u64 {
        self.to_bits().into()
    }
}

pub(super) fn narrowed(count: usize) -> Result<i32> {
    count.try_into().map_err(|_| Fault::Failed(format!("{count} is more than one call can take")))
}

impl Gpu {
    /// # Safety
    /// The arguments are those of the kernel's signature, and their memory is as large as the kernel takes it to be.
    pub(super) unsafe fn launch(&self, kernel: &'static str, grid: Grid, arguments: &[&dyn Argument]) -> Result<()> {
        let blocks = match grid {
            Grid::Threads(threads) => threads.div_ceil(THREADS),
            Grid::Blocks(blocks) => blocks,
        };
        if blocks == 0 {
            return Ok(());
        }
        let (grid_dim, block_dim) = ((narrowed(blocks)? as u32, 1, 1), (THREADS as u32, 1, 1));
        let values: Vec<u64> = arguments.iter().map(|argument| argument.bits()).collect();
        self.timed(kernel, || {
            let function = self.kernels.load_function(kernel)?;
            let mut launch = self.stream.launch_builder(&function);
            for value in &values {
                launch.arg(value);
            }
            // SAFETY: the caller's promise.
            unsafe { launch.launch(LaunchConfig { grid_dim, block_dim, shared_mem_bytes: 0 }) }?;
            Ok(())
        })
    }

    /// Writes `left`·`right` row by row, summed in f32. A profile lists it under `name`.
    ///
    /// # Safety
    /// The three matrices lie inside their buffers.
    pub(super) unsafe fn multiply(
        &self,
        name: &'static str,
        left: Matrix,
        right: Matrix,
        product: Address<f32>,
    ) -> Result<()> {
        // SAFETY: the caller's promise, and `timed` makes the context current.
        self.timed(name, || unsafe { self.blas.multiply(left, right, product) })
    }
}
