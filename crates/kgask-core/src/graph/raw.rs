//! A graph as it was read: in the order of its files, with duplicates.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use rayon::prelude::*;

use super::sort::sort_distinct;
use super::{EntityId, RelationId, Split, Triple};

/// Numbers texts in the order in which they first come.
#[derive(Default)]
pub struct Interner {
    text: String,
    ends: Vec<usize>,
    table: HashTable<Entry>,
    hasher: DefaultHashBuilder,
}

/// A text's number, and its place, so that a look-up takes one step less through memory.
#[derive(Clone, Copy)]
struct Entry {
    start: usize,
    len: u32,
    number: u32,
}

impl Entry {
    #[inline]
    fn bytes(self, text: &str) -> &[u8] {
        &text.as_bytes()[self.start..][..self.len as usize]
    }
}

impl Interner {
    /// The text's number, which is new if the text is.
    #[inline]
    pub fn intern(&mut self, wanted: &str) -> u32 {
        let Self { text, ends, table, hasher } = self;
        let hash = hasher.hash_one(wanted.as_bytes());
        if let Some(entry) = table.find(hash, |entry| entry.bytes(text) == wanted.as_bytes()) {
            return entry.number;
        }
        let entry = Entry { start: text.len(), len: wanted.len() as u32, number: ends.len() as u32 };
        text.push_str(wanted);
        ends.push(text.len());
        table.insert_unique(hash, entry, |entry| hasher.hash_one(entry.bytes(text)));
        entry.number
    }

    /// Loads what look-ups of these texts will read. With nothing else in the loop, their waits for memory overlap.
    fn warm<'a>(&self, texts: impl Iterator<Item = &'a str>) {
        let hashes: Vec<u64> = texts.map(|text| self.hasher.hash_one(text.as_bytes())).collect();
        let starts: Vec<usize> =
            hashes.iter().filter_map(|&hash| Some(self.table.find(hash, |_| true)?.start)).collect();
        std::hint::black_box(
            starts.iter().filter_map(|&start| self.text.as_bytes().get(start)).fold(0, |all, byte| all ^ byte),
        );
    }

    /// The text with this number.
    pub fn text(&self, number: u32) -> &str {
        &self.text[number.checked_sub(1).map_or(0, |before| self.ends[before as usize])..self.ends[number as usize]]
    }

    /// How many texts there are.
    pub fn count(&self) -> usize {
        self.ends.len()
    }

    /// The texts in sorted order, and each number's place in that order.
    pub(super) fn sorted(&self) -> (Vec<&str>, Vec<u32>) {
        let mut order: Vec<(&str, u32)> = (0..self.count() as u32).map(|number| (self.text(number), number)).collect();
        order.sort_unstable();
        let mut places = vec![0; order.len()];
        for (place, &(_, number)) in (0..).zip(&order) {
            places[number as usize] = place;
        }
        (order.into_iter().map(|(text, _)| text).collect(), places)
    }
}

/// What a node file says of one id.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// What it is called.
    pub name: Option<String>,
    /// What else it is called.
    pub synonyms: Vec<String>,
    /// The declared kind.
    pub kind: Option<String>,
}

fn on_one_line(text: &str) -> String {
    text.replace(char::is_control, " ").trim().into()
}

impl Node {
    /// The name, then the synonyms.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.name.iter().chain(&self.synonyms).map(String::as_str)
    }

    /// Takes the first name that is not empty, and later ones as synonyms.
    pub fn add_name(&mut self, name: &str) {
        if self.name.is_some() {
            self.add_synonym(name)
        } else {
            self.name = Some(on_one_line(name)).filter(|name| !name.is_empty())
        }
    }

    /// Adds a synonym, unless it is empty, the name, or the last one again.
    pub fn add_synonym(&mut self, synonym: &str) {
        let synonym = Some(on_one_line(synonym)).filter(|synonym| !synonym.is_empty());
        if synonym != self.name && synonym.as_ref() != self.synonyms.last() {
            self.synonyms.extend(synonym);
        }
    }

    /// Takes the first kind that says something. `kinds` may hold several, as KGX and Neo4j write them.
    pub fn add_kind(&mut self, kinds: &str) {
        let says_something =
            |kind: &&str| !["", "NamedThing", "Entity"].contains(&kind.trim().trim_start_matches("biolink:"));
        if self.kind.is_none() {
            self.kind = kinds.split(['|', ';']).find(says_something).map(on_one_line);
        }
    }
}

