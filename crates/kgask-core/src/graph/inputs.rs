//! The files that a graph was read from.

use serde::{Deserialize, Serialize};

/// One file, stream or table in memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct InputFile {
    /// Its name, without the folders.
    pub name: String,
    /// What it was read as.
    pub role: Role,
    /// The checksum of its bytes as they are stored. A table in memory has none.
    pub sha256: Option<String>,
    /// The condition that its rows had to meet.
    #[serde(default, rename = "where", skip_serializing_if = "Option::is_none")]
    pub filter: Option<String>,
    /// Who made it, if it is a published graph.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credit: Option<String>,
}

/// What a file was read as.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[allow(missing_docs)]
pub enum Role {
    #[serde(rename = "edges")]
    Edges,
    #[serde(rename = "validation edges")]
    ValidationEdges,
    #[serde(rename = "test edges")]
    TestEdges,
    #[serde(rename = "removed edges")]
    RemovedEdges,
    #[serde(rename = "nodes")]
    Nodes,
    #[serde(rename = "graph file")]
    GraphFile,
}

impl From<super::Split> for Role {
    fn from(split: super::Split) -> Self {
        [Self::Edges, Self::ValidationEdges, Self::TestEdges][split as usize]
    }
}
