//! The probabilities of one directed relation's edges, many at a time.

use std::sync::OnceLock;

use kgask_compute::Row;
use rayon::prelude::*;

use super::index::IndexRow;
use super::truth::{Reading, Truth};
use crate::graph::{Directed, EntityId, Graph, Split};
use crate::learning::calibrate::MOST_LIKELY;

/// Scores below which a second thread costs more than it gains.
const CELLS_PER_TASK: usize = 1024;

/// An entity's place among a relation's possible heads, or among its possible tails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Position(pub(super) u32);

impl Position {
    const ABSENT: Self = Self(u32::MAX);

    /// The positions of all the `entities`.
    pub fn all(entities: &[EntityId]) -> impl ExactSizeIterator<Item = Self> + use<> {
        (0..entities.len() as u32).map(Self)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Tables that are built when a query first needs them.
pub(super) struct Tables {
    /// For each directed relation.
    ends: Vec<OnceLock<End>>,
    /// For each range, the position of each entity in it.
    positions: Vec<OnceLock<Vec<Position>>>,
}

impl Tables {
    pub fn new(graph: &Graph) -> Self {
        Self {
            ends: (0..2 * graph.relations().len()).map(|_| OnceLock::new()).collect(),
            positions: vec![OnceLock::new(); graph.ranges.len()],
        }
    }
}

/// The possible heads of one directed relation, by position.
struct End {
    bias: Vec<f32>,
    /// A bound on the relative odds of each one's edges that the index does not list.
    rest: Vec<f32>,
    /// For each last split seen, how many edges each one has.
    degrees: [OnceLock<Degrees>; 3],
}

struct Degrees {
    by_position: Vec<u32>,
    /// The entities that have any edge, and all their edges.
    entities: f32,
    edges: f32,
    /// How much of each one's degree is taken to be chance, and passes to the entities that have no edge.
    discount: f32,
}

impl Degrees {
    /// The share of the missing edges that would fall to this entity, by its degree alone (absolute discounting).
    fn share(&self, position: Position) -> f32 {
        match self.by_position[position.index()] {
            0 => self.discount * self.entities / self.edges / (self.by_position.len() as f32 - self.entities).max(1.0),
            degree => (degree as f32 - self.discount) / self.edges,
        }
    }
}

/// One side of a link.
#[derive(Clone, Copy)]
struct Side<'a> {
    end: &'a End,
    positions: &'a [Position],
}

impl<'a> Side<'a> {
    /// The side at which `directed` starts.
    fn at_start_of(directed: Directed, truth: Truth<'a>) -> Self {
        let (graph, predictor) = (truth.graph, truth.predictor());
        let entities = graph.range(directed.inverse());
        let positions = predictor.tables.positions[graph.range_index(directed.inverse())].get_or_init(|| {
            let mut positions = vec![Position::ABSENT; graph.entity_count()];
            for (entity, position) in entities.iter().zip(Position::all(entities)) {
                positions[entity.index()] = position;
            }
            positions
        });
        let end = predictor.tables.ends[directed.index()].get_or_init(|| {
            let mut rest = vec![f32::INFINITY; entities.len()];
            for (head, bound) in predictor.index.rests(graph.canonical(directed)) {
                if let Some(rest) = rest.get_mut(positions[head.index()].index()) {
                    *rest = bound;
                }
            }
            End { bias: predictor.calibration.biases(graph, directed, entities), rest, degrees: Default::default() }
        });
        Self { end, positions }
    }

    #[inline]
    fn position(self, entity: EntityId) -> Option<Position> {
        Some(self.positions[entity.index()]).filter(|&position| position != Position::ABSENT)
    }
}

/// A prediction that the index holds.
#[derive(Clone, Copy)]
pub(crate) struct Listed {
    pub tail: EntityId,
    pub probability: f32,
}

/// One directed relation, ready to be scored.
#[derive(Clone, Copy)]
pub(crate) struct Link<'a> {
    truth: Truth<'a>,
    pub directed: Directed,
    /// The entities that it is predicted from and to, ascending.
    pub heads: &'a [EntityId],
    pub tails: &'a [EntityId],
    head_side: Side<'a>,
    tail_side: Side<'a>,
    /// The factor from relative odds to odds.
    pub(super) rate: f32,
}

