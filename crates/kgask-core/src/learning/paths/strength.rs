//! The summed strength of one path type for many pairs at once.
//!
//! From each source, strengths are pushed along all steps but the last, into a table. Each of the source's targets then
//! pulls from the table along the last step. Either end of the pairs can be the source, and the cheaper one is.

use rayon::prelude::*;

use super::PathType;
use super::neighbours::{Along, Neighbour, Neighbours};
use crate::graph::{Directed, EntityId, Pair};

/// How many sources and targets a cost is estimated from.
const SAMPLED_FOR_COST: usize = 256;
/// Finding an entity's neighbours costs as much as following this many edges.
const LOOKUP_COST: usize = 16;
const PAIRS_PER_TASK: usize = 16_000;

/// Pairs of entities, grouped by their heads and by their tails.
pub(crate) struct PairSet {
    pub(super) by_head: Vec<Ends>,
    pub(super) by_tail: Vec<Ends>,
}

/// A pair as seen from one of its entities.
#[derive(Clone, Copy)]
pub(super) struct Ends {
    pub source: EntityId,
    pub target: EntityId,
    /// Its place among the pairs as they were given.
    place: u32,
}

impl PairSet {
    pub fn new(pairs: &[Pair]) -> Self {
        let sorted = |ends: fn(&Pair) -> [EntityId; 2]| {
            let seen = |(pair, place)| {
                let [source, target] = ends(pair);
                Ends { source, target, place }
            };
            let mut all: Vec<Ends> = pairs.iter().zip(0..).map(seen).collect();
            all.par_sort_unstable_by_key(|ends| u64::from(ends.source.0) << 32 | u64::from(ends.place));
            all
        };
        Self { by_head: sorted(|pair| [pair.head, pair.tail]), by_tail: sorted(|pair| [pair.tail, pair.head]) }
    }

    pub fn len(&self) -> usize {
        self.by_head.len()
    }
}

/// Calls `measure` with the pairs of each source, to add a number for each to a list. It gets a table to work in, which
/// it must leave as it found it.
pub(super) fn by_source<T>(
    pairs: &[Ends],
    new_table: impl Fn() -> T + Sync,
    measure: impl Fn(&mut T, &[Ends], &mut Vec<f32>) + Sync,
) -> Vec<f32> {
    let groups: Vec<&[Ends]> = pairs.chunk_by(|a, b| a.source == b.source).collect();
    // Each task clears a table of its own, so few pairs make few tasks.
    let tasks = pairs.len().div_ceil(PAIRS_PER_TASK).clamp(1, 8 * rayon::current_num_threads());
    let per_task = groups.len().div_ceil(tasks).max(1);
    let of_groups = |groups: &[&[Ends]]| {
        let (mut table, mut numbers) = (new_table(), Vec::new());
        for group in groups {
            measure(&mut table, group, &mut numbers);
        }
        numbers
    };
    groups.par_chunks(per_task).map(of_groups).collect::<Vec<_>>().concat()
}

/// One path type for a set of pairs, from one of their ends.
struct Walk<'a> {
    neighbours: &'a Neighbours<'a>,
    pairs: &'a [Ends],
    first: Directed,
    middle: Option<Directed>,
    /// From a target back along the last step.
    back: Directed,
}

impl Neighbours<'_> {
    /// For each pair, the sum of the strengths of its paths of this type. A loop has none.
    pub fn strengths(&self, path_type: &PathType, symmetric: bool, pairs: &PairSet) -> Vec<f32> {
        let mut sums = vec![0.0; pairs.len()];
        for reading in path_type.readings(self.graph, symmetric) {
            let (walk, _) = self.cheaper_walk(&reading, pairs);
            let strengths = match reading.pivot {
                None => walk.strengths(),
                Some(_) => self.confidences(&reading.toward_pivot(self.graph, pairs).0, walk.pairs),
            };
            for (ends, strength) in walk.pairs.iter().zip(strengths) {
                sums[ends.place as usize] = path_type.join(sums[ends.place as usize], strength);
            }
        }
        sums
    }

    /// About how many edges [`Neighbours::strengths`] follows.
    pub(super) fn cost(&self, path_type: &PathType, symmetric: bool, pairs: &PairSet) -> usize {
        path_type.readings(self.graph, symmetric).iter().map(|reading| self.cheaper_walk(reading, pairs).1).sum()
    }

    /// With its cost. A rule can be walked from one end only.
    fn cheaper_walk<'a>(&'a self, path_type: &PathType, pairs: &'a PairSet) -> (Walk<'a>, usize) {
        let walk = |PathType { steps, .. }: &PathType, pairs: &'a [Ends]| {
            let (middle, back) =
                (steps.get(2).map(|_| steps[1]), self.graph.canonical(steps[steps.len() - 1].inverse()));
            Walk { neighbours: self, pairs, first: steps[0], middle, back }
        };
        if path_type.pivot.is_some() {
            let (oriented, pairs) = path_type.toward_pivot(self.graph, pairs);
            let only = walk(&oriented, pairs);
            let cost = only.cost();
            return (only, cost);
        }
        let (forward, backward) =
            (walk(path_type, &pairs.by_head), walk(&path_type.reversed(self.graph), &pairs.by_tail));
        let (forward_cost, backward_cost) = (forward.cost(), backward.cost());
        if forward_cost <= backward_cost { (forward, forward_cost) } else { (backward, backward_cost) }
    }
}

