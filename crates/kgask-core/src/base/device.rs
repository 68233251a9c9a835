//! The choice of a device, and of the CPU's kernels.

pub use kgask_compute::look_for_cuda_in;
use kgask_compute::{Cpu, Device, Gpu};
use serde::Deserialize;

use super::error::{Error, Result};
use crate::base::setting::Setting;

/// Where a user wants training and link prediction to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum DeviceChoice {
    /// An NVIDIA GPU for training, if one works and the graph is large enough to gain; else the CPU.
    #[default]
    Auto,
    /// The CPU.
    Cpu,
    /// An NVIDIA GPU.
    Cuda,
}

impl DeviceChoice {
    /// The device, or what this machine lacks for it. Only the first call for a GPU takes time.
    ///
    /// `Auto` gives the CPU here. Only training is long enough to make up for opening a GPU, and it chooses for itself.
    pub fn open(self) -> Result<Device> {
        Ok(match self {
            Self::Auto | Self::Cpu => Device::Cpu(cpu()?),
            Self::Cuda => Device::Gpu(Gpu::open()?),
        })
    }
}

/// The environment variable that picks kernels other than the fastest.
const KERNELS_VARIABLE: &str = "KGASK_KERNELS";

/// The fastest kernels of this CPU, or those that `KGASK_KERNELS` names.
pub fn cpu() -> Result<Cpu> {
    let Some(wanted) = std::env::var_os(KERNELS_VARIABLE) else { return Ok(Cpu::default()) };
    let available = Cpu::available();
    available.iter().copied().find(|cpu| wanted == cpu.name()).ok_or_else(|| {
        let names: Vec<_> = available.iter().map(|cpu| cpu.name()).collect();
        Error::setting(Setting::Other(KERNELS_VARIABLE), format!("this CPU runs {}, not {wanted:?}", names.join(", ")))
    })
}
