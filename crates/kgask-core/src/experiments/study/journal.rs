//! A study's folder, and the record of its finished steps by which it resumes.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::measure::Measured;
use crate::base::files::Output;
use crate::base::resuming::Fixed;
use crate::base::setting::Setting;
use crate::learning::train::Summary;
use crate::{Error, Result};

const WORK: &str = "work";
const JOURNAL: &str = "journal.json";
/// All that a study writes.
const ENTRIES: [&str; 7] = ["results.json", "report.html", "model.kgask", "tables", "figures", "queries", WORK];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Journal {
    settings: Fixed,
    /// The models of the grid, in its order.
    pub trials: Vec<Summary>,
    /// The shapes, in the protocol's order.
    pub shapes: Vec<Measured>,
    /// The time that they took, over all runs.
    pub seconds: f64,
}

/// A folder that one study has to itself.
pub struct Folder {
    root: PathBuf,
    _lock: File,
}

impl Folder {
    /// Makes the folder. It refuses one in which a study is running, or in which a study would replace other files.
    pub fn new(root: &Path) -> Result<Self> {
        let lock = root.join(WORK).join("lock");
        if let Some(path) = ENTRIES.map(|name| root.join(name)).iter().find(|path| path.exists() && !lock.exists()) {
            return Err(Error::io("write", path)(io::Error::other(format!(
                "it exists and is no study's; choose another {}",
                Setting::Out
            ))));
        }
        Output::folder(&root.join(WORK))?;
        let file = File::create(&lock).map_err(Error::io("write", &lock))?;
        if let Err(std::fs::TryLockError::WouldBlock) = file.try_lock() {
            return Err(Error::io("write", root)(io::Error::other("another study is running in it")));
        }
        Ok(Self { root: root.into(), _lock: file })
    }

    /// The path of one of its files.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub(crate) fn write(
        &self,
        name: &str,
        contents: impl FnOnce(&mut (dyn io::Write + Send)) -> io::Result<()>,
    ) -> Result<()> {
        let path = self.path(name);
        path.parent().map_or(Ok(()), Output::folder)?;
        Output::new(&path)?.write(contents)
    }

    pub(super) fn checkpoint(&self, trial: usize) -> PathBuf {
        self.root.join(WORK).join(format!("model-{}.checkpoint", trial + 1))
    }

    /// What an earlier run has finished. Its settings must be these.
    pub(super) fn journal(&self, settings: Fixed) -> Result<Journal> {
        let remedy = format!("give the same settings, or choose another {}", Setting::Out);
        let path = self.root.join(WORK).join(JOURNAL);
        if !path.exists() {
            let journal = Journal { settings, ..Journal::default() };
            return self.record(&journal).map(|()| journal);
        }
        let unusable =
            |cause| Error::input(&path, None, format!("cannot resume: {cause}; choose another {}", Setting::Out));
        let text = std::fs::read(&path).map_err(Error::io("read", &path))?;
        let journal: Journal = serde_json::from_slice(&text).map_err(unusable)?;
        settings.require(&journal.settings, &self.root, &remedy).map(|()| journal)
    }

    pub(super) fn record(&self, journal: &Journal) -> Result<()> {
        self.write(&format!("{WORK}/{JOURNAL}"), |out| out.write_all(&serde_json::to_vec(journal)?))
    }
}
