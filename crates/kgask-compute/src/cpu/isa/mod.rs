//! What a kernel needs from an instruction set, and the choice of one at run time.

pub(crate) mod portable;
#[cfg(target_arch = "x86_64")]
pub(crate) mod x86;

use bytemuck::Pod;

/// The primitives of a matrix product.
///
/// Operands are *pairs* of numbers, because that is what the BF16 and 16-bit integer instructions multiply. The f32 sets
/// keep a pair in two lanes and add the lanes at the end, so one memory layout and one kernel serve all of them.
pub(crate) trait Multiplier: Copy + Send + Sync {
    type Pair: Pod + Send + Sync;
    type Vector: Pod;
    /// Pairs in a vector.
    const LANES: usize;
    /// Vectors across a register tile.
    const VECTORS: usize;
    /// Whether operands are rounded to 16 bits.
    const ROUNDS: bool = false;
    /// Whether operands are integers, so that vectors must be scaled before they are paired.
    const INTEGERS: bool = false;

    fn pair(first: f32, second: f32) -> Self::Pair;
    fn splat(self, pair: Self::Pair) -> Self::Vector;
    /// Adds the dot product of each pair of `a` and `b` to `sum`.
    fn dot_add(self, sum: Self::Vector, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// # Safety
    /// `to` points to `LANES` numbers.
    unsafe fn store_sums(self, sum: Self::Vector, to: *mut f32);

    #[inline(always)]
    fn zero(self) -> Self::Vector {
        bytemuck::Zeroable::zeroed()
    }

    /// # Safety
    /// `from` points to a vector's worth of bytes.
    #[inline(always)]
    unsafe fn load<T: Pod>(self, from: *const T) -> Self::Vector {
        // SAFETY: the caller's promise, and any bytes are a vector.
        unsafe { from.cast::<Self::Vector>().read_unaligned() }
    }
}

/// The operands of the products that give scores.
pub(crate) type ScoringPair<I> = <<I as Isa>::Scorer as Multiplier>::Pair;

/// Proof that the CPU has an instruction set. As a [`Multiplier`], it takes any numbers, and its vectors hold f32 lanes.
pub(crate) trait Isa: Multiplier {
    /// The fastest way to multiply queries by entities.
    type Scorer: Multiplier;

    fn scorer(self) -> Self::Scorer;
    /// Runs `work` with this set enabled. Only code inlined into it gains, hence all the `#[inline(always)]`.
    fn enable<R>(self, work: impl FnOnce() -> R) -> R;
    fn unpair(pair: Self::Pair) -> [f32; 2];
    /// A bit for each lane that is not 0.
    fn nonzero_lanes(self, vector: Self::Vector) -> u64;

    /// The real and the imaginary parts of a vector of stored words.
    fn widen(self, words: Self::Vector) -> [Self::Vector; 2];
    /// a·b + sum in each lane, in f32.
    fn add_products(self, sum: Self::Vector, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sum_lanes(self, vector: Self::Vector) -> f32;

    /// a·b + c.
    #[inline(always)]
    fn mul_add(a: f32, b: f32, c: f32) -> f32 {
        a.mul_add(b, c)
    }

    /// Hints that `data` is about to be read.
    #[inline(always)]
    fn prefetch<T>(_data: &[T]) {}
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Path {
    #[cfg(target_arch = "x86_64")]
    Avx512Bf16(x86::Avx512Bf16),
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    Portable(portable::Portable),
}

/// Evaluates `$body` with `$isa` bound to the instruction set of `$cpu`.
macro_rules! dispatch {
    ($cpu:expr, $isa:ident => $body:expr) => {
        match $cpu.0 {
            #[cfg(target_arch = "x86_64")]
            $crate::cpu::isa::Path::Avx512Bf16($isa) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::cpu::isa::Path::Avx512($isa) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::cpu::isa::Path::Avx2($isa) => $body,
            $crate::cpu::isa::Path::Portable($isa) => $body,
        }
    };
}

/// Compiles `$body` with the instructions of `$isa`.
macro_rules! vectorized {
    ($isa:expr, $body:expr) => {
        $isa.enable(
            #[inline(always)]
            || $body,
        )
    };
}

pub(crate) use {dispatch, vectorized};

/// A set of kernels that this CPU can run.
#[derive(Clone, Copy, Debug)]
pub struct Cpu(pub(crate) Path);

impl Cpu {
    /// Every set that this CPU can run, the fastest first.
    pub fn available() -> Vec<Self> {
        let paths = [
            #[cfg(target_arch = "x86_64")]
            x86::Avx512Bf16::detect().map(Path::Avx512Bf16),
            #[cfg(target_arch = "x86_64")]
            x86::Avx512::detect().map(Path::Avx512),
            #[cfg(target_arch = "x86_64")]
            x86::Avx2::detect().map(Path::Avx2),
            Some(Path::Portable(portable::Portable)),
        ];
        paths.into_iter().flatten().map(Self).collect()
    }

    /// The name by which users choose this set.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Path::Avx512Bf16(_) => "avx512-bf16",
            #[cfg(target_arch = "x86_64")]
            Path::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Path::Avx2(_) => "avx2",
            Path::Portable(_) => "portable",
        }
    }

    /// Whether matrix products round their operands to 16 bits.
    pub fn rounds(self) -> bool {
        fn rounds<I: Isa>(_: I) -> bool {
            I::Scorer::ROUNDS
        }
        dispatch!(self, isa => rounds(isa))
    }
}

impl Default for Cpu {
    fn default() -> Self {
        Self::available()[0]
    }
}

/// The pair type of the sets that multiply in f32.
macro_rules! f32_pairs {
    () => {
        type Pair = [f32; 2];

        #[inline(always)]
        fn pair(first: f32, second: f32) -> [f32; 2] {
            [first, second]
        }

        #[inline(always)]
        fn dot_add(self, sum: Self::Vector, a: Self::Vector, b: Self::Vector) -> Self::Vector {
            self.add_products(sum, a, b)
        }
    };
}
use f32_pairs;

/// For a set that has no faster way to multiply than its own.
macro_rules! scores_itself {
    () => {
        type Scorer = Self;

        #[inline(always)]
        fn scorer(self) -> Self {
            self
        }
    };
}
use scores_itself;
