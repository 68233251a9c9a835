//! The nodes and edges of one `MATCH`.

use std::collections::BTreeMap;

use open_cypher::Span;
use open_cypher::ast::{
    Expr, ExprKind, LabelExpression, LabelExpressionKind, NodePattern, PathFactorKind, Pattern, PatternPart,
    Quantifier, QuantifierKind, RelationshipDirection, RelationshipPattern,
};

use super::super::compare::{Predicate, Value};
use super::super::logic::{End, Logic};
use super::{Outcome, Translator, fault, uniqueness, unsupported};
use crate::answering::query::route_syntax::quote_in_route;
use crate::graph::{Directed, Direction, Graph, Literal, RelationId, plain_spelling};

/// What a name of the query stands for.
#[derive(Clone)]
pub(super) enum Meaning {
    Node(String),
    /// Its own variable only marks the conditions on its properties.
    Edge {
        variable: String,
        ends: [String; 2],
    },
    /// The nodes of a path, or the ends of an edge of variable length.
    Path(Vec<String>),
}

/// What the clauses so far have said.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub meanings: Vec<(String, Meaning)>,
    /// The variables that some names must get.
    pub reserved: Vec<(String, String)>,
    /// The variable of each node, named or not.
    pub nodes: Vec<String>,
    /// For some of those, the ascending kinds that they can have.
    pub kinds: BTreeMap<String, Vec<u32>>,
    /// Whether the same nodes can match in several ways.
    pub has_choice_of_edges: bool,
}

#[derive(Clone)]
pub(super) struct Edge {
    pub variable: String,
    pub ends: [String; 2],
    /// Any of these leads from the first end to the second.
    pub steps: Vec<Directed>,
    /// As in `{1,3}`, unless it is a single edge.
    pub length: Option<String>,
    pub conditions: Vec<Logic>,
    pub span: Span,
}

/// One `MATCH` in the making.
#[derive(Default)]
struct Matching<'q> {
    edges: Vec<Edge>,
    conditions: Vec<Logic>,
    /// Those that stand inside the pattern, and may mention its later names.
    filters: Vec<&'q Expr>,
}

impl Scope {
    pub fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.meanings.iter().find(|(own, _)| own == name).map(|(_, meaning)| meaning)
    }

    pub fn may_be(&self, node: &str, kinds: &[u32]) -> bool {
        self.kinds.get(node).is_none_or(|own| own.iter().any(|kind| kinds.contains(kind)))
    }

    fn narrow(&mut self, node: &str, mut kinds: Vec<u32>) {
        kinds.sort_unstable();
        self.kinds.entry(node.into()).and_modify(|own| own.retain(|kind| kinds.contains(kind))).or_insert(kinds);
    }
}

impl Edge {
    pub fn logic(&self, graph: &Graph) -> Logic {
        let (mut ends, mut steps) = (self.ends.clone().map(End::Variable), self.steps.clone());
        if steps.iter().all(|step| step.direction == Direction::Backward) {
            ends.reverse();
            steps.iter_mut().for_each(|step| *step = step.inverse());
        }
        let written = |step: &Directed| {
            let name = quote_in_route(&graph.relation(step.relation).name);
            if step.direction == Direction::Backward { format!("^{name}") } else { name }
        };
        let choice = steps.iter().map(written).collect::<Vec<_>>().join("|");
        let route = match &self.length {
            Some(length) if steps.len() > 1 => format!("[{choice}]{length}"),
            length => choice + length.as_deref().unwrap_or_default(),
        };
        let condition = (!self.conditions.is_empty()).then(|| Logic::all(self.conditions.clone()).of_an_edge());
        Logic::Edge { route, ends, condition }
    }
}

