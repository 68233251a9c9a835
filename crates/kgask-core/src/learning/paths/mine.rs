//! Finding the path types that tend to join a relation's heads to their true tails, more than to other tails.

use hashbrown::HashMap;
use rand::RngExt as _;
use rand::seq::IndexedRandom;

use super::PathType;
use super::neighbours::{Neighbour, Neighbours};
use crate::base::random::Rng;
use crate::graph::{Directed, EntityId, Pair, RelationId, Split};

/// The edges that are walked from each of their ends: each relation's share of so many, within these bounds.
const EDGES_IN_ALL: usize = 8000;
const FEWEST_EDGES: usize = 64;
const MOST_EDGES: usize = 600;
/// A walk takes at most this many edges of each relation from the start, from each entity after it, and into the end.
const FIRST_EDGES: usize = 10;
const SECOND_EDGES: usize = 24;
const LAST_EDGES: usize = 2000;
/// A type must favour the true tail by this many standard deviations of a sign test.
const LEAST_MERIT: f32 = 0.8;
/// Short paths are cheaper and clearer.
const SHORT_PATH_BONUS: f32 = 1.5;

/// The steps of a path type, small enough to count by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Steps {
    first: Directed,
    middle: Option<Directed>,
    last: Directed,
}

/// How often a type was stronger for the true tail than for its rival, and how often weaker.
#[derive(Default)]
struct Tally {
    wins: f32,
    losses: f32,
}

/// An edge from some entity into the true tail, or with a negative strength into its rival.
#[derive(Clone, Copy)]
struct LastStep {
    /// Its directed relation's place in [`Walker::last_relations`].
    relation: usize,
    strength: f32,
    into: EntityId,
}

/// Up to `most` types for the relation, the most promising first.
pub(super) fn mine(neighbours: &Neighbours, id: RelationId, most: usize, random: &mut Rng) -> Vec<PathType> {
    let (graph, symmetric) = (neighbours.graph, neighbours.graph.relation(id).symmetric);
    let edges: Vec<Pair> = graph.pairs(id, Split::Train).filter(|pair| pair.head != pair.tail).collect();
    let mut walker = Walker {
        neighbours,
        last_relations: Vec::new(),
        last_entities: Vec::new(),
        last_steps: Vec::new(),
        places: vec![NOT_LAST; graph.entity_count()],
    };
    let count = (EDGES_IN_ALL / graph.relations().len()).clamp(FEWEST_EDGES, MOST_EDGES);
    let mut tallies: HashMap<PathType, Tally> = HashMap::new();
    for directed in [id.forward(), id.backward()] {
        let ends = |pair: &Pair| directed.pair(pair.head, pair.tail);
        let sampled: Vec<Pair> = edges.sample(random, count).map(ends).collect();
        let mut of_steps: HashMap<Steps, Tally> = HashMap::new();
        for Pair { head, tail } in sampled {
            // Half of the false tails are drawn by degree, so that a type of path cannot win merely by reaching hubs.
            let rival = if random.random() {
                edges.choose(random).map(|it| ends(it).tail)
            } else {
                graph.range(directed).choose(random).copied()
            };
            let Some(rival) = rival.filter(|&rival| rival != tail && rival != head) else { continue };
            for (steps, lead) in walker.leads(head, tail, rival, random) {
                let tally = of_steps.entry(steps).or_default();
                if lead > 0.0 { tally.wins += 1.0 } else { tally.losses += 1.0 }
            }
        }
        for (Steps { first, middle, last }, Tally { wins, losses }) in of_steps {
            let found =
                PathType { steps: [Some(first), middle, Some(last)].into_iter().flatten().collect(), pivot: None };
            let reversed = found.reversed(graph);
            let from_head = if symmetric {
                found.min(reversed)
            } else if directed == id.forward() {
                found
            } else {
                reversed
            };
            let tally = tallies.entry(from_head).or_default();
            tally.wins += wins;
            tally.losses += losses;
        }
    }
    let merit = |(path_type, Tally { wins, losses }): (PathType, Tally)| {
        let bonus = if path_type.steps.len() == 2 { SHORT_PATH_BONUS } else { 1.0 };
        (bonus * (wins - losses) / (wins + losses + 4.0).sqrt(), path_type)
    };
    let mut ranked: Vec<(f32, PathType)> =
        tallies.into_iter().map(merit).filter(|(merit, _)| *merit > LEAST_MERIT).collect();
    ranked.sort_by(|(a, first), (b, second)| b.total_cmp(a).then_with(|| first.cmp(second)));
    ranked.into_iter().take(most).map(|(_, path_type)| path_type).collect()
}

