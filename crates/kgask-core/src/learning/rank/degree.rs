//! The baseline that a link predictor has to beat: the candidate with the most edges comes first.

use kgask_compute::RankCount;

use super::{HeldOut, Ranker};
use crate::Result;
use crate::graph::{Directed, EntityId, Graph, Split};

/// Ranks candidates by their training edges of the relation, and then by all their training edges.
pub(super) struct ByDegree<'a>(pub &'a Graph);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Degrees {
    in_relation: usize,
    in_all: usize,
}

impl ByDegree<'_> {
    /// For each entity of the range, in its order.
    fn degrees(&self, directed: Directed) -> Vec<Degrees> {
        let (graph, mut row_of) = (self.0, self.0.row_finder(directed.inverse()));
        let of_tail = |&tail: &EntityId| Degrees {
            in_relation: row_of(tail).map_or(0, |row| row.up_to(Split::Train).len()),
            in_all: graph.degree(tail, Split::Train),
        };
        graph.range(directed).iter().map(of_tail).collect()
    }
}

/// How many of the ascending `others` are greater than `own`, and how many are equal.
fn compare(own: Degrees, others: &[Degrees]) -> RankCount {
    let (below, up_to) = (others.partition_point(|&it| it < own), others.partition_point(|&it| it <= own));
    RankCount { ahead: (others.len() - up_to) as u32, tied: (up_to - below) as u32 }
}

impl Ranker for ByDegree<'_> {
    fn rank(&self, rows: &[HeldOut], _: &mut dyn FnMut(usize) -> Result<()>) -> Result<Vec<Vec<Option<RankCount>>>> {
        let (graph, mut ranks) = (self.0, Vec::new());
        for own in rows.chunk_by(|a, b| a.directed == b.directed) {
            let (range, degrees) = (graph.range(own[0].directed), self.degrees(own[0].directed));
            let degrees_of = |tail: &EntityId| range.binary_search(tail).ok().map(|place| degrees[place]);
            let mut all = degrees.clone();
            all.sort_unstable();
            for HeldOut { directed, row, tails } in own {
                let excluded = graph.excluded(*directed, row.head);
                let known = row.up_to(Split::EVERYTHING).iter().filter(|&&tail| Some(tail) != excluded);
                let mut filtered: Vec<Degrees> = known.chain(&excluded).filter_map(degrees_of).collect();
                filtered.sort_unstable();
                let rank = |tail: &EntityId| {
                    let own = degrees_of(tail).filter(|_| Some(*tail) != excluded)?;
                    let (all, filtered) = (compare(own, &all), compare(own, &filtered));
                    Some(RankCount {
                        ahead: all.ahead.saturating_sub(filtered.ahead),
                        tied: all.tied.saturating_sub(filtered.tied),
                    })
                };
                ranks.push(tails.iter().map(rank).collect());
            }
        }
        Ok(ranks)
    }
}
