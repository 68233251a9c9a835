//! The stored predictions from each entity, and a bound on all its others.
//!
//! Most queries' best answers rest on stored predictions only, and then need no score computed at all.

use rayon::prelude::*;

use super::shortlist::{ScannedRow, Shortlist};
use crate::control::ModelFault;
use crate::graph::{Array, Directed, EntityId, Graph, Lists};
use crate::store::{Stored, Tensor, require};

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

impl IndexWriter {
    /// With room for so many pairs.
    pub fn new(pairs: usize) -> Self {
        let (tails, odds) = (Vec::with_capacity(2 * pairs), Vec::with_capacity(2 * pairs));
        Self { heads: Vec::new(), rests: Vec::new(), starts: vec![0], tails, odds }
    }

    /// Adds the next relation, given the logit of each pair on its shortlist.
    pub fn add(&mut self, shortlist: &Shortlist, logits: &[f32], symmetric: bool) {
        let (mut forward, mut backward) = (Vec::new(), Vec::new());
        for (pair, &logit) in shortlist.pairs.iter().zip(logits) {
            let odds = odds_of(logit);
            forward.push(Entry { head: pair.head, tail: pair.tail, odds });
            let mirrored = Entry { head: pair.tail, tail: pair.head, odds };
            if !symmetric {
                backward.push(mirrored);
            } else if pair.head != pair.tail {
                forward.push(mirrored);
            }
        }
        for (entries, scanned) in [forward, backward].into_iter().zip(&shortlist.scanned) {
            self.add_direction(entries, scanned);
        }
    }

    fn add_direction(&mut self, mut entries: Vec<Entry>, scanned: &[ScannedRow]) {
        // Positive floats order as their bits do.
        entries.par_sort_unstable_by_key(|it| (u64::from(it.head.0) << 32 | u64::from(!it.odds.to_bits()), it.tail));
        let mut heads: Vec<EntityId> = entries.chunk_by(|a, b| a.head == b.head).map(|row| row[0].head).collect();
        heads.extend(scanned.iter().map(|row| row.head));
        heads.sort_unstable();
        heads.dedup();
        let (mut entries, mut scanned) = (entries.into_iter().peekable(), scanned.iter().peekable());
        for &head in &heads {
            self.rests.push(scanned.next_if(|row| row.head == head).map_or(f32::INFINITY, |row| row.rest.exp()));
            while let Some(entry) = entries.next_if(|entry| entry.head == head) {
                self.tails.push(entry.tail);
                self.odds.push(entry.odds);
            }
            self.starts.push(u32::try_from(self.tails.len()).expect("the budget keeps the index within 32 bits"));
        }
        self.heads.push(heads);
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
