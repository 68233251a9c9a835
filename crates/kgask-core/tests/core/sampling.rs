//! Sampled queries against their definitions.

use std::collections::BTreeSet;

use kgask_core::Error;
use kgask_core::base::progress::SILENT;
use kgask_core::experiments::sample::{SampleOptions, Sampled, Sampler, Shape};
use kgask_core::graph::{Direction, EntityId, Graph, GraphOptions, RawGraph, Split};
use kgask_core::input::split::SplitOptions;
use rand::{RngExt, SeedableRng};

use crate::{Heard, build, raw};

const TRIANGLE: &str = "triangle=?x : r0(_a, ?v), _(?v, ?u), _(?u, ?x), _(?x, ?v), ?x != _a";

/// The first entities are hubs, and r1 is symmetric.
fn random_graph(seed: u64, edges: usize) -> Graph {
    let (mut random, mut raw) = (rand_pcg::Pcg64Mcg::seed_from_u64(seed), RawGraph::default());
    for at in 0..edges {
        let (head, tail) = (random.random_range(0..30), random.random_range(0..30).min(random.random_range(0..40)));
        raw.add_edge(Split::Train, &format!("e{head}"), &format!("r{}", at % 3), &format!("e{tail}"));
    }
    raw.split(&SplitOptions::default(), SILENT).unwrap();
    Graph::build(raw, &GraphOptions { symmetric: vec!["r1".into()], hold_out: None }, SILENT).unwrap()
}

fn sample(graph: &Graph, shape: &Shape, options: &SampleOptions, heard: &Heard) -> Result<Vec<Sampled>, Error> {
    Sampler::new(graph, options)?.collect(shape, heard)
}

/// The answers by each shape's definition, from the query's text. Variables outside `not` take only `usable` entities.
fn brute_force(
    graph: &Graph,
    shape: &str,
    query: &str,
    seen: Split,
    usable: &dyn Fn(EntityId) -> bool,
) -> BTreeSet<EntityId> {
    let words: Vec<&str> = query.split([' ', ',', '(', ')']).filter(|word| !word.is_empty()).collect();
    let atoms: Vec<&[&str]> = words.windows(3).filter(|three| three[0].starts_with('r')).collect();
    let holds = |at: usize, [x, v, u]: [EntityId; 3]| {
        let [head, tail] = [1, 2].map(|end| match atoms[at][end] {
            "?x" => x,
            "?v" => v,
            "?u" => u,
            quoted => graph.entity_with_id(quoted.trim_matches('"')).unwrap(),
        });
        graph.tails(graph.find_relation(atoms[at][0]).unwrap().forward(), head, seen).contains(&tail)
    };
    let values =
        |name: &str| graph.entities().filter(|&it| usable(it)).take(if query.contains(name) { usize::MAX } else { 1 });
    let is_answer = |&x: &EntityId| {
        values("?v").flat_map(|v| values("?u").map(move |u| [x, v, u])).any(|values| {
            let atom = |at| holds(at, values);
            match shape {
                "2u" => atom(0) || atom(1),
                "up" => (atom(0) || atom(1)) && atom(2),
                "2in" => atom(0) && !atom(1),
                "3in" | "pin" => atom(0) && atom(1) && !atom(2),
                "inp" => atom(0) && !atom(1) && atom(2),
                "pni" => atom(2) && !graph.entities().any(|v| holds(0, [x, v, v]) && holds(1, [x, v, v])),
                "triangle" => graph.id(x) != atoms[0][1].trim_matches('"') && (0..4).all(atom),
                _ => (0..atoms.len()).all(atom),
            }
        })
    };
    graph.entities().filter(|&it| usable(it)).filter(is_answer).collect()
}

