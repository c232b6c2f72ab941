//! `log recover`: finds what is out in the world, and has a damaged log rebuilt around it.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use jiff::Zoned;
use muster_client::{Home, Problem, Purpose, SiteKind, WorkspaceId};
use muster_events::{Site, Timestamp, Workspace};
use muster_git::{Found, Shelved};
use muster_replay::{FoundRun, FoundWorkspace, Recovered, RunNote, Snapshots, World};

use super::{counting, without_daemon};
use crate::context::{self, Context};
use crate::output::{self, listed};

/// Rebuild a damaged or lost log from what is readable, the newest snapshot, git and live sessions
#[derive(Args)]
#[command(after_help = "\
Examples:
  muster log recover
  muster daemon stop; muster log recover     After the log was deleted and a new one began

No session is interrupted, and the old files are kept in a folder named after today.")]
pub struct Recover {}

impl Recover {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let (client, home) = (&context.client, context.client.home());
        if client.daemon_status()?.is_some()
            && counting("Checked", |progress| client.verify(progress)).is_ok()
        {
            return Err(Problem::new("The daemon is running, and its log is intact").hint(
                "If workspaces or sessions are missing from it all the same, run `muster daemon \
                 stop` and then this again. Sessions run on.",
            ));
        }
        let recovered = without_daemon(context, || {
            let (now, snapshots) = (Zoned::now(), Snapshots::new(home.snapshots_dir()));
            let (kept, world) = (unused_folder(home, &now), survey(home));
            counting("Went through", |progress| {
                let now = now.timestamp().into();
                muster_replay::recover(&home.log_dir(), &snapshots, &world, &kept, now, progress)
            })
        })?;
        context.print(&recovered, || describe(&recovered))
    }
}

fn unused_folder(home: &Home, now: &Zoned) -> PathBuf {
    let name = now.strftime("damaged-%Y-%m-%d-%H%M%S").to_string();
    let mut folder = home.state_dir().join(&name);
    let mut number = 1;
    while folder.exists() {
        number += 1;
        folder.set_file_name(format!("{name}-{number}"));
    }
    folder
}

fn survey(home: &Home) -> World {
    let latest_run = |session: PathBuf| {
        let noted =
            folders(&session).into_iter().filter_map(|dir| Some((RunNote::load(&dir)?, dir)));
        let (note, dir) = noted.max_by_key(|(note, _)| note.run)?;
        let has_exited = muster_terminal::final_exit(&dir).is_some();
        Some(FoundRun { note, has_exited, is_live: !has_exited && muster_terminal::is_alive(&dir) })
    };
    let mut runs: Vec<_> =
        folders(&home.terminals_dir()).into_iter().filter_map(latest_run).collect();
    runs.sort_by_key(|run| (!run.is_live, run.note.session));

    let git = context::git();
    let mut worktrees: Vec<_> =
        folders(&home.worktrees_dir()).iter().flat_map(|it| folders(it)).collect();
    let mut parked = Vec::new();
    worktrees.retain(|folder| {
        let Some(shelved) = git.shelved(folder) else { return true };
        parked.extend(unless_reaped(folder, shelved));
        false
    });
    let worktrees = worktrees.into_iter().filter_map(|path| match git.discover(&path) {
        Ok(Some(Found { root, checkout, branch, .. }))
            if checkout.as_ref() == Some(&path) && root != path =>
        {
            worktree(path, branch, root)
        }
        _ => {
            output::warning(&format!(
                "{} is no worktree that git knows, and is left as it is",
                path.display()
            ));
            None
        }
    });
    let sandboxes = folders(&home.sandboxes_dir()).into_iter().filter_map(|path| {
        let site =
            Site { kind: SiteKind::Scratch, path, branch: None, base: None, base_branch: None };
        workspace(WorkspaceId::SCRATCH, site, None)
    });
    World { runs, workspaces: worktrees.chain(sandboxes).collect(), parked }
}

fn unless_reaped(folder: &Path, shelved: Shelved) -> Option<(FoundWorkspace, Timestamp)> {
    let (name, created_at) = Workspace::split_key(&shelved.key).filter(|_| !shelved.is_reaped)?;
    Some((worktree(folder.with_file_name(name), shelved.branch, shelved.root)?, created_at))
}

fn worktree(path: PathBuf, branch: Option<String>, root: PathBuf) -> Option<FoundWorkspace> {
    let repository = path.parent()?.file_name()?.to_str()?.to_owned();
    let site = Site { kind: SiteKind::Worktree, path, branch, base: None, base_branch: None };
    workspace(&repository, site, Some(root))
}

fn workspace(repository: &str, site: Site, root: Option<PathBuf>) -> Option<FoundWorkspace> {
    let name = site.path.file_name()?.to_str()?;
    muster_events::names::check(name).ok()?;
    let id = WorkspaceId::new(repository, name);
    Some(FoundWorkspace { id, site, purpose: Purpose::Work, repository: root })
}

/// The folders directly in `parent`, in order, with no symbolic link in their paths.
fn folders(parent: &Path) -> Vec<PathBuf> {
    let entries = parent.canonicalize().and_then(fs::read_dir).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut folders: Vec<_> = folders.map(|entry| entry.path()).collect();
    folders.sort();
    folders
}

fn describe(recovered: &Recovered) -> String {
    let heading = match &recovered.damage {
        None => "The log is intact, and nothing was changed.".to_owned(),
        Some(damage) => format!(
            "The log has been rebuilt from {}. What was wrong: {damage}.",
            output::count(recovered.records as usize, "readable record")
        ),
    };
    let lost = recovered.lost.iter().map(|(first, last)| match first == last {
        true => first.to_string(),
        false => format!("{first} to {last}"),
    });
    let is_whole = recovered.lost.is_empty() && recovered.unknown_after.is_none();
    let lost =
        if is_whole && recovered.damage.is_some() { "none".to_owned() } else { listed(lost) };
    let parts = [
        ("Lost records: ", lost),
        ("Lost texts, of records: ", listed(&recovered.lost_texts)),
        ("Also lost, if there were any: records after ", listed(recovered.unknown_after)),
        ("A snapshot makes up for what was lost until record ", listed(recovered.snapshot)),
        ("Workspaces found again: ", listed(&recovered.workspaces)),
        ("Sessions found again: ", listed(&recovered.sessions)),
        (
            "Prompts that may or may not have arrived, and are not sent again: ",
            listed(&recovered.unconfirmed),
        ),
        (
            "Processes that run on unattended, since newer sessions have their ids: ",
            listed(&recovered.strays),
        ),
        ("The old files are in ", listed(recovered.kept.as_ref().map(|kept| kept.display()))),
    ];
    let lines = parts.into_iter().filter(|(_, list)| !list.is_empty());
    let lines = lines.map(|(label, list)| format!("{label}{list}"));
    [heading].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
}
