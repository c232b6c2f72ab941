//! Finds a host's token where `gh` would. It is only ever held in memory.

use std::path::Path;
use std::process::Stdio;

use muster_events::limits::GH_WAIT;
use muster_events::{Problem, TaskId};
use muster_home::Environment;

/// A token for github.com is never sent to an Enterprise Server, nor the other way round.
fn variables(host: &str) -> [&'static str; 2] {
    match host == TaskId::DEFAULT_HOST || host.ends_with(".ghe.com") {
        true => ["GH_TOKEN", "GITHUB_TOKEN"],
        false => ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
    }
}

pub async fn token(host: &str, env: &Environment) -> Option<String> {
    // Anything else cannot stand in a header.
    let usable = |text: &str| {
        let text = text.trim();
        (!text.is_empty() && text.bytes().all(|it| it.is_ascii_graphic())).then(|| text.to_owned())
    };
    if let Some(token) = variables(host).iter().find_map(|name| usable(env.get(name)?)) {
        return Some(token);
    }
    let mut gh = tokio::process::Command::new(env.which("gh", Path::new("/"))?);
    gh.args(["auth", "token", "--hostname", host]).env_clear().envs(env.iter());
    let output = gh.stdin(Stdio::null()).kill_on_drop(true).output();
    let output = tokio::time::timeout(GH_WAIT, output).await.ok()?.ok()?;
    usable(&String::from_utf8_lossy(&output.stdout)).filter(|_| output.status.success())
}

pub fn no_token(host: &str) -> Problem {
    Problem::new(format!("You are not logged in to {host}")).hint(how_to_log_in(host))
}

pub(crate) fn how_to_log_in(host: &str) -> String {
    let option = match host {
        TaskId::DEFAULT_HOST => String::new(),
        _ => format!(" --hostname {host}"),
    };
    format!("Run `gh auth login{option}` or set {}, and then `muster sync`.", variables(host)[0])
}
