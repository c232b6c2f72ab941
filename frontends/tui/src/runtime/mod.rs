//! The one loop that polls the keyboard, the visible terminals and the daemon's news.
//!
//! It waits for neither the daemon nor a holder, so typing carries on while one is away. With
//! nothing to do it sleeps in `poll` without a timeout.

mod browser;
mod calls;
mod commits;
mod conversations;
mod daemon;
mod presence;
mod reading;
mod viewers;

use std::collections::VecDeque;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::time::{Instant, SystemTime};

use jiff::tz::TimeZone;
use muster_client::{Client, Since};
use muster_events::{Problem, SessionId, Timestamp, View};
use muster_git::Git;
use muster_home::{Config, Environment, Loaded, Notify, Snippets, faults};
use muster_terminal::host::Host;
use muster_terminal::input::Input;
use muster_terminal::latency::{self, EchoWait};
use muster_terminal::screen::{MouseMode, paint};
use muster_terminal::{Scrollback, ViewerEvent};
use rustix::event::{PollFd, PollFlags};

use crate::geometry::Geometry;
use crate::keys::{Action, Scope};
use crate::state::Tone;
use crate::{Effect, Event, Keymap, Picture, Scene, Ui, draw, update};
use commits::Occasion;
use daemon::{Daemon, News};
use presence::Presence;
use reading::Reading;
use viewers::Viewers;

/// How far back the digest looks until the user has missed something.
const DAY_MS: i64 = 24 * 60 * 60 * 1000;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Shown in the header, such as `demo`.
    pub label: Option<String>,
}

struct Tui {
    host: Host,
    client: Client,
    daemon: Daemon,
    viewers: Viewers,
    echo: EchoWait,
    reading: Option<Reading>,
    view: View,
    ui: Ui,
    /// What is on the screen.
    picture: Picture,
    presence: Presence,
    /// When the last commits were last read.
    occasion: Option<Occasion>,
    notify: Notify,
    zone: TimeZone,
    must_draw: bool,
    has_quit: bool,
}

/// Returns when the user quits or a signal asks for that. The terminal is then as it was.
pub fn run(client: Client, options: Options) -> Result<(), Problem> {
    let mut tui = Tui::start(client, options)?;
    latency::set_short_turns(true);
    while !tui.has_quit {
        tui.draw()?;
        tui.wait()?;
    }
    let Tui { host, daemon, mut viewers, presence, .. } = tui;
    viewers.finish();
    drop(host);
    presence.leave(SystemTime::now().into());
    daemon.finish()
}

impl Tui {
    fn start(client: Client, options: Options) -> Result<Self, Problem> {
        if !rustix::termios::isatty(std::io::stdin()) || !rustix::termios::isatty(std::io::stdout())
        {
            return Err(Problem::new(
                "The TUI needs a terminal, and standard input or output is not one",
            )
            .hint("In a script, use the commands that `muster --help` lists."));
        }
        let watch = client.watch()?;
        let Loaded { config, warnings } = Config::load(client.home())?;
        let agents = client.agents()?;
        let (keymap, mut problems) = Keymap::new(&agents, &config.ui.action_keys);
        if let [_, .., last] = &mut problems[..] {
            let more = format!(
                "{} lists more problems.",
                keymap.key_for(&Action::Messages, Scope::Sidebar)
            );
            last.hint = Some(last.hint.iter().cloned().chain([more]).collect::<Vec<_>>().join(" "));
        }

        let (view, host) = (watch.view().clone(), Host::enter()?);
        let mut ui = Ui::new(keymap, host.size());
        ui.context.agents = agents;
        ui.context.label = options.label;
        ui.context.folder = std::env::current_dir().unwrap_or_default();
        ui.context.adapt_to(client.home());
        let found = git().discover(&ui.context.folder);
        ui.context.repository = found.ok().flatten().map(|it| it.root);
        ui.place_cursor(&view);
        let now = Instant::now();
        warnings.into_iter().for_each(|warning| ui.messages.say(Tone::Plain, warning, now));
        problems.into_iter().for_each(|problem| ui.messages.complain(problem, now));

        let opened_at = Timestamp::from(SystemTime::now());
        let (presence, last_looked) = Presence::arrive(client.home(), opened_at);
        ui.absence.since = Since::Time(Timestamp(opened_at.0 - DAY_MS));

        let mut tui = Self {
            host,
            daemon: Daemon::start(client.clone(), watch)?,
            viewers: Viewers::new(client.clone()),
            echo: EchoWait::default(),
            reading: None,
            client,
            view,
            ui,
            picture: Picture::default(),
            presence,
            occasion: None,
            notify: config.ui.notify,
            zone: TimeZone::system(),
            must_draw: true,
            has_quit: false,
        };
        if config.agent.metering_proxy {
            tui.daemon.watch_gauges(config)?;
        }
        tui.daemon.measure(None);
        tui.handle(last_looked.map_or(Event::Tick, |time| Event::Returned(Since::Time(time))))?;
        Ok(tui)
    }

