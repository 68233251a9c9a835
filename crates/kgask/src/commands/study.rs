use kgask_core::base::progress::Observer;
use kgask_core::experiments::study::{Folder, StudyOptions};
use kgask_core::output::report;

use super::eval::{METRICS, metrics_row};
use crate::Outcome;
use crate::cli::Study;
use crate::console::Console;
use crate::output::{self, row};

pub fn run(args: Study, console: &Console) -> Outcome {
    let sources = args.files.sources();
    let options = StudyOptions {
        name: args.name.unwrap_or_else(|| sources.name()),
        preset: args.preset,
        recipe: args.recipe,
        dims: args.dim,
        regs: args.reg,
        epochs: args.epochs,
        shapes: args.shapes.shapes,
        templates: args.shapes.template,
        count: args.count,
        by: args.by,
        symmetric: args.files.symmetric,
        seed: args.seed,
        device: args.device,
    };
    options.protocol()?;
    let folder = Folder::new(&args.out)?;
    let raw = sources.read(console)?;
    console.catch_interrupts()?;
    let results = kgask_core::experiments::study::run(raw, &options, &folder, console)?;
    report::write_study(&results, &folder)?;
    console.clear();
    console.note(format!("open {} in a browser", folder.path("report.html").display()));

    let shapes = results.shapes.iter().map(|it| (&it.shape.name[..], &it.solvers)).chain([("(mean)", &results.means)]);
    let rows = shapes.flat_map(|(shape, solvers)| {
        solvers.iter().map(move |it| [row![shape], metrics_row(it.solver.title(), it.all.mean)].concat())
    });
    Ok(output::print(args.format, &results, &[&["shape", "solver"][..], &METRICS].concat(), rows)?)
}
