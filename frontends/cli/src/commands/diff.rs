//! `diff`: all that a workspace has changed, and notes on that for its agent.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::Args;
use muster_client::{Problem, SessionId, View, WorkspaceView};
use muster_events::{Comparison, DiffLine, FileDiff, LineKind, LineNote};
use muster_git::Git;
use muster_home::Environment;
use serde_json::json;

use crate::context::{self, Context};
use crate::output::{self, Tone, cell};

/// Show all that a workspace has changed since its base, uncommitted and new files included
#[derive(Args)]
#[command(after_help = "\
Examples:
  muster diff fix-login --stat
  muster diff fix-login -- src/ | git apply
  muster diff fix-login --note 'src/auth.rs:42:check the expiry too' --note 'README.md:say why'")]
pub struct Diff {
    /// [default: the one that this folder is in]
    workspace: Option<String>,
    /// List the files, without their lines
    #[arg(long)]
    stat: bool,
    /// Compare with this commit instead; HEAD shows only what is uncommitted
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Send the agent a note on a line (-LINE for a removed one) or a file. All go as one prompt
    #[arg(long, value_name = "FILE[:LINE]:TEXT", conflicts_with_all = ["stat", "paths"])]
    note: Vec<String>,
    /// The agent that gets the notes, where the workspace has several
    #[arg(long, value_name = "SESSION", requires = "note")]
    to: Option<SessionId>,
    /// Only these files and folders
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Diff {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let view = context.client.view()?;
        let workspace = context::workspace(&view, self.workspace.as_deref())?;
        let id = &workspace.workspace;
        let compared = output::patiently("Comparing…", || {
            context.client.compare(id.clone(), self.base.clone())
        })?;
        let git = Git::new(Environment::current().without_identity());
        let paths: Vec<_> = self.paths.iter().map(|path| from_top(workspace, path)).collect();
        if !self.note.is_empty() {
            return self.send_notes(context, &view, workspace, &git.diff(&compared, &[])?);
        }
        if context.json || self.stat {
            return self.list(context, workspace, &compared, git.diff(&compared, &paths)?);
        }
        let is_for_eyes = std::io::stdout().is_terminal();
        match git.patch(&compared, &paths, is_for_eyes)? {
            patch if patch.is_empty() => output::aside(&unchanged(workspace, &compared)),
            patch if is_for_eyes => show(&String::from_utf8_lossy(&patch))?,
            patch => output::bytes(&patch)?,
        }
        Ok(())
    }

    fn list(
        &self,
        context: &Context,
        workspace: &WorkspaceView,
        compared: &Comparison,
        mut files: Vec<FileDiff>,
    ) -> Result<(), Problem> {
        let sum = |count: fn(&FileDiff) -> u32| files.iter().map(count).map(u64::from).sum::<u64>();
        let (added, removed) = (sum(|file| file.added), sum(|file| file.removed));
        if context.json {
            files.iter_mut().filter(|_| self.stat).for_each(|file| file.lines.clear());
            return output::json(&json!({
                "workspace": workspace.workspace, "base": compared.base,
                "added": added, "removed": removed, "files": files,
            }));
        }
        if files.is_empty() {
            return output::line(&unchanged(workspace, compared));
        }
        let rows = files.iter().map(|file| [cell(&file.path), cell(file.summary())]);
        output::table(["FILE", "CHANGE"], rows.collect())?;
        let count = output::count(files.len(), "file");
        output::line(&format!("{count}, +{added} -{removed}, since {:.7}", compared.base))
    }

    fn send_notes(
        &self,
        context: &Context,
        view: &View,
        workspace: &WorkspaceView,
        files: &[FileDiff],
    ) -> Result<(), Problem> {
        let notes = self.note.iter().map(|note| parse_note(note, workspace, files));
        let notes = notes.collect::<Result<Vec<_>, _>>()?;
        let agent = match self.to {
            Some(id) => view.find_session(&id.to_string())?,
            None => view.only_session(&workspace.workspace)?,
        };
        if agent.agent.is_none() {
            return Err(Problem::new(format!(
                "{} is not an agent, and would run the notes",
                agent.id
            ))
            .hint(format!("Start one with `muster spawn {}`.", workspace.workspace)));
        }
        let prompt = context.client.command(LineNote::send(&notes, agent.id))?.prompt;
        context.print(&json!({"session": agent.id, "prompt": prompt, "notes": notes.len()}), || {
            let prompt = prompt.map(|id| id.to_string()).unwrap_or_default();
            format!("Queued {} for {} as {prompt}.", output::count(notes.len(), "note"), agent.id)
        })
    }
}

fn unchanged(workspace: &WorkspaceView, compared: &Comparison) -> String {
    format!("{} has no changes since {:.7}.", workspace.workspace, compared.base)
}

/// Inside the workspace a path counts from the current folder, as it does for git.
fn from_top(workspace: &WorkspaceView, path: &Path) -> String {
    let whole = context::current_dir().unwrap_or_default().join(path);
    let path = whole.strip_prefix(&workspace.path).unwrap_or(path);
    Path::new(".").join(path).to_string_lossy().into_owned()
}

/// The file is found among those of the diff, so its name may hold a colon.
fn parse_note(
    note: &str,
    workspace: &WorkspaceView,
    files: &[FileDiff],
) -> Result<LineNote, Problem> {
    let id = &workspace.workspace;
    let refuse = |why: String| {
        Problem::usage(format!("Cannot use the note {note:?}"))
            .because(why)
            .hint(format!("Write FILE:LINE:TEXT, for a line that `muster diff {id}` shows."))
    };
    let named = files.iter().filter_map(|file| {
        Some((file, note.trim_start_matches("./").strip_prefix(&file.path)?.strip_prefix(':')?))
    });
    let (file, rest) = (named.max_by_key(|(file, _)| file.path.len()))
        .ok_or_else(|| refuse("it does not start with a changed file and a colon".to_owned()))?;
    let (number, text) = rest.split_once(':').unwrap_or((rest, ""));
    let (line, text) = match number.trim().parse::<i64>() {
        Ok(number) => {
            let is_it = |line: &&DiffLine| match line.kind {
                LineKind::Hunk => false,
                LineKind::Removed => -i64::from(line.number) == number,
                LineKind::Same | LineKind::Added => i64::from(line.number) == number,
            };
            let missing = || refuse(format!("the diff of {} has no line {number}", file.path));
            (Some(file.lines.iter().find(is_it).ok_or_else(missing)?.clone()), text)
        }
        Err(_) => (None, rest),
    };
    if text.trim().is_empty() {
        return Err(refuse("it has no text".to_owned()));
    }
    Ok(LineNote { path: file.path.clone(), line, text: text.to_owned() })
}

fn show(patch: &str) -> Result<(), Problem> {
    let mut is_heading = false;
    patch.lines().try_for_each(|line| {
        is_heading = line.starts_with("diff --git ") || (is_heading && !line.starts_with('@'));
        let tone = match line.chars().next() {
            _ if is_heading => Tone::Heading,
            Some('@') => Tone::Busy,
            Some('+') => Tone::Good,
            Some('-') => Tone::Removed,
            _ => Tone::Plain,
        };
        output::spans([(line, tone)])
    })
}
