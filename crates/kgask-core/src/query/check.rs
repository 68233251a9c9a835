//! Mistakes that would otherwise give an empty or a meaningless result.

use super::Fault;
use super::formula::{Atom, Formula, Term, Var};
use super::syntax::{quote_entity, quote_relation};
use crate::graph::{Directed, Graph};

/// Refuses an atom that can never hold, because an entity or a variable in it is of the wrong kind.
///
/// Under `or` or `not` the rest of the query may still mean something, so unless the atom is merely the wrong way round
/// that gives a warning.
pub(super) fn kinds(formula: &Formula, graph: &Graph, variables: &[String], text: &str) -> Result<Vec<String>, Fault> {
    let mut warnings = Vec::new();
    Checker { graph, variables, text }.check(formula, &[], false, &mut warnings)?;
    Ok(warnings)
}

struct Checker<'a> {
    graph: &'a Graph,
    variables: &'a [String],
    text: &'a str,
}

impl Checker<'_> {
    /// `around` holds the atoms that must be true together with the formula.
    fn check(
        &self,
        formula: &Formula,
        around: &[&Atom],
        is_nested: bool,
        warnings: &mut Vec<String>,
    ) -> Result<(), Fault> {
        let parts = formula.conjuncts().0;
        let own = parts.iter().filter_map(|part| if let Formula::Atom(atom) = part { Some(atom) } else { None });
        let atoms: Vec<&Atom> = around.iter().copied().chain(own).collect();
        let misfits: Vec<(&Atom, String)> =
            atoms[around.len()..].iter().filter_map(|&atom| Some((atom, self.misfit(atom, &atoms)?))).collect();
        let reversed = |atom: &Atom| Atom { terms: [atom.terms[1], atom.terms[0]], ..atom.clone() };
        if let Some((atom, _)) = misfits.iter().find(|(atom, _)| self.misfit(&reversed(atom), &atoms).is_none()) {
            let (relation, [head, tail]) =
                (quote_relation(&self.graph.relation(atom.relation).name), atom.terms.map(|term| self.show(term)));
            let [heads, tails] = atom.ends().map(|(_, end)| self.kinds_at(end));
            return Fault::at(
                &atom.span,
                format!("{relation} leads from {heads} to {tails}; write {relation}({tail}, {head})"),
            );
        }
        match misfits.into_iter().next() {
            Some((atom, cause)) if is_nested => {
                warnings.push(format!("{} never holds: {cause}", &self.text[atom.span.clone()]))
            }
            Some((atom, cause)) => return Fault::at(&atom.span, cause),
            None => {}
        }
        parts.iter().flat_map(|part| part.children()).try_for_each(|inner| self.check(inner, &atoms, true, warnings))
    }

    /// Why `atom` cannot hold beside `others`.
    fn misfit(&self, atom: &Atom, others: &[&Atom]) -> Option<String> {
        atom.ends().into_iter().find_map(|(term, end)| match term {
            Term::Entity(entity) => (!self.graph.fits(entity, end)).then(|| {
                let relation = &self.graph.relation(atom.relation).name;
                format!(
                    "{} is of kind {}, but {relation} takes {} there",
                    self.show(term),
                    self.graph.kind(entity),
                    self.kinds_at(end)
                )
            }),
            Term::Variable(var) => others.iter().filter(|other| other.index != atom.index).find_map(|other| {
                let (_, other_end) =
                    other.toward(var).filter(|&(_, other_end)| !self.graph.ends_meet(end, other_end))?;
                let (here, there, place) =
                    (self.kinds_at(end), self.kinds_at(other_end), &self.text[other.span.clone()]);
                Some(format!("{} would be of kind {here} here, but of kind {there} in {place}", self.show(term)))
            }),
        })
    }

    fn kinds_at(&self, end: Directed) -> String {
        self.graph.reached_kinds(end).join(" or ")
    }

    fn show(&self, term: Term) -> String {
        match term {
            Term::Variable(var) => self.variables[var.0].clone(),
            Term::Entity(entity) => quote_entity(self.graph.name(entity)),
        }
    }
}

/// A warning for each variable that no chain of conditions joins to the answer, which is usually a typo.
pub(super) fn unconnected(formula: &Formula, variables: &[String]) -> Vec<String> {
    let links: Vec<_> = formula.leaves().into_iter().map(Formula::mentions).collect();
    let mut joined = Var::ANSWER.bit();
    while let Some(link) = links.iter().find(|&link| link & joined != 0 && link & !joined != 0) {
        joined |= link;
    }
    let apart =
        Var::all(formula.mentions() & !joined).map(|var| &variables[var.0]).filter(|name| name.starts_with('?'));
    apart.map(|name| format!("no condition links {name} to the answer {}; is it misspelt?", variables[0])).collect()
}
