//! Gathering the best pairs of a relation's rows, with a hard limit on how many are kept.

use std::ops::Range;

use kgask_compute::Leaders;

use crate::graph::{Directed, EntityId};

/// Which pairs of one relation are kept, besides the best of each row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    /// Pairs with a greater logit are kept.
    pub threshold: f32,
    /// The threshold is estimated from a sample. Where logits hardly differ, a small error in it admits most of the
    /// relation, so it is raised until no more than this many entries lie above it. A pair is an entry in the row of each end.
    pub most_entries: usize,
}

/// One scanned row.
pub(super) struct CollectedRow {
    pub directed: Directed,
    pub head: EntityId,
    pub leaders: Leaders,
}

/// Rows, with their entries end to end. Small arrays of their own would lie among the large buffers of the scan that made
/// them, and keep the allocator from using that memory again.
#[derive(Default)]
struct PackedRows {
    rows: Vec<PackedRow>,
    positions: Vec<u32>,
    bounds: Vec<f32>,
}

struct PackedRow {
    directed: Directed,
    head: EntityId,
    entries: Range<usize>,
    rest: f32,
}

impl PackedRows {
    fn push(&mut self, CollectedRow { directed, head, leaders }: CollectedRow) {
        let first = self.positions.len();
        self.positions.extend(leaders.positions);
        self.bounds.extend(leaders.bounds);
        self.rows.push(PackedRow { directed, head, entries: first..self.positions.len(), rest: leaders.rest });
    }

    fn unpack(self) -> impl Iterator<Item = CollectedRow> {
        let Self { rows, positions, bounds } = self;
        rows.into_iter().map(move |PackedRow { directed, head, entries, rest }| {
            let (positions, bounds) = (positions[entries.clone()].to_vec(), bounds[entries].to_vec());
            CollectedRow { directed, head, leaders: Leaders { positions, bounds, rest } }
        })
    }
}

/// The rows of one relation.
pub(super) struct Collector {
    cut: Cut,
    /// How many entries each row keeps in any case.
    least_per_row: usize,
    kept: PackedRows,
    /// How many of their entries lie above the threshold.
    above: usize,
}

impl Collector {
    pub fn new(cut: Cut, least_per_row: usize) -> Self {
        Self { cut, least_per_row, kept: PackedRows::default(), above: 0 }
    }

    /// It never falls, so the next rows need list nothing below it.
    pub fn threshold(&self) -> f32 {
        self.cut.threshold
    }

    pub fn add(&mut self, mut row: CollectedRow) {
        // The threshold may have risen since the row was scanned.
        row.leaders.narrow(self.least_per_row, self.cut.threshold);
        self.above += row.leaders.bounds.iter().filter(|&&bound| bound > self.cut.threshold).count();
        self.kept.push(row);
        // Pruning visits every row and entry, so it waits until it has about as many to drop.
        let excess = self.above.saturating_sub(self.cut.most_entries);
        if excess > self.cut.most_entries / 2 + self.kept.rows.len() {
            self.prune();
        }
    }

    /// Brings the rows within the limit. They stay in the order in which they were added.
    pub fn finish(&mut self) -> impl Iterator<Item = CollectedRow> + use<> {
        self.prune();
        std::mem::take(&mut self.kept).unpack()
    }

    fn prune(&mut self) {
        if self.above <= self.cut.most_entries {
            return;
        }
        self.raise_threshold();
        for mut row in std::mem::take(&mut self.kept).unpack() {
            row.leaders.narrow(self.least_per_row, self.cut.threshold);
            self.kept.push(row);
        }
    }

    fn raise_threshold(&mut self) {
        let mut bounds = self.kept.bounds.clone();
        let (higher, &mut threshold, _) = bounds.select_nth_unstable_by(self.cut.most_entries, |a, b| b.total_cmp(a));
        self.above = higher.iter().filter(|&&bound| bound > threshold).count();
        self.cut.threshold = threshold;
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::base::random::Rng;
    use crate::graph::RelationId;

    #[test]
    fn it_keeps_the_highest_entries_and_bounds_what_it_drops() {
        const LEAST: usize = 2;
        for seed in 0..200 {
            let mut random = Rng::seed_from_u64(seed);
            let (most_entries, distinct_values) = (random.random_range(0..300), random.random_range(1..500));
            let mut value = || random.random_range(0..distinct_values) as f32;
            let whole_rows: Vec<Vec<f32>> = (0..40).map(|_| (0..20).map(|_| value()).collect()).collect();

            let mut collector = Collector::new(Cut { threshold: -1.0, most_entries }, LEAST);
            for (head, bounds) in (0..).map(EntityId).zip(&whole_rows) {
                let leaders = Leaders { positions: (0..20).collect(), bounds: bounds.clone(), rest: f32::MIN };
                collector.add(CollectedRow { directed: RelationId(0).forward(), head, leaders });
            }
            let rows: Vec<CollectedRow> = collector.finish().collect();

            let mut all = whole_rows.concat();
            all.sort_by(|a, b| b.total_cmp(a));
            assert_eq!(collector.threshold(), all[most_entries]);
            for (CollectedRow { leaders, .. }, whole) in rows.iter().zip(&whole_rows) {
                let above = whole.iter().filter(|&&bound| bound > collector.threshold()).count();
                assert!(leaders.positions.len() == above.max(LEAST) && leaders.positions.is_sorted());
                let dropped = (0..20).filter(|at| !leaders.positions.contains(at)).map(|at| whole[at as usize]);
                assert_eq!(leaders.rest, dropped.fold(f32::MIN, f32::max));
                for (&at, &bound) in leaders.positions.iter().zip(&leaders.bounds) {
                    assert!(whole[at as usize] == bound && bound >= leaders.rest);
                }
            }
        }
    }
}
