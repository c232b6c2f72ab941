//! Moves through history as keys and time ask, and hands all else to the live TUI's `update`.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use jiff::Zoned;
use muster_client::{Filter, History, Past, Query, ReplayStart, Since};
use muster_events::{Problem, PublicRecord, Seq, Timestamp, View};
use muster_terminal::input::{Input, Key};

use super::tapes::Tapes;
use super::{Control, Field, Timeline};
use crate::effect::Call;
use crate::geometry::{Geometry, inside};
use crate::keys::{Action, Scope};
use crate::overlay::{Overlay, Report, is_cancel};
use crate::query::edit_line;
use crate::state::{Entry, Tone};
use crate::{Effect, Event, Picture, Scene, Ui, draw, update};

/// In percent of real time.
const SPEEDS: [u32; 9] = [25, 50, 100, 200, 400, 800, 1600, 6000, 30_000];
const FRAME: Duration = Duration::from_millis(50);
/// Whoever is watching waits no longer than this for the next thing to happen.
const QUIET_MAX: Duration = Duration::from_secs(1);
const LEAP: Duration = Duration::from_secs(10);
const RECORDS_PER_FRAME: usize = 256;

pub struct Player<'a> {
    history: &'a dyn History,
    pub ui: Ui,
    view: View,
    tapes: Tapes,
    /// The real time, which ages count back from and which no moment lies beyond.
    pub today: Zoned,
    /// When playing last moved.
    moved_at: Instant,
    /// While playing, the records to come. `None` until they have been asked for.
    upcoming: Option<VecDeque<PublicRecord>>,
}

impl<'a> Player<'a> {
    pub fn open(
        history: &'a dyn History,
        mut ui: Ui,
        tapes: Tapes,
        start: &ReplayStart,
        (today, now): (Zoned, Instant),
    ) -> Result<Self, Problem> {
        ui.replay = Some(Timeline {
            speed: 100,
            workspace: start.workspace.clone(),
            ..Timeline::default()
        });
        ui.context.label = Some("replay".to_owned());
        ui.panes.hides_sidebar = true;
        let view = View::default();
        let mut player = Self { history, ui, view, tapes, today, moved_at: now, upcoming: None };
        match start.at {
            Some(point) => player.go(point)?,
            None => player.control(Control::Last, now)?,
        }
        player.follow_record();
        player.handle(Event::Tick, now);
        Ok(player)
    }

    /// Returns what is left for the user's terminal: `Repaint` and `Quit`.
    pub fn handle(&mut self, event: Event, now: Instant) -> Vec<Effect> {
        let (mut events, mut left) = (VecDeque::from([event]), Vec::new());
        while let Some(mut event) = events.pop_front() {
            let outcome = match &event {
                Event::Input(input) if self.timeline().typing.is_some() => {
                    let outcome = self.type_line(input, now);
                    event = Event::Tick;
                    outcome
                }
                Event::Input(Input::Key(Key::ESC)) if self.ui.overlays.is_empty() => {
                    self.ui.focus = Scope::Sidebar;
                    Ok(())
                }
                Event::Tick => self.play(now),
                _ => Ok(()),
            };
            events.extend(outcome.err().map(Event::from));
            for effect in update(&mut self.ui, &self.view, &self.tapes.screens(), event, now) {
                let control = match effect {
                    Effect::Replay(control) => control,
                    Effect::Call(Call::Ask(query)) => {
                        events.push_back(Event::Found(query.clone(), self.history.ask(query)));
                        continue;
                    }
                    Effect::Call(_) => Control::Refuse,
                    Effect::Repaint | Effect::Quit => {
                        left.push(effect);
                        continue;
                    }
                    _ => continue,
                };
                let outcome = self.control(control, now);
                events.push_back(outcome.map_or_else(Event::from, |()| Event::Tick));
            }
        }
        left
    }

    /// When a [`Event::Tick`] is due.
    pub fn deadline(&self) -> Option<Instant> {
        let frame = self.is_moving().then(|| self.moved_at + FRAME);
        self.ui.deadline().into_iter().chain(frame).min()
    }

    pub fn picture(&mut self) -> Picture {
        self.wind_tapes();
        let now = self.timeline().at;
        let (view, ui, zone) = (&self.view, &self.ui, self.today.time_zone());
        draw(&Scene { view, screens: &self.tapes.screens(), ui, now, zone })
    }

