//! A model, and what can be asked of it.

use std::path::PathBuf;
use std::sync::Arc;

use kgask_core::answering::batch::ScoredTriple;
use kgask_core::answering::explore::Extent;
use kgask_core::answering::query::{EntityLists, translate};
use kgask_core::answering::solve::Request;
use kgask_core::base::files::Output;
use kgask_core::graph::{Direction, Listing};
use kgask_core::input::read::{EdgeRows, Input, LabelRows, Source};
use kgask_core::learning::model::{Destination, Vectors};
use kgask_core::learning::train::TrainOptions;
use kgask_core::output::report::CurveFile;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use crate::convert::{json, options};
use crate::errors::Outcome;
use crate::experiments::Graph;
use crate::explore::{Explored, selected_rows};
use crate::job::Job;
use crate::sources::{Rows, Sources};
use crate::tables;

#[pyclass(frozen)]
pub struct Model(Arc<kgask_core::Model>);

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&four| f32::from_le_bytes(four)).collect()
}

/// Complex vectors as NumPy's `complex64` holds them.
fn complex_bytes(py: Python, vectors: impl Iterator<Item = impl AsRef<[f32]>>) -> Py<PyBytes> {
    let mut bytes = Vec::new();
    for vector in vectors {
        let (re, im) = vector.as_ref().split_at(vector.as_ref().len() / 2);
        bytes.extend(re.iter().zip(im).flat_map(|(re, im)| [re, im]).flat_map(|part| part.to_le_bytes()));
    }
    PyBytes::new(py, &bytes).unbind()
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn train(
        py: Python,
        job: &Job,
        sources: &Sources,
        settings: &str,
        out: Option<(PathBuf, Option<PathBuf>, bool)>,
        start: Option<&Self>,
    ) -> Outcome<Self> {
        let settings = TrainOptions { start: start.map(|model| model.0.to_start().into()), ..options(settings)? };
        settings.check()?;
        let to = out
            .map(|(model, checkpoint, resume)| Destination::new(&model, checkpoint.as_deref(), resume))
            .transpose()?;
        let model = job.run(py, |observer| {
            let graph = settings.build_graph(sources.rows.read(observer)?, sources.symmetric.clone(), observer)?;
            match &to {
                Some(to) => kgask_core::Model::train_to(to, graph, &settings, observer),
                None => kgask_core::Model::train(graph, &settings, observer),
            }
        });
        Ok(Self(model?.into()))
    }

    #[staticmethod]
    fn of_vectors(
        py: Python,
        job: &Job,
        sources: &Sources,
        entities: (Vec<String>, Bound<PyBytes>),
        relations: (Vec<String>, Bound<PyBytes>),
        inverses: Option<&[u8]>,
        missing: Option<f64>,
    ) -> Outcome<Self> {
        let (ids, entities, names, relations) =
            (entities.0, floats(entities.1.as_bytes()), relations.0, floats(relations.1.as_bytes()));
        let vectors = Vectors { ids, entities, names, relations, inverses: inverses.map(floats) };
        let model = job
            .run(py, |observer| kgask_core::Model::import(sources.graph(None, observer)?, &vectors, missing, observer));
        Ok(Self(model?.into()))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> Outcome<Self> {
        Ok(Self(Job::default().run(py, |_| kgask_core::Model::load(&path))?.into()))
    }

    fn save(&self, py: Python, path: PathBuf) -> Outcome<()> {
        Job::default().run(py, |_| self.0.save(&Output::for_model(&path)?))
    }

    fn update(&self, py: Python, job: &Job, added: &Sources, removed: Vec<Rows>) -> Outcome<(Self, Explored)> {
        let (model, report) =
            job.run(py, |observer| self.0.update(&added.rows.read_change(&removed, observer)?, observer))?;
        Ok((Self(model.into()), Explored::new(py, &report)?))
    }

    fn graph(&self) -> Graph {
        Graph::of_model(Arc::clone(&self.0))
    }

    fn ask(&self, py: Python, query: &str, request: &str, explained: Option<&str>) -> Outcome<String> {
        let request: Request = options(request)?;
        Job::default().run(py, |observer| {
            let request = Request { stop: observer.stop(), ..request };
            let answers = match explained {
                Some(entity) => self.0.explain(query, entity, &request),
                None => self.0.ask(query, &request),
            };
            answers.map(|answers| json(&answers))
        })
    }

    /// The headings, the rows and the warnings.
    fn select(&self, py: Python, query: &str, request: &str) -> Outcome<(Vec<String>, tables::Rows, Vec<String>)> {
        let request: Request = options(request)?;
        let selection =
            Job::default().run(py, |observer| self.0.select(query, &Request { stop: observer.stop(), ..request }))?;
        let headings = selection.headings().into_iter().map(String::from).collect();
        Ok((headings, selected_rows(py, &selection)?, selection.warnings().into()))
    }

    fn translate(&self, query: &str, request: &str) -> Outcome<String> {
        let request: Request = options(request)?;
        Ok(translate(query, self.0.graph(), &request.lists, &request.parameters)?)
    }

    fn describe(&self, py: Python, entity: &str, top: usize) -> Outcome<Explored> {
        let result = Job::default().run(py, |observer| self.0.describe(entity, &Extent::new(top, observer.stop())))?;
        Ok(Explored::new(py, &result)?)
    }

    fn similar(&self, py: Python, entity: &str, top: usize) -> Outcome<Explored> {
        let result = Job::default().run(py, |observer| self.0.similar(entity, &Extent::new(top, observer.stop())))?;
        Ok(Explored::new(py, &result)?)
    }

    fn paths(&self, py: Python, start: &str, end: &str, top: usize) -> Outcome<Explored> {
        let result = Job::default().run(py, |observer| self.0.paths(start, end, &Extent::new(top, observer.stop())))?;
        Ok(Explored::new(py, &result)?)
    }

    /// For each query, with the lists that only it has: whether it was answered, and its answers or its error.
    fn ask_many(&self, py: Python, queries: Vec<(String, EntityLists)>, request: &str) -> Outcome<Vec<(bool, String)>> {
        let request: Request = options(request)?;
        Job::default().run(py, |observer| {
            let outcome = |answers: kgask_core::Result<_>| {
                answers.map_or_else(|error| (false, error.to_string()), |answers| (true, json(&answers)))
            };
            self.0.ask_each(queries, &Request { stop: observer.stop(), ..request }, outcome)
        })
    }

    fn score(&self, py: Python, triples: &Rows, reading: &str) -> Outcome<(Vec<String>, String)> {
        let reading = options(reading)?;
        Job::default().run(py, |observer| {
            let rows = EdgeRows::new(triples.open()?, &reading)?;
            let headings =
                ScoredTriple::COLUMNS.map(String::from).into_iter().chain(ScoredTriple::other_headings(&rows));
            Ok((headings.collect(), json(&self.0.score_all(rows, &observer.stop())?)))
        })
    }

    fn search(&self, py: Python, text: &str, kind: Option<&str>, top: usize) -> Outcome<String> {
        Job::default().run(py, |_| Ok(json(&self.0.graph().search(text, kind, &[], top)?)))
    }

    fn schema(&self) -> String {
        json(&self.0.schema())
    }

    fn methods(&self, py: Python) -> Outcome<Explored> {
        Ok(Explored::new(py, &self.0.methods())?)
    }

    fn known_edges(&self, py: Python, relations: Vec<String>) -> Outcome<(Vec<String>, tables::Rows)> {
        let Listing { headings, rows } = self.0.graph().list_edges(&relations)?;
        Ok((headings, rows.map(|texts| PyTuple::new(py, texts).map(Bound::unbind)).collect::<PyResult<_>>()?))
    }

    fn evaluate_links(&self, py: Python, job: &Job, settings: &str) -> Outcome<Explored> {
        let settings = options(settings)?;
        Ok(Explored::new(py, &job.run(py, |observer| self.0.evaluate_links(settings, observer))?)?)
    }

    fn evaluate_labels(
        &self,
        py: Python,
        job: &Job,
        labels: &Rows,
        reading: &str,
        column: Option<&str>,
        curves: Option<PathBuf>,
    ) -> Outcome<Explored> {
        let (reading, curves) = (options(reading)?, curves.as_deref().map(CurveFile::new).transpose()?);
        let metrics = job
            .run(py, |observer| self.0.evaluate_labels(LabelRows::new(labels.open()?, &reading, column)?, observer))?;
        curves.map(|file| file.write(&metrics)).transpose()?;
        Ok(Explored::new(py, &metrics)?)
    }

    /// The queries are a file, or else `lines`.
    fn evaluate_queries(
        &self,
        py: Python,
        job: &Job,
        file: Option<PathBuf>,
        lines: &str,
        settings: &str,
    ) -> Outcome<String> {
        let settings = options(settings)?;
        job.run(py, |observer| {
            let input = file.map_or_else(|| Input::new("queries", lines.as_bytes()), |path| Input::open(&path))?;
            Ok(json(&self.0.evaluate_queries(input.lines(), &settings, observer)?))
        })
    }

    fn calibration(&self, py: Python, job: &Job) -> Outcome<String> {
        job.run(py, |observer| Ok(json(&self.0.reliability(observer)?.bins)))
    }

    fn entity_vectors(&self, py: Python) -> Py<PyBytes> {
        complex_bytes(py, self.0.graph().entities().map(|entity| self.0.embedding().entity(entity)))
    }

    fn relation_vectors(&self, py: Python, inverse: bool) -> Py<PyBytes> {
        let direction = if inverse { Direction::Backward } else { Direction::Forward };
        let steps = self.0.graph().relations().map(|(relation, _)| kgask_core::graph::Directed { relation, direction });
        complex_bytes(py, steps.map(|step| self.0.embedding().relation(step)))
    }
}