impl<'a> Link<'a> {
    pub(super) fn new(truth: Truth<'a>, directed: Directed, rate: f32) -> Self {
        Self {
            truth,
            directed,
            heads: truth.graph.range(directed.inverse()),
            tails: truth.graph.range(directed),
            head_side: Side::at_start_of(directed, truth),
            tail_side: Side::at_start_of(directed.inverse(), truth),
            rate,
        }
    }

    /// The same relation from its tails to its heads.
    pub fn inverse(self) -> Self {
        let Self { truth, directed, heads, tails, head_side, tail_side, rate } = self;
        let directed = directed.inverse();
        Self { truth, directed, heads: tails, tails: heads, head_side: tail_side, tail_side: head_side, rate }
    }

    #[inline]
    pub fn head(&self, position: Position) -> EntityId {
        self.heads[position.index()]
    }

    #[inline]
    pub fn tail(&self, position: Position) -> EntityId {
        self.tails[position.index()]
    }

    #[inline]
    pub fn head_position(&self, entity: EntityId) -> Option<Position> {
        self.head_side.position(entity)
    }

    #[inline]
    pub fn tail_position(&self, entity: EntityId) -> Option<Position> {
        self.tail_side.position(entity)
    }

    /// No edge from this head that is neither known nor [listed](Link::listed) has a greater truth.
    #[inline]
    pub fn head_bound(&self, reading: Reading, head: Position) -> f32 {
        self.bound(reading, self.head_side.end.rest[head.index()])
    }

    /// The same for the edges to this tail.
    #[inline]
    pub fn tail_bound(&self, reading: Reading, tail: Position) -> f32 {
        self.bound(reading, self.tail_side.end.rest[tail.index()])
    }

    #[inline]
    fn bound(&self, reading: Reading, relative_odds: f32) -> f32 {
        match reading {
            Reading::KnownOnly => 0.0,
            // A probability is less than its odds.
            Reading::Predicted => (relative_odds.min(f32::MAX) * self.rate).min(MOST_LIKELY),
            Reading::UnderNot => MOST_LIKELY,
        }
    }

    #[inline]
    fn probability_of(&self, relative_odds: f32) -> f32 {
        probability_of(relative_odds, self.rate)
    }

