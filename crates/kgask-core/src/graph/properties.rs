//! The other columns of edge and node files. Each row gives one *record* of named values, and an edge or an entity has
//! a record for each distinct row that it stood in.
//!
//! Records are sorted by their owner and compressed in small blocks, since a proof needs only a few of them.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::raw::push_on_one_line;
use super::{Array, EntityId, Interner, Lists, RelationId, Triple};
use crate::base::limits;
use crate::base::setting::Setting;
use crate::{Error, Result};

/// A block ends once it holds this much.
const BLOCK_BYTES: usize = 2048;
const RECORDS_PER_TASK: usize = 1 << 14;
/// What tables write where they have no number.
const NO_NUMBER: [&str; 8] = ["na", "n/a", "nan", "null", "none", "-", ".", "\\n"];

/// Whose a record is: an edge's relation, head and tail, or an entity and two zeros.
pub(crate) type Owner = [u32; 3];

impl Triple {
    pub(crate) fn owner(self) -> Owner {
        [self.relation.0, self.head.0, self.tail.0]
    }

    pub(crate) fn owning([relation, head, tail]: Owner) -> Self {
        Self { relation: RelationId(relation), head: EntityId(head), tail: EntityId(tail) }
    }
}

/// The value of a property.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(untagged)]
pub enum Value {
    /// All values of its property are numbers.
    Number(serde_json::Number),
    /// Anything else, as it was written.
    Text(String),
    /// The distinct values of several records.
    Several(Vec<Value>),
}

impl std::fmt::Display for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Number(number) => write!(out, "{number}"),
            Self::Text(text) => out.write_str(text),
            Self::Several(values) => out.write_str(&values.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")),
        }
    }
}

/// Values by the names of their properties.
pub type Values = BTreeMap<String, Value>;

/// One property of edges, or of entities.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Property {
    /// The heading of its column.
    pub name: String,
    /// Whether all its values are numbers. If not, they are all text.
    pub numeric: bool,
    /// How many rows gave it a value.
    pub count: usize,
}

/// Whether the text is how a table writes a missing number.
pub(crate) fn stands_for_no_number(text: &str) -> bool {
    NO_NUMBER.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// The number, if it keeps all that the text says. Codes such as `007` and very long ids do not.
fn number(text: &str) -> Option<serde_json::Number> {
    let digits = text.trim_start_matches('-');
    if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) {
        let is_exact = digits.len() <= 15 && (digits == "0" || !digits.starts_with('0'));
        return text.parse::<i64>().ok().filter(|_| is_exact).map(Into::into);
    }
    serde_json::Number::from_f64(text.parse().ok()?)
}

/// A record is its values end to end, each after the number of its name and before a zero.
fn values_of(mut record: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    std::iter::from_fn(move || {
        let (name, rest) = record.split_first_chunk()?;
        let end = memchr::memchr(0, rest)?;
        record = &rest[end + 1..];
        Some((u16::from_le_bytes(*name), &rest[..end]))
    })
}

#[derive(Clone, Copy)]
struct Entry {
    owner: Owner,
    len: u32,
    start: usize,
}

/// Records in the order in which they were read.
#[derive(Default)]
pub(crate) struct RawProperties {
    pub names: Interner,
    records: Vec<u8>,
    entries: Vec<Entry>,
}

impl RawProperties {
    /// The number of a property's name; `None` if there are too many.
    pub fn name(&mut self, heading: &str) -> Option<u16> {
        let mut name = Vec::new();
        push_on_one_line(heading, &mut name);
        let number = self.names.intern(&String::from_utf8_lossy(&name));
        (self.names.count() <= limits::PROPERTIES).then_some(number as u16)
    }

