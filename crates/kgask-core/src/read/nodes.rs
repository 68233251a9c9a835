//! Files that name entities: node files and lists.

use super::columns::{LIST, NODES};
use super::input::Input;
use super::table::Table;
use crate::control::{Error, Observer, Result, counted};
use crate::graph::RawGraph;

impl RawGraph {
    /// Adds the names, kinds and synonyms of one file. An id's first name and kind count; later names are synonyms.
    pub fn read_nodes(&mut self, input: Input, observer: &dyn Observer) -> Result<()> {
        let mut table = Table::open(input, &NODES, None)?;
        let mut count = 0;
        while table.advance()? {
            let [id, name, kind, synonyms] = [0, 1, 2, 3].map(|role| table.get(role));
            let node = self.node(id);
            [name].into_iter().chain(synonyms.split('|')).for_each(|label| node.add_label(label.trim()));
            if !kind.is_empty() {
                node.kind.get_or_insert_with(|| kind.replace(char::is_control, " "));
            }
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
    let (mut table, mut members) = (Table::open(input, &LIST, None)?, Vec::new());
    while table.advance()? {
        members.push(table.get(0).to_owned());
    }
    if members.is_empty() { Err(Error::input(&table.path, None, "the list is empty")) } else { Ok(members) }
}
