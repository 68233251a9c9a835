//! Scores in full precision, for a few queries against chosen entities.
//!
//! Each score is summed in one fixed order, so it is the same to the bit whatever else is scored beside it.

use crate::complex::add_product;
use crate::cpu::isa::{Cpu, Isa, dispatch, vectorized};
use crate::cpu::math::{exp, greater};
use crate::entities::{Entities, parts};

impl Cpu {
    /// The vectors head·relation, one after the other.
    pub fn queries(self, entities: Entities, heads: impl ExactSizeIterator<Item = u32>, relation: &[f32]) -> Vec<f32> {
        let mut queries = vec![0.0; heads.len() * 2 * entities.dim];
        dispatch!(self, isa => vectorized!(isa, {
            for (head, query) in heads.zip(queries.chunks_exact_mut(2 * entities.dim)) {
                add_product(&entities.vector(head), relation, query);
            }
        }));
        queries
    }

    /// Writes the dot product of each of `ids` with each of the complex vectors `queries`, as `[id][query]`.
    pub fn scores(self, entities: Entities, queries: &[f32], ids: &[u32], out: &mut [f32]) {
        assert_eq!(out.len() * 2 * entities.dim, queries.len() * ids.len());
        dispatch!(self, isa => vectorized!(isa, scores(isa, entities, queries, ids, out)));
    }

    /// Turns `[id][query]` scores into min(`cap`, sigmoid(score + the biases of both)).
    pub fn probabilities(self, scores: &mut [f32], query_bias: &[f32], id_bias: &[f32], cap: f32) {
        assert_eq!(scores.len(), query_bias.len() * id_bias.len());
        dispatch!(self, isa => vectorized!(isa, probabilities(isa, scores, query_bias, id_bias, cap)));
    }

    /// Turns scores into their sigmoids.
    pub fn sigmoids(self, scores: &mut [f32]) {
        dispatch!(self, isa => vectorized!(isa, sigmoids(isa, scores, 1.0)));
    }
}

#[inline(always)]
fn probabilities<I: Isa>(isa: I, scores: &mut [f32], query_bias: &[f32], id_bias: &[f32], cap: f32) {
    for (line, id_bias) in scores.chunks_exact_mut(query_bias.len()).zip(id_bias) {
        for (score, query_bias) in line.iter_mut().zip(query_bias) {
            *score += query_bias + id_bias;
        }
    }
    sigmoids(isa, scores, cap);
}

#[inline(always)]
fn sigmoids<I: Isa>(_: I, scores: &mut [f32], cap: f32) {
    for score in scores {
        let probability = 1.0 / (1.0 + exp::<I>(-greater(*score, -80.0)));
        *score = if probability < cap { probability } else { cap };
    }
}

#[inline(always)]
fn scores<I: Isa>(isa: I, entities: Entities, queries: &[f32], ids: &[u32], out: &mut [f32]) {
    // Few enough entities to stay in the first cache while all queries pass over them.
    const AT_ONCE: usize = 16;
    let width = 2 * entities.dim;
    let count = queries.len() / width;
    for (block, (some, out)) in ids.chunks(AT_ONCE).zip(out.chunks_mut((AT_ONCE * count).max(1))).enumerate() {
        let mut upcoming = ids.iter().skip((block + 1) * AT_ONCE).take(AT_ONCE);
        let mut first = 0;
        while first < count {
            let (queries, out) = (&queries[first * width..], &mut out[first..]);
            first += match count - first {
                4.. if I::VECTORS >= 4 => strip::<I, 4>(isa, entities, queries, some, out, count, &mut upcoming),
                2.. => strip::<I, 2>(isa, entities, queries, some, out, count, &mut upcoming),
                _ => strip::<I, 1>(isa, entities, queries, some, out, count, &mut upcoming),
            };
        }
    }
}

/// Scores the first `QUERIES` queries against all of `ids`, and returns `QUERIES`.
#[inline(always)]
fn strip<'a, I: Isa, const QUERIES: usize>(
    isa: I,
    entities: Entities,
    queries: &[f32],
    ids: &[u32],
    out: &mut [f32],
    out_stride: usize,
    upcoming: &mut impl Iterator<Item = &'a u32>,
) -> usize {
    const ROWS: usize = 4;
    let (dim, lanes) = (entities.dim, size_of::<I::Vector>() / size_of::<f32>());
    let (queries, whole) = (&queries[..QUERIES * 2 * dim], dim - dim % lanes);
    for (group, ids) in ids.chunks(ROWS).enumerate() {
        for &id in upcoming.by_ref().take(ROWS.div_ceil(out_stride / QUERIES)) {
            I::prefetch(entities.row(id));
        }
        // A short last group repeats its last entity.
        let row = |at: usize| entities.row(ids[at.min(ids.len() - 1)]);
        let rows = [row(0), row(1), row(2), row(3)];
        let mut sums = [[isa.zero(); QUERIES]; ROWS];
        let mut k = 0;
        while k < whole {
            for (sums, row) in sums.iter_mut().zip(rows) {
                // SAFETY: `k + lanes` is at most `dim`, the length of a row and of each half of a query.
                unsafe {
                    let [re, im] = isa.widen(isa.load(row.as_ptr().add(k)));
                    for (query, sum) in sums.iter_mut().enumerate() {
                        let at = queries.as_ptr().add(query * 2 * dim + k);
                        *sum = isa.add_products(isa.add_products(*sum, re, isa.load(at)), im, isa.load(at.add(dim)));
                    }
                }
            }
            k += lanes;
        }
        let mut totals = [[0.0; QUERIES]; ROWS];
        for (totals, sums) in totals.iter_mut().zip(sums) {
            for (total, sum) in totals.iter_mut().zip(sums) {
                *total = isa.sum_lanes(sum);
            }
        }
        for (at, (totals, row)) in totals.iter_mut().zip(rows).enumerate().take(ids.len()) {
            for (k, &word) in row.iter().enumerate().skip(whole) {
                for (total, query) in totals.iter_mut().zip(queries.chunks_exact(2 * dim)) {
                    *total += query[k] * parts(word)[0] + query[dim + k] * parts(word)[1];
                }
            }
            out[(group * ROWS + at) * out_stride..][..QUERIES].copy_from_slice(totals);
        }
    }
    QUERIES
}
