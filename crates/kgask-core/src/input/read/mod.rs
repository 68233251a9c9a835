//! Reading users' files. Every format becomes rows, and one [`table::Table`] finds the columns in those.

mod advice;
mod archive;
mod assign;
mod columns;
mod denial;
mod edge_table;
mod edges;
mod formats;
mod frame;
mod graph_file;
mod guess;
mod header;
mod input;
mod labels;
mod nodes;
mod options;
mod query_line;
mod reader;
mod receipt;
mod record;
mod start;
mod starter;
mod table;
mod truth_words;
mod words;

use std::path::{Path, PathBuf};

pub use edges::{EdgeRow, EdgeRows};
pub(crate) use formats::{RDF_BASE, RDF_NAMES};
pub use frame::Frame;
pub use input::{Input, Lines};
pub use labels::LabelRows;
pub use nodes::read_list;
pub use options::{EdgeOptions, EndOptions, Kept};
pub(crate) use query_line::QueryLine;

use self::graph_file::is_graph_file;
use self::options::NodeOptions;
use self::reader::Reader;
use crate::base::progress::Observer;
use crate::base::setting::Setting;
use crate::graph::{Change, RawGraph, Role, Split};
use crate::input::fetch::Dataset;
use crate::{Error, Result};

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
    /// Training edges: files, archives, folders of parts, graph files, or the names of fetched graphs.
    pub edges: Vec<S>,
    /// Validation edges.
    pub valid: Option<S>,
    /// Test edges.
    pub test: Option<S>,
    /// Names and kinds.
    pub nodes: Vec<S>,
    /// How to read the edge files, but for those that a graph file lists.
    pub options: EdgeOptions,
}

impl Default for Sources {
    fn default() -> Self {
        Self { edges: Vec::new(), valid: None, test: None, nodes: Vec::new(), options: EdgeOptions::default() }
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

    fn edge_sources(&self) -> Vec<(Split, &S)> {
        let held_out = [(Split::Valid, &self.valid), (Split::Test, &self.test)];
        let held_out = held_out.into_iter().filter_map(|(split, source)| Some((split, source.as_ref()?)));
        self.edges.iter().map(|source| (Split::Train, source)).chain(held_out).collect()
    }

    /// Reads all the files.
    pub fn read(&self, observer: &dyn Observer) -> Result<RawGraph> {
        let (edges, options) = (self.edge_sources(), &self.options);
        options.check()?;
        let files = edges.iter().map(|(_, source)| *source).chain(&self.nodes).filter_map(S::file);
        if files.filter(|&path| path == "-").count() > 1 {
            return Err(Error::setting(Setting::Other("-"), "standard input can stand for only one of the files"));
        }
        let has_settings = !options.columns.is_empty() || options.filter.is_some();
        if has_settings && self.edges.iter().any(|source| source.file().is_some_and(is_graph_file)) && edges.len() == 1
        {
            let name = if options.filter.is_some() { Setting::Where } else { Setting::Columns };
            return Err(Error::setting(name, "a graph file gives this for each of its files; set it there"));
        }

        let mut graph = RawGraph::default();
        let mut reader = Reader::new(&mut graph, observer);
        for source in &self.nodes {
            reader.node_source(
                source,
                &NodeOptions { properties: options.properties.clone(), ..NodeOptions::default() },
            )?;
        }
        reader.finish()?;
        for (split, source) in edges {
            match source.file().filter(|path| is_graph_file(path)) {
                Some(path) if split == Split::Train => reader.graph_file(path, &options.properties)?,
                Some(path) => {
                    return Err(Error::input(
                        path,
                        None,
                        "a graph file gives the split of each of its files; set it there",
                    ));
                }
                None => reader.edge_source(source, split, options)?,
            }
        }
        reader.finish()?;
        reader.check_offered(&options.properties)?;
        if options.relation_name.is_some() && !reader.named_a_relation {
            let ends = Setting::Columns.set_to(["HEAD", "TAIL"]);
            let cause =
                format!("every table has a column for the relation; to use this name all the same, give {ends}");
            return Err(Error::setting(Setting::RelationName, cause));
        }
        graph.resolve_names(observer)?;
        Ok(graph)
    }
}

impl<S: Source + Clone> Sources<S> {
    /// Reads its edges as those to add and its nodes, and the edges to `remove` in the same way.
    pub fn read_change(&self, remove: &[S], observer: &dyn Observer) -> Result<Change> {
        if self.edges.is_empty() && self.nodes.is_empty() && remove.is_empty() {
            return Err(Error::setting(
                Setting::Add,
                format!("there is nothing to change; give this, {} or {}", Setting::Remove, Setting::Nodes),
            ));
        }
        let options = EdgeOptions { properties: Kept::NONE, ..self.options.clone() };
        let removed = Self { edges: remove.to_vec(), valid: None, test: None, nodes: Vec::new(), options };
        let read = |sources: &Self| {
            if !sources.edges.is_empty() {
                return sources.read(observer);
            }
            // No option for edges can be wrong where there are none.
            let options = EdgeOptions { properties: sources.options.properties.clone(), ..EdgeOptions::default() };
            Self { options, ..sources.clone() }.read(observer)
        };
        Ok(Change { add: read(self)?, remove: read(&removed)? })
    }

