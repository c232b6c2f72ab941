//! `inbox` and `sync`: the issues and pull requests that muster follows.

use std::time::{Duration, SystemTime};

use clap::{Args, Subcommand};
use muster_client::task::{CheckState, ReviewDecision, Synced, Task, TaskView, WriteAction};
use muster_client::{Command, Problem, TaskId, Timestamp, View};
use muster_events::limits::{POST_CHARS_MAX, SNOOZE};
use muster_events::{age, one_line};

use crate::context::Context;
use crate::input;
use crate::output::{self, Cell, Tone, cell, toned};

const TITLE_CHARS_MAX: usize = 60;

/// List your pull requests, review requests and issues from GitHub
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Examples:\n  muster inbox\n  muster inbox show acme/api#12\n  \
        muster inbox reply acme/api#12 --text \"Fixed, thanks\"\n  \
        muster inbox --json | jq -r '.[] | select(.ci == \"failing\") | .task'\n\n\
        A TASK is owner/repo#12 or a URL. repo#12 or 12 will do where only one row fits."
)]
pub struct Inbox {
    /// Show snoozed and closed tasks too (JSON always has them)
    #[arg(long, short)]
    all: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Print a task with its checks and comments
    Show { task: String },
    /// Mark a task's comments as read
    Read { task: String },
    /// Hide a task for a while
    Snooze {
        task: String,
        /// How long, such as 30m or 48h [default: 4h]
        #[arg(long = "for", value_name = "DURATION", value_parser = input::timeout)]
        duration: Option<Duration>,
    },
    /// Bring a snoozed task back
    Wake { task: String },
    /// Comment on a task
    Reply {
        task: String,
        /// The comment, in Markdown [default: standard input]
        #[arg(long, allow_hyphen_values = true)]
        text: Option<String>,
        /// Reply in this thread of a review, as `show` names it
        #[arg(long)]
        thread: Option<String>,
    },
    /// Set labels or take them off
    #[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
    Label {
        task: String,
        /// A label to set; may be repeated
        #[arg(long, value_name = "LABEL", group = "change")]
        add: Vec<String>,
        /// A label to take off; may be repeated
        #[arg(long, value_name = "LABEL", group = "change")]
        remove: Vec<String>,
    },
    /// Stop following a task that was synced by name
    Unwatch { task: String },
}

/// Read GitHub now, rather than at the next poll
#[derive(Args)]
#[command(
    after_help = "Examples:\n  muster sync\n  muster sync https://github.com/acme/api/issues/7"
)]
pub struct Sync {
    /// Read only these. One that is not in the inbox is followed from then on
    #[arg(value_name = "TASK")]
    tasks: Vec<String>,
}

impl Sync {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let view = context.client.view()?;
        let ids = self.tasks.iter().map(|name| id_of(&view, name));
        let synced = sync(context, ids.collect::<Result<_, _>>()?)?;
        let view = context.client.view()?;
        let is_meant = |row: &&TaskView| self.tasks.is_empty() || synced.tasks.contains(&row.task);
        let rows: Vec<_> = view.tasks.values().filter(is_meant).collect();
        let stale = rows.iter().filter(|row| row.stale).count();
        let counts =
            serde_json::json!({"tasks": rows.len(), "stale": stale, "warnings": synced.warnings});
        context.print(&counts, || match stale {
            0 => format!("{} up to date.", output::count(rows.len(), "task")),
            _ => format!(
                "{}, of which GitHub failed to show {stale}.",
                output::count(rows.len(), "task")
            ),
        })
    }
}

fn sync(context: &Context, tasks: Vec<TaskId>) -> Result<Synced, Problem> {
    let synced = context.client.sync(tasks, |count| {
        output::progress(&format!("Reading GitHub… {}", output::count(count as usize, "task")));
    });
    output::progress("");
    synced.inspect(|synced| synced.warnings.iter().for_each(output::warning))
}

fn id_of(view: &View, name: &str) -> Result<TaskId, Problem> {
    view.find_task(name)
        .map(|row| row.task.clone())
        .or_else(|problem| name.parse().map_err(|_| problem))
}

/// The row as GitHub has it now, whether or not it was in the inbox.
pub fn fresh_row(context: &Context, name: &str) -> Result<TaskView, Problem> {
    let synced = sync(context, vec![id_of(&context.client.view()?, name)?])?;
    let id = synced.tasks.first().map_or(name.to_owned(), TaskId::to_string);
    context.client.view()?.find_task(&id).cloned()
}

/// GitHub is asked only for a task that is not in the inbox.
pub fn row(context: &Context, name: &str) -> Result<TaskView, Problem> {
    context.client.view()?.find_task(name).cloned().or_else(|_| fresh_row(context, name))
}