impl Translator<'_> {
    pub(super) fn matching(&mut self, pattern: &Pattern, filter: Option<&Expr>) -> Outcome<Logic> {
        let (mut own, earlier_nodes) = (Matching::default(), self.scope.nodes.len());
        for part in &pattern.parts {
            self.path(part, &mut own)?;
        }
        self.narrow(&mut own.edges);
        for filter in own.filters.iter().copied().chain(filter) {
            own.conditions.push(self.condition(filter, true)?);
        }
        let (mut parts, span) = (Vec::new(), filter.map_or(pattern.span, |filter| filter.span));
        for condition in Logic::all(own.conditions).conjuncts() {
            match own.edges.iter_mut().find(|edge| condition.is_only_about(&edge.variable)) {
                Some(edge) => edge.conditions.push(condition),
                None if self.scope.meanings.iter().any(
                    |(_, meaning)| matches!(meaning, Meaning::Edge { variable, .. } if condition.tests(variable)),
                ) =>
                {
                    return unsupported(
                        span,
                        "a condition on an edge that is in another MATCH, or that OR joins to something else,",
                    );
                }
                None => parts.push(condition),
            }
        }
        for node in &self.scope.nodes[earlier_nodes..] {
            if !self.scope.kinds.contains_key(node) && !own.edges.iter().any(|edge| edge.ends.contains(node)) {
                parts.push(self.source.anything(node));
            }
        }
        self.scope.has_choice_of_edges |= own.edges.iter().any(|edge| edge.steps.len() > 1 || edge.length.is_some());
        let edges = uniqueness::all_different(&own.edges, self.source.graph, &self.scope)?;
        Ok(Logic::all([edges].into_iter().chain(parts)))
    }

    /// Drops the steps that the labels rule out, and notes the kinds that the rest allow.
    fn narrow(&mut self, edges: &mut [Edge]) {
        let graph = self.source.graph;
        for edge in edges.iter_mut().filter(|edge| edge.length.is_none()) {
            let kinds = |step: Directed, at: usize| graph.kinds_at(if at == 0 { step.inverse() } else { step });
            let is_possible = |step: &Directed| (0..2).all(|at| self.scope.may_be(&edge.ends[at], kinds(*step, at)));
            if edge.steps.iter().any(is_possible) {
                edge.steps = edge.steps.iter().copied().filter(is_possible).collect();
            }
            for (at, end) in edge.ends.iter().enumerate() {
                self.scope.narrow(end, edge.steps.iter().flat_map(|&step| kinds(step, at)).copied().collect());
            }
        }
    }

    fn path<'q>(&mut self, part: &'q PatternPart, own: &mut Matching<'q>) -> Outcome<()> {
        if let Some(selector) = &part.kind.selector {
            return unsupported(selector.span, "a path selector, such as SHORTEST,");
        }
        let (mut nodes, mut pending) = (Vec::<String>::new(), None);
        for factor in &part.kind.path.kind.factors {
            match (&factor.kind, pending.take()) {
                (PathFactorKind::Node(node), None) if nodes.is_empty() => nodes.push(self.node(node, own)?),
                (PathFactorKind::Node(node), Some((edge, span))) => {
                    let ends = [nodes[nodes.len() - 1].clone(), self.node(node, own)?];
                    nodes.push(ends[1].clone());
                    self.edge(edge, ends, span, own)?;
                }
                (PathFactorKind::Relationship(edge), None) if !nodes.is_empty() => pending = Some((edge, factor.span)),
                (PathFactorKind::LegacyShortest { .. }, _) => return unsupported(factor.span, "shortestPath"),
                _ => return unsupported(factor.span, "a pattern that is no chain of nodes and edges"),
            }
        }
        if let Some((_, span)) = pending {
            return unsupported(span, "a pattern that ends with an edge");
        }
        self.scope
            .meanings
            .extend(part.kind.binding.as_ref().map(|name| (name.kind.text.clone(), Meaning::Path(nodes))));
        Ok(())
    }

    fn node<'q>(&mut self, node: &'q NodePattern, own: &mut Matching<'q>) -> Outcome<String> {
        let name = node.variable.as_ref().map(|name| &name.kind.text);
        let variable = match (name.and_then(|name| self.scope.meaning(name)), &node.variable) {
            (Some(Meaning::Node(variable)), _) => variable.clone(),
            (Some(_), Some(name)) => return fault(name.span, format!("{} is no node", name.kind.text)),
            _ => {
                let reserved =
                    self.scope.reserved.iter().find(|(own, _)| Some(own) == name).map(|(_, variable)| variable.clone());
                let variable = reserved.unwrap_or_else(|| self.names.fresh(name.map_or("node", String::as_str)));
                self.scope.meanings.extend(name.map(|name| (name.clone(), Meaning::Node(variable.clone()))));
                self.scope.nodes.push(variable.clone());
                variable
            }
        };
        if let Some(labels) = &node.labels {
            let kinds = self.kinds(labels)?;
            own.conditions.push(self.is_of_kinds(&variable, &kinds));
            self.scope.narrow(&variable, kinds);
        }
        let value = |key: &str| self.source.value_of_entity(&variable, key);
        own.conditions.push(self.property_map(node.properties.as_deref(), value)?);
        own.filters.extend(node.where_clause.as_deref());
        Ok(variable)
    }

    pub(super) fn kinds(&self, labels: &LabelExpression) -> Outcome<Vec<u32>> {
        let graph = self.source.graph;
        let find = |name: &str| graph.find_kind(name).map(|kind| kind as u32);
        chosen(labels, graph.kind_names.len() as u32, &find)
    }

    pub(super) fn is_of_kinds(&self, variable: &str, kinds: &[u32]) -> Logic {
        let names = kinds.iter().map(|&kind| Literal::Text(self.source.graph.kind_names[kind as usize].clone()));
        let kind = self.source.value_of_entity(variable, &self.source.built_in("kind"));
        kind.meets(Predicate::OneOf(names.collect()), true).expect("its case is not changed")
    }

    fn property_map(&self, map: Option<&Expr>, value: impl Fn(&str) -> Value) -> Outcome<Logic> {
        let Some(map) = map else { return Ok(Logic::TRUE) };
        let ExprKind::Map(entries) = &map.kind else {
            return unsupported(map.span, "a parameter as a map of properties");
        };
        let equal = entries.iter().map(|entry| self.equals(&value(&entry.key.kind.text), &entry.value, true));
        Ok(Logic::all(equal.collect::<Outcome<Vec<_>>>()?))
    }

    fn edge<'q>(
        &mut self,
        edge: &'q RelationshipPattern,
        ends: [String; 2],
        span: Span,
        own: &mut Matching<'q>,
    ) -> Outcome<()> {
        let graph = self.source.graph;
        let (find, all) = (|name: &str| find_type(graph, name).map(|id| id.0), graph.relations().len() as u32);
        let relations =
            edge.labels.as_ref().map_or_else(|| Ok((0..all).collect()), |types| chosen(types, all, &find))?;
        let mut steps = Vec::new();
        for relation in relations.into_iter().map(RelationId) {
            steps.extend((edge.direction.kind != RelationshipDirection::Left).then(|| relation.forward()));
            steps.extend(
                (edge.direction.kind != RelationshipDirection::Right).then(|| graph.canonical(relation.backward())),
            );
        }
        steps.dedup();
        if steps.is_empty() {
            return fault(span, "no relation is of all of these types");
        }
        let length = match (&edge.legacy_quantifier, &edge.graph_quantifier) {
            (Some(_), Some(second)) => return unsupported(second.span, "a second length"),
            (Some(legacy), None) => length(legacy, 1)?,
            (None, Some(newer)) => length(newer, 0)?,
            (None, None) => None,
        };
        let variable = self.names.fresh("edge");
        if let Some(name) = &edge.variable {
            if self.scope.meaning(&name.kind.text).is_some() {
                return unsupported(name.span, "naming an edge a second time");
            }
            let meaning = match length {
                Some(_) => Meaning::Path(ends.to_vec()),
                None => Meaning::Edge { variable: variable.clone(), ends: ends.clone() },
            };
            self.scope.meanings.push((name.kind.text.clone(), meaning));
        }
        own.conditions.push(self.property_map(edge.properties.as_deref(), |key| value_of_edge(&variable, key))?);
        own.filters.extend(edge.where_clause.as_deref());
        own.edges.push(Edge { variable, ends, steps, length, conditions: Vec::new(), span });
        Ok(())
    }
}

