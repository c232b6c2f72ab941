//! What config says about GitHub: which hosts to poll, at which URLs, and for which repositories.

use std::collections::BTreeMap;
use std::time::Duration;

use muster_events::TaskId;
use serde::Deserialize;

use crate::yaml::{Checked, Node, Remark};

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct GithubConfig {
    enabled: bool,
    /// The host that the next three keys are about.
    host: Option<String>,
    api_url: Option<String>,
    graphql_url: Option<String>,
    repositories: Vec<String>,
    /// Further hosts.
    hosts: BTreeMap<String, HostConfig>,
    poll_seconds: u64,
    timeout_seconds: u64,
}

impl Default for GithubConfig {
    fn default() -> Self {
        Self {
            enabled: true,
            host: None,
            api_url: None,
            graphql_url: None,
            repositories: Vec::new(),
            hosts: BTreeMap::new(),
            poll_seconds: 60,
            timeout_seconds: 30,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
struct HostConfig {
    api_url: Option<String>,
    graphql_url: Option<String>,
    repositories: Vec<String>,
}

/// One host, with every default filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GithubHost {
    pub name: String,
    pub api_url: String,
    pub graphql_url: String,
    /// Each as `owner/name`.
    pub repositories: Vec<String>,
    pub interval: Duration,
    pub timeout: Duration,
}

impl GithubHost {
    /// Whether GitHub itself runs the host of this name. Any other is an Enterprise Server.
    pub fn is_cloud(name: &str) -> bool {
        name == TaskId::DEFAULT_HOST || name.ends_with(".ghe.com")
    }
}

impl GithubConfig {
    /// The default host first. `from_env` is `GH_HOST`.
    pub fn hosts(&self, from_env: Option<&str>) -> Vec<GithubHost> {
        let name = self.host.as_deref().or(from_env.filter(|name| is_host(name)));
        let name = name.unwrap_or(TaskId::DEFAULT_HOST);
        let first = self.hosts.get(name).cloned().unwrap_or_else(|| self.default_host());
        let others = self.hosts.iter().filter(|(other, _)| *other != name);
        let hosts =
            [(name, &first)].into_iter().chain(others.map(|(name, it)| (name.as_str(), it)));
        let complete = |(name, host): (&str, &HostConfig)| {
            let name = name.to_ascii_lowercase();
            let (api_url, graphql_url) = host.urls(&name);
            GithubHost {
                name,
                api_url,
                graphql_url,
                repositories: host.repositories.clone(),
                interval: Duration::from_secs(self.poll_seconds),
                timeout: Duration::from_secs(self.timeout_seconds),
            }
        };
        hosts.filter(|_| self.enabled).map(complete).collect()
    }

    fn default_host(&self) -> HostConfig {
        let Self { api_url, graphql_url, repositories, .. } = self.clone();
        HostConfig { api_url, graphql_url, repositories }
    }

    pub(super) fn check<'a>(&self, node: &'a Node) -> Checked<'a> {
        for (key, seconds) in
            [("poll_seconds", self.poll_seconds), ("timeout_seconds", self.timeout_seconds)]
        {
            if !(1..=86_400).contains(&seconds) {
                return Err((node.under(key), Remark::new("expected a number from 1 to 86400")));
            }
        }
        let named = self.hosts.keys().map(|name| (name, node.under("hosts").under(name)));
        let mut named = named.chain(self.host.iter().map(|name| (name, node.under("host"))));
        if let Some((_, node)) = named.find(|(name, _)| !is_host(name)) {
            return Err((node, Remark::new("expected a host's name, such as github.example.com")));
        }
        let default = self.host.as_deref().unwrap_or(TaskId::DEFAULT_HOST);
        if self.hosts.contains_key(default) && self.default_host() != HostConfig::default() {
            let remark = Remark::new("this host is also set up directly under `github`")
                .hint("Keep its keys in one of the two places.");
            return Err((node.under("hosts").under(default), remark));
        }
        self.default_host().check(node)?;
        self.hosts.iter().try_for_each(|(name, host)| host.check(node.under("hosts").under(name)))
    }
}

