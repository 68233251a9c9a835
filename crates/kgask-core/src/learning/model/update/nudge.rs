//! Moving the vector of an entity that keeps most of its edges.
//!
//! A trained vector rests where the pull of its edges balances the N3 penalty. So the penalty's gradient tells that
//! pull, with no look at the old edges. The changed edges are added to it, and the vector moves toward the new balance.
//! A fit from nothing would instead move it by all that training had left undone, and reshuffle its predictions.

use kgask_compute::complex::{add_conjugate_product, add_n3_gradient, add_product, dot, norm};

use super::vectors::{RowId, Vectors, lot, turn_into_softmax};
use super::{RowChange, Updater};
use crate::graph::{Directed, EntityId};

/// The share of the way that a vector goes. The softmaxes resist a move about as much as the penalty does.
const DAMPING: f32 = 0.5;
/// A vector that would move by less than this share of its length stays, and its predictions with it.
const LEAST_MOVE: f32 = 0.02;
/// About how many tails a row's mean is estimated from.
const DRAWS: f32 = 64.0;
/// Without any penalty, no pull would be balanced.
const LEAST_REG: f32 = 1e-3;

/// Returns those of the ascending `entities` that have moved.
pub(super) fn nudge(updater: &Updater, vectors: &mut Vectors, entities: &[EntityId]) -> Vec<EntityId> {
    let graph = updater.graph();
    let is_wanted = |change: &&RowChange| entities.binary_search(&change.row.head).is_ok();
    let changes: Vec<&RowChange> = updater.changes.iter().filter(is_wanted).collect();
    let rows: Vec<RowId> = changes.iter().map(|change| change.row).collect();
    let pulls = vectors.visit_rows(graph, &rows, |at, scores| pull_of_change(updater, vectors, changes[at], scores));
    let mut by_entity = vec![vec![0.0; 2 * vectors.old.dim]; entities.len()];
    for (row, pull) in rows.iter().zip(pulls) {
        let sum = &mut by_entity[entities.binary_search(&row.head).expect("it is wanted")];
        sum.iter_mut().zip(pull).for_each(|(sum, part)| *sum += part);
    }

    let mut by_head = changes;
    by_head.sort_by_key(|change| change.row.head);
    let mut moves = Vec::new();
    for (own, mut pull) in by_head.chunk_by(|a, b| a.row.head == b.row.head).zip(by_entity) {
        let entity = own[0].row.head;
        let (vector, old) = (vectors.get(entity), updater.edited.to_old.of(entity).expect("it keeps some edges"));
        add_n3_gradient(&vector, updater.penalty_for(updater.old.graph.degree(old, updater.learned)), &mut pull);
        let balance = balancing(&pull, updater.penalty(entity));
        let step: Vec<f32> = balance.iter().zip(&vector).map(|(new, old)| DAMPING * (new - old)).collect();
        let share = own.iter().map(|change| safe_share(updater, vectors, change, &step)).fold(1.0, f32::min);
        if share * norm(&step) >= LEAST_MOVE * norm(&vector) {
            moves.push((entity, vector.iter().zip(step).map(|(part, step)| part + share * step).collect::<Vec<_>>()));
        }
    }
    for (entity, vector) in &moves {
        vectors.set(*entity, vector);
    }
    moves.into_iter().map(|(entity, _)| entity).collect()
}

/// The share of a head's `step` that lifts no gained edge above the score that a learned edge of its row has.
///
/// In training, an edge stops pulling once it has its share of its row's softmax. Past that, it would take the
/// probability of all other edges in the row. The edge's other end may move too, so each end gets half of the room.
fn safe_share(updater: &Updater, vectors: &Vectors, change: &RowChange, step: &[f32]) -> f32 {
    /// An edge that has its share already must not hold back the other edges of its head.
    const LEAST_ROOM: f32 = 1.0;
    let (RowId { directed, head }, graph) = (change.row, updater.graph());
    let (vector, mut share) = (vectors.get(head), 1.0_f32);
    for &tail in &change.gained {
        let back = graph.canonical(directed.inverse());
        let forward = (change.row, vectors.toward_tail(directed, &vectors.get(tail)));
        let backward =
            (RowId { directed: back, head: tail }, vectors.table().query(tail.0, vectors.old.relation(back)));
        for (row, slope) in [forward, backward] {
            let old_row = graph.row(row.directed, row.head).and_then(|own| updater.edited.old_rows[own.index]);
            let (Some(old_row), rise @ 0.0..) = (old_row, dot(&slope, step)) else { continue };
            let normaliser = updater.old.predictor.calibration.normalisers[old_row as usize];
            // A row that had no learned edge has no normaliser.
            if normaliser == 0.0 {
                continue;
            }
            let learned = normaliser - (updater.tails(row).len() as f32).ln();
            share = share.min((learned - dot(&slope, &vector)).max(LEAST_ROOM) / 2.0 / rise);
        }
    }
    share
}

/// An edge pulls its head toward its tail, and away from the tail that the row expects.
fn pull_of_change(updater: &Updater, vectors: &Vectors, change: &RowChange, scores: &mut [f32]) -> Vec<f32> {
    let (directed, mut pull) = (change.row.directed, vec![0.0; 2 * vectors.old.dim]);
    for &tail in &change.gained {
        add_pull(vectors, directed, &vectors.get(tail), 1.0, &mut pull);
    }
    for &tail in &change.lost {
        add_pull(vectors, directed, &vectors.old.entity(tail), -1.0, &mut pull);
    }
    turn_into_softmax(scores);
    let more_edges = change.gained.len() as f32 - change.lost.len() as f32;
    for (&tail, &share) in updater.graph().range(directed).iter().zip(&*scores) {
        if lot(directed, tail) < DRAWS * share {
            let weight = more_edges * share.max(DRAWS.recip());
            let slope = vectors.toward_tail(directed, &vectors.get(tail));
            pull.iter_mut().zip(slope).for_each(|(sum, part)| *sum -= weight * part);
        }
    }
    pull
}

/// Adds `weight` times the gradient, by the head's vector, of an edge's scores in both directions.
pub(super) fn add_pull(vectors: &Vectors, directed: Directed, tail: &[f32], weight: f32, pull: &mut [f32]) {
    let tail: Vec<f32> = tail.iter().map(|part| weight * part).collect();
    add_conjugate_product(&tail, vectors.old.relation(directed), pull);
    add_product(&tail, vectors.old.relation(directed.inverse()), pull);
}

/// The vector at which the gradient of `penalty` times N3, which is 3·penalty·|z|·z, equals the `pull`.
pub(super) fn balancing(pull: &[f32], penalty: f32) -> Vec<f32> {
    let (dim, mut vector) = (pull.len() / 2, pull.to_vec());
    for k in 0..dim {
        let divisor = (3.0 * penalty * pull[k].hypot(pull[dim + k])).sqrt().max(f32::MIN_POSITIVE);
        vector[k] /= divisor;
        vector[dim + k] /= divisor;
    }
    vector
}

impl Updater<'_> {
    /// The weight of an entity's N3 penalty in an epoch.
    pub(super) fn penalty(&self, entity: EntityId) -> f32 {
        self.penalty_for(self.graph().degree(entity, self.learned))
    }

    /// Each edge is learned in both directions.
    fn penalty_for(&self, edges: usize) -> f32 {
        2.0 * edges as f32 * self.old.summary.reg.max(LEAST_REG)
    }
}
