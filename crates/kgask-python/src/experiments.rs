//! What needs a graph but no model: the audit, splits, samples and studies.

use std::path::PathBuf;
use std::sync::Arc;

use kgask_core::answering::query::{EntityLists, Query};
use kgask_core::experiments::sample::{Sampler, Shape};
use kgask_core::experiments::study::{Folder, StudyOptions};
use kgask_core::graph::{self, Split};
use kgask_core::input::audit::Audit;
use kgask_core::input::split::{SplitFolder, SplitOptions};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use crate::convert::{json, options};
use crate::errors::Outcome;
use crate::job::Job;
use crate::sources::Sources;

#[pyclass(frozen)]
pub struct Graph(Owner);

enum Owner {
    Model(Arc<kgask_core::Model>),
    Own(Box<graph::Graph>),
}

type Texts<'py> = Vec<Bound<'py, PyString>>;

/// One Python string for each text, so that millions of rows share them.
fn shared<'py, 'a>(py: Python<'py>, texts: impl Iterator<Item = &'a str>) -> Texts<'py> {
    texts.map(|text| PyString::new(py, text)).collect()
}

fn triples<'py>(
    py: Python<'py>,
    edges: impl Iterator<Item = graph::Triple>,
    [ids, names]: &[Texts<'py>; 2],
) -> PyResult<Bound<'py, PyList>> {
    PyList::new(
        py,
        edges.map(|it| (&ids[it.head.index()], &names[it.relation.index()], &ids[it.tail.index()])).collect::<Vec<_>>(),
    )
}

impl Graph {
    pub fn of_model(model: Arc<kgask_core::Model>) -> Self {
        Self(Owner::Model(model))
    }

    fn get(&self) -> &graph::Graph {
        match &self.0 {
            Owner::Model(model) => model.graph(),
            Owner::Own(graph) => graph,
        }
    }

    fn ids<'py>(&self, py: Python<'py>) -> Texts<'py> {
        shared(py, self.get().entities().map(|entity| self.get().id(entity)))
    }
}

#[pymethods]
impl Graph {
    #[staticmethod]
    fn read(py: Python, job: &Job, sources: &Sources) -> Outcome<Self> {
        let graph =
            job.run(py, |observer| kgask_core::learning::model::graph_of(&sources.rows, &sources.symmetric, observer))?;
        Ok(Self(Owner::Own(graph.into())))
    }

    /// Each one's id, name, kind and number of edges.
    fn entities(&self) -> Vec<(&str, &str, &str, usize)> {
        let graph = self.get();
        graph
            .entities()
            .map(|it| (graph.id(it), graph.name(it), graph.kind(it), graph.degree(it, Split::EVERYTHING)))
            .collect()
    }

    /// The edges of each split, those of a symmetric relation both ways.
    fn splits<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyList>>> {
        let graph = self.get();
        let texts = [self.ids(py), shared(py, graph.relations().map(|(_, relation)| &relation.name[..]))];
        let edges = |split| {
            let rows =
                graph.relations().flat_map(|(id, _)| graph.rows(id.forward()).map(move |row| (id.forward(), row)));
            rows.flat_map(move |(step, row)| row.only(split).iter().map(move |&tail| step.triple(row.head, tail)))
        };
        Split::ALL.into_iter().map(|split| triples(py, edges(split), &texts)).collect()
    }

    fn audit(&self, py: Python) -> Outcome<String> {
        Job::default().run(py, |_| Ok(json(&Audit::of(self.get()))))
    }

    fn tree(&self, query: &str) -> Outcome<String> {
        Ok(json(&Query::parse(query, self.get(), &EntityLists::new())?.tree(self.get())?))
    }

    /// For each query: its shape, its text, and its easy, hard and filtered answers.
    #[allow(clippy::type_complexity, reason = "it is the tuple that Python gets")]
    fn sample<'py>(
        &self,
        py: Python<'py>,
        job: &Job,
        shapes: Vec<String>,
        templates: Vec<String>,
        settings: &str,
    ) -> Outcome<Vec<(String, String, [Texts<'py>; 3])>> {
        let (shapes, settings, mut all) = (Shape::list(&shapes, &templates)?, options(settings)?, Vec::new());
        job.run(py, |observer| {
            Sampler::check(self.get(), &shapes)?;
            let sampler = Sampler::new(self.get(), &settings)?;
            for shape in &shapes {
                all.extend(sampler.collect(shape, observer)?.into_iter().map(|query| (shape.name.clone(), query)));
            }
            Ok(())
        })?;
        let ids = self.ids(py);
        let texts =
            |entities: Vec<graph::EntityId>| entities.iter().map(|entity| ids[entity.index()].clone()).collect();
        Ok(all.into_iter().map(|(shape, it)| (shape, it.query, [it.easy, it.hard, it.filtered].map(texts))).collect())
    }
}

/// The edges of each split. With `out`, a folder and whether to replace its files, they are written too.
#[pyfunction]
pub fn split<'py>(
    py: Python<'py>,
    job: &Job,
    sources: &Sources,
    settings: &str,
    out: Option<(PathBuf, bool)>,
) -> Outcome<Vec<Bound<'py, PyList>>> {
    let settings = SplitOptions { symmetric: sources.symmetric.clone(), ..options(settings)? };
    settings.check()?;
    let folder = out.map(|(folder, replace)| SplitFolder::new(&folder, replace)).transpose()?;
    let raw = job.run(py, |observer| {
        let mut raw = sources.rows.read(observer)?;
        raw.split(&settings, observer)?;
        folder.map(|folder| folder.write(&raw)).transpose().map(|_| raw)
    })?;
    let texts =
        [&raw.entities, &raw.relations].map(|all| shared(py, (0..all.count() as u32).map(|number| all.text(number))));
    Ok(raw.splits.iter().map(|edges| triples(py, edges.iter().copied(), &texts)).collect::<PyResult<_>>()?)
}

#[pyfunction]
pub fn study(py: Python, job: &Job, sources: &Sources, settings: &str, out: PathBuf) -> Outcome<String> {
    let mut settings = StudyOptions { symmetric: sources.symmetric.clone(), ..options(settings)? };
    if settings.name.is_empty() {
        settings.name = sources.rows.name();
    }
    settings.protocol()?;
    let folder = Folder::new(&out)?;
    job.run(py, |observer| {
        let results = kgask_core::experiments::study::run(sources.rows.read(observer)?, &settings, &folder, observer)?;
        kgask_core::output::report::write_study(&results, &folder)?;
        Ok(json(&results))
    })
}

#[pyfunction]
pub fn report(py: Python, studies: Vec<PathBuf>, out: PathBuf) -> Outcome<()> {
    Job::default().run(py, |_| kgask_core::output::report::write(&studies, &out))
}
