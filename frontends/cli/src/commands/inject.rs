//! `inject`: play a script of events and commands, which can also wait for and expect records.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use jiff::tz::TimeZone;
use muster_client::{Filter, Problem, ProblemKind, PublicRecord, Seq, Since, Watch};
use muster_events::limits::SCRIPT_BYTES_MAX;
use muster_events::script::{Line, Pattern, Rehearsed, Step};
use serde_json::{Map, Value, json};

use crate::context::{self, Context};
use crate::{input, output};

/// Play a script of events and commands; with waits and expectations it is a test
#[derive(Args)]
#[command(
    after_help = r#"A script is JSON Lines, or a YAML list of the same objects. It is checked whole before it starts.

  {"type": "session.limit_hit", "session": "s3", "data": {}}          An observation
  {"type": "prompt.send", "session": "fix-login", "text": "hello"}    A command
  {"wait": {"type": "prompt.answered"}, "timeout_seconds": 60}        Until such a record comes
  {"expect": {"type": "prompt.failed"}, "count": 0}                   Of the records so far

Examples:
  muster inject drill.yaml --dry-run
  echo '{"type": "session.limit_hit", "session": "s3"}' | muster inject -"#
)]
pub struct Inject {
    /// The script [default: standard input]
    file: Option<PathBuf>,
    /// Print what it would append, policies included, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Inject {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let file = self.file.as_deref().filter(|file| *file != Path::new("-"));
        let name = file.unwrap_or(Path::new("stdin"));
        let text = input::text_from(file, "script", SCRIPT_BYTES_MAX, "Split it into several.")?;
        let mut lines = muster_home::script_lines(name, &text)?;
        if lines.is_empty() {
            return Err(Problem::new(format!("{} has no steps", name.display()))
                .hint("`muster inject --help` shows each kind of step."));
        }
        lines.iter_mut().try_for_each(|line| anchor_folders(context, &mut line.step))?;
        let rehearsed = context.client.rehearse(lines.clone()).map_err(|problem| {
            problem.context(format!("{} is refused, and nothing was appended", name.display()))
        })?;
        if self.dry_run {
            return print_rehearsal(context, &lines, &rehearsed);
        }

        let watch = context.client.watch()?;
        let start = watch.view().seq;
        let mut player = Player {
            context,
            watch,
            records: Vec::new(),
            read: start,
            awaited: 0,
            zone: TimeZone::system(),
        };
        for line in &lines {
            let stopped = format!(
                "{} stopped at line {}; the steps before it were played",
                name.display(),
                line.number
            );
            player.play(line).map_err(|problem| problem.context(stopped))?;
        }
        let value = json!({"steps": lines.len(), "records": player.records});
        context.print(&value, || format!("Played {}.", output::count(lines.len(), "step")))
    }
}

/// The daemon takes only absolute folders.
fn anchor_folders(context: &Context, step: &mut Value) -> Result<(), Problem> {
    if step.get("type").is_some() {
        for place in ["/folder", "/place/folder", "/data/folder", "/data/place/folder"] {
            if let Some(Value::String(folder)) = step.pointer_mut(place) {
                let anchored =
                    context::folder(context.client.home(), Some(PathBuf::from(&folder)))?;
                *folder = anchored.to_string_lossy().into_owned();
            }
        }
    }
    Ok(())
}

fn print_rehearsal(
    context: &Context,
    lines: &[Line],
    rehearsed: &[Rehearsed],
) -> Result<(), Problem> {
    if context.json {
        return output::json(&rehearsed);
    }
    for (line, Rehearsed { records, .. }) in lines.iter().zip(rehearsed) {
        output::line(&format!("line {}: {}", line.number, line.step))?;
        for record in records {
            let (origin, kind) = (record.origin, &record.kind);
            output::line(&format!(
                "  {origin:<6} {kind:<23} {} {}",
                record.subject(),
                record.details()
            ))?;
        }
    }
    output::line("Nothing was appended. The system records are imagined; agents may do otherwise.")
}

struct Player<'a> {
    context: &'a Context,
    watch: Watch,
    /// Every record since the script began, up to number `read`.
    records: Vec<PublicRecord>,
    read: Seq,
    /// How many of them earlier waits have passed over.
    awaited: usize,
    zone: TimeZone,
}

impl Player<'_> {
    fn play(&mut self, line: &Line) -> Result<(), Problem> {
        match Step::parse(&line.step)? {
            Step::Act(step) => self.act(step),
            Step::Wait { pattern, timeout } => {
                self.wait(&pattern, timeout).map_err(|p| p.because(&line.step))
            }
            Step::Expect { pattern, count } => {
                self.expect(&pattern, count).map_err(|p| p.because(&line.step))
            }
        }
    }

    /// Returns once what the step started or stopped has, as the rehearsal took it to.
    fn act(&mut self, step: Map<String, Value>) -> Result<(), Problem> {
        let client = &self.context.client;
        let starts = ["workspace.new", "session.spawn", "session.restart"]
            .iter()
            .any(|kind| step["type"] == *kind);
        let answer = client.inject(step)?;
        if starts {
            client.started(&answer)?;
        }
        self.watch.until(None, |view| {
            let mut sessions = answer.workspace.iter().flat_map(|id| view.sessions_of(id));
            Ok((Some(view.seq) >= answer.seq && !sessions.any(|session| session.stopping))
                .then_some(()))
        })?;
        self.catch_up()
    }

    fn wait(&mut self, pattern: &Pattern, timeout: Duration) -> Result<(), Problem> {
        let deadline = input::deadline(Some(timeout));
        loop {
            self.catch_up()?;
            if let Some(index) =
                self.records[self.awaited..].iter().position(|record| pattern.matches(record))
            {
                self.awaited += index + 1;
                return Ok(());
            }
            let read = self.read;
            if self.watch.until(deadline, |view| Ok((view.seq > read).then_some(())))?.is_none() {
                return Err(Problem::new(format!(
                    "no such record came within {} s",
                    timeout.as_secs_f64()
                ))
                .of_kind(ProblemKind::TimedOut)
                .hint(
                    "Give the step a longer `timeout_seconds`, or see what came with `muster log`.",
                ));
            }
        }
    }

    fn expect(&mut self, pattern: &Pattern, count: Option<usize>) -> Result<(), Problem> {
        self.catch_up()?;
        let found = self.records.iter().filter(|record| pattern.matches(record)).count();
        if count.map_or(found > 0, |count| count == found) {
            return Ok(());
        }
        let wanted = count.map_or("at least 1".to_owned(), |count| count.to_string());
        Err(Problem::new(format!("expected {wanted} of these records, and found {found}"))
            .hint("For a record that may still be on its way, use `wait`."))
    }

    fn catch_up(&mut self) -> Result<(), Problem> {
        for record in self.context.client.records(Since::Seq(self.read), Filter::default(), false) {
            let record = record?;
            if !self.context.json {
                output::line(&output::record_line(&record, &self.zone))?;
            }
            self.read = record.seq;
            self.records.push(record);
        }
        Ok(())
    }
}
