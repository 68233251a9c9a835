//! Asking a running job to end.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::error::{Error, Result};

/// A flag that its clones share. The default one is never raised.
#[derive(Clone, Debug, Default)]
pub struct Stop(Option<Arc<AtomicBool>>);

struct Unwinding;

impl From<Arc<AtomicBool>> for Stop {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self(Some(flag))
    }
}

impl Stop {
    /// A flag that can be raised.
    pub fn lowered() -> Self {
        Arc::new(AtomicBool::new(false)).into()
    }

    /// Asks every job that holds this flag to end.
    pub fn raise(&self) {
        self.0.iter().for_each(|flag| flag.store(true, Relaxed));
    }

    /// [`Error::Stopped`] once the flag is raised.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.0.as_ref().is_some_and(|flag| flag.load(Relaxed)) { Err(Error::Stopped(None)) } else { Ok(()) }
    }

    /// Leaves for the enclosing [`Stop::catch`] once the flag is raised. The solvers' recursion has no other failure, so
    /// this spares each of its steps a `Result`.
    #[inline]
    pub(crate) fn unwind_if_raised(&self) {
        if self.check().is_err() {
            resume_unwind(Box::new(Unwinding));
        }
    }

    pub(crate) fn catch<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| {
            if cause.is::<Unwinding>() { Err(Error::Stopped(None)) } else { resume_unwind(cause) }
        })
    }
}
