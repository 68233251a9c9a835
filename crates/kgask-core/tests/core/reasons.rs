//! Path evidence, and the reasons that it gives a predicted edge.

use std::sync::LazyLock;

use kgask_core::Model;
use kgask_core::answering::solve::{Answers, Edge, Filter, RankBy, Request};
use kgask_core::base::limits::Budgets;
use kgask_core::base::progress::SILENT;
use kgask_core::graph::{Graph, GraphOptions, RawGraph, Split};
use kgask_core::learning::rank::Score;
use kgask_core::learning::train::TrainOptions;
use kgask_core::output::present;
use rand::{RngExt, SeedableRng};

use crate::{PHARMACOLOGY, pharmacology, quick, triple};

fn novel(top: usize, reasons: usize) -> Request {
    Request { top: Some(top), reasons: Some(reasons), filter: Filter::Novel, ..Request::default() }
}

fn predicted_edges(result: &Answers) -> impl Iterator<Item = &Edge> {
    result.answers.iter().flat_map(|answer| answer.proofs[0].edges()).filter(|edge| edge.grounds.is_some())
}

/// Synthetic: each drug binds two genes, and mostly treats the diseases of those. Nothing else has a pattern, and narrow
/// vectors cannot remember who binds what. `shift` moves the tails of the test edges.
fn mechanisms(shift: u32) -> Graph {
    let (mut random, mut raw) = (rand_pcg::Pcg64Mcg::seed_from_u64(3), RawGraph::default());
    for gene in 0..300 {
        raw.add_edge(Split::Train, &format!("disease{}", gene / 2), "has", &format!("gene{gene}"));
        raw.add_edge(Split::Train, &format!("gene{gene}"), "meets", &format!("gene{}", random.random_range(0..300)));
    }
    for drug in (0..400).flat_map(|drug| [drug; 2]) {
        let gene: u32 = random.random_range(0..300);
        raw.add_edge(Split::Train, &format!("drug{drug}"), "binds", &format!("gene{gene}"));
        let split = Split::ALL[[0, 0, 0, 0, 0, 0, 1, 1, 2, 2][random.random_range(0..10)]];
        let disease = (gene / 2 + if split == Split::Test { shift } else { 0 }) % 150;
        raw.add_edge(split, &format!("drug{drug}"), "treats", &format!("disease{disease}"));
    }
    Graph::build(raw, &GraphOptions { symmetric: vec!["meets".into()], hold_out: None }, SILENT).unwrap()
}

fn narrow() -> TrainOptions {
    TrainOptions { dim: Some(4), ..quick() }
}

static MECHANISMS: LazyLock<Model> = LazyLock::new(|| Model::train(mechanisms(0), &narrow(), SILENT).unwrap());

#[test]
fn paths_find_what_the_vectors_cannot_and_say_so() {
    let mrr = |score| {
        MECHANISMS
            .evaluate_links(kgask_core::learning::rank::LinkEvaluation { score, ..Default::default() }, SILENT)
            .unwrap()
            .overall
            .mrr
    };
    assert!(mrr(Score::Model) > 0.8 && mrr(Score::Raw) < 0.6, "{} {}", mrr(Score::Model), mrr(Score::Raw));
    let treats = MECHANISMS.schema().relations.into_iter().find(|relation| relation.name == "treats").unwrap();
    assert!(treats.paths[0].pattern.contains("-binds->") && treats.paths[0].pattern.contains("<-has-"), "{treats:?}");
}

#[test]
fn an_edge_under_not_has_reasons_only_if_it_is_likely_enough_to_matter() {
    let (graph, request) = (PHARMACOLOGY.graph(), Request { top: Some(999), reasons: Some(1), ..Request::default() });
    let mut negated = Vec::new();
    for protein in graph.rows(graph.find_relation("targets").unwrap().backward()) {
        let query = format!("?drug : known in_class(?drug, ?class), not targets(?drug, {:?})", graph.id(protein.head));
        for answer in PHARMACOLOGY.ask(&query, &request).unwrap().answers {
            negated.extend(answer.proofs[0].edges().into_iter().filter(|edge| edge.by_degree.is_some()).cloned());
        }
    }
    let (likely, unlikely): (Vec<Edge>, Vec<Edge>) = negated.into_iter().partition(|edge| edge.score >= 0.1);
    assert!(!likely.is_empty() && likely.iter().all(|edge| edge.grounds.is_some()));
    assert!(!unlikely.is_empty() && unlikely.iter().all(|edge| edge.grounds.is_none()));
}

