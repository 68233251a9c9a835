//! The reasons for a predicted edge: the paths that raised its score.

use serde::{Deserialize, Serialize};

use super::Edge;
use super::budget::cost;
use crate::graph::{Graph, Triple};
use crate::learning::model::Truth;
use crate::learning::paths::Paths;

/// The paths that are named for each reason, and the nearest edges where there is no reason.
const NAMED: usize = 3;

/// One type of path between the ends of a predicted edge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Reason {
    /// Its kinds and relations, from the edge's head to its tail.
    pub pattern: String,
    /// The same as a clause about the head, if the relations' names are words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clause: Option<String>,
    /// What it adds to the logit of the edge, so it multiplies the odds by e to this power. It may have earned 0.
    pub weight: f32,
    /// How many such paths there are.
    pub count: usize,
    /// For a rule, whose paths all pass one pivot: of how many peers at that pivot those are the ones that agree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peers: Option<usize>,
    /// The strongest few, so those through hubs come last. Each runs from the head to the tail.
    pub paths: Vec<Vec<KnownEdge>>,
}

/// An edge of the graph, as it is stored. In JSON it looks like any edge of a proof.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum KnownEdge {
    Edge(Edge),
}

impl KnownEdge {
    pub(crate) fn new(graph: &Graph, triple: Triple) -> Self {
        Self::Edge(Edge::known(graph, triple))
    }

    /// The edges of each of the strongest paths.
    pub(crate) fn along(graph: &Graph, paths: &Paths) -> Vec<Vec<Self>> {
        paths.strongest.iter().map(|path| path.edges().map(|edge| Self::new(graph, edge)).collect()).collect()
    }
}

impl std::ops::Deref for KnownEdge {
    type Target = Edge;

    fn deref(&self) -> &Edge {
        let Self::Edge(edge) = self;
        edge
    }
}

/// Why an edge is predicted. Its logit is `base_logit`, plus the weights of the `reasons`, plus `other_weight`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Grounds {
    /// The weightiest first.
    pub reasons: Vec<Reason>,
    /// The logit that the vectors and the degrees give without any path.
    pub base_logit: f32,
    /// The weights of the reasons that were not asked for, together.
    pub other_weight: f32,
    /// If no path has weight: the known edges that are most like this one, by their vectors.
    pub nearest: Vec<KnownEdge>,
}

impl Grounds {
    /// With at most `most` reasons, and the steps of work that they took.
    pub(super) fn of(truth: Truth, triple: Triple, most: usize) -> (Self, usize) {
        let (graph, terms) = (truth.graph, truth.terms(triple, most, NAMED));
        let mut reasons = Vec::new();
        for evidence in terms.paths.iter().take(most) {
            // A symmetric edge's paths may follow their type either way, so the words are those of the first one.
            let first = &evidence.found.strongest[0];
            reasons.push(Reason {
                pattern: first.path_type.pattern(graph, triple.relation),
                clause: first.path_type.clause(graph, graph.name(triple.tail), first.pivot().map(|it| graph.name(it))),
                weight: evidence.weight,
                count: evidence.found.count,
                peers: evidence.found.peers,
                paths: KnownEdge::along(graph, &evidence.found),
            });
        }
        let mut steps = terms.work * cost::ENTRY + (1 + reasons.len()) * 3 * NAMED * cost::SHOWN_EDGE;
        let mut nearest = Vec::new();
        if reasons.iter().all(|reason| reason.weight == 0.0) {
            nearest = truth.nearest_edges(triple, NAMED).into_iter().map(|edge| KnownEdge::new(graph, edge)).collect();
            steps += [triple.head, triple.tail]
                .map(|end| graph.degree(end, truth.seen) * truth.embedding().dim)
                .iter()
                .sum::<usize>();
        }
        let other_weight = terms.paths.iter().skip(most).fold(0.0, |sum, evidence| sum + evidence.weight);
        (Self { reasons, base_logit: terms.base, other_weight, nearest }, steps)
    }
}
