//! One value against a constant, such as `>= 0.7` or `contains "kinase"`.

use std::cmp::Ordering;

use hashbrown::HashSet;
use regex::{Regex, RegexBuilder};

use super::properties::stands_for_no_number;
use crate::base::limits;

/// A true or false value, however a table spells it.
pub(crate) fn flag(text: &str) -> Option<bool> {
    let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_among(&["true", "t", "yes", "y", "1", "1.0", "+1"]) {
        Some(true)
    } else {
        is_among(&["false", "f", "no", "n", "0", "0.0", "-1", "-1.0"]).then_some(false)
    }
}

/// A constant.
#[derive(Clone, Debug)]
pub(crate) enum Literal {
    Number(f64),
    Flag(bool),
    Text(String),
}

impl Literal {
    fn equals(&self, value: &str) -> bool {
        match self {
            Self::Number(number) => value.parse() == Ok(*number),
            Self::Flag(wanted) => flag(value) == Some(*wanted),
            Self::Text(wanted) => value == wanted,
        }
    }

    /// A value with `|` in it is also a list, and equals what one of its members equals.
    fn is_among(&self, value: &str) -> bool {
        self.equals(value) || value.split('|').any(|member| self.equals(member))
    }
}

/// As in a condition.
impl std::fmt::Display for Literal {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Number(number) => write!(out, "{number}"),
            Self::Flag(flag) => write!(out, "{flag}"),
            Self::Text(text) => write!(out, "\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"")),
        }
    }
}

/// What a value must be. A missing value is the empty text.
#[derive(Clone, Debug)]
pub(crate) enum Comparison {
    Equal(Literal),
    Unequal(Literal),
    /// It stands to the constant in one of these ways.
    Ordered(&'static [Ordering], Literal),
    Contains(String),
    Matches(Regex),
    /// The whole value is one of the constants.
    OneOf {
        texts: HashSet<String>,
        others: Vec<Literal>,
    },
}

impl Comparison {
    pub fn one_of(literals: impl IntoIterator<Item = Literal>) -> Self {
        let (mut texts, mut others) = (HashSet::new(), Vec::new());
        for literal in literals {
            match literal {
                Literal::Text(text) => _ = texts.insert(text),
                other => others.push(other),
            }
        }
        Self::OneOf { texts, others }
    }

    pub(super) fn matches(pattern: &str) -> Result<Self, String> {
        let built = RegexBuilder::new(pattern).size_limit(limits::PATTERN_BYTES).build();
        built.map(Self::Matches).map_err(|cause| {
            format!("{pattern:?} is no regular expression: {}", cause.to_string().lines().last().unwrap_or_default())
        })
    }

    /// The texts that it holds for, if it holds for those alone. That takes no value for a list.
    pub fn wanted_texts(&self) -> Option<Vec<&str>> {
        match self {
            Self::Equal(Literal::Text(text)) => Some(vec![text]),
            Self::OneOf { texts, others } if others.is_empty() => Some(texts.iter().map(String::as_str).collect()),
            _ => None,
        }
    }

    /// Whether it needs the value to be a number.
    pub fn orders_numbers(&self) -> bool {
        matches!(self, Self::Ordered(_, Literal::Number(_)))
    }

    /// `None` for text that is ordered against a number.
    pub fn holds(&self, value: &str) -> Option<bool> {
        Some(match self {
            Self::Equal(literal) => literal.is_among(value),
            Self::Unequal(literal) => !literal.is_among(value),
            Self::Contains(part) => value.contains(part),
            Self::Matches(pattern) => !value.is_empty() && pattern.is_match(value),
            Self::OneOf { texts, others } => texts.contains(value) || others.iter().any(|other| other.equals(value)),
            Self::Ordered(..) if value.is_empty() => false,
            Self::Ordered(_, Literal::Number(_)) if stands_for_no_number(value) => false,
            Self::Ordered(ways, Literal::Number(number)) => {
                ways.contains(&value.parse::<f64>().ok()?.partial_cmp(number)?)
            }
            Self::Ordered(ways, Literal::Text(text)) => ways.contains(&value.cmp(text)),
            Self::Ordered(_, Literal::Flag(_)) => false,
        })
    }
}
