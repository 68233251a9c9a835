//! Updates, what-if questions, and training from an earlier model.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use kgask_core::Model;
use kgask_core::answering::solve::{Answers, Filter, Request};
use kgask_core::base::files::Output;
use kgask_core::base::limits::Budgets;
use kgask_core::base::progress::SILENT;
use kgask_core::graph::{Change, Graph, GraphOptions, RawGraph, Split};
use kgask_core::input::read::{EdgeOptions, Input};
use kgask_core::learning::model::UpdateReport;
use kgask_core::learning::train::TrainOptions;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};

use crate::brute_force::{Truths, VARIABLES};
use crate::solvers::{SMALL, budgets, check_exact, formulas, t_norms, trees, unless_mistaken};
use crate::{Heard, PHARMACOLOGY, cases, pharmacology_rows, quick, train, triple};

const LARGE: u32 = 60;
const JAK_INHIBITOR: &str = "new drug\ttargets\tJAK1\nnew drug\ttargets\tJAK2\nnew drug\ttargets\tJAK3\n";

type Edges = BTreeMap<[String; 3], Split>;

/// With a declared kind for each entity: r2 leads to the last two, which are rare.
fn rows(edges: &Edges, entities: u32) -> RawGraph {
    let mut raw = RawGraph::default();
    for ([head, relation, tail], &split) in edges {
        raw.add_edge(split, head, relation, tail);
        for id in [head, tail] {
            raw.node(id).add_kind(if id[1..4].parse::<u32>().unwrap() >= entities - 2 { "rare" } else { "common" });
        }
    }
    raw
}

fn trained(edges: &Edges, entities: u32, budgets: Budgets) -> Model {
    let options = GraphOptions { symmetric: vec!["r1".into()], hold_out: None };
    let graph = Graph::build(rows(edges, entities), &options, SILENT).unwrap();
    Model::train(graph, &TrainOptions { budgets, ..quick() }, SILENT).unwrap()
}

/// A model that has come to some edges by two updates, and one that was trained on those.
struct Pairing {
    updated: Truths,
    retrained: Model,
}

/// The first model lacks one entity and some edges, holds others out, and has some that go, with an entity of their own.
fn pairing(seed: u64, entities: u32, edges: usize) -> Pairing {
    let (mut random, common) = (rand_pcg::Pcg64Mcg::seed_from_u64(seed), entities - 2);
    let edge = |head: u32, relation: &str, tail: u32| [format!("e{head:03}"), relation.into(), format!("e{tail:03}")];
    let mut random_edge = |at: usize| {
        let [head, tail] = [(); 2].map(|()| random.random_range(0..common));
        if at % 3 == 1 { edge(head.min(tail), "r1", head.max(tail)) } else { edge(head, "r0", tail) }
    };
    let mut last: Edges = (0..edges).map(|at| (random_edge(at), Split::ALL[usize::from(at % 4 == 3)])).collect();
    last.extend((0..common).map(|at| (edge(at, "r0", at / 2), Split::Train)));
    last.extend((0..common / 2).map(|at| (edge(at, "r2", common + at % 2), Split::Train)));
    last.insert(edge(0, "r1", 1), Split::Train);

    let (newcomer, mut first, mut added) = (format!("e{:03}", 2 + seed % 5), last.clone(), Edges::new());
    for (at, (own, split)) in last.iter_mut().enumerate() {
        if own.contains(&newcomer) || at % 23 == 5 && own[0] != "e000" {
            first.remove(own);
            first.extend((at % 2 == 0 && !own.contains(&newcomer)).then(|| (own.clone(), Split::Valid)));
            *split = Split::Train;
            added.insert(own.clone(), Split::Train);
        }
    }
    let mut removed: Edges = (0..4).map(|at| (random_edge(at), Split::ALL[at % 2])).collect();
    removed.retain(|own, _| !last.contains_key(own) && !own.contains(&newcomer));
    removed.insert(["e001, leaving".into(), "r0".into(), "e000".into()], Split::Train);
    first.extend(removed.clone());

    let (mut model, budgets) = (trained(&first, entities, budgets(seed as usize % 4)), Budgets::default());
    for half in 0..2 {
        let part = |all: &Edges| {
            rows(&all.keys().skip(half).step_by(2).map(|own| (own.clone(), Split::Train)).collect(), entities)
        };
        model = model.update(&Change { add: part(&added), remove: part(&removed) }, SILENT).unwrap().0;
    }
    Pairing { updated: Truths::new(reopened(&model)), retrained: trained(&last, entities, budgets) }
}

fn reopened(model: &Model) -> Model {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    model.save(&Output::for_model(&path).unwrap()).unwrap();
    Model::load(&path).unwrap()
}

static SMALL_PAIRINGS: LazyLock<Vec<Pairing>> =
    LazyLock::new(|| (0..12).map(|seed| pairing(seed, SMALL, 10 + 3 * seed as usize)).collect());
