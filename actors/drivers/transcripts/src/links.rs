//! Finds the web addresses in text.

use std::collections::HashSet;

use muster_events::{Problem, SessionView};

use crate::{Conversation, Library};

/// Browsers refuse much longer ones.
const URL_BYTES_MAX: usize = 8 << 10;

impl Conversation {
    /// Newest first, with those in tools' calls and results.
    pub fn urls(&self) -> Result<Vec<String>, Problem> {
        Ok(urls(self.entries()?.iter().map(|entry| entry.text.as_str())))
    }
}

impl Library {
    /// Those of the session's conversation or, where it has no transcript, of its scrollback.
    pub fn urls_of_session(
        &self,
        session: &SessionView,
        scrollback: impl FnOnce() -> Result<String, Problem>,
    ) -> Result<Vec<String>, Problem> {
        let known = session.agent.clone().filter(|_| session.conversation.is_some());
        let history = known.and_then(|agent| Some(self.of_agents(&[agent]).ok()?.scan()));
        let mut listed = history.iter().flat_map(|history| history.listed());
        match listed.find(|it| Some(&it.id) == session.conversation.as_ref()) {
            Some(conversation) => conversation.urls(),
            None => Ok(urls(scrollback()?.lines())),
        }
    }
}

/// Every http and https address in these texts, once each, the last first.
pub fn urls<'a>(texts: impl DoubleEndedIterator<Item = &'a str>) -> Vec<String> {
    let mut seen = HashSet::new();
    let found = texts.rev().flat_map(|text| in_text(text).into_iter().rev());
    found.filter(|url| seen.insert(*url)).map(str::to_owned).collect()
}

fn in_text(mut text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    while let Some(start) = text.find("http") {
        let rest = &text[start..];
        let Some(scheme) = ["https://", "http://"].into_iter().find(|it| rest.starts_with(it))
        else {
            text = &rest["http".len()..];
            continue;
        };
        let url = &rest[..length(rest)];
        text = &rest[url.len()..];
        let url = url.trim_end_matches(['.', ',', ';', ':', '!', '?', '*']);
        let has_host = (url.get(scheme.len()..))
            .is_some_and(|host| host.starts_with(|c: char| c.is_alphanumeric() || c == '['));
        if has_host && url.len() <= URL_BYTES_MAX {
            found.push(url);
        }
    }
    found
}

/// An address may have brackets of its own, but one that closes an outer pair ends it.
fn length(text: &str) -> usize {
    let mut depth = 0;
    let is_end = |c: char| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        let is_foreign = !c.is_ascii() && !c.is_alphanumeric();
        depth < 0 || is_foreign || c <= ' ' || "\"'`<>{}|\\^\x7f".contains(c)
    };
    text.find(is_end).unwrap_or(text.len())
}
