//! Ontologies as OBO Graph JSON.

use std::io::BufReader;

use serde::Deserialize;

use super::ontology::{Link, Ontology, Term};
use crate::input::read::input::Input;
use crate::{Error, Result};

#[derive(Deserialize)]
struct Document {
    graphs: Vec<Graph>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Graph {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

#[derive(Deserialize)]
struct Node {
    id: String,
    lbl: Option<String>,
    #[serde(rename = "type")]
    sort: Option<String>,
    meta: Option<Meta>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Meta {
    deprecated: bool,
    synonyms: Vec<Annotation>,
    basic_property_values: Vec<Annotation>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotation {
    pred: String,
    val: String,
}

#[derive(Deserialize)]
struct Edge {
    #[serde(alias = "subj")]
    sub: String,
    pred: String,
    obj: String,
}

/// The id as the OBO format and annotation files write it: `HP:0000118` for `http://purl.obolibrary.org/obo/HP_0000118`.
fn curie(iri: String) -> String {
    match iri.strip_prefix("http://purl.obolibrary.org/obo/") {
        Some(local) => local.split_once('#').map_or_else(|| local.replacen('_', ":", 1), |(_, name)| name.into()),
        None => iri,
    }
}

/// In errors that come after parsing, a line is a term's or an edge's number.
pub(super) fn read(input: Input) -> Result<Ontology> {
    let document: Document = serde_json::from_reader(BufReader::new(input.bytes)).map_err(|cause| {
        Error::input(&input.path, cause.line() as u64, format!("this is not OBO Graph JSON: {cause}"))
    })?;
    let mut ontology = Ontology::default();
    for Graph { nodes, edges } in document.graphs {
        let mut properties = hashbrown::HashSet::new();
        for (line, Node { id, lbl, sort, meta }) in (1..).zip(nodes) {
            let (id, meta) = (curie(id), meta.unwrap_or_default());
            if sort.as_deref() == Some("PROPERTY") {
                ontology.relations.extend(lbl.map(|name| (id.clone(), name)));
                properties.insert(id);
                continue;
            }
            let mut term =
                Term { line, id, name: lbl.unwrap_or_default(), is_obsolete: meta.deprecated, ..Term::default() };
            for Annotation { pred, val } in meta.basic_property_values.into_iter().chain(meta.synonyms) {
                match pred.rsplit(['#', ':']).next() {
                    Some("hasExactSynonym" | "hasAlternativeId") => term.synonyms.push(val),
                    Some("hasOBONamespace") => term.namespace = val,
                    _ => {}
                }
            }
            ontology.terms.push(term);
        }
        for (line, Edge { sub, pred, obj }) in (1..).zip(edges) {
            let link = Link { line, head: curie(sub), relation: curie(pred), tail: curie(obj) };
            if !properties.contains(&link.head) && !["subPropertyOf", "inverseOf"].contains(&link.relation.as_str()) {
                ontology.links.push(link);
            }
        }
    }
    Ok(ontology)
}
