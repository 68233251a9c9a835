//! The grammar, by recursive descent.
//!
//! ```text
//! query     = variable ":" any
//! any       = all { "or" all }
//! all       = condition { ("," | "and") condition }
//! condition = "not" condition | "known" condition | "(" any ")"
//!           | relation "(" term "," term ")" | variable ("!=" | "=" | "in" | "not" "in") term
//! term      = variable | string | "{" string { "," string } "}" | "$" name
//! ```

use super::alternatives::{self, Alternatives};
use super::lexer::{Token, tokens};
use super::{Fault, Span};
use crate::control::limits;

pub(super) type Spanned<T> = (T, Span);

pub(super) enum Argument {
    Variable(String),
    Entity(String),
    Set(Vec<Spanned<String>>),
    List(String),
}

pub(super) enum Expression {
    Atom {
        relation: Spanned<String>,
        arguments: [Spanned<Argument>; 2],
        known: bool,
        span: Span,
    },
    /// The variable is, or is among, the other.
    Test {
        variable: Spanned<String>,
        other: Spanned<Argument>,
    },
    And(Vec<Expression>),
    Or(Vec<Expression>),
    Not(Box<Expression>),
}

/// An entity as a query writes it.
pub fn quote_entity(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A relation as a query writes it: bare where that is allowed.
pub fn quote_relation(name: &str) -> String {
    match tokens(name).as_deref() {
        Ok([(Token::Word(word), _), _]) if word == name => name.into(),
        _ => quote_entity(name),
    }
}

/// The answer variable and the body.
pub(super) fn parse(query: &str) -> Result<(Spanned<String>, Expression), Fault> {
    let tokens = tokens(query)?;
    let mut parser = Parser::new(tokens.clone());
    let parsed = parser.query()?;
    for alternatives in &parser.disjunctions {
        alternatives::check(query, &tokens, alternatives)?;
    }
    Ok(parsed)
}

pub(super) fn parse_tokens(tokens: Vec<Spanned<Token>>) -> Result<(Spanned<String>, Expression), Fault> {
    Parser::new(tokens).query()
}

struct Parser {
    /// Last first; [`Token::End`] is never taken.
    tokens: Vec<Spanned<Token>>,
    conditions: usize,
    /// Where the last token that was taken ends.
    taken: usize,
    disjunctions: Vec<Alternatives>,
}

#[derive(Clone, Copy)]
struct Context {
    depth: usize,
    known: bool,
}

impl Parser {
    fn new(mut tokens: Vec<Spanned<Token>>) -> Self {
        tokens.reverse();
        Self { tokens, conditions: 0, taken: 0, disjunctions: Vec::new() }
    }

    fn query(&mut self) -> Result<(Spanned<String>, Expression), Fault> {
        let (Token::Variable(answer), span) = self.peek().clone() else {
            return self.expected("the answer variable, as in `?drug : treats(?drug, \"asthma\")`");
        };
        self.advance();
        self.require(":", "`:` after the one answer variable")?;
        let body = self.any(Context { depth: 0, known: false })?;
        if self.peek().0 == Token::End {
            Ok(((answer, span), body))
        } else {
            self.expected("`,`, `and`, `or` or the end of the query")
        }
    }

    fn peek(&self) -> &Spanned<Token> {
        &self.tokens[self.tokens.len() - 1]
    }

    fn advance(&mut self) -> Span {
        let (_, span) = self.tokens.pop().expect("the end is never taken");
        self.taken = span.end;
        span
    }

    fn accept(&mut self, mark: &'static str) -> bool {
        (self.peek().0 == Token::Mark(mark)).then(|| self.advance()).is_some()
    }

    fn require(&mut self, mark: &'static str, wanted: &str) -> Result<Span, Fault> {
        if self.peek().0 == Token::Mark(mark) { Ok(self.advance()) } else { self.expected(wanted) }
    }

    fn expected<T>(&self, wanted: &str) -> Result<T, Fault> {
        let (token, span) = self.peek();
        Fault::at(span, format!("expected {wanted}{}", if *token == Token::End { ", but the query ends" } else { "" }))
    }

    fn any(&mut self, context: Context) -> Result<Expression, Fault> {
        let (mut parts, mut alternatives) = (Vec::new(), Vec::new());
        while parts.is_empty() || self.accept("or") {
            let (part, spans) = self.all(context)?;
            parts.push(part);
            alternatives.push(spans);
        }
        if parts.len() == 1 {
            return Ok(parts.remove(0));
        }
        self.disjunctions.push(alternatives);
        Ok(Expression::Or(parts))
    }

    /// A conjunction, and the span of each of its conditions.
    fn all(&mut self, context: Context) -> Result<(Expression, Vec<Span>), Fault> {
        let (mut parts, mut spans) = (Vec::new(), Vec::new());
        // `|` lets a list end in ", and".
        while parts.is_empty() || self.accept(",") | self.accept("and") {
            let start = self.peek().1.start;
            parts.push(self.condition(context)?);
            spans.push(start..self.taken);
        }
        Ok((if parts.len() == 1 { parts.remove(0) } else { Expression::And(parts) }, spans))
    }

    fn condition(&mut self, context: Context) -> Result<Expression, Fault> {
        let (token, span) = self.peek().clone();
        if context.depth > limits::QUERY_DEPTH {
            return Fault::at(&span, format!("the query nests more than {} levels deep", limits::QUERY_DEPTH));
        }
        let inside = Context { depth: context.depth + 1, ..context };
        if self.accept("not") {
            return Ok(Expression::Not(Box::new(self.condition(inside)?)));
        }
        if self.accept("known") {
            return self.condition(Context { known: true, ..inside });
        }
        if self.accept("(") {
            let inner = self.any(inside)?;
            return self.require(")", "`,`, `or` or a closing `)`").map(|_| inner);
        }
        self.conditions += 1;
        if self.conditions > limits::QUERY_ATOMS {
            return Fault::at(
                &span,
                format!(
                    "the query has more than {} conditions; put many entities in a set or a list",
                    limits::QUERY_ATOMS
                ),
            );
        }
        match token {
            Token::Variable(name) => self.test((name, span)),
            Token::Word(name) | Token::Text(name) => self.atom((name, span), context.known),
            _ => self.expected("a condition, such as `relation(?a, ?b)`"),
        }
    }

    fn atom(&mut self, relation: Spanned<String>, known: bool) -> Result<Expression, Fault> {
        self.advance();
        self.require("(", "`(` after the relation; put a relation with spaces in double quotes")?;
        let head = self.argument()?;
        self.require(",", "`,` and a second argument")?;
        let tail = self.argument()?;
        let span = relation.1.start..self.require(")", "`)` after the relation's two arguments")?.end;
        Ok(Expression::Atom { relation, arguments: [head, tail], known, span })
    }

    fn test(&mut self, variable: Spanned<String>) -> Result<Expression, Fault> {
        self.advance();
        let negated = if self.accept("not") {
            self.require("in", "`in` after `not`").map(|_| true)?
        } else if self.accept("!=") {
            true
        } else if self.accept("in") || self.accept("=") {
            false
        } else {
            return self
                .expected("`!=` or `in` after the variable; a relation is written first, as in `relation(?a, ?b)`");
        };
        let test = Expression::Test { variable, other: self.argument()? };
        Ok(if negated { Expression::Not(Box::new(test)) } else { test })
    }

    fn argument(&mut self) -> Result<Spanned<Argument>, Fault> {
        let (token, span) = self.peek().clone();
        let argument = match token {
            Token::Variable(name) => Argument::Variable(name),
            Token::Text(text) => Argument::Entity(text),
            Token::List(name) => Argument::List(name),
            Token::Mark("{") => return self.set(),
            Token::Word(word) => {
                let shell = "if you did, the shell took the quotes: put the whole query in single quotes";
                return Fault::at(
                    &span,
                    format!("write an entity in double quotes, \"{word}\", or a variable as ?{word} ({shell})"),
                );
            }
            _ => return self.expected("a ?variable, an \"entity\", a {set} or a $list"),
        };
        Ok((argument, self.advance()))
    }

    fn set(&mut self) -> Result<Spanned<Argument>, Fault> {
        let (start, mut members) = (self.advance().start, Vec::new());
        while members.is_empty() || self.accept(",") {
            let Token::Text(text) = self.peek().0.clone() else { return self.expected("an entity in double quotes") };
            members.push((text, self.advance()));
        }
        Ok((Argument::Set(members), start..self.require("}", "`,` or a closing `}`")?.end))
    }
}
