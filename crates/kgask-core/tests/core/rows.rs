//! Several answer variables, counts, paths and conditions against brute force.

use kgask_core::Model;
use kgask_core::answering::solve::{Answer, Datum, Filter, Request, Solving, TNorm};
use kgask_core::base::progress::SILENT;
use kgask_core::graph::{RawGraph, Split};
use kgask_core::input::read::{EdgeOptions, Input};
use proptest::prelude::*;

use crate::brute_force::{Formula, Length, Term, Truths};
use crate::solvers::{SMALL, SMALL_MODELS, check_exact, check_proofs, formulas, is_close, t_norms, unless_mistaken};
use crate::{build, cases, raw, train};

fn number(id: &str) -> usize {
    id[1..].parse().unwrap()
}

/// The place of an answer among all rows.
fn place(answer: &Answer) -> usize {
    answer.values.iter().fold(0, |place, value| place * SMALL as usize + number(&value.id))
}

fn selected(model: &Model, query: &str) -> kgask_core::Result<Vec<Vec<usize>>> {
    let value = |datum| match datum {
        Datum::Text(id) => number(id),
        Datum::Count(count) => count,
        Datum::Property(_) => unreachable!(),
    };
    Ok(model.select(query, &Request::default())?.rows().map(|row| row.map(value).collect()).collect())
}

fn check_rows(truths: &Truths, formula: &Formula, width: usize, t_norm: TNorm) -> Result<(), TestCaseError> {
    let text = format!("{} : {formula}", ["?v0", "?v1", "?v2"][..width].join(", "));
    let request = Request {
        top: Some(Request::ALL),
        reasons: Some(0),
        solving: Solving { t_norm, ..Solving::default() },
        ..Request::default()
    };
    let all = unless_mistaken(truths.model.ask(&text, &request))?;
    let [expected, known] = [false, true].map(|crisp| truths.scores_of_rows(formula, width, t_norm, crisp));
    prop_assert!(all.exact, "{text}");
    prop_assert_eq!(all.known_count as f32, known.iter().sum::<f32>(), "{}", &text);
    let mut scores = vec![0.0; expected.len()];
    for answer in &all.answers {
        prop_assert!(scores[place(answer)] == 0.0 && answer.known == (known[place(answer)] == 1.0), "{text}");
        scores[place(answer)] = answer.score;
    }
    for (row, (&score, &expected)) in scores.iter().zip(&expected).enumerate() {
        prop_assert!(is_close(score, expected, formula.has_not()), "{text}: row {row} scores {score}, not {expected}");
    }
    check_proofs(&all, t_norm, Some(truths))?;
    for filter in [Filter::All, Filter::Known, Filter::Novel] {
        let top = truths.model.ask(&text, &Request { top: Some(4), filter, ..request.clone() })?;
        let kept =
            all.answers.iter().filter(|answer| filter == Filter::All || answer.known == (filter == Filter::Known));
        let kept: Vec<f32> = kept.take(4).map(|answer| answer.score).collect();
        prop_assert_eq!(top.answers.len(), kept.len(), "{} {:?}", &text, filter);
        prop_assert!(
            top.answers.iter().zip(kept).all(|(own, score)| is_close(own.score, score, formula.has_not())),
            "{text} {filter:?}"
        );
    }

    let rows = selected(&truths.model, &text)?;
    let places = rows.iter().map(|row| row.iter().fold(0, |place, value| place * SMALL as usize + value));
    prop_assert!(places.eq((0..known.len()).filter(|&row| known[row] == 1.0)), "{text}");
    let counted =
        format!("?v0, count({0}) : {formula} order by count({0}) desc skip 1", ["?v1", "?v2"][..width - 1].join(", "));
    let mut groups: Vec<Vec<usize>> =
        rows.chunk_by(|a, b| a[0] == b[0]).map(|group| vec![group[0][0], group.len()]).collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group[1]));
    prop_assert_eq!(selected(&truths.model, &counted)?, groups.get(1..).unwrap_or_default(), "{}", &counted);
    Ok(())
}

/// A path beside an edge or under `not`, where every variable may be any entity.
fn paths() -> impl Strategy<Value = Formula> {
    let term = prop_oneof![4 => (0..3_usize).prop_map(Term::Variable), 1 => (0..SMALL).prop_map(|entity| Term::Entities(vec![entity]))];
    let length = prop_oneof![
        (0..2_usize).prop_map(Length::AtLeast),
        (0..4_usize, 0..2_usize).prop_map(|(least, more)| Length::Between(least, least + more))
    ];
    let steps = prop::collection::vec((0..3_u32, any::<bool>()), 1..3);
    (steps, length, [term.clone(), term.clone()], 0..2_u32, [term.clone(), term], 0..4).prop_map(
        |(steps, length, terms, relation, ends, shape)| {
            let (path, edge) =
                (Formula::Path { steps, length, terms }, Formula::Atom { relation, terms: ends, known: false });
            let mut parts: Vec<Formula> =
                (0..3).map(|var| Formula::Is(var, Term::Entities((0..SMALL).collect()))).collect();
            parts.extend(match shape {
                0 => vec![path],
                1 => vec![path, edge],
                2 => vec![edge, Formula::Not(Box::new(path))],
                _ => vec![Formula::Or(vec![path, edge])],
            });
            Formula::And(parts)
        },
    )
}

