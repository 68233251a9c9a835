use std::io::{self, Write};

use kgask_core::base::words::counted;
use kgask_core::graph::{Graph, GraphOptions};
use kgask_core::learning::train::check_gpu;

use crate::cli::CheckGpu;
use crate::console::Console;
use crate::output::{self, Format, row};
use crate::{Failure, Outcome};

pub fn run(CheckGpu { files, format }: CheckGpu, console: &Console) -> Outcome {
    let mut graph = None;
    if !files.edges.is_empty() {
        let raw = files.sources().read(console)?;
        graph = Some(Graph::build(raw, &GraphOptions { symmetric: files.symmetric, hold_out: Some(0) }, console)?);
    }
    let report = check_gpu(graph.as_ref(), console)?;
    console.clear();
    if format == Format::Table {
        writeln!(io::stdout(), "{}, with {}\n", report.gpu, report.software)?;
    }
    let mut rows = Vec::new();
    for checked in &report.checks {
        rows.push(row![checked.check, checked.failure.as_deref().unwrap_or("passed"), None::<f64>, None::<f64>]);
    }
    for timing in &report.timings {
        rows.push(row![&timing.work, "", timing.seconds, timing.valid_mrr]);
    }
    output::print(format, &report, &["work", "check", "seconds", "valid_mrr"], rows)?;
    match report.failures() {
        0 => Ok(()),
        count => Err(Failure::Other(format!("{} failed; train with --device cpu", counted(count, "check")))),
    }
}
