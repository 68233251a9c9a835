//! Files of arrays, for models and checkpoints: safetensors, memory-mapped, with a format version and a checksum.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice};
use memmap2::{Mmap, MmapMut};
use rayon::prelude::*;
use safetensors::SafeTensors;
use safetensors::tensor::Metadata;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::base::error::ModelFault;
use crate::base::files::Output;
use crate::graph::{Array, Lists};
use crate::{Error, Result};

const _: () = assert!(cfg!(target_endian = "little"), "files are mapped as they are, and are little-endian");

/// What a file holds.
pub(crate) struct Contents {
    /// The one key of its metadata.
    pub key: &'static str,
    /// The newest version of its layout.
    pub format: u64,
}

pub(crate) struct Tensor<'a> {
    name: String,
    dtype: &'static str,
    shape: Vec<usize>,
    pub bytes: &'a [u8],
}

impl<'a> Tensor<'a> {
    pub fn flat<T: Pod>(name: &str, dtype: &'static str, items: &'a [T]) -> Self {
        Self { name: name.into(), dtype, shape: vec![items.len()], bytes: cast_slice(items) }
    }

    pub fn shaped(self, shape: [usize; 3]) -> Self {
        Self { shape: shape.into(), ..self }
    }

    pub fn lists<T: Pod>(name: &str, dtype: &'static str, lists: &'a Lists<T>) -> [Self; 2] {
        [Self::flat(&format!("{name}.starts"), "U32", &lists.starts), Self::flat(name, dtype, &lists.items)]
    }
}

pub(crate) fn checksum<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u32 {
    let hash = |chunk: &&[u8]| {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(chunk);
        hasher
    };
    let chunks: Vec<&[u8]> = parts.into_iter().flat_map(|part| part.chunks(4 << 20)).collect();
    let mut whole = crc32fast::Hasher::new();
    chunks.par_iter().map(hash).collect::<Vec<_>>().iter().for_each(|part| whole.combine(part));
    whole.finalize()
}

pub(crate) fn damaged(cause: impl ToString) -> ModelFault {
    ModelFault::Damaged(cause.to_string())
}

pub(crate) fn require(holds: bool, part: &str) -> Result<(), ModelFault> {
    if holds { Ok(()) } else { Err(damaged(format!("its {part} do not fit the rest"))) }
}

impl Contents {
    /// The header comes after the eight bytes of its length.
    fn begins(&self, file: &[u8]) -> bool {
        let signature = format!(r#"{{"__metadata__":{{"{}":"#, self.key);
        file.get(8..).is_some_and(|header| header.starts_with(signature.as_bytes()))
    }

    pub fn is_at(&self, path: &Path) -> bool {
        let mut start = Vec::new();
        path.is_file()
            && File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)).is_ok()
            && self.begins(&start)
    }

    /// Like [`Output::new`], but refuses to replace a file of another sort.
    pub fn output(&self, path: &Path, refusal: &str) -> Result<Output> {
        let output = Output::new(path)?;
        if path.metadata().is_ok_and(|file| file.len() > 0) && !self.is_at(path) {
            return Err(Error::io("replace", path)(std::io::Error::other(refusal)));
        }
        Ok(output)
    }

    /// The same manifest and tensors always give the same bytes.
    pub fn write(&self, output: &Output, manifest: &impl Serialize, mut tensors: Vec<Tensor>) -> Result<()> {
        // Bytes go last, which keeps the rest aligned.
        tensors.sort_by_key(|tensor| tensor.dtype == "U8");
        let mut manifest = json!(manifest);
        manifest["format"] = self.format.into();
        // The library's writer picks its own order and alignment, and the first tensor must start on a cache line.
        let mut header = json!({ "__metadata__": { self.key: manifest.to_string() } });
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

    /// Maps a file, or with `copy` reads it, and checks all of it. The outer error is the system's, and the inner one the
    /// file's.
    pub fn open<M: DeserializeOwned>(&self, path: &Path, copy: bool) -> Result<Result<(Stored, M), ModelFault>> {
        // Opening a pipe would wait for its writer.
        if !path.metadata().map_err(Error::io("open", path))?.is_file() {
            return Ok(Err(ModelFault::Foreign));
        }
        let map = File::open(path).and_then(|mut file| {
            if !copy || !self.is_at(path) {
                // SAFETY: kgask replaces these files by renaming, which leaves a mapped file as it is.
                return unsafe { Mmap::map(&file) };
            }
            let mut memory = MmapMut::map_anon(file.metadata()?.len() as usize)?;
            file.read_exact(&mut memory).and_then(|()| memory.make_read_only())
        });
        Ok(self.check(Arc::new(map.map_err(Error::io("open", path))?)))
    }

    fn check<M: DeserializeOwned>(&self, map: Arc<Mmap>) -> Result<(Stored, M), ModelFault> {
        if !self.begins(&map) {
            return Err(ModelFault::Foreign);
        }
        let (header_len, metadata) = SafeTensors::read_metadata(&map)
            .map_err(|cause| damaged(format!("it was cut short or altered ({cause})")))?;
        let text = metadata.metadata().as_ref().and_then(|values| values.get(self.key)).ok_or(ModelFault::Foreign)?;
        let manifest: serde_json::Value = serde_json::from_str(text).map_err(damaged)?;
        if let Some(newer) = manifest["format"].as_u64().filter(|&format| format > self.format) {
            return Err(ModelFault::Newer(newer));
        }
        let (contents, stored) = map.split_at(map.len() - 4);
        if checksum([contents]).to_le_bytes() != stored {
            return Err(damaged("its checksum is wrong"));
        }
        Ok((Stored { map, data_start: 8 + header_len, metadata }, serde_json::from_value(manifest).map_err(damaged)?))
    }
}

/// The tensors of a file.
pub(crate) struct Stored {
    map: Arc<Mmap>,
    data_start: usize,
    metadata: Metadata,
}

impl Stored {
    /// The first dimension of a tensor, or 0 if there is none.
    pub fn rows(&self, name: &str) -> usize {
        self.metadata.info(name).and_then(|info| info.shape.first().copied()).unwrap_or(0)
    }

    pub fn array<T: Pod>(&self, name: &str, len: usize) -> Result<Array<T>, ModelFault> {
        let (start, end) = self.metadata.info(name).ok_or_else(|| damaged(format!("it has no {name}")))?.data_offsets;
        let array =
            Array::mapped(&self.map, self.data_start + start..self.data_start + end).filter(|array| array.len() == len);
        array.ok_or_else(|| damaged(format!("its {name} have the wrong size")))
    }

    pub fn lists<T: Pod>(&self, name: &str, count: usize) -> Result<Lists<T>, ModelFault> {
        let starts: Array<u32> = self.array(&format!("{name}.starts"), count + 1)?;
        require(starts[0] == 0 && starts.is_sorted(), name)?;
        Ok(Lists { items: self.array(name, starts[count] as usize)?, starts })
    }
}
