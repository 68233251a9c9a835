//! The order of answers, ties included.

use std::cmp::Ordering;

use crate::graph::EntityId;

/// An entity with all that decides its place.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub entity: EntityId,
    /// The best proof's score, or the sum of all where that is ranked by.
    pub merit: f64,
    pub known: bool,
    /// Breaks ties.
    pub evidence: f64,
}

impl Entry {
    pub fn first_to_last(&self, other: &Self) -> Ordering {
        (other.merit.total_cmp(&self.merit))
            .then(other.known.cmp(&self.known))
            .then(other.evidence.total_cmp(&self.evidence))
            .then(self.entity.cmp(&other.entity))
    }
}

/// Keeps the best `top` by merit, and all that tie with the last of them. They stay in their order, which later sorts
/// make use of.
pub(super) fn keep_top(entries: &mut Vec<Entry>, top: usize) {
    if top < entries.len() {
        let mut merits: Vec<f64> = entries.iter().map(|entry| entry.merit).collect();
        let last = *merits.select_nth_unstable_by(top - 1, |a, b| b.total_cmp(a)).1;
        entries.retain(|entry| entry.merit >= last);
    }
}

/// Gives each entry that shares its merit with another the `evidence` of its entity. That is asked for ascending entities.
pub(super) fn break_ties(mut entries: Vec<&mut Entry>, evidence: impl FnOnce(&[EntityId]) -> Vec<f64>) {
    entries.sort_by(|a, b| b.merit.total_cmp(&a.merit));
    let ties = entries.chunk_by_mut(|a, b| a.merit == b.merit).filter(|tie| tie.len() > 1);
    let mut tied: Vec<&mut &mut Entry> = ties.flatten().collect();
    if tied.is_empty() {
        return;
    }
    tied.sort_by_key(|entry| entry.entity);
    let evidence = evidence(&tied.iter().map(|entry| entry.entity).collect::<Vec<_>>());
    for (entry, evidence) in tied.into_iter().zip(evidence) {
        entry.evidence = evidence;
    }
}
