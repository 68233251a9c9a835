//! Reading users' files: edges, nodes, lists and lines of JSON.

mod columns;
mod delimited;
mod edges;
mod input;
mod nodes;
mod table;

use std::path::{Path, PathBuf};

pub use edges::EdgeRows;
pub use input::{Input, Lines};
pub use nodes::read_list;

use crate::control::{Observer, Result};
use crate::graph::{RawGraph, Split};

/// The files that make up a graph.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// Training edges.
    pub edges: Vec<PathBuf>,
    /// Validation edges.
    pub valid: Option<PathBuf>,
    /// Test edges.
    pub test: Option<PathBuf>,
    /// Names and kinds.
    pub nodes: Vec<PathBuf>,
    /// The head, relation and tail columns of the edge files, by name or by number from 1.
    pub columns: Option<[String; 3]>,
}

impl Sources {
    /// Reads all the files.
    pub fn read(&self, observer: &dyn Observer) -> Result<RawGraph> {
        let held_out = [(Split::Valid, &self.valid), (Split::Test, &self.test)]
            .into_iter()
            .filter_map(|(split, path)| Some((split, path.as_deref()?)));
        let edge_files: Vec<(Split, &Path)> =
            self.edges.iter().map(|path| (Split::Train, path.as_path())).chain(held_out).collect();
        let mut graph = RawGraph::default();
        for path in &self.nodes {
            graph.read_nodes(Input::open(path)?, observer)?;
        }
        for (split, path) in edge_files {
            graph.read_edges(Input::open(path)?, split, self.columns.as_ref(), observer)?;
        }
        Ok(graph)
    }
}
