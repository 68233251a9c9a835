//! Each error of the core as the exception of `kgask.errors` that stands for it.

use kgask_core::Error;
use kgask_core::base::setting::{Setting, Spelling};
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError};
use pyo3::prelude::*;
use serde_json::Value;

/// An error of the core, or one that Python raised.
pub enum Failure {
    Core(Error),
    Python(PyErr),
}

pub type Outcome<T> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Core(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Python(error) => error,
            Failure::Core(error) => Python::attach(|py| exception(py, &error).unwrap_or_else(|other| other)),
        }
    }
}

/// Options as the arguments of a Python call.
pub struct AsArguments;

impl Spelling for AsArguments {
    fn name(&self, setting: Setting) -> String {
        setting.key()
    }

    fn with_value(&self, setting: Setting, value: &Value) -> String {
        let value = match (setting, value) {
            (Setting::Top, Value::String(_)) => "None".into(),
            (_, Value::Bool(true)) => "True".into(),
            _ => value.to_string(),
        };
        format!("{}={value}", setting.key())
    }

    fn with_entry(&self, setting: Setting, entry: &str) -> String {
        format!("{}={{{entry:?}: ...}}", setting.key())
    }
}

fn exception(py: Python, error: &Error) -> PyResult<PyErr> {
    let (class, message) = (|name: &str| py.import("kgask.errors")?.getattr(name), error.to_string());
    Ok(PyErr::from_value(match error {
        Error::Stopped(kept) => return Ok(PyKeyboardInterrupt::new_err(kept.clone().unwrap_or_default())),
        // With its number, this becomes the right subclass, such as FileNotFoundError.
        Error::Io { source, .. } => {
            return Ok(source
                .raw_os_error()
                .map_or(PyOSError::new_err(message.clone()), |number| PyOSError::new_err((number, message))));
        }
        Error::Download { .. } => return Ok(PyOSError::new_err(message)),
        Error::Input { path, line, .. } => class("InputError")?.call1((message, path.to_string_lossy(), *line))?,
        Error::Query { query, span, .. } => {
            let (report, characters) = (error.report(), [span.start, span.end].map(|end| query[..end].chars().count()));
            class("QueryError")?.call1((report.trim_start_matches("error: "), query, (characters[0], characters[1])))?
        }
        Error::Graph(_) => class("GraphError")?.call1((message,))?,
        Error::Setting { .. } => class("SettingError")?.call1((message,))?,
        Error::Diverged { .. } => class("DivergedError")?.call1((message,))?,
        Error::Model { .. } => class("ModelFileError")?.call1((message,))?,
        Error::Name(_) => class("UnknownNameError")?.call1((message,))?,
        Error::Unsupported(_) => class("UnsupportedError")?.call1((message,))?,
        Error::Device(_) => class("DeviceError")?.call1((message,))?,
        Error::Memory(_) => class("OutOfMemoryError")?.call1((message,))?,
    }))
}
