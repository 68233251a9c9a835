//! The kinds, relations and names that questions are built from, each with the text that a query has for it.

use schemars::JsonSchema;
use serde::Serialize;

use super::Viewer;
use crate::answering::query::{kind_test, quote_entity, quote_relation, variable_for};
use crate::base::words::counted;
use crate::graph::{Directed, Direction, Match};

/// What a graph has.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Vocabulary {
    kinds: Vec<KindView>,
    relations: Vec<RelationView>,
}

/// One kind.
#[derive(Clone, Debug, Serialize, JsonSchema)]
struct KindView {
    name: String,
    caption: String,
    entities: usize,
    /// A name for a variable of this kind.
    variable: String,
    /// What follows a variable to hold it to this kind.
    test: String,
}

/// One relation.
#[derive(Clone, Debug, Serialize, JsonSchema)]
struct RelationView {
    name: String,
    caption: String,
    /// As a query has it.
    written: String,
    edges: usize,
    symmetric: bool,
    head: EndView,
    tail: EndView,
}

/// The heads of a relation, or its tails.
#[derive(Clone, Debug, Serialize, JsonSchema)]
struct EndView {
    /// Their usual kinds.
    kinds: Vec<String>,
    /// The same with the kinds of which only a few strays stand there.
    all_kinds: Vec<String>,
    caption: String,
    /// The relation as seen from this end.
    way: String,
}

/// An entity that a question can name.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct NameView {
    id: String,
    name: String,
    /// Empty if the graph lacks it.
    kind: String,
    /// What tells it from others with a like name.
    note: String,
    /// Its name, or its id if the name is shared.
    text: String,
    /// The same text, quoted for a query.
    written: String,
}

impl Viewer<'_> {
    /// The graph's kinds and relations.
    pub fn vocabulary(self) -> Vocabulary {
        let graph = self.0;
        let kinds = graph.kind_sizes().map(|(name, entities)| KindView {
            caption: graph.kind_caption(&name).into(),
            entities,
            variable: variable_for(&name),
            test: kind_test(graph, &name),
            name,
        });
        let relations = graph.relations().map(|(id, relation)| RelationView {
            name: relation.name.clone(),
            caption: graph.caption(id).into(),
            written: quote_relation(&relation.name),
            edges: relation.edges(),
            symmetric: relation.symmetric,
            head: self.end(id.backward()),
            tail: self.end(id.forward()),
        });
        Vocabulary { kinds: kinds.collect(), relations: relations.collect() }
    }

    fn end(self, leading_here: Directed) -> EndView {
        let graph = self.0;
        let (relation, kinds) = (&graph.relation(leading_here.relation).name, graph.reached_kinds(leading_here));
        let is_head = leading_here.direction == Direction::Backward;
        EndView {
            all_kinds: graph
                .kinds_at(leading_here)
                .iter()
                .map(|&kind| graph.kind_names[kind as usize].clone())
                .collect(),
            caption: graph.kinds_caption(&kinds),
            way: self.way(relation, is_head, &graph.reached_kinds(leading_here.inverse())),
            kinds,
        }
    }

    /// An entity that a search found.
    pub fn name(self, Match { id, name, kind, degree, matched, in_query }: Match) -> NameView {
        let mut notes = vec![self.0.kind_caption(&kind).to_owned(), counted(degree, "edge")];
        if in_query != name && matched != id {
            notes.insert(0, id.clone());
        }
        if matched.to_lowercase() != name.to_lowercase() {
            notes.insert(0, matched);
        }
        NameView { id, name, kind, note: notes.join(" · "), written: quote_entity(&in_query), text: in_query }
    }

    /// An entity that only an assumed edge has.
    pub fn new_name(self, text: &str) -> NameView {
        let (id, name, note) = (text.into(), text.into(), "new: the graph lacks it".into());
        NameView { id, name, kind: String::new(), note, text: text.into(), written: quote_entity(text) }
    }
}
