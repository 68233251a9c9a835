//! Mistakes that would otherwise give an empty or a meaningless result.

use super::formula::{Formula, Other, Term, Var, Vars};
use super::syntax::{quote_entity, quote_relation};
use super::{Fault, Span};
use crate::base::words::{counted, some};
use crate::graph::{Directed, EntityId, Graph, RelationId};

/// Refuses an atom that can never hold, because an entity, a set or a variable in it is of the wrong kind.
///
/// Under `or` or `not` the rest of the query may still mean something, so unless the atom is merely the wrong way round
/// that gives a warning. A translated query gets only warnings, since its own language gives it a meaning.
pub(super) fn kinds(
    formula: &Formula,
    graph: &Graph,
    variables: &[String],
    text: &str,
    listed: &[&[EntityId]],
    is_translated: bool,
) -> Result<Vec<String>, Fault> {
    let mut warnings = Vec::new();
    Checker { graph, variables, text, listed, is_translated }.check(
        formula,
        &Around::default(),
        false,
        &mut warnings,
    )?;
    Ok(warnings)
}

/// An atom of one relation.
#[derive(Clone)]
struct Atom {
    index: usize,
    relation: RelationId,
    terms: [Term; 2],
    span: Span,
}

impl Atom {
    /// Each term with the directed relation that leads to it.
    fn ends(&self) -> [(Term, Directed); 2] {
        [(self.terms[0], self.relation.backward()), (self.terms[1], self.relation.forward())]
    }

    fn end_at(&self, var: Var) -> Option<Directed> {
        self.ends().into_iter().find(|(term, _)| *term == Term::Variable(var)).map(|(_, end)| end)
    }
}

struct Checker<'a> {
    graph: &'a Graph,
    variables: &'a [String],
    text: &'a str,
    /// The sets that the query lists by their members, where others come from a property.
    listed: &'a [&'a [EntityId]],
    is_translated: bool,
}

/// What must be true together with a formula.
#[derive(Clone, Default)]
struct Around<'a> {
    atoms: Vec<Atom>,
    /// Variables that are held to a set or a list, with its members.
    sets: Vec<(Var, &'a [EntityId])>,
}

impl<'a> Around<'a> {
    fn members(&self, var: Var) -> impl Iterator<Item = &'a [EntityId]> {
        self.sets.iter().filter(move |(own, _)| *own == var).map(|&(_, members)| members)
    }
}

