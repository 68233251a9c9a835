//! Holding out edges for validation.

use rand::seq::SliceRandom;

use super::Triple;
use crate::control::{Stream, rng};

/// With fewer held-out edges than this, a validation score is noise, and they serve better as training edges.
pub(crate) const FEWEST_USEFUL: usize = 50;

/// A tenth of a small graph, a fortieth of a large one.
fn wanted(edges: usize) -> usize {
    (edges / 40).max(10_000).min(edges / 10)
}

/// Moves a share of the sorted edges `train` out, and returns them sorted.
///
/// All edges between two entities go together, or a mirrored or repeated relation would give the answer away. Every
/// entity and relation keeps a training edge.
pub(super) fn hold_out(train: &mut Vec<Triple>, entities: usize, relations: usize, seed: u64) -> Vec<Triple> {
    // Edges left in training: for each entity, then for each relation.
    let mut left = vec![0_i64; entities + relations];
    let users = |triple: &Triple| [triple.head.index(), triple.tail.index(), entities + triple.relation.index()];
    train.iter().flat_map(users).for_each(|user| left[user] += 1);
    let mut by_pair = train.clone();
    by_pair.sort_by_key(|triple| triple.pair());
    let mut pairs: Vec<&[Triple]> = by_pair.chunk_by(|a, b| a.pair() == b.pair()).collect();
    pairs.shuffle(&mut rng(seed, Stream::HoldOut, 0));

    let mut held = Vec::new();
    for pair in pairs {
        if held.len() >= wanted(train.len()) {
            break;
        }
        pair.iter().flat_map(users).for_each(|user| left[user] -= 1);
        if pair.iter().flat_map(users).all(|user| left[user] > 0) {
            held.extend_from_slice(pair);
        } else {
            pair.iter().flat_map(users).for_each(|user| left[user] += 1);
        }
    }
    if held.len() < FEWEST_USEFUL {
        return Vec::new();
    }
    held.sort_unstable();
    train.retain(|triple| held.binary_search(triple).is_err());
    held
}
