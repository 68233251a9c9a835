//! One hop: the best source ⊗ truth(source → entity) for each entity.
//!
//! Known edges and the stored likely ones are followed sparsely. The rest are scored in blocks, and only for the rows
//! and columns whose bounds let them change the result.

use hashbrown::HashMap;

use super::{Demand, Settings, best_by_entity, merge};
use crate::calibrate::MOST_LIKELY;
use crate::control::Stop;
use crate::graph::{Directed, EntityId, Graph, Split};
use crate::model::{Link, Model};
use crate::solve::{Scores, TNorm, strongest};

/// Sources that are scored together, so that each column is read from memory once for all of them.
pub(super) const BLOCK: usize = 32;
/// Rows that are kept for reuse. An anchor's row is asked for again at each lower floor.
const KEPT_ROWS: usize = 8;
/// Columns below which a row is cheaper to score again than to keep.
const WORTH_KEEPING: usize = 64;

/// What stands in for missing records under `not`.
#[derive(Clone, Copy)]
struct Coverage {
    heads: f32,
    tails: f32,
    edges: f32,
}

impl Coverage {
    fn of(graph: &Graph, directed: Directed, seen: Split) -> Self {
        let degrees = |directed: Directed| {
            graph.rows(directed).map(move |row| row.up_to(seen).len()).filter(|&degree| degree > 0)
        };
        Self {
            heads: degrees(directed).count() as f32,
            tails: degrees(directed.inverse()).count() as f32,
            edges: degrees(directed).sum::<usize>() as f32,
        }
    }

    /// If an end has no edge of this relation: how often the edge holds among those that have one.
    fn rate(self, head_degree: usize, tail_degree: usize) -> Option<f32> {
        let rate = match (head_degree, tail_degree) {
            (0, 0) => self.edges / (self.heads * self.tails),
            (0, degree) => degree as f32 / self.heads,
            (degree, 0) => degree as f32 / self.tails,
            _ => return None,
        };
        Some(rate.min(MOST_LIKELY))
    }
}

/// The truth under `not` of an edge that has an end with no edge of this relation at all.
pub(in crate::solve) fn no_data_rate(
    graph: &Graph,
    directed: Directed,
    head: EntityId,
    tail: EntityId,
    seen: Split,
) -> Option<f32> {
    let degrees = [graph.tails(directed, head, seen).len(), graph.tails(directed.inverse(), tail, seen).len()];
    degrees.contains(&0).then(|| Coverage::of(graph, directed, seen).rate(degrees[0], degrees[1]))?
}

pub(super) struct Spreader<'a> {
    model: &'a Model,
    settings: Settings,
    stop: &'a Stop,
    /// Probabilities by tail position; NaN where not yet scored.
    rows: HashMap<(Directed, u32), Vec<f32>>,
    coverage: HashMap<Directed, Coverage>,
}

impl<'a> Spreader<'a> {
    pub fn new(model: &'a Model, settings: Settings, stop: &'a Stop) -> Self {
        Self { model, settings, stop, rows: HashMap::new(), coverage: HashMap::new() }
    }

    /// The hop's scores and the work that they took. Only the `predicted_rows` best sources start predicted edges.
    pub fn spread(
        &mut self,
        directed: Directed,
        negated: bool,
        sources: &[(EntityId, f32)],
        predicted_rows: usize,
        demand: Demand,
    ) -> (Scores, usize) {
        let (known, edges) = self.follow_known(directed, sources, demand);
        if predicted_rows == 0 || sources.is_empty() {
            return (known, edges);
        }
        let link = self.model.link(directed);
        // The index holds predictions, not the rates that stand in for missing data.
        let sparse = if negated { known } else { merge(known, self.follow_likely(link, sources, demand)) };
        let (predicted, cells) = self.follow_predicted(link, negated, sources, predicted_rows, demand, &sparse);
        (merge(sparse, predicted), edges + cells)
    }

    fn follow_likely(&self, link: Link, sources: &[(EntityId, f32)], demand: Demand) -> Scores {
        let (t_norm, lowest, mut reached) = (self.settings.t_norm, demand.lowest_floor(), Vec::new());
        for &(source, score) in sources {
            let reaches = |&head: &u32| t_norm.and(score, link.head_end.bound[head as usize]) > lowest;
            if let Some(head) = link.head_position(source).filter(reaches) {
                let scored = link.likely(head).map(|(tail, truth)| (tail, t_norm.and(score, truth)));
                reached.extend(scored.take_while(|&(_, score)| score > lowest));
            }
        }
        self.best_of(reached.len(), reached.into_iter(), demand)
    }

