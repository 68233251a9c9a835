use std::io::Write;

use kgask_core::read::Sources;

use crate::Outcome;
use crate::cli::Convert;
use crate::console::Console;
use crate::output;

pub fn run(args: Convert, console: &Console) -> Outcome {
    let raw = Sources { edges: args.edges, columns: args.columns.columns, ..Sources::default() }.read(console)?;
    let mut out = output::stdout();
    for row in raw.distinct_rows() {
        for (field, end) in row.into_iter().zip([b"\t", b"\t", b"\n"]) {
            // Reading takes off one pair of quotes, so an id that has its own gets another.
            if field.len() > 1 && field.starts_with('"') && field.ends_with('"') {
                write!(out, "\"{}\"", field.replace('"', "\"\""))?;
            } else {
                out.write_all(field.as_bytes())?;
            }
            out.write_all(end)?;
        }
    }
    Ok(out.flush()?)
}
