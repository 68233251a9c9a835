//! `kgask._native`, which the typed package in `python/kgask` wraps. Options and results cross as JSON.

mod convert;
mod errors;
mod experiments;
mod explore;
mod job;
mod model;
mod sources;
mod tables;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use kgask_core::experiments::evaluate::Measured;
    use pyo3::prelude::*;

    use crate::convert::options;
    use crate::errors::Outcome;
    #[pymodule_export]
    use crate::experiments::{Graph, report, split, study};
    #[pymodule_export]
    use crate::job::Job;
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::sources::{Rows, Sources};
    #[pymodule_export]
    use crate::tables::{answer_rows, answers_html, answers_text, network_rows, save_answers, write_answers};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn command(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| kgask::main(arguments))
    }

    #[pyfunction]
    fn check_evaluation(has_queries: bool, for_edges: &str, for_queries: &str) -> Outcome<()> {
        let measured = if has_queries { Measured::Queries } else { Measured::SingleEdges };
        Ok(measured.check(&options(for_edges)?, &options(for_queries)?)?)
    }

    #[pymodule_init]
    fn init(_module: &Bound<PyModule>) -> PyResult<()> {
        kgask_core::base::setting::spell_with(&crate::errors::AsArguments);
        Ok(())
    }

    #[pyfunction]
    fn look_for_cuda_in(folders: Vec<PathBuf>) {
        kgask_core::base::device::look_for_cuda_in(folders);
    }

    #[pyfunction]
    fn example_file(name: &str) -> Option<&'static str> {
        kgask::EXAMPLE_FILES.iter().find(|file| file.0 == name).map(|file| file.1)
    }
}
