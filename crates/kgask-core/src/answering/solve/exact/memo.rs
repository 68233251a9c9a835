//! What one node of the plan keeps from round to round, until a variable that it reads is fixed anew.

use std::cell::OnceCell;
use std::rc::Rc;

use hashbrown::HashSet;

use super::demand::Demand;
use crate::answering::solve::Scores;
use crate::graph::EntityId;
use crate::learning::model::Position;

#[derive(Clone, Default)]
pub(super) struct Memo {
    /// If the node feeds a variable.
    pub values: Option<Rc<Values>>,
    /// How often it was asked for a few entities.
    pub questions: usize,
    /// If it is a hop.
    pub scanned: Scanned,
    /// If it is a branch that no other encloses: for each entity, the value that has served it best.
    pub witnesses: Vec<Option<Witness>>,
}

/// All values of a variable that score above the floor.
#[derive(Clone)]
pub(super) struct Values {
    pub floor: f32,
    pub scores: Scores,
    table: OnceCell<Vec<f32>>,
}

impl Values {
    pub fn new(floor: f32, scores: Scores) -> Self {
        Self { floor, scores, table: OnceCell::new() }
    }

    pub fn with_floor(self, floor: f32) -> Self {
        Self { floor, ..self }
    }

    pub fn above(&self, floor: f32) -> Scores {
        Demand::above(floor).select(self.scores.clone())
    }

    /// The score of one of so many `entities`, or 0.
    #[inline]
    pub fn score(&self, entity: EntityId, entities: usize) -> f32 {
        match 64 * self.scores.len() < entities {
            true => self.scores.of(entity),
            false => self.table.get_or_init(|| self.scores.to_table(entities))[entity.index()],
        }
    }
}

/// The sources of a hop whose rows were scored against every tail. No later round scores them again.
#[derive(Clone, Default)]
pub(super) struct Scanned {
    pub sources: HashSet<Position>,
    /// For each tail, the best score that those sources give it. Empty until there is one.
    pub best: Vec<f32>,
}

#[derive(Clone, Copy)]
pub(super) struct Witness {
    pub value: EntityId,
    pub score: f32,
}
