//! The 128-bit vectors that every CPU of a family has: SSE2, or NEON.

use bytemuck::cast;
use wide::{f32x4, u32x4};

use super::{Isa, f32_pairs};

const FUSES: bool = cfg!(target_arch = "aarch64");

#[derive(Clone, Copy, Debug)]
pub(crate) struct Portable;

impl Isa for Portable {
    type Vector = f32x4;
    const LANES: usize = 2;
    const VECTORS: usize = if cfg!(target_arch = "aarch64") { 4 } else { 2 };
    f32_pairs!();

    #[inline(always)]
    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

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
