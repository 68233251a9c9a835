//! The model that is being served, which follows its file.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, RwLock};
use std::time::{Duration, SystemTime};

use kgask_core::base::progress::Observer;
use kgask_core::learning::rank::Judged;
use kgask_core::{Model, Result};

const LOOK_EVERY: Duration = Duration::from_secs(1);

pub(super) struct Current {
    pub name: String,
    /// It differs between two models, and stays the same when a server is started again on the same file.
    pub version: String,
    pub model: Model,
    pub accuracy: OnceLock<BTreeMap<String, Judged>>,
    /// Why the file that has since come in its place was not taken up.
    problem: Mutex<Option<String>>,
}

#[derive(Clone)]
pub struct Served(Arc<RwLock<Arc<Current>>>);

impl Current {
    fn new(name: String, model: Model, identity: impl Hash) -> Arc<Self> {
        model.graph().prepare_search();
        let mut hasher = DefaultHasher::new();
        (&name, identity).hash(&mut hasher);
        let version = format!("{:016x}", hasher.finish());
        Arc::new(Self { name, version, model, accuracy: OnceLock::new(), problem: Mutex::new(None) })
    }

    pub fn problem(&self) -> Option<String> {
        self.problem.lock().expect("nothing panics with it").clone()
    }

    fn load(path: &Path) -> Result<Arc<Self>> {
        let (name, stamp) = (path.file_stem().unwrap_or_default().to_string_lossy().into(), stamp(path));
        Ok(Self::new(name, Model::load(path)?, stamp))
    }
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok()
}

impl Served {
    pub fn of(name: &str, model: Model) -> Self {
        Self(Arc::new(RwLock::new(Current::new(name.into(), model, SystemTime::now()))))
    }

    /// Takes up each new model that comes to `path`. Requests that are under way end on the old one.
    pub fn following(path: PathBuf, observer: impl Observer + Send + 'static) -> Result<Self> {
        let mut seen = stamp(&path);
        let served = Self(Arc::new(RwLock::new(Current::load(&path)?)));
        let shared = served.clone();
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(LOOK_EVERY);
                let now = stamp(&path);
                if now.is_some() && now != std::mem::replace(&mut seen, now) {
                    // The program's main thread is one of the global pool's workers, and is busy serving. With
                    // one core, work that is sent to that pool would never run.
                    let own_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build();
                    match own_thread.map(|pool| pool.install(|| Current::load(&path))) {
                        Ok(Ok(current)) => {
                            *shared.0.write().expect("nothing panics with it") = current;
                            observer.note(format!("now serving the new {}", path.display()));
                        }
                        Ok(Err(error)) => {
                            *shared.current().problem.lock().expect("nothing panics with it") = Some(error.to_string());
                            observer.warn(format!("still serving the old model: {error}"));
                        }
                        Err(_) => seen = None,
                    }
                }
            }
        });
        Ok(served)
    }

    pub(super) fn current(&self) -> Arc<Current> {
        Arc::clone(&self.0.read().expect("nothing panics with it"))
    }
}
