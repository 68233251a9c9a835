//! An evaluator for each variable of a row.

use crate::answering::query::{Plan, Query, Var};
use crate::answering::solve::{Budget, Evaluator, Pool, Scores, Settings};
use crate::graph::EntityId;
use crate::learning::model::Truth;

pub(super) struct Levels<'a> {
    variables: &'a [Var],
    plans: &'a [Plan],
    evaluators: Vec<Evaluator<'a>>,
    /// The values that the first variables have now.
    pub fixed: Vec<EntityId>,
}

impl<'a> Levels<'a> {
    /// The `plans` are those of the `variables`.
    pub fn new(
        plans: &'a [Plan],
        variables: &'a [Var],
        truth: Truth<'a>,
        query: &Query,
        budget: &'a Budget,
        settings: Settings,
    ) -> Self {
        let evaluators = plans.iter().map(|plan| Evaluator::following(plan, truth, query, budget, settings));
        Self { variables, plans, evaluators: evaluators.collect(), fixed: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.variables.len()
    }

    /// Whether a row that holds on the known edges can score less than 1.
    pub fn negates_edges(&self) -> bool {
        self.plans.last().is_some_and(|plan| plan.negates_edges(plan.root))
    }

    /// Gives the variable at this level a value, and takes theirs from those after it.
    pub fn fix(&mut self, level: usize, value: EntityId) {
        if self.fixed.get(level) == Some(&value) {
            return;
        }
        self.fixed.truncate(level);
        self.fixed.push(value);
        for evaluator in &mut self.evaluators[level + 1..] {
            evaluator.fix(self.variables[level], value);
        }
    }

    /// The values of the pool that score above the floor at this level, beside those that are fixed before it.
    pub fn values(&mut self, level: usize, pool: Pool, floor: f32) -> Scores {
        self.evaluators[level].round(pool, floor)
    }

    /// The evaluator of the last variable, with the others at their values in the row.
    pub fn last_after(&mut self, row: &[EntityId]) -> &mut Evaluator<'a> {
        let last = self.len() - 1;
        for (level, &value) in row[..last].iter().enumerate() {
            self.fix(level, value);
        }
        &mut self.evaluators[last]
    }

    /// The score of a row that holds on the known edges.
    pub fn score(&mut self, row: &[EntityId]) -> f32 {
        let last = row[row.len() - 1];
        if self.negates_edges() { self.last_after(row).round(Pool::Only(&[last]), 0.0).of(last) } else { 1.0 }
    }
}
