//! Conditions on named values, such as `source = "ChEMBL", confidence >= 0.7`.

use std::cmp::Ordering::{Equal, Greater, Less};

use super::comparison::{Comparison, Literal};
use crate::base::limits;

/// A sign, and the comparison that it makes of a constant.
type Sign = (&'static str, fn(Literal) -> Comparison);

/// Longer signs come before those that they start with.
const SIGNS: [Sign; 8] = [
    ("==", Comparison::Equal),
    ("!=", Comparison::Unequal),
    ("<>", Comparison::Unequal),
    ("<=", |literal| Comparison::Ordered(&[Less, Equal], literal)),
    (">=", |literal| Comparison::Ordered(&[Greater, Equal], literal)),
    ("=", Comparison::Equal),
    ("<", |literal| Comparison::Ordered(&[Less], literal)),
    (">", |literal| Comparison::Ordered(&[Greater], literal)),
];

#[derive(Clone, Debug)]
struct Test {
    /// Its place in [`Condition::names`].
    name: usize,
    comparison: Comparison,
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
    /// As it was written.
    pub(crate) text: String,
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
        Ok(Self { text: text.trim().into(), names: parser.names, clause })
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
        let text = format!("({}) and ({})", self.text, other.text);
        Self { text, names: self.names, clause: Clause::All(vec![self.clause, other.clause]) }
    }

    /// The names that it compares, each once.
    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether it holds only where the name at this place equals some constant.
    pub(crate) fn pins(&self, name: usize) -> bool {
        self.clause.pins(name)
    }

    /// Whether it needs the values of the name at this place to be numbers.
    pub(crate) fn orders_numbers(&self, name: usize) -> bool {
        self.clause.orders_numbers(name)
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
            Self::Test(test) => test.name == name && matches!(test.comparison, Comparison::Equal(_)),
            Self::Not(_) => false,
            Self::All(parts) => parts.iter().any(|part| part.pins(name)),
            Self::Any(parts) => parts.iter().all(|part| part.pins(name)),
        }
    }

    fn orders_numbers(&self, name: usize) -> bool {
        match self {
            Self::Test(test) => test.name == name && test.comparison.orders_numbers(),
            Self::Not(inner) => inner.orders_numbers(name),
            Self::All(parts) | Self::Any(parts) => parts.iter().any(|part| part.orders_numbers(name)),
        }
    }

    /// The error is the name whose value is no number.
    fn holds<'a>(&self, value: &impl Fn(usize) -> &'a str) -> Result<bool, usize> {
        match self {
            Self::Test(test) => test.comparison.holds(value(test.name)).ok_or(test.name),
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

impl Comparison {
    /// The comparison at the start of `text` and its length in bytes, if one starts there.
    pub(crate) fn at_start_of(text: &str) -> Result<Option<(Self, usize)>, String> {
        let mut parser = Parser { rest: text, names: Vec::new(), depth: 0 };
        Ok(parser.comparison()?.map(|comparison| (comparison, text.len() - parser.rest.len())))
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
        let ends_word = |c: char| c.is_whitespace() || "=!<>(){},&|\"'`".contains(c);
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
        let Some(comparison) = self.comparison()? else {
            return Err(self.expected("one of = != < <= > >= is in contains matches"));
        };
        if !self.names.contains(&name) {
            self.names.push(name.clone());
        }
        let name = self.names.iter().position(|other| *other == name).expect("it was just added");
        Ok(Test { name, comparison })
    }

    fn comparison(&mut self) -> Result<Option<Comparison>, String> {
        if let Some((_, comparison)) = SIGNS.into_iter().find(|(sign, _)| self.take_sign(sign)) {
            return Ok(Some(comparison(self.literal()?)));
        }
        Ok(Some(if self.take_keyword("is") {
            Comparison::one_of([self.literal()?])
        } else if self.take_keyword("in") {
            Comparison::one_of(self.set()?)
        } else if self.take_keyword("contains") {
            Comparison::Contains(self.text()?)
        } else if self.take_keyword("matches") {
            Comparison::matches(&self.text()?)?
        } else {
            return Ok(None);
        }))
    }

    fn text(&mut self) -> Result<String, String> {
        self.quoted()?.map_or_else(|| self.word("a text").map(String::from), Ok)
    }

    fn literal(&mut self) -> Result<Literal, String> {
        if let Some(text) = self.quoted()? {
            return Ok(Literal::Text(text));
        }
        let word = self.word("a number or a text")?;
        Ok(match (word.parse::<f64>(), word.to_lowercase().parse::<bool>()) {
            (Ok(number), _) if number.is_finite() => Literal::Number(number),
            (_, Ok(flag)) => Literal::Flag(flag),
            _ => Literal::Text(word.into()),
        })
    }

    fn set(&mut self) -> Result<Vec<Literal>, String> {
        if !self.take_sign("{") {
            return Err(self.expected("a set, such as {\"a\", \"b\"},"));
        }
        let mut members = Vec::new();
        while !self.take_sign("}") {
            if !members.is_empty() && !self.take_sign(",") {
                return Err(self.expected("`,` or `}`"));
            }
            members.push(self.literal()?);
        }
        Ok(members)
    }
}
