//! CQD-Beam as published: the best k entities for each path, on scaled scores.

use rayon::prelude::*;

use super::{Solved, Step, Steps, check_tree, combine, refuse, truths};
use crate::control::Result;
use crate::graph::EntityId;
use crate::model::Model;
use crate::query::{Hop, NodeId, Op, Plan, Query};
use crate::solve::{Scaling, Scores, Solving, TNorm, strongest};

const METHOD: &str = "the published beam";

pub(in crate::solve) fn published_beam<'a>(model: &Model, query: &'a Query, solving: Solving) -> Result<Solved<'a>> {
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
    let mut search = Search { model, plan, solving, steps: Steps::new() };
    let scores = search.scores(plan.root, usize::MAX);
    Ok(Solved { plan, scores, steps: search.steps })
}

struct Search<'a> {
    model: &'a Model,
    plan: &'a Plan,
    solving: Solving,
    steps: Steps,
}

impl Search<'_> {
    /// The node's scores. Its hops keep the best `per_path` entities from each of their sources.
    fn scores(&mut self, node: NodeId, per_path: usize) -> Vec<f32> {
        let (plan, count) = (self.plan, self.model.graph.entity_count());
        combine(plan, node, self.solving.t_norm, count, &mut |node| {
            let Op::Hop(hop) = plan.op(node) else { unreachable!("the plan is a tree") };
            self.hop(node, hop, per_path)
        })
    }

    fn hop(&mut self, node: NodeId, hop: &Hop, per_path: usize) -> Vec<f32> {
        const ROWS_AT_ONCE: usize = 64;
        let (graph, Solving { beam, t_norm, .. }) = (&self.model.graph, self.solving);
        // On a chain, each path has its own beam. Where paths meet, there is one.
        let (each_path, in_all) = match self.plan.op(hop.source) {
            Op::Hop(_) => (beam, usize::MAX),
            Op::Set(_) => (usize::MAX, usize::MAX),
            _ => (usize::MAX, beam),
        };
        let sources = graph.entities().zip(self.scores(hop.source, each_path));
        let sources = strongest(
            sources.filter(|&(source, score)| score > 0.0 && graph.fits(source, hop.directed.inverse())).collect(),
            in_all,
        );

        let (mut scores, mut steps) = (vec![0.0; graph.entity_count()], vec![None; graph.entity_count()]);
        for sources in sources.chunks(ROWS_AT_ONCE) {
            for (&(source, score), row) in sources.iter().zip(self.rows(hop, sources, per_path)) {
                for (entity, truth) in row {
                    let reached = if self.plan.is_anchor(hop.source) { truth } else { t_norm.and(score, truth) };
                    if reached > scores[entity.index()] {
                        (scores[entity.index()], steps[entity.index()]) = (reached, Some(Step { source, truth }));
                    }
                }
            }
        }
        self.steps.insert(node, steps);
        scores
    }

    /// Each source's best `most` entities, with their truths.
    fn rows(&self, hop: &Hop, sources: &[(EntityId, f32)], most: usize) -> Vec<Scores> {
        const ROWS_PER_TASK: usize = 8;
        let (graph, embedding, scaling) = (&self.model.graph, &self.model.embedding, self.solving.scaling);
        let (table, range) = (embedding.table(), graph.range(hop.directed));
        let rows = |sources: &[(EntityId, f32)]| {
            let queries = embedding.cpu.queries(
                table,
                sources.iter().map(|(source, _)| source.0),
                embedding.relation(hop.directed),
            );
            let mut raw = vec![0.0; sources.len() * range.len()];
            embedding.cpu.scores(table, &queries, EntityId::raw(range), &mut raw);
            let row = |(at, &(source, _)): (usize, &(EntityId, f32))| {
                let row = range.iter().copied().zip(raw.iter().skip(at).step_by(sources.len()).copied());
                truths(row, graph.excluded(hop.directed, source), scaling, most)
            };
            sources.iter().enumerate().map(row).collect::<Vec<_>>()
        };
        sources.par_chunks(ROWS_PER_TASK).flat_map_iter(rows).collect()
    }
}
