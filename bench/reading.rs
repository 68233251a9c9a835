//! `reading EDGES`: reads and indexes an edge file, as every command that takes one starts by doing.

use kgask_core::base::progress::SILENT;
use kgask_core::graph::{Graph, GraphOptions};
use kgask_core::input::read::Sources;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().use_current_thread().build_global()?;
    let raw =
        Sources { edges: std::env::args_os().skip(1).map(Into::into).collect(), ..Sources::default() }.read(SILENT)?;
    println!("{}", Graph::build(raw, &GraphOptions::default(), SILENT)?.entity_count());
    Ok(())
}
