//! Queries that would silently mean something else, and the messages that they get.

use std::sync::LazyLock;

use kgask_core::Model;
use kgask_core::answering::solve::Request;
use kgask_core::base::progress::SILENT;
use kgask_core::input::read::Input;

use crate::{build, raw, train};

/// Asthma is the name of a disease and of a side effect, and Epilepsy that of a side effect only.
static MODEL: LazyLock<Model> = LazyLock::new(|| {
    let mut rows = raw(&[
        "c1 treats d1; c2 treats d2; c1 binds g1; c2 binds g2; c1 causes s1; c2 causes s2; d1 has g1; d2 has g2",
    ]);
    let nodes = "id\tname\tkind\nc1\tone\tCompound\nc2\ttwo\tCompound\ng1\tTP53\tGene\ng2\tEGFR\tGene\n\
                 d1\tasthma\tDisease\nd2\tepilepsy syndrome\tDisease\ns1\tAsthma\tSide Effect\ns2\tEpilepsy\tSide Effect\n";
    rows.read_nodes(Input::new("nodes", nodes.as_bytes()).unwrap(), SILENT).unwrap();
    train(build(rows))
});

/// The error, or else the warnings.
fn message(query: &str) -> String {
    let lists =
        [("genes".into(), vec!["TP53".into(), "EGFR".into()]), ("diseases".into(), vec!["asthma".into()])].into();
    match MODEL.ask(query, &Request { lists, ..Request::default() }) {
        Ok(result) => result.warnings.iter().map(|warning| format!("warning: {warning}")).collect(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn sets_and_lists_get_the_checks_of_one_entity() {
    let reversed = "binds leads from Compound to Gene; write";
    assert_eq!(message(r#"?x : binds({"TP53", "EGFR"}, ?x)"#), format!(r#"{reversed} binds(?x, {{"TP53", "EGFR"}})"#));
    assert_eq!(message("?x : binds($genes, ?x)"), format!("{reversed} binds(?x, $genes)"));
    assert_eq!(message("?x : not binds($genes, ?x)"), format!("{reversed} binds(?x, $genes)"));
    assert_eq!(message("?x : ?g in $genes, binds(?g, ?x)"), format!("{reversed} binds(?x, ?g)"));
    assert!(message("?x : treats(?x, $genes)").starts_with(r#"no member of $genes fits: "TP53" is of kind Gene"#));
    assert!(
        message(r#"?x : binds(?x, ?g), not treats(?x, $genes)"#).starts_with("warning: treats(?x, $genes) never holds")
    );
    assert!(message(r#"?x : binds(?x, {"TP53", "one"})"#).ends_with(r#"leaves out 1 member: "one" (Compound)"#));
    assert_eq!(message("?x : binds(?x, $genes)"), "");
}

#[test]
fn a_shared_name_does_not_hide_the_real_mistake() {
    assert_eq!(
        message(r#"?c : treats("asthma", ?c)"#),
        r#"treats leads from Compound to Disease; write treats(?c, "asthma")"#
    );
    assert!(message("?c : treats($diseases, ?c)").ends_with("write treats(?c, $diseases)"));
    assert!(
        message(r#"?c : treats(?c, "Epilepsy")"#)
            .ends_with(r#"takes Disease there; did you mean "epilepsy syndrome"?"#)
    );
    assert_eq!(
        message(r#"?c : binds(?c, "asthma")"#),
        r#""asthma" is of kind Disease or Side Effect, but Gene is needed here"#
    );
}

#[test]
fn an_alternative_that_ignores_the_answer_gets_its_brackets() {
    for (query, mended) in [
        (r#"?c : binds(?c,?g), has("d1",?g) or has("d2",?g)"#, r#"?c : binds(?c,?g), (has("d1",?g) or has("d2",?g))"#),
        (
            r#"?c : has("d1",?g) or not has("d2",?g), binds(?c,?g)"#,
            r#"?c : (has("d1",?g) or not has("d2",?g)), binds(?c,?g)"#,
        ),
        (
            r#"?c : treats(?c,"d1"), (binds(?c,?g), has("d1",?g) or has("d2",?g))"#,
            r#"?c : treats(?c,"d1"), (binds(?c,?g), (has("d1",?g) or has("d2",?g)))"#,
        ),
    ] {
        assert!(message(query).contains("never mentions ?c") && message(query).ends_with(mended), "{}", message(query));
        assert_eq!(message(mended), "");
    }
    assert_eq!(message(r#"?c : binds(?c,?g), (treats(?c,"d1") or has("d2",?g))"#), "");
}
