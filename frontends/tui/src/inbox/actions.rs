//! What the inbox's keys do.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use muster_events::limits::SNOOZE;
use muster_events::task::{TaskView, WriteAction, WriteStatus};
use muster_events::{Command, Problem, TaskId, View, age};

use super::{Control, Mailbox, activity, draw};
use crate::effect::{Call, Effect, Sequel};
use crate::flow::{Choice, Draft, Form};
use crate::keys::Scope;
use crate::overlay::{Confirm, Item, Overlay, Picker};
use crate::status::count;
use crate::update::Turn;

pub fn perform(turn: &mut Turn, control: Control) -> Result<(), Problem> {
    let (view, now) = (turn.view, turn.ui.clock);
    let half_page = isize::try_from(turn.ui.size.rows / 4).unwrap_or(1).max(1);
    let (row, inbox) = (crate::flow::work::task(turn), &mut turn.ui.inbox);
    match control {
        Control::Open => {
            turn.ui.focus = Scope::Sidebar;
            turn.open(Overlay::Inbox);
            if !view.has_read_github() {
                refresh(turn);
            }
        }
        Control::Down => step(turn, 1),
        Control::Up => step(turn, -1),
        Control::PageDown => step(turn, half_page),
        Control::PageUp => step(turn, -half_page),
        Control::First => step(turn, isize::MIN),
        Control::Last => step(turn, isize::MAX),
        Control::OtherPane if inbox.reading.is_some() => inbox.reading = None,
        Control::OtherPane => {
            row?;
            let unread = inbox
                .task()
                .and_then(|task| task.posts.iter().position(|it| task.unread.contains(&it.node)));
            inbox.reading = Some(activity::Place::top_of(unread.unwrap_or_default()));
        }
        Control::Workspace => {
            let (task, folder) = (row?.task.clone(), Some(turn.ui.context.folder.clone()));
            turn.job(vec![Command::OpenTask { task, folder }], Sequel::Show, None);
        }
        Control::Select => {
            match inbox.post().map(|post| post.node.clone()) {
                Some(node) => toggle(&mut inbox.selected_posts, node),
                None => toggle(&mut inbox.selected, row?.task.clone()),
            };
        }
        Control::SelectAll => {
            inbox.selected = inbox.rows(view, now).iter().map(|it| it.task.clone()).collect()
        }
        Control::Search => (inbox.is_searching, inbox.reading) = (true, None),
        Control::Mailbox => {
            inbox.cursor = None;
            inbox.mailbox = match inbox.mailbox {
                Mailbox::Due => Mailbox::Snoozed,
                Mailbox::Snoozed => Mailbox::Closed,
                Mailbox::Closed => Mailbox::Due,
            };
        }
        Control::Read => mark_read(turn, row?),
        Control::Snooze => snooze(turn, row?),
        Control::Reply => {
            let thread = inbox.post().and_then(|post| post.thread.clone());
            Draft::blank(Form::Reply { task: row?.task.clone(), thread }).edit(turn);
        }
        Control::Refresh => refresh(turn),
        Control::Merge => merge(turn, row?)?,
        Control::UpdateBranch => update_branches(turn, row)?,
        Control::Labels => labels(turn, row?),
        Control::Browser => turn.emit(Effect::Call(Call::Browse(row?.url.clone()))),
        Control::Back if !inbox.selected_posts.is_empty() => inbox.selected_posts.clear(),
        Control::Back if inbox.reading.is_some() => inbox.reading = None,
        Control::Back if !inbox.selected.is_empty() => inbox.selected.clear(),
        Control::Back if !inbox.search.is_empty() => inbox.search.clear(),
        Control::Back | Control::Close => super::close(turn.ui),
    }
    Ok(())
}

fn toggle<T: Ord>(set: &mut BTreeSet<T>, item: T) {
    if !set.remove(&item) {
        set.insert(item);
    }
}

pub(super) fn step(turn: &mut Turn, steps: isize) {
    let pane = draw::Areas::of(turn.ui, turn.view).activity_text();
    let inbox = &mut turn.ui.inbox;
    match (inbox.reading, inbox.task()) {
        (Some(from), Some(task)) => inbox.reading = Some(activity::moved(task, pane, from, steps)),
        (Some(_), None) => {}
        (None, _) => {
            let from = inbox.cursor_index();
            inbox
                .point_at(&inbox.rows(turn.view, turn.ui.clock), from.saturating_add_signed(steps));
        }
    }
}

fn refresh(turn: &mut Turn) {
    if !std::mem::replace(&mut turn.ui.inbox.is_syncing, true) {
        turn.emit(Effect::Call(Call::Sync));
    }
}

fn mark_read(turn: &mut Turn, row: &TaskView) {
    let inbox = &turn.ui.inbox;
    let read = |row: &TaskView, posts| Command::MarkRead { task: row.task.clone(), posts };
    let commands = match inbox.post() {
        _ if !inbox.selected_posts.is_empty() => {
            vec![read(row, inbox.selected_posts.iter().cloned().collect())]
        }
        Some(post) => vec![read(row, vec![post.node.clone()])],
        None => inbox.targets(turn.view).into_iter().map(|row| read(row, Vec::new())).collect(),
    };
    turn.job(commands, Sequel::Nothing, None);
}

