//! Writing a file so that it is either whole or untouched.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::error::{Error, Result};

const SUFFIX: &str = ".unfinished";

/// How the names of this host's unfinished files begin. On a shared file system a lock may hold on one host only, so
/// another host's file can look abandoned while it is being written.
fn prefix() -> String {
    format!(".kgask-{:08x}-", crc32fast::hash(sysinfo::System::host_name().unwrap_or_default().as_bytes()))
}

/// A path that was found writable.
pub struct Output(PathBuf);

impl Output {
    /// Checks now, before any long work, that a file can be put at `path`.
    pub fn new(path: &Path) -> Result<Self> {
        if path.exists() && !path.is_file() {
            return Err(Error::io("write", path)(io::Error::other("it is not a regular file")));
        }
        // Renaming over a link would replace the link, not the file that it names.
        let output = Self(if path.is_symlink() {
            path.canonicalize().map_err(Error::io("write", path))?
        } else {
            path.to_owned()
        });
        output.temporary().map_err(Error::io("write", path))?;
        output.sweep();
        Ok(output)
    }

    /// Makes a folder, for files to be put in.
    pub fn folder(path: &Path) -> Result<()> {
        std::fs::create_dir_all(path).map_err(Error::io("create the folder", path))
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.0
    }

    fn parent(&self) -> &Path {
        self.0.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// It is locked for as long as its process lives. Where files cannot be locked, none is ever taken for abandoned.
    fn temporary(&self) -> io::Result<NamedTempFile> {
        let (mut builder, prefix) = (tempfile::Builder::new(), prefix());
        let file = builder.prefix(&prefix).suffix(SUFFIX).make_in(self.parent(), |path| File::create_new(path))?;
        _ = file.as_file().try_lock();
        Ok(file)
    }

    /// Deletes what killed processes of this host left half written. A new file is not yet locked, but it is still empty.
    fn sweep(&self) {
        let prefix = prefix();
        for entry in std::fs::read_dir(self.parent()).into_iter().flatten().flatten() {
            let is_ours = entry.file_name().to_str().is_some_and(|it| it.starts_with(&prefix) && it.ends_with(SUFFIX));
            if is_ours
                && entry.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
                && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
            {
                _ = std::fs::remove_file(entry.path());
            }
        }
    }

    /// Writes beside the path, then renames over it. A file that is replaced hands on its permissions.
    pub fn write(&self, contents: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<()> {
        let write = || {
            let file = self.temporary()?;
            if let Ok(old) = self.0.metadata() {
                file.as_file().set_permissions(old.permissions())?;
            }
            let mut writer = BufWriter::new(file.as_file());
            contents(&mut writer)?;
            writer.into_inner()?.sync_all()?;
            file.persist(&self.0).map(drop).map_err(|failure| failure.error)
        };
        write().map_err(Error::io("write", &self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_hosts_abandoned_files_are_swept() {
        let folder = tempfile::tempdir().unwrap();
        let [own, other] =
            [&prefix(), ".kgask-0badf00d-"].map(|start| folder.path().join(format!("{start}abc{SUFFIX}")));
        for path in [&own, &other] {
            std::fs::write(path, "half a model").unwrap();
        }
        Output::new(&folder.path().join("model")).unwrap();
        assert!(!own.exists() && other.exists());
    }
}