    fn wait(&mut self) -> Result<(), Problem> {
        let own = [self.host.signal_fd(), self.host.input_fd(), self.daemon.as_fd()];
        let mut descriptors: Vec<_> =
            own.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).into();
        let (sessions, polled): (Vec<_>, Vec<_>) = self.viewers.polled().unzip();
        descriptors.extend(polled);
        let reading = self.reading.as_ref().and_then(Reading::deadline);
        let deadline =
            [self.host.deadline(), self.ui.deadline(), reading].into_iter().flatten().min();
        self.echo.poll(&mut descriptors, deadline).map_err(muster_terminal::Error::Host)?;
        let ready: Vec<_> = descriptors.iter().map(|it| !it.revents().is_empty()).collect();

        if ready[0] {
            self.has_quit = self.host.signals().ending.is_some();
            if self.has_quit {
                return Ok(());
            }
            self.handle(Event::Resized(self.host.size()))?;
        }
        // Before the keys, which are routed by the modes that a program has asked for.
        for (session, _) in sessions.into_iter().zip(&ready[3..]).filter(|(_, ready)| **ready) {
            self.pump(session)?;
        }
        let now = Instant::now();
        let inputs = if ready[1] { self.host.read(now)? } else { self.host.expire(now) };
        self.viewers.set_colors(self.host.colors());
        let is_in_use = inputs.iter().any(Input::is_deliberate);
        for input in inputs {
            self.take_input(input)?;
        }
        if is_in_use {
            self.viewers.claim();
        }
        for news in if ready[2] { self.daemon.news() } else { Vec::new() } {
            let event = match news {
                News::View(view) => {
                    Event::Changed(Box::new(std::mem::replace(&mut self.view, view)))
                }
                News::Event(event) => event,
                News::Gauges(gauges) => {
                    (self.ui.gauges, self.must_draw) = (gauges, true);
                    continue;
                }
                News::Read(began, result) => {
                    self.finish_reading(began, result)?;
                    continue;
                }
                News::Fatal(problem) => return Err(problem),
            };
            self.handle(event)?;
        }
        self.announce_slow_reading(now);
        if self.ui.deadline().is_some_and(|deadline| now >= deadline) {
            self.handle(Event::Tick)?;
        }
        Ok(())
    }

    /// Takes the event, and any that its effects answer with at once.
    fn handle(&mut self, event: Event) -> Result<(), Problem> {
        if matches!(event, Event::Input(Input::Focus(true))) {
            // The user may have been in an editor, or merged a branch.
            self.daemon.measure(None);
            self.occasion = None;
        }
        let left_at = match event {
            Event::Input(Input::Focus(is_here)) => {
                self.presence.focus(is_here, SystemTime::now().into())
            }
            _ => None,
        };
        self.ui.clock = SystemTime::now().into();
        let mut events = VecDeque::from([event]);
        events.extend(left_at.map(|time| Event::Returned(Since::Time(time))));
        while let Some(event) = events.pop_front().filter(|_| !self.has_quit) {
            let effects =
                update(&mut self.ui, &self.view, &self.viewers.screens(), event, Instant::now());
            if effects.contains(&Effect::Draw) {
                self.viewers.show(&self.view, &Geometry::of(&self.ui, &self.view));
            }
            for effect in effects {
                events.extend(self.carry_out(effect)?);
            }
        }
        Ok(())
    }

    fn carry_out(&mut self, effect: Effect) -> Result<Option<Event>, Problem> {
        let mut out = String::new();
        let mut answer = None;
        match effect {
            Effect::Draw => self.must_draw = true,
            Effect::Repaint => self.picture = Picture::default(),
            Effect::Quit => self.has_quit = true,
            Effect::Type(session, input) => {
                if matches!(input, Input::Key(_)) {
                    self.echo.key_sent(Instant::now());
                }
                answer = self.viewers.send(&self.view, session, input).err().map(Err);
            }
            Effect::Measure(workspace) => self.daemon.measure(workspace),
            Effect::Replay(_) => {}
            Effect::Clipboard(text) => paint::clipboard(&mut out, &text),
            Effect::Notify(text) => out = notification(self.notify, &text),
            Effect::Call(call) => answer = self.daemon.call(call, &self.view).map(Ok),
            Effect::LoadSnippets(project, wanted) => {
                let snippets = Snippets::load(self.client.home(), project.as_deref());
                answer = Some(Ok(Event::Snippets(snippets, wanted)));
            }
            Effect::Capture(session) => {
                let read = move |dir: PathBuf| {
                    Ok(Event::Captured(session, muster_terminal::read(&dir, None)?))
                };
                answer = self.begin_reading(session, read).err().map(Err);
            }
            Effect::Scrollback(session, opening) => {
                let read = move |dir: PathBuf| {
                    Ok(Event::Scrollback(session, Scrollback::read(&dir)?, opening))
                };
                answer = self.begin_reading(session, read).err().map(Err);
            }
        }
        self.host.write(out)?;
        Ok(answer.map(|answer| answer.unwrap_or_else(Event::from)))
    }

    /// Changed rows go straight to the screen, unless a whole frame is due anyway.
    fn pump(&mut self, session: SessionId) -> Result<(), Problem> {
        let Some((pumped, screen)) = self.viewers.pump(session) else { return Ok(()) };
        let mut out = String::new();
        if pumped.changed && !self.must_draw {
            let patch = (!pumped.whole).then(|| self.picture.patch(session, screen, &pumped.rows));
            match patch.flatten() {
                Some(patch) => out = patch,
                None => self.must_draw = true,
            }
        }
        // What a program sends to the user's terminal counts only while they are typing to it.
        let is_in_use = self.ui.typing_to(&self.view).is_some_and(|it| it.id == session);
        for event in pumped.events.iter().filter(|_| is_in_use) {
            match event {
                ViewerEvent::Bell => out.push('\x07'),
                ViewerEvent::Clipboard(text) => paint::clipboard(&mut out, text),
            }
        }
        Ok(self.host.write(out)?)
    }

    fn draw(&mut self) -> Result<(), Problem> {
        self.viewers.close_hidden();
        let screens = self.viewers.screens();
        let focused = self.ui.typing_to(&self.view).and_then(|session| screens.get(&session.id));
        self.host.set_mouse(match focused {
            _ if self.ui.pointer.is_released => MouseMode::Off,
            Some(screen) => screen.modes.mouse.max(MouseMode::Drags),
            None => MouseMode::Drags,
        })?;
        if std::mem::take(&mut self.must_draw) {
            faults::reach("tui.before_draw");
            let occasion = Occasion::of(&self.ui, &self.view);
            if let Some(new) = occasion.as_ref().filter(|_| occasion != self.occasion) {
                self.daemon.read_commits(new.root.clone());
            }
            self.occasion = occasion;
            let now = SystemTime::now().into();
            let picture = draw(&Scene {
                view: &self.view,
                screens: &screens,
                ui: &self.ui,
                now,
                zone: &self.zone,
            });
            self.host.write(picture.paint_over(&self.picture))?;
            self.picture = picture;
        }
        Ok(())
    }
}

/// The TUI may have been started in a session, or by a hook of git's.
fn git() -> Git {
    Git::new(Environment::current().without_identity())
}

/// OSC 9 reaches the desktop through the terminal, also over SSH. One that lacks it still rings.
fn notification(how: Notify, text: &str) -> String {
    match how {
        Notify::Desktop => {
            format!("\x1b]9;muster: {}\x1b\\\x07", muster_events::one_line(text, 200))
        }
        Notify::Bell => "\x07".to_owned(),
        Notify::Off => String::new(),
    }
}
