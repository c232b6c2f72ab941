//! Carries out one write: reads the task, logs that it is sending, sends, and reads again.
//!
//! A write that may have left is never sent again. GitHub is asked whether it arrived instead.

use http::Method;
use muster_events::task::{
    GithubOutcome, MergeMethod, Task, TaskReport, TaskState, Write, WriteAction, WriteStatus,
};
use muster_events::{Problem, TaskId};
use muster_home::faults;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Ledger, Poller};
use crate::api::query;
use crate::{Fault, parse};

/// The issue that a write opened, if it opened one.
type Created = Option<TaskId>;

enum Request {
    Graphql(&'static str, Value),
    Rest(Method, String, Option<Value>),
}

impl<L: Ledger> Poller<L> {
    /// Logs how the write ended, unless it has left and GitHub cannot yet be asked about it. An
    /// error is the host's trouble, whichever is the case.
    pub async fn write(&mut self, task: &Task, write: &Write) -> Result<(), Fault> {
        let mut is_sent = write.status == WriteStatus::Sent;
        let attempt = self.attempt(task, write, &mut is_sent).await;
        let result = match &attempt {
            Ok(result) => result.clone(),
            Err(fault) if is_sent && !matches!(fault, Fault::Refused { .. }) => {
                return Err(fault.clone());
            }
            Err(_) if is_sent => Err(unconfirmed(task)),
            Err(fault) => Err(fault
                .problem(&self.host.name)
                .hint("Nothing was changed. Try again once `muster sync` works.")),
        };
        let result = result.map_err(|it| write.action.failure(&task.id, it));
        self.ledger
            .tell(GithubOutcome::Written { task: task.id.clone(), write: write.id, result })
            .await;
        attempt.map(drop).or_else(|fault| {
            if matches!(fault, Fault::Refused { .. }) { Ok(()) } else { Err(fault) }
        })
    }

    async fn attempt(
        &mut self,
        task: &Task,
        write: &Write,
        is_sent: &mut bool,
    ) -> Result<Result<Created, Problem>, Fault> {
        let node = &task.identity.node;
        // This also gives the repository's present name, so that no write meets a redirect.
        let report = self.read_one(node).await?;
        // Before an update has left, a new head is someone else's push.
        let may_be_done = *is_sent || !matches!(write.action, WriteAction::UpdateBranch { .. });
        if may_be_done && let Some(created) = self.evidence(&report, write).await? {
            return Ok(Ok(created));
        }
        if *is_sent {
            return Ok(Err(unconfirmed(task)));
        }
        if let Some(objection) = objection(&report, &write.action) {
            return Ok(Err(Problem::new(objection)));
        }
        let requests = self.requests(&report, write).await?;
        self.ledger.tell(GithubOutcome::Sending { task: task.id.clone(), write: write.id }).await;
        faults::reach("github.before_write");
        *is_sent = true;
        let sent = self.send(requests).await;
        faults::reach("github.after_write");
        match sent {
            Ok(created) => {
                // The next poll makes up for a failure here.
                let _ = self.read_one(node).await;
                if let Some(created) = &created {
                    let _ = self.fetch(created).await;
                }
                Ok(Ok(created))
            }
            Err(Fault::Unclear(_)) => {
                let report = self.read_one(node).await?;
                Ok(self.evidence(&report, write).await?.ok_or_else(|| unconfirmed(task)))
            }
            Err(fault @ Fault::Refused { .. }) => Ok(Err(fault.problem(&self.host.name))),
            Err(fault) => {
                *is_sent = false;
                Err(fault)
            }
        }
    }

    /// `Some` if GitHub shows that the write has happened.
    async fn evidence(
        &mut self,
        report: &TaskReport,
        write: &Write,
    ) -> Result<Option<Created>, Fault> {
        let mark = write.mark();
        let has = |name: &String| report.labels.iter().any(|it| it.name.eq_ignore_ascii_case(name));
        let tip = report.pull.as_ref().map(|pull| &pull.branches.head);
        let has_happened = match &write.action {
            WriteAction::Comment { .. } => {
                report.posts.iter().any(|post| post.text.contains(&mark))
            }
            WriteAction::Label { add, remove } => add.iter().all(has) && !remove.iter().any(has),
            WriteAction::Merge { head, .. } => {
                report.state == TaskState::Merged && tip == Some(head)
            }
            WriteAction::UpdateBranch { head } => {
                let is_behind =
                    report.pull.iter().flat_map(|it| &it.mergeability).any(|it| it.behind);
                tip != Some(head) && !is_behind
            }
            WriteAction::React { .. } => false,
            WriteAction::SubIssue { .. } => {
                let parent = self
                    .nodes(query!("SubIssues"), std::slice::from_ref(&report.identity.node))
                    .await?
                    .pop();
                let parent = parent.map(|node| node.value()).transpose()?.unwrap_or_default();
                let is_it =
                    |issue: &&Value| issue["body"].as_str().is_some_and(|it| it.contains(&mark));
                return Ok(parse::nodes(&parent["subIssues"])
                    .find(is_it)
                    .map(|it| parse::id(&self.host.name, it)));
            }
        };
        Ok(has_happened.then_some(None))
    }