    /// The best of the `count` scores that each entity is `reached` with.
    fn best_of(&self, count: usize, reached: impl Iterator<Item = (EntityId, f32)>, demand: Demand) -> Scores {
        let entities = self.model.graph.entity_count();
        if 64 * count < entities {
            return demand.select(best_by_entity(reached.collect()));
        }
        // Non-negative floats order as their bits do, and the maximum of integers has no branch.
        let mut best = vec![0_u32; entities];
        reached.for_each(|(entity, score)| best[entity.index()] = best[entity.index()].max(score.to_bits()));
        let mut scores = Vec::new();
        let has_any = |block: &[u32]| block.iter().fold(0, |any, bits| any | bits) != 0;
        for (first, block) in (0..).step_by(32).zip(best.chunks(32)).filter(|(_, block)| has_any(block)) {
            let (mut found, mut kept) = ([(EntityId(0), 0.0); 33], 0);
            for (entity, &bits) in (first..).zip(block) {
                found[kept] = (EntityId(entity), f32::from_bits(bits));
                kept += usize::from(bits != 0);
            }
            scores.extend_from_slice(&found[..kept]);
        }
        demand.select(scores)
    }

    fn follow_known(&self, directed: Directed, sources: &[(EntityId, f32)], demand: Demand) -> (Scores, usize) {
        let (graph, seen) = (&self.model.graph, self.settings.seen);
        // Where few entities are wanted, it is cheaper to look back from them.
        if let Demand::Only(floors) = demand {
            if let [(source, score)] = *sources
                && let Some(row) = graph.row(directed, source).filter(|row| 16 * floors.len() < row.up_to(seen).len())
            {
                let linked = floors.iter().filter(|(entity, _)| row.contains(*entity, seen));
                return (demand.select(linked.map(|&(entity, _)| (entity, score))), floors.len());
            }
            if 4 * floors.len() < sources.len() {
                let mut weights = vec![0.0_f32; graph.entity_count()];
                sources.iter().for_each(|&(source, score)| weights[source.index()] = score);
                let best = |entity: EntityId| {
                    let linked = graph.tails(directed.inverse(), entity, seen);
                    linked.iter().fold(0.0_f32, |best, source| best.max(weights[source.index()]))
                };
                return (demand.select(floors.iter().map(|&(entity, _)| (entity, best(entity)))), sources.len());
            }
        }
        let mut row = graph.row_finder(directed);
        let rows: Vec<(&[EntityId], f32)> =
            sources.iter().filter_map(|&(source, score)| Some((row(source)?.up_to(seen), score))).collect();
        let edges: usize = rows.iter().map(|(tails, _)| tails.len()).sum();
        let reached = rows.iter().flat_map(|&(tails, score)| tails.iter().map(move |&tail| (tail, score)));
        (self.best_of(edges, reached, demand), edges)
    }

    fn follow_predicted(
        &mut self,
        link: Link,
        negated: bool,
        sources: &[(EntityId, f32)],
        most_rows: usize,
        demand: Demand,
        known: &Scores,
    ) -> (Scores, usize) {
        let (t_norm, lowest) = (self.settings.t_norm, demand.lowest_floor());
        // What is more likely than the ceiling came from the index, whose value stands.
        let ceiling = if negated { MOST_LIKELY } else { link.ceiling() };
        if lowest >= ceiling {
            return (Vec::new(), 0);
        }
        let bound = |bounds: &[f32], position: u32| {
            if negated { ceiling } else { TNorm::Godel.and(ceiling, bounds[position as usize]) }
        };
        let reach = |&(row, score): &(u32, f32)| t_norm.and(score, bound(&link.head_end.bound, row));
        let positioned =
            sources.iter().filter_map(|&(source, score)| Some((EntityId(link.head_position(source)?), score)));
        let useful = positioned.filter(|&(row, score)| reach(&(row.0, score)) > lowest).collect();
        let rows: Vec<(u32, f32)> =
            strongest(useful, most_rows).into_iter().map(|(row, score)| (row.0, score)).collect();
        let Some(&(_, top_score)) = rows.first() else { return (Vec::new(), 0) };

        // Each column with the score that a predicted edge must beat there.
        let top_reach = rows.iter().map(reach).fold(0.0, f32::max);
        let mut columns = self.columns(link, demand, known, |column, need| {
            top_reach.min(t_norm.and(top_score, bound(&link.tail_end.bound, column))) > need
        });
        let mut cells = columns.len();
        let mut is_improved = vec![false; columns.len()];
        let mut live: Vec<u32> = (0..columns.len() as u32).collect();
        for block in rows.chunks(BLOCK) {
            let (score, block_reach) = (block[0].1, block.iter().map(reach).fold(0.0, f32::max));
            live.retain(|&at| {
                t_norm.and(score, bound(&link.tail_end.bound, columns[at as usize].0)) > columns[at as usize].1
            });
            if live.is_empty() {
                break;
            }
            let chosen: Vec<u32> = live.iter().copied().filter(|&at| block_reach > columns[at as usize].1).collect();
            let tails: Vec<u32> = chosen.iter().map(|&at| columns[at as usize].0).collect();
            let (heads, scores): (Vec<u32>, Vec<f32>) = block.iter().copied().unzip();
            let truths = self.truths(link, negated, &heads, &tails);
            cells += truths.len();
            for (&at, truths) in chosen.iter().zip(truths.chunks_exact(block.len())) {
                let best = scores.iter().zip(truths).fold(0, |best, (&score, &truth)| {
                    best.max(t_norm.and(score, TNorm::Godel.and(ceiling, truth)).to_bits() as i32)
                });
                let (best, need) = (f32::from_bits(best as u32), &mut columns[at as usize].1);
                is_improved[at as usize] |= best > *need;
                *need = need.max(best);
            }
        }
        let improved = columns.into_iter().zip(is_improved).filter(|(_, improved)| *improved);
        (improved.map(|((column, score), _)| (link.tails[column as usize], score)).collect(), cells)
    }

