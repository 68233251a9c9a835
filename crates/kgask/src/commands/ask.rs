use std::io::Write;
use std::path::Path;

use kgask_core::Model;
use kgask_core::control::{Observer, grouped};
use kgask_core::present::{self, ANSWER_COLUMNS, answer_row};
use kgask_core::read::Input;
use kgask_core::solve::{Answers, Filter, Request};

use super::{prompt, report_bad_lines};
use crate::Outcome;
use crate::cli::Ask;
use crate::console::Console;
use crate::output::{self, Format, row};

pub fn run(args: Ask, console: &Console) -> Outcome {
    let filter = match (args.known, args.novel) {
        (true, _) => Filter::Known,
        (_, true) => Filter::Novel,
        _ => Filter::All,
    };
    let (solving, lists) = (args.method.solving(), args.method.lists()?);
    let request = Request {
        top: args.top,
        proofs: args.proofs,
        reasons: args.reasons,
        filter,
        rank_by: args.rank_by,
        solving,
        lists,
        ..Request::default()
    };
    request.check()?;
    let model = if args.query.is_some() { Model::load_mapped(&args.model) } else { Model::load(&args.model) }?;
    if !model.summary().calibrated {
        console.warn("this model had too few validation edges: its scores rank answers, but are not calibrated".into());
    }
    let asker = Asker { model: &model, request, format: args.format.unwrap_or_default(), console };
    match (&args.query, &args.queries, &args.explain) {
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
    pub console: &'a Console,
}

impl Asker<'_> {
    pub fn ask(&self, query: &str) -> Outcome {
        let sections = match (self.format, self.request.filter) {
            (Format::Table, Filter::All) => {
                [Filter::Known, Filter::Novel].into_iter().zip(self.model.ask_apart(query, &self.request)?).collect()
            }
            (_, filter) => vec![(filter, self.model.ask(query, &self.request)?)],
        };
        let titled = sections.into_iter().map(|(filter, result)| match filter {
            Filter::Known if result.known_count > result.answers.len() => {
                (format!("Known answers ({} in all)", grouped(result.known_count)), result)
            }
            Filter::Known => ("Known answers".into(), result),
            _ => ("Predicted answers".into(), result),
        });
        self.print(&titled.collect::<Vec<_>>())
    }

    pub fn explain(&self, query: &str, entity: &str) -> Outcome {
        let result = self.model.explain(query, entity, &self.request)?;
        let answer = &result.answers[0];
        let verdict = match (answer.rank, answer.known) {
            (0, _) if answer.score == 0.0 => "is no answer".into(),
            (0, true) => "is a known answer, which --novel leaves out".into(),
            (0, false) => "is a predicted answer, which --known leaves out".into(),
            (rank, true) => format!("is a known answer, at rank {} among those", grouped(rank)),
            (rank, false) => format!("is a predicted answer, at rank {} among those", grouped(rank)),
        };
        self.print(&[(format!("{} {verdict}", answer.entity.name), result)])
    }

    fn print(&self, sections: &[(String, Answers)]) -> Outcome {
        let first = &sections[0].1;
        let mut warnings: Vec<&String> = Vec::new();
        for warning in sections.iter().flat_map(|(_, result)| &result.warnings) {
            if !warnings.contains(&warning) {
                warnings.push(warning);
                self.console.warn(warning.clone());
            }
        }
        if self.format != Format::Table {
            return Ok(output::print(
                self.format,
                first,
                &ANSWER_COLUMNS.map(|column| column.0),
                first.answers.iter().map(answer_row),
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
        let mut sheet = output::sheet(format, &[&["line"][..], &ANSWER_COLUMNS.map(|column| column.0)].concat())?;
        while let batch @ [_, ..] = &self.model.ask_batch(&mut lines, &self.request)?[..] {
            for line in batch {
                if let Some(error) = &line.error {
                    failed += 1;
                    self.console.warn(error.clone());
                }
                let answers = line.answers.iter().flat_map(|result| &result.answers);
                sheet.write(line, || {
                    answers.map(|answer| row![line.line].into_iter().chain(answer_row(answer)).collect())
                })?;
            }
            sheet.flush()?;
        }
        sheet.finish()?;
        report_bad_lines(failed)
    }
}
