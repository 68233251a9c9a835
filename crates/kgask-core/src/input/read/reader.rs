//! Adding one file after another to a graph.

use std::path::{Path, PathBuf};

use hashbrown::{HashMap, HashSet};

use super::columns::plain;
use super::input::{Container, Input};
use super::options::{EdgeOptions, Kept};
use super::receipt::Receipt;
use super::record::{Record, SPOILED};
use super::table::Table;
use crate::base::limits;
use crate::base::progress::Observer;
use crate::base::setting::Setting;
use crate::base::words::counted;
use crate::graph::{Condition, InputFile, RawGraph, RawProperties, Role, Split, closest};
use crate::{Error, Result};

/// A graph that is being read, and what one file leaves for the next.
pub(super) struct Reader<'a> {
    pub graph: &'a mut RawGraph,
    pub observer: &'a dyn Observer,
    /// The last file that had only a header, for the files after it that have none.
    pub lone_header: Option<LoneHeader>,
    /// The headings of all columns that could have been kept as properties, by their plain forms.
    pub offered: HashMap<String, String>,
    /// Whether some table had no column for its relation.
    pub named_a_relation: bool,
    /// Whether the files are parts of one table, so that some may be empty.
    pub reads_parts: bool,
}

pub(super) struct LoneHeader {
    pub path: PathBuf,
    pub header: Record,
    pub is_used: bool,
}

impl<'a> Reader<'a> {
    pub fn new(graph: &'a mut RawGraph, observer: &'a dyn Observer) -> Self {
        Self {
            graph,
            observer,
            lone_header: None,
            offered: HashMap::new(),
            named_a_relation: false,
            reads_parts: false,
        }
    }

    /// Adds the edges of one file or archive to a split, and whatever it says of their entities.
    pub fn edges(&mut self, mut input: Input, split: Split, options: &EdgeOptions) -> Result<()> {
        match input.container()? {
            container @ (Container::Zip | Container::Tar) => self.archive(input, container, split, options),
            _ => self.edge_table(input, split, options),
        }
    }

    /// Lets `read` have the input, and then notes its name and checksum among the graph's inputs.
    pub fn recording<T>(
        &mut self,
        input: Input,
        role: Role,
        filter: Option<&Condition>,
        read: impl FnOnce(&mut Self, Input) -> Result<T>,
    ) -> Result<T> {
        let (path, receipt) = (input.path.clone(), input.receipt()?);
        let result = read(self, input)?;
        self.graph.inputs.push(InputFile {
            name: path.file_name().unwrap_or_default().to_string_lossy().into(),
            role,
            sha256: receipt.map(Receipt::sha256).transpose().map_err(Error::io("read", &path))?,
            filter: filter.map(|filter| filter.text.clone()),
            credit: None,
        });
        Ok(result)
    }

    /// Reads a folder in which Spark and its like have written one table.
    pub fn parts(&mut self, folder: &Path, mut read: impl FnMut(&mut Self, Input) -> Result<()>) -> Result<()> {
        let mut parts = Vec::new();
        for entry in std::fs::read_dir(folder).map_err(Error::io("open", folder))? {
            let path = entry.map_err(Error::io("open", folder))?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if name.starts_with(['_', '.']) {
                continue;
            }
            let is_part = name.starts_with(|c: char| c.is_ascii_digit())
                || ["part", "data_"].iter().any(|start| name.starts_with(start));
            if path.is_dir() || !is_part {
                let cause = format!(
                    "this folder holds {name:?}, which is no part of a table, as \"part-0001\" would be; give the files to read"
                );
                return Err(Error::input(folder, None, cause));
            }
            parts.push(path);
        }
        parts.sort();
        let size = |graph: &RawGraph| graph.nodes.len() + graph.splits.iter().map(Vec::len).sum::<usize>();
        let before = size(self.graph);
        self.reads_parts = true;
        for part in parts.iter().filter(|part| part.metadata().is_ok_and(|file| file.len() > 0)) {
            read(self, Input::open(part)?)?;
        }
        self.reads_parts = false;
        if size(self.graph) == before {
            return Err(Error::input(folder, None, "the folder is empty: its files hold no row"));
        }
        self.observer.note(format!("{}: one table in {}", folder.display(), counted(parts.len(), "part")));
        Ok(())
    }

    /// Keeps the table's header for later files if it has nothing else, and returns whether that is so.
    pub fn keeps_header(&mut self, table: &Table) -> Result<bool> {
        if let Some(lone) = &mut self.lone_header {
            lone.is_used |= table.header().is_some_and(|header| header.repeats(&lone.header));
        }
        let Some(header) = table.header().filter(|_| table.is_only_a_header() && !self.reads_parts) else {
            return Ok(false);
        };
        self.finish()?;
        self.lone_header = Some(LoneHeader { path: table.path().into(), header: header.clone(), is_used: false });
        Ok(true)
    }

    /// Refuses properties that were asked for and that no file so far has.
    pub fn check_offered(&self, kept: &Kept) -> Result<()> {
        let Kept::Only(names) = kept else { return Ok(()) };
        let Some(lacking) = names.iter().find(|name| !self.offered.contains_key(&plain(name))) else { return Ok(()) };
        let hint = closest(lacking, self.offered.values().map(String::as_str));
        Err(Error::setting(
            Setting::Properties,
            format!("no file has a column {lacking:?} besides its ids, names and kinds{hint}"),
        ))
    }

    /// Refuses a file that had only a header, if no file has used that.
    pub fn finish(&mut self) -> Result<()> {
        match self.lone_header.take() {
            Some(LoneHeader { path, is_used: false, .. }) => Err(Error::input(
                &path,
                None,
                "the file is empty: it has only a header, and no file after it has the rows",
            )),
            _ => Ok(()),
        }
    }
}

/// The columns of one table that are kept, each with the number of its property.
pub(super) struct KeptColumns(Vec<(usize, u16)>);

impl KeptColumns {
    pub fn new(
        table: &Table,
        columns: impl Iterator<Item = usize>,
        kept: &Kept,
        properties: &mut RawProperties,
        offered: &mut HashMap<String, String>,
    ) -> Result<Self> {
        let (mut own, mut taken) = (Vec::new(), HashSet::new());
        for column in columns {
            let mut heading = table.heading(column);
            if !taken.insert(heading.clone()) {
                heading = format!("{heading}_{}", column + 1).into();
            }
            offered.insert(plain(&heading), heading.to_string());
            if matches!(kept, Kept::Only(names) if names.iter().all(|name| plain(name) != plain(&heading))) {
                continue;
            }
            let too_many = || {
                let cause = format!(
                    "there are more than {}; choose some with {}",
                    counted(limits::PROPERTIES, "property"),
                    Setting::Properties
                );
                Error::input(table.path(), None, cause)
            };
            own.push((column, properties.name(&heading).ok_or_else(too_many)?));
        }
        Ok(Self(own))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What a spreadsheet has spoiled is left out.
    pub fn values<'r>(&self, row: &'r Record) -> impl Iterator<Item = (u16, &'r str)> {
        self.0.iter().map(|&(column, name)| (name, row.field(column))).filter(|(_, value)| !value.starts_with(SPOILED))
    }

    pub fn describe(&self, properties: &RawProperties) -> String {
        let names: Vec<String> = self.0.iter().map(|&(_, name)| properties.names.text(name.into()).into()).collect();
        if names.is_empty() { String::new() } else { format!("; properties: {}", crate::base::words::some(&names)) }
    }
}
