//! Conditions on named values, such as `source = "ChEMBL", confidence >= 0.7`.

use std::cmp::Ordering;

use super::properties::stands_for_no_number;
use crate::control::limits;

/// A true or false value, however a table spells it.
pub(crate) fn flag(text: &str) -> Option<bool> {
    let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_among(&["true", "t", "yes", "y", "1", "1.0", "+1"]) {
        Some(true)
    } else {
        is_among(&["false", "f", "no", "n", "0", "0.0", "-1", "-1.0"]).then_some(false)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Contains,
}

/// Longer signs come before those that they start with.
const SIGNS: [(&str, Operator); 8] = [
    ("==", Operator::Equal),
    ("!=", Operator::Unequal),
    ("<>", Operator::Unequal),
    ("<=", Operator::AtMost),
    (">=", Operator::AtLeast),
    ("=", Operator::Equal),
    ("<", Operator::Less),
    (">", Operator::Greater),
];

#[derive(Clone, Debug)]
enum Literal {
    Number(f64),
    Flag(bool),
    Text(String),
}

#[derive(Clone, Debug)]
struct Test {
    /// Its place in [`Condition::names`].
    name: usize,
    operator: Operator,
    literal: Literal,
}

#[derive(Clone, Debug)]
enum Clause {
    Test(Test),
    Not(Box<Clause>),
    All(Vec<Clause>),
    Any(Vec<Clause>),
}

/// Comparisons of named values with constants, joined by `and` or a comma, `or`, `not` and parentheses.
#[derive(Clone, Debug)]
pub struct Condition {
    names: Vec<String>,
    clause: Clause,
}

impl std::str::FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parser = Parser { rest: text, names: Vec::new(), depth: 0 };
        let clause = parser.any()?;
        if !parser.rest.trim().is_empty() {
            return Err(parser.expected("`and`, `or` or the end"));
        }
        Ok(Self { names: parser.names, clause })
    }
}

impl<'de> serde::Deserialize<'de> for Condition {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl Condition {
    /// Both conditions.
    pub fn and(mut self, mut other: Self) -> Self {
        let mut place = |name: &String| {
            self.names.iter().position(|own| own == name).unwrap_or_else(|| {
                self.names.push(name.clone());
                self.names.len() - 1
            })
        };
        other.clause.rename(&other.names.iter().map(&mut place).collect::<Vec<_>>());
        Self { names: self.names, clause: Clause::All(vec![self.clause, other.clause]) }
    }

    /// The names that it compares, each once.
    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether it holds only where the name at this place equals some constant.
    pub(crate) fn pins(&self, name: usize) -> bool {
        self.clause.pins(name)
    }

    /// `value` gives the text of each name by its place. The error is for text that is compared with a number.
    pub(crate) fn holds<'a>(&self, value: &impl Fn(usize) -> &'a str) -> Result<bool, String> {
        self.clause.holds(value).map_err(|name| {
            format!("{} is {:?}, which cannot be compared with a number", self.names[name], value(name))
        })
    }
}

impl Clause {
    fn rename(&mut self, places: &[usize]) {
        match self {
            Self::Test(test) => test.name = places[test.name],
            Self::Not(inner) => inner.rename(places),
            Self::All(parts) | Self::Any(parts) => parts.iter_mut().for_each(|part| part.rename(places)),
        }
    }

    fn pins(&self, name: usize) -> bool {
        match self {
            Self::Test(test) => test.name == name && test.operator == Operator::Equal,
            Self::Not(_) => false,
            Self::All(parts) => parts.iter().any(|part| part.pins(name)),
            Self::Any(parts) => parts.iter().all(|part| part.pins(name)),
        }
    }

    /// The error is the name whose value is no number.
    fn holds<'a>(&self, value: &impl Fn(usize) -> &'a str) -> Result<bool, usize> {
        match self {
            Self::Test(test) => test.holds(value(test.name)).ok_or(test.name),
            Self::Not(inner) => Ok(!inner.holds(value)?),
            Self::All(parts) | Self::Any(parts) => {
                let deciding = matches!(self, Self::Any(_));
                for part in parts {
                    if part.holds(value)? == deciding {
                        return Ok(deciding);
                    }
                }
                Ok(!deciding)
            }
        }
    }
}

