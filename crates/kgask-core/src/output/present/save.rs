//! The answers to one query as a file to hand on.

use std::io;
use std::path::Path;

use super::network::{Network, Rows};
use super::{AnswerTable, remarks};
use crate::answering::solve::Answers;
use crate::base::files::Output;
use crate::base::sheet::{Holds, WorkbookSheet, ending_of, write_file, write_workbook};
use crate::learning::model::VERSION;
use crate::{Error, Result, row};

/// What a table is to hold. A workbook and GraphML hold both.
#[derive(Clone, Copy, PartialEq)]
pub enum Saved {
    /// A row for each answer.
    Answers,
    /// A row for each edge of their proofs and reasons.
    Network,
}

/// A file for the lists of one query, in the format that its name ends in.
pub struct ResultFile {
    output: Output,
    saved: Saved,
}

impl ResultFile {
    /// Checks that such a file can be written.
    pub fn new(path: &Path, saved: Saved) -> Result<Self> {
        if !["xlsx", "graphml", "csv", "tsv", "parquet"].contains(&ending_of(path).as_str()) {
            return Err(Error::input(path, None, "its name must end in .xlsx, .graphml, .csv, .tsv or .parquet"));
        }
        Ok(Self { output: Output::new(path)?, saved })
    }

    /// Writes the lists, of which there is at least one.
    pub fn write(&self, results: &[Answers]) -> Result<()> {
        let path = self.output.path();
        match ending_of(path).as_str() {
            "graphml" => self.output.write(|out| out.write_all(Network::of(results).graphml().as_bytes())),
            "xlsx" => self.output.write(|out| write_workbook(out, self.sheets(results)?)),
            _ => {
                let table = if self.saved == Saved::Answers { answers(results) } else { Network::of(results).edges() };
                let columns: Vec<_> = table.columns.iter().map(|(heading, holds)| (&heading[..], *holds)).collect();
                write_file(path, &columns, table.rows.into_iter().map(Ok))
            }
        }
    }

    fn sheets(&self, results: &[Answers]) -> io::Result<Vec<WorkbookSheet>> {
        let network = Network::of(results);
        let mut tables = [
            ("Answers", answers(results)),
            ("Edges", network.edges()),
            ("Nodes", network.nodes()),
            ("About", about(results)),
        ];
        // Cytoscape imports the first sheet.
        if self.saved == Saved::Network {
            tables[..3].rotate_left(1);
        }
        let mut sheets = Vec::new();
        for (name, Rows { columns, rows }) in tables {
            let mut sheet = WorkbookSheet::new(name, columns.iter().map(|(heading, _)| &heading[..]))?;
            rows.into_iter().try_for_each(|cells| sheet.add(cells))?;
            sheets.push(sheet);
        }
        Ok(sheets)
    }
}

fn answers(results: &[Answers]) -> Rows {
    let table = AnswerTable::new(results).with_origin(&[]);
    Rows {
        columns: table.columns().into_iter().map(|(heading, holds)| (heading.into(), holds)).collect(),
        rows: results.iter().flat_map(|result| table.rows(result).expect("it has room for all")).collect(),
    }
}

/// What made the lists, and what a reader should know about them.
fn about(results: &[Answers]) -> Rows {
    let mut rows = vec![row!["query", &results[0].query], row!["model", &results[0].model], row!["kgask", VERSION]];
    let mut notes: Vec<String> = Vec::new();
    for note in results.iter().flat_map(|result| result.warnings.iter().cloned().chain(remarks(result))) {
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    rows.extend(notes.into_iter().map(|note| row!["note", note]));
    Rows { columns: vec![("about".into(), Holds::Text), ("value".into(), Holds::Text)], rows }
}
