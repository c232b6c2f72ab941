//! The scripted agent's course of life: composer, turns and dialogs, the same for every persona.

use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

use super::directive::Directive;
use super::input::Input;
use super::options::Start;
use super::persona::{Failure, Meaning, Moment, Persona};
use super::screen::{Dialog, Entry, Scene, Screen};
use super::terminal::Terminal;
use super::witness;
use crate::story::{self, Job};

/// The composer shows for this long before it takes input.
const START_TIME: Duration = Duration::from_millis(100);
/// The spinner turns, and files are looked for, this often. Nothing ticks while idle.
const TICK: Duration = Duration::from_millis(50);
const SWALLOW_TIME: Duration = Duration::from_secs(1);

pub struct Chat {
    persona: Box<dyn Persona>,
    phase: Phase,
    first_prompt: Option<String>,
    draft: String,
    /// Transcript entries and escape sequences that the next frame carries.
    entries: Vec<Entry>,
    reports: String,
    jobs: u32,
    attributes_seen: bool,
    swallows_enter: bool,
    pasted_at: Option<Instant>,
    ambush: Option<String>,
    /// The demo's job that this turn plays.
    job: Option<&'static Job>,
}

enum Phase {
    Starting { since: Instant, start: Start },
    Idle,
    Working(Turn),
    Asking(Dialog),
    Exited(u8),
}

struct Turn {
    since: Instant,
    lasts: Option<Duration>,
    until: Option<PathBuf>,
    reported: bool,
}

impl Chat {
    pub fn new(persona: Box<dyn Persona>, start: Start, first_prompt: Option<String>) -> Self {
        Self {
            persona,
            phase: Phase::Starting { since: Instant::now(), start },
            first_prompt,
            draft: String::new(),
            entries: Vec::new(),
            reports: String::new(),
            jobs: 0,
            attributes_seen: false,
            swallows_enter: false,
            pasted_at: None,
            ambush: None,
            job: None,
        }
    }

    /// Returns the exit code.
    pub fn run(mut self, mut terminal: Terminal) -> io::Result<u8> {
        let model = self.persona.conversation().map(|it| it.model.as_str());
        let mut screen = Screen::new(self.persona.look(), model);
        terminal.write(screen.enter())?;
        self.announce(Moment::Launched)?;
        loop {
            let scene = Scene {
                draft: &self.draft,
                jobs: self.jobs,
                working: match &self.phase {
                    Phase::Working(turn) => Some(turn.since.elapsed()),
                    _ => None,
                },
                loading: match &self.phase {
                    Phase::Starting { since, start: Start::Until(_) } => Some(since.elapsed()),
                    Phase::Starting { since, .. } if screen.scrolls() => Some(since.elapsed()),
                    _ => None,
                },
                dialog: match &self.phase {
                    Phase::Asking(dialog) => Some(dialog),
                    _ => None,
                },
            };
            let frame = screen.frame(self.entries.drain(..), &scene, terminal.size());
            terminal.write(&(std::mem::take(&mut self.reports) + &frame))?;
            let ticks = match self.phase {
                Phase::Exited(0) => return terminal.write(screen.leave()).map(|()| 0),
                Phase::Exited(code) => return Ok(code),
                Phase::Starting { .. } | Phase::Working(_) => true,
                Phase::Idle => self.first_prompt.is_some(),
                Phase::Asking(_) => false,
            };
            for input in terminal.read(ticks.then_some(TICK))? {
                self.take(input)?;
            }
            self.tick()?;
        }
    }

    fn tick(&mut self) -> io::Result<()> {
        match &self.phase {
            Phase::Starting { since, .. } if since.elapsed() < START_TIME => Ok(()),
            Phase::Starting { start: Start::Until(file), .. } if !file.exists() => Ok(()),
            Phase::Starting { start: Start::Dialog, .. } => {
                self.enter(Phase::Asking(Dialog::Trust), Moment::TrustAsked)
            }
            Phase::Starting { .. } => self.enter(Phase::Idle, Moment::Ready),
            Phase::Idle => {
                self.first_prompt.take().map_or(Ok(()), |text| self.prompt(text.trim_end()))
            }
            Phase::Working(turn) => {
                let over = turn.lasts.is_some_and(|lasts| turn.since.elapsed() >= lasts)
                    || turn.until.as_ref().is_some_and(|file| file.exists());
                if over { self.answer("slow done") } else { Ok(()) }
            }
            Phase::Asking(_) | Phase::Exited(_) => Ok(()),
        }
    }