    /// Adds the record of one row, unless all its values are empty.
    pub fn add<'a>(&mut self, owner: Owner, values: impl Iterator<Item = (u16, &'a str)>) {
        let start = self.records.len();
        for (name, value) in values.filter(|(_, value)| !value.is_empty()) {
            self.records.extend(name.to_le_bytes());
            push_on_one_line(value, &mut self.records);
            self.records.push(0);
        }
        if self.records.len() > start {
            self.entries.push(Entry { owner, start, len: (self.records.len() - start) as u32 });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Adds the stored records that `new_owner` finds an owner for.
    pub fn add_stored(&mut self, stored: &Properties, new_owner: impl Fn(Owner) -> Option<Owner>) -> Result<()> {
        let names = self.numbers(stored.columns.iter().map(|column| &column.name[..]))?;
        for block in 0..stored.firsts.len() {
            for (owner, record) in records_in(&decompress(stored.blocks.get(block))) {
                self.add_record(new_owner(owner), record, &names);
            }
        }
        Ok(())
    }

    /// The same for records that were read apart.
    pub fn add_raw(&mut self, other: &Self, new_owner: impl Fn(Owner) -> Option<Owner>) -> Result<()> {
        let names = self.numbers((0..other.names.count() as u32).map(|number| other.names.text(number)))?;
        for entry in &other.entries {
            self.add_record(new_owner(entry.owner), other.record(entry), &names);
        }
        Ok(())
    }

    fn numbers<'a>(&mut self, names: impl Iterator<Item = &'a str>) -> Result<Vec<u16>> {
        let too_many =
            || Error::setting(Setting::Properties, format!("a model has {} at most; keep fewer", limits::PROPERTIES));
        names.map(|name| self.name(name).ok_or_else(too_many)).collect()
    }

    /// `names` has the number here of each of the record's names.
    fn add_record(&mut self, owner: Option<Owner>, record: &[u8], names: &[u16]) {
        let value = |(name, value): (u16, _)| Some((*names.get(usize::from(name))?, str::from_utf8(value).ok()?));
        if let Some(owner) = owner {
            self.add(owner, values_of(record).filter_map(value));
        }
    }

    /// Gives each record a new owner, or drops it, and sorts them by that.
    pub fn hand_over(&mut self, new_owner: impl Fn(Owner) -> Option<Owner>) {
        self.entries.retain_mut(|entry| match new_owner(entry.owner) {
            Some(owner) => {
                entry.owner = owner;
                true
            }
            None => false,
        });
        self.entries.par_sort_unstable_by_key(|entry| (entry.owner, entry.start));
    }

    fn record(&self, entry: &Entry) -> &[u8] {
        &self.records[entry.start..][..entry.len as usize]
    }

    /// The owner's records, each with a value for every name. They must have been [sorted](Self::hand_over).
    pub fn rows_of(&self, owner: Owner) -> Vec<Vec<&str>> {
        let first = self.entries.partition_point(|entry| entry.owner < owner);
        let mut rows = Vec::new();
        for entry in self.entries[first..].iter().take_while(|entry| entry.owner == owner) {
            let mut row = vec![""; self.names.count()];
            for (name, value) in values_of(self.record(entry)) {
                row[usize::from(name)] = str::from_utf8(value).expect("it was text");
            }
            rows.push(row);
        }
        rows
    }

    /// The stored form of [sorted](Self::hand_over) records, which depends on the order of neither rows nor columns.
    pub fn finish(self) -> Result<Properties> {
        let (names, places) = self.names.sorted();
        let mut columns: Vec<Property> =
            names.into_iter().map(|name| Property { name: name.into(), numeric: true, count: 0 }).collect();
        let mut has_number = vec![false; columns.len()];
        for entry in &self.entries {
            for (name, value) in values_of(self.record(entry)) {
                let place = places[usize::from(name)] as usize;
                columns[place].count += 1;
                if columns[place].numeric {
                    let text = str::from_utf8(value).expect("it was text");
                    let is_number = number(text).is_some();
                    has_number[place] |= is_number;
                    columns[place].numeric = is_number || stands_for_no_number(text);
                }
            }
        }
        for (column, has_number) in columns.iter_mut().zip(has_number) {
            column.numeric &= has_number;
        }

        let (mut tasks, mut rest) = (Vec::new(), &self.entries[..]);
        while !rest.is_empty() {
            let last = rest[RECORDS_PER_TASK.min(rest.len() - 1)].owner;
            tasks.extend(rest.split_off(..rest.partition_point(|entry| entry.owner <= last)));
        }
        let blocks: Vec<Block> =
            tasks.into_par_iter().flat_map_iter(|entries| self.compress(entries, &places)).collect();
        drop(self);
        if blocks.iter().map(|block| block.bytes.len()).sum::<usize>() > limits::PROPERTY_BYTES {
            return Err(Error::setting(Setting::Properties, "they take over 4 GB even when compressed; keep fewer"));
        }
        let firsts: Vec<Owner> = blocks.iter().map(|block| block.first).collect();
        Ok(Properties { columns, firsts: firsts.into(), blocks: blocks.into_iter().map(|block| block.bytes).collect() })
    }

    /// In a block, each record comes after its owner and its length.
    fn compress(&self, entries: &[Entry], places: &[u32]) -> Vec<Block> {
        let mut compressor = zstd::bulk::Compressor::new(1).expect("the level exists");
        let (mut blocks, mut plain, mut first) = (Vec::new(), Vec::new(), entries[0].owner);
        let mut end_block = |first: Owner, plain: &mut Vec<u8>| {
            let bytes = compressor.compress(plain).expect("any bytes can be compressed");
            blocks.push(Block { first, bytes: bytes.into() });
            plain.clear();
        };
        for own in entries.chunk_by(|a, b| a.owner == b.owner) {
            let mut records: Vec<Vec<u8>> = own.iter().map(|entry| renamed(self.record(entry), places)).collect();
            records.sort_unstable();
            records.dedup();
            for record in records {
                if plain.len() >= BLOCK_BYTES {
                    end_block(first, &mut plain);
                    first = own[0].owner;
                }
                plain.extend_from_slice(bytemuck::bytes_of(&own[0].owner));
                plain.extend((record.len() as u32).to_le_bytes());
                plain.extend(record);
            }
        }
        end_block(first, &mut plain);
        blocks
    }
}

