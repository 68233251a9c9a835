//! A query as plain logic on the edges, before and after the held-out ones are added, in one pass.
//!
//! Each entity has a byte of truths, so `and`, `or` and `not` are single instructions over many entities. That is
//! several times faster than two runs of the solver, and sampling does little else.
//! The solver cannot stand in for it in any case: it needs a model, and queries are also sampled from bare edge files.

use crate::answering::query::{Hop, NodeId, Op, Plan, Query};
use crate::graph::{EdgeRow, EntityId, Graph, Split};

/// It holds on the splits before the held-out one.
pub(super) const EARLIER: u8 = 1;
/// It holds with the held-out edges too.
pub(super) const HOLDS: u8 = 2;
/// It holds so with no barred entity as the value of a variable.
pub(super) const CLEAR: u8 = 4;
const TRUE: u8 = EARLIER | HOLDS | CLEAR;

/// Bytes of truths that a search over cycles may compute: about a second's work.
const WORK_LIMIT: usize = 1 << 32;

pub(super) struct Logic<'a> {
    graph: &'a Graph,
    plan: &'a Plan,
    split: Split,
    /// For each entity, the truths that it can have as the value of a variable.
    allowed: &'a [u8],
    fixed: Vec<EntityId>,
    work: usize,
}

/// For each entity, its truths as a value: all of them, or all but [`CLEAR`] if it is `barred`.
pub(super) fn allowed(graph: &Graph, barred: impl Fn(EntityId) -> bool) -> Vec<u8> {
    graph.entities().map(|entity| if barred(entity) { TRUE & !CLEAR } else { TRUE }).collect()
}

/// The entities that have any truth, with their truths.
pub(super) fn nonzero(truths: &[u8]) -> impl Iterator<Item = (EntityId, u8)> {
    let blocks =
        (0..).step_by(32).zip(truths.chunks(32)).filter(|(_, block)| block.iter().fold(0, |any, it| any | it) != 0);
    blocks.flat_map(|(first, block)| (first..).map(EntityId).zip(block.iter().copied())).filter(|entry| entry.1 != 0)
}

fn combine(mut first: Vec<u8>, second: &[u8], join: impl Fn(u8, u8) -> u8) -> Vec<u8> {
    first.iter_mut().zip(second).for_each(|(first, &second)| *first = join(*first, second));
    first
}

impl<'a> Logic<'a> {
    /// The truths of each entity as the answer, or `None` past the work limit.
    pub fn answers(graph: &'a Graph, query: &'a Query, split: Split, allowed: &'a [u8]) -> Option<Vec<u8>> {
        let fixed = vec![EntityId(0); query.variables.len()];
        Self { graph, plan: &query.plan, split, allowed, fixed, work: 0 }.values(query.plan.root)
    }

    fn all(&self, truths: u8) -> Vec<u8> {
        vec![truths; self.graph.entity_count()]
    }

    fn values(&mut self, node: NodeId) -> Option<Vec<u8>> {
        Some(combine(self.truths(node)?, self.allowed, |a, b| a & b))
    }

    fn listed(&self, node: NodeId) -> Option<&[EntityId]> {
        match self.plan.op(node) {
            Op::Set(entities) => Some(entities),
            Op::Fixed(var) => Some(std::slice::from_ref(&self.fixed[var.0])),
            _ => None,
        }
    }

    fn truths(&mut self, node: NodeId) -> Option<Vec<u8>> {
        self.work += self.graph.entity_count();
        Some(match self.plan.op(node) {
            Op::Set(_) | Op::Fixed(_) => {
                let mut truths = self.all(0);
                self.listed(node)?.iter().for_each(|entity| truths[entity.index()] = TRUE);
                truths
            }
            Op::Hop(hop) => self.hop(hop)?,
            Op::And(parts) => parts
                .iter()
                .try_fold(self.all(TRUE), |all, &part| Some(combine(all, &self.truths(part)?, |a, b| a & b)))?,
            Op::Or(parts) => parts
                .iter()
                .try_fold(self.all(0), |any, &part| Some(combine(any, &self.truths(part)?, |a, b| a | b)))?,
            // A proof through a barred entity still makes `not` false.
            Op::Not(inner) => self.truths(*inner)?.into_iter().map(|it| TRUE & !(it | (it & HOLDS) << 1)).collect(),
            &Op::Any { var, source } => {
                let truths = if var.is_some() { self.values(source)? } else { self.truths(source)? };
                self.all(truths.into_iter().fold(0, |any, truths| any | truths))
            }
            &Op::Branch { var, guide, body } => {
                let mut any = self.all(0);
                for (entity, bound) in nonzero(&self.values(guide)?) {
                    if self.work > WORK_LIMIT {
                        return None;
                    }
                    self.fixed[var.0] = entity;
                    any = combine(any, &self.truths(body)?, |any, own| any | own & bound);
                }
                any
            }
            Op::Apart { .. } => unreachable!("only the plan for best proofs has such a node"),
            Op::Walk(_) | Op::Best(_) => unreachable!("a template has plain relations only"),
        })
    }

    fn hop(&mut self, hop: &Hop) -> Option<Vec<u8>> {
        let (graph, split, mut reached) = (self.graph, self.split, self.all(0));
        let parts = |row: EdgeRow<'a>| [(row.up_to(split.before()), TRUE), (row.only(split), HOLDS | CLEAR)];
        let mut push = |row: EdgeRow<'a>, truths: u8| {
            for (tails, kept) in parts(row) {
                tails.iter().for_each(|tail| reached[tail.index()] |= truths & kept);
            }
        };
        if let (None, Some(anchors)) = (hop.var, self.listed(hop.source)) {
            anchors.iter().filter_map(|&anchor| graph.row(hop.directed, anchor)).for_each(|row| push(row, TRUE));
            return Some(reached);
        }
        let sources = self.values(hop.source)?;
        let mut find = graph.row_finder(hop.directed);
        let rows: Vec<_> = nonzero(&sources).filter_map(|(source, truths)| Some((find(source)?, truths))).collect();
        let edges: usize = rows.iter().map(|(row, _)| row.up_to(split).len()).sum();
        self.work += 16 * edges;
        // If most edges would be followed, it is quicker to look back from each tail, and to stop at its first true head.
        if 2 * edges < graph.relation(hop.directed.relation).edges()
            || edges < 8 * graph.rows(hop.directed.inverse()).len()
        {
            rows.into_iter().for_each(|(row, truths)| push(row, truths));
            return Some(reached);
        }
        for row in graph.rows(hop.directed.inverse()) {
            let own = &mut reached[row.head.index()];
            for (heads, kept) in parts(row) {
                for few in heads.chunks(4) {
                    if *own & kept == kept {
                        break;
                    }
                    *own |= kept & few.iter().fold(0, |any, head| any | sources[head.index()]);
                }
            }
        }
        Some(reached)
    }
}