impl HostConfig {
    /// One given URL implies the other, so that no request goes to the host's own by an oversight.
    fn urls(&self, host: &str) -> (String, String) {
        let given =
            |url: &Option<String>| url.as_deref().map(|url| url.trim_end_matches('/').to_owned());
        let graphql = given(&self.graphql_url);
        let api = given(&self.api_url).unwrap_or_else(|| match &graphql {
            Some(url) if url.ends_with("/api/graphql") => url.replace("/api/graphql", "/api/v3"),
            Some(url) => url.trim_end_matches("/graphql").to_owned(),
            None if GithubHost::is_cloud(host) => format!("https://api.{host}"),
            None => format!("https://{host}/api/v3"),
        });
        let graphql = graphql.unwrap_or_else(|| format!("{}/graphql", api.trim_end_matches("/v3")));
        (api, graphql)
    }

    fn check<'a>(&self, node: &'a Node) -> Checked<'a> {
        for (key, url) in [("api_url", &self.api_url), ("graphql_url", &self.graphql_url)] {
            if url.as_deref().is_some_and(|url| !is_safe_for_a_token(url)) {
                let remark = Remark::new("expected an https:// address")
                    .hint("Your token is sent there, so http:// will do only for this machine.");
                return Err((node.under(key), remark));
            }
        }
        let is_wrong = |name: &String| !matches!(TaskId::split_repository(name), Some((None, _)));
        match self.repositories.iter().position(is_wrong) {
            Some(at) => {
                Err((node.under("repositories").item(at), Remark::new("expected owner/name")))
            }
            None => Ok(()),
        }
    }
}

fn is_host(name: &str) -> bool {
    matches!(TaskId::split_repository(&format!("{name}/a/b")), Some((Some(_), "a/b")))
}

fn is_safe_for_a_token(url: &str) -> bool {
    let Some((scheme, rest)) = url.split_once("://") else { return false };
    let authority = rest.split('/').next().unwrap_or_default();
    let is_local = matches!(authority.split(':').next(), Some("127.0.0.1" | "localhost"));
    is_host(authority)
        && !rest.contains([' ', '?', '#'])
        && (scheme == "https" || (scheme == "http" && is_local))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_host_has_its_urls_and_one_override_moves_both() {
        let urls = |host, api: Option<&str>, graphql: Option<&str>| {
            let (api_url, graphql_url) = (api.map(str::to_owned), graphql.map(str::to_owned));
            let (api, graphql) =
                HostConfig { api_url, graphql_url, ..HostConfig::default() }.urls(host);
            format!("{api} {graphql}")
        };
        assert_eq!(
            urls("github.com", None, None),
            "https://api.github.com https://api.github.com/graphql"
        );
        assert_eq!(
            urls("a.ghe.com", None, None),
            "https://api.a.ghe.com https://api.a.ghe.com/graphql"
        );
        assert_eq!(
            urls("git.test", None, None),
            "https://git.test/api/v3 https://git.test/api/graphql"
        );
        assert_eq!(
            urls("github.com", Some("https://p.test/"), None),
            "https://p.test https://p.test/graphql"
        );
        assert_eq!(
            urls("github.com", None, Some("https://p.test/api/graphql")),
            "https://p.test/api/v3 https://p.test/api/graphql"
        );
    }

    #[test]
    fn a_token_goes_in_the_clear_only_to_this_machine() {
        assert!(
            ["https://git.test/api/v3", "http://127.0.0.1:80", "http://localhost/"]
                .into_iter()
                .all(is_safe_for_a_token)
        );
        for url in [
            "http://git.test",
            "http://localhost.git.test",
            "http://localhost:1@git.test",
            "git.test",
            "https://",
        ] {
            assert!(!is_safe_for_a_token(url), "{url}");
        }
    }
}
