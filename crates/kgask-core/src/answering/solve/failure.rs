//! Saying which part of a query fails, where no entity can stand for one of its variables.

use crate::answering::query::{Atom, Formula, Query, Term, Var, Via, quote_entity, quote_relation};
use crate::base::words::{grouped, some};
use crate::graph::{Direction, EntityId, ascending};
use crate::learning::model::Truth;

/// One entity that is no answer.
pub(super) struct Failure<'a> {
    pub truth: Truth<'a>,
    pub query: &'a Query,
    /// The value of each variable that has one.
    pub value: &'a dyn Fn(Var) -> Option<EntityId>,
}

impl Failure<'_> {
    /// The claim that is false, for a variable with no value and the formula that it would have to meet.
    ///
    /// If a known edge must lead to the variable, either there is no such edge, or none of its ends meets the rest.
    pub fn claim(&self, var: Var, formula: &Formula) -> String {
        let name = &self.query.variables[var.0];
        let (mut parts, _) = formula.conjuncts();
        // The entity that is being explained comes before those that the query names.
        let mut first_steps: Vec<_> =
            parts.iter().enumerate().filter_map(|(at, part)| Some((at, self.reached(var, part)?))).collect();
        first_steps.sort_by_key(|(_, step)| step.is_from_constant);
        let Some((at, FirstStep { ends, .. })) = first_steps.into_iter().next() else {
            return format!("some {name} has {}", self.all(&parts));
        };
        let step = self.words(parts.remove(at));
        let rest = self.all(&parts);
        if ends.is_empty() || rest.is_empty() {
            return format!("some {name} has {step}");
        }
        let names: Vec<String> = ends.iter().map(|&end| self.truth.graph.name(end).into()).collect();
        format!("some {name} of the {} with {step} ({}) also has {rest}", grouped(ends.len()), some(&names))
    }

    /// If the part is a known edge between the variable and an entity: where those edges of that entity lead.
    fn reached(&self, var: Var, part: &Formula) -> Option<FirstStep> {
        let Formula::Atom(atom @ Atom { via: Via::Edge(_), known: true, .. }) = part else { return None };
        let (other, at) = atom.toward(var)?;
        let start = self.entity(other)?;
        let ends = atom.ends(at).into_iter().flat_map(|step| self.truth.known_tails(step, start));
        Some(FirstStep { ends: ascending(ends.collect()).to_vec(), is_from_constant: matches!(other, Term::Entity(_)) })
    }

    fn entity(&self, term: Term) -> Option<EntityId> {
        match term {
            Term::Entity(entity) => Some(entity),
            Term::Variable(var) => (self.value)(var),
        }
    }

    fn all(&self, parts: &[&Formula]) -> String {
        let words = parts.iter().map(|part| self.words(part)).filter(|words| !words.is_empty());
        words.collect::<Vec<_>>().join(" and ")
    }

    /// Empty for a test that the user did not write.
    fn words(&self, formula: &Formula) -> String {
        match formula {
            Formula::Atom(atom) => self.atom(atom),
            Formula::Test(var, _, text)
                if self.query.variables[var.0].starts_with('?') && !text.ends_with(Formula::RIGHT_KIND) =>
            {
                text.clone()
            }
            Formula::Test(..) => String::new(),
            Formula::And(_) | Formula::Exists(..) => self.all(&formula.conjuncts().0),
            Formula::Or(parts) => {
                format!("({})", parts.iter().map(|part| self.words(part)).collect::<Vec<_>>().join(" or "))
            }
            Formula::Not(inner) => format!("not ({})", self.words(inner)),
        }
    }

    fn atom(&self, atom: &Atom) -> String {
        let graph = self.truth.graph;
        let [head, tail] = atom.terms.map(|term| match (self.entity(term), term) {
            (Some(entity), _) => quote_entity(graph.name(entity)),
            (None, Term::Variable(var)) => self.query.variables[var.0].clone(),
            (None, Term::Entity(_)) => unreachable!("an entity is its own value"),
        });
        let route = match &atom.via {
            Via::Route(route) => route.text.clone(),
            Via::Edge(steps) => {
                let mut names = Vec::new();
                for step in steps {
                    let mark = if step.direction == Direction::Backward { "^" } else { "" };
                    names.push(format!("{mark}{}", quote_relation(&graph.relation(step.relation).name)));
                }
                names.join("|")
            }
        };
        format!("{}{route}({head}, {tail})", if atom.known { "known " } else { "" })
    }
}

struct FirstStep {
    ends: Vec<EntityId>,
    is_from_constant: bool,
}
