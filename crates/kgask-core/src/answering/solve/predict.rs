//! All likely edges that the graph lacks.

use serde::Serialize;

use crate::base::setting::Setting;
use crate::learning::model::{Model, Predicted};
use crate::{Error, Result};

/// An edge that the graph lacks and the model predicts.
#[derive(Clone, Debug, Serialize)]
pub struct Prediction<'a> {
    /// The head's id.
    pub head: &'a str,
    /// The relation's name.
    pub relation: &'a str,
    /// The tail's id.
    pub tail: &'a str,
    /// Its probability.
    pub score: f32,
    /// The head's name.
    pub head_name: &'a str,
    /// The tail's name.
    pub tail_name: &'a str,
}

impl Model {
    /// The edges of `relations` (or of all, if none is named) that are more likely than `floor`, by relation and head.
    pub fn predicted_edges(&self, relations: &[String], floor: f32) -> Result<impl Iterator<Item = Prediction<'_>>> {
        if !(0.0..1.0).contains(&floor) {
            return Err(Error::setting(Setting::MinScore, "it must be 0 or more, and less than 1"));
        }
        let graph = &self.graph;
        let named: Vec<_> = relations.iter().map(|name| graph.find_relation(name)).collect::<Result<_>>()?;
        let relations = graph.relations().map(|(id, _)| id).filter(move |id| named.is_empty() || named.contains(id));
        let edges = relations.flat_map(move |relation| self.truth().predictions(relation, floor, 1).flatten());
        Ok(edges.map(|Predicted { triple, probability: score }| Prediction {
            head: graph.id(triple.head),
            relation: &graph.relation(triple.relation).name,
            tail: graph.id(triple.tail),
            score,
            head_name: graph.name(triple.head),
            tail_name: graph.name(triple.tail),
        }))
    }
}
