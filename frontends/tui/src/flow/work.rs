//! Setting an agent to work on the task in focus, and that task's policies.

use muster_client::{Finding, Query};
use muster_events::task::{TaskState, TaskView};
use muster_events::work::{Assignment, Policy, PolicyStanding, Switch};
use muster_events::{Command, Problem, View};

use super::Choice;
use crate::effect::{Call, Effect};
use crate::keys::Action;
use crate::overlay::{Item, Overlay, Picker};
use crate::status;
use crate::update::Turn;

/// With several agents on the task, asks which.
pub fn work(turn: &mut Turn, agent: Option<&String>, tier: Option<&String>) -> Result<(), Problem> {
    let work = Assignment {
        agent: agent.cloned(),
        tier: tier.cloned(),
        folder: Some(turn.ui.context.folder.clone()),
        posts: crate::inbox::selected_posts(turn.ui),
        ..Assignment::default()
    };
    if crate::inbox::is_open(turn.ui) {
        task(turn)?;
    }
    let Ok(row) = task(turn) else {
        let workspace = turn.workspace()?.workspace.clone();
        let running = turn.agent().ok().filter(|it| agent.is_none() || it.agent.as_ref() == agent);
        let start =
            || Choice::Start(Command::Work(Assignment { workspace: Some(workspace), ..work }));
        return running.map_or_else(start, |it| Choice::Session(it.id)).take(turn);
    };
    if row.state != TaskState::Open && !turn.view.workspaces_of(&row.task).is_empty() {
        return Err(Problem::new(format!("{} is {}", row.task, row.state.name()))
            .hint(format!("{} archives its workspace.", turn.key_for(&Action::Archive))));
    }
    let work = Assignment { task: Some(row.task.clone()), ..work };
    let mut agents = turn.view.agents_on(&row.task);
    agents.retain(|it| agent.is_none() || it.agent.as_ref() == agent);
    if agents.len() < 2 {
        return Choice::Start(Command::Work(work)).take(turn);
    }
    let items = agents.into_iter().map(|it| {
        let command = Command::Work(Assignment { session: Some(it.id), ..work.clone() });
        let last = it.prompts.last().map(|receipt| format!("Last told: {}", receipt.text));
        let detail = format!("{}, {}", it.workspace, status::word(it));
        Item {
            preview: last.unwrap_or_default(),
            ..Item::new(status::name(it), detail, Choice::Start(command))
        }
    });
    let title = format!("Which agent takes {}?", row.task);
    turn.open(Overlay::Picker(Picker::new(title, "", items.collect())));
    Ok(())
}

pub fn join(turn: &mut Turn) -> Result<(), Problem> {
    let command = Command::Join { task: task(turn)?.task.clone() };
    Choice::Command(command, Some("The issue and its pull request are one row.".to_owned()))
        .take(turn)
}

pub fn toggle_merge(turn: &mut Turn) -> Result<(), Problem> {
    let row = task(turn)?;
    let switch =
        if row.work.policies.merge_on_green == Switch::On { Switch::Default } else { Switch::On };
    let said = format!(
        "Merge on green is {} for {}.",
        if switch == Switch::On { "on" } else { "off" },
        row.task
    );
    let command =
        Command::SetPolicy { task: row.task.clone(), policy: Policy::MergeOnGreen, switch };
    Choice::Command(command, Some(said)).take(turn)
}

/// The menu opens once the daemon has said how they stand.
pub fn policies(turn: &mut Turn) -> Result<(), Problem> {
    let task = Some(task(turn)?.task.clone());
    turn.emit(Effect::Call(Call::Ask(Query::Policies { task })));
    Ok(())
}

pub fn policies_found(turn: &mut Turn, finding: Result<Finding, Problem>) -> Result<(), Problem> {
    if let Finding::Policies { standings } = finding?
        && let Some(first) = standings.first()
    {
        let title = format!("Policies of {}", first.task);
        turn.open(Overlay::Picker(Picker::new(title, "", standings.iter().map(item).collect())));
    }
    Ok(())
}

fn item(standing: &PolicyStanding) -> Item {
    let PolicyStanding { task, policy, switch, on, reason } = standing.clone();
    let label = match policy {
        Policy::FixConflicts => "Fix conflicts",
        Policy::FixCi => "Fix failing CI",
        Policy::MergeOnGreen => "Merge on green",
    };
    let (next, deed) = match (switch, on) {
        (Switch::Off, _) => (Switch::Default, "left to the config"),
        (Switch::On, _) if policy == Policy::MergeOnGreen => (Switch::Default, "turned off"),
        (Switch::On, _) | (Switch::Default, true) => (Switch::Off, "turned off"),
        (Switch::Default, false) => (Switch::On, "turned on"),
    };
    let state = if on { "on" } else { "off" };
    let said = format!("{label} is {deed} for {task}.");
    let choice = Choice::Command(Command::SetPolicy { task, policy, switch: next }, Some(said));
    let source = if switch == Switch::Default { "by default" } else { "chosen here" };
    Item {
        preview: format!("It is {state}: {reason}.\nWith enter it is {deed}."),
        ..Item::new(label, format!("{state}, {source}"), choice)
    }
}

/// Nobody is watching when unattended work fails to start, so it is told like a call for help.
pub fn changed(turn: &mut Turn, before: &View) {
    for row in turn.view.tasks.values() {
        let is_news =
            before.tasks.get(&row.task).is_some_and(|old| old.work.refusal != row.work.refusal);
        if let Some(problem) = row.work.refusal.clone().filter(|_| is_news) {
            let headline = format!("No agent was started on {}", row.task);
            turn.emit(Effect::Notify(headline.clone()));
            turn.complain(problem.context(headline));
        }
    }
}

/// That of the inbox's cursor, or else of the sidebar's.
pub fn task<'a>(turn: &Turn<'a>) -> Result<&'a TaskView, Problem> {
    if crate::inbox::is_open(turn.ui) {
        return turn.ui.inbox.row(turn.view);
    }
    let workspace = &turn.workspace()?.workspace;
    turn.view.task_of(workspace).ok_or_else(|| {
        Problem::new(format!("{workspace} is for no issue or pull request"))
            .hint("Open one from the inbox.")
    })
}
