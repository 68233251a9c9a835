//! One shape from start to end: its queries, the choice of settings, and one pass over the test queries.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::choose::{Parts, Tried, best, search};
use super::{Protocol, Solver};
use crate::Result;
use crate::answering::query::{EntityLists, Place, Template};
use crate::answering::solve::{Scored, Scores, Solving};
use crate::base::progress::Observer;
use crate::experiments::evaluate::{Case, QueryEvaluation, by_evidence};
use crate::experiments::sample::{Sampled, Sampler, Shape};
use crate::graph::{Directed, Direction, EntityId, Graph, Split};
use crate::learning::model::Model;
use crate::learning::rank::Metrics;

/// The least number of training edges in each class of answers.
pub(crate) const DEGREES: [usize; 6] = [1, 4, 16, 64, 256, 1024];
const FREQUENT_ANSWERS: usize = 10;

/// All that a study keeps of one shape. Without validation or test queries, it is empty.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Measured {
    /// The validation and the test queries, as lines of a query file.
    pub lines: [Vec<String>; 2],
    pub tried: Vec<Tried>,
    pub queries: Vec<Described>,
    pub runs: Vec<Run>,
}

/// A test query.
#[derive(Serialize, Deserialize)]
pub(super) struct Described {
    pub text: String,
    pub relations: Vec<String>,
    pub last_relations: Vec<String>,
}

/// One solver on the test queries.
#[derive(Serialize, Deserialize)]
pub(super) struct Run {
    pub solver: Solver,
    pub settings: Option<Solving>,
    /// For each query: all its hard answers, the partly known ones, and the others.
    pub outcomes: Vec<[Metrics; 3]>,
    /// Over the hard answers of all queries, for each of [`DEGREES`].
    pub by_degree: Vec<Metrics>,
}

impl Parts {
    pub fn of(shape: &Shape, graph: &Graph) -> Result<Self> {
        let Template { slots, places, .. } = Template::parse(&shape.template, graph)?;
        Ok(Self {
            atoms: slots.len(),
            variables: places[1..].iter().filter(|it| matches!(it, Place::Variable(_))).count(),
        })
    }
}

/// To be called inside a [`Stop::catch`](crate::base::stop::Stop).
pub(super) fn measure(model: &Model, protocol: &Protocol, shape: &Shape, observer: &dyn Observer) -> Result<Measured> {
    let (graph, stop) = (&model.graph, observer.stop());
    let draw = |split: Split| -> Result<(Vec<Sampled>, Vec<String>, Vec<Case>)> {
        let sampler = Sampler::new(graph, &protocol.sampling(shape, split))?;
        let sampled = sampler.collect(shape, observer)?;
        let line = |query: &Sampled| String::from_utf8_lossy(&sampler.json_line(shape, query, false)).into_owned();
        let truth = model.truth_before(split, observer)?;
        let case =
            |query: &Sampled| Case::new(truth, &query.query, &EntityLists::new(), split, query.filtered.clone(), &stop);
        let (lines, cases) = (sampled.iter().map(line).collect(), sampled.par_iter().map(case).collect::<Result<_>>()?);
        Ok((sampled, lines, cases))
    };
    let ((_, valid_lines, valid), (sampled, test_lines, test)) = (draw(Split::Valid)?, draw(Split::Test)?);
    if valid.is_empty() || test.is_empty() {
        return Ok(Measured::default());
    }
    let ranks = |cases: &[Case], solving: Solving| -> Result<Vec<Vec<f64>>> {
        cases
            .par_iter()
            .with_max_len(1)
            .map(|case| case.ranks(solving, QueryEvaluation::default().candidates))
            .collect()
    };

    let (parts, solvers, mut tried) = (Parts::of(shape, graph)?, protocol.solvers(), Vec::new());
    for (at, &solver) in solvers.iter().enumerate() {
        observer.progress(&format!("answering {}", shape.name), at as f64 / (solvers.len() + 1) as f64)?;
        tried.extend(search(protocol, solver, parts, |solving| {
            let queries: Vec<_> =
                ranks(&valid, solving)?.iter().map(|ranks| Metrics::of_ranks(ranks, ranks.len())).collect();
            Ok(protocol.mean(&queries))
        })?);
    }

    let partly_known: Vec<Vec<bool>> = test.par_iter().map(Case::partly_known).collect();
    let run = |solver: Solver, settings: Option<Solving>, ranks: Vec<Vec<f64>>| {
        let mut by_degree = vec![Vec::new(); DEGREES.len()];
        for (&answer, &rank) in test.iter().flat_map(|case| &case.hard).zip(ranks.iter().flatten()) {
            by_degree[DEGREES[1..].partition_point(|&least| least <= graph.degree(answer, Split::Train))].push(rank);
        }
        let outcomes = ranks.iter().zip(&partly_known).map(|(ranks, partly)| by_evidence(ranks, partly)).collect();
        Run {
            solver,
            settings,
            outcomes,
            by_degree: by_degree.iter().map(|it| Metrics::of_ranks(it, it.len())).collect(),
        }
    };
    let mut runs = Vec::new();
    for chosen in solvers.iter().filter_map(|&solver| best(protocol, tried.iter().filter(|it| it.solver == solver))) {
        runs.push(run(chosen.solver, Some(chosen.settings), ranks(&test, chosen.settings)?));
    }
    let frequent = most_frequent(valid.iter().flat_map(|case| &case.hard).copied());
    runs.push(run(Solver::Frequent, None, test.iter().map(|case| case.ranks_in(&frequent)).collect()));

    let labels = |relations: &[Directed]| relations.iter().map(|&it| label(graph, it)).collect();
    let describe = |it: Sampled| Described {
        relations: labels(&it.relations),
        last_relations: labels(&it.last_relations),
        text: it.query,
    };
    Ok(Measured { lines: [valid_lines, test_lines], tried, queries: sampled.into_iter().map(describe).collect(), runs })
}

/// The most frequent `answers` with falling scores.
fn most_frequent(answers: impl Iterator<Item = EntityId>) -> Scores {
    let mut counts: BTreeMap<EntityId, usize> = BTreeMap::new();
    answers.for_each(|answer| *counts.entry(answer).or_default() += 1);
    let mut ranked: Vec<(EntityId, usize)> = counts.into_iter().collect();
    ranked.sort_by_key(|&(_, count)| Reverse(count));
    let scores = ranked.iter().zip((1..=FREQUENT_ANSWERS).rev());
    Scores::best_of_each(scores.map(|(&(entity, _), score)| Scored { entity, score: score as f32 }).collect())
}

fn label(graph: &Graph, Directed { relation, direction }: Directed) -> String {
    let relation = graph.relation(relation);
    format!("{}{}", relation.name, if direction == Direction::Backward && !relation.symmetric { "⁻¹" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_baseline_gives_the_ten_most_frequent_answers_in_order() {
        let scores = most_frequent((0..12).chain([11, 11, 5]).map(EntityId));
        let scores: Vec<(u32, f32)> = scores.iter().map(|it| (it.entity.0, it.score)).collect();
        assert_eq!(
            scores,
            [(0, 8.0), (1, 7.0), (2, 6.0), (3, 5.0), (4, 4.0), (5, 9.0), (6, 3.0), (7, 2.0), (8, 1.0), (11, 10.0)]
        );
    }
}
