//! The grammar, by recursive descent.
//!
//! ```text
//! query     = column { "," column } ":" any [ "order by" key { "," key } ] [ "skip" number ] [ "limit" number ]
//! column    = output [ "as" string ]
//! key       = output [ "asc" | "desc" ]
//! output    = variable [ "." name ] | "count" "(" variable { "," variable } ")"
//! any       = all { "or" all }
//! all       = condition { ("," | "and") condition }
//! condition = "not" condition | "known" condition | "(" any ")"
//!           | route "(" term "," term ")" [ "[" condition on edges "]" ]
//!           | variable ("!=" | "=" | "in" | "not" "in") term | variable "." name (comparison | "in" "$" name)
//! term      = variable | string | "{" string { "," string } "}" | "$" name
//! ```

use super::alternatives::{self, Alternatives};
use super::lexer::{Token, tokens};
use super::route_syntax::{self, RouteSyntax};
use super::{Fault, Span};
use crate::base::limits;
use crate::graph::Graph;

pub(super) type Spanned<T> = (T, Span);

pub(super) enum Argument {
    Variable(String),
    Entity(String),
    Set(Vec<Spanned<String>>),
    List(String),
}

pub(super) enum Expression {
    Atom {
        route: Spanned<RouteSyntax>,
        arguments: [Spanned<Argument>; 2],
        /// The condition on its edges, with its brackets.
        condition: Option<Span>,
        known: bool,
        span: Span,
    },
    /// The variable is, or is among, the other.
    Test {
        variable: Spanned<String>,
        other: Spanned<Argument>,
    },
    /// The variable's property meets a comparison, or else is in a list.
    Property {
        variable: Spanned<String>,
        property: Spanned<String>,
        list: Option<String>,
        /// Of the comparison or the list.
        span: Span,
    },
    And(Vec<Expression>),
    Or(Vec<Expression>),
    Not(Box<Expression>),
}

/// What a column holds, or answers are ordered by.
pub(super) enum OutputSyntax {
    Variable { name: Spanned<String>, property: Option<Spanned<String>> },
    Count(Vec<Spanned<String>>),
}

pub(super) struct ColumnSyntax {
    pub output: OutputSyntax,
    pub alias: Option<String>,
}

pub(super) struct KeySyntax {
    pub output: OutputSyntax,
    pub is_descending: bool,
}

/// A whole query.
pub(super) struct Statement {
    pub columns: Vec<ColumnSyntax>,
    pub body: Expression,
    pub order: Vec<KeySyntax>,
    pub skip: usize,
    pub limit: Option<usize>,
    /// Each `or`, for [`alternatives::check`].
    disjunctions: Vec<Alternatives>,
}

impl Statement {
    /// The answer variable, if the query has nothing else around its body.
    pub fn only_variable(&self) -> Option<&Spanned<String>> {
        match &self.columns[..] {
            [ColumnSyntax { output: OutputSyntax::Variable { name, property: None }, .. }]
                if self.order.is_empty() && self.skip == 0 && self.limit.is_none() =>
            {
                Some(name)
            }
            _ => None,
        }
    }

    /// The answer variables, if the query has nothing else around its body.
    pub fn plain_variables(&self) -> Option<Vec<String>> {
        if !self.order.is_empty() || self.skip > 0 || self.limit.is_some() {
            return None;
        }
        let plain = |column: &ColumnSyntax| match column {
            ColumnSyntax { output: OutputSyntax::Variable { name: (name, _), property: None }, alias: None } => {
                Some(name.clone())
            }
            _ => None,
        };
        self.columns.iter().map(plain).collect()
    }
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

/// Reads a query, and refuses an `or` that lacks its brackets.
pub(super) fn parse(query: &str, graph: &Graph) -> Result<Statement, Fault> {
    let tokens = tokens(query)?;
    let statement = parse_tokens(query, tokens.clone(), graph)?;
    for alternatives in &statement.disjunctions {
        alternatives::check(query, &tokens, alternatives)?;
    }
    Ok(statement)
}

pub(super) fn parse_tokens(query: &str, mut tokens: Vec<Spanned<Token>>, graph: &Graph) -> Result<Statement, Fault> {
    tokens.reverse();
    Parser { query, graph, tokens, conditions: 0, relations: 0, taken: 0, disjunctions: Vec::new() }.statement()
}

struct Parser<'a> {
    query: &'a str,
    graph: &'a Graph,
    /// Last first; [`Token::End`] is never taken.
    tokens: Vec<Spanned<Token>>,
    conditions: usize,
    relations: usize,
    /// Where the last token that was taken ends.
    taken: usize,
    disjunctions: Vec<Alternatives>,
}

#[derive(Clone, Copy)]
struct Context {
    depth: usize,
    known: bool,
}

