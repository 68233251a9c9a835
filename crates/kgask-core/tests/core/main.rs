//! Tests of the core through its public interface.

mod answers;
mod audit;
mod brute_force;
mod formats;
mod graphs;
mod language;
mod model_file;
mod reading;
mod solvers;
mod training;

use std::sync::LazyLock;

use kgask_core::Model;
use kgask_core::control::SILENT;
use kgask_core::graph::{Graph, GraphOptions, RawGraph, Split, Triple};
use kgask_core::read::Sources;
use kgask_core::train::TrainOptions;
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

/// The example graph, with validation edges held out.
fn pharmacology() -> Graph {
    let file = |name: &str| format!("{}/../../examples/pharmacology/{name}", env!("CARGO_MANIFEST_DIR")).into();
    let raw = Sources { edges: vec![file("edges.tsv")], nodes: vec![file("nodes.tsv")], ..Sources::default() }
        .read(SILENT)
        .unwrap();
    Graph::build(raw, &GraphOptions { hold_out: Some(0), ..GraphOptions::default() }, SILENT).unwrap()
}

static PHARMACOLOGY: LazyLock<Model> = LazyLock::new(|| {
    Model::train(pharmacology(), &TrainOptions { dim: Some(32), ..TrainOptions::default() }, SILENT).unwrap()
});
