//! Adding the facts of one table to a graph.

use super::columns::edge::{ABOUT, About, DESCRIPTION, HEAD, RELATION, UNDIRECTED};
use super::columns::find_heading;
use super::denial::Denials;
use super::edges::EdgeRows;
use super::formats::LITERAL;
use super::guess::{Guess, UnnamedColumns};
use super::input::Input;
use super::options::{EdgeOptions, EndOptions};
use super::reader::{KeptColumns, Reader};
use super::record::SPOILED;
use super::table::Table;
use crate::base::limits;
use crate::base::setting::Setting;
use crate::base::words::counted;
use crate::graph::{RawGraph, Split, Triple, flag};
use crate::{Error, Result};

const OWL_RESTRICTION: &str = "http://www.w3.org/2002/07/owl#onProperty";

/// What is done with each column of a table. It is made again when the table gains a column.
struct Plan {
    columns: usize,
    denials: Denials,
    properties: KeptColumns,
    /// Whether rows say something of their ends.
    describes: bool,
    node_rows: Option<NodeRows>,
}

/// APOC writes nodes and edges into one table, each with columns of their own.
struct NodeRows {
    id: usize,
    kinds: usize,
    name: Option<usize>,
    properties: KeptColumns,
}

/// What a table has given so far.
#[derive(Default)]
struct Tally {
    first_line: Option<u64>,
    literals: usize,
    denied: usize,
    /// For each entity, whether later rows can add nothing to what is known of it.
    described: Vec<bool>,
    /// For each relation, whether all its rows said that they are undirected.
    undirected: Vec<Option<bool>>,
    unnamed: UnnamedColumns,
}

impl Reader<'_> {
    pub(super) fn edge_table(&mut self, mut input: Input, split: Split, options: &EdgeOptions) -> Result<()> {
        input.scope = self.graph.splits.iter().map(Vec::len).sum();
        let (first, room) = (self.graph.splits[split as usize].len(), limits::EDGES - input.scope);
        let earlier_relations = self.graph.relations.count();
        let mut rows = EdgeRows::under(input, options, self.lone_header.as_ref().map(|lone| &lone.header))?;
        if self.keeps_header(&rows.table)? {
            return Ok(());
        }
        self.named_a_relation |= rows.table.column(RELATION).is_none();
        let (mut plan, mut tally) = (self.plan(&rows)?, Tally::default());
        while rows.table.advance()? {
            if rows.table.header().is_some_and(|header| header.count() > plan.columns) {
                plan = self.plan(&rows)?;
            }
            self.graph.add_row(&rows, split, &plan, &mut tally)?;
            if rows.table.line().is_multiple_of(1 << 16) {
                self.observer.stop().check()?;
            }
            if self.graph.relations.count() > limits::RELATIONS {
                let most = counted(limits::RELATIONS, "relation");
                let cause = format!(
                    "there are more than {most}; if the wrong column was taken for them, choose with {}",
                    Setting::Columns
                );
                return Err(rows.table.error(cause));
            }
            if self.graph.splits[split as usize].len() - first > room {
                return Err(rows.table.error(format!("there are more than {}", counted(limits::EDGES, "edge"))));
            }
        }

        let (table, graph) = (&rows.table, &mut *self.graph);
        let triples = &graph.splits[split as usize][first..];
        let left_out = tally.left_out(table);
        let Some(first_line) = tally.first_line else {
            let empty = Error::input(table.path(), None, format!("the file is empty: it holds no edge{left_out}"));
            return if self.reads_parts { Ok(()) } else { Err(empty) };
        };
        if table.is_guessed() {
            Guess { graph, table, triples, first_line, earlier_relations }.check()?;
        }
        tally.unnamed.check(table)?;
        if !self.reads_parts || left_out.contains("denied") {
            let (path, edges) = (table.path().display(), counted(triples.len(), "edge"));
            let properties = plan.properties.describe(&graph.edge_properties);
            self.observer.note(format!("{path}: {edges}{left_out}; {}{properties}", table.describe()));
        }
        for (relation, undirected) in (0..).zip(tally.undirected) {
            let name = graph.relations.text(relation);
            if undirected == Some(true) && !graph.symmetric.iter().any(|it| it == name) {
                graph.symmetric.push(name.into());
            }
        }
        if (earlier_relations..graph.relations.count()).any(|it| graph.relations.text(it as u32) == OWL_RESTRICTION) {
            self.observer.warn(format!(
                "{}: OWL restrictions are not supported: their triples are read as they stand, through blank nodes, and \
                 not as edges between classes. An ontology's .obo or .json file has those edges",
                table.path().display()
            ));
        }
        Ok(())
    }

    fn plan(&mut self, EdgeRows { table, options, .. }: &EdgeRows) -> Result<Plan> {
        let find = |name: &str| table.header().and_then(|header| find_heading(header, name));
        let denials = Denials::of(table);
        let mut others: Vec<usize> = table.other_columns().filter(|&column| !denials.consumes(column)).collect();
        let mut node_rows = None;
        if let [Some(id), Some(kinds), Some(start)] = ["_id", "_labels", "_start"].map(find)
            && table.column(HEAD) == Some(start)
        {
            // The columns of nodes come first.
            let name = find("name").filter(|&name| name < start);
            let of_nodes =
                others.iter().copied().filter(|&it| it < start && ![Some(id), Some(kinds), name].contains(&Some(it)));
            let properties = KeptColumns::new(
                table,
                of_nodes,
                &options.properties,
                &mut self.graph.node_properties,
                &mut self.offered,
            )?;
            node_rows = Some(NodeRows { id, kinds, name, properties });
            others.retain(|&column| column > start);
        }
        let properties = KeptColumns::new(
            table,
            others.into_iter(),
            &options.properties,
            &mut self.graph.edge_properties,
            &mut self.offered,
        )?;
        let describes = ABOUT.iter().flat_map(|about| about.roles()).any(|role| table.column(role).is_some())
            || options.ends.iter().any(|end| end.kind.is_some());
        Ok(Plan { columns: table.column_count(), denials, properties, describes, node_rows })
    }
}

