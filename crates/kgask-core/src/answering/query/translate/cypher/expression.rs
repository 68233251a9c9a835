//! What follows `WHERE`. A condition can be true, false or null, so each is translated for the verdict that is wanted.

use open_cypher::ast::{
    BinaryOperator, Expr, ExprKind, FunctionInvocation, IsPredicate, LiteralKind, Name, ParameterName, QueryKind,
    SubqueryExpressionKind, UnaryOperator,
};
use serde_json::Value as Json;

use super::super::compare::{Case, Order, Part, Predicate, Value};
use super::super::logic::{End, Logic};
use super::pattern::{Meaning, value_of_edge};
use super::{Outcome, Translator, fault, unsupported};
use crate::base::setting::Setting;
use crate::graph::{Field, Literal};

/// One side of a comparison.
pub(super) enum Operand {
    Node(String),
    Value(Value),
    Constant(Json),
}

/// In lower case.
pub(super) fn name_of(function: &FunctionInvocation) -> String {
    function.name.parts.iter().map(|part| part.kind.text.to_lowercase()).collect::<Vec<_>>().join(".")
}

fn case_of(function: &FunctionInvocation) -> Option<Case> {
    match &name_of(function)[..] {
        "tolower" | "lower" => Some(Case::Lower),
        "toupper" | "upper" => Some(Case::Upper),
        _ => None,
    }
}

/// `None` for null.
fn literal(constant: &Json, expression: &Expr) -> Outcome<Option<Literal>> {
    Ok(match constant {
        Json::Null => None,
        Json::Bool(flag) => Some(Literal::Flag(*flag)),
        Json::Number(number) => number.as_f64().map(Literal::Number),
        Json::String(text) => Some(Literal::Text(text.clone())),
        _ => return unsupported(expression.span, "a list or a map where one value is compared"),
    })
}

fn meets(value: &Value, predicate: Predicate, holds: bool, expression: &Expr) -> Outcome<Logic> {
    value.meets(predicate, holds).or_else(|construct| unsupported(expression.span, construct))
}

fn verdict(logic: Logic, holds: bool) -> Logic {
    if holds { logic } else { logic.negated() }
}