    /// The head, relation and tail of each distinct row.
    pub fn read_triples(&self, observer: &dyn Observer) -> Result<Vec<[String; 3]>> {
        let raw = self.read(observer)?;
        Ok(raw.distinct_rows().map(|row| raw.texts(row).map(String::from)).collect())
    }
}

impl Reader<'_> {
    fn node_source(&mut self, source: &impl Source, options: &NodeOptions) -> Result<()> {
        let read = |reader: &mut Self, input: Input| {
            reader.recording(input, Role::Nodes, options.filter.as_ref(), |reader, input| reader.nodes(input, options))
        };
        match source.file().filter(|path| path.is_dir()) {
            Some(folder) => self.parts(folder, read),
            None => read(self, source.open()?),
        }
    }

    fn edge_source(&mut self, source: &impl Source, split: Split, options: &EdgeOptions) -> Result<()> {
        let read = |reader: &mut Self, input: Input| {
            let filter = options.filter.as_ref();
            reader.recording(input, split.into(), filter, |reader, input| reader.edges(input, split, options))
        };
        let not_a_file = source.file().filter(|path| !path.is_file());
        if let Some(dataset) = not_a_file.and_then(Path::to_str).and_then(Dataset::named) {
            let (edges, nodes) = dataset.cached()?;
            nodes.iter().try_for_each(|nodes| self.node_source(nodes, &NodeOptions::default()))?;
            self.graph.symmetric.extend(dataset.symmetric.iter().map(|&name| name.into()));
            self.graph.aliases.extend(dataset.aliases.iter().map(|&(name, alias)| (name.into(), alias.into())));
            read(self, Input::open(&edges)?)?;
            self.graph.inputs.last_mut().expect("it was just read").credit = Some(dataset.credit.into());
            return Ok(());
        }
        match not_a_file.filter(|path| path.is_dir()) {
            Some(folder) => self.parts(folder, read),
            None => read(self, source.open()?),
        }
    }
}

impl RawGraph {
    /// Adds the edges of one file or archive to a split, and whatever it says of their entities.
    pub fn read_edges(
        &mut self,
        input: Input,
        split: Split,
        options: &EdgeOptions,
        observer: &dyn Observer,
    ) -> Result<()> {
        let mut reader = Reader::new(self, observer);
        reader.edges(input, split, options).and_then(|()| reader.finish())
    }

    /// Adds the names, kinds, synonyms and properties of one file.
    pub fn read_nodes(&mut self, input: Input, observer: &dyn Observer) -> Result<()> {
        let mut reader = Reader::new(self, observer);
        reader.nodes(input, &NodeOptions::default()).and_then(|()| reader.finish())
    }
}
