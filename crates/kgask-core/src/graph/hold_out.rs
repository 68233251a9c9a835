//! Taking edges out of training, in groups, so that every entity and relation keeps one.

use rand::seq::SliceRandom;

use super::Triple;
use crate::base::random::{Stream, rng};

/// With fewer held-out edges than this, a validation score is noise, and they serve better as training edges.
pub(crate) const FEWEST_USEFUL: usize = 50;

/// The training edges that each entity, and then each relation, has left.
pub(crate) struct Remaining {
    counts: Vec<i64>,
    entities: usize,
}

impl Remaining {
    pub fn new(edges: &[Triple], entities: usize, relations: usize) -> Self {
        let mut remaining = Self { counts: vec![0; entities + relations], entities };
        remaining.add(edges, 1);
        remaining
    }

    /// Returns whether all that these edges touch have one left.
    fn add(&mut self, edges: &[Triple], change: i64) -> bool {
        let entities = self.entities;
        let users = || edges.iter().flat_map(|it| [it.head.index(), it.tail.index(), entities + it.relation.index()]);
        users().for_each(|user| self.counts[user] += change);
        users().all(|user| self.counts[user] > 0)
    }

    /// Takes the next of the `groups` that can be spared, until it has `wanted` edges that `count`. They come sorted.
    pub fn take<'a>(
        &mut self,
        groups: &mut impl Iterator<Item = &'a [Triple]>,
        wanted: usize,
        counts: impl Fn(&Triple) -> bool,
    ) -> Vec<Triple> {
        let (mut held, mut counted) = (Vec::new(), 0);
        while counted < wanted
            && let Some(group) = groups.next()
        {
            if self.add(group, -1) {
                held.extend_from_slice(group);
                counted += group.iter().filter(|edge| counts(edge)).count();
            } else {
                self.add(group, 1);
            }
        }
        held.sort_unstable();
        held
    }
}

/// Takes the edges `held` out of `edges`. Both are sorted.
pub(crate) fn remove(edges: &mut Vec<Triple>, held: &[Triple]) {
    let mut held = held.iter().peekable();
    edges.retain(|triple| {
        while held.next_if(|&other| other < triple).is_some() {}
        held.peek() != Some(&triple)
    });
}

/// Moves a tenth of a small graph, or a fortieth of a large one, out of the sorted edges `train`.
///
/// All edges between two entities go together, or a mirrored or repeated relation would give the answer away.
pub(super) fn for_validation(
    train: &mut Vec<Triple>,
    entities: usize,
    relations: usize,
    seed: u64,
    mut allows: impl FnMut(&[Triple], f64) -> bool,
) -> Vec<Triple> {
    let mut by_pair = train.clone();
    by_pair.sort_by_key(|triple| triple.pair());
    let mut pairs: Vec<&[Triple]> = by_pair.chunk_by(|a, b| a.pair() == b.pair()).collect();
    pairs.shuffle(&mut rng(seed, Stream::HoldOut, 0));
    let wanted = (train.len() / 40).max(10_000).min(train.len() / 10);
    let mut allowed = pairs.into_iter().filter(|edges| allows(edges, wanted as f64 / train.len() as f64));
    let held = Remaining::new(train, entities, relations).take(&mut allowed, wanted, |_| true);
    if held.len() < FEWEST_USEFUL {
        return Vec::new();
    }
    remove(train, &held);
    held
}
