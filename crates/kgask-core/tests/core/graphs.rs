//! Kinds, symmetry, splits and names.

use std::collections::HashSet;

use kgask_core::base::progress::SILENT;
use kgask_core::graph::{Graph, GraphOptions, RawGraph, Split};

use crate::{build, pharmacology, raw, triple};

fn drugs_and_genes() -> RawGraph {
    let mut raw = RawGraph::default();
    for at in 0..200 {
        raw.add_edge(Split::Train, &format!("drug:{}", at % 60), "binds", &format!("gene:{at}"));
        raw.add_edge(Split::Train, &format!("gene:{at}"), "meets", &format!("gene:{}", (at + 7) % 200));
        raw.add_edge(Split::Train, &format!("drug:{}", at % 60), "causes", &format!("effect:{}", at % 23));
    }
    raw
}

#[test]
fn kinds_are_inferred_and_a_stray_edge_neither_fuses_them_nor_is_lost() {
    let mut raw = drugs_and_genes();
    raw.add_edge(Split::Train, "drug:1", "binds", "drug:2");
    let graph = build(raw);
    assert!(graph.entities().all(|entity| graph.id(entity).starts_with(graph.kind(entity))));
    let stray = triple(&graph, "drug:1", "binds", "drug:2");
    assert_eq!((graph.range(stray.relation.forward()).len(), graph.range(stray.relation.backward()).len()), (201, 60));
    assert!(graph.range(stray.relation.forward()).contains(&stray.tail));
}

#[test]
fn declared_kinds_join_ends_that_share_no_entity_and_spread_to_the_undeclared() {
    let mut raw = raw(&["a treats x; b treats y; c causes z"]);
    ["a", "c"].into_iter().for_each(|id| raw.node(id).kind = Some("Drug".into()));
    let graph = build(raw);
    assert_eq!(graph.kind(graph.find_entity("b", &[]).unwrap()), "Drug");
    assert_eq!(graph.range(graph.find_relation("causes").unwrap().backward()).len(), 3);
}

#[test]
fn a_kind_has_one_spelling() {
    let mut raw = raw(&["a r x; b r x; c r x; d r x"]);
    for (id, kind) in [("a", "DRUG"), ("b", "Drug"), ("c", "Drug"), ("d", "drug.")] {
        raw.node(id).add_kind(kind);
    }
    let graph = build(raw);
    assert!(graph.entities().take(4).all(|entity| graph.kind(entity) == "Drug"));
}

#[test]
fn a_relation_is_symmetric_if_declared_or_stored_both_ways() {
    let raw = raw(&["a both b; b both a; a some b; b some a; a some c; a declared b; a loop a"]);
    let graph =
        Graph::build(raw, &GraphOptions { symmetric: vec!["declared".into()], hold_out: None }, SILENT).unwrap();
    let found: Vec<_> = graph.relations().map(|(_, it)| (&it.name[..], it.symmetric, it.counts[0])).collect();
    assert_eq!(found, [("both", true, 1), ("declared", true, 1), ("loop", false, 1), ("some", false, 3)]);
    let edge = triple(&graph, "b", "declared", "a");
    assert_eq!(graph.tails(edge.relation.forward(), edge.head, Split::Train), [edge.tail]);
}

#[test]
fn held_out_edges_go_by_pair_whatever_the_order_of_rows_and_leave_every_entity_in_training() {
    let held_out = |reverse: bool| {
        let mut rows: Vec<_> = (0..1500).map(|at| (format!("e{}", at % 97), format!("e{}", at * 7 % 311))).collect();
        if reverse {
            rows.reverse();
        }
        let mut raw = RawGraph::default();
        for (a, b) in rows {
            raw.add_edge(Split::Train, &a, "r", &b);
            raw.add_edge(Split::Train, &b, "inverse", &a);
        }
        let graph = Graph::build(raw, &GraphOptions { hold_out: Some(3), ..GraphOptions::default() }, SILENT).unwrap();
        let trained: HashSet<_> = graph.triples(Split::Train).map(|triple| triple.pair()).collect();
        assert!(graph.triples(Split::Valid).all(|triple| !trained.contains(&triple.pair())));
        assert!(graph.entities().all(|entity| graph.degree(entity, Split::Train) > 0));
        graph.triples(Split::Valid).collect::<Vec<_>>()
    };
    assert!(held_out(false).len() >= 300 && held_out(false) == held_out(true));
}

#[test]
fn an_edge_in_two_splits_stays_in_the_first() {
    let graph = build(raw(&["a r b; a r b", "a r b; a r c", "a r c; a r d"]));
    assert_eq!(Split::ALL.map(|split| graph.edge_count(split)), [1, 1, 1]);
}

#[test]
fn a_shared_name_is_settled_by_the_relation_or_refused_with_both_ids() {
    let graph = pharmacology();
    let find = |relation: &str| {
        graph.id(graph.find_entity("Hypertension", &[graph.find_relation(relation).unwrap().forward()]).unwrap())
    };
    assert_eq!([find("treats"), find("causes")], ["disease:hypertension", "effect:hypertension"]);
    let error = graph.find_entity("hypertension", &[]).unwrap_err().to_string();
    assert!(error.contains("disease:hypertension") && error.contains("effect:hypertension"));
}

#[test]
fn an_id_in_another_spelling_is_suggested() {
    let error = build(raw(&["MONDO_0000001 r MONDO_0000002"])).find_entity("MONDO:0000001", &[]).unwrap_err();
    assert!(error.to_string().contains(r#"did you mean "MONDO_0000001""#));
}
