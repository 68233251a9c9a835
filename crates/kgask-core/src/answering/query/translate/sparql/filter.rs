//! What follows `FILTER`.

use spargebra::algebra::{Expression, Function};
use spargebra::term::{GroundTerm, Literal as RdfLiteral};

use super::super::compare::{Case, Order, Part, Predicate, Value};
use super::super::logic::{End, Logic};
use super::pattern::Bound;
use super::{Meaning, Outcome, Translator, unsupported};
use crate::graph::Literal;

/// One side of a comparison.
enum Operand {
    Variable(Meaning),
    Constant(GroundTerm),
}

const OTHER_COMPARISON: &str = "a comparison that is not of a variable with a constant, or of two entities by = or !=,";

impl Translator<'_> {
    /// The condition that the expression is true, or else that it is false.
    pub(super) fn filter(&mut self, expression: &Expression, holds: bool, bound: &Bound) -> Outcome<Logic> {
        let verdict = |logic: Logic| if holds { logic } else { logic.negated() };
        match expression {
            Expression::Not(inner) => self.filter(inner, !holds, bound),
            Expression::And(left, right) | Expression::Or(left, right) => {
                let parts = [self.filter(left, holds, bound)?, self.filter(right, holds, bound)?];
                Ok(if matches!(expression, Expression::And(..)) == holds {
                    Logic::all(parts)
                } else {
                    Logic::any(parts)
                })
            }
            Expression::Exists(pattern) => self.exists(pattern, bound).map(verdict),
            Expression::Bound(variable) => self.certain(variable, bound).map(|_| verdict(Logic::TRUE)),
            Expression::Equal(left, right) | Expression::SameTerm(left, right) => {
                match (self.operand(left, bound)?, self.operand(right, bound)?) {
                    (Operand::Variable(own), Operand::Constant(term))
                    | (Operand::Constant(term), Operand::Variable(own)) => self.is_among(&own, &[&term], holds),
                    (Operand::Variable(Meaning::Entity(variable)), Operand::Variable(Meaning::Entity(other))) => {
                        Ok(verdict(if variable == other {
                            Logic::TRUE
                        } else {
                            Logic::Among { variable, others: vec![End::Variable(other)] }
                        }))
                    }
                    _ => unsupported(OTHER_COMPARISON),
                }
            }
            Expression::In(left, members) => {
                let Operand::Variable(own) = self.operand(left, bound)? else { return unsupported(OTHER_COMPARISON) };
                let terms: Vec<GroundTerm> =
                    members.iter().map(|member| self.term(member, bound)).collect::<Outcome<_>>()?;
                self.is_among(&own, &terms.iter().collect::<Vec<_>>(), holds)
            }
            _ => {
                let (value, predicate) = self.predicate(expression, bound)?;
                value.meets(predicate, holds).or_else(unsupported)
            }
        }
    }

    fn predicate(&self, expression: &Expression, bound: &Bound) -> Outcome<(Value, Predicate)> {
        let ordered = |left: &Expression, order: Order, right: &Expression| {
            let is_mirrored = matches!(self.operand(left, bound)?, Operand::Constant(_));
            let (own, order, other) = if is_mirrored { (right, order.mirrored(), left) } else { (left, order, right) };
            Ok((self.value(own, bound)?, Predicate::Ordered(order, self.constant(&self.term(other, bound)?)?)))
        };
        let text = |own: &Expression| match self.constant(&self.term(own, bound)?)? {
            Literal::Text(text) => Ok(text),
            other => Err(format!("{other} is no text")),
        };
        match expression {
            Expression::Less(left, right) => ordered(left, Order::Less, right),
            Expression::LessOrEqual(left, right) => ordered(left, Order::AtMost, right),
            Expression::Greater(left, right) => ordered(left, Order::Greater, right),
            Expression::GreaterOrEqual(left, right) => ordered(left, Order::AtLeast, right),
            Expression::FunctionCall(function, arguments) => {
                let predicate = match (function, &arguments[..]) {
                    (Function::Contains, [_, part]) => Predicate::Text(Part::Anywhere, text(part)?),
                    (Function::StrStarts, [_, part]) => Predicate::Text(Part::Start, text(part)?),
                    (Function::StrEnds, [_, part]) => Predicate::Text(Part::End, text(part)?),
                    (Function::Regex, [_, pattern]) => Predicate::Matches(text(pattern)?),
                    (Function::Regex, [_, pattern, flags]) => match text(flags)? {
                        flags if flags.is_empty() => Predicate::Matches(text(pattern)?),
                        flags if flags.chars().all(|flag| "ismx".contains(flag)) => {
                            Predicate::Matches(format!("(?{flags}){}", text(pattern)?))
                        }
                        flags => return unsupported(&format!("REGEX with the flags {flags:?}")),
                    },
                    _ => return unsupported(&format!("the function {function} here")),
                };
                Ok((self.value(&arguments[0], bound)?, predicate))
            }
            _ => {
                self.operand(expression, bound)?;
                unsupported("a FILTER that compares nothing")
            }
        }
    }

    fn value(&self, expression: &Expression, bound: &Bound) -> Outcome<Value> {
        if let Operand::Variable(Meaning::Value(value)) = self.operand(expression, bound)? {
            Ok(value)
        } else {
            unsupported(OTHER_COMPARISON)
        }
    }

    fn term(&self, expression: &Expression, bound: &Bound) -> Outcome<GroundTerm> {
        if let Operand::Constant(term) = self.operand(expression, bound)? {
            Ok(term)
        } else {
            unsupported(OTHER_COMPARISON)
        }
    }

    fn operand(&self, expression: &Expression, bound: &Bound) -> Outcome<Operand> {
        Ok(match expression {
            Expression::Variable(variable) => Operand::Variable(self.certain(variable, bound)?.clone()),
            Expression::NamedNode(iri) => Operand::Constant(iri.clone().into()),
            Expression::Literal(literal) => Operand::Constant(literal.clone().into()),
            Expression::UnaryMinus(inner)
                if let Literal::Number(number) = self.constant(&self.term(inner, bound)?)? =>
            {
                Operand::Constant(RdfLiteral::from(-number).into())
            }
            Expression::FunctionCall(function @ (Function::Str | Function::LCase | Function::UCase), arguments) => {
                let case = (*function != Function::Str).then_some(if *function == Function::LCase {
                    Case::Lower
                } else {
                    Case::Upper
                });
                match (self.operand(&arguments[0], bound)?, case) {
                    (Operand::Variable(Meaning::Entity(own)), None) => Operand::Variable(Meaning::Value(
                        self.source.value_of_entity(&own, &self.source.built_in("id")),
                    )),
                    (Operand::Variable(Meaning::Value(value)), _) => {
                        Operand::Variable(Meaning::Value(Value { case: case.or(value.case), ..value }))
                    }
                    (Operand::Constant(GroundTerm::Literal(text)), Some(case)) => {
                        Operand::Constant(RdfLiteral::from(case.of(text.value())).into())
                    }
                    _ => return unsupported(&format!("this use of {function}")),
                }
            }
            Expression::FunctionCall(function, _) => return unsupported(&format!("the function {function} here")),
            Expression::If(..) | Expression::Coalesce(_) => return unsupported("IF or COALESCE"),
            _ => return unsupported("arithmetic, or a condition as a value,"),
        })
    }
}
