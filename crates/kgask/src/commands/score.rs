use kgask_core::Model;
use kgask_core::answering::batch::ScoredTriple;
use kgask_core::base::progress::Observer;
use kgask_core::input::read::{EdgeRows, Input, Kept};

use crate::cli::Score;
use crate::console::Console;
use crate::output::{self, Cell, row};
use crate::{Outcome, report_bad_lines};

pub fn run(args: Score, console: &Console) -> Outcome {
    /// A file of up to this many bytes is scored sooner than a large model is copied.
    const SMALL: u64 = 1 << 20;
    // A mapped model must be done with before anything is printed, since a full pipe can hold the command up for ever.
    let is_small = args.triples.metadata().is_ok_and(|file| file.is_file() && file.len() <= SMALL);
    let model = if is_small { Model::load_mapped(&args.model) } else { Model::load(&args.model) }?;
    let (mut rows, mut failed) = (EdgeRows::new(Input::open(&args.triples)?, &args.reading.options(Kept::All))?, 0);
    let mut batch = model.score_batch(&mut rows, &mut failed)?;
    while is_small
        && let more = model.score_batch(&mut rows, &mut failed)?
        && !more.is_empty()
    {
        batch.extend(more);
    }
    let others = ScoredTriple::other_headings(&rows);
    let headings: Vec<&str> = ScoredTriple::COLUMNS.into_iter().chain(others.iter().map(String::as_str)).collect();
    let mut sheet = output::sheet(args.format, &headings)?;
    while !batch.is_empty() {
        for scored in &batch {
            scored
                .error
                .iter()
                .for_each(|cause| console.warn(format!("{}, line {}: {cause}", args.triples.display(), scored.line)));
            sheet.write(scored, || {
                let mut cells = row![
                    &scored.head,
                    &scored.relation,
                    &scored.tail,
                    scored.score,
                    scored.known,
                    scored.raw,
                    scored.error.as_ref()
                ];
                cells.extend(scored.others.values.iter().map(Cell::from));
                cells.resize(headings.len(), Cell::Missing);
                [cells]
            })?;
        }
        batch = model.score_batch(&mut rows, &mut failed)?;
    }
    sheet.finish()?;
    report_bad_lines(failed)
}
