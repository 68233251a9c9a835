//! A study's results as tidy tables: one observation to a row.

use super::measure::{DEGREES, Measured};
use super::{Folder, Results};
use crate::answering::solve::{Method, Solving};
use crate::base::sheet::{Cell, Format, Sheet};
use crate::base::words::word;
use crate::learning::rank::Metrics;
use crate::{Result, row};

const PARTS: [&str; 3] = ["all", "partly_known", "fully_predicted"];
const SETTINGS: [&str; 3] = ["t_norm", "scaling", "beam"];

fn with_metrics(mut cells: Vec<Cell>, metrics: &Metrics) -> Vec<Cell> {
    cells.extend(metrics.values().map(Cell::from));
    cells.push(metrics.count.into());
    cells
}

fn settings(settings: Option<Solving>) -> Vec<Cell> {
    let beam = settings.filter(|it| it.method == Method::Beam);
    row![settings.map(|it| word(it.t_norm)), beam.map(|it| word(it.scaling)), beam.map(|it| it.beam)]
}

pub(super) fn write(folder: &Folder, results: &Results, measured: &[Measured]) -> Result<()> {
    let table = |name: &str, headings: &[&[&str]], rows: &mut dyn Iterator<Item = Vec<Cell>>| {
        folder.write(&format!("tables/{name}.tsv"), |out| {
            let mut sheet = Sheet::new(out, Format::Tsv, &headings.concat())?;
            sheet.write(&(), || rows)?;
            sheet.finish()
        })
    };
    let (names, shapes) = (&Metrics::NAMES[..], || results.shapes.iter().map(|it| (&it.shape.name[..], it)));

    let curves =
        results.trials.iter().flat_map(|it| it.curve.iter().map(|&(epoch, mrr)| row![it.dim, it.reg, epoch, mrr]));
    table("training", &[&["dim", "reg", "epoch", "valid_mrr"]], &mut { curves })?;
    let links = results.links.relations.iter().map(|(name, own)| {
        let ([low, high], by_degree) = (own.intervals["mrr"], own.by_degree.map(|metrics| metrics.mrr));
        [with_metrics(row![name], own), row![low, high, by_degree, own.few_edges]].concat()
    });
    let judging = ["triples", "mrr_low", "mrr_high", "mrr_by_degree", "few_edges"];
    table("links", &[&["relation"], names, &judging], &mut { links })?;
    let bins = results
        .calibration
        .bins
        .iter()
        .map(|it| row![it.above, it.up_to, it.predictions, it.promised, it.found, it.ratio]);
    table("calibration", &[&["above", "up_to", "predictions", "promised", "found", "ratio"]], &mut { bins })?;

    let tried = shapes().flat_map(|(name, shape)| {
        shape.tried.iter().map(move |it| {
            with_metrics([row![name, word(it.solver)], settings(Some(it.settings))].concat(), &it.validation)
        })
    });
    table("validation", &[&["shape", "solver"], &SETTINGS, names, &["queries"]], &mut { tried })?;

    let solvers = || {
        let of_shapes = shapes().flat_map(|(name, shape)| shape.solvers.iter().map(move |it| (name, it)));
        of_shapes.chain(results.means.iter().map(|it| ("(mean)", it)))
    };
    let mut estimates = Vec::new();
    for (shape, it) in solvers() {
        for (part, estimate) in
            PARTS.into_iter().zip([Some(&it.all), it.partly_known.as_ref(), it.fully_predicted.as_ref()])
        {
            for (estimate, (at, &metric)) in
                estimate.into_iter().flat_map(|it| std::iter::repeat(it).zip(names.iter().enumerate()))
            {
                let [value, low, high] = estimate.get(at);
                let figures = row![part, metric, value, low, high, estimate.mean.count];
                estimates.push([row![shape, word(it.solver)], settings(it.settings), figures].concat());
            }
        }
    }
    let figures = ["answers", "metric", "value", "low", "high", "queries"];
    table("metrics", &[&["shape", "solver"], &SETTINGS, &figures], &mut estimates.into_iter())?;
    let degrees = solvers().flat_map(|(shape, it)| {
        let classes = DEGREES.into_iter().zip(&it.by_degree).filter(|(_, metrics)| metrics.count > 0);
        classes.map(move |(least, metrics)| with_metrics(row![shape, word(it.solver), least], metrics))
    });
    table("by_degree", &[&["shape", "solver", "least_degree"], names, &["answers"]], &mut { degrees })?;

    for (file, keys) in [("by_last_relation", &["relation"][..]), ("by_relation_pair", &["first", "second"])] {
        let mut rows = shapes().flat_map(|(name, shape)| {
            let groups = if keys.len() == 1 { &shape.by_last_relation } else { &shape.by_relation_pair };
            groups.iter().map(move |group| {
                let cells = row![name, word(shape.chosen)].into_iter().chain(group.relations.iter().map(Cell::from));
                with_metrics(cells.collect(), &group.metrics)
            })
        });
        table(file, &[&["shape", "solver"], keys, names, &["queries"]], &mut rows)?;
    }

    let mut queries =
        results.protocol.shapes.iter().zip(measured).flat_map(|(shape, Measured { queries, runs, .. })| {
            let outcomes =
                runs.iter().flat_map(move |run| queries.iter().zip(&run.outcomes).map(move |it| (run.solver, it)));
            outcomes.map(|(solver, (query, [all, ..]))| with_metrics(row![&shape.name, &query.text, word(solver)], all))
        });
    table("queries", &[&["shape", "query", "solver"], names, &["hard_answers"]], &mut queries)
}
