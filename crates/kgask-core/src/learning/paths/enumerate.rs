//! The paths of one type between two entities, one by one, to show them.

use hashbrown::HashMap;

use super::rule::confidence;
use super::{PathType, Pivot, edge_strength};
use crate::graph::{Directed, EntityId, Graph, Split, Triple};

/// Finding a row, or handling a path, costs as much as following this many edges.
const LOOKUP: usize = 20;

/// Known edges that lead from one entity to another.
#[derive(Clone, Debug)]
pub(crate) struct Path {
    /// One more than there are steps.
    pub entities: Vec<EntityId>,
    pub path_type: PathType,
    pub strength: f32,
}

impl Path {
    /// The pivot, if it is a path of a rule.
    pub fn pivot(&self) -> Option<EntityId> {
        self.path_type.pivot.map(|pivot| self.entities[pivot.place()])
    }

    /// Its edges, each as it is stored.
    pub fn edges(&self) -> impl Iterator<Item = Triple> {
        self.path_type.steps.iter().zip(self.entities.windows(2)).map(|(step, ends)| step.triple(ends[0], ends[1]))
    }
}

/// All paths of one type between two entities. For a rule, those through its best pivot.
#[derive(Default)]
pub(crate) struct Paths {
    pub count: usize,
    /// For a rule, how many peers that pivot has.
    pub peers: Option<usize>,
    /// The sum of their strengths, or the confidence of the rule.
    pub strength: f64,
    /// The strongest few, which are those that avoid hubs.
    pub strongest: Vec<Path>,
    /// The work of finding them, in edges followed.
    pub work: usize,
}

impl Paths {
    fn add(&mut self, entities: &[EntityId], strength: f32, keep: usize, path_type: &PathType) {
        self.count += 1;
        self.strength += f64::from(strength);
        if self.strongest.len() < keep || self.strongest.last().is_some_and(|last| strength > last.strength) {
            let at = self.strongest.partition_point(|other| other.strength >= strength);
            self.strongest.insert(at, Path { entities: entities.into(), path_type: path_type.clone(), strength });
            self.strongest.truncate(keep);
        }
    }
}

/// The graph's edges of the splits up to `learned`.
#[derive(Clone, Copy)]
struct Edges<'a> {
    graph: &'a Graph,
    learned: Split,
}

impl PathType {
    /// The paths from `head` to `tail` over the splits up to `learned`, keeping the `keep` strongest.
    pub fn paths(
        &self,
        graph: &Graph,
        learned: Split,
        symmetric: bool,
        [head, tail]: [EntityId; 2],
        keep: usize,
    ) -> Paths {
        let (edges, mut all) = (Edges { graph, learned }, Paths::default());
        for reading in self.readings(graph, symmetric).into_iter().filter(|_| head != tail) {
            match reading.pivot {
                None => {
                    let add = |entities: &[EntityId], strength: f32| all.add(entities, strength, keep, &reading);
                    let work = edges.visit(&reading, [head, tail], add);
                    all.work += work;
                }
                Some(pivot) => {
                    let found = edges.through_best_pivot(&reading, pivot, [head, tail], keep);
                    let work = all.work + found.work;
                    all = Paths { work, ..if found.strength > all.strength { found } else { all } };
                }
            }
        }
        all
    }
}

