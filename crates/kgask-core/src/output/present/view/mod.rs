//! Results as a page shows them. Every number and verdict is already in words, so a front end only lays them out.

mod answers;
mod explored;
mod proof;
mod vocabulary;

pub use answers::{AnswerView, ListView, Remark};
pub use explored::{ConnectionView, DescriptionView};
use schemars::JsonSchema;
use serde::Serialize;
pub use vocabulary::{NameView, Vocabulary};

use super::show_standing;
use crate::answering::solve::{Mention, provenance_first};
use crate::base::words::counted;
use crate::graph::{Graph, Value, Values};

/// Makes the views of results that came from this graph.
#[derive(Clone, Copy)]
pub struct Viewer<'a>(pub &'a Graph);

/// An entity.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct EntityView {
    id: String,
    name: String,
    /// Its kind and its number of edges.
    note: String,
    /// Whether it lies between the query's entities and the answer.
    is_between: bool,
}

/// An entity that a view is about.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SubjectView {
    id: String,
    name: String,
    /// Its kind, and how well it is connected for that kind.
    note: String,
    properties: Vec<PropertyView>,
}

/// One property of an entity or of an edge's record.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PropertyView {
    name: String,
    values: Vec<String>,
}

impl<'a> Viewer<'a> {
    fn entity(self, Mention { id, name, kind, degree, variable, .. }: &Mention) -> EntityView {
        let note = format!("{} · {}", self.0.kind_caption(kind), counted(*degree, "edge"));
        EntityView { id: id.clone(), name: name.clone(), note, is_between: variable.is_some() }
    }

    fn subject(self, entity: &Mention) -> SubjectView {
        SubjectView {
            id: entity.id.clone(),
            name: entity.name.clone(),
            note: format!("{} with {}", self.0.kind_caption(&entity.kind), show_standing(entity)),
            properties: properties(&entity.properties),
        }
    }

    fn verb(self, relation: &str) -> &'a str {
        self.0.caption(self.0.find_relation(relation).expect("it is the graph's"))
    }

    /// A relation as seen from one of its ends, as in `binds → Gene`.
    fn way(self, relation: &str, is_outgoing: bool, kinds: &[String]) -> String {
        let is_symmetric = self.0.find_relation(relation).is_ok_and(|id| self.0.relation(id).symmetric);
        let arrow = match (is_symmetric, is_outgoing) {
            (true, _) => '↔',
            (false, true) => '→',
            (false, false) => '←',
        };
        format!("{} {arrow} {}", self.verb(relation), self.0.kinds_caption(kinds))
    }
}

fn properties(values: &Values) -> Vec<PropertyView> {
    let view = |(name, value): (&String, &Value)| {
        let several = if let Value::Several(several) = value { several } else { std::slice::from_ref(value) };
        PropertyView { name: name.clone(), values: several.iter().map(Value::to_string).collect() }
    };
    provenance_first(values).into_iter().map(view).collect()
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
