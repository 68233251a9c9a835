//! The truth of an edge. The solvers, proofs, `score`, `export` and `eval` all ask [`Truth`] for it.

use kgask_compute::{Row, Scan, Selection};
use rayon::prelude::*;

use super::link::{Link, Position};
use super::predictor::{Predictor, RelationFit};
use crate::graph::{Directed, EntityId, Graph, RelationId, Split, Triple};
use crate::learning::embedding::Embedding;
use crate::learning::train::Summary;

/// A model as one job sees it: which edges are known, and how likely the others are.
#[derive(Clone, Copy)]
pub(crate) struct Truth<'a> {
    pub graph: &'a Graph,
    /// `None` for a job that reads only known edges, and has no model.
    pub(super) model: Option<ModelParts<'a>>,
    /// Empty in a model of format 1, whose odds are not relative.
    pub(super) fits: &'a [RelationFit],
    /// The last split whose edges are known.
    pub seen: Split,
    /// Relations whose known edges count in both directions, though they are not symmetric.
    pub(super) both_ways: &'a [RelationId],
}

/// What predictions come from.
#[derive(Clone, Copy)]
pub(super) struct ModelParts<'a> {
    pub summary: &'a Summary,
    pub predictor: &'a Predictor,
}

/// How a query reads an edge that is not known.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reading {
    /// As false.
    KnownOnly,
    /// As its probability.
    Predicted,
    /// The same, but an end with no edge of the relation is no evidence against it.
    UnderNot,
}

/// Where the truth of one edge comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum EdgeTruth {
    Known,
    /// Its probability, which is 0 if the model never predicts such an edge.
    Predicted(f32),
    /// How often it holds among entities that have an edge of the relation, which one of its ends has not.
    NoData(f32),
}

impl EdgeTruth {
    pub fn score(self) -> f32 {
        match self {
            Self::Known => 1.0,
            Self::Predicted(score) | Self::NoData(score) => score,
        }
    }
}

/// An edge that is not known.
pub(crate) struct Predicted {
    pub triple: Triple,
    pub probability: f32,
}

impl<'a> Truth<'a> {
    /// The edges of the splits up to `seen`. Nothing may be predicted from it.
    pub fn without_model(graph: &'a Graph, seen: Split) -> Self {
        Self { graph, model: None, fits: &[], seen, both_ways: &[] }
    }

