//! A table with its header and columns worked out, so that a file as people save it reads like a clean one.

use std::borrow::Cow;
use std::path::Path;

use super::columns::{Columns, Layout, Wanted, bare, find_heading, id_space, numbered_heading, plain};
use super::input::Input;
use super::record::{Record, SPOILED};
use super::start::Start;
use crate::base::limits;
use crate::base::setting::Setting;
use crate::base::words::counted;
use crate::graph::Condition;
use crate::{Error, Result};

pub(super) struct Table<'a> {
    start: Start<'a>,
    layout: &'static Layout,
    /// How many of the sample's rows have been read.
    sampled: usize,
    record: Record,
    columns: Columns,
    /// For each required role, what goes before its ids to make them unique.
    prefixes: Vec<String>,
    /// The most fields that a row may have.
    width: usize,
    filter: Option<Filter>,
    /// The rows that the filter has turned away.
    pub filtered: usize,
}

/// The user's condition, with the column of each name that it compares.
struct Filter {
    condition: Condition,
    columns: Vec<Option<usize>>,
}

impl<'a> Table<'a> {
    pub fn open(input: Input<'a>, wanted: Wanted, condition: Option<&Condition>) -> Result<Self> {
        let (layout, mut start) = (wanted.layout, Start::read(input, wanted)?);
        let columns = start.find_columns(wanted)?;
        let width = match &start.header {
            _ if !start.rows.may_split_names() => usize::MAX,
            Some(header) => header.count(),
            None => {
                let needed = columns[..layout.required].iter().flatten().count();
                start.sample.iter().map(Record::count).filter(|&width| width >= needed).min().unwrap_or(usize::MAX)
            }
        };
        let prefix = |column: &Option<usize>| Some(format!("{}:", id_space(start.header.as_ref()?.field((*column)?))?));
        let prefixes = columns[..layout.required].iter().map(|column| prefix(column).unwrap_or_default()).collect();
        let filter = condition.map(|condition| Filter { condition: condition.clone(), columns: Vec::new() });
        let mut table = Self {
            start,
            layout,
            sampled: 0,
            record: Record::default(),
            columns,
            prefixes,
            width,
            filter,
            filtered: 0,
        };
        table.locate_filter();
        if !table.start.rows.may_grow() && !table.start.sample.is_empty() {
            table.check_filter()?;
        }
        Ok(table)
    }

    /// Finds each name of the condition among the headings, then the numbered columns, then the roles.
    fn locate_filter(&mut self) {
        let Some(mut filter) = self.filter.take() else { return };
        let locate = |name: &String| {
            let numbered = || (0..self.column_count()).find(|&column| numbered_heading(column) == plain(name));
            let role = || self.columns[self.layout.roles.iter().position(|role| role.name == name)?];
            self.header().and_then(|header| find_heading(header, name)).or_else(numbered).or_else(role)
        };
        filter.columns = filter.condition.names().iter().map(locate).collect();
        self.filter = Some(filter);
    }

    fn check_filter(&self) -> Result<()> {
        let Some(Filter { condition, columns }) = &self.filter else { return Ok(()) };
        let Some(lacking) = columns.iter().position(Option::is_none) else { return Ok(()) };
        let headings: Vec<_> = (0..self.column_count().min(30)).map(|column| self.heading(column)).collect();
        let cause =
            format!("the condition compares {:?}, but the columns are {headings:?}", condition.names()[lacking]);
        Err(Error::input(self.path(), None, cause))
    }

