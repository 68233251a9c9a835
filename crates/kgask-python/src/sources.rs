//! Edges and nodes as Python gives them: paths, or columns of values.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use kgask_core::input::read::{self, Frame, Input, Source};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyList, PySet, PyString, PyTuple};

use crate::convert::options;
use crate::errors::Outcome;

/// A file, or a table in memory.
#[pyclass(frozen, from_py_object)]
#[derive(Clone)]
pub struct Rows(Arc<Place>);

enum Place {
    File(PathBuf),
    Memory(Frame),
}

impl Source for Rows {
    fn file(&self) -> Option<&Path> {
        if let Place::File(path) = &*self.0 { Some(path) } else { None }
    }

    fn open(&self) -> kgask_core::Result<Input<'_>> {
        match &*self.0 {
            Place::File(path) => Input::open(path),
            Place::Memory(frame) => Ok(Input::of_frame(frame)),
        }
    }
}

/// A value as a file would hold it. A column of whole numbers with a gap in it comes as floats, and 7.0 is still 7.
fn text(value: &Bound<PyAny>) -> PyResult<String> {
    Ok(if value.is_none() {
        String::new()
    } else if let Ok(number) = value.cast::<PyFloat>() {
        Some(number.value()).filter(|number| !number.is_nan()).map(|number| number.to_string()).unwrap_or_default()
    } else if value.is_instance_of::<PyBytes>() {
        value.call_method1("decode", ("utf-8", "backslashreplace"))?.extract()?
    } else if value.is_instance_of::<PyDict>() {
        value.py().import("kgask._inputs")?.call_method1("object_json", (value,))?.extract()?
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() || value.is_instance_of::<PySet>() {
        value.try_iter()?.map(|part| text(&part?)).collect::<PyResult<Vec<_>>>()?.join("|")
    } else if value.hasattr("ndim")? && value.hasattr("tolist")? {
        text(&value.call_method0("tolist")?)?
    } else {
        value.str()?.extract()?
    })
}

#[pymethods]
impl Rows {
    #[staticmethod]
    fn at(path: PathBuf) -> Self {
        Self(Arc::new(Place::File(path)))
    }

    /// `column(i)` gives the values of column i.
    #[staticmethod]
    fn of_columns(name: &str, headings: Option<Vec<String>>, width: usize, column: &Bound<PyAny>) -> PyResult<Self> {
        let mut frame = Frame::new(name, headings);
        for at in 0..width {
            frame.add_column();
            for value in column.call1((at,))?.try_iter()? {
                let value = value?;
                match value.cast::<PyString>() {
                    Ok(string) => frame.push(string.to_str()?),
                    Err(_) => frame.push(&text(&value)?),
                }
            }
            column.py().check_signals()?;
        }
        Ok(Self(Arc::new(Place::Memory(frame))))
    }
}

/// All that makes up a graph.
#[pyclass(frozen)]
pub struct Sources {
    pub rows: read::Sources<Rows>,
    pub symmetric: Vec<String>,
}

#[pymethods]
impl Sources {
    #[new]
    fn new(
        edges: Vec<Rows>,
        valid: Option<Rows>,
        test: Option<Rows>,
        nodes: Vec<Rows>,
        reading: &str,
        symmetric: Vec<String>,
    ) -> Outcome<Self> {
        Ok(Self { rows: read::Sources { edges, valid, test, nodes, options: options(reading)? }, symmetric })
    }

    fn triples(&self, py: Python) -> Outcome<Vec<[String; 3]>> {
        crate::job::Job::default().run(py, |observer| self.rows.read_triples(observer))
    }
}

impl Sources {
    pub fn graph(
        &self,
        hold_out: Option<u64>,
        observer: &dyn kgask_core::base::progress::Observer,
    ) -> kgask_core::Result<kgask_core::graph::Graph> {
        let options = kgask_core::graph::GraphOptions { symmetric: self.symmetric.clone(), hold_out };
        kgask_core::graph::Graph::build(self.rows.read(observer)?, &options, observer)
    }
}
