//! What a study found, as `results.json` holds it.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bootstrap::{Estimate, Resampled};
use super::choose::{Tried, best};
use super::measure::{Described, Measured, Run};
use super::{Protocol, Solver};
use crate::answering::solve::Solving;
use crate::base::random::{Stream, rng};
use crate::experiments::evaluate::Reliability;
use crate::experiments::sample::Shape;
use crate::input::audit::Audit;
use crate::learning::rank::{LinkMetrics, Metrics};
use crate::learning::train::Summary;
use crate::{Error, Result};

/// The results of one study.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Results {
    /// The version of this layout.
    pub format: u64,
    /// What the graph is called.
    pub name: String,
    /// What was done.
    pub protocol: Protocol,
    /// The time that it took.
    pub seconds: f64,
    /// The graph and its splits.
    pub audit: Audit,
    /// Each model of the grid.
    pub trials: Vec<Summary>,
    /// The best of them, which all that follows is about.
    pub model: Summary,
    /// Link prediction on the test edges.
    pub links: LinkMetrics,
    /// Whether its probabilities keep their promise on them.
    pub calibration: Reliability,
    /// Each shape that the graph could supply.
    pub shapes: Vec<ShapeResult>,
    /// The mean of each solver over the shapes that all of them can take.
    pub means: Vec<SolverResult>,
    /// The names of those shapes.
    pub mean_of: Vec<String>,
}

/// The results for one shape.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShapeResult {
    /// Its name and template.
    #[serde(flatten)]
    pub shape: Shape,
    /// Each setting that was tried on the validation queries.
    pub tried: Vec<Tried>,
    /// The solver that was best there.
    pub chosen: Solver,
    /// Each solver that can take the shape, on the test queries.
    pub solvers: Vec<SolverResult>,
    /// The chosen solver on the queries that reach their answer by each relation.
    pub by_last_relation: Vec<Group>,
    /// For a shape of two atoms, the same by the first and the second relation.
    pub by_relation_pair: Vec<Group>,
}

/// One solver on test queries.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SolverResult {
    /// The solver.
    pub solver: Solver,
    /// Its best settings on the validation queries, if it has any.
    pub settings: Option<Solving>,
    /// Over all hard answers.
    pub all: Estimate,
    /// Over those that have a proof with a training edge in it.
    pub partly_known: Option<Estimate>,
    /// Over the others.
    pub fully_predicted: Option<Estimate>,
    /// With every hard answer weighing the same, as in the paper. Its count is of answers.
    pub pooled: Metrics,
    /// The same for the partly known answers, and for the fully predicted ones.
    #[serde(default)]
    pub pooled_by_evidence: [Metrics; 2],
    /// The same for answers with at least 1, 4, 16, 64, 256 and 1,024 training edges, but fewer than the next.
    pub by_degree: Vec<Metrics>,
}

/// The queries that have some relations in common. `⁻¹` marks one that is followed from tail to head.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Group {
    pub relations: Vec<String>,
    #[serde(flatten)]
    pub metrics: Metrics,
}

impl Results {
    pub(super) const FORMAT: u64 = 1;

    /// Reads a study's `results.json`, given that file or its folder.
    pub fn read(path: &Path) -> Result<Self> {
        let path = if path.is_dir() { path.join("results.json") } else { path.into() };
        let file = std::fs::File::open(&path).map_err(Error::io("open", &path))?;
        let foreign = |cause| Error::input(&path, None, format!("this is not what `kgask study` writes: {cause}"));
        let value: serde_json::Value = serde_json::from_reader(std::io::BufReader::new(file)).map_err(foreign)?;
        if let Some(newer) = value["format"].as_u64().filter(|&format| format > Self::FORMAT) {
            return Err(Error::input(
                &path,
                None,
                format!("the results have format {newer}, which needs a newer kgask"),
            ));
        }
        serde_json::from_value(value).map_err(foreign)
    }
}

impl ShapeResult {
    /// The results of one solver, if it can take the shape.
    pub fn of(&self, solver: Solver) -> Option<&SolverResult> {
        self.solvers.iter().find(|result| result.solver == solver)
    }
}

