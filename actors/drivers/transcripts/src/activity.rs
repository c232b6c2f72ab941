//! What an agent is doing, as far as the end of its transcript tells.
//!
//! A long build reads as idle, and a permission prompt as a running tool: a transcript shows
//! neither.

use std::time::Duration;

use muster_events::Timestamp;
use serde::{Deserialize, Serialize};

const RECENT: Duration = Duration::from_secs(30);
/// Text often comes just before a tool call, so it is not at once taken for the end of the turn.
const SETTLING: Duration = Duration::from_secs(10);
const WAITING: Duration = Duration::from_secs(2 * 60);
const SPAWNING: Duration = Duration::from_secs(20 * 60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Activity {
    Idle,
    /// It has just answered.
    Waiting,
    Thinking,
    Compacting,
    Reading,
    Writing,
    Running,
    Searching,
    Browsing,
    Spawning,
}

/// Names in lower case. Any other tool is `running`.
const TOOLS: [(Activity, &str); 5] = [
    (Activity::Reading, "read readfile read_file read_file_v2 view view_image"),
    (
        Activity::Writing,
        "write edit multiedit notebookedit apply_patch writefile strreplacefile edit_file \
         write_to_file write_file create replace",
    ),
    (Activity::Searching, "glob grep find lsp codebase_search glob_file_search grep_search"),
    (
        Activity::Browsing,
        "webfetch websearch fetchurl web_fetch web_search search_query open click",
    ),
    (Activity::Spawning, "agent task subagent spawn_agent"),
];

impl Activity {
    pub(crate) fn of_tool(tool: &str) -> Self {
        let is_among = |names: &str| names.split(' ').any(|name| name.eq_ignore_ascii_case(tool));
        TOOLS.iter().find(|(_, names)| is_among(names)).map_or(Self::Running, |row| row.0)
    }

    pub(crate) fn is_active(self) -> bool {
        !matches!(self, Self::Idle | Self::Waiting)
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The last things that happened. A time is missing where the format has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pulse {
    pub step: Option<(Step, Option<Timestamp>)>,
    pub tool: Option<(String, Option<Timestamp>)>,
    pub compacted: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Step {
    Thinking,
    Executing,
    Answered,
}

impl Pulse {
    /// `written` is when anything was last added to the transcript.
    pub fn activity(&self, written: Timestamp, now: Timestamp) -> Activity {
        let Some((step, at)) = self.step else { return Activity::Idle };
        let age = now.since(at.unwrap_or(written));
        let tool = self.tool.as_ref().map_or(Activity::Running, |it| Activity::of_tool(&it.0));
        let called = self.tool.as_ref().and_then(|(_, at)| *at);
        let is_recent = |at: Option<Timestamp>| at.is_some_and(|at| now.since(at) < RECENT);
        match step {
            _ if is_recent(self.compacted) => Activity::Compacting,
            _ if is_recent(called) => tool,
            Step::Answered if age < SETTLING => Activity::Thinking,
            Step::Answered if age < WAITING => Activity::Waiting,
            Step::Answered => Activity::Idle,
            Step::Executing if tool == Activity::Spawning && age < SPAWNING => tool,
            _ if !is_recent(Some(written)) => Activity::Idle,
            Step::Executing => tool,
            Step::Thinking => Activity::Thinking,
        }
    }

    /// When the activity next changes, if nothing more is written.
    pub fn next_change(&self, written: Timestamp, now: Timestamp) -> Option<Timestamp> {
        let stepped = self.step?.1.unwrap_or(written);
        let recent = [self.compacted, self.tool.as_ref().and_then(|(_, at)| *at), Some(written)];
        (recent.into_iter().flatten().map(|at| at.plus(RECENT)))
            .chain([SETTLING, WAITING, SPAWNING].map(|wait| stepped.plus(wait)))
            .filter(|at| *at > now && self.activity(written, *at) != self.activity(written, now))
            .min()
    }
}
