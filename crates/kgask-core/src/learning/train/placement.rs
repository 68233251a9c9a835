//! Which device a run takes.

use kgask_compute::{Device, Fault, Gpu, Hyper, Tables};

use super::batches::Batches;
use super::memory;
use crate::base::device::DeviceChoice;
use crate::base::progress::Observer;
use crate::{Error, Result};

/// With fewer complex products than this in an epoch, a CPU has about finished by the time a GPU is ready.
const PRODUCTS_WORTH_A_GPU: usize = 5_000_000_000;

/// The device that was asked for, if the run fits there. Left open, that is a GPU wherever one works and pays.
pub(super) fn choose(
    choice: DeviceChoice,
    batches: &Batches,
    tables: Tables,
    hyper: Hyper,
    observer: &dyn Observer,
) -> Result<Device> {
    let largest = batches.largest();
    memory::require_on_host(tables, largest)?;
    let gpu = || -> Result<Device> {
        let gpu = Gpu::open()?;
        memory::require_on_gpu(gpu, tables, largest, hyper)?;
        Ok(Device::Gpu(gpu))
    };
    match choice {
        DeviceChoice::Cuda => return gpu(),
        DeviceChoice::Auto if batches.cells().saturating_mul(tables.dim) >= PRODUCTS_WORTH_A_GPU => match gpu() {
            Ok(gpu) => return Ok(gpu),
            Err(Error::Device(Fault::NoDriver | Fault::NoGpu)) => {}
            Err(obstacle) => observer.note(format!("taking the CPU; {obstacle}")),
        },
        DeviceChoice::Auto | DeviceChoice::Cpu => {}
    }
    DeviceChoice::Cpu.open()
}
