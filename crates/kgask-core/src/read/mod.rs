//! Reading users' files. Every format becomes rows, and one [`table::Table`] finds the columns in those.

mod archive;
mod columns;
mod edges;
mod formats;
mod input;
mod nodes;
mod record;
mod table;

use std::path::{Path, PathBuf};

pub use edges::EdgeRows;
pub use input::{Input, Lines};
pub use nodes::read_list;

use crate::control::{Error, Observer, Result};
use crate::fetch::Dataset;
use crate::graph::{RawGraph, Split};

/// The files that make up a graph.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// Training edges: files, archives, or the names of fetched graphs.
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
    /// A name for the graph: that of its first file, or of that file's folder if the file's says nothing.
    pub fn name(&self) -> String {
        let path = self.edges.first().filter(|&path| path != "-").and_then(|path| std::path::absolute(path).ok());
        let names = path.iter().flat_map(|path| path.ancestors()).filter_map(|path| path.file_prefix()?.to_str());
        names.take(2).find(|name| !["train", "edges", "kg", "graph"].contains(name)).unwrap_or("graph").into()
    }

    /// Reads all the files.
    pub fn read(&self, observer: &dyn Observer) -> Result<RawGraph> {
        let held_out = [(Split::Valid, &self.valid), (Split::Test, &self.test)]
            .into_iter()
            .filter_map(|(split, path)| Some((split, path.as_deref()?)));
        let edge_files: Vec<(Split, &Path)> =
            self.edges.iter().map(|path| (Split::Train, path.as_path())).chain(held_out).collect();
        if edge_files
            .iter()
            .map(|file| file.1)
            .chain(self.nodes.iter().map(PathBuf::as_path))
            .filter(|&path| path == "-")
            .count()
            > 1
        {
            return Err(Error::setting("-", "standard input can stand for only one of the files"));
        }
        let mut graph = RawGraph::default();
        for path in &self.nodes {
            graph.read_nodes(Input::open(path)?, observer)?;
        }
        for (split, path) in edge_files {
            let mut path = path.to_owned();
            if let Some(dataset) = path.to_str().and_then(Dataset::named).filter(|_| !path.is_file()) {
                let nodes;
                (path, nodes) = dataset.cached()?;
                nodes.iter().try_for_each(|nodes| graph.read_nodes(Input::open(nodes)?, observer))?;
                graph.symmetric.extend(dataset.symmetric);
                graph.aliases.extend(dataset.aliases.iter().copied());
            }
            graph.read_edges(Input::open(&path)?, split, self.columns.as_ref(), observer)?;
        }
        Ok(graph)
    }
}
