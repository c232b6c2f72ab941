//! The list of commands. Each one's flags are beside its code.

use clap::{CommandFactory, Parser, Subcommand};
use muster_client::Problem;

use crate::commands::*;
use crate::context::{self, Context};
use crate::{Parts, help, output};

const EXAMPLES: &str = "\
Examples:
  muster new --prompt \"fix the login bug\"      A worktree, a branch and an agent at work
  muster send fix-the-login-bug --text \"now add a test\" --wait answered
  muster ls                                    Who is doing what
  muster                                       See them all, and type to any

Exit codes: 0 done, 1 failed or refused, 2 bad usage, 124 timed out.";

/// Run a fleet of coding agents, each in its own git worktree. With no command, opens the TUI.
#[derive(Parser)]
#[command(name = "muster", version, after_help = EXAMPLES)]
pub struct Cli {
    /// Print JSON
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Confirm without asking
    #[arg(long, short, global = true, help_heading = "Global options")]
    yes: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    New(new::New),
    Spawn(new::Spawn),
    Setup(setup::Setup),
    Ls(ls::Ls),
    Diff(diff::Diff),
    Conflicts(conflicts::Conflicts),
    Send(send::Send),
    Prompts(prompts::Prompts),
    Handoff(handoff::Handoff),
    Notes(notes::Notes),
    Epic(epic::Epic),
    Role(role::Role),
    /// Serve the bus's tools on standard input and output, for an MCP client
    #[command(after_help = "\
Claude Code, Codex, Copilot and OpenCode that muster starts are on the bus already.
Run from inside a session, this acts as that session.

Example:
  claude mcp add muster -- muster mcp")]
    Mcp,
    Wait(wait::Wait),
    Read(terminal::Read),
    Keys(terminal::Keys),
    Attach(terminal::Attach),
    Stop(session::Stop),
    Restart(session::Restart),
    Continue(recovery::Continue),
    Reset(recovery::Reset),
    /// End a workspace's sessions, save its work and remove its checkout; reap it if it has landed
    Close(lifecycle::Close),
    /// Close a workspace and hide it; its branch stays even if it has landed
    Archive(lifecycle::Close),
    Resume(lifecycle::Resume),
    Reap(lifecycle::Reap),
    Undo(lifecycle::Undo),
    Park(park::Park),
    /// Rewind the last parked commit, so that its changes are uncommitted again
    Unpark(park::Unpark),
    Checkpoints(checkpoints::Checkpoints),
    Child(worktrees::Child),
    Adopt(worktrees::Adopt),
    WorktreeHook(worktrees::WorktreeHook),
    /// Keep a workspace at the top of its group in the sidebar
    Pin(pin::Pin),
    /// Let a pinned workspace take its usual place again
    Unpin(pin::Pin),
    Inbox(inbox::Inbox),
    Sync(inbox::Sync),
    UpdateBranch(pull::UpdateBranch),
    Merge(pull::Merge),
    Work(work::Work),
    Join(work::Join),
    Policy(policy::Policy),
    Repo(repo::Repo),
    Agent(agent::Agent),
    Profile(profile::Profile),
    Run(run::Run),
    Exec(exec::Exec),
    Deploy(deploy::Deploy),
    Doctor(doctor::Doctor),
    Snippets(snippets::Snippets),
    History(history::History),
    Usage(usage::Usage),
    Limits(limits::Limits),
    Links(links::Links),
    Statusline(statusline::Statusline),
    Log(log::Log),
    Replay(replay::Replay),
    Recording(recording::Recording),
    Why(why::Why),
    Digest(digest::Digest),
    Inject(inject::Inject),
    Report(report::Report),
    Web(web::Web),
    Gc(gc::Gc),
    Daemon(daemon::Daemon),
    Demo(demo::Demo),
    /// Print completions for a shell
    #[command(
        after_help = "Example:\n  muster completions bash > ~/.local/share/bash-completion/completions/muster"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
    Man(man::Man),
    #[command(hide = true)]
    Hook(report::Hook),
    #[command(hide = true)]
    Confined(run::Confined),
}

impl Cli {
    /// Exits where the arguments ask for help or make no sense.
    pub fn read() -> Self {
        Self::try_parse().unwrap_or_else(|error| {
            // The help is laid out only now, so that a command that runs does not pay for it.
            let again = help::grouped(Self::command()).try_get_matches();
            again.err().unwrap_or(error).exit()
        })
    }

