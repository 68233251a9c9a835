//! JSON objects as rows: one to a line, as KGX writes edges and nodes, or in a table's column of `properties`.

use std::collections::BTreeMap;
use std::vec::IntoIter;

use hashbrown::HashMap;
use serde_json::value::RawValue;

use crate::base::limits;
use crate::base::words::counted;
use crate::input::read::columns::Wanted;
use crate::input::read::input::{Input, Lines};
use crate::input::read::record::{Record, Rows};
use crate::{Error, Result};

const LINES_AT_ONCE: usize = 1000;
/// The key or column whose object holds further columns.
const PROPERTIES: &str = "properties";

type Object<'a> = BTreeMap<String, &'a RawValue>;

/// A column for each key that has come so far. Objects leave out the keys that have no value, so any row may add one.
#[derive(Default)]
struct Keys {
    headings: Record,
    columns: HashMap<String, usize>,
    /// The current row.
    values: Vec<String>,
}

impl Keys {
    /// `None` if there are too many.
    fn column(&mut self, key: &str) -> Option<usize> {
        if !self.columns.contains_key(key) && self.columns.len() < limits::PROPERTIES {
            self.columns.insert(key.into(), self.values.len());
            self.headings.push(key);
            self.values.push(String::new());
        }
        self.columns.get(key).copied()
    }

    /// Sets the object's values in the current row. One whose key is `taken` goes under `properties.` and that key.
    fn spread(&mut self, object: &Object, taken: &dyn Fn(&str) -> bool) -> Option<()> {
        for (key, value) in object {
            let column = if taken(key) { self.column(&format!("{PROPERTIES}.{key}")) } else { self.column(key) }?;
            self.values[column] = text(value);
        }
        Some(())
    }

    /// Adds the current row to the record, and starts the next.
    fn end_row(&mut self, record: &mut Record) {
        for value in &mut self.values {
            record.push(value);
            value.clear();
        }
    }
}

fn too_many_keys() -> String {
    format!("the objects have more than {}", counted(limits::PROPERTIES, "key"))
}

/// A value as text. A number stays as it was written, and a list has `|` between its values.
fn text(value: &RawValue) -> String {
    match value.get().as_bytes()[0] {
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(value.get()).unwrap_or_default();
            items.into_iter().map(item_text).collect::<Vec<_>>().join("|")
        }
        _ => item_text(value),
    }
}

fn item_text(value: &RawValue) -> String {
    match value.get().as_bytes()[0] {
        b'"' => serde_json::from_str::<String>(value.get()).unwrap_or_default().trim().into(),
        b'n' => String::new(),
        // KGX gives each source of an edge as an object.
        b'{' => {
            let source = serde_json::from_str::<Object>(value.get()).ok().and_then(|it| it.get("resource_id").copied());
            source.and_then(|id| serde_json::from_str(id.get()).ok()).unwrap_or_else(|| value.get().into())
        }
        _ => value.get().into(),
    }
}

pub(super) struct JsonLines<'a> {
    lines: Lines<'a>,
    pending: IntoIter<(u64, Result<String, String>)>,
    keys: Keys,
}

impl<'a> JsonLines<'a> {
    pub fn new(input: Input<'a>, wanted: Wanted) -> Result<Self> {
        if wanted.numbered().is_some() {
            return Err(Error::input(&input.path, None, "JSON has no column numbers; give the names of the keys"));
        }
        let mut keys = Keys::default();
        let mut lines = input.lines();
        let first = lines.batch(LINES_AT_ONCE)?;
        for json in first.iter().filter_map(|(_, text)| text.as_ref().ok()) {
            // A line's fault is reported when its turn comes.
            _ = spread_line(&mut keys, json);
        }
        keys.end_row(&mut Record::default());
        Ok(Self { lines, pending: first.into_iter(), keys })
    }
}

fn spread_line(keys: &mut Keys, json: &str) -> Result<(), String> {
    let mut object: Object = serde_json::from_str(json)
        .map_err(|cause| format!("this is not a whole JSON object: column {}", cause.column()))?;
    let inner = object.get(PROPERTIES).and_then(|value| serde_json::from_str::<Object>(value.get()).ok());
    if let Some(inner) = inner {
        object.remove(PROPERTIES);
        keys.spread(&inner, &|key| object.contains_key(key)).ok_or_else(too_many_keys)?;
    }
    keys.spread(&object, &|_| false).ok_or_else(too_many_keys)
}

impl Rows for JsonLines<'_> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        if self.pending.len() == 0 {
            self.pending = self.lines.batch(LINES_AT_ONCE)?.into_iter();
        }
        let Some((line, json)) = self.pending.next() else { return Ok(false) };
        let spread = json.and_then(|json| spread_line(&mut self.keys, &json));
        record.clear(line);
        self.keys.end_row(record);
        spread.map(|()| true).map_err(|cause| Error::input(self.lines.path(), line, cause))
    }

    fn headings(&self) -> Option<Record> {
        Some(self.keys.headings.clone())
    }

    fn may_grow(&self) -> bool {
        true
    }
}

/// A table with a column for each key of the JSON objects in its column `properties`, if it has that.
pub(super) fn spread_properties<'a>(rows: Box<dyn Rows + 'a>) -> Box<dyn Rows + 'a> {
    let headings = rows.headings().unwrap_or_default();
    let column = headings.fields().position(|heading| heading == PROPERTIES);
    match column {
        Some(column) => Box::new(Spread { rows, headings, column, row: Record::default(), keys: Keys::default() }),
        None => rows,
    }
}

struct Spread<'a> {
    rows: Box<dyn Rows + 'a>,
    headings: Record,
    column: usize,
    row: Record,
    keys: Keys,
}

impl Rows for Spread<'_> {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        if !self.rows.read(&mut self.row)? {
            return Ok(false);
        }
        let object = serde_json::from_str::<Object>(self.row.field(self.column)).ok();
        let taken = |key: &str| self.headings.fields().any(|heading| heading == key);
        // A value that is no JSON object stays one column.
        let is_spread = object.is_some_and(|object| self.keys.spread(&object, &taken).is_some());
        record.clear(self.row.line);
        for (column, field) in self.row.fields().enumerate() {
            record.push(if is_spread && column == self.column { "" } else { field });
        }
        self.keys.end_row(record);
        Ok(true)
    }

    fn headings(&self) -> Option<Record> {
        Some(Record::of(0, self.headings.fields().chain(self.keys.headings.fields())))
    }

    fn may_grow(&self) -> bool {
        true
    }
}
