//! How long each kernel takes, by the GPU's own clock.

use cudarc::driver::CudaEvent;
use cudarc::driver::sys::CUevent_flags;

use super::Gpu;
use crate::device::Result;

/// One launch, between two marks in the stream.
pub(super) struct Span {
    kernel: &'static str,
    start: CudaEvent,
    end: CudaEvent,
}

/// The sum over all launches of a kernel or a matrix product.
pub struct KernelTime {
    /// Its name.
    pub kernel: &'static str,
    /// The time that the GPU spent on it.
    pub seconds: f64,
}

impl Gpu {
    /// Does the work, and times each launch that the process makes meanwhile. Kernels are listed as they first ran.
    pub fn profile<E: From<crate::Fault>>(&self, work: impl FnOnce() -> Result<(), E>) -> Result<Vec<KernelTime>, E> {
        *self.spans() = Some(Vec::new());
        let outcome = work();
        let spans = self.spans().take().unwrap_or_default();
        outcome?;
        let mut times: Vec<KernelTime> = Vec::new();
        for Span { kernel, start, end } in spans {
            let seconds = f64::from(start.elapsed_ms(&end).map_err(crate::Fault::from)?) / 1e3;
            match times.iter_mut().find(|time| time.kernel == kernel) {
                Some(time) => time.seconds += seconds,
                None => times.push(KernelTime { kernel, seconds }),
            }
        }
        Ok(times)
    }

    /// Makes a launch, and records it if a profile is being taken.
    pub(super) fn timed(&self, kernel: &'static str, launch: impl FnOnce() -> Result<()>) -> Result<()> {
        self.stream.context().bind_to_thread()?;
        let mut spans = self.spans();
        let Some(spans) = spans.as_mut() else { return launch() };
        let mark = || self.stream.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
        let start = mark()?;
        launch()?;
        spans.push(Span { kernel, start, end: mark()? });
        Ok(())
    }

    fn spans(&self) -> std::sync::MutexGuard<'_, Option<Vec<Span>>> {
        self.spans.lock().expect("nothing panics while it holds the spans")
    }
}
