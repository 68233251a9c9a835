//! The model file: safetensors, memory-mapped, with a format version and a checksum. `docs/model-file.md` has the layout.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice};
use memmap2::Mmap;
use rayon::prelude::*;
use safetensors::SafeTensors;
use safetensors::tensor::Metadata;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Index, Model};
use crate::calibrate::Calibration;
use crate::control::{self, Error, ModelFault, Output, Result};
use crate::embedding::Embedding;
use crate::graph::{Array, Edges, EntityId, Graph, Lists, RangeKinds, Relation};
use crate::train::Summary;

/// The version of the file's layout.
pub const FORMAT: u64 = 1;

/// How every model's header starts, after the eight bytes of its length.
const SIGNATURE: &[u8] = br#"{"__metadata__":{"kgask":"#;

const _: () = assert!(cfg!(target_endian = "little"), "model files are mapped as they are, and are little-endian");

/// The one JSON value in the file's metadata.
#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u64,
    training: Summary,
    kinds: Vec<String>,
    relations: Vec<Relation>,
    range_kinds: Vec<RangeKinds>,
}

struct Tensor<'a> {
    name: String,
    dtype: &'static str,
    shape: Vec<usize>,
    bytes: &'a [u8],
}

impl<'a> Tensor<'a> {
    fn flat<T: Pod>(name: &str, dtype: &'static str, items: &'a [T]) -> Self {
        Self { name: name.into(), dtype, shape: vec![items.len()], bytes: cast_slice(items) }
    }

    fn lists<T: Pod>(name: &str, dtype: &'static str, lists: &'a Lists<T>) -> [Self; 2] {
        [Self::flat(&format!("{name}.starts"), "U32", &lists.starts), Self::flat(name, dtype, &lists.items)]
    }
}

fn checksum<'a>(parts: impl Iterator<Item = &'a [u8]>) -> u32 {
    let hash = |chunk: &&[u8]| {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(chunk);
        hasher
    };
    let chunks: Vec<&[u8]> = parts.flat_map(|part| part.chunks(4 << 20)).collect();
    let mut whole = crc32fast::Hasher::new();
    chunks.par_iter().map(hash).collect::<Vec<_>>().iter().for_each(|part| whole.combine(part));
    whole.finalize()
}

impl Output {
    /// Like [`Output::new`], but refuses to replace a file that is not a model.
    pub fn for_model(path: &Path) -> Result<Self> {
        let output = Self::new(path)?;
        if path.metadata().is_ok_and(|file| file.len() > 0) && !Model::is_at(path) {
            let cause = std::io::Error::other("it exists and is not a kgask model; choose another --out");
            return Err(Error::io("replace", path)(cause));
        }
        Ok(output)
    }
}

fn is_signed(file: &[u8]) -> bool {
    file.get(8..).is_some_and(|header| header.starts_with(SIGNATURE))
}

impl Model {
    /// Whether `path` is a file that starts as a model does.
    pub fn is_at(path: &Path) -> bool {
        let mut start = Vec::new();
        path.is_file()
            && File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)).is_ok()
            && is_signed(&start)
    }

    /// Writes the model. The same model always gives the same bytes.
    pub fn save(&self, output: &Output) -> Result<()> {
        let Self { graph, embedding, calibration, index, .. } = self;
        let (dim, directions) = (embedding.dim, 2 * graph.relations().len());
        let mut tensors = vec![
            Tensor {
                shape: vec![graph.entity_count(), dim, 2],
                ..Tensor::flat("entities", "BF16", &embedding.entities)
            },
            Tensor { shape: vec![directions, 2, dim], ..Tensor::flat("relations", "F32", &embedding.relations) },
            Tensor {
                shape: vec![directions, 2, dim],
                ..Tensor::flat("calibration.relations", "F32", &calibration.relations)
            },
            Tensor::flat("calibration.row_bias", "F32", &calibration.row_bias),
            Tensor::flat("calibration.default_bias", "F32", &calibration.default_bias),
            Tensor::flat("index.ceilings", "F32", &index.ceilings),
            Tensor::flat("index.probabilities", "F32", &index.probabilities),
            Tensor::flat("kinds", "U32", &graph.kinds),
        ];
        tensors.extend(Tensor::lists("index.bounds", "F32", &index.bounds));
        tensors.extend(Tensor::lists("index.tails", "U32", &index.tails));
        tensors.extend(Tensor::lists("ranges", "U32", &graph.ranges));
        tensors.extend(Tensor::lists("edges.heads", "U32", &graph.edges.heads));
        tensors.extend(Tensor::lists("edges.tails", "U32", &graph.edges.tails));
        tensors.extend(Tensor::lists("ids", "U8", &graph.ids));
        tensors.extend(Tensor::lists("labels", "U8", &graph.labels));
        // Bytes go last, which keeps the rest aligned.
        tensors.sort_by_key(|tensor| tensor.dtype == "U8");

        let manifest = Manifest {
            format: FORMAT,
            training: self.summary.clone(),
            kinds: graph.kind_names.clone(),
            relations: graph.relations.clone(),
            range_kinds: graph.range_kinds.clone(),
        };
        // The library's writer picks its own order and alignment, and the entities must start on a cache line.
        let mut header = json!({ "__metadata__": { "kgask": json!(manifest).to_string() } });
        let mut end = 0;
        for Tensor { name, dtype, shape, bytes } in tensors.iter().chain([&Tensor::flat("checksum", "U8", &[0_u8; 4])])
        {
            header[name] = json!({ "dtype": dtype, "shape": shape, "data_offsets": [end, end + bytes.len()] });
            end += bytes.len();
        }
        let mut header = header.to_string().into_bytes();
        header.resize((8 + header.len()).next_multiple_of(64) - 8, b' ');
        let length = (header.len() as u64).to_le_bytes();
        let parts = || [&length[..], &header].into_iter().chain(tensors.iter().map(|tensor| tensor.bytes));
        let sum = checksum(parts()).to_le_bytes();
        output.write(|file| parts().chain([&sum[..]]).try_for_each(|part| file.write_all(part)))
    }

    /// Opens a model, and checks all of it.
    pub fn load(path: &Path) -> Result<Self> {
        let fault = |fault| Error::Model { path: path.to_owned(), fault };
        let file = File::open(path).map_err(Error::io("open", path))?;
        if !path.is_file() {
            return Err(fault(ModelFault::Foreign));
        }
        // SAFETY: kgask replaces a model by renaming, which leaves a mapped file as it is.
        let map = Arc::new(unsafe { Mmap::map(&file) }.map_err(Error::io("open", path))?);
        let cpu = control::cpu()?;
        Reader::new(map).and_then(|(reader, manifest)| reader.model(manifest, cpu)).map_err(fault)
    }
}

