//! Where a table's header is, and which columns it gives. Columns are taken only where the headings or the shape leave
//! one reading.

use std::collections::VecDeque;
use std::path::PathBuf;

use hashbrown::HashSet;

use super::advice::{self, Suggestion};
use super::columns::edge::{ABOUT, HEAD, RELATION, TAIL, UNDIRECTED};
use super::columns::{Columns, Wanted, node, plain, widest};
use super::input::Input;
use super::record::{Record, Rows};
use super::{denial, formats, words};
use crate::control::{Error, Result};
use crate::graph::stands_for_no_number;

/// How many of a file's first rows its shape is judged by, and how many comments may come among those.
const SAMPLE_ROWS: usize = 100;
const SAMPLE_REMARKS: usize = 5000;

/// The first rows that are not blank.
pub(super) fn read_sample(rows: &mut dyn Rows) -> Result<VecDeque<Record>> {
    let (mut sample, mut record, mut data) = (VecDeque::new(), Record::default(), 0);
    while data < SAMPLE_ROWS && sample.len() < SAMPLE_REMARKS && rows.read(&mut record)? {
        if !record.is_blank() {
            data += usize::from(!record.is_remark() && !record.field(0).starts_with('!'));
            sample.push_back(record.clone());
        }
    }
    Ok(sample)
}

/// A file whose first rows have been read.
pub(super) struct Start<'a> {
    pub path: PathBuf,
    pub rows: Box<dyn Rows + 'a>,
    /// Once the columns have been looked for, only rows of data.
    pub sample: VecDeque<Record>,
    pub header: Option<Record>,
    /// Whether the format names its columns, and so has no comments or repeated headers among its rows.
    pub is_structured: bool,
    /// Whether the columns were taken by position, with nothing to confirm it.
    pub is_guessed: bool,
}

impl<'a> Start<'a> {
    pub fn read(input: Input<'a>, wanted: Wanted) -> Result<Self> {
        let path = input.path.clone();
        let mut rows = formats::open(input, wanted)?;
        let (sample, header) = (read_sample(rows.as_mut())?, rows.headings());
        Ok(Self { path, is_structured: header.is_some(), is_guessed: rows.is_guessed(), rows, sample, header })
    }

    /// The values of one column in the first rows.
    pub fn values(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.sample.iter().filter(|row| self.is_structured || !row.is_remark()).map(move |row| row.field(column))
    }

    /// Whether the column has values in the first rows, and all of those pass the test.
    pub fn all_values(&self, column: usize, passes: impl Fn(&str) -> bool) -> bool {
        let mut values =
            self.values(column).filter(|value| !value.is_empty() && !stands_for_no_number(value)).peekable();
        values.peek().is_some() && values.all(passes)
    }

    /// Takes the header and what stands above it out of the sample.
    pub fn find_columns(&mut self, wanted: Wanted) -> Result<Columns> {
        if !self.is_structured {
            match wanted.find_header(&self.sample) {
                Some((at, _)) => self.header = self.sample.drain(..=at).next_back(),
                None => self.take_unusual_header(wanted),
            }
            self.make_room_for_row_names(wanted)?;
        }
        let Some(header) = self.header.clone() else { return self.by_shape(wanted) };
        if let Some(columns) = wanted.under(&header) {
            return if wanted.is_edges() { self.confirm(wanted, &header, columns) } else { Ok(columns) };
        }
        if !wanted.is_edges() {
            let usual = wanted.under_partial(&header).or_else(|| self.nodes_in_order(wanted, &header));
            let columns = usual.or_else(|| wanted.numbered()).and_then(|usual| wanted.with_choices(&header, usual));
            return columns.filter(|columns| columns[0].is_some()).ok_or_else(|| self.lacks_columns(wanted));
        }
        let pair = || wanted.with_choices(&header, self.pair(wanted).filter(|_| !wanted.is_chosen(HEAD))?);
        wanted.numbered().or_else(pair).ok_or_else(|| self.lacks_columns(wanted))
    }

