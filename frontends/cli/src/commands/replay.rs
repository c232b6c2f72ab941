//! `replay`: the fleet as it was. Nothing here changes anything.

use std::path::PathBuf;
use std::time::SystemTime;

use clap::Args;
use jiff::tz::TimeZone;
use muster_client::{
    Filter, History, Past, Problem, ReplayStart, Seq, Since, Timestamp, View, WorkspaceId,
    WorkspaceState,
};
use serde::Serialize;

use super::log::counting;
use super::ls::{self, Listed};
use crate::context::{self, Context};
use crate::{Parts, input, output};

/// Show the fleet as it was at any moment
#[derive(Args)]
#[command(
    after_help = "Examples:\n  muster replay --at 03:00\n  muster replay --at \"10m ago\" --json\n  muster replay --from export.jsonl"
)]
pub struct Replay {
    /// A record's number, a time, or an age [default: the latest record]
    #[arg(long, value_name = "SEQ|TIME", value_parser = input::since)]
    at: Option<Since>,
    /// Replay this export or archive instead of the log; no daemon is needed
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Only this workspace and its records
    #[arg(long, short)]
    workspace: Option<String>,
}

#[derive(Serialize)]
struct Moment<'a> {
    seq: Seq,
    at: Timestamp,
    workspaces: Vec<Listed<'a>>,
}

impl Replay {
    pub fn run(self, context: &Context, parts: &Parts) -> Result<(), Problem> {
        let Some(file) = &self.from else {
            return self.show(&context.client, SystemTime::now().into(), context, parts);
        };
        let export = counting("Read", |progress| muster_replay::open_export(file, progress))?;
        self.show(&export.reader(), export.at, context, parts)
    }

    /// Nothing is known of the time after `end`, so no age counts on into it.
    fn show(
        mut self,
        history: &dyn History,
        end: Timestamp,
        context: &Context,
        parts: &Parts,
    ) -> Result<(), Problem> {
        let past = output::patiently("Reading the log…", || history.view_at(self.at))?;
        if let Some(Since::Time(time)) = &mut self.at {
            *time = (*time).min(end.max(past.at));
        }
        let workspace = self.workspace.as_deref().map(|name| find(name, &past.view, history));
        let workspace = workspace.transpose()?;
        if context.json || !context::is_interactive() {
            return self.print(&past, workspace, context);
        }
        let start = ReplayStart { at: self.at, workspace, is_export: self.from.is_some() };
        (parts.replay)(history, context.client.home(), &start)
    }

    fn print(
        &self,
        past: &Past,
        only: Option<WorkspaceId>,
        context: &Context,
    ) -> Result<(), Problem> {
        let Past { view, at, head } = past;
        let mut workspaces = ls::list(view);
        workspaces.retain(|item| only.as_ref().is_none_or(|id| item.workspace.workspace == *id));
        if context.json {
            return output::json(&Moment { seq: view.seq, at: *at, workspaces });
        }
        if view.seq == 0 {
            return output::line("That is before the first record.");
        }
        let now = if let Some(Since::Time(time)) = self.at { time } else { *at };
        let clock = now.date_and_clock(&TimeZone::system());
        output::line(&format!("As of {clock}, record {} of {head}:", view.seq))?;
        if self.workspace.is_none() {
            workspaces.retain(|item| item.workspace.state != WorkspaceState::Archived);
        }
        match workspaces.is_empty() {
            true => output::line("There were no workspaces."),
            false => ls::table(&workspaces, now),
        }
    }
}

/// A workspace of that moment, or else one that the log knows from any other.
fn find(name: &str, view: &View, history: &dyn History) -> Result<WorkspaceId, Problem> {
    let unknown = match view.find_workspace(name) {
        Ok(found) => return Ok(found.workspace.clone()),
        Err(problem) if view.workspaces.keys().any(|id| id.is_called(name)) => return Err(problem),
        Err(problem) => problem,
    };
    let filter = Filter { workspace: Some(name.to_owned()), ..Filter::default() };
    history.before(Seq::MAX, filter, 1)?.pop().and_then(|record| record.workspace).ok_or(unknown)
}
