//! A graph file: TOML that lists a graph's files, each with its own settings.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::input::{Input, NOT_UTF8};
use super::options::{EdgeOptions, EndOptions, Kept, NodeOptions};
use super::reader::Reader;
use crate::base::limits;
use crate::base::setting::Setting;
use crate::base::words::counted;
use crate::graph::{Condition, Split};
use crate::input::fetch::Dataset;
use crate::{Error, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    edges: Vec<Spanned<EdgeFile>>,
    #[serde(default)]
    nodes: Vec<Spanned<NodeFile>>,
    #[serde(default)]
    symmetric: Vec<Spanned<String>>,
    #[serde(default)]
    hierarchies: Vec<Spanned<String>>,
    /// For a relation, its readable name.
    #[serde(default)]
    aliases: BTreeMap<Spanned<String>, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EdgeFile {
    file: PathBuf,
    split: Option<Split>,
    #[serde(default)]
    columns: Vec<Column>,
    relation: Option<String>,
    #[serde(rename = "where")]
    filter: Option<Condition>,
    properties: Option<Kept>,
    #[serde(default)]
    head: EndOptions,
    #[serde(default)]
    tail: EndOptions,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NodeFile {
    file: PathBuf,
    id_column: Option<Column>,
    name_column: Option<Column>,
    kind_column: Option<Column>,
    synonyms_column: Option<Column>,
    kind: Option<String>,
    #[serde(default)]
    prefix: String,
    #[serde(rename = "where")]
    filter: Option<Condition>,
    properties: Option<Kept>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a column is a heading in quotes, or a number from 1")]
enum Column {
    Heading(String),
    Number(usize),
}

impl From<Column> for String {
    fn from(column: Column) -> Self {
        match column {
            Column::Heading(heading) => heading,
            Column::Number(number) => number.to_string(),
        }
    }
}

/// Whether the path names a graph file, and not a file of edges.
pub(super) fn is_graph_file(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
}

/// The text of a graph file, for errors that name their line.
struct Text<'a> {
    path: &'a Path,
    text: String,
}

impl Text<'_> {
    fn error(&self, span: Range<usize>, cause: impl Into<String>) -> Error {
        let line = 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        Error::input(self.path, line as u64, cause)
    }

    /// Gives a setting's error the line of its entry.
    fn locate(&self, span: Range<usize>) -> impl FnOnce(Error) -> Error {
        move |error| match error {
            Error::Setting { cause, .. } => self.error(span, cause),
            Error::Io { action: "open", .. } => self.error(span, error.to_string()),
            other => other,
        }
    }
}

impl Reader<'_> {
    /// Reads all files that the graph file at `path` lists. Those that choose no properties keep the `usual` ones.
    pub(super) fn graph_file(&mut self, path: &Path, usual: &Kept) -> Result<()> {
        let mut text = String::new();
        let read = self.recording(Input::open(path)?, crate::graph::Role::GraphFile, None, |_, input| {
            Ok(input.decoded().bytes.take(limits::ROW_BYTES as u64 + 1).read_to_string(&mut text))
        })?;
        if read.map_err(|_| Error::input(path, None, NOT_UTF8))? > limits::ROW_BYTES {
            return Err(Error::input(path, None, format!("it is longer than {}", counted(limits::ROW_BYTES, "byte"))));
        }
        let text = Text { path, text };
        let contents: Contents = toml::from_str(&text.text)
            .map_err(|error| text.error(error.span().unwrap_or_default(), error.message().trim()))?;
        // A file called `-` is no standard input here.
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let beside = |file: &Path| if folder == "." && file != "-" { file.to_owned() } else { folder.join(file) };
        let kept = |own: Option<Kept>| match usual {
            Kept::All => own.unwrap_or_default(),
            chosen => chosen.clone(),
        };

        for entry in contents.nodes {
            let (span, file) = (entry.span(), entry.into_inner());
            let [id_column, name_column, kind_column, synonyms_column] =
                [file.id_column, file.name_column, file.kind_column, file.synonyms_column]
                    .map(|it| it.map(String::from));
            let about = EndOptions { prefix: file.prefix, kind: file.kind, kind_column, name_column };
            let options = NodeOptions {
                id_column,
                synonyms_column,
                about,
                filter: file.filter,
                properties: kept(file.properties.clone()),
            };
            self.node_source(&beside(&file.file), &options).map_err(text.locate(span.clone()))?;
            self.check_offered(&file.properties.unwrap_or_default()).map_err(text.locate(span))?;
        }
        self.finish()?;
        for entry in contents.edges {
            let (span, file) = (entry.span(), entry.into_inner());
            let options = EdgeOptions {
                columns: file.columns.into_iter().map(String::from).collect(),
                relation_is_fixed: file.relation.is_some(),
                relation_name: file.relation,
                filter: file.filter,
                properties: kept(file.properties.clone()),
                ends: [file.head, file.tail],
            };
            if options.columns.len() == 3 && options.relation_is_fixed {
                return Err(text.error(span, "give a `relation` or a column for it, not both"));
            }
            let is_fetched = file.file.to_str().and_then(Dataset::named).is_some() && !beside(&file.file).exists();
            let source = if is_fetched { file.file } else { beside(&file.file) };
            self.edge_source(&source, file.split.unwrap_or(Split::Train), &options)
                .map_err(text.locate(span.clone()))?;
            self.check_offered(&file.properties.unwrap_or_default()).map_err(text.locate(span))?;
        }

        for (name, alias) in contents.aliases {
            let relation = self.declared(&name, &text)?;
            let is_taken = (0..self.graph.relations.count() as u32).any(|it| self.graph.relations.text(it) == alias);
            if alias.trim().is_empty()
                || is_taken
                || self.graph.aliases.iter().any(|(own, it)| *it == alias && *own != relation)
            {
                return Err(
                    text.error(name.span(), format!("the alias {alias:?} is empty, or another relation has it"))
                );
            }
            self.graph.aliases.insert(relation, alias);
        }
        for name in &contents.symmetric {
            let relation = self.declared(name, &text)?;
            self.graph.symmetric.push(relation);
        }
        for name in &contents.hierarchies {
            let relation = self.declared(name, &text)?;
            self.graph.hierarchies.push(relation);
        }
        Ok(())
    }

    /// The relation that a declaration is about.
    fn declared(&self, name: &Spanned<String>, text: &Text) -> Result<String> {
        let id = self.graph.relation_named(Setting::Relation, name.get_ref()).map_err(text.locate(name.span()))?;
        Ok(self.graph.relations.text(id.0).into())
    }
}
