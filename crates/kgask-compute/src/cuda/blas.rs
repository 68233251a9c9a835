//! Matrix products, by cuBLAS.

use std::ffi::{c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::Mutex;

use cudarc::driver::CudaStream;

use super::launch::narrowed;
use super::libraries::{Loaded, Version, Wanted, load_beside};
use super::memory::Address;
use crate::device::{Fault, Result};

/// A bf16 number.
pub(super) type Half = u16;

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

    /// The numbers from one stored row to the next.
    fn stride(self) -> Result<c_int> {
        narrowed(if self.is_transposed { self.rows } else { self.columns })
    }
}

/// 0 is success.
type Status = c_int;

// The values of cuBLAS's enumerations.
const ALLOCATION_FAILED: Status = 3;
const MAJOR_VERSION: c_int = 0;
const MINOR_VERSION: c_int = 1;
const F32: c_int = 0;
const BF16: c_int = 14;
const SUM_IN_F32: c_int = 68;
const ANY_ALGORITHM: c_int = -1;

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Handle(*mut c_void);

// SAFETY: cuBLAS lets any thread use a handle, one at a time.
unsafe impl Send for Handle {}

/// `cublasGemmEx`: c = alpha·a·b + beta·c, where a is m×k and b is k×n.
type Product = unsafe extern "C" fn(
    handle: Handle,
    a_is_transposed: c_int,
    b_is_transposed: c_int,
    m: c_int,
    n: c_int,
    k: c_int,
    alpha: &f32,
    a: u64,
    a_type: c_int,
    a_stride: c_int,
    b: u64,
    b_type: c_int,
    b_stride: c_int,
    beta: &f32,
    c: u64,
    c_type: c_int,
    c_stride: c_int,
    sum_type: c_int,
    algorithm: c_int,
) -> Status;

pub(super) struct Blas {
    pub path: PathBuf,
    version: Version,
    create: unsafe extern "C" fn(*mut Handle) -> Status,
    set_stream: unsafe extern "C" fn(Handle, *mut c_void) -> Status,
    product: Product,
    /// Null until [`Blas::start`].
    handle: Mutex<Handle>,
}

impl Wanted for Blas {
    const NAME: &str = "cuBLAS";
    const STEM: &str = "libcublas.so.";
    const OUTDATED: &str = "11";

    fn prepare(path: &Path, ending: &str) {
        load_beside(path, &format!("libcublasLt.so.{ending}"));
    }

    fn bind(loaded: Loaded) -> Result<Self, String> {
        let mut version = Version { major: 0, minor: 0 };
        // SAFETY: the signatures are those of cublas_api.h.
        unsafe {
            let property: unsafe extern "C" fn(c_int, *mut c_int) -> Status = loaded.function("cublasGetProperty")?;
            property(MAJOR_VERSION, &mut version.major);
            property(MINOR_VERSION, &mut version.minor);
            Ok(Self {
                version,
                create: loaded.function("cublasCreate_v2")?,
                set_stream: loaded.function("cublasSetStream_v2")?,
                product: loaded.function("cublasGemmEx")?,
                handle: Mutex::new(Handle(ptr::null_mut())),
                path: loaded.path,
            })
        }
    }

    fn version(&self) -> Version {
        self.version
    }
}

impl Blas {
    /// Sends all later products into the stream.
    pub fn start(&mut self, stream: &CudaStream) -> Result<()> {
        let mut handle = Handle(ptr::null_mut());
        stream.context().bind_to_thread()?;
        // SAFETY: the context is current, and the handle is used only once it has been created.
        unsafe {
            self.check((self.create)(&mut handle))?;
            self.check((self.set_stream)(handle, stream.cu_stream().cast()))?;
        }
        self.handle = Mutex::new(handle);
        Ok(())
    }

    /// Writes `left`·`right` row by row, summed in f32.
    ///
    /// # Safety
    /// The context is current, and the three matrices lie inside their buffers.
    pub unsafe fn multiply(&self, left: Matrix, right: Matrix, product: Address<f32>) -> Result<()> {
        assert_eq!(left.columns, right.rows);
        let handle = self.handle.lock().expect("nothing panics while it holds the handle");
        // cuBLAS reads column by column, and so sees each matrix transposed. It is asked for rightᵀ·leftᵀ.
        // SAFETY: the caller's promise.
        self.check(unsafe {
            (self.product)(
                *handle,
                right.is_transposed.into(),
                left.is_transposed.into(),
                narrowed(right.columns)?,
                narrowed(left.rows)?,
                narrowed(left.columns)?,
                &1.0,
                right.address,
                BF16,
                right.stride()?,
                left.address,
                BF16,
                left.stride()?,
                &0.0,
                product.0,
                F32,
                narrowed(right.columns)?,
                SUM_IN_F32,
                ANY_ALGORITHM,
            )
        })
    }

    fn check(&self, status: Status) -> Result<()> {
        match status {
            0 => Ok(()),
            ALLOCATION_FAILED => Err(Fault::OutOfMemory),
            _ => Err(Fault::Failed(format!("cuBLAS {} ({}) gave status {status}", self.version, self.path.display()))),
        }
    }
}
