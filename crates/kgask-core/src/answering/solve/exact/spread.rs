//! One hop: the best source ⊗ truth(source → entity) for each entity.
//!
//! Known edges, and the predictions that the index lists, are followed one by one. The rest are scored in blocks, and
//! only for the rows and columns whose bounds let them change the result.

use super::demand::{Demand, Floor};
use super::memo::Scanned;
use super::{Predicting, Settings};
use crate::answering::solve::budget::cost;
use crate::answering::solve::scores::best;
use crate::answering::solve::{Budget, Scored, Scores};
use crate::graph::{Directed, EntityId};
use crate::learning::calibrate::MOST_LIKELY;
use crate::learning::model::{Link, Position, Reading, Truth};

/// Sources that are scored together, so that each column is read from memory once for all of them.
pub(super) const BLOCK: usize = 32;

pub(super) struct Spread<'a> {
    pub truth: Truth<'a>,
    pub budget: &'a Budget,
    pub settings: Settings,
    pub directed: Directed,
    pub reading: Reading,
    pub sources: &'a Scores,
    pub demand: Demand<'a>,
}

/// A source whose unlisted edges may matter.
#[derive(Clone, Copy)]
struct Row {
    head: Position,
    score: f32,
    /// None of those edges gives an entity more than this.
    reach: f32,
}

/// An entity that an unlisted edge may matter to.
#[derive(Clone, Copy)]
struct Column {
    tail: Position,
    /// The score to beat: its floor, or its best score so far.
    bar: f32,
    is_improved: bool,
}

