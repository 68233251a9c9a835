//! Turtle, and N-Triples as a part of it. A triple with a literal is no edge, but a label names its subject.

use std::borrow::Cow;
use std::io::Read;
use std::path::PathBuf;

use hashbrown::HashMap;
use oxrdf::{BlankNode, NamedNode, NamedOrBlankNode, Term};
use oxttl::turtle::ReaderTurtleParser;
use oxttl::{TurtleParseError, TurtleParser};

use super::{DESCRIPTION_HEADING, LITERAL};
use crate::input::read::columns::Wanted;
use crate::input::read::input::Input;
use crate::input::read::record::{Record, Rows};
use crate::{Error, Result};

/// Relative IRIs are resolved against this and then lose it again, so that ids do not depend on where a file lies.
pub(crate) const BASE: &str = "relative:/";

pub(crate) const NAMES: [&str; 5] = [
    "http://www.w3.org/2000/01/rdf-schema#label",
    "http://www.w3.org/2004/02/skos/core#prefLabel",
    "https://w3id.org/biolink/vocab/name",
    "http://schema.org/name",
    "https://schema.org/name",
];
const SYNONYMS: [&str; 4] = [
    "http://www.w3.org/2004/02/skos/core#altLabel",
    "http://www.geneontology.org/formats/oboInOwl#hasExactSynonym",
    "https://w3id.org/biolink/vocab/synonym",
    "https://w3id.org/biolink/vocab/symbol",
];

pub(super) fn is_rdf(input: &Input, start: &[u8]) -> bool {
    let first = start
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .find(|line| !line.is_empty() && !line.starts_with(b"#"))
        .unwrap_or_default();
    let declares = [&b"@prefix "[..], b"@base ", b"PREFIX ", b"BASE <"].iter().any(|word| first.starts_with(word));
    let is_statement =
        (first.starts_with(b"<") || first.starts_with(b"_:")) && first.ends_with(b".") && first.contains(&b'>');
    declares || is_statement || ["nt", "ttl"].contains(&input.extension().as_str())
}

pub(super) struct Rdf<'a> {
    path: PathBuf,
    triples: ReaderTurtleParser<Box<dyn Read + 'a>>,
    /// Whether edges are wanted, or only the labels.
    gives_edges: bool,
    /// A blank node belongs to its file, and the parser names anonymous ones at random, so all are numbered anew.
    scope: usize,
    blanks: HashMap<BlankNode, usize>,
    count: u64,
}

impl<'a> Rdf<'a> {
    pub fn new(input: Input<'a>, wanted: Wanted) -> Self {
        let triples = TurtleParser::new().with_base_iri(BASE).expect("the base is an IRI").for_reader(input.bytes);
        Self {
            path: input.path,
            triples,
            gives_edges: wanted.is_edges(),
            scope: input.scope,
            blanks: HashMap::new(),
            count: 0,
        }
    }

    fn id<'n>(&mut self, node: &'n NamedOrBlankNode) -> Cow<'n, str> {
        match node {
            NamedOrBlankNode::NamedNode(iri) => relative(iri).into(),
            NamedOrBlankNode::BlankNode(blank) => {
                let next = self.blanks.len();
                format!("_:f{}b{}", self.scope, self.blanks.entry(blank.clone()).or_insert(next)).into()
            }
        }
    }
}

fn relative(iri: &NamedNode) -> &str {
    iri.as_str().strip_prefix(BASE).map_or(iri.as_str(), |rest| if rest.is_empty() { "." } else { rest })
}

impl Rows for Rdf<'_> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        while let Some(triple) = self.triples.next() {
            let triple = triple.map_err(|error| match error {
                TurtleParseError::Io(cause) => Error::io("read", &self.path)(cause),
                TurtleParseError::Syntax(cause) => {
                    let hint = "N-Triples and Turtle are read, but not N-Quads or TriG, which name a graph as well";
                    Error::input(&self.path, cause.location().start.line + 1, format!("{}; {hint}", cause.message()))
                }
            })?;
            let (subject, predicate) = (self.id(&triple.subject), relative(&triple.predicate));
            let (mut name, mut synonym) = ("", "");
            if let Term::Literal(literal) = &triple.object {
                let is_english = literal.language().is_none_or(|tag| tag.split('-').next() == Some("en"));
                if NAMES.contains(&predicate) && is_english {
                    name = literal.value();
                } else if NAMES.contains(&predicate) || SYNONYMS.contains(&predicate) {
                    synonym = literal.value();
                }
            }
            self.count += 1;
            record.clear(self.count);
            if self.gives_edges {
                let object = NamedOrBlankNode::try_from(triple.object.clone()).ok();
                let (object, literal) = object.as_ref().map_or(("-".into(), LITERAL), |object| (self.id(object), ""));
                [&subject, predicate, &object, literal, name, synonym].into_iter().for_each(|field| record.push(field));
                return Ok(true);
            }
            if !name.is_empty() || !synonym.is_empty() {
                [&subject, name, synonym].into_iter().for_each(|field| record.push(field));
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn headings(&self) -> Option<Record> {
        let headings: &[&str] = if self.gives_edges {
            &["subject", "predicate", "object", DESCRIPTION_HEADING, "subject label", "subject synonym"]
        } else {
            &["id", "name", "synonym"]
        };
        Some(Record::of(0, headings.iter().copied()))
    }
}
