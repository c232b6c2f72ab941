//! A made-up fleet and a user at it, with no daemon, holder or clock.

mod flows;
mod inbox;
mod past;
mod random;
mod replay;
mod sizes;
mod snapshots;

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use jiff::tz::TimeZone;
use muster_client::AgentInfo;
use muster_events::*;
use muster_home::{Home, Snippets};
use muster_terminal::input::{Input, Key};
use muster_terminal::screen::Screen;
use muster_terminal::{Emulator, Scrollback, Size};

use crate::effect::{Call, Job};
use crate::geometry::{Geometry, inside};
use crate::{Effect, Event, Keymap, Picture, Scene, Ui, draw, update};

const NOW: Timestamp = Timestamp(1_800_000_000_000);
const MINUTE: i64 = 60_000;
const OUTPUT: &str = "❯ fix the login bug\r\n\x1b[32m●\x1b[m 漢字 👩‍👩‍👧 ❤️ é done\r\n\r\n❯ ";

pub fn agents() -> Vec<AgentInfo> {
    let tiers = [("S", "Haiku"), ("M", "Sonnet"), ("L", "Opus"), ("XL", "Fable")]
        .map(|(alias, label)| Tier { alias: alias.into(), label: label.into() });
    let names = ["Claude Code", "Codex", "Cursor", "Copilot", "OpenCode"];
    let agent = |(id, name): (&str, &str)| AgentInfo {
        id: id.into(),
        name: name.into(),
        path: matches!(id, "claude" | "codex").then(|| format!("/bin/{id}")),
        default: id == "claude",
        enabled: true,
        measured: true,
        tiers: tiers.to_vec(),
        profiles: Vec::new(),
    };
    muster_home::BUILT_IN_AGENTS.into_iter().zip(names).map(agent).collect()
}

/// Sessions 1 to 8, in every state that shows differently.
fn fleet() -> View {
    use AgentState::*;
    let mut view = View::default();
    add(&mut view, "api/fix-login", &[("claude", Idle), ("", Idle), ("codex", Working)]);
    add(&mut view, "api/rate-limits", &[("claude", Waiting)]);
    add(&mut view, "docs/guide", &[]);
    add(&mut view, "web/dark-mode", &[("claude", Limited)]);
    add(&mut view, "web/upgrade", &[("codex", Failed), ("", Idle)]);
    add(&mut view, "scratch/notes", &[("", Idle)]);
    let first = view.workspaces.values_mut().next().unwrap();
    first.layout.remove(SessionId(3));
    first.layout.insert(SessionId(3), Placement::Tab);
    (first.pinned, first.snippets) = (true, vec!["audit".into(), "rev".into()]);
    view.overview.recent_snippets = vec!["audit".into()];
    view.sessions.get_mut(&SessionId(4)).unwrap().prompts.push(Receipt {
        prompt: PromptId(1),
        session: SessionId(4),
        status: PromptStatus::Held,
        reason: Some("dialog".into()),
        hold: Some(HoldReason::Dialog),
        finished: false,
        kind: PromptKind::Own,
        snippet: None,
        queued_at: NOW,
        text: "now add a test".into(),
    });
    view
}

/// An agent without a name is a shell.
fn add(view: &mut View, name: &str, sessions: &[(&str, AgentState)]) {
    let (repository, short) = name.split_once('/').unwrap();
    let workspace = WorkspaceId::new(repository, short);
    if repository != WorkspaceId::SCRATCH {
        let listed = Repository { path: format!("/code/{repository}").into(), folded: false };
        view.overview.repositories.insert(repository.into(), listed);
    }
    let mut layout = Layout::default();
    for &(agent, state) in sessions {
        view.overview.session_count += 1;
        let id = SessionId(view.overview.session_count);
        layout.insert(id, Placement::Right(SessionId(id.0 - 1)));
        let has_failed = state == AgentState::Failed;
        let limit = Limit { resets_at: Some(Timestamp(NOW.0 + 90 * MINUTE)), ..Limit::default() };
        let session = SessionView {
            chore: None,
            id,
            workspace: workspace.clone(),
            agent: Some(agent.to_owned()).filter(|agent| !agent.is_empty()),
            command: None,
            profile: None,
            tier: (agent == "claude").then(|| Tier { alias: "L".into(), label: "Opus".into() }),
            model: None,
            effort: None,
            state,
            since: Timestamp(NOW.0 - 2 * MINUTE),
            inferred: false,
            source: Source::Terminal,
            evidence: "Allow \x1b\x07`cargo test`?".into(),
            needs_you: has_failed || state == AgentState::Waiting,
            stopping: false,
            run: 1,
            pid: (!has_failed).then_some(100),
            holder_pid: None,
            terminal: String::new(),
            conversation: None,
            background_jobs: 0,
            limit: (state == AgentState::Limited).then_some(limit),
            last_error: None,
            ending: has_failed.then_some(Ending::Crashed),
            exit_code: has_failed.then_some(3),
            exit_signal: None,
            problem: None,
            prompts: Vec::new(),
        };
        view.sessions.insert(id, session);
    }
    let item = WorkspaceView {
        conversations: Vec::new(),
        readiness: Default::default(),
        task: None,
        token: None,
        changes: Default::default(),
        conflicts: Vec::new(),
        workspace: workspace.clone(),
        path: format!("/worktrees/{name}").into(),
        branch: Some(format!("worktree-{short}")),
        state: WorkspaceState::Live,
        missing: false,
        agent: None,
        parent: None,
        kind: SiteKind::Worktree,
        purpose: Purpose::Work,
        created_at: NOW,
        pinned: false,
        layout,
        snippets: Vec::new(),
    };
    view.workspaces.insert(workspace, item);
}

