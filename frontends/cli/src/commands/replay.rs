//! `replay`: the fleet as it was. Nothing here changes anything.

use clap::Args;
use jiff::tz::TimeZone;
use muster_client::{History, Past, Problem, Seq, Since, Timestamp, WorkspaceState};
use serde::Serialize;

use super::ls::{self, Listed};
use crate::context::Context;
use crate::{input, output};

/// Show the fleet as it was at any moment
#[derive(Args)]
#[command(
    after_help = "Examples:\n  muster replay --at 03:00\n  muster replay --at \"10m ago\" --json"
)]
pub struct Replay {
    /// A record's number, a time, or an age [default: the latest record]
    #[arg(long, value_name = "SEQ|TIME", value_parser = input::since)]
    at: Option<Since>,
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
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        self.print(&context.client.view_at(self.at)?, context)
    }

    fn print(&self, past: &Past, context: &Context) -> Result<(), Problem> {
        let Past { view, at, head } = past;
        let mut workspaces = ls::list(view);
        if let Some(name) = &self.workspace {
            let wanted = view.find_workspace(name)?;
            workspaces.retain(|item| item.workspace == wanted);
        }
        if context.json {
            return output::json(&Moment { seq: view.seq, at: *at, workspaces });
        }
        if view.seq == 0 {
            return output::line("That is before the first record.");
        }
        let now = if let Some(Since::Time(time)) = self.at { time } else { *at };
        let clock = output::clock(now, &TimeZone::system());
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
