//! Answering queries: the solvers, and the ranked, explained answers that they give.

mod answer;
mod ask;
mod batch;
mod dense;
mod exact;
mod predict;
mod proof;
mod request;
mod t_norm;

pub use answer::{Answer, Answers, Hub};
pub(crate) use batch::QueryLine;
pub use batch::{BatchLine, ScoredTriple};
pub(crate) use exact::{Evaluator, Routes, Settings};
pub use predict::Prediction;
pub use proof::{Edge, Mention, Proof, show_score};
pub use request::{Filter, Method, RankBy, Request, Scaling, Solving};
pub use t_norm::TNorm;

use crate::control::Result;
use crate::graph::{EntityId, Split};
use crate::model::Model;
use crate::query::{Query, Var};

/// Entities with their scores, in ascending order of the entities. Those left out score 0, or too little to matter.
pub(crate) type Scores = Vec<(EntityId, f32)>;

/// One way in which an entity satisfies a query.
#[derive(Clone, Debug, Default)]
pub(crate) struct Derivation {
    score: f32,
    bindings: Vec<(Var, EntityId)>,
    /// The truths of atoms, by their index, where those are not the calibrated ones.
    truths: Vec<(usize, f32)>,
}

/// Which entities may be answers.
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

/// What ranking and explaining need from a method.
pub(crate) trait Solver {
    /// Every entity that scores more than `floor`.
    fn above(&mut self, floor: f32) -> Scores;
    /// At least the best `count` of the pool that score above 0, with all that tie with the last of them.
    fn best(&mut self, count: usize, pool: Pool) -> Scores;
    /// For ascending entities, a measure of all their proofs, which breaks ties.
    fn evidence(&mut self, entities: &[EntityId]) -> Vec<f64>;
    /// Up to `count` derivations of an entity that scores about `score`, best first. There is always one, though it may score 0.
    fn derivations(&mut self, entity: EntityId, score: f32, count: usize) -> Vec<Derivation>;
    /// Whether every score so far is that of the entity's best proof.
    fn is_exact(&self) -> bool;
    /// Gives the next search the whole work limit.
    fn renew(&mut self) {}
}

/// The solver for a method. It sees the splits up to `seen`, and predicts from at most `predicted_rows` values of a variable.
pub(crate) fn solver<'a>(
    model: &'a Model,
    query: &'a Query,
    solving: Solving,
    seen: Split,
    predicted_rows: usize,
) -> Result<Box<dyn Solver + 'a>> {
    solving.check()?;
    let Solving { method, beam, t_norm, scaling } = solving;
    let settings = Settings { t_norm, seen, predicted_rows, beam: None };
    Ok(match (method, scaling) {
        (Method::Exact, _) => Box::new(Evaluator::new(model, query, settings)),
        (Method::Beam, Scaling::Calibrated) => {
            Box::new(Evaluator::new(model, query, Settings { beam: Some(beam), ..settings }))
        }
        (Method::Beam, _) => Box::new(dense::published_beam(model, query, solving)?),
        (Method::Continuous, _) => Box::new(dense::continuous(model, query, t_norm)?),
    })
}

/// The answers that hold on the edges of the splits up to `seen`, ascending, and whether the search was complete.
pub(crate) fn known_answers(model: &Model, query: &Query, seen: Split) -> (Vec<EntityId>, bool) {
    let mut evaluator = Evaluator::new(model, query, Settings::known_only(seen));
    (entities_of(&evaluator.above(0.0)), evaluator.is_exact())
}

fn entities_of(scores: &[(EntityId, f32)]) -> Vec<EntityId> {
    scores.iter().map(|&(entity, _)| entity).collect()
}

/// The entity's score, or 0.
pub(crate) fn score_in(scores: &[(EntityId, f32)], entity: EntityId) -> f32 {
    scores.binary_search_by_key(&entity, |entry| entry.0).map_or(0.0, |at| scores[at].1)
}

/// The `count` best, best first and then by entity.
fn strongest(mut scores: Scores, count: usize) -> Scores {
    let order = |a: &(EntityId, f32), b: &(EntityId, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    if count < scores.len() {
        scores.select_nth_unstable_by(count, order);
        scores.truncate(count);
    }
    scores.sort_unstable_by(order);
    scores
}
