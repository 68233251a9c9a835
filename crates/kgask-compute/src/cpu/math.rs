//! Scalar functions, and reductions shaped so that the compiler vectorises them.

use crate::cpu::isa::Isa;

/// Below this, [`exp`] gives 0. Such terms cannot change an f32 sum, and their products would be slow subnormals.
const EXP_FLOOR: f32 = -30.0;

/// Adding this rounds to an integer and leaves it in the low bits.
pub(crate) const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

/// e^x for x ≤ 80, with a relative error under 10⁻⁶; 0 below [`EXP_FLOOR`].
#[inline(always)]
pub(crate) fn exp<I: Isa>(x: f32) -> f32 {
    // ln 2 in two parts, the first short enough to multiply exactly.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    let rounded = I::mul_add(x, std::f32::consts::LOG2_E, ROUNDER);
    let power = rounded - ROUNDER;
    let rest = I::mul_add(power, -LN_2[1], I::mul_add(power, -LN_2[0], x));
    let mut series = 1.0 / 720.0;
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = I::mul_add(series, rest, coefficient);
    }
    let scaled = f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23));
    if x >= EXP_FLOOR { scaled } else { 0.0 }
}

/// The logistic function.
#[inline]
pub fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

/// A maximum that is one instruction: unlike `f32::max`, it makes no promise about NaN.
#[inline(always)]
pub(crate) fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Combines the lanes by halves. `N` is a power of two.
#[inline(always)]
pub(crate) fn fold_lanes<const N: usize>(mut lanes: [f32; N], combine: impl Fn(f32, f32) -> f32) -> f32 {
    let mut width = N / 2;
    while width > 0 {
        for lane in 0..width {
            lanes[lane] = combine(lanes[lane], lanes[lane + width]);
        }
        width /= 2;
    }
    lanes[0]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Cpu;
    use crate::cpu::isa::dispatch;

    #[test]
    fn exp_keeps_its_error_bound() {
        fn check<I: Isa>(_: I) {
            for x in (-30_000..80_000).map(|step| step as f32 / 1000.0) {
                let error = f64::from(exp::<I>(x)) / f64::from(x).exp() - 1.0;
                assert!(error.abs() < 1e-6, "exp({x}) is off by {error}");
            }
            assert_eq!([exp::<I>(-31.0), exp::<I>(f32::MIN), exp::<I>(f32::NEG_INFINITY)], [0.0; 3]);
        }
        for cpu in Cpu::available() {
            dispatch!(cpu, isa => check(isa));
        }
    }
}
