//! Training, and link prediction with what it gives.

use kgask_core::answering::solve::Request;
use kgask_core::base::progress::SILENT;
use kgask_core::graph::{Graph, GraphOptions, RawGraph, Split};
use kgask_core::learning::embedding::Embedding;
use kgask_core::learning::rank::{LinkEvaluation, Sampled, Score, link_metrics};
use kgask_core::learning::train::{Effort, Recipe, TrainOptions};
use kgask_core::{Error, Model};
use rand::{RngExt, SeedableRng};

use crate::{Heard, PHARMACOLOGY, build, pharmacology, quick, raw, train};

#[test]
fn both_recipes_and_their_options_learn() {
    let variants = [
        quick(),
        TrainOptions { recipe: Recipe::Paper, ..quick() },
        TrainOptions { negatives: Some(20), ..quick() },
        TrainOptions { relation_prediction: Some(1.0), ..quick() },
    ];
    for options in variants {
        let mrr = Model::train(pharmacology(), &options, SILENT)
            .unwrap()
            .evaluate_links(Default::default(), SILENT)
            .unwrap()
            .overall
            .mrr;
        assert!(mrr > 0.55, "{options:?} reach {mrr}");
    }
}

#[test]
fn an_effort_sets_what_the_options_leave_open() {
    let run = |options: TrainOptions| {
        let heard = Heard::default();
        let summary = Model::train(pharmacology(), &options, &heard).unwrap().summary().clone();
        assert!(heard.notes().starts_with("on this machine, the whole run should take about "));
        assert!(summary.valid_mrr.unwrap() > 0.55);
        (summary, heard.notes())
    };
    let (summary, notes) = run(TrainOptions { effort: Effort::Quick, ..TrainOptions::default() });
    assert_eq!((summary.effort, summary.dim), (Effort::Quick, 96));
    assert!(notes.contains("trial with reg") && !notes.contains("relation prediction"));

    let thorough = TrainOptions { effort: Effort::Thorough, ..quick() };
    let (summary, notes) = run(thorough.clone());
    assert_eq!((summary.dim, summary.reg, summary.negatives), (16, 0.01, 8192));
    assert!(notes.contains("trial with reg 0.01 and relation prediction 4"));
    let [with, without] =
        [4.0, 0.0].map(|it| run(TrainOptions { relation_prediction: Some(it), ..thorough.clone() }).0);
    assert_eq!(summary, if with.valid_mrr > without.valid_mrr { with } else { without });
    let (summary, notes) = run(TrainOptions { relation_prediction: Some(0.5), ..thorough });
    assert!(summary.relation_prediction == 0.5 && !notes.contains("trial"));
}

#[test]
fn an_endless_run_is_estimated_at_once() {
    let heard = Heard::stopping_after(1);
    let stopped = Model::train(pharmacology(), &TrainOptions { epochs: Some(usize::MAX), ..quick() }, &heard);
    assert!(matches!(stopped, Err(Error::Stopped(_))) && heard.notes().contains(" hours"));
}

#[test]
fn a_sample_of_the_triples_has_an_interval_around_the_mrr_of_all() {
    // Synthetic: entities link within groups of 20, and one of the two relations is symmetric.
    let (mut random, mut edges) = (rand_pcg::Pcg64Mcg::seed_from_u64(0), RawGraph::default());
    for (head, tail) in (0..1000).flat_map(|head| (head / 20 * 20..head).map(move |tail| (head, tail))) {
        let split = if random.random_bool(0.7) { Split::Train } else { Split::Test };
        if random.random_bool(0.5) {
            edges.add_edge(split, &format!("e{head}"), ["r", "s"][head % 2], &format!("e{tail}"));
        }
    }
    let graph = Graph::build(edges, &GraphOptions { symmetric: vec!["s".into()], hold_out: None }, SILENT).unwrap();
    let model = train(graph);
    let evaluate = |sample| model.evaluate_links(LinkEvaluation { sample, ..Default::default() }, SILENT);
    let all = evaluate(None).unwrap().overall;
    let mut margins = Vec::new();
    for size in [200, all.count * 9 / 10] {
        let some = evaluate(Some(size)).unwrap();
        let Sampled { of, mrr_interval: [low, high] } = some.sampled.unwrap();
        assert_eq!((some.overall.count, of), (size, all.count));
        assert!((low..=high).contains(&all.mrr), "{low} to {high} misses {}", all.mrr);
        margins.push(high - low);
    }
    assert!((0.02..0.14).contains(&margins[0]) && margins[1] < margins[0] / 5.0, "{margins:?}");
    assert!(evaluate(Some(all.count)).unwrap().sampled.is_none());
    assert!(evaluate(Some(5)).unwrap_err().to_string().contains("at least 100"));
}

#[test]
fn with_no_options_training_stops_by_itself_and_keeps_its_best_epoch() {
    let summary = PHARMACOLOGY.summary();
    let best = summary.curve.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    assert_eq!((summary.epochs, summary.valid_mrr), (best.0, Some(best.1)));
    assert!(summary.calibrated && summary.curve.last().unwrap().0 < 300);
    assert!(
        (PHARMACOLOGY
            .evaluate_links(LinkEvaluation { score: Score::Raw, ..Default::default() }, SILENT)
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
    let metrics =
        train(build(raw(&["a r b", "", "z r a; z r b; a r a"]))).evaluate_links(Default::default(), SILENT).unwrap();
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
