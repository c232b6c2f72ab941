//! The fake GitHub's items, in the shapes of GitHub's schema.

use std::collections::BTreeSet;

use muster_client::TaskId;
use serde_json::{Value, json};

use super::FakeGithub;
use super::world::{Comment, Edit, Item, World};
use crate::json::merged;

const SEARCH_RESULTS_MAX: usize = 1000;

impl World {
    /// A field of `Query`.
    pub fn root(&self, field: &str, arguments: &Value) -> Value {
        let text = |name| arguments[name].as_str().unwrap_or_default();
        match field {
            "viewer" => user(Some(FakeGithub::LOGIN)),
            "search" => self.search(text("query")),
            "nodes" => {
                let ids = arguments["ids"].as_array().into_iter().flatten();
                ids.map(|id| self.node(id.as_str().unwrap_or_default())).collect()
            }
            "repository" => {
                let name = self.present_name(&format!("{}/{}", text("owner"), text("name")));
                json!(name.map(|name| json!({"id": name, "viewerDefaultMergeMethod": "SQUASH"})))
            }
            _ => Value::Null,
        }
    }

    pub fn numbered(&self, repository: &Value, arguments: &Value) -> Value {
        let id =
            format!("{}#{}", repository["id"].as_str().unwrap_or_default(), arguments["number"]);
        id.parse().map_or(Value::Null, |id| self.reference(&id))
    }

    fn reference(&self, id: &TaskId) -> Value {
        json!(self.find(id).map(|at| &self.items[at].node))
    }

    /// Like the real one, it does not follow a rename.
    fn search(&self, words: &str) -> Value {
        let qualifiers: Vec<_> = words.split(' ').filter_map(|word| word.split_once(':')).collect();
        let you = FakeGithub::LOGIN;
        let fits = |item: &&Item| {
            let is_in =
                |it: &(&str, &str)| it.0 == "repo" && it.1.eq_ignore_ascii_case(&item.repository);
            qualifiers.iter().all(|qualifier| match *qualifier {
                ("is", "open") => item.state == "open",
                ("is", kind) => item.kind == kind,
                ("author", "@me") => item.author.as_deref() == Some(you),
                ("assignee", "@me") => item.assignees.iter().any(|it| it == you),
                ("review-requested", "@me") => {
                    item.reviewers.iter().any(|it| it == you || it.contains('/'))
                }
                ("repo", _) => qualifiers.iter().any(is_in),
                ("updated", since) => (since.trim_start_matches(">=").parse::<jiff::Timestamp>())
                    .is_ok_and(|since| item.updated_at >= since.as_second()),
                other => matches!(other, ("archived", "false") | ("sort", "updated-desc")),
            })
        };
        let mut found: Vec<_> =
            self.items.iter().filter(|it| !it.hidden && !it.unindexed).filter(fits).collect();
        found.sort_by_key(|item| -item.updated_at);
        // Only the id is ever asked of a result, and the whole object is costly to build.
        let result = |item: &&Item| json!({"__typename": kind(item), "id": item.node});
        found.iter().take(SEARCH_RESULTS_MAX).map(result).collect()
    }

    pub fn node(&self, node: &str) -> Value {
        let mut visible = self.items.iter().filter(|item| !item.hidden);
        if let Some(item) = visible.clone().find(|item| item.node == node) {
            return self.item(item);
        }
        let found = visible.find_map(|item| item.comments.iter().find(|it| it.node == node));
        found.map_or(Value::Null, comment)
    }

    fn item(&self, item: &Item) -> Value {
        let labels = item.labels.iter().map(|name| json!({"name": name}));
        let labeled = item.labels.iter().map(|name| {
            let actor = item.labeled_by.get(name).map_or(Some(FakeGithub::LOGIN), Option::as_deref);
            json!({"__typename": "LabeledEvent", "actor": user(actor), "label": {"name": name}})
        });
        let plain = item.comments.iter().filter(|it| it.review.is_none() && it.line.is_none());
        let shared = json!({
            "number": item.number,
            "title": item.title,
            "updatedAt": time(item.updated_at),
            "state": item.state.replace("not_planned", "closed").to_uppercase(),
            "repository": {"nameWithOwner": item.repository},
            "labels": labels.collect::<Value>(),
            "timelineItems": labeled.collect::<Value>(),
            "assignees": item.assignees.iter().map(|login| user(Some(login))).collect::<Value>(),
            "comments": plain.map(comment).collect::<Value>(),
        });
        let written =
            post(kind(item), &item.node, &item.author, &item.body, item.created_at, &item.edits);
        let own = if item.is_pull() { self.pull(item) } else { self.issue(item) };
        merged(merged(written, shared), own)
    }

    fn issue(&self, item: &Item) -> Value {
        let reason = json!({"stateReason": (item.state == "not_planned").then_some("NOT_PLANNED")});
        if self.old_server {
            return reason;
        }
        let is_child = |it: &&Item| {
            it.parent.as_ref().is_some_and(|parent| self.reference(parent) == item.node)
        };
        let ties = json!({
            "parent": item.parent.as_ref().map(|parent| self.reference(parent)),
            "subIssues": self.items.iter().filter(is_child).map(|it| &*it.node).collect::<Value>(),
            "blockedBy": item.blocked_by.iter().map(|id| self.reference(id)).collect::<Value>(),
        });
        merged(reason, ties)
    }

