//! Everything that can go wrong, in words that name the cause.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::setting::Setting;
use super::words::{counted, some};

/// A result whose error is kgask's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job was refused or failed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    /// The operating system refused.
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: std::io::Error },
    /// An input file cannot be understood.
    #[error("{}{}: {cause}", path.display(), line.map(|line| format!(", line {line}")).unwrap_or_default())]
    Input { path: PathBuf, line: Option<u64>, cause: String },
    /// A download failed, and nothing of it was kept.
    #[error("cannot download {url}: {cause}")]
    Download { url: String, cause: String },
    /// The graph as a whole cannot serve the job.
    #[error(transparent)]
    Graph(#[from] GraphFault),
    /// An option is out of range.
    #[error("{name}: {cause}")]
    Setting { name: Setting, cause: String },
    /// Training left the range of floating-point numbers.
    #[error(
        "training diverged in epoch {epoch}: the loss is no longer finite; lower the learning rate or {}",
        Setting::Reg
    )]
    Diverged { epoch: usize },
    /// A model file cannot be opened.
    #[error("{}: {fault}", path.display())]
    Model { path: PathBuf, fault: ModelFault },
    /// A name matches no entity or relation, or several.
    #[error("{0}")]
    Name(String),
    /// A query is wrong at the bytes `span` of its text.
    #[error("{cause}")]
    Query { query: String, span: Range<usize>, cause: String },
    /// A solver cannot take this query.
    #[error("{0}")]
    Unsupported(String),
    /// The job needs more memory than there is.
    #[error("{0}")]
    Memory(String),
    /// A GPU cannot be used, or stopped working.
    #[error(transparent)]
    Device(#[from] kgask_compute::Fault),
    /// The caller asked the job to end. The text says what was kept.
    #[error("interrupted{}", .0.as_ref().map(|kept| format!(": {kept}")).unwrap_or_default())]
    Stopped(Option<String>),
}

/// Why a graph as a whole cannot serve a job.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe them")]
pub enum GraphFault {
    #[error("the graph is empty: there is no edge to train on")]
    Empty,
    #[error("{0:?} is no edge: it needs a head, a relation and a tail")]
    NoEdge([String; 3]),
    #[error("no id in the node file occurs in an edge: nodes have ids like {node_id:?}, edges like {edge_id:?}")]
    NodesUnmatched { node_id: String, edge_id: String },
    #[error("an edge has {name:?}, which is the name of all of {ids:?}; write one of those ids")]
    SharedName { name: String, ids: Vec<String> },
    #[error("a graph file can list only files of edges and nodes")]
    NotInFiles,
    #[error("the graph has no {split} edges; `split` makes some, and {option} takes them")]
    NoHeldOutEdges { split: &'static str, option: Setting },
    #[error("no edge can be held out: every entity and relation must keep one for training")]
    NothingToHoldOut,
    #[error("the graph is too small for a study, which needs {} to choose by", counted(*validation_edges, "validation edge"))]
    TooSmallToStudy { validation_edges: usize },
    #[error("nothing to measure: {reason}")]
    NothingToMeasure { reason: String },
    #[error(
        "this would {} training edge of {relation}; {}",
        if *gains { "give the first" } else { "take the last" },
        train_from_this_model()
    )]
    RelationComesOrGoes { relation: String, gains: bool },
    #[error("the {noun} {label:?} has two vectors")]
    TwoVectors { noun: &'static str, label: String },
    #[error("there is no vector for {} of the training edges: {}", counted(labels.len(), noun), some(labels))]
    NoVectors { noun: &'static str, labels: Vec<String> },
}

/// The advice for a change that an update cannot make.
pub(crate) fn train_from_this_model() -> String {
    format!(
        "train on the whole new graph instead, where `{}` starts from these weights",
        Setting::Start.set_to("MODEL")
    )
}

/// What is wrong with a model file.
#[derive(Debug, thiserror::Error)]
pub enum ModelFault {
    /// It was not written by kgask.
    #[error("this is not a kgask model; `kgask train` makes one")]
    Foreign,
    /// Its format is of a later release.
    #[error("the model has format {0}, which needs a newer kgask")]
    Newer(u64),
    /// It was cut short or altered.
    #[error("the model is damaged: {0}")]
    Damaged(String),
}

impl Error {
    /// For `map_err`: what was being done to which file.
    pub fn io(action: &'static str, path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }

    /// A fault in one line of a file.
    pub fn input(path: &Path, line: impl Into<Option<u64>>, cause: impl Into<String>) -> Self {
        Self::Input { path: path.to_owned(), line: line.into(), cause: cause.into() }
    }

    /// An option that is out of range.
    pub fn setting(name: Setting, cause: impl Into<String>) -> Self {
        Self::Setting { name, cause: cause.into() }
    }

    /// The message for a terminal. A query's error points at its place.
    pub fn report(&self) -> String {
        use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
        let Self::Query { query, span, cause } = self else { return format!("error: {self}") };
        let place = Snippet::source(query).annotation(AnnotationKind::Primary.span(span.clone()));
        Renderer::plain().render(&[Level::ERROR.primary_title(cause).element(place)])
    }
}
