//! A query as first-order logic over the graph's entities.

use std::sync::Arc;

use super::{Route, Span};
use crate::graph::{Directed, EntityId, Graph, RelationId};
use crate::learning::model::Reading;

/// A variable's number. The answer variables come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Var(pub usize);

/// A set of variables, one bit each.
pub(crate) type Vars = u128;

impl Var {
    /// The first answer variable.
    pub const ANSWER: Self = Self(0);

    pub(super) fn bit(self) -> Vars {
        1 << self.0
    }

    pub(super) fn all(vars: Vars) -> impl Iterator<Item = Self> {
        (0..(Vars::BITS - vars.leading_zeros()) as usize).map(Self).filter(move |var| vars & var.bit() != 0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Term {
    Variable(Var),
    Entity(EntityId),
}

/// What leads from the head of an atom to its tail.
#[derive(Clone, Debug)]
pub(crate) enum Via {
    /// One edge, of whichever of these directed relations makes it likeliest. Most atoms have just one.
    Edge(Vec<Directed>),
    /// A path of known edges.
    Route(Arc<Route>),
}

/// An edge or a path between two terms, which are not the same variable.
#[derive(Clone, Debug)]
pub(crate) struct Atom {
    /// Its number in the query.
    pub index: usize,
    pub via: Via,
    /// The head, then the tail.
    pub terms: [Term; 2],
    /// Whether it is taken from the graph alone.
    pub known: bool,
    /// Whether it stands under an odd number of `not`s.
    pub negated: bool,
    pub(super) span: Span,
    pub(super) arguments: [Span; 2],
}

impl Atom {
    /// How it reads an edge that is not known.
    pub fn reading(&self) -> Reading {
        match (self.known, self.negated) {
            (true, _) => Reading::KnownOnly,
            (_, true) => Reading::UnderNot,
            _ => Reading::Predicted,
        }
    }

    /// The relations that it names.
    pub fn relations(&self) -> Vec<RelationId> {
        match &self.via {
            Via::Edge(steps) => steps.iter().map(|step| step.relation).collect(),
            Via::Route(route) => route.relations(),
        }
    }

    /// The relation, if it must lead forward from the head and into the tail.
    pub fn relation(&self) -> Option<RelationId> {
        let ([first], [last]) = (self.ends(0).try_into().ok()?, self.ends(1).try_into().ok()?);
        (first == last.relation.backward() && last == last.relation.forward() && !self.may_be_empty())
            .then_some(last.relation)
    }

    /// Whether it holds from each entity to itself by no edge at all.
    pub fn may_be_empty(&self) -> bool {
        matches!(&self.via, Via::Route(route) if route.may_be_empty())
    }

    /// The directed relations that can lead into the head, which is `at` 0, or into the tail.
    pub fn ends(&self, at: usize) -> Vec<Directed> {
        self.via.ends(at)
    }

    /// The ascending entities for which it can hold at the head or the tail.
    pub fn fitting(&self, graph: &Graph, at: usize) -> Arc<[EntityId]> {
        if self.may_be_empty() { graph.entities().collect() } else { graph.fitting(&self.ends(at), &[]) }
    }

    /// The other term, and where `var` stands.
    pub fn toward(&self, var: Var) -> Option<(Term, usize)> {
        let at = self.terms.iter().position(|&term| term == Term::Variable(var))?;
        Some((self.terms[1 - at], at))
    }
}

impl Via {
    /// As [`Atom::ends`].
    pub fn ends(&self, at: usize) -> Vec<Directed> {
        match self {
            Self::Edge(steps) => steps.iter().map(|&step| if at == 0 { step.inverse() } else { step }).collect(),
            Self::Route(route) => route.toward[at].last_steps(),
        }
    }
}

/// What a variable is tested against.
#[derive(Clone, Debug)]
pub(crate) enum Other {
    Variable(Var),
    /// Ascending.
    Entities(Arc<[EntityId]>),
}

#[derive(Clone, Debug)]
pub(crate) enum Formula {
    Atom(Atom),
    /// The variable is, or is among, the other. The text describes that in a proof.
    Test(Var, Other, String),
    And(Vec<Formula>),
    Or(Vec<Formula>),
    Not(Box<Formula>),
    Exists(Var, Box<Formula>),
}

impl Formula {
    /// How the text of a test ends that only keeps a variable to the kinds of its places.
    pub const RIGHT_KIND: &str = " is of the right kind";

    pub fn children(&self) -> &[Self] {
        match self {
            Self::Atom(_) | Self::Test(..) => &[],
            Self::And(parts) | Self::Or(parts) => parts,
            Self::Not(inner) | Self::Exists(_, inner) => std::slice::from_ref(inner),
        }
    }

    pub(super) fn children_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Atom(_) | Self::Test(..) => &mut [],
            Self::And(parts) | Self::Or(parts) => parts,
            Self::Not(inner) | Self::Exists(_, inner) => std::slice::from_mut(inner),
        }
    }

    /// The atoms and tests, as written.
    pub fn leaves(&self) -> Vec<&Self> {
        if self.children().is_empty() { vec![self] } else { self.children().iter().flat_map(Self::leaves).collect() }
    }

    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.leaves().into_iter().filter_map(|leaf| if let Self::Atom(atom) = leaf { Some(atom) } else { None })
    }

