//! Reads the agents' own files, off the loop's thread.

use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use muster_client::Client;
use muster_events::Problem;
use muster_home::{Config, Environment};
use muster_transcripts::{Conversation, Library};

use crate::flow::conversations::{Finding, Query};

/// `tell` hears each finding as it comes.
pub fn answer(
    client: &Client,
    query: Query,
    tell: &(dyn Fn(Finding) + Sync),
) -> Result<(), Problem> {
    let config = Config::load(client.home())?.config;
    let library = Library::new(client.home(), &config, &Environment::current());
    match query {
        Query::List => list(&library, tell),
        Query::Transcript(it) => tell(Finding::Transcript(it.clone(), it.entries()?)),
        Query::Use(it, command) => tell(Finding::Use(sign_of_use(&library, &it), command)),
        Query::Links(session, view) => {
            let session = view.session(session)?;
            let urls = library.urls_of_session(session, || {
                Ok(muster_terminal::read(&client.terminal_dir(session), Some(usize::MAX))?)
            })?;
            tell(Finding::Links(muster_github::describe_links(
                client.home(),
                &config,
                &view,
                urls,
            )));
        }
    }
    Ok(())
}

/// Reads it again, since the list may have been open for long.
fn sign_of_use(library: &Library, listed: &Conversation) -> Option<String> {
    let agents = std::slice::from_ref(&listed.root.agent);
    let history = library.of_agents(agents).map(|it| it.scan()).unwrap_or_default();
    let mut all = history.conversations.iter();
    let fresh = all.find(|it| it.id == listed.id && it.root.folder == listed.root.folder);
    fresh.unwrap_or(listed).sign_of_use(SystemTime::now().into())
}

/// Each agent has a thread, so that none waits for the slowest.
fn list(library: &Library, tell: &(dyn Fn(Finding) + Sync)) {
    tell(Finding::Begun);
    let left = &Mutex::new(muster_transcripts::agents().count());
    std::thread::scope(|scope| {
        for agent in muster_transcripts::agents() {
            scope.spawn(move || {
                let history =
                    library.of_agents(&[agent.to_owned()]).map(|it| it.scan()).unwrap_or_default();
                let listed = history.conversations.into_iter().filter(|it| it.is_listed());
                let (conversations, now) =
                    (listed.map(Arc::new).collect(), SystemTime::now().into());
                if let Ok(mut left) = left.lock() {
                    *left -= 1;
                    tell(Finding::Listed { agent, conversations, left: *left, now });
                }
            });
        }
    });
}
