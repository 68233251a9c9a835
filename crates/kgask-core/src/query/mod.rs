//! The query language: text → syntax → formula over the graph's entities → plan.

mod alternatives;
mod check;
mod complete;
mod formula;
mod lexer;
mod outline;
mod plan;
mod resolve;
mod syntax;
mod template;

pub use complete::complete;
pub(crate) use formula::{Atom, Formula, Other, Term, Var};
pub use outline::{Outline, Tree, outline};
pub(crate) use plan::{Distinct, Hop, NodeId, Op, Plan};
pub use resolve::{EntityLists, Query};
pub use syntax::{quote_entity, quote_relation};
pub(crate) use template::{Filling, Place, Slot, Template};

use crate::control::Error;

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
