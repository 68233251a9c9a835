//! What both translators build, and its text in kgask's own language.

use std::fmt;

use crate::answering::query::quote_entity;
use crate::graph::Literal;

/// One end of an edge.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum End {
    /// Its name, without the `?`.
    Variable(String),
    /// Its id.
    Entity(String),
}

impl fmt::Display for End {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(out, "?{name}"),
            Self::Entity(id) => out.write_str(&quote_entity(id)),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Logic {
    /// The route and the condition on its edges are text in kgask's own language.
    Edge {
        route: String,
        ends: [End; 2],
        condition: Option<String>,
    },
    /// The test is text too, such as `>= 5` or `in $genes`.
    Property {
        variable: String,
        property: String,
        test: String,
    },
    /// The variable is one of the others: either one variable, or some entities.
    Among {
        variable: String,
        others: Vec<End>,
    },
    And(Vec<Logic>),
    Or(Vec<Logic>),
    Not(Box<Logic>),
}

impl Logic {
    pub const TRUE: Self = Self::And(Vec::new());
    pub const FALSE: Self = Self::Or(Vec::new());

    /// All of the parts, flattened and without repeats.
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(parts, true)
    }

    /// Any of the parts, flattened and without repeats.
    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(parts, false)
    }

    fn joined(parts: impl IntoIterator<Item = Self>, is_and: bool) -> Self {
        let (deciding, mut kept) = (if is_and { Self::FALSE } else { Self::TRUE }, Vec::new());
        for part in parts {
            let pieces = match part {
                _ if part == deciding => return deciding,
                Self::And(inner) if is_and => inner,
                Self::Or(inner) if !is_and => inner,
                other => vec![other],
            };
            for piece in pieces {
                // A query with more parts is refused anyway, and the search for repeats must not grow with it.
                if kept.len() > crate::base::limits::QUERY_ATOMS || !kept.contains(&piece) {
                    kept.push(piece);
                }
            }
        }
        match kept.len() {
            1 => kept.remove(0),
            _ if is_and => Self::And(kept),
            _ => Self::Or(kept),
        }
    }

    pub fn negated(self) -> Self {
        match self {
            _ if self == Self::TRUE => Self::FALSE,
            _ if self == Self::FALSE => Self::TRUE,
            other => Self::Not(Box::new(other)),
        }
    }

    pub fn property(variable: &str, property: &str, test: impl Into<String>) -> Self {
        Self::Property { variable: variable.into(), property: property.into(), test: test.into() }
    }

    /// The parts of a conjunction.
    pub fn conjuncts(self) -> Vec<Self> {
        if let Self::And(parts) = self { parts } else { vec![self] }
    }

    fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::And(parts) | Self::Or(parts) => parts.iter().flat_map(Self::leaves).collect(),
            Self::Not(inner) => inner.leaves(),
            leaf => vec![leaf],
        }
    }

    /// Whether it compares some property of the variable.
    pub fn tests(&self, wanted: &str) -> bool {
        self.leaves().iter().any(|leaf| matches!(leaf, Self::Property { variable, .. } if variable == wanted))
    }

    /// Whether it does nothing else.
    pub fn is_only_about(&self, wanted: &str) -> bool {
        self.tests(wanted) && self.leaves().iter().all(|leaf| leaf.tests(wanted))
    }

    /// Whether it holds the variable to one id or one name.
    pub fn names(&self, wanted: &str) -> bool {
        match self {
            Self::And(parts) => parts.iter().any(|part| part.names(wanted)),
            Self::Among { variable, others } => variable == wanted && others.len() == 1,
            Self::Property { variable, property, test } => {
                variable == wanted && ["id", "name"].contains(&&property[..]) && test.starts_with("is ")
            }
            _ => false,
        }
    }

    /// Its text between an atom's square brackets. It must be only about that edge.
    pub fn of_an_edge(&self) -> String {
        let bracketed = |part: &Self| match part {
            Self::And(_) | Self::Or(_) => format!("({})", part.of_an_edge()),
            _ => part.of_an_edge(),
        };
        match self {
            Self::Property { property, test, .. } => format!("{} {test}", Literal::Text(property.clone())),
            Self::And(parts) => parts.iter().map(bracketed).collect::<Vec<_>>().join(", "),
            Self::Or(parts) => parts.iter().map(bracketed).collect::<Vec<_>>().join(" or "),
            Self::Not(inner) => format!("not {}", bracketed(inner)),
            Self::Edge { .. } | Self::Among { .. } => unreachable!("an edge has only properties"),
        }
    }
}

/// A variable with one of its properties, as a column or a condition writes it.
pub(super) fn property_of(variable: &str, property: &str) -> String {
    let is_bare = !property.is_empty() && property.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    format!("?{variable}.{}", if is_bare { property.into() } else { quote_entity(property) })
}

/// Neither `TRUE` nor `FALSE` has a text.
impl fmt::Display for Logic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let bracketed = |part: &Self| match part {
            Self::And(_) | Self::Or(_) => format!("({part})"),
            _ => part.to_string(),
        };
        match self {
            Self::Edge { route, ends: [head, tail], condition: None } => write!(out, "{route}({head}, {tail})"),
            Self::Edge { route, ends: [head, tail], condition: Some(own) } => {
                write!(out, "{route}({head}, {tail})[{own}]")
            }
            Self::Property { variable, property, test } => write!(out, "{} {test}", property_of(variable, property)),
            Self::Among { variable, others } => match &others[..] {
                [only] => write!(out, "?{variable} = {only}"),
                _ => write!(
                    out,
                    "?{variable} in {{{}}}",
                    others.iter().map(End::to_string).collect::<Vec<_>>().join(", ")
                ),
            },
            Self::And(parts) => out.write_str(&parts.iter().map(bracketed).collect::<Vec<_>>().join(", ")),
            Self::Or(parts) => out.write_str(&parts.iter().map(bracketed).collect::<Vec<_>>().join(" or ")),
            Self::Not(inner) => match &**inner {
                Self::Among { variable, others } if let [only] = &others[..] => write!(out, "?{variable} != {only}"),
                inner => write!(out, "not {}", bracketed(inner)),
            },
        }
    }
}
