//! A table of weights under Adagrad, updated row by row.

use rayon::prelude::*;

use crate::cpu::aligned::Aligned;
use crate::cpu::isa::{Isa, vectorized};

const EPSILON: f32 = 1e-10;

/// Weights with their sums of squared gradients.
///
/// Most rows get their whole gradient at once and are updated on the spot, while they are in cache. Rows that get it
/// from several places are *held*: their gradients add up until [`Table::release`], so each row takes one step.
pub(crate) struct Table {
    pub width: usize,
    pub weights: Aligned<f32>,
    pub squares: Aligned<f32>,
    held: Vec<u32>,
    held_gradients: Vec<f32>,
}

impl Table {
    pub fn zeros(rows: usize, width: usize) -> Self {
        let (weights, squares) = (Aligned::zeros(rows * width), Aligned::zeros(rows * width));
        Self { width, weights, squares, held: Vec::new(), held_gradients: Vec::new() }
    }

    pub fn rows(&self) -> usize {
        self.weights.len() / self.width
    }

    #[inline(always)]
    pub fn row(&self, id: u32) -> &[f32] {
        Rows { width: self.width, values: &self.weights }.row(id)
    }

    pub fn hold(&mut self, ids: impl Iterator<Item = u32>) {
        self.held.clear();
        self.held.extend(ids);
        self.held.sort_unstable();
        self.held.dedup();
        self.held_gradients.clear();
        self.held_gradients.resize(self.held.len() * self.width, 0.0);
    }

    /// The weights to read, beside the held rows' gradients to write.
    pub fn split(&mut self) -> (Rows<'_>, HeldGradients<'_>) {
        let width = self.width;
        (
            Rows { width, values: &self.weights },
            HeldGradients { width, ids: &self.held, values: &mut self.held_gradients },
        )
    }

    /// Updates the held rows.
    pub fn release<I: Isa>(&mut self, isa: I, rate: f32) {
        const ROWS_PER_TASK: usize = 64;
        let starts: Vec<u32> = self.held.iter().copied().step_by(ROWS_PER_TASK).collect();
        self.shards(&starts).into_par_iter().for_each(|mut shard| {
            vectorized!(isa, {
                let gradients = std::mem::take(&mut shard.held_gradients);
                for (at, (&id, gradient)) in shard.held.iter().zip(gradients.chunks_exact(shard.width)).enumerate() {
                    if let Some(&next) = shard.held.get(at + 1) {
                        shard.prefetch::<I>(next);
                    }
                    shard.step::<I>(id, gradient, rate);
                }
            })
        });
    }

    /// Cuts the table at the ascending row ids `starts`, so that threads can update the parts side by side.
    pub fn shards(&mut self, starts: &[u32]) -> Vec<Shard<'_>> {
        let width = self.width;
        let (mut weights, mut squares) = (&mut self.weights[..], &mut self.squares[..]);
        let (mut held, mut held_gradients) = (&self.held[..], &mut self.held_gradients[..]);
        let mut shards = Vec::with_capacity(starts.len());
        for &first in starts.iter().rev() {
            let (row, slot) = (first as usize * width, held.partition_point(|&id| id < first));
            let inside = "ids ascend and lie inside the table";
            shards.push(Shard {
                first,
                width,
                weights: weights.split_off_mut(row..).expect(inside),
                squares: squares.split_off_mut(row..).expect(inside),
                held: held.split_off(slot..).expect(inside),
                held_gradients: held_gradients.split_off_mut(slot * width..).expect(inside),
            });
        }
        shards.reverse();
        shards
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    width: usize,
    values: &'a [f32],
}

impl<'a> Rows<'a> {
    #[inline(always)]
    pub fn row(self, id: u32) -> &'a [f32] {
        &self.values[id as usize * self.width..][..self.width]
    }
}

pub(crate) struct HeldGradients<'a> {
    width: usize,
    ids: &'a [u32],
    values: &'a mut [f32],
}

impl HeldGradients<'_> {
    #[inline(always)]
    pub fn row(&mut self, id: u32) -> &mut [f32] {
        let slot = self.ids.binary_search(&id).expect("the row is held");
        &mut self.values[slot * self.width..][..self.width]
    }
}

/// Consecutive rows of a [`Table`].
pub(crate) struct Shard<'a> {
    first: u32,
    width: usize,
    weights: &'a mut [f32],
    squares: &'a mut [f32],
    held: &'a [u32],
    held_gradients: &'a mut [f32],
}

impl Shard<'_> {
    #[inline(always)]
    fn span(&self, id: u32) -> std::ops::Range<usize> {
        let start = (id - self.first) as usize * self.width;
        start..start + self.width
    }

    #[inline(always)]
    pub fn row(&self, id: u32) -> &[f32] {
        &self.weights[self.span(id)]
    }

    #[inline(always)]
    pub fn prefetch<I: Isa>(&self, id: u32) {
        I::prefetch(&self.weights[self.span(id)]);
        I::prefetch(&self.squares[self.span(id)]);
    }

    /// Steps along `gradient`, or saves it up if the row is held.
    #[inline(always)]
    pub fn descend<I: Isa>(&mut self, id: u32, gradient: &[f32], rate: f32) {
        match self.held.binary_search(&id) {
            Ok(slot) => {
                for (sum, part) in self.held_gradients[slot * self.width..].iter_mut().zip(gradient) {
                    *sum += part;
                }
            }
            Err(_) => self.step::<I>(id, gradient, rate),
        }
    }

    #[inline(always)]
    fn step<I: Isa>(&mut self, id: u32, gradient: &[f32], rate: f32) {
        let span = self.span(id);
        for ((weight, square), &slope) in
            self.weights[span.clone()].iter_mut().zip(&mut self.squares[span]).zip(gradient)
        {
            *square = I::mul_add(slope, slope, *square);
            *weight -= rate * slope / (square.sqrt() + EPSILON);
        }
    }
}