static LARGE_PAIRINGS: LazyLock<Vec<Pairing>> =
    LazyLock::new(|| (0..4).map(|seed| pairing(seed, LARGE, 300)).collect());

proptest! {
    #![proptest_config(cases(250))]

    #[test]
    fn an_updated_model_knows_what_a_retrained_one_does_and_is_exact(
        at in 0..12_usize, formula in formulas(SMALL, VARIABLES), t_norm in t_norms(),
    ) {
        let Pairing { updated, retrained } = &SMALL_PAIRINGS[at];
        check_exact(updated, &formula, t_norm)?;
        let known = |model: &Model| {
            let rows = unless_mistaken(model.select(&formula.text(), &Request::default()))?;
            Ok::<_, TestCaseError>(serde_json::json!(rows)["rows"].take())
        };
        prop_assert_eq!(known(&updated.model)?, known(retrained)?);
    }

    #[test]
    fn a_larger_updated_model_is_exact_too(at in 0..4_usize, formula in trees(LARGE), t_norm in t_norms()) {
        check_exact(&LARGE_PAIRINGS[at].updated, &formula, t_norm)?;
    }
}

#[test]
fn an_updated_graph_has_the_splits_and_ranges_of_a_new_one() {
    for Pairing { updated, retrained } in SMALL_PAIRINGS.iter().chain(&*LARGE_PAIRINGS) {
        let (found, wanted) = (updated.model.graph(), retrained.graph());
        assert!(Split::ALL.into_iter().all(|split| found.triples(split).eq(wanted.triples(split))));
        assert!(wanted.directions().all(|directed| found.range(directed) == wanted.range(directed)));
        assert_eq!(updated.model.summary().updates.len(), 2);
    }
}

fn read(table: &str) -> RawGraph {
    let mut raw = RawGraph::default();
    if !table.is_empty() {
        let input = Input::new("edges.tsv", table.as_bytes()).unwrap();
        raw.read_edges(input, Split::Train, &EdgeOptions::default(), SILENT).unwrap();
    }
    raw
}

fn update(model: &Model, add: &str, remove: &str) -> kgask_core::Result<(Model, UpdateReport)> {
    model.update(&Change { add: read(add), remove: read(remove) }, SILENT)
}

fn novel(model: &Model, query: &str) -> Answers {
    model.ask(query, &Request { filter: Filter::Novel, reasons: Some(50), ..Request::default() }).unwrap()
}

