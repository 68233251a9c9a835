//! Training, and link prediction with what it gives.

use kgask_core::control::SILENT;
use kgask_core::embedding::Embedding;
use kgask_core::graph::{RawGraph, Split};
use kgask_core::rank::link_metrics;
use kgask_core::solve::Request;
use kgask_core::train::{Recipe, TrainOptions};
use kgask_core::{Error, Model};
use rand::{Rng, SeedableRng};

use crate::{PHARMACOLOGY, build, pharmacology, quick, raw, train};

#[test]
fn both_recipes_and_their_options_learn() {
    let variants = [
        quick(),
        TrainOptions { recipe: Recipe::Paper, ..quick() },
        TrainOptions { negatives: Some(20), ..quick() },
        TrainOptions { relation_prediction: 1.0, ..quick() },
    ];
    for options in variants {
        let mrr = Model::train(pharmacology(), &options, SILENT)
            .unwrap()
            .evaluate_links(None, Default::default(), Default::default(), SILENT)
            .unwrap()
            .overall
            .mrr;
        assert!(mrr > 0.55, "{options:?} reach {mrr}");
    }
}

#[test]
fn with_no_options_training_stops_by_itself_and_keeps_its_best_epoch() {
    let summary = PHARMACOLOGY.summary();
    let best = summary.curve.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    assert_eq!((summary.epochs, summary.valid_mrr), (best.0, Some(best.1)));
    assert!(summary.calibrated && summary.curve.last().unwrap().0 < 300);
    assert!(
        (PHARMACOLOGY
            .evaluate_links(None, kgask_core::rank::Score::Raw, Default::default(), SILENT)
            .unwrap()
            .overall
            .mrr
            - best.1)
            .abs()
            < 1e-9
    );
}

#[test]
fn each_relation_keeps_its_own_tail_in_both_directions() {
    // This recipe's softmax runs over all entities, so only the vectors can tell the tails apart.
    let options = TrainOptions { recipe: Recipe::Paper, epochs: Some(100), ..quick() };
    let model = Model::train(build(raw(&["a r0 b; a r1 c; a r2 d"])), &options, SILENT).unwrap();
    let (graph, embedding) = (model.graph(), model.embedding());
    let best = |from: &str, directed| {
        let all: Vec<_> = graph.entities().collect();
        let scores = embedding.scores(graph.entity_with_id(from).unwrap(), embedding.relation(directed), &all);
        graph.id(all.into_iter().max_by(|a, b| scores[a.index()].total_cmp(&scores[b.index()])).unwrap())
    };
    for ((relation, _), tail) in graph.relations().zip(["b", "c", "d"]) {
        assert_eq!([best("a", relation.forward()), best(tail, relation.backward())], [tail, "a"]);
    }
    assert!(!model.summary().calibrated);
}

#[test]
fn the_smallest_graphs_work() {
    for (edges, answer) in [("a r b", "b"), ("a r a", "a"), ("a r b; b r a", "b")] {
        let model = Model::train(build(raw(&[edges])), &TrainOptions::default(), SILENT).unwrap();
        assert_eq!(model.ask(r#"?x : r("a", ?x)"#, &Request::default()).unwrap().answers[0].entity.id, answer);
    }
}

#[test]
fn triples_with_unseen_entities_are_skipped_and_counted() {
    let metrics = train(build(raw(&["a r b", "", "z r a; z r b; a r a"])))
        .evaluate_links(None, Default::default(), Default::default(), SILENT)
        .unwrap();
    assert_eq!((metrics.unseen_entities, metrics.skipped, metrics.overall.count), (1, 2, 1));
}

#[test]
fn equal_scores_rank_at_chance() {
    let ring = |step: usize| (0..100).map(|at| format!("e{at} r e{};", (at + step) % 100)).collect::<String>();
    let graph = build(raw(&[&ring(1), "", &ring(2)]));
    let weights = kgask_compute::Weights { entities: vec![0; 400], relations: vec![0.0; 16] };
    let metrics = link_metrics(
        &graph,
        &Embedding::new(Default::default(), &graph, 4, weights),
        Split::Test,
        kgask_compute::Device::Cpu(Default::default()),
        SILENT,
    )
    .unwrap()
    .overall;
    // Each answer ties with the 97 entities that are neither the head nor a known tail.
    assert!((metrics.mrr - 1.0 / 49.5).abs() < 1e-9 && metrics.hits10 == 0.0);
}

#[test]
fn divergence_is_an_error() {
    for epochs in [1, 5] {
        let options = TrainOptions { rate: Some(1e30), epochs: Some(epochs), ..quick() };
        assert!(matches!(Model::train(pharmacology(), &options, SILENT), Err(Error::Diverged { .. })));
    }
}

#[test]
fn probabilities_keep_their_promise_on_a_synthetic_graph() {
    let (mut random, mut raw) = (rand_pcg::Pcg64Mcg::seed_from_u64(4), RawGraph::default());
    for (head, tail) in (0..300).flat_map(|head| (0..300).map(move |tail| (head, tail))) {
        let logit = 3.0 * (f64::from(head) * 0.1 - f64::from(tail) * 0.17).cos() - 3.0;
        if random.random_bool(1.0 / (1.0 + (-logit).exp())) {
            let split = Split::ALL[[0, 0, 0, 0, 0, 0, 0, 1, 2, 2][random.random_range(0..10)]];
            raw.add_edge(split, &format!("h{head}"), "r", &format!("t{tail}"));
        }
    }
    let bins = Model::train(build(raw), &TrainOptions { reg: None, ..quick() }, SILENT)
        .unwrap()
        .reliability(SILENT)
        .unwrap()
        .bins;
    let full: Vec<f64> = bins.iter().filter(|bin| bin.promised > 100.0).filter_map(|bin| bin.ratio).collect();
    assert!(full.len() >= 3 && full.iter().all(|ratio| (0.75..1.3).contains(ratio)), "{bins:?}");
}