    /// Skips the lines before a table whose header, if it has one, lacks the usual headings.
    fn take_unusual_header(&mut self, wanted: Wanted) {
        let is_data = |row: &&Record| !row.field(0).starts_with(['#', '!']) && row.width() > 1;
        let fields = self.sample.iter().find(is_data).map_or(0, Record::count);
        let has_hashtags = self
            .sample
            .iter()
            .skip_while(|row| !is_data(row))
            .any(|row| !row.is_remark() && row.field(0).starts_with('#'));
        let mut commented = None;
        while let Some(row) = self.sample.front() {
            let start = row.field(0);
            let is_marked =
                start.strip_prefix('#').is_some_and(|rest| rest.starts_with(char::is_alphabetic)) && !has_hashtags;
            let is_alone = row.width() == 1 && fields > 1;
            if !(row.is_remark()
                || is_marked && fields > 1
                || start.starts_with('!') && row.width() < fields.min(3)
                || is_alone && words::is_integer(start))
            {
                break;
            }
            if start.starts_with('#') && row.width() == fields && row.count() == fields {
                commented = Some(row.clone());
            }
            self.sample.pop_front();
        }
        self.sample.retain(|row| !row.is_remark());
        let first = self.sample.front().cloned().unwrap_or_default();
        let inherited = wanted.inherited.filter(|header| header.count() == first.count());
        self.header = if inherited.is_none() && (wanted.under_partial(&first).is_some() || self.starts_with_headings())
        {
            self.sample.pop_front()
        } else {
            inherited.cloned().or(commented)
        };
    }

    /// Whether the first row reads as headings, and the others do not.
    fn starts_with_headings(&self) -> bool {
        let Some(first) = self.sample.front().filter(|_| self.sample.len() > 1) else { return false };
        let below = |column: usize| self.values(column).skip(1).filter(|value| !value.is_empty());
        let recurs = |column: usize| below(column).any(|value| value == first.field(column));
        if (0..first.count()).any(recurs) || words::is_verb(first.field(1)) && !words::is_heading(first.field(1)) {
            return false;
        }
        let is_heading = |&column: &usize| {
            let like_it = below(column).filter(|value| words::is_heading(value)).count();
            words::is_heading(first.field(column)) && 2 * like_it < below(column).count().max(1)
        };
        let is_over_numbers = |column: usize| {
            let is_word =
                first.field(column).starts_with(char::is_alphabetic) && !stands_for_no_number(first.field(column));
            is_word && below(column).next().is_some() && below(column).all(words::is_number)
        };
        let headings = (0..first.count()).filter(is_heading).count();
        headings >= 2 || (0..first.count()).any(is_over_numbers) && (headings == 1 || self.sample.len() > 3)
    }

    /// R writes the rows' names before their fields, and gives that column no heading.
    fn make_room_for_row_names(&mut self, wanted: Wanted) -> Result<()> {
        let Some(header) = self.header.clone() else { return Ok(()) };
        let rows: Vec<&Record> = self.sample.iter().filter(|row| !row.is_remark() && !row.repeats(&header)).collect();
        let names: HashSet<&str> = rows.iter().map(|row| row.field(0)).collect();
        if rows.is_empty() || rows.iter().any(|row| row.count() != header.count() + 1) || names.len() < rows.len() {
            return Ok(());
        }
        // Rows that only end in a separator are no wider than the header, but nor are R's if their last column is empty.
        let is_wider = rows.iter().any(|row| row.width() > header.width());
        if !is_wider && !(1..=rows.len()).all(|number| names.contains(number.to_string().as_str())) {
            return Ok(());
        }
        let are_numbers =
            is_wider && names.iter().all(|name| words::is_integer(name)) && (rows.len() > 1 || names.contains("1"));
        if wanted.numbered().is_some() && !are_numbers {
            self.header = Some(Record::of(header.line, (0..=header.count()).map(|_| "")));
        } else if are_numbers {
            self.header = Some(Record::of(header.line, [""].into_iter().chain(header.fields())));
        } else if let Some(columns) = wanted.under(&header).filter(|_| wanted.is_edges()) {
            let numbers = |first: usize| {
                columns[..3].iter().flatten().map(|it| (it + first).to_string()).collect::<Vec<_>>().join(",")
            };
            let advice = format!(
                "If the first field only names the row, as R writes it, give `--columns {}`; if not, `--columns {}`",
                numbers(2),
                numbers(1)
            );
            return Err(self.stop(None, "each row has one field more than the header", &advice));
        } else {
            return Err(self.stop(None, "each row has one field more than the header", "Give that column a heading"));
        }
        Ok(())
    }

