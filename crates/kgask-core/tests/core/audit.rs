//! What `inspect` finds.

use kgask_core::input::audit::{Audit, Topic};

use crate::{build, raw};

fn audit(splits: &[&str]) -> Audit {
    Audit::of(&build(raw(splits)))
}

fn fact(audit: &Audit, topic: Topic) -> Option<&str> {
    audit.findings.iter().find(|finding| finding.topic == topic).map(|finding| finding.fact.as_str())
}

fn rows(count: usize, row: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| row(at) + ";").collect()
}

#[test]
fn duplicates_mirrors_and_loops_are_counted() {
    let both_ways = audit(&["a r b; b r a; a r b"]);
    assert_eq!(
        (both_ways.entities, both_ways.relations, both_ways.edges, both_ways.duplicates, both_ways.mirrored_pairs),
        (2, 1, 2, 1, 1)
    );
    let mixed = audit(&["a r b; b r a; a r c; c r c"]);
    assert_eq!((mixed.edges, mixed.mirrored_pairs, mixed.self_loops, &mixed.hubs[0].id[..]), (4, 1, 1, "a"));
}

#[test]
fn leaks_and_unseen_entities_are_reported() {
    assert_eq!(
        fact(&audit(&["d target p", "", "d DPI p"]), Topic::LeakedPairs),
        Some("1 of 1 test pairs are already linked in training.")
    );
    let unseen = audit(&["a r b", "", "z r a; z r b; a r a; a r b"]);
    assert_eq!(
        (unseen.leaks[0].unseen_entities, unseen.leaks[0].repeated_edges, unseen.leaks[0].linked_in_training),
        (1, 1, 0)
    );
}

#[test]
fn a_relation_with_no_test_edge_gets_a_warning() {
    let train =
        rows(9980, |at| format!("e{at} common e{}", at + 1)) + &rows(20, |at| format!("e{at} rare e{}", at + 9));
    let audit = audit(&[&train, "", "e1 common e5"]);
    assert_eq!(
        (audit.by_relation[1].train, audit.by_relation[1].test, fact(&audit, Topic::UnmeasuredRelations)),
        (20, 0, Some("No test edge for rare."))
    );
}

#[test]
fn relations_that_repeat_invert_or_misspell_another_are_found() {
    let audit = audit(&[&(rows(4, |at| format!("d{at} target p{at}; p{at} bound_by d{at}"))
        + &rows(9, |at| format!("d{at} DPI p{at}"))
        + "x Target y")]);
    let found: Vec<_> = audit.overlaps.iter().map(|it| (&it.relation[..], &it.other[..], it.inverse)).collect();
    assert_eq!(
        found,
        [
            ("bound_by", "DPI", true),
            ("bound_by", "target", true),
            ("target", "DPI", false),
            ("target", "bound_by", true)
        ]
    );
    assert!(fact(&audit, Topic::SimilarRelations).unwrap().contains(r#"["Target", "target"]"#));
}

#[test]
fn a_symmetric_relation_stored_one_way_is_told_from_a_hierarchy() {
    let ordered = rows(300, |at| format!("e{} near e{}", at % 50, at % 50 + 1 + at / 50));
    let tree = rows(300, |at| format!("e{} is_a e{}", (at + 1) * 7 % 307, at / 3 * 7 % 307));
    assert_eq!(
        fact(&audit(&[&(ordered + &tree)]), Topic::StoredOneWay),
        Some("These look symmetric but are stored one way: near (its ids are always in order).")
    );
    assert!(
        fact(&audit(&[&(rows(20, |at| format!("a{at} r b{at}; b{at} r a{at}")) + "x r y")]), Topic::MostlyMirrored)
            .is_some()
    );
}
