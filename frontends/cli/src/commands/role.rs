//! `role`: what each session is to the others on the bus.

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser};
use muster_client::{Command, Problem, SessionView};
use serde_json::json;

use crate::context::Context;
use crate::output::{self, Tone, cell, toned};

/// List the sessions' roles on the bus, or give one a role
#[derive(Args)]
#[command(after_help = "\
An agent in a coordination workspace is a coordinator unless you say otherwise.

Examples:
  muster role
  muster role planning coordinator     It may now start workers
  muster role s3 none")]
pub struct Role {
    session: Option<String>,
    #[arg(value_parser = roles(), ignore_case = true)]
    role: Option<String>,
}

fn roles() -> PossibleValuesParser {
    let roles = muster_client::Role::ALL.map(|it| PossibleValue::new(it.name()).help(it.duty()));
    PossibleValuesParser::new(roles.into_iter().chain(["none".into()]))
}

impl Role {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let view = context.client.view()?;
        let row = |it: &SessionView, role| json!({"session": it.id, "workspace": it.workspace, "role": role});
        if let Some(target) = &self.session {
            let session = view.find_session(target)?;
            let mut role = view.role_of(session);
            if let Some(name) = &self.role {
                let mut all = muster_client::Role::ALL.into_iter();
                role = all.find(|it| it.name().eq_ignore_ascii_case(name));
                context.client.command(Command::SetRole { session: session.id, role })?;
            }
            return context.print(&row(session, role), || match role {
                Some(role) => format!("{} has the role {role}.", session.id),
                None => format!("{} has no role.", session.id),
            });
        }
        let cast = view.sessions.values().filter_map(|it| Some((it, view.role_of(it)?)));
        let cast: Vec<_> = cast.collect();
        if context.json || cast.is_empty() {
            let rows: Vec<_> = cast.iter().map(|(it, role)| row(it, Some(*role))).collect();
            let empty =
                || "No session has a role. Give one with `muster role SESSION ROLE`.".into();
            return context.print(&rows, empty);
        }
        let rows = cast.iter().map(|(it, role)| {
            [cell(it.id), cell(&it.workspace), cell(role), toned(it.state, Tone::of(it.state))]
        });
        output::table(["SESSION", "WORKSPACE", "ROLE", "STATE"], rows.collect())
    }
}
