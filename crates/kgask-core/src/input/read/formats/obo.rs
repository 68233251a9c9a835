//! Ontologies in the OBO format.
//!
//! Published files often break the grammar in a date or a cross-reference. So only the clauses that matter go to the
//! parser, one at a time.

use fastobo::ast::{SynonymScope, TermClause, TermFrame};

use super::ontology::{IS_A, Link, Ontology, Term};
use crate::input::read::input::Input;
use crate::{Error, Result};

pub(super) fn is_obo(start: &[u8]) -> bool {
    let mut lines = start.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines.clone().any(|line| line == b"[Term]")
        || lines.find(|line| !line.is_empty()).is_some_and(|line| line.starts_with(b"format-version:"))
}

#[derive(PartialEq)]
enum Stanza {
    Term,
    Typedef,
    Other,
}

pub(super) fn read(input: Input) -> Result<Ontology> {
    let (mut lines, mut ontology) = (input.lines(), Ontology::default());
    let (mut stanza, mut term, mut links) = (Stanza::Other, Term::default(), Vec::new());
    loop {
        let batch = lines.batch(1000)?;
        if batch.is_empty() {
            ontology.add(&stanza, term, &mut links);
            return Ok(ontology);
        }
        for (line, text) in batch {
            let text = text.map_err(|cause| Error::input(lines.path(), line, cause))?;
            let text = text.trim();
            if text.starts_with('[') {
                ontology.add(&stanza, std::mem::replace(&mut term, Term { line, ..Term::default() }), &mut links);
                stanza = match text.split_inclusive(']').next() {
                    Some("[Term]") => Stanza::Term,
                    Some("[Typedef]") => Stanza::Typedef,
                    _ => Stanza::Other,
                };
            } else if stanza != Stanza::Other && !text.starts_with('!') {
                let fault = || Error::input(lines.path(), line, "this is not a clause as the OBO format has them");
                read_clause(text, line, &mut term, &mut links).ok_or_else(fault)?;
            }
        }
    }
}

impl Ontology {
    fn add(&mut self, stanza: &Stanza, term: Term, links: &mut Vec<Link>) {
        let links = links.drain(..).map(|link| Link { head: term.id.clone(), ..link });
        if *stanza == Stanza::Term {
            self.links.extend(links);
            self.terms.push(term);
        } else if *stanza == Stanza::Typedef && !term.name.is_empty() {
            self.relations.insert(term.id.clone(), term.name.clone());
        }
    }
}

/// Adds what one line says to the term, or to its links. `None` if the line is malformed.
fn read_clause(text: &str, line: u64, term: &mut Term, links: &mut Vec<Link>) -> Option<()> {
    let (tag, value) = text.split_once(':')?;
    let mut link = |relation: String, tail: String| links.push(Link { line, head: String::new(), relation, tail });
    match tag.trim() {
        "id" => term.id = format!("[Term]\nid:{value}\n").parse::<TermFrame>().ok()?.id().as_inner().to_string(),
        tag @ ("name" | "namespace" | "alt_id" | "synonym" | "is_a" | "relationship" | "is_obsolete") => {
            let frame = format!("[Term]\nid: x\n{tag}:{value}\n").parse::<TermFrame>().ok();
            match frame.as_ref().and_then(|frame| frame.clauses().first()).map(|clause| clause.as_inner()) {
                Some(TermClause::Name(name)) => term.name = name.as_str().trim().into(),
                Some(TermClause::Namespace(namespace)) => term.namespace = namespace.to_string(),
                Some(TermClause::AltId(id)) => term.synonyms.push(id.to_string()),
                Some(TermClause::Synonym(synonym)) if *synonym.scope() == SynonymScope::Exact => {
                    term.synonyms.push(synonym.description().as_str().into())
                }
                Some(TermClause::IsA(parent)) => link(IS_A.into(), parent.to_string()),
                Some(TermClause::Relationship(relation, tail)) => link(relation.to_string(), tail.to_string()),
                Some(TermClause::IsObsolete(is_obsolete)) => term.is_obsolete = *is_obsolete,
                // The names of chemicals hold braces that should have been escaped.
                None if tag == "name" => term.name = value.trim().into(),
                None if tag != "synonym" => return None,
                _ => {}
            }
        }
        _ => {}
    }
    Some(())
}
