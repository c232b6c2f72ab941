//! Finds a host's token where `gh` would. It is only ever held in memory.

use std::path::Path;
use std::process::Stdio;

use muster_events::limits::GH_WAIT;
use muster_events::{Problem, TaskId};
use muster_home::{Environment, GithubHost};

/// A token for github.com is never sent to an Enterprise Server, nor the other way round.
fn variables(host: &str) -> [&'static str; 2] {
    match GithubHost::is_cloud(host) {
        true => ["GH_TOKEN", "GITHUB_TOKEN"],
        false => ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
    }
}

/// Fails if `gh` hangs, which says nothing about whether there is a token.
pub async fn token(host: &str, env: &Environment) -> Result<Option<String>, Problem> {
    // Anything else cannot stand in a header.
    let usable = |text: &str| {
        let text = text.trim();
        (!text.is_empty() && text.bytes().all(|it| it.is_ascii_graphic())).then(|| text.to_owned())
    };
    if let Some(token) = variables(host).iter().find_map(|name| usable(env.get(name)?)) {
        return Ok(Some(token));
    }
    let Some(program) = env.which("gh", Path::new("/")) else { return Ok(None) };
    let mut gh = tokio::process::Command::new(program);
    gh.args(["auth", "token", "--hostname", host]).env_clear().envs(env.iter());
    let output = gh.stdin(Stdio::null()).kill_on_drop(true).output();
    let output = tokio::time::timeout(GH_WAIT, output).await.map_err(|_| gh_hung(host))?;
    let output = output.ok().filter(|output| output.status.success());
    Ok(output.and_then(|output| usable(&String::from_utf8_lossy(&output.stdout))))
}

fn gh_hung(host: &str) -> Problem {
    let (seconds, variable) = (GH_WAIT.as_secs(), variables(host)[0]);
    Problem::new(format!("`gh auth token` did not answer for {host} within {seconds} s")).hint(
        format!(
            "Unlock your keyring if `gh` waits for it, or set {variable}, and then `muster sync`."
        ),
    )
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
