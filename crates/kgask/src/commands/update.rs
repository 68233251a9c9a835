use kgask_core::Model;
use kgask_core::base::files::Output;
use kgask_core::base::progress::Observer;
use kgask_core::input::read::Sources;

use super::explore;
use crate::Outcome;
use crate::cli::Update;
use crate::console::Console;

pub fn run(args: Update, console: &Console) -> Outcome {
    // Windows cannot replace a file that is mapped, and --out may be this one.
    let old = if cfg!(windows) { Model::load(&args.model) } else { Model::load_mapped(&args.model) }?;
    let output = Output::for_model(&args.out)?;
    let options = args.reading.options(args.properties);
    let sources = Sources { edges: args.add, nodes: args.nodes, options, ..Sources::default() };
    let change = sources.read_change(&args.remove, console)?;
    console.catch_interrupts()?;
    let (model, report) = old.update(&change, console)?;
    model.save(&output)?;
    console.clear();
    console.note(format!("wrote {}", args.out.display()));
    explore::print(&report, args.format, console)
}
