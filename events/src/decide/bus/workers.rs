//! Rules for an epic's workers. They judge by the View, so they refuse just what it shows.

use super::{Batch, checked, sender};
use crate::bus::{Epic, IssueStatus};
use crate::decide::{tasks, work};
use crate::limits::BUS_MESSAGE_BYTES_MAX;
use crate::task::no_task;
use crate::work::Assignment;
use crate::{Event, Lookups, Problem, TaskId, View};

pub fn spawn(batch: &mut Batch, asked: &Assignment, lookups: &Lookups) -> Result<(), Problem> {
    let id = asked.task.as_ref().ok_or_else(|| Problem::usage("Name the worker's issue"))?;
    let (task, view) = (tasks::find(batch, id)?, View::of(batch.state()));
    let epic = view.epic_around(view.tasks.get(&task.id).ok_or_else(|| no_task(id))?);
    view.check_worker(batch.by(), &epic)?;
    check_ready(&view, &epic, &task.id)
        .map_err(|problem| problem.context(format!("Cannot start a worker on {}", task.id)))?;

    let mut note = format!(
        "You are a worker on the epic {}, started by its coordinator, {}. Keep to this one issue. \
         With muster's tools: read_notes before you begin, post_note what the other workers need \
         to know, report_blocker if you cannot go on, and notify_session the coordinator once you \
         are done.",
        epic.epic,
        sender(batch),
    );
    if let Some(own) = asked.note.as_ref().filter(|note| !note.trim().is_empty()) {
        let own = checked(own, "note", BUS_MESSAGE_BYTES_MAX)?;
        note += &format!("\n\nThe coordinator, which is an agent and not the user, adds:\n{own}");
    }
    let (agent, tier) = (asked.agent.clone(), asked.tier.clone());
    let briefed = Assignment {
        task: Some(task.id.clone()),
        note: Some(note.into()),
        agent,
        tier,
        ..Assignment::default()
    };
    if let Some(worker) = work::assign(batch, &briefed, lookups)? {
        let cause = Some(batch.session(worker)?.intent);
        let started = Event::WorkerStarted { task: task.id.clone(), epic: epic.epic.clone() };
        batch.because_of(cause).in_session(worker, started);
    }
    // It must not leave the inbox under its workers.
    tasks::watch(batch, &epic.epic, true)
}

fn check_ready(view: &View, epic: &Epic, id: &TaskId) -> Result<(), Problem> {
    let others = "epic_ready lists the issues that can be started.";
    let Some(issue) = epic.issue(id) else {
        return Err(match view.tasks.get(id).and_then(|row| row.parent.as_ref()) {
            Some(parent) => no_task(parent),
            None => Problem::new("it is no sub-issue of an epic")
                .hint("Choose one from epic_ready, or give `epic` and `title` to create one."),
        });
    };
    let mut cycles = epic.cycles.iter().zip(epic.cycles_told());
    match (issue.status, cycles.find(|(cycle, _)| cycle.contains(id))) {
        (IssueStatus::Ready, _) => Ok(()),
        (_, Some((_, told))) => Err(Problem::new(format!("it is in a cycle: {told}"))
            .hint("Ask the user to remove one of these blocked-by links on GitHub.")),
        (IssueStatus::Parent, _) => Err(Problem::new("its sub-issues are the work").hint(others)),
        (status, _) => {
            let why = format!("it is {}: {}", status.name(), issue.remark(view));
            Err(Problem::new(why.trim_end_matches([':', ' '])).hint(others))
        }
    }
}
