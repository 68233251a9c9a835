//! One JSON object to a line, as KGX writes edges and nodes.

use std::collections::BTreeSet;
use std::vec::IntoIter;

use hashbrown::HashMap;
use serde_json::value::RawValue;

use crate::control::{Error, Result};
use crate::read::columns::{Wanted, plain};
use crate::read::input::{Input, Lines};
use crate::read::record::{Record, Rows};

const LINES_AT_ONCE: usize = 1000;
/// KGX leaves these out where they have no value, so the first lines may all lack them.
const OPTIONAL_KEYS: [&str; 4] = ["negated", "name", "category", "synonym"];

type Object<'a> = HashMap<String, &'a RawValue>;

pub(super) struct JsonLines<'a> {
    lines: Lines<'a>,
    pending: IntoIter<(u64, Result<String, String>)>,
    keys: Vec<String>,
}

impl<'a> JsonLines<'a> {
    pub fn new(input: Input<'a>, wanted: Wanted) -> Result<Self> {
        if wanted.numbered().is_some() {
            return Err(Error::input(
                &input.path,
                None,
                "JSON has no column numbers; give --columns the names of the keys",
            ));
        }
        let mut lines = input.lines();
        let first = lines.batch(LINES_AT_ONCE)?;
        let objects = first.iter().filter_map(|(_, text)| serde_json::from_str::<Object>(text.as_ref().ok()?).ok());
        let found: BTreeSet<String> = objects.flat_map(Object::into_keys).collect();
        let mut keys: Vec<String> = found.iter().filter(|key| wanted.takes(key)).cloned().collect();
        if wanted.under(&Record::of(0, keys.iter().map(String::as_str))).is_some() {
            let is_absent = |key: &&str| wanted.takes(key) && !found.iter().any(|other| plain(other).starts_with(key));
            keys.extend(OPTIONAL_KEYS.into_iter().filter(is_absent).map(String::from));
        } else {
            // The error for missing columns lists what there is.
            keys = found.into_iter().collect();
        }
        Ok(Self { lines, pending: first.into_iter(), keys })
    }
}

/// A value as text. A number stays as it was written, and a list has `|` between its values.
fn text(value: &RawValue) -> String {
    match value.get().as_bytes()[0] {
        b'"' => serde_json::from_str::<String>(value.get()).unwrap_or_default().trim().into(),
        b'[' => serde_json::from_str::<Vec<&RawValue>>(value.get())
            .unwrap_or_default()
            .into_iter()
            .filter(|item| !item.get().starts_with('['))
            .map(text)
            .collect::<Vec<_>>()
            .join("|"),
        b'n' | b'{' => String::new(),
        _ => value.get().into(),
    }
}

impl Rows for JsonLines<'_> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        if self.pending.len() == 0 {
            self.pending = self.lines.batch(LINES_AT_ONCE)?.into_iter();
        }
        let Some((line, json)) = self.pending.next() else { return Ok(false) };
        let json = json.map_err(|cause| Error::input(self.lines.path(), line, cause))?;
        let object: Object = serde_json::from_str(&json).map_err(|cause| {
            Error::input(self.lines.path(), line, format!("this is not a whole JSON object: column {}", cause.column()))
        })?;
        record.clear(line);
        self.keys.iter().for_each(|key| record.push(&object.get(key).map(|value| text(value)).unwrap_or_default()));
        Ok(true)
    }

    fn headings(&self) -> Option<Record> {
        Some(Record::of(0, self.keys.iter().map(String::as_str)))
    }
}
