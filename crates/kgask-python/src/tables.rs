//! Answers, which Python keeps as JSON, as rows, text, HTML and files.

use std::path::PathBuf;

use kgask_core::answering::solve::Answers;
use kgask_core::base::sheet::{Cell, Holds, shortest_decimal, write_file};
use kgask_core::output::present::{self, AnswerTable, Network, ResultFile, Saved};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::convert::options;
use crate::errors::{Failure, Outcome};

pub type Rows = Vec<Py<PyTuple>>;

fn value(py: Python, cell: Cell) -> PyResult<Py<PyAny>> {
    match cell {
        Cell::Text(text) => text.into_py_any(py),
        Cell::Count(count) => count.into_py_any(py),
        Cell::Number(number) => number.into_py_any(py),
        Cell::Score(score) => shortest_decimal(score).into_py_any(py),
        Cell::Flag(flag) => flag.into_py_any(py),
        Cell::Missing => Ok(py.None()),
    }
}

pub fn tuple(py: Python, cells: Vec<Cell>) -> PyResult<Py<PyTuple>> {
    Ok(PyTuple::new(py, cells.into_iter().map(|cell| value(py, cell)).collect::<PyResult<Vec<_>>>()?)?.unbind())
}

/// The names of the columns that the results have together, and the rows of each.
#[pyfunction]
pub fn answer_rows(py: Python, results: Vec<String>) -> Outcome<(Vec<String>, Vec<Rows>)> {
    let results: Vec<Answers> = results.iter().map(|result| options(result)).collect::<Result<_, _>>()?;
    let table = AnswerTable::new(&results);
    let rows =
        |result| table.rows(result).expect("it has room for all").into_iter().map(|cells| tuple(py, cells)).collect();
    Ok((table.headings().into_iter().map(String::from).collect(), results.iter().map(rows).collect::<PyResult<_>>()?))
}

#[pyfunction]
pub fn answers_text(title: &str, answers: &str) -> Outcome<String> {
    let mut text = Vec::new();
    _ = present::answers(&mut text, title, &options(answers)?);
    Ok(String::from_utf8_lossy(&text).trim_end().into())
}

#[pyfunction]
pub fn answers_html(answers: &str) -> Outcome<String> {
    Ok(present::html_table(&options(answers)?))
}

#[pyfunction]
pub fn save_answers(path: PathBuf, answers: &str, as_network: bool) -> Outcome<()> {
    let file = ResultFile::new(&path, if as_network { Saved::Network } else { Saved::Answers })?;
    Ok(file.write(&[options(answers)?])?)
}

/// The headings and the rows of the edges of the proofs and reasons.
#[pyfunction]
pub fn network_rows(py: Python, answers: &str) -> Outcome<(Vec<String>, Rows)> {
    let edges = Network::of(&[options(answers)?]).edges();
    let rows = edges.rows.into_iter().map(|cells| tuple(py, cells)).collect::<PyResult<_>>()?;
    Ok((edges.columns.into_iter().map(|(heading, _)| heading).collect(), rows))
}

/// `results` yields the values of the `keys`, and the answers or else the error. A failed query gets one row.
#[pyfunction]
pub fn write_answers(path: PathBuf, keys: Vec<String>, results: &Bound<PyAny>) -> Outcome<()> {
    /// The results whose columns the file gets.
    const FIRST: usize = 100;
    let read = |result: PyResult<Bound<PyAny>>| -> Outcome<(Vec<String>, Answers, Option<String>)> {
        let (keys, answers, error): (Vec<String>, String, Option<String>) = result?.extract()?;
        Ok((keys, options(&answers)?, error))
    };
    let mut results = results.try_iter()?.map(read);
    let first: Vec<_> = results.by_ref().take(FIRST).collect::<Outcome<_>>()?;
    let table = AnswerTable::new(first.iter().map(|(_, answers, _)| answers)).with_origin(&keys);
    let columns: Vec<_> =
        keys.iter().map(|key| (&key[..], Holds::Text)).chain(table.columns()).chain([("error", Holds::Text)]).collect();
    let rows_of = |(keys, answers, error): (Vec<String>, Answers, Option<String>)| -> Vec<Vec<Cell>> {
        let row = |cells: Vec<Cell>, error: Cell| keys.iter().map(Cell::from).chain(cells).chain([error]).collect();
        match error.map_or_else(|| table.rows(&answers), Err) {
            Ok(rows) => rows.into_iter().map(|cells| row(cells, Cell::Missing)).collect(),
            Err(error) => vec![row(vec![Cell::Missing; table.columns().len()], error.into())],
        }
    };
    let rows = first.into_iter().map(Ok).chain(results).map(|result| result.map(rows_of)).flat_map(|rows| match rows {
        Ok(rows) => rows.into_iter().map(Ok).collect(),
        Err(failure) => vec![Err(failure)],
    });
    write_file::<Failure>(&path, &columns, rows)
}
