use std::io::Write;

use kgask_core::experiments::sample::{SampleOptions, Sampler, Shape};
use rayon::prelude::*;

use crate::cli::Sample;
use crate::console::Console;
use crate::{Failure, Outcome, output};

pub fn run(args: Sample, console: &Console) -> Outcome {
    let Sample { split, count, max_answers, max_in_degree, forward_only, seed, .. } = args;
    let options = SampleOptions { split, count, max_answers, max_in_degree, forward_only, seed };
    options.check()?;
    let shapes = Shape::list(&args.shapes.shapes, &args.shapes.template)?;
    let graph = args.files.graph(console)?;
    let (sampler, mut out, mut found) = (Sampler::new(&graph, &options)?, output::stdout(), 0);
    Sampler::check(&graph, &shapes)?;
    for shape in &shapes {
        found += sampler.sample(shape, console, |batch| -> Outcome {
            let lines: Vec<_> =
                batch.par_iter().map(|query| sampler.json_line(shape, query, !args.no_answers)).collect();
            Ok(lines.iter().try_for_each(|line| out.write_all(line))?)
        })?;
    }
    out.flush()?;
    if found == 0 { Err(Failure::Other("the graph has no such query".into())) } else { Ok(()) }
}
