//! Writing a file so that it is either whole or untouched.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::{Error, Result};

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
        Ok(output)
    }

    fn temporary(&self) -> io::Result<NamedTempFile> {
        let folder = self.0.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        tempfile::Builder::new().prefix(".kgask-").make_in(folder, |path| std::fs::File::create_new(path))
    }

    /// Writes beside the path, then renames over it. A file that is replaced hands on its permissions.
    pub fn write(&self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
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
