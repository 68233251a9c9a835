//! How unlikely an overlap is by chance.

use statrs::distribution::{DiscreteCDF, Hypergeometric};

/// Scores are rounded to multiples of one in this many, so that a few counts describe those of all entities.
pub(super) const LEVELS: usize = 20;

/// The chance that a list drawn from the background has at least `overlap` of the `size` entities that reach an answer.
pub(super) fn hypergeometric(overlap: usize, size: usize, list: usize, background: usize) -> f64 {
    let chance = Hypergeometric::new(background as u64, size as u64, list as u64).expect("both are in the background");
    chance.sf(overlap as u64 - 1).min(1.0)
}

/// The entities of the background that have about the same degree, as one answer sees them.
pub(super) struct Stratum<'a> {
    pub entities: usize,
    /// How many of them are in the list.
    pub members: usize,
    /// How many reach the answer with each score, from 1 in [`LEVELS`] up to 1. The others do not reach it.
    pub reaching: &'a [u32; LEVELS],
}

impl Stratum<'_> {
    /// Each score that some entity has, with the share of those that have it.
    fn shares(&self) -> impl Iterator<Item = (f64, f64)> {
        let unreached = self.entities as u32 - self.reaching.iter().sum::<u32>();
        let counts = [unreached].into_iter().chain(self.reaching.iter().copied()).enumerate();
        counts
            .filter(|&(_, count)| count > 0)
            .map(|(level, count)| (level as f64 / LEVELS as f64, f64::from(count) / self.entities as f64))
    }
}

/// The mean sum of scores of a list that has as many members from each stratum.
pub(super) fn expected(strata: &[Stratum]) -> f64 {
    strata.iter().map(|own| own.members as f64 * own.shares().map(|(score, share)| score * share).sum::<f64>()).sum()
}

/// Chernoff's upper bound on the chance that such a list has a sum of at least `overlap`.
///
/// It is that of draws with replacement, which Hoeffding (1963, theorem 4) showed to hold without replacement too.
pub(super) fn like_degree(overlap: f64, strata: &[Stratum]) -> f64 {
    /// Past this the bound hardly moves, and e to this power still fits.
    const STEEPEST: f64 = 600.0;
    if overlap <= expected(strata) {
        return 1.0;
    }
    let shares: Vec<Vec<(f64, f64)>> = strata.iter().map(|own| own.shares().collect()).collect();
    // The logarithm of the bound, and its slope. Any tilt gives a bound, and the least is where the slope is 0.
    let at_tilt = |tilt: f64| {
        let (mut logarithm, mut slope) = (-tilt * overlap, -overlap);
        for (stratum, shares) in strata.iter().zip(&shares) {
            let (mut mass, mut moment) = (0.0, 0.0);
            for &(score, share) in shares {
                let weight = share * (tilt * score).exp();
                mass += weight;
                moment += weight * score;
            }
            logarithm += stratum.members as f64 * mass.ln();
            slope += stratum.members as f64 * moment / mass;
        }
        (logarithm, slope)
    };
    let (mut low, mut high) = (0.0, STEEPEST);
    for _ in 0..16 {
        let middle = f64::midpoint(low, high);
        if at_tilt(middle).1 < 0.0 { low = middle } else { high = middle }
    }
    at_tilt(f64::midpoint(low, high)).0.exp().min(1.0)
}

/// Benjamini and Hochberg's q for each of the ascending values of p. Any of the `tests` that is not listed has p = 1.
pub(super) fn false_discovery_rates(ascending: &[f64], tests: usize) -> Vec<f64> {
    let (mut rates, mut least) = (vec![1.0; ascending.len()], 1.0_f64);
    for (at, p) in ascending.iter().enumerate().rev() {
        least = least.min(p * tests as f64 / (at + 1) as f64);
        rates[at] = least;
    }
    rates
}
