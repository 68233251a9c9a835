//! Training ComplEx-N3: batches, the loop, and the search for the regularisation.

mod batches;
mod fit;
mod options;
mod tune;

use kgask_compute::Hyper;
pub use options::{Recipe, Summary, TrainOptions};

use self::batches::Batches;
use self::fit::{Run, Session};
use crate::control::{self, Observer, Result, counted};
use crate::embedding::Embedding;
use crate::graph::{FEWEST_USEFUL, Graph, Split};
use crate::rank::Probe;

/// Ranks in each validation: enough to see a change of 0.001.
const VALIDATION_RANKS: usize = 20_000;
const NEGATIVES: usize = 2048;
/// Epochs at most when validation decides, and exactly when there is none.
const MOST_EPOCHS: usize = 300;
const UNVALIDATED_EPOCHS: usize = 50;

/// Trains on the graph's training edges, and chooses what `options` leave open on its validation edges.
pub(crate) fn train(graph: &Graph, options: &TrainOptions, observer: &dyn Observer) -> Result<(Embedding, Summary)> {
    let TrainOptions { recipe, relation_prediction, seed, .. } = *options;
    let (dim, rate, reg, negatives) = match recipe {
        Recipe::Grouped => (256, 0.2, None, NEGATIVES),
        Recipe::Paper => (500, 0.1, Some(0.01), 0),
    };
    let (dim, rate, negatives) =
        (options.dim.unwrap_or(dim), options.rate.unwrap_or(rate), options.negatives.unwrap_or(negatives));

    let probe = Some(Probe::new(graph, Split::Valid).sample(VALIDATION_RANKS, seed))
        .filter(|probe| probe.size() >= 2 * FEWEST_USEFUL);
    if probe.is_none() {
        let fewest = counted(FEWEST_USEFUL, "validation edge");
        observer.warn(format!("with fewer than {fewest}, settings are not tuned and scores are not calibrated"));
    }
    let batches = Batches::new(graph, recipe, negatives);
    let session =
        Session { graph, cpu: control::cpu()?, batches, probe, seed, averages: recipe == Recipe::Grouped, observer };
    let epochs = options.epochs.unwrap_or(if session.probe.is_some() { MOST_EPOCHS } else { UNVALIDATED_EPOCHS });
    let hyper = Hyper { rate, reg: tune::USUAL_REG, relation_prediction };
    let mut run = Run { dim, hyper, epochs, stops_early: options.epochs.is_none(), is_trial: false };
    match options.reg.or(reg) {
        Some(reg) => run.hyper.reg = reg,
        None if session.probe.is_some() => run.hyper.reg = tune::best_reg(&session, run)?,
        None => {}
    }

    observer.note(format!("training at dim {dim} with reg {}, on {} kernels", run.hyper.reg, session.cpu.name()));
    let fitted = session.fit(run)?;
    let summary = Summary {
        recipe,
        dim,
        reg: run.hyper.reg,
        rate,
        negatives,
        relation_prediction,
        missing: options.missing,
        seed,
        epochs: fitted.epoch,
        valid_mrr: fitted.mrr,
        curve: fitted.curve,
        calibrated: session.probe.is_some(),
    };
    Ok((fitted.embedding, summary))
}
