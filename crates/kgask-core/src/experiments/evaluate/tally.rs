//! AUROC, AUPRC and recall from how many negatives lie between the scores of the positives.
//!
//! Those counts are all that the metrics depend on, so millions of negatives take no memory and resample at once.

use std::collections::BTreeMap;

use rand_distr::{Distribution, Poisson};
use rayon::prelude::*;
use serde::Serialize;

use crate::base::random::{Stream, rng};

/// The lengths of list for which recall is given.
const LIST_LENGTHS: [usize; 4] = [10, 20, 100, 1000];
const RESAMPLES: usize = 1000;
/// With very many positives, intervals are narrow and fewer resamples do.
const FEWEST_RESAMPLES: usize = 200;
const MOST_DRAWS: usize = 40_000_000;

/// One value, or one interval, for each metric.
#[derive(Clone, Debug, Serialize)]
pub struct Figures<T> {
    /// The chance that a positive outscores a negative. A tie counts half.
    pub auroc: T,
    /// The average precision, which estimates the area under the curve of precision and recall.
    pub auprc: T,
    /// The share of the positives that are among the best so many pairs. Ties fall in random order.
    pub recall_at: BTreeMap<usize, T>,
}

impl<T: Copy> Figures<T> {
    /// Each metric with its name.
    pub fn named(&self) -> Vec<(String, T)> {
        let recalls = self.recall_at.iter().map(|(length, &value)| (format!("recall at {length}"), value));
        [("AUROC".into(), self.auroc), ("AUPRC".into(), self.auprc)].into_iter().chain(recalls).collect()
    }
}

/// How well one score tells positives from negatives.
#[derive(Clone, Debug, Serialize)]
pub struct Discrimination {
    /// The metrics.
    #[serde(flatten)]
    pub figures: Figures<f64>,
    /// The middle 95% of each over resamples of the pairs.
    pub intervals: Figures<[f64; 2]>,
    /// Where the curves are after each distinct score, from the highest.
    #[serde(skip)]
    pub curve: Vec<Threshold>,
}

/// What holds for the pairs that score at least some value.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Threshold {
    pub recall: f64,
    pub precision: f64,
    pub false_positive_rate: f64,
}

/// The pairs that have one positive's score, or that lie between two such scores.
#[derive(Clone, Copy, Default)]
struct Band {
    positives: f64,
    negatives: f64,
}

#[derive(Clone)]
pub(super) struct Tally {
    /// The distinct scores of the positives, descending.
    levels: Vec<f64>,
    /// Above the first level, at it, between it and the next, and so on.
    bands: Vec<Band>,
}

impl Tally {
    pub fn of_positives(mut scores: Vec<f64>) -> Self {
        scores.sort_by(|a, b| b.total_cmp(a));
        let (mut levels, mut bands) = (Vec::new(), vec![Band::default()]);
        for tied in scores.chunk_by(|a, b| a == b) {
            levels.push(tied[0]);
            bands.extend([Band { positives: tied.len() as f64, negatives: 0.0 }, Band::default()]);
        }
        Self { levels, bands }
    }

    /// Adds a negative that stands for so many.
    pub fn add_negative(&mut self, score: f64, weight: f64) {
        let above = self.levels.partition_point(|&level| level > score);
        self.bands[2 * above + usize::from(self.levels.get(above) == Some(&score))].negatives += weight;
    }

    /// Adds the negatives of a tally of the same positives.
    pub fn add_negatives_of(&mut self, other: &Self) {
        for (own, other) in self.bands.iter_mut().zip(&other.bands) {
            own.negatives += other.negatives;
        }
    }

    pub fn negatives(&self) -> f64 {
        total(&self.bands).negatives
    }

    pub fn discrimination(&self) -> Discrimination {
        let (resampled, figures) = (self.resampled(), figures(&self.bands));
        let interval = |metric: &dyn Fn(&Figures<f64>) -> f64| {
            let mut values: Vec<f64> = resampled.iter().map(metric).collect();
            values.sort_by(f64::total_cmp);
            [values[values.len() / 40], values[values.len() - 1 - values.len() / 40]]
        };
        let intervals = Figures {
            auroc: interval(&|own| own.auroc),
            auprc: interval(&|own| own.auprc),
            recall_at: LIST_LENGTHS.map(|length| (length, interval(&|own| own.recall_at[&length]))).into(),
        };
        Discrimination { figures, intervals, curve: self.curve() }
    }

