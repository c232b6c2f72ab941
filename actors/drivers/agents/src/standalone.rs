//! An agent's command line outside any session: for `muster run` and `muster exec`.

use std::path::{Path, PathBuf};
use std::process::Command;

use muster_events::{Problem, Tokens};
use muster_git::Git;
use muster_home::vocabulary::Bypass;
use muster_home::{ChosenBy, Config, Environment, Resolved, Wanted};
use serde::Serialize;

use crate::adapters::adapter;
use crate::arguments::Arguments;
use crate::capabilities::Capabilities;
use crate::{Catalog, confine, profile};

pub struct Request<'a> {
    pub config: &'a Config,
    pub env: &'a Environment,
    pub cwd: &'a Path,
    pub muster: &'a Path,
    pub wanted: Wanted<'a>,
    pub tier: Option<&'a str>,
    pub bypass: Option<Bypass>,
    /// For the agent, as they are.
    pub args: &'a [String],
    pub is_headless: bool,
    /// Nothing will be started, so no folder is created for it.
    pub is_dry: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Standalone {
    pub agent: String,
    pub profile: Option<String>,
    pub chosen_by: ChosenBy,
    pub config_dir: Option<PathBuf>,
    pub argv: Vec<String>,
    #[serde(skip)]
    env: Environment,
    #[serde(skip)]
    conversation: Option<String>,
}

/// What a headless turn said of itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    pub is_complete: bool,
    pub output: Option<String>,
    pub error: Option<String>,
    pub conversation: Option<String>,
    pub tokens: Option<Tokens>,
    pub cost_usd: Option<f64>,
    pub turns: Option<u64>,
}

/// The profile for this folder, which in a repository is that of its main checkout.
pub fn resolve<'a>(
    config: &'a Config,
    wanted: Wanted<'a>,
    env: &Environment,
    cwd: &Path,
) -> Result<Resolved<'a>, Problem> {
    // Without git, or in a broken repository, a folder is only itself.
    let repository = Git::new(env.clone()).discover(cwd).ok().flatten();
    config.resolve(wanted, repository.as_ref().map_or(cwd, |found| &found.root))
}

impl Standalone {
    pub fn new(request: &Request) -> Result<Self, Problem> {
        let Request { config, cwd, .. } = *request;
        let mut env = request.env.without_agent();
        let resolved = resolve(config, request.wanted, &env, cwd)?;
        let catalog = Catalog::new(config);
        let (id, adapter) = (resolved.agent, adapter(resolved.agent));
        let (agent, capabilities) = (catalog.get(id)?, Capabilities::of(id));

        let mut args = Arguments(agent.config.args.clone().unwrap_or_default());
        if let Some(tier) = request.tier {
            args.0.extend(agent.find_tier(tier)?.args.iter().cloned());
        }
        if let Some(level) = request.bypass {
            args.add_flag(capabilities.bypass_flag(id, level)?);
        }
        adapter.about().solitary_flag.into_iter().for_each(|flag| args.add_flag(flag));
        let mut conversation = None;
        if request.is_headless {
            capabilities.headless.or_why(id, "a headless run").map_err(|why| {
                Problem::new(format!("Cannot run {id} headless"))
                    .because(why)
                    .hint("Choose claude or codex with --agent or --profile.")
            })?;
            conversation = adapter.headless(&mut args);
        }
        let mut argv = vec![agent.locate(&env, cwd)?.to_string_lossy().into_owned()];
        argv.extend(args.0.into_iter().chain(request.args.iter().cloned()));
        if let Some(profile) = resolved.profile {
            if !request.is_dry {
                profile::create(profile)?;
            }
            profile::enter(profile, &mut env);
        }
        let config_dir = adapter.home(&env).map(|home| cwd.join(home));
        Ok(Self {
            argv: confine::wrap(argv, id, config, cwd, request.muster, &mut env, request.is_dry)?,
            agent: id.to_owned(),
            profile: resolved.profile.map(|profile| profile.name.clone()),
            chosen_by: resolved.chosen_by,
            config_dir,
            env,
            conversation,
        })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.argv[0]);
        command.args(&self.argv[1..]).env_clear().envs(self.env.iter());
        command
    }

    /// Lines that are not JSON, such as a wrapper's chatter, are passed over.
    pub fn answer(&self, stdout: &str) -> Answer {
        let mut answer = Answer { conversation: self.conversation.clone(), ..Answer::default() };
        for line in stdout.lines() {
            match serde_json::from_str(line) {
                Ok(serde_json::Value::Array(records)) => {
                    records.iter().for_each(|it| adapter(&self.agent).hear(it, &mut answer));
                }
                Ok(record) => adapter(&self.agent).hear(&record, &mut answer),
                Err(_) => {}
            }
        }
        answer
    }
}
