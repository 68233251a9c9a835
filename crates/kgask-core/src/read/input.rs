//! A file or standard input as a stream of bytes, decompressed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::control::{Error, Result, counted, limits};

pub(super) const NOT_UTF8: &str = "this is not UTF-8 text; save the file as UTF-8 (in Excel, \"CSV UTF-8\")";

/// Something to read, with the name that errors call it by.
pub struct Input<'a> {
    pub(super) path: PathBuf,
    pub(super) bytes: Box<dyn Read + 'a>,
}

impl<'a> Input<'a> {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Self::new("standard input", io::stdin());
        }
        Self::new(path, File::open(path).map_err(Error::io("open", path))?)
    }

    /// Wraps any stream, which may be compressed.
    pub fn new(name: impl Into<PathBuf>, bytes: impl Read + 'a) -> Result<Self> {
        let mut input = Self { path: name.into(), bytes: Box::new(bytes) };
        if input.peek(2)? == b"\x1f\x8b" {
            input.bytes = Box::new(flate2::read::MultiGzDecoder::new(input.bytes));
        }
        Ok(input)
    }

    /// Up to `count` bytes, which stay in the stream.
    pub(super) fn peek(&mut self, count: usize) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        self.bytes.by_ref().take(count as u64).read_to_end(&mut start).map_err(Error::io("read", &self.path))?;
        self.bytes =
            Box::new(Cursor::new(start.clone()).chain(std::mem::replace(&mut self.bytes, Box::new(io::empty()))));
        Ok(start)
    }

    /// The same as UTF-8 with no byte-order mark.
    pub(super) fn decoded(self) -> Self {
        Self {
            bytes: Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(self.bytes)),
            ..self
        }
    }

    /// The lines that are not blank.
    pub fn lines(self) -> Lines<'a> {
        let Self { path, bytes } = self.decoded();
        Lines { path, reader: BufReader::with_capacity(1 << 16, bytes), line: 0 }
    }
}

pub(super) fn too_long() -> String {
    format!("a row is longer than {}", counted(limits::ROW_BYTES, "byte"))
}

/// Lines of text with their numbers. One that is not text is an error of its own, and the rest follow.
pub struct Lines<'a> {
    path: PathBuf,
    reader: BufReader<Box<dyn Read + 'a>>,
    line: u64,
}

impl Lines<'_> {
    /// The name of the file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Up to `most` lines, and fewer rather than wait for more. Empty at the end.
    pub fn batch(&mut self, most: usize) -> Result<Vec<(u64, Result<String, String>)>> {
        let mut batch = Vec::new();
        while batch.is_empty() || batch.len() < most && !self.reader.buffer().is_empty() {
            let mut bytes = Vec::new();
            let read = self.reader.by_ref().take(limits::ROW_BYTES as u64).read_until(b'\n', &mut bytes);
            if read.map_err(Error::io("read", &self.path))? == 0 {
                break;
            }
            self.line += 1;
            if bytes.len() == limits::ROW_BYTES {
                return Err(Error::input(&self.path, self.line, too_long()));
            }
            if !bytes.trim_ascii().is_empty() {
                batch.push((self.line, String::from_utf8(bytes).map_err(|_| NOT_UTF8.into())));
            }
        }
        Ok(batch)
    }
}
