//! Gives the addresses of issues and pull requests their titles and states, or soon gives up.
//!
//! The inbox knows some. The others are asked for, which puts none of them in the inbox. Only a
//! configured host is ever asked, whatever an address names.

use std::collections::BTreeMap;

use http::Method;
use muster_events::limits::{
    LINK_LOOKUP_WAIT, LINK_LOOKUPS_MAX, LINK_TITLE_AGE_MAX, PREVIEW_CHARS_MAX,
};
use muster_events::task::{TaskId, TaskState};
use muster_events::{Timestamp, View, one_line};
use muster_home::{Config, Environment, GithubHost, Home, files};
use serde::{Deserialize, Serialize};
use tokio::task::JoinSet;

use crate::Api;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Link {
    pub url: String,
    pub task: Option<TaskId>,
    pub title: Option<String>,
    pub state: Option<TaskState>,
}

#[derive(Serialize, Deserialize)]
struct Heard {
    title: String,
    state: TaskState,
    at: Timestamp,
}

/// Blocks for `LINK_LOOKUP_WAIT` at most.
pub fn describe_links(home: &Home, config: &Config, view: &View, urls: Vec<String>) -> Vec<Link> {
    let link = |url: String| {
        let task = url.parse::<TaskId>().ok();
        let row = task.as_ref().and_then(|id| view.tasks.values().find(|row| row.task.is(id)));
        Link { url, title: row.map(|it| it.title.clone()), state: row.map(|it| it.state), task }
    };
    let mut links: Vec<_> = urls.into_iter().map(link).collect();
    let (file, now) = (home.cache_dir().join("links.json"), std::time::SystemTime::now().into());
    let mut heard: BTreeMap<TaskId, Heard> =
        serde_json::from_slice(&std::fs::read(&file).unwrap_or_default()).unwrap_or_default();
    heard.retain(|_, it| Timestamp::since(now, it.at) < LINK_TITLE_AGE_MAX);
    let mut unknown = Vec::new();
    for task in links.iter().filter(|it| it.title.is_none()).filter_map(|it| it.task.clone()) {
        if !heard.contains_key(&task)
            && !unknown.contains(&task)
            && unknown.len() < LINK_LOOKUPS_MAX
        {
            unknown.push(task);
        }
    }
    if !unknown.is_empty() {
        heard.extend(look_up(config, &unknown, now));
        let _ = files::create_private_dir(&home.cache_dir())
            .and_then(|()| files::write_private(&file, &serde_json::to_vec(&heard)?));
    }
    for link in links.iter_mut().filter(|link| link.title.is_none()) {
        let found = link.task.as_ref().and_then(|task| heard.get(task));
        (link.title, link.state) = found.map(|it| (it.title.clone(), it.state)).unzip();
    }
    links
}

fn look_up(config: &Config, tasks: &[TaskId], now: Timestamp) -> Vec<(TaskId, Heard)> {
    let (env, mut found) = (Environment::current(), Vec::new());
    let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() else {
        return found;
    };
    let ask = async {
        let mut answers = JoinSet::new();
        for host in config.github.hosts(env.get("GH_HOST")) {
            let own: Vec<_> = tasks.iter().filter(|task| task.host == host.name).collect();
            if !own.is_empty()
                && let Some(api) = connect(&host, &env).await
            {
                own.into_iter()
                    .for_each(|task| drop(answers.spawn(hear(api.clone(), task.clone(), now))));
            }
        }
        while let Some(answer) = answers.join_next().await {
            found.extend(answer.ok().flatten());
        }
    };
    let _ = runtime.block_on(async { tokio::time::timeout(LINK_LOOKUP_WAIT, ask).await });
    // A name that is still being resolved must not hold anyone up.
    runtime.shutdown_background();
    found
}

async fn connect(host: &GithubHost, env: &Environment) -> Option<Api> {
    Api::new(host, &crate::token(&host.name, env).await.ok()??, env).ok()
}

async fn hear(mut api: Api, task: TaskId, at: Timestamp) -> Option<(TaskId, Heard)> {
    let path = format!("/repos/{}/issues/{}", task.repository, task.number);
    let issue = api.rest(Method::GET, &path, None, at).await.ok()?;
    let state = match issue["state"].as_str()? {
        _ if issue["pull_request"]["merged_at"].is_string() => TaskState::Merged,
        "open" => TaskState::Open,
        _ => TaskState::Closed,
    };
    Some((task, Heard { title: one_line(issue["title"].as_str()?, PREVIEW_CHARS_MAX), state, at }))
}
