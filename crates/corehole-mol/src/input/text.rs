//! From bytes to numbered lines, within the size limits.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Fault, Input};
use crate::limits::{MAX_LINE_BYTES, MAX_RECORD_BYTES};

/// UTF-8 text in which every line, the last too, ends in `\n` alone.
pub(super) fn decode(input: Input) -> Input {
    let mut builder = DecodeReaderBytesBuilder::new();
    let text = builder.encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(input);
    Box::new(Newlines { text, after_return: false }.chain(&b"\n"[..]))
}

struct Newlines<R> {
    text: R,
    after_return: bool,
}

impl<R: Read> Read for Newlines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.text.read(buffer)?;
            if read == 0 || !self.after_return && !buffer[..read].contains(&b'\r') {
                return Ok(read);
            }
            let mut kept = 0;
            for index in 0..read {
                let byte = buffer[index];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!(self.after_return && byte == b'\n'));
                self.after_return = byte == b'\r';
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}

/// Fails once more than a set number of bytes has been read.
pub(super) struct Limited<R> {
    input: R,
    used: u64,
    limit: u64,
    what: &'static str,
}

impl<R> Limited<R> {
    pub(super) fn new(input: R, limit: u64, what: &'static str) -> Self {
        Self { input, used: 0, limit, what }
    }

    pub(super) fn start_again(&mut self) {
        self.used = 0;
    }
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.used > self.limit {
            return Err(too_large(self.what, self.limit));
        }
        let read = self.input.read(buffer)?;
        self.used += read as u64;
        Ok(read)
    }
}

pub(super) fn too_large(what: &str, limit_bytes: u64) -> io::Error {
    io::Error::other(format!("the {what} is larger than the limit of {} MiB", limit_bytes >> 20))
}

pub(super) fn unreadable_from(line: usize, error: impl std::fmt::Display) -> Fault {
    Fault { line, cause: format!("the file cannot be read from here on: {error}") }
}

/// Lines of text. A failure to read looks like the end, and is kept for [`Lines::take_failure`].
pub(super) struct Lines {
    input: BufReader<Limited<Input>>,
    text: String,
    number: usize,
    repeat: bool,
    ended: bool,
    failure: Option<io::Error>,
}

impl Lines {
    pub(super) fn new(input: Input) -> Self {
        let input = Limited::new(input, MAX_RECORD_BYTES as u64, "record");
        let input = BufReader::with_capacity(32 << 10, input);
        Self { input, text: String::new(), number: 0, repeat: false, ended: false, failure: None }
    }

    /// The next line, without white space at its end.
    pub(super) fn next_line(&mut self) -> Option<&str> {
        self.advance().then(|| self.current())
    }

    /// The next line that is not blank.
    pub(super) fn next_filled(&mut self) -> Option<&str> {
        while self.advance() {
            if !self.text.is_empty() {
                return Some(&self.text);
            }
        }
        None
    }

    /// Moves on to the next line that `matches`, and says whether there was one.
    pub(super) fn find(&mut self, mut matches: impl FnMut(&str) -> bool) -> bool {
        while self.advance() {
            if matches(&self.text) {
                return true;
            }
        }
        false
    }

    /// The line that was returned last.
    pub(super) fn current(&self) -> &str {
        &self.text
    }

    /// Makes the current line the next one too.
    pub(super) fn put_back(&mut self) {
        self.repeat = true;
    }

    /// The number of the current line, from 1.
    pub(super) fn number(&self) -> usize {
        self.number
    }

    /// Blames the current line.
    pub(super) fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault { line: self.number, cause: cause.into() }
    }

    pub(super) fn start_record(&mut self) {
        self.input.get_mut().start_again();
    }

    pub(super) fn take_failure(&mut self) -> Option<Fault> {
        Some(unreadable_from(self.number + 1, self.failure.take()?))
    }

    fn advance(&mut self) -> bool {
        if self.ended || std::mem::take(&mut self.repeat) {
            return !self.ended;
        }
        self.text.clear();
        match self.input.by_ref().take(MAX_LINE_BYTES as u64).read_line(&mut self.text) {
            Ok(0) => {}
            Ok(MAX_LINE_BYTES) => self.failure = Some(too_large("line", MAX_LINE_BYTES as u64)),
            Ok(_) => {
                self.text.truncate(self.text.trim_end().len());
                self.number += 1;
                return true;
            }
            Err(error) => self.failure = Some(error),
        }
        self.ended = true;
        false
    }
}
