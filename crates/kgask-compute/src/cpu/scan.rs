//! Statistics of whole rows of scores on the CPU.

use std::sync::Arc;

use rayon::prelude::*;

use crate::complex::norm;
use crate::cpu::aligned::Aligned;
use crate::cpu::isa::{Cpu, Isa, ScoringPair, dispatch, vectorized};
use crate::cpu::math::{exp, fold_lanes, greater};
use crate::cpu::product::{Left, PANEL, TILE_ROWS, apply_units, multiply, pack_columns, pack_vector};
use crate::device::Result;
use crate::entities::Entities;
use crate::scan::{Positions, RankCount, Row, RowSoftmax, Scan};

/// Candidates as a matrix, in the form that one set of kernels multiplies.
pub struct Packed {
    cpu: Cpu,
    positions: Positions,
    norms: Vec<f32>,
    panels: Aligned<u8>,
    units: Vec<f32>,
}

/// Candidates, packed once to be scored against many rows.
pub struct CpuScan<'a> {
    entities: Entities<'a>,
    candidates: &'a [u32],
    packed: Arc<Packed>,
}

/// Which candidates of each row [`CpuScan::leaders`] lists, by score + `row_bias[row]` + `column_bias[candidate]`.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the formula has the biases")]
pub struct Selection<'a> {
    pub row_bias: &'a [f32],
    pub column_bias: &'a [f32],
    /// Every candidate that may exceed this is listed.
    pub threshold: f32,
    /// So are this many of the best, however low they are.
    pub least: usize,
}

/// The best candidates of one row, among those that are not known.
pub struct Leaders {
    /// Their ascending places among the candidates.
    pub positions: Vec<u32>,
    /// For each of those, a value that it does not exceed, even when it is scored in full precision.
    pub bounds: Vec<f32>,
    /// No other candidate exceeds this.
    pub rest: f32,
}

impl Leaders {
    /// Keeps those above `threshold`, or else the best `least`. Of equals, the first are kept.
    pub fn narrow(&mut self, least: usize, threshold: f32) {
        let Self { positions, bounds, rest } = self;
        let count = bounds.iter().filter(|&&bound| bound > threshold).count().max(least);
        if count >= bounds.len() {
            return;
        }
        let mut order: Vec<usize> = (0..bounds.len()).collect();
        let (kept, &mut next, _) =
            order.select_nth_unstable_by(count, |&a, &b| bounds[b].total_cmp(&bounds[a]).then(a.cmp(&b)));
        kept.sort_unstable();
        *rest = greater(*rest, bounds[next]);
        *positions = kept.iter().map(|&at| positions[at]).collect();
        *bounds = kept.iter().map(|&at| bounds[at]).collect();
    }
}

/// Rounding a query to bf16 moves a score by at most 2⁻⁸·|query|·|entity|, and the rest covers f32 sums. Rounding both
/// vectors to integers moves it by less, up to a dim of 8,192.
const ROUNDING: f32 = 1.05 / 256.0;
const BIAS_ROUNDING: f32 = 1e-4;

/// A row of scores in blocks; −∞ stands for what is set aside, and pads the end.
type Scores = [[f32; PANEL]];

impl<'a> CpuScan<'a> {
    /// Packs the distinct entities `candidates`, of which there is at least one.
    pub fn new(cpu: Cpu, entities: Entities<'a>, candidates: &'a [u32]) -> Self {
        fn packed<I: Isa>(isa: I, cpu: Cpu, entities: Entities, candidates: &[u32]) -> Packed {
            let pair_count = candidates.len().next_multiple_of(PANEL) * entities.dim;
            let mut panels = Aligned::zeros(pair_count * size_of::<ScoringPair<I>>());
            let each_panel = bytemuck::cast_slice_mut(&mut panels).par_chunks_mut(entities.dim * PANEL);
            let units = each_panel.zip(candidates.par_chunks(PANEL)).flat_map_iter(|(panel, ids)| {
                vectorized!(isa, pack_columns::<I::Scorer>(ids.iter().map(|&id| entities.vector(id)), panel))
            });
            let units = units.collect();
            let norms =
                candidates.par_iter().with_min_len(PANEL).map(|&id| vectorized!(isa, norm(&entities.vector(id))));
            Packed {
                cpu,
                positions: Positions::new(entities.count(), candidates),
                norms: norms.collect(),
                panels,
                units,
            }
        }
        Self::repeat(entities, candidates, Arc::new(dispatch!(cpu, isa => packed(isa, cpu, entities, candidates))))
    }

    /// The matrix, for [`CpuScan::repeat`].
    pub fn into_packed(self) -> Arc<Packed> {
        self.packed
    }

    /// A scan of the same entities and candidates that `packed` was made from.
    pub fn repeat(entities: Entities<'a>, candidates: &'a [u32], packed: Arc<Packed>) -> Self {
        Self { entities, candidates, packed }
    }

