//! Where a table's header is, if it has one.

use hashbrown::HashSet;

use super::columns::Wanted;
use super::record::Record;
use super::start::Start;
use super::words;
use crate::Result;
use crate::base::setting::Setting;
use crate::graph::stands_for_no_number;

impl Start<'_> {
    /// Takes the header, and whatever stands above the table, out of the sample.
    pub(super) fn take_header(&mut self, wanted: Wanted) -> Result<()> {
        if self.is_structured {
            return Ok(());
        }
        self.header = match wanted.find_header(&self.sample) {
            Some((at, _)) => self.sample.drain(..=at).next_back(),
            None => self.take_unusual_header(wanted),
        };
        self.make_room_for_row_names(wanted)
    }

    fn take_unusual_header(&mut self, wanted: Wanted) -> Option<Record> {
        let commented = self.skip_lines_before_table();
        self.sample.retain(|row| !row.is_remark());
        let first = self.sample.front()?;
        if let Some(inherited) = wanted.inherited.filter(|header| header.count() == first.count()) {
            return Some(inherited.clone());
        }
        if wanted.under_partial(first).is_some() || self.starts_with_headings() {
            self.sample.pop_front()
        } else {
            commented
        }
    }

    /// Returns the last comment that has as many fields as the table, which is its header.
    fn skip_lines_before_table(&mut self) -> Option<Record> {
        let is_data = |row: &&Record| !row.field(0).starts_with(['#', '!']) && row.width() > 1;
        let fields = self.sample.iter().find(is_data).map_or(0, Record::count);
        let mut from_data_on = self.sample.iter().skip_while(|row| !is_data(row));
        let ids_have_hashes = from_data_on.any(|row| !row.is_remark() && row.field(0).starts_with('#'));
        let is_before_table = |row: &mut Record| {
            let start = row.field(0);
            let is_comment =
                start.strip_prefix('#').is_some_and(|rest| rest.starts_with(char::is_alphabetic)) && !ids_have_hashes;
            let is_notice = start.starts_with('!') && row.width() < fields.min(3);
            let is_count = row.width() == 1 && words::is_integer(start);
            row.is_remark() || fields > 1 && (is_comment || is_notice || is_count)
        };
        let mut commented = None;
        while let Some(row) = self.sample.pop_front_if(is_before_table) {
            self.has_count_line |= words::is_integer(row.field(0));
            if row.field(0).starts_with('#') && row.width() == fields && row.count() == fields {
                commented = Some(row);
            }
        }
        commented
    }

    /// Whether the first row reads as headings, and the others do not.
    fn starts_with_headings(&self) -> bool {
        /// So many numbers under a word show it to be a heading, whatever it says.
        const ENOUGH_NUMBERS: usize = 3;
        let Some(first) = self.sample.front() else { return false };
        let has_digit = |text: &str| text.contains(char::is_numeric);
        if self.sample.len() == 1 {
            return first.width() > 2 && first.fields().all(|top| words::is_heading(top) && !has_digit(top));
        }
        if words::is_verb(first.field(1)) && !words::is_heading(first.field(1)) {
            return false;
        }
        let (mut headings, mut most_numbers, mut words_over_ids) = (0, 0, 0);
        for (column, top) in first.fields().enumerate() {
            let below: Vec<&str> = self.values(column).skip(1).filter(|value| !value.is_empty()).collect();
            if below.contains(&top) {
                return false;
            }
            let like_headings = below.iter().filter(|value| words::is_heading(value)).count();
            headings += usize::from(words::is_heading(top) && 2 * like_headings < below.len().max(1));
            let is_word = top.starts_with(char::is_alphabetic) && !has_digit(top) && !stands_for_no_number(top);
            words_over_ids += usize::from(is_word && below.len() > 1 && below.iter().all(|value| has_digit(value)));
            if is_word && below.iter().all(|value| words::is_number(value)) {
                most_numbers = most_numbers.max(below.len());
            }
        }
        match headings {
            _ if words_over_ids > 2 => true,
            0 => most_numbers >= ENOUGH_NUMBERS && first.count() > 1,
            1 => most_numbers > 0,
            _ => true,
        }
    }

    /// R writes the rows' names before their fields, and gives that column no heading.
    fn make_room_for_row_names(&mut self, wanted: Wanted) -> Result<()> {
        let Some(header) = self.header.clone() else { return Ok(()) };
        let rows: Vec<&Record> = self.sample.iter().filter(|row| !row.is_remark() && !row.repeats(&header)).collect();
        let names: HashSet<&str> = rows.iter().map(|row| row.field(0)).collect();
        if rows.is_empty() || rows.iter().any(|row| row.count() != header.count() + 1) || names.len() < rows.len() {
            return Ok(());
        }
        // A row with one field more than the header may only end in a separator. It may also be a row that R
        // has numbered, and whose last column is empty.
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
                Setting::Columns
                    .set_to(columns[..3].iter().flatten().map(|it| (it + first).to_string()).collect::<Vec<_>>())
            };
            let advice = format!(
                "If the first field only names the row, as R writes it, give `{}`; if not, `{}`",
                numbers(2),
                numbers(1)
            );
            return Err(self.stop(None, "each row has one field more than the header", &advice));
        } else {
            return Err(self.stop(None, "each row has one field more than the header", "Give that column a heading"));
        }
        Ok(())
    }
}
