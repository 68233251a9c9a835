//! Published graphs: where they are, on what terms, and a cache of their files.

mod download;

use std::path::PathBuf;
use std::time::Duration;

use crate::base::files::Output;
use crate::base::progress::Observer;
use crate::base::setting::Setting;
use crate::{Error, Result};

/// The environment variable that moves the cache.
const CACHE_VARIABLE: &str = "KGASK_CACHE";

/// A published graph.
pub struct Dataset {
    /// The name that commands take in place of a file.
    pub name: &'static str,
    /// Who made it.
    pub credit: &'static str,
    /// What it may be used for.
    pub terms: &'static str,
    edges: Remote,
    nodes: Option<Remote>,
    /// Relations that hold both ways but are stored one way.
    pub(crate) symmetric: &'static [&'static str],
    pub(crate) aliases: &'static [(&'static str, &'static str)],
}

struct Remote {
    file: &'static str,
    url: &'static str,
    /// How the file starts, which tells it from an error page.
    start: &'static [u8],
    sha256: &'static str,
    /// Whether the file is fixed for good, and the checksum is its publisher's. The other checksums are a third party's.
    is_fixed: bool,
}

/// How to fetch.
pub struct FetchOptions {
    /// An address under which the same file names are.
    pub mirror: Option<String>,
    /// Whether to download again what the cache has.
    pub force: bool,
    /// Whether to keep a file that its publisher may have changed.
    pub accept_changed: bool,
    /// How long a connection may be silent before the download goes on over a new one.
    pub patience: Duration,
}

const GZIP: &[u8] = b"\x1f\x8b";

/// The graphs that can be fetched.
pub const DATASETS: [Dataset; 4] = [
    Dataset {
        name: "biokg",
        credit: "BioKG, by Walsh, Mohamed and Nováček (2020): https://github.com/dsi-bdi/biokg",
        terms: "CC BY-NC 4.0, so not for commercial use.",
        edges: Remote {
            file: "biokg.zip",
            url: "https://github.com/dsi-bdi/biokg/releases/download/v1.0.0/biokg.zip",
            start: b"PK",
            sha256: "e8277485db404683920ffb64ac22b55b025398af2db521212e76b8a5480c4967",
            is_fixed: false,
        },
        nodes: None,
        symmetric: &[],
        aliases: &[],
    },
    Dataset {
        name: "hetionet",
        credit: "Hetionet v1.0, by Himmelstein et al. (2017): https://github.com/hetio/hetionet",
        terms: "CC0, but its sources keep their own terms; the DrugBank and SIDER parts are not for commercial use.",
        edges: Remote {
            file: "hetionet-v1.0-edges.sif.gz",
            url: "https://github.com/hetio/hetionet/raw/main/hetnet/tsv/hetionet-v1.0-edges.sif.gz",
            start: GZIP,
            sha256: "611f0411ac666be4e0270e54bbca67407e14720bfc3099311f0f5eec25c5a947",
            is_fixed: true,
        },
        nodes: Some(Remote {
            file: "hetionet-v1.0-nodes.tsv",
            url: "https://github.com/hetio/hetionet/raw/main/hetnet/tsv/hetionet-v1.0-nodes.tsv",
            start: b"id\t",
            sha256: "3ad9eb86c031df8bc7d5efefa6edc93562182eb9a6a71e5129d3f18b9d42c50e",
            is_fixed: true,
        }),
        symmetric: &["CrC", "DrD", "GcG", "GiG"],
        aliases: &[
            ("AdG", "anatomy_downregulates"),
            ("AeG", "anatomy_expresses"),
            ("AuG", "anatomy_upregulates"),
            ("CbG", "binds"),
            ("CcSE", "causes"),
            ("CdG", "compound_downregulates"),
            ("CpD", "palliates"),
            ("CrC", "resembles_compound"),
            ("CtD", "treats"),
            ("CuG", "compound_upregulates"),
            ("DaG", "associates"),
            ("DdG", "disease_downregulates"),
            ("DlA", "localizes"),
            ("DpS", "presents"),
            ("DrD", "resembles_disease"),
            ("DuG", "disease_upregulates"),
            ("GcG", "covaries"),
            ("GiG", "interacts"),
            ("GpBP", "in_process"),
            ("GpCC", "in_component"),
            ("GpMF", "has_function"),
            ("GpPW", "in_pathway"),
            ("Gr>G", "regulates"),
            ("PCiC", "includes"),
        ],
    },
    Dataset {
        name: "primekg",
        credit: "PrimeKG, by Chandak, Huang and Zitnik (2023): https://github.com/mims-harvard/PrimeKG",
        terms: "it joins twenty sources, which keep their own terms; some, DrugBank among them, are not for commercial use.",
        edges: Remote {
            file: "kg.csv",
            url: "https://dataverse.harvard.edu/api/access/datafile/6180620",
            start: b"relation,",
            sha256: "0a5a010fcd88dcec572a573d98c26c1c244a11567092b6161d3ded611cfb5c69",
            is_fixed: false,
        },
        nodes: None,
        symmetric: &[],
        aliases: &[],
    },
    Dataset {
        name: "drkg",
        credit: "DRKG, by Ioannidis et al. (2020): https://github.com/gnn4dr/DRKG",
        terms: "its sources keep their own terms; some, DrugBank among them, are not for commercial use.",
        edges: Remote {
            file: "drkg.tar.gz",
            url: "https://dgl-data.s3-us-west-2.amazonaws.com/dataset/DRKG/drkg.tar.gz",
            start: GZIP,
            sha256: "00a8154a35bda496d0fdfe0d76b058bf4bd3dd11f69d0ec00c3559523608b930",
            is_fixed: false,
        },
        nodes: None,
        symmetric: &[],
        aliases: &[],
    },
];

