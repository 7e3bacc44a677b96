//! A file of either format, as batches of rows.

use std::io::{self, Read};
use std::iter;

use encoding_rs::Encoding;
use pushwell_engine::ImportRow;

use super::columns::Columns;
use super::lines::Lines;
use super::table::Table;
use super::{json_lines, row};

/// Enough to make a commit cheap, and few enough that live traffic does not wait long behind one.
const BATCH_ROWS: usize = 2000;
const BATCH_BYTES: usize = 4 << 20;

/// A line's number, with its device or what is wrong with it. That never repeats a value.
pub(super) type Row = (u64, Result<ImportRow, String>);

/// Why none of a file, or no more of it, can be read.
#[derive(Debug, thiserror::Error)]
pub(super) enum FileError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{0}")]
    Unusable(String),
    #[error("reading stopped before the end")]
    Interrupted,
}

pub(super) struct Batch {
    pub(super) rows: Vec<Row>,
    /// What there is to say of the whole file. Only the last batch has it.
    pub(super) notes: Option<Vec<String>>,
}

pub(super) struct Reader {
    lines: Lines,
    columns: Columns,
    /// A file that is no table is JSON Lines.
    table: Option<Table>,
}

impl Reader {
    /// Tells the format from the content, since a pipe has no name and names mislead.
    pub(super) fn new(
        source: Box<dyn Read + Send>,
        encoding: Option<&'static Encoding>,
        mut columns: Columns,
    ) -> Result<Self, FileError> {
        let mut lines = Lines::new(source, encoding)?;
        let table = match json_lines::recognize(&mut lines)? {
            true => None,
            false => Some(Table::find(&mut lines, &mut columns)?),
        };
        Ok(Self { lines, columns, table })
    }

    pub(super) fn batches(mut self) -> impl Iterator<Item = Result<Batch, FileError>> {
        let mut has_more = true;
        iter::from_fn(move || {
            let batch = has_more.then(|| self.next_batch())?;
            has_more = matches!(batch, Ok(Batch { notes: None, .. }));
            Some(batch)
        })
    }

    fn next_batch(&mut self) -> Result<Batch, FileError> {
        let (mut rows, mut bytes) = (Vec::new(), 0);
        while rows.len() < BATCH_ROWS && bytes < BATCH_BYTES {
            let next = match &mut self.table {
                Some(table) => table.next(&mut self.lines, &self.columns)?,
                None => json_lines::next(&mut self.lines, &mut self.columns)?,
            };
            let Some((line, values)) = next else {
                let notes = self.lines.decoder.note().into_iter().chain(self.columns.note());
                return Ok(Batch { rows, notes: Some(notes.collect()) });
            };
            bytes += values.as_ref().map_or(0, |values| values.size());
            let is_guessed = self.lines.decoder.is_guessing();
            let read = |values| row::read(&values, is_guessed).map_err(|error| error.to_string());
            rows.push((line, values.and_then(read)));
        }
        Ok(Batch { rows, notes: None })
    }
}
