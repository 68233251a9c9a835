//! The query language: text → syntax → formula over the graph's entities → plan. Cypher and SPARQL are first
//! translated into its text.

mod alternatives;
mod check;
mod checked;
mod complete;
mod formula;
mod head;
mod hierarchy;
mod lexer;
mod outline;
mod pin;
mod plan;
mod resolve;
mod route;
mod route_syntax;
mod syntax;
mod template;
mod translate;
mod writing;

pub(crate) use checked::Listing;
pub use checked::{EntityLists, Query};
pub use complete::{complete, rest_of_word};
pub(crate) use formula::{Atom, Formula, Other, Term, Var, Via};
pub use head::Column;
pub(crate) use head::{Head, Output};
pub use outline::{Outline, Tree, outline};
pub(crate) use plan::{Distinct, Hop, NodeId, Op, Plan, Purpose, Walk};
pub(crate) use route::{Automaton, Lengths, Route};
pub use syntax::{quote_entity, quote_relation};
pub(crate) use template::{Filling, Place, Slot, Template};
pub use translate::{Language, Parameters, translate};
pub use writing::{kind_test, variable_for, with_condition};

use crate::Error;

type Span = std::ops::Range<usize>;

/// A fault at some bytes of a query.
struct Fault {
    span: Span,
    cause: String,
}

impl Fault {
    fn at<T>(span: &Span, cause: impl Into<String>) -> Result<T, Self> {
        Err(Self { span: span.clone(), cause: cause.into() })
    }

    /// For `map_err`.
    fn of(span: &Span) -> impl FnOnce(Error) -> Self {
        move |error| Self { span: span.clone(), cause: error.to_string() }
    }

    fn in_query(self, query: &str) -> Error {
        Error::Query { query: query.into(), span: self.span, cause: self.cause }
    }
}
