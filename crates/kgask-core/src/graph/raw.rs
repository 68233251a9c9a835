//! A graph as it was read: in the order of its files, with duplicates.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use rayon::prelude::*;

use super::biolink::specificity;
use super::properties::{Owner, RawProperties};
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
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// What it is called.
    pub name: Option<String>,
    /// What else it is called.
    pub synonyms: Vec<String>,
    /// The declared kind.
    pub kind: Option<String>,
    /// Whether a file of nodes lists it, which proves its id to be no name.
    pub(crate) is_listed: bool,
    /// Its place among the nodes as they were read.
    number: u32,
}

/// Adds the text with a space for each control character.
pub(super) fn push_on_one_line(text: &str, bytes: &mut Vec<u8>) {
    if text.contains(char::is_control) { bytes.extend(on_one_line(text).bytes()) } else { bytes.extend(text.bytes()) }
}

fn on_one_line(text: &str) -> String {
    text.replace(char::is_control, " ").trim().into()
}

impl Node {
    /// What its properties are filed under.
    pub(crate) fn owner(&self) -> Owner {
        [self.number, 0, 0]
    }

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

    /// Takes the first of the most specific kinds. `kinds` may hold several, as KGX and Neo4j write them.
    pub fn add_kind(&mut self, kinds: &str) {
        // APOC writes `:Drug:Approved`.
        let separators: &[char] = if kinds.starts_with(':') { &[':'] } else { &['|', ';'] };
        for kind in kinds.split(separators).map(str::trim).filter(|kind| !kind.is_empty()) {
            if self.kind.as_deref() != Some(kind) && specificity(kind) > self.kind.as_deref().and_then(specificity) {
                self.kind = Some(on_one_line(kind));
            }
        }
    }
}

/// Edges and nodes before they are indexed.
///
/// ```
/// use kgask_core::base::progress::SILENT;
/// use kgask_core::graph::{RawGraph, Split};
/// use kgask_core::input::read::{EdgeOptions, Input};
///
/// let (table, mut edges) = ("subject,predicate,object\nimatinib,binds,ABL1\n", RawGraph::default());
/// edges.read_edges(Input::new("edges.csv", table.as_bytes())?, Split::Train, &EdgeOptions::default(), SILENT)?;
/// assert_eq!(edges.texts(edges.splits[0][0]), ["imatinib", "binds", "ABL1"]);
/// # Ok::<(), kgask_core::Error>(())
/// ```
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
    /// Relations that the graph's makers declare symmetric.
    pub symmetric: Vec<String>,
    /// Relations that they declare to lead from a term to a broader one.
    pub hierarchies: Vec<String>,
    /// Readable names for relations that go by an abbreviation.
    pub aliases: HashMap<String, String>,
    /// The files that it was read from.
    pub inputs: Vec<super::InputFile>,
    pub(crate) edge_properties: RawProperties,
    pub(crate) node_properties: RawProperties,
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

    /// The distinct rows of all splits, in the order in which they were read.
    pub fn distinct_rows(&self) -> impl Iterator<Item = Triple> {
        let mut rows: Vec<(Triple, u32)> = self.splits.iter().flatten().copied().zip(0..).collect();
        rows.par_sort_unstable_by_key(|&(triple, place)| triple.key() << 32 | u128::from(place));
        rows.dedup_by_key(|row| row.0);
        rows.par_sort_unstable_by_key(|row| row.1);
        rows.into_iter().map(|(triple, _)| triple)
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
        self.edge_properties.hand_over(|owner| Some(Triple::owning(owner).renumbered(&entities, &relations).owner()));
        self.node_properties.hand_over(Some);
        sort_distinct(&mut triples, entities.len(), relations.len());
        triples
    }

    /// The record of one id, to add to.
    pub fn node(&mut self, id: &str) -> &mut Node {
        let number = self.nodes.len() as u32;
        self.nodes.entry_ref(id).or_insert_with(|| Node { number, ..Node::default() })
    }
}
