//! Floors, and the sparse lists of scores that stand above them.

use crate::calibrate::MOST_LIKELY;
use crate::graph::EntityId;
use crate::solve::Scores;

/// The scores that a caller needs.
#[derive(Clone, Copy)]
pub(super) enum Demand<'a> {
    /// Those above the floor. Whatever comes back for the ascending entities `unwanted` is to be ignored.
    All { floor: f32, unwanted: &'a [EntityId] },
    /// Those of these ascending entities, each if above its own floor.
    Only(&'a [(EntityId, f32)]),
}

impl Demand<'_> {
    pub fn above(floor: f32) -> Self {
        Self::All { floor, unwanted: &[] }
    }

    pub fn lowest_floor(self) -> f32 {
        match self {
            Self::All { floor, .. } => floor,
            Self::Only(floors) => floors.iter().fold(f32::INFINITY, |lowest, &(_, floor)| lowest.min(floor)),
        }
    }

    /// The floor of each entity, to be asked in ascending order; infinite for one that is not wanted.
    pub fn floors(self) -> impl FnMut(EntityId) -> f32 {
        let mut rest = if let Self::Only(floors) = self { floors } else { &[] };
        move |entity| match self {
            Self::All { floor, .. } => floor,
            Self::Only(_) => {
                while rest.first().is_some_and(|first| first.0 < entity) {
                    rest = &rest[1..];
                }
                rest.first().filter(|first| first.0 == entity).map_or(f32::INFINITY, |first| first.1)
            }
        }
    }

    /// The ascending `scores` that meet the demand.
    pub fn select(self, scores: impl IntoIterator<Item = (EntityId, f32)>) -> Scores {
        let mut floor = self.floors();
        scores.into_iter().filter(|&(entity, score)| score > floor(entity)).collect()
    }
}

/// The next floor to try. Steps are short just under the index's ceiling, where the work rises fastest.
pub(super) fn lower(floor: f32) -> f32 {
    match floor {
        MOST_LIKELY.. => 0.9,
        0.2.. => floor / (4.0 - 3.0 * floor),
        0.02.. => floor / 2.2,
        0.002.. => floor / 4.0,
        // On a sparse graph the tenth answer can score 1e-13, and a floor of 0 would score all pairs.
        1e-16.. => floor / 16.0,
        _ => 0.0,
    }
}

/// The best score of each entity, from scores in any order.
pub(super) fn best_by_entity(mut scores: Scores) -> Scores {
    // The stable sort makes use of ascending runs.
    scores.sort_by_key(|entry| entry.0);
    scores.dedup_by(|later, kept| (later.0 == kept.0).then(|| kept.1 = kept.1.max(later.1)).is_some());
    scores
}

/// The greater score of each entity.
pub(super) fn merge(first: Scores, second: Scores) -> Scores {
    if first.is_empty() || second.is_empty() {
        return if first.is_empty() { second } else { first };
    }
    let (mut merged, mut i, mut j) = (Vec::with_capacity(first.len() + second.len()), 0, 0);
    while let (Some(a), Some(b)) = (first.get(i), second.get(j)) {
        let (takes_a, takes_b) = (a.0 <= b.0, b.0 <= a.0);
        merged.push((a.0.min(b.0), f32::max(if takes_a { a.1 } else { 0.0 }, if takes_b { b.1 } else { 0.0 })));
        (i, j) = (i + usize::from(takes_a), j + usize::from(takes_b));
    }
    merged.extend(first[i..].iter().chain(&second[j..]));
    merged
}

/// `floors`, raised to the scores that are already `reached`. No score exceeds 1, so entities that have it drop out.
pub(super) fn raised(floors: &[(EntityId, f32)], reached: &Scores) -> Scores {
    let mut raised = merge(floors.to_vec(), reached.clone());
    raised.retain(|&(_, floor)| floor < 1.0);
    raised
}
