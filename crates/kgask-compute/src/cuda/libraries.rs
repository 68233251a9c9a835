//! Finding NVIDIA's libraries. cudarc panics on one that is missing, so each is looked for first.

use std::path::PathBuf;
use std::sync::OnceLock;

use cudarc::{cublas, driver, nvrtc};

use crate::device::{Fault, Result};

const HOW_TO_GET: &str = "`pip install 'kgask[cuda]'` brings NVRTC and cuBLAS; or put CUDA's folder in LD_LIBRARY_PATH";

static FOLDERS: OnceLock<Vec<PathBuf>> = OnceLock::new();

/// Names folders with NVRTC and cuBLAS that the system's loader does not search. Only the first call counts.
pub fn look_for_cuda_in(folders: Vec<PathBuf>) {
    _ = FOLDERS.set(folders);
}

/// Whether the loader finds a library. One that was loaded by its path is afterwards found by its name.
fn is_present(file: &str, loader_finds: unsafe fn() -> bool) -> bool {
    // SAFETY: loading runs the library's start-up code, which is NVIDIA's.
    unsafe {
        loader_finds() || {
            let mut folders = FOLDERS.get().into_iter().flatten();
            std::mem::forget(folders.find_map(|folder| libloading::Library::new(folder.join(file)).ok()));
            loader_finds()
        }
    }
}

pub(super) fn require_compiler() -> Result<()> {
    let is_there = is_present("libnvrtc.so.13", nvrtc::sys::is_culib_present);
    if is_there { Ok(()) } else { Err(Fault::Missing(format!("NVRTC (libnvrtc) was not found; {HOW_TO_GET}"))) }
}

pub(super) fn require_all() -> Result<()> {
    if !is_present("libcuda.so.1", driver::sys::is_culib_present) {
        return Err(Fault::Missing("NVIDIA's driver (libcuda) is not installed".into()));
    }
    require_compiler()?;
    let is_there = is_present("libcublas.so.13", cublas::sys::is_culib_present);
    if is_there { Ok(()) } else { Err(Fault::Missing(format!("cuBLAS (libcublas) was not found; {HOW_TO_GET}"))) }
}

/// A driver runs the libraries of its own major version, and of older ones.
pub(super) fn require_recent_driver() -> Result<()> {
    let (mut driver, mut major, mut minor) = (0, 0, 0);
    // SAFETY: both libraries are present, and each call only writes its integers.
    unsafe {
        driver::sys::cuDriverGetVersion(&mut driver).result()?;
        nvrtc::sys::nvrtcVersion(&mut major, &mut minor).result()?;
    }
    match driver / 1000 {
        most if most >= major => Ok(()),
        most => Err(Fault::Missing(format!(
            "NVIDIA's driver runs CUDA {most}, and the libraries are of CUDA {major}.{minor}; update the driver"
        ))),
    }
}

impl From<nvrtc::result::NvrtcError> for Fault {
    fn from(error: nvrtc::result::NvrtcError) -> Self {
        Self::Failed(format!("{:?}", error.0))
    }
}