impl Tally {
    fn left_out(&self, table: &Table) -> String {
        let counts = [(self.literals, "literal"), (self.denied, "denied row"), (table.filtered, "filtered row")];
        let parts: Vec<String> =
            counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun)).collect();
        if parts.is_empty() { String::new() } else { format!(", with {} left out", parts.join(" and ")) }
    }
}

impl RawGraph {
    #[inline]
    fn add_row(&mut self, rows: &EdgeRows, split: Split, plan: &Plan, tally: &mut Tally) -> Result<()> {
        let (table, ends) = (&rows.table, &rows.options.ends);
        if let Some(node_rows) = plan.node_rows.as_ref().filter(|_| table.get(HEAD).is_empty()) {
            self.add_node_row(table, node_rows);
            return Ok(());
        }
        if plan.denials.deny(table)? {
            tally.denied += 1;
            return Ok(());
        }
        table.check()?;
        if !table.get(DESCRIPTION).is_empty() {
            tally.literals += usize::from(table.get(DESCRIPTION) == LITERAL);
            return self.describe(&table.id(HEAD, &ends[0].prefix), table, ABOUT[0], &ends[0]).map(drop);
        }
        let [head, relation, tail] = rows.triple();
        let triple = self.add_edge(split, &head, &relation, &tail);
        tally.first_line.get_or_insert(table.line());
        if !plan.properties.is_empty() {
            self.edge_properties.add(triple.owner(), plan.properties.values(table.record()));
        }
        if table.header().is_none() && table.record().count() > 2 + usize::from(table.column(RELATION).is_some()) {
            tally.unnamed.observe(table);
        }
        if table.column(UNDIRECTED).is_some() {
            tally.note_direction(triple, table.get(UNDIRECTED));
        }
        if plan.describes {
            tally.described.resize(self.entities.count(), false);
            for (at, (entity, id)) in [(triple.head, head), (triple.tail, tail)].into_iter().enumerate() {
                if !tally.described[entity.index()] {
                    tally.described[entity.index()] = self.describe(&id, table, ABOUT[at], &ends[at])?;
                }
            }
        }
        Ok(())
    }

    fn add_node_row(&mut self, table: &Table, columns: &NodeRows) {
        let row = table.record();
        let node = self.node(row.field(columns.id));
        node.add_name(columns.name.map_or("", |name| row.field(name)));
        node.add_kind(row.field(columns.kinds));
        node.is_listed = true;
        let owner = node.owner();
        self.node_properties.add(owner, columns.properties.values(row));
    }

    /// Records what the row says of one of its ends, and returns whether later rows can add nothing.
    fn describe(&mut self, id: &str, table: &Table, about: About, options: &EndOptions) -> Result<bool> {
        let values @ [name, synonyms, kind, source, source_id] = about.roles().map(|role| table.get(role));
        if name.starts_with(SPOILED) {
            return Err(table.fault(about.name));
        }
        if options.kind.is_some() || values.iter().any(|value| !value.is_empty()) {
            let node = self.node(id);
            node.add_name(name);
            synonyms.split('|').for_each(|synonym| node.add_synonym(synonym));
            node.add_kind(options.kind.as_deref().unwrap_or(kind));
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
}

impl Tally {
    fn note_direction(&mut self, Triple { relation, .. }: Triple, value: &str) {
        let is_undirected = flag(value).unwrap_or(value.eq_ignore_ascii_case("undirected"));
        self.undirected.resize(self.undirected.len().max(relation.index() + 1), None);
        *self.undirected[relation.index()].get_or_insert(true) &= is_undirected;
    }
}
