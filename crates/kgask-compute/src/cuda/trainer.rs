//! One Adagrad step on the GPU: one copy, five kernels and three products, with no wait between them.

use std::borrow::Cow;

use super::blas::{Half, Matrix};
use super::launch::Grid::{Blocks, Threads};
use super::memory::{Buffer, Conveyor, with_slack};
use super::plan::{Plan, Softmax};
use super::{Gpu, padded};
use crate::device::Result;
use crate::trainer::{Batch, Hyper, Initial, Largest, Part, Tables, Trainer, Weights};

pub(crate) struct GpuTrainer {
    gpu: &'static Gpu,
    tables: Tables,
    /// The weights, Adagrad's sums and the averages, each with a row for every entity and then every relation.
    state: [Buffer<f32>; 3],
    loss: Buffer<f64>,
    words: Buffer<u32>,
    plan: Plan,
    conveyor: Conveyor,
    candidates: Buffer<Half>,
    queries: Buffer<Half>,
    scores: Buffer<f32>,
    slopes: Buffer<Half>,
    gradients: Buffer<f32>,
    query_gradients: Buffer<f32>,
}

const WEIGHTS: usize = 0;
const SQUARES: usize = 1;
const AVERAGES: usize = 2;

fn buffer_of(part: Part) -> usize {
    match part {
        Part::EntityWeights | Part::RelationWeights => WEIGHTS,
        Part::EntitySquares | Part::RelationSquares => SQUARES,
        Part::EntityAverages | Part::RelationAverages => AVERAGES,
    }
}

impl GpuTrainer {
    pub fn new(gpu: &'static Gpu, tables: Tables, initial: Initial) -> Result<Self> {
        const NUMBERS_AT_ONCE: usize = 1 << 22;
        let table = || Buffer::zeros(gpu, tables.rows() * tables.width());
        let mut state = [table()?, table()?, table()?];
        let rows_at_once = NUMBERS_AT_ONCE.div_ceil(tables.width()).min(tables.rows());
        let mut rows = vec![0.0; rows_at_once * tables.width()];
        for first in (0..tables.rows()).step_by(rows_at_once) {
            rows.truncate((tables.rows() - first) * tables.width());
            tables.initialise(first, &mut rows, initial);
            state[WEIGHTS].write(first * tables.width(), &rows)?;
        }
        Ok(Self {
            gpu,
            tables,
            state,
            loss: Buffer::zeros(gpu, 1)?,
            words: Buffer::zeros(gpu, tables.entities * tables.dim)?,
            plan: Plan::default(),
            conveyor: Conveyor::new(gpu),
            candidates: Buffer::empty(gpu),
            queries: Buffer::empty(gpu),
            scores: Buffer::empty(gpu),
            slopes: Buffer::empty(gpu),
            gradients: Buffer::empty(gpu),
            query_gradients: Buffer::empty(gpu),
        })
    }

    pub fn bytes(tables: Tables, largest: Largest, hyper: Hyper) -> usize {
        /// A number that is held both in f32 and in bf16.
        const BOTH: usize = 6;
        /// The plan's bytes for a slot or a query.
        const PLANNED: usize = 64;
        let triples = if hyper.relation_prediction > 0.0 { largest.labels } else { 0 };
        let [examples, candidates, triples, relations] =
            [largest.examples, largest.candidates, triples, tables.relations].map(padded);
        let (slots, queries) = (candidates + relations + examples, examples + triples);
        let cells = (examples * candidates).max(triples * relations);
        let scratch = (slots + queries) * (BOTH * tables.width() + PLANNED) + BOTH * cells + 4 * largest.labels;
        3 * 4 * tables.rows() * tables.width() + 4 * tables.entities * tables.dim + with_slack(scratch)
    }
}

