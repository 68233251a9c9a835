//! The gradients of a softmax from a sample of its slopes, and the candidates' update.
//!
//! Nearly all of a softmax lies on a few candidates. Adding up only their rows replaces two of a step's three matrix
//! products, and a candidate that no query draws is not updated at all.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::slopes::Slopes;
use super::{Tile, Worker, share_out};
use crate::complex::add_n3_gradient;
use crate::cpu::adagrad::{Shard, Table};
use crate::cpu::isa::{Isa, vectorized};
use crate::cpu::product::PANEL;
use crate::trainer::Thinning;

/// A row of some table, and what it is multiplied by.
#[derive(Clone, Copy, Default)]
struct Term {
    row: u32,
    slope: f32,
}

/// A list of terms for each of some owners.
#[derive(Default)]
struct Lists {
    terms: Vec<Term>,
    /// Where each owner's terms start, and last where they all end.
    starts: Vec<usize>,
}

impl Lists {
    #[inline(always)]
    fn of(&self, owner: usize) -> &[Term] {
        &self.terms[self.starts[owner]..self.starts[owner + 1]]
    }
}

/// The slopes of one tile that are not 0.
#[derive(Default)]
pub(super) struct Sample {
    /// For each candidate, rows of the queries.
    by_candidate: Lists,
    /// For each query, rows of the table.
    by_query: Lists,
}

/// Updates the candidates, and writes the gradient of the queries.
pub(super) fn descend<I: Isa>(
    isa: I,
    slopes: Slopes<I::Pair>,
    thinning: Thinning,
    table: &mut Table,
    workers: &mut [Worker],
    samples: &mut Vec<Sample>,
    query_gradient: &mut [f32],
) {
    const QUERIES_PER_TASK: usize = 8;
    let Slopes { shape, tiles, .. } = slopes;
    samples.resize_with(samples.len().max(tiles.len()), Sample::default);
    let samples = &mut samples[..tiles.len()];
    share_out(workers, tiles.iter().zip(&mut *samples), |worker, (tile, sample)| {
        vectorized!(isa, sample.draw(isa, slopes, thinning, tile, worker));
    });

    // The queries' gradient needs the candidates as they were, so it comes first.
    query_gradient.par_chunks_mut(QUERIES_PER_TASK * shape.width).enumerate().for_each(|(task, gradients)| {
        let mut terms = Vec::new();
        for (query, gradient) in (task * QUERIES_PER_TASK..).zip(gradients.chunks_exact_mut(shape.width)) {
            terms.clear();
            for sample in &*samples {
                terms.extend_from_slice(sample.by_query.of(query));
            }
            vectorized!(isa, add_up::<I>(&terms, &table.weights, gradient));
        }
    });

    let jobs = tiles.iter().zip(&*samples).zip(table.shards(&slopes.first_ids()));
    share_out(workers, jobs, |worker, ((tile, sample), mut shard)| {
        vectorized!(isa, sample.update::<I>(slopes, tile, &mut shard, worker.gradients.scratch(shape.width)));
    });
}

impl Sample {
    /// Each query walks over the tile's candidates and adds up their masses. It draws one whenever the sum passes a
    /// multiple of its spacing, from a random start.
    #[inline(always)]
    fn draw<I: Isa>(
        &mut self,
        isa: I,
        slopes: Slopes<I::Pair>,
        thinning: Thinning,
        tile: &Tile<I::Pair>,
        worker: &mut Worker,
    ) {
        let (count, targets) = (tile.ids.len(), slopes.problem.targets);
        let mut random = Pcg64Mcg::seed_from_u64(thinning.seed ^ u64::from(tile.ids[0]));
        let block = worker.block.scratch::<f32>(slopes.shape.panels * count * PANEL);
        for (panel, (targets, block)) in targets.chunks(PANEL).zip(block.chunks_exact_mut(count * PANEL)).enumerate() {
            let (mut spacings, mut walked) = ([1.0; PANEL], [0.0; PANEL]);
            for (query, target) in targets.iter().enumerate() {
                spacings[query] = target.weight() / thinning.draws.max(target.labels.len()) as f32;
                walked[query] = spacings[query] * random.random::<f32>();
            }
            slopes.write::<I>(
                tile,
                panel,
                block,
                #[inline(always)]
                |mut masses| {
                    for query in 0..PANEL {
                        let (mass, spacing) = (masses[query], spacings[query]);
                        let is_large = mass >= spacing;
                        let reached = walked[query] + if is_large { 0.0 } else { mass };
                        let drawn = if reached >= spacing { spacing } else { 0.0 };
                        walked[query] = reached - drawn;
                        masses[query] = if is_large { mass } else { drawn };
                    }
                    masses
                },
            );
        }

        let Lists { terms, starts } = &mut self.by_candidate;
        terms.clear();
        starts.clear();
        starts.push(0);
        let lines = block.as_chunks::<PANEL>().0;
        for candidate in 0..count {
            for panel in 0..slopes.shape.panels {
                let line = &lines[panel * count + candidate];
                let mut queries = nonzero(isa, line);
                while queries != 0 {
                    let query = queries.trailing_zeros() as usize;
                    terms.push(Term { row: (panel * PANEL + query) as u32, slope: line[query] });
                    queries &= queries - 1;
                }
            }
            starts.push(terms.len());
        }
        self.sort_by_query(tile.ids, targets.len());
    }

