//! Whether the probabilities that a user sees keep their promise, on synthetic graphs whose missing edges are known.

use std::collections::HashSet;

use kgask_core::Model;
use kgask_core::base::progress::SILENT;
use kgask_core::graph::{Graph, GraphOptions, RawGraph, Split};
use kgask_core::learning::train::TrainOptions;
use rand::{RngExt, SeedableRng};

use crate::{PHARMACOLOGY, pharmacology, quick};

type Edge = [String; 3];

/// Two relations of 200 by 200 entities, with a fifth of their edges hidden. `split` places each of the others.
fn with_a_fifth_hidden(mut split: impl FnMut(&str, f64) -> Split) -> (Model, HashSet<Edge>) {
    let (mut random, mut raw, mut hidden) = (rand_pcg::Pcg64Mcg::seed_from_u64(4), RawGraph::default(), HashSet::new());
    for (relation, pitch) in [("r", 0.17), ("s", 0.29)] {
        for (head, tail) in (0..200).flat_map(|head| (0..200).map(move |tail| (head, tail))) {
            let logit = 4.0 * (f64::from(head) * 0.1 - f64::from(tail) * pitch).cos() - 3.0;
            if random.random_bool(1.0 / (1.0 + (-logit).exp())) {
                let edge = [format!("h{head}"), relation.into(), format!("{relation}{tail}")];
                if random.random_bool(0.2) {
                    hidden.insert(edge);
                } else {
                    raw.add_edge(split(relation, random.random()), &edge[0], relation, &edge[2]);
                }
            }
        }
    }
    let graph = Graph::build(raw, &GraphOptions { hold_out: Some(0), ..GraphOptions::default() }, SILENT).unwrap();
    (Model::train(graph, &TrainOptions { reg: Some(0.05), ..quick() }, SILENT).unwrap(), hidden)
}

/// Hidden edges found over those promised, for one relation.
fn kept_promise(model: &Model, hidden: &HashSet<Edge>, relation: &str) -> f64 {
    let (mut found, mut promised) = (0.0, 0.0);
    for edge in model.predicted_edges(&[relation.into()], 0.01).unwrap() {
        found += f64::from(hidden.contains(&[edge.head, edge.relation, edge.tail].map(String::from)));
        promised += f64::from(edge.score);
    }
    found / promised
}

#[test]
fn edges_that_were_held_out_do_not_count_as_missing() {
    let splits: [fn(&str, f64) -> Split; 3] = [
        |_, _| Split::Train,
        |_, draw| if draw < 0.15 { Split::Valid } else { Split::Train },
        |_, draw| Split::ALL[usize::from(draw < 0.25) + usize::from(draw < 0.1)],
    ];
    for split in splits {
        let (model, hidden) = with_a_fifth_hidden(split);
        let ratio = kept_promise(&model, &hidden, "r");
        assert!((0.87..1.3).contains(&ratio), "{ratio}");
    }
}

#[test]
fn a_relation_with_no_validation_edge_keeps_its_promise_too() {
    let (model, hidden) =
        with_a_fifth_hidden(|relation, draw| if relation == "r" && draw < 0.1 { Split::Valid } else { Split::Train });
    for relation in ["r", "s"] {
        let ratio = kept_promise(&model, &hidden, relation);
        assert!((0.77..1.3).contains(&ratio), "{relation}: {ratio}");
    }
}

#[test]
fn with_nothing_missing_nothing_is_predicted_though_the_model_can_be_tested() {
    let model = Model::train(pharmacology(), &TrainOptions { missing: Some(0.0), ..quick() }, SILENT).unwrap();
    assert_eq!(model.predicted_edges(&[], 0.0).unwrap().count(), 0);
    assert!(model.evaluate_links(Default::default(), SILENT).unwrap().overall.mrr > 0.55);
}

#[test]
fn a_run_that_is_cut_short_promises_about_as_many_edges_as_a_whole_one() {
    let promised = |model: &Model| model.predicted_edges(&[], 0.01).unwrap().map(|edge| edge.score).sum::<f32>();
    let options = TrainOptions { dim: Some(20), reg: Some(0.03), epochs: Some(4), ..TrainOptions::default() };
    let ratio = promised(&Model::train(pharmacology(), &options, SILENT).unwrap()) / promised(&PHARMACOLOGY);
    assert!((0.6..1.6).contains(&ratio), "{ratio}");
}

#[test]
fn edges_that_kgask_held_out_inform_its_answers_but_not_their_own_test() {
    let (graph, embedding) = (PHARMACOLOGY.graph(), PHARMACOLOGY.embedding());
    let mean_score =
        |split| graph.triples(split).map(|edge| embedding.score(edge)).sum::<f32>() / graph.edge_count(split) as f32;
    assert!(mean_score(Split::Valid) > 0.9 * mean_score(Split::Train));
    // Edges that were learned rank first almost always.
    assert!(PHARMACOLOGY.evaluate_links(Default::default(), SILENT).unwrap().overall.mrr < 0.85);
}
