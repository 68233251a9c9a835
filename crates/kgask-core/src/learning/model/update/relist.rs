//! Which predictions of a relation an update lists or weighs anew.

use std::sync::OnceLock;

use super::Updater;
use super::vectors::{RowId, Scorer};
use crate::base::limits::Budgets;
use crate::graph::{Directed, EntityId, Graph, Pair, RelationId, Split, Triple};
use crate::learning::model::index::odds_of;
use crate::learning::model::shortlist::{Calibrated, ScannedRow, Shortlist};
use crate::learning::paths::{Neighbours, PathType};

/// A changed edge in the middle of more paths than this makes only weak ones, and their pairs keep their odds.
const MOST_PATHS_THROUGH: usize = 2000;
/// For fewer pairs than this, their paths are found one by one. That spares ordering the whole graph by entity.
const WORTH_NEIGHBOURS: usize = 600;
/// A logit that is computed from the edge's other end differs by less than this.
const ROUNDING: f32 = 1e-3;

pub(super) struct Relister<'a> {
    pub updater: &'a Updater<'a>,
    /// The new model.
    pub calibrated: Calibrated<'a>,
    /// The rows whose scores are new, ascending.
    pub rescored: &'a [RowId],
    pub scorer: Scorer<'a>,
    pub neighbours: OnceLock<Neighbours<'a>>,
}

/// The pairs of one relation that get new odds, and the rows that get new bounds.
#[derive(Default)]
pub(super) struct Relisted {
    pub shortlist: Shortlist,
    /// For each pair, its relative odds now and before. Those were 0 if it was not listed.
    pub odds: Vec<f32>,
    pub old_odds: Vec<f32>,
}

#[derive(Clone, Copy)]
struct Candidate {
    pair: Pair,
    old_odds: Option<f32>,
}

/// What a new row of scores adds to the list.
struct Scan {
    tails: Vec<EntityId>,
    /// Unless it has no bound.
    rest: Option<f32>,
}

