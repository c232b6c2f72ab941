//! Turns GitHub's JSON into reports. A value that this build does not know is never read as good.

use muster_events::task::{
    Branches, Check, CheckState, Checks, Identity, Label, Link, Links, Mergeability, Post,
    PostKind, PullReport, Review, ReviewDecision, TaskKind, TaskReport, TaskState, Thread,
};
use muster_events::{TaskId, Timestamp};
use serde::Deserialize;
use serde_json::Value;

/// What a node does not tell about itself.
pub struct Context<'a> {
    pub host: &'a str,
    pub login: &'a str,
    /// A search has shown it among the user's review requests.
    pub listed_for_review: bool,
    /// The token may not read its checks, or which of them are required.
    pub checks_hidden: bool,
}

/// The entries of a connection, of which any may be null.
pub fn nodes(connection: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    items(&connection["nodes"])
}

fn items(list: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    list.as_array().into_iter().flatten().filter(|item| !item.is_null())
}

pub fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

pub fn time(value: &Value) -> Option<Timestamp> {
    Timestamp::deserialize(value).ok()
}

pub fn id(host: &str, node: &Value) -> Option<TaskId> {
    let repository = node["repository"]["nameWithOwner"].as_str()?;
    // Parsed, since it goes into paths and URLs.
    format!("{host}/{repository}#{}", node["number"].as_u64()?).parse().ok()
}

/// `None` if a part that every task has is missing. Editors and links are completed elsewhere.
pub fn task(node: &Value, context: &Context) -> Option<TaskReport> {
    let is_pull = node["__typename"] == "PullRequest";
    let body = post(node, PostKind::Body)?;
    let setter = |name: &str| {
        let set = nodes(&node["timelineItems"]).rfind(|event| event["label"]["name"] == name);
        text(&set?["actor"]["login"])
    };
    let labels = nodes(&node["labels"]).filter_map(|label| text(&label["name"]));
    let closes = linked(context.host, &node["closingIssuesReferences"]);
    Some(TaskReport {
        id: id(context.host, node)?,
        identity: Identity {
            node: body.node.clone(),
            kind: if is_pull { TaskKind::Pr } else { TaskKind::Issue },
            author: body.author.clone(),
            created_at: body.created_at,
        },
        updated_at: time(&node["updatedAt"])?,
        title: text(&node["title"])?.into(),
        state: state(node)?,
        labels: labels.map(|name| Label { added_by: setter(&name), name }).collect(),
        assignees: sorted(nodes(&node["assignees"]).filter_map(|user| text(&user["login"]))),
        posts: [body].into_iter().chain(discussion(node)).collect(),
        links: Links { closes, ..Links::default() },
        pull: if is_pull { Some(pull(node, context)?) } else { None },
    })
}

/// GitHub promises no order, and another order must not look like a change.
fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort();
    items.dedup();
    items
}

fn state(node: &Value) -> Option<TaskState> {
    Some(match node["issueState"].as_str().or(node["state"].as_str())? {
        "OPEN" => TaskState::Open,
        "MERGED" => TaskState::Merged,
        _ if node["stateReason"] == "NOT_PLANNED" || node["stateReason"] == "DUPLICATE" => {
            TaskState::Abandoned
        }
        _ => TaskState::Closed,
    })
}

fn post(node: &Value, kind: PostKind) -> Option<Post> {
    let edited_at = time(&node["lastEditedAt"]);
    Some(Post {
        node: text(&node["id"])?,
        kind,
        author: text(&node["author"]["login"]),
        created_at: time(&node["createdAt"])?,
        edited_at,
        editors: edited_at.map(|_| text(&node["editor"]["login"])).into_iter().collect(),
        thread: None,
        minimized: node["isMinimized"] == true,
        text: text(&node["body"])?.into(),
    })
}

/// Comments, reviews and the comments of reviews, which GitHub keeps in three lists.
fn discussion(node: &Value) -> Vec<Post> {
    // The author of an unsent review sees it too.
    let is_sent = |node: &&Value| node["state"] != "PENDING";
    let comments = nodes(&node["comments"]).filter_map(|it| post(it, PostKind::Comment));
    let reviews = nodes(&node["reviews"]).filter(is_sent).filter_map(|review| {
        match review["state"].as_str() {
            Some("APPROVED") => post(review, PostKind::Approval),
            Some("CHANGES_REQUESTED") => post(review, PostKind::ChangeRequest),
            // One with no words of its own only wraps comments on lines.
            _ => post(review, PostKind::Review).filter(|post| !post.text.is_empty()),
        }
    });
    let on_lines = nodes(&node["reviewThreads"]).flat_map(|it| {
        let thread = text(&it["id"]).zip(text(&it["path"])).map(|(node, path)| Thread {
            node,
            path,
            line: it["line"].as_u64().and_then(|line| line.try_into().ok()),
            resolved: it["isResolved"] == true,
            outdated: it["isOutdated"] == true,
        });
        nodes(&it["comments"]).filter(is_sent).filter_map(move |comment| {
            Some(Post { thread: thread.clone(), ..post(comment, PostKind::ReviewComment)? })
        })
    });
    let mut posts: Vec<_> = comments.chain(reviews).chain(on_lines).collect();
    posts.sort_by_key(|post| post.created_at);
    posts
}

