//! Progress, notes and warnings, on standard error.

use std::io::{self, Write};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use kgask_core::base::progress::{Event, Observer};
use kgask_core::base::stop::Stop;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

const BAR_STEPS: u64 = 1000;
/// A stage that ends sooner than this shows no bar.
const QUIET_START: Duration = Duration::from_millis(200);

pub struct Console {
    quiet: bool,
    interrupted: Arc<AtomicBool>,
    stage: Mutex<Option<Stage>>,
}

struct Stage {
    name: String,
    start: Instant,
    done: f64,
    bar: Option<ProgressBar>,
}

impl Stage {
    fn time_left(&self) -> Option<String> {
        let left =
            Duration::try_from_secs_f64(self.start.elapsed().as_secs_f64() * (1.0 - self.done) / self.done).ok()?;
        (left.as_secs() > 0).then(|| format!("about {} left", HumanDuration(left)))
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

impl Console {
    pub fn new(quiet: bool) -> Self {
        Self { quiet, interrupted: Arc::default(), stage: Mutex::new(None) }
    }

    /// One that prints as this one does, for another thread.
    pub fn fork(&self) -> Self {
        Self::new(self.quiet)
    }

    /// From now on, the first Ctrl-C or request to terminate only asks the job to stop. The second ends the process.
    pub fn catch_interrupts(&self) -> io::Result<()> {
        [SIGINT, SIGTERM].into_iter().try_for_each(|signal| {
            flag::register_conditional_default(signal, Arc::clone(&self.interrupted))?;
            flag::register(signal, Arc::clone(&self.interrupted)).map(drop)
        })
    }

    /// Takes the bar off the screen, before results are printed.
    pub fn clear(&self) {
        self.stage.lock().expect("printing does not panic").take();
    }
}

impl Observer for Console {
    fn stop(&self) -> Stop {
        Arc::clone(&self.interrupted).into()
    }

    fn observe(&self, event: Event) {
        let mut current = self.stage.lock().expect("printing does not panic");
        let line = match event {
            Event::Warning(text) => format!("warning: {text}"),
            _ if self.quiet => return,
            Event::Note(text) => text,
            Event::Epoch { epoch, seconds, scores, mrr } => {
                // A small graph runs through hundreds of epochs in a second.
                if seconds < 0.25 && scores < 300_000_000 && epoch % 10 != 0 {
                    return;
                }
                let left =
                    current.as_ref().and_then(Stage::time_left).map(|left| format!(", {left}")).unwrap_or_default();
                format!(
                    "epoch {epoch}: validation MRR {mrr:.4} ({seconds:.2} s, {:.0} M scores{left})",
                    scores as f64 / 1e6
                )
            }
            Event::Progress { stage: name, done } => {
                current.take_if(|stage| stage.name != name);
                let stage = current.get_or_insert_with(|| Stage { name, start: Instant::now(), done, bar: None });
                stage.done = done;
                if stage.start.elapsed() > QUIET_START {
                    let left = stage.time_left().unwrap_or_default();
                    let bar = stage.bar.get_or_insert_with(|| {
                        let style = ProgressStyle::with_template("{prefix} {bar:30} {percent}% {msg}")
                            .expect("the template is valid");
                        ProgressBar::new(BAR_STEPS).with_style(style).with_prefix(stage.name.clone())
                    });
                    bar.set_position((done * BAR_STEPS as f64) as u64);
                    bar.set_message(left);
                }
                return;
            }
        };
        let print = || _ = writeln!(io::stderr(), "{line}");
        match current.as_ref().and_then(|stage| stage.bar.as_ref()) {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}
