//! muster's own health: its config, git, daemon, log, confinement and GitHub login.

use std::path::Path;

use muster_client::{DaemonStatus, Problem};
use muster_deploy::Finding;
use muster_home::{Config, Environment, Loaded};

use super::version;
use crate::context::Context;

/// The first with `git merge-tree --write-tree`.
const GIT_VERSION_MIN: [u32; 2] = [2, 38];

pub fn check(
    context: &Context,
    env: &Environment,
    loaded: &Result<Loaded, Problem>,
) -> Vec<Finding> {
    let file = context.client.home().config_file();
    let mut findings = match loaded {
        Err(problem) => vec![Finding::error("config", problem)],
        Ok(_) if !file.exists() => vec![Finding::ok(
            "config",
            format!("there is no {}, so the defaults hold", file.display()),
        )],
        Ok(loaded) if loaded.warnings.is_empty() => {
            vec![Finding::ok("config", file.to_string_lossy())]
        }
        Ok(loaded) => loaded
            .warnings
            .iter()
            .map(|it| Finding::warning("config", it, "Correct that line, or remove it."))
            .collect(),
    };
    findings.push(git(env));
    findings.extend(match context.client.daemon_status() {
        Ok(Some(status)) => vec![daemon(&status), log(context, &status)],
        Ok(None) => vec![
            Finding::ok("daemon", "not running; commands start it when they need it"),
            resting_log(context),
        ],
        Err(problem) => vec![Finding::error("daemon", &problem)],
    });
    if let Ok(Loaded { config, .. }) = loaded {
        findings.extend(config.agent.confine.then(|| {
            match muster_agents::confine::check(config) {
                Ok(()) => Finding::ok("confinement", "Landlock is available"),
                Err(problem) => Finding::error("confinement", &problem),
            }
        }));
        findings.extend(github(config, env));
    }
    findings
}

fn git(env: &Environment) -> Finding {
    let [major, minor] = GIT_VERSION_MIN;
    let remedy = format!("Install git {major}.{minor} or later.");
    let found = env.which("git", Path::new("/")).ok_or("there is no git on the PATH".to_owned());
    match found.and_then(|git| version(&git, env)) {
        Err(why) => Finding::error("git", &Problem::new(why).hint(remedy)),
        Ok(said) => {
            let numbers = said.split([' ', '.']).filter_map(|part| part.parse::<u32>().ok());
            if numbers.lt(GIT_VERSION_MIN) {
                Finding::warning("git", said, remedy)
            } else {
                Finding::ok("git", said)
            }
        }
    }
}

fn daemon(status: &DaemonStatus) -> Finding {
    let message = format!("version {} is running as pid {}", status.version, status.pid);
    match muster_client::version_advice(status) {
        None => Finding::ok("daemon", message),
        Some(advice) => Finding::warning("daemon", message, advice),
    }
}

fn log(context: &Context, status: &DaemonStatus) -> Finding {
    match status.problem.clone().map_or_else(|| context.client.verify(|_, _| {}), Err) {
        Ok(verified) => Finding::ok("log", format!("{} records verify", verified.records)),
        Err(problem) => Finding::error("log", &problem),
    }
}

/// Only the daemon may open the log.
fn resting_log(context: &Context) -> Finding {
    match context.client.home().log_dir().exists() {
        true => Finding::warning(
            "log",
            "not checked, since the daemon is not running",
            "Run `muster log verify`.",
        ),
        false => Finding::ok("log", "there is none yet"),
    }
}

/// Only whether there is a token. GitHub is not asked.
fn github(config: &Config, env: &Environment) -> Vec<Finding> {
    let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() else {
        return Vec::new();
    };
    let login = |host: &str| {
        let problem = match runtime.block_on(muster_github::token(host, env)) {
            Ok(Some(_)) => return Finding::ok("github", format!("there is a token for {host}")),
            Ok(None) => muster_github::no_token(host),
            Err(problem) => problem,
        };
        Finding { level: muster_deploy::Level::Warning, ..Finding::error("github", &problem) }
    };
    config.github.hosts(env.get("GH_HOST")).iter().map(|host| login(&host.name)).collect()
}
