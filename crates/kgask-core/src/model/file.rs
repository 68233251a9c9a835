//! The model file. `docs/model-file.md` has the layout.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Index, Model};
use crate::calibrate::{Calibration, MOST_LIKELY};
use crate::control::{self, Error, ModelFault, Output, Result};
use crate::embedding::Embedding;
use crate::graph::{Edges, EntityId, Graph, Lists, RangeKinds, Relation};
use crate::store::{Contents, Stored, Tensor, damaged, require};
use crate::train::Summary;

const MODEL: Contents = Contents { key: "kgask", format: 1 };

/// The one JSON value in the file's metadata, beside its format.
#[derive(Serialize, Deserialize)]
struct Manifest {
    training: Summary,
    kinds: Vec<String>,
    relations: Vec<Relation>,
    range_kinds: Vec<RangeKinds>,
}

impl Output {
    /// Like [`Output::new`], but refuses to replace a file that is not a model.
    pub fn for_model(path: &Path) -> Result<Self> {
        MODEL.output(path, "it exists and is not a kgask model; choose another --out")
    }
}

impl Model {
    /// Whether `path` is a file that starts as a model does.
    pub fn is_at(path: &Path) -> bool {
        MODEL.is_at(path)
    }

    /// Writes the model. The same model always gives the same bytes.
    pub fn save(&self, output: &Output) -> Result<()> {
        let Self { graph, embedding, calibration, index, .. } = self;
        let mut tensors = embedding.tensors();
        tensors.extend([
            Tensor::flat("calibration.relations", "F32", &calibration.relations).shaped([
                2 * graph.relations().len(),
                2,
                embedding.dim,
            ]),
            Tensor::flat("calibration.row_bias", "F32", &calibration.row_bias),
            Tensor::flat("calibration.default_bias", "F32", &calibration.default_bias),
            Tensor::flat("index.ceilings", "F32", &index.ceilings),
            Tensor::flat("index.probabilities", "F32", &index.probabilities),
            Tensor::flat("kinds", "U32", &graph.kinds),
        ]);
        tensors.extend(Tensor::lists("index.bounds", "F32", &index.bounds));
        tensors.extend(Tensor::lists("index.tails", "U32", &index.tails));
        tensors.extend(Tensor::lists("ranges", "U32", &graph.ranges));
        tensors.extend(Tensor::lists("edges.heads", "U32", &graph.edges.heads));
        tensors.extend(Tensor::lists("edges.tails", "U32", &graph.edges.tails));
        tensors.extend(Tensor::lists("ids", "U8", &graph.ids));
        tensors.extend(Tensor::lists("labels", "U8", &graph.labels));
        let manifest = Manifest {
            training: self.summary.clone(),
            kinds: graph.kind_names.clone(),
            relations: graph.relations.clone(),
            range_kinds: graph.range_kinds.clone(),
        };
        MODEL.write(output, &manifest, tensors)
    }

    /// Opens a model, and checks all of it.
    pub fn load(path: &Path) -> Result<Self> {
        Self::open(path, false)
    }

    /// Like [`Model::load`], but copies the file to memory. That is for processes that live long: a mapped file that is
    /// written over, as `cp` does, would end them.
    pub fn load_copy(path: &Path) -> Result<Self> {
        Self::open(path, true)
    }

    fn open(path: &Path, copy: bool) -> Result<Self> {
        let cpu = control::cpu()?;
        let model = MODEL.open(path, copy)?.and_then(|(stored, manifest)| stored.model(manifest, cpu));
        model.map_err(|fault| Error::Model { path: path.to_owned(), fault })
    }
}

impl Stored {
    fn texts(&self, name: &str, count: usize) -> Result<Lists<u8>, ModelFault> {
        let texts: Lists<u8> = self.lists(name, count)?;
        let whole = str::from_utf8(&texts.items).map_err(damaged)?;
        require(texts.starts.iter().all(|&start| whole.is_char_boundary(start as usize)), name)?;
        Ok(texts)
    }

