//! Answers, which Python keeps as JSON, as rows, text, HTML and files.

use std::path::PathBuf;

use kgask_core::present::{self, ANSWER_COLUMNS, answer_row};
use kgask_core::sheet::{Cell, Holds, write_file};
use kgask_core::solve::Answers;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::convert::options;
use crate::errors::{Failure, Outcome};

fn value(py: Python, cell: Cell) -> PyResult<Py<PyAny>> {
    match cell {
        Cell::Text(text) => text.into_py_any(py),
        Cell::Count(count) => count.into_py_any(py),
        Cell::Number(number) => number.into_py_any(py),
        // The shortest decimal, as in JSON.
        Cell::Score(score) => score.to_string().parse::<f64>()?.into_py_any(py),
        Cell::Flag(flag) => flag.into_py_any(py),
        Cell::Missing => Ok(py.None()),
    }
}

/// The names of the columns, and a row for each answer.
#[pyfunction]
pub fn answer_rows(py: Python, answers: &str) -> Outcome<(Vec<&'static str>, Vec<Py<PyTuple>>)> {
    let row = |answer| {
        Ok(PyTuple::new(py, answer_row(answer).into_iter().map(|cell| value(py, cell)).collect::<PyResult<Vec<_>>>()?)?
            .unbind())
    };
    let answers: Answers = options(answers)?;
    Ok((ANSWER_COLUMNS.map(|column| column.0).into(), answers.answers.iter().map(row).collect::<PyResult<_>>()?))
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

/// `results` yields the values of the `keys`, and the answers or else the error. A failed query gets one row.
#[pyfunction]
pub fn write_answers(path: PathBuf, keys: Vec<String>, results: &Bound<PyAny>) -> Outcome<()> {
    let columns: Vec<_> =
        keys.iter().map(|key| (&key[..], Holds::Text)).chain(ANSWER_COLUMNS).chain([("error", Holds::Text)]).collect();
    let rows_of = |result: PyResult<Bound<PyAny>>| -> Outcome<Vec<Vec<Cell>>> {
        let (keys, answers, error): (Vec<String>, String, Option<String>) = result?.extract()?;
        let row = |cells: Vec<Cell>| keys.iter().map(Cell::from).chain(cells).chain([error.as_ref().into()]).collect();
        Ok(match error {
            Some(_) => vec![row(vec![Cell::Missing; ANSWER_COLUMNS.len()])],
            None => options::<Answers>(&answers)?.answers.iter().map(answer_row).map(row).collect(),
        })
    };
    let rows = results.try_iter()?.map(rows_of).flat_map(|rows| match rows {
        Ok(rows) => rows.into_iter().map(Ok).collect(),
        Err(failure) => vec![Err(failure)],
    });
    write_file::<Failure>(&path, &columns, rows)
}
