//! Cypher and SPARQL, as text in kgask's own language.

mod compare;
mod cypher;
mod logic;
mod sparql;
mod statement;

use std::collections::BTreeMap;

pub(super) use self::cypher::parameters as cypher_parameters;
use self::logic::Logic;
use super::EntityLists;
use crate::base::limits;
use crate::base::setting::Setting;
use crate::base::words::counted;
use crate::graph::{Field, Graph};
use crate::{Error, Result};

/// The values that `$name` stands for in Cypher.
pub type Parameters = BTreeMap<String, serde_json::Value>;

/// A language that queries can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// kgask's own.
    Kgask,
    /// The language of Neo4j.
    Cypher,
    /// The language of RDF stores.
    Sparql,
}

impl Language {
    /// The language of a query, by its first word.
    pub fn of(query: &str) -> Self {
        const CYPHER: [&str; 11] =
            ["match", "optional", "with", "unwind", "return", "call", "create", "merge", "use", "explain", "profile"];
        const SPARQL: [&str; 8] = ["select", "prefix", "base", "ask", "construct", "describe", "insert", "delete"];
        let word = without_leading_comments(query).split(|letter: char| !letter.is_alphabetic()).next();
        let is_among = |words: &[&str]| words.iter().any(|own| own.eq_ignore_ascii_case(word.unwrap_or_default()));
        if is_among(&CYPHER) {
            Self::Cypher
        } else if is_among(&SPARQL) {
            Self::Sparql
        } else {
            Self::Kgask
        }
    }
}

fn without_leading_comments(mut query: &str) -> &str {
    loop {
        query = query.trim_start();
        let end = if query.starts_with('#') || query.starts_with("//") {
            "\n"
        } else if query.starts_with("/*") {
            "*/"
        } else {
            return query;
        };
        query = query.split_once(end).map_or("", |(_, rest)| rest);
    }
}

/// A query in kgask's own language.
pub(super) struct Translation {
    pub text: String,
    /// Where its result differs in form from that of the original.
    pub warnings: Vec<String>,
}

/// What a translator reads.
#[derive(Clone, Copy)]
struct Source<'a> {
    text: &'a str,
    graph: &'a Graph,
    lists: &'a EntityLists,
    parameters: &'a Parameters,
}

impl Source<'_> {
    /// How a query writes an entity's `id`, `name` or `kind`, even if a property has that name too.
    fn built_in(self, field: &str) -> String {
        if matches!(self.graph.find_field(field), Ok(Field::Property(_))) { format!(":{field}") } else { field.into() }
    }

    /// It holds for every entity, since each has an id.
    fn anything(self, variable: &str) -> Logic {
        Logic::property(variable, &self.built_in("id"), "!= \"\"")
    }

    /// It holds for no entity. A query cannot be just false, since it must mention its answer variables.
    fn nothing(self, variable: &str) -> Logic {
        Logic::property(variable, &self.built_in("id"), "in {}")
    }
}

fn unsupported(language: &str, construct: &str) -> String {
    format!("{construct} is outside the part of {language} that kgask reads")
}

/// The parsers recurse, so a text is measured before they see it.
#[derive(Default)]
struct Size {
    depth: usize,
    words: usize,
}

impl Size {
    fn open(&mut self) -> Result<(), String> {
        self.depth += 1;
        if self.depth > limits::QUERY_DEPTH {
            return Err(format!("the query nests more than {} levels deep", limits::QUERY_DEPTH));
        }
        self.add_word()
    }

    fn close(&mut self) -> Result<(), String> {
        self.depth = self.depth.saturating_sub(1);
        Ok(())
    }

    fn add_word(&mut self) -> Result<(), String> {
        self.words += 1;
        if self.words > limits::QUERY_WORDS {
            return Err(format!("the query has more than {} words and signs, constants aside", limits::QUERY_WORDS));
        }
        Ok(())
    }
}

/// Any query in kgask's own language.
pub fn translate(query: &str, graph: &Graph, lists: &EntityLists, parameters: &Parameters) -> Result<String> {
    Ok(if_foreign(query, graph, lists, parameters)?.map_or_else(|| query.into(), |translation| translation.text))
}

/// `None` for a query that is in kgask's own language already.
pub(super) fn if_foreign(
    text: &str,
    graph: &Graph,
    lists: &EntityLists,
    parameters: &Parameters,
) -> Result<Option<Translation>> {
    if text.len() > limits::QUERY_BYTES {
        return Err(Error::setting(
            Setting::Other("query"),
            format!("it is longer than {}", counted(limits::QUERY_BYTES, "byte")),
        ));
    }
    let source = Source { text, graph, lists, parameters };
    let translation = match Language::of(text) {
        Language::Kgask => return Ok(None),
        Language::Cypher => cypher::translate(source),
        Language::Sparql => sparql::translate(source),
    };
    translation.map(Some).map_err(|fault| fault.in_query(text))
}