    fn entity_lists(&self, name: &str, count: usize, entities: usize) -> Result<Lists<EntityId>, ModelFault> {
        let lists: Lists<EntityId> = self.lists(name, count)?;
        require(lists.items.iter().fold(true, |fit, entity| fit & (entity.0 < entities as u32)), name)?;
        Ok(lists)
    }

    fn model(&self, manifest: Manifest, cpu: kgask_compute::Cpu) -> Result<Model, ModelFault> {
        let Manifest { training, kinds: kind_names, relations, range_kinds } = manifest;
        let (count, dim, directions) = (self.rows("kinds"), training.dim, 2 * relations.len());
        require(count > 0 && directions > 0 && (1..=control::limits::DIM).contains(&dim), "sizes")?;
        let heads = self.entity_lists("edges.heads", directions, count)?;
        let graph = Graph {
            ids: self.texts("ids", count)?,
            labels: self.texts("labels", count)?,
            kinds: self.array("kinds", count)?,
            edges: Edges { tails: self.entity_lists("edges.tails", 3 * heads.items.len(), count)?, heads },
            ranges: self.entity_lists("ranges", range_kinds.len(), count)?,
            kind_names,
            relations,
            range_kinds,
            derived: Default::default(),
            intake: Default::default(),
        };
        let mut kinds = graph.kinds.iter().chain(graph.range_kinds.iter().flat_map(|kinds| &kinds.0));
        require(kinds.all(|&kind| (kind as usize) < graph.kind_names.len()), "kinds")?;
        require(
            graph.relations.iter().flat_map(|relation| relation.ranges).all(|range| range < graph.ranges.len()),
            "relations",
        )?;

        let embedding = Embedding::read(self, cpu, &graph, dim)?;
        let calibration = Calibration {
            relations: self.array("calibration.relations", directions * 2 * dim)?,
            row_bias: self.array("calibration.row_bias", graph.edges.row_count())?,
            default_bias: self.array("calibration.default_bias", directions)?,
        };
        let bounds: Lists<f32> = self.lists("index.bounds", directions)?;
        for directed in graph.relations().flat_map(|(id, _)| [id.forward(), id.backward()]) {
            require(
                [0, graph.range(directed.inverse()).len()].contains(&bounds.get(directed.index()).len()),
                "bounds",
            )?;
        }
        let tails = self.entity_lists("index.tails", bounds.items.len(), count)?;
        let (ceilings, probabilities) =
            (self.array("index.ceilings", directions / 2)?, self.array("index.probabilities", tails.items.len())?);
        let model =
            Model::new(graph, embedding, calibration, Index { bounds, ceilings, tails, probabilities }, training);
        model.check_order()?;
        if model.is_finite() { Ok(model) } else { Err(damaged("some of its weights are NaN or infinite")) }
    }
}

impl Model {
    /// What the solvers take for granted. The checksum finds accidents, and this what a faulty writer has made.
    fn check_order(&self) -> Result<(), ModelFault> {
        let Self { graph, index, .. } = self;
        require((1..graph.entity_count()).all(|at| graph.ids.get(at - 1) < graph.ids.get(at)), "ids")?;
        require(graph.relations.is_sorted_by(|a, b| a.name < b.name), "relations")?;
        require([&graph.edges.heads, &graph.edges.tails, &graph.ranges].into_iter().all(Lists::each_ascends), "edges")?;
        for (id, relation) in graph.relations() {
            let stored = |directed| graph.edges.count(directed);
            let [forward, backward] = [stored(id.forward()), stored(id.backward())];
            let total = relation.counts.iter().try_fold(0_usize, |sum, &count| sum.checked_add(count)).unwrap_or(0);
            let fits = match relation.symmetric {
                true => {
                    relation.ranges[0] == relation.ranges[1]
                        && backward == 0
                        && total <= forward
                        && forward / 2 <= total
                }
                false => forward == total && backward == total,
            };
            require(fits && total > 0, "relations")?;
        }
        let is_probability = |value: &f32| (0.0..=MOST_LIKELY).contains(value);
        let is_sound = index.probabilities.iter().chain(&*index.ceilings).all(is_probability);
        require(is_sound && !index.bounds.items.iter().any(|bound| bound.is_nan()), "predictions")
    }
}
