//! A whole experiment on one graph: split, grid search, sampled queries, the choice of solvers, and one test.

mod bootstrap;
mod choose;
mod estimate;
mod journal;
mod measure;
mod protocol;
mod results;
mod tables;

use std::time::Instant;

pub use bootstrap::Estimate;
pub use choose::Tried;
pub use journal::Folder;
pub(crate) use measure::DEGREES;
pub use protocol::{Preset, Protocol, Solver, StudyOptions};
pub use results::{Group, Results, ShapeResult, SolverResult};

use self::journal::Journal;
use crate::base::error::GraphFault;
use crate::base::files::Output;
use crate::base::progress::{Event, Observer};
use crate::base::setting::Setting;
use crate::base::stop::Stop;
use crate::base::words::{counted, duration};
use crate::experiments::sample::Sampler;
use crate::graph::{FEWEST_USEFUL, Graph, GraphOptions, RawGraph, Split};
use crate::input::audit::{self, Audit};
use crate::input::split::SplitOptions;
use crate::learning::model::Model;
use crate::learning::rank::LinkEvaluation;
use crate::learning::rank::Probe;
use crate::learning::train::{Checkpoint, TrainOptions, Trained, train};
use crate::{Error, Result};

/// Runs the study, or what an earlier run in `folder` has left of it, and writes all but the report.
pub fn run(raw: RawGraph, options: &StudyOptions, folder: &Folder, observer: &dyn Observer) -> Result<Results> {
    let (start, mut protocol) = (Instant::now(), options.protocol()?);
    let graph = prepare(raw, options, &mut protocol, observer)?;
    let audit = Audit::of(&graph);
    audit::warn(&audit.findings, observer);
    let journal = folder.journal(protocol.fixed().with(Setting::Other("the graph"), graph.fingerprint()))?;
    let (models, shapes) = (counted(protocol.grid().count(), "model"), counted(protocol.shapes.len(), "shape"));
    let left = duration(estimate::seconds_left(&graph, &protocol, &journal)?);
    observer.note(match journal.trials.len() {
        0 => format!("the study will take about {left}: {models}, then {shapes}"),
        done => {
            format!("resuming with {done} of {models} and {} of {shapes} done; about {left} left", journal.shapes.len())
        }
    });

    let mut study = Study { protocol: &protocol, folder, observer, journal, since: start };
    let outcome = study.model(graph).and_then(|model| {
        let (links, calibration) = (
            model.evaluate_links(
                LinkEvaluation {
                    split: Some(Split::Test),
                    score: protocol.link_score(),
                    device: protocol.device,
                    sample: None,
                },
                observer,
            )?,
            model.sampled_reliability(observer)?,
        );
        study.measure_shapes(&model).map(|()| (model.summary.clone(), links, calibration))
    });
    study.record()?;
    let (model, links, calibration) = outcome.map_err(|error| match error {
        Error::Stopped(_) => Error::Stopped(Some("the same command goes on from here".into())),
        other => other,
    })?;

    let Journal { trials, shapes: measured, seconds, .. } = study.journal;
    let (shapes, means, mean_of) = results::summarise(&protocol, &measured);
    let name = options.name.clone();
    let results = Results {
        format: Results::FORMAT,
        name,
        protocol,
        seconds,
        audit,
        trials,
        model,
        links,
        calibration,
        shapes,
        means,
        mean_of,
    };
    for (at, split) in ["valid", "test"].into_iter().enumerate() {
        let mut lines = measured.iter().flat_map(|shape| &shape.lines[at]);
        folder.write(&format!("queries/{split}.jsonl"), |out| {
            lines.try_for_each(|line| out.write_all(line.as_bytes()))
        })?;
    }
    tables::write(folder, &results, &measured)?;
    folder.write("results.json", |out| Ok(serde_json::to_writer_pretty(out, &results)?))?;
    Ok(results)
}

/// Splits the graph, unless the user has.
fn prepare(
    mut raw: RawGraph,
    options: &StudyOptions,
    protocol: &mut Protocol,
    observer: &dyn Observer,
) -> Result<Graph> {
    match (raw.splits.each_ref().map(Vec::is_empty), protocol.split_by) {
        ([_, true, true], Some(by)) => {
            drop(raw.split(&SplitOptions { by, seed: protocol.seed, ..SplitOptions::default() }, observer)?)
        }
        ([_, _, true], _) => {
            return Err(Error::setting(
                Setting::Valid,
                format!("give {} too, or neither to have the graph split", Setting::Test),
            ));
        }
        _ if options.by.is_some() => {
            return Err(Error::setting(
                Setting::By,
                format!("it has no use with {}, which gives the split", Setting::Test),
            ));
        }
        _ => protocol.split_by = None,
    }
    let mut graph = Graph::build(
        raw,
        &GraphOptions { symmetric: options.symmetric.clone(), hold_out: Some(protocol.seed) },
        observer,
    )?;
    // A study chooses its solvers on validation queries, so its models never learn the validation edges.
    graph.intake.held_out_itself = false;
    graph.held_out_split(Some(Split::Test))?;
    if Probe::for_validation(&graph, protocol.seed).is_none() {
        return Err(GraphFault::TooSmallToStudy { validation_edges: FEWEST_USEFUL }.into());
    }
    Sampler::check(&graph, &protocol.shapes)?;
    Ok(graph)
}