    #[inline]
    fn model(self) -> ModelParts<'a> {
        self.model.expect("a job without a model reads only known edges")
    }

    /// How the model was trained.
    pub fn summary(self) -> &'a Summary {
        self.model().summary
    }

    #[inline]
    pub(super) fn predictor(self) -> &'a Predictor {
        self.model().predictor
    }

    /// The same, but with the edges of the splits up to `seen` as the known ones.
    pub fn seeing(self, seen: Split) -> Self {
        Self { seen, ..self }
    }

    /// The same, but with the known edges of `relations` counting in both directions.
    pub fn reading_both_ways(self, relations: &'a [RelationId]) -> Self {
        Self { both_ways: relations, ..self }
    }

    /// The raw vectors.
    pub fn embedding(self) -> &'a Embedding {
        &self.predictor().embedding
    }

    /// The directions of stored edges that count as known edges of `directed`.
    pub fn known_directions(self, directed: Directed) -> impl Iterator<Item = Directed> {
        [directed].into_iter().chain(self.both_ways.contains(&directed.relation).then(|| directed.inverse()))
    }

    /// Where known edges lead from `head`.
    pub fn known_tails(self, directed: Directed, head: EntityId) -> impl Iterator<Item = EntityId> {
        self.known_directions(directed).flat_map(move |stored| self.graph.tails(stored, head, self.seen)).copied()
    }

    pub fn is_known(self, Triple { head, relation, tail }: Triple) -> bool {
        let holds = |stored: Directed| self.graph.row(stored, head).is_some_and(|row| row.contains(tail, self.seen));
        self.known_directions(relation.forward()).any(holds)
    }

    /// One directed relation, ready to have many of its edges scored.
    pub fn link(self, directed: Directed) -> Link<'a> {
        let fit = self.fits.get(directed.relation.index());
        let rate = fit.map_or(1.0, |fit| fit.missing.rate(self.predictor().learned, self.seen));
        Link::new(self, directed, rate as f32)
    }

    pub fn edge(self, triple: Triple, reading: Reading) -> EdgeTruth {
        if self.is_known(triple) {
            return EdgeTruth::Known;
        }
        let probability = if reading == Reading::KnownOnly { 0.0 } else { self.probability(triple) };
        if reading == Reading::UnderNot && probability > 0.0 {
            let link = self.link(triple.relation.forward());
            if let Some(rate) = link.no_data_rate(triple.head, triple.tail) {
                return EdgeTruth::NoData(rate);
            }
        }
        EdgeTruth::Predicted(probability)
    }

    /// The probability that the model gives an edge, known or not; 0 for one that it never predicts.
    pub fn probability(self, Triple { head, relation, tail }: Triple) -> f32 {
        let link = self.link(relation.forward());
        match (link.head_position(head), link.tail_position(tail)) {
            (Some(head), Some(tail)) => link.probabilities(&[head], &[tail])[0],
            _ => 0.0,
        }
    }

    /// The edges of a relation that are not known and are more likely than `floor`, a few heads at a time. They come by
    /// head, the likeliest first, and a symmetric edge comes once. Only every `stride`-th head is taken.
    pub fn predictions(self, id: RelationId, floor: f32, stride: usize) -> impl Iterator<Item = Vec<Predicted>> {
        let link = self.link(id.forward());
        // A low floor lets most pairs through, and they must fit in memory.
        let at_once = ((floor * 1e5) as usize).clamp(64, 1024);
        let heads: Vec<Position> =
            Position::all(link.heads).step_by(stride).filter(|_| !link.tails.is_empty()).collect();
        (0..heads.len()).step_by(at_once).map(move |first| {
            let some = &heads[first..heads.len().min(first + at_once)];
            let candidates = self.unlisted_above(link, some, floor);
            let of_head = |(&head, tails)| self.predictions_from(link, head, tails, floor);
            some.par_iter().zip(candidates).flat_map_iter(of_head).collect()
        })
    }

    /// For each head, tails among which are all that the index does not list and that are more likely than `floor`.
    fn unlisted_above(self, link: Link, heads: &[Position], floor: f32) -> Vec<Vec<Position>> {
        let mut candidates = vec![Vec::new(); heads.len()];
        let open: Vec<usize> =
            (0..heads.len()).filter(|&at| link.head_bound(Reading::Predicted, heads[at]) > floor).collect();
        if open.is_empty() {
            return candidates;
        }
        let scan = self.embedding().kept_scan(self.graph, link.directed);
        for open in open.chunks(scan.rows_in_a_moment()) {
            let rows: Vec<Row> = open.iter().map(|&at| link.row(link.head(heads[at]), self.seen)).collect();
            let selection = Selection {
                row_bias: &open.iter().map(|&at| link.head_bias(heads[at])).collect::<Vec<_>>(),
                column_bias: link.tail_biases(),
                threshold: (floor / (1.0 - floor)).ln(),
                least: 0,
            };
            for (&at, leaders) in open.iter().zip(scan.leaders(&rows, selection)) {
                candidates[at] = leaders.positions.into_iter().map(Position).collect();
            }
        }
        candidates
    }

    fn predictions_from(self, link: Link, head: Position, mut tails: Vec<Position>, floor: f32) -> Vec<Predicted> {
        let listed = link.listed(link.head(head)).take_while(|listed| listed.probability > floor);
        tails.extend(listed.filter_map(|listed| link.tail_position(listed.tail)));
        tails.sort_unstable();
        tails.dedup();
        let symmetric = self.graph.relation(link.directed.relation).symmetric;
        let mut found = Vec::new();
        for (&tail, probability) in tails.iter().zip(link.probabilities(&[head], &tails)) {
            let triple = link.directed.triple(link.head(head), link.tail(tail));
            if probability > floor && !(symmetric && triple.head > triple.tail) && !self.is_known(triple) {
                found.push(Predicted { triple, probability });
            }
        }
        found.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        found
    }
}
