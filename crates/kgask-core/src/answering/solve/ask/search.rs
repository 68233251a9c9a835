//! Which entities are on a list of answers, and in which order.

use super::order::{Entry, break_ties, keep_top};
use super::{Asking, List, NARROW_IT};
use crate::Result;
use crate::answering::solve::{
    Evaluator, Filter, Found, Phase, Pool, RankBy, Scored, Scores, Settings, Solver, Summed,
};
use crate::graph::EntityId;
use crate::learning::calibrate::MOST_LIKELY;

impl Asking<'_> {
    /// At least the best `top` entries that score above `lowest`, in no order.
    pub(super) fn search(&mut self, mut filter: Filter, top: usize, lowest: f32) -> Result<List> {
        let mut list = List::default();
        if !self.is_known_complete {
            let cause =
                "the search for known answers reached its work limit: some may be missing, and none is predicted";
            list.remarks.shortcomings.push(format!("{cause}; {NARROW_IT}"));
            // Any other entity could be a known answer that was not reached.
            if filter == Filter::Novel {
                return Ok(list);
            }
            filter = Filter::Known;
        }
        if self.request.rank_by == RankBy::AllProofs {
            self.sum_proofs(filter, &mut list);
            return Ok(list);
        }
        self.prepare(filter != Filter::Known)?;
        list.is_published = filter != Filter::Known && self.request.solving.is_published();

        let known = self.known.clone();
        if filter != Filter::Novel && !list.is_published {
            self.budget.begin(Phase::KnownScores);
            let found = match self.query.plan.negates_edges(self.query.plan.root) {
                true => self.exact.best(top, Pool::Only(&known), lowest),
                false => Found { scores: Scores::uniform(known.iter().copied(), 1.0), complete_above: None },
            };
            let entry = |it: &Scored| Entry { entity: it.entity, merit: it.score.into(), known: true, evidence: 0.0 };
            list.entries.extend(found.scores.iter().map(entry));
            list.remarks.complete_above = found.complete_above;
            keep_top(&mut list.entries, top);
        }
        if filter != Filter::Known {
            let certain = list.entries.iter().filter(|entry| entry.merit > f64::from(MOST_LIKELY)).count();
            let weakest = list.entries.iter().fold(1.0, |weakest, entry| entry.merit.min(weakest)) as f32;
            let lowest = if list.entries.len() >= top { weakest.next_down() } else { lowest };
            let pool = Pool::AllBut(if filter == Filter::All && list.is_published { &[] } else { &known });
            self.budget.begin(Phase::Predictions);
            let found = self.solver(false, list.is_published).best(top.saturating_sub(certain), pool, lowest);
            list.entries.extend(found.scores.iter().map(|it| self.entry(it.entity, it.score, list.is_published)));
            list.remarks.complete_above =
                list.remarks.complete_above.into_iter().chain(found.complete_above).reduce(f32::max);
        }
        // A known answer is worth showing even where a prediction that was not reached might outrank it.
        let floor = list.remarks.complete_above.map_or(0.0, f64::from);
        list.entries.retain(|entry| entry.known || entry.merit > floor);
        Ok(list)
    }

    fn sum_proofs(&mut self, filter: Filter, list: &mut List) {
        let pool = match filter {
            Filter::All => Pool::AllBut(&[]),
            Filter::Known => Pool::Only(&self.known),
            Filter::Novel => Pool::AllBut(&self.known),
        };
        let entities: Vec<EntityId> = self.model.graph.entities().filter(|&entity| pool.admits(entity)).collect();
        self.budget.begin(if filter == Filter::Known { Phase::KnownScores } else { Phase::Predictions });
        let settings = Settings::exact(self.request.solving.t_norm);
        let mut evaluator = Evaluator::for_sums(self.model.truth(), self.query, self.budget, settings);
        for (&entity, merit) in entities.iter().zip(evaluator.sum_proofs(&entities, Summed::All)) {
            if merit > 0.0 {
                list.entries.push(Entry { entity, merit, known: self.is_known(entity), evidence: 0.0 });
            }
        }
        if self.budget.was_cut() {
            list.remarks
                .shortcomings
                .push(format!("summing reached its work limit, so the sums are too low; {NARROW_IT}"));
        } else if !evaluator.is_exact() {
            list.remarks
                .shortcomings
                .push("the sums leave out predicted edges from the least likely values of a variable".into());
        }
    }

    /// Puts the first `top` in order. After them come all that tie with the last of them, and the rest are dropped.
    pub(super) fn sort(&mut self, list: &mut List, top: usize) {
        keep_top(&mut list.entries, top);
        for known in [true, false].into_iter().filter(|_| !list.is_published) {
            break_ties(list.entries.iter_mut().filter(|entry| entry.known == known).collect(), |entities| {
                self.budget.begin(Phase::Ties);
                let evidence = self.solver(known, false).evidence(entities);
                if self.budget.was_cut() { Vec::new() } else { evidence }
            });
        }
        let count = top.min(list.entries.len());
        if count < list.entries.len() {
            list.entries.select_nth_unstable_by(count, Entry::first_to_last);
        }
        list.entries[..count].sort_unstable_by(Entry::first_to_last);
    }

    /// Orders the predicted entries of a sorted list by their lift. The known ones come first.
    pub(super) fn sort_by_lift(&mut self, list: &mut List) {
        self.budget.begin(Phase::Proofs);
        let mut lifted = Vec::new();
        for entry in &list.entries {
            let lift = match entry.known {
                true => f64::INFINITY,
                false if let Some(proofs) = self.proofs(entry, 1, false) => proofs[0].lift().unwrap_or(1.0),
                false => {
                    list.remarks
                        .shortcomings
                        .push(format!("lifts reached their work limit after {} answers", lifted.len()));
                    break;
                }
            };
            lifted.push((lift, *entry));
        }
        lifted.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        list.entries = lifted.into_iter().map(|(_, entry)| entry).collect();
    }
}
