//! What the query language accepts, and what it says about the rest.

use kgask_core::Error;
use kgask_core::answering::query::{EntityLists, Query, complete};
use kgask_core::answering::solve::{Method, Request, Solving};
use proptest::prelude::*;

use crate::{PHARMACOLOGY, cases};

/// The text that the error points at, and its cause.
fn fault(query: &str) -> (String, String) {
    match Query::parse(query, PHARMACOLOGY.graph(), &EntityLists::new()) {
        Err(Error::Query { span, cause, .. }) => (query[span].into(), cause),
        other => panic!("{query} gives {:?}", other.map(|_| "no error")),
    }
}

#[test]
fn errors_point_at_the_place_and_suggest_the_fix() {
    let cases = [
        (r#"treats(?x, "asthma")"#, "treats", "the answer variable"),
        (r#"?x : treats(?x, "asthma""#, "", "the query ends"),
        (r#"?x : treats(?x, "asthma)"#, r#""asthma)"#, "no closing quote"),
        ("?x : treats(?x, asthma)", "asthma", r#""asthma""#),
        ("?x : treats(?x, 'asthma')", "'", "double quotes"),
        (r#"?x : treets(?x, "asthma")"#, "treets", r#"did you mean "treats""#),
        (r#"?x : treats(?x, "astma")"#, r#""astma""#, r#"did you mean "asthma""#),
        (r#"?x : treats(?x, "disease_asthma")"#, r#""disease_asthma""#, r#"did you mean "disease:asthma""#),
        (r#"?x : treats("asthma", ?x)"#, r#"treats("asthma", ?x)"#, r#"write treats(?x, "asthma")"#),
        (r#"?x : targets(?p, ?x), associated_with(?p, "asthma")"#, "targets(?p, ?x)", "write targets(?x, ?p)"),
        (r#"?x : treats(?x, "CFTR")"#, r#"treats(?x, "CFTR")"#, "is of kind Protein, but treats takes Disease"),
        (r#"?drug : treats(?drugs, "asthma")"#, "?drug", r#"did you mean "?drugs""#),
        (r#"?x : treats(?x, "asthma"), ?y != "imatinib""#, "?y", "stands in no relation"),
        (r#"?x : treats(?x, "asthma"), ?x in $mine"#, "$mine", r#"lists["mine"]"#),
        (r#"?x : treats(?x, "asthma") causes(?x, "nausea")"#, "causes", "expected `,`"),
    ];
    for (query, place, hint) in cases {
        let (pointed, cause) = fault(query);
        assert!(pointed == place && cause.contains(hint), "{query}: at {pointed:?}: {cause}");
    }
}

#[test]
fn limits_are_refused_and_what_is_below_them_runs() {
    let nested = |depth: usize| format!("?x : {}treats(?x, \"asthma\"){}", "(".repeat(depth), ")".repeat(depth));
    let long = |count: usize| format!("?x : treats(?x, \"asthma\"){}", ", ?x != \"imatinib\"".repeat(count - 1));
    let chain = |hops: usize| {
        format!(
            "?d0 : {}treats(?d{hops}, \"asthma\")",
            (0..hops).map(|at| format!("targets(?d{at}, ?p{at}), targets(?d{}, ?p{at}), ", at + 1)).collect::<String>()
        )
    };
    assert!(
        fault(&nested(100_000)).1.contains("32 levels")
            && fault(&long(201)).1.contains("200 conditions")
            && fault(&chain(64)).1.contains("128 variables")
    );
    for query in [nested(32), long(200), chain(63)] {
        assert_eq!(PHARMACOLOGY.ask(&query, &Request::default()).unwrap().answers.len(), 10);
    }
}

#[test]
fn spellings_of_one_query_agree() {
    let ask = |query: &str| PHARMACOLOGY.ask(query, &Request::default()).unwrap().answers;
    let plain = ask(r#"?x : treats(?x, "disease:depression"), not causes(?x, "effect:nausea")"#);
    assert_eq!(ask("?x:\"treats\"( ?x,\"DEPRESSION\" )\n AND NOT (causes(?x, \"Nause\\u0061\"))"), plain);
}

#[test]
fn a_variable_that_leads_nowhere_gets_a_warning() {
    let result = PHARMACOLOGY
        .ask(r#"?x : targets(?x, ?protein), associated_with(?protien, "asthma")"#, &Request::default())
        .unwrap();
    assert!(result.warnings[0].contains("?protien"));
}

#[test]
fn a_solver_says_why_it_cannot_take_a_query() {
    let request =
        Request { solving: Solving { method: Method::Continuous, ..Solving::default() }, ..Request::default() };
    let cycle = "?x : targets(?x, ?p), associated_with(?p, ?d), treats(?x, ?d)";
    assert!(PHARMACOLOGY.ask(cycle, &request).unwrap_err().to_string().contains("cycle"));
}

#[test]
fn a_condition_is_added_outside_an_or_and_never_after_a_limit() {
    let with = |query| kgask_core::answering::query::with_condition(PHARMACOLOGY.graph(), query, "?d != ?e");
    assert_eq!(with("?d : treats(?d, ?e) ").unwrap(), "?d : treats(?d, ?e), ?d != ?e");
    assert_eq!(
        with("?d:treats(?d, ?e) or causes(?d, ?e)").unwrap(),
        "?d: (treats(?d, ?e) or causes(?d, ?e)), ?d != ?e"
    );
    assert_eq!(with("?d : treats(?d, ?e) limit 3"), None);
    assert_eq!(with("MATCH (d)-[:treats]->(e) RETURN d"), None);
}

#[test]
fn a_pasted_list_is_parted_between_names_and_not_within_them() {
    let entries = |pasted| PHARMACOLOGY.graph().entries_of(pasted);
    assert_eq!(
        entries("JAK1,,jak2;\r\n\"cystic fibrosis\"\tJAK1, no such é,"),
        ["JAK1", "jak2", "cystic fibrosis", "no such é"]
    );
    assert_eq!(entries("JAK1 JAK2 JAK3 JAK9"), ["JAK1", "JAK2", "JAK3", "JAK9"]);
    assert_eq!(entries("severe asthma"), ["severe asthma"]);
}

#[test]
fn completion_offers_what_fits_the_place() {
    let complete = |typed: &str| complete(PHARMACOLOGY.graph(), typed);
    assert_eq!(complete("?x : tr"), (5, vec!["treats(".into()]));
    assert_eq!(complete("?x : treats(?x, \"cystic f"), (16, vec!["\"cystic fibrosis\"".into()]));
    assert_eq!(complete("?x : treats(\"cystic f").1, Vec::<String>::new());
    assert_eq!(complete("?drug : treats(?d").1, ["?drug"]);
}

#[test]
fn search_tolerates_typos_and_word_order() {
    for (text, name) in [
        ("imatnib", "imatinib"),
        ("fibrosis cystic", "cystic fibrosis"),
        ("parkin", "Parkinson disease"),
        ("cftr", "CFTR"),
    ] {
        assert_eq!(PHARMACOLOGY.graph().search(text, None, &[], 1).unwrap()[0].name, name);
    }
}

proptest! {
    #![proptest_config(cases(3000))]

    #[test]
    fn no_text_makes_the_parser_panic(text in r#"(\?x ?:)?(\?[xy]|treats|causes|not|or|known|in|"asthma"|"é\\|[(){},:$!=" \n]|\PC){0,25}"#) {
        if let Err(error) = PHARMACOLOGY.ask(&text, &Request::default()) {
            prop_assert!(error.report().starts_with("error"));
        }
        prop_assert!(text.is_char_boundary(complete(PHARMACOLOGY.graph(), &text).0));
    }
}

#[test]
fn the_examples_in_the_manual_have_answers() {
    let manual = include_str!("../../../../docs/queries.md");
    let examples = manual.split("```kgask\n").nth(1).unwrap().split("```").next().unwrap();
    for query in examples.lines() {
        let result = PHARMACOLOGY.ask(query, &Request::default()).unwrap();
        assert!(result.known_count > 0 && result.warnings.is_empty(), "{query}");
    }
}
