//! Files that appear whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::{Error, Result};

/// A file that replaces its target only on [`AtomicFile::commit`]. Dropped, it leaves no trace.
#[derive(Debug)]
pub struct AtomicFile {
    writer: BufWriter<File>,
    /// `None` for a pipe or a device, which is written to directly.
    temporary: Option<TempPath>,
    target: PathBuf,
}

impl AtomicFile {
    /// Starts a file beside `path`. A symbolic link is followed, and permissions are kept.
    pub fn create(path: &Path) -> Result<Self> {
        let create = || {
            let existing = path.metadata().ok();
            if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
                return Ok((File::options().write(true).open(path)?, None, path.to_owned()));
            }
            let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            let folder = target.parent().unwrap_or(&target);
            let mut builder = tempfile::Builder::new();
            let (file, temporary) =
                builder.suffix(".tmp").make_in(folder, |path| File::create_new(path))?.into_parts();
            if let Some(existing) = existing {
                file.set_permissions(existing.permissions())?;
            }
            Ok((file, Some(temporary), target))
        };
        let (file, temporary, target) = create().map_err(Error::io(path))?;
        Ok(Self { writer: BufWriter::with_capacity(1 << 18, file), temporary, target })
    }

    /// Writes a whole file.
    pub fn write_whole(path: &Path, contents: &[u8]) -> Result<()> {
        let mut file = Self::create(path)?;
        file.write_all(contents).map_err(Error::io(path))?;
        file.commit()
    }

    /// A folder for large scratch files: the target's own, since the system's may be in memory.
    pub fn scratch_folder(&self) -> PathBuf {
        let beside = self.temporary.as_ref().and_then(|path| path.parent());
        beside.map_or_else(std::env::temp_dir, Path::to_owned)
    }

    /// A clone of the open file, which can seek and read, unless it is a pipe or a device.
    pub fn handle(&self) -> Option<File> {
        self.temporary.as_ref().and_then(|_| self.writer.get_ref().try_clone().ok())
    }

    /// Puts the file in its place.
    pub fn commit(mut self) -> Result<()> {
        self.writer.flush().map_err(Error::io(&self.target))?;
        drop(self.writer);
        let Some(temporary) = self.temporary else { return Ok(()) };
        temporary.persist(&self.target).map_err(|failure| Error::io(&self.target)(failure.error))
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