    /// Calls `visit` with a state and the scores of each row, known tails included. Consecutive rows share a state, and
    /// the states come back in order. A `visit` that is marked `#[inline(always)]` gets this CPU's instructions.
    pub fn fold<S: Send>(
        &self,
        rows: &[Row],
        new_state: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, usize, &mut [f32]) + Sync,
    ) -> Vec<S> {
        dispatch!(self.packed.cpu, isa => self.map_rows(isa, rows, new_state, |state, at, scores| {
            vectorized!(isa, visit(state, at, &mut scores.as_flattened_mut()[..self.candidates.len()]))
        }).1)
    }

    /// For each candidate, the most by which its score in this row can differ from the score in full precision.
    #[inline(always)]
    pub fn errors(&self, row: &Row) -> impl Iterator<Item = f32> {
        let slack = ROUNDING * norm(&self.entities.query(row.head, row.relation));
        self.packed.norms.iter().map(move |norm| slack * norm)
    }

    /// The best candidates of each row.
    pub fn leaders(&self, rows: &[Row], selection: Selection) -> Vec<Leaders> {
        let Selection { row_bias, column_bias, threshold, least } = selection;
        dispatch!(self.packed.cpu, isa => self.map_rows(isa, rows, || (), |(), at, scores| {
            self.set_aside(scores, rows[at].known);
            let bias = row_bias[at] + BIAS_ROUNDING;
            vectorized!(isa, {
                let cells = scores.as_flattened_mut().iter_mut().zip(column_bias).zip(self.errors(&rows[at]));
                for ((score, column_bias), error) in cells {
                    *score += bias + column_bias + error;
                }
                select(scores, least, threshold)
            })
        }).0)
    }

    #[inline(always)]
    fn softmax<I: Isa>(&self, _: I, row: &Row, scores: &mut Scores, draws: f32, offset: f32) -> RowSoftmax {
        let known: Vec<f32> = row.known.iter().filter_map(|&tail| self.score(scores, tail)).collect();
        self.set_aside(scores, row.known);
        let most = greater(maximum(scores), f32::MIN);
        let mut block_sums = Vec::with_capacity(scores.len());
        for block in &mut *scores {
            for score in &mut *block {
                *score = exp::<I>(*score - most);
            }
            block_sums.push(fold_lanes(*block, |a, b| a + b));
        }
        let total: f32 = block_sums.iter().sum();

        let (mut drawn, spacing) = (Vec::new(), total / draws);
        let mut distance = offset * spacing;
        for ((block, ids), sum) in scores.iter().zip(self.candidates.chunks(PANEL)).zip(block_sums) {
            if distance < sum {
                for (mass, &id) in block.iter().zip(ids) {
                    distance -= mass;
                    while distance < 0.0 {
                        drawn.push(id);
                        distance += spacing;
                    }
                }
            } else {
                distance -= sum;
            }
        }
        RowSoftmax::new(most + total.ln(), &known, drawn)
    }

    fn score(&self, scores: &Scores, entity: u32) -> Option<f32> {
        self.packed.positions.of(entity).map(|at| scores.as_flattened()[at]).filter(|&score| score != f32::NEG_INFINITY)
    }

    fn set_aside(&self, scores: &mut Scores, entities: &[u32]) {
        for at in entities.iter().filter_map(|&entity| self.packed.positions.of(entity)) {
            scores.as_flattened_mut()[at] = f32::NEG_INFINITY;
        }
    }

    /// Calls `visit` with each row's scores and its thread's state. Returns the results in order, and the states.
    fn map_rows<I: Isa, S: Send, T: Send>(
        &self,
        isa: I,
        rows: &[Row],
        new_state: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, usize, &mut Scores) -> T + Sync,
    ) -> (Vec<T>, Vec<S>) {
        // More rows at once stream the candidates less often, and need more memory for their scores.
        const SCORES_AT_ONCE: usize = 1 << 22;
        let (dim, stride) = (self.entities.dim, self.candidates.len().next_multiple_of(PANEL));
        let at_once = (SCORES_AT_ONCE / stride / TILE_ROWS).clamp(4, 16) * TILE_ROWS;
        let panels: &[ScoringPair<I>] = bytemuck::cast_slice(&self.packed.panels);
        let share = rows.len().div_ceil(rayon::current_num_threads()).max(TILE_ROWS);
        let (results, states): (Vec<Vec<T>>, Vec<S>) = (rows.par_chunks(share).enumerate())
            .map(|(task, rows)| {
                let (mut results, mut state) = (Vec::with_capacity(rows.len()), new_state());
                let mut queries = Aligned::<ScoringPair<I>>::zeros(at_once.min(rows.len()) * dim);
                let mut scores = Aligned::<f32>::zeros(at_once.min(rows.len()) * stride);
                for rows in rows.chunks(at_once) {
                    let mut units = Vec::with_capacity(rows.len());
                    vectorized!(isa, {
                        for (row, pairs) in rows.iter().zip(queries.chunks_exact_mut(dim)) {
                            let query = self.entities.query(row.head, row.relation);
                            units.push(pack_vector::<I::Scorer>(&query, pairs));
                        }
                        let left = Left::rows(&queries[..rows.len() * dim], dim);
                        for (at, panel) in panels.chunks_exact(dim * PANEL).enumerate() {
                            let next = panels.chunks_exact(dim * PANEL).nth(at + 1).unwrap_or_default();
                            let mut upcoming = next.chunks(panel.len().div_ceil(rows.len().div_ceil(TILE_ROWS)));
                            multiply(isa.scorer(), left, panel, &mut scores[at * PANEL..], stride, || {
                                I::prefetch(upcoming.next().unwrap_or_default())
                            });
                        }
                    });
                    for ((row, scores), unit) in rows.iter().zip(scores.chunks_exact_mut(stride)).zip(units) {
                        vectorized!(isa, apply_units::<I::Scorer>(scores, unit, &self.packed.units));
                        scores[self.candidates.len()..].fill(f32::NEG_INFINITY);
                        let scores = scores.as_chunks_mut().0;
                        self.set_aside(scores, row.excluded.as_slice());
                        results.push(visit(&mut state, task * share + results.len(), scores));
                    }
                }
                (results, state)
            })
            .unzip();
        (results.into_iter().flatten().collect(), states)
    }
}