impl Relister<'_> {
    pub fn relist(&self, id: RelationId) -> Relisted {
        let (graph, learned) = (self.calibrated.graph, self.calibrated.learned);
        let (mut candidates, mut relisted) = (Vec::new(), Relisted::default());
        let first = self.rescored.partition_point(|row| row.directed.relation < id);
        let rescored = &self.rescored[first..self.rescored.partition_point(|row| row.directed.relation <= id)];
        for (row, Scan { tails, rest }) in self.scan(id, rescored) {
            // An infinite bound replaces the one that held for the old scores.
            let scanned = ScannedRow { head: row.head, rest: rest.unwrap_or(f32::INFINITY) };
            relisted.shortlist.scanned[row.directed.direction as usize].push(scanned);
            let pairs = tails.into_iter().map(|tail| self.pair(row, tail));
            candidates.extend(pairs.map(|pair| Candidate { pair, old_odds: None }));
        }
        let mut stale = [rescored, &self.ends_of_changed_paths(id)].concat();
        stale.sort_unstable();
        stale.dedup();
        for row in stale {
            self.add_listed(row, |_| true, &mut candidates);
        }
        self.add_middles_of_changed_paths(id, &mut candidates);

        // Of the same pair, the one with its old odds comes first.
        candidates.sort_unstable_by_key(|it| (it.pair, it.old_odds.is_none()));
        candidates.dedup_by_key(|it| it.pair);
        let removed = self.removed_pairs(id);
        let mut row_of = graph.row_finder(id.forward());
        candidates.retain(|&Candidate { pair, old_odds }| {
            let is_learned = row_of(pair.head).is_some_and(|row| row.contains(pair.tail, learned));
            let was_removed = old_odds == Some(0.0) || removed.binary_search(&pair).is_ok();
            !is_learned && !was_removed && graph.can_predict(id, pair)
        });

        let pairs: Vec<Pair> = candidates.iter().map(|it| it.pair).collect();
        let build = || self.neighbours.get_or_init(|| Neighbours::new(graph, learned));
        let neighbours = (pairs.len() >= WORTH_NEIGHBOURS).then(build);
        let logits = self.updater.old.fits[id.index()].stack.logits(self.calibrated, neighbours, id, &pairs);
        relisted.odds = logits.into_iter().map(odds_of).collect();
        relisted.old_odds = candidates.iter().map(|it| it.old_odds.unwrap_or(0.0)).collect();
        relisted.shortlist.pairs = pairs;
        // The vectors have learned a removed edge, and would go on predicting it.
        for pair in removed {
            relisted.shortlist.pairs.push(pair);
            relisted.odds.push(0.0);
            relisted.old_odds.push(0.0);
        }
        relisted
    }

    /// In the form that a shortlist has.
    fn pair(&self, RowId { directed, head }: RowId, tail: EntityId) -> Pair {
        let Triple { head, tail, .. } = self.calibrated.graph.stored(directed.triple(head, tail));
        Pair { head, tail }
    }

    /// Ascending.
    fn removed_pairs(&self, id: RelationId) -> Vec<Pair> {
        let edited = &self.updater.edited;
        let edges =
            edited.removed.iter().filter(|edge| edge.relation == id).filter_map(|&edge| edited.to_new.of_edge(edge));
        edges.map(|Triple { head, tail, .. }| Pair { head, tail }).collect()
    }

    /// Lists from each row what training would have: its best, all above the relation's threshold, and all that would
    /// break the bound of the row at their other end.
    fn scan(&self, id: RelationId, rows: &[RowId]) -> Vec<(RowId, Scan)> {
        let Calibrated { graph, calibration, learned, .. } = self.calibrated;
        let (threshold, mut scans) = (self.updater.old.fits[id.index()].threshold, Vec::new());
        for own in rows.chunk_by(|a, b| a.directed == b.directed) {
            let directed = own[0].directed;
            let (tails, heads) = (graph.range(directed), graph.range(directed.inverse()));
            let own: Vec<RowId> = own.iter().copied().filter(|row| heads.binary_search(&row.head).is_ok()).collect();
            let [head_rests, tail_rests] = [directed, directed.inverse()].map(|it| self.old_rests(graph.canonical(it)));
            // Training has listed nothing of a relation that is too large.
            if head_rests.iter().chain(&tail_rests).all(|rest| *rest == f32::INFINITY) {
                continue;
            }
            let tail_biases = calibration.biases(graph, directed.inverse(), tails);
            let found = self.scorer.visit_rows(
                graph,
                &own,
                |it| calibration.relation(it),
                |at, logits| {
                    let head = own[at].head;
                    let (bias, known) =
                        (calibration.bias(graph, directed, head) + ROUNDING, graph.tails(directed, head, learned));
                    logits.iter_mut().zip(&tail_biases).for_each(|(logit, tail_bias)| *logit += bias + tail_bias);
                    for place in known.iter().filter_map(|tail| tails.binary_search(tail).ok()) {
                        logits[place] = f32::NEG_INFINITY;
                    }
                    let old_heads = self.updater.old.graph.range(directed.inverse());
                    let is_new =
                        self.updater.edited.to_old.of(head).is_none_or(|old| old_heads.binary_search(&old).is_err());
                    let has_bound = is_new || !known.is_empty() || head_rests[head.index()] < f32::INFINITY;
                    let cutoff = if has_bound { threshold.min(below_the_best(logits)) } else { f32::INFINITY };
                    let (mut listed, mut rest) = (Vec::new(), f32::NEG_INFINITY);
                    for (&tail, &logit) in tails.iter().zip(&*logits) {
                        if logit > cutoff.min(tail_rests[tail.index()]) {
                            listed.push(tail);
                        } else {
                            rest = rest.max(logit);
                        }
                    }
                    Scan { tails: listed, rest: has_bound.then_some(rest) }
                },
            );
            scans.extend(own.into_iter().zip(found));
        }
        scans
    }

    /// For each entity, the bound on the logits that its row did not list.
    fn old_rests(&self, directed: Directed) -> Vec<f32> {
        let mut rests = vec![f32::INFINITY; self.calibrated.graph.entity_count()];
        for (head, odds) in self.updater.old.predictor.index.rests(directed) {
            if let Some(head) = self.updater.edited.to_new.of(head) {
                rests[head.index()] = odds.ln();
            }
        }
        rests
    }

    /// Adds the pairs that the old model listed from a row, if their tail is `wanted`.
    fn add_listed(&self, row: RowId, wanted: impl Fn(EntityId) -> bool, candidates: &mut Vec<Candidate>) {
        let edited = &self.updater.edited;
        let Some(head) = edited.to_old.of(row.head) else { return };
        let listed = self.updater.old.predictor.index.row(row.directed, head, head.index());
        for (&tail, &odds) in listed.tails.iter().zip(listed.odds) {
            if let Some(tail) = edited.to_new.of(tail).filter(|&tail| wanted(tail)) {
                candidates.push(Candidate { pair: self.pair(row, tail), old_odds: Some(odds) });
            }
        }
    }

    /// The types of path that bear on the relation's odds, from head to tail.
    fn weighted_types(&self, id: RelationId) -> Vec<PathType> {
        let graph = self.calibrated.graph;
        let terms = self.updater.old.fits[id.index()].stack.paths.iter().filter(|term| term.weight > 0.0);
        terms.flat_map(|term| term.path_type.readings(graph, graph.relation(id).symmetric)).collect()
    }

    /// The relation's rows from the entities at which a path begins or ends with a changed edge.
    fn ends_of_changed_paths(&self, id: RelationId) -> Vec<RowId> {
        let (graph, types, mut rows) = (self.calibrated.graph, self.weighted_types(id), Vec::new());
        for change in self.updater.noticed_changes() {
            let RowId { directed: step, head } = change.row;
            if types.iter().any(|own| own.steps[0] == step) {
                rows.push(RowId { directed: id.forward(), head });
            }
            if types.iter().any(|own| graph.canonical(own.steps[own.steps.len() - 1].inverse()) == step) {
                rows.push(RowId { directed: graph.canonical(id.backward()), head });
            }
        }
        rows
    }

    /// Adds the listed pairs that have, or had, a strong path with a changed edge as its second of three.
    fn add_middles_of_changed_paths(&self, id: RelationId, candidates: &mut Vec<Candidate>) {
        let Updater { old, edited, learned, .. } = self.updater;
        let types = self.weighted_types(id);
        for (graph, edges, is_old) in [(&edited.graph, &edited.added, false), (&old.graph, &edited.removed, true)] {
            let renumbered = |entities: &[EntityId]| -> Vec<EntityId> {
                entities
                    .iter()
                    .filter_map(|&entity| if is_old { edited.to_new.of(entity) } else { Some(entity) })
                    .collect()
            };
            for entry in graph.entries(edges) {
                for steps in
                    types.iter().map(|own| &own.steps).filter(|steps| steps.len() == 3 && steps[1] == entry.directed)
                {
                    let Some([heads, tails]) = ends_around(graph, *learned, steps, [entry.head, entry.tail]) else {
                        continue;
                    };
                    let mut tails = renumbered(tails);
                    tails.sort_unstable();
                    for head in renumbered(heads) {
                        let row = RowId { directed: id.forward(), head };
                        self.add_listed(row, |tail| tails.binary_search(&tail).is_ok(), candidates);
                    }
                }
            }
        }
    }
}

/// Where the paths start and end that have this edge in their middle, unless they are none or too many.
fn ends_around<'g>(
    graph: &'g Graph,
    learned: Split,
    steps: &[Directed],
    [from, to]: [EntityId; 2],
) -> Option<[&'g [EntityId]; 2]> {
    let (heads, tails) = (graph.tails(steps[0].inverse(), from, learned), graph.tails(steps[2], to, learned));
    (1..=MOST_PATHS_THROUGH).contains(&(heads.len() * tails.len())).then_some([heads, tails])
}

/// The greatest logit that is not among the best few of a row.
fn below_the_best(logits: &[f32]) -> f32 {
    let mut best = vec![f32::NEG_INFINITY; Budgets::default().listed_per_row + 1];
    for &logit in logits {
        if logit > best[best.len() - 1] {
            best.pop();
            best.insert(best.partition_point(|&other| other >= logit), logit);
        }
    }
    best[best.len() - 1]
}
