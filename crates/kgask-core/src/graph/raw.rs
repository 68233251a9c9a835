//! A graph as it was read: in the order of its files, with duplicates.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use super::{EntityId, RelationId, Split, Triple};

/// Numbers texts in the order in which they first come.
#[derive(Default)]
pub struct Interner {
    text: String,
    ends: Vec<usize>,
    table: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

fn slice<'a>(text: &'a str, ends: &[usize], at: u32) -> &'a str {
    &text[at.checked_sub(1).map_or(0, |before| ends[before as usize])..ends[at as usize]]
}

impl Interner {
    /// The text's number, which is new if the text is.
    pub fn intern(&mut self, wanted: &str) -> u32 {
        self.find(wanted).unwrap_or_else(|| {
            let Self { text, ends, table, hasher } = self;
            let number = ends.len() as u32;
            text.push_str(wanted);
            ends.push(text.len());
            table.insert_unique(hasher.hash_one(wanted), number, |&at| hasher.hash_one(slice(text, ends, at)));
            number
        })
    }

    /// The text's number, if it has one.
    pub fn find(&self, wanted: &str) -> Option<u32> {
        self.table.find(self.hasher.hash_one(wanted), |&at| self.text(at) == wanted).copied()
    }

    /// The text with this number.
    pub fn text(&self, number: u32) -> &str {
        slice(&self.text, &self.ends, number)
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
    /// The name, then the synonyms.
    pub labels: Vec<String>,
    /// The declared kind.
    pub kind: Option<String>,
}

impl Node {
    /// Adds a name or a synonym, unless it is empty or already there.
    pub fn add_label(&mut self, label: &str) {
        if !label.is_empty() && !self.labels.iter().any(|known| known == label) {
            self.labels.push(label.replace(char::is_control, " "));
        }
    }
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
}

impl RawGraph {
    /// Adds one edge.
    pub fn add_edge(&mut self, split: Split, head: &str, relation: &str, tail: &str) -> Triple {
        let (head, tail) = (EntityId(self.entities.intern(head)), EntityId(self.entities.intern(tail)));
        let triple = Triple { head, relation: RelationId(self.relations.intern(relation)), tail };
        self.splits[split as usize].push(triple);
        triple
    }

    /// The record of one id, to add to.
    pub fn node(&mut self, id: &str) -> &mut Node {
        self.nodes.entry_ref(id).or_default()
    }
}