struct Reader {
    map: Arc<Mmap>,
    data_start: usize,
    metadata: Metadata,
}

fn damaged(cause: impl ToString) -> ModelFault {
    ModelFault::Damaged(cause.to_string())
}

fn require(holds: bool, part: &str) -> Result<(), ModelFault> {
    if holds { Ok(()) } else { Err(damaged(format!("its {part} do not fit the rest"))) }
}

impl Reader {
    fn new(map: Arc<Mmap>) -> Result<(Self, Manifest), ModelFault> {
        if !is_signed(&map) {
            return Err(ModelFault::Foreign);
        }
        let (header_len, metadata) = SafeTensors::read_metadata(&map)
            .map_err(|cause| damaged(format!("it was cut short or altered ({cause})")))?;
        let text = metadata.metadata().as_ref().and_then(|values| values.get("kgask")).ok_or(ModelFault::Foreign)?;
        let manifest: serde_json::Value = serde_json::from_str(text).map_err(damaged)?;
        if let Some(newer) = manifest["format"].as_u64().filter(|&format| format > FORMAT) {
            return Err(ModelFault::Newer(newer));
        }
        let (contents, stored) = map.split_at(map.len() - 4);
        if checksum([contents].into_iter()).to_le_bytes() != stored {
            return Err(damaged("its checksum is wrong"));
        }
        Ok((Self { map, data_start: 8 + header_len, metadata }, serde_json::from_value(manifest).map_err(damaged)?))
    }

    fn array<T: Pod>(&self, name: &str, len: usize) -> Result<Array<T>, ModelFault> {
        let (start, end) = self.metadata.info(name).ok_or_else(|| damaged(format!("it has no {name}")))?.data_offsets;
        let array =
            Array::mapped(&self.map, self.data_start + start..self.data_start + end).filter(|array| array.len() == len);
        array.ok_or_else(|| damaged(format!("its {name} have the wrong size")))
    }

    fn lists<T: Pod>(&self, name: &str, count: usize) -> Result<Lists<T>, ModelFault> {
        let starts: Array<u32> = self.array(&format!("{name}.starts"), count + 1)?;
        require(starts[0] == 0 && starts.is_sorted(), name)?;
        Ok(Lists { items: self.array(name, starts[count] as usize)?, starts })
    }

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
        let Manifest { training, kinds: kind_names, relations, range_kinds, .. } = manifest;
        let count = self.metadata.info("kinds").and_then(|info| info.shape.first().copied()).unwrap_or(0);
        let (dim, directions) = (training.dim, 2 * relations.len());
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

        let embedding = Embedding {
            cpu,
            dim,
            entities: self.array("entities", count * dim)?,
            relations: self.array("relations", directions * 2 * dim)?,
            norms: Default::default(),
        };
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
        if model.is_finite() { Ok(model) } else { Err(damaged("some of its weights are NaN or infinite")) }
    }
}
