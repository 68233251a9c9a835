//! What training costs on this machine, from timing a few of its steps.

use std::time::{Duration, Instant};

use kgask_compute::{Device, Row};

use super::absorb::Repeat;
use super::batches::Batches;
use super::fit::Session;
use super::run::Run;
use super::tune::Trials;
use super::{TrainOptions, prepare};
use crate::base::progress::SILENT;
use crate::base::random::{Stream, rng};
use crate::graph::{EntityId, Graph, Split};
use crate::learning::embedding::Embedding;
use crate::{Error, Result};

/// What training with some options costs.
pub(crate) struct Pace {
    /// The likely length of training, with its search for settings and its validation.
    pub seconds: f64,
    /// The seconds that the CPU takes for each score of a whole row.
    pub per_score: f64,
}

pub(crate) fn pace(graph: &Graph, options: &TrainOptions) -> Result<Pace> {
    let batches = options.batches(graph, Split::Train);
    let (session, run) = prepare(graph, &batches, options, SILENT)?;
    let real = time_run(&session, run, &batches)?;
    let epochs = session.schedule(run, &batches).expected_epochs(1);
    let mut seconds = real.seconds * (1.0 + Repeat::after(&session, run, epochs).epochs as f64 / epochs.max(1) as f64);
    if let Some(trials) = Trials::new(graph, options, run).filter(|_| session.probe.is_some()) {
        seconds += Trials::USUAL_COUNT as f64 * time_run(&session, trials.first, &trials.batches)?.seconds;
    }
    if let Some(relation_prediction) = options.rival_relation_prediction().filter(|_| session.probe.is_some()) {
        seconds += time_run(&session, Run { relation_prediction, ..run }, &batches)?.seconds;
    }
    Ok(Pace { seconds, ..real })
}

fn time_run(session: &Session, run: Run, batches: &Batches) -> Result<Pace> {
    const WARM_UP_STEPS: usize = 2;
    const TIMED: Duration = Duration::from_millis(200);
    let (mut trainer, mut steps, mut start) = (session.trainer(run.dim)?, 0, Instant::now());
    while steps <= batches.count().max(WARM_UP_STEPS) {
        let timing = batches.epoch(&mut rng(0, Stream::Batches, 0), |batch, _| {
            if steps == WARM_UP_STEPS {
                trainer.take_loss()?;
                start = Instant::now();
            }
            trainer.step(batch, session.hyper(run))?;
            steps += 1;
            if steps > WARM_UP_STEPS && start.elapsed() > TIMED { Err(Error::Stopped(None)) } else { Ok(()) }
        });
        if matches!(timing, Err(Error::Stopped(_))) {
            break;
        }
        timing?;
    }
    trainer.take_loss()?;
    let epoch = start.elapsed().as_secs_f64() / (steps - WARM_UP_STEPS) as f64 * batches.count() as f64;

    let embedding = Embedding::new(session.cpu, session.graph, run.dim, trainer.averaged_weights()?);
    let per_score = time_scan(session.graph, &embedding)?;
    let schedule = session.schedule(run, batches);
    let epochs = schedule.expected_epochs(1);
    let validated = match (&session.probe, session.device) {
        (Some(probe), Device::Cpu(_)) => schedule.validations(epochs) as f64 * probe.cells() as f64,
        _ => 0.0,
    };
    Ok(Pace { seconds: epoch * epochs as f64 + per_score * validated, per_score })
}

fn time_scan(graph: &Graph, embedding: &Embedding) -> Result<f64> {
    const CANDIDATES: usize = 8192;
    const ROWS_PER_THREAD: usize = 192;
    let candidates: Vec<EntityId> = graph.entities().take(CANDIDATES).collect();
    let directed = graph.directions().next().expect("a graph has a relation");
    let rows: Vec<Row> =
        vec![embedding.row(graph, directed, candidates[0], &[]); ROWS_PER_THREAD * rayon::current_num_threads()];
    let mut scan = embedding.scan(Device::Cpu(embedding.cpu), &candidates)?;
    let start = Instant::now();
    scan.softmaxes(&rows, &vec![0.0; rows.len()], &vec![1.0; rows.len()])?;
    Ok(start.elapsed().as_secs_f64() / (rows.len() * candidates.len()) as f64)
}
