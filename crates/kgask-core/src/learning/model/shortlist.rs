//! Which predictions are worth storing: the best from each entity, and the likeliest of each relation.

use kgask_compute::{Row, Scan, Selection};
use rayon::prelude::*;

use super::collect::{CollectedRow, Collector, Cut};
use crate::Result;
use crate::base::limits::Budgets;
use crate::base::progress::Observer;
use crate::graph::{Directed, EntityId, Graph, Pair, RelationId, Split};
use crate::learning::calibrate::Calibration;
use crate::learning::embedding::Embedding;

/// A relation lists about this many times its quota of pairs at most, besides the best of each row. The limit is on
/// entries, two to a pair, so twice as many pairs can stay if each is listed from one end only.
const MOST_PER_QUOTA: usize = 2;

/// The pairs of one relation that have no learned edge and are worth storing.
#[derive(Default)]
pub(super) struct Shortlist {
    /// Ascending. A symmetric relation's pair comes once, with the lesser entity as its head.
    pub pairs: Vec<Pair>,
    /// For each direction, the ascending entities whose rows were scanned.
    pub scanned: [Vec<ScannedRow>; 2],
}

impl Shortlist {
    fn of(graph: &Graph, rows: impl Iterator<Item = CollectedRow>, symmetric: bool) -> Self {
        let mut shortlist = Self::default();
        for CollectedRow { directed, head, leaders } in rows {
            shortlist.scanned[directed.direction as usize].push(ScannedRow { head, rest: leaders.rest });
            let tails = graph.range(directed);
            for position in leaders.positions {
                let tail = tails[position as usize];
                let swaps = symmetric && tail < head;
                shortlist.pairs.push(if swaps { directed.pair(tail, head) } else { directed.pair(head, tail) });
            }
        }
        shortlist.pairs.par_sort_unstable_by_key(|pair| u64::from(pair.head.0) << 32 | u64::from(pair.tail.0));
        shortlist.pairs.dedup();
        shortlist.pairs.shrink_to_fit();
        shortlist
    }
}

/// No pair from `head` that is off the shortlist has a greater logit than `rest`.
#[derive(Clone, Copy)]
pub(super) struct ScannedRow {
    pub head: EntityId,
    pub rest: f32,
}

/// Which rows of a relation are scanned.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Nothing,
    /// Those of entities that have an edge of the relation.
    RowsWithEdges,
    AllRows,
}

/// A calibrated embedding that has learned the splits up to `learned`.
#[derive(Clone, Copy)]
pub(super) struct Calibrated<'a> {
    pub graph: &'a Graph,
    pub embedding: &'a Embedding,
    pub calibration: &'a Calibration,
    pub learned: Split,
}

