//! Changing a model's edges without training it again. `docs/updating.md` has the method.
//!
//! The relations' vectors and all fitted weights stay as they are. So does whatever the change moves only slightly.

mod fit;
mod minimise;
mod nudge;
mod relist;
mod report;
mod vectors;

use std::sync::OnceLock;

use hashbrown::HashMap;
use rayon::prelude::*;
pub use report::{ChangedEdge, ChangedEntity, Moved, UpdateReport};

use self::relist::Relister;
use self::vectors::{RowId, Scorer, Vectors};
use super::Model;
use super::index::IndexWriter;
use super::link::Tables;
use super::predictor::Predictor;
use super::shortlist::Calibrated;
use crate::base::error::train_from_this_model;
use crate::base::progress::Observer;
use crate::base::words::{counted, grouped};
use crate::graph::{Change, Edited, EntityId, Graph, InputFile, RelationId, Role, Split};
use crate::learning::calibrate::Calibration;
use crate::learning::embedding::Embedding;
use crate::learning::train::Update;
use crate::{Error, Result};

/// All updates since training may change one edge in so many, and at least [`FEWEST_ALLOWED`] edges.
const EDGES_PER_CHANGE: usize = 10;
const FEWEST_ALLOWED: usize = 50;
/// A row of edges keeps its bias and its path evidence if fewer than one in so many of its edges changed.
const EDGES_PER_NOTICED_CHANGE: usize = 100;

const RELATIONS_AT_ONCE: usize = 16;

/// A model with its changed graph, before anything is fitted to that.
pub(crate) struct Updater<'a> {
    old: &'a Model,
    edited: Edited,
    /// The last split that the model has learned.
    learned: Split,
    /// Ascending by their rows.
    changes: Vec<RowChange>,
}

/// The learned edges that one row of the new graph has gained and lost.
struct RowChange {
    row: RowId,
    gained: Vec<EntityId>,
    /// In the old graph's numbers.
    lost: Vec<EntityId>,
}

impl RowChange {
    fn size(&self) -> usize {
        self.gained.len() + self.lost.len()
    }
}

impl Model {
    /// A new model with the change, and what that did. This model stays as it is.
    pub fn update(&self, change: &Change, observer: &dyn Observer) -> Result<(Self, UpdateReport)> {
        let (mut model, report) = Updater::new(self, change)?.finish(&|_| true, observer)?;
        let removed = change.remove.inputs.iter().map(|file| InputFile { role: Role::RemovedEdges, ..file.clone() });
        model.provenance.updates.push(change.add.inputs.iter().cloned().chain(removed).collect());
        Ok((model, report))
    }

    /// The same for edges that are only supposed. Proofs mark those as assumed, and such a model is not for saving.
    pub fn assuming(&self, edges: &[[String; 3]], observer: &dyn Observer) -> Result<Self> {
        let (model, report) = Updater::assuming(self, edges)?.finish(&|_| true, observer)?;
        report.warnings.into_iter().for_each(|warning| observer.warn(warning));
        Ok(model)
    }
}

impl<'a> Updater<'a> {
    fn new(old: &'a Model, change: &Change) -> Result<Self> {
        if old.summary.imported || old.fits.is_empty() {
            let cause =
                if old.summary.imported { "its vectors were trained elsewhere" } else { "an earlier kgask made it" };
            return Err(Error::Unsupported(format!(
                "this model cannot take new edges, since {cause}; {}",
                train_from_this_model()
            )));
        }
        let learned = old.predictor.learned;
        let edited = old.graph.edited(change, learned)?;
        let earlier: usize = old.summary.updates.iter().map(|it| it.added_edges + it.removed_edges).sum();
        let (own, all) = (edited.added.len() + edited.removed.len(), Split::ALL.map(|it| old.graph.edge_count(it)));
        let allowed = (all.iter().sum::<usize>() / EDGES_PER_CHANGE).max(FEWEST_ALLOWED);
        if earlier + own > allowed {
            let before =
                if earlier > 0 { format!(", after {} in earlier updates", grouped(earlier)) } else { String::new() };
            return Err(Error::Unsupported(format!(
                "this changes {}{before}, and the model's probabilities hold for {} at most; {}",
                counted(own, "edge"),
                grouped(allowed),
                train_from_this_model()
            )));
        }
        Ok(Self { changes: row_changes(&old.graph, &edited, learned), old, edited, learned })
    }

