//! One Adagrad step on the CPU.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::complex::{add_conjugate_product, add_n3_gradient, add_product};
use crate::cpu::adagrad::Table;
use crate::cpu::aligned::Aligned;
use crate::cpu::isa::{Cpu, Isa, dispatch, vectorized};
use crate::cpu::product::PANEL;
use crate::cpu::softmax::{Problem, Workspace};
use crate::device::Result;
use crate::entities::Entities;
use crate::trainer::{Batch, Candidates, Example, Hyper, Initial, Part, Tables, Target, Trainer, Weights};

const _: () = assert!(Tables::WIDTH_STEP.is_multiple_of(PANEL));

pub(crate) struct CpuTrainer {
    cpu: Cpu,
    tables: Tables,
    entities: Table,
    relations: Table,
    averages: [Aligned<f32>; 2],
    loss: f64,
    workspace: Workspace,
    queries: Aligned<u8>,
    query_gradient: Aligned<u8>,
}

impl CpuTrainer {
    pub fn new(cpu: Cpu, tables: Tables, initial: Initial) -> Self {
        let table = |first: usize, rows: usize| {
            let mut table = Table::zeros(rows, tables.width());
            tables.initialise(first, &mut table.weights, initial);
            table
        };
        Self {
            cpu,
            tables,
            entities: table(0, tables.entities),
            relations: table(tables.entities, tables.relations),
            averages: [tables.entities, tables.relations].map(|rows| Aligned::zeros(rows * tables.width())),
            loss: 0.0,
            workspace: Workspace::default(),
            queries: Aligned::default(),
            query_gradient: Aligned::default(),
        }
    }

    fn step_with<I: Isa>(&mut self, isa: I, batch: Batch, hyper: Hyper) -> f64 {
        let heads = batch.examples.iter().map(|example| example.head);
        let mut loss = 0.0;
        if hyper.relation_prediction > 0.0 {
            self.entities.hold(heads.chain(batch.examples.iter().flat_map(|example| example.tails.labels).copied()));
            self.relations.hold(0..self.relations.rows() as u32);
            loss += self.predict_relations(isa, batch.examples, hyper);
        } else {
            self.entities.hold(heads);
            self.relations.hold(batch.examples.iter().map(|example| example.relation));
        }
        loss += self.predict_tails(isa, batch, hyper);
        self.entities.release(isa, hyper.rate);
        self.relations.release(isa, hyper.rate);
        loss
    }

    /// The softmax of head·relation over the tails, and all N3 penalties.
    fn predict_tails<I: Isa>(&mut self, isa: I, batch: Batch, hyper: Hyper) -> f64 {
        let Batch { examples, candidates, thinning } = batch;
        let (entities, relations) = (&mut self.entities, &mut self.relations);
        let width = entities.width;
        let queries = self.queries.scratch::<f32>(examples.len() * width);
        queries.par_chunks_mut(width).zip(examples).with_min_len(PANEL).for_each(|(query, example)| {
            query.fill(0.0);
            vectorized!(isa, add_product(entities.row(example.head), relations.row(example.relation), query));
        });
        let targets: Vec<Target> = examples.iter().map(|example| example.tails).collect();
        let problem = Problem { queries, targets: &targets, candidates, thinning, reg: hyper.reg, rate: hyper.rate };
        let gradients = self.query_gradient.scratch(queries.len());
        let loss = self.workspace.step(isa, &problem, entities, gradients);

        let ((entity_rows, mut of_entities), (relation_rows, mut of_relations)) = (entities.split(), relations.split());
        let of_factor = |own: &[f32], other: &[f32], example: &Example, of_query: &[f32], gradient: &mut [f32]| {
            vectorized!(isa, {
                add_conjugate_product(of_query, other, gradient);
                add_n3_gradient(own, hyper.reg * example.tails.weight(), gradient);
            })
        };
        let factors = || {
            let rows = examples.iter().zip(gradients.chunks_exact(width));
            rows.map(|(example, of_query)| {
                (entity_rows.row(example.head), relation_rows.row(example.relation), example, of_query)
            })
        };
        rayon::join(
            || {
                factors()
                    .for_each(|(h, r, example, slope)| of_factor(h, r, example, slope, of_entities.row(example.head)))
            },
            || {
                factors().for_each(|(h, r, example, slope)| {
                    of_factor(r, h, example, slope, of_relations.row(example.relation))
                })
            },
        );
        loss
    }

