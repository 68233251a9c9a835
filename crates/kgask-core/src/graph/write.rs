//! A graph as tab-separated text that reads back the same.

use std::io::{self, Write};

use super::{RawGraph, Split, Triple};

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

impl RawGraph {
    /// The head, relation and tail of an edge, as they were written.
    pub fn texts(&self, Triple { head, relation, tail }: Triple) -> [&str; 3] {
        [self.entities.text(head.0), self.relations.text(relation.0), self.entities.text(tail.0)]
    }

    /// Writes the distinct rows of all splits, in the order in which they were read, with no header.
    pub fn write_distinct(&self, out: &mut impl Write) -> io::Result<()> {
        self.distinct_rows().try_for_each(|row| write_row(out, row))
    }

    /// Writes the rows of one split, with no header.
    pub(crate) fn write_split(&self, split: Split, out: &mut dyn Write) -> io::Result<()> {
        let mut out = io::BufWriter::with_capacity(1 << 16, out);
        self.splits[split as usize].iter().try_for_each(|&triple| write_row(&mut out, self.texts(triple)))?;
        out.flush()
    }

    /// Writes what is known of the entities that have an edge.
    pub(crate) fn write_nodes(&self, out: &mut dyn Write) -> io::Result<()> {
        write_row(out, ["id", "name", "kind", "synonyms"])?;
        for (id, node) in self.entities.sorted().0.into_iter().filter_map(|id| Some((id, self.nodes.get(id)?))) {
            let [name, kind] = [&node.name, &node.kind].map(|text| text.as_deref().unwrap_or_default());
            write_row(out, [id, name, kind, &node.synonyms.join("|")])?;
        }
        Ok(())
    }
}
