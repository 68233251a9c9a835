use std::io::Write;
use std::path::Path;

use kgask_core::control::Observer;
use kgask_core::present::{self, AnswerTable, ResultFile, Saved};
use kgask_core::query::translate;
use kgask_core::read::{Input, Sources, read_list};
use kgask_core::solve::{Answers, Filter, Request};
use kgask_core::{Error, Model};

use super::{prompt, report_bad_lines};
use crate::cli::Ask;
use crate::console::Console;
use crate::output::{self, Format, row};
use crate::{Failure, Outcome};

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

pub struct Asker<'a> {
    pub model: &'a Model,
    pub request: Request,
    pub format: Format,
    /// Where the answers are saved too.
    pub files: Vec<ResultFile>,
    pub console: &'a Console,
}

impl Asker<'_> {
    pub fn ask(&self, query: &str) -> Outcome {
        let results = match (self.format, self.request.filter) {
            (Format::Table, Filter::All) => self.model.ask_apart(query, &self.request)?.into(),
            _ => vec![self.model.ask(query, &self.request)?],
        };
        self.print(&present::titled(self.request.filter, results))
    }

    pub fn show(&self, query: &str) -> Outcome {
        let translation = translate(query, self.model.graph(), &self.request.lists, &self.request.parameters)?;
        Ok(writeln!(std::io::stdout(), "{translation}")?)
    }

    pub fn explain(&self, query: &str, entity: &str) -> Outcome {
        let result = self.model.explain(query, entity, &self.request)?;
        self.print(&[(present::standing(&result.answers[0]), result)])
    }

    fn print(&self, sections: &[(String, Answers)]) -> Outcome {
        for file in &self.files {
            file.write(&sections.iter().map(|(_, result)| result.clone()).collect::<Vec<_>>())?;
        }
        let first = &sections[0].1;
        let mut warnings: Vec<&String> = Vec::new();
        for warning in sections.iter().flat_map(|(_, result)| &result.warnings) {
            if !warnings.contains(&warning) {
                warnings.push(warning);
                self.console.warn(warning.clone());
            }
        }
        if self.format != Format::Table {
            let table = AnswerTable::new([first]).with_origin(&[]);
            return Ok(output::print(
                self.format,
                first,
                &table.headings(),
                table.rows(first).map_err(Failure::Other)?,
            )?);
        }
        let mut out = output::stdout();
        for (at, (title, result)) in sections.iter().enumerate() {
            write!(out, "{}", if at > 0 { "\n" } else { "" })?;
            present::answers(&mut out, title, result)?;
        }
        Ok(out.flush()?)
    }

    fn batch(&self, path: &Path, format: Format) -> Outcome {
        let (mut lines, mut failed) = (Input::open(path)?.lines(), 0);
        let mut batch = self.model.ask_batch(&mut lines, &self.request)?;
        let table = AnswerTable::new(batch.iter().filter_map(|line| line.answers.as_ref())).with_origin(&[]);
        let mut sheet = output::sheet(format, &[vec!["line"], table.headings()].concat())?;
        while !batch.is_empty() {
            for line in &batch {
                let mut error = line.error.clone();
                sheet.write(line, || {
                    let rows = line.answers.as_ref().map_or(Ok(Vec::new()), |result| table.rows(result));
                    let rows = rows.map_err(|cause| error = Some(Error::input(path, line.line, cause).to_string()));
                    rows.unwrap_or_default().into_iter().map(|cells| [row![line.line], cells].concat())
                })?;
                failed += usize::from(error.is_some());
                error.into_iter().for_each(|error| self.console.warn(error));
            }
            sheet.flush()?;
            batch = self.model.ask_batch(&mut lines, &self.request)?;
        }
        sheet.finish()?;
        report_bad_lines(failed)
    }
}
