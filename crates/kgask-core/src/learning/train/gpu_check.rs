//! Whether this machine's GPU computes what it should, and how fast.

use std::time::Instant;

use kgask_compute::check::CHECKS;
use kgask_compute::{Device, Gpu};
use serde::Serialize;

use super::{TrainOptions, prepare, train};
use crate::base::device::DeviceChoice;
use crate::base::progress::{Event, Observer, SILENT};
use crate::base::random::{Stream, rng};
use crate::graph::{Graph, Split};
use crate::{Error, Result};

/// The published size of ComplEx's vectors.
const TIMED_DIM: usize = 500;
const TIMED_EPOCHS: usize = 5;

/// What [`check_gpu`] found.
#[derive(Serialize)]
pub struct GpuReport {
    /// The GPU's name.
    pub gpu: String,
    /// The versions and files of NVIDIA's libraries, in words.
    pub software: String,
    /// Each comparison with the plain reference.
    pub checks: Vec<Checked>,
    /// Empty without a graph, or if a check failed.
    pub timings: Vec<Timing>,
}

/// One comparison with the plain reference.
#[derive(Serialize)]
pub struct Checked {
    /// What was compared.
    pub check: &'static str,
    /// What was wrong, if anything.
    pub failure: Option<String>,
}

/// How long one piece of work took.
#[derive(Serialize)]
pub struct Timing {
    /// The work, in words.
    pub work: String,
    /// Its duration.
    pub seconds: f64,
    /// The validation MRR that it reached, if it was a whole run.
    pub valid_mrr: Option<f64>,
}

impl GpuReport {
    /// How many checks did not pass.
    pub fn failures(&self) -> usize {
        self.checks.iter().filter(|checked| checked.failure.is_some()).count()
    }
}

/// Compares every kernel with the plain reference. With a graph, it then times training, on the CPU too.
pub fn check_gpu(graph: Option<&Graph>, observer: &dyn Observer) -> Result<GpuReport> {
    let start = Instant::now();
    let gpu = Gpu::open()?;
    let opening = Timing { work: "opening the GPU".into(), seconds: start.elapsed().as_secs_f64(), valid_mrr: None };
    let mut report =
        GpuReport { gpu: gpu.name().into(), software: gpu.software().into(), checks: Vec::new(), timings: Vec::new() };
    for (number, check) in CHECKS.iter().enumerate() {
        observer.progress("checking the kernels", number as f64 / CHECKS.len() as f64)?;
        let failure = (check.run)(Device::Gpu(gpu)).err().map(|failure| failure.to_string());
        report.checks.push(Checked { check: check.name, failure });
    }
    if let Some(graph) = graph.filter(|_| report.failures() == 0) {
        report.timings.push(opening);
        report.timings.extend(time_epoch(gpu, graph, observer)?);
        report.timings.push(time_training(graph, DeviceChoice::Cuda, "GPU", observer)?);
        report.timings.push(time_training(graph, DeviceChoice::Cpu, "CPU", observer)?);
    }
    Ok(report)
}

/// The median epoch, and then each kernel's share of one more. Timing the kernels slows that one down a little.
fn time_epoch(gpu: &Gpu, graph: &Graph, observer: &dyn Observer) -> Result<Vec<Timing>> {
    let options = TrainOptions { dim: Some(TIMED_DIM), device: DeviceChoice::Cuda, ..TrainOptions::default() };
    let batches = options.batches(graph, Split::Train);
    let (session, run) = prepare(graph, &batches, &options, SILENT)?;
    let mut trainer = session.trainer(run.dim)?;
    let mut run_epoch = |epoch: usize| -> Result<()> {
        batches.epoch(&mut rng(0, Stream::Batches, epoch), |batch, _| Ok(trainer.step(batch, session.hyper(run))?))?;
        if trainer.take_loss()?.is_finite() { Ok(()) } else { Err(Error::Diverged { epoch }) }
    };
    let mut seconds = Vec::new();
    for epoch in 1..=TIMED_EPOCHS {
        observer.progress("timing epochs", (epoch - 1) as f64 / TIMED_EPOCHS as f64)?;
        let start = Instant::now();
        run_epoch(epoch)?;
        seconds.push(start.elapsed().as_secs_f64());
    }
    seconds.sort_by(f64::total_cmp);
    let work = format!("an epoch at dim {TIMED_DIM}, of {} steps", batches.count());
    let mut timings = vec![Timing { work, seconds: seconds[TIMED_EPOCHS / 2], valid_mrr: None }];
    for time in gpu.profile(|| run_epoch(TIMED_EPOCHS + 1))? {
        timings.push(Timing { work: format!("its {}", time.kernel), seconds: time.seconds, valid_mrr: None });
    }
    Ok(timings)
}

/// The embedding's part of `train` with no options: the search for settings, the run, and their validation.
fn time_training(graph: &Graph, device: DeviceChoice, name: &str, observer: &dyn Observer) -> Result<Timing> {
    let progress_alone = |event: Event| {
        if matches!(event, Event::Progress { .. }) {
            observer.observe(event);
        }
    };
    let start = Instant::now();
    let summary = train(graph, &TrainOptions { device, ..TrainOptions::default() }, &progress_alone)?.summary;
    let work = format!("the default embedding, on the {name}");
    Ok(Timing { work, seconds: start.elapsed().as_secs_f64(), valid_mrr: summary.valid_mrr })
}
