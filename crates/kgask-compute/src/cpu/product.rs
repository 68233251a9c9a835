//! The one matrix product: any number of rows times a panel of 64 columns.

use crate::complex::norm;
use crate::cpu::isa::Multiplier;

/// Columns in a panel.
pub(crate) const PANEL: usize = 64;
/// Rows in a register tile. Row counts that are multiples of it run fastest.
pub(crate) const TILE_ROWS: usize = 6;

/// The left operand, whose pair `(row, k)` is at `row * row_stride + k * depth_stride`.
#[derive(Clone, Copy)]
pub(crate) struct Left<'a, P> {
    pairs: &'a [P],
    rows: usize,
    row_stride: usize,
    depth_stride: usize,
}

impl<'a, P> Left<'a, P> {
    /// Rows of `depth` pairs, one after the other.
    pub fn rows(pairs: &'a [P], depth: usize) -> Self {
        Self { pairs, rows: pairs.len() / depth, row_stride: depth, depth_stride: 1 }
    }

    /// The first `rows` columns of a panel.
    pub fn transposed(panel: &'a [P], rows: usize) -> Self {
        Self { pairs: panel, rows, row_stride: 1, depth_stride: PANEL }
    }
}

/// `out[row * out_stride + column] = Σ_k left[row, k] · panel[k * PANEL + column]`.
///
/// `between` runs once for each register tile, so that callers can spread their prefetches over the arithmetic.
#[inline(always)]
pub(crate) fn multiply<I: Multiplier>(
    isa: I,
    left: Left<I::Pair>,
    panel: &[I::Pair],
    out: &mut [f32],
    out_stride: usize,
    mut between: impl FnMut(),
) {
    let depth = panel.len() / PANEL;
    assert!((left.rows - 1) * left.row_stride + (depth - 1) * left.depth_stride < left.pairs.len());
    assert!(left.rows > 0 && depth > 0 && (left.rows - 1) * out_stride + PANEL <= out.len());
    let mut row = 0;
    while row < left.rows {
        between();
        let left = Left { pairs: &left.pairs[row * left.row_stride..], rows: left.rows - row, ..left };
        let out = out[row * out_stride..].as_mut_ptr();
        // SAFETY: the assertions cover every remaining row, and no tile is taller than those.
        row += unsafe {
            match left.rows {
                TILE_ROWS.. => tile::<I, TILE_ROWS>(isa, left, panel, out, out_stride),
                4.. => tile::<I, 4>(isa, left, panel, out, out_stride),
                2.. => tile::<I, 2>(isa, left, panel, out, out_stride),
                _ => tile::<I, 1>(isa, left, panel, out, out_stride),
            }
        };
    }
}

/// Multiplies `ROWS` rows with the sums held in registers, and returns `ROWS`.
///
/// # Safety
/// `left` and `out` hold `ROWS` rows, as deep as the panel and as wide as it.
#[inline(always)]
unsafe fn tile<I: Multiplier, const ROWS: usize>(
    isa: I,
    left: Left<I::Pair>,
    panel: &[I::Pair],
    out: *mut f32,
    out_stride: usize,
) -> usize {
    for column in (0..PANEL).step_by(I::LANES * I::VECTORS) {
        let mut sums = [[isa.zero(); 4]; ROWS];
        let mut right = [isa.zero(); 4];
        for k in 0..panel.len() / PANEL {
            for (at, vector) in right[..I::VECTORS].iter_mut().enumerate() {
                // SAFETY: these lanes lie in line `k` of the panel.
                *vector = unsafe { isa.load(panel.as_ptr().add(k * PANEL + column + at * I::LANES)) };
            }
            for (row, sums) in sums.iter_mut().enumerate() {
                // SAFETY: the caller's promise about `left`.
                let pair =
                    isa.splat(unsafe { *left.pairs.get_unchecked(row * left.row_stride + k * left.depth_stride) });
                for at in 0..I::VECTORS {
                    sums[at] = isa.dot_add(sums[at], right[at], pair);
                }
            }
        }
        for (row, sums) in sums.iter().enumerate() {
            for (at, &sum) in sums[..I::VECTORS].iter().enumerate() {
                // SAFETY: the caller's promise about `out`.
                unsafe { isa.store_sums(sum, out.add(row * out_stride + column + at * I::LANES)) };
            }
        }
    }
    ROWS
}

/// `pairs[i] = (first[i], second[i])`.
#[inline(always)]
pub(crate) fn pack<I: Multiplier>(first: &[f32], second: &[f32], pairs: &mut [I::Pair]) {
    for ((pair, &first), &second) in pairs.iter_mut().zip(first).zip(second) {
        *pair = I::pair(first, second);
    }
}

/// Pairs the real and imaginary parts of a complex vector, and returns its *unit*: what 1 stands for in the pairs. A
/// product of two such vectors must be multiplied by both their units.
#[inline(always)]
pub(crate) fn pack_vector<I: Multiplier>(vector: &[f32], pairs: &mut [I::Pair]) -> f32 {
    // At this length no part overflows 16 bits, and no dot product 32.
    const INTEGER_LENGTH: f32 = i16::MAX as f32 - 1.0;
    // Keeps a vector of zeros from dividing by 0, and a product of two units from being subnormal.
    const LEAST_UNIT: f32 = 1e-18;
    let unit = if I::INTEGERS { norm(vector) / INTEGER_LENGTH + LEAST_UNIT } else { 1.0 };
    let (scale, (re, im)) = (unit.recip(), vector.split_at(vector.len() / 2));
    for ((pair, &re), &im) in pairs.iter_mut().zip(re).zip(im) {
        *pair = I::pair(scale * re, scale * im);
    }
    unit
}

/// Packs up to a panel's worth of complex vectors, one to a column, and returns their units.
#[inline(always)]
pub(crate) fn pack_columns<I: Multiplier>(
    vectors: impl Iterator<Item = impl AsRef<[f32]>>,
    panel: &mut [I::Pair],
) -> [f32; PANEL] {
    let (mut units, mut pairs) = ([1.0; PANEL], vec![bytemuck::Zeroable::zeroed(); panel.len() / PANEL]);
    for (column, vector) in vectors.enumerate() {
        units[column] = pack_vector::<I>(vector.as_ref(), &mut pairs);
        for (line, &pair) in panel.as_chunks_mut::<PANEL>().0.iter_mut().zip(&pairs) {
            line[column] = pair;
        }
    }
    units
}

/// Multiplies a row of products by the units of their factors.
#[inline(always)]
pub(crate) fn apply_units<I: Multiplier>(products: &mut [f32], row_unit: f32, column_units: &[f32]) {
    if I::INTEGERS {
        for (product, column_unit) in products.iter_mut().zip(column_units) {
            *product *= row_unit * column_unit;
        }
    }
}

/// Pairs two long rows into line `line` of each of the panels that they span.
#[inline(always)]
pub(crate) fn pack_across_panels<I: Multiplier>(first: &[f32], second: &[f32], line: usize, panels: &mut [I::Pair]) {
    let (first, second) = (first.as_chunks::<PANEL>().0, second.as_chunks::<PANEL>().0);
    let panels = panels.chunks_exact_mut(panels.len() / first.len());
    for ((panel, first), second) in panels.zip(first).zip(second) {
        pack::<I>(first, second, &mut panel[line * PANEL..][..PANEL]);
    }
}
