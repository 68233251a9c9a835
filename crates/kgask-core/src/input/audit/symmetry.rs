//! Telling a symmetric relation that is stored one way from a directed one.

use std::cmp::Ordering;

use crate::graph::{Graph, Pair, Relation, RelationId, Split};

/// Fewer edges than this can be in order, or lack mirrors, by chance.
const FEWEST_EDGES: usize = 20;
const SYMMETRIC_WORDS: [&str; 8] =
    ["interact", "resembl", "similar", "covar", "coexpress", "same_as", "sameas", "homolog"];

/// `mirrored` is how many of its pairs are stored both ways.
pub(super) fn is_mostly_mirrored(relation: &Relation, mirrored: usize) -> bool {
    !relation.symmetric && relation.edges() >= 10 && 4 * mirrored >= relation.edges()
}

pub(super) fn is_hardly_mirrored(relation: &Relation, mirrored: usize) -> bool {
    !relation.symmetric && 200 * mirrored <= relation.edges()
}

/// Whether the audit would advise declaring the relation symmetric. Mirrored pairs are estimated from a sample.
pub(crate) fn lacks_mirrors(graph: &Graph, id: RelationId) -> bool {
    const SAMPLED_EDGES: usize = 4000;
    let relation = graph.relation(id);
    if relation.symmetric || graph.range_index(id.forward()) != graph.range_index(id.backward()) {
        return false;
    }
    let step = relation.edges().div_ceil(SAMPLED_EDGES);
    let is_mirrored = |Pair { head, tail }: &Pair| {
        head != tail && graph.row(id.forward(), *tail).is_some_and(|row| row.contains(*head, Split::EVERYTHING))
    };
    let edges = Split::ALL.into_iter().flat_map(|split| graph.pairs(id, split));
    let mirrored = edges.step_by(step).filter(is_mirrored).count() * step / 2;
    is_mostly_mirrored(relation, mirrored)
        || is_hardly_mirrored(relation, mirrored) && one_way_evidence(graph, id).is_some()
}

/// Why a relation within one kind that has no mirrored pair looks symmetric, if it does.
pub(super) fn one_way_evidence(graph: &Graph, id: RelationId) -> Option<&'static str> {
    let (forward, backward, name) = (id.forward(), id.backward(), graph.relation(id).name.to_lowercase());
    if graph.range_index(forward) != graph.range_index(backward) {
        return None;
    }
    if SYMMETRIC_WORDS.iter().any(|word| name.contains(word)) || ["ppi", "ddi"].contains(&name.as_str()) {
        return Some("by its name");
    }
    let edges = || {
        graph
            .rows(forward)
            .flat_map(|row| row.up_to(Split::EVERYTHING).iter().map(move |&tail| (row.head, tail)))
            .filter(|(head, tail)| head != tail)
    };
    let count = edges().count();
    // How many edges would be mirrored if each entity kept its degrees and chose its partners at random.
    let degree = |directed, entity| graph.tails(directed, entity, Split::EVERYTHING).len() as f64;
    let step = count.div_ceil(2000).max(1);
    let by_chance: f64 = edges()
        .step_by(step)
        .map(|(head, tail)| (degree(forward, tail) * degree(backward, head) / count as f64).min(1.0) * step as f64)
        .sum();
    if count < FEWEST_EDGES || by_chance < 1.0 {
        return None;
    }
    // As text, or as numbers after a common prefix.
    let orders: [fn(&str, &str) -> Ordering; 2] = [|a, b| a.cmp(b), |a, b| a.len().cmp(&b.len()).then(a.cmp(b))];
    let is_ordered = |(order, way): (fn(&str, &str) -> Ordering, Ordering)| {
        edges().all(|(head, tail)| order(graph.id(head), graph.id(tail)) == way)
    };
    if orders.into_iter().flat_map(|order| [(order, Ordering::Less), (order, Ordering::Greater)]).any(is_ordered) {
        return Some("its ids are always in order");
    }
    // A hierarchy has no mirrored pair either, but it is far sparser than this.
    (by_chance >= 8.0).then_some("chance alone would mirror many edges")
}