impl Checker<'_> {
    fn check(
        &self,
        formula: &Formula,
        outer: &Around,
        is_nested: bool,
        warnings: &mut Vec<String>,
    ) -> Result<(), Fault> {
        let (parts, mut around) = (formula.conjuncts().0, outer.clone());
        for part in &parts {
            match part {
                Formula::Atom(atom) if let Some(relation) = atom.relation() => {
                    around.atoms.push(Atom { index: atom.index, relation, terms: atom.terms, span: atom.span.clone() })
                }
                Formula::Test(var, Other::Entities(members), _) if !members.is_empty() => {
                    around.sets.push((*var, members))
                }
                _ => {}
            }
        }
        let own = &around.atoms[outer.atoms.len()..];
        let misfits: Vec<(&Atom, String)> =
            own.iter().filter_map(|atom| Some((atom, self.misfit(atom, &around)?))).collect();
        let reversed = |atom: &Atom| Atom { terms: [atom.terms[1], atom.terms[0]], ..atom.clone() };
        if let Some((atom, _)) = misfits.iter().find(|(atom, _)| self.misfit(&reversed(atom), &around).is_none()) {
            let (relation, [head, tail]) =
                (quote_relation(&self.graph.relation(atom.relation).name), atom.terms.map(|term| self.show(term)));
            let [heads, tails] = atom.ends().map(|(_, end)| self.kinds_at(end));
            let direction = format!("{relation} leads from {heads} to {tails}");
            if self.is_translated {
                warnings
                    .push(format!("{} never holds: {direction}; turn the edge round", &self.text[atom.span.clone()]));
                return Ok(());
            }
            return Fault::at(&atom.span, format!("{direction}; write {relation}({tail}, {head})"));
        }
        match misfits.into_iter().next() {
            Some((atom, cause)) if is_nested || self.is_translated => {
                warnings.push(format!("{} never holds: {cause}", &self.text[atom.span.clone()]))
            }
            Some((atom, cause)) => return Fault::at(&atom.span, cause + &self.suggestions(atom)),
            None => warnings.extend(own.iter().flat_map(|atom| self.idle_members(atom, &around))),
        }
        parts.iter().flat_map(|part| part.children()).try_for_each(|inner| self.check(inner, &around, true, warnings))
    }

    /// Why `atom` cannot hold beside what is `around` it.
    fn misfit(&self, atom: &Atom, around: &Around) -> Option<String> {
        for (term, end) in atom.ends() {
            let var = match term {
                Term::Entity(entity) if self.graph.fits(entity, end) => continue,
                Term::Entity(entity) => return Some(self.wrong_kind(entity, end)),
                Term::Variable(var) => var,
            };
            if let Some(members) = around.members(var).find(|all| !all.iter().any(|&it| self.graph.fits(it, end))) {
                return Some(format!("no member of {} fits: {}", self.show(term), self.wrong_kind(members[0], end)));
            }
            for other in around.atoms.iter().filter(|other| other.index != atom.index) {
                if let Some(other_end) = other.end_at(var).filter(|&it| !self.graph.ends_meet(end, it)) {
                    let (here, there, place) =
                        (self.kinds_at(end), self.kinds_at(other_end), &self.text[other.span.clone()]);
                    return Some(format!(
                        "{} would be of kind {here} here, but of kind {there} in {place}",
                        self.show(term)
                    ));
                }
            }
        }
        None
    }

    fn wrong_kind(&self, entity: EntityId, end: Directed) -> String {
        let (name, relation) = (self.graph.name(entity), &self.graph.relation(end.relation).name);
        let (kind, needed) = (self.graph.kind(entity), self.kinds_at(end));
        format!("{} is of kind {kind}, but {relation} takes {needed} there", quote_entity(name))
    }

    /// Names of the right kind that are like that of the atom's entity of the wrong kind. It searches all names.
    fn suggestions(&self, atom: &Atom) -> String {
        for (term, end) in atom.ends() {
            if let Term::Entity(entity) = term
                && !self.graph.fits(entity, end)
            {
                return self.graph.suggest_at(self.graph.name(entity), end);
            }
        }
        String::new()
    }

    /// A warning for each of the atom's sets that has some members of the wrong kind.
    fn idle_members(&self, atom: &Atom, around: &Around) -> Vec<String> {
        let mut warnings = Vec::new();
        for (term, end) in atom.ends() {
            let Term::Variable(var) = term else { continue };
            for members in
                around.members(var).filter(|members| self.listed.iter().any(|set| std::ptr::eq(*set, *members)))
            {
                let idle = members.iter().filter(|&&member| !self.graph.fits(member, end));
                let idle: Vec<String> = idle
                    .map(|&it| format!("{} ({})", quote_entity(self.graph.name(it)), self.graph.kind(it)))
                    .collect();
                if !idle.is_empty() {
                    let (atom, needed, count) =
                        (&self.text[atom.span.clone()], self.kinds_at(end), counted(idle.len(), "member"));
                    warnings.push(format!("{atom} takes {needed} there, which leaves out {count}: {}", some(&idle)));
                }
            }
        }
        warnings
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
pub(super) fn unconnected(formula: &Formula, variables: &[String], answers: Vars) -> Vec<String> {
    let links: Vec<_> = formula.leaves().into_iter().map(Formula::mentions).collect();
    let mut joined = answers;
    while let Some(link) = links.iter().find(|&link| link & joined != 0 && link & !joined != 0) {
        joined |= link;
    }
    let apart =
        Var::all(formula.mentions() & !joined).map(|var| &variables[var.0]).filter(|name| name.starts_with('?'));
    apart.map(|name| format!("no condition links {name} to the answer {}; is it misspelt?", variables[0])).collect()
}
