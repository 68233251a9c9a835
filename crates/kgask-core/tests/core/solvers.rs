//! The solvers against brute force, on random graphs and queries.

use std::sync::LazyLock;

use kgask_core::answering::solve::{Answers, Edge, Filter, Method, Proof, Request, Scaling, Solving, TNorm};
use kgask_core::base::limits::Budgets;
use kgask_core::base::progress::SILENT;
use kgask_core::graph::{Graph, GraphOptions, RawGraph, Split};
use kgask_core::learning::train::TrainOptions;
use kgask_core::{Error, Model};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};

use crate::brute_force::{Formula, Term, Truths, VARIABLES};
use crate::{cases, quick};

pub const SMALL: u32 = 11;
const LARGE: u32 = 90;

/// Within a relative tolerance. A `not` subtracts from 1, which also leaves an error in the last digits of 1.
pub fn is_close(found: f32, expected: f32, has_not: bool) -> bool {
    (found - expected).abs() <= 3e-4 * expected + if has_not { 5e-7 } else { 1e-30 }
}

/// An index that lists all pairs; a few from every row; a few from the rows with edges of some relations; nothing.
pub fn budgets(sort: usize) -> Budgets {
    let few = Budgets { listed_per_row: 2, listed_per_edge: 0, listed_whole: 0, ..Budgets::default() };
    match sort {
        0 => Budgets::default(),
        1 => few,
        2 => Budgets { free_scores: 0, scans_per_calibration: 0.7, ..few },
        _ => Budgets { free_scores: 0, scans_per_calibration: 0.0, ..few },
    }
}

/// r0 has loops, r1 is symmetric, and r2 is sparse and leads to the last two entities only, which are a kind of their own.
fn random_model(seed: u64, entities: u32, edges: usize, budgets: Budgets) -> Truths {
    let (mut random, mut raw) = (rand_pcg::Pcg64Mcg::seed_from_u64(seed), RawGraph::default());
    let common = entities - 2;
    let mut add = |split, head: u32, relation: &str, tail: u32| {
        raw.add_edge(split, &format!("e{head:03}"), relation, &format!("e{tail:03}"))
    };
    (0..common).for_each(|at| _ = add(Split::Train, at, "r0", at / 2));
    (0..common / 2).for_each(|at| _ = add(Split::Train, at, "r2", common + at % 2));
    for at in 0..edges {
        let (head, step) = (random.random_range(0..common), random.random_range(1..common.min(20)));
        add(
            if at % 4 == 3 { Split::Valid } else { Split::Train },
            head,
            ["r0", "r1", "r0"][at % 3],
            (head + step) % common,
        );
    }
    let graph = Graph::build(raw, &GraphOptions { symmetric: vec!["r1".into()], hold_out: None }, SILENT).unwrap();
    Truths::new(Model::train(graph, &TrainOptions { budgets, ..quick() }, SILENT).unwrap())
}

pub static SMALL_MODELS: LazyLock<Vec<Truths>> = LazyLock::new(|| {
    (0..6).map(|seed| random_model(seed, SMALL, 10 + 6 * seed as usize, budgets(seed as usize % 4))).collect()
});
/// Calibrated, and large enough for several blocks of rows.
static LARGE_MODELS: LazyLock<Vec<Truths>> =
    LazyLock::new(|| (0..4).map(|sort| random_model(9, LARGE, 500, budgets(sort))).collect());

pub fn formulas(entities: u32, variables: usize) -> impl Strategy<Value = Formula> {
    let term = prop_oneof![
        6 => (0..variables).prop_map(Term::Variable),
        2 => (0..entities).prop_map(|entity| Term::Entities(vec![entity])),
        1 => prop::collection::vec(0..entities, 2..4).prop_map(Term::Entities),
    ];
    let relation = prop_oneof![5 => 0..2_u32, 1 => Just(2)];
    let leaf = prop_oneof![
        7 => (relation, [term.clone(), term.clone()], prop::bool::weighted(0.12)).prop_map(|(relation, terms, known)| Formula::Atom { relation, terms, known }),
        1 => (0..variables, term, any::<bool>()).prop_map(|(var, term, is)| if is { Formula::Is(var, term) } else { Formula::Not(Box::new(Formula::Is(var, term))) }),
    ];
    leaf.prop_recursive(3, 8, 3, |inner| {
        prop_oneof![
            4 => prop::collection::vec(inner.clone(), 2..5).prop_map(Formula::And),
            2 => prop::collection::vec(inner.clone(), 2..4).prop_map(Formula::Or),
            2 => inner.prop_map(|inner| Formula::Not(Box::new(inner))),
        ]
    })
}

