//! How a running job reports to its caller.

use super::error::Result;
use super::stop::Stop;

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

/// As an observer, the flag ignores all events and only stops the job.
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

/// An observer that ignores everything.
pub const SILENT: &dyn Observer = &|_: Event| ();
