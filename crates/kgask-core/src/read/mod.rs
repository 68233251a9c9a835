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
pub use formats::Frame;
pub use input::{Input, Lines};
pub use nodes::read_list;

use crate::control::{Error, Observer, Result};
use crate::fetch::Dataset;
use crate::graph::{RawGraph, Split};

/// Where rows come from.
pub trait Source {
    /// The file, if it is one.
    fn file(&self) -> Option<&Path>;
    /// Its rows or bytes.
    fn open(&self) -> Result<Input<'_>>;
}

impl Source for PathBuf {
    fn file(&self) -> Option<&Path> {
        Some(self)
    }

    fn open(&self) -> Result<Input<'_>> {
        Input::open(self)
    }
}

/// The files that make up a graph.
#[derive(Clone, Debug)]
pub struct Sources<S = PathBuf> {
    /// Training edges: files, archives, or the names of fetched graphs.
    pub edges: Vec<S>,
    /// Validation edges.
    pub valid: Option<S>,
    /// Test edges.
    pub test: Option<S>,
    /// Names and kinds.
    pub nodes: Vec<S>,
    /// The head, relation and tail columns of the edge files, by name or by number from 1.
    pub columns: Option<[String; 3]>,
}

impl Default for Sources {
    fn default() -> Self {
        Self { edges: Vec::new(), valid: None, test: None, nodes: Vec::new(), columns: None }
    }
}

impl<S: Source> Sources<S> {
    /// A name for the graph: that of its first file, or of that file's folder if the file's says nothing.
    pub fn name(&self) -> String {
        let path = self.edges.first().and_then(S::file).filter(|&path| path != "-");
        let path = path.and_then(|path| std::path::absolute(path).ok());
        let names = path.iter().flat_map(|path| path.ancestors()).filter_map(|path| path.file_prefix()?.to_str());
        names.take(2).find(|name| !["train", "edges", "kg", "graph"].contains(name)).unwrap_or("graph").into()
    }

    /// Reads all the files.
    pub fn read(&self, observer: &dyn Observer) -> Result<RawGraph> {
        let held_out = [(Split::Valid, &self.valid), (Split::Test, &self.test)];
        let held_out = held_out.into_iter().filter_map(|(split, source)| Some((split, source.as_ref()?)));
        let edges: Vec<(Split, &S)> = self.edges.iter().map(|source| (Split::Train, source)).chain(held_out).collect();
        let files = edges.iter().map(|edges| edges.1).chain(&self.nodes).filter_map(S::file);
        if files.filter(|&path| path == "-").count() > 1 {
            return Err(Error::setting("-", "standard input can stand for only one of the files"));
        }
        let mut graph = RawGraph::default();
        for source in &self.nodes {
            graph.read_nodes(source.open()?, observer)?;
        }
        for (split, source) in edges {
            let input =
                match source.file().filter(|path| !path.is_file()).and_then(Path::to_str).and_then(Dataset::named) {
                    None => source.open()?,
                    Some(dataset) => {
                        let (edges, nodes) = dataset.cached()?;
                        nodes.iter().try_for_each(|nodes| graph.read_nodes(Input::open(nodes)?, observer))?;
                        graph.symmetric.extend(dataset.symmetric);
                        graph.aliases.extend(dataset.aliases.iter().copied());
                        Input::open(&edges)?
                    }
                };
            graph.read_edges(input, split, self.columns.as_ref(), observer)?;
        }
        Ok(graph)
    }
}
