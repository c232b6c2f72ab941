//! `work` and `join`: set an agent to work on an issue or a pull request.

use std::path::PathBuf;

use clap::Args;
use muster_client::work::{self, BriefKind, Routing};
use muster_client::{
    Command, History, Line, Problem, PromptId, PublicRecord, SessionId, View, WorkspaceId,
};
use muster_events::{Event, Program, TaskId};
use serde::Serialize;
use serde_json::json;

use crate::context::{self, Context};
use crate::output;

/// Brief an agent on an issue or a pull request, in that task's own worktree
#[derive(Args)]
#[command(after_help = "\
The brief is the first that applies: the comments given with --comment, a conflict, failing CI, a
review asked of you, unread feedback, an open issue, or else carrying on with the pull request. An
agent that already runs on the task gets it. Otherwise one is started, on the tier that the task's
model: label names.

Examples:
  muster work acme/api#12
  muster work acme/api#12 --dry-run            The brief, agent and tier, and why
  muster work https://github.com/acme/api/pull/31 --agent codex --tier L
  muster work acme/api#31 --no-agent           Only check it out")]
pub struct Work {
    /// owner/repo#12, a URL or a workspace [default: the workspace that this folder is in]
    #[arg(value_name = "TASK")]
    target: Option<String>,
    /// Show what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// The agent, as `muster agent` lists them [default: the running one, or setup.default_agent]
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// The account to run on [default: the running agent's, or the one whose root holds the clone]
    #[arg(long, value_name = "PROFILE")]
    profile: Option<String>,
    /// The model tier of a new agent, whatever the task declares
    #[arg(long, value_name = "TIER")]
    tier: Option<String>,
    /// Which of several running agents gets the brief
    #[arg(long, value_name = "SESSION")]
    session: Option<SessionId>,
    /// Address exactly this comment; may be repeated
    #[arg(long, value_name = "NODE")]
    comment: Vec<String>,
    /// Add this to the brief
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    /// A folder in your clone [default: this one, a listed repository, or else a new clone]
    #[arg(long, value_name = "PATH")]
    repo: Option<PathBuf>,
    /// Only make the worktree
    #[arg(long, conflicts_with_all = ["agent", "profile", "tier", "session", "comment", "note"])]
    no_agent: bool,
    /// Repeating a key does nothing twice, and gives the first answer
    #[arg(long, value_name = "KEY")]
    id: Option<String>,
}

/// Make one row of an issue and the pull request that closes it
#[derive(Args)]
#[command(after_help = "\
Your own pull requests join their issues by themselves. This is for someone else's.

Example:
  muster join acme/api#12")]
pub struct Join {
    /// Either of the two: owner/repo#12, a URL or a workspace [default: this folder's workspace]
    #[arg(value_name = "TASK")]
    target: Option<String>,
}

/// What the records of one command say that it did.
#[derive(Default, Serialize)]
struct Plan {
    dry_run: bool,
    task: Option<TaskId>,
    workspace: Option<WorkspaceId>,
    path: Option<PathBuf>,
    branch: Option<String>,
    session: Option<SessionId>,
    /// The session is new.
    spawned: bool,
    prompt: Option<PromptId>,
    agent: Option<String>,
    profile: Option<String>,
    tier: Option<String>,
    /// Why that tier.
    reason: Option<String>,
    warnings: Vec<String>,
    rule: Option<BriefKind>,
    brief: Option<String>,
}

impl Work {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let (task, workspace) = target(context, self.target.as_deref(), latest)?;
        let folder = Some(context::folder(context.client.home(), self.repo.clone())?);
        let command = match task.clone().filter(|_| self.no_agent) {
            Some(task) => Command::OpenTask { task, folder },
            None if self.no_agent => return Err(no_task(workspace)),
            None => Command::Work(work::Assignment {
                task: task.clone(),
                workspace: workspace.clone(),
                posts: self.comment,
                note: self.note.map(Into::into),
                agent: self.agent,
                profile: self.profile,
                tier: self.tier,
                session: self.session,
                folder,
            }),
        };
        let records = match self.dry_run {
            true => rehearsed(context, &command)?,
            false => output::patiently("Getting the workspace ready…", || {
                done(context, command, self.id.as_deref())
            })?,
        };
        let mut plan = Plan { dry_run: self.dry_run, task, workspace, ..Plan::default() };
        records.iter().for_each(|record| plan.take(record));
        plan.complete(&context.client.view()?);
        if !context.json {
            plan.warnings.iter().for_each(output::warning);
        }
        context.print(&plan, || plan.text())
    }
}

fn done(
    context: &Context,
    command: Command,
    id: Option<&str>,
) -> Result<Vec<PublicRecord>, Problem> {
    let answer = context.command(command, "work", id)?;
    let Some(first) = answer.seq else { return Ok(Vec::new()) };
    context.client.started(&answer)?;
    // Each of the command's records is caused by one before it.
    let why = context.client.why(first)?;
    Ok(why.chain.into_iter().filter(|it| it.seq == first).chain(why.effects).collect())
}

fn rehearsed(context: &Context, command: &Command) -> Result<Vec<PublicRecord>, Problem> {
    let steps = context.client.rehearse(vec![Line { number: 1, step: json!(command) }]);
    // A rehearsal's refusal names the line of a script, and here there is none.
    let steps = steps.map_err(|mut problem| {
        if problem.message == "line 1" && !problem.causes.is_empty() {
            problem.message = problem.causes.remove(0);
        }
        problem
    })?;
    Ok(steps.into_iter().flat_map(|step| step.records).collect())
}

