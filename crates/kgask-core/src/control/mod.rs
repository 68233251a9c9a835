//! What every job needs: errors, limits, progress reports, stopping, safe output, seeds and the choice of a device.

mod device;
mod error;
pub mod limits;
mod output;
mod settings;
mod stop;

use std::borrow::Cow;
use std::sync::OnceLock;

pub use device::{DeviceChoice, cpu, look_for_cuda_in};
pub use error::{Error, ModelFault, Result};
pub use output::Output;
use rand::SeedableRng;
pub(crate) use settings::Fixed;
pub use stop::Stop;

/// Something that a running job tells its caller.
#[derive(Clone, Debug)]
pub enum Event {
    /// A fact worth knowing.
    Note(String),
    /// Something that may make the result differ from what the user expects.
    Warning(String),
    /// An epoch of training was validated.
    Epoch {
        /// Its number, from 1.
        epoch: usize,
        /// How long it took, without the validation.
        seconds: f64,
        /// How many scores it computed.
        scores: usize,
        /// The MRR on a sample of the validation edges.
        mrr: f64,
    },
    /// How far the current stage has come.
    Progress {
        /// What is being done.
        stage: String,
        /// From 0 to 1.
        done: f64,
    },
}

/// Receives a job's events.
pub trait Observer: Sync {
    /// Called for each event, possibly from a worker thread.
    fn observe(&self, event: Event);

    /// Sends an [`Event::Note`].
    fn note(&self, text: String) {
        self.observe(Event::Note(text));
    }

    /// Sends an [`Event::Warning`].
    fn warn(&self, text: String) {
        self.observe(Event::Warning(text));
    }

    /// The flag by which the caller asks the job to end.
    fn stop(&self) -> Stop {
        Stop::default()
    }

    /// Sends an [`Event::Progress`], and fails if the job is to end.
    fn progress(&self, stage: &str, done: f64) -> Result<()> {
        self.observe(Event::Progress { stage: stage.to_owned(), done });
        self.stop().check()
    }
}

/// It hears nothing, and only stops the job.
impl Observer for Stop {
    fn observe(&self, _: Event) {}

    fn stop(&self) -> Stop {
        self.clone()
    }
}

impl<F: Fn(Event) + Sync> Observer for F {
    fn observe(&self, event: Event) {
        self(event);
    }
}

/// An observer that ignores everything, and has a flag to stop the job.
pub struct Stoppable(pub Stop);

impl Observer for Stoppable {
    fn observe(&self, _: Event) {}

    fn stop(&self) -> Stop {
        self.0.clone()
    }
}

/// An observer that ignores everything.
pub const SILENT: &dyn Observer = &|_: Event| ();

/// `get_or_init` for a value that is made in parallel. A thread that waits for its parts takes up other work, and if
/// that needed the same cell while it was locked, it would wait for itself. So two threads may both make the value.
pub(crate) fn shared<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = make();
        cell.get_or_init(|| value)
    })
}

pub(crate) type Rng = rand_pcg::Pcg64Mcg;

/// The uses of randomness. Each has its own stream, so that a change to one leaves the others alone.
#[derive(Clone, Copy)]
pub(crate) enum Stream {
    HoldOut,
    Weights,
    Batches,
    Probe,
    Calibration,
    Continuous,
    Split,
    Queries,
    Bootstrap,
    Absorbing,
    Paths,
}

/// The generator for item `index` of a stream.
pub(crate) fn rng(seed: u64, stream: Stream, index: usize) -> Rng {
    let base = rand::Rng::next_u64(&mut Rng::seed_from_u64(seed));
    Rng::seed_from_u64(base ^ (stream as u64) << 56 ^ index as u64)
}

/// "1 edge", "1,200 edges".
pub fn counted(count: usize, noun: &str) -> String {
    match (count, noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e']))) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{} {stem}ies", grouped(count)),
        (_, None) => format!("{} {noun}s", grouped(count)),
    }
}

/// A count with commas between its thousands.
pub fn grouped(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

/// The first few, and how many more.
pub(crate) fn some(items: &[String]) -> String {
    const SHOWN: usize = 5;
    let more =
        items.len().checked_sub(SHOWN).filter(|&more| more > 0).map(|more| format!(" and {} more", grouped(more)));
    items[..items.len().min(SHOWN)].join(", ") + &more.unwrap_or_default()
}

/// The text, with an apostrophe before it if a spreadsheet would run it as a formula.
pub(crate) fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['=', '+', '-', '@']) && !text.parse::<f64>().is_ok_and(f64::is_finite);
    if is_formula { format!("'{text}").into() } else { text.into() }
}

/// The word for one of an option's choices, as users type it.
pub fn word(choice: impl serde::Serialize) -> String {
    serde_json::json!(choice).as_str().unwrap_or_default().into()
}

/// "40 seconds", "12 minutes", "2.5 hours".
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..100.0 => counted(seconds.ceil() as usize, "second"),
        ..6000.0 => counted((seconds / 60.0).round() as usize, "minute"),
        _ => format!("{:.1} hours", seconds / 3600.0),
    }
}
