//! From a graph to a model, and to a model file that an interruption cannot lose.

use std::path::{Path, PathBuf};

use super::{Maker, Model, estimate};
use crate::base::files::Output;
use crate::base::limits::Budgets;
use crate::base::progress::{Event, Observer};
use crate::base::setting::Setting;
use crate::base::words::duration;
use crate::graph::{Graph, Split};
use crate::input::audit;
use crate::learning::train::{self, Checkpoint, TrainOptions, Trained};
use crate::{Error, Result};

/// Where training puts its model and its checkpoint.
pub struct Destination {
    output: Output,
    checkpoint: Checkpoint,
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

impl Destination {
    /// Checks that a model can be written. A `checkpoint` that is named is kept; by default it lies beside the model
    /// until that is written.
    pub fn new(model: &Path, checkpoint: Option<&Path>, resume: bool) -> Result<Self> {
        let path = checkpoint.map_or_else(|| with_suffix(model, ".checkpoint"), Path::to_owned);
        if std::path::absolute(&path).ok() == std::path::absolute(model).ok() {
            return Err(Error::setting(Setting::Checkpoint, format!("it must be another file than {}", Setting::Out)));
        }
        Ok(Self {
            output: Output::for_model(model)?,
            checkpoint: Checkpoint { path, resume, keep: checkpoint.is_some() },
        })
    }
}

fn train_audited(graph: &Graph, options: &TrainOptions, observer: &dyn Observer) -> Result<Trained> {
    options.check()?;
    audit::warn(&audit::findings(graph), observer);
    let expected = duration(estimate::seconds(graph, options)?);
    observer.note(format!("on this machine, the whole run should take about {expected}"));
    train::train(graph, options, observer)
}

impl Model {
    /// Trains on the graph's training edges, and tunes and calibrates on its validation edges.
    pub fn train(graph: Graph, options: &TrainOptions, observer: &dyn Observer) -> Result<Self> {
        let trained = train_audited(&graph, options, observer)?.whole()?;
        Self::assemble(graph, trained, options.budgets, observer)
    }

    /// Like [`Model::train`], with checkpoints, and saves the model.
    ///
    /// When it is asked to stop while it trains, it saves the best model so far before it returns [`Error::Stopped`]. That one never
    /// replaces a file: it goes beside it.
    pub fn train_to(to: &Destination, graph: Graph, options: &TrainOptions, observer: &dyn Observer) -> Result<Self> {
        let Destination { output, checkpoint } = to;
        if checkpoint.resume && !checkpoint.path.exists() {
            observer.note(format!("starting anew: there is no {}", checkpoint.path.display()));
        }
        let options = TrainOptions { checkpoint: Some(checkpoint.clone()), ..options.clone() };
        let trained = train_audited(&graph, &options, observer)?;
        if !trained.interrupted {
            let model = Self::assemble(graph, trained, options.budgets, observer).map_err(|error| match error {
                Error::Stopped(_) => Error::Stopped(Some(format!(
                    "training had ended; {} goes on from there",
                    Setting::Resume.set_to(true)
                ))),
                other => other,
            })?;
            model.save(output)?;
            if !checkpoint.keep {
                _ = std::fs::remove_file(&checkpoint.path);
            }
            return Ok(model);
        }
        observer.warn("interrupted; calibrating the best weights so far, which a second interruption skips".into());
        let epochs = trained.summary.epochs;
        // A closure is an observer that never asks to stop, so the first interruption does not end this step too.
        let model = Self::assemble(graph, trained, options.budgets, &|event: Event| observer.observe(event))?;
        let path = with_suffix(output.path(), if output.path().exists() { ".partial" } else { "" });
        model.save(&Output::for_model(&path)?)?;
        let kept = format!(
            "{} has the best model so far, from epoch {epochs}; {} goes on",
            path.display(),
            Setting::Resume.set_to(true)
        );
        Err(Error::Stopped(Some(kept)))
    }

    /// Calibrates and indexes trained weights.
    pub(crate) fn assemble(graph: Graph, trained: Trained, budgets: Budgets, observer: &dyn Observer) -> Result<Self> {
        let Trained { embedding, absorbed, summary, device, .. } = trained;
        let maker = Maker { graph: &graph, summary: &summary, device, budgets, observer };
        let (fits, unindexed) = maker.fit(embedding.clone())?;
        let (predictor, before) = match absorbed {
            None => (maker.index(&fits, unindexed)?, None),
            Some(absorbed) => {
                drop(unindexed);
                (maker.apply(&fits, absorbed, Split::Valid)?, Some(embedding))
            }
        };
        Ok(Self::new(graph, summary, fits, predictor, before))
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::base::limits::Sampling;
    use crate::base::progress::SILENT;
    use crate::graph::{GraphOptions, RawGraph, RelationId};
    use crate::learning::model::shortlist::quotas;

    /// Synthetic: groups of 20 entities, in which a third of the pairs are linked.
    fn graph() -> Graph {
        let (mut random, mut raw) = (crate::base::random::Rng::seed_from_u64(0), RawGraph::default());
        for (head, tail) in (0..3000).flat_map(|head| (0..20).map(move |member| (head, head / 20 * 20 + member))) {
            if random.random_bool(1.0 / 3.0) {
                raw.add_edge(Split::Train, &format!("h{head}"), "r", &format!("t{tail}"));
            }
        }
        raw.split(&Default::default(), SILENT).unwrap();
        Graph::build(raw, &GraphOptions::default(), SILENT).unwrap()
    }

    #[test]
    fn a_model_that_has_learned_nothing_lists_no_more_than_its_budget() {
        // All degrees are equal and all scores are 0, so no threshold parts the pairs.
        let mut raw = RawGraph::default();
        for (head, step) in (0..1000).flat_map(|head| (0..5).map(move |step| (head, step))) {
            raw.add_edge(Split::Train, &format!("h{head}"), "r", &format!("t{}", (head + step) % 1000));
        }
        let graph = Graph::build(raw, &GraphOptions { hold_out: None, ..GraphOptions::default() }, SILENT).unwrap();
        let options = TrainOptions { dim: Some(8), reg: Some(0.03), epochs: Some(1), ..TrainOptions::default() };
        let mut trained = train::train(&graph, &options, SILENT).unwrap();
        trained.embedding.relations = vec![0.0; trained.embedding.relations.len()].into();

        let model = Model::assemble(graph, trained, options.budgets, SILENT).unwrap();
        let quota = quotas(&model.graph, options.budgets)[0].unwrap();
        let best_of_rows = options.budgets.listed_per_row * model.graph.entity_count();
        let pairs = model.predictor.index.entries(RelationId(0)) / 2;
        assert!(pairs <= 2 * quota + best_of_rows, "{pairs} pairs for a quota of {quota}");
    }

    #[test]
    fn probabilities_keep_their_promise_when_kinds_are_sampled() {
        let options = TrainOptions { dim: Some(32), reg: Some(0.03), epochs: Some(10), ..TrainOptions::default() };
        for sampling in [Sampling::default(), Sampling { above: 1000, size: 600 }] {
            let options = TrainOptions { budgets: Budgets { sampling, ..Budgets::default() }, ..options.clone() };
            let model = Model::train(graph(), &options, SILENT).unwrap();
            let bins = model.reliability(SILENT).unwrap().bins;
            let (found, promised) =
                bins.iter().fold((0.0, 0.0), |sum, bin| (sum.0 + bin.found as f64, sum.1 + bin.promised));
            assert!(found > 2000.0 && (found / promised - 1.0).abs() < 0.15, "{bins:?}");
        }
    }
}
