use kgask_core::Model;
use kgask_core::base::progress::Observer;

use crate::Outcome;
use crate::cli::Select;
use crate::console::Console;
use crate::output::{self, Cell};

pub fn run(args: Select, console: &Console) -> Outcome {
    let (request, model) = (args.values.request()?, Model::load_mapped(&args.model)?);
    let selection = model.select(&args.query, &request)?;
    selection.warnings().iter().for_each(|warning| console.warn(warning.clone()));
    let rows = selection.rows().map(|row| row.map(Cell::from).collect());
    Ok(output::print(args.format, &selection, &selection.headings(), rows)?)
}
