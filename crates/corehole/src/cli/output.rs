//! Where results go: standard output, or a file that appears only when it is whole.

use std::fs::File;
use std::io::{self, BufWriter, Stdout, Write};
use std::path::{Path, PathBuf};

use super::report::usage;
use crate::AtomicFile;

pub(super) enum Output {
    Standard(BufWriter<Stdout>),
    File(AtomicFile),
}

impl Output {
    /// Standard output for no path, or for `-`.
    pub fn create(path: Option<&Path>) -> anyhow::Result<Self> {
        Ok(match path.filter(|&path| path != Path::new("-")) {
            Some(path) => Self::File(AtomicFile::create(path)?),
            None => Self::Standard(BufWriter::with_capacity(1 << 16, io::stdout())),
        })
    }

    pub fn write_whole(path: Option<&Path>, contents: &[u8]) -> anyhow::Result<()> {
        let mut output = Self::create(path)?;
        output.write_all(contents)?;
        output.commit()
    }

    pub fn scratch_folder(&self) -> PathBuf {
        match self {
            Self::Standard(_) => std::env::temp_dir(),
            Self::File(file) => file.scratch_folder(),
        }
    }

    pub fn handle(&self) -> Option<File> {
        match self {
            Self::Standard(_) => None,
            Self::File(file) => file.handle(),
        }
    }

    pub fn commit(self) -> anyhow::Result<()> {
        match self {
            Self::Standard(mut out) => Ok(out.flush()?),
            Self::File(file) => Ok(file.commit()?),
        }
    }

    fn inner(&mut self) -> &mut dyn Write {
        match self {
            Self::Standard(out) => out,
            Self::File(file) => file,
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner().flush()
    }
}

/// The format that `--format` gives, else the one that the extension of `-o` names, else `default`.
pub(super) fn choose_format<F>(
    explicit: Option<F>,
    path: Option<&Path>,
    from_path: impl FnOnce(&Path) -> Option<F>,
    default: F,
) -> anyhow::Result<F> {
    match (explicit, path.filter(|path| path.extension().is_some())) {
        (Some(format), _) => Ok(format),
        (None, None) => Ok(default),
        (None, Some(path)) => from_path(path).ok_or_else(|| {
            usage(format!("the extension of {} names no format; give --format", path.display()))
        }),
    }
}

/// Refuses outputs that would replace an input or each other.
pub(super) fn protect<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> anyhow::Result<()> {
    let resolved = |path: &PathBuf| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let mut taken: Vec<PathBuf> = inputs.into_iter().filter_map(resolved).collect();
    for output in outputs.into_iter().filter(|path| path.is_file() || !path.exists()) {
        let Some(path) = resolved(output).filter(|_| output != Path::new("-")) else { continue };
        if taken.contains(&path) {
            return Err(usage(format!(
                "{} is already an input or an output; name another file",
                output.display()
            )));
        }
        taken.push(path);
    }
    Ok(())
}

/// Parses `--plot`, so that a wrong extension is wrong usage and costs no work.
pub(super) fn plot_path(text: &str) -> Result<PathBuf, corehole_plot::Error> {
    corehole_plot::Format::from_path(Path::new(text)).map(|_| text.into())
}
