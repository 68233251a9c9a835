//! CQD-Beam as published: the best k entities for each path, on scaled scores.

use kgask_compute::{CpuScan, Row, Scan};

use super::row::RawRow;
use super::{Solved, Step, Steps, check_tree, combine, refuse};
use crate::answering::query::{Hop, NodeId, Op, Plan, Query};
use crate::answering::solve::{Budget, Scaling, Scored, Scores, Solving, TNorm};
use crate::graph::EntityId;
use crate::learning::model::Truth;
use crate::{Error, Result};

const METHOD: &str = "the published beam";

pub(in crate::answering::solve) fn published_beam<'a>(
    truth: Truth,
    query: &'a Query,
    budget: &Budget,
    solving: Solving,
) -> Result<Solved<'a>> {
    let plan = &query.plan;
    check_tree(plan, METHOD)?;
    let needs_truths = |node| match plan.op(node) {
        Op::Not(inner) => !plan.is_anchor(*inner),
        Op::Or(_) => solving.t_norm == TNorm::Product,
        _ => false,
    };
    if solving.scaling == Scaling::Raw && (0..plan.len()).any(needs_truths) {
        return refuse(METHOD, "raw scores exceed 1, which `not` and the product's `or` cannot take");
    }
    let mut search = Search { truth, plan, budget, solving, steps: Steps::new() };
    let scores = search.scores(plan.root, usize::MAX);
    if budget.was_cut() {
        return Err(Error::Unsupported(format!(
            "{METHOD} needs more than the work limit for this query; narrow the beam"
        )));
    }
    Ok(Solved { plan, scores, steps: search.steps })
}

struct Search<'a> {
    truth: Truth<'a>,
    plan: &'a Plan,
    budget: &'a Budget,
    solving: Solving,
    steps: Steps,
}

impl Search<'_> {
    /// The node's scores. Its hops keep the best `per_path` entities from each of their sources.
    fn scores(&mut self, node: NodeId, per_path: usize) -> Vec<f32> {
        let (plan, count) = (self.plan, self.truth.graph.entity_count());
        combine(plan, node, self.solving.t_norm, count, &mut |node| {
            let Op::Hop(hop) = plan.op(node) else { unreachable!("the plan is a tree") };
            self.hop(node, hop, per_path)
        })
    }

    fn hop(&mut self, node: NodeId, hop: &Hop, per_path: usize) -> Vec<f32> {
        let (graph, beam) = (self.truth.graph, self.solving.beam);
        // On a chain, each path has its own beam. Paths that meet at a variable share a single beam.
        let (each_path, in_all) = match self.plan.op(hop.source) {
            Op::Hop(_) => (beam, usize::MAX),
            Op::Set(_) => (usize::MAX, usize::MAX),
            _ => (usize::MAX, beam),
        };
        let mut sources = Scores::of_table(&self.scores(hop.source, each_path));
        sources.retain(|source| graph.fits(source.entity, hop.directed.inverse()));
        let sources = sources.strongest(in_all);

        let (mut scores, mut steps) = (vec![0.0; graph.entity_count()], vec![None; graph.entity_count()]);
        let range = graph.range(hop.directed);
        // Whole rows are scored as one matrix product, which is quicker than a block, and a path's best are then sorted.
        let per_row = range.len() * (2 + self.truth.embedding().dim / 32)
            + if per_path < range.len() { 60 * per_path } else { 0 };
        if !range.is_empty() && self.budget.affords(sources.len() * per_row) {
            let scan = self.truth.embedding().kept_scan(graph, hop.directed);
            for sources in sources.chunks(scan.rows_in_a_moment()) {
                self.budget.spend(0);
                for best in self.spread(&scan, hop, sources, per_path) {
                    for (at, entity) in range.iter().enumerate() {
                        if best.scores[at] > scores[entity.index()] {
                            let step = Step { source: best.sources[at], truth: best.truths[at] };
                            (scores[entity.index()], steps[entity.index()]) = (best.scores[at], Some(step));
                        }
                    }
                }
            }
        }
        self.steps.insert(node, steps);
        scores
    }

    /// For each run of sources, the best that it reaches through the `per_path` best entities of each.
    fn spread(&self, scan: &CpuScan, hop: &Hop, sources: &[Scored], per_path: usize) -> Vec<Best> {
        let (graph, embedding, scaling) = (self.truth.graph, self.truth.embedding(), self.solving.scaling);
        let range = graph.range(hop.directed);
        // A raw score may exceed 1, and an anchor must not cap it.
        let t_norm = if self.plan.is_anchor(hop.source) { TNorm::Product } else { self.solving.t_norm };
        let row = |source: &Scored| Row { excluded: None, ..embedding.row(graph, hop.directed, source.entity, &[]) };
        let rows: Vec<Row> = sources.iter().map(row).collect();
        let nothing = || Best {
            scores: vec![0.0; range.len()],
            sources: vec![EntityId(0); range.len()],
            truths: vec![0.0; range.len()],
        };
        scan.fold(
            &rows,
            nothing,
            #[inline(always)]
            |best, at, scores| {
                let Scored { entity: source, score } = sources[at];
                let row = RawRow::new(scores, range, graph.excluded(hop.directed, source));
                if per_path < range.len() {
                    for (at, truth) in row.best(embedding.cpu, scaling, per_path) {
                        best.offer(at, source, &[truth], |truth| t_norm.and(score, truth));
                    }
                } else if t_norm == TNorm::Product {
                    best.offer(0, source, row.truths(embedding.cpu, scaling), |truth| TNorm::Product.and(score, truth));
                } else {
                    best.offer(0, source, row.truths(embedding.cpu, scaling), |truth| TNorm::Godel.and(score, truth));
                }
            },
        )
    }
}

/// For each position in a range, its best score and the step that gives it.
struct Best {
    scores: Vec<f32>,
    sources: Vec<EntityId>,
    truths: Vec<f32>,
}

impl Best {
    /// Offers the edges from `source` to the positions from `first` on. Written without a branch, so that it vectorises.
    #[inline(always)]
    fn offer(&mut self, first: usize, source: EntityId, truths: &[f32], reach: impl Fn(f32) -> f32) {
        let kept = self.scores[first..].iter_mut().zip(&mut self.sources[first..]).zip(&mut self.truths[first..]);
        for (((best, best_source), best_truth), &truth) in kept.zip(truths) {
            let is_better = reach(truth) > *best;
            *best = if is_better { reach(truth) } else { *best };
            best_source.0 = if is_better { source.0 } else { best_source.0 };
            *best_truth = if is_better { truth } else { *best_truth };
        }
    }
}
