//! The figures of one study.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use maud::Markup;

use super::canvas::{Axis, colour};
use super::charts::{self, Dots, Line, Share};
use super::{HITS10, METRIC_TITLES};
use crate::base::words::grouped;
use crate::experiments::study::{DEGREES, Estimate, Group, Results, ShapeResult, SolverResult};

const MOST_BARS: usize = 48;
const MOST_HEAT_ROWS: usize = 14;

pub fn percent(estimate: &Estimate, metric: usize) -> [f64; 3] {
    estimate.get(metric).map(|value| 100.0 * value)
}

pub fn training(results: &Results) -> Markup {
    let points = || results.trials.iter().flat_map(|trial| &trial.curve);
    let (epochs, top) = points().fold((1, 0.0_f64), |(epochs, top), point| (point.0.max(epochs), point.1.max(top)));
    // The first epochs lie far below the rest, whose differences are what matters.
    let lowest = results.trials.iter().filter_map(|trial| trial.valid_mrr).fold(top, f64::min);
    let floor = points().fold(top, |least, point| point.1.min(least)).max(0.9 * lowest);
    let line = |trial: &crate::learning::train::Summary| Line {
        name: format!("dim {}, reg {}", trial.dim, trial.reg),
        colour: colour(results.protocol.regs.iter().position(|&reg| reg == trial.reg).unwrap_or(0)),
        is_dashed: trial.dim != results.model.dim,
        points: trial
            .curve
            .iter()
            .skip_while(|point| point.1 < floor)
            .map(|&(epoch, mrr)| [epoch as f64, mrr])
            .collect(),
    };
    let (x, y) = (Axis::covering("epoch", 0.0, epochs.max(5) as f64), Axis::covering("validation MRR", floor, top));
    charts::lines("Training curves", &x, &y, &results.trials.iter().map(line).collect::<Vec<_>>())
}

fn shape_names(results: &Results) -> Vec<String> {
    results.shapes.iter().map(|shape| shape.shape.name.clone()).collect()
}

pub fn solvers(results: &Results, metric: usize) -> Markup {
    let dots = |solver: crate::experiments::study::Solver| Dots {
        name: solver.title().into(),
        colour: colour(solver as usize),
        values: results.shapes.iter().map(|shape| shape.of(solver).map(|it| percent(&it.all, metric))).collect(),
    };
    let (title, series) = (METRIC_TITLES[metric], results.solvers().into_iter().map(dots).collect::<Vec<_>>());
    charts::dots(&format!("{title} by solver and shape"), &format!("{title}, %"), &shape_names(results), &series)
}

pub fn evidence(results: &Results) -> Markup {
    let dots = |name: &str, at: usize, part: fn(&SolverResult) -> Option<&Estimate>| Dots {
        name: name.into(),
        colour: colour(at),
        values: results.shapes.iter().map(|shape| Some(percent(part(shape.of(shape.chosen)?)?, HITS10))).collect(),
    };
    let series = [
        dots("partly known", 0, |it| it.partly_known.as_ref()),
        dots("fully predicted", 5, |it| it.fully_predicted.as_ref()),
    ];
    charts::dots("Partly known and fully predicted answers", "Hits@10, %", &shape_names(results), &series)
}

fn share(group: &Group) -> Share {
    Share { labels: group.relations.clone(), percent: 100.0 * group.metrics.hits10, queries: group.metrics.count }
}

fn mean_percent(shape: &ShapeResult) -> f64 {
    shape.of(shape.chosen).map_or(0.0, |chosen| 100.0 * chosen.all.mean.hits10)
}

pub fn last_relation(shape: &ShapeResult) -> Markup {
    let mut bars: Vec<Share> = shape.by_last_relation.iter().map(share).collect();
    bars.sort_by_key(|bar| Reverse(bar.queries));
    let left_out =
        if bars.len() > MOST_BARS { format!(" (the {MOST_BARS} most asked of {})", bars.len()) } else { String::new() };
    bars.truncate(MOST_BARS);
    bars.sort_by(|a, b| b.percent.total_cmp(&a.percent));
    charts::bars(&format!("{} by last relation{left_out}", shape.shape.name), "Hits@10, %", mean_percent(shape), &bars)
}

