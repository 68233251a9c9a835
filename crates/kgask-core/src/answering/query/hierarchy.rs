//! Noticing that a query names a broad term, whose narrower terms it leaves out.

use super::formula::{Atom, Formula, Term, Vars};
use super::pin::intersection;
use super::route_syntax::quote_in_route;
use super::syntax::quote_entity;
use crate::graph::{EntityId, Graph, RelationId, Split};

/// What a query leaves out, and the same query with it.
pub(super) struct Widening {
    pub warning: String,
    pub query: String,
}

/// A place of an atom that holds a broad term.
struct BroadPlace<'a> {
    atom: &'a Atom,
    at: usize,
    term: EntityId,
    hierarchy: RelationId,
}

/// `formula` is that of the query `text`, and has these `variables`. Those that are `named` stand for given entities.
pub(super) fn widen(
    formula: &Formula,
    graph: &Graph,
    text: &str,
    variables: &[String],
    named: Vars,
) -> Option<Widening> {
    let hierarchies: Vec<RelationId> =
        graph.relations().filter(|(_, relation)| relation.is_hierarchy()).map(|(id, _)| id).collect();
    let mut places = Vec::new();
    if !hierarchies.is_empty() {
        Search { graph, hierarchies, named }.visit(formula, &[formula], &mut places);
    }
    let first = places.first()?;
    let mut unused = (1..).map(|number| if number == 1 { "?narrower".into() } else { format!("?narrower{number}") });
    let mut query = String::new();
    let mut copied = 0;
    for of_atom in places.chunk_by(|a, b| a.atom.index == b.atom.index) {
        let (atom, mut closures) = (of_atom[0].atom, String::new());
        query.extend([&text[copied..atom.span.start], "("]);
        copied = atom.span.start;
        for BroadPlace { at, hierarchy, .. } in of_atom {
            let (argument, variable) = (&atom.arguments[*at], unused.find(|name| !variables.contains(name))?);
            query.extend([&text[copied..argument.start], &variable]);
            copied = argument.end;
            let relation = quote_in_route(&graph.relation(*hierarchy).name);
            closures += &format!(", {relation}*({variable}, {})", &text[argument.clone()]);
        }
        query.extend([&text[copied..atom.span.end], &closures, ")"]);
        copied = atom.span.end;
    }
    query += &text[copied..];
    let example = graph.tails(first.hierarchy.backward(), first.term, Split::EVERYTHING)[0];
    let [term, example] = [first.term, example].map(|entity| quote_entity(graph.name(entity)));
    let warning =
        format!("{term} has narrower terms, such as {example}, which this query leaves out. With them: {query}");
    Some(Widening { warning, query })
}

struct Search<'a> {
    graph: &'a Graph,
    hierarchies: Vec<RelationId>,
    named: Vars,
}

impl Search<'_> {
    /// The `scopes` are the whole query, and each alternative or negated part that `formula` stands in.
    fn visit<'f>(&self, formula: &'f Formula, scopes: &[&Formula], places: &mut Vec<BroadPlace<'f>>) {
        let Formula::Atom(atom) = formula else {
            for child in formula.children() {
                match formula {
                    Formula::And(_) => self.visit(child, scopes, places),
                    _ => self.visit(child, &[scopes, &[child]].concat(), places),
                }
            }
            return;
        };
        if atom.relations().iter().any(|relation| self.hierarchies.contains(relation)) {
            return;
        }
        for (at, term) in atom.terms.into_iter().enumerate() {
            let terms = match term {
                Term::Entity(entity) => [entity].into(),
                Term::Variable(var) => {
                    let sets: Vec<_> = scopes.iter().flat_map(|scope| scope.sets_of(var)).collect();
                    if sets.is_empty() || self.named & var.bit() == 0 { continue } else { intersection(&sets) }
                }
            };
            for &hierarchy in &self.hierarchies {
                if let Some(&term) = terms.iter().find(|&&term| self.graph.row(hierarchy.backward(), term).is_some()) {
                    places.push(BroadPlace { atom, at, term, hierarchy });
                    break;
                }
            }
        }
    }
}
