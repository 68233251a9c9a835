//! Path evidence: how strongly the head and the tail of an edge are joined by short paths of known edges.
//!
//! A path has two or three edges, and no entity stands in it twice. Its strength is the product, over its edges, of
//! 1 / √(d₁·d₂), where d₁ and d₂ are the degrees of the edge's ends in that relation. So a path through a hub is weak.
//!
//! There are no paths of one edge. A split by pair never holds out an edge whose ends another relation links, so a fit
//! that could see such a link would learn "linked, so false".

mod enumerate;
mod mine;
mod neighbours;
mod rule;
mod strength;
mod weigh;
mod words;

pub(crate) use enumerate::Paths;
pub(crate) use neighbours::Neighbours;
pub(crate) use rule::Pivot;
use serde::{Deserialize, Serialize};
pub(crate) use strength::PairSet;
pub(crate) use weigh::weigh;
pub(crate) use words::verb;

use crate::graph::{Directed, EntityId, Graph, Pair, RelationId, Split};

/// The directed relations that a path follows from the head of an edge to its tail.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct PathType {
    /// Two or three. A symmetric relation is always followed forward.
    pub steps: Vec<Directed>,
    /// If it has one, its strength is the confidence of a rule, and not the sum over its paths.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pivot: Option<Pivot>,
}

impl PathType {
    /// The same paths, from their last entity to their first.
    pub fn reversed(&self, graph: &Graph) -> Self {
        let steps = self.steps.iter().rev().map(|step| graph.canonical(step.inverse())).collect();
        Self { steps, pivot: self.pivot.map(Pivot::reversed) }
    }

    /// The types that count as this one for an edge. A symmetric edge has no head, so its paths may run either way.
    pub fn readings(&self, graph: &Graph, symmetric: bool) -> Vec<Self> {
        let reversed = self.reversed(graph);
        if symmetric && reversed != *self { vec![self.clone(), reversed] } else { vec![self.clone()] }
    }

    /// The strength of two of its readings together.
    fn join(&self, first: f32, second: f32) -> f32 {
        if self.pivot.is_some() { first.max(second) } else { first + second }
    }

    /// Whether a file's steps are such as mining gives.
    pub fn is_sound(&self, graph: &Graph) -> bool {
        (2 + usize::from(self.pivot.is_some())..=3).contains(&self.steps.len())
            && self.steps.iter().all(|it| it.relation.index() < graph.relations().len())
    }
}

/// A path type as a term of one relation's logit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PathTerm {
    #[serde(flatten)]
    pub path_type: PathType,
    /// In proportion to the median strength over the edges that have such a path.
    pub unit: f32,
    /// Never negative: a path is never evidence against an edge.
    pub weight: f32,
}

impl PathTerm {
    /// What the weight multiplies, for paths of this strength in all. Each further path adds less.
    #[inline]
    pub fn feature(&self, strength: f32) -> f32 {
        if strength > 0.0 { (strength / self.unit).ln_1p() } else { 0.0 }
    }
}

/// The strength of one edge of a path, from the degrees of its ends.
#[inline]
fn edge_strength(first: usize, second: usize) -> f32 {
    (first as f32 * second as f32).sqrt().recip()
}

pub(crate) const DEGREE_FEATURES: usize = 7;

