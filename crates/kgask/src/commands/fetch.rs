use std::io::{self, Write};

use kgask_core::control::Observer;
use kgask_core::fetch::Dataset;

use crate::Outcome;
use crate::cli::Fetch;
use crate::console::Console;

pub fn run(args: Fetch, console: &Console) -> Outcome {
    let dataset = Dataset::named(&args.graph).expect("the command line admits only these names");
    writeln!(io::stdout(), "{}\nTerms: {}", dataset.credit, dataset.terms)?;
    let paths = dataset.fetch(args.mirror.as_deref(), args.force, console)?;
    console.clear();
    paths.iter().try_for_each(|path| writeln!(io::stdout(), "{}", path.display()))?;
    console.note(format!("next: kgask train {0} --out {0}.kgask", dataset.name));
    Ok(())
}
