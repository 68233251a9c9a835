//! One entity with what is like it, and the connection between two.

use schemars::JsonSchema;
use serde::Serialize;

use super::answers::MemberView;
use super::proof::{EdgeView, ReasonView};
use super::{EntityView, SubjectView, Viewer, capitalised};
use crate::answering::explore::{Alike, Connection, Description, RelationAround, Side, Similar};
use crate::base::words::{counted, grouped};
use crate::output::present::explored::{show_overlap, show_path_count};

/// One entity.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct DescriptionView {
    subject: SubjectView,
    synonyms: Vec<String>,
    relations: Vec<AroundView>,
    similar: Vec<AlikeView>,
    warnings: Vec<String>,
}

/// Its edges of one relation, in one direction.
#[derive(Clone, Debug, Serialize, JsonSchema)]
struct AroundView {
    way: String,
    /// How many the graph holds.
    count: String,
    known: Vec<MemberView>,
    /// Whether the graph holds more than those.
    has_more: bool,
    predicted: Vec<MemberView>,
    /// The query that gives all of these edges.
    query: String,
}

/// An entity that is like another.
#[derive(Clone, Debug, Serialize, JsonSchema)]
struct AlikeView {
    entity: EntityView,
    cosine: String,
    /// For each relation, the neighbours that both have.
    shared: Vec<String>,
}

/// What joins two entities.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ConnectionView {
    start: EntityView,
    end: EntityView,
    /// The edges between the two.
    edges: Vec<EdgeView>,
    /// How many longer paths there are.
    summary: String,
    /// The strongest types of those.
    types: Vec<ReasonView>,
    /// Whether there are more types.
    has_more: bool,
    warnings: Vec<String>,
}

impl Viewer<'_> {
    /// The view of an entity, and of those that are most like it.
    pub fn description(self, description: Description, similar: &Similar) -> DescriptionView {
        let around = |own: RelationAround| AroundView {
            way: self.side(&own.side),
            count: if own.known_count == 0 {
                "none known".into()
            } else {
                format!("{} known", grouped(own.known_count))
            },
            known: own.known.iter().map(MemberView::from).collect(),
            has_more: own.known_count > own.known.len(),
            predicted: own.predicted.iter().map(MemberView::from).collect(),
            query: own.query,
        };
        let alike = |own: &Alike| AlikeView {
            entity: self.entity(&own.entity),
            cosine: format!("{:.3}", own.cosine),
            shared: own.shared.iter().map(|it| format!("{}: {}", self.side(&it.side), show_overlap(it))).collect(),
        };
        DescriptionView {
            subject: self.subject(&description.entity),
            synonyms: description.synonyms,
            relations: description.relations.into_iter().map(around).collect(),
            similar: similar.similar.iter().map(alike).collect(),
            warnings: description.warnings,
        }
    }

    fn side(self, side: &Side) -> String {
        self.way(&side.relation, side.outgoing, &side.kinds)
    }

    /// The view of the paths between two entities.
    pub fn connection(self, connection: &Connection) -> ConnectionView {
        let mut types = Vec::new();
        for own in &connection.types {
            let words = own.clause.as_deref().map_or_else(|| own.pattern.clone(), capitalised);
            types.push(ReasonView {
                claim: format!("{words} ({}, strength {:.1e})", counted(own.count, "path"), own.strength),
                has_weight: true,
                paths: own.paths.iter().map(|path| self.path(&connection.start, path)).collect(),
            });
        }
        ConnectionView {
            start: self.entity(&connection.start),
            end: self.entity(&connection.end),
            edges: connection.edges.iter().map(|edge| self.edge(edge)).collect(),
            summary: show_path_count(connection),
            has_more: connection.type_count > types.len(),
            types,
            warnings: connection.warnings.clone(),
        }
    }
}
