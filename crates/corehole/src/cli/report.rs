//! Messages on standard error, and the exit status that follows from them.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::export::terminal_text;

/// A command line that cannot be right, whatever the files hold. It gives exit status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Usage(String);

pub(super) fn usage(cause: impl Display) -> anyhow::Error {
    Usage(cause.to_string()).into()
}

/// What a command has had to say while it went on.
#[derive(Default)]
pub(super) struct Report {
    refused: AtomicUsize,
}

impl Report {
    /// Reports a record or a file that gets no answer. The command goes on, and ends with status 1.
    pub fn refuse(&self, source: impl Display, cause: impl Display) {
        self.refused.fetch_add(1, Ordering::Relaxed);
        say(terminal_text(&format!("error: {source}: {cause}")));
    }

    /// Tells the user something that leaves the exit status alone.
    pub fn note(&self, text: impl Display) {
        say(terminal_text(&format!("note: {text}")));
    }

    pub fn refused(&self) -> usize {
        self.refused.load(Ordering::Relaxed)
    }

    pub fn finish(self, result: anyhow::Result<()>) -> u8 {
        let is_closed_pipe = |error: &anyhow::Error| {
            error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
        };
        match result {
            Err(error) if !is_closed_pipe(&error) => {
                say(format!("error: {error:#}"));
                if error.is::<Usage>() { 2 } else { 1 }
            }
            _ => u8::from(self.refused() > 0),
        }
    }
}

fn say(line: String) {
    // A closed standard error must not stop the work.
    let _ = writeln!(std::io::stderr(), "{line}");
}