#[test]
fn the_stated_terms_add_up_to_the_logit_and_every_path_exists() {
    let few = Budgets { listed_per_row: 3, listed_per_edge: 0, listed_whole: 0, ..Budgets::default() };
    let partly_listed = Model::train(pharmacology(), &TrainOptions { budgets: few, ..quick() }, SILENT).unwrap();
    let (mut weighted, mut unweighted) = (0, 0);
    for model in [&*PHARMACOLOGY, &*MECHANISMS, &partly_listed] {
        let graph = model.graph();
        for (id, relation) in graph.relations() {
            for (row, reasons) in graph.rows(id.backward()).step_by(17).take(4).zip([1, 2, 100, 100]) {
                let query = format!("?x : {}(?x, {:?})", relation.name, graph.id(row.head));
                for edge in predicted_edges(&model.ask(&query, &novel(25, reasons)).unwrap()) {
                    let grounds = edge.grounds.as_ref().unwrap();
                    let logit = grounds.base_logit
                        + grounds.other_weight
                        + grounds.reasons.iter().map(|it| it.weight).sum::<f32>();
                    let stated = (1.0 / (1.0 + (-logit).exp())).min(0.9999);
                    assert!((stated / edge.score - 1.0).abs() < 1e-3, "{stated} for {edge:?}");
                    assert!(
                        grounds.reasons.len() <= reasons && grounds.reasons.is_sorted_by(|a, b| a.weight >= b.weight)
                    );
                    assert!(grounds.nearest.is_empty() || grounds.reasons.iter().all(|reason| reason.weight == 0.0));

                    for reason in &grounds.reasons {
                        *if reason.weight > 0.0 { &mut weighted } else { &mut unweighted } += 1;
                        assert!(reason.weight >= 0.0 && reason.paths.len() == reason.count.min(3));
                        for path in &reason.paths {
                            let mut visited = vec![&edge.head.id];
                            for step in path {
                                assert!(model.is_known(
                                    triple(graph, &step.head.id, &step.relation, &step.tail.id),
                                    Split::EVERYTHING
                                ));
                                let (here, ends) = (visited[visited.len() - 1], [&step.head.id, &step.tail.id]);
                                let next = ends[usize::from(ends[0] == here)];
                                assert!(ends.contains(&here) && !visited.contains(&next), "{path:?}");
                                visited.push(next);
                            }
                            assert_eq!(visited.last(), Some(&&edge.tail.id));
                        }
                    }
                }
            }
        }
    }
    assert!(weighted > 100 && unweighted > 10, "{weighted} {unweighted}");
}

#[test]
fn no_test_edge_reaches_the_model() {
    let (model, other) = (&*MECHANISMS, Model::train(mechanisms(75), &narrow(), SILENT).unwrap());
    let graph = model.graph();
    // Moving the test edges changes how many coincide with others, and with that the rate of missing edges.
    for edge in graph.triples(Split::Test).chain(other.graph().triples(Split::Test)) {
        let [first, second] = [model, &other].map(|model| model.probability(edge));
        assert!((first / second).ln().abs() < 0.1, "{first} {second}");
    }
}

