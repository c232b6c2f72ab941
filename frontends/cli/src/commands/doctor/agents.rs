//! The agents' programs, and whether their transcripts can be read.

use std::path::Path;

use muster_agents::Catalog;
use muster_agents::capabilities::Capabilities;
use muster_deploy::Finding;
use muster_home::{Config, Environment, Home, NULL_AGENT, Profile, Wanted};
use muster_transcripts::{Library, Root};

use super::version;
use crate::output::count;

/// An agent that nothing is set to use may be missing without a word.
pub fn binaries(
    config: &Config,
    profiles: &[&Profile],
    is_everything: bool,
    env: &Environment,
) -> Vec<Finding> {
    let default =
        config.resolve(Wanted::default(), Path::new("/")).map_or(NULL_AGENT, |it| it.agent);
    let mut findings = Vec::new();
    for agent in Catalog::new(config).iter() {
        let id = agent.id();
        let is_used = profiles.iter().any(|profile| profile.agent == id)
            || is_everything && (id == default || config.setup.agents.iter().any(|it| it == id));
        match (agent.locate(env, Path::new("/")), Capabilities::of(id).version) {
            _ if !is_used && !is_everything => {}
            (Err(problem), _) => {
                findings.extend(is_used.then(|| Finding::error("binary", &problem)))
            }
            // Nobody knows what such a program makes of `--version`.
            (Ok(path), None) => findings.push(Finding::ok(
                "binary",
                format!("{id} is {}, and is not measured", path.display()),
            )),
            (Ok(path), Some(measured)) => findings.push(match version(&path, env) {
                Ok(said)
                    if said
                        .split_whitespace()
                        .any(|word| word.trim_end_matches('.') == measured) =>
                {
                    Finding::ok("binary", format!("{id} is {}: {said}", path.display()))
                }
                Ok(said) => Finding::warning(
                    "binary",
                    format!("{id} is {}: {said}, and was measured at {measured}", path.display()),
                    format!("If a hook or a flag misbehaves, try {measured}."),
                ),
                Err(why) => Finding::warning("binary", why, format!("Install {id} again.")),
            }),
        }
    }
    findings
}

pub fn transcripts(
    home: &Home,
    config: &Config,
    only: Option<&str>,
    env: &Environment,
) -> Vec<Finding> {
    let history = Library::new(home, config, env).scan();
    let of_profile = |profile: &Profile| {
        let Some(root) = Root::new(&profile.agent, Some(&profile.name), &profile.config_dir) else {
            let message = format!("muster cannot read the transcripts of {}", profile.agent);
            return Finding::warning(
                "transcripts",
                message,
                "Use the agent's own tools for its history and cost.",
            );
        };
        let own: Vec<_> = history.listed().filter(|it| it.root == root).collect();
        let message = format!("{} readable", count(own.len(), "conversation"));
        match own.iter().map(|it| it.skipped_lines as usize).sum() {
            0 => Finding::ok("transcripts", message),
            skipped => Finding::warning(
                "transcripts",
                format!("{message}, with {} skipped", count(skipped, "damaged line")),
                "Read the figures of `muster usage` as a lower bound.",
            ),
        }
    };
    let profiles = config.profiles.values().filter(|it| only.is_none_or(|name| name == it.name));
    let mut findings: Vec<_> = profiles.map(|profile| of_profile(profile).about(profile)).collect();
    findings.extend(only.is_none().then(|| {
        Finding::ok(
            "transcripts",
            format!("{} readable in all", count(history.listed().count(), "conversation")),
        )
    }));
    findings.extend(history.problems.iter().map(|problem| {
        Finding::warning(
            "transcripts",
            problem.to_string(),
            "Check that file's owner and permissions.",
        )
    }));
    findings
}
