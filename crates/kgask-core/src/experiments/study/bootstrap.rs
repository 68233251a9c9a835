//! How far a mean over queries could move with another draw of them.

use std::collections::BTreeMap;

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use crate::base::random::Rng;
use crate::learning::rank::Metrics;

const RESAMPLES: usize = 1000;

/// A mean with its 95% intervals.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Estimate {
    /// The mean. Its count is of queries.
    #[serde(flatten)]
    pub mean: Metrics,
    /// The lower and the upper end for each metric. They show the luck of the queries, not that of the split or training.
    pub intervals: BTreeMap<String, [f64; 2]>,
}

impl Estimate {
    /// One of [`Metrics::NAMES`] by its place: its mean, and the ends of its interval.
    pub(crate) fn get(&self, metric: usize) -> [f64; 3] {
        let mean = self.mean.values()[metric];
        let [low, high] = self.intervals.get(Metrics::NAMES[metric]).copied().unwrap_or([mean; 2]);
        [mean, low, high]
    }
}

/// A mean, and the same for each of many draws with replacement.
#[derive(Clone)]
pub(super) struct Resampled {
    mean: Metrics,
    draws: Vec<Metrics>,
}

impl Resampled {
    /// `None` if no query has any weight.
    pub fn of(queries: impl Iterator<Item = (Metrics, f64)>, mut random: Rng) -> Option<Self> {
        let queries: Vec<_> =
            queries.filter(|query| query.1 > 0.0).map(|(it, weight)| (Metrics { count: 1, ..it }, weight)).collect();
        let draw = |_| Metrics::weighted((0..queries.len()).filter_map(|_| queries.choose(&mut random).copied()));
        let draws = (0..RESAMPLES).map(draw).collect();
        (!queries.is_empty()).then(|| Self { draws, mean: Metrics::weighted(queries) })
    }

    /// The mean over independent parts; `None` if there are none.
    pub fn mean(parts: &[&Self]) -> Option<Self> {
        let draws = (0..RESAMPLES).map(|at| Metrics::mean(parts.iter().map(|part| part.draws[at]))).collect();
        (!parts.is_empty()).then(|| Self { mean: Metrics::mean(parts.iter().map(|part| part.mean)), draws })
    }

    pub fn estimate(&self) -> Estimate {
        let interval = |(at, name): (usize, &str)| {
            let mut values: Vec<f64> = self.draws.iter().map(|draw| draw.values()[at]).collect();
            values.sort_by(f64::total_cmp);
            (name.into(), [values[RESAMPLES / 40], values[RESAMPLES - 1 - RESAMPLES / 40]])
        };
        Estimate { mean: self.mean, intervals: Metrics::NAMES.into_iter().enumerate().map(interval).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::{Stream, rng};

    #[test]
    fn the_interval_of_a_share_is_that_of_the_binomial() {
        let queries = (0..400).map(|at| (Metrics::of_ranks(&[if at % 4 == 0 { 1.0 } else { 50.0 }], 1), 1.0));
        let [mean, low, high] = Resampled::of(queries, rng(0, Stream::Bootstrap, 0)).unwrap().estimate().get(3);
        let margin = 1.96 * (0.25_f64 * 0.75 / 400.0).sqrt();
        assert!(
            mean == 0.25 && (mean - low - margin).abs() < 0.006 && (high - mean - margin).abs() < 0.006,
            "{low} {high}"
        );
    }

    #[test]
    fn weights_pool_answers_and_a_query_with_none_is_left_out() {
        let queries = [&[1.0, 1.5, 20.0][..], &[4.0], &[]].map(|ranks| Metrics::of_ranks(ranks, ranks.len()));
        let mean = |weight: fn(&Metrics) -> usize| {
            Resampled::of(queries.iter().map(|it| (*it, weight(it) as f64)), rng(0, Stream::Bootstrap, 0)).unwrap().mean
        };
        let (by_query, pooled) = (mean(|it| it.count.min(1)), mean(|it| it.count));
        // A tie for first place has rank 1.5, which is no hit at 1.
        assert_eq!((by_query.hits1, by_query.hits10, by_query.count), (1.0 / 6.0, (2.0 / 3.0 + 1.0) / 2.0, 2));
        assert_eq!((pooled.hits1, pooled.hits3, pooled.hits10), (0.25, 0.5, 0.75));
        assert!((pooled.mrr - (1.0 + 1.0 / 1.5 + 0.05 + 0.25) / 4.0).abs() < 1e-12);
    }
}