struct User {
    ui: Ui,
    view: View,
    screens: BTreeMap<SessionId, Screen>,
    /// Those that the outside world would have to carry out.
    effects: Vec<Effect>,
    now: Instant,
}

impl User {
    fn new(view: View, size: (u16, u16)) -> Self {
        let mut ui = Ui::new(Keymap::new(&agents(), &BTreeMap::new()).0, size.into());
        (ui.context.agents, ui.context.folder) = (agents(), "/code/api".into());
        ui.clock = NOW;
        let (screens, effects) = Default::default();
        let mut user = Self { ui, view, screens, effects, now: Instant::now() };
        user.event(Event::Tick);
        user
    }

    fn at_fleet() -> Self {
        Self::new(fleet(), (120, 40))
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        keys_of(keys).for_each(|key| self.event(Event::Input(key.into())));
        self
    }

    fn event(&mut self, event: Event) {
        let mut events = VecDeque::from([event]);
        while let Some(event) = events.pop_front() {
            let screens = self.screens.iter().map(|(id, screen)| (*id, screen)).collect();
            for effect in update(&mut self.ui, &self.view, &screens, event, self.now) {
                match effect {
                    Effect::LoadSnippets(_, wanted) => {
                        let snippets = Snippets::load(&Home::at("/nonexistent"), None);
                        events.push_back(Event::Snippets(snippets, wanted));
                    }
                    Effect::Capture(id) => {
                        events.push_back(Event::Captured(id, "the plan\n\n\n\nstep 1".into()))
                    }
                    Effect::Scrollback(id, opening) => {
                        let screen = self.screens.get(&id).cloned().unwrap_or_default();
                        let rows = screen_of("old one\r\nold two", Size::new(20, 2)).rows;
                        events.push_back(Event::Scrollback(
                            id,
                            Scrollback { rows, screen },
                            opening,
                        ));
                    }
                    Effect::Draw => self.fill_panes(),
                    Effect::Type(_, Input::Focus(_)) => {}
                    effect => self.effects.push(effect),
                }
            }
        }
    }

    fn change(&mut self, change: impl FnOnce(&mut View)) {
        let before = Box::new(self.view.clone());
        change(&mut self.view);
        self.view.seq += 1;
        self.event(Event::Changed(before));
    }

    fn fill_panes(&mut self) {
        for pane in Geometry::of(&self.ui, &self.view).panes {
            let size = Size::new(inside(pane.frame).width, inside(pane.frame).height).clamped();
            if self.screens.get(&pane.session).is_none_or(|screen| screen.size() != size) {
                self.screens.insert(pane.session, screen_of(OUTPUT, size));
            }
        }
    }

    fn picture(&self) -> Picture {
        let screens = self.screens.iter().map(|(id, screen)| (*id, screen)).collect();
        draw(&Scene {
            view: &self.view,
            screens: &screens,
            ui: &self.ui,
            now: NOW,
            zone: &TimeZone::UTC,
        })
    }

    #[track_caller]
    fn sees(&self, text: &str) {
        let screen = self.picture().text();
        assert!(screen.contains(text), "{text:?} is not in:\n{screen}");
    }

    /// The one thing that has been asked for.
    #[track_caller]
    fn job(&mut self) -> Job {
        match <[Effect; 1]>::try_from(std::mem::take(&mut self.effects)) {
            Ok([Effect::Call(Call::Job(job))]) => job,
            other => panic!("not one job: {other:?}"),
        }
    }

    /// What has reached each session, such as `s1:a`.
    fn typed(&mut self) -> String {
        let typed = self.effects.drain(..).map(|effect| match effect {
            Effect::Type(session, Input::Key(key)) => format!("{session}:{key}"),
            other => format!("{other:?}"),
        });
        typed.collect::<Vec<_>>().join(" ")
    }
}

/// Each word is a key's name, or else characters to type.
fn keys_of(words: &str) -> impl Iterator<Item = Key> {
    words.split_whitespace().flat_map(|word| {
        word.parse().map_or_else(|_| word.chars().map(Key::char).collect(), |key| vec![key])
    })
}

fn screen_of(output: &str, size: Size) -> Screen {
    let mut emulator = Emulator::new(size);
    emulator.feed(output.as_bytes());
    emulator.screen()
}
