//! What an agent has been seen to do, seen not to do, or never been tried at.
//!
//! A vendor's documentation is no evidence. `tests/real-agents` fails for a "yes" that it cannot
//! reproduce, and no permission is granted and no file deployed on any other ground.

mod matrix;

use muster_events::Problem;
use muster_home::vocabulary::{Bypass, HookEvent, Operation, Signal, Verdict};

pub use matrix::{Row, rows};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Support<T = ()> {
    Yes(T),
    Absent,
    #[default]
    Unmeasured,
}

/// What it does not list is not measured.
#[derive(Clone, Copy, Debug)]
pub struct Table<K: 'static, T: 'static = ()>(pub &'static [(K, Support<T>)]);

#[derive(Clone, Copy, Debug, Default)]
pub struct Capabilities {
    /// The release that was measured.
    pub version: Option<&'static str>,
    /// The variable that gives it another config folder.
    pub profiles: Support<&'static str>,
    /// This and the other files are in the config folder.
    pub credentials: Support<&'static str>,
    pub moves_conversations: Support,
    pub headless: Support,
    pub bypass: Table<Bypass, &'static str>,
    pub system_doc: Support<&'static str>,
    pub skills: Support<&'static str>,
    pub mcp_servers: Support<&'static str>,
    pub hooks: Support<&'static str>,
    /// With its own name for each.
    pub events: Table<HookEvent, &'static str>,
    /// With the names of its tools for each.
    pub operations: Table<Operation, &'static [&'static str]>,
    pub signals: Table<Signal>,
    pub verdicts: Table<Verdict>,
}

impl Capabilities {
    pub fn of(agent: &str) -> Self {
        crate::adapters::adapter(agent).capabilities()
    }

    pub fn operation_of(&self, tool: &str) -> Option<Operation> {
        let has_tool =
            |it: &Operation| self.operations.get(*it).yes().is_some_and(|it| it.contains(&tool));
        Operation::ALL.iter().copied().find(has_tool)
    }

    /// Never the flag of a neighbouring level, which would give away more or less than was meant.
    pub(crate) fn bypass_flag(&self, agent: &str, level: Bypass) -> Result<&'static str, Problem> {
        let has = |level: &&Bypass| self.bypass.get(**level).yes().is_some();
        let levels: Vec<_> = Bypass::ALL.iter().filter(has).map(|level| level.name()).collect();
        self.bypass.get(level).or_why(agent, &format!("bypass level {level}")).map_err(|why| {
            Problem::new(format!("Cannot run {agent} with --bypass {level}")).because(why).hint(
                match levels.is_empty() {
                    true => "Leave --bypass out.".to_owned(),
                    false => format!("Its levels are {}.", levels.join(", ")),
                },
            )
        })
    }
}

impl<T> Support<T> {
    pub fn yes(self) -> Option<T> {
        if let Self::Yes(how) = self { Some(how) } else { None }
    }

    /// An error says which of the two kinds of no it is.
    pub fn or_why(self, agent: &str, what: &str) -> Result<T, String> {
        match self {
            Self::Yes(how) => Ok(how),
            Self::Absent => Err(format!("agent '{agent}' does not deliver {what}")),
            Self::Unmeasured => Err(format!("{what} is not measured for agent '{agent}'")),
        }
    }
}

impl<K: PartialEq, T: Copy> Table<K, T> {
    pub fn get(&self, key: K) -> Support<T> {
        self.0.iter().find(|(own, _)| *own == key).map_or(Support::Unmeasured, |(_, it)| *it)
    }
}

impl<K, T> Default for Table<K, T> {
    fn default() -> Self {
        Self(&[])
    }
}

/// Claude Code's events, which Codex has taken over.
pub(crate) const FAMILIAR_EVENTS: Table<HookEvent, &str> = {
    const fn familiar(event: HookEvent) -> (HookEvent, Support<&'static str>) {
        (event, Support::Yes(event.familiar_name()))
    }
    Table(&[
        familiar(HookEvent::SessionStart),
        familiar(HookEvent::UserPromptSubmit),
        familiar(HookEvent::PreToolUse),
        familiar(HookEvent::PermissionRequest),
        familiar(HookEvent::PostToolUse),
        familiar(HookEvent::SessionStop),
        familiar(HookEvent::SessionEnd),
    ])
};
