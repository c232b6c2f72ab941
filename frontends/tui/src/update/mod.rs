//! Takes one event at a time. It changes the [`Ui`] and lists effects, and does no I/O.

mod actions;
mod changes;
mod keyboard;
mod mouse;
mod replies;

use std::time::Instant;

use muster_events::{Command, Problem, SessionView, View, WorkspaceId, WorkspaceView};
use muster_terminal::input::Input;

pub use actions::perform;

use crate::draw::Screens;
use crate::effect::{Call, Effect, Event, Job, Sequel};
use crate::flow::{self, Draft};
use crate::geometry::{Geometry, inside, scroll_to, sidebar_lines};
use crate::keys::{Action, Scope};
use crate::overlay::{Overlay, Pager};
use crate::state::{Tone, Ui};

/// All that the handling of one event can see and do.
pub struct Turn<'a> {
    pub ui: &'a mut Ui,
    pub view: &'a View,
    pub screens: &'a Screens<'a>,
    pub now: Instant,
    effects: Vec<Effect>,
}

/// Whether an input can have changed what muster itself shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Shows {
    Same,
    Changed,
}

pub fn update(
    ui: &mut Ui,
    view: &View,
    screens: &Screens,
    event: Event,
    now: Instant,
) -> Vec<Effect> {
    let mut turn = Turn { ui, view, screens, now, effects: Vec::new() };
    let shows = take(&mut turn, event).unwrap_or_else(|problem| {
        turn.complain(problem);
        Shows::Changed
    });
    if shows == Shows::Changed {
        settle(&mut turn);
        keyboard::release_held(&mut turn);
        flow::past::keep_up(&mut turn);
        crate::inbox::keep_up(&mut turn);
        turn.emit(Effect::Draw);
    }
    turn.effects
}

fn take(turn: &mut Turn, event: Event) -> Result<Shows, Problem> {
    match event {
        Event::Input(input) => return Ok(keyboard::input(turn, input)),
        Event::Resized(size) => {
            turn.ui.size = size;
            turn.emit(Effect::Repaint);
        }
        Event::Tick => keyboard::tick(turn),
        Event::Changed(before) => changes::changed(turn, &before),
        Event::DaemonLost => turn.ui.is_daemon_away = true,
        Event::Answered(job, results) => replies::answered(turn, job, results),
        Event::Failed(problem, draft) => replies::failed(turn, problem, draft),
        Event::Snippets(snippets, wanted) => flow::snippets::loaded(turn, snippets, wanted),
        Event::Captured(session, text) => flow::handoff::captured(turn, session, &text)?,
        Event::Scrollback(session, scrollback, opening) => {
            crate::copy::enter(turn, session, scrollback, opening);
        }
        Event::Recalled(session, recalled, recall) => {
            flow::history::recalled(turn, session, recalled, recall)?;
        }
        Event::Receipt(receipt) => turn.open(Overlay::Pager(Pager::receipt(&receipt))),
        Event::Diff(workspace, files) => flow::review::loaded(turn, &workspace, files),
        Event::Commits(root, commits) => {
            let is_known = turn.ui.commits.insert(root, commits.clone()) == Some(commits);
            return Ok(if is_known { Shows::Same } else { Shows::Changed });
        }
        Event::SetupPlan(plan) => flow::setup::planned(turn, &plan),
        Event::Conversations(finding) => flow::conversations::found(turn, finding),
        Event::Screenshot(picture) => flow::workspaces::screenshot_taken(turn, picture),
        Event::Account(text) => turn.say(text),
        Event::Worktrees(folders) => flow::worktrees::listed(turn, folders),
        Event::Verdicts(verdicts) => flow::lifecycle::judged(turn, &verdicts),
        Event::Checkpoints(id, listed, now) => flow::checkpoints::listed(turn, &id, listed, now),
        Event::Changes(id, listed, patch) => {
            flow::checkpoints::show_changes(turn, id, &listed, &patch)
        }
        Event::Found(muster_client::Query::Policies { .. }, finding) => {
            flow::work::policies_found(turn, finding)?
        }
        Event::Found(query, finding) => flow::past::found(turn, &query, &finding),
        Event::Returned(since) => flow::past::returned(turn, since),
        Event::Inbox(answer) => crate::inbox::answered(turn, answer),
        Event::LayoutSaved(layout) => flow::panes::layout_saved(turn, layout),
    }
    Ok(Shows::Changed)
}

