//! Reads tasks by their nodes. One whose answer has a hole keeps what was known, and is stale.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use muster_events::task::{GithubOutcome, Links, Task, TaskReport};
use serde_json::{Value, json};

use super::{Ledger, Poller, Reading};
use crate::Fault;
use crate::api::{fault_of, query};
use crate::parse::{self, Context};

/// Nodes in one request. GitHub gives up on one that takes ten seconds.
const PULSES_AT_ONCE: usize = 50;
const TASKS_AT_ONCE: usize = 10;
/// After this many requests with no answer, it is the host that is in trouble and not a task.
const UNANSWERED_MAX: usize = 3;
/// Times are in whole seconds, so a task that changed this lately may change again unnoticed.
const TOO_FRESH: Duration = Duration::from_secs(3);

/// What GitHub said of one node.
pub(super) enum Node {
    Read { value: Value, checks_hidden: bool },
    Gone,
    Failed(Fault),
}

impl Node {
    pub fn value(self) -> Result<Value, Fault> {
        match self {
            Self::Read { value, .. } => Ok(value),
            Self::Gone => Err(Fault::refused("it is gone, or hidden from this token")),
            Self::Failed(fault) => Err(fault),
        }
    }
}

impl<L: Ledger> Poller<L> {
    /// One for each of `ids`, in their order.
    pub(super) async fn nodes(&mut self, query: &str, ids: &[String]) -> Result<Vec<Node>, Fault> {
        let mut all = Vec::new();
        for ids in ids.chunks(PULSES_AT_ONCE) {
            let answer = self.ask(query, json!({"ids": ids})).await?;
            all.extend((0..ids.len()).map(|index| {
                let value = &answer.data["nodes"][index];
                // An error with no place may be anywhere.
                let is_here =
                    |error: &&Value| error["path"][1].as_u64().is_none_or(|at| at == index as u64);
                let (hidden, other): (Vec<_>, Vec<_>) =
                    answer.errors.iter().filter(is_here).partition(|error| {
                        let field = &error["path"][2];
                        error["type"] == "FORBIDDEN"
                            && (field == "statusCheckRollup" || field == "baseRef")
                    });
                match other.first() {
                    Some(error)
                        if value.is_null()
                            && error["type"] == "NOT_FOUND"
                            && error["path"][1] == index =>
                    {
                        Node::Gone
                    }
                    Some(error) => Node::Failed(fault_of(error)),
                    None if value.is_null() => Node::Failed(fault_of(value)),
                    None => Node::Read { value: value.clone(), checks_hidden: !hidden.is_empty() },
                }
            }));
        }
        Ok(all)
    }

    /// Reads those that have changed, and returns those that are gone.
    pub(super) async fn refresh(
        &mut self,
        ids: Vec<String>,
        sweep: bool,
    ) -> Result<BTreeSet<String>, Fault> {
        let (known, now) = (self.tasks(), self.ledger.now());
        let (mut changed, mut gone, mut tied) = (BTreeMap::new(), BTreeSet::new(), Vec::new());
        for (id, node) in ids.iter().zip(self.nodes(query!("Pulse"), &ids).await?) {
            gone.extend(matches!(node, Node::Gone).then(|| id.clone()));
            let Ok(mut pulse) = node.value() else {
                self.mark_stale(known.get(id)).await;
                continue;
            };
            // Every push to a base makes these unknown for a while, which is no change.
            let mergeability = parse::mergeability(&pulse);
            if let Some(fields) = pulse.as_object_mut() {
                fields.retain(|name, _| {
                    !["mergeable", "mergeStateStatus", "viewerCanUpdateBranch"]
                        .contains(&name.as_str())
                });
            }
            let is_same = known.get(id).is_some_and(|task| {
                let logged = task.mergeability.as_ref();
                mergeability
                    .is_none_or(|now| logged.is_some_and(|it| it.seen.injected || it.value == now))
            });
            if !is_same || self.readings.get(id).is_none_or(|last| last.pulse != pulse) {
                changed.insert(id.clone(), Some(pulse));
            } else if let Some(task) = known.get(id).filter(|task| !task.is_pull()) {
                tied.extend(
                    (sweep || task.watched || *task.links != Links::default()).then(|| id.clone()),
                );
            }
        }
        // Closing a blocker does not touch the issue that it blocked.
        for (id, links) in tied.iter().zip(self.links(&tied, &known).await?) {
            if links.is_ok_and(|links| known.get(id).is_some_and(|task| *task.links != links)) {
                changed.insert(id.clone(), None);
            }
        }

        let (alone, together): (Vec<_>, Vec<_>) =
            changed.keys().cloned().partition(|id| self.troubled.contains(id));
        let mut unanswered = 0;
        for ids in together.chunks(TASKS_AT_ONCE).chain(alone.chunks(1)) {
            let reports = match self.read(ids).await {
                Err(fault @ Fault::Unclear(_)) => {
                    self.troubled.extend(ids.iter().cloned());
                    unanswered += 1;
                    if unanswered == UNANSWERED_MAX {
                        return Err(fault);
                    }
                    vec![Err(fault); ids.len()]
                }
                reports => reports?,
            };
            for (id, report) in ids.iter().zip(reports) {
                let report = match report {
                    Ok(report) => report,
                    Err(fault) => {
                        self.unshown.get_or_insert(fault);
                        self.mark_stale(known.get(id)).await;
                        continue;
                    }
                };
                self.troubled.remove(id);
                self.readings.remove(id);
                if let Some(Some(pulse)) =
                    changed.remove(id).filter(|_| now.since(report.updated_at) > TOO_FRESH)
                {
                    self.readings.insert(id.clone(), Reading { pulse, at: now });
                }
                let backlog = self.unread.remove(id).unwrap_or(true);
                self.ledger
                    .tell(GithubOutcome::Read { report: Box::new(report), backlog, watch: false })
                    .await;
            }
        }
        Ok(gone)
    }