impl Translator<'_> {
    /// The condition that the expression is true, or else that it is false.
    pub(super) fn condition(&mut self, expression: &Expr, holds: bool) -> Outcome<Logic> {
        match &expression.kind {
            ExprKind::Parenthesized(inner) => self.condition(inner, holds),
            ExprKind::Unary { operator, operand } if operator.kind == UnaryOperator::Not => {
                self.condition(operand, !holds)
            }
            ExprKind::Binary { left, operator, right } => match operator.kind {
                BinaryOperator::And | BinaryOperator::Or => {
                    let parts = [self.condition(left, holds)?, self.condition(right, holds)?];
                    Ok(if (operator.kind == BinaryOperator::And) == holds {
                        Logic::all(parts)
                    } else {
                        Logic::any(parts)
                    })
                }
                BinaryOperator::Xor => unsupported(operator.span, "XOR"),
                BinaryOperator::In => self.membership(left, right, holds),
                BinaryOperator::NotEqual => self.comparison(left, BinaryOperator::Equal, right, !holds),
                other => self.comparison(left, other, right, holds),
            },
            ExprKind::Is { expression: inner, negated, predicate } => match (predicate, self.operand(inner)?) {
                (IsPredicate::Null, Operand::Value(value)) => {
                    meets(&value, Predicate::IsPresent, holds == *negated, inner)
                }
                (IsPredicate::Null, Operand::Constant(constant)) => {
                    Ok(verdict(Logic::TRUE, constant.is_null() == (holds != *negated)))
                }
                (IsPredicate::Label(labels), Operand::Node(node)) => {
                    Ok(verdict(self.is_of_kinds(&node, &self.kinds(labels)?), holds != *negated))
                }
                _ => unsupported(expression.span, "this test"),
            },
            ExprKind::Pattern(pattern) => self.inside(holds, |this| this.matching(pattern, None)),
            ExprKind::Subquery(subquery) => match (&subquery.kind.kind, &subquery.query.kind) {
                (SubqueryExpressionKind::Exists, QueryKind::Regular(query)) if query.unions.is_empty() => {
                    self.inside(holds, |this| this.clauses(&query.head.kind.clauses))
                }
                _ => unsupported(expression.span, "this subquery"),
            },
            ExprKind::Function(function)
                if let ("exists", [inner]) = (&name_of(function)[..], &function.arguments[..]) =>
            {
                match &inner.kind {
                    ExprKind::Property { .. } if let Operand::Value(value) = self.operand(inner)? => {
                        meets(&value, Predicate::IsPresent, holds, inner)
                    }
                    _ => self.condition(inner, holds),
                }
            }
            _ => match self.operand(expression)? {
                Operand::Value(value) => meets(&value, Predicate::OneOf(vec![Literal::Flag(holds)]), true, expression),
                Operand::Constant(Json::Null) => Ok(Logic::FALSE),
                Operand::Constant(Json::Bool(flag)) => Ok(verdict(Logic::TRUE, flag == holds)),
                _ => fault(expression.span, "this is neither true nor false"),
            },
        }
    }

    /// The names and kinds that a pattern in a condition brings hold only there.
    fn inside(&mut self, holds: bool, translate: impl FnOnce(&mut Self) -> Outcome<Logic>) -> Outcome<Logic> {
        let outer = self.scope.clone();
        self.scope.reserved.clear();
        let logic = translate(self)?;
        self.scope = outer;
        Ok(verdict(logic, holds))
    }

    pub(super) fn equals(&self, value: &Value, other: &Expr, holds: bool) -> Outcome<Logic> {
        match literal(&self.constant(other)?, other)? {
            Some(literal) => meets(value, Predicate::OneOf(vec![literal]), holds, other),
            None => Ok(Logic::FALSE),
        }
    }

    fn comparison(&self, left: &Expr, operator: BinaryOperator, right: &Expr, holds: bool) -> Outcome<Logic> {
        let whole = open_cypher::Span { start: left.span.start, end: right.span.end };
        let (value, other, is_mirrored) = match (self.operand(left)?, self.operand(right)?) {
            (Operand::Value(value), Operand::Constant(_)) => (value, right, false),
            (Operand::Constant(_), Operand::Value(value)) => (value, left, true),
            (first, second) => {
                let (Some(first), Some(second), BinaryOperator::Equal) =
                    (self.identity(first), self.identity(second), operator)
                else {
                    return unsupported(
                        whole,
                        "a comparison that is not of a property with a constant, or of two nodes by = or <>,",
                    );
                };
                let same = if first == second {
                    Logic::TRUE
                } else {
                    Logic::Among { variable: first, others: vec![End::Variable(second)] }
                };
                return Ok(verdict(same, holds));
            }
        };
        let Some(constant) = literal(&self.constant(other)?, other)? else { return Ok(Logic::FALSE) };
        let ordered =
            |order: Order, constant| Predicate::Ordered(if is_mirrored { order.mirrored() } else { order }, constant);
        let predicate = match (operator, constant) {
            (BinaryOperator::Equal, constant) => Predicate::OneOf(vec![constant]),
            (BinaryOperator::Less, constant) => ordered(Order::Less, constant),
            (BinaryOperator::LessEqual, constant) => ordered(Order::AtMost, constant),
            (BinaryOperator::Greater, constant) => ordered(Order::Greater, constant),
            (BinaryOperator::GreaterEqual, constant) => ordered(Order::AtLeast, constant),
            _ if is_mirrored => return unsupported(whole, "this operator with a constant on its left"),
            (BinaryOperator::Contains, Literal::Text(text)) => Predicate::Text(Part::Anywhere, text),
            (BinaryOperator::StartsWith, Literal::Text(text)) => Predicate::Text(Part::Start, text),
            (BinaryOperator::EndsWith, Literal::Text(text)) => Predicate::Text(Part::End, text),
            (BinaryOperator::RegexMatch, Literal::Text(pattern)) => Predicate::Matches(format!("^(?:{pattern})$")),
            _ => return unsupported(whole, "this operator with this constant"),
        };
        meets(&value, predicate, holds, other)
    }

    /// The node that the operand tells apart from all others.
    pub(super) fn identity(&self, operand: Operand) -> Option<String> {
        match operand {
            Operand::Node(node) => Some(node),
            Operand::Value(Value { variable, property, case: None, is_always_present: true }) => {
                matches!(self.source.graph.find_field(&property), Ok(Field::Id)).then_some(variable)
            }
            _ => None,
        }
    }

    fn membership(&self, left: &Expr, right: &Expr, holds: bool) -> Outcome<Logic> {
        match (self.operand(left)?, self.operand(right)?) {
            (Operand::Value(value), Operand::Constant(Json::Array(members))) => {
                if let ExprKind::Parameter(parameter) = &right.kind
                    && let ParameterName::Named(name) = &parameter.name
                    && !self.source.parameters.contains_key(name)
                    && value.is_always_present
                    && value.case.is_none()
                {
                    return meets(&value, Predicate::InList(name.clone()), holds, right);
                }
                let literals: Vec<Option<Literal>> =
                    members.iter().map(|own| literal(own, right)).collect::<Outcome<_>>()?;
                match literals.iter().any(Option::is_none) {
                    _ if literals.is_empty() => Ok(verdict(Logic::FALSE, holds)),
                    true if !holds => Ok(Logic::FALSE),
                    _ => meets(&value, Predicate::OneOf(literals.into_iter().flatten().collect()), holds, right),
                }
            }
            (Operand::Constant(member), Operand::Value(list)) => literal(&member, left)?
                .map_or(Ok(Logic::FALSE), |member| meets(&list, Predicate::Has(member), holds, left)),
            _ => unsupported(right.span, "IN that is not between a property and a constant list"),
        }
    }

    pub(super) fn meaning(&self, name: &Name) -> Outcome<&Meaning> {
        self.scope
            .meaning(&name.kind.text)
            .map_or_else(|| fault(name.span, format!("no pattern names {}", name.kind.text)), Ok)
    }

    pub(super) fn operand(&self, expression: &Expr) -> Outcome<Operand> {
        Ok(match &expression.kind {
            ExprKind::Parenthesized(inner) => self.operand(inner)?,
            ExprKind::Variable(name) => match self.meaning(name)? {
                Meaning::Node(node) => Operand::Node(node.clone()),
                _ => return unsupported(name.span, "an edge or a path as a value"),
            },
            ExprKind::Property { expression: owner, key } if let ExprKind::Variable(name) = &owner.kind => {
                Operand::Value(match self.meaning(name)? {
                    Meaning::Node(node) => {
                        self.source
                            .graph
                            .find_field(&key.kind.text)
                            .or_else(|error| fault(key.span, error.to_string()))?;
                        self.source.value_of_entity(node, &key.kind.text)
                    }
                    Meaning::Edge { variable, .. } => value_of_edge(variable, &key.kind.text),
                    Meaning::Path(_) => return unsupported(expression.span, "a property of a path"),
                })
            }
            ExprKind::Function(function) => match (case_of(function), &function.arguments[..]) {
                (Some(case), [inner]) => match self.operand(inner)? {
                    Operand::Value(value) => Operand::Value(Value { case: Some(case), ..value }),
                    Operand::Constant(Json::String(text)) => Operand::Constant(case.of(&text).into()),
                    _ => return fault(inner.span, "this is no text"),
                },
                _ => return unsupported(expression.span, &format!("the function {}() here", name_of(function))),
            },
            _ => Operand::Constant(self.constant(expression)?),
        })
    }

    pub(super) fn constant(&self, expression: &Expr) -> Outcome<Json> {
        let number = |text: &str| match text.replace('_', "").parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(Json::from(number)),
            _ => unsupported(expression.span, "a number that is not in decimals, or too great,"),
        };
        match &expression.kind {
            ExprKind::Literal(literal) => match &literal.kind {
                LiteralKind::Boolean(flag) => Ok((*flag).into()),
                LiteralKind::Integer(integer) => number(&integer.text),
                LiteralKind::Float(float) => number(&float.text),
                LiteralKind::String(text) => Ok(text.value.clone().into()),
                _ => Ok(Json::Null),
            },
            ExprKind::Unary { operator, operand } if operator.kind == UnaryOperator::Minus => self
                .constant(operand)?
                .as_f64()
                .map_or_else(|| fault(operand.span, "this is no number"), |own| Ok((-own).into())),
            ExprKind::List(members) => members.iter().map(|member| self.constant(member)).collect(),
            ExprKind::Parameter(parameter) => {
                let (ParameterName::Named(name) | ParameterName::Positional(name)) = &parameter.name else {
                    return unsupported(expression.span, "this parameter");
                };
                let given = self.source.parameters.get(name).cloned();
                let lacking = || {
                    fault(
                        expression.span,
                        format!(
                            "${name} has no value: give it with `{}`, or `{}`",
                            Setting::Parameters.naming(name),
                            Setting::Lists.naming(name)
                        ),
                    )
                };
                given.or_else(|| self.source.lists.get(name).map(|list| list.clone().into())).map_or_else(lacking, Ok)
            }
            ExprKind::Parenthesized(_) | ExprKind::Function(_)
                if let Operand::Constant(inner) = self.operand(expression)? =>
            {
                Ok(inner)
            }
            ExprKind::Variable(_) | ExprKind::Property { .. } => {
                unsupported(expression.span, "something that is no constant here")
            }
            ExprKind::Binary { .. } | ExprKind::Unary { .. } => {
                unsupported(expression.span, "arithmetic, or a condition as a value,")
            }
            ExprKind::Case(_) => unsupported(expression.span, "CASE"),
            ExprKind::Subquery(_) => unsupported(expression.span, "a subquery as a value"),
            ExprKind::QuantifiedPredicate(_) => unsupported(expression.span, "all(), any(), none() or single()"),
            ExprKind::ListComprehension(_) | ExprKind::PatternComprehension(_) => {
                unsupported(expression.span, "a comprehension")
            }
            ExprKind::Map(_) | ExprKind::MapProjection(_) => unsupported(expression.span, "a map"),
            _ => unsupported(expression.span, "this expression"),
        }
    }
}
