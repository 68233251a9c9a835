//! Files of edges.

use std::borrow::Cow;
use std::path::Path;

use hashbrown::HashSet;

use super::columns::edge::{ABOUT, HEAD, LITERAL, NEGATED, RELATION, TAIL};
use super::columns::{EDGES, Wanted, plain};
use super::input::{Container, Input};
use super::record::SPOILED;
use super::table::Table;
use crate::control::{Error, Observer, Result, counted, limits};
use crate::graph::{RawGraph, Split, Triple};

/// A row's line, and its head, relation and tail.
type EdgeRow<'a> = (u64, [Cow<'a, str>; 3]);

/// The rows of an edge file, one at a time.
pub struct EdgeRows<'a>(Table<'a>);

impl<'a> EdgeRows<'a> {
    /// Opens the file. `columns` names or numbers those of the head, the relation and the tail.
    pub fn new(input: Input<'a>, columns: Option<&[String; 3]>) -> Result<Self> {
        Table::open(input, Wanted { layout: &EDGES, chosen: columns.map(|columns| &columns[..]) }).map(Self)
    }

    /// The next row that is a triple of entities. After an error in one row, the next can be read.
    pub fn next_row(&mut self) -> Result<Option<EdgeRow<'_>>> {
        while self.0.advance()? {
            if self.0.get(LITERAL).is_empty() {
                return Ok(Some((self.0.line(), self.triple())));
            }
        }
        Ok(None)
    }

    fn triple(&self) -> [Cow<'_, str>; 3] {
        let table = &self.0;
        let end = |role: usize, [_, _, kind, _, source_id]: [usize; 5]| match table.column(source_id) {
            // PrimeKG's `x_id` is unique only within a type.
            Some(column) if table.column(role) == Some(column) && !table.get(kind).is_empty() => {
                format!("{}:{}", table.get(kind), table.get(role)).into()
            }
            _ => table.id(role),
        };
        [end(HEAD, ABOUT[0]), table.get(RELATION).into(), end(TAIL, ABOUT[1])]
    }

    #[inline]
    fn is_negated(&self) -> Result<bool> {
        let value = self.0.get(NEGATED);
        let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(value));
        match value {
            "" => Ok(false),
            _ if is_among(&["true", "t", "yes", "y", "1", "1.0"]) => Ok(true),
            _ if is_among(&["false", "f", "no", "n", "0", "0.0", "na", "nan", "none", "null"]) => Ok(false),
            _ => Err(self.0.error(format!("`negated` is {value:?}, which is neither true nor false"))),
        }
    }
}

/// How to read one edge file.
#[derive(Clone, Copy)]
pub(super) struct EdgeFile<'a> {
    split: Split,
    columns: Option<&'a [String; 3]>,
    pub observer: &'a dyn Observer,
}

impl RawGraph {
    /// Adds the edges of one file or archive to a split, and whatever it says of their entities.
    pub fn read_edges(
        &mut self,
        mut input: Input,
        split: Split,
        columns: Option<&[String; 3]>,
        observer: &dyn Observer,
    ) -> Result<()> {
        let file = EdgeFile { split, columns, observer };
        match input.container()? {
            container @ (Container::Zip | Container::Tar) => self.read_archive(input, container, file),
            _ => self.read_table(input, file),
        }
    }

    pub(super) fn read_table(
        &mut self,
        mut input: Input,
        EdgeFile { split, columns, observer }: EdgeFile,
    ) -> Result<()> {
        input.scope = self.splits.iter().map(Vec::len).sum();
        let (start, room) = (self.splits[split as usize].len(), limits::EDGES - input.scope);
        let mut rows = EdgeRows::new(input, columns)?;
        let (known_relations, mut first_line, mut literals, mut negated) = (self.relations.count(), None, 0, 0);
        // A table that describes its entities does so in every row, and once is enough.
        let (describes, mut described) =
            (ABOUT.as_flattened().iter().any(|&role| rows.0.column(role).is_some()), Vec::new());
        let is_plain = !describes && rows.0.column(NEGATED).is_none() && !rows.0.has_id_spaces();
        let mut waiting = Default::default();
        while rows.0.advance()? {
            if is_plain {
                self.add_edge_soon(split, [rows.0.get(HEAD), rows.0.get(RELATION), rows.0.get(TAIL)], &mut waiting);
            } else if !rows.0.get(LITERAL).is_empty() {
                literals += 1;
                self.describe(rows.0.get(HEAD), &rows.0, ABOUT[0])?;
            } else if rows.is_negated()? {
                negated += 1;
            } else {
                let [head, relation, tail] = rows.triple();
                let triple = self.add_edge(split, &head, &relation, &tail);
                described.resize(self.entities.count(), !describes);
                for ((entity, id), about) in [(triple.head, head), (triple.tail, tail)].into_iter().zip(ABOUT) {
                    if !described[entity.index()] {
                        described[entity.index()] = self.describe(&id, &rows.0, about)?;
                    }
                }
            }
            first_line.get_or_insert(rows.0.line());
            if rows.0.line().is_multiple_of(1 << 16) {
                observer.stop().check()?;
            }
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

        self.number(split, &mut waiting);
        let (table, triples) = (rows.0, &self.splits[split as usize][start..]);
        let left_out = [(literals, "literal"), (negated, "negated row")].into_iter().filter(|&(count, _)| count > 0);
        let left_out: String = left_out.map(|(count, noun)| format!(", besides {}", counted(count, noun))).collect();
        if triples.is_empty() {
            return Err(Error::input(&table.path, None, format!("the file is empty: it holds no edge{left_out}")));
        }
        if table.is_guessed {
            self.check_guess(&table.path, triples, first_line, known_relations)?;
        }
        observer.note(format!(
            "{}: {}{left_out}; {}",
            table.path.display(),
            counted(triples.len(), "edge"),
            table.describe()
        ));
        Ok(())
    }

    /// Records what the row says of one of its ends, and returns whether later rows can add nothing.
    fn describe(&mut self, id: &str, table: &Table, about: [usize; 5]) -> Result<bool> {
        let values @ [name, synonym, kind, source, source_id] = about.map(|role| table.get(role));
        if name.starts_with(SPOILED) {
            return Err(table.fault(about[0]));
        }
        if values.iter().any(|value| !value.is_empty()) {
            let node = self.node(id);
            node.add_name(name);
            node.add_synonym(synonym);
            node.add_kind(kind);
            if !source.is_empty() {
                node.add_synonym(&format!("{source}:{source_id}"));
            }
            // A bare number would be mistaken for an index.
            if source_id.contains(char::is_alphabetic) {
                node.add_synonym(source_id);
            }
        }
        Ok(!name.is_empty() || !source_id.is_empty())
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
            .contains(&plain(relation).as_str());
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
