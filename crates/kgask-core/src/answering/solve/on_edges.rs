//! A query as plain logic on a graph's edges, for jobs that have no model.

use super::{Budget, Evaluator, Phase, Settings, Solver};
use crate::answering::query::Query;
use crate::base::stop::Stop;
use crate::graph::{EntityId, Graph, Split};
use crate::learning::model::Truth;

/// The ascending answers that follow from the splits up to `seen`, or `None` if they take more than so many `steps`.
pub(crate) fn answers_on_edges(graph: &Graph, query: &Query, seen: Split, steps: u64) -> Option<Vec<EntityId>> {
    let budget = Budget::new(steps, Phase::Whole, &Stop::default());
    let truth = Truth::without_model(graph, seen);
    let answers = Evaluator::following(&query.plan, truth, query, &budget, Settings::KNOWN_ONLY).all();
    (!budget.was_cut()).then(|| answers.entities())
}
