//! Files that name entities: node files and lists.

use hashbrown::HashSet;

use super::columns::{LIST, NODES, Wanted};
use super::input::Input;
use super::record::SPOILED;
use super::table::Table;
use crate::control::{Error, Observer, Result, counted};
use crate::graph::RawGraph;

const ID: usize = 0;
const NAME: usize = 1;
const KIND: usize = 2;
const SYNONYMS: usize = 3;
const LABEL: usize = 4;

impl RawGraph {
    /// Adds the names, kinds and synonyms of one file. An id's first name and kind count; later names are synonyms.
    pub fn read_nodes(&mut self, input: Input, observer: &dyn Observer) -> Result<()> {
        let mut table = Table::open(input, Wanted { layout: &NODES, chosen: None })?;
        // A `label` is a name in ontologies and a kind in property graphs. Kinds repeat, and names do not.
        let repeats =
            |role: usize| 2 * table.sampled(role).collect::<HashSet<_>>().len() <= table.sampled(role).count();
        let is_kind = table.column(NAME).is_some() || repeats(LABEL);
        match (table.column(NAME), table.column(KIND)) {
            (_, None) if is_kind && table.column(LABEL).is_some() => table.recast(LABEL, KIND),
            (None, _) => table.recast(LABEL, NAME),
            _ => {}
        }
        let mut count = 0;
        while table.advance()? {
            if table.get(NAME).starts_with(SPOILED) {
                return Err(table.fault(NAME));
            }
            let node = self.node(&table.id(ID));
            node.add_name(table.get(NAME));
            node.add_kind(table.get(KIND));
            table
                .get(SYNONYMS)
                .split('|')
                .filter(|synonym| !synonym.starts_with(SPOILED))
                .for_each(|synonym| node.add_synonym(synonym));
            count += 1;
        }
        if count == 0 {
            return Err(Error::input(&table.path, None, "the file is empty: it holds no node"));
        }
        observer.note(format!("{}: {}; {}", table.path.display(), counted(count, "node"), table.describe()));
        Ok(())
    }
}

/// The ids or names in a file: one to a line, or a table's column of them.
pub fn read_list(input: Input) -> Result<Vec<String>> {
    let (mut table, mut members) = (Table::open(input, Wanted { layout: &LIST, chosen: None })?, Vec::new());
    while table.advance()? {
        members.push(table.get(0).to_owned());
    }
    if members.is_empty() { Err(Error::input(&table.path, None, "the list is empty")) } else { Ok(members) }
}
