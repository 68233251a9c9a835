//! The stored predictions from each entity, and a bound on all its others.
//!
//! Most queries' best answers rest on stored predictions only, and then need no score computed at all.

use rayon::prelude::*;

use super::shortlist::{ScannedRow, Shortlist};
use crate::base::error::ModelFault;
use crate::graph::{Array, Directed, Edited, EntityId, Graph, Lists, RelationId, Renumbering, ascending};
use crate::learning::store::{Stored, Tensor, require};

/// Odds are kept within this factor of 1, so that their products with a rate stay finite and above 0.
const GREATEST_LOGIT: f32 = 60.0;

/// Each pair is stored from both its ends. A symmetric relation has rows for its forward direction only.
pub(super) struct Index {
    /// For each directed relation, the ascending heads that have a row.
    heads: Lists<EntityId>,
    /// For each row, a bound on the relative odds of the pairs that it does not list. Infinite if it was not scanned.
    rests: Array<f32>,
    /// For each row, its tails, the likeliest first.
    tails: Lists<EntityId>,
    /// The relative odds of each of those.
    odds: Array<f32>,
}

/// The stored predictions from one head, the likeliest first.
#[derive(Clone, Copy, Default)]
pub(super) struct IndexRow<'a> {
    pub tails: &'a [EntityId],
    pub odds: &'a [f32],
}

pub(super) fn odds_of(logit: f32) -> f32 {
    logit.clamp(-GREATEST_LOGIT, GREATEST_LOGIT).exp()
}

impl Index {
    /// `directed` must be the direction that the graph stores. If all its possible heads have a row, the head's is at
    /// its `position` among those.
    #[inline]
    pub fn row(&self, directed: Directed, head: EntityId, position: usize) -> IndexRow<'_> {
        let heads = self.heads.get(directed.index());
        let found = if heads.get(position) == Some(&head) { Ok(position) } else { heads.binary_search(&head) };
        let Ok(at) = found else { return IndexRow::default() };
        let row = self.heads.starts[directed.index()] as usize + at;
        let span = self.tails.span(row..row + 1);
        IndexRow { tails: &self.tails.items[span.clone()], odds: &self.odds[span] }
    }

    /// The ascending heads that have a row, each with the bound on what its row does not list.
    pub fn rests(&self, directed: Directed) -> impl Iterator<Item = (EntityId, f32)> {
        let rows = self.heads.span(directed.index()..directed.index() + 1);
        self.heads.get(directed.index()).iter().copied().zip(self.rests[rows].iter().copied())
    }

    /// How many tails the rows of a relation list.
    pub fn entries(&self, id: RelationId) -> usize {
        self.tails.span(self.heads.span(id.forward().index()..id.backward().index() + 1)).len()
    }

    pub fn tensors(&self) -> Vec<Tensor<'_>> {
        let mut tensors =
            vec![Tensor::flat("index.rests", "F32", &self.rests), Tensor::flat("index.odds", "F32", &self.odds)];
        tensors.extend(Tensor::lists("index.heads", "U32", &self.heads));
        tensors.extend(Tensor::lists("index.tails", "U32", &self.tails));
        tensors
    }

    pub fn read(stored: &Stored, graph: &Graph) -> Result<Self, ModelFault> {
        let heads = stored.entity_lists("index.heads", 2 * graph.relations().len(), graph.entity_count())?;
        let tails = stored.entity_lists("index.tails", heads.items.len(), graph.entity_count())?;
        let (rests, odds) =
            (stored.array("index.rests", heads.items.len())?, stored.array("index.odds", tails.items.len())?);
        Self { heads, rests, tails, odds }.checked()
    }

    /// Format 1 has a row for every possible head of a relation, or for none. It lists all pairs above a ceiling, with
    /// their probabilities, and bounds the logits of the whole row.
    pub fn read_format_1(stored: &Stored, graph: &Graph) -> Result<Self, ModelFault> {
        let bounds: Lists<f32> = stored.lists("index.bounds", 2 * graph.relations().len())?;
        let tails = stored.entity_lists("index.tails", bounds.items.len(), graph.entity_count())?;
        let ceilings: Array<f32> = stored.array("index.ceilings", graph.relations().len())?;
        let probabilities: Array<f32> = stored.array("index.probabilities", tails.items.len())?;
        let odds = |probability: &f32| probability / (1.0 - probability);
        let (mut heads, mut rests) = (Vec::new(), Vec::new());
        for directed in graph.relations().flat_map(|(id, _)| [id.forward(), id.backward()]) {
            let (own, possible) = (bounds.get(directed.index()), graph.range(directed.inverse()));
            require(own.is_empty() || own.len() == possible.len(), "bounds")?;
            heads.push(&possible[..own.len()]);
            let ceiling = odds(&ceilings[directed.relation.index()]);
            rests.extend(own.iter().map(|&logit| odds_of(logit).min(ceiling)));
        }
        let odds = probabilities.iter().map(odds).collect::<Vec<_>>().into();
        Self { heads: heads.into_iter().collect(), rests: rests.into(), tails, odds }.checked()
    }

    fn checked(self) -> Result<Self, ModelFault> {
        let greatest = odds_of(GREATEST_LOGIT);
        let are_odds = |all: &[f32]| all.iter().fold(true, |sound, &odds| sound & (odds >= 0.0) & (odds <= greatest));
        let is_sound = self.odds.par_chunks(1 << 18).all(are_odds) && self.rests.iter().all(|&rest| rest >= 0.0);
        require(is_sound && self.heads.each_ascends(), "predictions").map(|()| self)
    }
}

