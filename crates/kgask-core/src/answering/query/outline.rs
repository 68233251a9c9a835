//! A query's structure, for programs that show it or translate it.

use serde::Serialize;

use super::lexer::{Token, tokens};
use super::route_syntax::RouteSyntax;
use super::syntax::{self, Argument, Expression, Spanned};
use super::{Fault, Language, NodeId, Op, Query, Span, quote_entity, translate};
use crate::graph::{Comparison, Directed, Direction, Field, Graph, Literal};
use crate::{Error, Result};

/// A query as it is written.
#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Outline {
    /// The answer variable, without its `?`.
    pub answer: String,
    /// The other answer variables.
    pub other_answers: Vec<String>,
    /// What they must satisfy.
    pub condition: Condition,
    /// Each `$name` that stands for a list.
    pub lists: Vec<String>,
    /// Each that stands for one value, in Cypher.
    pub parameters: Vec<String>,
    /// Whether it is in Cypher or SPARQL.
    pub is_foreign: bool,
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
    /// The variable has this kind.
    Kind {
        variable: String,
        kind: String,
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
    /// A path, or a condition on properties. Or else the whole query, if it has more than variables around its
    /// conditions or is in another language.
    Other {
        text: String,
        /// Which of those it is, in words.
        form: &'static str,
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
        /// Who each of them is.
        named: Vec<Named>,
    },
    List {
        name: String,
    },
}

/// An entity that a query names.
#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Named {
    /// Its name, or else the query's text if the graph has no one such entity.
    pub name: String,
    /// Its kind, or else nothing.
    pub kind: String,
    /// The query's text with its quotes.
    pub written: String,
}

/// Reads a query's structure. Only its syntax and its relations are checked.
pub fn outline(text: &str, graph: &Graph) -> Result<Outline> {
    let whole = |form| Condition::Other { text: text.into(), form };
    let (answer, other_answers, lists, parameters) = Default::default();
    let mut outline =
        Outline { answer, other_answers, condition: whole("SPARQL"), lists, parameters, is_foreign: true };
    match Language::of(text) {
        Language::Sparql => {}
        Language::Cypher => {
            outline.condition = whole("Cypher");
            for parameter in translate::cypher_parameters(text) {
                let names = if parameter.is_list { &mut outline.lists } else { &mut outline.parameters };
                add_once(names, parameter.name);
            }
        }
        Language::Kgask => {
            outline.is_foreign = false;
            let statement = syntax::parse(text, graph).map_err(|fault| fault.in_query(text))?;
            for (token, _) in tokens(text).unwrap_or_default() {
                if let Token::List(name) = token {
                    add_once(&mut outline.lists, name);
                }
            }
            outline.condition = whole("a count, a property as a column, a heading, an order or a limit");
            if let Some(mut variables) = statement.plain_variables() {
                outline.condition =
                    Outliner { text, graph }.condition(statement.body).map_err(|fault| fault.in_query(text))?;
                outline.answer = variables.remove(0);
                outline.other_answers = variables;
            }
        }
    }
    Ok(outline)
}

fn add_once(names: &mut Vec<String>, name: String) {
    if !names.contains(&name) {
        names.push(name);
    }
}

#[derive(Clone, Copy)]
struct Outliner<'a> {
    text: &'a str,
    graph: &'a Graph,
}

impl Outliner<'_> {
    fn condition(self, expression: Expression) -> Result<Condition, Fault> {
        let each =
            |parts: Vec<Expression>| parts.into_iter().map(|part| self.condition(part)).collect::<Result<_, _>>();
        let other = |span: Span, form| Condition::Other { text: self.text[span].into(), form };
        Ok(match expression {
            Expression::Atom {
                route: (RouteSyntax::Relation((name, span)), _),
                arguments: [(head, _), (tail, _)],
                condition: None,
                known,
                ..
            } => {
                let id = self.graph.find_relation(&name).map_err(Fault::of(&span))?;
                let (head, tail) = (self.operand(head, &[id.backward()]), self.operand(tail, &[id.forward()]));
                Condition::Atom { relation: self.graph.relation(id).name.clone(), head, tail, known }
            }
            Expression::Atom { condition: None, span, .. } => other(span, "a path"),
            Expression::Atom { span, .. } => other(span, "a condition on an edge's properties"),
            Expression::Property { variable: (variable, first), property, span, .. } => {
                match self.kind(&property, &span) {
                    Some(kind) => Condition::Kind { variable, kind },
                    None => other(first.start..span.end, "a condition on a property"),
                }
            }
            Expression::Test { variable: (variable, _), other: (other, _) } => {
                Condition::Test { variable, other: self.operand(other, &[]) }
            }
            Expression::And(parts) => Condition::And { parts: each(parts)? },
            Expression::Or(parts) => Condition::Or { parts: each(parts)? },
            Expression::Not(part) => Condition::Not { part: Box::new(self.condition(*part)?) },
        })
    }

    /// The kind, if the property is an entity's kind and the comparison asks for just one.
    fn kind(self, (property, _): &Spanned<String>, comparison: &Span) -> Option<String> {
        let (comparison, _) = Comparison::at_start_of(&self.text[comparison.clone()]).ok()??;
        let (Ok(Field::Kind), Comparison::Equal(Literal::Text(kind))) = (self.graph.find_field(property), comparison)
        else {
            return None;
        };
        Some(self.graph.kind_names[self.graph.find_kind(&kind).ok()?].clone())
    }

    fn operand(self, argument: Argument, ends: &[Directed]) -> Operand {
        let texts = match argument {
            Argument::Variable(name) => return Operand::Variable { name },
            Argument::List(name) => return Operand::List { name },
            Argument::Entity(text) => vec![text],
            Argument::Set(members) => members.into_iter().map(|(text, _)| text).collect(),
        };
        let mut named = Vec::new();
        for text in &texts {
            let entity = self.graph.match_entity(text, ends).ok().flatten();
            let (name, kind) = entity.map_or((&text[..], ""), |it| (self.graph.name(it), self.graph.kind(it)));
            named.push(Named { name: name.into(), kind: kind.into(), written: quote_entity(text) });
        }
        Operand::Entities { texts, named }
    }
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