impl Scan for CpuScan<'_> {
    fn rows_in_a_moment(&self) -> usize {
        const PRODUCTS_PER_THREAD: usize = 1 << 32;
        // What is done with a score costs about as much as this many products.
        const PER_SCORE: usize = 128;
        (PRODUCTS_PER_THREAD / (self.candidates.len() * (self.entities.dim + PER_SCORE))).clamp(48, 4096)
            * rayon::current_num_threads()
    }

    fn ranks(&mut self, rows: &[Row], tails: &[&[u32]]) -> Result<Vec<Vec<Option<RankCount>>>> {
        Ok(dispatch!(self.packed.cpu, isa => self.map_rows(isa, rows, || (), |(), at, scores| {
            let own: Vec<_> = tails[at].iter().map(|&tail| self.score(scores, tail)).collect();
            self.set_aside(scores, rows[at].known);
            own.into_iter().map(|own| own.map(|own| vectorized!(isa, RankCount::of(own, scores.as_flattened())))).collect()
        }).0))
    }

    fn softmaxes(&mut self, rows: &[Row], draws: &[f32], offsets: &[f32]) -> Result<Vec<RowSoftmax>> {
        Ok(dispatch!(self.packed.cpu, isa => self.map_rows(isa, rows, || (), |(), at, scores| {
            vectorized!(isa, self.softmax(isa, &rows[at], scores, draws[at], offsets[at]))
        }).0))
    }
}

#[inline(always)]
fn maximum(scores: &Scores) -> f32 {
    let mut lanes = [f32::NEG_INFINITY; PANEL];
    for block in scores {
        for lane in 0..PANEL {
            lanes[lane] = greater(block[lane], lanes[lane]);
        }
    }
    fold_lanes(lanes, greater)
}

/// Selects from a row of upper bounds.
#[inline(always)]
fn select(bounds: &Scores, least: usize, threshold: f32) -> Leaders {
    let mut block_maxima = Vec::with_capacity(bounds.len());
    for block in bounds {
        block_maxima.push(fold_lanes(*block, greater));
    }
    // If more than `least` blocks reach a value, no lower value is among the first `least + 1`.
    let mut lowest = f32::MIN;
    if block_maxima.len() > least {
        lowest = lowest.max(*block_maxima.clone().select_nth_unstable_by(least, |a, b| b.total_cmp(a)).1);
    }
    let lowest = lowest.min(threshold).max(f32::MIN);

    let (mut high, mut rest) = (Vec::new(), f32::NEG_INFINITY);
    for (number, (block, &most)) in bounds.iter().zip(&block_maxima).enumerate() {
        if most < lowest {
            rest = greater(rest, most);
            continue;
        }
        for (lane, &bound) in block.iter().enumerate() {
            if bound >= lowest {
                high.push((number * PANEL + lane) as u32);
            } else {
                rest = greater(rest, bound);
            }
        }
    }
    let high_bounds = high.iter().map(|&position| bounds.as_flattened()[position as usize]).collect();
    let mut leaders = Leaders { positions: high, bounds: high_bounds, rest };
    leaders.narrow(least, threshold);
    leaders
}
