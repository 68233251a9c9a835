//! Compiling the kernels with NVRTC, which needs no GPU.

use std::ffi::{CStr, CString};

use cudarc::nvrtc::{result as nvrtc, sys};

use super::launch::THREADS;
use super::libraries::require_compiler;
use crate::device::{Fault, Result};

const SOURCE: &str =
    concat!(include_str!("kernels/common.cu"), include_str!("kernels/train.cu"), include_str!("kernels/scan.cu"));

/// The kernels as machine code for one compute capability. A driver refuses PTX from an NVRTC that is newer than itself,
/// but takes machine code.
pub fn compile_kernels((major, minor): (i32, i32)) -> Result<Vec<u8>> {
    require_compiler()?;
    let source = CString::new(SOURCE).expect("the source holds no zero");
    let options =
        [format!("--gpu-architecture=sm_{major}{minor}"), format!("-DTHREADS={THREADS}"), "-std=c++17".into()];
    let program = nvrtc::create_program(&source, Some(c"kgask.cu"))?;
    // SAFETY: the program lives until it is destroyed below, and each buffer has the size that NVRTC asked for.
    unsafe {
        let compile = || {
            if nvrtc::compile_program(program, &options).is_err() {
                let log = nvrtc::get_program_log(program)?;
                let log = CStr::from_bytes_until_nul(bytemuck::cast_slice(&log)).unwrap_or_default().to_string_lossy();
                let cause = format!("NVRTC cannot compile for compute capability {major}.{minor}: {}", log.trim());
                return Err(Fault::Missing(cause));
            }
            let mut size = 0;
            sys::nvrtcGetCUBINSize(program, &mut size).result()?;
            let mut code = vec![0_u8; size];
            sys::nvrtcGetCUBIN(program, code.as_mut_ptr().cast()).result()?;
            Ok(code)
        };
        let compiled = compile();
        nvrtc::destroy_program(program)?;
        compiled
    }
}
