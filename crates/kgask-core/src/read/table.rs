//! A table with its header and columns worked out, so that a file as people save it reads like a clean one.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::path::PathBuf;

use super::columns::{Columns, Layout, Wanted, id_space};
use super::formats;
use super::input::Input;
use super::record::{Record, Rows, SPOILED};
use crate::control::{Error, Result, counted, limits};

/// How many of a file's first rows its shape is judged by.
const SAMPLE_ROWS: usize = 100;

pub(super) struct Table<'a> {
    pub path: PathBuf,
    /// Whether the columns were taken by position, with nothing to confirm it.
    pub is_guessed: bool,
    layout: &'static Layout,
    rows: Box<dyn Rows + 'a>,
    sample: VecDeque<Record>,
    record: Record,
    columns: Columns,
    header: Option<Record>,
    /// Whether the format names its columns, and so has no comments or repeated headers among its rows.
    is_structured: bool,
    /// For each required role, what goes before its ids to make them unique.
    prefixes: Vec<Option<String>>,
    /// The most fields that a row may have.
    width: usize,
}

/// The first rows that are not blank.
pub(super) fn read_sample(rows: &mut dyn Rows) -> Result<VecDeque<Record>> {
    let (mut sample, mut record) = (VecDeque::new(), Record::default());
    while sample.len() < SAMPLE_ROWS && rows.read(&mut record)? {
        if !record.is_blank() {
            sample.push_back(record.clone());
        }
    }
    Ok(sample)
}

impl<'a> Table<'a> {
    pub fn open(input: Input<'a>, wanted: Wanted) -> Result<Self> {
        let (path, layout) = (input.path.clone(), wanted.layout);
        let mut rows = formats::open(input, wanted)?;
        let (mut sample, headings) = (read_sample(rows.as_mut())?, rows.headings());
        let is_structured = headings.is_some();
        let lacking = |headings: &Record| {
            let needed = wanted.chosen.map_or_else(
                || layout.roles[..layout.required].iter().map(|role| role.name).collect::<Vec<_>>().join(", "),
                |names| names.join(", "),
            );
            let hint = if layout.required > 1 { "; name the right ones with --columns HEAD,RELATION,TAIL" } else { "" };
            Error::input(
                &path,
                None,
                format!(
                    "its columns {:?} do not include all of {needed}{hint}",
                    headings.fields().take(20).collect::<Vec<_>>()
                ),
            )
        };
        let (header, columns) = match (headings, wanted.find_header(&sample)) {
            (Some(headings), _) => {
                let only = || (layout.required == 1 && headings.count() == 1).then(|| wanted.by_position(&sample));
                let columns = wanted
                    .under(&headings)
                    .or_else(|| {
                        wanted.under_partial(&headings).filter(|columns| layout.required == 1 && columns[0].is_some())
                    })
                    .or_else(|| wanted.numbered())
                    .or_else(only)
                    .ok_or_else(|| lacking(&headings))?;
                (Some(headings), columns)
            }
            (None, Some((at, columns))) => (sample.drain(..=at).next_back(), columns),
            (None, None) => {
                sample.retain(|row| !row.is_remark());
                let first = sample.front().cloned().unwrap_or_default();
                match (wanted.chosen, wanted.under_partial(&first)) {
                    (Some(_), partial) => {
                        let header = partial.and_then(|_| sample.pop_front());
                        (header, wanted.numbered().ok_or_else(|| lacking(&first))?)
                    }
                    (None, Some(columns)) if columns[..layout.required].contains(&None) => return Err(lacking(&first)),
                    (None, Some(columns)) => (sample.pop_front(), columns),
                    (None, None) => (None, wanted.by_position(&sample)),
                }
            }
        };
        let width = match &header {
            _ if !rows.may_split_names() => usize::MAX,
            Some(header) => header.count(),
            None => {
                sample.iter().map(Record::count).filter(|&width| width >= layout.required).min().unwrap_or(usize::MAX)
            }
        };
        let prefix =
            |column: &Option<usize>| id_space(header.as_ref()?.field((*column)?)).map(|space| format!("{space}:"));
        let (prefixes, is_guessed) = (
            columns[..layout.required].iter().map(prefix).collect(),
            rows.is_guessed() || header.is_none() && wanted.chosen.is_none(),
        );
        Ok(Self {
            path,
            is_guessed,
            layout,
            rows,
            sample,
            record: Record::default(),
            columns,
            header,
            is_structured,
            prefixes,
            width,
        })
    }

