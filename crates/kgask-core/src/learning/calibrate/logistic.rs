//! Logistic regression for edges of which only some are labelled, by Fisher scoring with a ridge toward a prior.
//!
//! Only a share of the missing edges was held out; the others hide among the non-edges. So the fit is to
//! P(labelled) = share · sigmoid(x·c + offset), and the sigmoid itself is the probability that an edge is true.

use rayon::prelude::*;

const MOST_STEPS: usize = 40;
const LONGEST_STEP: f64 = 2.0;
const MOST_HALVINGS: usize = 12;
/// The fit ends when a step gains less log-likelihood than this.
const TOLERANCE: f64 = 0.05;
/// Fixed chunks, added in order, keep the result independent of the threads.
const CHUNK: usize = 2048;

/// One sampled pair of entities.
#[derive(Clone)]
pub(crate) struct Observation {
    pub features: Vec<f32>,
    pub is_labelled: bool,
    /// How many pairs it stands for.
    pub weight: f32,
}

/// How the edges of one relation came to be labelled.
#[derive(Clone, Copy)]
pub(crate) struct Labelling {
    /// The share of true edges that have a label.
    pub share: f64,
    /// Added to every logit.
    pub offset: f64,
}

/// The observations of one relation.
pub(crate) struct Sample {
    pub observations: Vec<Observation>,
    pub labelling: Labelling,
}

/// What is expected of one coefficient before any observation.
#[derive(Clone, Copy)]
pub(crate) struct Prior {
    pub mean: f64,
    /// How strongly it is pulled toward the mean.
    pub ridge: f64,
    /// It never goes below this.
    pub lowest: f64,
}

impl Prior {
    pub fn free(mean: f64, ridge: f64) -> Self {
        Self { mean, ridge, lowest: f64::NEG_INFINITY }
    }
}

/// The negative log-likelihood at a point, with its gradient and its Fisher information.
struct Expansion {
    cost: f64,
    gradient: Vec<f64>,
    /// Only the lower triangle: row i has i + 1 numbers.
    information: Vec<Vec<f64>>,
}

impl Expansion {
    fn zero(width: usize) -> Self {
        Self { cost: 0.0, gradient: vec![0.0; width], information: (1..=width).map(|len| vec![0.0; len]).collect() }
    }

    fn add(&mut self, other: &Self) {
        self.cost += other.cost;
        add_scaled(&mut self.gradient, 1.0, &other.gradient);
        for (row, other) in self.information.iter_mut().zip(&other.information) {
            add_scaled(row, 1.0, other);
        }
    }

    fn of(observations: &[Observation], Labelling { share, offset }: Labelling, point: &[f64]) -> Self {
        let (mut sum, mut x) = (Self::zero(point.len()), Vec::new());
        for observation in observations {
            x.clear();
            x.extend(observation.features.iter().map(|&feature| f64::from(feature)));
            let logit = offset + x.iter().zip(point).map(|(x, c)| x * c).sum::<f64>();
            let truth = 1.0 / (1.0 + (-logit.clamp(-100.0, 30.0)).exp());
            let (labelled, weight) = (truth * share, f64::from(observation.weight));
            sum.cost -= weight * if observation.is_labelled { labelled.ln() } else { (-labelled).ln_1p() };

            let slope = weight * (1.0 - truth) / (1.0 - labelled);
            add_scaled(&mut sum.gradient, slope * (labelled - f64::from(observation.is_labelled)), &x);
            let curvature = slope * labelled * (1.0 - truth);
            for (row, &own) in sum.information.iter_mut().zip(&x) {
                if own != 0.0 {
                    add_scaled(row, curvature * own, &x);
                }
            }
        }
        sum
    }

    /// The Newton step to subtract. A coefficient that is pressed against its lowest value stays there.
    fn step(&self, point: &[f64], priors: &[Prior]) -> Vec<f64> {
        let free: Vec<usize> =
            (0..point.len()).filter(|&at| point[at] > priors[at].lowest || self.gradient[at] < 0.0).collect();
        let row = |&i: &usize| free.iter().map(|&j| self.information[i.max(j)][i.min(j)]).collect();
        let solution = solve(free.iter().map(row).collect(), free.iter().map(|&at| self.gradient[at]).collect());
        let mut step = vec![0.0; point.len()];
        for (&at, value) in free.iter().zip(solution) {
            step[at] = value;
        }
        step
    }
}

