//! Zip and tar archives: BioKG, DRKG and KGX releases as they are downloaded, or any with one table in it.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use hashbrown::HashMap;

use super::input::{Container, Input};
use super::options::{EdgeOptions, Kept, NodeOptions};
use super::reader::Reader;
use super::{EdgeRow, EdgeRows};
use crate::graph::Split;
use crate::{Error, Result};

const TABLE_ENDINGS: [&str; 12] =
    ["tsv", "csv", "txt", "sif", "jsonl", "parquet", "nt", "ttl", "xlsx", "obo", "gaf", "gmt"];
/// Words in the names of files whose edges are false, as OpenBioLink's `TN_edges.csv`.
const DENYING_WORDS: [&str; 8] = ["tn", "neg", "negative", "negatives", "negated", "false", "not", "non"];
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
    Denied,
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
            _ if stem.split(['_', '-', '.', ' ']).any(|word| DENYING_WORDS.contains(&word)) => Self::Denied,
            (_, Some((_, kind))) => Self::BioKgNames(kind),
            ("biokg.links", _) => Self::BioKgLinks,
            _ if stem == "drkg" || last_word == Some("edges") => Self::Edges,
            _ if last_word == Some("nodes") => Self::Nodes,
            _ => Self::OtherTable,
        }
    }
}

impl Reader<'_> {
    pub(super) fn archive(
        &mut self,
        input: Input,
        container: Container,
        split: Split,
        options: &EdgeOptions,
    ) -> Result<()> {
        let path = input.path.clone();
        let (mut found_edges, mut others, mut first_other) = (false, Vec::new(), None::<File>);
        let of_nodes = NodeOptions { properties: options.properties.clone(), ..NodeOptions::default() };
        for_each_member(input, container, &mut |name, bytes| {
            let member = Member::named(name);
            let open = || Input::new(path.join(name), bytes);
            found_edges |= matches!(member, Member::Edges | Member::BioKgLinks);
            match member {
                Member::Edges => self.edge_table(open()?, split, options)?,
                Member::Nodes => self.nodes(open()?, &of_nodes)?,
                Member::Denied => self.observer.note(format!(
                    "{}: left out, since its name says that it holds no facts",
                    path.join(name).display()
                )),
                Member::BioKgLinks => {
                    self.graph.symmetric.extend(BIOKG_SYMMETRIC.map(String::from));
                    self.edge_table(open()?, split, options)?;
                }
                Member::BioKgNames(kind) => self.biokg_names(open()?, kind)?,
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
            (Some(only), [name]) => self.edge_table(Input::new(path.join(name), only)?, split, options),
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
    ///
    /// Orthologues share a name, so a protein's gets its species, as UniProt writes it: `P53_HUMAN`.
    fn biokg_names(&mut self, input: Input, kind: &'static str) -> Result<()> {
        let options = EdgeOptions { properties: Kept::NONE, ..EdgeOptions::with_columns(&["1", "2", "3"]) };
        let (mut rows, mut species) = (EdgeRows::new(input, &options)?, HashMap::new());
        loop {
            let EdgeRow { head: id, relation: attribute, tail: value, .. } = match rows.next_row() {
                Ok(Some(row)) => row,
                Ok(None) => break,
                Err(Error::Input { .. }) => continue,
                Err(error) => return Err(error),
            };
            let node = self.graph.node(&id);
            node.add_kind(kind);
            node.is_listed = true;
            match attribute.as_str() {
                "NAME" if kind == "Drug" => node.add_name(&value.replace('_', " ")),
                "NAME" => node.add_name(&value),
                "FULL_NAME" | "SHORT_NAME" | "SYNONYM" => node.add_synonym(&value),
                "SPECIES" => _ = species.insert(id, value),
                _ => {}
            }
        }
        for (id, species) in species {
            let node = self.graph.node(&id);
            if let Some(name) = node.name.take_if(|name| !name.ends_with(&format!("_{species}"))) {
                node.add_name(&format!("{name}_{species}"));
                node.add_synonym(&name);
            }
        }
        Ok(())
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
