//! Descriptions, similar entities and connections, for people and for tables.

use std::io::{self, Write};

use serde::Serialize;

use super::{introduce, show_paths};
use crate::answering::explore::{Connection, Description, Shared, Similar};
use crate::answering::solve::Member;
use crate::base::sheet::Cell;
use crate::base::words::show_score;
use crate::base::words::{counted, grouped};
use crate::row;

/// A result that can be read as text, as rows or as JSON.
pub trait Shown: Serialize {
    /// The headings of its rows.
    const HEADINGS: &[&str];
    /// Its main list.
    fn rows(&self) -> Vec<Vec<Cell>>;
    /// Writes it for people.
    fn write(&self, out: &mut dyn Write) -> io::Result<()>;
    /// What it lacks.
    fn warnings(&self) -> &[String] {
        &[]
    }
}

impl Shown for Description {
    const HEADINGS: &[&str] = &["relation", "outgoing", "known_count", "id", "name", "score", "known"];

    fn rows(&self) -> Vec<Vec<Cell>> {
        let mut rows = Vec::new();
        for own in &self.relations {
            for (ends, known) in [(&own.known, true), (&own.predicted, false)] {
                let side = &own.side;
                rows.extend(ends.iter().map(|end| {
                    row![&side.relation, side.outgoing, own.known_count, &end.id, &end.name, end.score, known]
                }));
            }
        }
        rows
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}: {}  ({})", self.entity.name, self.entity.kind, introduce(&self.entity))?;
        if !self.synonyms.is_empty() {
            writeln!(out, "  also called: {}", self.synonyms.join("; "))?;
        }
        for (name, value) in &self.entity.properties {
            writeln!(out, "  {name}: {value}")?;
        }
        for own in &self.relations {
            writeln!(
                out,
                "\n{}: {} known",
                own.side,
                if own.known_count == 0 { "none".into() } else { grouped(own.known_count) }
            )?;
            if !own.known.is_empty() {
                let names: Vec<&str> = own.known.iter().map(|end| &end.name[..]).collect();
                let more = if own.known_count > names.len() { "; …" } else { "" };
                writeln!(out, "  known:     {}{more}", names.join("; "))?;
            }
            if !own.predicted.is_empty() {
                let scored = |end: &Member| format!("{} {}", end.name, show_score(end.score));
                writeln!(out, "  predicted: {}", own.predicted.iter().map(scored).collect::<Vec<_>>().join("; "))?;
            }
        }
        let Some(first) = self.relations.first() else { return Ok(()) };
        writeln!(out, "\nFor reasons and whole lists, ask as in: {}", first.query)
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

fn show_shared(shared: &Shared) -> String {
    format!("{}: {}", shared.side, show_overlap(shared))
}

pub(super) fn show_overlap(Shared { count, of, names, .. }: &Shared) -> String {
    let more = if *count > names.len() { "; …" } else { "" };
    format!("{} of {}: {}{more}", grouped(*count), grouped(*of), names.join("; "))
}

impl Shown for Similar {
    const HEADINGS: &[&str] = &["rank", "id", "name", "degree", "cosine", "shared"];

    fn rows(&self) -> Vec<Vec<Cell>> {
        let ranked = (1_usize..).zip(&self.similar).map(|(rank, own)| {
            let shared: Vec<String> = own.shared.iter().map(show_shared).collect();
            row![rank, &own.entity.id, &own.entity.name, own.entity.degree, own.cosine, shared.join(" | ")]
        });
        ranked.collect()
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        const MOST_RELATIONS: usize = 4;
        writeln!(
            out,
            "Most like {}, by the cosine of their vectors, with the neighbours that both have",
            self.entity.name
        )?;
        if self.similar.is_empty() {
            writeln!(out, "     none: it is the only {}", self.entity.kind)?;
        }
        for (rank, own) in (1..).zip(&self.similar) {
            writeln!(out, "{rank:>3}. {}  {:.3}  ({})", own.entity.name, own.cosine, introduce(&own.entity))?;
            if own.shared.is_empty() {
                writeln!(out, "       they share no neighbour")?;
            }
            for shared in own.shared.iter().take(MOST_RELATIONS) {
                writeln!(out, "       {}", show_shared(shared))?;
            }
        }
        Ok(())
    }
}

pub(super) fn show_path_count(Connection { path_count, type_count, .. }: &Connection) -> String {
    if *type_count == 0 {
        return "No path of two or three edges joins them.".into();
    }
    let (paths, types) = (counted(*path_count, "path"), counted(*type_count, "type"));
    format!("{paths} of two or three edges, of {types}. Paths through hubs have little strength.")
}

impl Shown for Connection {
    const HEADINGS: &[&str] = &["pattern", "length", "count", "strength", "paths"];

    fn rows(&self) -> Vec<Vec<Cell>> {
        let mut rows = Vec::new();
        for edge in &self.edges {
            let (left, right) = if edge.head.id == self.start.id { ("-", "->") } else { ("<-", "-") };
            let pattern = format!("{} {left}{}{right} {}", self.start.kind, edge.verb(), self.end.kind);
            rows.push(row![pattern, 1_usize, 1_usize, None::<f64>, show_paths(&self.start, &[vec![edge.clone()]])]);
        }
        for own in &self.types {
            rows.push(row![
                &own.pattern,
                own.paths[0].len(),
                own.count,
                own.strength,
                show_paths(&self.start, &own.paths)
            ]);
        }
        rows
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (start, end) = (&self.start.name, &self.end.name);
        if self.edges.is_empty() {
            writeln!(out, "No edge joins {start} and {end}.")?;
        }
        for edge in &self.edges {
            writeln!(out, "{} -{}-> {}: {}", edge.head.name, edge.verb(), edge.tail.name, edge.status())?;
        }
        writeln!(out, "{}{}", if self.types.is_empty() { "" } else { "\n" }, show_path_count(self))?;
        for (rank, own) in (1..).zip(&self.types) {
            writeln!(out, "{rank:>3}. {}  {:.2e}  ({})", own.pattern, own.strength, counted(own.count, "path"))?;
            writeln!(out, "       {}", show_paths(&self.start, &own.paths))?;
        }
        Ok(())
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
