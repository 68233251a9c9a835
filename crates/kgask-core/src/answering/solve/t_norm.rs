//! Fuzzy and, or and not.

use serde::{Deserialize, Serialize};

use crate::learning::calibrate::MOST_LIKELY;

/// How the truths of a query's parts combine. `not` is always 1 − a.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum TNorm {
    /// a·b, with a + b − ab.
    #[default]
    Product,
    /// The minimum, with the maximum.
    Godel,
}

/// Floors are lowered by this factor wherever they are derived, so that rounding never drops a score above them.
pub(super) const SLACK: f32 = 1.0 - 4e-6;

impl TNorm {
    /// The conjunction.
    #[inline]
    pub fn and(self, a: f32, b: f32) -> f32 {
        match self {
            Self::Product => a * b,
            Self::Godel if a < b => a,
            Self::Godel => b,
        }
    }

    /// The disjunction.
    #[inline]
    pub fn or(self, a: f32, b: f32) -> f32 {
        match self {
            Self::Product => a + b * (1.0 - a),
            Self::Godel => a.max(b),
        }
    }

    /// The disjunction of a model's truths. It is certain only if one of its parts is, however many are likely.
    #[inline]
    pub fn or_of_probabilities(self, a: f32, b: f32) -> f32 {
        let greater = a.max(b);
        if greater >= MOST_LIKELY { greater } else { self.or(a, b).min(MOST_LIKELY) }
    }

    /// What b must exceed for `a` and b to exceed `floor`, given that `a` does.
    #[inline]
    pub(super) fn floor_beside(self, a: f32, floor: f32) -> f32 {
        match self {
            Self::Product if a < 1.0 => floor / a * SLACK,
            _ => floor,
        }
    }

    /// What one of `count` alternatives must exceed for [`TNorm::or_of_probabilities`] to exceed `floor`.
    pub(super) fn floor_among(self, count: usize, floor: f32) -> f32 {
        match self {
            Self::Product if floor < MOST_LIKELY => -((-floor * SLACK).ln_1p() / count as f32).exp_m1() * SLACK,
            _ => floor,
        }
    }

    /// The derivatives of [`TNorm::and`] by a and by b.
    pub(super) fn and_slopes(self, a: f32, b: f32) -> [f32; 2] {
        match self {
            Self::Product => [b, a],
            Self::Godel => [f32::from(a < b), f32::from(a >= b)],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::TNorm;

    #[test]
    fn a_union_of_two_branches() {
        assert_eq!(TNorm::Godel.or(0.9, 0.1), 0.9);
        assert!((TNorm::Product.or(0.9, 0.1) - 0.91).abs() < 1e-6);
    }
}