impl Test {
    /// A value with `|` in it is also a list, and equals what one of its members equals.
    fn holds(&self, value: &str) -> Option<bool> {
        let equals = |text: &str| match &self.literal {
            Literal::Number(number) => text.parse() == Ok(*number),
            Literal::Flag(wanted) => flag(text) == Some(*wanted),
            Literal::Text(wanted) => text == wanted,
        };
        let is_equal = || equals(value) || value.split('|').any(equals);
        let order = match (self.operator, &self.literal) {
            (Operator::Equal, _) => return Some(is_equal()),
            (Operator::Unequal, _) => return Some(!is_equal()),
            (Operator::Contains, Literal::Text(part)) => return Some(value.contains(part)),
            _ if value.is_empty() || stands_for_no_number(value) => return Some(false),
            (_, Literal::Number(number)) => value.parse::<f64>().ok()?.partial_cmp(number)?,
            (_, Literal::Text(text)) => value.cmp(text),
            (_, Literal::Flag(_)) => return Some(false),
        };
        Some(match order {
            Ordering::Less => matches!(self.operator, Operator::Less | Operator::AtMost),
            Ordering::Equal => matches!(self.operator, Operator::AtMost | Operator::AtLeast),
            Ordering::Greater => matches!(self.operator, Operator::Greater | Operator::AtLeast),
        })
    }
}

struct Parser<'a> {
    rest: &'a str,
    names: Vec<String>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} at the end of the condition"),
            rest => format!("expected {what} before {:?}", rest.chars().take(30).collect::<String>()),
        }
    }

    fn take_sign(&mut self, sign: &str) -> bool {
        self.rest.trim_start().strip_prefix(sign).inspect(|rest| self.rest = rest).is_some()
    }

    fn next_word(&self) -> &'a str {
        let ends_word = |c: char| c.is_whitespace() || "=!<>(),&|\"'`".contains(c);
        self.rest.trim_start().split(ends_word).next().unwrap_or_default()
    }

    fn take_keyword(&mut self, keyword: &str) -> bool {
        let word = self.next_word();
        word.eq_ignore_ascii_case(keyword) && self.take_sign(word)
    }

    /// A text between quotes of any sort, in which a backslash keeps the next character as it is.
    fn quoted(&mut self) -> Result<Option<String>, String> {
        let mut characters = self.rest.trim_start().chars();
        let Some(quote @ ('"' | '\'' | '`')) = characters.next() else { return Ok(None) };
        let mut text = String::new();
        while let Some(character) = characters.next() {
            if character == quote {
                self.rest = characters.as_str();
                return Ok(Some(text));
            }
            text.extend(if character == '\\' { characters.next() } else { Some(character) });
        }
        Err(format!("a closing {quote} is missing"))
    }

    fn word(&mut self, what: &str) -> Result<&'a str, String> {
        let word = self.next_word();
        if !word.is_empty() && self.take_sign(word) { Ok(word) } else { Err(self.expected(what)) }
    }

    fn any(&mut self) -> Result<Clause, String> {
        let mut parts = vec![self.all()?];
        while self.take_keyword("or") {
            parts.push(self.all()?);
        }
        Ok(Clause::Any(parts))
    }

    fn all(&mut self) -> Result<Clause, String> {
        let mut parts = vec![self.part()?];
        while self.take_keyword("and") || self.take_sign(",") {
            parts.push(self.part()?);
        }
        Ok(Clause::All(parts))
    }

    fn part(&mut self) -> Result<Clause, String> {
        self.depth += 1;
        if self.depth > limits::QUERY_DEPTH {
            return Err(format!("the condition is nested more than {} deep", limits::QUERY_DEPTH));
        }
        let clause = if self.take_keyword("not") {
            Clause::Not(Box::new(self.part()?))
        } else if self.take_sign("(") {
            let inner = self.any()?;
            if !self.take_sign(")") {
                return Err(self.expected("`)`"));
            }
            inner
        } else {
            Clause::Test(self.test()?)
        };
        self.depth -= 1;
        Ok(clause)
    }

    fn test(&mut self) -> Result<Test, String> {
        let name = match self.quoted()? {
            Some(name) => name,
            None => self.word("the name of a column")?.into(),
        };
        let operator = match SIGNS.into_iter().find(|(sign, _)| self.rest.trim_start().starts_with(sign)) {
            Some((sign, operator)) if self.take_sign(sign) => operator,
            _ if self.take_keyword("contains") => Operator::Contains,
            _ => return Err(self.expected("one of = != < <= > >= contains")),
        };
        let literal = match self.quoted()? {
            Some(text) => Literal::Text(text),
            None => {
                let word = self.word("a number or a text")?;
                match (word.parse::<f64>(), word.to_lowercase().parse::<bool>()) {
                    _ if operator == Operator::Contains => Literal::Text(word.into()),
                    (Ok(number), _) if number.is_finite() => Literal::Number(number),
                    (_, Ok(flag)) => Literal::Flag(flag),
                    _ => Literal::Text(word.into()),
                }
            }
        };
        if !self.names.contains(&name) {
            self.names.push(name.clone());
        }
        let name = self.names.iter().position(|other| *other == name).expect("it was just added");
        Ok(Test { name, operator, literal })
    }
}