/// Makes an index, one relation after the other.
pub(super) struct IndexWriter {
    heads: Vec<Vec<EntityId>>,
    rests: Vec<f32>,
    starts: Vec<u32>,
    tails: Vec<EntityId>,
    odds: Vec<f32>,
}

#[derive(Clone, Copy)]
struct Entry {
    head: EntityId,
    tail: EntityId,
    odds: f32,
}

/// A row of an earlier index. Only its head has its new number.
struct OldRow<'a> {
    head: EntityId,
    rest: f32,
    listed: IndexRow<'a>,
}

/// For each direction, by head and then the likeliest first.
fn entries_of(shortlist: &Shortlist, odds: impl Iterator<Item = f32>, symmetric: bool) -> [Vec<Entry>; 2] {
    let (mut forward, mut backward) = (Vec::new(), Vec::new());
    for (pair, odds) in shortlist.pairs.iter().zip(odds) {
        forward.push(Entry { head: pair.head, tail: pair.tail, odds });
        let mirrored = Entry { head: pair.tail, tail: pair.head, odds };
        if !symmetric {
            backward.push(mirrored);
        } else if pair.head != pair.tail {
            forward.push(mirrored);
        }
    }
    for entries in [&mut forward, &mut backward] {
        // Positive floats order as their bits do.
        entries.par_sort_unstable_by_key(|it| (u64::from(it.head.0) << 32 | u64::from(!it.odds.to_bits()), it.tail));
    }
    [forward, backward]
}

impl IndexWriter {
    /// With room for so many entries. A pair makes two.
    pub fn new(entries: usize) -> Self {
        let (tails, odds) = (Vec::with_capacity(entries), Vec::with_capacity(entries));
        Self { heads: Vec::new(), rests: Vec::new(), starts: vec![0], tails, odds }
    }

    /// Adds the next relation, given the logit of each pair on its shortlist.
    pub fn add(&mut self, shortlist: &Shortlist, logits: &[f32], symmetric: bool) {
        let odds = logits.iter().copied().map(odds_of);
        for (entries, scanned) in entries_of(shortlist, odds, symmetric).into_iter().zip(&shortlist.scanned) {
            self.add_direction(&[], &Renumbering::default(), &entries, scanned);
        }
    }

