//! Answering queries: the solvers, and the ranked, explained answers that they give.

mod answer;
mod ask;
mod budget;
mod dense;
mod enrichment;
mod exact;
mod expectation;
mod failure;
mod on_edges;
mod predict;
mod proof;
mod proof_builder;
mod prove;
mod reasons;
mod request;
mod rows;
mod scores;
mod t_norm;
mod walker;

pub use answer::{Answer, Answers, Hub};
pub(crate) use budget::{Budget, Phase, cost};
pub use enrichment::{Chance, Enrichment, Member, SIGNIFICANT, Test};
pub(crate) use exact::{Evaluator, Predicting, Settings, Summed};
pub use expectation::Expectation;
pub(crate) use on_edges::answers_on_edges;
pub use predict::Prediction;
pub(crate) use proof::provenance_first;
pub use proof::{Edge, Mention, Proof};
pub use reasons::{Grounds, KnownEdge, Reason};
pub use request::{Filter, Method, RankBy, Request, Scaling, Solving};
pub use rows::{Datum, Selection};
pub(crate) use scores::{Scored, Scores, best};
pub use t_norm::TNorm;

use crate::Result;
use crate::answering::query::{Query, Var};
use crate::graph::EntityId;
use crate::learning::model::Truth;

/// One way in which an entity satisfies a query.
#[derive(Clone, Debug, Default)]
pub(crate) struct Derivation {
    score: f32,
    bindings: Vec<Binding>,
    /// Empty where the truths are the model's probabilities.
    truths: Vec<AtomTruth>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Binding {
    var: Var,
    value: EntityId,
}

/// The truth that a published method gives the atom with this index.
#[derive(Clone, Copy, Debug)]
struct AtomTruth {
    atom: usize,
    truth: f32,
}

/// Which entities may be answers. The lists are ascending.
#[derive(Clone, Copy)]
pub(crate) enum Pool<'a> {
    AllBut(&'a [EntityId]),
    Only(&'a [EntityId]),
}

impl Pool<'_> {
    fn admits(self, entity: EntityId) -> bool {
        match self {
            Self::AllBut(left_out) => left_out.binary_search(&entity).is_err(),
            Self::Only(entities) => entities.binary_search(&entity).is_ok(),
        }
    }
}

/// The result of a search for the best answers.
#[derive(Default)]
pub(crate) struct Found {
    pub scores: Scores,
    /// If the budget ended the search: the floor above which no answer is missing, and below which none is given.
    pub complete_above: Option<f32>,
}

/// What ranking and explaining need from a method.
pub(crate) trait Solver {
    /// Every entity that scores above the floor.
    fn above(&mut self, floor: f32) -> Scores;
    /// Every entity that scores above 0.
    fn all(&mut self) -> Scores {
        self.above(0.0)
    }
    /// At least the best `count` of the pool that score above `lowest`, with all that tie with the last of them.
    fn best(&mut self, count: usize, pool: Pool, lowest: f32) -> Found;
    /// For ascending entities, a measure of all their proofs, which breaks ties.
    fn evidence(&mut self, entities: &[EntityId]) -> Vec<f64>;
    /// Up to `count` derivations of an entity that scores about `score`, best first. There is always one, though it may
    /// score 0.
    fn derivations(&mut self, entity: EntityId, score: f32, count: usize) -> Vec<Derivation>;
    /// Whether every score so far is that of the entity's best proof.
    fn is_exact(&self) -> bool;
}

/// The solver for a method. `predicting` applies to `exact` only, since a beam has its own width.
pub(crate) fn solver<'a>(
    truth: Truth<'a>,
    query: &'a Query,
    budget: &'a Budget,
    solving: Solving,
    predicting: Predicting,
) -> Result<Box<dyn Solver + 'a>> {
    solving.check()?;
    let Solving { method, beam, t_norm, scaling } = solving;
    let evaluator =
        |predicting, beam| Box::new(Evaluator::new(truth, query, budget, Settings { t_norm, predicting, beam }));
    Ok(match (method, scaling) {
        (Method::Exact, _) => evaluator(predicting, None),
        (Method::Beam, Scaling::Calibrated) => evaluator(Predicting::FromAll, Some(beam)),
        (Method::Beam, _) => Box::new(dense::published_beam(truth, query, budget, solving)?),
        (Method::Continuous, _) => Box::new(dense::continuous(truth, query, t_norm)?),
    })
}
