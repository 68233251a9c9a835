//! What stands before an atom's parentheses: one relation, or a pattern of several.
//!
//! ```text
//! choice   = sequence { "|" sequence }
//! sequence = step { "/" step }
//! step     = [ "^" ] ( relation | "[" choice "]" ) [ "*" | "+" | "{" number [ "," [ number ] ] "}" ]
//! ```

use super::lexer::{bare_word, json_string};
use super::syntax::{Spanned, quote_entity, quote_relation};
use super::{Fault, Span};
use crate::base::limits;
use crate::graph::Graph;

const OPERATORS: [char; 7] = ['|', '/', '^', '*', '+', '[', ']'];

pub(super) enum RouteSyntax {
    Relation(Spanned<String>),
    Inverse(Box<RouteSyntax>),
    Sequence(Vec<RouteSyntax>),
    Choice(Vec<RouteSyntax>),
    /// Once or more often; with `*`, also never.
    Repeat {
        inner: Box<RouteSyntax>,
        may_be_empty: bool,
    },
    /// So many edges, of which none comes twice.
    Trail {
        inner: Box<RouteSyntax>,
        least: usize,
        most: Option<usize>,
        span: Span,
    },
}

/// A relation as a pattern writes it.
pub(super) fn quote_in_route(name: &str) -> String {
    if name.contains(OPERATORS) { quote_entity(name) } else { quote_relation(name) }
}

/// The pattern that starts at byte `start` of the query, and where it ends. `relations` counts those named so far.
pub(super) fn parse(
    query: &str,
    start: usize,
    graph: &Graph,
    relations: &mut usize,
) -> Result<(RouteSyntax, usize), Fault> {
    let mut parser = Parser { query, graph, at: start, relations };
    Ok((parser.choice(0)?, parser.at))
}

struct Parser<'a> {
    query: &'a str,
    graph: &'a Graph,
    at: usize,
    relations: &'a mut usize,
}

impl Parser<'_> {
    fn accept(&mut self, mark: char) -> bool {
        let is_next = self.query[self.at..].starts_with(mark);
        self.at += usize::from(is_next);
        is_next
    }

    fn fault<T>(&self, cause: impl Into<String>) -> Result<T, Fault> {
        let len = self.query[self.at..].chars().next().map_or(0, char::len_utf8);
        Fault::at(&(self.at..self.at + len), cause)
    }

    fn choice(&mut self, depth: usize) -> Result<RouteSyntax, Fault> {
        let mut parts = vec![self.sequence(depth)?];
        while self.accept('|') {
            parts.push(self.sequence(depth)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { RouteSyntax::Choice(parts) })
    }

    fn sequence(&mut self, depth: usize) -> Result<RouteSyntax, Fault> {
        let mut parts = vec![self.step(depth)?];
        while self.accept('/') {
            parts.push(self.step(depth)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { RouteSyntax::Sequence(parts) })
    }

    fn step(&mut self, depth: usize) -> Result<RouteSyntax, Fault> {
        if depth > limits::QUERY_DEPTH {
            return self.fault(format!("the path nests more than {} levels deep", limits::QUERY_DEPTH));
        }
        let is_inverse = self.name_of_the_graph().is_none() && self.accept('^');
        let mut step = if self.name_of_the_graph().is_none() && self.accept('[') {
            let inner = self.choice(depth + 1)?;
            if !self.accept(']') {
                return self.fault("expected a closing `]`; a path has no spaces");
            }
            inner
        } else {
            self.relation()?
        };
        let start = self.at;
        if self.accept('*') || self.accept('+') {
            step = RouteSyntax::Repeat { inner: Box::new(step), may_be_empty: &self.query[start..self.at] == "*" };
        } else if self.accept('{') {
            let least = self.number();
            let most = if self.accept(',') { self.number() } else { least };
            let (Some(least), true) = (least, self.accept('}')) else {
                return self.fault("write the number of edges as {2}, {1,3} or {2,}, with no spaces");
            };
            let span = start..self.at;
            if most.is_some_and(|most| most < least) {
                return Fault::at(&span, "the first number must not be the greater one");
            }
            step = RouteSyntax::Trail { inner: Box::new(step), least, most, span };
        }
        Ok(if is_inverse { RouteSyntax::Inverse(Box::new(step)) } else { step })
    }

    fn number(&mut self) -> Option<usize> {
        let digits = self.query[self.at..].split(|letter: char| !letter.is_ascii_digit()).next()?;
        self.at += digits.len();
        digits.parse().ok()
    }

    /// A relation's own name may have operators in it, as an IRI has. This is the length of the longest that comes next.
    fn name_of_the_graph(&self) -> Option<usize> {
        const MOST_OPERATORS: usize = 32;
        let word = bare_word(&self.query[self.at..]);
        let inner_ends = word.match_indices(OPERATORS).take(MOST_OPERATORS).map(|(end, _)| end);
        inner_ends
            .chain([word.len()])
            .filter(|&end| end > 0 && self.graph.match_relation(&word[..end]).is_some())
            .last()
    }

    fn relation(&mut self) -> Result<RouteSyntax, Fault> {
        *self.relations += 1;
        if *self.relations > limits::QUERY_RELATIONS {
            return self.fault(format!("the query names relations more than {} times", limits::QUERY_RELATIONS));
        }
        let (start, rest) = (self.at, &self.query[self.at..]);
        let (name, len) = if rest.starts_with('"') {
            json_string(rest).map_err(|(len, cause)| Fault { span: start..start + len, cause })?
        } else {
            let word = bare_word(rest);
            let len = self.name_of_the_graph().or_else(|| word.find(OPERATORS)).unwrap_or(word.len());
            (word[..len].into(), len)
        };
        if len == 0 {
            return self.fault("expected a relation");
        }
        self.at += len;
        Ok(RouteSyntax::Relation((name, start..self.at)))
    }
}
