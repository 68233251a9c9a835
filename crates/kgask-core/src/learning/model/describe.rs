//! What a model's graph holds, for users who are about to write a query.

use serde::Serialize;

use super::Model;
use crate::graph::{Property, Split};
use crate::learning::paths::PathTerm;
use crate::learning::train::Summary;

/// The relations and kinds of a model.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Schema {
    /// The relations, by name.
    pub relations: Vec<RelationSchema>,
    /// The kinds, by name.
    pub kinds: Vec<KindSchema>,
    /// What known edges can have besides their ends, by name.
    pub edge_properties: Vec<Property>,
    /// What entities can have besides their names and kinds, by name.
    pub entity_properties: Vec<Property>,
    /// How the model was trained.
    pub training: Summary,
}

/// One relation.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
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
    /// Whether it leads from a term to a broader one, by its name or by declaration.
    pub hierarchy: bool,
    /// Whether it is predicted from an entity to itself.
    pub self_loops: bool,
    /// The names of the head and tail of one of its edges.
    pub example: [String; 2],
    /// The types of path that raise its predictions, the weightiest first.
    pub paths: Vec<PathSchema>,
}

/// One type of path.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct PathSchema {
    /// Its kinds and relations, from an edge's head to its tail.
    pub pattern: String,
    /// Paths of this type add weight · ln(1 + strength / unit) to an edge's logit.
    pub weight: f32,
    /// In proportion to the strength that such paths usually have for an edge of the graph.
    pub unit: f32,
}

/// One kind.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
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
            let busiest = graph.rows(id.forward()).max_by_key(|row| row.up_to(Split::EVERYTHING).len());
            let example = busiest.and_then(|row| Some([row.head, *row.up_to(Split::EVERYTHING).first()?]));
            let terms = self.fits.get(id.index()).into_iter().flat_map(|fit| &fit.stack.paths);
            let describe = |term: &PathTerm| PathSchema {
                pattern: term.path_type.pattern(graph, id),
                weight: term.weight,
                unit: term.unit,
            };
            RelationSchema {
                paths: terms.filter(|term| term.weight > 0.0).map(describe).collect(),
                name: relation.name.clone(),
                alias: relation.alias.clone(),
                heads: graph.reached_kinds(id.backward()),
                tails: graph.reached_kinds(id.forward()),
                edges: relation.edges(),
                symmetric: relation.symmetric,
                hierarchy: relation.is_hierarchy(),
                self_loops: relation.self_loops,
                example: example.map(|ends| ends.map(|entity| graph.name(entity).into())).unwrap_or_default(),
            }
        });
        let kinds = graph.kind_sizes().map(|(name, entities)| KindSchema { name, entities }).collect();
        Schema {
            relations: relations.collect(),
            kinds,
            edge_properties: graph.edge_properties.columns().cloned().collect(),
            entity_properties: graph.entity_properties.columns().cloned().collect(),
            training: self.summary.clone(),
        }
    }
}
