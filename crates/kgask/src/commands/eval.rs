use kgask_core::Model;
use kgask_core::experiments::evaluate::{Measured, QueryEvaluation};
use kgask_core::input::read::{Input, Kept, LabelRows};
use kgask_core::learning::rank::{LinkEvaluation, Metrics};
use kgask_core::output::report::CurveFile;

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
    let edges = LinkEvaluation { split: args.split, score: args.score, device: args.device, sample: args.sample };
    let (solving, lists) = (args.method.solving(), args.lists.read()?);
    let queries = QueryEvaluation { split: args.split, solving, candidates: args.candidates, lists };
    let measured = match args {
        Eval { labels: Some(_), .. } => Measured::Labels,
        Eval { queries: Some(_), .. } => Measured::Queries,
        Eval { calibration: true, .. } => Measured::Calibration,
        _ => Measured::SingleEdges,
    };
    measured.check(&edges, &queries)?;
    let model = Model::load(&args.model)?;
    if let Some(path) = &args.labels {
        let curves = args.curves.as_deref().map(CurveFile::new).transpose()?;
        let rows = LabelRows::new(Input::open(path)?, &args.reading.options(Kept::All), args.label_column.as_deref())?;
        let result = model.evaluate_labels(rows, console)?;
        console.clear();
        curves.map(|file| file.write(&result)).transpose()?;
        explore::print(&result, args.format, console)?;
    } else if let Some(path) = &args.queries {
        let result = model.evaluate_queries(Input::open(path)?.lines(), &queries, console)?;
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
        let result = model.evaluate_links(edges, console)?;
        console.clear();
        explore::print(&result, args.format, console)?;
    }
    Ok(())
}
