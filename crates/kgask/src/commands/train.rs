use kgask_core::Model;
use kgask_core::base::progress::Observer;
use kgask_core::learning::model::Destination;
use kgask_core::learning::train::TrainOptions;

use crate::Outcome;
use crate::cli::Train;
use crate::console::Console;
use crate::output::{self, row};

pub fn run(args: Train, console: &Console) -> Outcome {
    let Train { recipe, dim, reg, epochs, learning_rate: rate, negatives, relation_prediction, missing, seed, .. } =
        args;
    let options = TrainOptions {
        recipe,
        effort: args.effort,
        dim,
        reg,
        epochs,
        rate,
        negatives,
        relation_prediction,
        missing,
        seed,
        device: args.device,
        start: args.from.map(|path| Model::load(&path)).transpose()?.map(|model| model.to_start().into()),
        ..TrainOptions::default()
    };
    options.check()?;
    let out = Destination::new(&args.out, args.checkpoint.as_deref(), args.resume)?;
    let raw = args.files.sources().read(console)?;
    let graph = options.build_graph(raw, args.files.symmetric, console)?;
    console.catch_interrupts()?;
    let model = Model::train_to(&out, graph, &options, console)?;
    console.clear();
    console.note(format!("wrote {}; `kgask schema` lists what it can be asked about", args.out.display()));
    let summary = model.summary();
    let cells = row![summary.dim, summary.reg.to_string(), summary.epochs, summary.valid_mrr, summary.calibrated];
    Ok(output::print(args.format, summary, &["dim", "reg", "epochs", "valid_mrr", "calibrated"], [cells])?)
}
