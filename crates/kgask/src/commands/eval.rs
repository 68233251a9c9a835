use kgask_core::answering::solve::Solving;
use kgask_core::base::device::DeviceChoice;
use kgask_core::experiments::evaluate::QueryEvaluation;
use kgask_core::input::read::{Input, Kept, LabelRows};
use kgask_core::learning::rank::{LinkEvaluation, Metrics};
use kgask_core::output::report::CurveFile;
use kgask_core::{Error, Model};

use super::explore;
use crate::Outcome;
use crate::cli::Eval;
use crate::console::Console;
use crate::output::{self, Cell, row};

pub const METRICS: [&str; 5] = ["mrr", "hits1", "hits3", "hits10", "count"];

pub fn metrics_row(name: &str, metrics: Metrics) -> Vec<Cell> {
    row![name, metrics.mrr, metrics.hits1, metrics.hits3, metrics.hits10, metrics.count]
}

pub fn run(args: Eval, console: &Console) -> Outcome {
    if args.queries.is_none() && args.method.solving() != Solving::default() {
        return Err(Error::setting("--method", "it and its options apply only with --queries").into());
    }
    if args.device == DeviceChoice::Cuda && (args.queries.is_some() || args.labels.is_some() || args.calibration) {
        return Err(Error::setting("--device", "--queries, --labels and --calibration run on the CPU only").into());
    }
    let model = Model::load(&args.model)?;
    if let Some(path) = &args.labels {
        let curves = args.curves.as_deref().map(CurveFile::new).transpose()?;
        let rows = LabelRows::new(Input::open(path)?, &args.reading.options(Kept::All), args.label_column.as_deref())?;
        let result = model.evaluate_labels(rows, console)?;
        console.clear();
        curves.map(|file| file.write(&result)).transpose()?;
        explore::print(&result, args.format, console)?;
    } else if let Some(path) = &args.queries {
        let options = QueryEvaluation {
            split: args.split,
            solving: args.method.solving(),
            candidates: args.candidates,
            lists: args.lists.read()?,
        };
        let result = model.evaluate_queries(Input::open(path)?.lines(), &options, console)?;
        console.clear();
        let shapes =
            result.shapes.iter().map(|(name, shape)| (name.as_str(), shape)).chain([("(mean)", &result.overall)]);
        let rows = shapes.map(|(name, shape)| {
            let parts = [shape.partly_known, shape.fully_predicted]
                .map(|part| Cell::from((part.count > 0).then_some(part.mrr)));
            metrics_row(name, shape.all).into_iter().chain(parts).collect()
        });
        output::print(
            args.format,
            &result,
            &[&["shape"][..], &METRICS, &["partly_known_mrr", "fully_predicted_mrr"]].concat(),
            rows,
        )?;
    } else if args.calibration {
        let result = model.reliability(console)?;
        console.clear();
        let rows = result.bins.iter().map(|bin| {
            row![bin.above, bin.up_to, bin.predictions, bin.promised.round() as usize, bin.found, bin.ratio]
        });
        output::print(args.format, &result, &["above", "up_to", "predictions", "promised", "found", "ratio"], rows)?;
    } else {
        let options = LinkEvaluation { split: args.split, score: args.score, device: args.device, sample: args.sample };
        let result = model.evaluate_links(options, console)?;
        console.clear();
        explore::print(&result, args.format, console)?;
    }
    Ok(())
}
