//! Cypher's `MATCH … WHERE … RETURN`.

mod expression;
mod pattern;
mod projection;
mod uniqueness;

use open_cypher::TokenKind;
use open_cypher::ast::{Clause, ClauseKind, QueryKind, RegularQuery, SingleQuery, StatementKind, UnionOperator};

use self::pattern::Scope;
use super::logic::Logic;
use super::statement::{Names, Statement};
use super::{Size, Source, Translation};
use crate::answering::query::Fault;

type Outcome<T> = Result<T, Fault>;

fn fault<T>(span: open_cypher::Span, cause: impl Into<String>) -> Outcome<T> {
    Fault::at(&(span.start..span.end), cause)
}

fn unsupported<T>(span: open_cypher::Span, construct: &str) -> Outcome<T> {
    fault(span, super::unsupported("Cypher", construct))
}

pub(super) fn translate(source: Source) -> Outcome<Translation> {
    check_size(source.text)?;
    let program = match open_cypher::parse(source.text) {
        Ok(parsed) => parsed.program,
        Err(errors) => {
            let first = &errors.diagnostics()[0];
            return fault(first.primary_span, format!("this is not Cypher: {}", first.message));
        }
    };
    let [statement] = &program.statements[..] else { return unsupported(program.span, "more than one statement") };
    let StatementKind::Query(whole) = &statement.kind else { return unsupported(statement.span, "this statement") };
    if let Some(mode) = &whole.mode {
        return unsupported(mode.span, "EXPLAIN or PROFILE");
    }
    let QueryKind::Regular(query) = &whole.query.kind else { return unsupported(statement.span, "this statement") };
    let mut translator = Translator { source, names: Names::default(), scope: Scope::default() };
    translator.union(query)?.finish(source, Vec::new()).or_else(|construct| unsupported(statement.span, &construct))
}

/// One use of a `$name`.
pub(in crate::answering::query) struct Parameter {
    pub name: String,
    /// Whether it follows `IN`.
    pub is_list: bool,
}

/// The parameters that a text mentions, even if it is no valid query.
pub(in crate::answering::query) fn parameters(text: &str) -> Vec<Parameter> {
    let (mut found, mut previous) = (Vec::new(), "");
    for token in open_cypher::lex(text).tokens {
        if matches!(token.kind, TokenKind::Whitespace | TokenKind::LineComment | TokenKind::BlockComment) {
            continue;
        }
        if let Some(rest) = text.get(token.span.start..).and_then(|rest| rest.strip_prefix('$')) {
            let name: String = rest.chars().take_while(|&letter| letter.is_alphanumeric() || letter == '_').collect();
            if !name.is_empty() {
                found.push(Parameter { name, is_list: previous.eq_ignore_ascii_case("in") });
            }
        }
        previous = text.get(token.span.start..token.span.end).unwrap_or_default();
    }
    found
}

fn check_size(text: &str) -> Outcome<()> {
    use TokenKind::*;
    let mut size = Size::default();
    for token in open_cypher::lex(text).tokens {
        let counted = match token.kind {
            LeftParen | LeftBracket | LeftBrace => size.open(),
            RightParen | RightBracket | RightBrace => size.close(),
            String | Integer | Float | Comma | Whitespace | LineComment | BlockComment => Ok(()),
            _ => size.add_word(),
        };
        counted.or_else(|cause| fault(token.span, cause))?;
    }
    Ok(())
}

struct Translator<'a> {
    source: Source<'a>,
    names: Names,
    scope: Scope,
}

impl Translator<'_> {
    fn union(&mut self, query: &RegularQuery) -> Outcome<Statement> {
        let mut first = self.single(&query.head, None)?;
        for branch in &query.unions {
            let other = self.single(&branch.query, Some(&first))?;
            let is_plain = |own: &Statement| {
                let has_count = own.columns.iter().any(|column| column.output.variable().is_none());
                own.order.is_empty() && own.skip == 0 && own.limit.is_none() && !has_count
            };
            if !is_plain(&first) || !is_plain(&other) {
                return unsupported(branch.operator.span, "UNION of queries with counts, ORDER BY, SKIP or LIMIT");
            }
            if !first.columns.iter().map(|own| &own.output).eq(other.columns.iter().map(|own| &own.output)) {
                return unsupported(branch.operator.span, "UNION of queries that return different sorts of columns");
            }
            first.body = Logic::any([first.body, other.body]);
            (first.is_distinct, first.may_repeat) = (branch.operator.kind != UnionOperator::All, true);
        }
        Ok(first)
    }

    /// A later part of a union gives its answers the variables of the `first`.
    fn single(&mut self, query: &SingleQuery, first: Option<&Statement>) -> Outcome<Statement> {
        self.scope = Scope::default();
        let (matches, returned) = match query.kind.clauses.split_last() {
            Some((Clause { kind: ClauseKind::Return(last), .. }, before)) => (before, Some(&last.projection)),
            _ => (&query.kind.clauses[..], None),
        };
        if let (Some(first), Some(returned)) = (first, returned) {
            self.scope.reserved = projection::variables_like(returned, first);
        }
        let body = self.clauses(matches)?;
        match returned {
            Some(_) if matches.is_empty() => unsupported(query.span, "RETURN without MATCH"),
            Some(returned) => self.projection(returned, body),
            None => fault(query.span, "the query must end with RETURN"),
        }
    }

    fn clauses(&mut self, clauses: &[Clause]) -> Outcome<Logic> {
        let mut parts = Vec::new();
        for clause in clauses {
            match &clause.kind {
                ClauseKind::Match(own) if own.optional => return unsupported(clause.span, "OPTIONAL MATCH"),
                ClauseKind::Match(own) if own.mode.is_some() => return unsupported(clause.span, "a path mode"),
                ClauseKind::Match(own) => parts.push(self.matching(&own.pattern, own.where_clause.as_ref())?),
                _ => {
                    let text = &self.source.text[clause.span.start..clause.span.end];
                    let keyword = text.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
                    return unsupported(clause.span, &keyword.to_uppercase());
                }
            }
        }
        Ok(Logic::all(parts))
    }
}
