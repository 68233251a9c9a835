//! Files of edges.

use std::path::Path;

use hashbrown::HashSet;

use super::columns::EDGES;
use super::input::Input;
use super::table::{Basis, Table};
use crate::control::{Error, Observer, Result, counted, limits};
use crate::graph::{RawGraph, Split, Triple};

/// The rows of an edge file, one at a time.
pub struct EdgeRows<'a>(Table<'a>);

impl<'a> EdgeRows<'a> {
    /// Opens the file. `columns` names or numbers those of the head, the relation and the tail.
    pub fn new(input: Input<'a>, columns: Option<&[String; 3]>) -> Result<Self> {
        Table::open(input, &EDGES, columns.map(|columns| &columns[..])).map(Self)
    }

    /// The next row's line, head, relation and tail. After an error in one row, the next can be read.
    pub fn next_row(&mut self) -> Result<Option<(u64, [&str; 3])>> {
        Ok(self.0.advance()?.then(|| (self.0.line(), [0, 1, 2].map(|role| self.0.get(role)))))
    }
}

impl RawGraph {
    /// Adds the edges of one file to a split.
    pub fn read_edges(
        &mut self,
        input: Input,
        split: Split,
        columns: Option<&[String; 3]>,
        observer: &dyn Observer,
    ) -> Result<()> {
        let mut rows = EdgeRows::new(input, columns)?;
        let (start, room) =
            (self.splits[split as usize].len(), limits::EDGES - self.splits.iter().map(Vec::len).sum::<usize>());
        let (known_relations, mut first_line) = (self.relations.count(), None);
        while let Some((line, [head, relation, tail])) = rows.next_row()? {
            self.add_edge(split, head, relation, tail);
            first_line.get_or_insert(line);
            if self.relations.count() > limits::RELATIONS {
                let most = counted(limits::RELATIONS, "relation");
                return Err(rows.0.error(format!(
                    "there are more than {most}; if the wrong column was taken for them, choose with --columns"
                )));
            }
            if self.splits[split as usize].len() - start > room {
                return Err(rows.0.error(format!("there are more than {}", counted(limits::EDGES, "edge"))));
            }
        }
        let (table, triples) = (rows.0, &self.splits[split as usize][start..]);
        if triples.is_empty() {
            return Err(Error::input(&table.path, None, "the file is empty: it holds no edge"));
        }
        if table.basis == Basis::Position {
            self.check_guess(&table.path, triples, first_line, known_relations)?;
        }
        observer.note(format!("{}: {}; {}", table.path.display(), counted(triples.len(), "row"), table.describe()));
        Ok(())
    }

    /// Refuses a file with no known header whose content speaks against "head, relation, tail from the first row on".
    fn check_guess(
        &self,
        path: &Path,
        triples: &[Triple],
        first_line: Option<u64>,
        known_relations: usize,
    ) -> Result<()> {
        const ENOUGH_ROWS: usize = 8;
        let (first, rest) = (triples[0], &triples[1..]);
        let distinct = |part: fn(&Triple) -> u32| rest.iter().take(10_000).map(part).collect::<HashSet<_>>().len();
        let [heads, relations, tails] = [distinct(|t| t.head.0), distinct(|t| t.relation.0), distinct(|t| t.tail.0)];
        let recurs = |other: &Triple| {
            other.relation == first.relation
                || [other.head, other.tail].iter().any(|end| [first.head, first.tail].contains(end))
        };
        let relation = self.relations.text(first.relation.0);
        let is_named = ["relation", "predicate", "relationship", "metaedge", "edgetype", "relationtype"]
            .contains(&super::columns::plain(relation).as_str());
        let relations_repeat = rest.len() >= ENOUGH_ROWS && 2 * relations <= rest.len();
        if first.relation.index() >= known_relations
            && !rest.is_empty()
            && (is_named || relations_repeat)
            && !rest.iter().any(recurs)
        {
            let names = [self.entities.text(first.head.0), relation, self.entities.text(first.tail.0)].join(",");
            let cause = format!(
                "this looks like a header with unusual names. If it is, give `--columns {names:?}` (head, relation, tail); if it is an edge, `--columns 1,2,3`"
            );
            return Err(Error::input(path, first_line, cause));
        }
        if known_relations == 0 && relations > 20 && relations > 3 * heads.min(tails) {
            let likely = if tails < heads { "1,3,2" } else { "2,1,3" };
            let cause = format!(
                "the second column has too many different values to be the relation. Give the head, relation and tail columns: `--columns {likely}`, or `--columns 1,2,3` if it is"
            );
            return Err(Error::input(path, None, cause));
        }
        Ok(())
    }
}
