//! The weights of a ComplEx model in training, and one Adagrad step on its N3-regularised loss.

use rayon::prelude::*;

use crate::adagrad::Table;
use crate::aligned::Aligned;
use crate::complex::{add_conjugate_product, add_n3_gradient, add_product};
use crate::entities::{Entities, Word};
use crate::isa::{Cpu, Isa, dispatch, vectorized};
use crate::product::PANEL;
use crate::softmax::{Candidates, Problem, Target, Workspace};

/// A head and a relation, with the tails that they should predict.
#[derive(Clone, Copy)]
pub struct Example<'a> {
    /// A row of the entity table.
    pub head: u32,
    /// A row of the relation table.
    pub relation: u32,
    /// The tails and their weight.
    pub tails: Target<'a>,
}

/// Examples that share their candidate tails.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    /// At least one example.
    pub examples: &'a [Example<'a>],
    /// The entities that the softmax runs over.
    pub candidates: Candidates<'a>,
}

/// The settings of a step.
#[derive(Clone, Copy, Debug)]
pub struct Hyper {
    /// Adagrad's learning rate.
    pub rate: f32,
    /// λ, the weight of each triple's N3 penalty.
    pub reg: f32,
    /// The weight of a second loss: predicting each triple's relation from its head and tail.
    pub relation_prediction: f32,
}

/// A copy of the weights in the form that is stored and scored.
#[derive(Clone)]
pub struct Weights {
    /// `dim` words for each entity.
    pub entities: Vec<Word>,
    /// A complex vector for each relation.
    pub relations: Vec<f32>,
}

/// Entity and relation tables, their optimiser state, and a running average of both.
pub struct Trainer {
    cpu: Cpu,
    dim: usize,
    entities: Table,
    relations: Table,
    averages: [Aligned<f32>; 2],
    workspace: Workspace,
    queries: Aligned<u8>,
    query_gradient: Aligned<u8>,
}

impl Trainer {
    /// Starts from the values that `initial` fills in for each vector, numbered entities first.
    pub fn new(
        cpu: Cpu,
        dim: usize,
        entities: usize,
        relations: usize,
        initial: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Self {
        // Padding is zero and has zero gradient, so it stays zero.
        let width = (2 * dim).next_multiple_of(PANEL);
        let table = |first: usize, rows: usize| {
            let mut table = Table::zeros(rows, width);
            table.weights.par_chunks_mut(width).enumerate().for_each(|(at, row)| {
                let mut vector = vec![0.0; 2 * dim];
                initial(first + at, &mut vector);
                row[..dim].copy_from_slice(&vector[..dim]);
                row[width / 2..][..dim].copy_from_slice(&vector[dim..]);
            });
            table
        };
        Self {
            cpu,
            dim,
            entities: table(0, entities),
            relations: table(entities, relations),
            averages: [entities, relations].map(|rows| Aligned::zeros(rows * width)),
            workspace: Workspace::default(),
            queries: Aligned::default(),
            query_gradient: Aligned::default(),
        }
    }

    /// Takes one step on the summed loss of `batch`, and returns its cross-entropy from before the step.
    pub fn step(&mut self, batch: Batch, hyper: Hyper) -> f64 {
        dispatch!(self.cpu, isa => self.step_with(isa, batch, hyper))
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
    fn predict_tails<I: Isa>(&mut self, isa: I, Batch { examples, candidates }: Batch, hyper: Hyper) -> f64 {
        let (entities, relations) = (&mut self.entities, &mut self.relations);
        let width = entities.width;
        let queries = self.queries.scratch::<f32>(examples.len() * width);
        queries.par_chunks_mut(width).zip(examples).with_min_len(PANEL).for_each(|(query, example)| {
            query.fill(0.0);
            vectorized!(isa, add_product(entities.row(example.head), relations.row(example.relation), query));
        });
        let targets: Vec<Target> = examples.iter().map(|example| example.tails).collect();
        let problem = Problem { queries, targets: &targets, candidates, reg: hyper.reg, rate: hyper.rate };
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
            let problem = Problem { queries, targets, candidates, reg: 0.0, rate: hyper.rate };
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

    /// Moves the running average toward the current weights by `share`, from 0 (not at all) to 1 (all the way).
    pub fn average(&mut self, share: f32) {
        const CHUNK: usize = 1 << 14;
        for (average, table) in self.averages.iter_mut().zip([&self.entities, &self.relations]) {
            average.par_chunks_mut(CHUNK).zip(table.weights.par_chunks(CHUNK)).for_each(|(average, weights)| {
                for (mean, weight) in average.iter_mut().zip(weights) {
                    *mean = (1.0 - share) * *mean + share * weight;
                }
            });
        }
    }

    /// The running average, rounded for storage.
    pub fn averaged_weights(&self) -> Weights {
        let (dim, width) = (self.dim, self.entities.width);
        let mut entities = vec![0; self.entities.rows() * dim];
        entities.par_chunks_mut(dim).zip(self.averages[0].par_chunks(width)).for_each(|(words, row)| {
            for ((word, &re), &im) in words.iter_mut().zip(row).zip(&row[width / 2..]) {
                *word = Entities::word(re, im);
            }
        });
        Weights { entities, relations: self.unpadded(&self.averages[1]).collect() }
    }

    /// The current weights in full precision: a complex vector for each entity, then for each relation.
    pub fn exact_weights(&self) -> Vec<f32> {
        self.unpadded(&self.entities.weights).chain(self.unpadded(&self.relations.weights)).collect()
    }

    /// All that later steps depend on, to be saved.
    pub fn state(&self) -> [&[f32]; 6] {
        let Self { entities, relations, averages: [first, second], .. } = self;
        [&entities.weights, &entities.squares, &relations.weights, &relations.squares, first, second]
    }

    /// The same, to be restored.
    pub fn state_mut(&mut self) -> [&mut [f32]; 6] {
        let Self { entities, relations, averages: [first, second], .. } = self;
        [&mut entities.weights, &mut entities.squares, &mut relations.weights, &mut relations.squares, first, second]
    }

    fn unpadded(&self, rows: &[f32]) -> impl Iterator<Item = f32> {
        rows.chunks_exact(self.entities.width / 2).flat_map(|half| &half[..self.dim]).copied()
    }
}
