//! The other columns of edge and node files.

use kgask_core::Model;
use kgask_core::answering::solve::Request;
use kgask_core::base::files::Output;
use kgask_core::base::progress::SILENT;
use kgask_core::graph::{Graph, GraphOptions, RawGraph, Split};
use kgask_core::input::read::{EdgeRows, Input};
use kgask_core::output::present;
use proptest::prelude::*;
use serde_json::json;

use crate::downloads::options;
use crate::{cases, train, triple};

const EDGES: &str = "subject\tpredicate\tobject\tsource\tpublications\tconfidence\tcode
a\tbinds\tb\tChEMBL\tPMID:1|PMID:2\t0.9\t007
a\tbinds\tb\tBindingDB\t\tNA\t007
a\tbinds\tb\tChEMBL\tPMID:1|PMID:2\t0.9\t007
c\tnear\ta\t=1+1\t\t2\t
c\tbinds\td\t\t\t\t
";

fn raw(edges: &str, typed: &str) -> RawGraph {
    let mut raw = RawGraph::default();
    raw.read_nodes(Input::new("n", &b"id,name,approved\na,A,true\nb,B,\nz,Z,no\n"[..]).unwrap(), SILENT).unwrap();
    raw.read_edges(Input::new("e", edges.as_bytes()).unwrap(), Split::Train, &options(typed), SILENT).unwrap();
    raw
}

fn graph(edges: &str, typed: &str) -> Graph {
    Graph::build(raw(edges, typed), &GraphOptions { symmetric: vec!["near".into()], hold_out: None }, SILENT).unwrap()
}

#[test]
fn a_saved_model_shows_every_record_of_a_known_edge() {
    let file = tempfile::NamedTempFile::new().unwrap();
    train(graph(EDGES, "")).save(&Output::for_model(file.path()).unwrap()).unwrap();
    let model = Model::load(file.path()).unwrap();
    let answers = model.ask(r#"?x : binds(?x, "b")"#, &Request::default()).unwrap();
    let [known, predicted] = [0, 1].map(|at| json!(answers.answers[at].proofs[0]));
    let merged =
        json!({"source": ["BindingDB", "ChEMBL"], "publications": "PMID:1|PMID:2", "confidence": 0.9, "code": "007"});
    let mut found = known["properties"].clone();
    found["source"].as_array_mut().unwrap().sort_by_key(|it| it.to_string());
    assert_eq!((found, known["records"].as_array().unwrap().len()), (merged, 2));
    assert_eq!(
        [&known["head"]["properties"], &known["tail"]["properties"]],
        [&json!({"approved": "true"}), &json!(null)]
    );
    assert_eq!(predicted["properties"], json!(null));

    let mut text = Vec::new();
    present::answers(&mut text, "", &answers).unwrap();
    assert!(String::from_utf8(text).unwrap().contains("; publications: PMID:1|PMID:2; confidence: 0.9; code: 007)"));
    let mirrored = triple(model.graph(), "a", "near", "c");
    assert_eq!(json!(model.graph().records(mirrored)), json!([{"source": "=1+1", "confidence": 2}]));
    let listed: Vec<_> = model.schema().edge_properties.into_iter().map(|it| (it.name, it.numeric)).collect();
    assert_eq!(
        json!(listed),
        json!([["code", false], ["confidence", true], ["publications", false], ["source", false]])
    );
}

#[test]
fn only_the_chosen_properties_are_kept_and_written() {
    let chosen = graph(EDGES, "--properties code");
    assert_eq!(json!(chosen.records(triple(&chosen, "a", "binds", "b"))), json!([{"code": "007"}]));
    let written = |typed: &str| {
        let mut text = Vec::new();
        raw(EDGES, typed).write_distinct(&mut text).unwrap();
        String::from_utf8(text).unwrap().replace('\t', " ")
    };
    assert_eq!(written("--properties none"), "a binds b\nc near a\nc binds d\n");
    let expected =
        "subject predicate object source\na binds b ChEMBL\na binds b BindingDB\nc near a '=1+1\nc binds d \n";
    assert_eq!(written("--properties source"), expected);
}

#[test]
fn keys_that_come_late_in_json_lines_are_kept() {
    let plain = "{\"subject\": \"a\", \"predicate\": \"near\", \"object\": \"b\"}\n".repeat(1500);
    let graph = graph(
        &(plain
            + r#"{"subject": "c", "predicate": "near", "object": "d", "publications": ["P1", "P2"], "sources": [{"resource_id": "db"}]}"#),
        "",
    );
    assert_eq!(
        json!(graph.records(triple(&graph, "c", "near", "d"))),
        json!([{"publications": "P1|P2", "sources": "db"}])
    );
}

#[test]
fn scoring_passes_the_other_columns_through() {
    let text = "label,head,relation,tail,score\n0,a,binds,d,high\n";
    let rows = EdgeRows::new(Input::new("t", text.as_bytes()).unwrap(), &Default::default()).unwrap();
    let scored = json!(train(graph(EDGES, "")).score_all(rows, &Default::default()).unwrap());
    assert_eq!(
        [&scored[0]["label"], &scored[0]["input_score"], &scored[0]["known"]],
        [&json!("0"), &json!("high"), &json!(false)]
    );
}

proptest! {
    #![proptest_config(cases(30))]

    /// There are enough records to fill several blocks, and for one edge's to span two.
    #[test]
    fn each_edge_gets_back_its_own_records(rows in prop::collection::vec((0..6_u8, 0..6_u8, "x[a-z é]{0,90}x"), 1..300)) {
        let lines: Vec<String> = rows.iter().map(|(head, tail, note)| format!("e{head}\tr\te{tail}\t{note}\n")).collect();
        let read = |lines: &[String]| graph(&format!("head\trelation\ttail\tnote\na\tnear\tb\t\n{}", lines.concat()), "");
        let (graph, reversed) = (read(&lines), read(&lines.iter().rev().cloned().collect::<Vec<_>>()));
        let is_symmetric = graph.relation(graph.find_relation("r").unwrap()).symmetric;
        for (head, tail, _) in &rows {
            let is_own = |row: &&(u8, u8, String)| (row.0, row.1) == (*head, *tail) || is_symmetric && (row.1, row.0) == (*head, *tail);
            let expected: std::collections::BTreeSet<String> = rows.iter().filter(is_own).map(|row| row.2.clone()).collect();
            let edge = triple(&graph, &format!("e{head}"), "r", &format!("e{tail}"));
            let found: Vec<String> = graph.records(edge).iter().map(|record| record["note"].to_string()).collect();
            prop_assert_eq!(found, Vec::from_iter(expected));
            prop_assert_eq!(graph.records(edge), reversed.records(edge));
        }
    }
}