/// The usual query shapes, with random relations and anchors.
pub fn trees(entities: u32) -> impl Strategy<Value = Formula> {
    (0..9_usize, [0..2_u32, 0..2_u32, 0..2_u32], [0..entities - 2, 0..entities - 2], any::<bool>()).prop_map(
        |(shape, relations, anchors, flip)| {
            let atom = |at: usize, from: Term, to: usize| {
                let mut terms = [from, Term::Variable(to)];
                terms.rotate_left(usize::from(flip && at != 1));
                Formula::Atom { relation: relations[at], terms, known: false }
            };
            let (start, step) = (
                |at: usize, to| atom(at, Term::Entities(vec![anchors[at]]), to),
                |at, from, to| atom(at, Term::Variable(from), to),
            );
            let not = |inner| Formula::Not(Box::new(inner));
            Formula::And(match shape {
                0 => vec![start(0, 0)],
                1 => vec![start(0, 1), step(2, 1, 0)],
                2 => vec![start(0, 2), step(1, 2, 1), step(2, 1, 0)],
                3 => vec![start(0, 0), start(1, 0)],
                4 => vec![start(0, 1), start(1, 1), step(2, 1, 0)],
                5 => vec![start(0, 1), step(2, 1, 0), start(1, 0)],
                6 => vec![Formula::Or(vec![start(0, 1), start(1, 1)]), step(2, 1, 0)],
                7 => vec![start(0, 1), not(start(1, 1)), step(2, 1, 0)],
                _ => vec![not(Formula::And(vec![start(0, 1), step(2, 1, 0)])), start(1, 0)],
            })
        },
    )
}

pub fn t_norms() -> impl Strategy<Value = TNorm> {
    prop_oneof![2 => Just(TNorm::Product), 1 => Just(TNorm::Godel)]
}

/// Chains from an entity to the answer, with `!=` between some of their variables.
fn chains(entities: u32, variables: usize) -> impl Strategy<Value = Formula> {
    let relations = prop::collection::vec((0..2_u32, any::<bool>()), variables);
    (0..entities - 2, relations, prop::collection::vec([0..variables, 0..variables], 1..4)).prop_map(
        move |(anchor, relations, pairs)| {
            let mut parts = Vec::new();
            for (to, (relation, flip)) in relations.into_iter().enumerate() {
                let from = if to + 1 == variables { Term::Entities(vec![anchor]) } else { Term::Variable(to + 1) };
                let terms = if flip { [Term::Variable(to), from] } else { [from, Term::Variable(to)] };
                parts.push(Formula::Atom { relation, terms, known: false });
            }
            for [first, second] in pairs.into_iter().filter(|[first, second]| first != second) {
                parts.push(Formula::Not(Box::new(Formula::Is(first, Term::Variable(second)))));
            }
            Formula::And(parts)
        },
    )
}

/// Random formulas have the mistakes that the language refuses. Any other refusal fails the test.
fn ask(truths: &Truths, formula: &Formula, request: &Request) -> Result<Answers, TestCaseError> {
    unless_mistaken(truths.model.ask(&formula.text(), request))
}

pub fn unless_mistaken<T>(result: kgask_core::Result<T>) -> Result<T, TestCaseError> {
    const MISTAKES: [&str; 7] = [
        "of kind",
        "leads from",
        "with itself",
        "occurs in no condition",
        "stands in no relation",
        "never mentions",
        "no member of",
    ];
    match result {
        Err(Error::Query { cause, .. }) if MISTAKES.iter().any(|it| cause.contains(it)) => {
            Err(TestCaseError::reject(cause))
        }
        result => Ok(result?),
    }
}

