//! Turns a session into the process that a holder starts.
//!
//! One session and run always give the same conversation id, since a launch is repeated after a
//! daemon crash. A later run resumes the session's own conversation, or begins anew if there is
//! nothing to resume.

mod moving;

use std::path::{Path, PathBuf};

use muster_events::{Conversation, Problem, Program, Prompt, PromptId, PromptKind, Session, Tier};
use muster_home::{Config, Environment, Wanted, files};
use muster_terminal::pilot::{Kind, Rules};
use muster_terminal::protocol::Spec;

use crate::adapters::{Adapter, Search, adapter};
use crate::arguments::Arguments;
use crate::catalog::Catalog;
use crate::script::words_for;
use crate::{confine, transcript};

/// Linux refuses an argument of 128 KB. A longer first prompt is delivered like any other.
const ARGUMENT_BYTES_MAX: usize = 64 << 10;
/// A plain command has no model to wait for, so a short silence is rest.
const COMMAND_QUIET_MS: u64 = 400;

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub session: &'a Session,
    pub config: &'a Config,
    pub cwd: &'a Path,
    pub env: &'a Environment,
    /// A path to muster's binary that outlasts upgrades.
    pub muster: &'a Path,
    /// Standing instructions, for the agents that take some.
    pub briefing: Option<&'a str>,
    /// The command line, for a session that does a chore.
    pub chore: &'a [String],
    /// Used only where [`takes_prompt_in_argv`]; the spec says whether it was.
    pub first_prompt: Option<&'a Prompt>,
}

#[derive(Clone, Debug)]
pub struct Invocation {
    pub spec: Spec,
    /// Where it is known before the agent starts.
    pub conversation: Option<Conversation>,
    pub agent_home: Option<PathBuf>,
}

pub fn launch(launch: &Launch) -> Result<Invocation, Problem> {
    let Launch { session, config, cwd, .. } = *launch;
    let mut env = launch.env.clone();
    env.set("MUSTER_SESSION", session.id.to_string());
    env.set("MUSTER_WORKSPACE", session.workspace.as_str());
    env.set("PWD", cwd.to_string_lossy());
    let (argv, kind) = match &session.program {
        Program::Agent { agent, tier, .. } => {
            return launch_agent(launch, agent, tier.as_ref(), env);
        }
        Program::Shell => (vec![env.shell()], Kind::Shell),
        Program::Command { argv } => (argv.clone(), Kind::Command),
        Program::Chore(_) => (launch.chore.to_vec(), Kind::Command),
    };
    let program = argv.first().map_or("", String::as_str);
    if env.which(program, cwd).is_none() {
        return Err(Problem::new(format!("There is no program `{program}` to run"))
            .hint("Check its spelling and the PATH, or give its full path."));
    }
    let rules = Rules {
        kind,
        quiet_ms: COMMAND_QUIET_MS,
        stale_report_ms: config.terminal.stale_report_ms,
        ..Rules::default()
    };
    let spec = spec(launch, argv, env, rules, None);
    Ok(Invocation { spec, conversation: None, agent_home: None })
}

/// Whether this prompt, as the first, goes on the command line instead of into the composer.
pub fn takes_prompt_in_argv(program: &Program, prompt: &Prompt) -> bool {
    program.agent().is_some_and(|id| {
        let about = adapter(id).about();
        (about.takes_prompt_in_argv || (about.takes_pictures && prompt.pictures().next().is_some()))
            && prompt.kind != PromptKind::Command
            && (1..=ARGUMENT_BYTES_MAX).contains(&words_for(adapter(id), prompt).len())
    })
}

/// An agent's launch, while its adapter works on it.
pub struct Plan<'a> {
    pub launch: &'a Launch<'a>,
    pub program: PathBuf,
    pub args: Arguments,
    /// Goes last, after `--`.
    pub operand: Option<String>,
    pub env: Environment,
    pub conversation: Option<Conversation>,
    /// It carries on from an earlier run, and so gets the config's `resume_args`.
    pub resumes: bool,
    adapter: &'static dyn Adapter,
    home: Option<PathBuf>,
    prompt_in_argv: Option<PromptId>,
}

