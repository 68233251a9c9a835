//! The sum of the scores of an answer's proofs, where the solver itself takes their maximum.

use super::Evaluator;
use super::spread::BLOCK;
use crate::calibrate::MOST_LIKELY;
use crate::graph::{EntityId, Split};
use crate::query::{Hop, NodeId, Op};
use crate::solve::entities_of;

/// A known edge counts 1, plus this much of its probability: among equal counts, the more plausible edges win.
const PLAUSIBILITY: f32 = 1e-4;
/// The largest set from whose members predicted edges always count.
const LARGEST_ANCHOR: usize = 1024;

/// Which proofs are summed.
#[derive(Clone, Copy)]
pub(crate) struct Routes {
    /// Known edges count from this split on.
    pub first: Split,
    /// Predicted edges count from the query's own entities, and from this many of each variable's best values.
    pub predicted_rows: usize,
}

impl Routes {
    /// Cheap enough for every query, and the same however many answers are asked for.
    pub const TIE_BREAK: Self = Self { first: Split::Train, predicted_rows: 0 };
}

impl Evaluator<'_> {
    /// The sum for each of the ascending entities. A `not` counts with its score.
    pub fn sum_proofs(&mut self, entities: &[EntityId], routes: Routes) -> Vec<f64> {
        self.sum(self.plan.root, entities, routes)
    }

    fn sum(&mut self, node: NodeId, entities: &[EntityId], routes: Routes) -> Vec<f64> {
        match self.plan.op(node) {
            Op::Set(_) | Op::Fixed(_) | Op::Not(_) | Op::Any { .. } => {
                self.scores_of(node, entities).into_iter().map(f64::from).collect()
            }
            Op::And(parts) => {
                let mut sums = vec![1.0; entities.len()];
                for &part in parts {
                    let live: Vec<EntityId> =
                        entities.iter().zip(&sums).filter(|(_, sum)| **sum > 0.0).map(|(&entity, _)| entity).collect();
                    sums.iter_mut()
                        .filter(|sum| **sum > 0.0)
                        .zip(self.sum(part, &live, routes))
                        .for_each(|(sum, factor)| *sum *= factor);
                }
                sums
            }
            Op::Or(parts) => {
                let mut sums = vec![0.0; entities.len()];
                parts.iter().for_each(|&part| add(&mut sums, self.sum(part, entities, routes)));
                sums
            }
            Op::Hop(hop) => self.sum_hop(hop, entities, routes),
            &Op::Branch { var, guide, body } => {
                let weakest = self
                    .best_values(guide, routes.predicted_rows, 0.0)
                    .last()
                    .map_or(MOST_LIKELY, |last| last.1.min(MOST_LIKELY));
                let floor = if routes.predicted_rows == 0 { MOST_LIKELY } else { weakest.next_down() };
                let mut sums = vec![0.0; entities.len()];
                self.branch(var, guide, floor, |this| {
                    this.branch_work += 8 * entities.len();
                    add(&mut sums, this.sum(body, entities, routes));
                    floor
                });
                sums
            }
        }
    }

    fn sum_hop(&mut self, hop: &Hop, entities: &[EntityId], routes: Routes) -> Vec<f64> {
        let (graph, seen) = (&self.model.graph, self.settings.seen);
        let known = |directed, head| graph.row(directed, head).map_or(&[][..], |row| row.between(routes.first, seen));
        let anchors = self.plan.is_anchor(hop.source).then(|| entities_of(&self.values_above(hop.source, 0.0)));
        let predicting = match &anchors {
            _ if hop.atom.known || self.settings.predicted_rows == 0 || entities.is_empty() => Vec::new(),
            Some(anchors) if anchors.len() <= LARGEST_ANCHOR => anchors.clone(),
            _ if routes.predicted_rows == 0 => Vec::new(),
            _ => {
                let best = self.best_values(hop.source, routes.predicted_rows + 1, 0.0);
                self.exact &= best.len() <= routes.predicted_rows;
                entities_of(&best[..best.len().min(routes.predicted_rows)])
            }
        };

        let mut sums = vec![0.0; entities.len()];
        let mut weights = Vec::new();
        if let Some(anchors) = anchors.filter(|anchors| anchors.len() <= entities.len()) {
            let reached = anchors.iter().flat_map(|&anchor| known(hop.directed, anchor));
            reached.filter_map(|tail| entities.binary_search(tail).ok()).for_each(|at| sums[at] += 1.0);
        } else {
            let mut row = graph.row_finder(hop.directed.inverse());
            let rows: Vec<&[EntityId]> = entities
                .iter()
                .map(|&entity| row(entity).map_or(&[][..], |row| row.between(routes.first, seen)))
                .collect();
            let mut is_source = vec![false; graph.entity_count()];
            rows.iter().copied().flatten().chain(&predicting).for_each(|source| is_source[source.index()] = true);
            let sources: Vec<EntityId> = graph.entities().filter(|entity| is_source[entity.index()]).collect();
            weights = vec![0.0; graph.entity_count()];
            sources
                .iter()
                .zip(self.sum(hop.source, &sources, routes))
                .for_each(|(source, weight)| weights[source.index()] = weight);
            // An empty `sum` is −0, which would order below the 0 of the other path.
            sums.iter_mut()
                .zip(rows)
                .for_each(|(sum, row)| *sum = row.iter().fold(0.0, |sum, source| sum + weights[source.index()]));
            self.branch_work += if self.depth > 0 { graph.entity_count() / 4 } else { 0 };
        }
        if predicting.is_empty() {
            return sums;
        }

        let link = self.model.link(hop.directed);
        let (places, tails): (Vec<usize>, Vec<u32>) =
            entities.iter().enumerate().filter_map(|(at, &entity)| Some((at, link.tail_position(entity)?))).unzip();
        let heads: Vec<u32> = predicting.iter().filter_map(|&source| link.head_position(source)).collect();
        for heads in heads.chunks(BLOCK) {
            let mut truths = self.spreader.truths(link, hop.atom.negated, heads, &tails);
            let sources = heads.iter().map(|&head| link.heads[head as usize]);
            for (row, source) in sources.clone().enumerate() {
                let columns = known(hop.directed, source)
                    .iter()
                    .filter_map(|&tail| tails.binary_search(&link.tail_position(tail)?).ok());
                columns.for_each(|column| truths[column * heads.len() + row] *= PLAUSIBILITY);
            }
            let weights: Vec<f64> = sources.map(|source| weights.get(source.index()).copied().unwrap_or(1.0)).collect();
            for (&at, truths) in places.iter().zip(truths.chunks_exact(heads.len())) {
                sums[at] += truths.iter().zip(&weights).map(|(&truth, weight)| f64::from(truth) * weight).sum::<f64>();
            }
        }
        sums
    }
}

fn add(sums: &mut [f64], parts: Vec<f64>) {
    sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
}
