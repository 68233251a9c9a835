//! Finding NVIDIA's libraries in versions that the driver can run.
//!
//! cudarc takes whichever file the system's loader finds first, which may be of an old toolkit. So it is used for the
//! driver alone, and NVRTC and cuBLAS are chosen here.

use std::env;
use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use libloading::Library;

use crate::device::{Fault, Result};

/// The releases of CUDA whose libraries kgask can call.
const SUPPORTED: RangeInclusive<i32> = 12..=13;

/// The environment variable that lists folders to search before all others.
const FOLDERS_VARIABLE: &str = "KGASK_CUDA_PATH";

static WHEEL_FOLDERS: OnceLock<Vec<PathBuf>> = OnceLock::new();

/// Names the folders where Python's packages keep NVRTC and cuBLAS. Only the first call counts.
pub fn look_for_cuda_in(folders: Vec<PathBuf>) {
    _ = WHEEL_FOLDERS.set(folders);
}

/// A release of CUDA or of one of its libraries, or a GPU's compute capability.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version {
    pub major: i32,
    pub minor: i32,
}

impl Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}", self.major, self.minor)
    }
}

/// The newest release of CUDA that the installed driver runs.
pub(super) fn driver_version() -> Result<Version> {
    // SAFETY: loading runs the library's start-up code, which is NVIDIA's. cudarc panics if the library is missing.
    if !unsafe { cudarc::driver::sys::is_culib_present() } {
        return Err(Fault::NoDriver);
    }
    let mut number = 0;
    // SAFETY: the call only writes the number.
    unsafe { cudarc::driver::sys::cuDriverGetVersion(&mut number) }.result()?;
    let version = Version { major: number / 1000, minor: number % 1000 / 10 };
    if version.major < *SUPPORTED.start() {
        let oldest = SUPPORTED.start();
        return Err(Fault::Missing(format!(
            "NVIDIA's driver runs CUDA {version}, and {oldest} or later is needed; update the driver"
        )));
    }
    Ok(version)
}

/// One file of a library, which stays loaded until the process ends.
pub(super) struct Loaded {
    library: &'static Library,
    /// Only a file name, if the system's loader found it.
    pub path: PathBuf,
}

impl Loaded {
    fn open(path: PathBuf) -> Option<Self> {
        // SAFETY: loading runs the library's start-up code, which is NVIDIA's.
        let library = unsafe { Library::new(&path) }.ok()?;
        Some(Self { library: Box::leak(Box::new(library)), path })
    }

    /// # Safety
    /// `F` is the type of a pointer to the function.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F, String> {
        // SAFETY: the caller's promise, and the library is never unloaded.
        let function = unsafe { self.library.get::<F>(name) };
        function.map(|function| *function).map_err(|_| format!("it has no function {name}"))
    }
}

/// Loads a file that a library will ask the loader for by name, from the library's own folder. The loader would miss
/// it there, or take it from another release.
pub(super) fn load_beside(library: &Path, file: &str) {
    Loaded::open(library.with_file_name(file));
}

/// What the search needs to know of NVRTC or cuBLAS.
pub(super) trait Wanted: Sized {
    const NAME: &str;
    /// The file's name, up to the major version.
    const STEM: &str;
    /// What follows the stem in CUDA 11, which is looked for only to be named in a message.
    const OUTDATED: &str;

    /// Runs before the file is loaded.
    fn prepare(_path: &Path, _ending: &str) {}

    /// Looks up the functions, and asks for the version.
    fn bind(loaded: Loaded) -> Result<Self, String>;

    fn version(&self) -> Version;

    /// Why this release is of no use for a GPU of that compute capability.
    fn objection(&self, _capability: Version) -> Option<String> {
        None
    }
}

/// The folders in the order of preference. The empty path stands for those of the system's loader.
fn folders() -> Vec<PathBuf> {
    let mut folders = Vec::new();
    if let Some(listed) = env::var_os(FOLDERS_VARIABLE) {
        folders.extend(env::split_paths(&listed).filter(|folder| !folder.as_os_str().is_empty()));
    }
    folders.extend(WHEEL_FOLDERS.get().into_iter().flatten().cloned());
    folders.push(PathBuf::new());
    let toolkit = env::var_os("CUDA_HOME").filter(|home| !home.is_empty()).unwrap_or_else(|| "/usr/local/cuda".into());
    folders.push(Path::new(&toolkit).join("lib64"));
    folders
}

/// The first copy of the library that suits the driver and the GPU. The error names each copy that does not.
pub(super) fn find<L: Wanted>(driver: Version, capability: Version) -> Result<L> {
    let newest = driver.major.min(*SUPPORTED.end());
    let runnable: Vec<String> = (*SUPPORTED.start()..=newest).rev().map(|major| major.to_string()).collect();
    let mut others: Vec<String> = (newest + 1..=*SUPPORTED.end()).map(|major| major.to_string()).collect();
    others.push(L::OUTDATED.into());

    let mut rejected = String::new();
    for endings in [runnable, others] {
        for folder in folders() {
            for ending in &endings {
                let path = folder.join(format!("{}{ending}", L::STEM));
                L::prepare(&path, ending);
                let Some(loaded) = Loaded::open(path.clone()) else { continue };
                match L::bind(loaded).and_then(|library| suiting(library, driver, capability)) {
                    Ok(library) => return Ok(library),
                    // The loader finds by name what has been loaded by path, so a copy can come up twice.
                    Err(cause) if rejected.contains(&cause) => {}
                    Err(cause) => rejected += &format!("\n  {} was passed over: {cause}", path.display()),
                }
            }
        }
    }
    let extra = if newest == 12 { "cuda12" } else { "cuda" };
    Err(Fault::Missing(format!(
        "no {} was found that suits this GPU and its driver, which runs CUDA {driver}; `pip install 'kgask[{extra}]'` \
         brings one, or name its folder in {FOLDERS_VARIABLE}{rejected}",
        L::NAME
    )))
}

fn suiting<L: Wanted>(library: L, driver: Version, capability: Version) -> Result<L, String> {
    let version = library.version();
    let objection = if version.major < *SUPPORTED.start() {
        Some(format!("is older than {}.0", SUPPORTED.start()))
    } else if version.major > driver.major {
        Some("needs a newer driver".into())
    } else {
        library.objection(capability)
    };
    match objection {
        Some(objection) => Err(format!("{} {version} {objection}", L::NAME)),
        None => Ok(library),
    }
}
