//! `kgask describe`, `paths` and `similar`.

use std::io::Write;

use kgask_core::answering::explore::Extent;
use kgask_core::base::progress::Observer;
use kgask_core::base::stop::Stop;
use kgask_core::output::present::Shown;

use crate::Outcome;
use crate::console::Console;
use crate::output::{self, Format};

pub fn extent(top: usize) -> Extent {
    Extent::new(top, Stop::default())
}

pub fn print<T: Shown>(result: &T, format: Format, console: &Console) -> Outcome {
    result.warnings().iter().for_each(|warning| console.warn(warning.clone()));
    if format != Format::Table {
        return Ok(output::print(format, result, T::HEADINGS, result.rows())?);
    }
    let mut out = output::stdout();
    result.write(&mut out)?;
    Ok(out.flush()?)
}
