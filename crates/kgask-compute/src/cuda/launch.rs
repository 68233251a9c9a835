//! Starting kernels and matrix products.

use cudarc::cublas::result::gemm_ex;
use cudarc::cublas::sys::cublasOperation_t::{CUBLAS_OP_N, CUBLAS_OP_T};
use cudarc::cublas::sys::cudaDataType::{CUDA_R_16BF, CUDA_R_32F};
use cudarc::cublas::sys::{cublasComputeType_t, cublasGemmAlgo_t};
use cudarc::driver::{LaunchConfig, PushKernelArg};

use super::Gpu;
use super::memory::Address;
use crate::device::{Fault, Result};

/// The size of every block.
pub(super) const THREADS: usize = 256;

/// A bf16 number.
pub(super) type Half = u16;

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

/// A matrix of bf16 numbers that is stored row by row, or the transpose of one.
#[derive(Clone, Copy)]
pub(super) struct Matrix {
    address: u64,
    rows: usize,
    columns: usize,
    is_transposed: bool,
}

impl Matrix {
    /// Each `T` is one bf16 number or several.
    pub fn new<T>(address: Address<T>, rows: usize, items_in_row: usize) -> Self {
        let columns = items_in_row * size_of::<T>() / size_of::<Half>();
        Self { address: address.0, rows, columns, is_transposed: false }
    }

    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, is_transposed: !self.is_transposed, ..self }
    }
}

fn narrowed(count: usize) -> Result<i32> {
    count.try_into().map_err(|_| Fault::Failed(format!("{count} is more than one call can take")))
}

impl Gpu {
    /// # Safety
    /// The arguments are those of the kernel's signature, and their memory is as large as the kernel takes it to be.
    pub(super) unsafe fn launch(&self, kernel: &str, grid: Grid, arguments: &[&dyn Argument]) -> Result<()> {
        let blocks = match grid {
            Grid::Threads(threads) => threads.div_ceil(THREADS),
            Grid::Blocks(blocks) => blocks,
        };
        if blocks == 0 {
            return Ok(());
        }
        self.stream.context().bind_to_thread()?;
        let (function, values) = (self.kernels.load_function(kernel)?, arguments.iter().map(|it| it.bits()));
        let (values, mut launch): (Vec<u64>, _) = (values.collect(), self.stream.launch_builder(&function));
        for value in &values {
            launch.arg(value);
        }
        let (grid_dim, block_dim) = ((narrowed(blocks)? as u32, 1, 1), (THREADS as u32, 1, 1));
        // SAFETY: the caller's promise.
        unsafe { launch.launch(LaunchConfig { grid_dim, block_dim, shared_mem_bytes: 0 }) }?;
        Ok(())
    }

    /// Writes `left`·`right` row by row, summed in f32.
    ///
    /// # Safety
    /// The three matrices lie inside their buffers.
    pub(super) unsafe fn multiply(&self, left: Matrix, right: Matrix, product: Address<f32>) -> Result<()> {
        assert_eq!(left.columns, right.rows);
        let form = |it: Matrix| if it.is_transposed { (CUBLAS_OP_T, it.rows) } else { (CUBLAS_OP_N, it.columns) };
        let ((left_form, left_stride), (right_form, right_stride)) = (form(left), form(right));
        let (one, zero) = (1.0_f32, 0.0_f32);
        self.stream.context().bind_to_thread()?;
        let blas = self.blas.lock().expect("nothing panics while it holds the handle");
        // cuBLAS reads column by column, and so sees each matrix transposed. It is asked for rightᵀ·leftᵀ.
        // SAFETY: the caller's promise, and the two factors are read before the call returns.
        Ok(unsafe {
            gemm_ex(
                *blas.handle(),
                right_form,
                left_form,
                narrowed(right.columns)?,
                narrowed(left.rows)?,
                narrowed(left.columns)?,
                (&raw const one).cast(),
                right.address as _,
                CUDA_R_16BF,
                narrowed(right_stride)?,
                left.address as _,
                CUDA_R_16BF,
                narrowed(left_stride)?,
                (&raw const zero).cast(),
                product.0 as _,
                CUDA_R_32F,
                narrowed(right.columns)?,
                cublasComputeType_t::CUBLAS_COMPUTE_32F,
                cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
            )
        }?)
    }
}
