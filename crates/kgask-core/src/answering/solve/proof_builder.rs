//! From the values of a query's variables to the proof that they make.

use super::failure::Failure;
use super::walker::Walker;
use super::{Budget, Derivation, Edge, Proof, TNorm};
use crate::answering::query::{Atom, Formula, Other, Query, Route, Term, Var, Via};
use crate::graph::{Directed, EntityId};
use crate::learning::model::{EdgeTruth, Truth};

pub(super) struct ProofBuilder<'a> {
    pub truth: Truth<'a>,
    pub query: &'a Query,
    pub budget: &'a Budget,
    pub t_norm: TNorm,
    /// The values of the answer variables.
    pub values: &'a [EntityId],
    pub derivation: &'a Derivation,
}

impl ProofBuilder<'_> {
    pub fn proof(&self) -> Proof {
        self.build(&self.query.formula, self.derivation.score == 0.0)
    }

    fn value(&self, var: Var) -> Option<EntityId> {
        let bound = self.derivation.bindings.iter().find(|binding| binding.var == var).map(|binding| binding.value);
        self.values.get(var.0).copied().or(bound)
    }

    fn entity(&self, term: Term) -> EntityId {
        match term {
            Term::Entity(entity) => entity,
            Term::Variable(var) => {
                self.value(var).expect("a variable with no value ends the proof where it is quantified")
            }
        }
    }

    /// `is_failure` holds for the parts of a proof that scores 0, except under `not`. Those say more of what fails.
    fn build(&self, formula: &Formula, is_failure: bool) -> Proof {
        match formula {
            Formula::Exists(var, inner) if self.value(*var).is_some() => self.build(inner, is_failure),
            Formula::Exists(var, inner) if is_failure => {
                let failure = Failure { truth: self.truth, query: self.query, value: &|var| self.value(var) };
                Proof::Fact { score: 0.0, text: failure.claim(*var, inner) }
            }
            Formula::Exists(var, _) => {
                Proof::Fact { score: 0.0, text: format!("some {} fits", self.query.variables[var.0]) }
            }
            Formula::Test(var, other, text) => {
                let entity = self.entity(Term::Variable(*var));
                let holds = match other {
                    Other::Variable(other) => entity == self.entity(Term::Variable(*other)),
                    Other::Entities(entities) => entities.binary_search(&entity).is_ok(),
                };
                Proof::Fact { score: f32::from(holds), text: text.clone() }
            }
            Formula::Not(inner) => {
                let case = self.build(inner, false);
                let is_one_of_many = inner.quantifies() && case.score() > 0.0 && case.score() < 1.0;
                let noun = if matches!(case, Proof::Edge(_)) { "edge" } else { "case" };
                let note = (is_one_of_many && !self.is_published())
                    .then(|| format!("no such {noun} is known; this is the likeliest"));
                Proof::Not { score: 1.0 - case.score(), children: vec![case], note }
            }
            Formula::Or(parts) => {
                let children: Vec<Proof> = parts.iter().map(|part| self.build(part, is_failure)).collect();
                let or = if self.is_published() { TNorm::or } else { TNorm::or_of_probabilities };
                Proof::Or {
                    score: children.iter().fold(0.0, |score, child| or(self.t_norm, score, child.score())),
                    children,
                }
            }
            Formula::And(parts) => self.conjunction(parts, is_failure),
            Formula::Atom(atom) => match &atom.via {
                Via::Edge(steps) => {
                    // Of equally likely edges, the first is shown.
                    let edges = steps.iter().rev().map(|&step| self.edge(atom, step));
                    Proof::Edge(
                        edges.max_by(|a, b| a.score.total_cmp(&b.score)).expect("an atom has a relation").into(),
                    )
                }
                Via::Route(route) => self.path(atom, route),
            },
        }
    }

    fn is_published(&self) -> bool {
        !self.derivation.truths.is_empty()
    }

    /// The edges of a shortest path, or the fact that there is none.
    fn path(&self, atom: &Atom, route: &Route) -> Proof {
        let (graph, ends) = (self.truth.graph, atom.terms.map(|term| self.entity(term)));
        let path = Walker { truth: self.truth, budget: self.budget, route, toward: 1 }.path(ends);
        let shown = |&triple| Proof::Edge(Edge::known(graph, triple).into());
        match path.as_deref() {
            Some([only]) => shown(only),
            Some(edges @ [_, ..]) => Proof::And { score: 1.0, children: edges.iter().map(shown).collect() },
            _ => {
                let [head, tail] = ends.map(|end| graph.name(end));
                Proof::Fact { score: f32::from(path.is_some()), text: format!("{head} -{}-> {tail}", route.text) }
            }
        }
    }

    fn edge(&self, atom: &Atom, step: Directed) -> Edge {
        let [from, to] = atom.terms.map(|term| self.entity(term));
        let triple = step.triple(from, to);
        let mut edge = Edge::known(self.truth.graph, triple);
        let mut terms = atom.terms;
        if step != step.relation.forward() {
            terms.reverse();
        }
        [edge.head.variable, edge.tail.variable] = terms.map(|term| self.variable(term));
        let truth = self.truth.edge(triple, atom.reading());
        (edge.score, edge.known) = (truth.score(), truth == EdgeTruth::Known);
        if !edge.known {
            // In an evaluation, a held-out edge has records but counts as unknown.
            (edge.properties, edge.records) = Default::default();
        }
        match (self.derivation.truths.iter().find(|own| own.atom == atom.index), truth) {
            (Some(published), _) => edge.score = published.truth,
            (None, EdgeTruth::NoData(_)) => edge.no_data = true,
            (None, EdgeTruth::Predicted(probability)) if probability > 0.0 => {
                edge.by_degree = self.truth.by_degree(triple)
            }
            _ => {}
        }
        edge
    }

    /// Flattens nested conjunctions, and leaves out comparisons that hold.
    fn conjunction(&self, parts: &[Formula], is_failure: bool) -> Proof {
        let (mut children, mut passed) = (Vec::new(), None);
        for part in parts {
            match self.build(part, is_failure) {
                Proof::And { children: inner, .. } => children.extend(inner),
                test if test.score() == 1.0 && part.atoms().next().is_none() => passed = Some(test),
                child => children.push(child),
            }
        }
        match children.iter().map(Proof::score).reduce(|a, b| self.t_norm.and(a, b)) {
            Some(score) if children.len() > 1 => Proof::And { score, children },
            _ => children.pop().or(passed).expect("a conjunction has parts"),
        }
    }

    /// The name of the term, if it is a variable between the query's entities and its answer.
    fn variable(&self, term: Term) -> Option<String> {
        let Term::Variable(var) = term else { return None };
        let name = &self.query.variables[var.0];
        (!self.query.variables[..self.values.len()].contains(name) && name.starts_with('?')).then(|| name.clone())
    }
}
