//! What an update did, for people and for tables.

use std::io::{self, Write};

use super::Shown;
use crate::base::sheet::Cell;
use crate::base::words::show_score;
use crate::base::words::{counted, grouped, some};
use crate::learning::model::{ChangedEdge, ChangedEntity, Moved, UpdateReport};
use crate::row;

/// The edges that text lists of those added, and of those removed.
const MOST_EDGES: usize = 10;

fn show_edge(edge: &ChangedEdge) -> String {
    let verb = edge.alias.as_ref().unwrap_or(&edge.relation);
    format!("{} -{verb}-> {}", edge.head_name, edge.tail_name)
}

fn write_changes(out: &mut dyn Write, verb: &str, entities: &[ChangedEntity], edges: &[ChangedEdge]) -> io::Result<()> {
    if !entities.is_empty() {
        let named: Vec<String> = entities.iter().map(|entity| format!("{} ({})", entity.name, entity.kind)).collect();
        writeln!(out, "{verb} {}: {}", counted(entities.len(), "entity"), some(&named))?;
    }
    if !edges.is_empty() {
        writeln!(out, "{verb} {}", counted(edges.len(), "edge"))?;
    }
    for edge in edges.iter().take(MOST_EDGES) {
        writeln!(out, "  {}", show_edge(edge))?;
    }
    if edges.len() > MOST_EDGES {
        writeln!(out, "  and {} more", grouped(edges.len() - MOST_EDGES))?;
    }
    Ok(())
}

impl Shown for UpdateReport {
    const HEADINGS: &[&str] = &["change", "head", "head_name", "relation", "tail", "tail_name", "before", "after"];

    fn rows(&self) -> Vec<Vec<Cell>> {
        let cells = |change: &str, edge: &ChangedEdge, before: Option<f32>, after: Option<f32>| {
            row![change, &edge.head, &edge.head_name, &edge.relation, &edge.tail, &edge.tail_name, before, after]
        };
        let mut rows: Vec<_> = self.added_edges.iter().map(|edge| cells("added", edge, None, None)).collect();
        rows.extend(self.removed_edges.iter().map(|edge| cells("removed", edge, None, None)));
        rows.extend(self.moved.iter().map(|own| cells("moved", &own.edge, own.before, Some(own.after))));
        rows
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        write_changes(out, "Added", &self.added_entities, &self.added_edges)?;
        write_changes(out, "Removed", &self.removed_entities, &self.removed_edges)?;
        if self.added_edges.is_empty() && self.removed_edges.is_empty() {
            writeln!(out, "No edge was added or removed.")?;
        }
        if self.already_there > 0 {
            writeln!(out, "The model already had {}.", counted(self.already_there, "edge"))?;
        }
        if self.were_held_out > 0 {
            let edges = counted(self.were_held_out, "held-out edge");
            writeln!(out, "It has now learned {edges}, which `eval` will no longer use.")?;
        }
        if self.refitted > 0 {
            writeln!(out, "Fitted {}.", counted(self.refitted, "vector"))?;
        }
        if !self.moved.is_empty() {
            writeln!(out, "\nPredictions that moved most")?;
        }
        for Moved { edge, before, after } in &self.moved {
            let before = before.map_or("new".into(), show_score);
            writeln!(out, "  {before:>7} to {}  {}", show_score(*after), show_edge(edge))?;
        }
        Ok(())
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
