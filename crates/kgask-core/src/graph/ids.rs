//! Numbers for entities and relations, as types that cannot be mixed up.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// An entity's place in the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct EntityId(pub u32);

impl EntityId {
    /// The number, to index with.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The numbers, as the kernels take them.
    pub(crate) fn raw(entities: &[Self]) -> &[u32] {
        bytemuck::cast_slice(entities)
    }
}

/// A relation's place in the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RelationId(pub u32);

impl RelationId {
    /// The number, to index with.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// From heads to tails.
    pub fn forward(self) -> Directed {
        Directed { relation: self, direction: Direction::Forward }
    }

    /// From tails to heads.
    pub fn backward(self) -> Directed {
        Directed { relation: self, direction: Direction::Backward }
    }
}

/// Which way an edge is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Direction {
    /// From head to tail.
    Forward,
    /// From tail to head.
    Backward,
}

/// A relation or its inverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "u32", into = "u32")]
pub struct Directed {
    /// The relation.
    pub relation: RelationId,
    /// Which way it is followed.
    pub direction: Direction,
}

impl Directed {
    /// The same relation, the other way.
    pub fn inverse(self) -> Self {
        match self.direction {
            Direction::Forward => self.relation.backward(),
            Direction::Backward => self.relation.forward(),
        }
    }

    /// Its place in a table that has two entries for each relation.
    pub fn index(self) -> usize {
        2 * self.relation.index() + self.direction as usize
    }

    /// The edge that leads this way from `from` to `to`.
    pub fn triple(self, from: EntityId, to: EntityId) -> Triple {
        let Pair { head, tail } = self.pair(from, to);
        Triple { head, relation: self.relation, tail }
    }

    /// The ends of that edge.
    pub(crate) fn pair(self, from: EntityId, to: EntityId) -> Pair {
        if self.direction == Direction::Forward { Pair { head: from, tail: to } } else { Pair { head: to, tail: from } }
    }
}

/// Files hold a directed relation as its index.
impl From<Directed> for u32 {
    fn from(directed: Directed) -> Self {
        directed.index() as Self
    }
}

impl From<u32> for Directed {
    fn from(index: u32) -> Self {
        let relation = RelationId(index / 2);
        if index.is_multiple_of(2) { relation.forward() } else { relation.backward() }
    }
}

/// The ends of an edge that may or may not hold, where the relation goes without saying.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pair {
    pub head: EntityId,
    pub tail: EntityId,
}

/// One edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub struct Triple {
    pub relation: RelationId,
    pub head: EntityId,
    pub tail: EntityId,
}

impl Triple {
    /// The same relation from tail to head.
    pub fn mirrored(self) -> Self {
        Self { head: self.tail, tail: self.head, ..self }
    }

    /// The same edge, given the new number of each entity and relation.
    pub(super) fn renumbered(self, entities: &[u32], relations: &[u32]) -> Self {
        let [head, tail] = [self.head, self.tail].map(|entity| EntityId(entities[entity.index()]));
        Self { head, relation: RelationId(relations[self.relation.index()]), tail }
    }

    /// A number that orders as triples do, and compares faster.
    pub(crate) fn key(self) -> u128 {
        u128::from(self.relation.0) << 64 | u128::from(self.head.0) << 32 | u128::from(self.tail.0)
    }

    /// The two entities, the lesser first.
    pub fn pair(self) -> (EntityId, EntityId) {
        (self.head.min(self.tail), self.head.max(self.tail))
    }
}