/// Adds those of a post's history. Any that it leaves out count as one unknown editor.
pub fn add_editors(post: &mut Post, node: &Value) {
    let history = &node["userContentEdits"];
    let named: Vec<_> = nodes(history).map(|edit| text(&edit["editor"]["login"])).collect();
    let unnamed = (history["totalCount"] != named.len()).then_some(None);
    post.editors = sorted(post.editors.drain(..).chain(named).chain(unnamed));
}

fn link(host: &str, node: &Value) -> Option<Link> {
    Some(Link { task: id(host, node)?, state: state(node)? })
}

fn linked(host: &str, connection: &Value) -> Vec<Link> {
    nodes(connection).filter_map(|node| link(host, node)).collect()
}

pub fn links(host: &str, node: &Value) -> Links {
    let mut blocked_by = linked(host, &node["blockedBy"]);
    blocked_by.sort_by(|a, b| a.task.cmp(&b.task));
    let (parent, sub_issues) = (link(host, &node["parent"]), linked(host, &node["subIssues"]));
    Links { closes: Vec::new(), parent, sub_issues, blocked_by }
}

fn pull(node: &Value, context: &Context) -> Option<PullReport> {
    let head = text(&node["headRefOid"])?;
    let reviewers = || nodes(&node["reviewRequests"]).map(|request| &request["requestedReviewer"]);
    let requested = sorted(reviewers().filter_map(|reviewer| text(&reviewer["login"])));
    let asks_a_team = reviewers().any(|reviewer| reviewer["login"].is_null());
    Some(PullReport {
        checks: checks(node, &head, context.checks_hidden),
        mergeability: mergeability(node),
        review: Review {
            draft: node["isDraft"] == true,
            decision: node["reviewDecision"].as_str().map(|decision| match decision {
                "APPROVED" => ReviewDecision::Approved,
                "CHANGES_REQUESTED" => ReviewDecision::ChangesRequested,
                _ => ReviewDecision::Required,
            }),
            requested_of_you: requested.iter().any(|login| login == context.login)
                || (asks_a_team && context.listed_for_review),
            requested,
            auto_merge: node["isInMergeQueue"] == true || node["autoMergeRequest"].is_object(),
        },
        branches: Branches {
            head,
            head_branch: text(&node["headRefName"])?,
            head_repository: text(&node["headRepository"]["nameWithOwner"]),
            head_url: text(&node["headRepository"]["url"]),
            base_branch: text(&node["baseRefName"])?,
            fork: node["isCrossRepository"] != false,
            maintainer_can_modify: node["maintainerCanModify"] == true,
        },
    })
}

/// `None` while GitHub is still working it out.
pub fn mergeability(node: &Value) -> Option<Mergeability> {
    let status = node["mergeStateStatus"].as_str().filter(|status| *status != "UNKNOWN");
    let conflict = match node["mergeable"].as_str()? {
        "CONFLICTING" => true,
        "MERGEABLE" if status.is_some() => false,
        _ => return None,
    };
    Some(Mergeability {
        head: text(&node["headRefOid"])?,
        conflict,
        behind: status == Some("BEHIND") || node["viewerCanUpdateBranch"] == true,
        blocked: !conflict && !matches!(status, Some("CLEAN" | "HAS_HOOKS" | "UNSTABLE")),
    })
}

fn check_state(word: &Value) -> CheckState {
    match word.as_str() {
        Some("SUCCESS" | "NEUTRAL" | "SKIPPED") => CheckState::Passing,
        Some("EXPECTED") => CheckState::Missing,
        Some("PENDING") | None => CheckState::Pending,
        Some(_) => CheckState::Failing,
    }
}

fn checks(node: &Value, head: &str, hidden: bool) -> Checks {
    let (base, rollup) = (&node["baseRef"], &node["statusCheckRollup"]);
    let by_rules = nodes(&base["rules"])
        .flat_map(|rule| items(&rule["parameters"]["requiredStatusChecks"]))
        .map(|check| &check["context"]);
    let by_protection = items(&base["refUpdateRule"]["requiredStatusCheckContexts"]);
    let required = sorted(by_protection.chain(by_rules).filter_map(text));
    let check =
        |name: String, state, url| Check { required: required.contains(&name), name, state, url };
    let mut checks: Vec<_> = nodes(&rollup["contexts"])
        .filter_map(|it| match text(&it["name"]) {
            Some(name) if it["status"] != "COMPLETED" => {
                Some(check(name, CheckState::Pending, text(&it["detailsUrl"])))
            }
            Some(name) => {
                Some(check(name, check_state(&it["conclusion"]), text(&it["detailsUrl"])))
            }
            None => Some(check(
                text(&it["context"])?,
                check_state(&it["state"]),
                text(&it["targetUrl"]),
            )),
        })
        .collect();
    let unlisted =
        rollup["contexts"]["totalCount"].as_u64().is_some_and(|all| all > checks.len() as u64);
    let further = match (hidden, unlisted) {
        (true, _) => vec![("checks that the token cannot read".to_owned(), CheckState::Missing)],
        (_, true) => vec![("further checks".to_owned(), check_state(&rollup["state"]))],
        _ => (required.iter().filter(|name| checks.iter().all(|check| check.name != **name)))
            .map(|name| (name.clone(), CheckState::Missing))
            .collect(),
    };
    checks.extend(further.into_iter().map(|(name, state)| check(name, state, None)));
    checks.sort_by(|a, b| (&a.name, &a.url).cmp(&(&b.name, &b.url)));
    Checks { head: rollup["commit"]["oid"].as_str().unwrap_or(head).to_owned(), checks }
}

#[cfg(test)]
mod tests;
