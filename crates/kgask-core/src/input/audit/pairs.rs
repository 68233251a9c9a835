//! What shows when the edges between each two entities are laid side by side.

use hashbrown::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::graph::{EntityId, Graph, RelationId, Split};

/// One relation repeats another if it has at least this share of its edges in common with it, and at least three.
const REPEATING_SHARE: f64 = 0.8;
/// Pairs with more edges than this are left out of the comparison of relations, whose cost is their square.
const MOST_COMPARED: usize = 64;

/// A relation whose edges mostly stand under another too.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Overlap {
    /// The relation.
    pub relation: String,
    /// The one that has its edges too.
    pub other: String,
    /// Whether the other has them the other way round.
    pub inverse: bool,
    /// The share of its edges that the other has.
    pub share: f64,
}

/// How a held-out split relates to the training edges.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Leak {
    /// The split.
    pub split: Split,
    /// The pairs of entities that its edges join.
    pub pairs: usize,
    /// Those of them that a training edge joins too, by any relation and either way.
    pub linked_in_training: usize,
    /// Its edges that an earlier split has as they are. They are not counted among its pairs, nor measured on.
    pub repeated_edges: usize,
    /// Its entities that have no training edge.
    pub unseen_entities: usize,
}

pub(super) struct Pairs {
    /// For each relation.
    pub self_loops: Vec<usize>,
    pub mirrored: Vec<usize>,
    pub overlaps: Vec<Overlap>,
    pub leaks: Vec<Leak>,
}

#[derive(Clone, Copy)]
struct Edge {
    pair: (EntityId, EntityId),
    relation: RelationId,
    is_descending: bool,
    split: Split,
}

impl Pairs {
    pub fn of(graph: &Graph) -> Self {
        let of_split = |split| {
            graph.triples(split).map(move |it| Edge {
                pair: it.pair(),
                relation: it.relation,
                is_descending: it.head > it.tail,
                split,
            })
        };
        let mut edges: Vec<Edge> = Split::ALL.into_iter().flat_map(of_split).collect();
        edges.par_sort_unstable_by_key(|edge| u64::from(edge.pair.0.0) << 32 | u64::from(edge.pair.1.0));

        let (mut self_loops, mut mirrored) = (vec![0; graph.relations().len()], graph.intake.merged.clone());
        mirrored.resize(self_loops.len(), 0);
        let (mut pairs, mut linked, mut is_unseen) = ([0; 3], [0; 3], vec![[false; 3]; graph.entity_count()]);
        let mut common: HashMap<(RelationId, RelationId, bool), usize> = HashMap::new();
        for between in edges.chunk_by(|a, b| a.pair == b.pair) {
            let (first, second) = between[0].pair;
            let has = |split: Split| between.iter().any(|edge| edge.split == split);
            for split in [Split::Valid, Split::Test].into_iter().filter(|&split| has(split)) {
                pairs[split as usize] += 1;
                linked[split as usize] += usize::from(has(Split::Train));
                [first, second].into_iter().for_each(|entity| {
                    is_unseen[entity.index()][split as usize] = graph.degree(entity, Split::Train) == 0
                });
            }
            for edge in between {
                self_loops[edge.relation.index()] += usize::from(first == second);
                for other in between.iter().filter(|_| first != second).take(if between.len() <= MOST_COMPARED {
                    MOST_COMPARED
                } else {
                    0
                }) {
                    if other.relation == edge.relation {
                        mirrored[edge.relation.index()] += usize::from(edge.is_descending && !other.is_descending);
                    } else {
                        let is_directed = [edge, other].iter().all(|it| !graph.relation(it.relation).symmetric);
                        *common
                            .entry((
                                edge.relation,
                                other.relation,
                                is_directed && edge.is_descending != other.is_descending,
                            ))
                            .or_default() += 1;
                    }
                }
            }
        }

        let mut common: Vec<_> = common.into_iter().filter(|&(_, count)| count >= 3).collect();
        common.sort_unstable();
        let overlap = |((relation, other, inverse), count): ((RelationId, RelationId, bool), usize)| {
            let (relation, other) = (graph.relation(relation), graph.relation(other));
            let share = (count as f64 / relation.edges() as f64).min(1.0);
            (share >= REPEATING_SHARE).then(|| Overlap {
                relation: relation.name.clone(),
                other: other.name.clone(),
                inverse,
                share,
            })
        };
        let leak = |split: Split| Leak {
            split,
            pairs: pairs[split as usize],
            linked_in_training: linked[split as usize],
            repeated_edges: graph.intake.repeats[split as usize],
            unseen_entities: is_unseen.iter().filter(|unseen| unseen[split as usize]).count(),
        };
        let leaks = [Split::Valid, Split::Test]
            .into_iter()
            .map(leak)
            .filter(|leak| leak.pairs + leak.repeated_edges > 0)
            .collect();
        Self { self_loops, mirrored, overlaps: common.into_iter().filter_map(overlap).collect(), leaks }
    }
}
