//! A batch as the index arrays that the training kernels read.
//!
//! Each row of the model that a step changes has one *slot*, where its gradient is summed: first the candidates of each
//! softmax, then the other rows. Each *query* is the product of two rows, its *factors*: head·relation to predict a tail,
//! and tail·conj(head) to predict a relation. The uses of each row as a factor are listed in a fixed order, so that no
//! gradient is summed with atomics.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice};

use super::memory::{Address, Conveyor};
use super::padded;
use crate::device::Result;
use crate::trainer::{Batch, Tables};

const NONE: u32 = u32::MAX;

/// As in `train.cu`. Labels and the excluded row are counted from the softmax's first slot.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Target {
    first_label: u32,
    label_count: u32,
    excluded: u32,
    share: f32,
}

/// As in `train.cu`: a row's slot, and its part of `by_row`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Uses {
    slot: u32,
    first: u32,
    end: u32,
}

/// As in `train.cu`: a place in `factors`, and the row of the same query's other factor.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Use {
    factor: u32,
    other_row: u32,
}

/// Queries against candidates, both padded.
pub(super) struct Softmax {
    pub queries: Range<usize>,
    pub slots: Range<usize>,
}

#[derive(Default)]
pub(super) struct Plan {
    /// The softmax over tails, and then perhaps the softmax over relations.
    pub softmaxes: Vec<Softmax>,
    /// For each slot: its row, and the weight of the triples that it is part of.
    pub rows: Vec<u32>,
    triples: Vec<f32>,
    /// For each candidate's slot; −∞ for padding.
    bias: Vec<f32>,
    /// For each query: what it should predict, and two rows.
    targets: Vec<Target>,
    factors: Vec<u32>,
    labels: Vec<u32>,
    /// For each row that is a factor, its places in `factors`.
    pub uses: Vec<Uses>,
    by_row: Vec<Use>,
    /// For each row of the model, its slot; and for each slot, its entry of `uses`.
    slot_of: Vec<u32>,
    uses_of: Vec<u32>,
}

/// A plan's arrays on the GPU.
pub(super) struct Sent {
    pub rows: Address<u32>,
    pub triples: Address<f32>,
    pub bias: Address<f32>,
    pub targets: Address<Target>,
    pub factors: Address<u32>,
    pub labels: Address<u32>,
    pub uses: Address<Uses>,
    pub by_row: Address<Use>,
}

impl Plan {
    pub fn make(&mut self, tables: Tables, Batch { examples, candidates, .. }: Batch, relation_prediction: f32) {
        self.clear(tables);
        let first_relation = tables.entities as u32;
        let slots = self.add_candidates(candidates.ids.iter().copied(), candidates.bias);
        for example in examples {
            let (tails, first_label) = (example.tails, self.labels.len());
            self.labels.extend(tails.labels.iter().map(|&label| self.slot_of[label as usize]));
            for &slot in &self.labels[first_label..] {
                *self.triples.get_mut(slot as usize).expect("every label is a candidate") += tails.share;
            }
            let excluded = tails.excluded.map_or(NONE, |entity| self.slot_of[entity as usize]);
            self.add_query([example.head, first_relation + example.relation], first_label, excluded, tails.share);
        }
        self.end_softmax(slots);

        if relation_prediction > 0.0 {
            let slots = self.add_candidates(first_relation..tables.rows() as u32, &[]);
            for example in examples {
                self.labels.push(example.relation);
                let (label, share) = (self.labels.len() - 1, example.tails.share * relation_prediction);
                for &tail in example.tails.labels {
                    self.add_query([tail, example.head], label, NONE, share);
                }
            }
            self.end_softmax(slots);
        }

        for example in examples {
            for row in [example.head, first_relation + example.relation] {
                if self.slot_of[row as usize] == NONE {
                    self.slot_of[row as usize] = self.rows.len() as u32;
                    self.rows.push(row);
                    self.triples.push(0.0);
                }
                self.triples[self.slot_of[row as usize] as usize] += example.tails.weight();
            }
        }
        self.list_uses();
    }

