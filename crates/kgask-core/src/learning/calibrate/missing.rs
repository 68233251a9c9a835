//! How many true edges of each relation a model has not seen.
//!
//! The odds of an edge are in proportion to that number. So the model stores *relative* odds, which would hold if a
//! relation had as many unseen edges as learned ones, and each use multiplies them by its own [`Missing::rate`].

use kgask_compute::sigmoid;
use serde::{Deserialize, Serialize};

use super::logistic::Labelling;
use crate::graph::{EntityId, Graph, Pair, RelationId, Split};

/// The share of a graph's true edges that is assumed to be missing from it.
pub const DEFAULT_MISSING: f64 = 0.2;

/// The true edges of one relation that a model could predict, by where they are.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Missing {
    train: f64,
    valid: f64,
    /// An estimate from the size of the whole test split, so that no test edge informs the model.
    test: f64,
    /// In none of the user's files.
    absent: f64,
    /// Whether fits and evaluations take the held-out edges to be all that is missing, as benchmarks do.
    is_closed: bool,
}

impl Missing {
    /// For each relation, if the share `missing` of all true edges was never given.
    pub fn of(graph: &Graph, missing: Option<f64>) -> Vec<Self> {
        let [train, valid, test] = Split::ALL.map(|split| graph.edge_count(split) as f64);
        let validated = graph.relations().filter(|(_, relation)| relation.counts[Split::Valid as usize] > 0);
        let validated_train: f64 = validated.map(|(_, relation)| relation.counts[0] as f64).sum();
        let share = missing.unwrap_or(DEFAULT_MISSING);
        let of_relation = |id: RelationId| {
            let [own_train, own_valid, _] = graph.relation(id).counts.map(|count| count as f64);
            let predictable_valid = predictable_validation_edges(graph, id).count() as f64;
            let own_test = match own_valid > 0.0 {
                true => test * validated_train / train * predictable_valid.max(0.5) / valid,
                false => test * own_train / train,
            };
            let given = own_train + predictable_valid + own_test;
            Self {
                train: own_train,
                valid: predictable_valid,
                test: own_test,
                absent: share / (1.0 - share) * given * share_between_connected_entities(graph, id),
                is_closed: missing.is_none() && test > 0.0,
            }
        };
        graph.relations().map(|(id, _)| of_relation(id)).collect()
    }

    /// Whether these are counts.
    pub fn is_sound(self) -> bool {
        [self.train, self.valid, self.test, self.absent].iter().all(|count| (0.0..1e27).contains(count))
    }

    /// The true edges that lie beyond the splits up to `seen`.
    fn unseen(self, seen: Split) -> f64 {
        let absent = if self.is_closed { 0.0 } else { self.absent };
        match seen {
            Split::Train => self.valid + self.test + absent,
            Split::Valid => self.test + absent,
            Split::Test => self.absent,
        }
    }

    /// The true edges beyond the splits up to `seen`, for each edge of the splits up to `learned`.
    pub fn rate(self, learned: Split, seen: Split) -> f64 {
        self.unseen(seen) / (self.train + if learned >= Split::Valid { self.valid } else { 0.0 }).max(1.0)
    }

    /// The share of the true edges beyond the splits up to `seen` that are in the held-out `split`.
    pub fn share_in(self, split: Split, seen: Split) -> f64 {
        (if split == Split::Test { self.test } else { self.valid }) / self.unseen(seen).max(f64::MIN_POSITIVE)
    }

    /// How many true edges a user is promised among these pairs, by a model of the splits up to `learned`.
    pub fn promised(self, pairs: &[Weighted], learned: Split) -> f64 {
        promised(pairs, self.rate(learned, Split::EVERYTHING).ln() as f32)
    }

    /// What to add to the logits of a model that has learned the validation edges too, so that it promises as many edges
    /// as the model that was fitted to them.
    ///
    /// Both models estimate the same missing edges. But the terms of the later model have drifted from those that were
    /// fitted, by enough to double its small probabilities on a dense graph.
    pub fn offset_to_promise(self, pairs: &[Weighted], wanted: f64) -> f32 {
        const WIDEST: f32 = 4.0;
        const HALVINGS: usize = 12;
        let log_rate = self.rate(Split::Valid, Split::EVERYTHING).ln() as f32;
        if pairs.is_empty() || wanted == 0.0 {
            return 0.0;
        }
        let (mut low, mut high) = (-WIDEST, WIDEST);
        for _ in 0..HALVINGS {
            let middle = low.midpoint(high);
            if promised(pairs, log_rate + middle) > wanted { high = middle } else { low = middle }
        }
        low.midpoint(high)
    }

    /// Validation edges as the labels of a fit to relative odds.
    pub fn labelling(self) -> Labelling {
        let share = self.share_in(Split::Valid, Split::Train);
        Labelling { share, offset: self.rate(Split::Train, Split::Train).ln() }
    }
}

/// The logit of a sampled pair, and how many pairs it stands for.
#[derive(Clone, Copy)]
pub(crate) struct Weighted {
    pub logit: f32,
    pub weight: f32,
}

fn promised(pairs: &[Weighted], offset: f32) -> f64 {
    pairs.iter().map(|pair| f64::from(pair.weight * sigmoid(pair.logit + offset))).sum()
}

/// The heads and tails of the validation edges that the model gives a probability. A symmetric edge comes once.
pub(crate) fn predictable_validation_edges(graph: &Graph, id: RelationId) -> impl Iterator<Item = Pair> {
    graph.pairs(id, Split::Valid).filter(move |&pair| graph.can_predict(id, pair))
}

/// A missing edge that would be an entity's only edge cannot be predicted, because the graph lacks that entity. Missing
/// edges are taken to be like given ones in how often that happens.
fn share_between_connected_entities(graph: &Graph, id: RelationId) -> f64 {
    let is_connected = |entity: EntityId| graph.degree(entity, Split::Valid) > 1;
    let connected = graph.pairs(id, Split::Train).filter(|pair| is_connected(pair.head) && is_connected(pair.tail));
    let [train, valid, _] = graph.relation(id).counts;
    // The 1 keeps some probability for a relation in which every edge has such an end.
    (1 + connected.count() + valid) as f64 / (1 + train + valid) as f64
}
