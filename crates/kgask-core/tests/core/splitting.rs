//! Dividing a graph's edges.

use std::collections::{BTreeMap, BTreeSet};

use kgask_core::base::progress::SILENT;
use kgask_core::graph::{RawGraph, Split};
use kgask_core::input::read::Sources;
use kgask_core::input::split::{SplitFolder, SplitOptions, Unit};
use proptest::prelude::*;

use crate::{Heard, cases, pharmacology_rows, raw};

type Rows = Vec<[String; 3]>;

fn rows(raw: &RawGraph) -> [Rows; 3] {
    raw.splits.each_ref().map(|edges| edges.iter().map(|&edge| raw.texts(edge).map(String::from)).collect())
}

fn split(mut raw: RawGraph, options: &SplitOptions) -> [Rows; 3] {
    raw.split(options, SILENT).map(|_| rows(&raw)).unwrap_or_default()
}

fn of_edges(edges: &[(u8, u8, u8)]) -> RawGraph {
    raw(&[&edges.iter().map(|(head, relation, tail)| format!("e{head} r{relation} e{tail};")).collect::<String>()])
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn a_split_loses_nothing_keeps_everyone_in_training_and_ignores_the_order_of_rows(
        mut edges in prop::collection::vec((0..12_u8, 0..3_u8, 0..12_u8), 40..150), seed: u64, by_pair: bool,
    ) {
        let options = SplitOptions { seed, by: if by_pair { Unit::Pair } else { Unit::Triple }, ..SplitOptions::default() };
        let (parts, given) = (split(of_edges(&edges), &options), rows(&of_edges(&edges)).concat());
        let mut all = parts.concat();
        all.sort();
        prop_assert_eq!(&all, &given.iter().cloned().collect::<BTreeSet<_>>().into_iter().collect::<Rows>());
        prop_assert_eq!(parts[0].iter().flatten().collect::<BTreeSet<_>>(), given.iter().flatten().collect());
        let mut homes = BTreeMap::new();
        for (home, [head, _, tail]) in parts.iter().enumerate().flat_map(|(at, part)| part.iter().map(move |row| (at, row))) {
            prop_assert!(*homes.entry((head.min(tail), head.max(tail))).or_insert(home) == home || !by_pair);
        }
        edges.reverse();
        prop_assert_eq!(split(of_edges(&edges), &options), parts);
    }
}

#[test]
fn shares_are_met_and_the_seed_decides() {
    let parts = split(pharmacology_rows(), &SplitOptions::default());
    let total = parts.concat().len() as f64;
    assert!(parts.iter().zip([0.7, 0.1, 0.2]).all(|(part, share)| (part.len() as f64 / total - share).abs() < 0.002));
    assert_ne!(parts, split(pharmacology_rows(), &SplitOptions { seed: 1, ..SplitOptions::default() }));
}

#[test]
fn one_relation_or_all_of_it_for_chosen_entities_can_be_held_out() {
    let options = SplitOptions { relation: Some("treats".into()), by: Unit::Triple, ..SplitOptions::default() };
    let [train, valid, test] = split(pharmacology_rows(), &options);
    let treats = |rows: &Rows| rows.iter().filter(|row| row[1] == "treats").count();
    assert!(
        treats(&valid) == valid.len()
            && treats(&test) == test.len()
            && (7 * test.len()).abs_diff(2 * treats(&train)) < 7
    );

    let (mut raw, heard) = (pharmacology_rows(), Heard::default());
    raw.split(&SplitOptions { entities: vec!["Asthma".into(), "no such".into()], ..options }, &heard).unwrap();
    let is_asthma = |row: &[String; 3]| row[1] == "treats" && row[2] == "disease:asthma";
    let [train, valid, test] = rows(&raw);
    assert!(
        test.len() > 3 && test.iter().all(is_asthma) && !valid.is_empty() && !train.iter().chain(&valid).any(is_asthma)
    );
    assert!(heard.warnings().contains("lacks 1 of the 2 entities: no such"));
}

#[test]
fn a_rare_relation_with_no_test_edge_is_named() {
    let common: String = (0..10_000).map(|at| format!("a{} r b{};", at % 100, at / 100)).collect();
    let rare: String = (0..20).map(|at| format!("a{at} rare leaf{at};")).collect();
    let heard = Heard::default();
    let counts = raw(&[&(common + &rare)]).split(&SplitOptions::default(), &heard).unwrap();
    assert_eq!((counts.relations["rare"].train, counts.relations["r"].test), (20, 2004));
    assert!(heard.warnings().contains("no test edge for 1 relation: rare"));
}

#[test]
fn written_splits_read_back_the_same_and_replace_nothing_unasked() {
    let (folder, mut graph) = (tempfile::tempdir().unwrap(), pharmacology_rows());
    for id in ["\"quoted\"", "=1+1", "a, b"] {
        graph.add_edge(Split::Train, id, "targets", "protein:CFTR");
        graph.node(id).add_name(id);
    }
    graph.split(&SplitOptions::default(), SILENT).unwrap();
    let [train, valid, test, nodes] = SplitFolder::new(folder.path(), false).unwrap().write(&graph).unwrap();
    let read =
        Sources { edges: vec![train.unwrap()], valid, test, nodes: vec![nodes.unwrap()], options: Default::default() }
            .read(SILENT)
            .unwrap();
    assert_eq!(rows(&read), rows(&graph));
    assert!(
        read.nodes.len() > 500
            && read
                .nodes
                .iter()
                .all(|(id, node)| graph.nodes[id].labels().eq(node.labels()) && graph.nodes[id].kind == node.kind)
    );
    assert!(SplitFolder::new(folder.path(), false).is_err() && SplitFolder::new(folder.path(), true).is_ok());
}

#[test]
fn a_symmetric_edge_and_its_mirror_stay_together_in_a_split_by_triple() {
    let edges: Vec<String> = (0..400).map(|at| format!("e{0} r e{1}; e{1} r e{0}", at % 20, 20 + at / 20)).collect();
    let mirrors_apart = |symmetric: Vec<String>| {
        let mut raw = crate::raw(&[&edges.join("; ")]);
        raw.split(&SplitOptions { by: Unit::Triple, symmetric, ..SplitOptions::default() }, SILENT).unwrap();
        raw.splits[2].iter().filter(|edge| !raw.splits[2].contains(&edge.mirrored())).count()
    };
    assert!(mirrors_apart(vec![]) > 50 && mirrors_apart(vec!["r".into()]) == 0);
}