impl Walk<'_> {
    fn cost(&self) -> usize {
        let (stride, mut cost) = (self.pairs.len().div_ceil(SAMPLED_FOR_COST).max(1), 0.0);
        for ends in self.pairs.iter().step_by(stride) {
            let firsts = self.neighbours.of(ends.source, self.first);
            if firsts.is_empty() {
                continue;
            }
            let some = firsts.iter().step_by(firsts.len().div_ceil(SAMPLED_FOR_COST / 8));
            let onward = |it: &Neighbour| {
                self.middle.map_or(1, |middle| LOOKUP_COST + self.neighbours.of(it.entity, middle).len())
            };
            let push = some.clone().map(onward).sum::<usize>() as f64 / some.len() as f64 * firsts.len() as f64;
            // The strengths that spread from a source are computed once for all pairs that start there.
            let sharing = self.pairs.partition_point(|it| it.source <= ends.source)
                - self.pairs.partition_point(|it| it.source < ends.source);
            cost +=
                2.0 * push / sharing as f64 + (LOOKUP_COST + self.neighbours.of(ends.target, self.back).len()) as f64;
        }
        (cost * stride as f64) as usize
    }

    /// In the order of the walk's pairs.
    fn strengths(&self) -> Vec<f32> {
        let along = |directed: Directed| self.neighbours.along(directed);
        let steps = Steps { first: along(self.first), middle: self.middle.map(along), back: along(self.back) };
        let new_tables = || [(); 2].map(|()| vec![0.0; self.neighbours.graph.entity_count()]);
        by_source(self.pairs, new_tables, |[near, far], group, strengths| {
            steps.of_one_source(group, near, far, strengths)
        })
    }
}

/// The edges that a [`Walk`] follows.
struct Steps<'a> {
    first: Along<'a>,
    middle: Option<Along<'a>>,
    back: Along<'a>,
}

impl Steps<'_> {
    /// `near` and `far` are tables for the entities one and two steps from the source. They are all 0 before and after.
    fn of_one_source(&self, group: &[Ends], near: &mut [f32], far: &mut [f32], strengths: &mut Vec<f32>) {
        let source = group[0].source;
        let firsts = self.first.of(source);
        if firsts.is_empty() {
            return strengths.resize(strengths.len() + group.len(), 0.0);
        }
        let onward = |first: &Neighbour| self.middle.as_ref().map_or(&[][..], |middle| middle.of(first.entity));
        let mut pushed = 0;
        for first in firsts {
            near[first.entity.index()] = first.strength;
            let seconds = onward(first);
            pushed += seconds.len();
            for second in seconds {
                far[second.entity.index()] += first.strength * second.strength;
            }
        }
        far[source.index()] = 0.0;

        for &Ends { target, .. } in group {
            let lasts = self.back.of(target);
            strengths.push(match &self.middle {
                _ if target == source => 0.0,
                None => pull(lasts, near),
                Some(_) if near[target.index()] == 0.0 => pull(lasts, far),
                Some(middle) => pull_around(lasts, far, near[target.index()], middle.of(target)),
            });
        }

        let wipes_all = 8 * pushed > far.len();
        if wipes_all {
            far.fill(0.0);
        }
        for first in firsts {
            near[first.entity.index()] = 0.0;
            if !wipes_all {
                for second in onward(first) {
                    far[second.entity.index()] = 0.0;
                }
            }
        }
    }
}

#[inline]
fn pull(lasts: &[Neighbour], table: &[f32]) -> f32 {
    // Four sums, so that each addition need not wait for the last.
    let (fours, rest) = lasts.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for four in fours {
        for (sum, last) in sums.iter_mut().zip(four) {
            *sum += table[last.entity.index()] * last.strength;
        }
    }
    rest.iter().fold(sums.iter().sum(), |sum, last| sum + table[last.entity.index()] * last.strength)
}

/// The same for a target that is itself one step from the source, with this strength. The table then holds walks through
/// the target and on to its `seconds`, which are no paths.
fn pull_around(lasts: &[Neighbour], far: &[f32], to_target: f32, seconds: &[Neighbour]) -> f32 {
    let (mut seconds, mut sum) = (seconds.iter().peekable(), 0.0);
    for last in lasts {
        while seconds.next_if(|second| second.entity < last.entity).is_some() {}
        let through_target =
            seconds.next_if(|second| second.entity == last.entity).map_or(0.0, |it| to_target * it.strength);
        sum += (far[last.entity.index()] - through_target).max(0.0) * last.strength;
    }
    sum
}
