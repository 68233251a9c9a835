//! The paths of one type between two entities, one by one, to show them.

use hashbrown::HashMap;

use super::{PathType, edge_strength};
use crate::graph::{Directed, EntityId, Graph, Split, Triple};

/// Known edges that lead from one entity to another.
#[derive(Clone, Debug)]
pub(crate) struct Path {
    /// One more than there are steps.
    pub entities: Vec<EntityId>,
    pub steps: Vec<Directed>,
    pub strength: f32,
}

impl Path {
    /// Its edges, each as it is stored.
    pub fn edges(&self) -> impl Iterator<Item = Triple> {
        self.steps.iter().zip(self.entities.windows(2)).map(|(step, ends)| step.triple(ends[0], ends[1]))
    }

    fn reversed(mut self, path_type: &PathType) -> Self {
        self.entities.reverse();
        Self { steps: path_type.steps.clone(), ..self }
    }
}

/// All paths of one type between two entities.
#[derive(Default)]
pub(crate) struct Paths {
    pub count: usize,
    /// The sum of their strengths.
    pub strength: f64,
    /// The strongest few, which are those that avoid hubs.
    pub strongest: Vec<Path>,
    /// The edges that were followed to find them.
    pub work: usize,
}

impl Paths {
    fn add(&mut self, entities: &[EntityId], strength: f32, keep: usize, steps: &[Directed]) {
        self.count += 1;
        self.strength += f64::from(strength);
        if self.strongest.len() < keep || self.strongest.last().is_some_and(|last| strength > last.strength) {
            let at = self.strongest.partition_point(|other| other.strength >= strength);
            self.strongest.insert(at, Path { entities: entities.into(), steps: steps.into(), strength });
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
            let reversed = reading.reversed(graph);
            let mut found;
            if edges.cost(&reading, head) <= edges.cost(&reversed, tail) {
                found = edges.walk(&reading, head, tail, keep);
            } else {
                found = edges.walk(&reversed, tail, head, keep);
                found.strongest = found.strongest.into_iter().map(|path| path.reversed(&reading)).collect();
            }
            (all.count, all.strength, all.work) =
                (all.count + found.count, all.strength + found.strength, all.work + found.work);
            all.strongest.extend(found.strongest);
        }
        all.strongest.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        all.strongest.truncate(keep);
        all
    }
}

impl<'a> Edges<'a> {
    fn tails(self, directed: Directed, head: EntityId) -> &'a [EntityId] {
        self.graph.tails(directed, head, self.learned)
    }

    /// About how many edges a walk from `start` follows.
    fn cost(self, PathType { steps }: &PathType, start: EntityId) -> usize {
        const SAMPLED: usize = 8;
        const LOOKUP: usize = 20;
        let firsts = self.tails(steps[0], start);
        if steps.len() == 2 || firsts.is_empty() {
            return firsts.len();
        }
        let some = firsts.iter().step_by(firsts.len().div_ceil(SAMPLED));
        some.clone().map(|&first| LOOKUP + self.tails(steps[1], first).len()).sum::<usize>() * firsts.len() / some.len()
    }

    fn walk(self, PathType { steps }: &PathType, start: EntityId, end: EntityId, keep: usize) -> Paths {
        let (last, mut paths) = (steps[steps.len() - 1], Paths::default());
        let (firsts, lasts) = (self.tails(steps[0], start), self.tails(last.inverse(), end));
        if firsts.is_empty() || lasts.is_empty() {
            return paths;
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

        paths.work = firsts.len() + lasts.len();
        for &first in firsts.iter().filter(|&&first| first != start && first != end) {
            if steps.len() == 2 {
                if is_last(first) {
                    paths.add(&[start, first, end], edge_strength(firsts.len(), 1) * through(first), keep, steps);
                }
                continue;
            }
            let seconds = self.tails(steps[1], first);
            paths.work += seconds.len();
            let mut so_far = None;
            for &second in seconds.iter().filter(|&&second| is_last(second) && second != first) {
                let so_far = *so_far.get_or_insert_with(|| {
                    edge_strength(firsts.len(), self.tails(steps[0].inverse(), first).len())
                        * edge_strength(seconds.len(), 1)
                });
                paths.add(&[start, first, second, end], so_far * through(second), keep, steps);
            }
        }
        paths
    }
}
