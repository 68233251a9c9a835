//! A graph as tab-separated text that reads back the same.

use std::io::{self, Write};

use hashbrown::HashSet;

use super::properties::RawProperties;
use super::{RawGraph, Split, Triple};
use crate::base::words::inert;

fn write_row<'a>(out: &mut (impl Write + ?Sized), fields: impl IntoIterator<Item = &'a str>) -> io::Result<()> {
    for (at, field) in fields.into_iter().enumerate() {
        out.write_all(&b"\t"[..at.min(1)])?;
        // Reading takes off one pair of quotes, so an id that has its own gets another.
        if field.len() > 1 && field.starts_with('"') && field.ends_with('"') {
            write!(out, "\"{}\"", field.replace('"', "\"\""))?;
        } else {
            out.write_all(field.as_bytes())?;
        }
    }
    out.write_all(b"\n")
}

/// Writes the `start` of a row once for each distinct record of its owner, or once alone.
fn write_records(
    out: &mut (impl Write + ?Sized),
    start: &[&str],
    mut records: Vec<Vec<&str>>,
    width: usize,
) -> io::Result<()> {
    if records.is_empty() {
        records.push(vec![""; width]);
    }
    let mut written = HashSet::new();
    for record in records.iter().filter(|&record| written.insert(record)) {
        let values: Vec<_> = record.iter().map(|value| inert(value)).collect();
        write_row(out, start.iter().copied().chain(values.iter().map(|value| &**value)))?;
    }
    Ok(())
}

fn names(properties: &RawProperties) -> Vec<&str> {
    (0..properties.names.count() as u32).map(|name| properties.names.text(name)).collect()
}

impl RawGraph {
    /// The head, relation and tail of an edge, as they were written.
    pub fn texts(&self, Triple { head, relation, tail }: Triple) -> [&str; 3] {
        [self.entities.text(head.0), self.relations.text(relation.0), self.entities.text(tail.0)]
    }

    /// Writes the distinct rows of all splits, in the order in which they were read.
    pub fn write_distinct(&mut self, out: &mut impl Write) -> io::Result<()> {
        self.edge_properties.hand_over(Some);
        self.write_edges(self.distinct_rows(), out)
    }

    /// Writes the rows of one split.
    pub(crate) fn write_split(&self, split: Split, out: &mut dyn Write) -> io::Result<()> {
        let mut out = io::BufWriter::with_capacity(1 << 16, out);
        self.write_edges(self.splits[split as usize].iter().copied(), &mut out)?;
        out.flush()
    }

    /// Only edges with properties get a header. Its first headings go before any that a property can have.
    fn write_edges(&self, mut edges: impl Iterator<Item = Triple>, out: &mut impl Write) -> io::Result<()> {
        let names = names(&self.edge_properties);
        if names.is_empty() {
            return edges.try_for_each(|edge| write_row(out, self.texts(edge)));
        }
        write_records(out, &["subject", "predicate", "object"], vec![names.clone()], 0)?;
        edges.try_for_each(|edge| {
            write_records(out, &self.texts(edge), self.edge_properties.rows_of(edge.owner()), names.len())
        })
    }

    /// Writes what is known of the entities that have an edge.
    pub(crate) fn write_nodes(&self, out: &mut dyn Write) -> io::Result<()> {
        let names = names(&self.node_properties);
        write_records(out, &["id", "name", "kind", "synonyms"], vec![names.clone()], 0)?;
        for (id, node) in self.entities.sorted().0.into_iter().filter_map(|id| Some((id, self.nodes.get(id)?))) {
            let [name, kind] = [&node.name, &node.kind].map(|text| text.as_deref().unwrap_or_default());
            let records = self.node_properties.rows_of(node.owner());
            write_records(out, &[id, name, kind, &node.synonyms.join("|")], records, names.len())?;
        }
        Ok(())
    }
}
