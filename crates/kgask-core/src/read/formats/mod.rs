//! The file formats, each as a source of rows.

mod delimited;
mod frame;
mod json_lines;
mod parquet;
mod rdf;
mod tabbed;
mod workbook;

pub use frame::Frame;

use super::columns::Wanted;
use super::input::{Container, Input};
use super::record::Rows;
use crate::control::{Error, Result};

/// How much of a text's start its format and separator are judged by.
const START_BYTES: usize = 1 << 16;

/// Files that users bring by mistake, by how they start, white space aside.
const MISTAKES: [(&[u8], &str); 7] = [
    (
        b"versionhttps://git-lfs",
        "this is a Git LFS pointer, not the data; run `git lfs pull`, or download the file itself",
    ),
    (b"<!doctypehtml", "this is a web page, not the data; download the raw file"),
    (b"<html", "this is a web page, not the data; download the raw file"),
    (b"<?xml", "this is XML; convert RDF/XML or OWL to Turtle or N-Triples first"),
    (b"\xfd7zXZ", "this is compressed with xz; unpack it, or pipe it in with `xz -dc FILE | kgask … -`"),
    (b"BZh91AY", "this is compressed with bzip2; unpack it, or pipe it in with `bzip2 -dc FILE | kgask … -`"),
    (b"[{", "this is a JSON array; write one object to a line, as `jq -c '.[]'` does"),
];

/// Tells the format by the content, or for RDF by the name too.
pub(super) fn open<'a>(mut input: Input<'a>, wanted: Wanted) -> Result<Box<dyn Rows + 'a>> {
    if let Some(frame) = input.frame {
        return Ok(Box::new(frame::FrameRows::new(frame, wanted)?));
    }
    match input.container()? {
        Container::Parquet => return Ok(Box::new(parquet::Parquet::new(input, wanted)?)),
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
    if opening.starts_with(b"{\"") {
        return Ok(Box::new(json_lines::JsonLines::new(input, wanted)?));
    }
    delimited::open(input, &start, wanted)
}
