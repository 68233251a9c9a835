use kgask_core::Model;
use kgask_core::answering::solve::{Filter, Request};
use kgask_core::base::progress::Observer;
use kgask_core::input::read::{Input, Sources, read_list};
use kgask_core::output::present::{ResultFile, Saved};

use super::asker::Asker;
use super::prompt;
use crate::Outcome;
use crate::cli::Ask;
use crate::console::Console;
use crate::output::Format;

pub fn run(args: Ask, console: &Console) -> Outcome {
    let filter = match (args.known, args.novel) {
        (true, _) => Filter::Known,
        (_, true) => Filter::Novel,
        _ => Filter::All,
    };
    let background = args.background.map(|path| read_list(Input::open(&path)?)).transpose()?;
    let assume = Sources { edges: args.assume, ..Sources::default() }.read_triples(console)?;
    let mut request = Request {
        assume,
        top: args.top,
        proofs: args.proofs,
        reasons: args.reasons,
        filter,
        rank_by: args.rank_by,
        solving: args.method.solving(),
        background,
        ..args.values.request()?
    };
    request.check()?;
    let mut files = Vec::new();
    for (path, saved) in [(&args.out, Saved::Answers), (&args.network, Saved::Network)] {
        files.extend(path.as_deref().map(|path| ResultFile::new(path, saved)).transpose()?);
    }
    let mut model = if args.query.is_some() { Model::load_mapped(&args.model) } else { Model::load(&args.model) }?;
    // Many questions share one changed model.
    if !request.assume.is_empty() && (args.query.is_none() || args.show_query) {
        model = model.assuming(&std::mem::take(&mut request.assume), console)?;
        console.clear();
    }
    if !model.summary().calibrated {
        console.warn("this model had too few validation edges: its scores rank answers, but are not calibrated".into());
    }
    let asker = Asker { model: &model, request, format: args.format.unwrap_or_default(), files, console };
    match (&args.query, &args.queries, &args.explain) {
        (Some(query), _, _) if args.show_query => asker.show(query),
        (Some(query), _, Some(entity)) => asker.explain(query, entity),
        (Some(query), _, None) => asker.ask(query),
        (None, Some(path), _) => asker.batch(path, args.format.unwrap_or(Format::Json)),
        (None, None, _) => prompt::run(asker),
    }
}
