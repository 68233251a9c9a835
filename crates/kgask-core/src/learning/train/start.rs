//! Starting from the weights of an earlier model.

use rand::RngExt as _;

use crate::Result;
use crate::base::progress::Observer;
use crate::base::random::{Stream, rng};
use crate::base::words::counted;
use crate::graph::{Directed, EntityId, Graph, GraphOptions, RawGraph, RelationId, Split, Triple};
use crate::learning::embedding::Embedding;

/// An earlier model's vectors, which have learned the training edges of its graph and no others.
pub struct Start {
    pub(crate) graph: Graph,
    pub(crate) embedding: Embedding,
    /// Its weight of the N3 penalty, unless it was trained elsewhere.
    pub(crate) reg: Option<f32>,
    pub(crate) id: String,
}

impl std::fmt::Debug for Start {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "a model of {}", self.graph.fingerprint())
    }
}

impl Start {
    /// Like [`Graph::build`], but holds out no edge that these vectors have learned: it could measure nothing.
    pub(super) fn build_graph(
        &self,
        mut raw: RawGraph,
        options: &GraphOptions,
        observer: &dyn Observer,
    ) -> Result<Graph> {
        let mut learned = 0;
        for split in [Split::Valid, Split::Test] {
            for row in std::mem::take(&mut raw.splits[split as usize]) {
                let is_learned = self.split_of(raw.texts(row)) == Some(Split::Train);
                learned += usize::from(is_learned);
                raw.splits[if is_learned { Split::Train } else { split } as usize].push(row);
            }
        }
        if learned > 0 {
            let edges = counted(learned, "held-out edge");
            observer.warn(format!("the earlier model has learned {edges}, so those are training edges here"));
        }
        // Edges that are new are held out at the same rate as the old ones were, so that each relation has its share.
        let mut random = rng(options.hold_out.unwrap_or(0), Stream::HoldOut, 1);
        Graph::build_holding_out(raw, options, observer, &mut |edges, share| {
            let splits: Vec<Option<Split>> = edges.iter().map(|&edge| self.split_of(edge)).collect();
            !splits.contains(&Some(Split::Train)) && (!splits.contains(&None) || random.random_bool(share))
        })
    }

    fn split_of(&self, [head, relation, tail]: [&str; 3]) -> Option<Split> {
        let graph = &self.graph;
        let edge = Triple {
            head: graph.entity_with_id(head)?,
            relation: self.relation(relation)?,
            tail: graph.entity_with_id(tail)?,
        };
        graph.split_of(edge)
    }

    fn relation(&self, name: &str) -> Option<RelationId> {
        self.graph.match_relation(name).filter(|&id| self.graph.relation(id).name == name)
    }

    /// The vector for a row of the tables of a new `graph`, if there was one.
    pub(super) fn vector(&self, graph: &Graph, row: usize) -> Option<Vec<f32>> {
        let Some(directed) = row.checked_sub(graph.entity_count()).map(|index| Directed::from(index as u32)) else {
            return Some(self.embedding.entity(self.graph.entity_with_id(graph.id(EntityId(row as u32)))?));
        };
        let relation = self.relation(&graph.relation(directed.relation).name)?;
        Some(self.embedding.relation(Directed { relation, ..directed }).to_vec())
    }
}
