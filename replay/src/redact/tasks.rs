//! Redacts the inbox. Numbers, states and times stay; names, logins and words go.

use std::mem::take;
use std::sync::Arc;

use muster_events::Event;
use muster_events::task::{
    Branches, Check, Checks, Host, Identity, Inbox, Label, Link, Links, Mergeability, Post, Review,
    Task, TaskId, Thread, Write, WriteAction, WriteStatus,
};

use super::{Redactor, problem, words};

impl Redactor {
    pub(super) fn inbox_event(&mut self, event: &mut Event) {
        let task = match event {
            Event::GithubReached { host, login, lists } => {
                self.names("login", [login]);
                self.names("list", lists);
                return self.host(host);
            }
            Event::GithubStalled { host, problem: it, paused_until: _ } => {
                problem(it);
                return self.host(host);
            }
            Event::TaskFound { task, identity, title, state: _, updated_at: _, backlog: _ } => {
                self.identity(identity);
                words(&mut title.0);
                task
            }
            Event::TaskRenamed { task, to } => {
                self.task_id(to);
                task
            }
            Event::TaskRetitled { task, title } => {
                words(&mut title.0);
                task
            }
            Event::TaskLabelChanged { task, label, added_by, added: _ } => {
                self.names("label", [label]);
                self.names("login", added_by);
                task
            }
            Event::TaskAssigneesChanged { task, assignees } => {
                self.names("login", assignees);
                task
            }
            Event::TaskPosted { task, post, backlog: _ } => {
                self.post(post);
                task
            }
            Event::TaskPostRemoved { task, post } => {
                self.names("node", [post]);
                task
            }
            Event::TaskLinksChanged { task, links } => {
                self.links(links);
                task
            }
            Event::TaskBranchesChanged { task, branches } => {
                self.branches(branches);
                task
            }
            Event::TaskChecksChanged { task, checks } => {
                self.checks(checks);
                task
            }
            Event::TaskMergeabilityChanged { task, mergeability } => {
                self.mergeability(mergeability);
                task
            }
            Event::TaskReviewChanged { task, review } => {
                self.review(review);
                task
            }
            Event::TaskRead { task, posts } => {
                self.names("node", posts);
                task
            }
            Event::TaskWriteRequested { task, action } => {
                self.write_action(action);
                task
            }
            Event::TaskWriteDone { task, created, write: _ } => {
                created.iter_mut().for_each(|id| self.task_id(id));
                task
            }
            Event::TaskWriteFailed { task, problem: it, write: _ } => {
                problem(it);
                task
            }
            Event::TaskStateChanged { task, state: _ }
            | Event::TaskStaleChanged { task, stale: _ }
            | Event::TaskWatched { task, watched: _ }
            | Event::TaskSnoozed { task, until: _ }
            | Event::TaskDropped { task, gone: _ }
            | Event::TaskWriteSent { task, write: _ } => task,
            _ => return,
        };
        self.task_id(task);
    }

    pub(super) fn inbox(&mut self, Inbox { hosts, tasks }: &mut Inbox) {
        for (mut name, mut host) in take(hosts) {
            let Host { login, lists, problem: it, since: _, paused_until: _ } = &mut host;
            self.host(&mut name);
            self.names("login", login);
            self.names("list", lists);
            it.iter_mut().for_each(problem);
            hosts.insert(name, host);
        }
        for mut task in take(tasks).into_values() {
            self.task(Arc::make_mut(&mut task));
            tasks.insert(task.id.clone(), task);
        }
    }