    pub fn assuming(old: &'a Model, edges: &[[String; 3]]) -> Result<Self> {
        let mut updater = Self::new(old, &Change::adding(edges)?)?;
        let Edited { graph, added, to_old, .. } = &mut updater.edited;
        let is_new = |edge: &&_| to_old.of_edge(**edge).is_none_or(|edge| old.graph.split_of(edge).is_none());
        graph.assumed.extend(added.iter().filter(is_new));
        graph.assumed.sort_unstable();
        Ok(updater)
    }

    /// The changed graph.
    pub fn graph(&self) -> &Graph {
        &self.edited.graph
    }

    /// The new model. It must not be asked about any relation that is not `wanted`, since those get no index.
    pub fn finish(
        self,
        wanted: &(dyn Fn(RelationId) -> bool + Sync),
        observer: &dyn Observer,
    ) -> Result<(Model, UpdateReport)> {
        let (graph, old) = (self.graph(), &self.old.predictor);
        let mut vectors = Vectors::carried_over(&old.embedding, &self.edited);
        let (to_fit, to_nudge) = self.touched_entities();
        fit::fit(&self, &mut vectors, &to_fit, observer)?;
        let mut moved = [to_fit, nudge::nudge(&self, &mut vectors, &to_nudge)].concat();
        moved.sort_unstable();

        let mut rescored = self.rows_to_rescore(&moved);
        rescored.retain(|row| wanted(row.directed.relation));
        let calibration = self.calibration(&vectors, &rescored);
        let embedding = vectors.into_embedding(graph);
        if !(calibration.is_finite() && embedding.are_finite(&moved)) {
            return Err(Error::Unsupported(format!(
                "no vectors could be fitted to this change; {}",
                train_from_this_model()
            )));
        }

        let calibrated = Calibrated { graph, embedding: &embedding, calibration: &calibration, learned: self.learned };
        let scorer = Scorer::new(embedding.cpu, embedding.table(), graph).rounding_up();
        let relister =
            Relister { updater: &self, calibrated, rescored: &rescored, scorer, neighbours: OnceLock::new() };
        let entries: usize = graph.relations().filter(|&(id, _)| wanted(id)).map(|(id, _)| old.index.entries(id)).sum();
        let (mut index, mut moves) = (IndexWriter::new(entries + entries / 8), Vec::new());
        let relations: Vec<RelationId> = graph.relations().map(|(id, _)| id).collect();
        for some in relations.chunks(RELATIONS_AT_ONCE) {
            observer.progress("indexing predictions", some[0].index() as f64 / relations.len() as f64)?;
            let all: Vec<_> =
                some.par_iter().with_max_len(1).map(|&id| wanted(id).then(|| relister.relist(id))).collect();
            for (&id, relisted) in some.iter().zip(all) {
                let Some(relisted) = relisted else {
                    index.add_nothing();
                    continue;
                };
                moves.extend(report::greatest_moves(&self, id, &relisted));
                index.add_changed(&old.index, &self.edited, id, &relisted.shortlist, &relisted.odds);
            }
        }
        drop(relister);

        let report = UpdateReport::new(&self, moved.len(), moves);
        let mut summary = self.old.summary.clone();
        summary.updates.push(Update {
            added_edges: report.added_edges.len(),
            removed_edges: report.removed_edges.len(),
            added_entities: report.added_entities.len(),
            removed_entities: report.removed_entities.len(),
        });
        let before = self.embedding_before_validation(&embedding);
        let (learned, tables) = (self.learned, Tables::new(graph));
        let predictor = Predictor { embedding, learned, calibration, index: index.finish(), tables };
        let mut model = Model::new(self.edited.graph, summary, self.old.fits.clone(), predictor, before);
        model.provenance = self.old.provenance.clone();
        if !model.graph.assumed.is_empty() {
            model.id = format!("{} with {}", self.old.id(), counted(model.graph.assumed.len(), "assumed edge")).into();
        }
        Ok((model, report))
    }

    /// Those that are new or mostly changed get a fit of their own. The others move from where they are.
    fn touched_entities(&self) -> (Vec<EntityId>, Vec<EntityId>) {
        let mut changed: HashMap<EntityId, (usize, usize)> = HashMap::new();
        for change in &self.changes {
            let (all, gained) = changed.entry(change.row.head).or_default();
            *all += change.size();
            *gained += change.gained.len();
        }
        let (mut to_fit, mut to_nudge) = (Vec::new(), Vec::new());
        for (entity, (all, gained)) in changed {
            match self.graph().degree(entity, self.learned) {
                0 => {}
                degree if all > degree - gained => to_fit.push(entity),
                _ => to_nudge.push(entity),
            }
        }
        to_fit.sort_unstable();
        to_nudge.sort_unstable();
        (to_fit, to_nudge)
    }