impl<'a> Edges<'a> {
    fn tails(self, directed: Directed, head: EntityId) -> &'a [EntityId] {
        self.graph.tails(directed, head, self.learned)
    }

    /// About how many edges a walk from `start` follows.
    fn cost(self, PathType { steps, .. }: &PathType, start: EntityId) -> usize {
        const SAMPLED: usize = 8;
        let firsts = self.tails(steps[0], start);
        if steps.len() == 2 || firsts.is_empty() {
            return firsts.len();
        }
        let some = firsts.iter().step_by(firsts.len().div_ceil(SAMPLED));
        some.clone().map(|&first| LOOKUP + self.tails(steps[1], first).len()).sum::<usize>() * firsts.len() / some.len()
    }

    fn through_best_pivot(self, rule: &PathType, pivot: Pivot, ends: [EntityId; 2], keep: usize) -> Paths {
        let (place, to_peers) =
            (pivot.place(), if pivot == Pivot::AfterHead { rule.steps[1] } else { rule.steps[1].inverse() });
        let mut all: Vec<([EntityId; 4], f32)> = Vec::new();
        let work = self.visit(rule, ends, |path, strength| all.push(([path[0], path[1], path[2], path[3]], strength)));
        all.sort_by_key(|(path, _)| path[place]);
        let mut best = Paths::default();
        for through in all.chunk_by(|(a, _), (b, _)| a[place] == b[place]) {
            let peers = self.tails(to_peers, through[0].0[place]).len() - 1;
            let strength = f64::from(confidence(through.len(), peers));
            if strength > best.strength {
                best = Paths { peers: Some(peers), ..Paths::default() };
                for (path, own) in through {
                    best.add(path, *own, keep, rule);
                }
                best.strength = strength;
            }
        }
        Paths { work, ..best }
    }

    /// Calls `visit` with the entities and the strength of each path from the head to the tail. It walks from the cheaper
    /// end, and returns how many edges it followed.
    fn visit(
        self,
        path_type: &PathType,
        [head, tail]: [EntityId; 2],
        mut visit: impl FnMut(&[EntityId], f32),
    ) -> usize {
        let reversed = path_type.reversed(self.graph);
        if self.cost(path_type, head) <= self.cost(&reversed, tail) {
            return self.walk(path_type, head, tail, |entities, strength| visit(entities, strength));
        }
        self.walk(&reversed, tail, head, |entities, strength| {
            entities.reverse();
            visit(entities, strength);
        })
    }

    fn walk(
        self,
        PathType { steps, .. }: &PathType,
        start: EntityId,
        end: EntityId,
        mut visit: impl FnMut(&mut [EntityId], f32),
    ) -> usize {
        let last = steps[steps.len() - 1];
        let (firsts, lasts) = (self.tails(steps[0], start), self.tails(last.inverse(), end));
        if firsts.is_empty() || lasts.is_empty() {
            return 0;
        }
        // A bit for each entity that could come just before the end.
        let mut is_last = vec![0_u64; self.graph.entity_count().div_ceil(64)];
        for entity in lasts.iter().filter(|&&entity| entity != start && entity != end) {
            is_last[entity.index() / 64] |= 1 << (entity.0 % 64);
        }
        let is_last = |entity: EntityId| is_last[entity.index() / 64] >> (entity.0 % 64) & 1 == 1;
        // The strength of the edges that enter and leave such an entity, but for the far end of the first.
        let mut through_last: HashMap<EntityId, f32> = HashMap::new();
        let entering = steps[steps.len() - 2];
        let mut through = |entity: EntityId| {
            *through_last.entry(entity).or_insert_with(|| {
                edge_strength(1, self.tails(entering.inverse(), entity).len())
                    * edge_strength(self.tails(last, entity).len(), lasts.len())
            })
        };

        let mut work = LOOKUP * (firsts.len() + lasts.len());
        for &first in firsts.iter().filter(|&&first| first != start && first != end) {
            if steps.len() == 2 {
                if is_last(first) {
                    visit(&mut [start, first, end], edge_strength(firsts.len(), 1) * through(first));
                }
                continue;
            }
            let seconds = self.tails(steps[1], first);
            work += seconds.len();
            let mut so_far = None;
            for &second in seconds.iter().filter(|&&second| is_last(second) && second != first) {
                let so_far = *so_far.get_or_insert_with(|| {
                    edge_strength(firsts.len(), self.tails(steps[0].inverse(), first).len())
                        * edge_strength(seconds.len(), 1)
                });
                work += LOOKUP;
                visit(&mut [start, first, second, end], so_far * through(second));
            }
        }
        work
    }
}