pub(super) fn value_of_edge(variable: &str, property: &str) -> Value {
    Value { variable: variable.into(), property: property.into(), case: None, is_always_present: false }
}

/// `usual_least` is the fewest edges where none is written. `None` stands for exactly one edge.
fn length(quantifier: &Quantifier, usual_least: usize) -> Outcome<Option<String>> {
    let length = match &quantifier.kind {
        QuantifierKind::ZeroOrMore => format!("{{{usual_least},}}"),
        QuantifierKind::OneOrMore => "{1,}".into(),
        QuantifierKind::Optional => "{0,1}".into(),
        QuantifierKind::Fixed(count) => format!("{{{count},{count}}}"),
        QuantifierKind::Range { lower, upper } => {
            format!(
                "{{{},{}}}",
                lower.clone().unwrap_or_else(|| usual_least.to_string()),
                upper.as_deref().unwrap_or_default()
            )
        }
        _ => return unsupported(quantifier.span, "this length"),
    };
    Ok((length != "{1,1}").then_some(length))
}

/// Neo4j's graphs spell types their own way: `ASSOCIATED_WITH`, or the alias and the name together, as in `BINDS_CbG`.
fn find_type(graph: &Graph, name: &str) -> crate::Result<RelationId> {
    if let Some(id) = graph.match_relation(name) {
        return Ok(id);
    }
    let wanted = plain_spelling(name);
    let mut alike = graph.relations().filter(|(_, relation)| {
        let (own, alias) = (plain_spelling(&relation.name), plain_spelling(relation.short_name()));
        wanted == own || wanted == alias || wanted == alias + &own
    });
    match (alike.next(), alike.next()) {
        (Some((only, _)), None) => Ok(only),
        _ => graph.find_relation(name),
    }
}

/// The ascending numbers, below `all`, of the kinds or relations for which the expression holds.
fn chosen(labels: &LabelExpression, all: u32, find: &impl Fn(&str) -> crate::Result<u32>) -> Outcome<Vec<u32>> {
    let each =
        |parts: &[LabelExpression]| parts.iter().map(|part| chosen(part, all, find)).collect::<Outcome<Vec<_>>>();
    let those = |holds: &dyn Fn(&u32) -> bool| (0..all).filter(holds).collect();
    Ok(match &labels.kind {
        LabelExpressionKind::Name(name) => {
            vec![find(&name.kind.text).or_else(|error| fault(name.span, error.to_string()))?]
        }
        LabelExpressionKind::Wildcard => (0..all).collect(),
        LabelExpressionKind::Parenthesized(inner) => chosen(inner, all, find)?,
        LabelExpressionKind::Not(inner) => {
            let inner = chosen(inner, all, find)?;
            those(&|own| inner.binary_search(own).is_err())
        }
        LabelExpressionKind::And(parts) => {
            let parts = each(parts)?;
            those(&|own| parts.iter().all(|part| part.binary_search(own).is_ok()))
        }
        LabelExpressionKind::Or(parts) => {
            let parts = each(parts)?;
            those(&|own| parts.iter().any(|part| part.binary_search(own).is_ok()))
        }
        _ => return unsupported(labels.span, "this label"),
    })
}