/// A comparison with `size`, and whether a value meets it.
fn comparisons() -> impl Strategy<Value = (String, Vec<Option<u32>>)> {
    (0..6_usize, 0..4_u32).prop_map(|(sign, bound)| {
        let meets = |size: &Option<u32>| match sign {
            0 => *size == Some(bound),
            1 => *size != Some(bound),
            _ => size.is_some_and(|size| [size < bound, size <= bound, size > bound, size >= bound][sign - 2]),
        };
        let sizes = [None, Some(0), Some(1), Some(2), Some(3)];
        (format!("size {} {bound}", ["=", "!=", "<", "<=", ">", ">="][sign]), sizes.into_iter().filter(meets).collect())
    })
}

proptest! {
    #![proptest_config(cases(400))]

    #[test]
    fn rows_equal_brute_force(model in 0..6_usize, formula in formulas(SMALL, 3), width in 2..4_usize, t_norm in t_norms()) {
        check_rows(&SMALL_MODELS[model], &formula, width, t_norm)?;
    }

    #[test]
    fn paths_equal_brute_force(model in 0..4_usize, formula in paths(), t_norm in t_norms()) {
        check_exact(&SMALL_MODELS[model], &formula, t_norm)?;
        check_rows(&SMALL_MODELS[model], &formula, 2, t_norm)?;
    }
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn conditions_equal_a_plain_filter(
        edges in prop::collection::vec((0..6_usize, 0..6_usize, prop::option::of(0..4_u32)), 5..30),
        sizes in prop::collection::vec(prop::option::of(0..4_u32), 6),
        (of_edge, of_entity) in (comparisons(), comparisons()),
    ) {
        prop_assume!(edges.iter().any(|edge| edge.2.is_some()) && sizes[edges[0].0].is_some());
        let cell = |size: Option<u32>| size.map_or(String::new(), |size| size.to_string());
        let edge_rows: String = edges.iter().map(|&(head, tail, size)| format!("e{head},r,e{tail},{},x\n", cell(size))).collect();
        let node_rows: String = sizes.iter().enumerate().map(|(at, &size)| format!("e{at},n{at},{}\n", cell(size))).collect();
        let (edge_file, node_file) = (format!("head,relation,tail,size,note\n{edge_rows}"), format!("id,name,size\n{node_rows}"));
        let mut raw = RawGraph::default();
        raw.read_edges(Input::new("edges", edge_file.as_bytes())?, Split::Train, &EdgeOptions::default(), SILENT)?;
        raw.read_nodes(Input::new("nodes", node_file.as_bytes())?, SILENT)?;
        let meeting = edges.iter().filter(|(head, _, size)| of_edge.1.contains(size) && of_entity.1.contains(&sizes[*head]));
        let mut expected: Vec<Vec<usize>> = meeting.map(|&(head, tail, _)| vec![head, tail]).collect();
        expected.sort();
        expected.dedup();
        let query = format!("?a, ?b : r(?a, ?b)[{}], ?a.{}", of_edge.0, of_entity.0);
        prop_assert_eq!(selected(&train(build(raw)), &query)?, expected, "{}", query);
    }
}

#[test]
fn a_broad_term_comes_with_the_query_that_includes_its_narrower_ones() {
    let model = train(build(raw(&["p1 is_a p0; p2 is_a p1; p0 is_a p9; d1 has p0; d2 has p2; d3 has p9; d2 has p9"])));
    for (query, narrow, wide) in [
        (r#"?d : has(?d, "p0")"#, &[1][..], &[1, 2][..]),
        (r#"?d : has(?d, ?p), not has(?d, "p1")"#, &[1, 2, 3], &[1, 3]),
    ] {
        let result = model.ask(query, &Request::default()).unwrap();
        let widened = result.with_narrower_terms.unwrap();
        assert!(result.warnings[0].contains("has narrower terms") && result.warnings[0].ends_with(&widened));
        assert_eq!([query, &widened].map(|query| selected(&model, query).unwrap().concat()), [narrow, wide]);
        assert!(model.ask(&widened, &Request::default()).unwrap().warnings.is_empty());
    }
}

#[test]
fn rows_stay_within_the_budget_and_say_what_they_lack() {
    let (model, query) = (&SMALL_MODELS[5].model, "?a, ?b, ?c : r0(?a, ?b), r1(?b, ?c)");
    let with = |steps| Request {
        top: Some(Request::ALL),
        filter: Filter::Novel,
        reasons: Some(0),
        steps,
        ..Request::default()
    };
    let whole = model.ask(query, &with(u64::MAX)).unwrap();
    for power in 5..24 {
        let cut = model.ask(query, &with(1 << power)).unwrap();
        assert!(
            !cut.exact
                && cut.warnings.concat().contains("work limit")
                && cut.answers.iter().zip(&whole.answers).all(|(a, b)| a.values == b.values)
        );
    }
    assert!(model.select(query, &with(1000)).is_err());
    assert!(model.select(query, &Request { most_rows: 3, ..Request::default() }).is_err());
}
