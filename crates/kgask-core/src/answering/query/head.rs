//! What a query gives for each answer, and in which order.

use serde::{Deserialize, Serialize};

use super::Var;
use crate::graph::Field;

/// Something that each row of a result has.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Output {
    Entity(Var),
    Field(Var, Field),
    /// By its place in [`Head::counts`].
    Count(usize),
}

pub(crate) struct SortKey {
    pub output: Output,
    pub is_descending: bool,
}

pub(crate) struct Head {
    /// The answer variables are the first so many. Where there are counts, they make the groups.
    pub variables: usize,
    /// For each count, the variables whose distinct values it counts.
    pub counts: Vec<Vec<Var>>,
    /// What each of the `columns` holds.
    pub outputs: Vec<Output>,
    pub columns: Vec<Column>,
    pub order: Vec<SortKey>,
    pub skip: usize,
    pub limit: Option<usize>,
}

/// One column that a query asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Column {
    /// Its heading.
    pub name: String,
    /// The place of its entity among an answer's `values`, unless it is a count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<usize>,
    /// The entity's `id`, `name`, `kind` or property, if it holds only that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub property: Option<String>,
    /// Its place among an answer's `counts`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
}

impl Head {
    /// Whether the answers are single entities in the order of their scores.
    pub fn is_ranking(&self) -> bool {
        self.variables == 1 && self.counts.is_empty() && self.order.is_empty() && self.skip == 0
    }

    /// Whether its only column is the one answer variable, in the order of the scores.
    pub fn is_plain(&self) -> bool {
        matches!(self.outputs[..], [Output::Entity(_)]) && self.is_ranking()
    }
}
