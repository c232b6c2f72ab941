//! `ls`: the workspaces and their sessions.

use std::time::SystemTime;

use clap::Args;
use muster_client::{
    LastCommit, Problem, SessionView, Timestamp, View, WorkspaceState, WorkspaceView,
};
use muster_events::{age, one_line};
use serde::Serialize;

use crate::context::Context;
use crate::output::{self, Cell, Tone, cell, toned};

const NOTE_CHARS_MAX: usize = 70;
const SUBJECT_CHARS_MAX: usize = 32;

/// List workspaces and their sessions
#[derive(Args)]
#[command(
    after_help = "Example:\n  muster ls --json | jq '.[].sessions[] | select(.needs_you) | .id'"
)]
pub struct Ls {
    /// Show archived workspaces too (JSON always has them)
    #[arg(long, short)]
    all: bool,
    /// Add each branch's last commit to the JSON, which otherwise holds only what the log does
    #[arg(long)]
    commits: bool,
}

#[derive(Serialize)]
pub struct Listed<'a> {
    #[serde(flatten)]
    pub workspace: &'a WorkspaceView,
    sessions: Vec<&'a SessionView>,
    /// Not in a replay, since the log does not hold it.
    #[serde(skip_serializing_if = "Option::is_none")]
    last_commit: Option<LastCommit>,
}

impl Ls {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let mut listing = output::patiently("Asking git…", || {
            context.client.listing(self.commits || !context.json)
        })?;
        for id in &listing.swept {
            output::aside(&format!("Reaped {id}, which has landed. `muster undo` brings it back."));
        }
        // A workspace that cannot be measured keeps its last token. `conflicts` says why.
        let _ = output::patiently("Looking at the worktrees…", || context.client.measure(None));
        let view = context.client.view()?;
        let mut listed = list(&view);
        for item in &mut listed {
            item.last_commit = listing.last_commits.remove(&item.workspace.workspace);
        }
        if context.json {
            return output::json(&listed);
        }
        listed.retain(|item| self.all || item.workspace.state != WorkspaceState::Archived);
        if listed.is_empty() {
            return output::line(match view.workspaces.len() {
                0 => {
                    "No workspaces yet. In a repository, try: muster new --prompt \"fix the login bug\""
                }
                _ => {
                    "Every workspace is archived. `muster ls --all` shows them, and `muster new` makes one."
                }
            });
        }
        table(&listed, SystemTime::now().into())
    }
}

pub fn list(view: &View) -> Vec<Listed<'_>> {
    let listed = |workspace| Listed {
        workspace,
        sessions: view.sessions_of(&workspace.workspace).collect(),
        last_commit: None,
    };
    view.workspaces.values().map(listed).collect()
}

pub fn table(listed: &[Listed], now: Timestamp) -> Result<(), Problem> {
    let rows = listed.iter().flat_map(|item| rows(item, now)).collect();
    output::table(
        ["WORKSPACE", "CHANGES", "SESSION", "RUNS", "STATE", "FOR", "LAST COMMIT", "NOTE"],
        rows,
    )
}

fn rows(Listed { workspace, sessions, last_commit }: &Listed, now: Timestamp) -> Vec<[Cell; 8]> {
    let none = || toned("-", Tone::Faint);
    let commit = || {
        last_commit.as_ref().map_or_else(none, |it| {
            cell(format!(
                "{} ago: {}",
                age(now.since(it.at)),
                one_line(&it.subject, SUBJECT_CHARS_MAX)
            ))
        })
    };
    let lost = workspace.missing.then_some("its folder is gone; `muster resume` rebuilds it");
    if sessions.is_empty() {
        let note = lost.or((workspace.state == WorkspaceState::Live).then_some("no session"));
        return vec![[
            cell(&workspace.workspace),
            changes(workspace),
            none(),
            workspace.agent.as_ref().map_or_else(none, cell),
            toned(workspace.state.name(), Tone::Faint),
            none(),
            commit(),
            toned(
                note.unwrap_or_default(),
                if workspace.missing { Tone::Bad } else { Tone::Faint },
            ),
        ]];
    }
    let awaits_setup = |session: &SessionView| sessions.iter().any(|it| session.awaits(it));
    let row = |session: &&SessionView| {
        let tier =
            session.tier.as_ref().map(|tier| format!(" ({})", tier.label)).unwrap_or_default();
        let profile = session.profile.as_ref().map(|name| format!("@{name}")).unwrap_or_default();
        let state =
            format!("{}{}", session.state, if session.inferred { " (inferred)" } else { "" });
        [
            cell(&workspace.workspace),
            changes(workspace),
            cell(session.id),
            cell(format!("{}{profile}{tier}", session.program())),
            toned(state, Tone::of(session.state)),
            cell(age(now.since(session.since))),
            commit(),
            toned(
                lost.map_or_else(|| note(session, awaits_setup(session)), str::to_owned),
                if session.needs_you { Tone::NeedsYou } else { Tone::Plain },
            ),
        ]
    };
    sessions.iter().map(row).collect()
}

fn changes(workspace: &WorkspaceView) -> Cell {
    let token = workspace.token.as_deref().unwrap_or_default();
    match workspace.conflicts.is_empty() {
        true => cell(token),
        false => toned(format!("{token} ⚠ conflict").trim_start(), Tone::Bad),
    }
}

fn note(session: &SessionView, awaits_setup: bool) -> String {
    let shows_evidence = matches!(Tone::of(session.state), Tone::NeedsYou);
    let about = (session.epitaph())
        .or_else(|| session.limit.as_ref().map(|limit| limit.message.to_string()))
        .or_else(|| shows_evidence.then(|| session.evidence.clone()))
        .or_else(|| session.last_error.clone());
    let held: Vec<_> = session.prompts.iter().filter_map(|receipt| receipt.hold).collect();
    let parts = [
        session.needs_you.then(|| "needs you".to_owned()),
        awaits_setup.then(|| "waits for set-up".to_owned()),
        about.map(|about| one_line(&about, NOTE_CHARS_MAX)),
        held.first()
            .map(|hold| format!("{} held ({})", output::count(held.len(), "prompt"), hold.name())),
        (session.background_jobs > 0)
            .then(|| output::count(session.background_jobs as usize, "background job")),
    ];
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}