    /// Logs what it finds.
    pub(super) async fn read_one(&mut self, id: &str) -> Result<TaskReport, Fault> {
        let report = self.read(&[id.to_owned()]).await?.pop();
        let report = report.unwrap_or_else(|| Err(fault_of(&Value::Null)))?;
        let watch = !self.tasks().contains_key(id);
        self.ledger
            .tell(GithubOutcome::Read { report: Box::new(report.clone()), backlog: true, watch })
            .await;
        Ok(report)
    }

    async fn mark_stale(&self, task: Option<&Arc<Task>>) {
        if let Some(task) = task {
            self.ledger.tell(GithubOutcome::Stale { task: task.id.clone(), stale: true }).await;
        }
    }

    async fn read(&mut self, ids: &[String]) -> Result<Vec<Result<TaskReport, Fault>>, Fault> {
        let known = self.tasks();
        let nodes = self.nodes(query!("Tasks"), ids).await?;
        let reports = ids.iter().zip(nodes).map(|(id, node)| {
            let was_asked = known
                .get(id)
                .and_then(|task| task.review.as_ref())
                .is_some_and(|it| it.requested_of_you);
            let context = Context {
                host: &self.host.name,
                login: &self.login,
                // Until the first search, the log knows best.
                listed_for_review: self.listed_for_review.contains(id)
                    || (was_asked
                        && self.searched_at.is_none()
                        && self.listed_for_review.is_empty()),
                checks_hidden: matches!(node, Node::Read { checks_hidden: true, .. }),
            };
            parse::task(&node.value()?, &context)
                .ok_or_else(|| Fault::Unclear("its answer lacks a field".to_owned()))
        });
        let mut reports: Vec<_> = reports.collect();

        let issues = || {
            reports
                .iter()
                .enumerate()
                .filter(|(_, it)| it.as_ref().is_ok_and(|it| it.pull.is_none()))
        };
        let (places, issues): (Vec<_>, Vec<_>) =
            issues().map(|(at, _)| (at, ids[at].clone())).unzip();
        for (at, links) in places.into_iter().zip(self.links(&issues, &known).await?) {
            match (&mut reports[at], links) {
                (Ok(report), Ok(links)) => report.links = links,
                (report, Err(fault)) => *report = Err(fault),
                (Err(_), _) => {}
            }
        }
        self.complete_editors(&mut reports, &known).await?;
        Ok(reports)
    }

    /// Also notes the sub-issues of a watched issue as found.
    async fn links(
        &mut self,
        ids: &[String],
        known: &BTreeMap<String, Arc<Task>>,
    ) -> Result<Vec<Result<Links, Fault>>, Fault> {
        let nodes = match self.nodes(query!("Links"), ids).await {
            // An older server, which has no such ties.
            Err(Fault::Refused { status: 200, reason })
                if reason.contains("doesn't exist on type") =>
            {
                return Ok(vec![Ok(Links::default()); ids.len()]);
            }
            nodes => nodes?,
        };
        let links = ids.iter().zip(nodes).map(|(id, node)| {
            let node = node.value()?;
            if known.get(id).is_some_and(|task| task.watched && task.is_open()) {
                let children =
                    parse::nodes(&node["subIssues"]).filter_map(|it| parse::text(&it["id"]));
                for child in children.filter(|child| !known.contains_key(child)) {
                    self.unread.entry(child).or_insert(true);
                }
            }
            Ok(parse::links(&self.host.name, &node))
        });
        Ok(links.collect())
    }

    /// A post's history is asked for only when it has been edited again.
    async fn complete_editors(
        &mut self,
        reports: &mut [Result<TaskReport, Fault>],
        known: &BTreeMap<String, Arc<Task>>,
    ) -> Result<(), Fault> {
        let (mut places, mut ids) = (Vec::new(), Vec::new());
        for (at, report) in reports.iter_mut().enumerate() {
            let Ok(report) = report else { continue };
            let task = known.get(&report.identity.node);
            for (index, post) in
                report.posts.iter_mut().enumerate().filter(|(_, it)| it.edited_at.is_some())
            {
                match task.and_then(|task| task.post(&post.node)) {
                    Some(old) if old.edited_at == post.edited_at && old.text == post.text => {
                        post.editors.clone_from(&old.editors);
                    }
                    _ => {
                        places.push((at, index));
                        ids.push(post.node.clone());
                    }
                }
            }
        }
        for ((at, index), node) in places.into_iter().zip(self.nodes(query!("Edits"), &ids).await?)
        {
            match (&mut reports[at], node.value()) {
                (Ok(report), Ok(node)) => parse::add_editors(&mut report.posts[index], &node),
                (report, Err(fault)) => *report = Err(fault),
                (Err(_), _) => {}
            }
        }
        Ok(())
    }
}
