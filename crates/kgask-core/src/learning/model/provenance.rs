//! Where a model came from.

use serde::{Deserialize, Serialize};

use super::Model;
use crate::graph::InputFile;

/// This program's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What made a model, and from which files.
#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Provenance {
    /// The version of kgask that trained it. A model of format 1 has no record of that, nor of its files.
    pub version: Option<String>,
    /// The files that it was trained on.
    pub inputs: Vec<InputFile>,
    /// The files of each update, oldest first.
    pub updates: Vec<Vec<InputFile>>,
}

impl Model {
    /// What made it, and from which files.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// A checksum of its graph and its weights, by which results name it. A file's name has no part in it.
    pub fn id(&self) -> &str {
        crate::base::parallel::shared(&self.id, || format!("{:08x}", self.checksum()))
    }
}
