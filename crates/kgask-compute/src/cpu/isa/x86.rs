//! AVX2, AVX-512 and AVX-512 BF16.
//!
//! Every `unsafe` block here calls intrinsics of the set that `self` proves the CPU to have.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::arch::x86_64::*;
use std::mem::transmute;

use bytemuck::cast;

use super::{Isa, Multiplier, f32_pairs, scores_itself};
use crate::cpu::math::ROUNDER;

/// Declares a token that exists only on a CPU with the given features.
macro_rules! token {
    ($name:ident, $($feature:tt),+) => {
        #[derive(Clone, Copy, Debug)]
        pub(crate) struct $name(());

        impl $name {
            pub fn detect() -> Option<Self> {
                ($(is_x86_feature_detected!($feature))&&+).then_some(Self(()))
            }

            $(#[target_feature(enable = $feature)])+
            fn call<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
        }
    };
}

token!(Avx2, "avx2", "fma");
token!(Avx512, "avx512f", "avx512bw", "avx512dq", "avx512vl");
token!(Avx512Bf16, "avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512bf16");

macro_rules! shared_methods {
    () => {
        #[inline(always)]
        fn enable<R>(self, work: impl FnOnce() -> R) -> R {
            unsafe { Self::call(work) }
        }

        #[inline(always)]
        fn prefetch<T>(data: &[T]) {
            for line in data.chunks(64 / size_of::<T>()) {
                unsafe { _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast()) }
            }
        }
    };
}

macro_rules! avx512_methods {
    () => {
        shared_methods!();
        scores_itself!();

        #[inline(always)]
        fn nonzero_lanes(self, vector: __m512) -> u64 {
            unsafe { _mm512_cmp_ps_mask::<_CMP_NEQ_UQ>(vector, self.zero()).into() }
        }

        #[inline(always)]
        fn widen(self, words: __m512) -> [__m512; 2] {
            unsafe {
                [cast(_mm512_slli_epi32::<16>(cast(words))), _mm512_and_ps(words, cast(_mm512_set1_epi32(-1 << 16)))]
            }
        }

        #[inline(always)]
        fn add_products(self, sum: __m512, a: __m512, b: __m512) -> __m512 {
            unsafe { _mm512_fmadd_ps(a, b, sum) }
        }

        #[inline(always)]
        fn sum_lanes(self, vector: __m512) -> f32 {
            unsafe { _mm512_reduce_add_ps(vector) }
        }
    };
}

impl Multiplier for Avx2 {
    type Vector = __m256;
    const LANES: usize = 4;
    const VECTORS: usize = 2;
    f32_pairs!();

    #[inline(always)]
    fn splat(self, pair: [f32; 2]) -> __m256 {
        unsafe { _mm256_castpd_ps(_mm256_set1_pd(cast(pair))) }
    }

    #[inline(always)]
    unsafe fn store_sums(self, sum: __m256, to: *mut f32) {
        unsafe { _mm_storeu_ps(to, _mm_hadd_ps(_mm256_castps256_ps128(sum), _mm256_extractf128_ps::<1>(sum))) }
    }
}

/// AVX2 multiplies twice as many 16-bit integers at a time as f32 numbers.
#[derive(Clone, Copy)]
pub(crate) struct Avx2Integers(());

impl Multiplier for Avx2Integers {
    type Pair = u32;
    type Vector = __m256i;
    const LANES: usize = 8;
    const VECTORS: usize = 2;
    const ROUNDS: bool = true;
    const INTEGERS: bool = true;

    #[inline(always)]
    fn pair(first: f32, second: f32) -> u32 {
        (first + ROUNDER).to_bits() & 0xffff | (second + ROUNDER).to_bits() << 16
    }

    #[inline(always)]
    fn splat(self, pair: u32) -> __m256i {
        unsafe { _mm256_set1_epi32(pair.cast_signed()) }
    }