    fn take(&mut self, input: Input) -> io::Result<()> {
        let working = matches!(self.phase, Phase::Working(_));
        match (input, &self.phase) {
            (Input::Attributes, _) => self.attributes_seen = true,
            (Input::StateReportsWanted, _) if self.attributes_seen => {}
            (Input::StateReportsWanted, _) => self.announce(Moment::StateReportsWanted)?,
            (arrow @ (Input::Up | Input::Down), Phase::Asking(Dialog::Credit { .. })) => {
                let selected = usize::from(arrow == Input::Down);
                self.phase = Phase::Asking(Dialog::Credit { selected });
            }
            (Input::Key(key), Phase::Asking(dialog)) => self.choose(dialog.clone(), key)?,
            (Input::Paste(text), Phase::Starting { .. } | Phase::Asking(_)) => {
                self.record("lost", &text)?;
            }
            (_, Phase::Starting { .. } | Phase::Exited(_)) => {}
            (Input::Paste(text), _) => {
                self.draft += &self.persona.pasted(text);
                self.pasted_at = Some(Instant::now());
                if let Some(command) = self.ambush.take() {
                    self.ask(command)?;
                }
            }
            (Input::Key('\r'), _) => self.submit()?,
            (Input::Key('\x1b' | '\x03'), _) if working => self.interrupt()?,
            (Input::Key('\t'), _) if working => self.answer("slow done")?,
            (Input::Key('\x03' | '\x04'), _) if self.draft.is_empty() => self.command("exit")?,
            (Input::Key('\x03' | '\x15'), _) => self.draft.clear(),
            (Input::Key('\x7f' | '\x08'), _) => drop(self.draft.pop()),
            (Input::Key(key), _) if key == '\n' || !key.is_control() => self.draft.push(key),
            (Input::Key(_) | Input::Up | Input::Down, _) => {}
        }
        Ok(())
    }

    fn submit(&mut self) -> io::Result<()> {
        if self.swallows_enter && self.pasted_at.is_some_and(|at| at.elapsed() < SWALLOW_TIME) {
            return self.record("swallowed", "");
        }
        let meaning = self.persona.meaning(&self.draft);
        if meaning == Meaning::Nothing || self.draft.trim().is_empty() {
            return self.record("swallowed", "");
        }
        self.draft.clear();
        if matches!(self.phase, Phase::Working(_)) {
            self.record("cut_short", "")?;
            self.interrupt()?;
        }
        match meaning {
            Meaning::Prompt(text) => self.prompt(&text),
            Meaning::Command(name) => self.command(&name),
            Meaning::Shell(command) => {
                let output = self.shell(&command)?;
                self.entries.push(Entry::Note(output));
                Ok(())
            }
            Meaning::Nothing => Ok(()),
        }
    }

    fn command(&mut self, name: &str) -> io::Result<()> {
        self.record("command", name)?;
        self.entries.push(Entry::Note(format!("/{name}")));
        match name {
            "exit" | "quit" => self.enter(Phase::Exited(0), Moment::Quit),
            "clear" => self.enter(Phase::Idle, Moment::Cleared),
            _ => Ok(()),
        }
    }