pub fn relation_pair(shape: &ShapeResult) -> Markup {
    let mut cells: Vec<Share> = shape.by_relation_pair.iter().map(share).collect();
    cells.sort_by_key(|cell| Reverse(cell.queries));
    let mut names = [BTreeSet::new(), BTreeSet::new()];
    for cell in &cells {
        if names.iter().zip(&cell.labels).all(|(names, name)| names.len() < MOST_HEAT_ROWS || names.contains(name)) {
            names.iter_mut().zip(&cell.labels).for_each(|(names, name)| _ = names.insert(name.clone()));
        }
    }
    let names = names.map(Vec::from_iter);
    charts::heat_map(
        &format!("{} by first and second relation: Hits@10, %", shape.shape.name),
        mean_percent(shape),
        &names,
        &cells,
    )
}

pub fn degree(results: &Results) -> Markup {
    /// A class with fewer answers is noise.
    const FEWEST_ANSWERS: usize = 30;
    let line = |mean: &SolverResult| Line {
        name: mean.solver.title().into(),
        colour: colour(mean.solver as usize),
        is_dashed: false,
        points: (0..)
            .zip(&mean.by_degree)
            .filter(|(_, it)| it.count >= FEWEST_ANSWERS)
            .map(|(at, it)| [f64::from(at), 100.0 * it.hits10])
            .collect(),
    };
    let lines: Vec<Line> = results.means.iter().map(line).collect();
    let class = |at: usize| {
        DEGREES
            .get(at + 1)
            .map_or(format!("{}+", grouped(DEGREES[at])), |next| format!("{}–{}", DEGREES[at], grouped(next - 1)))
    };
    let x = Axis::with_ticks(
        "training edges of the answer",
        (0..DEGREES.len()).map(|at| (at as f64, class(at))).collect(),
        false,
    );
    let top = lines.iter().flat_map(|line| &line.points).fold(0.0, |top, point| point[1].max(top));
    charts::lines("Accuracy by the answer's degree", &x, &Axis::covering("Hits@10, %", 0.0, top), &lines)
}

pub fn calibration(results: &Results) -> Markup {
    const TICKS: [f64; 6] = [0.003, 0.01, 0.03, 0.1, 0.3, 1.0];
    let axis = |title: &str| Axis::with_ticks(title, TICKS.map(|tick| (tick, tick.to_string())).into(), true);
    let points = results.calibration.bins.iter().filter_map(|bin| Some([bin.mean?, bin.mean? * bin.ratio?])).collect();
    let lines = [
        Line { name: "perfect".into(), colour: colour(3), is_dashed: true, points: vec![[TICKS[0]; 2], [1.0; 2]] },
        Line { name: "this model".into(), colour: colour(0), is_dashed: false, points },
    ];
    charts::lines(
        "Calibration of predicted edges",
        &axis("mean predicted probability"),
        &axis("share that is true"),
        &lines,
    )
}

/// Each figure with a name for its file.
pub fn all(results: &Results) -> Vec<(String, Markup)> {
    let mut figures = vec![
        ("training".into(), training(results)),
        ("evidence".into(), evidence(results)),
        ("degree".into(), degree(results)),
        ("calibration".into(), calibration(results)),
    ];
    figures.extend(
        crate::learning::rank::Metrics::NAMES
            .iter()
            .enumerate()
            .map(|(at, name)| (format!("solvers-{name}"), solvers(results, at))),
    );
    for (at, shape) in results.shapes.iter().enumerate() {
        let own = &shape.shape.name;
        let name = if own.len() <= 40 && own.chars().all(|c| c.is_ascii_alphanumeric()) {
            own.clone()
        } else {
            format!("shape-{}", at + 1)
        };
        figures.push((format!("last-relation-{name}"), last_relation(shape)));
        figures.extend(
            (!shape.by_relation_pair.is_empty()).then(|| (format!("relation-pair-{name}"), relation_pair(shape))),
        );
    }
    figures
}