    #[inline(always)]
    fn dot_add(self, sum: __m256i, a: __m256i, b: __m256i) -> __m256i {
        unsafe { _mm256_add_epi32(sum, _mm256_madd_epi16(a, b)) }
    }

    #[inline(always)]
    unsafe fn store_sums(self, sum: __m256i, to: *mut f32) {
        unsafe { _mm256_storeu_ps(to, _mm256_cvtepi32_ps(sum)) }
    }
}

impl Isa for Avx2 {
    type Scorer = Avx2Integers;
    shared_methods!();

    #[inline(always)]
    fn scorer(self) -> Avx2Integers {
        Avx2Integers(())
    }

    #[inline(always)]
    fn unpair(pair: [f32; 2]) -> [f32; 2] {
        pair
    }

    #[inline(always)]
    fn nonzero_lanes(self, vector: __m256) -> u64 {
        unsafe { _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_NEQ_UQ>(vector, self.zero())) as u64 }
    }

    #[inline(always)]
    fn widen(self, words: __m256) -> [__m256; 2] {
        unsafe { [cast(_mm256_slli_epi32::<16>(cast(words))), _mm256_and_ps(words, cast(_mm256_set1_epi32(-1 << 16)))] }
    }

    #[inline(always)]
    fn add_products(self, sum: __m256, a: __m256, b: __m256) -> __m256 {
        unsafe { _mm256_fmadd_ps(a, b, sum) }
    }

    #[inline(always)]
    fn sum_lanes(self, vector: __m256) -> f32 {
        let [low, high]: [wide::f32x4; 2] = cast(vector);
        (low + high).reduce_add()
    }
}

impl Isa for Avx512 {
    avx512_methods!();

    #[inline(always)]
    fn unpair(pair: [f32; 2]) -> [f32; 2] {
        pair
    }
}

impl Multiplier for Avx512 {
    type Vector = __m512;
    const LANES: usize = 8;
    const VECTORS: usize = 4;
    f32_pairs!();

    #[inline(always)]
    fn splat(self, pair: [f32; 2]) -> __m512 {
        unsafe { _mm512_castpd_ps(_mm512_set1_pd(cast(pair))) }
    }

    #[inline(always)]
    unsafe fn store_sums(self, sum: __m512, to: *mut f32) {
        unsafe {
            let in_even_lanes = _mm512_add_ps(sum, _mm512_movehdup_ps(sum));
            _mm256_storeu_si256(to.cast(), _mm512_cvtepi64_epi32(_mm512_castps_si512(in_even_lanes)));
        }
    }
}

impl Isa for Avx512Bf16 {
    avx512_methods!();

    #[inline(always)]
    fn unpair(pair: u32) -> [f32; 2] {
        crate::entities::parts(pair)
    }
}

impl Multiplier for Avx512Bf16 {
    type Pair = u32;
    type Vector = __m512;
    const LANES: usize = 16;
    const VECTORS: usize = 4;
    const ROUNDS: bool = true;

    /// Rounds to nearest with integer arithmetic, which needs no shuffle to interleave two vectors.
    #[inline(always)]
    fn pair(first: f32, second: f32) -> u32 {
        first.to_bits().wrapping_add(0x8000) >> 16 | second.to_bits().wrapping_add(0x8000) & 0xffff_0000
    }

    #[inline(always)]
    fn splat(self, pair: u32) -> __m512 {
        unsafe { _mm512_set1_ps(f32::from_bits(pair)) }
    }

    #[inline(always)]
    fn dot_add(self, sum: __m512, a: __m512, b: __m512) -> __m512 {
        unsafe { _mm512_dpbf16_ps(sum, transmute::<__m512, __m512bh>(a), transmute::<__m512, __m512bh>(b)) }
    }

    #[inline(always)]
    unsafe fn store_sums(self, sum: __m512, to: *mut f32) {
        unsafe { _mm512_storeu_ps(to, sum) }
    }
}
