//! Mentions: where a text calls on muster, and whether that call may start an agent.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{prose, words};
use crate::task::{Known, Post, Task};
use crate::{AgentState, Seq, State, one_line};

const LOGIN_CHARS_MAX: usize = 60;
/// GitHub rounds its times down to the second, and an agent that was waiting for permission to post
/// is seen to work again only a moment after it has.
const TURN_START_SLACK: Duration = Duration::from_secs(3);

/// A mention that has been accepted, and has no agent yet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PendingMention {
    /// The node of its post.
    pub post: String,
    /// The record that accepted it.
    pub record: Seq,
}

/// The first `@handle` in a text, or `/handle` at the start of a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The next word on its line, in lower case. It may name an agent.
    pub next_word: Option<String>,
}

impl Call {
    pub fn find(markdown: &str, handle: &str) -> Option<Self> {
        let handle = handle.to_lowercase();
        if !markdown.to_lowercase().contains(&handle) {
            return None;
        }
        prose(markdown).to_lowercase().lines().find_map(|line| {
            // Within a sentence, `/muster` is more likely a path.
            let is_call = |(index, word): (usize, &str)| {
                word.strip_prefix('@').or(word.strip_prefix('/').filter(|_| index == 0))
                    == Some(&handle)
            };
            let mut words = words(line).enumerate();
            words
                .any(is_call)
                .then(|| Self { next_word: words.next().map(|(_, it)| it.to_owned()) })
        })
    }
}

/// Why the mention in this post starts nothing.
pub fn objection(state: &State, task: &Task, post: &Known<Post>) -> Option<String> {
    let outsider = post.writers().enumerate().find(|(_, login)| !is_allowed(state, task, *login));
    let lead = state.lead(&task.id)?;
    Some(match outsider {
        _ if post.seen.backlog => "it was written before muster first looked".to_owned(),
        Some((0, author)) => format!("{} is not an allowed login", named(author)),
        Some((_, editor)) => format!("{} has edited it", named(editor)),
        _ if post.edited_at.is_some() && post.editors.is_empty() => {
            format!("{} has edited it", named(None))
        }
        _ if post.minimized => "it is hidden".to_owned(),
        _ if post.is_from_agent() => "an agent wrote it".to_owned(),
        _ if may_be_an_agents(state, task, post) => {
            "it was posted as you while an agent worked on this task".to_owned()
        }
        _ if !lead.is_open() => format!("{} is {}", lead.id, lead.state.name()),
        _ => return stranger_of(state, lead),
    })
}

/// Why nothing unattended may run in this task's checkout: a tree can carry an agent's hooks.
pub fn stranger_of(state: &State, task: &Task) -> Option<String> {
    let branches = task.branches.as_ref().filter(|branches| branches.fork)?;
    let owner = branches.head_repository.as_deref().and_then(|name| name.split('/').next());
    let is_trusted = state.inbox.is_you(&task.id, owner) || is_allowed(state, task, owner);
    (!is_trusted).then(|| format!("it comes from a fork of {}", named(owner)))
}

fn is_allowed(state: &State, task: &Task, login: Option<&str>) -> bool {
    let logins = login.zip(state.inbox.login(&task.id.host));
    logins.is_some_and(|(login, you)| state.settings.automation.allows(login, you))
}

/// An agent that runs `gh` posts as the user, and nothing but the time tells the two apart.
fn may_be_an_agents(state: &State, task: &Task, post: &Post) -> bool {
    let (workspaces, written) = (state.workspaces_of(&task.id), post.written_at());
    let tasks = workspaces.iter().filter_map(|workspace| state.inbox.tasks.get(workspace.task()?));
    let mut turns = tasks.flat_map(|task| &task.work.turns);
    let mut agents = state.agents_in(&workspaces).into_iter();
    let had_begun = |from| from <= written.plus(TURN_START_SLACK);
    post.writers().any(|login| state.inbox.is_you(&task.id, login))
        && (turns.any(|(from, to)| had_begun(*from) && written <= *to)
            || agents.any(|agent| agent.state() == AgentState::Working && had_begun(agent.since)))
}

fn named(login: Option<&str>) -> String {
    login.map_or("someone unknown".to_owned(), |login| one_line(login, LOGIN_CHARS_MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_text_that_itself_calls_counts() {
        let calls = [
            ("@muster", None),
            ("Thanks. @Muster Codex, go", Some("codex")),
            ("@model:l\r\n@muster codex\r\n", Some("codex")),
            ("@muster\ncodex", None),
            ("Details\n/muster claude", Some("claude")),
            ("- **@muster**: please", Some("please")),
            ("> @muster codex\n\n(@muster)", None),
            ("<code>x</code> @muster", None),
        ];
        for (text, next) in calls {
            let next_word = next.map(str::to_owned);
            assert_eq!(Call::find(text, "muster"), Some(Call { next_word }), "{text:?}");
        }
        for text in [
            "> @muster",
            "> Do it\n@muster",
            "Write `@muster` to start",
            "```\n@muster\n```",
            "~~~\n/muster",
            "Like so:\n\n    @muster",
            "<!-- @muster -->",
            "<pre>\n@muster\n</pre>",
            "<blockquote>\n\n@muster\n\n</blockquote>",
            "Use <code> @muster </code>",
            "They wrote \"@muster\"",
            "They wrote \"please @muster codex\" there",
            "They wrote “so @muster go” there",
            "![ @muster ](x.png)",
            "`x` /muster",
            "me@muster @muster-bot @muster/team @musters @muster.dev",
            "It is in /muster now",
            "/muster/src is empty",
        ] {
            assert_eq!(Call::find(text, "muster"), None, "{text:?}");
        }
        assert!(Call::find("@muster", "bot").is_none() && Call::find("/bot", "Bot").is_some());
    }
}