/// The score that a proof's leaves give, where `leaf` gives the truth of an edge under so many `not`s.
fn recomputed(proof: &Proof, t_norm: TNorm, negated: bool, leaf: &dyn Fn(&Edge, bool) -> f32) -> f32 {
    let inside = negated != matches!(proof, Proof::Not { .. });
    let parts = proof.children().iter().map(|child| recomputed(child, t_norm, inside, leaf));
    match proof {
        Proof::And { .. } => parts.reduce(|a, b| t_norm.and(a, b)).unwrap(),
        Proof::Or { .. } => parts.fold(0.0, |a, b| t_norm.or(a, b)),
        Proof::Not { .. } => 1.0 - parts.sum::<f32>(),
        Proof::Edge(edge) => leaf(edge, negated),
        Proof::Fact { score, .. } => *score,
    }
}

/// Each proof's score follows from the model's truths of its edges, or without those from the truths that it states.
pub fn check_proofs(result: &Answers, t_norm: TNorm, truths: Option<&Truths>) -> Result<(), TestCaseError> {
    // An edge that `known` holds to the graph scores 0.
    let leaf =
        |edge: &Edge, negated| truths.filter(|_| edge.score > 0.0).map_or(edge.score, |it| it.of_edge(edge, negated));
    for answer in &result.answers {
        let scores: Vec<f32> = answer.proofs.iter().map(|proof| recomputed(proof, t_norm, false, &leaf)).collect();
        // Predicted truths stop at 0.9999, which under `not` shows in the fourth digit.
        let slack = if answer.proofs[0].to_string().contains("not ") { 1.1e-4 } else { 0.0 };
        let agrees = |a: f32, b: f32| is_close(a, b, false) || (a - b).abs() <= slack;
        prop_assert!(agrees(scores[0], answer.score), "{} is not {}", answer.proofs[0], answer.score);
        for (at, proof) in answer.proofs.iter().enumerate() {
            prop_assert!(agrees(scores[at], proof.score()), "{proof}");
            prop_assert!(scores[at] <= scores[0] || agrees(scores[at], scores[0]));
        }
    }
    Ok(())
}

pub fn check_exact(truths: &Truths, formula: &Formula, t_norm: TNorm) -> Result<(), TestCaseError> {
    let request =
        Request { top: Some(100), proofs: 2, solving: Solving { t_norm, ..Solving::default() }, ..Request::default() };
    let (all, text) = (ask(truths, formula, &request)?, formula.text());
    let (expected, known) = (truths.scores(formula, t_norm, false), truths.scores(formula, t_norm, true));
    prop_assert!(all.exact && all.answers.is_sorted_by(|a, b| a.score >= b.score), "{text}");
    prop_assert_eq!(all.known_count as f32, known.iter().sum::<f32>(), "{}", &text);
    for (entity, (expected, known)) in expected.into_iter().zip(known).enumerate() {
        let answer = all.answers.iter().find(|answer| answer.entity.id == format!("e{entity:03}"));
        let score = answer.map_or(0.0, |answer| answer.score);
        prop_assert!(is_close(score, expected, formula.has_not()), "{text}: e{entity} scores {score}, not {expected}");
        prop_assert!(answer.is_none_or(|answer| answer.known == (known == 1.0) && score > 0.0), "{text}");
        prop_assert!(known == 1.0 || score < 1.0, "{text}");
    }
    check_proofs(&all, t_norm, Some(truths))?;

    for filter in [Filter::All, Filter::Known, Filter::Novel] {
        let top = ask(truths, formula, &Request { top: Some(3), filter, ..request.clone() })?;
        let kept: Vec<_> = all
            .answers
            .iter()
            .filter(|answer| filter == Filter::All || answer.known == (filter == Filter::Known))
            .collect();
        let brief = |answer: &kgask_core::answering::solve::Answer| (answer.entity.id.clone(), answer.score);
        prop_assert_eq!(
            top.answers.iter().map(brief).collect::<Vec<_>>(),
            kept.iter().copied().take(3).map(brief).collect::<Vec<_>>(),
            "{} {:?}",
            &text,
            filter
        );
        prop_assert_eq!(top.more_tied, kept.iter().skip(3).filter(|answer| answer.score == kept[2].score).count());
        check_proofs(&top, t_norm, Some(truths))?;
    }
    if let Some(last) = all.answers.last() {
        let explained = truths.model.explain(&text, &last.entity.id, &request)?;
        let rank = all.answers.iter().filter(|answer| answer.known == last.known).count();
        prop_assert_eq!((explained.answers[0].rank, explained.answers[0].score), (rank, last.score), "{}", &text);
    }
    Ok(())
}

