//! Sends one text to one or many workspaces, and says who got it.
//!
//! Each workspace's session is fixed when the flow opens. So the recap is the truth, and a shell
//! never stands in for an agent that ended meanwhile: it would run the prompt.

use std::collections::BTreeMap;

use muster_events::{Answer, Command, Problem, PromptKind, SessionId, SessionView, WorkspaceId};

use super::{Draft, Form};
use crate::effect::Sequel;
use crate::keys::Scope;
use crate::state::Sidebar;
use crate::status;
use crate::update::Turn;

#[derive(Clone, Debug, PartialEq)]
pub struct Recipients {
    pub each: Vec<Recipient>,
    /// They are the sidebar's selection.
    pub is_broadcast: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Recipient {
    pub workspace: WorkspaceId,
    pub target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Agent(SessionId),
    Shell(SessionId),
    Skipped(&'static str),
}

impl Recipients {
    pub fn selected(turn: &Turn) -> Option<Self> {
        let all = Sidebar::all(turn.view).into_iter().map(|it| &it.workspace);
        let selected = all.filter(|id| turn.ui.sidebar.selected.contains(id));
        let each: Vec<_> = selected.map(|id| Recipient::of(turn, id)).collect();
        (!each.is_empty()).then_some(Self { each, is_broadcast: true })
    }

    /// In a terminal its own session. In the sidebar the selection, or else the cursor's row.
    pub fn at_hand(turn: &Turn) -> Result<Self, Problem> {
        if let Some(selected) = Self::selected(turn).filter(|_| turn.ui.focus == Scope::Sidebar) {
            return Ok(selected);
        }
        let workspace = &turn.workspace()?.workspace;
        let mut recipient = Recipient::of(turn, workspace);
        if turn.ui.focus == Scope::Terminal {
            recipient.target = Target::of(turn.session()?);
        }
        if let Target::Skipped(why) = recipient.target {
            return Err(
                turn.needs_agent(format!("Nothing in {workspace} can take a prompt: {why}"))
            );
        }
        Ok(Self { each: vec![recipient], is_broadcast: false })
    }

    /// Where they do not all fit, it counts the rest, and the shells among them.
    pub fn recap(&self, fits: impl Fn(&str) -> bool) -> String {
        let mut recaps = (1..=self.each.len()).rev().map(|named| self.recap_naming(named));
        recaps
            .find(|recap| fits(recap))
            .unwrap_or_else(|| self.recap_naming(usize::from(!self.is_broadcast)))
    }

    fn recap_naming(&self, count: usize) -> String {
        let (named, rest) = self.each.split_at(count.min(self.each.len()));
        let name = |Recipient { workspace, target }: &Recipient| match target {
            Target::Agent(_) => workspace.to_string(),
            Target::Shell(_) => format!("{workspace} (shell)"),
            Target::Skipped(why) => format!("{workspace} ({why})"),
        };
        let mut names: Vec<_> = named.iter().map(name).collect();
        match rest.iter().filter(|it| matches!(it.target, Target::Shell(_))).count() {
            _ if rest.is_empty() => {}
            0 => names.push(format!("{} more", rest.len())),
            shells => {
                names.push(format!("{} more ({})", rest.len(), status::count(shells, "shell")))
            }
        }
        match self.is_broadcast {
            true => format!("Broadcast to {}: {}", self.each.len(), names.join(", ")),
            false => format!("To {}", names.join(", ")),
        }
    }

    pub fn sessions(&self) -> impl Iterator<Item = SessionId> {
        self.each.iter().filter_map(|recipient| recipient.target.session())
    }
}

impl Recipient {
    fn of(turn: &Turn, workspace: &WorkspaceId) -> Self {
        let (panes, sessions) = (&turn.ui.panes, || turn.view.sessions_of(workspace));
        let session = (panes.live_agent(turn.view, workspace))
            .or_else(|| sessions().find(|session| session.agent.is_some()))
            .or_else(|| {
                panes.favourite(sessions().filter(|it| it.is_live() && it.command.is_none()))
            });
        let target = session.map_or(Target::Skipped("no session"), Target::of);
        Self { workspace: workspace.clone(), target }
    }
}

impl Target {
    fn of(session: &SessionView) -> Self {
        match (session.is_live(), &session.agent) {
            (true, Some(_)) => Self::Agent(session.id),
            (true, None) => Self::Shell(session.id),
            (false, Some(_)) => Self::Skipped("agent not running"),
            (false, None) => Self::Skipped("no session"),
        }
    }

    pub fn session(self) -> Option<SessionId> {
        match self {
            Self::Agent(session) | Self::Shell(session) => Some(session),
            Self::Skipped(_) => None,
        }
    }
}

pub fn prompt(turn: &mut Turn) -> Result<(), Problem> {
    let recipients = Recipients::at_hand(turn)?;
    Draft::blank(Form::Prompt { recipients, snippet: None }).edit(turn);
    Ok(())
}

pub fn submit(turn: &mut Turn, recipients: Recipients, snippet: Option<String>, draft: Draft) {
    let send = |session| command(session, &draft.text, snippet.clone());
    dispatch(turn, recipients.sessions().map(send).collect(), recipients, Some(draft));
}

pub fn command(session: SessionId, text: &str, snippet: Option<String>) -> Command {
    Command::Send { session, text: text.into(), kind: PromptKind::Own, snippet }
}

/// `commands` has one for each recipient that is not skipped.
pub fn dispatch(
    turn: &mut Turn,
    commands: Vec<Command>,
    recipients: Recipients,
    draft: Option<Draft>,
) {
    if !commands.is_empty() {
        return turn.job(commands, Sequel::Sent(recipients), draft);
    }
    let problem = Problem::new(summary(&recipients, &[]));
    turn.complain(match draft {
        Some(_) => problem
            .hint("Start their sessions and try again. ctrl-o in the editor brings the text back."),
        None => problem,
    });
}

/// At least one prompt has been queued.
pub fn sum_up(turn: &mut Turn, recipients: &Recipients, results: &[Result<Answer, Problem>]) {
    turn.ui.sidebar.watched = results.iter().flatten().filter_map(|answer| answer.prompt).collect();
    if recipients.is_broadcast {
        turn.ui.sidebar.selected.clear();
    }
    turn.say(summary(recipients, results));
}

fn summary(recipients: &Recipients, results: &[Result<Answer, Problem>]) -> String {
    let mut skipped: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut results_left = results.iter();
    for Recipient { workspace, target } in &recipients.each {
        let why = match target {
            Target::Skipped(why) => Some(*why),
            _ => results_left.next().and_then(|it| Some(it.as_ref().err()?.message.as_str())),
        };
        if let Some(why) = why {
            skipped.entry(why).or_default().push(workspace.as_str());
        }
    }
    let queued = match (&recipients.each[..], results.iter().flatten().count()) {
        (_, 0) => "nothing queued".to_owned(),
        ([only], _) if !recipients.is_broadcast => format!("queued for {}", only.workspace),
        (_, queued) => format!("queued for {}", status::count(queued, "workspace")),
    };
    if skipped.is_empty() {
        return queued;
    }
    let total: usize = skipped.values().map(Vec::len).sum();
    let groups: Vec<_> =
        skipped.iter().map(|(why, ids)| format!("{why} — {}", ids.join(", "))).collect();
    format!("{queued} ({total} skipped: {})", groups.join("; "))
}
