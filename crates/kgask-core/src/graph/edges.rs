//! The edges of all splits in one index, by directed relation and head.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::sort::sort_by_index;
use super::{Directed, EntityId, Lists, Renumbering, Triple};

/// A part of the edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Split {
    /// What the model learns from.
    #[cfg_attr(feature = "clap", value(skip))]
    Train,
    /// What settings and calibration are chosen on.
    Valid,
    /// What is only measured on.
    Test,
}

impl Split {
    /// The splits in order.
    pub const ALL: [Self; 3] = [Self::Train, Self::Valid, Self::Test];
    /// As the last split seen: every edge that the user gave.
    pub const EVERYTHING: Self = Self::Test;

    /// The last split before this held-out one.
    pub(crate) fn before(self) -> Self {
        Self::ALL[(self as usize).saturating_sub(1)]
    }

    /// The word for it in a sentence.
    pub fn word(self) -> &'static str {
        ["training", "validation", "test"][self as usize]
    }
}

/// Rows of edges. A row's tails are those of each split in turn, so "the splits up to this one" is one slice.
#[derive(Clone)]
pub struct Edges {
    /// For each directed relation, the ascending heads that have a row.
    pub(crate) heads: Lists<EntityId>,
    /// For each row and split, the ascending tails.
    pub(crate) tails: Lists<EntityId>,
}

/// One tail of one row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Entry {
    pub directed: Directed,
    pub head: EntityId,
    pub tail: EntityId,
}

/// Takes the entries of one row from the start of ascending ones.
fn take_row<'a>(entries: &mut &'a [Entry], directed: Directed, head: EntityId) -> &'a [Entry] {
    let count = entries.iter().take_while(|entry| entry.head == head && entry.directed == directed).count();
    entries.split_off(..count).expect("it has that many")
}

/// The edges from one head by one directed relation.
#[derive(Clone, Copy)]
pub struct EdgeRow<'a> {
    /// Where the edges start.
    pub head: EntityId,
    /// The row's place among the rows of all relations.
    pub(crate) index: usize,
    tails: &'a Lists<EntityId>,
}

impl<'a> EdgeRow<'a> {
    /// The tails in one split, ascending.
    #[inline]
    pub fn only(self, split: Split) -> &'a [EntityId] {
        self.tails.get(3 * self.index + split as usize)
    }

    /// The tails in the splits up to `seen`.
    #[inline]
    pub fn up_to(self, seen: Split) -> &'a [EntityId] {
        self.between(Split::Train, seen)
    }

    /// The tails in the splits from `first` to `last`.
    #[inline]
    pub fn between(self, first: Split, last: Split) -> &'a [EntityId] {
        &self.tails.items[self.tails.span(3 * self.index + first as usize..3 * self.index + last as usize + 1)]
    }

    /// Whether the splits up to `seen` hold the edge to `tail`.
    #[inline]
    pub fn contains(self, tail: EntityId, seen: Split) -> bool {
        Split::ALL[..=seen as usize].iter().any(|&split| self.only(split).binary_search(&tail).is_ok())
    }
}

impl Edges {
    /// Indexes sorted, disjoint splits. A symmetric relation's edges come once, and are indexed forward from both ends.
    pub(super) fn new(splits: &[Vec<Triple>; 3], symmetric: &[bool], entities: usize) -> Self {
        let entries = |directed: usize| {
            let (relation, backward) = (directed / 2, directed % 2 == 1);
            let mut entries = Vec::new();
            for (split, triples) in (0_u8..).zip(splits) {
                let start = triples.partition_point(|triple| triple.relation.index() < relation);
                for triple in triples[start..].iter().take_while(|triple| triple.relation.index() == relation) {
                    if !backward {
                        entries.push((triple.head, split, triple.tail));
                    }
                    if if symmetric[relation] { !backward && triple.head != triple.tail } else { backward } {
                        entries.push((triple.tail, split, triple.head));
                    }
                }
            }
            // The edges came by split and then by tail, and a stable sort keeps that order within each row.
            sort_by_index(&mut entries, entities, |entry| entry.0.index());
            let (mut heads, mut lengths) = (Vec::new(), Vec::new());
            for row in entries.chunk_by(|a, b| a.0 == b.0) {
                heads.push(row[0].0);
                lengths.extend([0, 1, 2].map(|split| row.iter().filter(|entry| entry.1 == split).count() as u32));
            }
            (heads, lengths, entries.iter().map(|entry| entry.2).collect::<Vec<_>>())
        };
        let parts: Vec<_> = (0..2 * symmetric.len()).into_par_iter().map(entries).collect();
        let mut starts = vec![0];
        for &length in parts.iter().flat_map(|part| &part.1) {
            starts.push(starts[starts.len() - 1] + length);
        }
        let items = parts.iter().map(|part| &part.2[..]).collect::<Vec<_>>().concat();
        Self {
            heads: parts.iter().map(|part| &part.0).collect(),
            tails: Lists { starts: starts.into(), items: items.into() },
        }
    }

