//! Questions that need no query: what an entity is, what is like it, and how two are connected.

mod connect;
mod describe;
mod similar;

pub use connect::{Connection, PathGroup};
pub use describe::{Description, RelationAround};
use serde::{Deserialize, Serialize};
pub use similar::{Alike, Shared, Similar};

use crate::base::limits;
use crate::base::setting::Setting;
use crate::base::stop::Stop;
use crate::graph::{Directed, Direction, Graph};
use crate::{Error, Result};

/// How much to give.
#[derive(Clone, Debug)]
pub struct Extent {
    /// The entries of each list.
    pub top: usize,
    /// Ends the work when it is raised.
    pub stop: Stop,
    /// The work that it may take.
    pub steps: u64,
}

impl Extent {
    /// The usual `top` of a description, which has two lists for each relation.
    pub const USUAL_IN_DESCRIPTION: usize = 5;
    /// The usual `top` elsewhere.
    pub const USUAL: usize = 10;

    /// With the usual limit on work.
    pub fn new(top: usize, stop: Stop) -> Self {
        Self { top, stop, steps: limits::QUERY_STEPS }
    }

    fn check(&self) -> Result<()> {
        if self.top == 0 { Err(Error::setting(Setting::Top, "it must be at least 1")) } else { Ok(()) }
    }
}

/// A relation as seen from one entity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Side {
    /// The relation's name.
    pub relation: String,
    /// Its readable second name, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alias: Option<String>,
    /// Whether the entity is the head. It always is for a symmetric relation.
    pub outgoing: bool,
    /// The kinds at the other end.
    pub kinds: Vec<String>,
}

impl Side {
    fn new(graph: &Graph, directed: Directed) -> Self {
        let relation = graph.relation(directed.relation);
        Self {
            relation: relation.name.clone(),
            alias: relation.alias.clone(),
            outgoing: directed.direction == Direction::Forward,
            kinds: graph.reached_kinds(directed),
        }
    }
}

/// As in `-binds-> Gene`.
impl std::fmt::Display for Side {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (verb, kinds) = (self.alias.as_ref().unwrap_or(&self.relation), self.kinds.join("|"));
        if self.outgoing { write!(out, "-{verb}-> {kinds}") } else { write!(out, "<-{verb}- {kinds}") }
    }
}