    /// The changes that are no small share of their row.
    fn noticed_changes(&self) -> impl Iterator<Item = &RowChange> {
        self.changes.iter().filter(|change| EDGES_PER_NOTICED_CHANGE * change.size() >= self.tails(change.row).len())
    }

    fn tails(&self, row: RowId) -> &[EntityId] {
        self.graph().tails(row.directed, row.head, self.learned)
    }

    /// The rows of scores that differ from the old model's, ascending: those of an entity that has `moved`, those whose
    /// edges have changed, and those that it did not have.
    fn rows_to_rescore(&self, moved: &[EntityId]) -> Vec<RowId> {
        let graph = self.graph();
        let mut rows: Vec<RowId> = self.noticed_changes().map(|change| change.row).collect();
        for directed in graph.directions() {
            let old_heads = self.old.graph.range(directed.inverse());
            let mut old_heads = old_heads.iter().filter_map(|&head| self.edited.to_new.of(head)).peekable();
            let mut moved = moved.iter().copied().peekable();
            for &head in graph.range(directed.inverse()) {
                while old_heads.next_if(|&other| other < head).is_some() {}
                while moved.next_if(|&other| other < head).is_some() {}
                if old_heads.peek() != Some(&head) || moved.peek() == Some(&head) {
                    rows.push(RowId { directed, head });
                }
            }
        }
        rows.sort_unstable();
        rows.dedup();
        rows
    }

    /// For each row of the new graph, the old row's value; or `absent` for a row that is new.
    fn carried_over(&self, by_old_row: &[f32], absent: f32) -> Vec<f32> {
        self.edited.old_rows.iter().map(|row| row.map_or(absent, |row| by_old_row[row as usize])).collect()
    }

    /// The old calibration, with new biases for the `rescored` rows.
    fn calibration(&self, vectors: &Vectors, rescored: &[RowId]) -> Calibration {
        let (graph, old) = (self.graph(), &self.old.predictor.calibration);
        let (mut row_bias, mut normalisers) =
            (self.carried_over(&old.row_bias, 0.0), self.carried_over(&old.normalisers, 0.0));
        let rows: Vec<RowId> =
            rescored.iter().copied().filter(|row| graph.row(row.directed, row.head).is_some()).collect();
        for (&RowId { directed, head }, softmax) in rows.iter().zip(vectors.softmaxes(graph, self.learned, &rows)) {
            let row = graph.row(directed, head).expect("the others were left out");
            let coefficients = self.old.fits[directed.relation.index()].coefficients;
            let degree = row.up_to(self.learned).len();
            let of_edges = coefficients.bias_of_edges(directed.direction, &softmax, degree);
            row_bias[row.index] = old.default_bias[directed.index()] + of_edges;
            normalisers[row.index] = softmax.all.max(f32::MIN);
        }
        Calibration { row_bias: row_bias.into(), normalisers: normalisers.into(), ..old.clone() }
    }

    /// The vectors that validation edges can test stay as they were, since the others have learned those edges. A new
    /// entity has no validation edge, so it can have its fitted vector.
    fn embedding_before_validation(&self, embedding: &Embedding) -> Option<Embedding> {
        let before = self.old.before_validation.as_ref().filter(|_| self.graph().assumed.is_empty())?;
        let mut vectors = Vectors::carried_over(&before.embedding, &self.edited);
        let had_no_vector = |old: EntityId| self.old.graph.degree(old, Split::Train) == 0;
        for entity in self.graph().entities().filter(|&entity| self.edited.to_old.of(entity).is_none_or(had_no_vector))
        {
            vectors.set(entity, &embedding.entity(entity));
        }
        Some(vectors.into_embedding(self.graph()))
    }
}

fn row_changes(old: &Graph, edited: &Edited, learned: Split) -> Vec<RowChange> {
    let mut by_row = std::collections::BTreeMap::new();
    let unchanged = |row: RowId| RowChange { row, gained: Vec::new(), lost: Vec::new() };
    for entry in old.entries(&edited.added) {
        let row = RowId { directed: entry.directed, head: entry.head };
        by_row.entry(row).or_insert_with(|| unchanged(row)).gained.push(entry.tail);
    }
    let unlearned: Vec<_> =
        edited.removed.iter().copied().filter(|&edge| old.split_of(edge) <= Some(learned)).collect();
    for entry in old.entries(&unlearned) {
        if let Some(head) = edited.to_new.of(entry.head) {
            let row = RowId { directed: entry.directed, head };
            by_row.entry(row).or_insert_with(|| unchanged(row)).lost.push(entry.tail);
        }
    }
    by_row.into_values().collect()
}
