//! How two entities are connected: their paths of up to three known edges, by type.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Extent;
use crate::answering::solve::{KnownEdge, Mention, best, cost};
use crate::graph::{Directed, EntityId, Graph, Split};
use crate::learning::model::Model;
use crate::learning::paths::{PathType, Paths};
use crate::{Error, Result};

/// The paths that are named for each type.
const NAMED: usize = 3;
/// Types that are followed side by side.
const AT_ONCE: usize = 256;

/// What joins two entities.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Connection {
    /// Where the paths start.
    pub start: Mention,
    /// Where they end.
    pub end: Mention,
    /// The edges between the two.
    pub edges: Vec<KnownEdge>,
    /// The strongest types of path of two or three edges, strongest first.
    pub types: Vec<PathGroup>,
    /// How many types have some path.
    pub type_count: usize,
    /// How many paths those have together.
    pub path_count: usize,
    /// What it lacks.
    pub warnings: Vec<String>,
}

/// All paths of one type between two entities.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct PathGroup {
    /// Its kinds and relations.
    pub pattern: String,
    /// The same as a clause about the start, if the relations' names are words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clause: Option<String>,
    /// How many paths there are.
    pub count: usize,
    /// The sum of their strengths. Each edge of a path divides its strength by the root of its ends' degrees.
    pub strength: f64,
    /// The strongest few, so those through hubs come last.
    pub paths: Vec<Vec<KnownEdge>>,
}

impl Model {
    /// The connection between the entities with these ids or names.
    pub fn paths(&self, start: &str, end: &str, extent: &Extent) -> Result<Connection> {
        extent.check()?;
        let graph = &self.graph;
        let ends @ [start, end] = [graph.find_entity(start, &[])?, graph.find_entity(end, &[])?];
        if start == end {
            return Err(Error::Name(format!("both ends are {}; `describe` shows its edges", graph.name(start))));
        }
        let (mut types, mut found, mut steps) = (possible_types(graph, ends), Vec::new(), 0);
        let mut warnings = Vec::new();
        while let some @ [_, ..] = &types.by_ref().take(AT_ONCE).collect::<Vec<_>>()[..] {
            extent.stop.check()?;
            if steps > extent.steps {
                warnings.push("the search reached its work limit, so some types of path are missing".into());
                break;
            }
            let follow = |own: &PathType| own.paths(graph, Split::EVERYTHING, false, ends, NAMED);
            for paths in some.par_iter().with_max_len(4).map(follow).collect::<Vec<Paths>>() {
                steps += (paths.work * cost::ENTRY + cost::NODE + graph.entity_count() / 64) as u64;
                found.extend((paths.count > 0).then_some(paths));
            }
        }
        let (type_count, path_count) = (found.len(), found.iter().map(|paths| paths.count).sum());
        let strongest_first = |a: &Paths, b: &Paths| {
            b.strength.total_cmp(&a.strength).then_with(|| a.strongest[0].path_type.cmp(&b.strongest[0].path_type))
        };
        let group = |paths: Paths| {
            let path_type = &paths.strongest[0].path_type;
            PathGroup {
                pattern: path_type.pattern_between(graph, graph.kind(start), graph.kind(end)),
                clause: path_type.clause(graph, graph.name(end), None),
                count: paths.count,
                strength: paths.strength,
                paths: KnownEdge::along(graph, &paths),
            }
        };
        let direct = graph
            .directions()
            .filter(|&own| graph.row(own, start).is_some_and(|row| row.contains(end, Split::EVERYTHING)));
        Ok(Connection {
            start: Mention::new(graph, start),
            end: Mention::new(graph, end),
            edges: direct.map(|own| KnownEdge::new(graph, own.triple(start, end))).collect(),
            types: best(found, extent.top, strongest_first).into_iter().map(group).collect(),
            type_count,
            path_count,
            warnings,
        })
    }
}

/// A step from one of the two entities, and which steps some entity that it reaches has.
struct Opening {
    step: Directed,
    /// By [`Directed::index`].
    goes_on_by: Vec<bool>,
}

fn openings(graph: &Graph, entity: EntityId) -> Vec<Opening> {
    let opening = |step: Directed| {
        let reached = crate::graph::ascending(graph.tails(step, entity, Split::EVERYTHING).to_vec());
        let mut goes_on_by = vec![false; 2 * graph.relations().len()];
        for next in graph.directions() {
            let mut row = graph.row_finder(next);
            goes_on_by[next.index()] = reached.iter().any(|&neighbour| row(neighbour).is_some());
        }
        Opening { step, goes_on_by }
    };
    graph.directions().filter(|&step| graph.row(step, entity).is_some()).map(opening).collect()
}

/// Every type that could have a path between the ends, the shorter ones first.
fn possible_types(graph: &Graph, ends: [EntityId; 2]) -> impl Iterator<Item = PathType> {
    let [from_start, from_end] = ends.map(|entity| openings(graph, entity));
    let back = |step: Directed| graph.canonical(step.inverse());
    let middles = [None].into_iter().chain(graph.directions().map(Some));
    middles.flat_map(move |middle| {
        let mut types = Vec::new();
        let lasts: Vec<&Opening> =
            from_end.iter().filter(|own| middle.is_none_or(|it| own.goes_on_by[back(it).index()])).collect();
        for first in from_start.iter().filter(|own| middle.is_none_or(|it| own.goes_on_by[it.index()])) {
            for last in lasts.iter().map(|own| back(own.step)) {
                if middle.is_some() || first.goes_on_by[last.index()] {
                    types.push(PathType {
                        steps: [first.step].into_iter().chain(middle).chain([last]).collect(),
                        pivot: None,
                    });
                }
            }
        }
        types
    })
}
