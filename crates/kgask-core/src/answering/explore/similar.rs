//! The entities whose vectors are nearest to one's, and the edges that they share with it.

use serde::{Deserialize, Serialize};

use super::{Extent, Side};
use crate::Result;
use crate::answering::solve::{Mention, Scored, best};
use crate::graph::{EntityId, Graph, Split, ascending};
use crate::learning::model::Model;

/// The shared neighbours that are named for each relation.
const NAMED: usize = 3;

/// An entity and its nearest of the same kind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Similar {
    /// The one that was asked about.
    pub entity: Mention,
    /// Nearest first.
    pub similar: Vec<Alike>,
}

/// An entity that is near another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Alike {
    /// Who it is.
    #[serde(flatten)]
    pub entity: Mention,
    /// The cosine of the angle between their vectors: 1 for the same direction, and 0 for none in common.
    pub cosine: f32,
    /// By relation, the greatest Jaccard index first.
    pub shared: Vec<Shared>,
}

/// The neighbours that two entities both have by one relation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Shared {
    /// By which.
    #[serde(flatten)]
    pub side: Side,
    /// How many both have.
    pub count: usize,
    /// How many either has.
    pub of: usize,
    /// The names of a few: those that fewest others have too.
    pub names: Vec<String>,
}

impl Model {
    /// The nearest of the same kind to the entity with this id or name.
    pub fn similar(&self, entity: &str, extent: &Extent) -> Result<Similar> {
        extent.check()?;
        let (graph, embedding) = (&self.graph, self.embedding());
        let entity = graph.find_entity(entity, &[])?;
        let peers = graph.members(graph.kinds[entity.index()] as usize);
        let cosines = peers.iter().zip(embedding.cosines(&embedding.entity(entity), peers));
        let others = cosines.filter(|(peer, _)| **peer != entity).map(|(&entity, score)| Scored { entity, score });
        let mut similar = Vec::new();
        for Scored { entity: other, score } in best(others.collect(), extent.top, Scored::best_first) {
            extent.stop.check()?;
            similar.push(Alike {
                entity: Mention::new(graph, other),
                cosine: score.min(1.0),
                shared: shared(graph, entity, other),
            });
        }
        Ok(Similar { entity: Mention::new(graph, entity), similar })
    }
}

fn shared(graph: &Graph, first: EntityId, second: EntityId) -> Vec<Shared> {
    let mut all = Vec::new();
    for directed in graph.directions() {
        let [first, second] = [first, second].map(|entity| graph.tails(directed, entity, Split::EVERYTHING));
        if first.is_empty() || second.is_empty() {
            continue;
        }
        let sorted = ascending(first.to_vec());
        let common = second.iter().filter(|neighbour| sorted.binary_search(neighbour).is_ok());
        let common: Vec<_> =
            common.map(|&it| (graph.tails(directed.inverse(), it, Split::EVERYTHING).len(), it)).collect();
        let count = common.len();
        if count > 0 {
            let names = best(common, NAMED, Ord::cmp).into_iter().map(|(_, rare)| graph.name(rare).into()).collect();
            all.push(Shared { side: Side::new(graph, directed), count, of: first.len() + second.len() - count, names });
        }
    }
    all.sort_by(|a, b| (b.count * a.of).cmp(&(a.count * b.of)));
    all
}
