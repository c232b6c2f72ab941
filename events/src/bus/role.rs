//! What a session is to the others. Only a Coordinator's role lets it do more than they can.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Purpose, Session, SessionId, SessionView, State, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(remote = "Role", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Planner,
    Coordinator,
    Reviewer,
    Integrator,
    Worker,
}

crate::open_enum!(Role, otherwise Worker);

impl Role {
    pub const ALL: [Self; 5] =
        [Self::Planner, Self::Coordinator, Self::Worker, Self::Reviewer, Self::Integrator];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn duty(self) -> &'static str {
        match self {
            Self::Planner => "Splits a goal into issues, and orders them",
            Self::Coordinator => "Starts workers on an epic's ready issues, and unblocks them",
            Self::Worker => "Builds one issue, and reports what blocks it",
            Self::Reviewer => "Checks the others' changes",
            Self::Integrator => "Lands finished changes in the order of their dependencies",
        }
    }

    /// The role that it was given, or else its workspace's, which only agents take on.
    fn of(
        given: &BTreeMap<SessionId, Option<Self>>,
        id: SessionId,
        purpose: Option<Purpose>,
    ) -> Option<Self> {
        let usual = (purpose == Some(Purpose::Coordination)).then_some(Self::Coordinator);
        given.get(&id).copied().unwrap_or(usual)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl State {
    pub fn role_of(&self, session: &Session) -> Option<Role> {
        let workspace = session.program.agent().and(self.workspaces.get(&session.workspace));
        Role::of(&self.bus.roles, session.id, workspace.map(|it| it.purpose))
    }
}

impl View {
    pub fn role_of(&self, session: &SessionView) -> Option<Role> {
        let workspace = session.agent.as_ref().and(self.workspaces.get(&session.workspace));
        Role::of(&self.overview.roles, session.id, workspace.map(|it| it.purpose))
    }
}