    fn control(&mut self, control: Control, now: Instant) -> Result<(), Problem> {
        let Timeline { at, speed, .. } = *self.timeline();
        let (seq, current) = (self.view.seq, self.timeline().record.as_ref().map(|it| it.seq));
        // Between two records, the first step back leads to the one that shows.
        let is_past_it = self.timeline().record.as_ref().is_some_and(|it| it.at < at);
        let back_from = current.unwrap_or_default() + Seq::from(is_past_it);
        match control {
            Control::Next => self.step(Way::After(seq), None, now)?,
            Control::Previous => self.step(Way::Before(back_from), None, now)?,
            Control::First => self.step(Way::After(0), None, now)?,
            Control::Last => self.step(Way::Before(Seq::MAX), None, now)?,
            Control::Record(seq) => {
                self.go(Since::Seq(seq))?;
                self.follow_record();
            }
            Control::Later => self.go(Since::Time(at.plus(LEAP)))?,
            Control::Earlier => self.go(Since::Time(Timestamp(at.0 - LEAP.as_millis() as i64)))?,
            Control::GoTo => self.timeline().typing = Some((Field::Point, String::new())),
            Control::FindNext | Control::FindPrevious if !self.timeline().wanted.is_empty() => {
                let is_next = control == Control::FindNext;
                let way = if is_next { Way::After(seq) } else { Way::Before(back_from) };
                let wanted = self.timeline().wanted.clone();
                self.step(way, Some(&wanted), now)?;
            }
            Control::Find | Control::FindNext | Control::FindPrevious => {
                self.timeline().typing = Some((Field::Type, String::new()));
            }
            Control::Play => {
                self.timeline().is_playing ^= true;
                (self.moved_at, self.upcoming) = (now, None);
            }
            Control::Faster => {
                self.timeline().speed = SPEEDS.into_iter().find(|it| *it > speed).unwrap_or(speed);
            }
            Control::Slower => {
                self.timeline().speed = SPEEDS.into_iter().rfind(|it| *it < speed).unwrap_or(speed);
            }
            Control::Filter => {
                let selected = self.ui.workspace(&self.view).map(|it| it.workspace.clone());
                if self.timeline().workspace.take().is_none() {
                    let problem = || Problem::new("No workspace is selected to filter by");
                    self.timeline().workspace = Some(selected.ok_or_else(problem)?);
                }
                self.show(self.history.view_at(Some(Since::Seq(seq)))?, at)?;
            }
            Control::Why => {
                let seq =
                    current.ok_or_else(|| Problem::new("There is no record here to explain"))?;
                let query = Query::Why { seq };
                let mut report = Report::awaiting(query.clone());
                report.found(&query, &self.history.ask(query.clone()));
                self.ui.overlays.push(Overlay::Report(report));
            }
            Control::Terminal if self.ui.focus == Scope::Sidebar => self.ui.focus = Scope::Terminal,
            Control::Terminal => self.ui.focus = Scope::Sidebar,
            Control::NextPane => {
                let Some(here) = self.ui.session(&self.view) else { return Ok(()) };
                let sessions = || self.view.sessions_of(&here.workspace);
                let next = sessions().find(|it| it.id > here.id).or_else(|| sessions().next());
                self.ui.show_session(next.unwrap_or(here));
            }
            Control::Refuse => {
                let help = self.ui.context.keymap.key_for(&Action::Help, Scope::Sidebar);
                let text =
                    format!("This is a replay, so nothing can be changed. {help} lists its keys.");
                self.ui.messages.say(Tone::Plain, text, now);
            }
        }
        Ok(())
    }

    fn type_line(&mut self, input: &Input, now: Instant) -> Result<(), Problem> {
        let Some((field, mut line)) = self.timeline().typing.take() else { return Ok(()) };
        match (input, field, line.trim()) {
            (Input::Key(key), ..) if is_cancel(*key) => {}
            (Input::Key(Key::ENTER), _, "") => {}
            (Input::Key(Key::ENTER), Field::Point, text) => {
                let point = Since::parse(text, &self.today).ok_or_else(|| {
                    Problem::new(format!("{text:?} is no point in time")).hint(
                        "Type a record's number, a time such as 03:00, or an age such as 10m.",
                    )
                })?;
                self.go(point)?;
                if matches!(point, Since::Seq(_)) {
                    self.follow_record();
                }
            }
            (Input::Key(Key::ENTER), Field::Type, text) => {
                let wanted =
                    if text.contains(['*', '?']) { text.into() } else { format!("*{text}*") };
                let seq = self.view.seq;
                // A replay opens at its end, where all that can be found lies behind.
                let is_ahead = self.find(Way::After(seq), Some(&wanted))?.is_some();
                let way = if is_ahead { Way::After(seq) } else { Way::Before(seq + 1) };
                self.step(way, Some(&wanted), now)?;
                self.timeline().wanted = wanted;
            }
            _ => {
                edit_line(&mut line, input);
                self.timeline().typing = Some((field, line));
            }
        }
        Ok(())
    }

    /// Stops at the nearest record that way, and goes to what it is about.
    fn step(&mut self, way: Way, kind: Option<&str>, now: Instant) -> Result<(), Problem> {
        self.timeline().is_playing = false;
        match self.find(way, kind)? {
            Some(record) => {
                self.go(Since::Seq(record.seq))?;
                self.follow_record();
            }
            None => {
                let side = match way {
                    Way::After(_) => "later ",
                    // A search has looked both ways.
                    Way::Before(seq) if seq > self.view.seq && kind.is_some() => "",
                    _ => "earlier ",
                };
                let kind = kind.map(|kind| format!(" of type {kind}")).unwrap_or_default();
                self.ui.messages.say(Tone::Brief, format!("There is no {side}record{kind}"), now);
            }
        }
        Ok(())
    }

