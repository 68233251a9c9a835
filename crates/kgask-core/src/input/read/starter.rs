//! A graph file to start from, for files that a user has.

use std::fmt::Write;
use std::path::Path;

use super::advice::{SOME_RELATION, Suggestion};
use super::columns::{EDGES, Wanted};
use super::graph_file::is_graph_file;
use super::input::Container;
use super::start::Start;
use super::{EdgeOptions, Source, Sources};
use crate::Result;
use crate::base::error::GraphFault;
use crate::base::words::word;
use crate::graph::Split;
use crate::input::fetch::Dataset;

impl<S: Source> Sources<S> {
    /// A graph file for these sources, to start from. Where a table has no one reading, it gets the likeliest.
    pub fn starting_graph_file(&self, symmetric: &[String]) -> Result<String> {
        let quoted = |text: &str| toml::Value::from(text).to_string();
        let list = |texts: &[String]| texts.iter().map(|text| quoted(text)).collect::<Vec<_>>().join(", ");
        let file = |source: &S| match source.file().filter(|&path| path != "-" && !is_graph_file(path)) {
            Some(path) => Ok(format!("file = {}", quoted(&path.to_string_lossy()))),
            None => Err(GraphFault::NotInFiles),
        };
        let mut text =
            format!("# Paths are relative to this file.\nsymmetric = [{}]\nhierarchies = []\n", list(symmetric));
        for (split, source) in self.edge_sources() {
            _ = writeln!(text, "\n[[edges]]\n{}", file(source)?);
            if split != Split::Train {
                _ = writeln!(text, "split = {}", quoted(&word(split)));
            }
            let Some(Reading { columns, relation, is_sure }) = self.reading(source)? else { continue };
            let remark = if is_sure { "" } else { "  # a guess: check it" };
            _ = writeln!(text, "columns = [{}]{remark}", list(&columns));
            if let Some(relation) = relation {
                _ = writeln!(text, "relation = {}", quoted(&relation));
            }
            text += "# head = { kind = \"\", name_column = \"\", prefix = \"\" }\n# where = ''\n";
        }
        for source in &self.nodes {
            _ = writeln!(text, "\n[[nodes]]\n{}", file(source)?);
        }
        Ok(text)
    }

    /// `None` for a file that needs no settings.
    fn reading(&self, source: &S) -> Result<Option<Reading>> {
        let EdgeOptions { columns, relation_name, .. } = &self.options;
        if !columns.is_empty() {
            return Ok(Some(Reading {
                columns: columns.clone(),
                relation: relation_name.clone().filter(|_| columns.len() == 2),
                is_sure: true,
            }));
        }
        if source
            .file()
            .is_some_and(|path| path.is_dir() || !path.exists() && path.to_str().and_then(Dataset::named).is_some())
        {
            return Ok(None);
        }
        let mut input = source.open()?;
        if matches!(input.container()?, Container::Zip | Container::Tar) {
            return Ok(None);
        }
        let wanted = Wanted { needs_others: true, ..Wanted::of(&EDGES) };
        let mut start = Start::read(input, wanted)?;
        if start.find_columns(wanted).is_ok() {
            return Ok(None);
        }
        let Some(Suggestion { head, relation, tail }) = Suggestion::for_table(&start) else { return Ok(None) };
        let stem = source.file().and_then(Path::file_prefix).map(|stem| stem.to_string_lossy().into_owned());
        let name = relation_name.clone().or(stem).unwrap_or(SOME_RELATION.into());
        let columns = [Some(head), relation.clone(), Some(tail)].into_iter().flatten().collect();
        Ok(Some(Reading { columns, relation: relation.is_none().then_some(name), is_sure: false }))
    }
}

/// How a table is likely to be read.
struct Reading {
    columns: Vec<String>,
    relation: Option<String>,
    is_sure: bool,
}
