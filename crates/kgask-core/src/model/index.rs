//! What one pass over all pairs leaves for the solver: the likely edges, and bounds on all others.
//!
//! Most queries' best answers rest on likely edges only, and then need no score computed at all.

use kgask_compute::Device;
use rayon::prelude::*;

use super::Model;
use crate::calibrate::{MOST_LIKELY, Sampling};
use crate::control::{Observer, Result};
use crate::graph::{Array, Directed, EntityId, Graph, Lists, RelationId, Split};

/// Edges more likely than this are stored. Probabilities add up to the missing edges, so there are few.
const CEILING: f32 = 0.1;
/// A relation stores no edge if it has more likely ones than this many for each training edge, plus a thousand.
const MOST_PER_EDGE: usize = 8;
/// Pairs that are always worth scoring: under a second's work.
const FREE_PAIRS: usize = 1 << 28;

pub(super) struct Index {
    /// For each directed relation, a bound on the logits from each possible head. Empty where that cost too much.
    pub bounds: Lists<f32>,
    /// For each relation, the probability above which all its edges are stored.
    pub ceilings: Array<f32>,
    /// For each of the bounds, its head's likely tails, best first; and their probabilities.
    pub tails: Lists<EntityId>,
    pub probabilities: Array<f32>,
}

impl Default for Index {
    fn default() -> Self {
        Self {
            bounds: Lists::default(),
            ceilings: Vec::new().into(),
            tails: Lists::default(),
            probabilities: Vec::new().into(),
        }
    }
}

impl Index {
    pub fn bounds(&self, directed: Directed) -> &[f32] {
        if self.ceilings.is_empty() { &[] } else { self.bounds.get(directed.index()) }
    }

    #[inline]
    pub fn likely(&self, directed: Directed, head: u32) -> impl Iterator<Item = (EntityId, f32)> {
        let row = self.bounds.span(directed.index()..directed.index() + 1).nth(head as usize);
        let span = row.map_or(0..0, |row| self.tails.span(row..row + 1));
        self.tails.items[span.clone()].iter().copied().zip(self.probabilities[span].iter().copied())
    }

    pub fn build(model: &Model, device: Device, observer: &dyn Observer) -> Result<Self> {
        let Model { graph, embedding, .. } = model;
        let chosen = affordable(graph);
        let (total, mut done) = (chosen.iter().map(|&id| graph.possible_pairs(id)).sum::<usize>(), 0);
        let mut bounds = vec![Vec::new(); 2 * graph.relations().len()];
        let mut likely: Vec<Vec<Vec<(EntityId, f32)>>> = vec![Vec::new(); bounds.len()];
        let mut ceilings = vec![MOST_LIKELY; graph.relations().len()];
        for id in chosen {
            let (forward, backward, link) = (id.forward(), id.backward(), model.link(id.forward()));
            let every = |entities: &[EntityId]| (0..entities.len() as u32).collect::<Vec<_>>();
            let (mut scan, most) =
                (embedding.scan(device, link.tails)?, 1000 + MOST_PER_EDGE * graph.relation(id).counts[0]);
            let (maxima, above) =
                link.above(&mut *scan, [&every(link.heads), &every(link.tails)], CEILING, Split::Train, most)?;
            (bounds[forward.index()], bounds[backward.index()]) = (maxima.rows, maxima.columns);

            let (mut by_head, mut by_tail) = (vec![Vec::new(); link.heads.len()], vec![Vec::new(); link.tails.len()]);
            if let Some(above) = above {
                ceilings[id.index()] = CEILING;
                for (head, tail, probability) in above {
                    by_head[head as usize].push((link.tails[tail as usize], probability));
                    by_tail[tail as usize].push((link.heads[head as usize], probability));
                }
            }
            (likely[forward.index()], likely[backward.index()]) = (by_head, by_tail);
            done += graph.possible_pairs(id);
            observer.progress("indexing predictions", done as f64 / total as f64)?;
        }

        likely.par_iter_mut().flatten().for_each(|row| row.sort_by(|a, b| b.1.total_cmp(&a.1)));
        let rows = || likely.iter().flatten();
        Ok(Self {
            bounds: bounds.into_iter().collect(),
            ceilings: ceilings.into(),
            tails: rows().map(|row| row.iter().map(|edge| edge.0).collect::<Vec<_>>()).collect(),
            probabilities: rows().flatten().map(|edge| edge.1).collect::<Vec<_>>().into(),
        })
    }
}

/// The cheapest relations, up to the work that calibration takes.
fn affordable(graph: &Graph) -> Vec<RelationId> {
    let mut left = FREE_PAIRS
        + graph
            .directions()
            .map(|directed| graph.rows(directed).len() * Sampling::USUAL.scored(graph.range(directed).len()))
            .sum::<usize>();
    let mut relations: Vec<RelationId> =
        graph.relations().map(|(id, _)| id).filter(|&id| graph.possible_pairs(id) > 0).collect();
    relations.sort_by_key(|&id| graph.possible_pairs(id));
    relations.retain(|&id| left.checked_sub(graph.possible_pairs(id)).map(|rest| left = rest).is_some());
    relations
}
