//! Rules for policies: who may turn one on, and the merge that one asks for.

use super::super::{Batch, tasks, writes};
use crate::task::WriteAction;
use crate::work::{Policy, Switch, Verdict, verdict};
use crate::{Event, Origin, Problem, TaskId};

pub fn set_policy(
    batch: &mut Batch,
    id: &TaskId,
    policy: Policy,
    switch: Switch,
) -> Result<(), Problem> {
    let task = tasks::find_lead(batch, id)?;
    let is_yours = batch.state().inbox.is_yours(&task);
    let refuse = |why: &str, hint: &str| {
        Err(Problem::new(format!("Cannot turn on {} for {}", policy.name(), task.id))
            .because(why)
            .hint(hint))
    };
    match switch {
        Switch::On if batch.origin() == Origin::Agent => {
            refuse("an agent may not", "Ask the user to.")
        }
        // The config may have it on.
        Switch::Default
            if batch.origin() == Origin::Agent && task.work.policies.of(policy) == Switch::Off =>
        {
            refuse("it was turned off here, and an agent may not undo that", "Ask the user to.")
        }
        Switch::On if !task.is_open() => {
            refuse("it is no longer open", "`muster inbox` lists those that are.")
        }
        Switch::On if task.is_pull() && !is_yours => refuse(
            "it is not your pull request",
            "`muster work` and `muster merge` act on it once.",
        ),
        _ if task.work.policies.of(policy) == switch => Ok(()),
        _ => {
            batch.in_fleet(Event::PolicyChanged { task: task.id.clone(), policy, switch });
            Ok(())
        }
    }
}

pub fn merge(batch: &mut Batch, id: &TaskId) {
    let Ok(task) = tasks::find(batch, id) else { return };
    if let (Verdict::Due(cause), Some(head)) =
        (verdict(batch.state(), &task, Policy::MergeOnGreen, batch.now()), task.head())
    {
        let merge = WriteAction::Merge { head: head.to_owned(), method: None, only_green: true };
        // The verdict has ruled out all that a write is refused for.
        let _ = writes::request(batch.because_of(Some(cause)), &task.id, &merge);
    }
}
