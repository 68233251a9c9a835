//! Sparse lists of entities with their scores.

use std::cmp::Ordering;
use std::ops::Deref;

use crate::graph::EntityId;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scored {
    pub entity: EntityId,
    pub score: f32,
}

impl Scored {
    /// The better one first, and among equals the lesser entity.
    pub fn best_first(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then(self.entity.cmp(&other.entity))
    }
}

/// Scores in ascending order of their entities. An entity that is left out scores 0, or too little to matter.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scores(Vec<Scored>);

impl Deref for Scores {
    type Target = [Scored];

    fn deref(&self) -> &[Scored] {
        &self.0
    }
}

/// From scores that are already in ascending order of their entities.
impl FromIterator<Scored> for Scores {
    fn from_iter<I: IntoIterator<Item = Scored>>(scores: I) -> Self {
        Self(scores.into_iter().collect())
    }
}

impl Scores {
    /// One score for all of the ascending `entities`.
    pub fn uniform(entities: impl IntoIterator<Item = EntityId>, score: f32) -> Self {
        entities.into_iter().map(|entity| Scored { entity, score }).collect()
    }

    /// The best score of each entity, from scores in any order.
    pub fn best_of_each(mut scores: Vec<Scored>) -> Self {
        // The stable sort makes use of ascending runs.
        scores.sort_by_key(|scored| scored.entity);
        let mut best: Vec<Scored> = Vec::with_capacity(scores.len());
        for scored in scores {
            match best.last_mut() {
                Some(last) if last.entity == scored.entity => last.score = last.score.max(scored.score),
                _ => best.push(scored),
            }
        }
        Self(best)
    }

    /// The scores above 0 in a table that has a place for every entity.
    pub fn of_table(table: &[f32]) -> Self {
        const BLOCK: usize = 32;
        let mut scores = Vec::new();
        for (first, block) in (0..).step_by(BLOCK).zip(table.chunks(BLOCK)) {
            if block.iter().fold(0, |any, score| any | score.to_bits()) == 0 {
                continue;
            }
            // Every score is written, and only some are kept: a branch here would often be mispredicted.
            let (mut found, mut kept) = ([Scored { entity: EntityId(0), score: 0.0 }; BLOCK + 1], 0);
            for (entity, &score) in (first..).zip(block) {
                found[kept] = Scored { entity: EntityId(entity), score };
                kept += usize::from(score > 0.0);
            }
            scores.extend_from_slice(&found[..kept]);
        }
        Self(scores)
    }

    /// A table with a place for each of so many entities.
    pub fn to_table(&self, entities: usize) -> Vec<f32> {
        let mut table = vec![0.0; entities];
        for scored in &self.0 {
            table[scored.entity.index()] = scored.score;
        }
        table
    }

    pub fn entities(&self) -> Vec<EntityId> {
        self.iter().map(|scored| scored.entity).collect()
    }

    /// The entity's score, or 0.
    pub fn of(&self, entity: EntityId) -> f32 {
        self.binary_search_by_key(&entity, |scored| scored.entity).map_or(0.0, |at| self[at].score)
    }

    /// A quicker [`Scores::of`], for entities that are asked for in ascending order.
    pub fn reader(&self) -> impl FnMut(EntityId) -> f32 {
        let mut rest = &self[..];
        move |entity| {
            while rest.first().is_some_and(|first| first.entity < entity) {
                rest = &rest[1..];
            }
            rest.first().filter(|first| first.entity == entity).map_or(0.0, |first| first.score)
        }
    }

    pub fn retain(&mut self, keeps: impl FnMut(&Scored) -> bool) {
        self.0.retain(keeps);
    }

    /// The greater score of each entity.
    pub fn merged(self, other: Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return if self.is_empty() { other } else { self };
        }
        let (mut merged, mut i, mut j) = (Vec::with_capacity(self.len() + other.len()), 0, 0);
        while let (Some(a), Some(b)) = (self.get(i), other.get(j)) {
            let (takes_a, takes_b) = (a.entity <= b.entity, b.entity <= a.entity);
            let score = f32::max(if takes_a { a.score } else { 0.0 }, if takes_b { b.score } else { 0.0 });
            merged.push(Scored { entity: a.entity.min(b.entity), score });
            i += usize::from(takes_a);
            j += usize::from(takes_b);
        }
        merged.extend(self[i..].iter().chain(&other[j..]));
        Self(merged)
    }

    /// The `count` best, best first.
    pub fn strongest(self, count: usize) -> Vec<Scored> {
        best(self.0, count, Scored::best_first)
    }
}

/// The first `count` of `items` in an `order` that has no ties.
pub(crate) fn best<T>(mut items: Vec<T>, count: usize, order: impl Fn(&T, &T) -> Ordering) -> Vec<T> {
    if count < items.len() {
        items.select_nth_unstable_by(count, &order);
        items.truncate(count);
    }
    items.sort_unstable_by(order);
    items
}
