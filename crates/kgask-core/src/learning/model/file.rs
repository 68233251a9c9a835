//! The model file. `docs/model-file.md` has the layout.

use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::index::Index;
use super::link::Tables;
use super::predictor::{Predictor, RelationFit};
use super::{Model, Provenance};
use crate::base::error::ModelFault;
use crate::base::files::Output;
use crate::base::setting::Setting;
use crate::graph::{EdgelessNodes, Edges, EntityId, Graph, Lists, Properties, Property, RangeKinds, Relation, Split};
use crate::learning::calibrate::Calibration;
use crate::learning::embedding::Embedding;
use crate::learning::store::{Contents, Stored, Tensor, checksum, damaged, require};
use crate::learning::train::Summary;
use crate::{Error, Result};

const MODEL: Contents = Contents { key: "kgask", format: 2 };
/// How the names of the tensors begin that hold the vectors from before the validation edges were learned.
const BEFORE: &str = "before_validation.";

/// The one JSON value in the file's metadata.
#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u64,
    training: Summary,
    kinds: Vec<String>,
    relations: Vec<Relation>,
    range_kinds: Vec<RangeKinds>,
    #[serde(default)]
    fits: Vec<RelationFit>,
    #[serde(default)]
    edge_properties: Vec<Property>,
    #[serde(default)]
    entity_properties: Vec<Property>,
    #[serde(default)]
    edgeless: EdgelessNodes,
    #[serde(default)]
    provenance: Provenance,
    #[serde(default)]
    id: Option<String>,
}

impl Output {
    /// Like [`Output::new`], but refuses to replace a file that is not a model.
    pub fn for_model(path: &Path) -> Result<Self> {
        MODEL.output(path, &format!("it exists and is not a kgask model; choose another {}", Setting::Out))
    }
}

impl Model {
    /// Whether `path` is a file that starts as a model does.
    pub fn is_at(path: &Path) -> bool {
        MODEL.is_at(path)
    }

