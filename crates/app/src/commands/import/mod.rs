//! `devices import`: brings devices over from a file, in steady memory.
//!
//! Bytes go `lines` → `table` or `json_lines` → `row` on a thread of their own, which prepares the
//! next batch while one is being stored.

mod cells;
mod columns;
mod damage;
mod encoding;
mod json_lines;
mod lines;
mod reader;
mod report;
mod row;
mod table;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::thread;

use encoding_rs::Encoding;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pushwell_engine::App;
use tokio::sync::mpsc;

use self::columns::{Columns, Mapping};
use self::reader::{Batch, FileError, Reader};
use self::report::Report;
use super::context::WhichApp;
use super::output::Output;
use super::{Context, Failure, Outcome};

const HELP: &str = "\
The columns are recipient, provider and token (for web, subscription), and optionally device,
sandbox, name, locale, timezone, push, envelope_key and render. Others are ignored.

A token that is active already is left alone, so an import may be run again. Bad rows are listed on
standard error, the rest are imported, and the exit status is 1.

Examples:
  pushwell devices import devices.csv --dry-run
  pushwell devices import export.jsonl --map recipient=user_id --map token=push_token
  zcat devices.csv.gz | pushwell devices import -";

/// Manage devices
#[derive(clap::Subcommand)]
pub(super) enum Devices {
    Import(Import),
}

/// Register the devices in a CSV or JSON Lines file
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub(super) struct Import {
    /// The file, or - for standard input
    file: PathBuf,
    /// Check every row and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Read COLUMN from the file's column THEIRS; may be repeated
    #[arg(long, value_name = "COLUMN=THEIRS")]
    map: Vec<Mapping>,
    /// Such as shift_jis [default: UTF-8 or UTF-16, else Windows-1252]
    #[arg(long, value_name = "NAME", value_parser = encoding::named)]
    encoding: Option<&'static Encoding>,
    #[command(flatten)]
    app: WhichApp,
    #[command(flatten)]
    output: Output,
}

impl Devices {
    pub(super) async fn run(self, context: &Context) -> Outcome {
        let Self::Import(import) = self;
        import.run(context).await
    }
}

impl Import {
    async fn run(self, context: &Context) -> Outcome {
        let columns = Columns::new(&self.map).map_err(Failure::Usage)?;
        let unreadable = |error| Failure::Other(format!("{}: {error}", self.file.display()));
        let (source, size) = open(&self.file).map_err(FileError::from).map_err(unreadable)?;
        let app = context.app(&self.app).await?;

        let bar = progress_bar(size)?;
        let (source, encoding) = (Box::new(bar.wrap_read(source)), self.encoding);
        let (sender, mut batches) = mpsc::channel(1);
        // It is not joined, since it may be waiting on a pipe when a signal ends the import.
        let reading = thread::Builder::new().spawn(move || {
            let send = |batch| sender.blocking_send(batch).is_ok();
            match Reader::new(source, encoding, columns) {
                Ok(reader) => reader.batches().all(send),
                Err(error) => send(Err(error)),
            }
        });
        reading.map_err(Failure::while_trying("to start reading"))?;

        let mut report = Report::new(self.dry_run);
        loop {
            let batch = batches.recv().await.unwrap_or(Err(FileError::Interrupted));
            let Batch { rows, notes } = batch.map_err(unreadable)?;
            let bad_rows = report.add(store(&app, rows, self.dry_run).await?);
            bar.suspend(|| report::list(&bad_rows));
            if let Some(notes) = notes {
                bar.finish_and_clear();
                return report.finish(notes, &self.output);
            }
        }
    }
}

/// What became of each row, in the order of the file.
async fn store(app: &App, rows: Vec<reader::Row>, dry_run: bool) -> Outcome<Vec<report::Fate>> {
    let mut good = Vec::with_capacity(rows.len());
    let sifted: Vec<_> =
        rows.into_iter().map(|(line, row)| (line, row.map(|row| good.push(row)))).collect();
    let answers = match dry_run {
        true => app.preview_import(good).await,
        false => app.import_devices(good).await,
    };
    let first = sifted.first().map_or(1, |(line, _)| *line);
    let purpose = format!("to import from line {first} on; it is safe to run the import again");
    let mut answers = answers.map_err(Failure::while_trying(purpose))?.into_iter();
    let fate = |(line, row): (u64, Result<(), String>)| match row {
        Ok(()) => Some((line, answers.next()?.map_err(|error| error.to_string()))),
        Err(problem) => Some((line, Err(problem))),
    };
    Ok(sifted.into_iter().filter_map(fate).collect())
}

fn open(path: &Path) -> io::Result<(Box<dyn Read + Send>, Option<u64>)> {
    if path == Path::new("-") {
        return Ok((Box::new(io::stdin()), None));
    }
    let file = File::open(path)?;
    let size = Some(file.metadata()?).filter(|about| about.is_file()).map(|about| about.len());
    Ok((Box::new(file), size))
}

/// It draws on standard error, and only if that is a terminal.
fn progress_bar(size: Option<u64>) -> Outcome<ProgressBar> {
    let (bar, template) = match size {
        Some(size) => (ProgressBar::new(size), "{wide_bar} {bytes}/{total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {bytes} in {elapsed}"),
    };
    let style = ProgressStyle::with_template(template);
    Ok(bar
        .with_style(style.map_err(Failure::while_trying("to draw progress"))?)
        .with_finish(ProgressFinish::AndClear))
}
