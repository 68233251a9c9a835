//! The settings that a job must still have when it is resumed.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::error::{Error, Result};

/// Values by the names that users know them by.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Fixed(BTreeMap<String, String>);

impl Fixed {
    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        self.0.insert(name.into(), value.to_string());
        self
    }

    /// Refuses to go on from the work at `path`, which was done with the `earlier` settings, if one has changed.
    pub fn require(&self, earlier: &Self, path: &Path, remedy: &str) -> Result<()> {
        let Some((name, now)) = self.0.iter().find(|&(name, now)| earlier.0.get(name) != Some(now)) else {
            return Ok(());
        };
        let was = earlier.0.get(name).map_or("not set", String::as_str);
        Err(Error::input(path, None, format!("cannot resume: {name} was {was}, and is now {now}; {remedy}")))
    }
}