    #[inline]
    fn index_row(&self, head: EntityId) -> IndexRow<'a> {
        let position = self.head_side.positions[head.index()];
        self.truth.predictor().index.row(self.truth.graph.canonical(self.directed), head, position.index())
    }

    /// The stored predictions from one head, the likeliest first.
    #[inline]
    pub fn listed(&self, head: EntityId) -> impl ExactSizeIterator<Item = Listed> {
        let IndexRow { tails, odds } = self.index_row(head);
        tails.iter().zip(odds).map(|(&tail, &odds)| Listed { tail, probability: self.probability_of(odds) })
    }

    /// The relative odds that the index has for an edge.
    pub(super) fn listed_odds(&self, head: EntityId, tail: EntityId) -> Option<f32> {
        let IndexRow { tails, odds } = self.index_row(head);
        tails.iter().position(|&own| own == tail).map(|at| odds[at])
    }

    /// A row of scores that lacks only its biases to be logits, with the edges of the splits up to `known` set aside.
    pub(super) fn row(&self, head: EntityId, known: Split) -> Row<'a> {
        let (graph, predictor) = (self.truth.graph, self.truth.predictor());
        let raw = predictor.embedding.row(graph, self.directed, head, graph.tails(self.directed, head, known));
        Row { relation: predictor.calibration.relation(self.directed), ..raw }
    }

    /// Turns the scores of such a row into the logits of its relative odds.
    #[inline(always)]
    pub(super) fn turn_into_logits(&self, head: Position, scores: &mut [f32]) {
        let head_bias = self.head_side.end.bias[head.index()];
        for (score, tail_bias) in scores.iter_mut().zip(self.tail_biases()) {
            *score += head_bias + tail_bias;
        }
        let listed = self.index_row(self.head(head));
        for (&tail, odds) in listed.tails.iter().zip(listed.odds) {
            if let Some(tail) = self.tail_position(tail) {
                scores[tail.index()] = odds.ln();
            }
        }
    }

    pub(super) fn head_bias(&self, head: Position) -> f32 {
        self.head_side.end.bias[head.index()] + self.rate.ln()
    }

    pub(super) fn tail_biases(&self) -> &'a [f32] {
        &self.tail_side.end.bias
    }

    /// The truths as `[tail][head]`, for ascending `tails`. Known edges get no special value.
    pub fn truths(&self, reading: Reading, heads: &[Position], tails: &[Position]) -> Vec<f32> {
        let mut truths = self.probabilities(heads, tails);
        if reading == Reading::UnderNot && !heads.is_empty() {
            let degrees = [self.degrees(), self.inverse().degrees()];
            for (&tail, truths) in tails.iter().zip(truths.chunks_exact_mut(heads.len())) {
                for (&head, truth) in heads.iter().zip(truths) {
                    // A truth of 0 is an edge that is never predicted, such as a loop.
                    if *truth > 0.0 {
                        *truth = usual_rate(degrees, head, tail).unwrap_or(*truth);
                    }
                }
            }
        }
        truths
    }

    /// The probabilities as `[tail][head]`, for ascending `tails`.
    pub fn probabilities(&self, heads: &[Position], tails: &[Position]) -> Vec<f32> {
        if heads.is_empty() || tails.is_empty() || self.rate == 0.0 {
            return vec![0.0; heads.len() * tails.len()];
        }
        let mut cells = self.unlisted_probabilities(heads, tails);
        // A listed probability stands in place of the computed one. Either end's lists have it.
        if heads.len() <= tails.len() {
            self.visit_listed(heads, tails, |head, tail, probability| cells[tail * heads.len() + head] = probability);
        } else {
            let mut order: Vec<usize> = (0..heads.len()).collect();
            order.sort_by_key(|&at| heads[at]);
            let ascending: Vec<Position> = order.iter().map(|&at| heads[at]).collect();
            let put = |tail: usize, head: usize, probability| cells[tail * heads.len() + order[head]] = probability;
            self.inverse().visit_listed(tails, &ascending, put);
        }
        for (row, &head) in heads.iter().enumerate() {
            let excluded = self.truth.graph.excluded(self.directed, self.head(head));
            if let Some(Ok(column)) = excluded.and_then(|it| self.tail_position(it)).map(|it| tails.binary_search(&it))
            {
                cells[column * heads.len() + row] = 0.0;
            }
        }
        cells
    }

    /// Calls `visit` for each listed edge between `heads` and the ascending `tails`, with its places among those.
    fn visit_listed(&self, heads: &[Position], tails: &[Position], mut visit: impl FnMut(usize, usize, f32)) {
        /// From this many tails on, a table finds their places faster than a search.
        const WORTH_A_TABLE: usize = 256;
        let mut places = Vec::new();
        if tails.len() >= WORTH_A_TABLE {
            places = vec![u32::MAX; self.tails.len()];
            for (place, tail) in (0..).zip(tails) {
                places[tail.index()] = place;
            }
        }
        let place = |tail: Position| match places.get(tail.index()) {
            Some(&place) => (place != u32::MAX).then_some(place as usize),
            None => tails.binary_search(&tail).ok(),
        };
        for (row, &head) in heads.iter().enumerate() {
            let listed = self.index_row(self.head(head));
            if let [only] = *tails {
                if let Some(at) = listed.tails.iter().position(|&tail| tail == self.tail(only)) {
                    visit(row, 0, self.probability_of(listed.odds[at]));
                }
                continue;
            }
            for (&tail, &odds) in listed.tails.iter().zip(listed.odds) {
                if let Some(column) = self.tail_position(tail).and_then(place) {
                    visit(row, column, self.probability_of(odds));
                }
            }
        }
    }

    fn unlisted_probabilities(&self, heads: &[Position], tails: &[Position]) -> Vec<f32> {
        let (embedding, calibration) = (&self.truth.predictor().embedding, &self.truth.predictor().calibration);
        let (cpu, table) = (embedding.cpu, embedding.table());
        let queries =
            cpu.queries(table, heads.iter().map(|&head| self.head(head).0), calibration.relation(self.directed));
        let head_bias: Vec<f32> = heads.iter().map(|&head| self.head_bias(head)).collect();
        let score = |(tails, cells): (&[Position], &mut [f32])| {
            let ids: Vec<u32> = tails.iter().map(|&tail| self.tail(tail).0).collect();
            let tail_bias: Vec<f32> = tails.iter().map(|tail| self.tail_biases()[tail.index()]).collect();
            cpu.scores(table, &queries, &ids, cells);
            cpu.probabilities(cells, &head_bias, &tail_bias, MOST_LIKELY);
        };
        let mut cells = vec![0.0; heads.len() * tails.len()];
        if cells.len() >= 2 * CELLS_PER_TASK {
            let per_task = (CELLS_PER_TASK / heads.len()).max(128);
            tails.par_chunks(per_task).zip(cells.par_chunks_mut(per_task * heads.len())).for_each(score);
        } else {
            score((tails, &mut cells));
        }
        cells
    }

    /// If an end has no edge of this relation: how often the edge holds among the entities that have one.
    pub(super) fn no_data_rate(&self, head: EntityId, tail: EntityId) -> Option<f32> {
        usual_rate([self.degrees(), self.inverse().degrees()], self.head_position(head)?, self.tail_position(tail)?)
    }

    /// The probability of an edge if the relation's missing edges, `rate` for each known one, fell by degree alone.
    pub(super) fn by_degree(&self, head: EntityId, tail: EntityId, rate: f32) -> Option<f32> {
        let (heads, tails) = (self.degrees(), self.inverse().degrees());
        let odds = rate * heads.edges * heads.share(self.head_position(head)?) * tails.share(self.tail_position(tail)?);
        Some(odds / (1.0 + odds))
    }

    /// The known edges of the heads.
    fn degrees(&self) -> &'a Degrees {
        let Truth { graph, seen, .. } = self.truth;
        self.head_side.end.degrees[seen as usize].get_or_init(|| {
            let (mut by_position, mut entities, mut edges) = (vec![0; self.heads.len()], 0, 0);
            for row in graph.rows(self.directed) {
                let degree = row.up_to(seen).len();
                (entities, edges) = (entities + usize::from(degree > 0), edges + degree);
                if let Some(position) = self.head_position(row.head) {
                    by_position[position.index()] = degree as u32;
                }
            }
            let [once, twice] =
                [1, 2].map(|degree| 1.0 + by_position.iter().filter(|&&own| own == degree).count() as f32);
            Degrees {
                by_position,
                entities: entities as f32,
                edges: edges as f32,
                discount: once / (once + 2.0 * twice),
            }
        })
    }
}

#[inline]
pub(super) fn probability_of(relative_odds: f32, rate: f32) -> f32 {
    // Unlike odds / (1 + odds), this form keeps the order of the list under rounding.
    (1.0 / (1.0 + 1.0 / (relative_odds * rate))).min(MOST_LIKELY)
}

#[inline]
fn usual_rate([heads, tails]: [&Degrees; 2], head: Position, tail: Position) -> Option<f32> {
    let rate = match (heads.by_position[head.index()], tails.by_position[tail.index()]) {
        (0, 0) => heads.edges / (heads.entities * tails.entities),
        (0, degree) => degree as f32 / heads.entities,
        (degree, 0) => degree as f32 / tails.entities,
        _ => return None,
    };
    Some(rate.min(MOST_LIKELY))
}