    /// Adds the next relation with no rows.
    pub fn add_nothing(&mut self) {
        self.heads.extend([Vec::new(), Vec::new()]);
    }

    /// Adds the next relation as an `old` index has it, but for the `odds` of the pairs and the bounds of the rows on
    /// the shortlist.
    pub fn add_changed(&mut self, old: &Index, edited: &Edited, id: RelationId, shortlist: &Shortlist, odds: &[f32]) {
        let graph = &edited.graph;
        let changes = entries_of(shortlist, odds.iter().copied(), graph.relation(id).symmetric);
        for ((directed, entries), scanned) in
            [id.forward(), id.backward()].into_iter().zip(changes).zip(&shortlist.scanned)
        {
            let [to_head, to_tail] = [directed.inverse(), directed].map(|end| edited.to_new.only_to(graph.range(end)));
            let mut old_rows = Vec::new();
            for (at, (head, rest)) in old.rests(directed).enumerate() {
                old_rows.extend(to_head.of(head).map(|new| OldRow {
                    head: new,
                    rest,
                    listed: old.row(directed, head, at),
                }));
            }
            self.add_direction(&old_rows, &to_tail, &entries, scanned);
        }
    }

    /// Merges ordered `entries` into the `old` rows, whose tails `to_tail` renumbers or drops.
    fn add_direction(&mut self, old: &[OldRow], to_tail: &Renumbering, entries: &[Entry], scanned: &[ScannedRow]) {
        let changed: Vec<&[Entry]> = entries.chunk_by(|a, b| a.head == b.head).collect();
        let heads = old.iter().map(|row| row.head).chain(changed.iter().map(|row| row[0].head));
        let heads = ascending(heads.chain(scanned.iter().map(|row| row.head)).collect());
        let (mut old, mut changed, mut scanned) =
            (old.iter().peekable(), changed.into_iter().peekable(), scanned.iter().peekable());
        // For each tail, the last head that had a changed pair with that tail.
        let mut replaced_by = vec![None; entries.iter().map(|entry| entry.tail.index() + 1).max().unwrap_or(0)];
        for &head in heads.iter() {
            let old = old.next_if(|row| row.head == head);
            let old_rest = old.map_or(f32::INFINITY, |row| row.rest);
            self.rests.push(scanned.next_if(|row| row.head == head).map_or(old_rest, |row| row.rest.exp()));
            let mut fresh = changed.next_if(|row| row[0].head == head).unwrap_or_default();
            fresh.iter().for_each(|entry| replaced_by[entry.tail.index()] = Some(head));
            let IndexRow { tails, odds } = old.map_or_else(IndexRow::default, |row| row.listed);
            for (&tail, &odds) in tails.iter().zip(odds) {
                let Some(tail) = to_tail.of(tail).filter(|tail| replaced_by.get(tail.index()) != Some(&Some(head)))
                else {
                    continue;
                };
                while let Some((entry, rest)) = fresh.split_first().filter(|(entry, _)| entry.odds > odds) {
                    self.push(entry.tail, entry.odds);
                    fresh = rest;
                }
                self.push(tail, odds);
            }
            fresh.iter().for_each(|entry| self.push(entry.tail, entry.odds));
            self.end_row();
        }
        self.heads.push(heads.to_vec());
    }

    #[inline]
    fn push(&mut self, tail: EntityId, odds: f32) {
        self.tails.push(tail);
        self.odds.push(odds);
    }

    fn end_row(&mut self) {
        self.starts.push(u32::try_from(self.tails.len()).expect("the budget keeps the index within 32 bits"));
    }

    pub fn finish(self) -> Index {
        Index {
            heads: self.heads.into_iter().collect(),
            rests: self.rests.into(),
            tails: Lists { starts: self.starts.into(), items: self.tails.into() },
            odds: self.odds.into(),
        }
    }
}
