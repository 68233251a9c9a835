use kgask_core::base::progress::Observer;
use kgask_core::input::read::{Input, Sources, read_list};
use kgask_core::input::split::{Counts, SplitFolder, SplitOptions};

use crate::Outcome;
use crate::cli::SplitEdges;
use crate::console::Console;
use crate::output::{self, row};

pub fn run(args: SplitEdges, console: &Console) -> Outcome {
    let SplitEdges { edges, nodes, shares, by, relation, symmetric, seed, .. } = args;
    let entities = args.entities.map(|path| read_list(Input::open(&path)?)).transpose()?.unwrap_or_default();
    let options = SplitOptions { shares, by, relation, entities, symmetric, seed };
    options.check()?;
    let folder = SplitFolder::new(&args.out, args.force)?;
    let mut raw =
        Sources { edges, nodes, options: args.reading.options(args.properties), ..Sources::default() }.read(console)?;
    let counts = raw.split(&options, console)?;

    let files = ["", "--valid ", "--test ", "--nodes "].into_iter().zip(folder.write(&raw)?);
    let mut next: Vec<String> =
        files.filter_map(|(option, path)| Some(format!("{option}{}", path?.display()))).collect();
    next.extend((!raw.symmetric.is_empty()).then(|| format!("--symmetric {}", raw.symmetric.join(","))));
    console.note(format!("next: kgask train {} --out MODEL", next.join(" ")));
    let line = |name: &str, it: &Counts| row![name, it.train, it.valid, it.test];
    let rows = counts.relations.iter().map(|(name, own)| line(name, own)).chain([line("(all)", &counts.all)]);
    Ok(output::print(args.format, &counts, &["relation", "train", "valid", "test"], rows)?)
}
