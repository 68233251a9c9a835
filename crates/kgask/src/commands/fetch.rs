use std::io::{self, Write};
use std::time::Duration;

use kgask_core::base::progress::Observer;
use kgask_core::input::fetch::{Dataset, FetchOptions};

use crate::Outcome;
use crate::cli::Fetch;
use crate::console::Console;

pub fn run(args: Fetch, console: &Console) -> Outcome {
    let dataset = Dataset::named(&args.graph).expect("the command line admits only these names");
    writeln!(io::stdout(), "{}\nTerms: {}", dataset.credit, dataset.terms)?;
    let Fetch { mirror, force, accept_changed, timeout, .. } = args;
    let options = FetchOptions { mirror, force, accept_changed, patience: Duration::from_secs(timeout.into()) };
    let paths = dataset.fetch(&options, console)?;
    console.clear();
    paths.iter().try_for_each(|path| writeln!(io::stdout(), "{}", path.display()))?;
    console.note(format!("next: kgask train {0} --out {0}.kgask", dataset.name));
    Ok(())
}
