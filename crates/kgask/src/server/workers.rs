//! Where requests do their work, and for how long.
//!
//! Each request has a few threads to itself, so the system shares out the cores and a heavy query cannot hold up a light
//! one. Only half of the places may be held for long, so there is always room for those too.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::StatusCode;
use kgask_core::base::stop::Stop;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;

use super::failure::Refusal;

const THREADS_PER_REQUEST: usize = 4;
const FEWEST_PLACES: usize = 8;
/// Requests that may wait for a place, for each place; and for how long.
const WAITING_PER_PLACE: usize = 8;
const LONGEST_WAIT: Duration = Duration::from_millis(500);
/// A request is heavy once it has worked this long.
const HEAVY: Duration = Duration::from_millis(400);

pub struct Workers {
    /// The last to be used comes first, while its caches are warm.
    idle: Arc<Mutex<Vec<Arc<ThreadPool>>>>,
    places: Arc<Semaphore>,
    waiting: Semaphore,
    heavy: Semaphore,
    time_limit: Duration,
}

/// Stops the work when its request is dropped, as it is when the client goes away.
struct StopOnDrop(Stop);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.raise();
    }
}

impl Workers {
    pub fn new(time_limit: Duration) -> io::Result<Self> {
        // From here on, messages go to clients.
        kgask_core::base::setting::spell_with(&crate::spelling::AsJson);
        let cores = rayon::current_num_threads();
        let places = cores.max(FEWEST_PLACES);
        let pool = |_| ThreadPoolBuilder::new().num_threads(cores.min(THREADS_PER_REQUEST)).build().map(Arc::new);
        Ok(Self {
            idle: Arc::new(Mutex::new((0..places).map(pool).collect::<Result<_, _>>().map_err(io::Error::other)?)),
            places: Arc::new(Semaphore::new(places)),
            waiting: Semaphore::new(WAITING_PER_PLACE * places),
            heavy: Semaphore::new(places / 2),
            time_limit,
        })
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(Stop) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let in_line = self.waiting.try_acquire().map_err(|_| Refusal::busy())?;
        let place =
            timeout(LONGEST_WAIT, Arc::clone(&self.places).acquire_owned()).await.map_err(|_| Refusal::busy())?;
        drop(in_line);

        let (idle, stop, (reply, mut result)) = (Arc::clone(&self.idle), Stop::lowered(), oneshot::channel());
        let pool = idle.lock().expect("nothing panics with it").pop().expect("there is a pool for each place");
        let _stop_on_drop = StopOnDrop(stop.clone());
        Arc::clone(&pool).spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| work(stop)));
            idle.lock().expect("nothing panics with it").push(pool);
            drop(place);
            _ = outcome.map(|outcome| reply.send(outcome));
        });

        let mut outcome = timeout(HEAVY.min(self.time_limit), &mut result).await;
        if outcome.is_err() {
            let _heavy = self.heavy.try_acquire().map_err(|_| Refusal::busy())?;
            outcome = timeout(self.time_limit.saturating_sub(HEAVY), result).await;
        }
        let too_long = format!(
            "this takes longer than the server's limit of {:?}; ask for less, or use `kgask ask`",
            self.time_limit
        );
        outcome
            .map_err(|_| Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, too_long))?
            .map_err(|_| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "a fault in kgask ended this request"))?
    }
}
