//! Rows without proofs, and the questions that need no query.

use kgask_core::answering::solve::{Datum, Selection};
use kgask_core::graph::Value;
use kgask_core::output::present::Shown;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::convert::json;
use crate::tables::{Rows, tuple};

/// One result in all the forms that Python gives it in.
#[derive(IntoPyObject)]
pub struct Explored {
    json: String,
    text: String,
    columns: Vec<&'static str>,
    rows: Rows,
}

impl Explored {
    pub fn new<T: Shown>(py: Python, result: &T) -> PyResult<Self> {
        let mut text = Vec::new();
        result.write(&mut text)?;
        let rows = result.rows().into_iter().map(|cells| tuple(py, cells)).collect::<PyResult<_>>()?;
        Ok(Self {
            json: json(result),
            text: String::from_utf8_lossy(&text).trim_end().into(),
            columns: T::HEADINGS.into(),
            rows,
        })
    }
}

fn property(py: Python, value: &Value) -> PyResult<Py<PyAny>> {
    match value {
        Value::Number(number) if let Some(whole) = number.as_i64() => whole.into_py_any(py),
        Value::Number(number) => number.as_f64().into_py_any(py),
        Value::Text(text) => text.into_py_any(py),
        Value::Several(values) => {
            values.iter().map(|own| property(py, own)).collect::<PyResult<Vec<_>>>()?.into_py_any(py)
        }
    }
}

pub fn selected_rows(py: Python, selection: &Selection) -> PyResult<Rows> {
    let value = |datum: Datum| match datum {
        Datum::Text(text) => text.into_py_any(py),
        Datum::Count(count) => count.into_py_any(py),
        Datum::Property(value) => value.map_or_else(|| Ok(py.None()), |value| property(py, &value)),
    };
    let (mut rows, mut values) = (Vec::new(), Vec::new());
    for row in selection.rows() {
        for datum in row {
            values.push(value(datum)?);
        }
        rows.push(PyTuple::new(py, values.drain(..))?.unbind());
    }
    Ok(rows)
}
