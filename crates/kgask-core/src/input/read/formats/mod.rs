//! The file formats, each as a source of rows.

mod delimited;
mod gaf;
mod gene_sets;
mod json;
mod obo;
mod obo_graph;
mod ontology;
mod parquet;
mod rdf;
mod sif;
mod tabbed;
mod workbook;

pub(crate) use rdf::{BASE as RDF_BASE, NAMES as RDF_NAMES};

use super::columns::Wanted;
use super::frame::FrameRows;
use super::input::{Container, Input};
use super::record::Rows;
use crate::{Error, Result};

/// The heading under which a format marks the rows that describe their head and are no edge.
const DESCRIPTION_HEADING: &str = "kgask description";
/// The mark of an RDF triple with a literal. Other descriptions are not worth counting.
pub(super) const LITERAL: &str = "literal";

/// How much of a text's start its format and separator are judged by.
const START_BYTES: usize = 1 << 16;

const XML: &str = "this is XML, and RDF/XML, OWL/XML and GraphML are not supported; take an ontology's .obo or .json file, or convert RDF to Turtle";
const OWL: &str = "this is OWL in a syntax that is not supported; take the ontology's .obo or .json file";
/// Formats that are known by their endings alone.
const UNSUPPORTED: [(&str, &str); 2] = [("nq", "N-Quads"), ("trig", "TriG")];

/// Files that users bring by mistake, by how they start, white space aside.
const MISTAKES: [(&[u8], &str); 12] = [
    (
        b"versionhttps://git-lfs",
        "this is a Git LFS pointer, not the data; run `git lfs pull`, or download the file itself",
    ),
    (b"<!doctypehtml", "this is a web page, not the data; download the raw file"),
    (b"<html", "this is a web page, not the data; download the raw file"),
    (b"<?xml", XML),
    (b"<rdf:RDF", XML),
    (b"Prefix(", OWL),
    (b"Prefix:", OWL),
    (b"Ontology(", OWL),
    (b"{\"@context\"", "this is JSON-LD, which is not supported; convert it to Turtle or N-Triples first"),
    (b"\xfd7zXZ", "this is compressed with xz; unpack it, or pipe it in with `xz -dc FILE | kgask … -`"),
    (b"BZh91AY", "this is compressed with bzip2; unpack it, or pipe it in with `bzip2 -dc FILE | kgask … -`"),
    (b"[{", "this is a JSON array; write one object to a line, as `jq -c '.[]'` does"),
];

/// Tells the format by the content, or by the name where formats look alike.
pub(super) fn open<'a>(mut input: Input<'a>, wanted: Wanted) -> Result<Box<dyn Rows + 'a>> {
    if let Some(frame) = input.frame {
        return Ok(json::spread_properties(Box::new(FrameRows::new(frame, wanted))));
    }
    match input.container()? {
        Container::Parquet => return Ok(json::spread_properties(Box::new(parquet::Parquet::new(input, wanted)?))),
        Container::Workbook => return Ok(Box::new(workbook::open(input, wanted)?)),
        Container::Zip | Container::Tar => {
            return Err(Error::input(&input.path, None, "this is an archive; unpack it, and give the file inside"));
        }
        Container::None => {}
    }
    let mut input = input.decoded();
    let start = input.peek(START_BYTES)?;
    let opening: Vec<u8> =
        start.iter().filter(|byte| !byte.is_ascii_whitespace()).take(32).map(u8::to_ascii_lowercase).collect();
    if let Some((_, cause)) = MISTAKES.iter().find(|(sign, _)| opening.starts_with(&sign.to_ascii_lowercase())) {
        return Err(Error::input(&input.path, None, *cause));
    }
    let extension = input.extension();
    if let Some((_, format)) = UNSUPPORTED.iter().find(|(ending, _)| *ending == extension) {
        let cause = format!("{format} is not supported; convert it to N-Triples or Turtle, which have no named graphs");
        return Err(Error::input(&input.path, None, cause));
    }
    if rdf::is_rdf(&input, &start) {
        return Ok(Box::new(rdf::Rdf::new(input, wanted)));
    }
    if start.contains(&0) {
        return Err(Error::input(
            &input.path,
            None,
            "this is not a text table; if it is UTF-16, it lacks its byte-order mark",
        ));
    }
    if opening.starts_with(b"{\"graphs\"") {
        return Ok(Box::new(obo_graph::read(input)?.rows(wanted)));
    }
    if opening.starts_with(b"{\"") {
        return Ok(Box::new(json::JsonLines::new(input, wanted)?));
    }
    if obo::is_obo(&start) {
        return Ok(Box::new(obo::read(input)?.rows(wanted)));
    }
    match extension.as_str() {
        _ if !wanted.is_edges() => delimited::open(input, &start, wanted),
        ending if ending == "gaf" || opening.starts_with(b"!gaf-version") => Ok(Box::new(gaf::Gaf::new(input, &start))),
        "gmt" => Ok(Box::new(gene_sets::GeneSets::new(input, &start, wanted))),
        "sif" if wanted.chosen.is_empty() => sif::open(input, &start, wanted),
        _ => delimited::open(input, &start, wanted),
    }
}
