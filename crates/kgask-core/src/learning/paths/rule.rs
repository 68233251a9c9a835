//! Rules with a constant: "what binds this gene tends to treat that disease".
//!
//! A path such as head -binds-> gene <-binds- other -treats-> tail compares the head with its peers at that gene, the
//! *pivot*. The rule's confidence is the share of those peers that have the last edge. Where a sum of strengths rewards
//! many weak paths, a rule rewards the one pivot whose peers agree best.

use serde::{Deserialize, Serialize};

use super::PathType;
use super::neighbours::Neighbours;
use super::strength::{Ends, PairSet, by_source};
use crate::graph::{Directed, Graph};

/// So many peers without the edge are added to every pivot's own, so that two of two is no certainty.
const DOUBT: usize = 5;

/// Where in a path of three steps the pivot stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Pivot {
    AfterHead,
    BeforeTail,
}

impl Pivot {
    /// Its place among a path's entities.
    pub fn place(self) -> usize {
        if self == Self::AfterHead { 1 } else { 2 }
    }

    pub(super) fn reversed(self) -> Self {
        if self == Self::AfterHead { Self::BeforeTail } else { Self::AfterHead }
    }
}

/// The confidence of a rule that `agreeing` of the `peers` follow.
#[inline]
pub(super) fn confidence(agreeing: usize, peers: usize) -> f32 {
    agreeing as f32 / (peers + DOUBT) as f32
}

impl PathType {
    /// The rules that its paths can be read as: those whose pivot is entered and left by one relation.
    pub(super) fn rules(&self, graph: &Graph) -> Vec<Self> {
        let [first, middle, last] = self.steps[..] else { return Vec::new() };
        let turns = |into: Directed, out: Directed| out == graph.canonical(into.inverse());
        let pivots =
            [turns(first, middle).then_some(Pivot::AfterHead), turns(middle, last).then_some(Pivot::BeforeTail)];
        pivots.into_iter().flatten().map(|pivot| Self { pivot: Some(pivot), ..self.clone() }).collect()
    }

    /// A rule's steps from its far end to the end that is beside its pivot, and the pairs grouped by that far end.
    pub(super) fn toward_pivot<'a>(&self, graph: &Graph, pairs: &'a PairSet) -> (Self, &'a [Ends]) {
        match self.pivot {
            Some(Pivot::AfterHead) => (self.reversed(graph), &pairs.by_tail),
            _ => (self.clone(), &pairs.by_head),
        }
    }
}

impl Neighbours<'_> {
    /// For each of the `pairs`, in their order, the confidence at the best pivot. That is the last entity before the
    /// target, and the peers are those one step from the source.
    pub(super) fn confidences(&self, PathType { steps, .. }: &PathType, pairs: &[Ends]) -> Vec<f32> {
        let (to_peers, to_pivots, from_pivots) = (self.along(steps[0]), self.along(steps[1]), steps[2]);
        let mut peers = vec![0; self.graph.entity_count()];
        for row in self.graph.rows(from_pivots) {
            // The target is one of the pivot's neighbours, but no peer of its own.
            peers[row.head.index()] = row.up_to(self.learned).len().saturating_sub(1) as u32;
        }
        let new_table = || vec![0_u32; self.graph.entity_count()];
        by_source(pairs, new_table, |agreeing, group, confidences| {
            let (source, own) = (group[0].source, to_peers.of(group[0].source));
            if own.is_empty() {
                return confidences.resize(confidences.len() + group.len(), 0.0);
            }
            for peer in own {
                for pivot in to_pivots.of(peer.entity) {
                    agreeing[pivot.entity.index()] += 1;
                }
            }
            agreeing[source.index()] = 0;
            for &Ends { target, .. } in group {
                let itself = u32::from(own.binary_search_by_key(&target, |peer| peer.entity).is_ok());
                let mut best = 0.0;
                for pivot in to_pivots.of(target).iter().map(|pivot| pivot.entity.index()) {
                    let found = confidence(agreeing[pivot].saturating_sub(itself) as usize, peers[pivot] as usize);
                    best = if found > best { found } else { best };
                }
                confidences.push(if target == source { 0.0 } else { best });
            }
            for peer in own {
                for pivot in to_pivots.of(peer.entity) {
                    agreeing[pivot.entity.index()] = 0;
                }
            }
        })
    }
}
