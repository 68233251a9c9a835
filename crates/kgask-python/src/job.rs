//! Running the core on other threads, while the calling one shows its progress and watches for Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use kgask_core::base::progress::{Event, Observer};
use kgask_core::base::setting::Setting;
use kgask_core::base::stop::Stop;
use kgask_core::{Error, Result};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::Outcome;

const TICK: Duration = Duration::from_millis(50);

/// How one call runs.
#[pyclass(frozen)]
#[derive(Default)]
pub struct Job {
    /// Called with "note", "warning" or "progress", a text, and the share that is done.
    report: Option<Py<PyAny>>,
    threads: Option<usize>,
}

#[pymethods]
impl Job {
    #[new]
    fn new(report: Py<PyAny>, threads: Option<usize>) -> Self {
        Self { report: Some(report), threads }
    }
}

struct Relay {
    events: Sender<Event>,
    stop: Stop,
}

impl Observer for Relay {
    fn observe(&self, event: Event) {
        _ = self.events.send(event);
    }

    fn stop(&self) -> Stop {
        self.stop.clone()
    }
}

fn pool(threads: Option<usize>) -> Outcome<Arc<ThreadPool>> {
    // A forked process has none of its parent's threads, so it needs a pool of its own.
    static SHARED: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    let build = |threads| {
        ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .map(Arc::new)
            .map_err(|cause| PyRuntimeError::new_err(cause.to_string()))
    };
    if let Some(threads) = threads {
        let is_sound = (1..=1024).contains(&threads);
        return if is_sound {
            Ok(build(threads)?)
        } else {
            Err(Error::setting(Setting::Other("threads"), "it must be from 1 to 1024").into())
        };
    }
    let mut shared = SHARED.lock().expect("making a pool does not panic");
    std::mem::forget(shared.take_if(|(process, _)| *process != std::process::id()));
    if shared.is_none() {
        *shared = Some((std::process::id(), build(0)?));
    }
    Ok(Arc::clone(&shared.as_ref().expect("it was just made").1))
}

impl Job {
    /// Runs `work` without the GIL. If Python raises an exception meanwhile, the work is stopped and that is the result.
    pub fn run<T: Send>(&self, py: Python, work: impl FnOnce(&dyn Observer) -> Result<T> + Send) -> Outcome<T> {
        let (pool, (events, inbox), stop) = (pool(self.threads)?, mpsc::channel(), Stop::lowered());
        let (relay, mut result, mut raised) = (Relay { events, stop: stop.clone() }, None, None);
        let (result_slot, raised_slot) = (&mut result, &mut raised);
        py.detach(move || {
            pool.in_place_scope(|scope| {
                scope.spawn(move |_| *result_slot = Some(work(&{ relay })));
                let (mut due, mut latest) = (Instant::now() + TICK, None);
                loop {
                    let event = match inbox.recv_timeout(TICK) {
                        Err(RecvTimeoutError::Disconnected) => break,
                        Ok(event @ (Event::Note(_) | Event::Warning(_))) => Some(event),
                        other => {
                            latest = other.ok().filter(|event| matches!(event, Event::Progress { .. })).or(latest);
                            if Instant::now() < due {
                                continue;
                            }
                            due = Instant::now() + TICK;
                            latest.take()
                        }
                    };
                    if let Err(error) = Python::attach(|py| py.check_signals().and_then(|()| self.tell(py, event))) {
                        raised_slot.get_or_insert(error);
                        stop.raise();
                    }
                }
            })
        });
        match (raised, result.expect("the scope waits for its work")) {
            (Some(_), Err(kept @ Error::Stopped(Some(_)))) => Err(kept.into()),
            (Some(error), _) => Err(error.into()),
            (None, result) => Ok(result?),
        }
    }

    fn tell(&self, py: Python, event: Option<Event>) -> PyResult<()> {
        let arguments = match event {
            Some(Event::Note(text)) => ("note", text, 0.0),
            Some(Event::Warning(text)) => ("warning", text, 0.0),
            Some(Event::Progress { stage, done }) => ("progress", stage, done),
            _ => return Ok(()),
        };
        self.report.as_ref().map_or(Ok(()), |report| report.call1(py, arguments).map(drop))
    }
}
