//! What the graph holds about one entity, and its likeliest missing edges.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Extent, Side};
use crate::Result;
use crate::answering::query::{quote_entity, quote_relation};
use crate::answering::solve::{Answers, Member, Mention, Request};
use crate::graph::{Directed, Direction, EntityId};
use crate::learning::model::Model;

/// One entity with its edges.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Description {
    /// Who it is.
    pub entity: Mention,
    /// Its other names.
    pub synonyms: Vec<String>,
    /// Each relation that can have it at one end, those with most known edges first.
    pub relations: Vec<RelationAround>,
    /// What it lacks.
    pub warnings: Vec<String>,
}

/// An entity's edges of one relation, in one direction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct RelationAround {
    /// Which they are.
    #[serde(flatten)]
    pub side: Side,
    /// How many the graph holds.
    pub known_count: usize,
    /// The other ends of some of those, the most plausible first.
    pub known: Vec<Member>,
    /// The other ends of the likeliest that it lacks.
    pub predicted: Vec<Member>,
    /// The query that gives them all, with proofs and reasons.
    pub query: String,
}

impl Model {
    /// Describes the entity with this id or name.
    pub fn describe(&self, entity: &str, extent: &Extent) -> Result<Description> {
        extent.check()?;
        let graph = &self.graph;
        let entity = graph.find_entity(entity, &[])?;
        let directions: Vec<Directed> = graph.directions().filter(|own| graph.fits(entity, own.inverse())).collect();
        let request = Request {
            top: Some(extent.top),
            reasons: Some(0),
            stop: extent.stop.clone(),
            steps: extent.steps / directions.len().max(1) as u64,
            ..Request::default()
        };
        let around = |&directed: &Directed| self.around(entity, directed, &request);
        let found: Vec<(RelationAround, bool)> =
            directions.par_iter().with_max_len(1).map(around).collect::<Result<_>>()?;
        let cut = found.iter().filter(|(_, is_exact)| !is_exact);
        let warnings = cut.map(|(own, _)| format!("the work limit cut short `{}`; ask it alone", own.query)).collect();
        let mut relations: Vec<RelationAround> = found.into_iter().map(|(own, _)| own).collect();
        relations.sort_by_key(|own| std::cmp::Reverse(own.known_count));
        let synonyms = graph.labels(entity).skip(1).map(String::from).collect();
        Ok(Description { entity: Mention::new(graph, entity), synonyms, relations, warnings })
    }

    /// With whether its lists are whole.
    fn around(&self, entity: EntityId, directed: Directed, request: &Request) -> Result<(RelationAround, bool)> {
        let graph = &self.graph;
        let relation = quote_relation(&graph.relation(directed.relation).name);
        let own = quote_entity(graph.shortest_text(entity, &[directed.inverse()]));
        let query = match directed.direction {
            Direction::Forward => format!("?x : {relation}({own}, ?x)"),
            Direction::Backward => format!("?x : {relation}(?x, {own})"),
        };
        let [known, predicted] = self.ask_apart(&query, request)?;
        let (known_count, is_exact) = (known.known_count, known.exact && predicted.exact);
        let ends = |list: Answers| {
            let ends =
                list.answers.into_iter().map(|it| Member { id: it.entity.id, name: it.entity.name, score: it.score });
            ends.collect()
        };
        let side = Side::new(graph, directed);
        Ok((RelationAround { side, known_count, known: ends(known), predicted: ends(predicted), query }, is_exact))
    }
}
