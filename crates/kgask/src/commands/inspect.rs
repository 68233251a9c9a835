use std::io::{self, Write};

use kgask_core::base::words::{counted, grouped};
use kgask_core::input::audit::Audit;

use crate::Outcome;
use crate::cli::Inspect;
use crate::console::Console;
use crate::output::{self, Format, row};

pub fn run(Inspect { files, graph_file, format }: Inspect, console: &Console) -> Outcome {
    if graph_file {
        return Ok(write!(io::stdout(), "{}", files.sources().starting_graph_file(&files.symmetric)?)?);
    }
    let audit = Audit::of(&files.graph(console)?);
    let headings = ["relation", "head", "tail", "train", "valid", "test", "self_loops", "mirrored_pairs", "symmetric"];
    let relations = audit.by_relation.iter().map(|it| {
        row![
            &it.name,
            it.heads.join(" | "),
            it.tails.join(" | "),
            it.train,
            it.valid,
            it.test,
            it.self_loops,
            it.mirrored_pairs,
            it.symmetric
        ]
    });
    if format != Format::Table {
        return Ok(output::print(format, &audit, &headings, relations)?);
    }

    let mut out = io::stdout();
    writeln!(
        out,
        "{}, {}, {}\n",
        counted(audit.entities, "entity"),
        counted(audit.relations, "relation"),
        counted(audit.edges, "edge")
    )?;
    output::print(format, &(), &["kind", "entities"], audit.by_kind.iter().map(|(kind, &count)| row![kind, count]))?;
    writeln!(out)?;
    output::print(format, &(), &headings, relations)?;
    let [median, high, most] = [audit.degrees.median, audit.degrees.p99, audit.degrees.max].map(grouped);
    writeln!(
        out,
        "\nEdges of an entity: median {median}, mean {:.1}, 99th percentile {high}, most {most}\n",
        audit.degrees.mean
    )?;
    output::print(
        format,
        &(),
        &["hub", "name", "kind", "degree"],
        audit.hubs.iter().map(|hub| row![&hub.id, &hub.name, &hub.kind, hub.degree]),
    )?;
    writeln!(out, "\nFindings{}", if audit.findings.is_empty() { ": none" } else { "" })?;
    Ok(audit.findings.iter().try_for_each(|finding| writeln!(out, "  * {}\n    {}", finding.fact, finding.advice))?)
}