impl Plan<'_> {
    /// Trusting the agents that one starts says nothing about those that start by themselves.
    pub fn skips_permissions(&self) -> bool {
        let agent = &self.launch.config.agent;
        match self.launch.session.unattended {
            true => agent.autonomous_skip_permissions,
            false => agent.skip_permissions,
        }
    }

    /// The id of the session's conversation, if that has a prompt. Agents refuse to resume others.
    pub fn resume(&mut self) -> Option<String> {
        let known = self.launch.session.conversation.as_ref()?;
        self.resume_from(known.id.clone(), known.transcript.clone())
    }

    /// As [`Self::resume`], or else an id for a new conversation.
    pub fn resume_or_pin(&mut self) -> String {
        let id = pinned_id(self.launch.session, self.launch.cwd);
        self.resume().or_else(|| self.resume_from(id.clone(), None)).unwrap_or_else(|| {
            self.conversation = Some(Conversation { id: id.clone(), transcript: None });
            id
        })
    }

    fn resume_from(&mut self, id: String, known: Option<PathBuf>) -> Option<String> {
        let home = self.home.as_deref()?;
        // With another home the agent would not find it, wherever it is.
        let path = (known.filter(|path| path.starts_with(home) && path.is_file()))
            .or_else(|| self.adapter.find_transcript(home, &id, Search::Thorough))
            .filter(|path| transcript::has_prompt(self.adapter, path))?;
        self.conversation = Some(Conversation { id: id.clone(), transcript: Some(path) });
        self.resumes = true;
        Some(id)
    }

    /// Keeps a file for the agent to read beside muster's binary, in muster's own folder.
    pub fn own_file(&self, name: &str, content: &str) -> Result<PathBuf, Problem> {
        let path = self.launch.muster.with_file_name(name);
        if std::fs::read_to_string(&path).ok().as_deref() != Some(content) {
            let written = (path.parent().map_or(Ok(()), files::create_private_dir))
                .and_then(|()| files::write_private(&path, content.as_bytes()));
            written.map_err(|error| {
                Problem::new(format!("Cannot write {}", path.display()))
                    .because(error)
                    .hint("Check that the disk has room and that the folder is yours.")
            })?;
        }
        Ok(path)
    }

    /// Where the bus listens, if the agent is to join it. Its token stays in the environment.
    pub fn bus_url(&self) -> Option<String> {
        let url = self.env.get(muster_home::bus::URL_VARIABLE);
        url.filter(|_| self.launch.config.agent.bus).map(str::to_owned)
    }

    /// The first prompt's text, which the adapter must then put among the arguments.
    pub fn take_first_prompt(&mut self) -> Option<String> {
        let program = &self.launch.session.program;
        let prompt = self.launch.first_prompt.filter(|it| takes_prompt_in_argv(program, it))?;
        self.prompt_in_argv = Some(prompt.id);
        Some(words_for(self.adapter, prompt))
    }
}

fn launch_agent(
    launch: &Launch,
    id: &str,
    tier: Option<&Tier>,
    mut env: Environment,
) -> Result<Invocation, Problem> {
    let catalog = Catalog::new(launch.config);
    let (agent, adapter) = (catalog.get(id)?, adapter(id));
    let program = agent.locate(&env, launch.cwd)?;
    if let Some(name) = launch.session.program.profile() {
        let wanted = Wanted { profile: Some(name), agent: Some(id) };
        if let Some(profile) = launch.config.resolve(wanted, launch.cwd)?.profile {
            crate::profile::create(profile)?;
            crate::profile::enter(profile, &mut env);
            moving::bring_along(adapter, launch.session, &profile.config_dir)?;
        }
    }
    let mut args = agent.config.args.clone().unwrap_or_default();
    match tier.map(|tier| agent.find_tier(&tier.alias)) {
        Some(Ok(tier)) => args.extend(tier.args.iter().cloned()),
        // The tier has left the config, which matters only if the model is not known otherwise.
        Some(Err(problem)) if launch.session.model.is_none() => return Err(problem),
        Some(Err(_)) | None => {}
    }
    let mut plan = Plan {
        launch,
        program,
        args: Arguments(args),
        operand: None,
        home: adapter.home(&env).map(|home| launch.cwd.join(home)),
        env,
        conversation: None,
        resumes: false,
        adapter,
        prompt_in_argv: None,
    };
    adapter.prepare(&mut plan)?;
    let mut argv = vec![plan.program.to_string_lossy().into_owned()];
    argv.extend(plan.args.0);
    argv.extend(agent.config.resume_args.clone().filter(|_| plan.resumes).unwrap_or_default());
    argv.extend(plan.operand.into_iter().flat_map(|operand| ["--".to_owned(), operand]));
    let argv =
        confine::wrap(argv, id, launch.config, launch.cwd, launch.muster, &mut plan.env, false)?;
    let rules = Rules {
        kind: Kind::Agent,
        asking_patterns: agent.config.asking_patterns.clone().unwrap_or_default(),
        ready_patterns: agent.config.ready_patterns.clone().unwrap_or_default(),
        stale_report_ms: launch.config.terminal.stale_report_ms,
        ..adapter.rules()
    };
    let spec = spec(launch, argv, plan.env, rules, plan.prompt_in_argv);
    Ok(Invocation { spec, conversation: plan.conversation, agent_home: plan.home })
}

fn spec(
    launch: &Launch,
    argv: Vec<String>,
    env: Environment,
    rules: Rules,
    prompt_in_argv: Option<PromptId>,
) -> Spec {
    Spec {
        argv,
        cwd: launch.cwd.to_owned(),
        env: env.into_iter().collect(),
        rules,
        prompt_in_argv,
        record: launch.config.terminal.record,
        metering: None,
        colors: Default::default(),
        typing_file: None,
    }
}

fn pinned_id(session: &Session, cwd: &Path) -> String {
    let Session { id, created_at, run, .. } = session;
    let name = format!("{id} {} {run} {}", created_at.0, cwd.display());
    let mut bytes = [0; 16];
    blake3::Hasher::new().update(name.as_bytes()).finalize_xof().fill(&mut bytes);
    uuid::Builder::from_random_bytes(bytes).into_uuid().to_string()
}

#[cfg(test)]
mod tests;
