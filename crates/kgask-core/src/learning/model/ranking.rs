//! Where held-out edges rank by the probabilities that `ask` uses.

use kgask_compute::{RankCount, Row};

use super::link::{Link, Position};
use super::truth::Truth;
use crate::Result;
use crate::graph::{EntityId, Split};
use crate::learning::rank::{HeldOut, Ranker};

impl Ranker for Truth<'_> {
    fn rank(
        &self,
        rows: &[HeldOut],
        report: &mut dyn FnMut(usize) -> Result<()>,
    ) -> Result<Vec<Vec<Option<RankCount>>>> {
        // Scanning packs the entities inside the embedding. A copy is scanned, so that this memory is freed afterwards.
        let (embedding, mut ranks) = (self.embedding().clone(), Vec::new());
        for own in rows.chunk_by(|a, b| a.directed == b.directed) {
            let (link, scan) = (self.link(own[0].directed), embedding.kept_scan(self.graph, own[0].directed));
            for some in own.chunks(kgask_compute::Scan::rows_in_a_moment(&scan)) {
                report(some.len())?;
                let rows: Vec<Row> = some.iter().map(|held| link.row(held.row.head, Split::EVERYTHING)).collect();
                let by_thread = scan.fold(
                    &rows,
                    Vec::new,
                    #[inline(always)]
                    |ranks, at, scores| ranks.push(rank_in_row(&link, &some[at], scores)),
                );
                ranks.extend(by_thread.into_iter().flatten());
            }
        }
        Ok(ranks)
    }
}

/// Ranks by the logit of the relative odds, which orders as probabilities do but is never cut off.
#[inline(always)]
fn rank_in_row(link: &Link, held: &HeldOut, scores: &mut [f32]) -> Vec<Option<RankCount>> {
    let Some(head) = link.head_position(held.row.head) else { return vec![None; held.tails.len()] };
    link.turn_into_logits(head, scores);
    let position = |tail: &EntityId| link.tail_position(*tail).map(Position::index);
    let own: Vec<Option<f32>> = held.tails.iter().map(|tail| position(tail).map(|at| scores[at])).collect();
    for at in held.row.up_to(Split::EVERYTHING).iter().filter_map(position) {
        scores[at] = f32::NEG_INFINITY;
    }
    let mut ranks = Vec::with_capacity(own.len());
    for own in own {
        ranks.push(match own {
            Some(own) if own > f32::NEG_INFINITY => Some(RankCount::of(own, scores)),
            _ => None,
        });
    }
    ranks
}
