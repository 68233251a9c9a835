//! A query's structure, for programs that show it or translate it.

use serde::Serialize;

use super::route_syntax::RouteSyntax;
use super::syntax::{self, Argument, Expression};
use super::{Language, NodeId, Op, Query};
use crate::control::{Error, Result};
use crate::graph::{Direction, Graph};

/// A query as it is written.
#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Outline {
    /// The answer variable, without its `?`.
    pub answer: String,
    /// What it must satisfy.
    pub condition: Condition,
}

/// A part of a query.
#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Condition {
    /// An edge, by the relation's own name.
    Atom {
        relation: String,
        head: Operand,
        tail: Operand,
        known: bool,
    },
    /// The variable is, or is among, the other.
    Test {
        variable: String,
        other: Operand,
    },
    And {
        parts: Vec<Condition>,
    },
    Or {
        parts: Vec<Condition>,
    },
    Not {
        part: Box<Condition>,
    },
    /// A path, or a condition on properties. Or else the whole query, if it has several columns or is in another language.
    Other {
        text: String,
    },
}

/// What stands in a relation or a comparison.
#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Operand {
    Variable {
        name: String,
    },
    /// One entity or a set, by id or name as written.
    Entities {
        texts: Vec<String>,
    },
    List {
        name: String,
    },
}

/// Reads a query's structure. Only its syntax and its relations are checked.
pub fn outline(text: &str, graph: &Graph) -> Result<Outline> {
    fn operand(argument: Argument) -> Operand {
        match argument {
            Argument::Variable(name) => Operand::Variable { name },
            Argument::Entity(text) => Operand::Entities { texts: vec![text] },
            Argument::Set(members) => Operand::Entities { texts: members.into_iter().map(|(text, _)| text).collect() },
            Argument::List(name) => Operand::List { name },
        }
    }
    fn condition(expression: Expression, text: &str, graph: &Graph) -> Result<Condition, super::Fault> {
        let each = |parts: Vec<Expression>| {
            parts.into_iter().map(|part| condition(part, text, graph)).collect::<Result<_, _>>()
        };
        Ok(match expression {
            Expression::Atom {
                route: (RouteSyntax::Relation((name, span)), _),
                arguments: [head, tail],
                condition: None,
                known,
                ..
            } => {
                let relation =
                    graph.relation(graph.find_relation(&name).map_err(super::Fault::of(&span))?).name.clone();
                Condition::Atom { relation, head: operand(head.0), tail: operand(tail.0), known }
            }
            Expression::Atom { span, .. } => Condition::Other { text: text[span].into() },
            Expression::Property { variable: (_, first), span, .. } => {
                Condition::Other { text: text[first.start..span.end].into() }
            }
            Expression::Test { variable, other } => Condition::Test { variable: variable.0, other: operand(other.0) },
            Expression::And(parts) => Condition::And { parts: each(parts)? },
            Expression::Or(parts) => Condition::Or { parts: each(parts)? },
            Expression::Not(part) => Condition::Not { part: Box::new(condition(*part, text, graph)?) },
        })
    }
    let whole = Outline { answer: String::new(), condition: Condition::Other { text: text.into() } };
    if Language::of(text) != Language::Kgask {
        return Ok(whole);
    }
    let read = syntax::parse(text, graph).and_then(|statement| match statement.only_variable().cloned() {
        Some((answer, _)) => Ok(Outline { answer, condition: condition(statement.body, text, graph)? }),
        None => Ok(whole),
    });
    read.map_err(|fault| fault.in_query(text))
}

/// A query without cycles, as steps from its entities to its answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Tree<'a> {
    Entity { id: &'a str },
    Hop { relation: &'a str, inverse: bool, source: Box<Tree<'a>> },
    And { parts: Vec<Tree<'a>> },
    Or { parts: Vec<Tree<'a>> },
    Not { part: Box<Tree<'a>> },
}

impl Query {
    /// Its tree, if it has only plain atoms that lead from single entities to the answer.
    pub fn tree<'a>(&self, graph: &'a Graph) -> Result<Tree<'a>> {
        self.check_is_ranking("a tree")?;
        self.subtree(self.plan.root, graph)
    }

    fn subtree<'a>(&self, node: NodeId, graph: &'a Graph) -> Result<Tree<'a>> {
        let each = |parts: &[NodeId]| parts.iter().map(|&part| self.subtree(part, graph)).collect::<Result<_>>();
        Ok(match self.plan.op(node) {
            Op::Hop(hop) if !hop.atom.known => Tree::Hop {
                relation: &graph.relation(hop.directed.relation).name,
                inverse: hop.directed.direction == Direction::Backward,
                source: Box::new(self.subtree(hop.source, graph)?),
            },
            Op::Set(entities) if entities.len() == 1 => Tree::Entity { id: graph.id(entities[0]) },
            Op::And(parts) => Tree::And { parts: each(parts)? },
            Op::Or(parts) => Tree::Or { parts: each(parts)? },
            Op::Not(part) => Tree::Not { part: Box::new(self.subtree(*part, graph)?) },
            _ => return Err(Error::Unsupported("the query is no tree of plain atoms from single entities".into())),
        })
    }
}
