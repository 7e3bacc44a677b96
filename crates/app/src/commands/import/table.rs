//! CSV, with whatever separator and whatever stands above its header.

use std::io;

use super::cells::{self, Record};
use super::columns::{Column, Columns, Numbered, Values};
use super::damage::is_formatted;
use super::lines::{Lines, says_nothing, trim};
use super::reader::FileError;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// The last line that the header may be on.
const LAST_HEADER_LINE: u64 = 100;
/// What databases, spreadsheets and data frames write for no value.
const NOTHING: [&str; 6] = ["NULL", "null", "\\N", "#N/A", "N/A", "NaN"];

pub(super) struct Table {
    separator: char,
    /// What each cell of the header names.
    header: Vec<Option<Column>>,
}

impl Table {
    /// Moves past the header: the first row that, under some separator, has every needed column.
    pub(super) fn find(lines: &mut Lines, columns: &mut Columns) -> Result<Self, FileError> {
        let mut separators = SEPARATORS.to_vec();
        let (mut most_found, mut nearest) = (0, Vec::new());
        while lines.number() <= LAST_HEADER_LINE {
            let Some(line) = lines.peek(0)? else { break };
            separators.splice(..0, line.as_deref().ok().and_then(declared_separator));
            for &separator in &separators {
                let Some(Record { cells: Ok(names), lines: count }) =
                    cells::peek(lines, separator)?
                else {
                    continue;
                };
                let header: Vec<_> = names.iter().map(|name| columns.find(name)).collect();
                if columns.missing(&header).is_empty() {
                    check_distinct(&header, lines.number())?;
                    lines.advance(count);
                    let others = names.iter().zip(&header).filter(|(_, column)| column.is_none());
                    others.for_each(|(name, _)| columns.ignore(name));
                    return Ok(Self { separator, header });
                }
                let found = header.iter().flatten().count();
                if found > most_found {
                    (most_found, nearest) = (found, header);
                }
            }
            lines.advance(1);
        }
        // The file's own cells are not quoted: without a header, they are tokens.
        Err(FileError::Unusable(format!(
            "found no header with a column named {}; if the file has other names, give them as in \
             --map recipient=user_id",
            columns.missing(&nearest).join(", nor ")
        )))
    }

    /// The next row that is neither blank nor a header.
    pub(super) fn next(
        &mut self,
        lines: &mut Lines,
        columns: &Columns,
    ) -> io::Result<Option<Numbered>> {
        while let Some(record) = cells::peek(lines, self.separator)? {
            let number = lines.number();
            lines.advance(record.lines);
            match record.cells {
                Ok(cells) if is_blank(&cells) || self.take_header(&cells, columns) => {}
                Ok(cells) => return Ok(Some((number, self.values(cells)))),
                Err(problem) => return Ok(Some((number, Err(problem.to_owned())))),
            }
        }
        Ok(None)
    }

    /// Files that were joined repeat their header, and not always in the same order.
    fn take_header(&mut self, cells: &[String], columns: &Columns) -> bool {
        let header: Vec<_> = cells.iter().map(|name| columns.find(name)).collect();
        let is_header = columns.missing(&header).is_empty();
        if is_header {
            self.header = header;
        }
        is_header
    }

    fn values(&self, cells: Vec<String>) -> Result<Values, String> {
        if cells.iter().skip(self.header.len()).any(|cell| !cell.is_empty()) {
            let advice = "a value that holds the separator needs quotes";
            return Err(format!("it has more cells than the header; {advice}"));
        }
        let mut values = Values::default();
        for (column, cell) in self.header.iter().zip(cells) {
            if let Some(column) = column.filter(|_| !NOTHING.contains(&cell.as_str())) {
                if column.is_identity() && is_formatted(&cell) {
                    return Err(format!(
                        "{} looks like a spreadsheet's formatted number or error; export that \
                         column as text, or write =\"…\" if the value is right",
                        column.name()
                    ));
                }
                // `="007"` is how an export keeps a spreadsheet from making a number of it.
                let text = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
                values.set(column, text.map(str::to_owned).unwrap_or(cell));
            }
        }
        Ok(values)
    }
}

/// A remark that has a second cell could be a row whose recipient starts with `#`.
fn is_blank(cells: &[String]) -> bool {
    let mut cells = cells.iter();
    cells.next().is_none_or(|first| says_nothing(first)) && cells.all(String::is_empty)
}

/// Excel's `sep=;`.
fn declared_separator(line: &str) -> Option<char> {
    let (word, rest) = line.split_once('=')?;
    rest.chars().next().filter(|_| trim(word).trim_matches('"').eq_ignore_ascii_case("sep"))
}

fn check_distinct(header: &[Option<Column>], line: u64) -> Result<(), FileError> {
    let mut seen = Vec::new();
    for column in header.iter().flatten() {
        if seen.contains(column) {
            let name = column.name();
            return Err(FileError::Unusable(format!("line {line} has two columns for {name}")));
        }
        seen.push(*column);
    }
    Ok(())
}
