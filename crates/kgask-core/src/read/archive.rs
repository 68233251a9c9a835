//! Zip and tar archives: BioKG, DRKG and KGX releases as they are downloaded, or any with one table in it.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use super::input::{Container, Input};
use super::{EdgeRows, edges::EdgeFile};
use crate::control::{Error, Result};
use crate::graph::RawGraph;

const TABLE_ENDINGS: [&str; 9] = ["tsv", "csv", "txt", "sif", "jsonl", "parquet", "nt", "ttl", "xlsx"];
/// BioKG's files of names, and the kind that each describes.
const BIOKG_KINDS: [(&str, &str); 4] =
    [("protein", "Protein"), ("drug", "Drug"), ("disease", "Disease"), ("pathway", "Pathway")];
const BIOKG_SYMMETRIC: [&str; 2] = ["PPI", "DDI"];

/// What a member is, by its name.
enum Member {
    Edges,
    Nodes,
    BioKgLinks,
    BioKgNames(&'static str),
    OtherTable,
    Ignored,
}

impl Member {
    fn named(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        // pandas names the member of `edges.csv.tar.gz` for the archive.
        let Some((stem, ending)) = name.trim_end_matches(".gz").trim_end_matches(".tar").rsplit_once('.') else {
            return Self::Ignored;
        };
        let last_word = stem.rsplit(['_', '-', '.']).next();
        let biokg_kind = BIOKG_KINDS.into_iter().find(|(word, _)| stem.strip_prefix("biokg.metadata.") == Some(word));
        match (stem, biokg_kind) {
            _ if stem.starts_with('.')
                || !TABLE_ENDINGS.contains(&ending)
                || ["readme", "license", "licence"].contains(&stem) =>
            {
                Self::Ignored
            }
            (_, Some((_, kind))) => Self::BioKgNames(kind),
            ("biokg.links", _) => Self::BioKgLinks,
            _ if stem == "drkg" || last_word == Some("edges") => Self::Edges,
            _ if last_word == Some("nodes") => Self::Nodes,
            _ => Self::OtherTable,
        }
    }
}

impl RawGraph {
    pub(super) fn read_archive(&mut self, input: Input, container: Container, file: EdgeFile) -> Result<()> {
        let path = input.path.clone();
        let (mut found_edges, mut others, mut first_other) = (false, Vec::new(), None::<File>);
        for_each_member(input, container, &mut |name, bytes| {
            let member = Member::named(name);
            let open = || Input::new(path.join(name), bytes);
            found_edges |= matches!(member, Member::Edges | Member::BioKgLinks);
            match member {
                Member::Edges => self.read_table(open()?, file)?,
                Member::Nodes => self.read_nodes(open()?, file.observer)?,
                Member::BioKgLinks => {
                    self.symmetric.extend(BIOKG_SYMMETRIC);
                    self.read_table(open()?, file)?;
                }
                Member::BioKgNames(kind) => self.read_biokg_names(open()?, kind)?,
                Member::OtherTable => {
                    // Only the end of the archive will show whether this is its one table.
                    if others.is_empty() && !found_edges {
                        first_other = Some(open()?.into_file()?);
                    }
                    others.push(name.to_owned());
                }
                Member::Ignored => {}
            }
            Ok(())
        })?;
        match (first_other, &others[..]) {
            _ if found_edges => Ok(()),
            (_, []) => {
                Err(Error::input(&path, None, format!("it holds no file that ends in one of {TABLE_ENDINGS:?}")))
            }
            (Some(only), [name]) => self.read_table(Input::new(path.join(name), only)?, file),
            _ => Err(Error::input(
                &path,
                None,
                format!(
                    "it is unclear which of its tables {:?} holds the edges; unpack it, and give the files",
                    &others[..others.len().min(20)]
                ),
            )),
        }
    }

    /// Rows of id, attribute and value. Only the names matter, and a faulty row among the rest does not.
    fn read_biokg_names(&mut self, input: Input, kind: &'static str) -> Result<()> {
        let mut rows = EdgeRows::new(input, Some(&["1", "2", "3"].map(String::from)))?;
        loop {
            match rows.next_row() {
                Ok(None) => return Ok(()),
                Ok(Some((_, [id, attribute, value]))) => {
                    let node = self.node(&id);
                    node.add_kind(kind);
                    match &*attribute {
                        "NAME" if kind == "Drug" => node.add_name(&value.replace('_', " ")),
                        "NAME" => node.add_name(&value),
                        "FULL_NAME" | "SHORT_NAME" | "SYNONYM" => node.add_synonym(&value),
                        _ => {}
                    }
                }
                Err(Error::Input { .. }) => {}
                Err(error) => return Err(error),
            }
        }
    }
}

fn for_each_member(
    input: Input,
    container: Container,
    visit: &mut dyn FnMut(&Path, &mut dyn Read) -> Result<()>,
) -> Result<()> {
    let path = input.path.clone();
    let unreadable = |cause: io::Error| Error::io("read", &path)(cause);
    if container == Container::Zip {
        let mut archive =
            zip::ZipArchive::new(BufReader::new(input.into_file()?)).map_err(|cause| unreadable(cause.into()))?;
        return (0..archive.len()).try_for_each(|at| {
            let mut member = archive.by_index(at).map_err(|cause| unreadable(cause.into()))?;
            member.enclosed_name().filter(|_| member.is_file()).map_or(Ok(()), |name| visit(&name, &mut member))
        });
    }
    let mut archive = tar::Archive::new(input.bytes);
    for member in archive.entries().map_err(unreadable)? {
        let mut member = member.map_err(unreadable)?;
        if member.header().entry_type().is_file() {
            let name = member.path().map_err(unreadable)?.into_owned();
            visit(&name, &mut member)?;
        }
    }
    // The compressed stream's checksum comes after the last member.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop).map_err(unreadable)
}
