//! `man`: a manual page for each command, from the same definition as its `--help`.

use std::io;
use std::path::{Path, PathBuf};

use clap::{Args, Command};
use clap_mangen::roff::{Roff, roman};
use muster_client::Problem;
use serde_json::json;

use crate::context::Context;
use crate::output;

/// Write a man page for each command into a folder
#[derive(Args)]
#[command(after_help = "Example:\n  muster man ~/.local/share/man/man1 && man muster-send")]
pub struct Man {
    /// It is created if it is missing
    dir: PathBuf,
}

impl Man {
    pub fn run(self, context: &Context, muster: Command) -> Result<(), Problem> {
        let source = format!("muster {}", muster.get_version().unwrap_or_default());
        let mut muster = muster.disable_help_subcommand(true);
        muster.build();
        let pages = std::fs::create_dir_all(&self.dir)
            .and_then(|()| write_all(&muster, &source, &self.dir))
            .map_err(|error| {
                Problem::new(format!("Cannot write man pages to {}", self.dir.display()))
                    .because(error)
                    .hint("Name a folder of your own, such as ~/.local/share/man/man1.")
            })?;
        context.print(&json!({"pages": pages}), || {
            format!("Wrote {} to {}", output::count(pages.len(), "page"), self.dir.display())
        })
    }
}

/// Returns the names of the files, those of its subcommands included.
fn write_all(command: &Command, source: &str, dir: &Path) -> io::Result<Vec<String>> {
    // clap_mangen would run the examples together as prose, under the heading EXTRA.
    let bare = command.clone().after_help(None::<&str>).version(None::<&str>);
    let man = clap_mangen::Man::new(bare).source(source).manual("muster manual");
    let mut page = Vec::new();
    man.render(&mut page)?;
    if let Some(text) = command.get_after_help() {
        page.extend(notes(&text.to_string()).to_roff().bytes());
    }
    std::fs::write(dir.join(man.get_filename()), page)?;

    let mut names = vec![man.get_filename()];
    for subcommand in command.get_subcommands().filter(|it| !it.is_hide_set()) {
        names.extend(write_all(subcommand, source, dir)?);
    }
    Ok(names)
}

/// An indented line is an example, and keeps its shape.
fn notes(text: &str) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", ["NOTES"]);
    for line in text.lines() {
        match line.chars().next() {
            None => roff.control("PP", []),
            Some(' ') => roff.control("nf", []).text([roman(line)]).control("fi", []),
            Some(_) => roff.text([roman(line)]),
        };
    }
    roff
}
