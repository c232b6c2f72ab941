//! Shows what makes a workspace ready, and asks before it approves a file or runs set-up.

use muster_client::SetupPlan;
use muster_events::{Command, Problem, View};

use super::Choice;
use crate::effect::{Call, Effect};
use crate::keys::Action;
use crate::overlay::{Overlay, Pager};
use crate::update::Turn;

pub fn begin(turn: &mut Turn) -> Result<(), Problem> {
    let workspace = turn.workspace()?.workspace.clone();
    turn.emit(Effect::Call(Call::SetupPlan(workspace)));
    Ok(())
}

pub fn planned(turn: &mut Turn, plan: &SetupPlan) {
    let workspace = plan.workspace.clone();
    let (title, text, yes) = match plan.file.as_ref().filter(|file| !file.approved) {
        Some(file) => {
            let repository = workspace.repository().to_owned();
            let text = format!(
                "{} came with the repository. Once approved, it runs as you in every worktree that \
                 has exactly this file.\n\n{}",
                turn.ui.context.short_path(&file.path),
                file.shown()
            );
            let approve = Command::Approve { repository, digest: file.digest.clone() };
            (
                "Approve this file?".to_owned(),
                text,
                Choice::Command(approve, Some("Approved.".into())),
            )
        }
        None => {
            let title = format!("Set up {workspace}?");
            (title, plan.summary().join("\n"), Choice::Start(Command::SetUp { workspace }))
        }
    };
    turn.open(Overlay::Pager(Pager::question(title, &text, yes)));
}

/// Tells what a workspace has just turned out to lack.
pub fn changed(turn: &mut Turn, before: &View) {
    for (id, now) in &turn.view.workspaces {
        let Some(old) = before.workspaces.get(id) else { continue };
        let key = turn.ui.context.keymap.key_for(&Action::SetUp, crate::keys::Scope::Sidebar);
        for warning in
            now.readiness.warnings.iter().filter(|it| !old.readiness.warnings.contains(it))
        {
            turn.complain(
                Problem::new(format!("{id}: {warning}")).hint(format!("{key} tries again.")),
            );
        }
        if now.readiness.unapproved.is_some() && old.readiness.unapproved.is_none() {
            turn.say(format!("{id} has set-up that you have not approved. {key} shows it."));
        }
    }
}
