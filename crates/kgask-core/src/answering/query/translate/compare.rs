//! A property against a constant, where a comparison with a missing value is neither true nor false.

use super::Source;
use super::logic::Logic;
use crate::graph::{Field, Literal};

/// What is asked of a value.
pub(super) enum Predicate {
    IsPresent,
    /// The whole value is one of these.
    OneOf(Vec<Literal>),
    /// It is in the list with this name.
    InList(String),
    /// It is a list with this member.
    Has(Literal),
    Ordered(Order, Literal),
    /// This regular expression matches somewhere in it.
    Matches(String),
    Text(Part, String),
}

#[derive(Clone, Copy)]
pub(super) enum Order {
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// Where a text must stand in a value.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Anywhere,
    Start,
    End,
}

/// A change of a value's letters before it is compared.
#[derive(Clone, Copy)]
pub(super) enum Case {
    Lower,
    Upper,
}

impl Order {
    /// The same with its two sides exchanged.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::Greater => Self::Less,
            Self::AtLeast => Self::AtMost,
        }
    }

    fn sign(self, holds: bool) -> &'static str {
        match (self, holds) {
            (Self::Less, true) | (Self::AtLeast, false) => "<",
            (Self::AtMost, true) | (Self::Greater, false) => "<=",
            (Self::Greater, true) | (Self::AtMost, false) => ">",
            (Self::AtLeast, true) | (Self::Less, false) => ">=",
        }
    }
}

impl Part {
    fn pattern(self, text: &str) -> String {
        match (self, regex::escape(text)) {
            (Self::Anywhere, text) => text,
            (Self::Start, text) => format!("^{text}"),
            (Self::End, text) => format!("{text}$"),
        }
    }
}

impl Case {
    pub fn of(self, text: &str) -> String {
        match self {
            Self::Lower => text.to_lowercase(),
            Self::Upper => text.to_uppercase(),
        }
    }

    /// What a value meets if its changed form meets the predicate. `None` if that cannot be said.
    fn undo(self, predicate: Predicate) -> Option<Predicate> {
        let is_possible = |text: &str| self.of(text) == text;
        let patterns: Vec<String> = match predicate {
            Predicate::IsPresent => return Some(predicate),
            Predicate::Text(part, text) => is_possible(&text).then(|| part.pattern(&text)).into_iter().collect(),
            Predicate::OneOf(literals) => (literals.iter())
                .filter_map(|literal| if let Literal::Text(text) = literal { Some(text) } else { None })
                .filter(|text| is_possible(text))
                .map(|text| format!("^{}$", regex::escape(text)))
                .collect(),
            _ => return None,
        };
        Some(match patterns[..] {
            [] => Predicate::OneOf(Vec::new()),
            _ => Predicate::Matches(format!("(?i){}", patterns.join("|"))),
        })
    }
}

/// A property of an entity or of an edge.
#[derive(Clone)]
pub(super) struct Value {
    pub variable: String,
    pub property: String,
    pub case: Option<Case>,
    /// Whether nothing can lack it.
    pub is_always_present: bool,
}

impl Source<'_> {
    pub(super) fn value_of_entity(self, variable: &str, property: &str) -> Value {
        let is_always_present = matches!(self.graph.find_field(property), Ok(Field::Id | Field::Name | Field::Kind));
        Value { variable: variable.into(), property: property.into(), case: None, is_always_present }
    }
}

impl Value {
    /// The condition that the predicate is true, or else that it is false.
    pub fn meets(&self, predicate: Predicate, holds: bool) -> Result<Logic, &'static str> {
        let predicate = match self.case {
            Some(case) => case.undo(predicate).ok_or("this comparison after a change of case")?,
            None => predicate,
        };
        let test = |test: String| Logic::property(&self.variable, &self.property, test);
        let is_present = if self.is_always_present { Logic::TRUE } else { test("!= \"\"".into()) };
        let quoted = |text: String| Literal::Text(text).to_string();
        let is_true = match predicate {
            Predicate::IsPresent => return Ok(if holds { is_present } else { is_present.negated() }),
            Predicate::Ordered(order, literal) => return Ok(test(format!("{} {literal}", order.sign(holds)))),
            Predicate::OneOf(literals) => match &literals[..] {
                [] => Logic::FALSE,
                [Literal::Text(text)] if text.is_empty() => Logic::FALSE,
                [only] => test(format!("is {only}")),
                _ => test(format!("in {{{}}}", literals.iter().map(Literal::to_string).collect::<Vec<_>>().join(", "))),
            },
            Predicate::InList(name) => test(format!("in ${name}")),
            Predicate::Has(member) => test(format!("= {member}")),
            Predicate::Matches(pattern) => test(format!("matches {}", quoted(pattern))),
            Predicate::Text(_, text) if text.is_empty() => is_present.clone(),
            Predicate::Text(Part::Anywhere, text) => test(format!("contains {}", quoted(text))),
            Predicate::Text(part, text) => test(format!("matches {}", quoted(part.pattern(&text)))),
        };
        Ok(if holds { is_true } else { Logic::all([is_present, is_true.negated()]) })
    }
}
