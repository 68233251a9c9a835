//! One query with its true answers, ready to measure any solver on.

use crate::answering::query::{EntityLists, Query};
use crate::answering::solve::{
    Budget, Evaluator, Phase, Pool, Predicting, Scored, Scores, Settings, Solver, Solving, Summed, solver,
};
use crate::base::limits;
use crate::base::stop::Stop;
use crate::graph::{EntityId, Split};
use crate::learning::model::Truth;
use crate::learning::rank::mean_rank;
use crate::{Error, Result};

pub(crate) struct Case<'a> {
    /// It knows nothing of the split.
    truth: Truth<'a>,
    query: Query,
    split: Split,
    stop: Stop,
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
        truth: Truth<'a>,
        text: &str,
        lists: &EntityLists,
        split: Split,
        mut unranked: Vec<EntityId>,
        stop: &Stop,
    ) -> Result<Self> {
        let query = Query::parse(text, truth.graph, lists)?;
        query.check_is_ranking("an evaluation")?;
        let answers = |seen: Split| {
            within_budget(stop, "finding this query's true answers", |budget| {
                Ok(Evaluator::new(truth.seeing(seen), &query, budget, Settings::KNOWN_ONLY).all().entities())
            })
        };
        let (easy, mut hard) = (answers(split.before())?, answers(split)?);
        let mut filtered =
            [&easy[..], &hard, &if split == Split::Test { Vec::new() } else { answers(Split::Test)? }].concat();
        filtered.sort();
        filtered.dedup();
        unranked.sort_unstable();
        hard.retain(|answer| easy.binary_search(answer).is_err() && unranked.binary_search(answer).is_err());
        Ok(Self { truth, query, split, stop: stop.clone(), easy: easy.len(), hard, filtered })
    }

    /// For each hard answer, whether it has a proof with a training edge: more proofs than held-out edges alone give it.
    pub fn partly_known(&self) -> Vec<bool> {
        let budget = Budget::new(limits::QUERY_STEPS, Phase::Evaluation, &self.stop);
        let mut counter =
            Evaluator::for_sums(self.truth.seeing(self.split), &self.query, &budget, Settings::KNOWN_ONLY);
        let [with, without] =
            [Split::Train, Split::Valid].map(|first| counter.sum_proofs(&self.hard, Summed::KnownFrom(first)));
        with.into_iter().zip(without).map(|(with, without)| with > without).collect()
    }

    /// The rank of each hard answer.
    pub fn ranks(&self, solving: Solving, candidates: usize) -> Result<Vec<f64>> {
        within_budget(&self.stop, "ranking this query's answers", |budget| {
            let mut solver = solver(self.truth, &self.query, budget, solving, Predicting::FromBest(candidates))?;
            // No entity below the lowest hard answer can change a rank, so the search for rivals may stop there.
            let own = solver.best(self.hard.len(), Pool::Only(&self.hard), 0.0).scores;
            let lowest =
                if own.len() < self.hard.len() { 0.0 } else { own.iter().fold(1.0, |lowest, it| it.score.min(lowest)) };
            Ok(self.ranks_in(&solver.above(lowest.next_down().max(0.0))))
        })
    }

    /// The same for these scores.
    pub fn ranks_in(&self, scores: &Scores) -> Vec<f64> {
        filtered_ranks(scores, &self.hard, &self.filtered, self.truth.graph.entity_count())
    }
}

fn within_budget<T>(stop: &Stop, job: &str, work: impl FnOnce(&Budget) -> Result<T>) -> Result<T> {
    let budget = Budget::new(limits::QUERY_STEPS, Phase::Evaluation, stop);
    let result = work(&budget)?;
    if budget.was_cut() { Err(Error::Unsupported(format!("{job} needs more than the work limit"))) } else { Ok(result) }
}

/// The rank of each of `hard` among the entities that are not `filtered`. Those without a score tie at 0.
fn filtered_ranks(scores: &Scores, hard: &[EntityId], filtered: &[EntityId], entities: usize) -> Vec<f64> {
    let own: Vec<f32> = hard.iter().map(|&answer| scores.of(answer)).collect();
    let mut levels = own.clone();
    levels.sort_unstable_by(|a, b| b.total_cmp(a));
    levels.dedup();
    // For each level, the rivals between it and the level above, and those on it.
    let (mut ahead, mut tied) = (vec![0; levels.len()], vec![0; levels.len()]);
    let (lowest, mut answers) = (levels.last().copied().unwrap_or(f32::INFINITY), filtered.iter().peekable());
    for &Scored { entity, score } in scores.iter().filter(|scored| scored.score >= lowest) {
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
        let scores = Scores::of_table(&[0.9, 0.8, 0.5, 0.5, 0.5, 0.1]);
        let (hard, filtered) = ([0, 2, 7].map(EntityId), [0, 2, 7].map(EntityId));
        // Entity 2 is behind 1 and level with 3 and 4. Entity 7 is behind those and 5, and level with 6, 8 and 9.
        assert_eq!(filtered_ranks(&scores, &hard, &filtered, 10), [1.0, 3.0, 6.5]);
    }
}