    /// Whether some variable is quantified inside it.
    pub fn quantifies(&self) -> bool {
        matches!(self, Self::Exists(..)) || self.children().iter().any(Self::quantifies)
    }

    /// If it says that two variables differ, those.
    pub(super) fn inequality(&self) -> Option<[Var; 2]> {
        match self {
            Self::Not(inner) if let Self::Test(var, Other::Variable(other), _) = **inner => Some([var, other]),
            _ => None,
        }
    }

    pub(super) fn has_inequality(&self) -> bool {
        self.inequality().is_some() || self.children().iter().any(Self::has_inequality)
    }

    /// Every variable that occurs, quantified here or not.
    pub(super) fn mentions(&self) -> Vars {
        let bit = |term: &Term| if let Term::Variable(var) = term { var.bit() } else { 0 };
        match self {
            Self::Atom(atom) => bit(&atom.terms[0]) | bit(&atom.terms[1]),
            Self::Test(var, Other::Variable(other), _) => var.bit() | other.bit(),
            Self::Test(var, ..) => var.bit(),
            _ => self.children().iter().fold(0, |vars, child| vars | child.mentions()),
        }
    }

    /// The parts of a conjunction, through any nesting of `And` and `Exists`, and the variables quantified on the way.
    pub fn conjuncts(&self) -> (Vec<&Self>, Vars) {
        let own = match self {
            Self::And(_) => 0,
            Self::Exists(var, _) => var.bit(),
            _ => return (vec![self], 0),
        };
        let inner = self.children().iter().map(Self::conjuncts);
        inner.fold((Vec::new(), own), |(parts, vars), (more, also)| ([parts, more].concat(), vars | also))
    }

    /// Whether the formula is 0 wherever `var` is of no kind that the query expects of it.
    pub(super) fn confines(&self, var: Var) -> bool {
        match self {
            Self::Atom(atom) => atom.toward(var).is_some(),
            Self::Test(tested, other, _) => *tested == var && matches!(other, Other::Entities(_)),
            Self::Not(_) => false,
            Self::Or(parts) => parts.iter().all(|part| part.confines(var)),
            Self::And(_) | Self::Exists(..) => self.children().iter().any(|part| part.confines(var)),
        }
    }

    /// Keeps each variable that it quantifies outside `not` from being one of the ascending `entities`.
    pub(super) fn avoid(&mut self, entities: &Arc<[EntityId]>) {
        match self {
            Self::Not(_) => {}
            Self::Exists(var, inner) => {
                inner.avoid(entities);
                let is_avoided = Self::Test(*var, Other::Entities(Arc::clone(entities)), String::new());
                **inner = Self::And(vec![(**inner).clone(), Self::Not(Box::new(is_avoided))]);
            }
            _ => self.children_mut().iter_mut().for_each(|child| child.avoid(entities)),
        }
    }

    /// Quantifies each of `vars` at the smallest subformula that holds all its uses, by calling `exists` there.
    pub(super) fn quantify(self, vars: Vars, exists: &impl Fn(Var, Self) -> Self) -> Self {
        let (mut once, mut again) = (0, 0);
        for mentions in self.children().iter().map(Self::mentions) {
            (once, again) = (once | mentions, again | once & mentions);
        }
        let here = vars & if self.children().is_empty() { self.mentions() } else { again };
        let deeper = |part: Self| part.quantify(vars & !here, exists);
        let inner = match self {
            Self::And(parts) => Self::And(parts.into_iter().map(deeper).collect()),
            Self::Or(parts) => Self::Or(parts.into_iter().map(deeper).collect()),
            Self::Not(inner) => Self::Not(Box::new(deeper(*inner))),
            leaf => leaf,
        };
        Var::all(here).fold(inner, |inner, var| exists(var, inner))
    }
}
