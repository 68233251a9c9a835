//! Asking one model, and printing the answers: for `ask`, its prompt, and the demo.

use std::io::Write;
use std::path::Path;

use kgask_core::answering::query::translate;
use kgask_core::answering::solve::{Answers, Filter, Request};
use kgask_core::base::progress::Observer;
use kgask_core::input::read::Input;
use kgask_core::output::present::{self, AnswerTable, ResultFile};
use kgask_core::{Error, Model};

use crate::console::Console;
use crate::output::{self, Format, row};
use crate::{Failure, Outcome, report_bad_lines};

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

    pub fn batch(&self, path: &Path, format: Format) -> Outcome {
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
