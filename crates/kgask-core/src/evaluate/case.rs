//! One query with its true answers, ready to measure any solver on.

use crate::control::{Error, Result, Stop};
use crate::graph::{EntityId, Split};
use crate::model::Model;
use crate::query::{EntityLists, Query};
use crate::rank::mean_rank;
use crate::solve::{Evaluator, Routes, Settings, Solving, known_answers, score_in, solver};

pub(crate) struct Case<'a> {
    model: &'a Model,
    query: Query,
    split: Split,
    /// How many answers follow from the earlier splits.
    pub easy: usize,
    /// The answers that need an edge of the split, ascending.
    pub hard: Vec<EntityId>,
    /// The answers in any split, ascending. None of them counts against another.
    filtered: Vec<EntityId>,
}

impl<'a> Case<'a> {
    /// The entities `unranked` are no hard answers. The query stops when `stop` is raised, inside a [`Stop::catch`].
    pub fn new(
        model: &'a Model,
        text: &str,
        lists: &EntityLists,
        split: Split,
        mut unranked: Vec<EntityId>,
        stop: &Stop,
    ) -> Result<Self> {
        let query = Query::parse(text, &model.graph, lists)?.stopping_at(stop);
        let answers = |seen: Split| match known_answers(model, &query, seen) {
            (answers, true) => Ok(answers),
            _ => Err(Error::Unsupported("the search for this query's true answers reached the work limit".into())),
        };
        let (easy, mut hard) = (answers(split.before())?, answers(split)?);
        let mut filtered =
            [&easy[..], &hard, &if split == Split::Test { Vec::new() } else { answers(Split::Test)? }].concat();
        filtered.sort();
        filtered.dedup();
        unranked.sort_unstable();
        hard.retain(|answer| easy.binary_search(answer).is_err() && unranked.binary_search(answer).is_err());
        Ok(Self { model, query, split, easy: easy.len(), hard, filtered })
    }

    /// For each hard answer, whether it has a proof with a training edge: more proofs than held-out edges alone give it.
    pub fn partly_known(&self) -> Vec<bool> {
        let mut counter = Evaluator::new(self.model, &self.query, Settings::known_only(self.split));
        let [with, without] = [Split::Train, Split::Valid]
            .map(|first| counter.sum_proofs(&self.hard, Routes { first, predicted_rows: 0 }));
        with.into_iter().zip(without).map(|(with, without)| with > without).collect()
    }

    /// The rank of each hard answer, by a solver that sees the training edges only.
    pub fn ranks(&self, solving: Solving, candidates: usize) -> Result<Vec<f64>> {
        Ok(self.ranks_in(&solver(self.model, &self.query, solving, Split::Train, candidates)?.above(0.0)))
    }

    /// The same for the scores of ascending entities.
    pub fn ranks_in(&self, scores: &[(EntityId, f32)]) -> Vec<f64> {
        filtered_ranks(scores, &self.hard, &self.filtered, self.model.graph.entity_count())
    }
}

/// The rank of each of `hard` among the entities that are not `filtered`. Those without a score tie at 0.
fn filtered_ranks(scores: &[(EntityId, f32)], hard: &[EntityId], filtered: &[EntityId], entities: usize) -> Vec<f64> {
    let own: Vec<f32> = hard.iter().map(|&answer| score_in(scores, answer)).collect();
    let mut levels = own.clone();
    levels.sort_unstable_by(|a, b| b.total_cmp(a));
    levels.dedup();
    // For each level, the rivals between it and the level above, and those on it.
    let (mut ahead, mut tied) = (vec![0; levels.len()], vec![0; levels.len()]);
    let (lowest, mut answers) = (levels.last().copied().unwrap_or(f32::INFINITY), filtered.iter().peekable());
    for &(entity, score) in scores.iter().filter(|entry| entry.1 >= lowest) {
        while answers.next_if(|&&answer| answer < entity).is_some() {}
        if answers.peek() != Some(&&entity) {
            let level = levels.partition_point(|&level| level > score);
            (if levels[level] == score { &mut tied } else { &mut ahead })[level] += 1;
        }
    }
    for level in 1..levels.len() {
        ahead[level] += ahead[level - 1] + tied[level - 1];
    }
    let rank = |&own: &f32| {
        let level = levels.partition_point(|&level| level > own);
        mean_rank(ahead[level], if own > 0.0 { tied[level] } else { entities - filtered.len() - ahead[level] })
    };
    own.iter().map(rank).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_answers_are_filtered_and_ties_share_their_mean_rank() {
        let scores: Vec<_> = (0..).map(EntityId).zip([0.9, 0.8, 0.5, 0.5, 0.5, 0.1]).collect();
        let (hard, filtered) = ([0, 2, 7].map(EntityId), [0, 2, 7].map(EntityId));
        // Entity 2 is behind 1 and level with 3 and 4. Entity 7 is behind those and 5, and level with 6, 8 and 9.
        assert_eq!(filtered_ranks(&scores, &hard, &filtered, 10), [1.0, 3.0, 6.5]);
    }
}
