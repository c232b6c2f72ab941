//! What `muster doctor` finds about profiles. Nothing here writes, or opens a credentials file.

use std::collections::BTreeMap;
use std::path::Path;

use muster_agents::capabilities::{Capabilities, Support};
use muster_agents::profile;
use muster_events::Problem;
use muster_home::vocabulary::HookEvent;
use muster_home::{Config, Profile, Wanted, files};
use serde::Serialize;

use crate::dialect::Dialect;
use crate::parts::hooks::{self, Place};
use crate::parts::toml;
use crate::plan::{Options, Plan, change};
use crate::wiring::{Gap, Wiring};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// Such as `hook_trust`.
    pub check: &'static str,
    pub profile: Option<String>,
    pub level: Level,
    pub message: String,
    /// Every warning and error has one.
    pub remedy: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Ok,
    Warning,
    Error,
}

impl Finding {
    pub fn ok(check: &'static str, message: impl Into<String>) -> Self {
        Self { check, profile: None, level: Level::Ok, message: message.into(), remedy: None }
    }

    pub fn warning(
        check: &'static str,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self { level: Level::Warning, remedy: Some(remedy.into()), ..Self::ok(check, message) }
    }

    pub fn error(check: &'static str, problem: &Problem) -> Self {
        let remedy = problem.hint.as_deref().unwrap_or("Mend that, and run `muster doctor` again.");
        Self { level: Level::Error, ..Self::warning(check, problem.to_string(), remedy) }
    }

    pub fn about(self, profile: &Profile) -> Self {
        Self { profile: Some(profile.name.clone()), ..self }
    }
}

pub fn check_profile(profile: &Profile, wiring: &Wiring, options: Options) -> Vec<Finding> {
    let (name, has) = (&profile.name, Capabilities::of(&profile.agent));
    let deploy = format!("Run `muster deploy --profile {name}`.");
    let mut findings =
        vec![match Plan::new(profile, wiring, options).map(|plan| plan.changes.len()) {
            Ok(0) if !wiring.hooks.is_empty() && !options.home.stable_binary().exists() => {
                Finding::warning("deployed", "its hooks call a muster that is gone", deploy)
            }
            Ok(0) => {
                Finding::ok("deployed", format!("{} is up to date", profile.config_dir.display()))
            }
            Ok(_) => Finding::warning("deployed", "its files differ from the config", deploy),
            Err(problem) => Finding::error("deployed", &problem),
        }];
    findings.extend(
        wiring
            .omitted
            .iter()
            .map(|gap| Finding::warning("omitted", gap.sentence("omitted"), remedy(gap))),
    );
    findings.extend(wiring.blind.iter().map(|gap| {
        Finding::warning(
            "blind",
            gap.sentence("is partly blind"),
            "Do not rely on it for that with this agent.",
        )
    }));
    let separate = has.profiles.or_why(&profile.agent, "a folder for each profile");
    let shared = (has.credentials == Support::Absent)
        .then(|| format!("the profiles of {} share their logins", profile.agent));
    findings.extend(separate.err().or(shared).map(|why| {
        Finding::warning(
            "account",
            why,
            format!("Check whose account `muster run --profile {name}` is on."),
        )
    }));
    if let Some(file) = has.credentials.yes().map(|file| profile::file(profile, options.env, file))
    {
        findings.push(match file.exists() {
            true => Finding::ok("credentials", format!("{} exists", file.display())),
            false => Finding::warning(
                "credentials",
                format!("there is no {}", file.display()),
                format!("Log in through `muster run --profile {name}`, unless it uses an API key or a keychain."),
            ),
        });
    }
    findings.extend(hook_trust(profile));
    findings.into_iter().map(|finding| finding.about(profile)).collect()
}

fn remedy(Gap { profile, kind, name, .. }: &Gap) -> String {
    let own = format!("profiles.{profile}.deploy");
    match *kind {
        "hook" | "mcp_server" => {
            format!("Use another agent, or accept it with `{own}.{kind}s.{name}.enabled: false`.")
        }
        _ => {
            format!("Place it by hand, and list `{kind}` only under the profiles that can use it.")
        }
    }
}

/// A stored hash says that something in that place was once trusted, and not that this is.
pub fn hook_trust(profile: &Profile) -> Option<Finding> {
    Dialect::of(&profile.agent).filter(|dialect| *dialect == Dialect::Codex)?;
    let has = Capabilities::of(&profile.agent);
    let text = |file: &Path| change::read(file).ok().flatten().unwrap_or_default();
    let hooks_file = profile.config_dir.join(has.hooks.yes()?);
    let config = toml::parse(&text(&profile.config_dir.join(has.mcp_servers.yes()?)));
    let config = config.map(|document| toml::to_json(document.as_item())).unwrap_or_default();
    let places = hooks::places(&text(&hooks_file));
    let lacks_trust = |Place { event, group, handler }: &&Place| {
        let known = HookEvent::ALL.iter().find(|it| it.familiar_name() == event);
        let event =
            known.map_or("", |it| if *it == HookEvent::SessionStop { "stop" } else { it.name() });
        let files = [Some(hooks_file.clone()), hooks_file.canonicalize().ok()];
        !files.iter().flatten().any(|file| {
            let state =
                &config["hooks"]["state"][format!("{}:{event}:{group}:{handler}", file.display())];
            state["trusted_hash"].is_string() && state["enabled"] != "false"
        })
    };
    let remedy =
        format!("Start `muster run --profile {}`, and trust them when Codex asks.", profile.name);
    match (places.iter().filter(lacks_trust).count(), places.len()) {
        (_, 0) => None,
        (0, _) => Some(Finding::ok(
            "hook_trust",
            "unknown: Codex has trust on record, and asks again if it is stale",
        )),
        (some, all) => {
            let message =
                format!("untrusted: Codex will not run {some} of muster's {all} hook entries");
            Some(Finding::warning("hook_trust", message, remedy))
        }
    }
}

/// Says which profile a shared root falls to.
pub fn check_roots(config: &Config) -> Vec<Finding> {
    let mut sharers: BTreeMap<_, Vec<&Profile>> = BTreeMap::new();
    for profile in config.profiles.values() {
        for root in &profile.roots {
            sharers.entry(files::real(root)).or_default().push(profile);
        }
    }
    let mut findings = Vec::new();
    for (root, mut profiles) in sharers {
        profiles.dedup();
        let chosen = config.resolve(Wanted::default(), &root).ok().and_then(|it| it.profile);
        let Some(chosen) = chosen.filter(|_| profiles.len() > 1) else { continue };
        let names: Vec<_> = profiles.iter().map(|it| it.name.as_str()).collect();
        let message = format!(
            "{} is shared by {}, and falls to {}",
            root.display(),
            names.join(", "),
            chosen.name
        );
        let is_by_name = config.setup.default_profile.as_ref() != Some(&chosen.name)
            && profiles.iter().filter(|it| it.agent == chosen.agent).count() > 1;
        findings.push(match is_by_name {
            true => Finding::warning(
                "shared_root",
                message,
                "Make one of them `setup.default_profile`, or pass --profile there.",
            ),
            false => Finding::ok("shared_root", message),
        });
    }
    findings
}
