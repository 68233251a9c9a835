//! Fitting an entity's vector to its edges, with all other vectors held still.
//!
//! Its share of the training loss is convex. It has a softmax for each of its own rows, a term for each row of another
//! entity in which it is a candidate, and the N3 penalty. Both sums are estimated from samples that favour their large
//! terms. Each round draws more of those where the vector then stands, and moves it to the minimum.
//!
//! Only the relations that the entity has take part. A new compound has no recorded use because it is new, and training's
//! loss would read that as evidence against every common use.

use std::collections::BTreeMap;

use kgask_compute::complex::{add_n3_gradient, conjugate, dot, n3};
use kgask_compute::sigmoid;
use rayon::prelude::*;

use super::Updater;
use super::minimise::minimise;
use super::vectors::{RowId, Scorer, Vectors, lot, turn_into_softmax};
use crate::Result;
use crate::base::progress::Observer;
use crate::graph::{Directed, EntityId};

const ROUNDS: usize = 4;
const STEPS_PER_ROUND: usize = 20;
/// About how many terms a round draws for one relation.
const DRAWS: f32 = 96.0;
/// The mean vector of an entity's peers counts as much as so many of its own edges.
const WORTH_OF_PEERS: f32 = 10.0;
/// Their samples are held together.
const ENTITIES_AT_ONCE: usize = 256;

/// The entities that have been drawn for one relation, each with the greatest chance that it has had.
type Sample = BTreeMap<EntityId, f32>;

struct Fitting {
    entity: EntityId,
    vector: Vec<f32>,
    /// For each of its own rows, tails.
    rivals: BTreeMap<Directed, Sample>,
    /// For each relation that reaches it, heads.
    suitors: BTreeMap<Directed, Sample>,
}

struct Fitter<'a> {
    updater: &'a Updater<'a>,
    /// For each row of the graph, its log-sum-exp.
    normalisers: Vec<f32>,
}

/// Gives each of the `entities`, which have some learned edge, its vector.
pub(super) fn fit(
    updater: &Updater,
    vectors: &mut Vectors,
    entities: &[EntityId],
    observer: &dyn Observer,
) -> Result<()> {
    if entities.is_empty() {
        return Ok(());
    }
    let fitter = Fitter { updater, normalisers: normalisers(updater, vectors, entities) };
    let mut all: Vec<Fitting> = entities.par_iter().map(|&entity| fitter.start(vectors, entity)).collect();
    for round in 0..ROUNDS {
        for (number, some) in all.chunks_mut(ENTITIES_AT_ONCE).enumerate() {
            let done = round as f64 + (number * ENTITIES_AT_ONCE) as f64 / entities.len() as f64;
            observer.progress("fitting vectors", done / ROUNDS as f64)?;
            some.iter().for_each(|own| vectors.set(own.entity, &own.vector));
            fitter.draw_rivals(vectors, some);
            fitter.draw_suitors(vectors, some);
            some.par_iter_mut().for_each(|own| {
                let loss = fitter.loss(vectors, own);
                minimise(&mut own.vector, STEPS_PER_ROUND, |vector, gradient| loss.at(vector, gradient));
            });
            some.iter().for_each(|own| vectors.set(own.entity, &own.vector));
        }
    }
    let leaned: Vec<Vec<f32>> = all.par_iter().map(|own| fitter.leaning_on_peers(vectors, own, entities)).collect();
    for (&entity, vector) in entities.iter().zip(leaned) {
        vectors.set(entity, &vector);
    }
    Ok(())
}

/// The stored ones, and those of the rows that had no learned edge and now have one. A row whose own head is still to
/// be fitted has no scores yet, and is left out by an infinite normaliser.
fn normalisers(updater: &Updater, vectors: &Vectors, unfitted: &[EntityId]) -> Vec<f32> {
    let graph = updater.graph();
    let mut normalisers = updater.carried_over(&updater.old.predictor.calibration.normalisers, f32::INFINITY);
    let index = |row: RowId| graph.row(row.directed, row.head).expect("it has gained an edge").index;
    let mut fresh = Vec::new();
    for change in updater.changes.iter().filter(|change| !change.gained.is_empty()) {
        if unfitted.binary_search(&change.row.head).is_ok() {
            normalisers[index(change.row)] = f32::INFINITY;
        } else if change.gained.len() == updater.tails(change.row).len() {
            fresh.push(change.row);
        }
    }
    for (&row, softmax) in fresh.iter().zip(vectors.softmaxes(graph, updater.learned, &fresh)) {
        normalisers[index(row)] = softmax.all;
    }
    normalisers
}