    fn tensors(&self) -> Vec<Tensor<'_>> {
        let (graph, Predictor { embedding, calibration, index, .. }) = (&self.graph, &self.predictor);
        let mut tensors = embedding.tensors("");
        tensors.extend(self.before_validation.iter().flat_map(|before| before.embedding.tensors(BEFORE)));
        tensors.extend([
            Tensor::flat("calibration.relations", "F32", &calibration.relations).shaped([
                2 * graph.relations().len(),
                2,
                embedding.dim,
            ]),
            Tensor::flat("calibration.row_bias", "F32", &calibration.row_bias),
            Tensor::flat("calibration.default_bias", "F32", &calibration.default_bias),
            Tensor::flat("kinds", "U32", &graph.kinds),
        ]);
        if !calibration.normalisers.is_empty() {
            tensors.push(Tensor::flat("calibration.normalisers", "F32", &calibration.normalisers));
        }
        tensors.extend(index.tensors());
        tensors.extend(Tensor::lists("ranges", "U32", &graph.ranges));
        tensors.extend(Tensor::lists("edges.heads", "U32", &graph.edges.heads));
        tensors.extend(Tensor::lists("edges.tails", "U32", &graph.edges.tails));
        tensors.extend(Tensor::lists("ids", "U8", &graph.ids));
        tensors.extend(Tensor::lists("labels", "U8", &graph.labels));
        for (name, properties) in
            [("edge_properties", &graph.edge_properties), ("entity_properties", &graph.entity_properties)]
        {
            if !properties.firsts.is_empty() {
                tensors.push(Tensor::flat(&format!("{name}.firsts"), "U32", properties.firsts.as_flattened()));
                tensors.extend(Tensor::lists(name, "U8", &properties.blocks));
            }
        }
        tensors
    }

    /// The checksum of everything that decides the model's answers.
    pub(super) fn checksum(&self) -> u32 {
        let fitted = serde_json::json!([&self.fits, &self.graph.relations]).to_string();
        checksum(self.tensors().iter().map(|tensor| tensor.bytes).chain([fitted.as_bytes()]))
    }

    /// Writes the model. The same model always gives the same bytes.
    pub fn save(&self, output: &Output) -> Result<()> {
        let graph = &self.graph;
        let manifest = Manifest {
            provenance: self.provenance.clone(),
            id: Some(self.id().into()),
            edge_properties: graph.edge_properties.columns.clone(),
            entity_properties: graph.entity_properties.columns.clone(),
            edgeless: graph.edgeless.clone(),
            format: MODEL.format,
            fits: self.fits.clone(),
            training: self.summary.clone(),
            kinds: graph.kind_names.clone(),
            relations: graph.relations.clone(),
            range_kinds: graph.range_kinds.clone(),
        };
        MODEL.write(output, &manifest, self.tensors())
    }

    /// Reads a model into memory, and checks all of it.
    pub fn load(path: &Path) -> Result<Self> {
        Self::open(path, true)
    }

    /// Like [`Model::load`], but maps the file, which is quicker. That is for jobs that end in a moment: if a mapped file
    /// is written over, as `cp` does, the process ends.
    pub fn load_mapped(path: &Path) -> Result<Self> {
        Self::open(path, false)
    }

    fn open(path: &Path, copy: bool) -> Result<Self> {
        let cpu = crate::base::device::cpu()?;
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

    pub(super) fn entity_lists(
        &self,
        name: &str,
        count: usize,
        entities: usize,
    ) -> Result<Lists<EntityId>, ModelFault> {
        let lists: Lists<EntityId> = self.lists(name, count)?;
        let exist = |some: &[EntityId]| some.iter().fold(true, |all, entity| all & (entity.0 < entities as u32));
        require(lists.items.par_chunks(1 << 18).all(exist), name)?;
        Ok(lists)
    }

    fn properties(&self, name: &str, columns: Vec<Property>) -> Result<Properties, ModelFault> {
        let firsts = format!("{name}.firsts");
        match self.rows(&firsts) / 3 {
            0 => Ok(Properties { columns, ..Properties::default() }),
            blocks => {
                Ok(Properties { columns, firsts: self.array(&firsts, blocks)?, blocks: self.lists(name, blocks)? })
            }
        }
    }

    fn model(&self, manifest: Manifest, cpu: kgask_compute::Cpu) -> Result<Model, ModelFault> {
        let Manifest { format, training, kinds: kind_names, relations, range_kinds, fits, .. } = manifest;
        let (count, dim, directions) = (self.rows("kinds"), training.dim, 2 * relations.len());
        require(count > 0 && directions > 0 && (1..=crate::base::limits::DIM).contains(&dim), "sizes")?;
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
            edge_properties: self.properties("edge_properties", manifest.edge_properties)?,
            entity_properties: self.properties("entity_properties", manifest.entity_properties)?,
            edgeless: manifest.edgeless,
            assumed: Vec::new(),
            derived: Default::default(),
            intake: Default::default(),
        };
        let mut kinds = graph.kinds.iter().chain(graph.range_kinds.iter().flat_map(|kinds| &kinds.0));
        require(kinds.all(|&kind| (kind as usize) < graph.kind_names.len()), "kinds")?;
        require(
            graph.relations.iter().flat_map(|relation| relation.ranges).all(|range| range < graph.ranges.len()),
            "relations",
        )?;

        check_order(&graph)?;

        let embedding = Embedding::read(self, "", cpu, &graph, dim)?;
        let has_before = self.rows(&format!("{BEFORE}entities")) > 0;
        let before = has_before.then(|| Embedding::read(self, BEFORE, cpu, &graph, dim)).transpose()?;
        require(fits.len() == graph.relations().len() || fits.is_empty() && !has_before, "fits")?;
        require(fits.iter().all(|fit| fit.is_sound(&graph)), "fits")?;
        let calibration = Calibration {
            relations: self.array("calibration.relations", directions * 2 * dim)?,
            row_bias: self.array("calibration.row_bias", graph.edges.row_count())?,
            default_bias: self.array("calibration.default_bias", directions)?,
            normalisers: match fits.is_empty() {
                true => Vec::new().into(),
                false => self.array("calibration.normalisers", graph.edges.row_count())?,
            },
        };
        if !(embedding.is_finite() && calibration.is_finite() && before.iter().all(Embedding::is_finite)) {
            return Err(damaged("some of its weights are NaN or infinite"));
        }
        let index = if format == 1 { Index::read_format_1(self, &graph) } else { Index::read(self, &graph) }?;
        let learned = if has_before { Split::Valid } else { Split::Train };
        let predictor = Predictor { embedding, learned, calibration, index, tables: Tables::new(&graph) };
        let (provenance, id) = (manifest.provenance, manifest.id.map_or_else(Default::default, Into::into));
        Ok(Model { provenance, id, ..Model::new(graph, training, fits, predictor, before) })
    }
}

/// What the solvers take for granted. The checksum finds accidents, and this what a faulty writer has made.
fn check_order(graph: &Graph) -> Result<(), ModelFault> {
    require((1..graph.entity_count()).all(|at| graph.ids.get(at - 1) < graph.ids.get(at)), "ids")?;
    require(graph.relations.is_sorted_by(|a, b| a.name < b.name), "relations")?;
    require([&graph.edges.heads, &graph.edges.tails, &graph.ranges].into_iter().all(Lists::each_ascends), "edges")?;
    for (id, relation) in graph.relations() {
        let stored = |directed| graph.edges.count(directed);
        let [forward, backward] = [stored(id.forward()), stored(id.backward())];
        let total = relation.counts.iter().try_fold(0_usize, |sum, &count| sum.checked_add(count)).unwrap_or(0);
        let fits = match relation.symmetric {
            true => {
                relation.ranges[0] == relation.ranges[1] && backward == 0 && total <= forward && forward / 2 <= total
            }
            false => forward == total && backward == total,
        };
        require(fits && total > 0, "relations")?;
    }
    Ok(())
}