/// With so little work allowed, answers may be missing. Those that are given are right, and the result says what it lacks.
fn check_exhausted(truths: &Truths, formula: &Formula, steps: u64) -> Result<(), TestCaseError> {
    let (expected, known) =
        (truths.scores(formula, TNorm::Product, false), truths.scores(formula, TNorm::Product, true));
    let (text, has_not) = (formula.text(), formula.has_not());
    let [few, many] = [3, 100]
        .map(|top| ask(truths, formula, &Request { top: Some(top), steps, reasons: Some(0), ..Request::default() }));
    let (few, many) = (few?, many?);
    for answer in &many.answers {
        let entity: usize = answer.entity.id[1..].parse().unwrap();
        prop_assert!(is_close(answer.score, expected[entity], has_not), "{text}: {answer:?}");
        prop_assert_eq!(answer.known, known[entity] == 1.0, "{}", &text);
    }
    let is_listed = |id: &str| many.answers.iter().any(|answer| answer.entity.id == id);
    let says = |words: &str| many.warnings.iter().any(|warning| warning.contains(words));
    prop_assert_eq!(many.exact, !says("work limit"));
    prop_assert_eq!(many.complete_above.is_some(), says("complete above score"));
    if !says("for known answers") && !says("proofs reached") {
        let floor = many.complete_above.unwrap_or(0.0) * 1.001 + 1e-6;
        for (entity, _) in expected.iter().enumerate().filter(|(_, score)| **score > floor) {
            prop_assert!(is_listed(&format!("e{entity:03}")), "{text}: e{entity} is missing");
        }
        prop_assert!(few.answers.iter().all(|answer| is_listed(&answer.entity.id)), "{text}");
    }
    Ok(())
}

#[test]
fn a_small_budget_keeps_the_last_complete_round() {
    let (model, query) = (&LARGE_MODELS[3].model, "?x : r0(?x, ?a), r1(?a, ?b), r0(?x, ?b), r2(?x, \"e088\")");
    let with = |steps| {
        model.ask(query, &Request { top: Some(100), filter: Filter::Novel, steps, ..Request::default() }).unwrap()
    };
    let whole = with(u64::MAX);
    let cut =
        (10..40).map(|power| with(1 << power)).filter(|cut| cut.complete_above.is_some() && !cut.answers.is_empty());
    let cut: Vec<Answers> = cut.collect();
    assert!(whole.exact && !cut.is_empty());
    for cut in cut {
        let above = whole.answers.iter().filter(|answer| answer.score > cut.complete_above.unwrap());
        assert!(above.map(|answer| &answer.entity).eq(cut.answers.iter().map(|answer| &answer.entity)));
    }
}

#[test]
fn further_proofs_are_the_next_best_and_cost_about_the_same_each() {
    let (truths, query) = (&LARGE_MODELS[0], "?x : r1(\"e005\", ?a), r0(?a, ?b), r1(?b, ?x)");
    // Trying all combinations of the best 100 at each hop would take a thousand times this.
    let request =
        Request { top: Some(1), proofs: 100, filter: Filter::Novel, steps: 200_000_000, ..Request::default() };
    let answer = truths.model.ask(query, &request).unwrap().answers.remove(0);
    let graph = truths.model.graph();
    let truth = |head, relation, tail| {
        let triple = graph.find_relation(relation).unwrap().forward().triple(head, tail);
        if truths.model.is_known(triple, Split::EVERYTHING) { 1.0 } else { truths.model.probability(triple) }
    };
    let [start, end] = ["e005", &answer.entity.id].map(|id| graph.entity_with_id(id).unwrap());
    let pairs = graph.entities().flat_map(|a| graph.entities().map(move |b| (a, b)));
    let mut expected: Vec<f32> =
        pairs.map(|(a, b)| truth(start, "r1", a) * truth(a, "r0", b) * truth(b, "r1", end)).collect();
    expected.sort_by(|a, b| b.total_cmp(a));
    assert_eq!(answer.proofs.len(), 100);
    assert!(answer.proofs.iter().zip(expected).all(|(proof, expected)| is_close(proof.score(), expected, false)));
}

