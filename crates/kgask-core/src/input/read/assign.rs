//! Which column of a table gets which role. Columns are taken only where the headings or the shape leave one reading.

use super::advice::Suggestion;
use super::columns::edge::{ABOUT, HEAD, RELATION, TAIL, UNDIRECTED};
use super::columns::{Columns, Wanted, node, plain, widest};
use super::record::Record;
use super::start::Start;
use super::{truth_words, words};
use crate::base::setting::Setting;
use crate::base::words::counted;
use crate::{Error, Result};

impl Start<'_> {
    /// Finds the header, and the columns by that or else by the table's shape.
    pub(super) fn find_columns(&mut self, wanted: Wanted) -> Result<Columns> {
        self.take_header(wanted)?;
        self.check_numbers(wanted)?;
        let Some(header) = self.header.clone() else { return self.by_shape(wanted) };
        match (wanted.under(&header), wanted.is_edges()) {
            (Some(columns), true) => self.confirm(wanted, &header, columns),
            (Some(columns), false) => Ok(columns),
            (None, true) => {
                let pair = || wanted.with_choices(&header, self.pair(wanted).filter(|_| !wanted.is_chosen(HEAD))?);
                wanted.numbered().or_else(pair).ok_or_else(|| self.lacks_columns(wanted))
            }
            (None, false) => {
                let usual = wanted.under_partial(&header).or_else(|| self.nodes_in_order(wanted, &header));
                let columns = usual.or_else(|| wanted.numbered()).and_then(|usual| wanted.with_choices(&header, usual));
                columns.filter(|columns| columns[node::ID].is_some()).ok_or_else(|| self.lacks_columns(wanted))
            }
        }
    }

    /// Refuses the number of a column that the table does not have.
    fn check_numbers(&self, wanted: Wanted) -> Result<()> {
        let Some(count) = self.header.iter().chain(&self.sample).map(Record::count).max() else { return Ok(()) };
        let Some(past) = wanted.chosen.iter().find(|choice| choice.number() >= Some(count)) else { return Ok(()) };
        let cause = format!("column {} was chosen, but it has only {}", past.column, counted(count, "column"));
        Err(self.stop(None, &cause, "Columns are numbered from 1"))
    }

    /// Checks the columns that usual headings give against the values, and against the other headings.
    fn confirm(&self, wanted: Wanted, header: &Record, mut columns: Columns) -> Result<Columns> {
        let headings: Vec<String> = header.fields().map(plain).collect();
        if !wanted.is_chosen(RELATION) {
            self.pass_over_false_relations(wanted, headings.clone(), &mut columns);
        }
        if wanted.chosen.is_empty() {
            self.prefer_labels_to_numbers(&headings, &mut columns);
        }
        if columns[RELATION].is_none() && wanted.relation_name.is_none() {
            return Err(self.unclear(None, wanted, "no column holds the relation"));
        }
        if !wanted.is_chosen(HEAD)
            && let Some(rival) = rival_end(header, &headings, &columns)
        {
            let [usual, rival] = [columns[HEAD].unwrap_or_default(), rival].map(|column| header.field(column));
            return Err(self.unclear(None, wanted, &format!("the edges could start at {usual:?} or at {rival:?}")));
        }
        Ok(columns)
    }

    /// Gephi's `Type` is an edge's direction, and a `label` may be empty, or its truth. None of those is its relation.
    fn pass_over_false_relations(&self, wanted: Wanted, mut headings: Vec<String>, columns: &mut Columns) {
        let is_direction = |value: &str| ["directed", "undirected", "mixed"].contains(&value.to_lowercase().as_str());
        let is_no_relation = |value: &str| value.is_empty() || truth_words::truth(value).is_some();
        while let Some(column) = columns[RELATION] {
            if self.all_values(column, is_direction) {
                columns[UNDIRECTED] = Some(column);
            } else if headings[column] != "label" || self.sample.is_empty() || !self.values(column).all(is_no_relation)
            {
                return;
            }
            headings[column].clear();
            columns[RELATION] = wanted.usual(&headings)[RELATION];
        }
    }

    /// PyKEEN numbers entities and relations, and has what they are beside the numbers.
    fn prefer_labels_to_numbers(&self, headings: &[String], columns: &mut Columns) {
        let has_numbers =
            |column: Option<usize>| column.is_some_and(|column| self.all_values(column, words::is_number));
        let labels = headings.iter().position(|heading| heading == "relationlabel" || heading == "relationname");
        if labels.is_none() || !has_numbers(columns[RELATION]) {
            return;
        }
        columns[RELATION] = labels;
        for (end, about) in [HEAD, TAIL].into_iter().zip(ABOUT) {
            if columns[about.name].is_some() && has_numbers(columns[end]) {
                columns[end] = columns[about.name].take();
            }
        }
    }

    /// The columns of a table without a header.
    fn by_shape(&mut self, wanted: Wanted) -> Result<Columns> {
        if let Some(columns) = wanted.numbered() {
            return Ok(columns);
        }
        if wanted.is_chosen(HEAD) {
            return Err(self.lacks_columns(wanted));
        }
        let has_two_columns = widest(&self.sample) == wanted.first_with_data(&self.sample) + 2;
        let usual = match self.pair(wanted) {
            Some(pair) => pair,
            None if wanted.is_edges() && has_two_columns => {
                let cause = "each row needs a head, a relation and a tail, but it has two columns";
                return Err(self.unclear(None, wanted, cause));
            }
            None if wanted.relation_is_fixed && !self.sample.is_empty() => {
                return Err(self.unclear(None, wanted, "nothing tells which of its columns are the head and the tail"));
            }
            None => self.in_order(wanted)?,
        };
        self.is_guessed = true;
        wanted.with_choices(&Record::default(), usual).ok_or_else(|| self.lacks_columns(wanted))
    }

    /// The first columns, unless the shape suggests another order.
    fn in_order(&self, wanted: Wanted) -> Result<Columns> {
        let (columns, width) = (wanted.by_position(&self.sample), widest(&self.sample));
        let Some(second) = columns.get(RELATION).copied().flatten().filter(|_| wanted.is_edges()) else {
            return Ok(columns);
        };
        if self.has_count_line && width == 3 && (0..width).all(|column| self.all_values(column, words::is_integer)) {
            let [last, second] = [["1", "3", "2"], ["1", "2", "3"]].map(|order| Setting::Columns.set_to(order));
            let advice =
                &format!("If the relation comes last, as OpenKE writes it, give `{last}`; if second, `{second}`");
            return Err(self.stop(None, "nothing tells which column of numbers is the relation", advice));
        }
        let has_ids = self.all_values(second, |value| value.contains(char::is_numeric));
        if has_ids && (second + 2..width).any(|column| self.all_values(column, words::is_verb)) {
            return Err(self.unclear(None, wanted, "a later column looks more like relations than the second does"));
        }
        Ok(columns)
    }

    /// The head's and the tail's column, if the relation has a name and the table nothing else but numbers.
    fn pair(&self, wanted: Wanted) -> Option<Columns> {
        wanted.relation_name?;
        let (mut head, width) = (wanted.first_with_data(&self.sample), widest(&self.sample));
        if self.header.as_ref().is_some_and(|header| header.field(head).is_empty()) && width > head + 2 {
            head += 1;
        }
        let (tail, others) = (head + 1, head + 2..width);
        let could_be_triples = match &self.header {
            _ if others.is_empty() => false,
            _ if self.all_values(tail, words::is_verb) => true,
            // Benchmarks number their entities and relations.
            None => {
                !wanted.relation_is_fixed && width == 3 && (0..width).all(|it| self.all_values(it, words::is_integer))
            }
            Some(_) => false,
        };
        let is_one_entity =
            self.header.as_ref().is_some_and(|it| words::share_a_subject(it.field(head), it.field(tail)));
        let rest_is_numbers = others.into_iter().all(|column| self.all_values(column, words::is_number));
        if tail >= width || could_be_triples || is_one_entity || !rest_is_numbers {
            return None;
        }
        let mut columns = vec![None; wanted.layout.roles.len()];
        (columns[HEAD], columns[TAIL]) = (Some(head), Some(tail));
        Some(columns)
    }

    /// Under unusual headings, nodes have their id first, then their name, unless a heading says that it is their kind.
    fn nodes_in_order(&self, wanted: Wanted, header: &Record) -> Option<Columns> {
        let mut columns = vec![None; wanted.layout.roles.len()];
        columns[node::ID] = Some(0);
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
            return self.unclear(Some(header.line), wanted, "this looks like a header with unusual names");
        }
        let required = wanted.layout.roles[..wanted.layout.required].iter().map(|role| role.name);
        let needed: Vec<&str> = match wanted.chosen {
            [] => required.filter(|&name| name != "relation" || wanted.relation_name.is_none()).collect(),
            chosen => chosen.iter().map(|choice| choice.column.as_str()).collect(),
        };
        let first = self.header.as_ref().or(self.sample.front());
        let found: Vec<&str> = first.into_iter().flat_map(Record::fields).take(20).collect();
        let cause = format!("its columns {found:?} do not include all of {}", needed.join(", "));
        if wanted.is_edges() { self.unclear(None, wanted, &cause) } else { Error::input(&self.path, None, cause) }
    }

    /// An error that shows the first rows, and the likeliest way to read them.
    fn unclear(&self, line: Option<u64>, wanted: Wanted, cause: &str) -> Error {
        let advice =
            Suggestion::for_table(self).map_or("Each row needs a head and a tail".into(), |it| it.advice(wanted));
        self.stop(line, cause, &advice)
    }
}

/// A column with an unusual heading that could be an end, and stands before one whose heading has other meanings too: a
/// `source` is as often a database, and a `start` a position.
fn rival_end(header: &Record, headings: &[String], columns: &Columns) -> Option<usize> {
    const AMBIGUOUS: [&str; 9] = ["source", "sourceid", "src", "start", "end", "from", "s", "t", "o"];
    let [head, tail] = [columns[HEAD]?, columns[TAIL]?];
    if [head, tail].iter().all(|&end| !AMBIGUOUS.contains(&headings[end].as_str())) {
        return None;
    }
    (0..head.max(tail)).find(|&column| {
        let describes = |end: usize| headings[column].starts_with(headings[end].trim_end_matches("id"));
        let is_free = !columns.contains(&Some(column)) && !describes(head) && !describes(tail);
        let heading = header.field(column);
        let could_be_an_end = words::names_an_entity(heading) || headings[head].starts_with("source");
        is_free && could_be_an_end && !words::names_an_attribute(heading)
    })
}
