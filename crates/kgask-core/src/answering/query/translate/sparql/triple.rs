//! Triples and property paths. The graph has a triple for each edge, and for each entity's name, kind and properties.

use percent_encoding::percent_decode_str;
use spargebra::algebra::PropertyPathExpression as Path;
use spargebra::term::{GroundTerm, NamedNode, NamedNodePattern, TermPattern, TriplePattern};

use super::super::compare::Predicate;
use super::super::logic::{End, Logic};
use super::pattern::Bound;
use super::{Meaning, Outcome, Translator, unsupported};
use crate::answering::query::route_syntax::quote_in_route;
use crate::graph::{Literal, RelationId};
use crate::input::read::{RDF_BASE, RDF_NAMES};

const TYPE: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type";
const SCHEMA: &str = "http://www.w3.org/2001/XMLSchema#";

/// What an IRI may be called in the graph: as it stands, or with its escapes undone.
fn spellings(iri: &NamedNode) -> [String; 2] {
    let text = iri.as_str().strip_prefix(RDF_BASE).unwrap_or(iri.as_str());
    [percent_decode_str(text).decode_utf8_lossy().into(), text.into()]
}

fn last_part(iri: &str) -> &str {
    iri.rsplit(['/', '#']).next().unwrap_or(iri)
}

