use std::io::{self, Write};

use kgask_core::Model;

use crate::Outcome;
use crate::output::{self, Format, row};

pub fn run(model: &Model, most_paths: usize, format: Format) -> Outcome {
    let schema = model.schema();
    let has_aliases = schema.relations.iter().any(|relation| relation.alias.is_some());
    let rows = schema.relations.iter().map(|relation| {
        let (heads, tails, example) =
            (relation.heads.join(" | "), relation.tails.join(" | "), relation.example.join(" -> "));
        row![&relation.name, heads, tails, relation.edges, relation.symmetric, example]
            .into_iter()
            .chain(has_aliases.then(|| relation.alias.as_ref().into()))
            .collect()
    });
    output::print(
        format,
        &schema,
        &["relation", "head", "tail", "edges", "symmetric", "example", "alias"][..6 + usize::from(has_aliases)],
        rows,
    )?;
    if format == Format::Table {
        writeln!(io::stdout())?;
        output::print(
            format,
            &(),
            &["kind", "entities"],
            schema.kinds.iter().map(|kind| row![&kind.name, kind.entities]),
        )?;
        let mut properties = Vec::new();
        for (owner, own) in [("edges", &schema.edge_properties), ("entities", &schema.entity_properties)] {
            properties.extend(
                own.iter().map(|it| row![&it.name, owner, if it.numeric { "numbers" } else { "text" }, it.count]),
            );
        }
        if !properties.is_empty() {
            writeln!(io::stdout())?;
            output::print(format, &(), &["property", "of", "holds", "rows"], properties)?;
        }
        let updates = (1_usize..).zip(&schema.training.updates).map(|(number, own)| {
            row![number, own.added_edges, own.removed_edges, own.added_entities, own.removed_entities]
        });
        if !schema.training.updates.is_empty() {
            writeln!(io::stdout())?;
            let headings = ["update", "added_edges", "removed_edges", "added_entities", "removed_entities"];
            output::print(format, &(), &headings, updates)?;
        }
        let mut paths = Vec::new();
        for relation in &schema.relations {
            let name = relation.alias.as_ref().unwrap_or(&relation.name);
            paths.extend(relation.paths.iter().take(most_paths).map(|path| row![name, path.weight, &path.pattern]));
        }
        if !paths.is_empty() {
            writeln!(io::stdout())?;
            output::print(format, &(), &["relation", "weight", "path"], paths)?;
        }
    }
    Ok(())
}
