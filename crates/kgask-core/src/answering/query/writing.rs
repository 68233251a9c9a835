//! Pieces of a query's text, for programs that put queries together.

use super::lexer::{Token, tokens};
use super::syntax::{self, Expression};
use super::{Language, quote_entity};
use crate::graph::{Field, Graph};

/// A name for a variable that stands for entities of this kind, without its `?`.
pub fn variable_for(kind: &str) -> String {
    const LONGEST: usize = 20;
    let last_part = kind.rsplit([':', '/', '#']).next().unwrap_or_default();
    let word = last_part.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "_");
    if word.is_empty() || word.len() > LONGEST { "x".into() } else { word }
}

/// What follows a variable to hold it to this kind, as in `.kind = "Gene"`.
pub fn kind_test(graph: &Graph, kind: &str) -> String {
    let field = if matches!(graph.find_field("kind"), Ok(Field::Kind)) { "kind" } else { "\":kind\"" };
    format!(".{field} = {}", quote_entity(kind))
}

/// The query with one more condition that every answer must meet. `None` unless it is in kgask's own language, and
/// nothing follows its conditions.
pub fn with_condition(graph: &Graph, query: &str, condition: &str) -> Option<String> {
    let statement = syntax::parse(query, graph).ok().filter(|_| Language::of(query) == Language::Kgask)?;
    statement.plain_variables()?;
    let (_, colon) = tokens(query).ok()?.into_iter().find(|(token, _)| *token == Token::Mark(":"))?;
    let (columns, body) = (&query[..colon.end], query[colon.end..].trim());
    Some(match statement.body {
        Expression::Or(_) => format!("{columns} ({body}), {condition}"),
        _ => format!("{columns} {body}, {condition}"),
    })
}