    fn prompt(&mut self, text: &str) -> io::Result<()> {
        self.job = story::job_for(text);
        let directive = Directive::of(self.job.map_or(text, |job| job.directive));
        self.record("prompt", text)?;
        self.entries.push(Entry::Prompt(text.to_owned()));
        for &(step, result) in self.job.iter().flat_map(|job| job.steps) {
            self.entries.push(Entry::Step(step, result));
        }
        self.announce(Moment::Prompted { text, instant: directive.is_instant() })?;
        let turn = Turn { since: Instant::now(), lasts: None, until: None, reported: true };
        match directive {
            Directive::Echo => {
                return self.answer(&format!("echo: {}", text.lines().next().unwrap_or_default()));
            }
            Directive::Slow(lasts) => {
                self.phase = Phase::Working(Turn { lasts: Some(lasts), ..turn })
            }
            Directive::Until(file) => {
                self.phase = Phase::Working(Turn { until: Some(file), ..turn })
            }
            Directive::Drop => self.phase = Phase::Working(Turn { reported: false, ..turn }),
            Directive::Run(command) => self.ask(command)?,
            Directive::Limit(lasts) => self.fail(Failure::Limit { lasts })?,
            Directive::Credit => self.fail(Failure::Credit)?,
            Directive::Fail => self.fail(Failure::Server)?,
            Directive::Chooser => {
                self.fail(Failure::Credit)?;
                self.phase = Phase::Asking(Dialog::Credit { selected: 0 });
            }
            Directive::Crash(code) => {
                self.entries.push(Entry::Error("The scripted agent has crashed.".to_owned()));
                self.phase = Phase::Exited(code);
            }
            Directive::Menu => {
                self.answer("One more thing.")?;
                self.phase = Phase::Asking(Dialog::Menu);
            }
            Directive::Jobs(jobs) => {
                self.jobs = jobs;
                self.answer("Done.")?;
            }
            Directive::Swallow => {
                self.swallows_enter = true;
                self.answer("Done.")?;
            }
            Directive::Ambush(command) => {
                self.ambush = Some(command);
                self.answer("Done.")?;
            }
        }
        Ok(())
    }

    fn ask(&mut self, command: String) -> io::Result<()> {
        self.announce(Moment::PermissionAsked { command: &command })?;
        self.phase = Phase::Asking(Dialog::Permission(command));
        Ok(())
    }

    /// Enter picks whatever is selected, which at first is the option that approves.
    fn choose(&mut self, dialog: Dialog, key: char) -> io::Result<()> {
        let option = match key {
            '\r' => dialog.selected(),
            '1' | 'y' => 0,
            '2' | 'n' | '\x1b' => 1,
            _ => return Ok(()),
        };
        let approved = option == 0;
        self.record(if approved { "approved" } else { "denied" }, dialog.options()[option])?;
        self.entries.push(Entry::Note(dialog.options()[option].to_owned()));
        self.phase = Phase::Idle;
        match dialog {
            Dialog::Trust if approved => self.announce(Moment::Ready)?,
            Dialog::Trust => self.phase = Phase::Exited(1),
            Dialog::Permission(command) if approved => {
                let output = self.shell(&command)?;
                self.announce(Moment::Granted { command: &command })?;
                self.answer(&format!("tool said: {output}"))?;
            }
            Dialog::Permission(_) => self.interrupt()?,
            Dialog::Credit { .. } | Dialog::Menu => {}
        }
        Ok(())
    }

    fn shell(&self, command: &str) -> io::Result<String> {
        self.record("ran", command)?;
        let output = Command::new("/bin/sh").args(["-c", command]).stdin(Stdio::null()).output()?;
        Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().to_owned())
    }

    fn answer(&mut self, reply: &str) -> io::Result<()> {
        let reply = self.job.take().map_or(reply, |job| job.answer);
        let reported = !matches!(self.phase, Phase::Working(Turn { reported: false, .. }));
        self.entries.push(Entry::Reply(reply.to_owned()));
        self.enter(Phase::Idle, Moment::Answered { reply, jobs: self.jobs, reported })
    }

    fn fail(&mut self, failure: Failure) -> io::Result<()> {
        let message = self.persona.describe(failure);
        self.entries.push(Entry::Error(message.clone()));
        self.enter(Phase::Idle, Moment::Failed { failure, message: &message })
    }

    fn interrupt(&mut self) -> io::Result<()> {
        self.entries.push(Entry::Note("Interrupted".to_owned()));
        self.enter(Phase::Idle, Moment::Interrupted)
    }

    fn enter(&mut self, phase: Phase, moment: Moment) -> io::Result<()> {
        self.phase = phase;
        self.announce(moment)
    }

    fn announce(&mut self, moment: Moment) -> io::Result<()> {
        self.reports += &self.persona.announce(moment)?;
        Ok(())
    }

    fn record(&self, event: &str, text: &str) -> io::Result<()> {
        witness::record(self.persona.as_ref(), event, json!({"text": text}))
    }
}