fn snooze(turn: &mut Turn, row: &TaskView) {
    let (targets, now) = (turn.ui.inbox.targets(turn.view), turn.ui.clock);
    let until = (!row.is_snoozed(now)).then(|| now.plus(SNOOZE));
    let whom =
        if let [only] = targets[..] { only.task.to_string() } else { count(targets.len(), "task") };
    let said = match until {
        Some(_) => {
            let key = turn.key_for(&crate::keys::Action::Inbox(Control::Mailbox));
            format!("Snoozed {whom} for {}. {key} shows what is snoozed.", age(SNOOZE))
        }
        None => format!("Brought {whom} back."),
    };
    let commands = targets.iter().map(|row| Command::Snooze { task: row.task.clone(), until });
    turn.job(commands.collect(), Sequel::Say(said), None);
}

fn merge(turn: &mut Turn, row: &TaskView) -> Result<(), Problem> {
    let head = row.head.clone().filter(|_| row.is_open());
    let head =
        head.ok_or_else(|| Problem::new(format!("{} is not an open pull request", row.task)))?;
    let action = WriteAction::Merge { head, method: None, only_green: false };
    let yes = Choice::Command(Command::Write { task: row.task.clone(), action }, None);
    turn.open(Overlay::Confirm(Confirm::new(row.merge_question(), row.title.clone(), yes)));
    Ok(())
}

/// The selection is the inbox's while that is open, and else the sidebar's.
fn update_branches<'a>(
    turn: &mut Turn<'a>,
    row: Result<&'a TaskView, Problem>,
) -> Result<(), Problem> {
    let (ui, view) = (&mut *turn.ui, turn.view);
    let mut targets: Vec<_> = match super::is_open(ui) {
        true => take(&mut ui.inbox.selected).iter().map(|id| view.tasks.get(id)).collect(),
        false => take(&mut ui.sidebar.selected).iter().map(|id| view.task_of(id)).collect(),
    };
    if targets.is_empty() {
        targets.push(Some(row?));
    }
    let (mut commands, mut skipped) = (Vec::new(), BTreeMap::<_, usize>::new());
    for row in targets {
        let write = row.ok_or("no pull request").and_then(|row| {
            Ok(Command::Write { task: row.task.clone(), action: row.branch_update()? })
        });
        match write {
            Ok(write) if commands.contains(&write) => {}
            Ok(write) => commands.push(write),
            Err(reason) => *skipped.entry(reason).or_default() += 1,
        }
    }
    let mut said = match commands.len() {
        0 => "No branch to update".to_owned(),
        behind => format!("Updating {}", count(behind, "pull request")),
    };
    if !skipped.is_empty() {
        let reasons: Vec<_> =
            skipped.iter().map(|(reason, number)| format!("{reason}: {number}")).collect();
        said += &format!("; {} skipped ({})", skipped.values().sum::<usize>(), reasons.join(", "));
    }
    match commands.is_empty() {
        true => turn.say(said),
        false => turn.job(commands, Sequel::Say(said), None),
    }
    Ok(())
}

/// Offers those that the repository's rows have, since only GitHub knows the rest.
fn labels(turn: &mut Turn, row: &TaskView) {
    let task = &row.task;
    let beside = turn.view.tasks.values().filter(|it| it.task.repository == task.repository);
    let known: BTreeSet<_> =
        beside.flat_map(|it| &it.labels).map(|name| (!row.labels.contains(name), name)).collect();
    let items = known.into_iter().map(|(is_unset, name)| {
        let (add, remove) = if is_unset {
            (vec![name.clone()], Vec::new())
        } else {
            (Vec::new(), vec![name.clone()])
        };
        let write =
            Command::Write { task: task.clone(), action: WriteAction::Label { add, remove } };
        Item::new(name, if is_unset { "set" } else { "✓ take off" }, Choice::Command(write, None))
    });
    let other = Choice::Edit(Box::new(Draft::blank(Form::Label(task.clone()))));
    let items = items.chain([Item::new("Another label…", "", other)]).collect();
    turn.open(Overlay::Picker(Picker::new(format!("Labels of {task}"), "", items)));
}

pub fn label(turn: &mut Turn, task: TaskId, draft: Draft) {
    let action = WriteAction::Label { add: vec![draft.text.trim().to_owned()], remove: Vec::new() };
    turn.job(vec![Command::Write { task, action }], Sequel::Nothing, Some(draft));
}

pub fn reply(turn: &mut Turn, task: TaskId, thread: Option<String>, draft: Draft) {
    let action = WriteAction::Comment { text: draft.text.as_str().into(), thread };
    turn.job(vec![Command::Write { task, action }], Sequel::Nothing, Some(draft));
}

/// Tells how writes have ended, whoever asked for them.
pub fn changed(turn: &mut Turn, before: &View) {
    for row in turn.view.tasks.values() {
        let was_open = |id| {
            let known =
                before.tasks.get(&row.task).and_then(|it| it.writes.iter().find(|it| it.id == id));
            known.map_or(id > before.seq, |write| !write.is_finished())
        };
        for write in row.writes.iter().filter(|write| was_open(write.id)) {
            match (&write.status, &write.action) {
                (WriteStatus::Failed { problem }, WriteAction::Comment { .. })
                    if !write.from_agent =>
                {
                    let hint = problem.hint.as_deref().unwrap_or_default();
                    let hint = format!("{hint} In a new reply, ctrl-o brings your text back.");
                    turn.complain(problem.clone().hint(hint.trim_start()));
                }
                (WriteStatus::Failed { problem }, _) => turn.complain(problem.clone()),
                (WriteStatus::Done { .. }, WriteAction::Merge { .. }) => {
                    turn.say(format!("Merged {}.", row.task))
                }
                _ => {}
            }
        }
    }
}
