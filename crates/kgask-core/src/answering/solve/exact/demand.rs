//! Floors: the scores that a caller needs, so that a node can skip the work on all others.

use crate::answering::solve::{Scored, Scores};
use crate::graph::EntityId;
use crate::learning::calibrate::MOST_LIKELY;

/// An entity whose score is needed if it is above the floor.
#[derive(Clone, Copy)]
pub(super) struct Floor {
    pub entity: EntityId,
    pub floor: f32,
}

/// The scores that a caller needs.
#[derive(Clone, Copy)]
pub(super) enum Demand<'a> {
    /// Those above the floor. Whatever comes back for the ascending entities `unwanted` is to be ignored.
    All { floor: f32, unwanted: &'a [EntityId] },
    /// Those of these ascending entities, each if above its own floor.
    Only(&'a [Floor]),
}

impl Demand<'_> {
    pub fn above(floor: f32) -> Self {
        Self::All { floor, unwanted: &[] }
    }

    /// Infinite if nothing is needed.
    pub fn lowest_floor(self) -> f32 {
        match self {
            Self::All { floor, .. } => floor,
            Self::Only(floors) => floors.iter().fold(f32::INFINITY, |lowest, own| lowest.min(own.floor)),
        }
    }

    /// The floor of each entity, to be asked in ascending order; infinite for one that is not listed.
    pub fn reader(self) -> impl FnMut(EntityId) -> f32 {
        let mut rest = if let Self::Only(floors) = self { floors } else { &[] };
        move |entity| match self {
            Self::All { floor, .. } => floor,
            Self::Only(_) => {
                while rest.first().is_some_and(|first| first.entity < entity) {
                    rest = &rest[1..];
                }
                rest.first().filter(|first| first.entity == entity).map_or(f32::INFINITY, |first| first.floor)
            }
        }
    }

    /// The scores that are above their floors.
    pub fn select(self, mut scores: Scores) -> Scores {
        let mut floor = self.reader();
        scores.retain(|scored| scored.score > floor(scored.entity));
        scores
    }

    /// The scores of the entities that are not unwanted.
    pub fn without_unwanted(self, mut scores: Scores) -> Scores {
        if let Self::All { unwanted: mut rest @ [_, ..], .. } = self {
            scores.retain(|&Scored { entity, .. }| {
                while rest.first().is_some_and(|&first| first < entity) {
                    rest = &rest[1..];
                }
                rest.first() != Some(&entity)
            });
        }
        scores
    }
}

/// One floor for all of the ascending `entities`.
pub(super) fn floors_at(entities: &[EntityId], floor: f32) -> Vec<Floor> {
    entities.iter().map(|&entity| Floor { entity, floor }).collect()
}

/// Raises floors to the scores that are already `reached`. No score exceeds 1, so entities that have it drop out.
pub(super) fn raise(floors: &mut Vec<Floor>, reached: &Scores) {
    let mut score = reached.reader();
    for own in floors.iter_mut() {
        own.floor = own.floor.max(score(own.entity));
    }
    floors.retain(|own| own.floor < 1.0);
}

/// The floors that a search tries, one round after the other. Each round costs a few times more than the last.
const LADDER: [f32; 13] = [MOST_LIKELY, 0.9, 0.7, 0.4, 0.2, 0.12, 0.06, 0.03, 0.015, 0.007, 0.003, 1e-3, 2e-4];

/// The floor of the next round.
pub(in crate::answering::solve) fn next_floor(floor: f32) -> f32 {
    // On a sparse graph the tenth answer can score 1e-13, and a floor of 0 would score all pairs.
    let deep = [2e-5, 1e-6, 1e-7, 1e-8, 1e-10, 1e-12, 1e-14, 1e-16];
    LADDER.into_iter().chain(deep).find(|&lower| lower < floor).unwrap_or(0.0)
}
