//! Finds the tasks that belong in the inbox.

use std::collections::BTreeSet;

use http::Method;
use muster_events::limits::CLOCK_SKEW_MAX;
use muster_events::{TaskId, Timestamp};
use serde_json::{Map, Value};

use super::{Ledger, Poller};
use crate::api::{fault_of, query};
use crate::{Fault, parse};

const REVIEW_REQUESTS: &str = "is:pr review-requested:@me";
/// GitHub gives no more than 1,000 results of one search.
const PAGES_MAX: usize = 10;

pub(super) struct Found {
    pub nodes: BTreeSet<String>,
    /// No part of any answer was an error.
    pub is_whole: bool,
    /// The searches, or why one of them could not be read to its end.
    pub lists: Result<Vec<String>, Fault>,
}

impl<L: Ledger> Poller<L> {
    /// Short of a `sweep`, only among what has changed since the last search.
    pub(super) async fn search(&mut self, sweep: bool) -> Result<Found, Fault> {
        if sweep {
            self.resolve_repositories().await?;
        }
        let lists = self.lists();
        let window = self.searched_at.filter(|_| !sweep).map(|at| {
            let start = Timestamp(at.0 - CLOCK_SKEW_MAX.as_millis() as i64).to_string();
            format!(" updated:>={}Z", start.split('.').next().unwrap_or_default())
        });
        let window = window.unwrap_or_default();
        let mut found = Found { nodes: BTreeSet::new(), is_whole: true, lists: Ok(lists.clone()) };
        let mut for_review = BTreeSet::new();
        let mut unfinished: Vec<_> = (0..lists.len()).map(|list| (list, Value::Null)).collect();
        for _ in 0..PAGES_MAX {
            if unfinished.is_empty() {
                break;
            }
            let mut variables = Map::new();
            for (list, cursor) in &unfinished {
                let words =
                    format!("{} is:open archived:false sort:updated-desc{window}", lists[*list]);
                variables.insert(format!("query{list}"), words.into());
                variables.insert(format!("after{list}"), cursor.clone());
                variables.insert(format!("want{list}"), true.into());
            }
            let answer = self.ask(query!("Search"), variables.into()).await?;
            self.meet(&answer.data).await?;
            found.is_whole &= answer.errors.is_empty();
            let state = self.ledger.state();
            let swept = state.inbox.hosts.get(&self.host.name).map_or(&[][..], |host| &host.lists);
            for (list, _) in std::mem::take(&mut unfinished) {
                let page = &answer.data[format!("list{list}")];
                if !page["nodes"].is_array() {
                    found.is_whole = false;
                    found.lists = Err(fault_of(answer.errors.first().unwrap_or(&Value::Null)));
                }
                for node in parse::nodes(page).filter_map(|node| parse::text(&node["id"])) {
                    *self.unread.entry(node.clone()).or_insert(true) &=
                        !swept.contains(&lists[list]);
                    for_review.extend((lists[list] == REVIEW_REQUESTS).then(|| node.clone()));
                    found.nodes.insert(node);
                }
                if page["pageInfo"]["hasNextPage"] == true {
                    unfinished.push((list, page["pageInfo"]["endCursor"].clone()));
                }
            }
        }
        if sweep && found.is_whole {
            self.listed_for_review.clear();
            self.unread.retain(|node, _| found.nodes.contains(node));
        }
        self.listed_for_review.append(&mut for_review);
        Ok(found)
    }

    /// At most as many as the query has places for.
    fn lists(&self) -> Vec<String> {
        let own =
            ["is:pr author:@me", REVIEW_REQUESTS, "is:issue assignee:@me", "is:pr assignee:@me"];
        let mut lists = own.map(str::to_owned).to_vec();
        let repositories: String =
            self.repositories.iter().map(|it| format!(" repo:{it}")).collect();
        if !repositories.is_empty() {
            lists.extend(["is:issue", "is:pr"].map(|kind| format!("{kind}{repositories}")));
        }
        lists
    }

    /// A search does not follow a rename, and REST does. It also has a quota of its own.
    async fn resolve_repositories(&mut self) -> Result<(), Fault> {
        let (mut names, mut warnings) = (BTreeSet::new(), Vec::new());
        for name in &self.host.repositories {
            let path = format!("/repos/{name}");
            match self.api.rest(Method::GET, &path, None, self.ledger.now()).await {
                Ok(found) => {
                    let present = found["full_name"].as_str();
                    let present = present.filter(|name| TaskId::split_repository(name).is_some());
                    names.insert(present.unwrap_or(name).to_owned());
                }
                Err(Fault::Refused { status: 404, .. }) => warnings.push(format!(
                    "{} has no repository {name}, or hides it from this token",
                    self.host.name
                )),
                Err(Fault::Refused { .. }) => drop(names.insert(name.clone())),
                Err(fault) => return Err(fault),
            }
        }
        (self.repositories, self.warnings) = (names.into_iter().collect(), warnings);
        Ok(())
    }
}
