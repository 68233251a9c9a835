//! A file or standard input as a stream of bytes, decompressed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::frame::Frame;
use super::receipt::{Hashed, Hasher, Receipt};
use crate::base::limits;
use crate::base::words::counted;
use crate::{Error, Result};

pub(super) const NOT_UTF8: &str = "this is not UTF-8 text; save the file as UTF-8 (in Excel, \"CSV UTF-8\")";

/// Something to read, with the name that errors call it by.
pub struct Input<'a> {
    pub(super) path: PathBuf,
    pub(super) bytes: Box<dyn Read + 'a>,
    /// The same bytes, where they can be read in any order.
    file: Option<File>,
    /// A number that differs between the files of one graph.
    pub(super) scope: usize,
    /// The rows, where they are not bytes at all.
    pub(super) frame: Option<&'a Frame>,
    /// Where its checksum can be had. A member of an archive has none.
    stored: Option<Stored>,
}

enum Stored {
    File,
    Stream(Hasher),
}

/// A binary format around the rows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Container {
    None,
    Parquet,
    Workbook,
    Zip,
    Tar,
}

impl<'a> Input<'a> {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        if path == "-" {
            return Self::of_stream(Path::new("standard input"), io::stdin());
        }
        if path.is_dir() {
            return Err(Error::input(path, None, "this is a folder; give the files in it"));
        }
        let open = || File::open(path).map_err(Error::io("open", path));
        if !path.is_file() {
            return Self::of_stream(path, open()?);
        }
        Self { file: Some(open()?), stored: Some(Stored::File), ..Self::plain(path.into(), open()?) }.decompressed()
    }

    fn plain(path: PathBuf, bytes: impl Read + 'a) -> Self {
        Self { path, bytes: Box::new(bytes), file: None, scope: 0, frame: None, stored: None }
    }

    fn of_stream(path: &Path, stream: impl Read + 'a) -> Result<Self> {
        let hasher = Hasher::default();
        let hashed = Hashed { stream, hasher: hasher.clone() };
        Self { stored: Some(Stored::Stream(hasher)), ..Self::plain(path.into(), hashed) }.decompressed()
    }

    /// Wraps any stream, which may be compressed.
    pub fn new(name: impl Into<PathBuf>, bytes: impl Read + 'a) -> Result<Self> {
        Self::plain(name.into(), bytes).decompressed()
    }

    /// Wraps a table in memory.
    pub fn of_frame(frame: &'a Frame) -> Self {
        Self { frame: Some(frame), ..Self::plain(frame.name.clone().into(), io::empty()) }
    }

    /// Starts on its checksum, if it can have one.
    pub(super) fn receipt(&self) -> Result<Option<Receipt>> {
        Ok(match &self.stored {
            Some(Stored::File) => {
                Some(Receipt::of_file(File::open(&self.path).map_err(Error::io("open", &self.path))?))
            }
            Some(Stored::Stream(hasher)) => Some(Receipt::of_stream(hasher.clone())),
            None => None,
        })
    }

    fn decompressed(mut self) -> Result<Self> {
        let bytes: Box<dyn Read> = match self.peek(4)?[..] {
            [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(self.bytes)),
            // The second signature is that of a skippable frame, with which pzstd starts its files.
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50, 0x2a, 0x4d, 0x18] => {
                Box::new(zstd::Decoder::new(self.bytes).map_err(Error::io("read", &self.path))?)
            }
            _ => return Ok(self),
        };
        Ok(Self { bytes, file: None, ..self })
    }

    /// The ending of the name in lower case, before that of a compression.
    pub(super) fn extension(&self) -> String {
        let name = self.path.to_string_lossy().to_lowercase();
        name.trim_end_matches(".gz")
            .trim_end_matches(".zst")
            .rsplit_once('.')
            .map(|(_, ending)| ending.into())
            .unwrap_or_default()
    }

    pub(super) fn container(&mut self) -> Result<Container> {
        let start = self.peek(512)?;
        Ok(match start[..] {
            // A gene may be called PAR1 too, but no control character other than a tab or a line end follows it.
            [b'P', b'A', b'R', b'1', next, ..] if next < b' ' && !next.is_ascii_whitespace() => Container::Parquet,
            [b'P', b'K', 3, 4, ..] => {
                let file = self.seekable()?;
                let is_workbook =
                    zip::ZipArchive::new(file).is_ok_and(|archive| archive.index_for_name("xl/workbook.xml").is_some());
                self.seekable()?;
                if is_workbook { Container::Workbook } else { Container::Zip }
            }
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                return Err(Error::input(
                    &self.path,
                    None,
                    "this is an old or encrypted Excel file; save it as .xlsx or CSV",
                ));
            }
            _ if start.get(257..262) == Some(b"ustar") && start.contains(&0) => Container::Tar,
            _ => Container::None,
        })
    }

    /// The bytes in a file, at its start. A stream is first copied to a temporary one, and goes on from that.
    fn seekable(&mut self) -> Result<&mut File> {
        if self.file.is_none() {
            let copy = tempfile::tempfile().and_then(|mut copy| io::copy(&mut self.bytes, &mut copy).map(|_| copy));
            let both = copy.and_then(|copy| Ok((copy.try_clone()?, copy))).map_err(Error::io("read", &self.path))?;
            (self.bytes, self.file) = (Box::new(both.0), Some(both.1));
        }
        let file = self.file.as_mut().expect("it was just made");
        file.rewind().map_err(Error::io("read", &self.path))?;
        Ok(file)
    }

    pub(super) fn into_file(mut self) -> Result<File> {
        self.seekable()?;
        Ok(self.file.expect("it was just made"))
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
        let Self { path, bytes, .. } = self.decoded();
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
