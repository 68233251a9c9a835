use std::io::{self, Write};

use kgask_core::Model;

use crate::Outcome;
use crate::output::{self, Format, row};

pub fn run(model: &Model, format: Format) -> Outcome {
    let schema = model.schema();
    let rows = schema.relations.iter().map(|relation| {
        let (heads, tails, example) =
            (relation.heads.join(" | "), relation.tails.join(" | "), relation.example.join(" -> "));
        row![&relation.name, heads, tails, relation.edges, relation.symmetric, example]
    });
    output::print(format, &schema, &["relation", "head", "tail", "edges", "symmetric", "example"], rows)?;
    if format == Format::Table {
        writeln!(io::stdout())?;
        output::print(
            format,
            &(),
            &["kind", "entities"],
            schema.kinds.iter().map(|kind| row![&kind.name, kind.entities]),
        )?;
    }
    Ok(())
}
