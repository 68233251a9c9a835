//! What makes a list of answers usable, on the example graph.

use kgask_core::answering::solve::{Answers, Filter, Method, Proof, RankBy, Request, Solving};
use kgask_core::base::progress::SILENT;
use kgask_core::experiments::evaluate::QueryEvaluation;
use kgask_core::graph::Split;
use kgask_core::input::read::{EdgeRows, Input};

use crate::{PHARMACOLOGY, build, raw, train, triple};

const CYSTIC_FIBROSIS: &str = r#"?drug : targets(?drug, ?p), associated_with(?p, "cystic fibrosis")"#;

fn novel() -> Request {
    Request { filter: Filter::Novel, ..Request::default() }
}

fn names(result: &Answers) -> Vec<&str> {
    result.answers.iter().map(|answer| answer.entity.name.as_str()).collect()
}

#[test]
fn a_withheld_fact_comes_back_with_its_proof() {
    for method in [Method::Exact, Method::Beam] {
        let result = PHARMACOLOGY
            .ask(CYSTIC_FIBROSIS, &Request { solving: Solving { method, ..Solving::default() }, ..novel() })
            .unwrap();
        let edges = result.answers[0].proofs[0].supporting_edges();
        let edges: Vec<_> = edges.iter().map(|edge| (&edge.head.name[..], &edge.tail.name[..], edge.known)).collect();
        assert_eq!(edges, [("tezacaftor", "CFTR", false), ("CFTR", "cystic fibrosis", true)]);
    }
}

#[test]
fn the_continuous_method_finds_the_drugs_and_names_the_protein() {
    let result = PHARMACOLOGY
        .ask(
            CYSTIC_FIBROSIS,
            &Request { solving: Solving { method: Method::Continuous, ..Solving::default() }, ..Request::default() },
        )
        .unwrap();
    assert!(names(&result).contains(&"ivacaftor") && !result.exact, "{:?}", names(&result));
    assert!(["CFTR", "SCNN1A"].contains(&&result.answers[0].proofs[0].supporting_edges()[0].tail.name[..]));
}

