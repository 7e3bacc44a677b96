//! A file's lines, numbered as an editor numbers them, whatever ends them.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use encoding_rs::Encoding;

use super::encoding::Decoder;
use super::reader::FileError;

/// The most bytes in a line, and in a row of several.
pub(super) const MAX_BYTES: usize = 64 * 1024;

/// A line's text without its ending, or why it has none.
pub(super) type Line = Result<String, &'static str>;

pub(super) struct Lines {
    source: BufReader<Box<dyn Read + Send>>,
    pub(super) decoder: Decoder,
    ahead: VecDeque<Line>,
    passed: u64,
    /// Whether the last line ended in a CR, so that an LF which comes next belongs to it.
    after_return: bool,
}

impl Lines {
    pub(super) fn new(
        source: Box<dyn Read + Send>,
        encoding: Option<&'static Encoding>,
    ) -> Result<Self, FileError> {
        let (source, decoder) = Decoder::open(source, encoding)?;
        let source = BufReader::with_capacity(MAX_BYTES, source);
        Ok(Self { source, decoder, ahead: VecDeque::new(), passed: 0, after_return: false })
    }

    /// The number of the current line.
    pub(super) fn number(&self) -> u64 {
        self.passed + 1
    }

    /// The line that is `offset` after the current one.
    pub(super) fn peek(&mut self, offset: usize) -> io::Result<Option<&Line>> {
        while self.ahead.len() <= offset {
            let Some(bytes) = self.read_line()? else { break };
            let number = self.number() + self.ahead.len() as u64;
            self.ahead.push_back(match bytes.len() {
                ..=MAX_BYTES => self.decoder.decode(number, bytes),
                _ => Err("it is longer than 64 KiB"),
            });
        }
        Ok(self.ahead.get(offset))
    }

    /// Moves past lines that have been peeked at.
    pub(super) fn advance(&mut self, count: usize) {
        self.passed += self.ahead.drain(..count.min(self.ahead.len())).count() as u64;
    }

    /// Of a line that is too long it keeps just enough to show that.
    fn read_line(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        loop {
            let buffer = match self.source.fill_buf() {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Ok([]) => return Ok((!line.is_empty()).then_some(line)),
                other => other?,
            };
            if std::mem::take(&mut self.after_return) && buffer.starts_with(b"\n") {
                self.source.consume(1);
                continue;
            }
            let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let length = end.unwrap_or(buffer.len());
            line.extend_from_slice(&buffer[..length.min(MAX_BYTES + 1 - line.len())]);
            self.after_return = buffer.get(length) == Some(&b'\r');
            self.source.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(Some(line));
            }
        }
    }
}

/// Whether a line is blank, a comment, or the fence of a block that was pasted from Markdown.
pub(super) fn says_nothing(line: &str) -> bool {
    let line = trim(line);
    line.is_empty() || ["# ", "//", "```"].iter().any(|start| line.starts_with(start))
}

/// Drops what cannot be seen around a value, a stray byte-order mark and DOS's end mark included.
pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(is_padding)
}

pub(super) fn is_padding(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}' | '\u{1a}')
}