    /// Checks the columns that usual headings give against the values, and against the other headings.
    fn confirm(&self, wanted: Wanted, header: &Record, mut columns: Columns) -> Result<Columns> {
        let mut headings: Vec<String> = header.fields().map(plain).collect();
        let find = |headings: &[String], wanted: &str| headings.iter().position(|heading| heading == wanted);
        // Gephi's `Type` is an edge's direction, and a `label` of 0 and 1 its truth.
        while let Some(column) = columns[RELATION].filter(|_| !wanted.is_chosen(RELATION)) {
            if self.all_values(column, |value| {
                ["directed", "undirected", "mixed"].contains(&value.to_lowercase().as_str())
            }) {
                columns[UNDIRECTED] = Some(column);
            } else if headings[column] != "label" || !self.all_values(column, |value| denial::truth(value).is_some()) {
                break;
            }
            headings[column].clear();
            columns[RELATION] = wanted.usual(&headings)[RELATION];
        }
        // PyKEEN numbers entities and relations, and has what they are beside the numbers.
        let labels = find(&headings, "relationlabel").or_else(|| find(&headings, "relationname"));
        if wanted.chosen.is_empty()
            && labels.is_some()
            && columns[RELATION].is_some_and(|it| self.all_values(it, words::is_number))
        {
            columns[RELATION] = labels;
            for (end, about) in [HEAD, TAIL].into_iter().zip(ABOUT) {
                if columns[about.name].is_some() && columns[end].is_some_and(|it| self.all_values(it, words::is_number))
                {
                    columns[end] = columns[about.name].take();
                }
            }
        }
        if columns[RELATION].is_none() && wanted.relation_name.is_none() {
            return Err(self.unclear(wanted, "no column holds the relation"));
        }
        // A `source` is as often a database as a head, and a `start` a position.
        const AMBIGUOUS: [&str; 9] = ["source", "sourceid", "src", "start", "end", "from", "s", "t", "o"];
        let ends = [HEAD, TAIL].map(|end| columns[end].expect("the header has both ends"));
        let is_about_an_end =
            |column: usize| ends.iter().any(|&end| headings[column].starts_with(headings[end].trim_end_matches("id")));
        let is_rival = |&column: &usize| {
            !columns.contains(&Some(column))
                && !words::names_an_attribute(header.field(column))
                && !is_about_an_end(column)
                && (words::names_an_entity(header.field(column)) || headings[ends[0]].starts_with("source"))
        };
        if !wanted.is_chosen(HEAD)
            && ends.iter().any(|&end| AMBIGUOUS.contains(&headings[end].as_str()))
            && let Some(rival) = (0..ends[0].max(ends[1])).find(is_rival)
        {
            let [usual, rival] = [ends[0], rival].map(|column| header.field(column));
            return Err(self.unclear(wanted, &format!("the edges could start at {usual:?} or at {rival:?}")));
        }
        Ok(columns)
    }

