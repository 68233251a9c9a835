//! Tests of the core through its public interface.

mod answers;
mod audit;
mod brute_force;
mod calibration;
mod downloads;
mod exploring;
mod formats;
mod graph_files;
mod graphs;
mod hostile;
mod language;
mod mistakes;
mod model_file;
mod ontologies;
mod properties;
mod reading;
mod reasons;
mod resuming;
mod rows;
mod sampling;
mod solvers;
mod splitting;
mod study;
mod training;
mod updating;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex};

use kgask_core::Model;
use kgask_core::base::progress::{Event, Observer, SILENT};
use kgask_core::base::stop::Stop;
use kgask_core::graph::{Graph, GraphOptions, RawGraph, Split, Triple};
use kgask_core::input::read::Sources;
use kgask_core::learning::train::TrainOptions;
use proptest::test_runner::{Config, RngSeed};

/// Seeded, so that a failure repeats.
fn cases(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |more| more.parse().unwrap());
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_global_rejects: 20 * cases,
        ..Config::default()
    }
}

/// The edges of up to three splits, each written as `a r b; c r d`.
fn raw(splits: &[&str]) -> RawGraph {
    let mut raw = RawGraph::default();
    for (split, text) in Split::ALL.into_iter().zip(splits) {
        for row in text.split(';').map(|row| row.split_whitespace().collect::<Vec<_>>()).filter(|row| !row.is_empty()) {
            raw.add_edge(split, row[0], row[1], row[2]);
        }
    }
    raw
}

fn build(raw: RawGraph) -> Graph {
    Graph::build(raw, &GraphOptions::default(), SILENT).unwrap()
}

fn quick() -> TrainOptions {
    TrainOptions { dim: Some(16), reg: Some(0.01), epochs: Some(30), ..TrainOptions::default() }
}

fn train(graph: Graph) -> Model {
    Model::train(graph, &quick(), SILENT).unwrap()
}

fn triple(graph: &Graph, head: &str, relation: &str, tail: &str) -> Triple {
    let [head, tail] = [head, tail].map(|name| graph.find_entity(name, &[]).unwrap());
    Triple { head, relation: graph.find_relation(relation).unwrap(), tail }
}

fn pharmacology_rows() -> RawGraph {
    let file = |name: &str| format!("{}/../../examples/pharmacology/{name}", env!("CARGO_MANIFEST_DIR")).into();
    Sources { edges: vec![file("edges.tsv")], nodes: vec![file("nodes.tsv")], ..Sources::default() }
        .read(SILENT)
        .unwrap()
}

/// The example graph, with validation edges held out.
fn pharmacology() -> Graph {
    Graph::build(pharmacology_rows(), &GraphOptions { hold_out: Some(0), ..GraphOptions::default() }, SILENT).unwrap()
}

/// Keeps what a job says, and may stop it.
#[derive(Default)]
struct Heard {
    events: Mutex<Vec<Event>>,
    reports_left: AtomicUsize,
    last_stage: &'static str,
    stop: Stop,
}

impl Heard {
    fn stopping_after(reports: usize) -> Self {
        Self { reports_left: reports.into(), stop: Stop::lowered(), ..Self::default() }
    }

    fn stopping_in(last_stage: &'static str) -> Self {
        Self { last_stage, stop: Stop::lowered(), ..Self::default() }
    }

    fn warnings(&self) -> String {
        self.events
            .lock()
            .unwrap()
            .iter()
            .map(|event| if let Event::Warning(text) = event { &text[..] } else { "" })
            .collect()
    }

    fn notes(&self) -> String {
        self.events
            .lock()
            .unwrap()
            .iter()
            .map(|event| if let Event::Note(text) = event { &text[..] } else { "" })
            .collect()
    }
}

impl Observer for Heard {
    fn observe(&self, event: Event) {
        if let Event::Progress { stage, .. } = &event
            && (self.reports_left.fetch_sub(1, Ordering::Relaxed) == 1 || stage == self.last_stage)
        {
            self.stop.raise();
        }
        self.events.lock().unwrap().push(event);
    }

    fn stop(&self) -> Stop {
        self.stop.clone()
    }
}

static PHARMACOLOGY: LazyLock<Model> = LazyLock::new(|| {
    Model::train(pharmacology(), &TrainOptions { dim: Some(32), ..TrainOptions::default() }, SILENT).unwrap()
});
