//! `log export` and `log import`: the log as a file, and back.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::Args;
use muster_client::{Filter, Problem, Since};
use muster_replay::{Snapshots, is_replaceable};

use super::{counting, without_daemon};
use crate::context::Context;
use crate::output::{self, listed};

/// Write the log to standard output, as JSON Lines
#[derive(Args)]
#[command(after_help = "\
Examples:
  muster log export > backup.jsonl
  muster log export --redact > bug.jsonl     For a bug report
  muster replay --from bug.jsonl")]
pub struct Export {
    /// Leave out texts, paths, command lines and names; the file still replays
    #[arg(long)]
    redact: bool,
}

impl Export {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        // Progress would be drawn over the lines.
        let is_on_screen = io::stdout().is_terminal();
        let take = |lines: &str| match is_on_screen {
            true => output::line(lines.trim_end()),
            false => output::write(lines.trim_end()),
        };
        counting("Exported", |progress| {
            context.client.export(self.redact, take, |done, total| {
                if !is_on_screen {
                    progress(done, total);
                }
            })
        })
    }
}

/// Make an export this home's log. The home must have no history of its own
#[derive(Args)]
#[command(after_help = "\
Examples:
  MUSTER_HOME=~/restored muster log import backup.jsonl
  ssh desk muster log export | muster log import -

Sessions that were running are stopped, and prompts that were waiting fail: nothing in the file is
carried out. `muster restart SESSION` starts one again.")]
pub struct Import {
    /// The export, or - for standard input
    file: PathBuf,
}

impl Import {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let (client, home) = (&context.client, context.client.home());
        let (source, name) = self.open()?;
        // A daemon that has anything to lose is not even stopped.
        if client.daemon_status()?.is_some() {
            let mut records = client.records(Since::default(), Filter::default(), false);
            records.try_for_each(|record| is_replaceable(record?.event().as_ref()))?;
        }
        let import = counting("Read", |progress| {
            muster_replay::Import::read(
                source,
                name,
                &home.log_dir(),
                SystemTime::now().into(),
                progress,
            )
        })?;
        let snapshots = Snapshots::new(home.snapshots_dir());
        let imported = without_daemon(context, || import.install(&home.log_dir(), &snapshots))?;
        context.print(&imported, || {
            let records = output::count(imported.records as usize, "record");
            match imported.stopped.as_slice() {
                [] => format!("Imported {records}."),
                stopped => format!(
                    "Imported {records}.\nRunning at the export, and stopped here: {}.",
                    listed(stopped)
                ),
            }
        })
    }

    fn open(&self) -> Result<(Box<dyn Read>, String), Problem> {
        if self.file == Path::new("-") {
            return Ok((Box::new(io::stdin()), "standard input".to_owned()));
        }
        let name = self.file.display().to_string();
        let file = File::open(&self.file).map_err(|error| {
            Problem::new(format!("Cannot read {name}")).because(error).hint("Check the path.")
        })?;
        Ok((Box::new(file), name))
    }
}