    /// These edges under new numbers, without the ascending `removed` ones, and with the ascending `added` ones in
    /// training. Only those have their new numbers already. Also gives each row's old index.
    pub(super) fn edited(
        &self,
        to_new: &Renumbering,
        mut removed: &[Entry],
        mut added: &[Entry],
    ) -> (Self, Vec<Option<u32>>) {
        let mut items = Vec::with_capacity(self.tails.items.len() + added.len());
        let mut starts = Vec::with_capacity(self.tails.starts.len() + 3 * added.len());
        let (mut all_heads, mut old_rows) = (Vec::new(), Vec::new());
        starts.push(0);
        for directed in (0..self.heads.len() as u32).map(Directed::from) {
            let (mut rows, mut heads) = (self.rows(directed).peekable(), Vec::new());
            loop {
                // An entity that is gone has lost all its edges.
                while let Some(gone) = rows.next_if(|row| to_new.of(row.head).is_none()) {
                    take_row(&mut removed, directed, gone.head);
                }
                let next_old = rows.peek().and_then(|row| to_new.of(row.head));
                let next_added = added.first().filter(|entry| entry.directed == directed).map(|entry| entry.head);
                let Some(head) = next_old.into_iter().chain(next_added).min() else { break };
                let old = rows.next_if(|_| next_old == Some(head));
                let lost = old.map_or(&[][..], |row| take_row(&mut removed, directed, row.head));
                let gained = take_row(&mut added, directed, head);
                if old.is_some_and(|row| row.up_to(Split::EVERYTHING).len() == lost.len()) && gained.is_empty() {
                    continue;
                }
                for split in Split::ALL {
                    let (first, tails) = (items.len(), old.map_or(&[][..], |row| row.only(split)));
                    if lost.is_empty() {
                        items.extend(tails.iter().map(|&tail| to_new.of_kept(tail)));
                    } else {
                        let is_kept = |tail: &&EntityId| lost.binary_search_by_key(*tail, |entry| entry.tail).is_err();
                        items.extend(tails.iter().filter(is_kept).map(|&tail| to_new.of_kept(tail)));
                    }
                    if split == Split::Train && !gained.is_empty() {
                        items.extend(gained.iter().map(|entry| entry.tail));
                        items[first..].sort();
                    }
                    starts.push(items.len() as u32);
                }
                heads.push(head);
                old_rows.push(old.map(|row| row.index as u32));
            }
            all_heads.push(heads);
        }
        (
            Self {
                heads: all_heads.into_iter().collect(),
                tails: Lists { starts: starts.into(), items: items.into() },
            },
            old_rows,
        )
    }

    /// How many edges are stored under `directed`.
    pub(crate) fn count(&self, directed: Directed) -> usize {
        let rows = self.heads.span(directed.index()..directed.index() + 1);
        self.tails.span(3 * rows.start..3 * rows.end).len()
    }

    pub(crate) fn row_count(&self) -> usize {
        self.heads.items.len()
    }

    pub(super) fn rows(&self, directed: Directed) -> impl ExactSizeIterator<Item = EdgeRow<'_>> + Clone {
        let indices = self.heads.span(directed.index()..directed.index() + 1);
        indices.zip(self.heads.get(directed.index())).map(|(index, &head)| EdgeRow { head, index, tails: &self.tails })
    }

    /// Like [`Edges::row`] for heads that come in ascending order, each search starting where the last one ended.
    pub(super) fn finder<'a>(&'a self, directed: Directed) -> impl FnMut(EntityId) -> Option<EdgeRow<'a>> {
        let (heads, mut at) = (self.heads.get(directed.index()), 0);
        let first = self.heads.starts[directed.index()] as usize;
        move |head| {
            let mut step = 1;
            while heads.get(at + step).is_some_and(|&ahead| ahead < head) {
                (at, step) = (at + step, 2 * step);
            }
            at += heads[at..heads.len().min(at + step)].partition_point(|&other| other < head);
            (heads.get(at) == Some(&head)).then_some(EdgeRow { head, index: first + at, tails: &self.tails })
        }
    }

    pub(super) fn row(&self, directed: Directed, head: EntityId) -> Option<EdgeRow<'_>> {
        let at = self.heads.get(directed.index()).binary_search(&head).ok()?;
        Some(EdgeRow { head, index: self.heads.starts[directed.index()] as usize + at, tails: &self.tails })
    }
}