#[test]
fn answers_equal_brute_force_and_hubs_are_filtered() {
    let shapes = [Shape::list(&[], &[]).unwrap(), Shape::list(&[], &[TRIANGLE.into()]).unwrap()].concat();
    let mut with_filtered = 0;
    for (seed, edges, split, max_in_degree) in
        [(0, 200, Split::Test, None), (1, 200, Split::Valid, Some(10)), (2, 1500, Split::Test, Some(60))]
    {
        let graph = random_graph(seed, edges);
        let in_degree = |entity| {
            graph.relations().map(|(id, _)| graph.tails(id.backward(), entity, Split::EVERYTHING).len()).sum::<usize>()
        };
        let hubs: Vec<bool> =
            graph.entities().map(|it| max_in_degree.is_some_and(|most| in_degree(it) > most)).collect();
        for shape in &shapes {
            let options =
                SampleOptions { split: Some(split), count: 8, max_in_degree, seed, ..SampleOptions::default() };
            let sampled = sample(&graph, shape, &options, &Heard::default()).unwrap();
            assert!(sampled.len() == 8 || edges > 200, "{}", shape.name);
            for Sampled { query, easy, hard, filtered, .. } in sampled {
                let answers =
                    |seen, usable: &dyn Fn(EntityId) -> bool| brute_force(&graph, &shape.name, &query, seen, usable);
                let earlier = answers(if split == Split::Test { Split::Valid } else { Split::Train }, &|_| true);
                let (all, clear) = (answers(split, &|_| true), answers(split, &|it| !hubs[it.index()]));
                let expected = [earlier.clone(), &clear - &earlier, &(&all - &clear) - &earlier].map(Vec::from_iter);
                with_filtered += usize::from(!filtered.is_empty());
                assert!(!hard.is_empty() && [easy, hard, filtered] == expected, "{query}");
            }
        }
    }
    assert!(with_filtered > 20);
}

#[test]
fn queries_are_distinct_seeded_and_keep_to_their_options() {
    let (graph, shape) = (random_graph(3, 200), &Shape::list(&["2i".into()], &[]).unwrap()[0]);
    let options = SampleOptions { count: 100_000, max_answers: 1, forward_only: true, ..SampleOptions::default() };
    let heard = Heard::default();
    let all = sample(&graph, shape, &options, &heard).unwrap();
    assert!(
        all.len() > 50
            && heard.warnings().contains(&format!("2i: found {} test queries of the 100,000 wanted", all.len()))
    );
    let unordered: BTreeSet<BTreeSet<&str>> = all
        .iter()
        .map(|it| it.query[5..].split_inclusive(')').map(|atom| atom.trim_start_matches(", ")).collect())
        .collect();
    assert!(unordered.len() == all.len() && unordered.iter().all(|atoms| atoms.len() == 2));
    assert!(
        all.iter().all(|it| it.hard.len() == 1 && it.relations.iter().all(|it| it.direction == Direction::Forward))
    );

    let few = |seed| sample(&graph, shape, &SampleOptions { count: 10, seed, ..options.clone() }, &heard).unwrap();
    assert!(few(0) == all[..10] && few(1) != all[..10]);
}

#[test]
fn a_shape_that_the_graph_cannot_supply_ends_with_a_warning() {
    let (graph, heard) = (build(raw(&["a r x; b r y", "", "a r y"])), Heard::default());
    let options = SampleOptions { forward_only: true, ..SampleOptions::default() };
    assert_eq!(sample(&graph, &Shape::list(&["2p".into()], &[]).unwrap()[0], &options, &heard).unwrap(), []);
    assert!(heard.warnings().contains("2p: found 0 test queries"));
}

#[test]
fn faults_in_a_template_are_named() {
    let graph = random_graph(0, 200);
    let faults = [
        ("?x : r9(_, ?x)", "no relation is called"),
        ("?x : _(_, ?x", "closing|`)`"),
        ("?x : not _(_, ?x)", "outside `not`"),
        ("?x : _(_, ?x), ?x != _", "needs a name"),
        ("?x : _($list, ?x)", "no lists"),
        ("?y : _(_, ?x)", "link every part"),
    ];
    for (template, causes) in faults {
        let error = sample(
            &graph,
            &Shape::list(&[], &[template.into()]).unwrap()[0],
            &SampleOptions::default(),
            &Heard::default(),
        )
        .unwrap_err();
        assert!(causes.split('|').any(|cause| error.to_string().contains(cause)), "{template}: {error}");
    }
}
