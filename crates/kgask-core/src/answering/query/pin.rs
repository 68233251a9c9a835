//! Putting the entity in place of a variable that can have only that value.
//!
//! Cypher names an entity by conditions on a variable. As an entity it cuts cycles, and proofs do not take it for a hub.

use std::sync::Arc;

use super::formula::{Formula, Other, Term, Var, Vars};
use super::head::Head;
use crate::graph::EntityId;

/// The entities that all of the ascending `sets` have. There must be some set.
pub(super) fn intersection(sets: &[&Arc<[EntityId]>]) -> Arc<[EntityId]> {
    let smallest = *sets.iter().min_by_key(|set| set.len()).expect("there is a set");
    if sets.len() == 1 {
        return Arc::clone(smallest);
    }
    smallest.iter().copied().filter(|entity| sets.iter().all(|set| set.binary_search(entity).is_ok())).collect()
}

/// The counted variables that have one possible value, and so add nothing to a count. Each count keeps its last.
pub(super) fn needless_in_counts(head: &Head, formula: &Formula) -> Vars {
    let mut needless = 0;
    for &var in head.counts.iter().flatten() {
        if formula.only_value(var).is_some() && head.counts.iter().all(|counted| counted.last() != Some(&var)) {
            needless |= var.bit();
        }
    }
    needless
}

impl Formula {
    /// The one entity that the parts of this conjunction leave the variable.
    fn only_value(&self, var: Var) -> Option<EntityId> {
        let sets = self.sets_of(var);
        if !sets.is_empty()
            && let [entity] = intersection(&sets)[..]
        {
            return Some(entity);
        }
        None
    }

    /// The sets that the parts of this conjunction hold the variable to.
    pub(super) fn sets_of(&self, var: Var) -> Vec<&Arc<[EntityId]>> {
        let mut sets = Vec::new();
        for part in self.conjuncts().0 {
            if let Self::Test(own, Other::Entities(set), _) = part
                && *own == var
            {
                sets.push(set);
            }
        }
        sets
    }

    /// Replaces each variable that has one possible value, but none of those that are `kept`.
    pub(super) fn pin(&mut self, kept: Vars) {
        for var in Var::all(self.mentions() & !kept).filter(|_| matches!(self, Self::And(_))).collect::<Vec<_>>() {
            if let Some(entity) = self.only_value(var)
                && self.atoms().any(|atom| atom.toward(var).is_some())
                && !self.equates(var)
            {
                let tests = self.sets_of(var).len();
                self.substitute(var, entity);
                if self.leaves().iter().filter(|leaf| leaf.mentions() & var.bit() != 0).count() == tests {
                    self.drop_tests(var);
                }
            }
        }
        let mentions: Vec<Vars> = self.children().iter().map(Self::mentions).collect();
        for (at, child) in self.children_mut().iter_mut().enumerate() {
            let others = mentions[..at].iter().chain(&mentions[at + 1..]);
            child.pin(others.fold(kept, |vars, other| vars | other));
        }
    }

    /// Whether it says somewhere that the variable is another.
    fn equates(&self, var: Var) -> bool {
        match self {
            _ if self.inequality().is_some() => false,
            Self::Test(_, Other::Variable(_), _) => self.mentions() & var.bit() != 0,
            _ => self.children().iter().any(|child| child.equates(var)),
        }
    }

    fn substitute(&mut self, var: Var, entity: EntityId) {
        match self {
            Self::Atom(atom) => {
                for term in atom.terms.iter_mut().filter(|term| **term == Term::Variable(var)) {
                    *term = Term::Entity(entity);
                }
            }
            Self::Test(first, other, _)
                if let Other::Variable(second) = *other
                    && [*first, second].contains(&var) =>
            {
                *first = if *first == var { second } else { *first };
                *other = Other::Entities([entity].into());
            }
            _ => self.children_mut().iter_mut().for_each(|child| child.substitute(var, entity)),
        }
    }

    /// Removes the parts of this conjunction that test the variable.
    pub(super) fn drop_tests(&mut self, var: Var) {
        if let Self::And(parts) = self {
            parts.iter_mut().for_each(|part| part.drop_tests(var));
            parts.retain(|part| match part {
                Self::Test(own, Other::Entities(_), _) => *own != var,
                Self::And(inner) => !inner.is_empty(),
                _ => true,
            });
        }
    }
}
