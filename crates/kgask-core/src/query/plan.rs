//! The plan that all solvers follow: a tree in which each node gives a score to every entity.
//!
//! A variable that hangs on the rest by one atom becomes a [`Hop`]. Any other (on a cycle, or tied by several atoms, a
//! `not` or an `or`) becomes an [`Op::Branch`], which fixes it to one entity at a time and so cuts the cycle. A chain
//! whose only cycles are `!=` between its variables is far cheaper as an [`Op::Apart`].

use std::sync::Arc;

use super::formula::{Atom, Formula, Other, Term, Var, Vars};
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

pub(crate) enum Op {
    /// 1 for these ascending entities.
    Set(Arc<[EntityId]>),
    /// 1 for the entity that an enclosing branch has fixed this variable to.
    Fixed(Var),
    Hop(Hop),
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
pub(super) enum Purpose {
    /// Anything, such as a sum over all proofs. It has no [`Op::Apart`].
    General,
    BestProof,
}

impl Op {
    pub fn inputs(&self) -> Vec<NodeId> {
        match self {
            Self::Set(_) | Self::Fixed(_) => Vec::new(),
            Self::Hop(Hop { source, .. })
            | Self::Not(source)
            | Self::Any { source, .. }
            | Self::Apart { body: source, .. } => vec![*source],
            Self::And(parts) | Self::Or(parts) => parts.clone(),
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
    pub(super) fn new(formula: &Formula, graph: &Graph, purpose: Purpose) -> Self {
        let mut planner = Planner { graph, purpose, nodes: Vec::new() };
        let root = planner.formula(formula, Var::ANSWER);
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

struct Planner<'a> {
    graph: &'a Graph,
    purpose: Purpose,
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
            Op::Branch { .. } => 1000,
            _ => 0,
        };
        let cost = own + inputs.iter().map(|input| input.cost).sum::<usize>();
        self.nodes.push(Node { op, reads, uniform, broad, predicts, negates_edges, cost });
        self.nodes.len() - 1
    }

    fn and(&mut self, mut parts: Vec<NodeId>) -> NodeId {
        parts.sort_by_key(|&part| (!self.nodes[part].uniform, self.nodes[part].broad, self.nodes[part].cost));
        if let [only] = parts[..] { only } else { self.add(Op::And(parts)) }
    }

    fn term(&mut self, term: Term) -> NodeId {
        self.add(match term {
            Term::Variable(var) => Op::Fixed(var),
            Term::Entity(entity) => Op::Set([entity].into()),
        })
    }

    fn fitting(&mut self, end: Directed) -> NodeId {
        self.add(Op::Set(self.graph.fitting(&[end], &[]).into()))
    }

    fn hop(&mut self, atom: &Atom, directed: Directed, var: Option<Var>, source: NodeId) -> NodeId {
        self.add(Op::Hop(Hop { atom: atom.clone(), directed, var, source }))
    }

    fn hop_from(&mut self, atom: &Atom, (from, directed): (Term, Directed)) -> NodeId {
        let source = self.term(from);
        self.hop(atom, directed, None, source)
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
                let inner = self.formula(inner, target);
                self.add(Op::Not(inner))
            }
            Formula::Atom(atom) => match atom.toward(target) {
                Some(start) => self.hop_from(atom, start),
                None => {
                    let hop = self.hop_from(atom, (atom.terms[0], atom.relation.forward()));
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

    /// ∃ `vars` over the `parts`, which fall into groups that share none of those.
    fn conjunction(&mut self, mut parts: Vec<&Formula>, vars: Vars, target: Var) -> NodeId {
        let mut factors = Vec::new();
        while !parts.is_empty() {
            let mut group = vec![parts.remove(0)];
            let mut shared = group[0].mentions() & vars;
            while let Some(at) = parts.iter().position(|part| part.mentions() & shared != 0) {
                shared |= parts[at].mentions() & vars;
                group.push(parts.remove(at));
            }
            factors.push(if shared == 0 { self.formula(group[0], target) } else { self.group(group, shared, target) });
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
            && let Some((Term::Variable(var), directed)) = atom.toward(target)
        {
            let source = if rest.is_empty() {
                self.fitting(directed.inverse())
            } else {
                self.conjunction(rest, vars & !var.bit(), var)
            };
            return self.hop(atom, directed, Some(var), source);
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
        if self.purpose != Purpose::BestProof || differing.is_empty() || !matches!(links[..], [Formula::Atom(_)]) {
            return None;
        }
        let first = self.nodes.len();
        let body = self.group(rest, vars, target);
        let has_branch = self.nodes[first..].iter().any(|node| matches!(node.op, Op::Branch { .. }));
        let values = |var: Var| {
            self.nodes[first..].iter().filter(|_| !has_branch).find_map(|node| match node.op {
                Op::Hop(Hop { var: own, source, .. }) | Op::Any { var: own, source } if own == Some(var) => {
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
                    (Term::Variable(other), directed) if other.bit() & (open | closed) != 0 => {
                        loose_end = Some(directed);
                        if other.bit() & open != 0 {
                            // One side branch takes all open variables, so that no atom counts twice.
                            let rest: Vec<&Formula> =
                                parts.iter().copied().filter(|part| part.mentions() & closed == 0).collect();
                            if let Some(source) = self.guide(&rest, other, open & !other.bit(), closed) {
                                factors.push(self.hop(atom, directed, Some(other), source));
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
        if factors.is_empty() { loose_end.map(|end| self.fitting(end)) } else { Some(self.and(factors)) }
    }
}