#[test]
fn a_new_drug_is_predicted_from_its_targets_and_its_terms_add_up() {
    let (model, report) = update(&PHARMACOLOGY, JAK_INHIBITOR, "").unwrap();
    assert!(report.added_entities[0].kind == "Drug" && report.warnings.is_empty());
    assert!(report.moved.iter().any(|moved| moved.edge.head == "new drug" && moved.before.is_none()));
    let classes = novel(&model, r#"?class : in_class("new drug", ?class)"#);
    assert_eq!(classes.answers[0].entity.name, "JAK inhibitor");
    for answer in novel(&model, r#"?disease : treats("new drug", ?disease)"#).answers {
        let edge = serde_json::json!(answer.proofs[0]);
        let weights = edge["reasons"].as_array().unwrap().iter().map(|reason| reason["weight"].as_f64().unwrap());
        let logit = edge["base_logit"].as_f64().unwrap() + weights.sum::<f64>();
        assert!((1.0 / (1.0 + (-logit).exp()) / f64::from(answer.score) - 1.0).abs() < 1e-2, "{edge}");
    }
}

#[test]
fn a_what_if_gives_the_answers_of_an_update_and_marks_its_edges() {
    let (model, _) = update(&PHARMACOLOGY, JAK_INHIBITOR, "").unwrap();
    let assume = ["JAK1", "JAK2", "JAK3"].map(|gene| ["new drug", "targets", gene].map(String::from)).into();
    let request = Request { assume, filter: Filter::Novel, ..Request::default() };
    for query in [r#"?x : treats("new drug", ?x)"#, r#"?x : causes(?x, "infection"), not treats(?x, "asthma")"#] {
        let scores =
            |result: Answers| result.answers.into_iter().map(|it| (it.entity.id, it.score)).collect::<Vec<_>>();
        assert_eq!(scores(PHARMACOLOGY.ask(query, &request).unwrap()), scores(novel(&model, query)));
    }
    let known = PHARMACOLOGY.ask(r#"?x : targets(?x, "JAK3")"#, &Request { filter: Filter::Known, ..request }).unwrap();
    for answer in &known.answers {
        let is_marked = serde_json::json!(answer.proofs[0])["properties"]["assumed"] == "yes";
        assert_eq!(is_marked, answer.entity.id == "new drug");
    }
    assert!(known.answers.len() > 1 && PHARMACOLOGY.graph().entity_with_id("new drug").is_none());
}

#[test]
fn a_removed_edge_is_neither_known_nor_predicted_nor_a_reason_until_it_is_added_again() {
    let (edge, query) = ("ruxolitinib\ttargets\tJAK2\n", r#"?x : treats("ruxolitinib", ?x)"#);
    let mentions = |model: &Model| {
        let text = serde_json::json!(novel(model, query)).to_string();
        text.matches("protein:JAK2").count()
    };
    let (removed, _) = update(&PHARMACOLOGY, "", edge).unwrap();
    let (later, _) = update(&reopened(&removed), &format!("{JAK_INHIBITOR}ruxolitinib\ttargets\tJAK3\n"), "").unwrap();
    for model in [&removed, &later] {
        let gone = triple(model.graph(), "ruxolitinib", "targets", "JAK2");
        assert!(!model.is_known(gone, Split::EVERYTHING) && model.probability(gone) == 0.0);
    }
    assert!(mentions(&removed) < mentions(&PHARMACOLOGY));
    let (back, _) = update(&removed, edge, "").unwrap();
    assert!(back.is_known(triple(back.graph(), "ruxolitinib", "targets", "JAK2"), Split::Train));
}

#[test]
fn one_more_edge_does_not_make_a_rare_entity_likely_for_everything() {
    let (updated, _) = update(&PHARMACOLOGY, "furosemide\tcauses\tdysgeusia\n", "").unwrap();
    let expected = |model: &Model| novel(model, r#"?drug : causes(?drug, "dysgeusia")"#).expected.unwrap().to_hold;
    assert!(expected(&updated) < 4.0 * expected(&PHARMACOLOGY));
}

#[test]
fn properties_follow_their_edges() {
    let old = "head\trelation\ttail\tsource\nb\tr\tc\tfirst\nc\tr\td\tsecond\nd\tr\tb\tthird\n";
    let model = train(crate::build(read(old)));
    let added = "head\trelation\ttail\tyear\na\tr\tc\t2020\nd\tr\tb\t2021\n";
    let (model, _) = update(&model, added, "b\tr\tc\nd\tr\tb\n").unwrap();
    let (model, _) = update(&reopened(&model), "b\tr\tc\n", "").unwrap();
    let records =
        |head, tail| serde_json::json!(model.graph().records(triple(model.graph(), head, "r", tail))).to_string();
    assert_eq!(
        [records("a", "c"), records("b", "c"), records("c", "d"), records("d", "b")],
        [r#"[{"year":2020}]"#, "[]", r#"[{"source":"second"}]"#, r#"[{"year":2021}]"#]
    );
}

#[test]
fn mistakes_are_named() {
    let (_, report) = update(&PHARMACOLOGY, "imatinab\ttargets\tABL1\n", "imatinib\ttargets\tJAK1\n").unwrap();
    let warnings = report.warnings.join("\n");
    assert!(
        warnings.contains("the graph has \"imatinib\"") && warnings.contains("lacks 1 edge to remove"),
        "{warnings}"
    );
    let (_, report) = update(&PHARMACOLOGY, "my drug\ttargets\tJAK1\nMy\u{a0}drug\ttargets\tJAK2\n", "").unwrap();
    assert!(report.warnings[0].contains("differ only in case or spaces"));
    let many: String = (0..300).map(|at| format!("drug {at}\ttargets\tJAK1\n")).collect();
    for (add, cause) in [
        ("JAK1\ttargets\tnew drug\n", "swap the head and the tail"),
        ("imatinib\tcures\tasthma\n", "starts from these weights"),
        (&many, "this changes 300 edges"),
    ] {
        let error = update(&PHARMACOLOGY, add, "").err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn training_from_a_model_starts_well_and_holds_out_nothing_that_it_has_learned() {
    let start = Some(PHARMACOLOGY.to_start().into());
    let options = TrainOptions { start, epochs: Some(4), seed: 5, ..TrainOptions::default() };
    let old = PHARMACOLOGY.graph();
    let mut raw = pharmacology_rows();
    raw.add_edge(Split::Train, "drug:imatinib", "a new relation", "a new entity");
    let graph = options.build_graph(raw, Vec::new(), SILENT).unwrap();
    for edge in graph.triples(Split::Valid) {
        let own = triple(old, graph.id(edge.head), &graph.relation(edge.relation).name, graph.id(edge.tail));
        assert!(!PHARMACOLOGY.is_known(own, Split::Train));
    }
    let model = Model::train(graph, &options, SILENT).unwrap();
    assert!(
        model.summary().dim == 32
            && model.summary().valid_mrr.unwrap() > 0.9 * PHARMACOLOGY.summary().valid_mrr.unwrap()
    );

    let (mut raw, heard, learned) = (pharmacology_rows(), Heard::default(), old.triples(Split::Train).next().unwrap());
    raw.splits[0].remove(0);
    raw.add_edge(Split::Test, old.id(learned.head), &old.relation(learned.relation).name, old.id(learned.tail));
    assert_eq!(options.build_graph(raw, Vec::new(), &heard).unwrap().edge_count(Split::Test), 0);
    assert!(heard.warnings().contains("has learned 1 held-out edge"));
}