struct Study<'a> {
    protocol: &'a Protocol,
    folder: &'a Folder,
    observer: &'a dyn Observer,
    journal: Journal,
    /// When the journal's time was last brought up to date.
    since: Instant,
}

impl Study<'_> {
    fn record(&mut self) -> Result<()> {
        self.journal.seconds += std::mem::replace(&mut self.since, Instant::now()).elapsed().as_secs_f64();
        self.folder.record(&self.journal)
    }

    /// The first of the best trials so far.
    fn best_trial(&self) -> usize {
        let trials = &self.journal.trials;
        (0..trials.len()).fold(0, |best, at| if trials[at].valid_mrr > trials[best].valid_mrr { at } else { best })
    }

    /// A finished trial comes back from its checkpoint at once.
    fn trial(&self, graph: &Graph, at: usize, options: &TrainOptions) -> Result<Trained> {
        let checkpoint = Some(Checkpoint { path: self.folder.checkpoint(at), resume: true, keep: true });
        let observer =
            Renamed { stage: format!("model {} of {}", at + 1, self.protocol.grid().count()), to: self.observer };
        train(graph, &TrainOptions { checkpoint, ..options.clone() }, &observer)?.whole()
    }

    /// Searches the grid, and saves the best model.
    fn model(&mut self, graph: Graph) -> Result<Model> {
        let (grid, path): (Vec<_>, _) = (self.protocol.grid().collect(), self.folder.path("model.kgask"));
        for (at, options) in grid.iter().enumerate().skip(self.journal.trials.len()) {
            let summary = self.trial(&graph, at, options)?.summary;
            let (dim, reg, mrr, epoch) = (summary.dim, summary.reg, summary.valid_mrr.unwrap_or(0.0), summary.epochs);
            self.observer.note(format!("dim {dim}, reg {reg}: validation MRR {mrr:.4} at epoch {epoch}"));
            self.journal.trials.push(summary);
            self.record()?;
            (0..=at)
                .filter(|&other| other != self.best_trial())
                .for_each(|other| _ = std::fs::remove_file(self.folder.checkpoint(other)));
        }
        let best = self.best_trial();
        let is_best = |model: &Model| {
            model.summary == self.journal.trials[best] && model.graph.fingerprint() == graph.fingerprint()
        };
        let model = match Model::load(&path).ok().filter(is_best) {
            Some(model) => model,
            None => {
                let (output, trained) = (Output::for_model(&path)?, self.trial(&graph, best, &grid[best])?);
                let model = Model::assemble(graph, trained, grid[best].budgets, self.observer)?;
                model.save(&output).map(|()| model)?
            }
        };
        _ = std::fs::remove_file(self.folder.checkpoint(best));
        Ok(model)
    }

    fn measure_shapes(&mut self, model: &Model) -> Result<()> {
        for shape in self.protocol.shapes.iter().skip(self.journal.shapes.len()) {
            let measured = Stop::catch(|| measure::measure(model, self.protocol, shape, self.observer))?;
            let means = measured.runs.iter().map(|run| {
                format!("{} {:.3}", run.solver.title(), self.protocol.mean(run.outcomes.iter().map(|it| &it[0])).mrr)
            });
            match measured.tried.is_empty() {
                true => self
                    .observer
                    .warn(format!("{} is left out: it has no queries, or no solver can take them", shape.name)),
                false => {
                    self.observer.note(format!("{}: test MRR {}", shape.name, means.collect::<Vec<_>>().join(", ")))
                }
            }
            self.journal.shapes.push(measured);
            self.record()?;
        }
        Ok(())
    }
}

/// Passes on a step's warnings, and its progress under another name.
struct Renamed<'a> {
    stage: String,
    to: &'a dyn Observer,
}

impl Observer for Renamed<'_> {
    fn observe(&self, event: Event) {
        match event {
            Event::Progress { done, .. } => self.to.observe(Event::Progress { stage: self.stage.clone(), done }),
            Event::Warning(_) => self.to.observe(event),
            Event::Note(_) | Event::Epoch { .. } => {}
        }
    }

    fn stop(&self) -> Stop {
        self.to.stop()
    }
}