fn add_scaled(sums: &mut [f64], factor: f64, parts: &[f64]) {
    for (sum, part) in sums.iter_mut().zip(parts) {
        *sum += factor * part;
    }
}

/// The most likely coefficients, one for each of the `priors`.
pub(crate) fn fit(samples: &[Sample], priors: &[Prior]) -> Vec<f64> {
    let mut chunks = Vec::new();
    for sample in samples.iter().filter(|sample| sample.labelling.share > 0.0) {
        chunks.extend(sample.observations.chunks(CHUNK).map(|chunk| (chunk, sample.labelling)));
    }
    let expand = |point: &[f64]| {
        let parts: Vec<Expansion> =
            chunks.par_iter().map(|&(chunk, labelling)| Expansion::of(chunk, labelling, point)).collect();
        let mut total = Expansion::zero(priors.len());
        for part in &parts {
            total.add(part);
        }
        for (at, Prior { mean, ridge, .. }) in priors.iter().enumerate() {
            total.cost += ridge * (point[at] - mean).powi(2) / 2.0;
            total.gradient[at] += ridge * (point[at] - mean);
            total.information[at][at] += ridge;
        }
        total
    };

    let mut point: Vec<f64> = priors.iter().map(|prior| prior.mean.max(prior.lowest)).collect();
    let mut here = expand(&point);
    for _ in 0..MOST_STEPS {
        let step = here.step(&point, priors);
        let mut length = (LONGEST_STEP / step.iter().fold(0.0, |most, part| part.abs().max(most))).min(1.0);
        let mut gain = 0.0;
        for _ in 0..MOST_HALVINGS {
            let next: Vec<f64> =
                (0..point.len()).map(|at| (point[at] - length * step[at]).max(priors[at].lowest)).collect();
            let there = expand(&next);
            if there.cost < here.cost {
                gain = here.cost - there.cost;
                (point, here) = (next, there);
                break;
            }
            length /= 2.0;
        }
        if gain < TOLERANCE {
            break;
        }
    }
    point
}

/// Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix.
fn solve(mut matrix: Vec<Vec<f64>>, mut right: Vec<f64>) -> Vec<f64> {
    for pivot in 0..right.len() {
        let (pivot_row, pivot_right) = (matrix[pivot].clone(), right[pivot]);
        for row in (0..right.len()).filter(|&row| row != pivot) {
            let factor = matrix[row][pivot] / pivot_row[pivot];
            add_scaled(&mut matrix[row], -factor, &pivot_row);
            right[row] -= factor * pivot_right;
        }
    }
    (0..right.len()).map(|at| right[at] / matrix[at][at]).collect()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    const TRUTH: [f64; 4] = [1.5, -1.0, 0.0, 0.5];

    fn sample(labelling: Labelling) -> Sample {
        let mut random = crate::base::random::Rng::seed_from_u64(1);
        let observe = |_| {
            let features: Vec<f32> = TRUTH.iter().map(|_| random.random_range(-1.0..1.0)).collect();
            let logit = labelling.offset + features.iter().zip(TRUTH).map(|(&x, c)| f64::from(x) * c).sum::<f64>();
            let is_labelled = random.random_bool(labelling.share / (1.0 + (-logit).exp()));
            Observation { features, is_labelled, weight: 1.0 }
        };
        Sample { observations: (0..100_000).map(observe).collect(), labelling }
    }

    #[test]
    fn recovers_the_truth_when_only_a_third_of_it_is_labelled() {
        let fitted = fit(&[sample(Labelling { share: 1.0 / 3.0, offset: -0.5 })], &[Prior::free(0.0, 1e-3); 4]);
        assert!(fitted.iter().zip(TRUTH).all(|(fitted, truth)| (fitted - truth).abs() < 0.1), "{fitted:?}");
    }

    #[test]
    fn a_coefficient_stops_at_its_lowest_value() {
        let priors = [Prior { mean: 0.2, ridge: 1e-3, lowest: 0.0 }; 4];
        let fitted = fit(&[sample(Labelling { share: 1.0, offset: 0.0 })], &priors);
        assert!(fitted[1] == 0.0 && (fitted[0] - 1.4).abs() < 0.1, "{fitted:?}");
    }
}