    /// Moves to the next row of data, or returns false at the end. After an error in one row, the next can be read.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            if let Some(record) = self.sample.pop_front() {
                self.record = record;
            } else if !self.rows.read(&mut self.record)? {
                return Ok(false);
            }
            // Files that were joined end to end repeat their header.
            let is_data =
                || !self.record.is_remark() && self.header.as_ref().is_none_or(|header| !self.record.repeats(header));
            if self.is_structured || is_data() {
                return self.check().map(|()| true);
            }
        }
    }

    #[inline]
    fn check(&self) -> Result<()> {
        let record = &self.record;
        if record.count() > self.width && record.width() > self.width {
            let (found, width) = (counted(record.width(), "field"), self.width);
            return Err(self.error(format!(
                "this row has {found} where others have {width}; put a field that holds the separator in double quotes"
            )));
        }
        let is_sound =
            |value: &str| (1..=limits::ID_BYTES).contains(&value.len()) && value.bytes().all(|byte| byte >= b' ');
        if record.is_short_and_printable()
            && self.columns[..self.layout.required].iter().flatten().all(|&column| record.has(column))
        {
            return Ok(());
        }
        (0..self.layout.required).find(|&role| !is_sound(self.get(role))).map_or(Ok(()), |role| Err(self.fault(role)))
    }

    /// What is wrong with the value for `role`.
    #[cold]
    pub fn fault(&self, role: usize) -> Error {
        let (value, name, count) = (self.get(role), self.layout.roles[role].name, self.record.count());
        if self.is_guessed
            && !self.is_structured
            && self.record.width() == 1
            && self.sample.front().is_some_and(|next| next.width() >= self.layout.required.max(2))
            && self.record.line <= 5
        {
            return self.error(format!(
                "this row has 1 field, but needs {}; if it is a title, start it with # or add a header below it",
                self.layout.required
            ));
        }
        if self.columns[role].is_some_and(|column| column >= count) {
            let needed = self.columns[..self.layout.required].iter().flatten().max().map_or(0, |last| last + 1);
            let hint = if count == 1 { "; separate the fields with tabs or commas" } else { "" };
            return self.error(format!(
                "this row has {}, but needs {needed}: the {name} is missing{hint}",
                counted(count, "field")
            ));
        }
        self.error(match value.strip_prefix(SPOILED) {
            Some(what) => format!("the {name} is {what}; format the column as text and type it again"),
            None if value.is_empty() => format!("the {name} is empty"),
            None if value.len() > limits::ID_BYTES => {
                format!("the {name} is too long for an id; is a closing quote missing?")
            }
            None => format!("the {name} holds a line break or a control character; is a closing quote missing?"),
        })
    }

    /// The current row's value for the layout's role number `role`; empty if there is none.
    #[inline]
    pub fn get(&self, role: usize) -> &str {
        self.columns[role].map_or("", |column| self.record.field(column))
    }

    /// The value for a required role, as an id that is unique in the whole graph.
    #[inline]
    pub fn id(&self, role: usize) -> Cow<'_, str> {
        self.prefixes[role].as_ref().map_or(self.get(role).into(), |prefix| (prefix.clone() + self.get(role)).into())
    }

    pub fn has_id_spaces(&self) -> bool {
        self.prefixes.iter().any(Option::is_some)
    }

    pub fn column(&self, role: usize) -> Option<usize> {
        self.columns[role]
    }

    /// The values for a role in the first rows, before any is read.
    pub fn sampled(&self, role: usize) -> impl Iterator<Item = &str> {
        self.sample.iter().filter_map(move |row| Some(row.field(self.columns[role]?)))
    }

    /// Reads the column of the role `from` as that of `to`.
    pub fn recast(&mut self, from: usize, to: usize) {
        self.columns[to] = self.columns[from].take();
    }

    pub fn line(&self) -> u64 {
        self.record.line
    }

    /// An error in the current row.
    pub fn error(&self, cause: impl Into<String>) -> Error {
        Error::input(&self.path, self.record.line, cause)
    }

    /// Which columns were taken, in words.
    pub fn describe(&self) -> String {
        let taken = self.layout.roles.iter().zip(&self.columns).filter(|(role, _)| !role.name.is_empty()).filter_map(
            |(role, column)| {
                let source = column.map(|column| {
                    self.header
                        .as_ref()
                        .map_or(format!("column {}", column + 1), |header| format!("{:?}", header.field(column)))
                });
                Some(format!("{} from {}", role.name, source?))
            },
        );
        let header = self
            .header
            .as_ref()
            .filter(|header| header.line > 1)
            .map(|header| format!(", under the header in line {}", header.line));
        format!("{}{}", taken.collect::<Vec<_>>().join(", "), header.unwrap_or_default())
    }
}
