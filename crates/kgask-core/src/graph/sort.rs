//! Sorting edges in linear time.

use rayon::prelude::*;

use super::Triple;

/// A stable sort by a key that is less than `limit`.
pub(super) fn sort_by_index<T: Copy>(items: &mut [T], limit: usize, key: impl Fn(&T) -> usize) {
    if items.is_sorted_by_key(&key) {
        return;
    }
    if 8 * items.len() < limit {
        return items.sort_by_key(key);
    }
    let mut starts = vec![0_u32; limit];
    items.iter().for_each(|item| starts[key(item)] += 1);
    let mut total = 0;
    starts.iter_mut().for_each(|start| total += std::mem::replace(start, total));
    let unsorted = items.to_vec();
    for item in unsorted {
        let start = &mut starts[key(&item)];
        items[*start as usize] = item;
        *start += 1;
    }
}

/// Sorts by relation, head and tail, and drops duplicates.
pub(super) fn sort_distinct(triples: &mut Vec<Triple>, entities: usize, relations: usize) {
    sort_by_index(triples, relations, |triple| triple.relation.index());
    triples.par_chunk_by_mut(|a, b| a.relation == b.relation).for_each(|triples| {
        sort_by_index(triples, entities, |triple| triple.tail.index());
        sort_by_index(triples, entities, |triple| triple.head.index());
    });
    triples.dedup();
}