impl Spread<'_> {
    pub fn scores(&self, scanned: &mut Scanned) -> Scores {
        if self.sources.is_empty() {
            return Scores::default();
        }
        let mut scores = Scores::default();
        for stored in self.truth.known_directions(self.directed) {
            scores = scores.merged(self.follow_known(stored));
        }
        if self.reading == Reading::KnownOnly || self.demand.lowest_floor() >= MOST_LIKELY {
            return scores;
        }
        let link = self.truth.link(self.directed);
        // The index holds predictions, not the rates that stand in for missing data.
        if self.reading == Reading::Predicted {
            scores = scores.merged(self.follow_listed(&link));
        }
        let unlisted = self.score_unlisted(&link, &scores, scanned);
        scores.merged(unlisted)
    }

    /// The few entities that are asked for, if it is cheaper to look back from those than to go on from every source.
    fn few_wanted(&self) -> Option<&[Floor]> {
        match self.demand {
            Demand::Only(floors) if 4 * floors.len() < self.sources.len() => Some(floors),
            _ => None,
        }
    }

    fn source_table(&self) -> Vec<f32> {
        let entities = self.truth.graph.entity_count();
        self.budget.spend(entities / 8 + self.sources.len() * cost::ENTRY);
        self.sources.to_table(entities)
    }

    fn follow_known(&self, stored: Directed) -> Scores {
        let Truth { graph, seen, .. } = self.truth;
        if let (Demand::Only(floors), [source]) = (self.demand, &self.sources[..])
            && let Some(row) = graph.row(stored, source.entity).filter(|row| 16 * floors.len() < row.up_to(seen).len())
        {
            self.budget.spend(floors.len() * cost::LOOKUP);
            let linked = floors.iter().map(|own| own.entity).filter(|&entity| row.contains(entity, seen));
            return self.demand.select(Scores::uniform(linked, source.score));
        }
        if let Some(floors) = self.few_wanted() {
            let (table, mut scores) = (self.source_table(), Vec::new());
            for &Floor { entity, .. } in floors {
                let linked = graph.tails(stored.inverse(), entity, seen);
                self.budget.spend(cost::LOOKUP + linked.len() * cost::ENTRY / 2);
                scores.push(Scored { entity, score: linked.iter().fold(0.0, |best, it| table[it.index()].max(best)) });
            }
            return self.demand.select(scores.into_iter().collect());
        }
        let mut row = graph.row_finder(stored);
        let rows: Vec<(&[EntityId], f32)> =
            self.sources.iter().filter_map(|source| Some((row(source.entity)?.up_to(seen), source.score))).collect();
        let edges: usize = rows.iter().map(|(tails, _)| tails.len()).sum();
        self.best_of_each(
            edges,
            rows.iter().flat_map(|&(tails, score)| tails.iter().map(move |&entity| Scored { entity, score })),
        )
    }

    fn follow_listed(&self, link: &Link) -> Scores {
        let (t_norm, lowest, mut reached) = (self.settings.t_norm, self.demand.lowest_floor(), Vec::new());
        if let Some(floors) = self.few_wanted() {
            let (table, back, mut followed) = (self.source_table(), link.inverse(), 0);
            for &Floor { entity, floor } in floors {
                let mut score = floor;
                for listed in back.listed(entity) {
                    if listed.probability <= score {
                        break;
                    }
                    score = score.max(t_norm.and(table[listed.tail.index()], listed.probability));
                    followed += 1;
                }
                reached.push(Scored { entity, score });
            }
            self.budget.spend(floors.len() * cost::LOOKUP + followed * cost::ENTRY);
            return self.demand.select(reached.into_iter().collect());
        }
        for source in self.sources.iter() {
            for listed in link.listed(source.entity) {
                let score = t_norm.and(source.score, listed.probability);
                if score <= lowest {
                    break;
                }
                reached.push(Scored { entity: listed.tail, score });
            }
        }
        self.budget.spend(reached.len() * cost::ENTRY);
        self.best_of_each(reached.len(), reached.into_iter())
    }

    /// The best of the `count` scores that entities are `reached` with.
    fn best_of_each(&self, count: usize, reached: impl Iterator<Item = Scored>) -> Scores {
        let entities = self.truth.graph.entity_count();
        self.budget.spend(self.sources.len() * cost::LOOKUP / 2);
        if 64 * count < entities {
            self.budget.spend(count * 4 * cost::ENTRY);
            return self.demand.select(Scores::best_of_each(reached.collect()));
        }
        self.budget.spend(entities / 2 + count * cost::ENTRY / 2);
        // Non-negative floats order as their bits do, and the maximum of integers has no branch.
        let mut table = vec![0_u32; entities];
        reached.for_each(|Scored { entity, score }| table[entity.index()] = table[entity.index()].max(score.to_bits()));
        self.demand.select(Scores::of_table(bytemuck::cast_slice(&table)))
    }

    /// The scores by unlisted edges that beat those `found` by the others.
    fn score_unlisted(&self, link: &Link, found: &Scores, scanned: &mut Scanned) -> Scores {
        let t_norm = self.settings.t_norm;
        let mut rows = self.rows(link);
        let Some(top_reach) = rows.first().map(|row| row.reach) else { return Scores::default() };
        let top_score = rows.iter().fold(0.0, |top, row| row.score.max(top));
        let could_beat = |score: f32, reach: f32, column: &Column| {
            reach.min(t_norm.and(score, link.tail_bound(self.reading, column.tail))) > column.bar
        };
        let mut columns = self.columns(link, found, |column| could_beat(top_score, top_reach, column));
        if !scanned.sources.is_empty() {
            rows.retain(|row| !scanned.sources.contains(&row.head));
            for column in &mut columns {
                column.offer(scanned.best[column.tail.index()]);
            }
        }

        let mut open: Vec<usize> = (0..columns.len()).collect();
        for block in rows.chunks(BLOCK) {
            // Rows come in the order of the best score that they could give. So if this block cannot improve a column, no later block can.
            let (reach, score) = (block[0].reach, block.iter().fold(0.0, |top, row| row.score.max(top)));
            open.retain(|&at| could_beat(top_score, reach, &columns[at]));
            let chosen: Vec<usize> =
                open.iter().copied().filter(|&at| could_beat(score, reach, &columns[at])).collect();
            // Scoring whole rows costs at most a third more here, and the later rounds can then reuse them.
            let is_whole = 4 * chosen.len() > 3 * link.tails.len();
            let tails: Vec<Position> = match is_whole {
                true => Position::all(link.tails).collect(),
                false => chosen.iter().map(|&at| columns[at].tail).collect(),
            };
            let steps = open.len() * cost::ENTRY + cost::block(block.len(), tails.len(), self.truth.embedding().dim);
            if open.is_empty() || !self.budget.affords(steps) {
                break;
            }
            let reached = self.score_block(link, block, &tails);
            for (place, &at) in chosen.iter().enumerate() {
                let column = &mut columns[at];
                column.offer(reached[if is_whole { column.tail.index() } else { place }]);
            }
            if is_whole {
                scanned.sources.extend(block.iter().map(|row| row.head));
                scanned.best.resize(reached.len(), 0.0);
                for (best, score) in scanned.best.iter_mut().zip(reached) {
                    *best = best.max(score);
                }
            }
        }
        let improved = columns.into_iter().filter(|column| column.is_improved);
        improved.map(|column| Scored { entity: link.tail(column.tail), score: column.bar }).collect()
    }

    /// For each of the `tails`, the best score that the rows give it.
    fn score_block(&self, link: &Link, rows: &[Row], tails: &[Position]) -> Vec<f32> {
        let t_norm = self.settings.t_norm;
        let heads: Vec<Position> = rows.iter().map(|row| row.head).collect();
        let scores: Vec<f32> = rows.iter().map(|row| row.score).collect();
        // The maximum of the bits, as signed integers, is the one that vectorises on every CPU.
        let best = |truths: &[f32]| {
            let reached = scores.iter().zip(truths).map(|(&score, &truth)| t_norm.and(score, truth).to_bits() as i32);
            f32::from_bits(reached.fold(0, i32::max) as u32)
        };
        link.truths(self.reading, &heads, tails).chunks_exact(heads.len()).map(best).collect()
    }

    /// By falling reach.
    fn rows(&self, link: &Link) -> Vec<Row> {
        let (t_norm, lowest, mut rows) = (self.settings.t_norm, self.demand.lowest_floor(), Vec::new());
        for &Scored { entity, score } in self.sources.iter() {
            let Some(head) = link.head_position(entity) else { continue };
            let reach = t_norm.and(score, link.head_bound(self.reading, head));
            if reach > lowest {
                rows.push(Row { head, score, reach });
            }
        }
        self.budget.spend(self.sources.len() * cost::ENTRY + rows.len() * cost::LOOKUP);
        if let Predicting::FromBest(count) = self.settings.predicting {
            rows = best(rows, count, |a, b| b.score.total_cmp(&a.score).then(a.head.cmp(&b.head)));
        }
        rows.sort_unstable_by(|a, b| b.reach.total_cmp(&a.reach).then(a.head.cmp(&b.head)));
        rows
    }

    /// The ascending columns that are wanted and `worth` scoring.
    fn columns(&self, link: &Link, found: &Scores, worth: impl Fn(&Column) -> bool) -> Vec<Column> {
        let column = |tail: Position, bar: f32| Column { tail, bar, is_improved: false };
        let mut columns = Vec::new();
        match self.demand {
            Demand::Only(floors) => {
                let mut score = found.reader();
                for &Floor { entity, floor } in floors {
                    columns.extend(link.tail_position(entity).map(|tail| column(tail, floor.max(score(entity)))));
                }
            }
            Demand::All { floor, unwanted } => {
                columns.extend(Position::all(link.tails).map(|tail| column(tail, floor)));
                let unbeatable = unwanted.iter().map(|&entity| Scored { entity, score: 1.0 });
                for Scored { entity, score } in found.iter().copied().chain(unbeatable) {
                    if let Some(tail) = link.tail_position(entity) {
                        columns[tail.index()].bar = score;
                    }
                }
            }
        }
        self.budget.spend(columns.len() * cost::ENTRY);
        // Every column is written, and only some are kept: a branch here would often be mispredicted.
        let mut kept = 0;
        for at in 0..columns.len() {
            columns[kept] = columns[at];
            kept += usize::from(worth(&columns[kept]));
        }
        columns.truncate(kept);
        columns
    }
}

impl Column {
    #[inline]
    fn offer(&mut self, score: f32) {
        self.is_improved |= score > self.bar;
        self.bar = self.bar.max(score);
    }
}
