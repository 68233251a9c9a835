use std::io::Write;

use kgask_core::input::read::Sources;

use crate::Outcome;
use crate::cli::Convert;
use crate::console::Console;
use crate::output;

pub fn run(args: Convert, console: &Console) -> Outcome {
    let mut raw = Sources { edges: args.edges, options: args.reading.options(args.properties), ..Sources::default() }
        .read(console)?;
    let mut out = output::stdout();
    raw.write_distinct(&mut out)?;
    Ok(out.flush()?)
}
