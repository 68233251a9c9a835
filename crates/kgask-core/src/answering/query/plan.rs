//! The plan that all solvers follow: a tree in which each node gives a score to every entity.
//!
//! A variable that hangs on the rest by one atom becomes a [`Hop`]. Any other (on a cycle, or tied by several atoms, a
//! `not` or an `or`) becomes an [`Op::Branch`], which fixes it to one entity at a time and so cuts the cycle. A chain
//! whose only cycles are `!=` between its variables is far cheaper as an [`Op::Apart`].

use std::sync::Arc;

use super::Route;
use super::formula::{Atom, Formula, Other, Term, Var, Vars, Via};
use super::pin::intersection;
use crate::graph::{Directed, EntityId, Graph};

pub(crate) type NodeId = usize;

/// The best `source`(e) ⊗ truth(e → entity) over all e.
pub(crate) struct Hop {
    pub atom: Atom,
    pub directed: Directed,
    /// The variable that e is the value of, if the hop quantifies one.
    pub var: Option<Var>,
    pub source: NodeId,
}

/// The best `source`(e) over all e from which a path of known edges leads to the entity.
pub(crate) struct Walk {
    pub route: Arc<Route>,
    /// The place of the entity in the atom: 0 for its head, and 1 for its tail.
    pub toward: usize,
    /// As for a [`Hop`].
    pub var: Option<Var>,
    pub source: NodeId,
}

pub(crate) enum Op {
    /// 1 for these ascending entities.
    Set(Arc<[EntityId]>),
    /// 1 for the entity that an enclosing branch has fixed this variable to.
    Fixed(Var),
    Hop(Hop),
    Walk(Walk),
    /// The best of several hops from one source.
    Best(Vec<NodeId>),
    /// In the order of evaluation: cheap and selective parts first.
    And(Vec<NodeId>),
    Or(Vec<NodeId>),
    Not(NodeId),
    /// The best score of `source`, for every entity alike.
    Any {
        var: Option<Var>,
        source: NodeId,
    },
    /// The best score of `body` over all values of `var`. `guide` scores those values, and bounds the body from above.
    Branch {
        var: Var,
        guide: NodeId,
        body: NodeId,
    },
    /// The best score of `body` over the proofs in which none of the variables has the scored entity as its value.
    Apart {
        vars: Vec<Distinct>,
        body: NodeId,
    },
}

/// A variable that must differ from the entity that is scored.
pub(crate) struct Distinct {
    pub var: Var,
    /// The node that scores its values, unless those depend on a branch.
    pub values: Option<NodeId>,
}

/// What a plan can compute.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Anything, such as a sum over all proofs. It has no [`Op::Apart`].
    General,
    BestProof,
    /// A score that is at least that of the best proof.
    Bound,
    /// Whether the formula holds on the known edges.
    Known,
    /// The same, where it is known to hold for the fixed variables with some value of the scored one.
    KnownToHold,
}

impl Op {
    pub fn inputs(&self) -> Vec<NodeId> {
        match self {
            Self::Set(_) | Self::Fixed(_) => Vec::new(),
            Self::Hop(Hop { source, .. })
            | Self::Walk(Walk { source, .. })
            | Self::Not(source)
            | Self::Any { source, .. }
            | Self::Apart { body: source, .. } => vec![*source],
            Self::And(parts) | Self::Or(parts) | Self::Best(parts) => parts.clone(),
            Self::Branch { guide, body, .. } => vec![*guide, *body],
        }
    }
}

struct Node {
    op: Op,
    /// The fixed variables that its scores depend on.
    reads: Vars,
    /// Whether it gives every entity the same score.
    uniform: bool,
    /// Whether it may score nearly every entity above 0.
    broad: bool,
    /// Whether it has an edge that can be predicted.
    predicts: bool,
    /// Whether it has a `not` over such an edge.
    negates_edges: bool,
    /// A rough measure of the work in it.
    cost: usize,
}

pub(crate) struct Plan {
    nodes: Vec<Node>,
    pub root: NodeId,
}