struct Walker<'a> {
    neighbours: &'a Neighbours<'a>,
    /// The directed relations, and the entities, that the last steps start with.
    last_relations: Vec<Directed>,
    last_entities: Vec<EntityId>,
    /// For each of those entities. The lists beyond them are empty, and kept for their memory.
    last_steps: Vec<Vec<LastStep>>,
    /// For each entity of the graph, its place among `last_entities`.
    places: Vec<u32>,
}

const NOT_LAST: u32 = u32::MAX;

/// Evenly spaced edges, at most `most` of them, each made to stand for those that are skipped.
fn thinned<'a>(edges: &'a [Neighbour], most: usize, random: &mut Rng) -> impl Iterator<Item = Neighbour> + use<'a> {
    let stride = edges.len().div_ceil(most);
    let first = if stride > 1 { random.random_range(0..stride) } else { 0 };
    edges[first..]
        .iter()
        .step_by(stride)
        .map(move |&edge| Neighbour { strength: edge.strength * stride as f32, ..edge })
}

impl Walker<'_> {
    /// For each type, an estimate of its strength from `head` to `tail`, less that to `rival`. No path passes `tail`.
    fn leads(&mut self, head: EntityId, tail: EntityId, rival: EntityId, random: &mut Rng) -> Vec<(Steps, f32)> {
        let neighbours = self.neighbours;
        self.find_last_steps(head, tail, rival, random);
        let mut leads = Vec::new();
        for bundle in neighbours.bundles(head) {
            // For each middle step, the lead of each last relation. It is empty until a walk arrives.
            let mut by_middle: HashMap<Option<Directed>, Vec<f32>> = HashMap::new();
            let (firsts, of_short_paths) = (neighbours.edges(bundle), by_middle.entry(None).or_default());
            for first in thinned(firsts, LAST_EDGES, random) {
                self.arrive(first.entity, first, of_short_paths);
            }
            for first in thinned(firsts, FIRST_EDGES, random).filter(|first| first.entity != tail) {
                for onward in neighbours.bundles(first.entity) {
                    let by_last = by_middle.entry(Some(onward.directed)).or_default();
                    for second in thinned(neighbours.edges(onward), SECOND_EDGES, random) {
                        self.arrive(
                            first.entity,
                            Neighbour { strength: first.strength * second.strength, ..second },
                            by_last,
                        );
                    }
                }
            }
            for (middle, by_last) in by_middle {
                for (&last, lead) in self.last_relations.iter().zip(by_last).filter(|(_, lead)| *lead != 0.0) {
                    leads.push((Steps { first: bundle.directed, middle, last }, lead));
                }
            }
        }
        leads
    }

    fn find_last_steps(&mut self, head: EntityId, tail: EntityId, rival: EntityId, random: &mut Rng) {
        for (entity, steps) in self.last_entities.drain(..).zip(&mut self.last_steps) {
            self.places[entity.index()] = NOT_LAST;
            steps.clear();
        }
        self.last_relations.clear();
        let neighbours = self.neighbours;
        for (into, sign) in [(tail, 1.0), (rival, -1.0)] {
            for bundle in neighbours.bundles(into) {
                let directed = neighbours.graph.canonical(bundle.directed.inverse());
                let relation = self.last_relations.iter().position(|&it| it == directed).unwrap_or_else(|| {
                    self.last_relations.push(directed);
                    self.last_relations.len() - 1
                });
                for edge in thinned(neighbours.edges(bundle), LAST_EDGES, random) {
                    if edge.entity != head && edge.entity != tail {
                        self.add_last_step(edge.entity, LastStep { relation, strength: sign * edge.strength, into });
                    }
                }
            }
        }
    }

    fn add_last_step(&mut self, from: EntityId, step: LastStep) {
        let place = &mut self.places[from.index()];
        if *place == NOT_LAST {
            *place = self.last_entities.len() as u32;
            self.last_entities.push(from);
            self.last_steps.resize_with(self.last_steps.len().max(self.last_entities.len()), Vec::new);
        }
        self.last_steps[*place as usize].push(step);
    }

    /// Adds to `by_last` the paths that go on from a walk, which came through `via` and has reached `at`.
    #[inline]
    fn arrive(&self, via: EntityId, at: Neighbour, by_last: &mut Vec<f32>) {
        let Some(steps) = self.last_steps.get(self.places[at.entity.index()] as usize) else { return };
        by_last.resize(self.last_relations.len(), 0.0);
        for last in steps.iter().filter(|last| last.into != via) {
            by_last[last.relation] += at.strength * last.strength;
        }
    }
}
