//! Fits P(held out) = sigmoid(x·c) / k by Fisher scoring, with a ridge toward a prior.
//!
//! Only one missing edge in k was held out; the others hide among the non-edges. Dividing by k models that, so the
//! sigmoid itself is the probability that an edge is true.

use rayon::prelude::*;

use super::{Coefficients, FEATURES};

const MOST_STEPS: usize = 40;
const LONGEST_STEP: f64 = 2.0;
/// The fit ends when a step gains less log-likelihood than this.
const TOLERANCE: f64 = 0.05;

pub(super) struct Observation {
    pub features: [f32; FEATURES],
    pub held_out: bool,
    /// How many pairs it stands for.
    pub weight: f32,
}

/// The negative log-likelihood at a point, with its gradient and its Fisher information.
#[derive(Default)]
struct Expansion {
    cost: f64,
    gradient: Coefficients,
    information: [Coefficients; FEATURES],
}

impl Expansion {
    fn add(&mut self, other: &Self) {
        self.cost += other.cost;
        let sums = self.gradient.iter_mut().chain(self.information.as_flattened_mut());
        sums.zip(other.gradient.iter().chain(other.information.as_flattened())).for_each(|(sum, part)| *sum += part);
    }

    fn of(observations: &[Observation], k: f64, at: &Coefficients) -> Self {
        let mut sum = Self::default();
        for observation in observations {
            let (x, weight) = (observation.features.map(f64::from), f64::from(observation.weight));
            let logit: f64 = x.iter().zip(at).map(|(x, c)| x * c).sum();
            let truth = 1.0 / (1.0 + (-logit.clamp(-100.0, 30.0)).exp());
            let (p, slope) = (truth / k, (1.0 - truth) / (1.0 - truth / k));
            sum.cost -= weight * if observation.held_out { p.ln() } else { (-p).ln_1p() };
            let (residual, curvature) =
                (weight * slope * (p - f64::from(observation.held_out)), weight * slope * p * (1.0 - truth));
            for i in 0..FEATURES {
                sum.gradient[i] += residual * x[i];
                sum.information[i].iter_mut().zip(x).for_each(|(cell, other)| *cell += curvature * x[i] * other);
            }
        }
        sum
    }
}

pub(super) fn fit(parts: &[&[Observation]], k: f64, prior: Coefficients, ridge: f64) -> Coefficients {
    // Fixed chunks, added in order, keep the result independent of the threads.
    let chunks: Vec<&[Observation]> = parts.iter().flat_map(|part| part.chunks(4096)).collect();
    let expand = |at: &Coefficients| {
        let mut total = Expansion::default();
        chunks
            .par_iter()
            .map(|chunk| Expansion::of(chunk, k, at))
            .collect::<Vec<_>>()
            .iter()
            .for_each(|part| total.add(part));
        for i in 0..FEATURES {
            total.cost += ridge * (at[i] - prior[i]).powi(2) / 2.0;
            total.gradient[i] += ridge * (at[i] - prior[i]);
            total.information[i][i] += ridge;
        }
        total
    };
    let (mut best, mut here) = (prior, expand(&prior));
    for _ in 0..MOST_STEPS {
        let step = solve(here.information, here.gradient);
        let full = (LONGEST_STEP / step.iter().fold(0.0, |most, part| part.abs().max(most))).min(1.0);
        let points =
            (0..12).map(|halvings| std::array::from_fn(|i| best[i] - step[i] * full / f64::from(1 << halvings)));
        let Some((point, there)) =
            points.map(|point| (point, expand(&point))).find(|(_, there)| there.cost < here.cost)
        else {
            break;
        };
        let gain = here.cost - there.cost;
        (best, here) = (point, there);
        if gain < TOLERANCE {
            break;
        }
    }
    best
}

/// Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix.
fn solve(mut matrix: [Coefficients; FEATURES], mut right: Coefficients) -> Coefficients {
    for pivot in 0..FEATURES {
        let (pivot_row, pivot_right) = (matrix[pivot], right[pivot]);
        for row in (0..FEATURES).filter(|&row| row != pivot) {
            let factor = matrix[row][pivot] / pivot_row[pivot];
            matrix[row].iter_mut().zip(pivot_row).for_each(|(cell, above)| *cell -= factor * above);
            right[row] -= factor * pivot_right;
        }
    }
    std::array::from_fn(|i| right[i] / matrix[i][i])
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn recovers_the_truth_when_only_a_third_of_it_is_labelled() {
        let mut random = crate::control::Rng::seed_from_u64(1);
        let truth: Coefficients = std::array::from_fn(|at| [1.5, -1.0, 0.0, 0.5][at % 4]);
        let observations: Vec<Observation> = (0..100_000)
            .map(|_| {
                let features: [f32; FEATURES] = std::array::from_fn(|_| random.random_range(-1.0..1.0));
                let logit: f64 = features.iter().zip(truth).map(|(&x, c)| f64::from(x) * c).sum();
                Observation { features, held_out: random.random_bool(1.0 / (1.0 + (-logit).exp()) / 3.0), weight: 1.0 }
            })
            .collect();
        let fitted = fit(&[&observations], 3.0, [0.0; FEATURES], 1e-3);
        assert!(fitted.iter().zip(truth).all(|(fitted, truth)| (fitted - truth).abs() < 0.15), "{fitted:?}");
    }
}