/// The record with its names numbered by `places`, and in that order.
fn renamed(record: &[u8], places: &[u32]) -> Vec<u8> {
    let mut values: Vec<(u16, &[u8])> =
        values_of(record).map(|(name, value)| (places[usize::from(name)] as u16, value)).collect();
    values.sort_unstable();
    let mut renamed = Vec::with_capacity(record.len());
    for (name, value) in values {
        renamed.extend(name.to_le_bytes());
        renamed.extend_from_slice(value);
        renamed.push(0);
    }
    renamed
}

struct Block {
    first: Owner,
    bytes: Box<[u8]>,
}

/// The records of a graph's edges, or of its entities.
#[derive(Clone)]
pub struct Properties {
    /// By name. One that no record has is kept for its number.
    pub(crate) columns: Vec<Property>,
    /// The owner of each block's first record.
    pub(crate) firsts: Array<Owner>,
    pub(crate) blocks: Lists<u8>,
}

impl Default for Properties {
    fn default() -> Self {
        Self { columns: Vec::new(), firsts: Vec::new().into(), blocks: Lists::default() }
    }
}

impl Properties {
    /// The properties that something has.
    pub fn columns(&self) -> impl Iterator<Item = &Property> {
        self.columns.iter().filter(|column| column.count > 0)
    }

    /// All records of one owner.
    pub(crate) fn records(&self, owner: Owner) -> Vec<Values> {
        let mut records = Vec::new();
        for block in self.blocks_between(owner, owner) {
            let plain = decompress(self.blocks.get(block));
            records.extend(records_in(&plain).filter(|(own, _)| *own == owner).map(|(_, record)| self.decode(record)));
        }
        records.retain(|record| !record.is_empty());
        records
    }

    /// The blocks that may hold records of the owners from `first` to `last`.
    pub(super) fn blocks_between(&self, first: Owner, last: Owner) -> std::ops::Range<usize> {
        let start = self.firsts.partition_point(|&start| start < first).saturating_sub(1);
        start..self.firsts.partition_point(|&start| start <= last)
    }

    /// Calls `visit` for each record of a block, with its owner and its texts for the `columns`. A missing one is empty.
    pub(super) fn visit_block(&self, block: usize, columns: &[usize], mut visit: impl FnMut(Owner, &[&str])) {
        let (plain, mut texts) = (decompress(self.blocks.get(block)), vec![""; columns.len()]);
        for (owner, record) in records_in(&plain) {
            texts.fill("");
            for (name, value) in values_of(record) {
                if let Some(at) = columns.iter().position(|&column| column == usize::from(name)) {
                    let text = str::from_utf8(value).unwrap_or_default();
                    texts[at] = if self.columns[columns[at]].numeric && stands_for_no_number(text) { "" } else { text };
                }
            }
            visit(owner, &texts);
        }
    }

    /// What a text of this column stands for.
    pub(super) fn value(&self, column: usize, text: &str) -> Option<Value> {
        Some(if self.columns.get(column)?.numeric { Value::Number(number(text)?) } else { Value::Text(text.into()) })
    }

    fn decode(&self, record: &[u8]) -> Values {
        let decode = |(name, value): (u16, &[u8])| {
            let value = self.value(name.into(), str::from_utf8(value).ok()?)?;
            Some((self.columns[usize::from(name)].name.clone(), value))
        };
        values_of(record).filter_map(decode).collect()
    }
}

/// The records of a decompressed block, each with its owner.
fn records_in(mut plain: &[u8]) -> impl Iterator<Item = (Owner, &[u8])> {
    std::iter::from_fn(move || {
        let (head, after) = plain.split_first_chunk::<16>()?;
        let [relation, from, to, len]: [u32; 4] = bytemuck::pod_read_unaligned(head);
        let (record, rest) = after.split_at_checked(len as usize)?;
        plain = rest;
        Some(([relation, from, to], record))
    })
}

/// A block that no release wrote gives nothing.
fn decompress(block: &[u8]) -> Vec<u8> {
    thread_local!(static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default());
    let size = zstd::zstd_safe::get_frame_content_size(block).ok().flatten().unwrap_or(0) as usize;
    let decompress = |it: &mut zstd::bulk::Decompressor| it.decompress(block, size.min(2 * limits::ROW_BYTES));
    DECOMPRESSOR.with_borrow_mut(decompress).unwrap_or_default()
}

/// Several records as one, in which a property with different values has them all.
pub(crate) fn merged(records: &[Values]) -> Values {
    let (mut distinct, mut seen) = (BTreeMap::<&str, Vec<Value>>::new(), hashbrown::HashSet::new());
    for (name, value) in records.iter().flatten() {
        if records.len() == 1 || seen.insert((name, value.to_string())) {
            distinct.entry(name).or_default().push(value.clone());
        }
    }
    let as_one = |mut values: Vec<Value>| if values.len() == 1 { values.remove(0) } else { Value::Several(values) };
    distinct.into_iter().map(|(name, values)| (name.into(), as_one(values))).collect()
}
