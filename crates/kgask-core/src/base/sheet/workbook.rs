//! Rows as the sheets of an Excel workbook, in which a name such as SEPT9 stays text.

use std::io::{self, Write};

use rust_xlsxwriter::{Format, Worksheet, XlsxError};

use super::Cell;
use crate::base::words::grouped;

/// Excel's own limits.
const MOST_ROWS: u32 = 1 << 20;
const MOST_CHARACTERS: usize = 32_767;
/// In pixels. A proof would otherwise make its column wider than a screen.
const WIDEST_COLUMN: u32 = 420;

/// One sheet in the making.
pub struct WorkbookSheet {
    sheet: Worksheet,
    rows: u32,
    /// With this format, a cell stays text even when a person edits it.
    text: Format,
}

impl WorkbookSheet {
    /// Starts with a row of headings that stays in view.
    pub fn new<'a>(name: &str, headings: impl IntoIterator<Item = &'a str>) -> io::Result<Self> {
        let mut sheet = Worksheet::new();
        sheet.set_name(name).and_then(|sheet| sheet.set_freeze_panes(1, 0)).map_err(io::Error::other)?;
        sheet.write_row_with_format(0, 0, headings, &Format::new().set_bold()).map_err(io::Error::other)?;
        Ok(Self { sheet, rows: 1, text: Format::new().set_num_format("@") })
    }

    /// Adds a row, unless the sheet is full.
    pub fn add(&mut self, cells: Vec<Cell>) -> io::Result<()> {
        if self.rows == MOST_ROWS {
            let most = grouped(MOST_ROWS as usize);
            return Err(io::Error::other(format!("an Excel sheet holds only {most} rows; choose TSV or CSV")));
        }
        for (column, cell) in (0..).zip(cells) {
            self.write(column, cell).map_err(io::Error::other)?;
        }
        self.rows += 1;
        Ok(())
    }

    fn write(&mut self, column: u16, cell: Cell) -> Result<(), XlsxError> {
        let (sheet, row) = (&mut self.sheet, self.rows);
        match cell {
            Cell::Text(text) => sheet.write_string_with_format(row, column, cut_to_fit(text), &self.text)?,
            Cell::Count(count) => sheet.write_number(row, column, count as f64)?,
            Cell::Number(number) => sheet.write_number(row, column, number)?,
            Cell::Score(score) => sheet.write_number(row, column, super::shortest_decimal(score))?,
            Cell::Flag(flag) => sheet.write_boolean(row, column, flag)?,
            Cell::Missing => sheet,
        };
        Ok(())
    }
}

/// Excel counts in UTF-16.
fn cut_to_fit(text: String) -> String {
    if text.len() <= MOST_CHARACTERS || text.encode_utf16().count() <= MOST_CHARACTERS {
        return text;
    }
    let kept: Vec<u16> = text.encode_utf16().take(MOST_CHARACTERS - 1).collect();
    String::from_utf16_lossy(&kept) + "…"
}

/// Writes the sheets as one `.xlsx` file.
pub fn write_workbook(out: &mut (impl Write + ?Sized), sheets: Vec<WorkbookSheet>) -> io::Result<()> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    for WorkbookSheet { mut sheet, .. } in sheets {
        sheet.set_autofit_max_row(200).set_autofit_max_width(WIDEST_COLUMN).autofit();
        workbook.push_worksheet(sheet);
    }
    out.write_all(&workbook.save_to_buffer().map_err(io::Error::other)?)?;
    out.flush()
}