/// A run with the resamples of its three parts, which a mean over shapes needs.
struct Sampled<'a> {
    run: &'a Run,
    parts: [Option<Resampled>; 3],
}

fn solver_result(solver: Solver, settings: Option<Solving>, runs: &[&Sampled]) -> Option<SolverResult> {
    let [all, partly_known, fully_predicted] = [0, 1, 2].map(|part| {
        let parts: Vec<&Resampled> = runs.iter().filter_map(|it| it.parts[part].as_ref()).collect();
        Resampled::mean(&parts).map(|mean| mean.estimate())
    });
    let classes = 0..runs.first()?.run.by_degree.len();
    let by_degree: Vec<Metrics> =
        classes.map(|at| Metrics::pooled(runs.iter().map(|it| it.run.by_degree[at]))).collect();
    let pooled = Metrics::pooled(by_degree.iter().copied());
    let outcomes = || runs.iter().flat_map(|it| &it.run.outcomes);
    let pooled_by_evidence = [1, 2].map(|part| Metrics::pooled(outcomes().map(|outcome| outcome[part])));
    Some(SolverResult {
        solver,
        settings,
        all: all?,
        partly_known,
        fully_predicted,
        pooled,
        pooled_by_evidence,
        by_degree,
    })
}

fn groups(
    protocol: &Protocol,
    queries: &[Described],
    run: &Run,
    keys: impl Fn(&Described) -> Vec<Vec<String>>,
) -> Vec<Group> {
    let mut groups: BTreeMap<Vec<String>, Vec<&Metrics>> = BTreeMap::new();
    for (query, [all, ..]) in queries.iter().zip(&run.outcomes) {
        keys(query).into_iter().for_each(|key| groups.entry(key).or_default().push(all));
    }
    groups.into_iter().map(|(relations, own)| Group { relations, metrics: protocol.mean(own) }).collect()
}

/// The results of each shape, the means, and the shapes in those.
pub(super) fn summarise(
    protocol: &Protocol,
    measured: &[Measured],
) -> (Vec<ShapeResult>, Vec<SolverResult>, Vec<String>) {
    let resample = |(at, measured): (usize, &'_ Measured)| -> Vec<[Option<Resampled>; 3]> {
        let parts = |run: &Run| {
            [0, 1, 2].map(|part| {
                let queries = run.outcomes.iter().map(|outcome| (outcome[part], protocol.weight(&outcome[part])));
                Resampled::of(queries, rng(protocol.seed, Stream::Bootstrap, at))
            })
        };
        measured.runs.iter().map(parts).collect()
    };
    let resampled: Vec<_> = measured.par_iter().enumerate().map(resample).collect();

    let (mut shapes, mut complete, mut mean_of) = (Vec::new(), Vec::new(), Vec::new());
    for ((shape, Measured { tried, queries, runs, .. }), parts) in protocol.shapes.iter().zip(measured).zip(resampled) {
        let chosen = best(protocol, tried).and_then(|best| runs.iter().find(|run| run.solver == best.solver));
        let Some(chosen) = chosen else { continue };
        let sampled: Vec<Sampled> = runs.iter().zip(parts).map(|(run, parts)| Sampled { run, parts }).collect();
        shapes.push(ShapeResult {
            shape: shape.clone(),
            tried: tried.clone(),
            chosen: chosen.solver,
            solvers: sampled.iter().filter_map(|it| solver_result(it.run.solver, it.run.settings, &[it])).collect(),
            by_last_relation: groups(protocol, queries, chosen, |it| {
                it.last_relations.iter().map(|it| vec![it.clone()]).collect()
            }),
            by_relation_pair: groups(protocol, queries, chosen, |it| {
                (it.relations.len() == 2).then(|| it.relations.clone()).into_iter().collect()
            }),
        });
        if runs.len() > protocol.solvers().len() {
            mean_of.push(shape.name.clone());
            complete.extend(sampled);
        }
    }
    let means = protocol.solvers().iter().chain([&Solver::Frequent]).filter_map(|&solver| {
        solver_result(solver, None, &complete.iter().filter(|it| it.run.solver == solver).collect::<Vec<_>>())
    });
    (shapes, means.collect(), mean_of)
}