#[test]
fn missing_data_is_no_evidence_under_not() {
    let model = train(build(raw(&[
        "a treats d; b treats d; c treats d; e treats d; a causes nausea; b causes nausea; c causes rash; a causes rash",
    ])));
    let result = model.ask(r#"?x : treats(?x, "d"), not causes(?x, "nausea")"#, &Request::default()).unwrap();
    assert_eq!(names(&result), ["c", "e"]);
    // Two of the three drugs with a record cause nausea.
    assert!((result.answers[1].score - 1.0 / 3.0).abs() < 1e-6);
    assert!(matches!(&result.answers[1].proofs[0].children()[1].children()[0], Proof::Edge(edge) if edge.no_data));
}

#[test]
fn an_entity_is_never_its_own_prediction_where_no_edge_is_a_loop() {
    let model = train(build(raw(&["a like b; b like c; c like a; d like a; a same a; b same c; c same b"])));
    assert!(!names(&model.ask(r#"?x : like("a", ?x)"#, &Request::default()).unwrap()).contains(&"a"));
    assert!(model.probability(triple(model.graph(), "b", "same", "b")) > 0.0);
}

#[test]
fn known_answers_are_ordered_by_their_proofs_and_avoid_hubs() {
    let model = train(build(raw(&[
        "d has hub; d has rare; d has third; a binds hub; z binds hub; z binds rare; z binds third; m binds hub; m binds rare; b binds hub",
    ])));
    let query = r#"?x : binds(?x, ?g), has("d", ?g)"#;
    let result = model.ask(query, &Request { top: Some(3), proofs: 5, ..Request::default() }).unwrap();
    assert_eq!((&names(&result)[..2], result.more_tied, result.known_count), (&["z", "m"][..], 1, 4));
    let through: Vec<_> =
        result.answers[0].proofs.iter().map(|proof| &proof.supporting_edges()[0].tail.name[..]).collect();
    assert_eq!(through, ["third", "rare", "hub"]);
}

#[test]
fn answers_that_share_a_predicted_edge_form_a_group_and_name_their_hub() {
    let query = r#"?drug : targets("tezacaftor", ?p), targets(?drug, ?p), ?drug != "tezacaftor""#;
    let result = PHARMACOLOGY.ask(query, &Request { top: Some(3), ..novel() }).unwrap();
    assert!(result.answers.iter().all(|answer| answer.group == Some(1)), "{result:?}");
    assert_eq!(result.hubs[0].exclude, r#"?p != "CFTR""#);
    let others = PHARMACOLOGY.ask(&format!("{query}, {}", result.hubs[0].exclude), &novel()).unwrap();
    assert!(others.answers.iter().all(|answer| !answer.proofs[0].to_string().contains("CFTR")));
}

#[test]
fn ranking_by_all_proofs_sums_over_a_list() {
    let diseases = ["hypertension", "heart failure", "asthma"];
    let lists = [("mine".into(), diseases.into_iter().chain(["no such thing"]).map(String::from).collect())].into();
    let result = PHARMACOLOGY
        .ask(
            "?drug : treats(?drug, $mine)",
            &Request { rank_by: RankBy::AllProofs, top: Some(60), lists, ..Request::default() },
        )
        .unwrap();
    assert!(
        result.warnings[0].contains("lacks 1 of the 4")
            && result.answers.is_sorted_by(|a, b| a.all_proofs >= b.all_proofs)
    );
    for answer in &result.answers {
        let score = |disease: &str| {
            PHARMACOLOGY
                .explain(&format!("?x : treats(?x, {disease:?})"), &answer.entity.id, &Request::default())
                .unwrap()
                .answers[0]
                .score
        };
        assert!(
            (answer.all_proofs.unwrap() - diseases.map(score).into_iter().map(f64::from).sum::<f64>()).abs() < 1e-3
        );
    }
}

#[test]
fn explaining_what_is_no_answer_shows_what_fails() {
    let result = PHARMACOLOGY
        .explain(
            r#"?drug : treats(?drug, "depression"), not causes(?drug, "nausea")"#,
            "fluoxetine",
            &Request::default(),
        )
        .unwrap();
    assert_eq!((result.answers[0].rank, result.answers[0].score), (0, 0.0));
    assert_eq!(
        result.answers[0].proofs[0].to_string(),
        "treats(fluoxetine, depression) [known] and not causes(fluoxetine, nausea) [fails: the edge is known]"
    );
}

#[test]
fn a_batch_answers_each_line_as_if_alone_and_goes_on_after_errors() {
    let queries = [CYSTIC_FIBROSIS, "?x : nonsense", r#"?x : treats("imatinib", ?x)"#];
    let text = queries.map(|query| format!("{}\n", serde_json::json!({ "query": query }))).concat() + "not json\n";
    for method in [Method::Exact, Method::Beam, Method::Continuous] {
        let request = Request { solving: Solving { method, ..Solving::default() }, ..Request::default() };
        let batch =
            PHARMACOLOGY.ask_batch(&mut Input::new("q.jsonl", text.as_bytes()).unwrap().lines(), &request).unwrap();
        for (line, query) in batch.iter().zip(queries) {
            assert_eq!(line.answers, PHARMACOLOGY.ask(query, &Request { reasons: Some(0), ..request.clone() }).ok());
        }
        assert!(batch[1].error.as_ref().unwrap().starts_with("q.jsonl, line 2") && batch[3].error.is_some());
    }
}

#[test]
fn a_triple_scores_the_same_alone_in_a_file_and_from_either_end() {
    let rows = [
        "imatinib\ttreats\tasthma",
        "nobody\ttreats\tasthma",
        "tezacaftor\ttargets\tCFTR",
        "short\trow",
        "ivacaftor\ttargets\tCFTR",
    ];
    let score = |text: String| {
        PHARMACOLOGY
            .score_batch(
                &mut EdgeRows::new(Input::new("t", text.as_bytes()).unwrap(), &Default::default()).unwrap(),
                &mut 0,
            )
            .unwrap()
    };
    let together = score(rows.join("\n"));
    assert_eq!(together.iter().map(|row| row.error.is_some()).collect::<Vec<_>>(), [false, true, false, true, false]);
    assert_eq!((together[2].score, together[4].score), (score(rows[2].into())[0].score, Some(1.0)));
    for (query, entity) in
        [(r#"?x : targets(?x, "CFTR")"#, "tezacaftor"), (r#"?x : targets("tezacaftor", ?x)"#, "CFTR")]
    {
        assert!(
            (PHARMACOLOGY.explain(query, entity, &novel()).unwrap().answers[0].score - together[2].score.unwrap())
                .abs()
                < 1e-5
        );
    }
}

#[test]
fn exported_edges_are_all_that_pass_the_floor() {
    let (model, graph) = (&*PHARMACOLOGY, PHARMACOLOGY.graph());
    let relation = graph.find_relation("treats").unwrap();
    let pairs =
        graph.entities().flat_map(|head| graph.entities().map(move |tail| relation.forward().triple(head, tail)));
    let expected =
        pairs.filter(|&pair| model.probability(pair) > 0.05 && !model.is_known(pair, Split::EVERYTHING)).count();
    assert!(expected > 0);
    assert_eq!(model.predicted_edges(&["treats".into()], 0.05).unwrap().count(), expected);
}

#[test]
fn evaluation_derives_easy_and_hard_answers_from_the_splits() {
    let model = train(build(raw(&["a r m; m s x; n s w; b r n; b r o; o s y; o s z", "m s w", "m s y; a r p; p s z"])));
    let line = r#"{"shape": "2p", "query": "?x : r(\"a\", ?v), s(?v, ?x)"}"#;
    let result = model
        .evaluate_queries(Input::new("q", line.as_bytes()).unwrap().lines(), &QueryEvaluation::default(), SILENT)
        .unwrap();
    let shape = &result.shapes["2p"];
    // y has the training edge a → m in its proof, and z has none. All four entities of their kind are answers.
    assert_eq!(
        (shape.easy_answers, shape.hard_answers, shape.partly_known.count, shape.fully_predicted.count, shape.all.mrr),
        (2, 2, 1, 1, 1.0)
    );
}

#[test]
fn known_and_novel_answers_come_apart_as_they_do_alone() {
    let query = r#"?x : targets(?x, ?p), associated_with(?p, "asthma"), not causes(?x, "nausea")"#;
    let alone = [Filter::Known, Filter::Novel]
        .map(|filter| PHARMACOLOGY.ask(query, &Request { filter, ..Request::default() }).unwrap());
    assert_eq!(PHARMACOLOGY.ask_apart(query, &Request::default()).unwrap(), alone);
}

#[test]
fn an_answer_is_explained_with_its_rank_in_its_own_section() {
    let [known, novel] = PHARMACOLOGY.ask_apart(CYSTIC_FIBROSIS, &Request::default()).unwrap();
    for answer in known.answers.iter().chain(&novel.answers) {
        let explained = PHARMACOLOGY.explain(CYSTIC_FIBROSIS, &answer.entity.id, &Request::default()).unwrap();
        assert_eq!(explained.answers[0].rank, answer.rank);
    }
    assert!(known.known_count > 0 && novel.answers[0].rank == 1);
}

#[test]
fn a_negated_variable_is_shown_as_the_likeliest_case() {
    let query = r#"?p : associated_with(?p, "asthma"), not targets(?drug, ?p)"#;
    let proof = PHARMACOLOGY.ask(query, &Request::default()).unwrap().answers[0].proofs[0].to_string();
    assert!(proof.ends_with("; no such edge is known; this is the likeliest]"), "{proof}");
}

#[test]
fn all_proofs_count_from_every_member_of_a_long_list() {
    let edges: String = (0..1100).map(|gene| format!("g{gene} in p{}; g{gene} in p{};", gene % 7, gene % 11)).collect();
    let model = train(build(raw(&[&edges])));
    let genes: Vec<String> = (0..1100).map(|gene| format!("g{gene}")).collect();
    let request =
        Request { rank_by: RankBy::AllProofs, lists: [("genes".into(), genes.clone())].into(), ..Request::default() };
    for query in [r#"?p : "in"($genes, ?p)"#, r#"?p : ?g in $genes, ?g != "p0", "in"(?g, ?p)"#] {
        let result = model.ask(query, &request).unwrap();
        assert!(result.exact);
        for answer in &result.answers {
            let edges = genes.iter().map(|gene| triple(model.graph(), gene, "in", &answer.entity.id));
            let truths =
                edges.map(|edge| if model.is_known(edge, Split::EVERYTHING) { 1.0 } else { model.probability(edge) });
            let sum: f64 = truths.map(f64::from).sum();
            assert!((answer.all_proofs.unwrap() / sum - 1.0).abs() < 2e-4, "{answer:?} should have {sum}");
        }
    }
}

#[test]
fn a_beam_in_an_evaluation_is_not_held_to_the_candidates_of_exact() {
    let lines = (0..60).map(|at| {
        let drug = PHARMACOLOGY
            .graph()
            .rows(PHARMACOLOGY.graph().find_relation("targets").unwrap().forward())
            .nth(at)
            .unwrap()
            .head;
        let query = format!("?x : targets({:?}, ?p), associated_with(?p, ?x)", PHARMACOLOGY.graph().id(drug));
        format!("{}\n", serde_json::json!({ "query": query }))
    });
    let lines: String = lines.collect();
    // The cap applies to the predictions that the index does not list.
    let budgets =
        kgask_core::base::limits::Budgets { free_scores: 0, scans_per_calibration: 0.0, ..Default::default() };
    let options = kgask_core::learning::train::TrainOptions { budgets, ..crate::quick() };
    let graph = kgask_core::graph::GraphOptions { hold_out: Some(0), ..Default::default() };
    let mut rows = crate::pharmacology_rows();
    rows.split(&Default::default(), SILENT).unwrap();
    let model =
        kgask_core::Model::train(kgask_core::graph::Graph::build(rows, &graph, SILENT).unwrap(), &options, SILENT)
            .unwrap();
    let mrr = |method, candidates| {
        let options = QueryEvaluation {
            solving: Solving { method, beam: 256, ..Solving::default() },
            candidates,
            ..Default::default()
        };
        model
            .evaluate_queries(Input::new("q", lines.as_bytes()).unwrap().lines(), &options, SILENT)
            .unwrap()
            .overall
            .all
            .mrr
    };
    assert_eq!(mrr(Method::Beam, 0), mrr(Method::Exact, 1000));
    assert_ne!(mrr(Method::Exact, 0), mrr(Method::Exact, 1000));
}

#[test]
fn a_relation_that_is_stored_one_way_says_what_lies_the_other_way() {
    let model = train(build(raw(&[
        "a interacts b; c interacts a; d interacts a; a regulates b; c regulates a; b regulates d",
    ])));
    let warnings = |query: &str| model.ask(query, &Request::default()).unwrap().warnings.concat();
    assert!(warnings(r#"?x : interacts("a", ?x)"#).contains("2 more known answers lie the other way"));
    assert!(warnings(r#"?x : regulates(?x, "a"), not interacts("a", ?x)"#).contains("would rule out 1 known answer"));
    assert_eq!(warnings(r#"?x : interacts("a", ?x) or interacts(?x, "a")"#), "");
    assert_eq!(warnings(r#"?x : regulates("a", ?x)"#), "");
}

#[test]
fn many_likely_alternatives_do_not_make_a_certainty() {
    let query = format!("?x : {}", [r#"targets(?x, "CFTR")"#; 60].join(" or "));
    let first = PHARMACOLOGY.ask(&query, &novel()).unwrap().answers.remove(0);
    assert_eq!((first.known, first.score), (false, 0.9999));
}