/// What stands beside the paths in a fit, so that they earn no weight merely for showing that an entity has many edges.
///
/// For each end: ln(1 + its edges of the relation), whether it has none, and ln(1 + all its edges). Last comes 1. The
/// degrees are those over the splits up to `learned`, less `left_out`.
pub(crate) fn degree_features(
    graph: &Graph,
    learned: Split,
    id: RelationId,
    pair: Pair,
    left_out: usize,
) -> [f32; DEGREE_FEATURES] {
    let of_end = |directed: Directed, entity: EntityId| {
        let own = graph.tails(directed, entity, learned).len() - left_out;
        [((own + 1) as f32).ln(), f32::from(own == 0), ((graph.degree(entity, learned) + 1 - left_out) as f32).ln()]
    };
    let (mut head, mut tail) = (of_end(id.forward(), pair.head), of_end(id.backward(), pair.tail));
    if graph.relation(id).symmetric {
        head = std::array::from_fn(|at| head[at].midpoint(tail[at]));
        tail = head;
    }
    [head[0], head[1], head[2], tail[0], tail[1], tail[2], 1.0]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::progress::SILENT;
    use crate::graph::{GraphOptions, RawGraph};

    const ENTITIES: u32 = 7;

    /// The strength of each path, from every sequence of distinct entities.
    fn plain(graph: &Graph, learned: Split, steps: &[Directed], so_far: &mut Vec<EntityId>, end: EntityId) -> Vec<f32> {
        let here = so_far[so_far.len() - 1];
        let Some((&step, rest)) = steps.split_first() else { return if here == end { vec![1.0] } else { Vec::new() } };
        let mut strengths = Vec::new();
        for &next in graph.tails(step, here, learned) {
            if !so_far.contains(&next) {
                let degrees = graph.tails(step, here, learned).len() * graph.tails(step.inverse(), next, learned).len();
                so_far.push(next);
                strengths.extend(
                    plain(graph, learned, rest, so_far, end).into_iter().map(|it| it * (degrees as f32).powf(-0.5)),
                );
                so_far.pop();
            }
        }
        strengths
    }

    /// The best confidence at a pivot beside the head, by counting its peers.
    fn plain_confidence(graph: &Graph, learned: Split, steps: &[Directed], head: EntityId, tail: EntityId) -> f32 {
        let at_pivot = |&pivot: &EntityId| {
            let peers = graph.tails(steps[1], pivot, learned);
            let agrees = |peer: &&EntityId| {
                ![head, pivot, tail].contains(peer) && graph.tails(steps[2], **peer, learned).contains(&tail)
            };
            peers.iter().filter(agrees).count() as f32 / (peers.len() as f32 - 1.0 + 5.0)
        };
        let pivots = graph
            .tails(steps[0], head, learned)
            .iter()
            .filter(|&&pivot| pivot != head && pivot != tail && head != tail);
        pivots.map(at_pivot).fold(0.0, f32::max)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn strengths_equal_a_plain_enumeration_of_simple_paths(
            edges in prop::collection::vec((0..3_usize, 0..ENTITIES, 0..2_u32, 0..ENTITIES), 0..60),
            steps in prop::collection::vec(0..4_u32, 2..=3),
            (symmetric, learned, stride) in (any::<bool>(), 0..2_usize, 1..6_usize),
        ) {
            let mut raw = RawGraph::default();
            for (split, head, relation, tail) in edges.into_iter().chain([(0, 0, 0, 1), (0, 1, 1, 2)]) {
                raw.add_edge(Split::ALL[split], &format!("e{head}"), &format!("r{relation}"), &format!("e{tail}"));
            }
            let graph = Graph::build(raw, &GraphOptions { symmetric: vec!["r1".into()], hold_out: None }, SILENT).unwrap();
            let (path_type, learned) = (PathType { steps: steps.into_iter().map(|it| graph.canonical(it.into())).collect(), pivot: None }, Split::ALL[learned]);
            let pairs = graph.entities().flat_map(|head| graph.entities().map(move |tail| Pair { head, tail }));
            let pairs: Vec<Pair> = pairs.step_by(stride).collect();
            let together = Neighbours::new(&graph, learned).strengths(&path_type, symmetric, &PairSet::new(&pairs));
            for (&Pair { head, tail }, together) in pairs.iter().zip(together) {
                let of_reading = |reading: &PathType| plain(&graph, learned, &reading.steps, &mut vec![head], tail);
                let mut expected: Vec<f32> = path_type.readings(&graph, symmetric).iter().flat_map(of_reading).collect();
                expected.sort_by(|a, b| b.total_cmp(a));
                let (alone, sum) = (path_type.paths(&graph, learned, symmetric, [head, tail], 2), expected.iter().sum::<f32>());
                prop_assert!((together - sum).abs() <= 1e-4 * sum && (alone.strength as f32 - sum).abs() <= 1e-5 * sum);
                prop_assert_eq!((alone.count, alone.strongest.len()), (expected.len(), expected.len().min(2)));
                prop_assert!(alone.strongest.iter().zip(expected).all(|(path, strength)| (path.strength - strength).abs() < 1e-6));
            }
            for rule in path_type.rules(&graph) {
                let together = Neighbours::new(&graph, learned).strengths(&rule, symmetric, &PairSet::new(&pairs));
                for (&Pair { head, tail }, together) in pairs.iter().zip(together) {
                    let of_reading = |reading: &PathType| match reading.pivot {
                        Some(Pivot::AfterHead) => plain_confidence(&graph, learned, &reading.steps, head, tail),
                        _ => plain_confidence(&graph, learned, &reading.reversed(&graph).steps, tail, head),
                    };
                    let expected = rule.readings(&graph, symmetric).iter().map(of_reading).fold(0.0, f32::max);
                    let alone = rule.paths(&graph, learned, symmetric, [head, tail], 2);
                    prop_assert_eq!((together, alone.strength as f32), (expected, expected));
                }
            }
        }
    }
}
