//! What an import did.

use std::io::{self, Write};

use pushwell_engine::Imported;
use serde::Serialize;

use crate::commands::output::{Output, counted};
use crate::commands::{Failure, Outcome};

/// How many bad rows the JSON report holds. Standard error gets them all.
const MAX_KEPT: usize = 1000;

/// A line's number, and what became of its row.
pub(super) type Fate = (u64, Result<Imported, String>);

#[derive(Default, Serialize)]
pub(super) struct Report {
    dry_run: bool,
    imported: u64,
    already_active: u64,
    refused: u64,
    bad_rows: Vec<BadRow>,
    notes: Vec<String>,
}

#[derive(Clone, Serialize)]
pub(super) struct BadRow {
    line: u64,
    problem: String,
}

impl Report {
    pub(super) fn new(dry_run: bool) -> Self {
        Self { dry_run, ..Self::default() }
    }

    /// Counts a batch, and returns its bad rows.
    pub(super) fn add(&mut self, fates: Vec<Fate>) -> Vec<BadRow> {
        let mut bad_rows = Vec::new();
        for (line, fate) in fates {
            match fate {
                Ok(Imported::AlreadyActive) => self.already_active += 1,
                Ok(_) => self.imported += 1,
                Err(problem) => bad_rows.push(BadRow { line, problem }),
            }
        }
        self.refused += bad_rows.len() as u64;
        self.bad_rows.extend(bad_rows.iter().take(MAX_KEPT - self.bad_rows.len()).cloned());
        bad_rows
    }

    pub(super) fn finish(mut self, notes: Vec<String>, output: &Output) -> Outcome {
        self.notes = notes;
        output.report(&self, |report, lines| {
            report.notes.iter().for_each(|note| lines.add(note));
            lines.add(format_args!(
                "{} {}. Already active: {}. Refused: {}.",
                if report.dry_run { "Would import" } else { "Imported" },
                counted(report.imported, "device", "devices"),
                report.already_active,
                report.refused
            ));
        })?;
        match self.refused {
            0 => Ok(()),
            count => {
                Err(Failure::Other(format!("{} refused", counted(count, "row was", "rows were"))))
            }
        }
    }
}

/// Writes bad rows to standard error. If nobody reads that, the import goes on.
pub(super) fn list(bad_rows: &[BadRow]) {
    let lines = bad_rows.iter().map(|BadRow { line, problem }| format!("line {line}: {problem}\n"));
    let _ = io::stderr().write_all(lines.collect::<String>().as_bytes());
}