    /// In a resample each pair comes a Poisson number of times, and so does the sum of a band's pairs.
    fn resampled(&self) -> Vec<Figures<f64>> {
        let draws: Vec<[Option<Poisson<f64>>; 2]> =
            self.bands.iter().map(|band| [band.positives, band.negatives].map(|it| Poisson::new(it).ok())).collect();
        let resample = |number: usize| {
            let mut random = rng(0, Stream::Bootstrap, number);
            loop {
                let mut bands = Vec::with_capacity(draws.len());
                for both in &draws {
                    let [positives, negatives] = both.map(|draw| draw.map_or(0.0, |draw| draw.sample(&mut random)));
                    bands.push(Band { positives, negatives });
                }
                let all = total(&bands);
                if all.positives > 0.0 && all.negatives > 0.0 {
                    return figures(&bands);
                }
            }
        };
        (0..(MOST_DRAWS / draws.len()).clamp(FEWEST_RESAMPLES, RESAMPLES)).into_par_iter().map(resample).collect()
    }

    fn curve(&self) -> Vec<Threshold> {
        let (all, mut passed, mut curve) = (total(&self.bands), Band::default(), Vec::new());
        for band in self.bands.iter().filter(|band| band.size() > 0.0) {
            passed = passed.and(*band);
            curve.push(Threshold {
                recall: passed.positives / all.positives,
                precision: passed.positives / passed.size(),
                false_positive_rate: passed.negatives / all.negatives,
            });
        }
        curve
    }
}

impl Band {
    fn size(self) -> f64 {
        self.positives + self.negatives
    }

    fn and(self, other: Self) -> Self {
        Self { positives: self.positives + other.positives, negatives: self.negatives + other.negatives }
    }
}

fn total(bands: &[Band]) -> Band {
    bands.iter().copied().fold(Band::default(), Band::and)
}

fn figures(bands: &[Band]) -> Figures<f64> {
    let (all, mut passed) = (total(bands), Band::default());
    let (mut auroc, mut auprc, mut found) = (0.0, 0.0, [0.0; LIST_LENGTHS.len()]);
    for &band in bands {
        let before = passed.size();
        passed = passed.and(band);
        if band.positives == 0.0 {
            continue;
        }
        auroc += band.positives * (all.negatives - passed.negatives + band.negatives / 2.0);
        auprc += band.positives * passed.positives / passed.size();
        for (found, length) in found.iter_mut().zip(LIST_LENGTHS) {
            *found += band.positives * ((length as f64 - before) / band.size()).clamp(0.0, 1.0);
        }
    }
    Figures {
        auroc: auroc / (all.positives * all.negatives),
        auprc: auprc / all.positives,
        recall_at: LIST_LENGTHS.into_iter().zip(found.map(|found| found / all.positives)).collect(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn tally(positives: &[u8], negatives: &[u8]) -> Tally {
        let mut tally = Tally::of_positives(positives.iter().map(|&score| score.into()).collect());
        negatives.iter().for_each(|&score| tally.add_negative(score.into(), 1.0));
        tally
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(7),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_metrics_are_those_of_their_definitions(
            positives in prop::collection::vec(0..8_u8, 1..20),
            negatives in prop::collection::vec(0..8_u8, 1..40),
        ) {
            let count = |scores: &[u8], test: &dyn Fn(u8) -> bool| scores.iter().filter(|&&it| test(it)).count() as f64;
            let all = [&positives[..], &negatives].concat();
            let mut wanted = [0.0; 3];
            for &own in &positives {
                let beaten = count(&negatives, &|it| it < own) + count(&negatives, &|it| it == own) / 2.0;
                wanted[0] += beaten / negatives.len() as f64;
                wanted[1] += count(&positives, &|it| it >= own) / count(&all, &|it| it >= own);
                wanted[2] += ((10.0 - count(&all, &|it| it > own)) / count(&all, &|it| it == own)).clamp(0.0, 1.0);
            }
            let found = figures(&tally(&positives, &negatives).bands);
            for (found, wanted) in [found.auroc, found.auprc, found.recall_at[&10]].into_iter().zip(wanted) {
                prop_assert!((found - wanted / positives.len() as f64).abs() < 1e-12);
            }
        }
    }

    #[test]
    fn the_interval_of_a_share_is_that_of_the_binomial() {
        // Three positives in four outscore every negative, and the others none.
        let positives: Vec<u8> = (0..400).map(|at| if at % 4 == 0 { 0 } else { 2 }).collect();
        let [low, high] = tally(&positives, &[1; 1000]).discrimination().intervals.auroc;
        let margin = 1.96 * (0.25_f64 * 0.75 / 400.0).sqrt();
        assert!((0.75 - low - margin).abs() < 0.006 && (high - 0.75 - margin).abs() < 0.006, "{low} {high}");
    }
}
