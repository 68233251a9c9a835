//! The query language: text → syntax → formula over the graph's entities → plan.

mod check;
mod complete;
mod formula;
mod lexer;
mod plan;
mod resolve;
mod syntax;

pub use complete::complete;
pub(crate) use formula::{Formula, Other, Term, Var};
pub(crate) use plan::{Hop, NodeId, Op, Plan};
pub use resolve::{EntityLists, Query};
pub use syntax::{quote_entity, quote_relation};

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

    fn in_query(self, query: &str) -> Error {
        Error::Query { query: query.into(), span: self.span, cause: self.cause }
    }
}
