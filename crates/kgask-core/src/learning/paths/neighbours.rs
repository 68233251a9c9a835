//! The learned edges by entity, each with its strength, for walking many paths quickly.

use std::ops::Range;

use super::edge_strength;
use crate::graph::{Directed, EntityId, Graph, Split};

#[derive(Clone, Copy)]
pub(super) struct Neighbour {
    pub entity: EntityId,
    pub strength: f32,
}

/// The edges from one entity by one directed relation.
#[derive(Clone)]
pub(super) struct Bundle {
    pub directed: Directed,
    span: Range<u32>,
}

/// Loops are left out, since no path has one.
pub(crate) struct Neighbours<'a> {
    pub(super) graph: &'a Graph,
    pub(super) learned: Split,
    /// Where each entity's bundles start, and last where they all end.
    starts: Vec<u32>,
    /// By entity, then by directed relation.
    bundles: Vec<Bundle>,
    /// Ascending within each bundle.
    edges: Vec<Neighbour>,
    /// For each directed relation, the ascending entities that have a bundle of it, and where their bundles lie.
    rows: Vec<Rows>,
}

#[derive(Clone, Default)]
struct Rows {
    heads: Vec<EntityId>,
    /// Where each one's edges start, and last where they all end.
    starts: Vec<u32>,
}

/// The edges of one directed relation, found without a search.
pub(super) struct Along<'a> {
    /// For each 64 entities in turn.
    blocks: Vec<Block>,
    starts: &'a [u32],
    edges: &'a [Neighbour],
}

#[derive(Clone, Copy, Default)]
struct Block {
    /// A bit for each entity that has edges.
    has_edges: u64,
    /// How many entities before the block have some.
    earlier: u32,
}

impl<'a> Along<'a> {
    /// Where the relation leads from the entity.
    #[inline]
    pub fn of(&self, entity: EntityId) -> &'a [Neighbour] {
        let (Block { has_edges, earlier }, bit) = (self.blocks[entity.index() / 64], 1 << (entity.0 % 64));
        if has_edges & bit == 0 {
            return &[];
        }
        let row = (earlier + (has_edges & (bit - 1)).count_ones()) as usize;
        &self.edges[self.starts[row] as usize..self.starts[row + 1] as usize]
    }
}

impl<'a> Neighbours<'a> {
    /// Of the splits up to `learned`.
    pub fn new(graph: &'a Graph, learned: Split) -> Self {
        let (mut owned, mut edges) = (Vec::new(), Vec::new());
        let mut far_degrees = vec![0; graph.entity_count()];
        let mut rows = vec![Rows::default(); 2 * graph.relations().len()];
        for directed in graph.directions() {
            let Rows { heads, starts } = &mut rows[directed.index()];
            starts.push(edges.len() as u32);
            for row in graph.rows(directed.inverse()) {
                far_degrees[row.head.index()] = row.up_to(learned).len();
            }
            for row in graph.rows(directed) {
                let (tails, first) = (row.up_to(learned), edges.len());
                for &entity in tails.iter().filter(|&&tail| tail != row.head) {
                    edges.push(Neighbour { entity, strength: edge_strength(tails.len(), far_degrees[entity.index()]) });
                }
                edges[first..].sort_by_key(|neighbour| neighbour.entity);
                if edges.len() > first {
                    owned.push((row.head, Bundle { directed, span: first as u32..edges.len() as u32 }));
                    heads.push(row.head);
                    starts.push(edges.len() as u32);
                }
            }
        }
        owned.sort_by_key(|(owner, _)| *owner);
        let start = |entity: u32| owned.partition_point(|(owner, _)| owner.0 < entity) as u32;
        let starts = (0..=graph.entity_count() as u32).map(start).collect();
        Self { graph, learned, starts, bundles: owned.into_iter().map(|(_, bundle)| bundle).collect(), edges, rows }
    }

    /// For many lookups by one directed relation, as the graph stores it.
    pub(super) fn along(&self, directed: Directed) -> Along<'_> {
        let Rows { heads, starts } = &self.rows[directed.index()];
        let mut blocks = vec![Block::default(); self.graph.entity_count().div_ceil(64)];
        for (row, head) in heads.iter().enumerate().rev() {
            let block = &mut blocks[head.index() / 64];
            block.has_edges |= 1 << (head.0 % 64);
            block.earlier = row as u32;
        }
        Along { blocks, starts, edges: &self.edges }
    }

    #[inline]
    pub(super) fn bundles(&self, entity: EntityId) -> &[Bundle] {
        &self.bundles[self.starts[entity.index()] as usize..self.starts[entity.index() + 1] as usize]
    }

    #[inline]
    pub(super) fn edges(&self, bundle: &Bundle) -> &[Neighbour] {
        &self.edges[bundle.span.start as usize..bundle.span.end as usize]
    }

    /// Where `directed`, as the graph stores it, leads from the entity.
    #[inline]
    pub(super) fn of(&self, entity: EntityId, directed: Directed) -> &[Neighbour] {
        let bundles = self.bundles(entity);
        match bundles.binary_search_by_key(&directed.index(), |bundle| bundle.directed.index()) {
            Ok(at) => self.edges(&bundles[at]),
            Err(_) => &[],
        }
    }
}