impl Inbox {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let Some(action) = self.action else { return list(context, self.all) };
        let (Action::Show { task }
        | Action::Read { task }
        | Action::Snooze { task, .. }
        | Action::Wake { task }
        | Action::Reply { task, .. }
        | Action::Label { task, .. }
        | Action::Unwatch { task }) = &action;
        let shown = row(context, task)?;
        let (task, client) = (shown.task.clone(), &context.client);
        let now = Timestamp::from(SystemTime::now());
        let done = match action {
            Action::Show { .. } => {
                let whole = client.task(&task)?;
                return context.print(&whole, || page(&shown, &whole, now));
            }
            Action::Read { .. } => {
                client.command(Command::MarkRead { task, posts: Vec::new() })?;
                "is read".to_owned()
            }
            Action::Snooze { duration, .. } => {
                let duration = duration.unwrap_or(SNOOZE);
                client.command(Command::Snooze { task, until: Some(now.plus(duration)) })?;
                format!("is snoozed for {}", age(duration))
            }
            Action::Wake { .. } => {
                client.command(Command::Snooze { task, until: None })?;
                "is back in the inbox".to_owned()
            }
            Action::Unwatch { .. } => {
                client.command(Command::Watch { task, watched: false })?;
                "stays only while a search finds it".to_owned()
            }
            Action::Reply { text, thread, .. } => {
                let read = || input::text_from(None, "comment", 4 * POST_CHARS_MAX, "Shorten it.");
                let text = text.map_or_else(read, Ok)?.into();
                write(context, &task, WriteAction::Comment { text, thread })?;
                "has your comment".to_owned()
            }
            Action::Label { add, remove, .. } => {
                write(context, &task, WriteAction::Label { add, remove })?;
                "has its labels changed".to_owned()
            }
        };
        let after = row(context, &shown.task.to_string())?;
        context.print(&after, || format!("{} {done}.", after.task))
    }
}

pub fn write(context: &Context, task: &TaskId, action: WriteAction) -> Result<(), Problem> {
    output::patiently("Waiting for GitHub…", || context.client.write(task, action)).map(drop)
}

fn list(context: &Context, all: bool) -> Result<(), Problem> {
    let mut view = context.client.view()?;
    let mut troubles: Vec<_> =
        view.overview.hosts.values().filter_map(|it| it.problem.clone()).collect();
    // Before the first sweep has ended, an empty inbox would be a lie.
    if !view.has_read_github() {
        troubles = Vec::from_iter(sync(context, Vec::new()).err());
        view = context.client.view()?;
    }
    for trouble in &troubles {
        output::warning(&format!("{trouble}. {}", trouble.hint.as_deref().unwrap_or_default()));
    }
    let now = Timestamp::from(SystemTime::now());
    let mut rows = view.inbox();
    if context.json {
        return output::json(&rows);
    }
    rows.retain(|row| all || row.is_due(now));
    match (rows.len(), view.tasks.len()) {
        (0, 0) if !troubles.is_empty() => Ok(()),
        (0, 0) => output::line(
            "Nothing on GitHub waits for you. To follow whole repositories, set github.repositories.",
        ),
        (0, _) => output::line("Every task is snoozed or closed. `muster inbox --all` shows them."),
        _ => output::table(
            ["TASK", "KIND", "TITLE", "CI", "REVIEW", "AGE", "NOTE"],
            rows.into_iter().map(|row| cells(row, now)).collect(),
        ),
    }
}

fn cells(row: &TaskView, now: Timestamp) -> [Cell; 7] {
    let ci = match row.ci {
        None => toned("-", Tone::Faint),
        Some(state @ CheckState::Passing) => toned(state.name(), Tone::Good),
        Some(state @ CheckState::Failing) => toned(state.name(), Tone::Bad),
        Some(state) => toned(state.name(), Tone::Busy),
    };
    let tone = match row.review {
        _ if row.review_requested => Tone::NeedsYou,
        Some(ReviewDecision::Approved) => Tone::Good,
        Some(ReviewDecision::ChangesRequested) => Tone::Bad,
        _ => Tone::Faint,
    };
    let unread = (row.unread > 0).then(|| format!("{} unread", row.unread));
    let notes: Vec<_> =
        unread.into_iter().chain(row.remarks(now).into_iter().map(str::to_owned)).collect();
    [
        cell(&row.task),
        cell(row.kind.name()),
        cell(one_line(&row.title, TITLE_CHARS_MAX)),
        ci,
        toned(row.review_word().unwrap_or("-"), tone),
        cell(age(now.since(row.active_at))),
        toned(notes.join(" · "), if row.conflict == Some(true) { Tone::Bad } else { Tone::Plain }),
    ]
}

fn page(row: &TaskView, task: &Task, now: Timestamp) -> String {
    let mut lines = vec![format!("{}  {}", row.task, row.title), row.url.clone()];
    let state = row.is_open().then_some("open");
    lines.push(
        state
            .into_iter()
            .chain(row.review_word())
            .chain(row.remarks(now))
            .collect::<Vec<_>>()
            .join(" · "),
    );
    lines.extend(task.facts().into_iter().map(|(name, value)| format!("{name}: {value}")));
    for check in task.current_checks().iter().flat_map(|checks| &checks.checks) {
        let url = check.url.as_deref().unwrap_or_default();
        lines.push(format!(
            "  {:<8} {}  {url}",
            check.state.name(),
            one_line(&check.name, usize::MAX)
        ));
    }
    for post in &task.posts {
        let unread = if task.unread.contains(&post.node) { " · unread" } else { "" };
        let thread =
            post.thread.as_ref().map(|it| format!(" · thread {}", it.node)).unwrap_or_default();
        lines.push(format!(
            "\n{} · {} ago{unread}{thread}",
            post.heading(),
            age(now.since(post.created_at))
        ));
        // Indented, so that nobody's text can pass for a heading.
        lines.extend(post.words().lines().map(|line| format!("    {line}")));
    }
    lines.join("\n")
}
