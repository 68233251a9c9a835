//! The 128-bit vectors that every CPU of a family has: SSE2, or NEON.

use bytemuck::cast;
use wide::{f32x4, u32x4};

use super::{Isa, Multiplier, f32_pairs, scores_itself};

const FUSES: bool = cfg!(target_arch = "aarch64");

#[derive(Clone, Copy, Debug)]
pub(crate) struct Portable;

impl Multiplier for Portable {
    type Vector = f32x4;
    const LANES: usize = 2;
    const VECTORS: usize = if cfg!(target_arch = "aarch64") { 4 } else { 2 };
    f32_pairs!();

    #[inline(always)]
    fn splat(self, pair: [f32; 2]) -> f32x4 {
        cast(wide::f64x2::splat(cast(pair)))
    }

    #[inline(always)]
    unsafe fn store_sums(self, sum: f32x4, to: *mut f32) {
        let lanes = sum.to_array();
        // SAFETY: the caller provides room for two numbers.
        unsafe { to.cast::<[f32; 2]>().write([lanes[0] + lanes[1], lanes[2] + lanes[3]]) }
    }
}

impl Isa for Portable {
    scores_itself!();

    #[inline(always)]
    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn unpair(pair: [f32; 2]) -> [f32; 2] {
        pair
    }

    #[inline(always)]
    fn nonzero_lanes(self, vector: f32x4) -> u64 {
        vector.simd_ne(f32x4::ZERO).to_bitmask().into()
    }

    #[inline(always)]
    fn widen(self, words: f32x4) -> [f32x4; 2] {
        let words: u32x4 = cast(words);
        [cast::<u32x4, _>(words << 16), cast(words & u32x4::splat(0xffff_0000))]
    }

    #[inline(always)]
    fn add_products(self, sum: f32x4, a: f32x4, b: f32x4) -> f32x4 {
        if FUSES { a.mul_add(b, sum) } else { a * b + sum }
    }

    #[inline(always)]
    fn sum_lanes(self, vector: f32x4) -> f32 {
        vector.reduce_add()
    }

    #[inline(always)]
    fn mul_add(a: f32, b: f32, c: f32) -> f32 {
        // Without the instruction, a fused multiply-add is a slow library call.
        if FUSES { a.mul_add(b, c) } else { a * b + c }
    }
}

#[cfg(all(test, target_arch = "aarch64"))]
mod tests {
    use super::*;
    use crate::cpu::product::TILE_ROWS;

    #[test]
    fn neon_fuses_and_fills_its_registers() {
        // The square is 1 + 2⁻¹² + 2⁻²⁶, and only a fused operation keeps its last term.
        let (near_one, rounded_square) = (1.0 + 2.0_f32.powi(-13), 1.0 + 2.0_f32.powi(-12));
        let [near_one, minus_square] = [near_one, -rounded_square].map(f32x4::splat).map(std::hint::black_box);
        assert_eq!(Portable.dot_add(minus_square, near_one, near_one), f32x4::splat(2.0_f32.powi(-26)));
        // Of 32 registers, 24 hold sums, 4 the right operand and 1 the left.
        assert_eq!(TILE_ROWS * Portable::VECTORS, 24);
    }
}
