//! Published graphs: where they are, on what terms, and a cache of their files.

use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use crate::control::{Error, Observer, Output, Result};

/// The environment variable that moves the cache.
const CACHE_VARIABLE: &str = "KGASK_CACHE";
/// No published file comes near this; a server that sends more is not sending the graph.
const MOST_BYTES: u64 = 8 << 30;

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
    sha256: Option<&'static str>,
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
            sha256: None,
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
            url: "https://github.com/hetio/hetionet/raw/master/hetnet/tsv/hetionet-v1.0-edges.sif.gz",
            start: GZIP,
            sha256: Some("611f0411ac666be4e0270e54bbca67407e14720bfc3099311f0f5eec25c5a947"),
        },
        nodes: Some(Remote {
            file: "hetionet-v1.0-nodes.tsv",
            url: "https://github.com/hetio/hetionet/raw/master/hetnet/tsv/hetionet-v1.0-nodes.tsv",
            start: b"id\t",
            sha256: None,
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
            sha256: None,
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
            sha256: None,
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
        cache
            .map(|cache| cache.join(self.name))
            .ok_or_else(|| Error::setting(CACHE_VARIABLE, "you have no cache folder, so set this to one"))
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

    /// Downloads the files that the cache lacks, or with `force` all, and returns their paths.
    pub fn fetch(&self, mirror: Option<&str>, force: bool, observer: &dyn Observer) -> Result<Vec<PathBuf>> {
        let folder = self.folder()?;
        std::fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
        let fetch = |remote: &Remote| {
            let path = folder.join(remote.file);
            if force || !path.is_file() {
                let url = mirror
                    .map_or(remote.url.into(), |mirror| format!("{}/{}", mirror.trim_end_matches('/'), remote.file));
                Output::new(&path)?.write(|file| remote.download(&url, file, observer)).map_err(
                    |error| match error {
                        Error::Io { source, .. } => Error::Download { url, cause: source.to_string() },
                        other => other,
                    },
                )?;
            }
            Ok(path)
        };
        [&self.edges].into_iter().chain(&self.nodes).map(fetch).collect()
    }
}

impl Remote {
    fn download(&self, url: &str, file: &mut dyn io::Write, observer: &dyn Observer) -> io::Result<()> {
        // The agent takes its proxy from the environment, and trusts the system's certificates.
        let patience = Some(Duration::from_secs(60));
        let config = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
        let agent =
            config.timeout_connect(patience).timeout_recv_response(patience).user_agent("kgask").build().new_agent();
        let body = agent.get(url).call().map_err(io::Error::other)?.into_body();
        let (length, stage) = (body.content_length(), format!("downloading {}", self.file));
        let mut body = body.into_with_config().limit(MOST_BYTES).reader();

        let (mut digest, mut chunk, mut done) = (Sha256::new(), Vec::new(), 0);
        while done == 0 || !chunk.is_empty() {
            chunk.clear();
            body.by_ref().take(1 << 18).read_to_end(&mut chunk)?;
            if done == 0 && !chunk.starts_with(self.start) {
                return Err(io::Error::other(format!(
                    "the server sent something other than {}, such as a web page",
                    self.file
                )));
            }
            digest.update(&chunk);
            file.write_all(&chunk)?;
            done += chunk.len();
            observer
                .progress(&stage, length.map_or(0.0, |length| done as f64 / length as f64))
                .map_err(io::Error::other)?;
        }
        let found: String = digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
        match self.sha256 {
            Some(expected) if expected != found => {
                Err(io::Error::other(format!("its SHA-256 checksum is {found}, not {expected}")))
            }
            _ => Ok(()),
        }
    }
}