    /// The softmax of tail·conj(head) over the relations, whose dot product with a relation is the same ComplEx score.
    fn predict_relations<I: Isa>(&mut self, isa: I, examples: &[Example], hyper: Hyper) -> f64 {
        const TRIPLES_AT_ONCE: usize = 512;
        let all: Vec<u32> = (0..self.relations.rows() as u32).collect();
        let triples: Vec<(&Example, u32)> =
            examples.iter().flat_map(|example| example.tails.labels.iter().map(move |&tail| (example, tail))).collect();
        let width = self.entities.width;
        let (entities, mut of_entities) = self.entities.split();
        let mut loss = 0.0;
        for triples in triples.chunks(TRIPLES_AT_ONCE) {
            let queries = self.queries.scratch::<f32>(triples.len() * width);
            queries.par_chunks_mut(width).zip(triples).with_min_len(PANEL).for_each(|(query, &(example, tail))| {
                query.fill(0.0);
                vectorized!(isa, add_conjugate_product(entities.row(tail), entities.row(example.head), query));
            });
            let targets = triples.iter().map(|(example, _)| Target {
                labels: std::slice::from_ref(&example.relation),
                share: example.tails.share * hyper.relation_prediction,
                excluded: None,
            });
            let (targets, candidates) = (&targets.collect::<Vec<_>>(), Candidates { ids: &all, bias: &[] });
            let problem = Problem { queries, targets, candidates, thinning: None, reg: 0.0, rate: hyper.rate };
            let gradients = self.query_gradient.scratch(queries.len());
            loss += self.workspace.step(isa, &problem, &mut self.relations, gradients);
            vectorized!(isa, {
                for (&(example, tail), of_query) in triples.iter().zip(gradients.chunks_exact(width)) {
                    add_product(of_query, entities.row(example.head), of_entities.row(tail));
                    add_conjugate_product(entities.row(tail), of_query, of_entities.row(example.head));
                }
            });
        }
        loss
    }
}

impl Trainer for CpuTrainer {
    fn step(&mut self, batch: Batch, hyper: Hyper) -> Result<()> {
        self.loss += dispatch!(self.cpu, isa => self.step_with(isa, batch, hyper));
        Ok(())
    }

    fn take_loss(&mut self) -> Result<f64> {
        Ok(std::mem::take(&mut self.loss))
    }

    fn average(&mut self, share: f32) -> Result<()> {
        const CHUNK: usize = 1 << 14;
        for (average, table) in self.averages.iter_mut().zip([&self.entities, &self.relations]) {
            average.par_chunks_mut(CHUNK).zip(table.weights.par_chunks(CHUNK)).for_each(|(average, weights)| {
                for (mean, weight) in average.iter_mut().zip(weights) {
                    *mean = (1.0 - share) * *mean + share * weight;
                }
            });
        }
        Ok(())
    }

    fn averaged_weights(&mut self) -> Result<Weights> {
        let (dim, width) = (self.tables.dim, self.tables.width());
        let mut entities = vec![0; self.tables.entities * dim];
        let rows = self.averages[0].par_chunks(width).zip(entities.par_chunks_mut(dim));
        rows.for_each(|(row, words)| Entities::round(row, words));
        Ok(Weights { entities, relations: self.tables.unpadded(&self.averages[1]) })
    }

    fn state(&self, part: Part) -> Result<Cow<'_, [f32]>> {
        let Self { entities, relations, averages: [first, second], .. } = self;
        let parts = [&entities.weights, &entities.squares, &relations.weights, &relations.squares, first, second];
        Ok(Cow::Borrowed(parts[part as usize]))
    }

    fn restore(&mut self, part: Part, values: &[f32]) -> Result<()> {
        let Self { entities, relations, averages: [first, second], .. } = self;
        [&mut entities.weights, &mut entities.squares, &mut relations.weights, &mut relations.squares, first, second]
            [part as usize]
            .copy_from_slice(values);
        Ok(())
    }
}