    fn clear(&mut self, tables: Tables) {
        self.slot_of.resize(tables.rows(), NONE);
        for row in self.rows.drain(..).filter(|&row| row != NONE) {
            self.slot_of[row as usize] = NONE;
        }
        self.softmaxes.clear();
        self.triples.clear();
        self.bias.clear();
        self.targets.clear();
        self.factors.clear();
        self.labels.clear();
        self.uses.clear();
        self.uses_of.clear();
    }

    fn add_candidates(&mut self, rows: impl Iterator<Item = u32>, bias: &[f32]) -> Range<usize> {
        let first = self.rows.len();
        self.rows.extend(rows);
        for (slot, &row) in (first as u32..).zip(&self.rows[first..]) {
            self.slot_of[row as usize] = slot;
        }
        self.bias.extend(bias);
        self.bias.resize(self.rows.len(), 0.0);
        let end = first + padded(self.rows.len() - first);
        self.rows.resize(end, NONE);
        self.bias.resize(end, f32::NEG_INFINITY);
        self.triples.resize(end, 0.0);
        first..end
    }

    /// Its labels are those from `first_label` to the last.
    fn add_query(&mut self, factors: [u32; 2], first_label: usize, excluded: u32, share: f32) {
        let label_count = (self.labels.len() - first_label) as u32;
        self.targets.push(Target { first_label: first_label as u32, label_count, excluded, share });
        self.factors.extend(factors);
    }

    fn end_softmax(&mut self, slots: Range<usize>) {
        let first = self.softmaxes.last().map_or(0, |last| last.queries.end);
        let end = first + padded(self.targets.len() - first);
        self.targets.resize(end, Target { excluded: NONE, ..Target::zeroed() });
        self.factors.resize(2 * end, NONE);
        self.softmaxes.push(Softmax { queries: first..end, slots });
    }

    /// A counting sort of the factors by their row.
    fn list_uses(&mut self) {
        let Self { factors, slot_of, uses, uses_of, by_row, .. } = self;
        let slots = || (0..).zip(&*factors).filter(|it| *it.1 != NONE).map(|(at, &row)| (at, slot_of[row as usize]));
        uses_of.resize(self.rows.len(), NONE);
        for (_, slot) in slots() {
            if uses_of[slot as usize] == NONE {
                uses_of[slot as usize] = uses.len() as u32;
                uses.push(Uses { slot, first: 0, end: 0 });
            }
            uses[uses_of[slot as usize] as usize].end += 1;
        }
        let mut total = 0;
        for own in &mut *uses {
            (own.first, own.end, total) = (total, total, total + own.end);
        }
        by_row.resize(total as usize, Use::zeroed());
        for (factor, slot) in slots() {
            let own = &mut uses[uses_of[slot as usize] as usize];
            by_row[own.end as usize] = Use { factor, other_row: factors[factor as usize ^ 1] };
            own.end += 1;
        }
    }

    pub fn send(&self, conveyor: &mut Conveyor) -> Result<Sent> {
        let sent = conveyor.send([
            cast_slice(&self.rows),
            cast_slice(&self.triples),
            cast_slice(&self.bias),
            cast_slice(&self.targets),
            cast_slice(&self.factors),
            cast_slice(&self.labels),
            cast_slice(&self.uses),
            cast_slice(&self.by_row),
        ])?;
        let [rows, triples, bias, targets, factors, labels, uses, by_row] = sent;
        Ok(Sent {
            rows: rows.cast(),
            triples: triples.cast(),
            bias: bias.cast(),
            targets: targets.cast(),
            factors: factors.cast(),
            labels: labels.cast(),
            uses: uses.cast(),
            by_row: by_row.cast(),
        })
    }
}
