//! Where an agent would send its requests, and how to have it send them to the proxy instead.
//!
//! Credentials go where the proxy forwards them. So in any doubt there is no route.

use std::path::{Path, PathBuf};

use muster_home::Environment;
use toml_edit::DocumentMut;
use ureq::http::{HeaderMap, Uri};

use crate::Order;

const ANTHROPIC_API: &str = "https://api.anthropic.com";
const OPENAI_API: &str = "https://api.openai.com/v1";
const CHATGPT_API: &str = "https://chatgpt.com/backend-api/codex";
/// With these an agent reaches its provider in a way that the proxy would not.
const DETOURS: [&str; 4] = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "CLAUDE_CODE_CLIENT_CERT"];

#[derive(Debug, PartialEq, Eq)]
pub struct Route {
    pub base: Base,
    pub switch: Switch,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Base {
    Url(String),
    /// Codex's own provider, whose address depends on the kind of login.
    OpenAi,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Switch {
    Variable(&'static str),
    /// A key of Codex's config.
    Setting(String),
}

impl Route {
    /// The error says why there is none, and quotes no setting's value.
    pub fn find(
        order: &Order,
        argv: &[String],
        env: &Environment,
        cwd: &Path,
    ) -> Result<Self, String> {
        let is_detour = |name: &str| DETOURS.iter().any(|it| it.eq_ignore_ascii_case(name));
        if let Some((name, _)) = env.iter().find(|(name, it)| is_detour(name) && !it.is_empty()) {
            return Err(format!("{name} is set"));
        }
        match order.agent.as_str() {
            "claude" => claude(&order.agent_home, argv, env, cwd),
            "codex" => codex(&order.agent_home, argv, env, cwd),
            _ => Err("only Claude Code and Codex can be".to_owned()),
        }
    }
}

fn claude(home: &Path, argv: &[String], env: &Environment, cwd: &Path) -> Result<Route, String> {
    const VARIABLE: &str = "ANTHROPIC_BASE_URL";
    let words = [&[VARIABLE], &DETOURS[..]].concat();
    let managed =
        ["/etc/claude-code", "/Library/Application Support/ClaudeCode"].map(PathBuf::from);
    let settings = (project(cwd).map(|folder| folder.join(".claude")))
        .chain([home.to_owned()])
        .chain(managed)
        .flat_map(files_in)
        .filter(|file| {
            file.file_name().is_some_and(|it| it.to_string_lossy().contains("settings"))
        });
    none_mentions(settings.chain([home.join(".claude.json")]), &words)?;
    let given = values_of(argv, &["--settings"]).collect::<String>();
    if let Some(word) = words.iter().find(|word| given.contains(*word)) {
        return Err(format!("--settings has {word}"));
    }
    let url = env.get(VARIABLE).filter(|url| !url.is_empty()).unwrap_or(ANTHROPIC_API);
    Ok(Route { base: Base::of(url)?, switch: Switch::Variable(VARIABLE) })
}

/// Only the address of the provider that seems to be in use is changed. So if Codex uses another
/// after all, it merely goes unmetered.
fn codex(home: &Path, argv: &[String], env: &Environment, cwd: &Path) -> Result<Route, String> {
    let own = home.join("config.toml");
    let layers = (project(cwd).map(|folder| folder.join(".codex")))
        .chain([home.to_owned(), "/etc/codex".into()])
        .flat_map(files_in)
        .filter(|file| file.extension().is_some_and(|it| it == "toml") && *file != own);
    none_mentions(layers, &["base_url"])?;
    let text = match std::fs::read_to_string(&own) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(String::new()),
        read => read,
    };
    let config = text.ok().and_then(|text| text.parse::<DocumentMut>().ok());
    let config = config.ok_or_else(|| format!("{} cannot be read", own.display()))?;
    let overrides: Vec<_> =
        values_of(argv, &["-c", "--config"]).filter_map(|it| it.split_once('=')).collect();
    let is_nested = |(_, value): &(&str, &str)| value.contains("base_url");
    let profiles = config.get("profiles").and_then(|profiles| profiles.as_table_like());
    let mut profiles = profiles.into_iter().flat_map(|profiles| profiles.iter());
    if overrides.iter().any(is_nested) || profiles.any(|it| it.1.to_string().contains("base_url")) {
        return Err("a profile or a table on the command line sets a base_url".to_owned());
    }
    let setting = |key: &str| match overrides.iter().rfind(|(name, _)| name.trim() == key) {
        Some((_, value)) => Some(value.trim().trim_matches(['"', '\''])),
        None => key.split('.').try_fold(config.as_item(), |item, part| item.get(part))?.as_str(),
    };
    let provider = setting("model_provider").unwrap_or("openai");
    let key = match provider {
        "openai" => "openai_base_url".to_owned(),
        provider => format!("model_providers.{provider}.base_url"),
    };
    let variable = env.get("OPENAI_BASE_URL").filter(|url| !url.is_empty());
    let (base, switch) = match (setting(&key).filter(|url| !url.is_empty()), variable) {
        (Some(url), _) => (Base::of(url)?, Switch::Setting(key)),
        _ if provider != "openai" => return Err("its provider has no base_url".to_owned()),
        (None, Some(url)) => (Base::of(url)?, Switch::Variable("OPENAI_BASE_URL")),
        _ if setting("chatgpt_base_url").is_some() => return Err("chatgpt_base_url is set".into()),
        (None, None) => (Base::OpenAi, Switch::Setting(key)),
    };
    Ok(Route { base, switch })
}

impl Base {
    fn of(url: &str) -> Result<Self, String> {
        let is_plain = url.parse::<Uri>().is_ok_and(|uri| {
            matches!(uri.scheme_str(), Some("http" | "https")) && !url.contains(['@', '?', '#'])
        });
        let base = is_plain.then(|| Self::Url(url.trim_end_matches('/').to_owned()));
        base.ok_or_else(|| "its base URL is not a plain http or https one".to_owned())
    }

    /// For a request with these headers. It has no slash at its end.
    pub fn url(&self, headers: &HeaderMap) -> &str {
        match self {
            Self::Url(url) => url,
            Self::OpenAi if headers.contains_key("chatgpt-account-id") => CHATGPT_API,
            Self::OpenAi => OPENAI_API,
        }
    }
}

impl Switch {
    pub fn point_at(&self, url: &str, argv: &mut Vec<String>, env: &mut Environment) {
        match self {
            Self::Variable(name) => env.set_for_this_session(name, url),
            Self::Setting(key) => {
                // muster's own options start here: after the user's, and before any operand.
                let at = argv.iter().position(|word| word == "--no-daemon").unwrap_or(argv.len());
                argv.splice(at..at, ["-c".to_owned(), format!("{key}=\"{url}\"")]);
            }
        }
    }
}

/// The value of each use of the option that has these names.
fn values_of<'a>(argv: &'a [String], names: &'a [&str]) -> impl Iterator<Item = &'a str> {
    argv.iter().enumerate().filter_map(move |(index, word)| {
        match names.iter().find_map(|name| word.strip_prefix(name))? {
            "" => argv.get(index + 1).map(String::as_str),
            joined => Some(joined.trim_start_matches('=')),
        }
    })
}

/// The folders up to the checkout's root. Above that may lie the settings of another account.
fn project(cwd: &Path) -> impl Iterator<Item = &Path> {
    let root = cwd.ancestors().position(|folder| folder.join(".git").exists());
    cwd.ancestors().take(root.map_or(usize::MAX, |root| root + 1))
}

fn files_in(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    muster_home::files::children(&folder).into_iter()
}

fn none_mentions(files: impl Iterator<Item = PathBuf>, words: &[&str]) -> Result<(), String> {
    for file in files.filter(|file| file.is_file()) {
        let text = std::fs::read_to_string(&file).unwrap_or_default().to_lowercase();
        if let Some(word) = words.iter().find(|word| text.contains(&word.to_lowercase())) {
            return Err(format!("{} has {word}", file.display()));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;