    pub fn run(self, parts: &Parts) -> Result<(), Problem> {
        let unchecked = || Context::new(self.json, self.yes);
        // Commands that only reach a running session or the daemon work whatever the config says.
        let checked = || unchecked()?.with_config_checked();
        let Some(command) = self.command else {
            if !context::is_interactive() {
                return Err(Problem::usage("The TUI needs a terminal").hint(
                    "For scripts there is `muster ls --json`; `muster --help` lists the rest.",
                ));
            }
            return (parts.tui)(checked()?.client);
        };
        match command {
            Command::New(command) => command.run(&checked()?),
            Command::Spawn(command) => command.run(&checked()?),
            Command::Setup(command) => command.run(&checked()?),
            Command::Ls(command) => command.run(&checked()?),
            Command::Diff(command) => command.run(&checked()?),
            Command::Conflicts(command) => command.run(&checked()?),
            Command::Send(command) => command.run(&checked()?),
            Command::Prompts(command) => command.run(&checked()?),
            Command::Handoff(command) => command.run(&checked()?),
            Command::Notes(command) => command.run(&unchecked()?),
            Command::Epic(command) => command.run(&checked()?),
            Command::Role(command) => command.run(&unchecked()?),
            Command::Mcp => (parts.mcp)(unchecked()?.client),
            Command::Wait(command) => command.run(&unchecked()?),
            Command::Read(command) => command.run(&unchecked()?),
            Command::Keys(command) => command.run(&unchecked()?),
            Command::Attach(command) => command.run(&unchecked()?),
            Command::Stop(command) => command.run(&unchecked()?),
            Command::Restart(command) => command.run(&checked()?),
            Command::Continue(command) => command.run(&checked()?),
            Command::Reset(command) => command.run(&checked()?),
            Command::Close(command) => command.run(&checked()?, false),
            Command::Archive(command) => command.run(&checked()?, true),
            Command::Resume(command) => command.run(&checked()?),
            Command::Reap(command) => command.run(&checked()?),
            Command::Undo(command) => command.run(&checked()?),
            Command::Park(command) => command.run(&checked()?),
            Command::Unpark(command) => command.run(&checked()?),
            Command::Checkpoints(command) => command.run(&checked()?),
            Command::Child(command) => command.run(&checked()?),
            Command::Adopt(command) => command.run(&checked()?),
            Command::WorktreeHook(command) => command.run(&checked()?),
            Command::Pin(command) => command.run(&checked()?, true),
            Command::Unpin(command) => command.run(&checked()?, false),
            Command::Inbox(command) => command.run(&checked()?),
            Command::Sync(command) => command.run(&checked()?),
            Command::UpdateBranch(command) => command.run(&checked()?),
            Command::Merge(command) => command.run(&checked()?),
            Command::Work(command) => command.run(&checked()?),
            Command::Join(command) => command.run(&checked()?),
            Command::Policy(command) => command.run(&checked()?),
            Command::Repo(command) => command.run(&checked()?),
            Command::Agent(command) => command.run(&checked()?),
            Command::Profile(command) => command.run(&checked()?),
            Command::Run(command) => command.run(&checked()?),
            Command::Exec(command) => command.run(&unchecked()?),
            Command::Deploy(command) => command.run(&checked()?),
            Command::Doctor(command) => command.run(&unchecked()?),
            Command::Snippets(command) => command.run(&unchecked()?),
            Command::History(command) => command.run(&checked()?),
            Command::Usage(command) => command.run(&checked()?),
            Command::Links(command) => command.run(&checked()?),
            Command::Statusline(command) => command.run(&unchecked()?),
            Command::Limits(command) => command.run(&checked()?),
            Command::Log(command) => command.run(&unchecked()?),
            Command::Replay(command) => command.run(&unchecked()?, parts),
            Command::Recording(command) => command.run(&unchecked()?),
            Command::Why(command) => command.run(&unchecked()?),
            Command::Digest(command) => command.run(&unchecked()?),
            Command::Inject(command) => command.run(&checked()?),
            Command::Web(command) => command.run(&checked()?, parts),
            Command::Gc(command) => command.run(&unchecked()?),
            Command::Daemon(command) => command.run(unchecked()?, parts),
            Command::Demo(command) => command.run(parts),
            Command::Report(command) => {
                command.run();
                Ok(())
            }
            Command::Man(command) => command.run(&unchecked()?, Self::command()),
            Command::Hook(command) => command.run(),
            Command::Confined(command) => command.run(),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "muster", &mut script);
                output::line(String::from_utf8_lossy(&script).trim_end())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_do_not_clash() {
        Cli::command().debug_assert();
    }
}
