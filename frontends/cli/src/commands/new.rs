//! `new` and `spawn`: start work in a new workspace, or one more session in an old one.

use std::path::PathBuf;

use clap::Args;
use muster_client::{
    Answer, Command, NewWorkspace, Place, Placement, Problem, Purpose, Run, SessionId, Start, View,
    WorkspaceView,
};
use serde_json::json;

use super::setup;
use crate::context::{self, Context};
use crate::output;

/// Make a workspace and start an agent in it
#[derive(Args)]
#[command(after_help = "\
Examples:
  muster new --prompt \"fix the login bug\"      Named fix-the-login-bug, on worktree-fix-the-login-bug
  muster new docs --agent codex --base origin/main
  muster new --image bug.png --prompt \"the button is cut off\"
  muster new --here                            In this checkout, with no new branch
  muster new ideas --scratch                   In an empty folder that muster keeps")]
pub struct New {
    /// Its name [default: the first words of the prompt]
    name: Option<String>,
    /// A folder in the repository [default: this one]
    #[arg(long, value_name = "PATH")]
    repo: Option<PathBuf>,
    /// The commit to branch from [default: HEAD]
    #[arg(long, value_name = "REF", conflicts_with = "here")]
    base: Option<String>,
    /// Work in this checkout or plain folder, rather than in a new worktree
    #[arg(long)]
    here: bool,
    /// Work in a new folder that belongs to no repository
    #[arg(long, conflicts_with_all = ["here", "repo", "base"])]
    scratch: bool,
    /// A scratch workspace whose agents are briefed to coordinate other work
    #[arg(long, conflicts_with_all = ["here", "repo", "base"])]
    coordination: bool,
    /// Start no agent
    #[arg(long, conflicts_with_all = ["agent", "profile", "tier", "prompt", "image", "screenshot"])]
    no_agent: bool,
    #[command(flatten)]
    start: StartFlags,
}

/// Start one more agent, shell or command in a workspace
#[derive(Args)]
#[command(after_help = "\
Examples:
  muster spawn fix-login --agent codex --prompt \"review the diff\"
  muster spawn fix-login --shell
  muster spawn fix-login -- npm run dev")]
pub struct Spawn {
    /// [default: the one that this folder is in]
    workspace: Option<String>,
    /// Start your shell
    #[arg(long, conflicts_with_all = ["agent", "profile", "tier", "image", "screenshot", "command"])]
    shell: bool,
    #[command(flatten)]
    start: StartFlags,
    /// In the TUI, open it in a new tab
    #[arg(long, group = "placement")]
    tab: bool,
    /// In the TUI, open it to the right of this session
    #[arg(long, group = "placement", value_name = "SESSION")]
    right_of: Option<SessionId>,
    /// In the TUI, open it below this session
    #[arg(long, group = "placement", value_name = "SESSION")]
    below: Option<SessionId>,
    /// In the TUI, open it over this session, which comes back afterwards
    #[arg(long, group = "placement", value_name = "SESSION")]
    in_place_of: Option<SessionId>,
    /// A command to run, without a shell
    #[arg(last = true, conflicts_with_all = ["agent", "profile", "tier", "image", "screenshot"], value_name = "CMD")]
    command: Vec<String>,
}

#[derive(Args)]
struct StartFlags {
    /// The agent, as `muster agent` lists them [default: setup.default_agent]
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// The account to run on [default: the profile whose root holds the repository]
    #[arg(long, value_name = "PROFILE")]
    profile: Option<String>,
    /// The model tier, such as S, M or L
    #[arg(long, value_name = "TIER")]
    tier: Option<String>,
    /// The first prompt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// A picture for the first prompt; may be repeated
    #[arg(long, value_name = "PATH")]
    image: Vec<PathBuf>,
    /// Pick an area of the screen as a picture for the first prompt
    #[arg(long)]
    screenshot: bool,
    /// Repeating a key starts nothing twice, and gives the first answer
    #[arg(long, value_name = "KEY")]
    id: Option<String>,
}

impl StartFlags {
    /// Makes the pictures a part of the prompt.
    fn attach_pictures(&mut self, context: &Context) -> Result<(), Problem> {
        let home = context.client.home();
        let files = self.image.iter().map(|path| home.keep_picture(&home.expand_tilde(path)));
        let mut pictures = files.collect::<Result<Vec<_>, _>>()?;
        if self.screenshot {
            output::aside("Pick an area of the screen.");
            pictures.push(home.take_screenshot()?);
        }
        if !pictures.is_empty() {
            let text =
                muster_client::with_pictures(self.prompt.as_deref().unwrap_or_default(), &pictures);
            self.prompt = Some(text.trim_start().to_owned());
        }
        Ok(())
    }

    fn start(&self, other: Option<Run>) -> Start {
        let agent = || Run::Agent {
            agent: self.agent.clone(),
            tier: self.tier.clone(),
            profile: self.profile.clone(),
        };
        Start { run: other.unwrap_or_else(agent), prompt: self.prompt.as_deref().map(Into::into) }
    }
}