/// The entities that are drawn, each with a chance of `per_mass` times its mass.
fn draw(directed: Directed, entities: &[EntityId], masses: &[f32], per_mass: f32) -> Sample {
    let chances = entities.iter().zip(masses).map(|(&entity, mass)| (entity, (per_mass * mass).min(1.0)));
    chances.filter(|&(entity, chance)| lot(directed, entity) < chance).collect()
}

/// An entity keeps its lot, so it is in some round's sample just when that is under its greatest chance.
fn merge(sample: &mut Sample, drawn: Sample) {
    for (entity, chance) in drawn {
        let greatest = sample.entry(entity).or_default();
        *greatest = chance.max(*greatest);
    }
}

impl Fitter<'_> {
    /// Its own neighbours are in every sample. It starts a short way toward them.
    fn start(&self, vectors: &Vectors, entity: EntityId) -> Fitting {
        /// Of the way to where the penalty alone would stop it.
        const SHARE: f32 = 0.25;
        let graph = self.updater.graph();
        let mut own = Fitting { entity, vector: Vec::new(), rivals: BTreeMap::new(), suitors: BTreeMap::new() };
        for directed in graph.directions() {
            let tails = self.updater.tails(RowId { directed, head: entity });
            if !tails.is_empty() {
                let certain: Sample = tails.iter().filter(|&&tail| tail != entity).map(|&tail| (tail, 1.0)).collect();
                own.suitors.insert(graph.canonical(directed.inverse()), certain.clone());
                own.rivals.insert(directed, certain);
            }
        }
        own.vector = super::nudge::balancing(&self.pull(vectors, entity), self.updater.penalty(entity));
        own.vector.iter_mut().for_each(|part| *part *= SHARE);
        own
    }

    /// A few edges say little about the relations that an entity lacks. So its vector moves toward the mean of its
    /// peers, which are the entities that have one of the same edges. The more edges it has, the less it moves.
    fn leaning_on_peers(&self, vectors: &Vectors, own: &Fitting, unfitted: &[EntityId]) -> Vec<f32> {
        const PEERS_PER_EDGE: usize = 32;
        let (graph, learned) = (self.updater.graph(), self.updater.learned);
        let (mut sum, mut total) = (vec![0.0; own.vector.len()], 0.0);
        for &directed in own.rivals.keys() {
            for &tail in graph.tails(directed, own.entity, learned) {
                let all = graph.tails(directed.inverse(), tail, learned);
                let step = all.len().div_ceil(PEERS_PER_EDGE).max(1);
                // All peers through one edge weigh 1 together, because an edge that many entities have says little about each.
                let weight = step as f32 / all.len() as f32;
                for peer in all.iter().step_by(step).filter(|peer| unfitted.binary_search(peer).is_err()) {
                    sum.iter_mut().zip(vectors.get(*peer)).for_each(|(sum, part)| *sum += weight * part);
                    total += weight;
                }
            }
        }
        if total == 0.0 {
            return own.vector.clone();
        }
        let share = WORTH_OF_PEERS / (WORTH_OF_PEERS + graph.degree(own.entity, learned) as f32);
        own.vector.iter().zip(sum).map(|(own, sum)| (1.0 - share) * own + share * sum / total).collect()
    }

    /// The gradient of the sum of its edges' scores, in both directions.
    fn pull(&self, vectors: &Vectors, entity: EntityId) -> Vec<f32> {
        let mut pull = vec![0.0; 2 * vectors.old.dim];
        for directed in self.updater.graph().directions() {
            for &tail in self.updater.tails(RowId { directed, head: entity }).iter().filter(|&&tail| tail != entity) {
                super::nudge::add_pull(vectors, directed, &vectors.get(tail), 1.0, &mut pull);
            }
        }
        pull
    }

    fn draw_rivals(&self, vectors: &Vectors, all: &mut [Fitting]) {
        let graph = self.updater.graph();
        let rows_of =
            |own: &Fitting| own.rivals.keys().map(|&directed| RowId { directed, head: own.entity }).collect::<Vec<_>>();
        let rows: Vec<RowId> = all.iter().flat_map(rows_of).collect();
        let drawn = vectors.visit_rows(graph, &rows, |at, scores| {
            turn_into_softmax(scores);
            draw(rows[at].directed, graph.range(rows[at].directed), scores, DRAWS)
        });
        for (sample, drawn) in all.iter_mut().flat_map(|own| own.rivals.values_mut()).zip(drawn) {
            merge(sample, drawn);
        }
    }

    /// A head's mass is the number of edges to the entity that its row expects.
    fn draw_suitors(&self, vectors: &Vectors, all: &mut [Fitting]) {
        let (graph, learned) = (self.updater.graph(), self.updater.learned);
        let scorer = Scorer::new(vectors.old.cpu, vectors.table(), graph);
        for directed in graph.directions() {
            let is_candidate = |own: &&mut Fitting| {
                own.suitors.contains_key(&directed) && graph.range(directed).binary_search(&own.entity).is_ok()
            };
            let mut candidates: Vec<&mut Fitting> = all.iter_mut().filter(is_candidate).collect();
            if candidates.is_empty() {
                continue;
            }
            let rows: Vec<_> = graph.rows(directed).filter(|row| !row.up_to(learned).is_empty()).collect();
            let heads: Vec<EntityId> = rows.iter().map(|row| row.head).collect();
            let backward = conjugate(vectors.old.relation(directed));
            let query = |at: usize| scorer.table.query(candidates[at].entity.0, &backward);
            let drawn = scorer.visit(candidates.len(), query, &heads, |at, masses| {
                for (mass, row) in masses.iter_mut().zip(&rows) {
                    *mass = row.up_to(learned).len() as f32 * sigmoid(*mass - self.normalisers[row.index]);
                }
                // A relation that expects few edges, beside those that the entity has, needs few draws.
                let least = graph.degree(candidates[at].entity, learned) as f32 / 4.0;
                draw(directed, &heads, masses, DRAWS / masses.iter().sum::<f32>().max(least))
            });
            for (own, drawn) in candidates.iter_mut().zip(drawn) {
                merge(own.suitors.entry(directed).or_default(), drawn);
            }
        }
    }

    fn loss(&self, vectors: &Vectors, Fitting { entity, rivals, suitors, .. }: &Fitting) -> Loss {
        let (graph, learned) = (self.updater.graph(), self.updater.learned);
        let (pull, penalty) = (self.pull(vectors, *entity), self.updater.penalty(*entity));
        let mut loss = Loss { pull, penalty, own_rows: Vec::new(), other_rows: Vec::new() };
        for (&directed, sample) in rivals {
            let mut terms = Vec::new();
            for (&tail, chance) in sample.iter().filter(|&(tail, _)| tail != entity) {
                terms.push(Linear { slope: vectors.toward_tail(directed, &vectors.get(tail)), offset: -chance.ln() });
            }
            let edges = graph.tails(directed, *entity, learned).iter().filter(|&tail| tail != entity).count();
            loss.own_rows.extend((edges > 0).then_some(OwnRow { edges: edges as f32, terms }));
        }
        for (&directed, sample) in suitors {
            for (&head, chance) in sample.iter().filter(|&(head, _)| head != entity) {
                let row = graph.row(directed, head).expect("only heads with edges are drawn");
                let slope = vectors.table().query(head.0, vectors.old.relation(directed));
                let logit = Linear { slope, offset: -self.normalisers[row.index] };
                loss.other_rows.push(OtherRow { weight: row.up_to(learned).len() as f32 / chance, logit });
            }
        }
        loss
    }
}

