//! The loss and its gradient as the formulas give them: one triple at a time, in f64.

use crate::{Batch, Hyper};

/// All weights in one array: a complex vector for each entity, then one for each relation.
pub struct Plain {
    pub dim: usize,
    pub entities: usize,
    pub weights: Vec<f64>,
}

/// A softmax: each option's triple of rows and its bias, then which option is right, then the weight.
type Choice = (Vec<([usize; 3], f64)>, usize, f64);

impl Plain {
    fn part(&self, row: usize, k: usize) -> (f64, f64) {
        (self.weights[2 * self.dim * row + k], self.weights[2 * self.dim * row + self.dim + k])
    }

    /// Re Σ h·r·conj(t).
    pub fn score(&self, [h, r, t]: [usize; 3]) -> f64 {
        let term = |k| {
            let ((a, b), (c, d), (e, f)) = (self.part(h, k), self.part(r, k), self.part(t, k));
            (a * c - b * d) * e + (a * d + b * c) * f
        };
        (0..self.dim).map(term).sum()
    }

    /// Each triple's rows and weight, with its softmaxes.
    fn triples(&self, batch: Batch, hyper: Hyper) -> Vec<([usize; 3], f64, Vec<Choice>)> {
        let relations = self.entities..self.weights.len() / (2 * self.dim);
        let mut triples = Vec::new();
        for example in batch.examples {
            let (h, r, share) =
                (example.head as usize, self.entities + example.relation as usize, f64::from(example.tails.share));
            let allowed =
                batch.candidates.ids.iter().enumerate().filter(|&(_, &id)| Some(id) != example.tails.excluded);
            let tails: Vec<_> = allowed
                .map(|(at, &id)| {
                    ([h, r, id as usize], batch.candidates.bias.get(at).map_or(0.0, |&bias| f64::from(bias)))
                })
                .collect();
            for t in example.tails.labels.iter().map(|&label| label as usize) {
                let of_tail = (tails.clone(), tails.iter().position(|(rows, _)| rows[2] == t).unwrap(), share);
                let of_relation = (
                    relations.clone().map(|other| ([h, other, t], 0.0)).collect(),
                    r - self.entities,
                    share * f64::from(hyper.relation_prediction),
                );
                triples.push(([h, r, t], share, vec![of_tail, of_relation]));
            }
        }
        triples
    }

    fn softmax(&self, options: &[([usize; 3], f64)]) -> Vec<f64> {
        let exps: Vec<f64> = options.iter().map(|&(rows, bias)| (self.score(rows) + bias).exp()).collect();
        let total: f64 = exps.iter().sum();
        exps.into_iter().map(|exp| exp / total).collect()
    }

    /// The cross-entropy, and the N3 penalty.
    pub fn loss(&self, batch: Batch, hyper: Hyper) -> (f64, f64) {
        let (mut entropy, mut penalty) = (0.0, 0.0);
        for (rows, share, choices) in self.triples(batch, hyper) {
            entropy -=
                choices.iter().map(|(options, right, weight)| weight * self.softmax(options)[*right].ln()).sum::<f64>();
            let parts = rows.into_iter().flat_map(|row| (0..self.dim).map(move |k| self.part(row, k)));
            penalty += share * f64::from(hyper.reg) * parts.map(|(re, im)| re.hypot(im).powi(3)).sum::<f64>();
        }
        (entropy, penalty)
    }

    pub fn gradient(&self, batch: Batch, hyper: Hyper) -> Vec<f64> {
        let mut gradient = vec![0.0; self.weights.len()];
        let mut add = |row: usize, k: usize, weight: f64, (re, im): (f64, f64)| {
            gradient[2 * self.dim * row + k] += weight * re;
            gradient[2 * self.dim * row + self.dim + k] += weight * im;
        };
        for (rows, share, choices) in self.triples(batch, hyper) {
            for (options, right, weight) in choices {
                for (at, (probability, ([h, r, t], _))) in self.softmax(&options).into_iter().zip(options).enumerate() {
                    let slope = weight * (probability - f64::from(at == right));
                    for k in 0..self.dim {
                        let ((a, b), (c, d), (e, f)) = (self.part(h, k), self.part(r, k), self.part(t, k));
                        add(h, k, slope, (c * e + d * f, c * f - d * e));
                        add(r, k, slope, (a * e + b * f, a * f - b * e));
                        add(t, k, slope, (a * c - b * d, a * d + b * c));
                    }
                }
            }
            for (row, k) in rows.into_iter().flat_map(|row| (0..self.dim).map(move |k| (row, k))) {
                let (re, im) = self.part(row, k);
                add(row, k, 3.0 * share * f64::from(hyper.reg) * re.hypot(im), (re, im));
            }
        }
        gradient
    }
}
