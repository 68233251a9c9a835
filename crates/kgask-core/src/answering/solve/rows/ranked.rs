//! The best rows, by branch and bound.
//!
//! The score of a variable's value, with the later variables left open, bounds that of every row that has it. As for a
//! single variable, a floor is lowered round by round until enough rows stand above it.

use super::known::KnownRows;
use super::levels::Levels;
use crate::answering::solve::budget::cost;
use crate::answering::solve::exact::next_floor;
use crate::answering::solve::{Budget, Filter, Pool, scores};
use crate::graph::EntityId;
use crate::learning::calibrate::MOST_LIKELY;

/// A bound is computed from the other end of an edge than the score is, so rounding may put it this much lower.
const ROUNDING: f32 = 1.0 - 1e-4;

pub(super) struct Row {
    pub values: Vec<EntityId>,
    pub counts: Vec<usize>,
    /// `None` for a known row that has not been scored.
    pub score: Option<f32>,
    pub is_known: bool,
}

impl Row {
    pub fn known(rows: &KnownRows, at: usize) -> Self {
        Self { values: rows.values(at).into(), counts: rows.counts(at).into(), score: None, is_known: true }
    }
}

pub(super) struct Search<'a> {
    pub exact: Levels<'a>,
    pub known: Levels<'a>,
    pub budget: &'a Budget,
}

/// One round of a search.
struct Round {
    wants_known: bool,
    wanted: usize,
    /// What a row must exceed. It rises once enough are found.
    floor: f32,
    rows: Vec<Row>,
}

impl Round {
    fn keep_best(&mut self) {
        let best_first = |a: &Row, b: &Row| {
            b.score.partial_cmp(&a.score).expect("scores are numbers").then_with(|| a.values.cmp(&b.values))
        };
        self.rows = scores::best(std::mem::take(&mut self.rows), self.wanted, best_first);
        if self.rows.len() == self.wanted {
            let weakest = self.rows[self.wanted - 1].score.unwrap_or(0.0);
            // Rows that tie with the weakest must be seen, so that ids decide among them whatever is wanted. Those that
            // score 1 come by ascending ids anyway.
            self.floor = self.floor.max(if weakest == 1.0 { weakest } else { weakest.next_down() });
        }
    }
}

impl Search<'_> {
    /// The best known rows or the best of the others, best first. If the budget ends the search, `complete_above` rises
    /// to the floor of the last whole round.
    pub fn best(&mut self, section: Filter, wanted: usize, complete_above: &mut Option<f32>) -> Vec<Row> {
        let (mut rows, mut floor) = (Vec::new(), 1.0_f32);
        while rows.len() < wanted && floor > 0.0 {
            let lower = next_floor(floor.min(MOST_LIKELY));
            let mut round = Round { wants_known: section == Filter::Known, wanted, floor: lower, rows: Vec::new() };
            self.descend(0, &mut round);
            if self.budget.was_cut() {
                *complete_above = Some(complete_above.map_or(floor, |earlier| earlier.max(floor)));
                break;
            }
            round.keep_best();
            (rows, floor) = (round.rows, lower);
        }
        rows
    }

    fn descend(&mut self, level: usize, round: &mut Round) {
        let is_last = level + 1 == self.exact.len();
        let mut known = Vec::new();
        if is_last || round.wants_known {
            known = self.known.values(level, Pool::AllBut(&[]), 0.0).entities();
        }
        let pool = if round.wants_known { Pool::Only(&known) } else { Pool::AllBut(&known) };
        if is_last {
            let found = self.exact.values(level, pool, round.floor).strongest(round.wanted);
            self.budget.spend(found.len() * cost::KEPT);
            for last in found {
                let values = [&self.exact.fixed[..level], &[last.entity]].concat();
                // Under `not`, rounding could lift a row that rests on a prediction to 1.
                let score = if round.wants_known { last.score } else { last.score.min(MOST_LIKELY) };
                round.rows.push(Row { values, counts: Vec::new(), score: Some(score), is_known: round.wants_known });
            }
            if round.rows.len() / 2 >= round.wanted {
                round.keep_best();
            }
            return;
        }
        for bound in self.exact.values(level, pool, round.floor * ROUNDING).strongest(usize::MAX) {
            if bound.score <= round.floor * ROUNDING || round.floor >= 1.0 || !self.budget.affords(cost::NODE) {
                break;
            }
            self.exact.fix(level, bound.entity);
            self.known.fix(level, bound.entity);
            self.descend(level + 1, round);
        }
    }
}