impl Parser<'_> {
    fn statement(mut self) -> Result<Statement, Fault> {
        let (mut columns, mut order) = (Vec::new(), Vec::new());
        while columns.is_empty() || self.accept(",") {
            let output = self.output(columns.len())?;
            let alias = if self.accept_word("as") { Some(self.alias()?) } else { None };
            columns.push(ColumnSyntax { output, alias });
        }
        self.require(":", "`:` after the answer variables")?;
        let body = self.any(Context { depth: 0, known: false })?;
        if self.accept_word("order") {
            if !self.accept_word("by") {
                return self.expected("`by`");
            }
            while order.is_empty() || self.accept(",") {
                let output = self.output(order.len())?;
                order.push(KeySyntax { output, is_descending: !self.accept_word("asc") && self.accept_word("desc") });
            }
        }
        let skip = if self.accept_word("skip") { self.number(0)? } else { 0 };
        let limit = if self.accept_word("limit") { Some(self.number(1)?) } else { None };
        if self.peek().0 != Token::End {
            return self.expected("`,`, `and`, `or` or the end of the query");
        }
        Ok(Statement { columns, body, order, skip, limit, disjunctions: self.disjunctions })
    }

    /// The output that comes after so many others.
    fn output(&mut self, earlier: usize) -> Result<OutputSyntax, Fault> {
        if earlier == limits::QUERY_ATOMS {
            return Fault::at(&self.peek().1, format!("the query has more than {earlier} columns"));
        }
        if !self.accept_word("count") {
            let name = self.variable("the answer variable, as in `?drug : treats(?drug, \"asthma\")`")?;
            return Ok(OutputSyntax::Variable { name, property: self.property() });
        }
        self.require("(", "`(` and the variable to count")?;
        let mut counted = Vec::new();
        while counted.is_empty() || self.accept(",") {
            counted.push(self.variable("the variable to count")?);
        }
        self.require(")", "a closing `)`").map(|_| OutputSyntax::Count(counted))
    }

    fn variable(&mut self, wanted: &str) -> Result<Spanned<String>, Fault> {
        let Token::Variable(name) = self.peek().0.clone() else { return self.expected(wanted) };
        Ok((name, self.advance()))
    }

    fn property(&mut self) -> Option<Spanned<String>> {
        let Token::Property(name) = self.peek().0.clone() else { return None };
        Some((name, self.advance()))
    }

    fn alias(&mut self) -> Result<String, Fault> {
        let Token::Text(name) = self.peek().0.clone() else { return self.expected("a heading in double quotes") };
        self.advance();
        Ok(name)
    }

    fn number(&mut self, least: usize) -> Result<usize, Fault> {
        let number = if let Token::Word(word) = &self.peek().0 { word.parse().ok() } else { None };
        let Some(number) = number.filter(|&number| number >= least) else {
            return self.expected(&format!("a whole number, from {least}"));
        };
        self.advance();
        Ok(number)
    }

    /// These words are no keywords, so relations may have them as names.
    fn accept_word(&mut self, wanted: &str) -> bool {
        let is_next = matches!(&self.peek().0, Token::Word(word) if word.eq_ignore_ascii_case(wanted));
        is_next.then(|| self.advance()).is_some()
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
            Token::Word(_) | Token::Text(_) => self.atom(span.start, context.known),
            _ => self.expected("a condition, such as `relation(?a, ?b)`"),
        }
    }

    fn atom(&mut self, start: usize, known: bool) -> Result<Expression, Fault> {
        let (route, end) = route_syntax::parse(self.query, start, self.graph, &mut self.relations)?;
        while self.peek().0 != Token::End && self.peek().1.end <= end {
            self.advance();
        }
        self.require("(", "`(` after the relation; put a relation with spaces in double quotes")?;
        let head = self.argument()?;
        self.require(",", "`,` and a second argument")?;
        let tail = self.argument()?;
        self.require(")", "`)` after the relation's two arguments")?;
        let condition = (self.peek().0 == Token::Condition).then(|| self.advance());
        Ok(Expression::Atom {
            route: (route, start..end),
            arguments: [head, tail],
            condition,
            known,
            span: start..self.taken,
        })
    }

    fn property_test(&mut self, variable: Spanned<String>, property: Spanned<String>) -> Result<Expression, Fault> {
        let list = match self.accept("in").then(|| self.peek().0.clone()) {
            Some(Token::List(name)) => Some(name),
            None if self.peek().0 == Token::Comparison => None,
            _ => return self.expected("one of = != < <= > >= is in contains matches, and a constant"),
        };
        Ok(Expression::Property { variable, property, list, span: self.advance() })
    }

    fn test(&mut self, variable: Spanned<String>) -> Result<Expression, Fault> {
        self.advance();
        if let Some(property) = self.property() {
            return self.property_test(variable, property);
        }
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