/// Makes the state fit the View again, whichever of the two has changed.
fn settle(turn: &mut Turn) {
    let (ui, view) = (&mut *turn.ui, turn.view);
    ui.panes.saved_layout.take_if(|saved| *saved == view.overview.new_layout);
    let before = ui.sidebar.cursor.clone();
    ui.sidebar.settle(view);
    // Typing must not carry on into the terminal of whichever row took a vanished one's place.
    if ui.sidebar.cursor != before || ui.session(view).is_none() {
        ui.focus = Scope::Sidebar;
        ui.keyboard.leader = Default::default();
    }
    let in_terminal = ui.session(view).filter(|_| ui.focus == Scope::Terminal).map(|it| it.id);
    ui.copy.take_if(|copy| Some(copy.session) != in_terminal);

    let sidebar = Geometry::of(ui, view).sidebar;
    let (lines, height) = (sidebar_lines(ui, view, sidebar), usize::from(inside(sidebar).height));
    let is_cursor = |entry| Some(entry) == ui.sidebar.cursor.as_ref();
    let first = lines.iter().position(|line| is_cursor(&line.entry)).unwrap_or_default();
    let last = lines.iter().rposition(|line| is_cursor(&line.entry)).unwrap_or_default();
    // The line above is often the group's heading.
    let wanted = first.saturating_sub(usize::from(height > 3))..last + 1;
    if height > 0 {
        ui.sidebar.top = scroll_to(ui.sidebar.top, wanted, height, lines.len());
    }

    let focused = ui.typing_to(view).filter(|it| it.pid.is_some() && !ui.keyboard.is_elsewhere);
    let focused = focused.map(|session| session.id);
    let told = std::mem::replace(&mut ui.keyboard.told, focused);
    if told != focused {
        turn.effects.extend(told.map(|session| Effect::Type(session, Input::Focus(false))));
        turn.effects.extend(focused.map(|session| Effect::Type(session, Input::Focus(true))));
    }
}

impl<'a> Turn<'a> {
    pub fn emit(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn command(&mut self, command: Command) {
        self.job(vec![command], Sequel::Nothing, None);
    }

    pub fn job(&mut self, commands: Vec<Command>, sequel: Sequel, draft: Option<Draft>) {
        if sequel == Sequel::Show {
            keyboard::hold(self);
        }
        self.emit(Effect::Call(Call::Job(Job { commands, sequel, draft })));
    }

    pub fn open(&mut self, overlay: Overlay) {
        self.ui.keyboard.pending = None;
        self.ui.overlays.push(overlay);
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.ui.messages.say(Tone::Plain, text, self.now);
    }

    pub fn say_briefly(&mut self, text: impl Into<String>) {
        self.ui.messages.say(Tone::Brief, text, self.now);
    }

    pub fn complain(&mut self, problem: Problem) {
        self.ui.messages.complain(problem, self.now);
    }

    pub fn key_for(&self, action: &Action) -> String {
        self.ui.keymap().key_for(action, self.ui.focus)
    }

    pub fn workspace(&self) -> Result<&'a WorkspaceView, Problem> {
        self.ui.workspace(self.view).ok_or_else(|| {
            let (task, scratch) =
                (self.key_for(&Action::NewTask), self.key_for(&Action::NewScratch));
            Problem::new("This needs a workspace")
                .hint(format!("Go to one, or make one: {task} for a task, {scratch} for scratch."))
        })
    }

    pub fn session(&self) -> Result<&'a SessionView, Problem> {
        let workspace = &self.workspace()?.workspace;
        self.ui
            .session(self.view)
            .ok_or_else(|| self.needs_agent(format!("{workspace} has no session")))
    }

    /// The focused session if that is a running agent, or else another of its workspace.
    pub fn agent(&self) -> Result<&'a SessionView, Problem> {
        let workspace = &self.workspace()?.workspace;
        let focused = self.ui.session(self.view).filter(|it| it.agent.is_some() && it.is_live());
        focused.map_or_else(|| self.agent_in(workspace), Ok)
    }

    pub fn agent_in(&self, workspace: &WorkspaceId) -> Result<&'a SessionView, Problem> {
        let agent = self.ui.panes.live_agent(self.view, workspace);
        agent.ok_or_else(|| self.needs_agent(format!("{workspace} has no running agent")))
    }

    pub fn needs_agent(&self, message: String) -> Problem {
        Problem::new(message)
            .hint(format!("{} starts an agent.", self.key_for(&Action::SpawnDefault)))
    }
}