    /// The columns of a table without a header.
    fn by_shape(&mut self, wanted: Wanted) -> Result<Columns> {
        if let Some(columns) = wanted.numbered() {
            return Ok(columns);
        }
        let (first, no_header) = (wanted.first_with_data(&self.sample), Record::default());
        let usual = match self.pair(wanted) {
            Some(pair) => pair,
            None if wanted.is_edges() && widest(&self.sample) == first + 2 => {
                return Err(self.unclear(wanted, "each row needs a head, a relation and a tail, but it has two columns"));
            }
            None if wanted.relation_is_fixed && !self.sample.is_empty() => {
                return Err(self.unclear(wanted, "nothing tells which of its columns are the head and the tail"));
            }
            None => wanted.by_position(&self.sample),
        };
        self.is_guessed = true;
        if wanted.is_chosen(0) { None } else { wanted.with_choices(&no_header, usual) }
            .ok_or_else(|| self.lacks_columns(wanted))
    }

    /// The head's and the tail's column, if the relation has a name and the table nothing else but numbers.
    fn pair(&self, wanted: Wanted) -> Option<Columns> {
        wanted.relation_name?;
        let (first, width) = (wanted.first_with_data(&self.sample), widest(&self.sample));
        let first =
            first + usize::from(self.header.as_ref().is_some_and(|it| it.field(first).is_empty()) && width > first + 2);
        let is_pair = width >= first + 2
            && (first + 2..width).all(|column| self.all_values(column, words::is_number))
            && (width == first + 2 || !self.all_values(first + 1, words::is_verb))
            && (width != 3
                || self.header.is_some()
                || wanted.relation_is_fixed
                || !self.all_values(0, words::is_integer)
                || !self.all_values(2, words::is_integer))
            && self.header.as_ref().is_none_or(|it| !words::share_a_subject(it.field(first), it.field(first + 1)));
        let mut columns = vec![None; wanted.layout.roles.len()];
        (columns[HEAD], columns[TAIL]) = (Some(first), Some(first + 1));
        is_pair.then_some(columns)
    }

    /// Under unusual headings, nodes have their id first, then their name, unless a heading says that it is their kind.
    fn nodes_in_order(&self, wanted: Wanted, header: &Record) -> Option<Columns> {
        let mut columns = vec![None; wanted.layout.roles.len()];
        columns[0] = Some(0);
        if columns.len() > node::KIND {
            columns[node::KIND] = header.fields().position(words::names_a_kind).filter(|&column| column > 0);
            columns[node::NAME] = (1..header.count()).find(|&column| columns[node::KIND] != Some(column));
        }
        (!self.is_structured || header.count() == 1).then_some(columns)
    }

    fn lacks_columns(&self, wanted: Wanted) -> Error {
        if let Some(header) = &self.header
            && wanted.is_edges()
            && wanted.chosen.is_empty()
            && !self.is_structured
            && wanted.under_partial(header).is_none()
        {
            return self.unclear_at(Some(header.line), wanted, "this looks like a header with unusual names");
        }
        let required = wanted.layout.roles[..wanted.layout.required].iter().map(|role| role.name);
        let needed: Vec<&str> = match wanted.chosen {
            [] => required.filter(|&name| name != "relation" || wanted.relation_name.is_none()).collect(),
            chosen => chosen.iter().map(|choice| choice.column.as_str()).collect(),
        };
        let first = self.header.as_ref().or(self.sample.front());
        let found: Vec<&str> = first.into_iter().flat_map(Record::fields).take(20).collect();
        let cause = format!("its columns {found:?} do not include all of {}", needed.join(", "));
        if wanted.is_edges() { self.unclear(wanted, &cause) } else { Error::input(&self.path, None, cause) }
    }

    /// An error that shows the first rows, and the likeliest way to read them.
    fn unclear(&self, wanted: Wanted, cause: &str) -> Error {
        self.unclear_at(None, wanted, cause)
    }

    fn unclear_at(&self, line: Option<u64>, wanted: Wanted, cause: &str) -> Error {
        let advice =
            Suggestion::for_table(self).map_or("Each row needs a head and a tail".into(), |it| it.advice(wanted));
        self.stop(line, cause, &advice)
    }

    /// An error that shows the first rows.
    pub fn stop(&self, line: Option<u64>, cause: &str, advice: &str) -> Error {
        advice::stop(&self.path, line, cause, self.header.iter().chain(&self.sample), advice)
    }
}