impl Dataset {
    /// The graph with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        DATASETS.iter().find(|dataset| dataset.name == name)
    }

    fn folder(&self) -> Result<PathBuf> {
        let chosen = std::env::var_os(CACHE_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        let cache = chosen.or_else(|| Some(dirs::cache_dir()?.join("kgask")));
        cache.map(|cache| cache.join(self.name)).ok_or_else(|| {
            Error::setting(Setting::Other(CACHE_VARIABLE), "you have no cache folder, so set this to one")
        })
    }

    /// The cached edge file, and the node file if there is one.
    pub(crate) fn cached(&self) -> Result<(PathBuf, Option<PathBuf>)> {
        let folder = self.folder()?;
        let (edges, nodes) = (folder.join(self.edges.file), self.nodes.as_ref().map(|nodes| folder.join(nodes.file)));
        if [&edges].into_iter().chain(&nodes).all(|path| path.is_file()) {
            return Ok((edges, nodes));
        }
        Err(Error::input(
            self.name.as_ref(),
            None,
            format!("there is no such file, and the graph is not fetched yet; run `kgask fetch {}`", self.name),
        ))
    }

    /// Downloads the files that the cache lacks, and returns the paths of all.
    pub fn fetch(&self, options: &FetchOptions, observer: &dyn Observer) -> Result<Vec<PathBuf>> {
        let folder = self.folder()?;
        std::fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
        let fetch = |remote: &Remote| {
            let path = folder.join(remote.file);
            if options.force || !path.is_file() {
                let url = options
                    .mirror
                    .as_ref()
                    .map_or(remote.url.into(), |mirror| format!("{}/{}", mirror.trim_end_matches('/'), remote.file));
                Output::new(&path)?.write(|file| remote.download(&url, options, file, observer)).map_err(|error| {
                    match error {
                        Error::Io { source, .. } => Error::Download { url, cause: source.to_string() },
                        other => other,
                    }
                })?;
            }
            Ok(path)
        };
        [&self.edges].into_iter().chain(&self.nodes).map(fetch).collect()
    }
}