impl Plan {
    /// Scores the values of `target` in the conjunction of `parts`. The variables `hidden` are quantified over it, and
    /// any other that is free is fixed.
    pub(super) fn new(parts: Vec<&Formula>, hidden: Vars, target: Var, graph: &Graph, purpose: Purpose) -> Self {
        let mut planner = Planner { graph, purpose, is_negated: false, nodes: Vec::new() };
        let mut groups = groups(parts, hidden);
        if purpose == Purpose::KnownToHold {
            groups.retain(|group| group.parts.iter().any(|part| part.mentions() & target.bit() != 0));
        }
        let root = planner.product(groups, target);
        Self { nodes: planner.nodes, root }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn op(&self, node: NodeId) -> &Op {
        &self.nodes[node].op
    }

    pub fn is_uniform(&self, node: NodeId) -> bool {
        self.nodes[node].uniform
    }

    pub fn reads(&self, node: NodeId, var: Var) -> bool {
        self.nodes[node].reads & var.bit() != 0
    }

    pub fn reads_any(&self, node: NodeId) -> bool {
        self.nodes[node].reads != 0
    }

    /// If it does not, the entities that score 1 are those for which it holds on the known edges.
    pub fn negates_edges(&self, node: NodeId) -> bool {
        self.nodes[node].negates_edges
    }

    /// Whether the node only lists entities.
    pub fn is_anchor(&self, node: NodeId) -> bool {
        matches!(self.op(node), Op::Set(_) | Op::Fixed(_))
    }
}

/// Parts that the quantified variables `vars` join into one piece.
struct Group<'f> {
    parts: Vec<&'f Formula>,
    vars: Vars,
}

/// The groups of `parts` that share none of the variables `vars`.
fn groups(mut parts: Vec<&Formula>, vars: Vars) -> Vec<Group<'_>> {
    let mut groups = Vec::new();
    while !parts.is_empty() {
        let first = parts.remove(0);
        let mut group = Group { parts: vec![first], vars: first.mentions() & vars };
        while let Some(at) = parts.iter().position(|part| part.mentions() & group.vars != 0) {
            group.vars |= parts[at].mentions() & vars;
            group.parts.push(parts.remove(at));
        }
        groups.push(group);
    }
    groups
}

struct Planner<'a> {
    graph: &'a Graph,
    purpose: Purpose,
    /// Whether it is planning a part of a `not`.
    is_negated: bool,
    nodes: Vec<Node>,
}

