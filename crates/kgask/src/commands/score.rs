use kgask_core::Model;
use kgask_core::control::Observer;
use kgask_core::read::{EdgeRows, Input};

use super::report_bad_lines;
use crate::Outcome;
use crate::cli::Score;
use crate::console::Console;
use crate::output::{self, row};

pub fn run(args: Score, console: &Console) -> Outcome {
    let model = Model::load(&args.model)?;
    let (mut rows, mut failed) = (EdgeRows::new(Input::open(&args.triples)?, args.columns.columns.as_ref())?, 0);
    let mut sheet = output::sheet(args.format, &["head", "relation", "tail", "score", "known", "raw", "error"])?;
    while let batch @ [_, ..] = &model.score_batch(&mut rows, &mut failed)?[..] {
        for scored in batch {
            scored
                .error
                .iter()
                .for_each(|cause| console.warn(format!("{}, line {}: {cause}", args.triples.display(), scored.line)));
            sheet.write(scored, || {
                [row![
                    &scored.head,
                    &scored.relation,
                    &scored.tail,
                    scored.score,
                    scored.known,
                    scored.raw,
                    scored.error.as_ref()
                ]]
            })?;
        }
    }
    sheet.finish()?;
    report_bad_lines(failed)
}