    /// A counting sort.
    fn sort_by_query(&mut self, ids: &[u32], queries: usize) {
        let Lists { terms, starts } = &mut self.by_query;
        terms.resize(self.by_candidate.terms.len(), Term::default());
        starts.clear();
        starts.resize(queries + 1, 0);
        for term in &self.by_candidate.terms {
            starts[term.row as usize] += 1;
        }
        // Each query's list is filled from its end, which leaves `starts` at its start.
        for query in 0..queries {
            starts[query + 1] += starts[query];
        }
        for (candidate, &id) in ids.iter().enumerate() {
            for &Term { row: query, slope } in self.by_candidate.of(candidate) {
                starts[query as usize] -= 1;
                terms[starts[query as usize]] = Term { row: id, slope };
            }
        }
    }

    #[inline(always)]
    fn update<I: Isa>(&self, slopes: Slopes<I::Pair>, tile: &Tile<I::Pair>, shard: &mut Shard, gradient: &mut [f32]) {
        const FETCHED_AHEAD: usize = 2;
        let (problem, label_weights) = (slopes.problem, slopes.label_weights(tile));
        let has_gradient =
            |&candidate: &usize| !self.by_candidate.of(candidate).is_empty() || label_weights[candidate] > 0.0;
        let candidates: Vec<usize> = (0..tile.ids.len()).filter(has_gradient).collect();
        for (at, &candidate) in candidates.iter().enumerate() {
            if let Some(&later) = candidates.get(at + FETCHED_AHEAD) {
                shard.prefetch::<I>(tile.ids[later]);
            }
            let id = tile.ids[candidate];
            add_up::<I>(self.by_candidate.of(candidate), problem.queries, gradient);
            if label_weights[candidate] > 0.0 {
                add_n3_gradient(shard.row(id), problem.reg * label_weights[candidate], gradient);
            }
            shard.descend::<I>(id, gradient, problem.rate);
        }
    }
}

/// A bit for each number that is not 0.
#[inline(always)]
fn nonzero<I: Isa>(isa: I, line: &[f32; PANEL]) -> u64 {
    let (lanes, mut bits) = (size_of::<I::Vector>() / size_of::<f32>(), 0);
    for (at, numbers) in line.chunks_exact(lanes).enumerate() {
        bits |= isa.nonzero_lanes(bytemuck::pod_read_unaligned(bytemuck::cast_slice(numbers))) << (at * lanes);
    }
    bits
}

/// `sum` = Σ slope·row, with the rows from `table`.
#[inline(always)]
fn add_up<I: Isa>(terms: &[Term], table: &[f32], sum: &mut [f32]) {
    let width = sum.len();
    let row = |term: &Term| &table[term.row as usize * width..][..width];
    sum.fill(0.0);
    // Four rows at a time, so that the sum is read and written less often.
    let (fours, rest) = terms.as_chunks::<4>();
    for [a, b, c, d] in fours {
        let rows = [row(a), row(b), row(c), row(d)];
        for k in 0..width {
            let first = I::mul_add(b.slope, rows[1][k], I::mul_add(a.slope, rows[0][k], sum[k]));
            sum[k] = I::mul_add(d.slope, rows[3][k], I::mul_add(c.slope, rows[2][k], first));
        }
    }
    for term in rest {
        for (sum, &number) in sum.iter_mut().zip(row(term)) {
            *sum = I::mul_add(term.slope, number, *sum);
        }
    }
}
