//! Files that name entities: node files and lists.

use hashbrown::HashSet;

use super::columns::node::{ID, KIND, LABEL, NAME, SYNONYMS};
use super::columns::{LIST, NODES, Wanted, find_heading};
use super::input::Input;
use super::options::NodeOptions;
use super::reader::{KeptColumns, Reader};
use super::record::SPOILED;
use super::table::Table;
use super::words;
use crate::base::words::counted;
use crate::{Error, Result};

impl Reader<'_> {
    /// Adds the names, kinds and synonyms of one file. An id's first name counts; later names are synonyms.
    pub(super) fn nodes(&mut self, input: Input, options: &NodeOptions) -> Result<()> {
        let inherited = self.lone_header.as_ref().map(|lone| &lone.header);
        let wanted = Wanted { chosen: &options.choices(), needs_others: true, inherited, ..Wanted::of(&NODES) };
        let mut table = Table::open(input, wanted, options.filter.as_ref())?;
        tell_names_from_kinds(&mut table);
        if self.keeps_header(&table)? {
            return Ok(());
        }
        // APOC's one table has the edges too.
        let edge_start = table.header().and_then(|header| find_heading(header, "_start"));
        let (mut count, mut columns, mut kept) = (0, table.column_count(), self.node_properties(&table, options)?);
        while table.advance()? {
            if edge_start.is_some_and(|column| !table.record().field(column).is_empty()) {
                continue;
            }
            table.check()?;
            if table.get(NAME).starts_with(SPOILED) {
                return Err(table.fault(NAME));
            }
            if table.header().is_some_and(|header| header.count() > columns) {
                (columns, kept) = (table.column_count(), self.node_properties(&table, options)?);
            }
            let node = self.graph.node(&table.id(ID, &options.about.prefix));
            node.is_listed = true;
            node.add_name(table.get(NAME));
            node.add_kind(options.about.kind.as_deref().unwrap_or(table.get(KIND)));
            for synonym in table.get(SYNONYMS).split('|').filter(|synonym| !synonym.starts_with(SPOILED)) {
                node.add_synonym(synonym);
            }
            let owner = node.owner();
            self.graph.node_properties.add(owner, kept.values(table.record()));
            count += 1;
        }
        if self.reads_parts {
            return Ok(());
        }
        if count == 0 {
            return Err(Error::input(table.path(), None, "the file is empty: it holds no node"));
        }
        let (path, properties) = (table.path().display(), kept.describe(&self.graph.node_properties));
        self.observer.note(format!("{path}: {}; {}{properties}", counted(count, "node"), table.describe()));
        Ok(())
    }

    fn node_properties(&mut self, table: &Table, options: &NodeOptions) -> Result<KeptColumns> {
        KeptColumns::new(
            table,
            table.other_columns(),
            &options.properties,
            &mut self.graph.node_properties,
            &mut self.offered,
        )
    }
}

/// A `label` is a name in ontologies and a kind in property graphs, and so is the second of two columns without a header.
fn tell_names_from_kinds(table: &mut Table) {
    let holds_kinds = |column: usize| {
        let values = table.first_values(column).filter(|value| !value.is_empty());
        let distinct: HashSet<&str> = values.clone().collect();
        let ids: HashSet<&str> = table.first_values(table.column(ID).unwrap_or(0)).collect();
        // Kinds repeat, and names do not.
        !distinct.is_empty()
            && (2 * distinct.len() <= ids.len().min(values.count()) || distinct.iter().all(|it| words::is_kind(it)))
    };
    match [NAME, KIND, LABEL].map(|role| table.column(role)) {
        [Some(name), None, None] if table.header().is_none() && table.is_guessed() && holds_kinds(name) => {
            table.recast(NAME, KIND)
        }
        [name, None, Some(label)] if name.is_some() || holds_kinds(label) => table.recast(LABEL, KIND),
        [None, _, Some(_)] => table.recast(LABEL, NAME),
        _ => {}
    }
}

/// The ids or names in a file: one to a line, or a table's column of them.
pub fn read_list(input: Input) -> Result<Vec<String>> {
    let (mut table, mut members) = (Table::open(input, Wanted::of(&LIST), None)?, Vec::new());
    while table.advance()? {
        table.check()?;
        members.push(table.get(0).to_owned());
    }
    if members.is_empty() { Err(Error::input(table.path(), None, "the list is empty")) } else { Ok(members) }
}