    async fn requests(
        &mut self,
        report: &TaskReport,
        write: &Write,
    ) -> Result<Vec<Request>, Fault> {
        let TaskId { repository, number, .. } = &report.id;
        let (issue, pull) = (
            format!("/repos/{repository}/issues/{number}"),
            format!("/repos/{repository}/pulls/{number}"),
        );
        let marked = |text: &str| format!("{}\n\n{}", text.trim_end(), write.mark());
        Ok(vec![match &write.action {
            WriteAction::Comment { text, thread } => Request::Graphql(
                if thread.is_some() { query!("AddReply") } else { query!("AddComment") },
                json!({"subject": thread.as_ref().unwrap_or(&report.identity.node), "body": marked(text)}),
            ),
            WriteAction::React { post } => {
                Request::Graphql(query!("AddReaction"), json!({"subject": post}))
            }
            WriteAction::SubIssue { text, repository: other } => {
                let place = self.repository(other.as_ref().unwrap_or(repository)).await?;
                let (title, body) = text.trim().split_once('\n').unwrap_or((text.trim(), ""));
                let (parent, body) = (&report.identity.node, marked(body.trim()));
                Request::Graphql(
                    query!("AddSubIssue"),
                    json!({"repository": place["id"], "parent": parent, "title": title, "body": body}),
                )
            }
            WriteAction::Merge { head, method, .. } => {
                let method = match method {
                    Some(MergeMethod::Merge) => "merge".to_owned(),
                    Some(MergeMethod::Squash) => "squash".to_owned(),
                    Some(MergeMethod::Rebase) => "rebase".to_owned(),
                    None => {
                        let usual = self.repository(repository).await?;
                        usual["viewerDefaultMergeMethod"].as_str().unwrap_or("merge").to_lowercase()
                    }
                };
                Request::Rest(
                    Method::PUT,
                    format!("{pull}/merge"),
                    Some(json!({"sha": head, "merge_method": method})),
                )
            }
            WriteAction::UpdateBranch { head } => Request::Rest(
                Method::PUT,
                format!("{pull}/update-branch"),
                Some(json!({"expected_head_sha": head})),
            ),
            WriteAction::Label { add, remove } => {
                let adding = Request::Rest(
                    Method::POST,
                    format!("{issue}/labels"),
                    Some(json!({"labels": add})),
                );
                let set = report
                    .labels
                    .iter()
                    .filter(|it| remove.iter().any(|name| name.eq_ignore_ascii_case(&it.name)));
                let removing = set.map(|label| {
                    let name = utf8_percent_encode(&label.name, NON_ALPHANUMERIC);
                    Request::Rest(Method::DELETE, format!("{issue}/labels/{name}"), None)
                });
                return Ok((!add.is_empty())
                    .then_some(adding)
                    .into_iter()
                    .chain(removing)
                    .collect());
            }
        }])
    }

    async fn repository(&mut self, name: &str) -> Result<Value, Fault> {
        let (owner, name) = name.split_once('/').unwrap_or_default();
        let answer = self.ask(query!("Repository"), json!({"owner": owner, "name": name})).await?;
        Ok(answer.whole()?["repository"].take())
    }

    async fn send(&mut self, requests: Vec<Request>) -> Result<Created, Fault> {
        let mut created = None;
        for request in requests {
            match request {
                Request::Graphql(query, variables) => {
                    let data = self.ask(query, variables).await?.whole()?;
                    created = parse::id(&self.host.name, &data["createIssue"]["issue"]);
                }
                Request::Rest(method, path, body) => {
                    self.api.rest(method, &path, body, self.ledger.now()).await?;
                }
            }
        }
        Ok(created)
    }
}

/// Why the write no longer fits the task as GitHub has just shown it.
fn objection(report: &TaskReport, action: &WriteAction) -> Option<String> {
    let (head, only_green) = match action {
        WriteAction::Merge { head, only_green, .. } => (head, *only_green),
        WriteAction::UpdateBranch { head } => (head, false),
        WriteAction::Comment { text, .. } | WriteAction::SubIssue { text, .. } => {
            return text.is_empty().then(|| "its text has been erased from the log".to_owned());
        }
        WriteAction::Label { .. } | WriteAction::React { .. } => return None,
    };
    let pull = report.pull.as_ref()?;
    if report.state != TaskState::Open {
        Some(format!("it is {}", report.state.name()))
    } else if pull.branches.head != *head {
        Some("its head has moved".to_owned())
    } else {
        pull.objection().filter(|_| only_green).map(str::to_owned)
    }
}

fn unconfirmed(task: &Task) -> Problem {
    Problem::new("GitHub's answer was lost, and nothing there shows that the write arrived")
        .hint(format!("muster does not send it again. Look at {} before you do.", task.url()))
}