impl New {
    pub fn run(mut self, context: &Context) -> Result<(), Problem> {
        self.start.attach_pictures(context)?;
        let folder = || context::folder(context.client.home(), self.repo.clone());
        let place = match (self.scratch || self.coordination, self.here) {
            (true, _) => Place::Scratch,
            (_, true) => Place::Here { folder: folder()? },
            _ => Place::Worktree { folder: folder()?, base: self.base.clone() },
        };
        if let (Place::Here { folder }, false) = (&place, self.no_agent) {
            let checkout =
                context::git().discover(folder).ok().flatten().and_then(|it| it.checkout);
            let checkout = checkout.or_else(|| folder.canonicalize().ok()).unwrap_or_default();
            confirm_company(context, &context.client.view()?, &checkout)?;
        }
        let purpose = if self.coordination { Purpose::Coordination } else { Purpose::Work };
        let start = (!self.no_agent).then(|| self.start.start(None));
        let command =
            Command::NewWorkspace(NewWorkspace { name: self.name, place, purpose, start });
        let answer = output::patiently("Making the workspace…", || {
            let answer = context.command(command, "new", self.start.id.as_deref())?;
            context.client.started(&answer).map(|()| answer)
        })?;

        let view = context.client.view()?;
        let made = view.find_workspace(answer.workspace.as_ref().map_or("", |id| id.as_str()))?;
        let value = json!({
            "workspace": made.workspace, "path": made.path, "branch": made.branch,
            "session": answer.session, "prompt": answer.prompt,
            "ports": made.readiness.ports,
            "setup": view.chore_in(&made.workspace, muster_client::Chore::Setup).map(|it| it.id),
        });
        context.print(&value, || {
            let branch = made.branch.as_ref().map(|branch| format!(" on branch {branch}"));
            let place = format!(
                "Workspace {}{}\n  {}",
                made.workspace,
                branch.unwrap_or_default(),
                made.path.display()
            );
            let lines =
                [Some(place), started(&view, &answer), setup::under_way(&view, &made.workspace)];
            lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
        })?;
        setup::warn(made);
        suggest(context, &answer);
        Ok(())
    }
}

impl Spawn {
    pub fn run(mut self, context: &Context) -> Result<(), Problem> {
        self.start.attach_pictures(context)?;
        let view = context.client.view()?;
        let workspace = context::workspace(&view, self.workspace.as_deref())?.workspace.clone();
        let other = match self.command {
            _ if self.shell => Some(Run::Shell),
            argv if !argv.is_empty() => Some(Run::Command { argv }),
            _ => None,
        };
        if let Some(found) = view
            .workspaces
            .get(&workspace)
            .filter(|it| it.kind == muster_client::SiteKind::Here && other.is_none())
        {
            confirm_company(context, &view, &found.path)?;
        }
        let placement = (self.tab.then_some(Placement::Tab))
            .or(self.right_of.map(Placement::Right))
            .or(self.below.map(Placement::Below))
            .or(self.in_place_of.map(Placement::InPlace));
        let scope = format!("spawn/{workspace}");
        let command = Command::Spawn { workspace, start: self.start.start(other), placement };
        let answer = context.command(command, &scope, self.start.id.as_deref())?;
        context.client.started(&answer)?;

        let view = context.client.view()?;
        let value = json!({"session": answer.session, "workspace": answer.workspace, "prompt": answer.prompt});
        context.print(&value, || started(&view, &answer).unwrap_or_default())?;
        suggest(context, &answer);
        Ok(())
    }
}

/// Two agents in one of the user's own checkouts overwrite each other's edits.
fn confirm_company(
    context: &Context,
    view: &View,
    checkout: &std::path::Path,
) -> Result<(), Problem> {
    let Some(resident) = view.resident_of(checkout) else { return Ok(()) };
    let fact =
        format!("{} ({}) already works in {}", resident.program(), resident.id, checkout.display());
    match context.agrees(&format!("{fact}. Start another agent there?")) {
        Some(true) => Ok(()),
        _ => Err(Problem::new(fact)
            .hint("Add --yes to start another there, or give it a worktree with `muster new`.")),
    }
}

/// Sends a command that makes a workspace with no session, and returns that once it is there.
pub fn make(context: &Context, command: Command) -> Result<WorkspaceView, Problem> {
    let answer = context.client.command(command)?;
    output::patiently("Making the workspace…", || context.client.started(&answer))?;
    let name = answer.workspace.as_ref().map_or("", |id| id.as_str());
    context.client.view()?.find_workspace(name).cloned()
}

fn started(view: &View, answer: &Answer) -> Option<String> {
    let id = answer.session?;
    let program = view.sessions.get(&id).map_or("a session", |session| session.program());
    let prompt = answer.prompt.map(|prompt| format!(", with prompt {prompt} queued"));
    let waits = view.sessions.get(&id).is_some_and(|it| view.awaited_setup(it).is_some());
    let verb = if waits { "After set-up, starting" } else { "Started" };
    Some(format!("{verb} {program} as {id}{}", prompt.unwrap_or_default()))
}

fn suggest(context: &Context, answer: &Answer) {
    if let Some(id) = answer.session.filter(|_| !context.json) {
        output::aside(&format!("See it with `muster`, or full screen with `muster attach {id}`."));
    }
}