    /// Moves to the next row that the filter lets through, or returns false at the end. The row is not yet
    /// [checked](Self::check). After an error in one row, the next can be read.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            if let Some(record) = self.start.sample.get(self.sampled) {
                self.record.clone_from(record);
                self.sampled += 1;
            } else if !self.start.rows.read(&mut self.record)? {
                let checked = if self.sampled > 0 { self.check_filter() } else { Ok(()) };
                self.filter = None;
                return checked.map(|()| false);
            }
            if self.start.is_structured {
                if self.record.count() > self.column_count() && self.start.rows.may_grow() {
                    self.grow();
                }
            } else if self.record.is_remark() || self.header().is_some_and(|header| self.repeats(header)) {
                continue;
            }
            let Some(Filter { condition, columns }) = &self.filter else { return Ok(true) };
            let value = |name: usize| columns[name].map_or("", |column| self.record.field(column));
            if condition.holds(&value).map_err(|cause| self.error(cause))? {
                return Ok(true);
            }
            self.filtered += 1;
        }
    }

    /// Files that were joined end to end repeat their header, which R writes without its first field.
    #[inline]
    fn repeats(&self, header: &Record) -> bool {
        self.record.repeats(header)
            || self.record.count() + 1 == header.count() && self.record.fields().eq(header.fields().skip(1))
    }

    /// Takes in the columns that have come with the current row.
    fn grow(&mut self) {
        let known = self.column_count();
        self.start.header = self.start.rows.headings();
        let headings: Vec<String> = self.header().into_iter().flat_map(Record::fields).map(plain).collect();
        let usual = Wanted::of(self.layout).usual(&headings);
        for (own, usual) in self.columns.iter_mut().zip(usual).skip(self.layout.required) {
            *own = own.or(usual.filter(|&column| column >= known));
        }
        self.locate_filter();
    }

    /// Refuses a row whose required values are missing, or are no ids.
    #[inline]
    pub fn check(&self) -> Result<()> {
        let record = &self.record;
        if record.count() > self.width && record.width() > self.width {
            let (found, width) = (counted(record.width(), "field"), self.width);
            return Err(self.error(format!(
                "this row has {found} where others have {width}; put a field that holds the separator in double quotes"
            )));
        }
        for role in (0..self.layout.required).filter(|&role| self.columns[role].is_some()) {
            let value = self.get(role);
            if !(1..=limits::ID_BYTES).contains(&value.len()) || value.bytes().min() < Some(b' ') {
                return Err(self.fault(role));
            }
        }
        Ok(())
    }

    /// What is wrong with the value for `role`.
    #[cold]
    pub fn fault(&self, role: usize) -> Error {
        let (value, name, count) = (self.get(role), self.layout.roles[role].name, self.record.count());
        if self.is_guessed()
            && !self.start.is_structured
            && self.record.width() == 1
            && self.start.sample.get(self.sampled).is_some_and(|next| next.width() >= self.layout.required.max(2))
            && self.record.line <= 5
        {
            return self.error(format!(
                "this row has 1 field, but needs {}; if it is a title, start it with # or add a header below it",
                self.layout.required
            ));
        }
        let column = self.columns[role].expect("a role with a fault has a column");
        if column >= count {
            let needed = self.columns[..self.layout.required].iter().flatten().max().map_or(0, |last| last + 1);
            let hint = if count == 1 { "; separate the fields with tabs or commas" } else { "" };
            return self.error(format!(
                "this row has {}, but needs {needed}: the {name} is missing{hint}",
                counted(count, "field")
            ));
        }
        self.error(match value.strip_prefix(SPOILED) {
            Some(what) => format!("the {name} is {what}; format the column as text and type it again"),
            None if value.is_empty() && self.layout.required > 1 => {
                let condition = Setting::Where.set_to(format!("{:?} != \"\"", self.heading(column)));
                format!("the {name} is empty; `{condition}` leaves such rows out")
            }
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
    pub fn id(&self, role: usize, prefix: &str) -> Cow<'_, str> {
        let (space, value) = (&self.prefixes[role], self.get(role));
        let prefix = if prefix.is_empty() || value.starts_with(prefix) { "" } else { prefix };
        if prefix.is_empty() && space.is_empty() { value.into() } else { [prefix, space, value].concat().into() }
    }

    pub fn column(&self, role: usize) -> Option<usize> {
        self.columns[role]
    }

    pub fn has_role(&self, column: usize) -> bool {
        self.columns.contains(&Some(column))
    }

    /// Whether the user's condition looks at the column.
    pub fn is_compared(&self, column: usize) -> bool {
        self.filter.as_ref().is_some_and(|filter| filter.columns.contains(&Some(column)))
    }

    /// Whether that condition lets through only rows with given values there.
    pub fn is_pinned(&self, column: usize) -> bool {
        let Some(Filter { condition, columns }) = &self.filter else { return false };
        columns.iter().position(|&own| own == Some(column)).is_some_and(|name| condition.pins(name))
    }

    /// Those of the header, or else of the widest of the first rows.
    pub fn column_count(&self) -> usize {
        self.header().map_or_else(|| self.start.sample.iter().map(Record::count).max().unwrap_or(0), Record::count)
    }

    /// What a column is called.
    pub fn heading(&self, column: usize) -> Cow<'_, str> {
        let heading = self.header().map(|header| bare(header.field(column))).filter(|heading| !heading.is_empty());
        heading.map_or_else(|| numbered_heading(column).into(), Cow::from)
    }

    /// Whether the column only numbers the rows.
    pub fn is_index(&self, column: usize) -> bool {
        match self.header() {
            Some(header) => column == 0 && ["", "unnamed0", "indexlevel0"].contains(&plain(header.field(0)).as_str()),
            None => self.is_guessed() && Some(column) < self.columns[0],
        }
    }

    /// The columns that have no role, but for one that only numbers the rows.
    pub fn other_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.column_count()).filter(|&column| !self.has_role(column) && !self.is_index(column))
    }

    /// The values of a column in the first rows.
    pub fn first_values(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.start.values(column)
    }

    /// Reads the column of the role `from` as that of `to`.
    pub fn recast(&mut self, from: usize, to: usize) {
        self.columns[to] = self.columns[from].take();
    }

    pub fn path(&self) -> &Path {
        &self.start.path
    }

    pub fn header(&self) -> Option<&Record> {
        self.start.header.as_ref()
    }

    /// Whether the file has a header and nothing else.
    pub fn is_only_a_header(&self) -> bool {
        !self.start.is_structured && self.header().is_some() && self.start.sample.is_empty()
    }

    pub fn is_guessed(&self) -> bool {
        self.start.is_guessed
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    pub fn line(&self) -> u64 {
        self.record.line
    }

    /// An error in the current row.
    pub fn error(&self, cause: impl Into<String>) -> Error {
        Error::input(self.path(), self.record.line, cause)
    }

    /// An error that shows the first rows.
    pub fn stop(&self, line: Option<u64>, cause: &str, advice: &str) -> Error {
        self.start.stop(line, cause, advice)
    }

    /// Which columns were taken, in words.
    pub fn describe(&self) -> String {
        let mut taken = Vec::new();
        for (role, column) in self.layout.roles.iter().zip(&self.columns).filter(|(role, _)| !role.name.is_empty()) {
            let Some(column) = *column else { continue };
            taken.push(match self.header().map(|header| header.field(column)).filter(|it| !it.is_empty()) {
                Some(heading) => format!("{} from {heading:?}", role.name),
                None => format!("{} from column {}", role.name, column + 1),
            });
        }
        let below = self
            .header()
            .filter(|header| header.line > 1)
            .map(|header| format!(", under the header in line {}", header.line));
        taken.join(", ") + &below.unwrap_or_default()
    }
}