impl Calibrated<'_> {
    /// For each relation: all its pairs above its threshold, and the best of each row, as far as the budget goes.
    /// A threshold that admits far more than the relation's quota is raised.
    pub fn shortlists(
        self,
        thresholds: &mut [f32],
        budgets: Budgets,
        observer: &dyn Observer,
    ) -> Result<Vec<Shortlist>> {
        let graph = self.graph;
        // Scanning packs the entities inside the embedding. A copy is scanned, so that this memory is freed afterwards.
        let embedding = self.embedding.clone();
        let (extents, quotas) = (self.extents(budgets), quotas(graph, budgets));
        let total: usize = graph.relations().map(|(id, _)| self.cost(id, extents[id.index()])).sum();
        let (mut shortlists, mut done) = (Vec::new(), 0);
        for (id, relation) in graph.relations() {
            let most_entries = quotas[id.index()].map_or(usize::MAX, |quota| 2 * MOST_PER_QUOTA * quota);
            let cut = Cut { threshold: thresholds[id.index()], most_entries };
            let mut collector = Collector::new(cut, budgets.listed_per_row);
            for directed in self.directions(id) {
                let (heads, tails) = (self.heads(directed, extents[id.index()]), graph.range(directed));
                if heads.is_empty() || tails.is_empty() {
                    continue;
                }
                let scan = embedding.kept_scan(graph, directed);
                let column_bias = self.calibration.biases(graph, directed.inverse(), tails);
                for heads in heads.chunks(scan.rows_in_a_moment()) {
                    let selection = Selection {
                        row_bias: &self.calibration.biases(graph, directed, heads),
                        column_bias: &column_bias,
                        threshold: collector.threshold(),
                        least: budgets.listed_per_row,
                    };
                    for (&head, leaders) in heads.iter().zip(scan.leaders(&self.rows(directed, heads), selection)) {
                        collector.add(CollectedRow { directed, head, leaders });
                    }
                    done += heads.len() * tails.len();
                    observer.progress("listing predictions", done as f64 / total as f64)?;
                }
            }
            shortlists.push(Shortlist::of(graph, collector.finish(), relation.symmetric));
            thresholds[id.index()] = collector.threshold();
        }
        Ok(shortlists)
    }

    /// The logits of ascending pairs.
    pub fn logits(self, id: RelationId, pairs: &[Pair]) -> Vec<f32> {
        let of_head = |pairs: &[Pair]| {
            let tails: Vec<EntityId> = pairs.iter().map(|pair| pair.tail).collect();
            self.calibration.logits(self.graph, self.embedding, id.forward(), pairs[0].head, &tails)
        };
        pairs.par_chunk_by(|a, b| a.head == b.head).flat_map_iter(of_head).collect()
    }

    /// Rows of scores that lack only their biases to be logits, with the learned edges set aside.
    fn rows(&self, directed: Directed, heads: &[EntityId]) -> Vec<Row<'_>> {
        let row = |&head: &EntityId| {
            let learned = self.graph.tails(directed, head, self.learned);
            Row {
                relation: self.calibration.relation(directed),
                ..self.embedding.row(self.graph, directed, head, learned)
            }
        };
        heads.iter().map(row).collect()
    }

    fn heads(self, directed: Directed, extent: Extent) -> Vec<EntityId> {
        match extent {
            Extent::Nothing => Vec::new(),
            Extent::AllRows => self.graph.range(directed.inverse()).to_vec(),
            Extent::RowsWithEdges => {
                let rows = self.graph.rows(directed).filter(|row| !row.up_to(self.learned).is_empty());
                rows.map(|row| row.head).collect()
            }
        }
    }

    fn directions(self, id: RelationId) -> impl Iterator<Item = Directed> {
        [id.forward(), id.backward()].into_iter().filter(move |&it| self.graph.canonical(it) == it)
    }

    fn rows_without_edges(self, id: RelationId) -> usize {
        let rows = |extent| self.directions(id).map(|directed| self.heads(directed, extent).len()).sum::<usize>();
        rows(Extent::AllRows).saturating_sub(rows(Extent::RowsWithEdges))
    }

    /// The scores that scanning a relation computes.
    fn cost(self, id: RelationId, extent: Extent) -> usize {
        self.directions(id).map(|directed| self.heads(directed, extent).len() * self.graph.range(directed).len()).sum()
    }

    /// Rows with edges come first, since most queries start at those. The cheapest relations come first among equals.
    fn extents(self, budgets: Budgets) -> Vec<Extent> {
        /// How many pairs may be listed from rows with no edge.
        const FREE_PAIRS: usize = 1 << 18;
        const PAIRS_PER_EDGE: usize = 3;
        let graph = self.graph;
        let mut left = listing_allowance(graph, budgets);
        let mut room = FREE_PAIRS + PAIRS_PER_EDGE * graph.edge_count(Split::Train);
        let mut extents = vec![Extent::Nothing; graph.relations().len()];
        for wider in [Extent::RowsWithEdges, Extent::AllRows] {
            let extra = |id: RelationId| self.cost(id, wider).saturating_sub(self.cost(id, extents[id.index()]));
            let mut offers: Vec<(usize, RelationId)> = graph.relations().map(|(id, _)| (extra(id), id)).collect();
            offers.sort_unstable();
            for (extra, id) in offers {
                let pairs =
                    if wider == Extent::AllRows { self.rows_without_edges(id) * budgets.listed_per_row } else { 0 };
                if extra <= left && pairs <= room {
                    (left, room) = (left - extra, room - pairs);
                    extents[id.index()] = wider;
                }
            }
        }
        extents
    }
}

/// About how many scores calibration computes.
pub(super) fn calibration_scores(graph: &Graph, budgets: Budgets) -> usize {
    graph.directions().map(|it| graph.rows(it).len() * budgets.sampling.scored(graph.range(it).len())).sum()
}

/// How many scores making the shortlists may compute.
pub(super) fn listing_allowance(graph: &Graph, budgets: Budgets) -> usize {
    budgets.free_scores + (budgets.scans_per_calibration * calibration_scores(graph, budgets) as f64) as usize
}

/// For each relation, how many of its likeliest pairs to list; `None` for all.
pub(super) fn quotas(graph: &Graph, budgets: Budgets) -> Vec<Option<usize>> {
    /// No graph lists more pairs of its small relations than this many for each of its edges.
    const WHOLE_PER_EDGE: usize = 64;
    /// A rare relation's held-out edges lie deeper in its list, so each edge counts for more: 1 + this / √edges.
    const RARITY: f64 = 200.0;
    let quota = |edges: f64| Some((budgets.listed_per_edge as f64 * (edges + RARITY * edges.sqrt())) as usize);
    let mut quotas: Vec<_> = graph.relations().map(|(_, relation)| quota(relation.counts[0] as f64)).collect();
    let mut smallest_first: Vec<RelationId> = graph.relations().map(|(id, _)| id).collect();
    smallest_first.sort_by_key(|&id| graph.possible_pairs(id));
    let mut left = budgets.listed_whole.min(WHOLE_PER_EDGE * graph.edge_count(Split::Train));
    for id in smallest_first {
        if graph.possible_pairs(id) <= left {
            left -= graph.possible_pairs(id);
            quotas[id.index()] = None;
        }
    }
    quotas
}