    fn pull(&self, item: &Item) -> Value {
        let head_repository = item.fork.as_ref().unwrap_or(&item.repository);
        let url =
            item.head_url.clone().unwrap_or(format!("https://github.invalid/{head_repository}"));
        let requests = item.reviewers.iter().map(|name| match name.contains('/') {
            true => json!({"requestedReviewer": {"__typename": "Team"}}),
            false => json!({"requestedReviewer": user(Some(name))}),
        });
        let lines: BTreeSet<_> = item.comments.iter().filter_map(|it| it.line.as_ref()).collect();
        let threads = lines.into_iter().map(|line| {
            let comments = item.comments.iter().filter(|it| it.line.as_ref() == Some(line));
            json!({
                "id": item.thread_of(line), "path": line.0, "line": line.1,
                "isResolved": false, "isOutdated": false,
                "comments": comments.map(comment).collect::<Value>(),
            })
        });
        json!({
            "headRefOid": item.head,
            "headRefName": item.head_branch,
            "baseRefName": item.base,
            "isCrossRepository": item.fork.is_some(),
            "maintainerCanModify": item.maintainer_can_modify,
            "headRepository": {"nameWithOwner": head_repository, "url": url},
            "mergeable": item.mergeable,
            "mergeStateStatus": item.merge_state(),
            "viewerCanUpdateBranch": item.behind,
            "isDraft": item.draft,
            "reviewDecision": item.decision,
            "isInMergeQueue": false,
            "autoMergeRequest": item.auto_merge.then(|| json!({"enabledAt": time(item.created_at)})),
            "reviewRequests": requests.collect::<Value>(),
            "reviews": item.comments.iter().filter(|it| it.review.is_some()).map(comment).collect::<Value>(),
            "reviewThreads": threads.collect::<Value>(),
            "closingIssuesReferences": item.closes.iter().map(|id| self.reference(id)).collect::<Value>(),
            "baseRef": {"refUpdateRule": {"requiredStatusCheckContexts": item.required}, "rules": []},
            "statusCheckRollup": (!item.checks.is_empty()).then(|| rollup(item)),
        })
    }
}

impl Item {
    pub fn merge_state(&self) -> &'static str {
        let passes = |name| self.checks.get(name).is_some_and(|state| state == "SUCCESS");
        match self.mergeable.as_str() {
            "UNKNOWN" => "UNKNOWN",
            "CONFLICTING" => "DIRTY",
            _ if self.blocked || !self.required.iter().all(passes) => "BLOCKED",
            _ if !self.checks.keys().all(passes) => "UNSTABLE",
            _ => "CLEAN",
        }
    }
}

fn rollup(item: &Item) -> Value {
    let states: BTreeSet<_> = item.checks.values().map(String::as_str).collect();
    let counts = states.iter().map(|state| {
        json!({"state": state, "count": item.checks.values().filter(|it| it == state).count()})
    });
    let runs = item.checks.iter().map(|(name, state)| {
        let is_done = state != "PENDING";
        json!({
            "__typename": "CheckRun",
            "name": name,
            "status": if is_done { "COMPLETED" } else { "IN_PROGRESS" },
            "conclusion": is_done.then_some(state),
            "detailsUrl": format!("https://github.invalid/{}/runs/{name}", item.repository),
        })
    });
    json!({
        "state": (["FAILURE", "PENDING"].into_iter().find(|it| states.contains(it)).unwrap_or("SUCCESS")),
        "commit": {"oid": item.head},
        "contexts": {
            "nodes": runs.collect::<Value>(),
            "checkRunCountsByState": counts.collect::<Value>(),
            "statusContextCountsByState": [],
        },
    })
}

fn kind(item: &Item) -> &'static str {
    if item.is_pull() { "PullRequest" } else { "Issue" }
}

fn comment(it: &Comment) -> Value {
    let kind = if it.review.is_some() { "PullRequestReview" } else { "IssueComment" };
    let own = json!({"isMinimized": false, "state": it.review.as_deref().unwrap_or("SUBMITTED")});
    merged(post(kind, &it.node, &it.author, &it.text, it.at, &it.edits), own)
}

fn post(
    kind: &str,
    node: &str,
    author: &Option<String>,
    text: &str,
    at: i64,
    edits: &[Edit],
) -> Value {
    let editor = |edit: &Edit| user(edit.editor.as_deref());
    json!({
        "__typename": kind,
        "id": node,
        "author": user(author.as_deref()),
        "body": text,
        "createdAt": time(at),
        "lastEditedAt": edits.last().map(|edit| time(edit.at)),
        "editor": edits.last().map(editor),
        "userContentEdits": edits.iter().map(|edit| json!({"editor": editor(edit)})).collect::<Value>(),
    })
}

fn user(login: Option<&str>) -> Value {
    json!(login.map(|login| json!({"__typename": "User", "login": login})))
}

fn time(seconds: i64) -> String {
    jiff::Timestamp::from_second(seconds).unwrap_or_default().to_string()
}