impl Planner<'_> {
    fn add(&mut self, op: Op) -> NodeId {
        let inputs: Vec<&Node> = op.inputs().into_iter().map(|input| &self.nodes[input]).collect();
        let reads =
            inputs.iter().fold(if let Op::Fixed(var) = op { var.bit() } else { 0 }, |vars, input| vars | input.reads);
        // A branch fixes its own variable, so its scores do not depend on an earlier value of that.
        let reads = if let Op::Branch { var, .. } = op { reads & !var.bit() } else { reads };
        let predicts = matches!(&op, Op::Hop(hop) if !hop.atom.known) || inputs.iter().any(|input| input.predicts);
        let negates_edges = matches!(op, Op::Not(_)) && predicts || inputs.iter().any(|input| input.negates_edges);
        let combines = matches!(op, Op::And(_) | Op::Or(_) | Op::Not(_));
        let uniform = matches!(op, Op::Any { .. }) || combines && inputs.iter().all(|input| input.uniform);
        let broad = match op {
            Op::Not(_) | Op::Any { .. } => true,
            Op::And(_) => inputs.iter().all(|input| input.broad),
            Op::Or(_) | Op::Branch { .. } => inputs.iter().any(|input| input.broad),
            _ => false,
        };
        let own = match &op {
            Op::Hop(hop) if hop.atom.known => 1,
            Op::Hop(_) => 10,
            Op::Walk(_) => 2,
            Op::Branch { .. } => 1000,
            _ => 0,
        };
        let cost = inputs.iter().fold(own, |cost: usize, input| cost.saturating_add(input.cost));
        self.nodes.push(Node { op, reads, uniform, broad, predicts, negates_edges, cost });
        self.nodes.len() - 1
    }

    fn and(&mut self, mut parts: Vec<NodeId>) -> NodeId {
        /// A set with more members, such as a whole kind, is better as a filter than as a start.
        const LARGEST_START: usize = 512;
        let set = |part: &NodeId| if let Op::Set(set) = &self.nodes[*part].op { Some(set) } else { None };
        if let sets @ [_, _, ..] = &parts.iter().filter_map(set).collect::<Vec<_>>()[..] {
            let common = intersection(sets);
            parts.retain(|part| set(part).is_none());
            parts.push(self.add(Op::Set(common)));
        }
        parts.sort_by_key(|&part| {
            let Node { op, uniform, broad, cost, reads, .. } = &self.nodes[part];
            let is_large_set = matches!(op, Op::Set(set) if set.len() > LARGEST_START);
            (!uniform, *broad, is_large_set, *reads == 0 && self.purpose == Purpose::KnownToHold, *cost)
        });
        if let [only] = parts[..] { only } else { self.add(Op::And(parts)) }
    }

    fn term(&mut self, term: Term) -> NodeId {
        self.add(match term {
            Term::Variable(var) => Op::Fixed(var),
            Term::Entity(entity) => Op::Set([entity].into()),
        })
    }

    fn fitting(&mut self, atom: &Atom, at: usize) -> NodeId {
        self.add(Op::Set(atom.fitting(self.graph, at)))
    }

    /// Follows the atom from `source`, which scores the values of `var`, to its head or its tail.
    fn hop(&mut self, atom: &Atom, toward: usize, var: Option<Var>, source: NodeId) -> NodeId {
        if let Via::Route(route) = &atom.via {
            return self.add(Op::Walk(Walk { route: Arc::clone(route), toward, var, source }));
        }
        let hop = |directed: Directed| self.add(Op::Hop(Hop { atom: atom.clone(), directed, var, source }));
        let hops: Vec<NodeId> = atom.ends(toward).into_iter().map(hop).collect();
        if let [only] = hops[..] { only } else { self.add(Op::Best(hops)) }
    }

    fn hop_from(&mut self, atom: &Atom, (from, toward): (Term, usize)) -> NodeId {
        let source = self.term(from);
        self.hop(atom, toward, None, source)
    }

    /// The score that `node` gives to one term, for every entity alike.
    fn at(&mut self, term: Term, node: NodeId) -> NodeId {
        let term = self.term(term);
        let source = self.and(vec![term, node]);
        self.add(Op::Any { var: None, source })
    }

    /// Scores the values of `target`. The formula's other free variables are fixed.
    fn formula(&mut self, formula: &Formula, target: Var) -> NodeId {
        match formula {
            Formula::And(_) | Formula::Exists(..) => {
                let (parts, vars) = formula.conjuncts();
                self.conjunction(parts, vars, target)
            }
            Formula::Or(parts) => {
                let parts = parts.iter().map(|part| self.formula(part, target)).collect();
                self.add(Op::Or(parts))
            }
            Formula::Not(inner) => {
                let was_negated = std::mem::replace(&mut self.is_negated, true);
                let inner = self.formula(inner, target);
                self.is_negated = was_negated;
                self.add(Op::Not(inner))
            }
            Formula::Atom(atom) => match atom.toward(target) {
                Some(start) => self.hop_from(atom, start),
                None => {
                    let hop = self.hop_from(atom, (atom.terms[0], 1));
                    self.at(atom.terms[1], hop)
                }
            },
            Formula::Test(var, Other::Variable(other), _) if *other == target => self.add(Op::Fixed(*var)),
            Formula::Test(var, other, _) => {
                let other = self.add(match other {
                    Other::Variable(other) => Op::Fixed(*other),
                    Other::Entities(entities) => Op::Set(Arc::clone(entities)),
                });
                if *var == target { other } else { self.at(Term::Variable(*var), other) }
            }
        }
    }

    /// ∃ `vars` over the `parts`.
    fn conjunction(&mut self, parts: Vec<&Formula>, vars: Vars, target: Var) -> NodeId {
        self.product(groups(parts, vars), target)
    }

    fn product(&mut self, groups: Vec<Group>, target: Var) -> NodeId {
        let mut factors = Vec::new();
        for Group { parts, vars } in groups {
            factors.push(if vars == 0 { self.formula(parts[0], target) } else { self.group(parts, vars, target) });
        }
        self.and(factors)
    }

    /// ∃ `vars` over parts that those variables join into one piece.
    fn group(&mut self, parts: Vec<&Formula>, vars: Vars, target: Var) -> NodeId {
        let (links, rest): (Vec<&Formula>, Vec<&Formula>) =
            parts.iter().partition(|part| part.mentions() & target.bit() != 0);
        if links.is_empty() {
            let var = Var(vars.trailing_zeros() as usize);
            let source = self.conjunction(rest, vars & !var.bit(), var);
            return self.add(Op::Any { var: Some(var), source });
        }
        if let [Formula::Atom(atom)] = links[..]
            && let Some((Term::Variable(var), toward)) = atom.toward(target)
        {
            let source = if rest.is_empty() {
                self.fitting(atom, 1 - toward)
            } else {
                self.conjunction(rest, vars & !var.bit(), var)
            };
            return self.hop(atom, toward, Some(var), source);
        }
        if let [Formula::Or(alternatives)] = links[..]
            && self.may_distribute()
        {
            let with_rest = |alternative: &Formula| {
                let (own, inner) = alternative.conjuncts();
                self.conjunction([&own[..], &rest].concat(), vars | inner, target)
            };
            let alternatives = alternatives.iter().map(with_rest).collect();
            return self.add(Op::Or(alternatives));
        }
        if let Some(apart) = self.apart(&parts, vars, target) {
            return apart;
        }
        // The variable with the most conditions of its own is likely to have the fewest good values.
        let own_conditions =
            |var: &Var| rest.iter().filter(|part| part.mentions() & vars == var.bit() && part.confines(*var)).count();
        let neighbours = links.iter().fold(0, |all, link| all | link.mentions()) & vars;
        let var = Var::all(neighbours).max_by_key(own_conditions).expect("each part has one of the variables");
        let guide = self.guide(&parts, var, vars & !var.bit(), target.bit());
        let guide = guide.unwrap_or_else(|| self.add(Op::Set(self.graph.entities().collect())));
        let body = self.conjunction(parts, vars & !var.bit(), target);
        self.add(Op::Branch { var, guide, body })
    }

    /// Whether ∃x (a and (b or c)) may become (∃x a and b) or (∃x a and c), which needs no branch. That is the same on
    /// known edges, but can score more than the best proof.
    fn may_distribute(&self) -> bool {
        const MOST_NODES: usize = 2000;
        let is_allowed = match self.purpose {
            Purpose::General | Purpose::BestProof => false,
            Purpose::Bound => !self.is_negated,
            Purpose::Known | Purpose::KnownToHold => true,
        };
        is_allowed && self.nodes.len() < MOST_NODES
    }

    /// The node for a group that only one atom and some inequalities tie to the target.
    fn apart(&mut self, parts: &[&Formula], vars: Vars, target: Var) -> Option<NodeId> {
        let (mut differing, mut rest) = (Vec::new(), Vec::new());
        for &part in parts {
            match part.inequality() {
                Some([first, second]) if first == target => differing.push(second),
                Some([first, second]) if second == target => differing.push(first),
                _ => rest.push(part),
            }
        }
        let links: Vec<&&Formula> = rest.iter().filter(|part| part.mentions() & target.bit() != 0).collect();
        if self.purpose == Purpose::General || differing.is_empty() || !matches!(links[..], [Formula::Atom(_)]) {
            return None;
        }
        let first = self.nodes.len();
        let body = self.group(rest, vars, target);
        // Under a branch, or in the copies that distributing makes, no one node has all of a variable's values.
        let may_have_several = |node: &Node| match node.op {
            Op::Branch { .. } => true,
            Op::Or(_) => self.purpose != Purpose::BestProof,
            _ => false,
        };
        let has_branch = self.nodes[first..].iter().any(may_have_several);
        let values = |var: Var| {
            self.nodes[first..].iter().filter(|_| !has_branch).find_map(|node| match node.op {
                Op::Hop(Hop { var: own, source, .. })
                | Op::Walk(Walk { var: own, source, .. })
                | Op::Any { var: own, source }
                    if own == Some(var) =>
                {
                    Some(source)
                }
                _ => None,
            })
        };
        let vars = differing.into_iter().map(|var| Distinct { var, values: values(var) }).collect();
        Some(self.add(Op::Apart { vars, body }))
    }

    /// An upper bound on the conjunction of `parts` for each value of `var`, from a spanning tree of its positive atoms.
    ///
    /// The tree may grow into the variables `open`, and never into those `closed`. Any others are fixed.
    fn guide(&mut self, parts: &[&Formula], var: Var, mut open: Vars, mut closed: Vars) -> Option<NodeId> {
        let (mut factors, mut loose_end) = (Vec::new(), None);
        closed |= var.bit();
        for part in parts.iter().filter(|part| part.confines(var)) {
            match part {
                Formula::Atom(atom) => match atom.toward(var).expect("the atom confines the variable") {
                    (Term::Variable(other), toward) if other.bit() & (open | closed) != 0 => {
                        loose_end = Some((atom, toward));
                        if other.bit() & open != 0 {
                            // All variables that are still open go into one branch, so that no atom is counted twice.
                            let rest: Vec<&Formula> =
                                parts.iter().copied().filter(|part| part.mentions() & closed == 0).collect();
                            if let Some(source) = self.guide(&rest, other, open & !other.bit(), closed) {
                                factors.push(self.hop(atom, toward, Some(other), source));
                                (closed, open) = (closed | open, 0);
                            }
                        }
                    }
                    start => factors.push(self.hop_from(atom, start)),
                },
                Formula::Or(branches) => {
                    let bound = |branch: &Formula| {
                        let (parts, inner) = branch.conjuncts();
                        self.guide(&parts, var, inner, closed | open)
                    };
                    let bounds: Option<Vec<NodeId>> = branches.iter().map(bound).collect();
                    factors.extend(bounds.map(|bounds| self.add(Op::Or(bounds))));
                }
                test => factors.push(self.formula(test, var)),
            }
        }
        if factors.is_empty() { loose_end.map(|(atom, at)| self.fitting(atom, at)) } else { Some(self.and(factors)) }
    }
}