/// A function of the vector.
struct Linear {
    slope: Vec<f32>,
    offset: f32,
}

impl Linear {
    fn at(&self, vector: &[f32]) -> f32 {
        dot(&self.slope, vector) + self.offset
    }

    fn add_slope(&self, weight: f32, gradient: &mut [f32]) {
        gradient.iter_mut().zip(&self.slope).for_each(|(sum, part)| *sum += weight * part);
    }
}

struct OwnRow {
    edges: f32,
    terms: Vec<Linear>,
}

struct OtherRow {
    weight: f32,
    logit: Linear,
}

/// penalty·N3(v) − pull·v + Σ edges·ln Σ exp(term) + Σ weight·ln(1 + exp(logit)).
struct Loss {
    pull: Vec<f32>,
    penalty: f32,
    own_rows: Vec<OwnRow>,
    other_rows: Vec<OtherRow>,
}

impl Loss {
    /// Its value. It writes its `gradient` too.
    fn at(&self, vector: &[f32], gradient: &mut [f32]) -> f32 {
        gradient.iter_mut().zip(&self.pull).for_each(|(slope, pull)| *slope = -pull);
        add_n3_gradient(vector, self.penalty, gradient);
        let mut loss = self.penalty * n3(vector) - dot(&self.pull, vector);
        for OwnRow { edges, terms } in &self.own_rows {
            let mut shares: Vec<f32> = terms.iter().map(|term| term.at(vector)).collect();
            loss += edges * turn_into_softmax(&mut shares);
            for (term, share) in terms.iter().zip(shares) {
                term.add_slope(edges * share, gradient);
            }
        }
        for OtherRow { weight, logit } in &self.other_rows {
            let value = logit.at(vector);
            loss += weight * (value.max(0.0) + (-value.abs()).exp().ln_1p());
            logit.add_slope(weight * sigmoid(value), gradient);
        }
        loss
    }
}
