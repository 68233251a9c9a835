//! `kgask ask` with no query.

use std::io::{self, IsTerminal, Write};

use clap::ValueEnum;
use kgask_core::answering::explore::Extent;
use kgask_core::answering::query::{complete, quote_entity, quote_relation};
use kgask_core::answering::solve::{Filter, Request};
use kgask_core::graph::Graph;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::{CompletionType, Config, Context, Editor, Helper, Highlighter, Hinter, Validator};

use super::asker::Asker;
use super::{explore, schema, search};
use crate::{Failure, Outcome, report_bad_lines};

const HISTORY_FILE: &str = ".kgask_history";
const HELP: &str = "Tab completes relations and names; Ctrl-D ends. Besides queries:
  :schema           the relations          :search TEXT      find an entity
  :why ENTITY       explain the last query's verdict on an entity
  :describe ENTITY  its edges              :similar ENTITY   its nearest
  :paths A, B       what connects them     :show             the last query's translation
  :top N|all        answers to give        :proofs N         proofs for each
  :reasons N        reasons for each predicted edge
  :rank-by ORDER    best-proof, all-proofs, lift or enrichment
  :novel :known :all   which answers to give";

#[derive(Helper, Highlighter, Hinter, Validator)]
struct Names<'a>(&'a Graph);

impl Completer for Names<'_> {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(complete(self.0, &line[..cursor]))
    }
}

pub fn run(mut asker: Asker) -> Outcome {
    let failure = |cause: ReadlineError| Failure::Other(format!("cannot read from the terminal: {cause}"));
    let config = Config::builder().completion_type(CompletionType::List).auto_add_history(true).build();
    let mut editor = Editor::with_config(config).map_err(failure)?;
    editor.set_helper(Some(Names(asker.model.graph())));
    let interactive = io::stdin().is_terminal();
    // History is a convenience: a home that cannot be read or written must not stop the prompt.
    let history = std::env::home_dir().filter(|_| interactive).map(|home| home.join(HISTORY_FILE));
    if interactive {
        history.iter().for_each(|path| _ = editor.load_history(path));
        let example = &asker.model.schema().relations[0];
        writeln!(
            io::stderr(),
            "Ask, for example: ?x : {}({}, ?x)\n{HELP}",
            quote_relation(&example.name),
            quote_entity(&example.example[0])
        )?;
    }
    let (mut last_query, mut failed) = (None, 0);
    loop {
        let line = match editor.readline("kgask> ") {
            Ok(line) if ["quit", "exit", ":quit", ":q"].contains(&line.trim()) => break,
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(cause) => return Err(failure(cause)),
        };
        history.iter().for_each(|path| _ = editor.append_history(path));
        match obey(&mut asker, line.trim(), &mut last_query) {
            Err(Failure::Output(cause)) => return Err(cause.into()),
            Err(failure) => {
                failed += usize::from(!interactive);
                writeln!(io::stderr(), "{failure}")?;
            }
            Ok(()) => {}
        }
    }
    report_bad_lines(failed)
}

fn obey(asker: &mut Asker, line: &str, last_query: &mut Option<String>) -> Outcome {
    let (word, rest) = line.split_once(' ').map_or((line, ""), |(word, rest)| (word, rest.trim().trim_matches('"')));
    let number = || {
        rest.parse()
            .ok()
            .filter(|&number| number > 0)
            .ok_or_else(|| Failure::Other(format!("{word} takes a number, from 1")))
    };
    let Asker { model, format, console, request: Request { top, .. }, .. } = *asker;
    let extent = |usual: usize| explore::extent(top.unwrap_or(usual));
    let asked = || last_query.as_deref().ok_or_else(|| Failure::Other("ask a query first".into()));
    match word {
        "" => {}
        ":schema" => schema::run(asker.model, crate::cli::USUAL_PATHS, asker.format)?,
        ":search" => search::run(model, rest, None, extent(Extent::USUAL).top, format)?,
        ":describe" => explore::print(&model.describe(rest, &extent(Extent::USUAL_IN_DESCRIPTION))?, format, console)?,
        ":similar" => explore::print(&model.similar(rest, &extent(Extent::USUAL))?, format, console)?,
        ":paths" => {
            let [start, end] = two_names(&line[word.len()..])?;
            explore::print(&model.paths(&start, &end, &extent(Extent::USUAL))?, format, console)?
        }
        ":why" => asker.explain(asked()?, rest)?,
        ":show" => asker.show(asked()?)?,
        ":top" => asker.request.top = Some(if rest == "all" { Request::ALL } else { number()? }),
        ":rank-by" => asker.request.rank_by = ValueEnum::from_str(rest, true).map_err(Failure::Other)?,
        ":proofs" => asker.request.proofs = number()?,
        ":reasons" => asker.request.reasons = Some(if rest == "0" { 0 } else { number()? }),
        ":novel" => asker.request.filter = Filter::Novel,
        ":known" => asker.request.filter = Filter::Known,
        ":all" => asker.request.filter = Filter::All,
        _ if word.starts_with(':') || word == "help" => writeln!(io::stderr(), "{HELP}")?,
        _ => {
            asker.ask(line)?;
            *last_query = Some(line.into());
        }
    }
    Ok(())
}

/// A name with a comma in it needs double quotes.
fn two_names(text: &str) -> Result<[String; 2], Failure> {
    let plain = text.split(',').map(|name| name.trim().trim_matches('"').into()).collect::<Vec<String>>();
    let names = serde_json::from_str(&format!("[{text}]")).ok().or_else(|| plain.try_into().ok());
    names.ok_or_else(|| {
        Failure::Other(r#"write two entities with a comma between them, as in :paths "aspirin", "asthma""#.into())
    })
}