impl Plan {
    fn take(&mut self, record: &PublicRecord) {
        match record.event() {
            Some(Event::WorkspaceRequested { site, .. }) => {
                (self.path, self.branch) = (Some(site.path), site.branch)
            }
            Some(Event::SessionRequested {
                program: Program::Agent { agent, profile, .. },
                ..
            }) => {
                (self.session, self.spawned) = (record.session, true);
                (self.agent, self.profile) = (Some(agent), profile);
            }
            Some(Event::WorkRouted(Routing { tier, reason, warnings, .. })) => {
                (self.tier, self.reason, self.warnings) =
                    (tier.map(|it| it.alias), Some(reason), warnings);
            }
            Some(Event::WorkAssigned { task, brief, .. }) => {
                (self.task, self.rule, self.session) = (Some(task), Some(brief), record.session);
            }
            Some(Event::PromptQueued { prompt, text, .. }) if self.brief.is_none() => {
                (self.prompt, self.brief) = (Some(prompt), Some(text.0));
            }
            _ => return,
        }
        self.workspace.clone_from(&record.workspace);
    }

    /// Adds what was so already. The ids of a rehearsal are only imagined.
    fn complete(&mut self, view: &View) {
        let of_task = || Some(view.workspaces_of(self.task.as_ref()?).first()?.workspace.clone());
        self.workspace = self.workspace.clone().or_else(of_task);
        if let Some(workspace) = self.workspace.as_ref().and_then(|id| view.workspaces.get(id)) {
            (self.path, self.branch) = (Some(workspace.path.clone()), workspace.branch.clone());
        }
        if self.dry_run {
            (self.prompt, self.session) = (None, self.session.filter(|_| !self.spawned));
        }
        if let Some(session) = self.session.and_then(|id| view.sessions.get(&id)) {
            self.agent.clone_from(&session.agent);
            self.profile.clone_from(&session.profile);
            self.tier = session.tier.as_ref().map(|tier| tier.alias.clone());
            if !self.spawned {
                self.reason = Some("a running agent keeps its model".to_owned());
            }
        }
    }

    fn text(&self) -> String {
        let mut lines = Vec::new();
        let mut add = |name: &str, value: Option<String>| {
            lines.extend(value.map(|it| format!("{name:<10} {it}")))
        };
        add("Task", self.task.as_ref().map(ToString::to_string));
        let branch =
            self.branch.as_ref().map(|branch| format!(" on branch {branch}")).unwrap_or_default();
        add("Workspace", self.workspace.as_ref().map(|id| format!("{id}{branch}")));
        add("", self.path.as_ref().map(|path| path.display().to_string()));
        add(
            "Agent",
            self.agent.as_ref().map(|agent| match (self.session, self.spawned) {
                (None, _) => format!("{agent}, to be started"),
                (Some(id), true) => format!("{agent}, started as {id}"),
                (Some(id), false) => format!("{agent}, running as {id}"),
            }),
        );
        add("Profile", self.profile.clone());
        let tier = self.tier.as_deref().unwrap_or("the agent's own");
        add("Tier", self.reason.as_ref().map(|reason| format!("{tier} ({reason})")));
        add(
            "Brief",
            self.rule.map(BriefKind::described).map(|(what, why)| format!("{what} ({why})")),
        );
        add("Prompt", self.prompt.map(|id| format!("{id}, queued")));
        if self.task.is_none() && self.agent.is_none() {
            lines.push("It has no task, and its agent is running already.".to_owned());
        }
        lines.extend(self.brief.iter().filter(|_| self.dry_run).map(|brief| format!("\n{brief}")));
        lines.join("\n")
    }
}

impl Join {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let task = task(context, self.target.as_deref())?;
        context.client.command(Command::Join { task: task.clone() })?;
        let view = context.client.view()?;
        let pull = view.lead(&task).map_or(&task, |row| &row.task);
        let joined = view.tasks.values().filter(|row| row.work.joined_to.as_ref() == Some(pull));
        let issues: Vec<_> = joined.map(|row| row.task.to_string()).collect();
        context.print(&json!({"task": pull, "issues": issues}), || {
            format!("{pull} is now the row of {} too.", issues.join(", "))
        })
    }
}

/// The task that is named, or that of the workspace which is.
pub fn task(context: &Context, name: Option<&str>) -> Result<TaskId, Problem> {
    let (task, workspace) =
        target(context, name, |context, _, name| Ok(super::inbox::row(context, name)?.task))?;
    task.ok_or_else(|| no_task(workspace))
}

fn target(
    context: &Context,
    name: Option<&str>,
    find: fn(&Context, &View, &str) -> Result<TaskId, Problem>,
) -> Result<(Option<TaskId>, Option<WorkspaceId>), Problem> {
    let view = context.client.view()?;
    let is_task = |name: &&str| {
        name.contains('#')
            || name.contains("://")
            || (name.parse::<u32>().is_ok() && view.find_workspace(name).is_err())
    };
    match name.filter(is_task) {
        Some(name) => Ok((Some(find(context, &view, name)?), None)),
        None => {
            let workspace = context::workspace(&view, name)?;
            Ok((workspace.task.clone(), Some(workspace.workspace.clone())))
        }
    }
}

/// The brief should fit the task as it is now, but its last known state will do.
fn latest(context: &Context, view: &View, name: &str) -> Result<TaskId, Problem> {
    super::inbox::fresh_row(context, name).map(|row| row.task).or_else(|problem| {
        let known = view.find_task(name).map_err(|_| problem.clone())?;
        output::warning(&format!("{problem}. Going by what the inbox has."));
        Ok(known.task.clone())
    })
}

fn no_task(workspace: Option<WorkspaceId>) -> Problem {
    let name = workspace.map(|id| id.to_string()).unwrap_or_default();
    Problem::new(format!("Workspace {name} is for no issue or pull request"))
        .hint("Name one as owner/repo#12; `muster inbox` lists them.")
}
