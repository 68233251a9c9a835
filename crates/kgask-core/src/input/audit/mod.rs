//! What is in a graph, and what about it would mislead a model or its evaluation.

mod findings;
mod pairs;
mod symmetry;

use std::cmp::Reverse;
use std::collections::BTreeMap;

pub use findings::{Finding, Topic};
pub(crate) use findings::{findings, warn};
pub use pairs::{Leak, Overlap};
use serde::{Deserialize, Serialize};
pub(crate) use symmetry::lacks_mirrors;

use self::pairs::Pairs;
use crate::graph::{Graph, Split};

const HUBS: usize = 10;

/// The audit of a graph.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Audit {
    /// How many entities there are.
    pub entities: usize,
    /// How many relations there are.
    pub relations: usize,
    /// How many distinct triples were read.
    pub edges: usize,
    /// Rows that repeat an earlier row of their split.
    pub duplicates: usize,
    /// Edges from an entity to itself.
    pub self_loops: usize,
    /// Pairs of entities that one relation joins in both directions.
    pub mirrored_pairs: usize,
    /// The entities of each kind.
    pub by_kind: BTreeMap<String, usize>,
    /// Each relation, by name.
    pub by_relation: Vec<RelationAudit>,
    /// How many edges entities have.
    pub degrees: Degrees,
    /// The entities with the most edges.
    pub hubs: Vec<Hub>,
    /// Relations that repeat or invert another.
    pub overlaps: Vec<Overlap>,
    /// For each held-out split, what training gives away or never saw.
    pub leaks: Vec<Leak>,
    /// What deserves a look, with what to do about it.
    pub findings: Vec<Finding>,
}

/// The counts of one relation.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "they are those of the whole audit, and the edges of each split")]
pub struct RelationAudit {
    pub name: String,
    pub heads: Vec<String>,
    pub tails: Vec<String>,
    pub train: usize,
    pub valid: usize,
    pub test: usize,
    pub self_loops: usize,
    pub mirrored_pairs: usize,
    pub symmetric: bool,
}

/// The spread of the number of edges that an entity has.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Degrees {
    pub median: usize,
    pub mean: f64,
    pub p99: usize,
    pub max: usize,
}

/// An entity with many edges.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Hub {
    pub id: String,
    pub name: String,
    pub kind: String,
    pub degree: usize,
}

impl Audit {
    /// Audits all splits of a graph.
    pub fn of(graph: &Graph) -> Self {
        let pairs = Pairs::of(graph);
        let by_relation: Vec<RelationAudit> = (graph.relations())
            .map(|(id, relation)| {
                let [heads, tails] = [id.backward(), id.forward()].map(|end| graph.reached_kinds(end));
                let ([train, valid, test], self_loops, mirrored_pairs) =
                    (relation.counts, pairs.self_loops[id.index()], pairs.mirrored[id.index()]);
                RelationAudit {
                    name: relation.name.clone(),
                    heads,
                    tails,
                    train,
                    valid,
                    test,
                    self_loops,
                    mirrored_pairs,
                    symmetric: relation.symmetric,
                }
            })
            .collect();

        let degree = |entity| graph.degree(entity, Split::EVERYTHING);
        let mut by_degree: Vec<_> = graph.entities().collect();
        by_degree.sort_by_key(|&entity| Reverse(degree(entity)));
        let (count, total) = (by_degree.len(), graph.entities().map(degree).sum::<usize>());
        let [median, p99, max] = [count / 2, count / 100, 0].map(|place| degree(by_degree[place]));
        let hub = |&it| Hub {
            id: graph.id(it).into(),
            name: graph.name(it).into(),
            kind: graph.kind(it).into(),
            degree: degree(it),
        };
        Self {
            entities: count,
            relations: by_relation.len(),
            edges: Split::ALL.map(|split| graph.edge_count(split)).iter().chain(&graph.intake.merged).sum(),
            duplicates: graph.intake.duplicates,
            self_loops: pairs.self_loops.iter().sum(),
            mirrored_pairs: pairs.mirrored.iter().sum(),
            by_kind: graph.kind_sizes().collect(),
            by_relation,
            degrees: Degrees { median, mean: total as f64 / count as f64, p99, max },
            hubs: by_degree.iter().take(HUBS).map(hub).collect(),
            findings: findings::from_pairs(graph, &pairs),
            overlaps: pairs.overlaps,
            leaks: pairs.leaks,
        }
    }
}
