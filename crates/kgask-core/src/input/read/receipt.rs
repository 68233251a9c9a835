//! The SHA-256 of a file or a stream that is being read.

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use sha2::{Digest, Sha256};

/// Adds to a checksum whatever is written to it.
#[derive(Clone, Default)]
pub(super) struct Hasher(Arc<Mutex<Sha256>>);

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().expect("hashing does not panic").update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A stream that can be read only once, and so is hashed as it passes.
pub(super) struct Hashed<R> {
    pub stream: R,
    pub hasher: Hasher,
}

impl<R: Read> Read for Hashed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.hasher.write(&buffer[..count])
    }
}

/// A checksum that is ready once its input has been read.
pub(super) struct Receipt {
    hasher: Hasher,
    /// A file is hashed beside its reader, which may skip parts of it.
    thread: Option<JoinHandle<io::Result<u64>>>,
}

impl Receipt {
    pub fn of_file(file: File) -> Self {
        let hasher = Hasher::default();
        let mut own = hasher.clone();
        let thread = std::thread::spawn(move || io::copy(&mut io::BufReader::with_capacity(1 << 16, file), &mut own));
        Self { hasher, thread: Some(thread) }
    }

    pub fn of_stream(hasher: Hasher) -> Self {
        Self { hasher, thread: None }
    }

    /// In hexadecimal, as `sha256sum` prints it.
    pub fn sha256(self) -> io::Result<String> {
        self.thread.map(|thread| thread.join().expect("hashing does not panic")).transpose()?;
        let digest = self.hasher.0.lock().expect("hashing does not panic").clone().finalize();
        Ok(digest.iter().map(|byte| format!("{byte:02x}")).collect())
    }
}