impl Trainer for GpuTrainer {
    fn step(&mut self, batch: Batch, Hyper { rate, reg, relation_prediction }: Hyper) -> Result<()> {
        let (gpu, plan, width) = (self.gpu, &mut self.plan, self.tables.width());
        plan.make(self.tables, batch, relation_prediction);
        let sent = plan.send(&mut self.conveyor)?;

        let last = plan.softmaxes.last().expect("tails are always predicted");
        let (candidate_count, query_count, slot_count) = (last.slots.end, last.queries.end, plan.rows.len());
        let (first_conjugated, factor_count) = (plan.softmaxes[0].queries.end, plan.uses.len());
        let cells = plan.softmaxes.iter().map(|it| it.queries.len() * it.slots.len()).max().unwrap_or(0);
        let candidates = self.candidates.reserve(candidate_count * width)?;
        let queries = self.queries.reserve(query_count * width)?;
        let (scores, slopes) = (self.scores.reserve(cells)?, self.slopes.reserve(cells)?);
        let gradients = self.gradients.reserve(slot_count * width)?;
        let query_gradients = self.query_gradients.reserve(query_count * width)?;
        let (weights, squares) = (self.state[WEIGHTS].address(), self.state[SQUARES].address());
        let by_fours = |rows: usize| Threads(rows * width / 8);

        // SAFETY: each buffer was just given the size that these counts ask for, and the plan has looked up every row
        // that it names in a table as long as the model.
        unsafe {
            gpu.launch(
                "pack_candidates",
                by_fours(candidate_count),
                &[&weights, &sent.rows, &candidate_count, &width, &candidates],
            )?;
            gpu.launch(
                "pack_queries",
                by_fours(query_count),
                &[&weights, &sent.factors, &query_count, &first_conjugated, &width, &queries],
            )?;
            for Softmax { queries: rows, slots } in &plan.softmaxes {
                let own_queries = Matrix::new(queries.skip(rows.start * width), rows.len(), width);
                let own_candidates = Matrix::new(candidates.skip(slots.start * width), slots.len(), width);
                let (bias, targets) = (sent.bias.skip(slots.start), sent.targets.skip(rows.start));
                gpu.multiply("product for scores", own_queries, own_candidates.transposed(), scores)?;
                gpu.launch(
                    "softmax_slopes",
                    Blocks(rows.len()),
                    &[&scores, &bias, &slots.len(), &targets, &sent.labels, &slopes, &self.loss.address()],
                )?;
                let slopes = Matrix::new(slopes, rows.len(), slots.len());
                gpu.multiply("product for queries", slopes, own_candidates, query_gradients.skip(rows.start * width))?;
                gpu.multiply(
                    "product for candidates",
                    slopes.transposed(),
                    own_queries,
                    gradients.skip(slots.start * width),
                )?;
            }
            gpu.launch(
                "add_factor_gradients",
                Threads(factor_count * width / 2),
                &[
                    &weights,
                    &query_gradients,
                    &first_conjugated,
                    &sent.uses,
                    &factor_count,
                    &sent.by_row,
                    &candidate_count,
                    &width,
                    &gradients,
                ],
            )?;
            gpu.launch(
                "descend",
                by_fours(slot_count),
                &[&gradients, &sent.rows, &sent.triples, &slot_count, &width, &reg, &rate, &weights, &squares],
            )
        }
    }

    fn take_loss(&mut self) -> Result<f64> {
        let loss = self.loss.read(0..1)?[0];
        self.loss.write(0, &[0.0]).map(|()| loss)
    }

    fn average(&mut self, share: f32) -> Result<()> {
        let count = self.tables.rows() * self.tables.width();
        let (weights, averages) = (self.state[WEIGHTS].address(), self.state[AVERAGES].address());
        // SAFETY: both hold `count` numbers, a multiple of four.
        unsafe { self.gpu.launch("move_averages", Threads(count / 4), &[&weights, &count, &share, &averages]) }
    }

    fn averaged_weights(&mut self) -> Result<Weights> {
        let (dim, width, count) = (self.tables.dim, self.tables.width(), self.tables.entities * self.tables.dim);
        let (averages, words) = (self.state[AVERAGES].address(), self.words.address());
        // SAFETY: there is a word for each complex number of an entity.
        unsafe { self.gpu.launch("round_for_storage", Threads(count), &[&averages, &count, &dim, &width, &words]) }?;
        let relations = self.tables.unpadded(&self.state(Part::RelationAverages)?);
        Ok(Weights { entities: self.words.read(0..count)?, relations })
    }

    fn state(&self, part: Part) -> Result<Cow<'_, [f32]>> {
        let (rows, width) = (self.tables.rows_of(part), self.tables.width());
        self.state[buffer_of(part)].read(rows.start * width..rows.end * width).map(Cow::Owned)
    }

    fn restore(&mut self, part: Part, values: &[f32]) -> Result<()> {
        let (rows, width) = (self.tables.rows_of(part), self.tables.width());
        assert_eq!(values.len(), rows.len() * width);
        self.state[buffer_of(part)].write(rows.start * width, values)
    }
}
