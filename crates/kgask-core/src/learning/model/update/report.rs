//! What an update did.

use serde::Serialize;

use super::Updater;
use super::relist::Relisted;
use crate::graph::{EntityId, Graph, RelationId, Split, Triple};

/// How many moved predictions are named in all, and for one relation.
const MOST_MOVES: usize = 12;
const MOVES_PER_RELATION: usize = 3;
const LEAST_MOVE: f32 = 0.01;

/// What an update did.
#[derive(Serialize)]
pub struct UpdateReport {
    /// The entities that are new.
    pub added_entities: Vec<ChangedEntity>,
    /// The entities that were left with no edge.
    pub removed_entities: Vec<ChangedEntity>,
    /// The edges that the model has learned.
    pub added_edges: Vec<ChangedEdge>,
    /// Those that it no longer has, and will not predict.
    pub removed_edges: Vec<ChangedEdge>,
    /// How many edges to add it had learned already.
    pub already_there: usize,
    /// How many added edges were held out before, and can test it no longer.
    pub were_held_out: usize,
    /// How many entities have a new vector.
    pub refitted: usize,
    /// The predictions that moved most: a few of each relation.
    pub moved: Vec<Moved>,
    /// What looks like a mistake in the change.
    pub warnings: Vec<String>,
}

/// An entity that came or went.
#[derive(Serialize)]
#[allow(missing_docs)]
pub struct ChangedEntity {
    pub id: String,
    pub name: String,
    pub kind: String,
}

/// An edge, by the ids and the names of its ends.
#[derive(Serialize)]
#[allow(missing_docs)]
pub struct ChangedEdge {
    pub head: String,
    pub head_name: String,
    pub relation: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alias: Option<String>,
    pub tail: String,
    pub tail_name: String,
}

/// A prediction whose probability has changed.
#[derive(Serialize)]
pub struct Moved {
    /// Which it is.
    #[serde(flatten)]
    pub edge: ChangedEdge,
    /// Its old probability, unless one of its ends is new.
    pub before: Option<f32>,
    /// Its new one.
    pub after: f32,
}

impl Moved {
    fn size(&self) -> f32 {
        (self.after - self.before.unwrap_or(0.0)).abs()
    }
}

impl ChangedEntity {
    fn new(graph: &Graph, entity: EntityId) -> Self {
        Self { id: graph.id(entity).into(), name: graph.name(entity).into(), kind: graph.kind(entity).into() }
    }
}

impl ChangedEdge {
    fn new(graph: &Graph, Triple { head, relation, tail }: Triple) -> Self {
        Self {
            head: graph.id(head).into(),
            head_name: graph.name(head).into(),
            relation: graph.relation(relation).name.clone(),
            alias: graph.relation(relation).alias.clone(),
            tail: graph.id(tail).into(),
            tail_name: graph.name(tail).into(),
        }
    }
}

impl UpdateReport {
    pub(super) fn new(updater: &Updater, refitted: usize, mut moved: Vec<Moved>) -> Self {
        let (old, edited, new) = (&updater.old.graph, &updater.edited, updater.graph());
        let came = new.entities().filter(|&entity| edited.to_old.of(entity).is_none());
        let went = old.entities().filter(|&entity| edited.to_new.of(entity).is_none());
        moved.sort_by(|a, b| b.size().total_cmp(&a.size()));
        moved.truncate(MOST_MOVES);
        Self {
            added_entities: came.map(|entity| ChangedEntity::new(new, entity)).collect(),
            removed_entities: went.map(|entity| ChangedEntity::new(old, entity)).collect(),
            added_edges: edited.added.iter().map(|&edge| ChangedEdge::new(new, edge)).collect(),
            removed_edges: edited.removed.iter().map(|&edge| ChangedEdge::new(old, edge)).collect(),
            already_there: edited.already_there,
            were_held_out: edited.were_held_out,
            refitted,
            moved,
            warnings: edited.warnings.clone(),
        }
    }
}

/// The few predictions of a relation that moved most.
pub(super) fn greatest_moves(updater: &Updater, id: RelationId, relisted: &Relisted) -> Vec<Moved> {
    /// A pair that was not listed is first taken to have had no chance, so more are looked at than are kept.
    const LOOKED_AT: usize = 16 * MOVES_PER_RELATION;
    let (graph, old) = (updater.graph(), updater.old);
    let rate = old.fits[id.index()].missing.rate(updater.learned, Split::EVERYTHING) as f32;
    let probability = |odds: f32| crate::learning::model::link::probability_of(odds, rate);
    let mut sizes: Vec<(f32, usize)> = Vec::new();
    for (at, (&after, &before)) in relisted.odds.iter().zip(&relisted.old_odds).enumerate() {
        let size = (probability(after) - probability(before)).abs();
        sizes.extend((size >= LEAST_MOVE).then_some((size, at)));
    }
    sizes.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let edges = sizes
        .into_iter()
        .map(|(_, at)| (id.forward().triple(relisted.shortlist.pairs[at].head, relisted.shortlist.pairs[at].tail), at));
    let mut moved = Vec::new();
    for (edge, at) in edges.filter(|&(edge, _)| graph.split_of(edge).is_none()).take(LOOKED_AT) {
        let before = updater.edited.to_old.of_edge(edge).map(|edge| old.probability(edge));
        moved.push(Moved { edge: ChangedEdge::new(graph, edge), before, after: probability(relisted.odds[at]) });
    }
    moved.retain(|own| own.size() >= LEAST_MOVE);
    moved.sort_by(|a, b| b.size().total_cmp(&a.size()));
    moved.truncate(MOVES_PER_RELATION);
    moved
}
