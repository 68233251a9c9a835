//! Refusing a run that cannot fit in memory, before it starts.

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::batches::Batches;
use crate::control::{Error, Result};
use crate::graph::Graph;

/// Bytes for each complex number of an entity: its weights, Adagrad's sums and their average in f32; and in bf16 the
/// best weights, those being validated, and their packed copy.
const PER_NUMBER: usize = 3 * 8 + 3 * 4;

pub(super) fn require(graph: &Graph, batches: &Batches, dim: usize) -> Result<()> {
    let rows = graph.entity_count() + 2 * graph.relations().len();
    let needed = rows * dim.next_multiple_of(32) * PER_NUMBER + 4 * batches.largest();
    let shortage = if let Some(free) = free_bytes().filter(|&free| needed > free) {
        format!("{} is free", gigabytes(free))
    } else if Vec::<u8>::new().try_reserve_exact(std::hint::black_box(needed)).is_err() {
        "this process may not take that much".into()
    } else {
        return Ok(());
    };
    Err(Error::Memory(format!("training at dim {dim} needs about {}, and {shortage}; lower --dim", gigabytes(needed))))
}

fn free_bytes() -> Option<usize> {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything())).ok()?;
    // A container's own figure for free memory counts the file cache as used.
    let in_container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    Some((system.available_memory().min(in_container) + system.free_swap()) as usize)
}

fn gigabytes(bytes: usize) -> String {
    format!("{:.1} GB", bytes as f64 / 1e9)
}
