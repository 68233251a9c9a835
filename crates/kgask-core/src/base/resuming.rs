//! The settings that a job must still have when it is resumed.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::error::{Error, Result};
use crate::base::setting::Setting;

/// The value of each setting, in words.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Fixed {
    values: BTreeMap<String, String>,
    /// The same settings, for messages. A file holds only their keys.
    #[serde(skip)]
    settings: Vec<Setting>,
}

impl Fixed {
    pub fn with(mut self, setting: Setting, value: impl Display) -> Self {
        self.values.insert(setting.key(), value.to_string());
        self.settings.push(setting);
        self
    }

    /// Refuses to go on from the work at `path`, which was done with the `earlier` settings, if one has changed.
    pub fn require(&self, earlier: &Self, path: &Path, remedy: &str) -> Result<()> {
        for setting in &self.settings {
            let [was, now] =
                [earlier, self].map(|own| own.values.get(&setting.key()).map_or("not set", String::as_str));
            if was != now {
                let cause = format!("cannot resume: {setting} was {was}, and is now {now}; {remedy}");
                return Err(Error::input(path, None, cause));
            }
        }
        Ok(())
    }
}