impl Translator<'_> {
    /// The error is the id that the graph lacks.
    pub(super) fn id(&self, iri: &NamedNode) -> Result<String, String> {
        let [decoded, plain] = spellings(iri);
        let candidates = if iri.as_str().starts_with(RDF_BASE) { [&decoded, &plain] } else { [&plain, &decoded] };
        candidates.into_iter().find(|id| self.source.graph.entity_with_id(id).is_some()).cloned().ok_or(decoded.clone())
    }

    fn relation(&self, iri: &NamedNode) -> Outcome<RelationId> {
        let (graph, [decoded, plain]) = (self.source.graph, spellings(iri));
        let found = graph.match_relation(&plain).or_else(|| graph.match_relation(&decoded));
        found.map_or_else(|| graph.find_relation(&decoded).map_err(|error| error.to_string()), Ok)
    }

    /// The meaning of a variable or a blank node, which is an entity unless some triple has said otherwise.
    pub(super) fn bind(&mut self, name: String, wanted: &str, bound: &mut Bound) -> Meaning {
        bound.certain.insert(name.clone());
        self.meanings.entry(name).or_insert_with(|| Meaning::Entity(self.names.fresh(wanted))).clone()
    }

    pub(super) fn end(&mut self, term: &TermPattern, bound: &mut Bound) -> Outcome<End> {
        let wanted = match term {
            TermPattern::NamedNode(iri) => {
                let hint = |id: String| {
                    format!("no entity has the id {id:?}; `kgask search` finds ids, and rdfs:label takes a name")
                };
                return self.id(iri).map(End::Entity).map_err(hint);
            }
            TermPattern::Literal(literal) => {
                return Err(format!("an edge joins entities, which are written as <id> and not as {literal}"));
            }
            TermPattern::Variable(variable) => variable.as_str(),
            TermPattern::BlankNode(_) => "node",
        };
        match self.bind(term.to_string(), wanted, bound) {
            Meaning::Entity(variable) => Ok(End::Variable(variable)),
            Meaning::Value(_) => unsupported(&format!("{term} as both a literal or a class, and an entity,")),
        }
    }

    pub(super) fn triple(&mut self, triple: &TriplePattern, bound: &mut Bound) -> Outcome<Logic> {
        let NamedNodePattern::NamedNode(predicate) = &triple.predicate else {
            return unsupported("a variable as a predicate");
        };
        let subject = self.end(&triple.subject, bound)?;
        let Some(property) = self.property(predicate) else {
            let ends = [subject, self.end(&triple.object, bound)?];
            return self.path(&Path::NamedNode(predicate.clone()), ends);
        };
        let (variable, is_subject) = match subject {
            End::Variable(variable) => (variable, Logic::TRUE),
            entity => {
                let variable = self.names.fresh("node");
                (variable.clone(), Logic::Among { variable, others: vec![entity] })
            }
        };
        let value = self.source.value_of_entity(&variable, &property);
        let test = match &triple.object {
            TermPattern::NamedNode(class) => self.is_among(&Meaning::Value(value), &[&class.clone().into()], true)?,
            TermPattern::Literal(literal) => self.is_among(&Meaning::Value(value), &[&literal.clone().into()], true)?,
            TermPattern::Variable(_) | TermPattern::BlankNode(_) => {
                let name = triple.object.to_string();
                bound.certain.insert(name.clone());
                match self.meanings.entry(name).or_insert_with(|| Meaning::Value(value.clone())) {
                    Meaning::Value(own) if own.variable == variable && own.property == property => {}
                    _ => return unsupported(&format!("joining on the literal or class {}", triple.object)),
                }
                match value.meets(Predicate::IsPresent, true).or_else(unsupported)? {
                    always if always == Logic::TRUE => self.source.anything(&variable),
                    is_present => is_present,
                }
            }
        };
        Ok(Logic::all([is_subject, test]))
    }

    /// The field of an entity that the predicate gives, unless it is a relation.
    fn property(&self, predicate: &NamedNode) -> Option<String> {
        let (graph, [decoded, plain]) = (self.source.graph, spellings(predicate));
        if graph.match_relation(&plain).or_else(|| graph.match_relation(&decoded)).is_some() {
            None
        } else if RDF_NAMES.contains(&&plain[..]) {
            Some(self.source.built_in("name"))
        } else if plain == TYPE {
            Some(self.source.built_in("kind"))
        } else {
            [&decoded[..], last_part(&decoded)]
                .into_iter()
                .find(|name| graph.find_field(name).is_ok())
                .map(String::from)
        }
    }

    /// An IRI is a class here.
    pub(super) fn constant(&self, term: &GroundTerm) -> Outcome<Literal> {
        let literal = match term {
            GroundTerm::NamedNode(iri) => return Ok(Literal::Text(spellings(iri)[0].clone())),
            GroundTerm::Literal(literal) => literal,
        };
        let (text, datatype) = (literal.value(), literal.datatype());
        match datatype.as_str().strip_prefix(SCHEMA) {
            Some("boolean") => Ok(Literal::Flag(text == "true" || text == "1")),
            Some("integer" | "int" | "long" | "decimal" | "float" | "double") => {
                let number = text.parse().ok().filter(|number: &f64| number.is_finite());
                number.map(Literal::Number).ok_or_else(|| format!("{literal} is no number"))
            }
            Some("string") => Ok(Literal::Text(text.into())),
            _ if literal.language().is_some_and(|tag| tag.split('-').next() == Some("en")) => {
                Ok(Literal::Text(text.into()))
            }
            _ => unsupported(&format!("the literal {literal}, of that type or language,")),
        }
    }

    /// Sequences and alternatives become conditions of their own, whose edges can be predicted.
    pub(super) fn path(&mut self, path: &Path, [head, tail]: [End; 2]) -> Outcome<Logic> {
        self.has_repeats |= !matches!(
            path,
            Path::NamedNode(_) | Path::Reverse(_) | Path::ZeroOrMore(_) | Path::OneOrMore(_) | Path::ZeroOrOne(_)
        );
        Ok(match path {
            Path::Reverse(inner) => self.path(inner, [tail, head])?,
            Path::Sequence(first, second) => {
                let between = End::Variable(self.names.fresh("node"));
                Logic::all([self.path(first, [head, between.clone()])?, self.path(second, [between, tail])?])
            }
            Path::Alternative(first, second) if !is_one_edge(path) => {
                Logic::any([self.path(first, [head.clone(), tail.clone()])?, self.path(second, [head, tail])?])
            }
            _ => Logic::Edge { route: self.route(path)?, ends: [head, tail], condition: None },
        })
    }

    fn route(&self, path: &Path) -> Outcome<String> {
        let graph = self.source.graph;
        let grouped = |inner: &Path| {
            self.route(inner).map(|text| if matches!(inner, Path::NamedNode(_)) { text } else { format!("[{text}]") })
        };
        Ok(match path {
            Path::NamedNode(iri) => quote_in_route(&graph.relation(self.relation(iri)?).name),
            Path::Reverse(inner) => format!("^{}", grouped(inner)?),
            Path::Sequence(first, second) => format!("{}/{}", grouped(first)?, grouped(second)?),
            Path::Alternative(first, second) => format!("{}|{}", self.route(first)?, self.route(second)?),
            Path::ZeroOrMore(inner) => grouped(inner)? + "*",
            Path::OneOrMore(inner) => grouped(inner)? + "+",
            Path::ZeroOrOne(inner) => grouped(inner)? + "{0,1}",
            Path::NegatedPropertySet(iris) => {
                let left_out: Vec<RelationId> = iris
                    .iter()
                    .filter(|iri| self.property(iri).is_none())
                    .map(|iri| self.relation(iri))
                    .collect::<Outcome<_>>()?;
                let others = graph.relations().filter(|(id, _)| !left_out.contains(id));
                others
                    .map(|(_, relation)| quote_in_route(&relation.name))
                    .reduce(|all, next| all + "|" + &next)
                    .ok_or("no relation is left after `!`")?
            }
        })
    }
}

fn is_one_edge(path: &Path) -> bool {
    match path {
        Path::NamedNode(_) | Path::NegatedPropertySet(_) => true,
        Path::Reverse(inner) => is_one_edge(inner),
        Path::Alternative(first, second) => is_one_edge(first) && is_one_edge(second),
        _ => false,
    }
}