    /// The positions that are wanted and `worth` scoring, each with the greater of its floor and its known score.
    fn columns(&self, link: Link, demand: Demand, known: &Scores, worth: impl Fn(u32, f32) -> bool) -> Vec<(u32, f32)> {
        match demand {
            Demand::Only(floors) => {
                let mut known = known.iter().peekable();
                let needs = floors.iter().map(|&(entity, floor)| {
                    (entity, known.next_if(|next| next.0 == entity).map_or(floor, |next| next.1))
                });
                needs
                    .filter_map(|(entity, need)| Some((link.tail_position(entity)?, need)))
                    .filter(|&(column, need)| worth(column, need))
                    .collect()
            }
            Demand::All { floor, unwanted } => {
                let mut needs = vec![floor; link.tails.len()];
                for (entity, need) in known.iter().copied().chain(unwanted.iter().map(|&entity| (entity, 1.0))) {
                    if let Some(column) = link.tail_position(entity) {
                        needs[column as usize] = need;
                    }
                }
                // Written without a branch, which would be mispredicted half of the time.
                let (mut columns, mut kept) = (vec![(0, 0.0); needs.len() + 1], 0);
                for (column, need) in (0..).zip(needs) {
                    columns[kept] = (column, need);
                    kept += usize::from(worth(column, need));
                }
                columns.truncate(kept);
                columns
            }
        }
    }

    /// The truths of edges that are not known, as `[tail][head]`.
    pub fn truths(&mut self, link: Link, negated: bool, heads: &[u32], tails: &[u32]) -> Vec<f32> {
        self.stop.unwind_if_raised();
        let mut truths = match *heads {
            [head] if tails.len() >= WORTH_KEEPING => self.kept_row(link, head, tails),
            _ => link.probabilities(heads, tails),
        };
        if negated {
            let (graph, seen, directed) = (&self.model.graph, self.settings.seen, link.directed);
            let coverage = *self.coverage.entry(directed).or_insert_with(|| Coverage::of(graph, directed, seen));
            let head_degrees: Vec<usize> =
                heads.iter().map(|&head| graph.tails(directed, link.heads[head as usize], seen).len()).collect();
            for (&tail, truths) in tails.iter().zip(truths.chunks_exact_mut(heads.len())) {
                let tail_degree = graph.tails(directed.inverse(), link.tails[tail as usize], seen).len();
                // A truth of 0 is an edge that is never predicted, such as a loop.
                for (truth, &head_degree) in truths.iter_mut().zip(&head_degrees).filter(|(truth, _)| **truth > 0.0) {
                    *truth = coverage.rate(head_degree, tail_degree).unwrap_or(*truth);
                }
            }
        }
        truths
    }

    fn kept_row(&mut self, link: Link, head: u32, tails: &[u32]) -> Vec<f32> {
        if self.rows.len() >= KEPT_ROWS && !self.rows.contains_key(&(link.directed, head)) {
            return link.probabilities(&[head], tails);
        }
        let row = self.rows.entry((link.directed, head)).or_insert_with(|| vec![f32::NAN; link.tails.len()]);
        let missing: Vec<u32> = tails.iter().copied().filter(|&tail| row[tail as usize].is_nan()).collect();
        for (&tail, probability) in missing.iter().zip(link.probabilities(&[head], &missing)) {
            row[tail as usize] = probability;
        }
        tails.iter().map(|&tail| row[tail as usize]).collect()
    }
}
