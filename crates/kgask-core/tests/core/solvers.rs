//! The solvers against brute force, on random graphs and queries.

use std::sync::LazyLock;

use kgask_core::Error;
use kgask_core::control::SILENT;
use kgask_core::graph::{Graph, GraphOptions, RawGraph, Split};
use kgask_core::solve::{Answers, Filter, Method, Proof, Request, Scaling, Solving, TNorm};
use proptest::prelude::*;
use rand::{Rng, SeedableRng};

use crate::brute_force::{Formula, Term, Truths, VARIABLES};
use crate::{cases, train};

const SMALL: u32 = 11;
const LARGE: u32 = 90;
const CLOSE: f32 = 2e-5;

/// r0 has loops, r1 is symmetric, and r2 is sparse and leads to the last two entities only, which are a kind of their own.
fn random_model(seed: u64, entities: u32, edges: usize) -> Truths {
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
    Truths::new(train(graph))
}

static SMALL_MODELS: LazyLock<Vec<Truths>> =
    LazyLock::new(|| (0..6).map(|seed| random_model(seed, SMALL, 10 + 6 * seed as usize)).collect());
/// Calibrated, and large enough for several blocks of rows.
static LARGE_MODEL: LazyLock<Truths> = LazyLock::new(|| random_model(9, LARGE, 500));

fn formulas(entities: u32, variables: usize) -> impl Strategy<Value = Formula> {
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
fn trees(entities: u32) -> impl Strategy<Value = Formula> {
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

fn t_norms() -> impl Strategy<Value = TNorm> {
    prop_oneof![2 => Just(TNorm::Product), 1 => Just(TNorm::Godel)]
}

fn ask(truths: &Truths, formula: &Formula, request: &Request) -> Result<Answers, TestCaseError> {
    match truths.model.ask(&formula.text(), request) {
        Err(Error::Query { .. } | Error::Unsupported(_)) => Err(TestCaseError::reject("the query is refused")),
        result => Ok(result?),
    }
}

/// The score that a proof's leaves give.
fn recomputed(proof: &Proof, t_norm: TNorm) -> f32 {
    let parts = proof.children().iter().map(|child| recomputed(child, t_norm));
    match proof {
        Proof::And { .. } => parts.reduce(|a, b| t_norm.and(a, b)).unwrap(),
        Proof::Or { .. } => parts.fold(0.0, |a, b| t_norm.or(a, b)),
        Proof::Not { .. } => 1.0 - parts.sum::<f32>(),
        leaf => leaf.score(),
    }
}

fn check_proofs(result: &Answers, t_norm: TNorm) -> Result<(), TestCaseError> {
    for answer in &result.answers {
        prop_assert_eq!(answer.proofs[0].score(), answer.score);
        for (at, proof) in answer.proofs.iter().enumerate() {
            prop_assert!(
                (recomputed(proof, t_norm) - proof.score()).abs() <= CLOSE * proof.score().max(1.0),
                "{proof}"
            );
            prop_assert!(at == 0 || proof.score() <= answer.proofs[at - 1].score() + CLOSE);
        }
    }
    Ok(())
}

fn check_exact(truths: &Truths, formula: &Formula, t_norm: TNorm) -> Result<(), TestCaseError> {
    let request =
        Request { top: 100, proofs: 2, solving: Solving { t_norm, ..Solving::default() }, ..Request::default() };
    let (all, text) = (ask(truths, formula, &request)?, formula.text());
    let (expected, known) = (truths.scores(formula, t_norm, false), truths.scores(formula, t_norm, true));
    prop_assert!(all.exact && all.answers.is_sorted_by(|a, b| a.score >= b.score), "{text}");
    prop_assert_eq!(all.known_count as f32, known.iter().sum::<f32>(), "{}", &text);
    for (entity, (expected, known)) in expected.into_iter().zip(known).enumerate() {
        let answer = all.answers.iter().find(|answer| answer.entity.id == format!("e{entity:03}"));
        let score = answer.map_or(0.0, |answer| answer.score);
        prop_assert!((score - expected).abs() <= CLOSE, "{text}: e{entity} scores {score}, not {expected}");
        prop_assert!(answer.is_none_or(|answer| answer.known == (known == 1.0) && score > 0.0), "{text}");
    }
    check_proofs(&all, t_norm)?;

    for filter in [Filter::All, Filter::Known, Filter::Novel] {
        let top = ask(truths, formula, &Request { top: 3, filter, ..request.clone() })?;
        let kept: Vec<_> = all
            .answers
            .iter()
            .filter(|answer| filter == Filter::All || answer.known == (filter == Filter::Known))
            .collect();
        let brief = |answer: &kgask_core::solve::Answer| (answer.entity.id.clone(), answer.score);
        prop_assert_eq!(
            top.answers.iter().map(brief).collect::<Vec<_>>(),
            kept.iter().copied().take(3).map(brief).collect::<Vec<_>>(),
            "{} {:?}",
            &text,
            filter
        );
        prop_assert_eq!(top.more_tied, kept.iter().skip(3).filter(|answer| answer.score == kept[2].score).count());
        check_proofs(&top, t_norm)?;
    }
    if let Some(last) = all.answers.last() {
        let explained = truths.model.explain(&text, &last.entity.id, &request)?;
        prop_assert_eq!((explained.answers[0].rank, explained.answers[0].score), (last.rank, last.score), "{}", &text);
    }
    Ok(())
}

proptest! {
    #![proptest_config(cases(1500))]

    #[test]
    fn exact_equals_brute_force_on_any_query(model in 0..6_usize, formula in formulas(SMALL, VARIABLES), t_norm in t_norms()) {
        check_exact(&SMALL_MODELS[model], &formula, t_norm)?;
    }

    #[test]
    fn every_method_gives_proofs_that_reproduce_its_scores(model in 0..6_usize, formula in prop_oneof![trees(SMALL), formulas(SMALL, 3)], t_norm in t_norms(), kind in 0..5_usize) {
        let scaling = [Scaling::Calibrated, Scaling::Raw, Scaling::Sigmoid, Scaling::Minmax, Scaling::Calibrated][kind];
        let solving = Solving { method: if kind == 4 { Method::Continuous } else { Method::Beam }, beam: 2, t_norm, scaling };
        check_proofs(&ask(&SMALL_MODELS[model], &formula, &Request { solving, ..Request::default() })?, t_norm)?;
    }
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn exact_equals_brute_force_where_bounds_prune(formula in prop_oneof![trees(LARGE), formulas(LARGE, 2)], t_norm in t_norms()) {
        check_exact(&LARGE_MODEL, &formula, t_norm)?;
    }

    #[test]
    fn a_beam_of_all_entities_equals_exact(formula in trees(LARGE), t_norm in t_norms()) {
        let with = |method, beam| ask(&LARGE_MODEL, &formula, &Request { top: 20, solving: Solving { method, beam, t_norm, ..Solving::default() }, ..Request::default() });
        prop_assert_eq!(with(Method::Beam, LARGE as usize)?, with(Method::Exact, 1)?);
    }

    #[test]
    fn a_narrow_beam_has_the_same_top_however_many_are_asked_for(formula in trees(LARGE)) {
        let top = |top| {
            let request = Request { top, filter: Filter::Novel, solving: Solving { method: Method::Beam, beam: 5, ..Solving::default() }, ..Request::default() };
            ask(&LARGE_MODEL, &formula, &request).map(|result| result.answers.into_iter().take(3).map(|answer| (answer.entity.id, answer.score)).collect::<Vec<_>>())
        };
        prop_assert_eq!(top(3)?, top(100)?);
    }
}
