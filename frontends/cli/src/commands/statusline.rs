//! `statusline`: the fleet in Claude Code's status line, or in one line of any other bar.
//!
//! It runs many times a minute. So it only asks a running daemon for what that already knows,
//! waits briefly even for that, and succeeds whatever happens.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::Args;
use muster_client::{AgentState, Home, Problem, View, WorkspaceState, WorkspaceView};
use muster_events::limits::{FRAME_BYTES_MAX, STATUSLINE_CHILDREN_MAX, STATUSLINE_WAIT};
use muster_events::one_line;
use muster_events::task::{CheckState, TaskKind, TaskState, TaskView};
use muster_home::files::real;
use muster_home::{Config, Environment};
use muster_transcripts::{Library, Window};
use serde_json::{Value, json};

use crate::context::Context;
use crate::output::{self, Tone};

const WORD_CHARS_MAX: usize = 60;
const WARNING_PERCENT: f64 = 80.0;

/// Print a status line for Claude Code, or one line for tmux and other bars
#[derive(Args)]
#[command(
    after_help = r#"For Claude Code, which also gives `muster limits` its figures, in settings.json:
  "statusLine": {"type": "command", "command": "muster statusline"}

For tmux:
  set -g status-right '#(muster statusline --tmux)'"#
)]
pub struct Statusline {
    /// One plain line: how many agents need you, are limited, work and rest
    #[arg(long, visible_alias = "one-line")]
    bar: bool,
    /// The same, in tmux's colours
    #[arg(long)]
    tmux: bool,
}

type Row = Vec<(String, Tone)>;

impl Statusline {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        if self.bar || self.tmux {
            return self.bar(context, &context.client.peek(STATUSLINE_WAIT).unwrap_or_default());
        }
        let mut input = Vec::new();
        if !io::stdin().is_terminal() {
            let _ = io::stdin().take(FRAME_BYTES_MAX as u64).read_to_end(&mut input);
        }
        let told: Value = serde_json::from_slice(&input).unwrap_or_default();
        let windows = Window::of_statusline(&input, SystemTime::now().into());
        save(context.client.home(), &told, &windows);

        let view = context.client.peek(STATUSLINE_WAIT).unwrap_or_default();
        let named = told["workspace"]["current_dir"].as_str().or(told["cwd"].as_str());
        let folder = named.map(PathBuf::from).or(std::env::current_dir().ok()).unwrap_or_default();
        let folder = real(folder);
        let session = context.client.own_session().and_then(|id| view.sessions.get(&id));
        let own = session.and_then(|session| view.workspaces.get(&session.workspace));
        let own = own.or_else(|| view.workspace_around(&folder));
        let is_child = |it: &&WorkspaceView| {
            it.state != WorkspaceState::Archived
                && own.is_some_and(|own| it.parent.as_ref() == Some(&own.workspace))
        };
        let children: Vec<_> = view.workspaces.values().filter(is_child).collect();
        if context.json {
            let value = |it: &WorkspaceView| json!({"workspace": it.workspace, "token": it.token, "task": view.task_of(&it.workspace)});
            let children: Vec<_> = children.into_iter().map(value).collect();
            return output::json(
                &json!({"own": own.map(value), "children": children, "limits": windows}),
            );
        }

        let plain = || {
            vec![(folder.file_name().unwrap_or_default().to_string_lossy().into(), Tone::Heading)]
        };
        let mut first =
            own.map_or_else(plain, |own| row(&view, own, own.workspace.name(), Tone::Heading));
        first.extend(
            told["model"]["display_name"].as_str().map(|name| (name.to_owned(), Tone::Faint)),
        );
        let context_used = told["context_window"]["used_percentage"].as_f64();
        let gauges = windows.iter().filter_map(|it| Some((it.length()?, it.used_percent)));
        for (name, used) in
            context_used.map(|used| ("ctx".to_owned(), used)).into_iter().chain(gauges)
        {
            let tone = if used < WARNING_PERCENT { Tone::Faint } else { Tone::NeedsYou };
            first.push((format!("{name} {used:.0}%"), tone));
        }
        let mut rows = vec![first];
        for child in children.iter().take(STATUSLINE_CHILDREN_MAX) {
            rows.push(row(&view, child, &format!("└ {}", child.workspace), Tone::Plain));
        }
        if let more @ 1.. = children.len().saturating_sub(STATUSLINE_CHILDREN_MAX) {
            rows.push(vec![(format!("└ {more} more"), Tone::Faint)]);
        }
        rows.iter().try_for_each(|row| {
            let words = row.iter().map(|(text, tone)| tone.colour(&one_line(text, WORD_CHARS_MAX)));
            output::write(&words.collect::<Vec<_>>().join("  "))
        })
    }

    fn bar(&self, context: &Context, view: &View) -> Result<(), Problem> {
        let agents = view.sessions.values().filter(|session| session.agent.is_some());
        let own = agents.map(|it| if it.needs_you { AgentState::Waiting } else { it.state });
        let states: Vec<_> = own.chain(view.outside.values().map(|it| it.state)).collect();
        let counts = [
            ("needs_you", "!", "yellow,bold", &[AgentState::Waiting][..]),
            ("limited", "⏳", "magenta", &[AgentState::Limited]),
            ("working", "●", "cyan", &[AgentState::Working, AgentState::Starting]),
            ("idle", "✓", "green", &[AgentState::Idle]),
        ]
        .map(|(key, glyph, colour, wanted)| {
            (key, glyph, colour, states.iter().filter(|state| wanted.contains(state)).count())
        });
        let value: Value = counts.iter().map(|(key, _, _, count)| (*key, *count)).collect();
        context.print(&value, || {
            let words = counts.iter().filter(|it| it.3 > 0).map(|(_, glyph, colour, count)| {
                match self.tmux {
                    true => format!("#[fg={colour}]{glyph} {count}#[default]"),
                    false => format!("{glyph} {count}"),
                }
            });
            words.collect::<Vec<_>>().join(" ")
        })
    }
}

/// Keeps the limits for the account whose folder holds the transcript.
fn save(home: &Home, told: &Value, windows: &[Window]) {
    if !windows.is_empty() {
        let config = Config::load(home).map(|loaded| loaded.config).unwrap_or_default();
        let transcript = Path::new(told["transcript_path"].as_str().unwrap_or_default());
        let library = Library::new(home, &config, &Environment::current());
        let _ = library.claude_root(transcript).map(|root| library.save_limits(root, windows));
    }
}

fn row(view: &View, workspace: &WorkspaceView, name: &str, tone: Tone) -> Row {
    let mut row = vec![(name.to_owned(), tone)];
    row.extend(workspace.token.clone().map(|token| (token, Tone::Busy)));
    row.extend(view.task_of(&workspace.workspace).map(pill));
    row.extend(
        (workspace.state == WorkspaceState::Parked).then(|| ("parked".to_owned(), Tone::Faint)),
    );
    row
}

fn pill(task: &TaskView) -> (String, Tone) {
    let (word, tone) = match task.state {
        TaskState::Open if task.conflict == Some(true) => ("conflicts", Tone::Bad),
        TaskState::Open if task.ci == Some(CheckState::Failing) => ("failing", Tone::Bad),
        TaskState::Open if task.draft => ("draft", Tone::Faint),
        TaskState::Open => ("open", Tone::Good),
        other => (other.name(), Tone::Faint),
    };
    let kind = if task.kind == TaskKind::Issue { "issue" } else { "PR" };
    (format!("{kind} #{} {word}", task.task.number), tone)
}
