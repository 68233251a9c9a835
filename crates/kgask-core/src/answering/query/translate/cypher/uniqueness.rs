//! Cypher's rule that one `MATCH` uses no edge twice, as inequalities between the edges' ends.

use super::super::logic::{End, Logic};
use super::pattern::{Edge, Scope};
use super::{Outcome, unsupported};
use crate::graph::{Directed, Direction, Graph};

/// The combinations of types and directions that may have to be written out.
const MOST_CASES: usize = 32;
const ADVICE: &str = "(separate MATCH clauses may share edges)";

/// All of the edges, with no two the same.
pub(super) fn all_different(edges: &[Edge], graph: &Graph, scope: &Scope) -> Outcome<Logic> {
    let (mut parts, mut cases) = (Vec::new(), vec![Vec::<Edge>::new()]);
    for (at, edge) in edges.iter().enumerate() {
        let mut could_be_another = false;
        for other in edges[..at].iter().chain(&edges[at + 1..]) {
            for &step in &edge.steps {
                for &others in other.steps.iter().filter(|others| others.relation == step.relation) {
                    if edge.length.is_some() || other.length.is_some() {
                        return unsupported(
                            edge.span,
                            &format!("an edge of variable length beside another of its type {ADVICE}"),
                        );
                    }
                    could_be_another |= differ([(edge, step), (other, others)], graph, scope) != Logic::TRUE;
                }
            }
        }
        if !could_be_another {
            parts.push(edge.logic(graph));
            continue;
        }
        if cases.len() * edge.steps.len() > MOST_CASES {
            return unsupported(
                edge.span,
                &format!("a pattern with so many edges that could be the same one {ADVICE}"),
            );
        }
        let with = |case: &[Edge], step: Directed| [case, &[Edge { steps: vec![step], ..edge.clone() }]].concat();
        cases = cases.iter().flat_map(|case| edge.steps.iter().map(|&step| with(case, step))).collect();
    }
    let of_case = |case: &Vec<Edge>| {
        let mut parts: Vec<Logic> = case.iter().map(|edge| edge.logic(graph)).collect();
        for (at, edge) in case.iter().enumerate() {
            parts.extend(
                case[..at].iter().map(|other| differ([other, edge].map(|own| (own, own.steps[0])), graph, scope)),
            );
        }
        Logic::all(parts)
    };
    parts.push(Logic::any(cases.iter().map(of_case)));
    Ok(Logic::all(parts))
}

/// The condition that two edges, each of which takes one of its steps, are not the same.
fn differ(edges: [(&Edge, Directed); 2], graph: &Graph, scope: &Scope) -> Logic {
    let relation = edges[0].1.relation;
    if relation != edges[1].1.relation {
        return Logic::TRUE;
    }
    let [[head, tail], [other_head, other_tail]] =
        edges.map(
            |(Edge { ends: [first, second], .. }, step)| {
                if step.direction == Direction::Forward { [first, second] } else { [second, first] }
            },
        );
    let unequal = |first: &String, second: &String| match scope.kinds.get(second) {
        _ if first == second => Logic::FALSE,
        Some(kinds) if !scope.may_be(first, kinds) => Logic::TRUE,
        _ => Logic::Among { variable: first.clone(), others: vec![End::Variable(second.clone())] }.negated(),
    };
    let not_both = |like_head: &String, like_tail: &String| {
        let would_be_a_loop = like_head == tail || like_tail == head;
        if would_be_a_loop && !graph.has_loops(relation) {
            return Logic::TRUE;
        }
        Logic::any([unequal(head, like_head), unequal(tail, like_tail)])
    };
    let mirrored = graph.relation(relation).symmetric.then(|| not_both(other_tail, other_head));
    Logic::all([not_both(other_head, other_tail)].into_iter().chain(mirrored))
}
