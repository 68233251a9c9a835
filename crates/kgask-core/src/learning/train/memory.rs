//! Refusing a run that cannot fit in memory, before it starts.

use kgask_compute::{Gpu, Hyper, Largest, Tables};
use sysinfo::{MemoryRefreshKind, Process, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

use crate::base::setting::Setting;
use crate::{Error, Result};

/// Bytes for each complex number of an entity: its weights, Adagrad's sums and their average in f32; and in bf16 the
/// best weights, those being validated, and their packed copy.
const PER_NUMBER: usize = 3 * 8 + 3 * 4;

pub(super) fn require_on_gpu(gpu: &Gpu, tables: Tables, largest: Largest, hyper: Hyper) -> Result<()> {
    let (needed, free) = (Gpu::training_bytes(tables, largest, hyper), gpu.free_bytes()?);
    if needed <= free {
        return Ok(());
    }
    let (dim, needed, free, name) = (tables.dim, gigabytes(needed), gigabytes(free), gpu.name());
    let cause = format!("training at dim {dim} needs about {needed} of GPU memory, and {name} has {free} free");
    Err(Error::Memory(format!("{cause}; lower {}, or use {}", Setting::Dim, Setting::Device.set_to("cpu"))))
}

/// This holds with a GPU too, since a checkpoint passes through the host.
pub(super) fn require_on_host(tables: Tables, largest: Largest) -> Result<()> {
    let dim = tables.dim;
    let needed = tables.rows() * tables.width() / 2 * PER_NUMBER + 4 * largest.examples * largest.candidates;
    let shortage = if let Some(free) = free_bytes().filter(|&free| needed > free) {
        format!("{} is free", gigabytes(free))
    } else if Vec::<u8>::new().try_reserve_exact(std::hint::black_box(needed)).is_err() {
        "this process may not take that much".into()
    } else {
        return Ok(());
    };
    Err(Error::Memory(format!(
        "training at dim {dim} needs about {}, and {shortage}; lower {}",
        gigabytes(needed),
        Setting::Dim
    )))
}

fn free_bytes() -> Option<usize> {
    let mut system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything())).ok()?;
    // A cluster's job has a control group of its own, below that of its machine or container.
    let own = sysinfo::get_current_pid().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, ProcessRefreshKind::nothing());
    let limits = system.process(own).and_then(Process::cgroup_limits).or_else(|| system.cgroup_limits());
    // The group's own figure for free memory counts the file cache as used.
    let in_group = limits.map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    Some((system.available_memory().min(in_group) + system.free_swap()) as usize)
}

fn gigabytes(bytes: usize) -> String {
    format!("{:.1} GB", bytes as f64 / 1e9)
}
