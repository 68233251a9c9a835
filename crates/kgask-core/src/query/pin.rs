//! Putting the entity in place of a variable that can have only that value.
//!
//! Cypher names an entity by conditions on a variable. As an entity it cuts cycles, and proofs do not take it for a hub.

use std::sync::Arc;

use super::formula::{Formula, Other, Term, Var, Vars};
use crate::graph::EntityId;

/// The entities that all of the ascending `sets` have. There must be some set.
pub(super) fn intersection(sets: &[&Arc<[EntityId]>]) -> Arc<[EntityId]> {
    let smallest = *sets.iter().min_by_key(|set| set.len()).expect("there is a set");
    if sets.len() == 1 {
        return Arc::clone(smallest);
    }
    smallest.iter().copied().filter(|entity| sets.iter().all(|set| set.binary_search(entity).is_ok())).collect()
}

impl Formula {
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
            let sets = self.sets_of(var);
            if !sets.is_empty()
                && let [entity] = intersection(&sets)[..]
                && self.atoms().any(|atom| atom.toward(var).is_some())
                && !self.equates(var)
            {
                let tests = sets.len();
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