#[test]
fn a_held_out_edge_is_in_no_path_until_the_model_has_learned_it() {
    let held_out_in_paths = |model: &Model, relation: &str| {
        let graph = model.graph();
        let mut count = 0;
        for row in graph.rows(graph.find_relation(relation).unwrap().backward()) {
            let result = model.ask(&format!("?x : {relation}(?x, {:?})", graph.id(row.head)), &novel(5, 100)).unwrap();
            let reasons = predicted_edges(&result).flat_map(|edge| &edge.grounds.as_ref().unwrap().reasons);
            let steps = reasons.flat_map(|reason| reason.paths.iter().flatten());
            count += steps
                .filter(|it| !model.is_known(triple(graph, &it.head.id, &it.relation, &it.tail.id), Split::Train))
                .count();
        }
        count
    };
    assert_eq!(held_out_in_paths(&MECHANISMS, "treats"), 0);
    assert!(held_out_in_paths(&PHARMACOLOGY, "treats") > 0);
}

#[test]
fn reasons_read_as_sentences_and_a_batch_has_none() {
    let query = r#"?drug : targets(?drug, "CFTR")"#;
    let (result, mut text) = (PHARMACOLOGY.ask(query, &novel(200, 20)).unwrap(), Vec::new());
    present::answers(&mut text, "", &result).unwrap();
    let text = String::from_utf8(text).unwrap();
    assert!(text.contains("because it shares a drug class with a drug that targets CFTR (3 paths, odds × "), "{text}");
    assert!(text.contains("): tezacaftor -in_class-> CFTR modulator <-in_class- "));
    assert!(text.contains("it rests on the vectors alone; the nearest known edges: "));
    let cell = present::AnswerTable::default().rows(&result).unwrap()[0].pop();
    assert!(
        matches!(cell, Some(kgask_core::base::sheet::Cell::Text(text)) if text.starts_with("targets(tezacaftor, CFTR): because"))
    );

    let count = |answers: kgask_core::Result<Answers>| predicted_edges(&answers.unwrap()).count();
    assert!(count(PHARMACOLOGY.ask(query, &Request::default())) > 0);
    assert_eq!(
        PHARMACOLOGY.ask_each(vec![(query.into(), Default::default())], &Request::default(), count).unwrap(),
        [0]
    );
}

#[test]
fn lift_ranks_by_the_probability_over_that_of_degrees() {
    let (query, request) = (r#"?x : causes("warfarin", ?x)"#, Request { rank_by: RankBy::Lift, ..novel(20, 0) });
    let result = PHARMACOLOGY.ask(query, &request).unwrap();
    assert!(
        result.answers.is_sorted_by(|a, b| a.lift >= b.lift) && !result.answers.is_sorted_by(|a, b| a.score >= b.score)
    );
    for answer in &result.answers {
        let edge = answer.proofs[0].edges()[0];
        assert!((answer.lift.unwrap() as f32 * edge.by_degree.unwrap() / edge.score - 1.0).abs() < 1e-4);
        assert_eq!(PHARMACOLOGY.explain(query, &answer.entity.id, &request).unwrap().answers[0].rank, answer.rank);
    }
}

#[test]
fn a_list_that_only_repeats_the_degrees_says_so() {
    let (mut random, mut raw) = (rand_pcg::Pcg64Mcg::seed_from_u64(5), RawGraph::default());
    for _ in 0..4000 {
        let (head, tail) = (random.random_range(0..300), (200.0 * random.random::<f64>().powi(3)) as u32);
        raw.add_edge(Split::Train, &format!("h{head}"), "r", &format!("t{tail}"));
    }
    let graph = Graph::build(raw, &GraphOptions { hold_out: Some(0), ..GraphOptions::default() }, SILENT).unwrap();
    let model = Model::train(graph, &TrainOptions { reg: Some(0.3), ..quick() }, SILENT).unwrap();
    assert!(model.ask(r#"?x : r("h1", ?x)"#, &novel(10, 0)).unwrap().caution.unwrap().contains("degrees alone"));
    assert_eq!(PHARMACOLOGY.ask(r#"?x : targets(?x, "CFTR")"#, &novel(2, 0)).unwrap().caution, None);

    let graph = model.graph();
    let percentile = |id: &str| graph.degree_percentile(graph.entity_with_id(id).unwrap());
    assert!(percentile("t0") == 99 && percentile("t150") < 70);
}
