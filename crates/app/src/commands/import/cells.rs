//! Splits a row into cells.
//!
//! The `csv` crate lets a quote that is never closed swallow the rest of the file, into memory.
//! Here it costs one row, and the lines after it are read afresh.

use std::io;

use super::lines::{Lines, MAX_BYTES, is_padding, trim};

/// The most lines that the quoted cells of one row may span.
const MAX_LINES: usize = 100;
const BAD_QUOTE: &str = "a quoted cell is not closed where it ends";

/// The row that starts at the current line.
pub(super) struct Record {
    pub(super) cells: Result<Vec<String>, &'static str>,
    pub(super) lines: usize,
}

enum Flaw {
    /// The next line may close the cell.
    StillQuoted,
    TextAfterQuote,
}

pub(super) fn peek(lines: &mut Lines, separator: char) -> io::Result<Option<Record>> {
    let bad = |problem| Ok(Some(Record { cells: Err(problem), lines: 1 }));
    let mut text = String::new();
    for offset in 0..MAX_LINES {
        match lines.peek(offset)? {
            Some(Ok(line)) if text.len() + line.len() <= MAX_BYTES => text.push_str(line),
            None if offset == 0 => return Ok(None),
            Some(Err(problem)) if offset == 0 => return bad(problem),
            _ => break,
        }
        match split(&text, separator) {
            Ok(cells) => return Ok(Some(Record { cells: Ok(cells), lines: offset + 1 })),
            Err(Flaw::StillQuoted) => text.push('\n'),
            Err(Flaw::TextAfterQuote) => break,
        }
    }
    bad(BAD_QUOTE)
}

fn split(mut rest: &str, separator: char) -> Result<Vec<String>, Flaw> {
    let is_space = |character| character != separator && is_padding(character);
    let mut cells = Vec::new();
    loop {
        rest = rest.trim_start_matches(is_space);
        if let Some(quoted) = rest.strip_prefix('"') {
            let (cell, after) = quoted.split_at(closing_quote(quoted).ok_or(Flaw::StillQuoted)?);
            cells.push(trim(cell).replace("\"\"", "\""));
            rest = after[1..].trim_start_matches(is_space);
        } else {
            let (cell, after) = rest.split_at(rest.find(separator).unwrap_or(rest.len()));
            cells.push(trim(cell).to_owned());
            rest = after;
        }
        if rest.is_empty() {
            return Ok(cells);
        }
        rest = rest.strip_prefix(separator).ok_or(Flaw::TextAfterQuote)?;
    }
}

/// The first quote that is not doubled.
fn closing_quote(text: &str) -> Option<usize> {
    let mut from = 0;
    loop {
        let at = from + text[from..].find('"')?;
        if !text[at + 1..].starts_with('"') {
            return Some(at);
        }
        from = at + 2;
    }
}