/// The ids of the last edges of a split, whose ends have no numbers yet.
#[derive(Default)]
pub(crate) struct Unnumbered {
    text: String,
    spans: Vec<Range<usize>>,
}

/// Edges and nodes before they are indexed.
#[derive(Default)]
pub struct RawGraph {
    /// The ids that edges mention.
    pub entities: Interner,
    /// The relations' names.
    pub relations: Interner,
    /// The rows of each split.
    pub splits: [Vec<Triple>; 3],
    /// Names and kinds by id, with or without edges.
    pub nodes: HashMap<String, Node>,
    /// Relations that the graph's makers document as symmetric.
    pub symmetric: Vec<&'static str>,
    /// Readable names for relations that go by an abbreviation.
    pub aliases: HashMap<&'static str, &'static str>,
}

impl RawGraph {
    /// Adds one edge.
    #[inline]
    pub fn add_edge(&mut self, split: Split, head: &str, relation: &str, tail: &str) -> Triple {
        let (head, tail) = (EntityId(self.entities.intern(head)), EntityId(self.entities.intern(tail)));
        let triple = Triple { head, relation: RelationId(self.relations.intern(relation)), tail };
        self.splits[split as usize].push(triple);
        triple
    }

    /// Like [`RawGraph::add_edge`], but once the ids outgrow the cache they are looked up in batches. The caller ends with
    /// [`RawGraph::number`].
    #[inline]
    pub(crate) fn add_edge_soon(&mut self, split: Split, [head, relation, tail]: [&str; 3], waiting: &mut Unnumbered) {
        const CACHED_IDS: usize = 1 << 17;
        const BATCH: usize = 256;
        if self.entities.count() < CACHED_IDS {
            self.add_edge(split, head, relation, tail);
            return;
        }
        for id in [head, tail] {
            waiting.spans.push(waiting.text.len()..waiting.text.len() + id.len());
            waiting.text.push_str(id);
        }
        let relation = RelationId(self.relations.intern(relation));
        self.splits[split as usize].push(Triple { head: EntityId(0), relation, tail: EntityId(0) });
        if waiting.spans.len() == BATCH {
            self.number(split, waiting);
        }
    }

    /// Gives the waiting edges their ends.
    pub(crate) fn number(&mut self, split: Split, Unnumbered { text, spans }: &mut Unnumbered) {
        let ids = || spans.iter().map(|span| &text[span.clone()]);
        self.entities.warm(ids());
        let triples = &mut self.splits[split as usize];
        let first = triples.len() - spans.len() / 2;
        let ends = triples[first..].iter_mut().flat_map(|triple| [&mut triple.head, &mut triple.tail]);
        ends.zip(ids()).for_each(|(end, id)| *end = EntityId(self.entities.intern(id)));
        text.clear();
        spans.clear();
    }

    /// The distinct rows of all splits, in the order in which they were read.
    pub fn distinct_rows(&self) -> impl Iterator<Item = [&str; 3]> {
        let mut rows: Vec<(Triple, u32)> = self.splits.iter().flatten().copied().zip(0..).collect();
        rows.par_sort_unstable_by_key(|&(triple, place)| triple.key() << 32 | u128::from(place));
        rows.dedup_by_key(|row| row.0);
        rows.par_sort_unstable_by_key(|row| row.1);
        rows.into_iter().map(|(triple, _)| self.texts(triple))
    }

    /// Numbers entities and relations in the order of their texts, and takes out the distinct rows of all splits, sorted.
    pub(crate) fn renumber(&mut self) -> Vec<Triple> {
        let [entities, relations] = [&mut self.entities, &mut self.relations].map(|interner| {
            let ((texts, places), mut sorted) = (interner.sorted(), Interner::default());
            texts.into_iter().for_each(|text| _ = sorted.intern(text));
            *interner = sorted;
            places
        });
        let mut triples: Vec<Triple> = std::mem::take(&mut self.splits)
            .into_iter()
            .flatten()
            .map(|it| it.renumbered(&entities, &relations))
            .collect();
        sort_distinct(&mut triples, entities.len(), relations.len());
        triples
    }

    /// The record of one id, to add to.
    pub fn node(&mut self, id: &str) -> &mut Node {
        self.nodes.entry_ref(id).or_default()
    }
}