    fn find(&mut self, way: Way, kind: Option<&str>) -> Result<Option<PublicRecord>, Problem> {
        let filter =
            Filter { types: kind.map(str::to_owned).into_iter().collect(), ..self.filter() };
        let mut found = match way {
            Way::After(seq) => self.history.after(seq, filter, 1),
            Way::Before(seq) => self.history.before(seq, filter, 1),
        }?;
        Ok(found.pop())
    }

    fn go(&mut self, point: Since) -> Result<(), Problem> {
        let past = self.history.view_at(Some(point))?;
        let at = match point {
            Since::Seq(_) => past.at,
            Since::Time(time) => time.min(self.today.timestamp().into()).max(past.at),
        };
        self.show(past, at)
    }

    fn show(&mut self, Past { mut view, head, .. }: Past, at: Timestamp) -> Result<(), Problem> {
        if self.timeline().head != head {
            let first = self.history.after(0, Filter::default(), 1)?;
            let last = self.history.before(head + 1, Filter::default(), 1)?;
            let time = |records: Vec<PublicRecord>| records.first().map_or(at, |it| it.at);
            (self.timeline().head, self.timeline().span) = (head, (time(first), time(last)));
        }
        self.timeline().record = self.find(Way::Before(view.seq + 1), None)?;
        // Before the first record there is no time to show but the beginning.
        self.timeline().at = if view.seq == 0 { self.timeline().span.0 } else { at };
        if let Some(only) = &self.timeline().workspace {
            view.overview.repositories.retain(|name, _| name == only.repository());
            view.workspaces.retain(|id, _| id == only);
            view.sessions.retain(|_, session| session.workspace == *only);
        }
        // Unfolding is a command, so what was folded then could not be looked at.
        view.overview.scratch_folded = false;
        view.overview.repositories.values_mut().for_each(|it| it.folded = false);
        self.ui.panes.follow(&self.view, &view);
        (self.view, self.upcoming) = (view, None);
        Ok(())
    }

    fn follow_record(&mut self) {
        let Some(record) = self.timeline().record.clone() else { return };
        if let Some(session) = record.session.and_then(|id| self.view.sessions.get(&id)) {
            self.ui.show_session(session);
        } else if let Some(workspace) = record.workspace {
            self.ui.sidebar.cursor = Some(Entry::Workspace(workspace));
        }
    }

    /// Moves on by the time that has passed. A failure pauses.
    fn play(&mut self, now: Instant) -> Result<(), Problem> {
        let elapsed = now.saturating_duration_since(std::mem::replace(&mut self.moved_at, now));
        if !self.is_moving() {
            return Ok(());
        }
        self.timeline().is_playing = false;
        let Timeline { at, speed, .. } = *self.timeline();
        let scaled = |real: Duration| real * speed / 100;
        let filter = self.filter();
        let mut upcoming = match self.upcoming.take() {
            Some(upcoming) => upcoming,
            None => self.history.after(self.view.seq, filter, RECORDS_PER_FRAME)?.into(),
        };
        self.wind_tapes();
        let next_record = upcoming.front().map(|record| record.at);
        let Some(next) = self.tapes.next_change(at).into_iter().chain(next_record).min() else {
            self.ui.messages.say(Tone::Brief, "That is the end", now);
            return Ok(());
        };
        let skipped = next.since(at).saturating_sub(scaled(QUIET_MAX));
        let mut to = at.plus(skipped + scaled(elapsed.min(QUIET_MAX)));
        let reached = upcoming.iter().take_while(|record| record.at <= to).count();
        let last = upcoming.drain(..reached).next_back();
        if let Some(last) = &last {
            if upcoming.is_empty() {
                to = last.at.max(at);
            }
            self.show(self.history.view_at(Some(Since::Seq(last.seq)))?, to)?;
        }
        self.upcoming = Some(upcoming).filter(|left| last.is_none() || !left.is_empty());
        (self.timeline().at, self.timeline().is_playing) = (to, true);
        Ok(())
    }

    /// Playing holds still under whatever is being read or typed.
    fn is_moving(&self) -> bool {
        let is_playing = |it: &Timeline| it.is_playing && it.typing.is_none();
        self.ui.replay.as_ref().is_some_and(is_playing) && self.ui.overlays.is_empty()
    }

    fn wind_tapes(&mut self) {
        let at = self.timeline().at;
        let panes = Geometry::of(&self.ui, &self.view).panes;
        let shown: Vec<_> = panes
            .iter()
            .filter_map(|it| Some((self.view.sessions.get(&it.session)?, inside(it.frame).height)))
            .collect();
        self.timeline().blanks = self.tapes.show(&shown, at);
    }

    fn filter(&mut self) -> Filter {
        let workspace = self.timeline().workspace.as_ref().map(ToString::to_string);
        Filter { workspace, ..Filter::default() }
    }

    fn timeline(&mut self) -> &mut Timeline {
        self.ui.replay.get_or_insert_default()
    }
}

#[derive(Clone, Copy)]
enum Way {
    After(Seq),
    Before(Seq),
}
