//! The actor that measures what workspaces have changed, and which of them would conflict.
//!
//! It looks when a session comes to rest and when a client asks, and never by the clock.

mod bench;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use muster_events::limits::{CONNECTIONS_MAX, MEASURE_PAUSE, MEASURE_WAIT};
use muster_events::{
    AgentState, Comparison, Outcome, Problem, ProblemKind, Seq, State, WorkspaceId, WorkspaceState,
    differences,
};
use tokio::sync::{Mutex, Notify, mpsc, oneshot};
use tokio::time::{Instant, sleep_until, timeout};

use self::bench::Bench;
use crate::actor::{Duty, Identity};
use crate::shared::{Shared, git};

/// Clients' requests. They outlive a panic of the actor.
pub struct Requests {
    sender: mpsc::Sender<Request>,
    receiver: Mutex<mpsc::Receiver<Request>>,
}

/// One workspace or all, and who hears what could not be measured.
type Request = (Option<WorkspaceId>, oneshot::Sender<Vec<Problem>>);

/// The workspaces whose files are to be looked at, each with the record that prompted that.
type Due = BTreeMap<WorkspaceId, Option<Seq>>;

impl Default for Requests {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel(CONNECTIONS_MAX);
        Self { sender, receiver: Mutex::new(receiver) }
    }
}

/// Returns once the View is up to date, with whatever kept a part of it from being so.
pub async fn measure(shared: &Shared, workspace: Option<WorkspaceId>) -> Vec<Problem> {
    let (reply, replied) = oneshot::channel();
    let asked = async {
        shared.measures.sender.send((workspace, reply)).await.ok()?;
        replied.await.ok()
    };
    timeout(MEASURE_WAIT, asked).await.ok().flatten().unwrap_or_else(|| {
        let late =
            Problem::new("git is still comparing the workspaces, so this may be out of date");
        vec![late.of_kind(ProblemKind::Unavailable).hint("Try again in a moment.")]
    })
}

/// From `base`, or else from where the workspace's own work began.
pub fn compare(state: &State, id: &WorkspaceId, base: Option<&str>) -> Result<Comparison, Problem> {
    let (git, workspace) = (git(), state.workspace(id)?);
    let root = bench::root_of(state, workspace).ok_or_else(|| {
        Problem::new(format!("Workspace {id} has no checkout or branch to compare"))
            .hint("A diff needs a workspace in a git repository, that `muster ls` shows as made.")
    })?;
    let files = bench::files_of(&git, root, workspace)?;
    if base.is_some() {
        let dir = if workspace.site.path.is_dir() { &workspace.site.path } else { root };
        let base = git.resolve_base(dir, base)?;
        return Ok(Comparison { root: root.to_owned(), base, tree: files.tree });
    }
    Ok(git.comparison(root, &files, &bench::course_of(state, workspace, &git.tips(root)?))?)
}

#[derive(Clone)]
pub struct Measurer;

impl Duty for Measurer {
    fn identity(&self) -> Identity {
        Identity::named("measurer")
    }

    async fn perform(self, shared: Arc<Shared>, _: Rc<Notify>) {
        let mut requests = shared.measures.receiver.lock().await;
        let mut states = shared.journal.subscribe();
        let mut before = states.borrow_and_update().clone();
        let (mut benches, mut due, mut deadline) = (BTreeMap::new(), Due::new(), None);
        loop {
            let mut asked = Vec::new();
            tokio::select! {
                changed = states.changed() => {
                    if changed.is_err() {
                        return;
                    }
                    let after = states.borrow_and_update().clone();
                    due.extend(stirred(&before, &after));
                    before = after;
                    deadline = deadline.or((!due.is_empty()).then(|| Instant::now() + MEASURE_PAUSE));
                    continue;
                }
                () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => {}
                _ = requests.recv_many(&mut asked, CONNECTIONS_MAX) => {}
            }
            let state = shared.journal.state();
            for id in state.workspaces.keys() {
                if asked.iter().any(|(wanted, _)| wanted.as_ref().is_none_or(|it| it == id)) {
                    due.entry(id.clone()).or_default();
                }
            }
            deadline = None;
            let problems = pass(&shared, &mut benches, std::mem::take(&mut due)).await;
            asked.into_iter().for_each(|(_, reply)| drop(reply.send(problems.clone())));
        }
    }
}

/// Workspaces whose files may just have changed, or that others no longer have to reckon with.
fn stirred(before: &State, after: &State) -> Due {
    let mut due = Due::new();
    for (id, now) in differences(&before.sessions, &after.sessions) {
        let Some(old) = before.sessions.get(id) else { continue };
        let is_at_rest = |state| !matches!(state, AgentState::Starting | AgentState::Working);
        match now {
            Some(now) if now.state() == old.state() || !is_at_rest(now.state()) => {}
            // An agent that has only just come up has done nothing.
            Some(now) if old.state() == AgentState::Starting && !now.state().has_ended() => {}
            now => drop(due.insert(old.workspace.clone(), now.map(|it| it.state_record))),
        }
    }
    for (id, now) in differences(&before.workspaces, &after.workspaces) {
        let Some(old) = before.workspaces.get(id) else { continue };
        // A branch that has just been made has nothing to measure, unless it is a task's.
        let is_new = old.state == WorkspaceState::Creating
            && old.link.is_none()
            && old.changes == Default::default();
        if now.is_none_or(|now| {
            now.checkpoint != old.checkpoint || (now.state != old.state && !is_new)
        }) {
            due.entry(id.clone()).or_default();
        }
    }
    if differences(&before.inbox.tasks, &after.inbox.tasks).next().is_some() {
        let all = after.workspaces.values();
        for merged in all.filter(|it| !before.merged_pulls(it).eq(after.merged_pulls(it))) {
            due.entry(merged.id.clone()).or_default();
        }
    }
    due
}

async fn pass(
    shared: &Arc<Shared>,
    benches: &mut BTreeMap<String, Bench>,
    due: Due,
) -> Vec<Problem> {
    let (state, due) = (shared.journal.state(), Arc::new(due));
    benches.retain(|name, _| state.repositories.contains_key(name));
    let mut problems = Vec::new();
    for name in
        state.repositories.keys().filter(|name| due.keys().any(|id| id.repository() == *name))
    {
        let mut bench = benches.remove(name).unwrap_or_default();
        let (repository, wanted) = (name.clone(), due.clone());
        let measured = shared.blocking(move |shared| {
            let is_due = |id: &WorkspaceId| wanted.contains_key(id);
            let findings = bench.measure(&git(), &shared.journal.state(), &repository, is_due);
            (bench, findings)
        });
        let (bench, findings) = measured.await;
        benches.insert(name.clone(), bench);
        problems.extend(findings.problems);
        for (workspace, changes, conflicts) in findings.news {
            let cause = due.get(&workspace).copied().flatten();
            shared.journal.record(Outcome::Measured { workspace, changes, conflicts, cause }).await;
        }
    }
    problems
}
