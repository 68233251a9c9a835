//! A model from ComplEx vectors that were trained elsewhere.

use hashbrown::HashMap;
use kgask_compute::complex::conjugate;
use kgask_compute::{Entities, Weights};

use super::Model;
use crate::base::error::GraphFault;
use crate::base::limits;
use crate::base::progress::Observer;
use crate::base::setting::Setting;
use crate::graph::{Graph, Split};
use crate::learning::embedding::Embedding;
use crate::learning::rank::Probe;
use crate::learning::train::{Summary, TrainOptions, Trained};
use crate::{Error, Result};

/// Complex vectors, each its real parts and then its imaginary parts, for s(h, r, t) = Re Σ h·r·conj(t).
pub struct Vectors {
    /// The ids of the entities.
    pub ids: Vec<String>,
    /// Their vectors, end to end.
    pub entities: Vec<f32>,
    /// The names of the relations.
    pub names: Vec<String>,
    /// Their vectors.
    pub relations: Vec<f32>,
    /// The vectors that score heads from tails, if the model has its own.
    pub inverses: Option<Vec<f32>>,
}

/// For each of `wanted`, its place among `labels`. Only those that are not needed may lack one.
fn places<'a>(
    noun: &'static str,
    labels: &[String],
    wanted: impl Iterator<Item = (&'a str, bool)>,
) -> Result<Vec<Option<usize>>> {
    let mut by_label = HashMap::new();
    if let Some((_, twice)) = labels.iter().enumerate().find(|&(at, label)| by_label.insert(label.trim(), at).is_some())
    {
        return Err(GraphFault::TwoVectors { noun, label: twice.clone() }.into());
    }
    let mut lacking = Vec::new();
    let place = |(label, is_needed): (&str, bool)| {
        lacking.extend((is_needed && !by_label.contains_key(label)).then(|| format!("{label:?}")));
        by_label.get(label).copied()
    };
    let places = wanted.map(place).collect();
    match lacking.len() {
        0 => Ok(places),
        _ => Err(GraphFault::NoVectors { noun, labels: lacking }.into()),
    }
}

impl Model {
    /// Calibrates and indexes `vectors` on the graph that they were trained on. Its validation edges must be new to them.
    pub fn import(graph: Graph, vectors: &Vectors, missing: Option<f64>, observer: &dyn Observer) -> Result<Self> {
        let Vectors { ids, entities, names, relations, inverses } = vectors;
        let width = entities.len().checked_div(ids.len()).unwrap_or(0);
        let (dim, tables) = (width / 2, || {
            [(ids, entities), (names, relations)].into_iter().chain(inverses.iter().map(|it| (names, it)))
        });
        if !(1..=limits::DIM).contains(&dim) || tables().any(|(labels, values)| values.len() != labels.len() * 2 * dim)
        {
            return Err(Error::setting(
                Setting::Other("vectors"),
                format!("each id and name needs one, all of one size, from 1 to {}", limits::DIM),
            ));
        }
        if !tables().all(|(_, values)| values.iter().all(|value| value.abs() < 1e12)) {
            return Err(Error::setting(Setting::Other("vectors"), "some of their numbers are NaN, infinite or huge"));
        }
        let options = TrainOptions { dim: Some(dim), missing, ..TrainOptions::default() };
        options.check()?;

        let zeros = vec![0.0; width];
        let row =
            |table: &[f32], place: Option<usize>| place.map_or(&zeros[..], |at| &table[at * width..][..width]).to_vec();
        let wanted = graph.entities().map(|entity| (graph.id(entity), graph.degree(entity, Split::Train) > 0));
        let exact: Vec<f32> =
            places("entity", ids, wanted)?.into_iter().flat_map(|place| row(entities, place)).collect();
        let wanted = graph.relations().map(|(_, relation)| (&relation.name[..], relation.counts[0] > 0));
        let both_ways = places("relation", names, wanted)?.into_iter().flat_map(|place| {
            let forward = row(relations, place);
            let backward = inverses.as_ref().map_or_else(|| conjugate(&forward), |inverses| row(inverses, place));
            [forward, backward].concat()
        });
        let mut words = vec![0; graph.entity_count() * dim];
        exact.chunks(width).zip(words.chunks_mut(dim)).for_each(|(vector, words)| Entities::round(vector, words));
        let weights = Weights { entities: words, relations: both_ways.collect() };
        let embedding = Embedding::new(crate::base::device::cpu()?, &graph, dim, weights).with_exact_entities(exact);

        let device = options.device.open()?;
        let valid_mrr = Probe::for_validation(&graph, 0).map(|probe| probe.mrr(&embedding, device)).transpose()?;
        if valid_mrr.is_none() {
            observer.warn("without validation edges that the vectors never saw, scores are not calibrated".into());
        }
        let summary = Summary { imported: true, valid_mrr, calibrated: valid_mrr.is_some(), ..options.planned() };
        Self::assemble(
            graph,
            Trained { embedding, absorbed: None, summary, device, interrupted: false },
            options.budgets,
            observer,
        )
    }
}
