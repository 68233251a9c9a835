//! Compiling the kernels with NVRTC, which needs no GPU.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::PathBuf;
use std::ptr;

use super::launch::THREADS;
use super::libraries::{Loaded, Version, Wanted, load_beside};
use crate::device::{Fault, Result};

const SOURCE: &str =
    concat!(include_str!("kernels/common.cu"), include_str!("kernels/train.cu"), include_str!("kernels/scan.cu"));

type Program = *mut c_void;
type Text = *const c_char;
/// 0 is success.
type Status = c_int;

/// The two functions that give one of a compilation's outputs.
struct Output {
    size: unsafe extern "C" fn(Program, *mut usize) -> Status,
    bytes: unsafe extern "C" fn(Program, *mut u8) -> Status,
}

pub(super) struct Nvrtc {
    pub path: PathBuf,
    version: Version,
    /// The compute capabilities that it compiles for, each as ten times the major number plus the minor.
    targets: Vec<c_int>,
    create: unsafe extern "C" fn(*mut Program, Text, Text, c_int, *const Text, *const Text) -> Status,
    compile: unsafe extern "C" fn(Program, c_int, *const Text) -> Status,
    destroy: unsafe extern "C" fn(*mut Program) -> Status,
    log: Output,
    machine_code: Output,
}

impl Wanted for Nvrtc {
    const NAME: &str = "NVRTC";
    const STEM: &str = "libnvrtc.so.";
    const OUTDATED: &str = "11.2";

    fn bind(loaded: Loaded) -> Result<Self, String> {
        type WritesOne = unsafe extern "C" fn(*mut c_int) -> Status;
        type WritesTwo = unsafe extern "C" fn(*mut c_int, *mut c_int) -> Status;
        let (mut version, mut count) = (Version { major: 0, minor: 0 }, 0);
        // SAFETY: the signatures are those of nvrtc.h, and the list has the length that NVRTC asked for.
        unsafe {
            loaded.function::<WritesTwo>("nvrtcVersion")?(&mut version.major, &mut version.minor);
            loaded.function::<WritesOne>("nvrtcGetNumSupportedArchs")?(&mut count);
            let mut targets = vec![0; count as usize];
            loaded.function::<WritesOne>("nvrtcGetSupportedArchs")?(targets.as_mut_ptr());
            load_beside(&loaded.path, &format!("libnvrtc-builtins.so.{version}"));
            Ok(Self {
                version,
                targets,
                create: loaded.function("nvrtcCreateProgram")?,
                compile: loaded.function("nvrtcCompileProgram")?,
                destroy: loaded.function("nvrtcDestroyProgram")?,
                log: Output {
                    size: loaded.function("nvrtcGetProgramLogSize")?,
                    bytes: loaded.function("nvrtcGetProgramLog")?,
                },
                machine_code: Output {
                    size: loaded.function("nvrtcGetCUBINSize")?,
                    bytes: loaded.function("nvrtcGetCUBIN")?,
                },
                path: loaded.path,
            })
        }
    }

    fn version(&self) -> Version {
        self.version
    }

    fn objection(&self, capability: Version) -> Option<String> {
        let is_known = self.targets.contains(&(10 * capability.major + capability.minor));
        (!is_known).then(|| format!("does not know compute capability {capability}"))
    }
}

impl Nvrtc {
    /// The kernels as machine code for one compute capability. A driver refuses PTX from an NVRTC that is newer than
    /// itself, but takes machine code.
    pub fn compile_kernels(&self, Version { major, minor }: Version) -> Result<Vec<u8>> {
        let terminated = |text: String| CString::new(text).expect("the text holds no zero");
        let source = terminated(SOURCE.into());
        let options = [
            format!("--gpu-architecture=sm_{major}{minor}"),
            format!("-DTHREADS={THREADS}"),
            "-std=c++17".into(),
            // Most releases otherwise take a generic lambda for a function of the host.
            "-default-device".into(),
        ];
        let options = options.map(terminated);
        let pointers = options.each_ref().map(|option| option.as_ptr());
        let mut program = ptr::null_mut();
        // SAFETY: the texts outlive the calls, and the program lives until it is destroyed here.
        unsafe {
            self.check((self.create)(
                &mut program,
                source.as_ptr(),
                c"kgask.cu".as_ptr(),
                0,
                ptr::null(),
                ptr::null(),
            ))?;
            let compiled = match (self.compile)(program, pointers.len() as c_int, pointers.as_ptr()) {
                0 => self.read(&self.machine_code, program),
                _ => self.read(&self.log, program).and_then(|log| {
                    let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
                    Err(self.fault(log.trim()))
                }),
            };
            self.check((self.destroy)(&mut program))?;
            compiled
        }
    }

    /// # Safety
    /// The program exists.
    unsafe fn read(&self, output: &Output, program: Program) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the caller's promise, and the buffer has the size that NVRTC asked for.
        unsafe {
            self.check((output.size)(program, &mut size))?;
            let mut bytes = vec![0; size];
            self.check((output.bytes)(program, bytes.as_mut_ptr()))?;
            Ok(bytes)
        }
    }

    fn check(&self, status: Status) -> Result<()> {
        if status == 0 { Ok(()) } else { Err(self.fault(&format!("status {status}"))) }
    }

    fn fault(&self, cause: &str) -> Fault {
        Fault::Missing(format!("NVRTC {} ({}) did not compile the kernels: {cause}", self.version, self.path.display()))
    }
}

#[cfg(test)]
mod gpu {
    use super::super::libraries::find;
    use super::*;

    /// `scripts/test-gpu` runs this with several releases of NVRTC.
    #[test]
    #[ignore = "needs NVRTC"]
    fn kernels_compile_for_each_generation() {
        let [ampere, ada, hopper, blackwell, desktop_blackwell] =
            [(8, 0), (8, 9), (9, 0), (10, 0), (12, 0)].map(|(major, minor)| Version { major, minor });
        let nvrtc: Nvrtc = find(Version { major: 13, minor: 0 }, ampere).unwrap();
        let mut capabilities = vec![ampere, ada, hopper];
        if nvrtc.version >= (Version { major: 12, minor: 8 }) {
            capabilities.extend([blackwell, desktop_blackwell]);
        }
        for capability in capabilities {
            assert!(nvrtc.compile_kernels(capability).unwrap().starts_with(b"\x7fELF"));
        }
    }
}
