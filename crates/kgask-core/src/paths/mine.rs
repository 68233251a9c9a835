//! Finding the path types that tend to join a relation's heads to their true tails, more than to other tails.

use hashbrown::HashMap;
use rand::Rng as _;
use rand::seq::IndexedRandom;

use super::PathType;
use super::neighbours::{Neighbour, Neighbours};
use crate::control::Rng;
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
    directed: Directed,
    strength: f32,
    into: EntityId,
}

/// Up to `most` types for the relation, the most promising first.
pub(super) fn mine(neighbours: &Neighbours, id: RelationId, most: usize, random: &mut Rng) -> Vec<PathType> {
    let (graph, symmetric) = (neighbours.graph, neighbours.graph.relation(id).symmetric);
    let edges: Vec<Pair> = graph.pairs(id, Split::Train).filter(|pair| pair.head != pair.tail).collect();
    let mut walker = Walker { neighbours, last_steps: HashMap::new(), is_last: vec![false; graph.entity_count()] };
    let count = (EDGES_IN_ALL / graph.relations().len()).clamp(FEWEST_EDGES, MOST_EDGES);
    let mut tallies: HashMap<PathType, Tally> = HashMap::new();
    for directed in [id.forward(), id.backward()] {
        let ends = |pair: &Pair| directed.pair(pair.head, pair.tail);
        let sampled: Vec<Pair> = edges.choose_multiple(random, count).map(ends).collect();
        for Pair { head, tail } in sampled {
            // Half of the rivals have as many edges as true tails do.
            let rival = if random.random() {
                edges.choose(random).map(|it| ends(it).tail)
            } else {
                graph.range(directed).choose(random).copied()
            };
            let Some(rival) = rival.filter(|&rival| rival != tail && rival != head) else { continue };
            for (Steps { first, middle, last }, lead) in walker.leads(head, tail, rival, random) {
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
                if lead > 0.0 { tally.wins += 1.0 } else { tally.losses += 1.0 }
            }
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
    last_steps: HashMap<EntityId, Vec<LastStep>>,
    /// For each entity, whether it has last steps. Most have none, and this is quicker to ask.
    is_last: Vec<bool>,
}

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
    fn leads(&mut self, head: EntityId, tail: EntityId, rival: EntityId, random: &mut Rng) -> HashMap<Steps, f32> {
        let neighbours = self.neighbours;
        for (into, sign) in [(tail, 1.0), (rival, -1.0)] {
            for bundle in neighbours.bundles(into) {
                let directed = neighbours.graph.canonical(bundle.directed.inverse());
                for edge in thinned(neighbours.edges(bundle), LAST_EDGES, random)
                    .filter(|it| it.entity != head && it.entity != tail)
                {
                    self.is_last[edge.entity.index()] = true;
                    self.last_steps.entry(edge.entity).or_default().push(LastStep {
                        directed,
                        strength: sign * edge.strength,
                        into,
                    });
                }
            }
        }

        let mut leads = HashMap::new();
        let mut arrive = |first: Directed, middle: Option<Directed>, via: EntityId, at: EntityId, strength: f32| {
            if self.is_last[at.index()] {
                for last in self.last_steps[&at].iter().filter(|last| last.into != via) {
                    *leads.entry(Steps { first, middle, last: last.directed }).or_insert(0.0) +=
                        strength * last.strength;
                }
            }
        };
        for bundle in neighbours.bundles(head) {
            let firsts = neighbours.edges(bundle);
            for first in thinned(firsts, LAST_EDGES, random) {
                arrive(bundle.directed, None, first.entity, first.entity, first.strength);
            }
            for first in thinned(firsts, FIRST_EDGES, random).filter(|first| first.entity != tail) {
                for onward in neighbours.bundles(first.entity) {
                    for second in thinned(neighbours.edges(onward), SECOND_EDGES, random) {
                        arrive(
                            bundle.directed,
                            Some(onward.directed),
                            first.entity,
                            second.entity,
                            first.strength * second.strength,
                        );
                    }
                }
            }
        }

        for (entity, _) in self.last_steps.drain() {
            self.is_last[entity.index()] = false;
        }
        leads.retain(|_, lead| *lead != 0.0);
        leads
    }
}
