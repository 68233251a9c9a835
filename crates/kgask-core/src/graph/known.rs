//! A graph's edges and entities as rows that `train` reads again.

use std::iter::Peekable;

use super::properties::{Owner, Properties};
use super::{Graph, RelationId, Split, Triple};
use crate::Result;

/// The texts of one row of a file, by the owner that the row was about.
struct Record {
    owner: Owner,
    texts: Vec<String>,
}

/// All records of some properties, to be asked for in the order of their owners.
struct Records<I: Iterator<Item = Record>> {
    rest: Peekable<I>,
    width: usize,
}

fn records(properties: &Properties) -> Records<impl Iterator<Item = Record>> {
    let columns: Vec<usize> = (0..properties.columns.len()).filter(|&at| properties.columns[at].count > 0).collect();
    let width = columns.len();
    let of_block = move |block: usize| {
        let mut own = Vec::new();
        properties.visit_block(block, &columns, |owner, texts| {
            own.push(Record { owner, texts: texts.iter().map(|&text| text.into()).collect() });
        });
        own
    };
    Records { rest: (0..properties.firsts.len()).flat_map(of_block).peekable(), width }
}

impl<I: Iterator<Item = Record>> Records<I> {
    /// The `start` of a row with each record of the owner, or with empty texts if it has none.
    fn rows(&mut self, owner: Owner, start: &[&str]) -> Vec<Vec<String>> {
        while self.rest.next_if(|record| record.owner < owner).is_some() {}
        let row = |texts: Vec<String>| start.iter().map(|&text| text.into()).chain(texts).collect();
        let mut rows = Vec::new();
        while let Some(record) = self.rest.next_if(|record| record.owner == owner) {
            rows.push(row(record.texts));
        }
        if rows.is_empty() {
            rows.push(row(vec![String::new(); self.width]));
        }
        rows
    }
}

/// Headings, and rows of texts that are made as they are asked for.
#[allow(missing_docs)]
pub struct Listing<'a> {
    pub headings: Vec<String>,
    pub rows: Box<dyn Iterator<Item = Vec<String>> + 'a>,
}

/// A property whose name is taken gets `property_` before it.
fn headings(own: &[&str], properties: &Properties) -> Vec<String> {
    let mut headings: Vec<String> = own.iter().map(|&heading| heading.into()).collect();
    for mut heading in properties.columns().map(|column| column.name.clone()) {
        while headings.contains(&heading) {
            heading.insert_str(0, "property_");
        }
        headings.push(heading);
    }
    headings
}

impl Graph {
    /// The edges of these `relations`, or of all if none is named, with a row for each of their records.
    /// A symmetric edge comes once.
    pub fn list_edges(&self, relations: &[String]) -> Result<Listing<'_>> {
        let named: Vec<RelationId> = relations.iter().map(|name| self.find_relation(name)).collect::<Result<_>>()?;
        let wanted = self.relations().map(|(id, _)| id).filter(move |id| named.is_empty() || named.contains(id));
        let edges = wanted.flat_map(move |relation| {
            self.rows(relation.forward()).flat_map(move |row| {
                let mut tails = row.up_to(Split::EVERYTHING).to_vec();
                tails.sort_unstable();
                tails.into_iter().map(move |tail| Triple { head: row.head, relation, tail })
            })
        });
        let mut records = records(&self.edge_properties);
        let rows = edges.filter(|&edge| self.stored(edge) == edge).flat_map(move |edge| {
            let (head, relation, tail) = (edge.head, &self.relation(edge.relation).name, edge.tail);
            records.rows(edge.owner(), &[self.id(head), relation, self.id(tail), self.name(head), self.name(tail)])
        });
        let own = ["subject", "predicate", "object", "subject_name", "object_name"];
        Ok(Listing { headings: headings(&own, &self.edge_properties), rows: Box::new(rows) })
    }

    /// Each entity with its names, its kind and its properties.
    pub fn list_nodes(&self) -> Listing<'_> {
        let mut records = records(&self.entity_properties);
        let rows = self.entities().flat_map(move |entity| {
            let synonyms = self.labels(entity).skip(1).collect::<Vec<_>>().join("|");
            records.rows([entity.0, 0, 0], &[self.id(entity), self.name(entity), self.kind(entity), &synonyms])
        });
        Listing {
            headings: headings(&["id", "name", "kind", "synonyms"], &self.entity_properties),
            rows: Box::new(rows),
        }
    }
}
