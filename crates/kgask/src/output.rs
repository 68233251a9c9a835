//! Results on standard output.

use std::io::{self, BufWriter, IsTerminal, Stdout};

pub use kgask_core::base::sheet::{Cell, Format};
pub use kgask_core::row;
use serde::Serialize;

pub fn stdout() -> BufWriter<Stdout> {
    BufWriter::with_capacity(1 << 16, io::stdout())
}

pub fn sheet(format: Format, headings: &[impl AsRef<str>]) -> io::Result<kgask_core::base::sheet::Sheet<Stdout>> {
    if format == Format::Xlsx && io::stdout().is_terminal() {
        return Err(io::Error::other("a workbook is no text; send it to a file, as in `> results.xlsx`"));
    }
    kgask_core::base::sheet::Sheet::new(io::stdout(), format, headings)
}

/// Prints one whole result.
pub fn print(
    format: Format,
    value: &impl Serialize,
    headings: &[&str],
    rows: impl IntoIterator<Item = Vec<Cell>>,
) -> io::Result<()> {
    let mut sheet = sheet(format, headings)?;
    sheet.write(value, || rows)?;
    sheet.finish()
}
