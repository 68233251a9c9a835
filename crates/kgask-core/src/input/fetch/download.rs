//! Downloading one file, over as many connections as it takes.

use std::io::{self, Read, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::http::StatusCode;
use ureq::tls::{RootCerts, TlsConfig};

use super::{FetchOptions, Remote};
use crate::base::progress::Observer;
use crate::base::setting::Setting;
use crate::base::words::{counted, duration};

/// No published file comes near this; a server that sends more is not sending the graph.
const MOST_BYTES: u64 = 8 << 30;
/// So many connections in a row may break off with no new byte.
const MOST_TRIES: usize = 3;

/// A download as far as it has come.
struct Download<'a> {
    remote: &'a Remote,
    file: &'a mut dyn Write,
    digest: Sha256,
    done: u64,
    /// The first bytes.
    start: Vec<u8>,
}

/// Why a connection ended before the file did.
enum Break {
    /// Another connection may get further.
    Passing(io::Error),
    Final(io::Error),
}

impl Remote {
    pub(super) fn download(
        &self,
        url: &str,
        options: &FetchOptions,
        file: &mut dyn Write,
        observer: &dyn Observer,
    ) -> io::Result<()> {
        let mut download = Download { remote: self, file, digest: Sha256::new(), done: 0, start: Vec::new() };
        let mut tries = 0;
        loop {
            let before = download.done;
            let cause = match download.go_on(url, options.patience, observer) {
                Ok(()) => break,
                Err(Break::Final(cause)) => return Err(cause),
                Err(Break::Passing(cause)) => cause,
            };
            tries = if download.done > before { 1 } else { tries + 1 };
            if tries == MOST_TRIES {
                return Err(cause);
            }
            observer.note(format!(
                "{}: {cause}; going on after {}",
                self.file,
                counted(download.done as usize, "byte")
            ));
        }

        let found: String = download.digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
        let mismatch = format!("its SHA-256 checksum is {found}, not {}", self.sha256);
        if found == self.sha256 {
            Ok(())
        } else if self.is_fixed || download.start != self.start {
            Err(io::Error::other(mismatch))
        } else if options.accept_changed {
            observer.warn(format!("keeping {}, though {mismatch}", self.file));
            Ok(())
        } else {
            Err(io::Error::other(format!(
                "{mismatch}. Its publisher may have changed it; to take it as it is now, give {}",
                Setting::AcceptChanged.set_to(true)
            )))
        }
    }
}

impl Download<'_> {
    /// Asks for the rest of the file.
    fn go_on(&mut self, url: &str, patience: Duration, observer: &dyn Observer) -> Result<(), Break> {
        // The agent takes its proxy from the environment, and trusts the system's certificates.
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
        let config = ureq::Agent::config_builder().tls_config(tls).user_agent("kgask");
        let agent = config.timeout_connect(Some(patience)).timeout_recv_response(Some(patience)).build().new_agent();
        let mut request = agent.get(url);
        if self.done > 0 {
            request = request.header("Range", format!("bytes={}-", self.done));
        }
        let response = request.call().map_err(|error| match error {
            ureq::Error::Timeout(_) | ureq::Error::Io(_) if self.done > 0 => Break::Passing(io::Error::other(error)),
            _ => Break::Final(io::Error::other(error)),
        })?;

        // A server that knows no ranges starts again from the first byte.
        let range =
            response.headers().get("Content-Range").filter(|_| response.status() == StatusCode::PARTIAL_CONTENT);
        let first =
            range.and_then(|range| range.to_str().ok()?.strip_prefix("bytes ")?.split('-').next()?.parse().ok());
        let mut at: u64 = first.filter(|&first| first <= self.done).unwrap_or(0);
        let length = response.body().content_length().map(|rest| at + rest);
        let chunks = in_chunks(response.into_body().into_reader());
        loop {
            let chunk = match chunks.recv_timeout(patience) {
                Ok(chunk) => chunk.map_err(Break::Passing)?,
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
                Err(RecvTimeoutError::Timeout) => {
                    let silence = format!("the server sent nothing for {}", duration(patience.as_secs_f64()));
                    return Err(Break::Passing(io::Error::other(silence)));
                }
            };
            let seen = (self.done - at.min(self.done)).min(chunk.len() as u64);
            at += chunk.len() as u64;
            self.add(&chunk[seen as usize..]).map_err(Break::Final)?;
            let share = length.map_or(0.0, |length| self.done as f64 / length as f64);
            let stage = format!("downloading {}", self.remote.file);
            observer.progress(&stage, share).map_err(|stopped| Break::Final(io::Error::other(stopped)))?;
        }
    }

    fn add(&mut self, bytes: &[u8]) -> io::Result<()> {
        let Remote { file, start, .. } = self.remote;
        self.start.extend(bytes.iter().take(start.len() - self.start.len()));
        self.done += bytes.len() as u64;
        if !start.starts_with(&self.start) || self.done > MOST_BYTES {
            return Err(io::Error::other(format!("the server sent something other than {file}, such as a web page")));
        }
        self.digest.update(bytes);
        self.file.write_all(bytes)
    }
}

/// Reads on another thread, because the HTTP library can limit only the time of a whole body, and not a pause in it.
fn in_chunks(mut body: impl Read + Send + 'static) -> Receiver<io::Result<Vec<u8>>> {
    let (sender, chunks) = sync_channel(4);
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 18];
        loop {
            let chunk = body.read(&mut buffer).map(|count| buffer[..count].to_vec());
            let has_failed = chunk.is_err();
            if chunk.as_ref().is_ok_and(Vec::is_empty) || sender.send(chunk).is_err() || has_failed {
                return;
            }
        }
    });
    chunks
}
