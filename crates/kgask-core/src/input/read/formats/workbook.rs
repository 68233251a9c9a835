//! Excel workbooks.

use std::io::BufReader;

use calamine::{DataRef, Reader, Xlsx, XlsxError};

use crate::input::read::columns::Wanted;
use crate::input::read::input::Input;
use crate::input::read::record::{Record, SPOILED};
use crate::{Error, Result};

/// The rows of the one sheet that has any; else of the one that is named for what is wanted, or has its header.
pub(super) fn open(input: Input, wanted: Wanted) -> Result<std::vec::IntoIter<Record>> {
    let path = input.path.clone();
    let unreadable = |cause: XlsxError| Error::input(&path, None, format!("the workbook cannot be read: {cause}"));
    let mut workbook = Xlsx::new(BufReader::new(input.into_file()?)).map_err(unreadable)?;
    let mut sheets = Vec::new();
    for name in workbook.sheet_names() {
        match rows(&mut workbook, &name) {
            Ok(rows) => sheets.extend(rows.iter().any(|row| !row.is_blank()).then_some((name, rows))),
            Err(XlsxError::NotAWorksheet(_)) => {}
            Err(cause) => return Err(unreadable(cause)),
        }
    }
    let names: Vec<String> = sheets.iter().map(|(name, _)| name.clone()).collect();
    if names.iter().any(|name| name.eq_ignore_ascii_case(wanted.layout.noun)) {
        sheets.retain(|(name, _)| name.eq_ignore_ascii_case(wanted.layout.noun));
    } else if sheets.len() > 1 {
        sheets.retain(|(_, rows)| {
            wanted.find_header(&rows.iter().filter(|row| !row.is_blank()).take(30).cloned().collect()).is_some()
        });
    }
    if sheets.len() != 1 && !names.is_empty() {
        let cause = format!(
            "it has the sheets {names:?}; rename the one to read to {:?}, or save it alone",
            wanted.layout.noun
        );
        return Err(Error::input(&path, None, cause));
    }
    Ok(sheets.pop().map(|(_, rows)| rows).unwrap_or_default().into_iter())
}

/// Reads cell by cell: one stray cell far down and to the right would make a dense range take gigabytes.
fn rows(workbook: &mut Xlsx<BufReader<std::fs::File>>, sheet: &str) -> Result<Vec<Record>, XlsxError> {
    const MOST_COLUMNS: u32 = 1000;
    let (mut cells, mut rows) = (workbook.worksheet_cells_reader(sheet)?, Vec::<Record>::new());
    while let Some(cell) = cells.next_cell()? {
        let (row, column) = cell.get_position();
        let text = match cell.get_value() {
            DataRef::Empty => continue,
            _ if column >= MOST_COLUMNS => continue,
            DataRef::String(text) => text.trim().into(),
            DataRef::SharedString(text) => text.trim().into(),
            DataRef::Int(number) => number.to_string(),
            DataRef::Float(number) => number.to_string(),
            DataRef::Bool(flag) => flag.to_string().to_uppercase(),
            DataRef::Error(error) => format!("{SPOILED}the spreadsheet error {error}"),
            _ => format!("{SPOILED}a date, which is what spreadsheets make of names such as SEPT2"),
        };
        if rows.last().is_none_or(|last| last.line != u64::from(row) + 1) {
            rows.push(Record::of(u64::from(row) + 1, []));
        }
        let last = rows.last_mut().expect("a row was just added");
        (last.count()..column as usize).for_each(|_| last.push(""));
        last.push(&text);
    }
    Ok(rows)
}