proptest! {
    #![proptest_config(cases(1500))]

    #[test]
    fn exact_equals_brute_force_on_any_query(model in 0..6_usize, formula in formulas(SMALL, VARIABLES), t_norm in t_norms()) {
        check_exact(&SMALL_MODELS[model], &formula, t_norm)?;
    }

    #[test]
    fn exact_equals_brute_force_on_chains_with_inequalities(model in 0..6_usize, formula in prop_oneof![chains(SMALL, 3), chains(SMALL, 4)], t_norm in t_norms()) {
        check_exact(&SMALL_MODELS[model], &formula, t_norm)?;
    }

    #[test]
    fn an_exhausted_search_gives_only_right_answers(model in 0..6_usize, formula in prop_oneof![formulas(SMALL, VARIABLES), chains(SMALL, 4)], power in 13..23) {
        check_exhausted(&SMALL_MODELS[model], &formula, 1_u64 << power)?;
    }

    #[test]
    fn a_narrow_beam_gives_proofs_that_reproduce_its_scores(model in 0..6_usize, formula in prop_oneof![trees(SMALL), formulas(SMALL, 3)], t_norm in t_norms()) {
        let solving = Solving { method: Method::Beam, beam: 2, t_norm, ..Solving::default() };
        let result = ask(&SMALL_MODELS[model], &formula, &Request { solving, ..Request::default() })?;
        check_proofs(&result, t_norm, Some(&SMALL_MODELS[model]))?;
    }

    #[test]
    fn so_do_the_published_methods(model in 0..6_usize, formula in trees(SMALL), t_norm in t_norms(), kind in 0..4_usize) {
        let scaling = [Scaling::Raw, Scaling::Sigmoid, Scaling::Minmax, Scaling::Calibrated][kind];
        let solving = Solving { method: if kind == 3 { Method::Continuous } else { Method::Beam }, beam: 2, t_norm, scaling };
        let text = formula.text();
        let is_beyond_it = kind == 0 && (text.contains("not ") || text.contains(" or ") && t_norm == TNorm::Product) || kind == 3 && text.contains("not (");
        match SMALL_MODELS[model].model.ask(&text, &Request { solving, ..Request::default() }) {
            Err(Error::Unsupported(_)) if is_beyond_it => {}
            result => {
                prop_assert!(!is_beyond_it, "{text}");
                check_proofs(&result?, t_norm, None)?;
            }
        }
    }

    #[test]
    fn every_method_gives_the_known_answers_their_known_proofs(model in 0..6_usize, formula in trees(SMALL), kind in 0..3_usize) {
        let (method, scaling) = [(Method::Beam, Scaling::Calibrated), (Method::Beam, Scaling::Minmax), (Method::Continuous, Scaling::Calibrated)][kind];
        let with = |solving| ask(&SMALL_MODELS[model], &formula, &Request { filter: Filter::Known, solving, ..Request::default() });
        prop_assert_eq!(with(Solving { method, beam: 1, scaling, ..Solving::default() })?, with(Solving::default())?);
    }
}

proptest! {
    #![proptest_config(cases(120))]

    #[test]
    fn exact_equals_brute_force_where_bounds_prune(model in 0..4_usize, formula in prop_oneof![trees(LARGE), formulas(LARGE, 2)], t_norm in t_norms()) {
        check_exact(&LARGE_MODELS[model], &formula, t_norm)?;
    }

    #[test]
    fn a_beam_of_all_entities_equals_exact(model in 0..4_usize, formula in trees(LARGE), t_norm in t_norms()) {
        let with = |method, beam| ask(&LARGE_MODELS[model], &formula, &Request { top: Some(20), solving: Solving { method, beam, t_norm, ..Solving::default() }, ..Request::default() });
        prop_assert_eq!(with(Method::Beam, LARGE as usize)?, with(Method::Exact, 1)?);
    }

    #[test]
    fn a_narrow_beam_has_the_same_top_however_many_are_asked_for(model in 0..4_usize, formula in trees(LARGE)) {
        let top = |top| {
            let request = Request { top: Some(top), filter: Filter::Novel, solving: Solving { method: Method::Beam, beam: 5, ..Solving::default() }, ..Request::default() };
            ask(&LARGE_MODELS[model], &formula, &request).map(|result| result.answers.into_iter().take(3).map(|answer| (answer.entity.id, answer.score)).collect::<Vec<_>>())
        };
        prop_assert_eq!(top(3)?, top(100)?);
    }
}
