//! What a model's graph holds, for users who are about to write a query.

use serde::Serialize;

use super::Model;
use crate::graph::Split;
use crate::train::Summary;

/// The relations and kinds of a model.
#[derive(Clone, Debug, Serialize)]
pub struct Schema {
    /// The relations, by name.
    pub relations: Vec<RelationSchema>,
    /// The kinds, by name.
    pub kinds: Vec<KindSchema>,
    /// How the model was trained.
    pub training: Summary,
}

/// One relation.
#[derive(Clone, Debug, Serialize)]
pub struct RelationSchema {
    /// Its name.
    pub name: String,
    /// A readable second name, if it has one.
    pub alias: Option<String>,
    /// The kinds of its heads.
    pub heads: Vec<String>,
    /// The kinds of its tails.
    pub tails: Vec<String>,
    /// Its distinct edges in all splits.
    pub edges: usize,
    /// Whether it answers in both directions.
    pub symmetric: bool,
    /// The names of the head and tail of one of its edges.
    pub example: [String; 2],
}

/// One kind.
#[derive(Clone, Debug, Serialize)]
pub struct KindSchema {
    /// Its name.
    pub name: String,
    /// How many entities have it.
    pub entities: usize,
}

impl Model {
    /// The relations with their kinds and counts.
    pub fn schema(&self) -> Schema {
        let graph = &self.graph;
        let relations = graph.relations().map(|(id, relation)| {
            let kinds = |directed| graph.reached_kinds(directed).into_iter().map(String::from).collect();
            let busiest = graph.rows(id.forward()).max_by_key(|row| row.up_to(Split::EVERYTHING).len());
            let example = busiest.and_then(|row| Some([row.head, *row.up_to(Split::EVERYTHING).first()?]));
            RelationSchema {
                name: relation.name.clone(),
                alias: relation.alias.clone(),
                heads: kinds(id.backward()),
                tails: kinds(id.forward()),
                edges: relation.counts.iter().sum(),
                symmetric: relation.symmetric,
                example: example.map(|ends| ends.map(|entity| graph.name(entity).into())).unwrap_or_default(),
            }
        });
        let mut kinds: Vec<_> =
            graph.kind_names.iter().map(|name| KindSchema { name: name.clone(), entities: 0 }).collect();
        graph.kinds.iter().for_each(|&kind| kinds[kind as usize].entities += 1);
        Schema { relations: relations.collect(), kinds, training: self.summary.clone() }
    }
}