    fn task(&mut self, task: &mut Task) {
        let Task {
            id,
            former_ids,
            identity,
            title,
            labels,
            assignees,
            posts,
            unread,
            links,
            branches,
            checks,
            mergeability,
            review,
            writes,
            work,
            found: _,
            active_at: _,
            state: _,
            watched: _,
            snoozed_until: _,
            stale: _,
        } = task;
        former_ids.iter_mut().chain([id]).for_each(|id| self.task_id(id));
        self.identity(identity);
        words(&mut title.0);
        self.task_work(work);
        for Label { name, added_by } in labels.iter_mut().map(|label| &mut label.value) {
            self.names("label", [name]);
            self.names("login", added_by);
        }
        self.names("login", &mut assignees.value);
        posts.iter_mut().for_each(|post| self.post(&mut post.value));
        self.names("node", unread);
        self.links(&mut links.value);
        branches.iter_mut().for_each(|it| self.branches(&mut it.value));
        checks.iter_mut().for_each(|it| self.checks(&mut it.value));
        mergeability.iter_mut().for_each(|it| self.mergeability(&mut it.value));
        review.iter_mut().for_each(|it| self.review(&mut it.value));
        for Write { action, status, id: _, at: _, from_agent: _ } in writes {
            self.write_action(action);
            match status {
                WriteStatus::Done { created } => created.iter_mut().for_each(|id| self.task_id(id)),
                WriteStatus::Failed { problem: it } => problem(it),
                WriteStatus::Queued | WriteStatus::Sent => {}
            }
        }
    }

    pub(super) fn task_id(&mut self, TaskId { host, repository, number: _ }: &mut TaskId) {
        self.host(host);
        self.remote(repository);
    }

    fn host(&mut self, host: &mut String) {
        if host != TaskId::DEFAULT_HOST {
            self.names("host", [host]);
        }
    }

    fn remote(&mut self, repository: &mut String) {
        *repository = format!("redacted/{}", self.pseudonym("remote", repository));
    }

    fn identity(&mut self, Identity { node, author, kind: _, created_at: _ }: &mut Identity) {
        self.names("node", [node]);
        self.names("login", author);
    }

    fn post(&mut self, post: &mut Post) {
        let Post {
            node,
            author,
            editors,
            thread,
            text,
            kind: _,
            created_at: _,
            edited_at: _,
            minimized: _,
        } = post;
        self.names("node", [node]);
        self.names("login", editors.iter_mut().flatten().chain(author));
        if let Some(Thread { node, path, line: _, resolved: _, outdated: _ }) = thread {
            self.names("node", [node]);
            self.names("file", [path]);
        }
        words(&mut text.0);
    }

    fn links(&mut self, Links { closes, parent, sub_issues, blocked_by }: &mut Links) {
        let links = closes.iter_mut().chain(parent).chain(sub_issues).chain(blocked_by);
        links.for_each(|Link { task, state: _ }| self.task_id(task));
    }

    fn branches(&mut self, branches: &mut Branches) {
        let Branches {
            head,
            head_branch,
            head_repository,
            head_url,
            base_branch,
            fork: _,
            maintainer_can_modify: _,
        } = branches;
        self.names("commit", [head]);
        self.names("branch", [head_branch, base_branch]);
        head_repository.iter_mut().for_each(|it| self.remote(it));
        head_url.iter_mut().for_each(words);
    }

    fn checks(&mut self, Checks { head, checks }: &mut Checks) {
        self.names("commit", [head]);
        for Check { name, url, state: _, required: _ } in checks {
            self.names("check", [name]);
            url.iter_mut().for_each(words);
        }
    }

    fn mergeability(&mut self, mergeability: &mut Mergeability) {
        let Mergeability { head, conflict: _, behind: _, blocked: _ } = mergeability;
        self.names("commit", [head]);
    }

    fn review(&mut self, review: &mut Review) {
        let Review { requested, draft: _, decision: _, requested_of_you: _, auto_merge: _ } =
            review;
        self.names("login", requested);
    }

    fn write_action(&mut self, action: &mut WriteAction) {
        match action {
            WriteAction::Comment { text, thread } => {
                words(&mut text.0);
                self.names("node", thread);
            }
            WriteAction::Label { add, remove } => self.names("label", add.iter_mut().chain(remove)),
            WriteAction::Merge { head, method: _, only_green: _ }
            | WriteAction::UpdateBranch { head } => self.names("commit", [head]),
            WriteAction::React { post } => self.names("node", [post]),
            WriteAction::SubIssue { text, repository } => {
                words(&mut text.0);
                repository.iter_mut().for_each(|it| self.remote(it));
            }
        }
    }
}
