//! The name of a task, as people write it and as GitHub links to it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Problem;

/// `owner/repo#12`, or `host/owner/repo#12` anywhere but on github.com.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskId {
    pub host: String,
    /// `owner/repo`.
    pub repository: String,
    pub number: u32,
}

impl TaskId {
    pub const DEFAULT_HOST: &str = "github.com";

    pub fn new(host: &str, repository: &str, number: u32) -> Self {
        Self { host: host.to_owned(), repository: repository.to_owned(), number }
    }

    /// `repo` of `owner/repo`.
    pub fn repository_name(&self) -> &str {
        self.repository.rsplit('/').next().unwrap_or_default()
    }

    /// GitHub ignores the case of names.
    pub fn is(&self, other: &Self) -> bool {
        self.number == other.number
            && self.host == other.host
            && self.repository.eq_ignore_ascii_case(&other.repository)
    }

    /// `owner/repo` or `host/owner/repo`, as the host and the rest.
    pub fn split_repository(text: &str) -> Option<(Option<String>, &str)> {
        let is_name = |name: &str| {
            !matches!(name, "" | "." | "..")
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let (host, repository) = match text.split_once('/')? {
            (host, rest) if rest.contains('/') => (Some(host), rest),
            _ => (None, text),
        };
        let (owner, name) = repository.split_once('/')?;
        let is_host = host.is_none_or(|host| host.splitn(2, ':').all(is_name));
        (is_host && is_name(owner) && is_name(name))
            .then(|| (host.map(str::to_ascii_lowercase), repository))
    }

    fn parse(text: &str) -> Option<Self> {
        let (place, number) = match text.split_once("://") {
            Some(("https" | "http", url)) => {
                let parts: Vec<_> = url.split(['?', '#']).next()?.split('/').collect();
                let [host, owner, name, "pull" | "issues", number, ..] = parts[..] else {
                    return None;
                };
                (format!("{}/{owner}/{name}", host.trim_start_matches("www.")), number)
            }
            Some(_) => return None,
            None => text.split_once('#').map(|(place, number)| (place.to_owned(), number))?,
        };
        let (host, repository) = Self::split_repository(&place)?;
        let number = number.parse().ok().filter(|it| *it > 0 && !number.starts_with('+'))?;
        Some(Self::new(host.as_deref().unwrap_or(Self::DEFAULT_HOST), repository, number))
    }
}

impl FromStr for TaskId {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        Self::parse(text.trim()).ok_or_else(|| {
            Problem::usage(format!("{text:?} is not an issue or a pull request"))
                .hint("Write owner/repo#12, or paste its URL.")
        })
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.host != Self::DEFAULT_HOST {
            write!(f, "{}/", self.host)?;
        }
        write!(f, "{}#{}", self.repository, self.number)
    }
}

impl Serialize for TaskId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            (&self.host, &self.repository, self.number).serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for TaskId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return String::deserialize(deserializer)?.parse().map_err(de::Error::custom);
        }
        let (host, repository, number) = Deserialize::deserialize(deserializer)?;
        Ok(Self { host, repository, number })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_urls_are_read() {
        for (written, shown) in [
            ("acme/api#12", "acme/api#12"),
            (" github.com/acme/api.js#12\n", "acme/api.js#12"),
            ("https://github.com/acme/api/pull/12", "acme/api#12"),
            ("https://www.github.com/acme/api/pull/12/files?w=1", "acme/api#12"),
            ("https://github.com/acme/api/issues/12#issuecomment-3", "acme/api#12"),
            ("https://Git.Example.com:8443/a/b/issues/1", "git.example.com:8443/a/b#1"),
        ] {
            assert_eq!(written.parse::<TaskId>().unwrap().to_string(), shown);
            assert_eq!(shown.parse::<TaskId>().unwrap().to_string(), shown);
        }
        let urls = ["https://github.com/a/b", "ftp://h/a/b/pull/1", "https://u@h/a/b/pull/1"];
        let names = ["", "#1", "api#1", "a/b", "a/b#0", "a/b#+1", "a/..#1", "a/b c#1", "h/a/b/c#1"];
        for wrong in urls.iter().chain(&names) {
            assert!(wrong.parse::<TaskId>().is_err(), "{wrong}");
        }
    }
}
