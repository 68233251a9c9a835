//! The terms of an ontology and the edges between them, as rows.

use hashbrown::{HashMap, HashSet};

use super::DESCRIPTION_HEADING;
use crate::Result;
use crate::input::read::columns::Wanted;
use crate::input::read::record::{Record, Rows};

/// The relation from a term to its parent.
pub(super) const IS_A: &str = "is_a";

#[derive(Default)]
pub(super) struct Term {
    pub line: u64,
    pub id: String,
    pub name: String,
    /// The exact ones, and the term's earlier ids.
    pub synonyms: Vec<String>,
    pub namespace: String,
    pub is_obsolete: bool,
}

pub(super) struct Link {
    pub line: u64,
    pub head: String,
    pub relation: String,
    pub tail: String,
}

#[derive(Default)]
pub(super) struct Ontology {
    pub terms: Vec<Term>,
    pub links: Vec<Link>,
    /// The names of relations, by their ids.
    pub relations: HashMap<String, String>,
}

impl Ontology {
    /// Obsolete terms are left out, with their edges. A relation with an id such as `BFO:0000050` goes by its name.
    pub fn rows(self, wanted: Wanted) -> OntologyRows {
        let obsolete: HashSet<&str> =
            self.terms.iter().filter(|term| term.is_obsolete).map(|term| term.id.as_str()).collect();
        let mut rows = Vec::new();
        for Term { line, id, name, synonyms, namespace, .. } in
            self.terms.iter().filter(|term| !obsolete.contains(term.id.as_str()))
        {
            let about = [name.as_str(), &synonyms.join("|"), namespace];
            let start = if wanted.is_edges() { &[id, "-", "-", "term"][..] } else { &[id.as_str()] };
            rows.push(Record::of(*line, start.iter().copied().chain(about)));
        }
        if !wanted.is_edges() {
            return OntologyRows { headings: &["id", "name", "synonyms", "kind"], rows: rows.into_iter() };
        }
        for Link { line, head, relation, tail } in &self.links {
            if !obsolete.contains(head.as_str()) && !obsolete.contains(tail.as_str()) {
                let name =
                    self.relations.get(relation).filter(|_| relation.contains(':')).map(|name| name.replace(' ', "_"));
                rows.push(Record::of(*line, [head.as_str(), name.as_ref().unwrap_or(relation), tail]));
            }
        }
        let headings = &[
            "subject",
            "predicate",
            "object",
            DESCRIPTION_HEADING,
            "subject label",
            "subject synonym",
            "subject category",
        ];
        OntologyRows { headings, rows: rows.into_iter() }
    }
}

pub(super) struct OntologyRows {
    headings: &'static [&'static str],
    rows: std::vec::IntoIter<Record>,
}

impl Rows for OntologyRows {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        self.rows.read(record)
    }

    fn headings(&self) -> Option<Record> {
        Some(Record::of(0, self.headings.iter().copied()))
    }
}
