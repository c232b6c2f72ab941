//! The rows of the epics' board: blockers first, then each epic as a tree.

use muster_events::bus::{Blocked, Blocker, Epic, EpicIssue, IssueStatus};
use muster_events::limits::PREVIEW_CHARS_MAX;
use muster_events::work::Assignment;
use muster_events::{Command, View, one_line};
use ratatui::text::{Line, Span};

use super::Choice;
use crate::draw::{text, theme};
use crate::overlay::BoardRow;
use crate::status::Urgency;

pub fn rows(view: &View) -> Vec<BoardRow> {
    let mut rows: Vec<_> = view.overview.blockers.iter().map(|it| blocker_row(view, it)).collect();
    for epic in view.epics() {
        rows.push(heading(view, &epic));
        rows.extend(epic.cycles_told().map(|cycle| BoardRow {
            left: Line::from(Span::styled(format!("↻ cycle: {cycle}"), theme::ERROR)),
            right: String::new(),
            detail: format!("Cycle: {cycle}.\nRemove one of these blocked-by links on GitHub."),
            keys: Vec::new(),
            name: cycle,
        }));
        let names = epic.branches().into_iter().zip(&epic.issues).map(|(branch, issue)| {
            (format!("{branch}{}#{}", issue.task.repository_name(), issue.task.number), issue)
        });
        let names: Vec<_> = names.collect();
        let width = names.iter().map(|(name, _)| text::width(name)).max().unwrap_or_default();
        rows.extend(
            names.iter().map(|(name, issue)| issue_row(view, text::pad(name, width), issue)),
        );
    }
    rows
}

fn blocker_row(view: &View, blocker: &Blocker) -> BoardRow {
    let clear = Choice::Command(Command::ClearBlocker { on: blocker.on.clone() }, None);
    let workspace = match &blocker.on {
        Blocked::Task(id) => view.workspaces_of(id).first().map(|it| it.workspace.clone()),
        Blocked::Workspace(id) => Some(id.clone()),
    };
    let go = workspace.map(|id| ("enter", "go there", Choice::Workspace(id)));
    BoardRow {
        name: format!("Blocker of {}", blocker.on),
        left: Line::from(vec![
            Span::styled(format!("! {} ", blocker.on), theme::words(Urgency::Waiting)),
            Span::raw(one_line(&blocker.reason, PREVIEW_CHARS_MAX)),
        ]),
        right: blocker.kind.name().to_owned(),
        detail: format!("{} is blocked\n{blocker}", blocker.on),
        keys: go.into_iter().chain([("c", "clear blocker", clear)]).collect(),
    }
}

fn heading(view: &View, epic: &Epic) -> BoardRow {
    let (id, max) = (&epic.epic, view.overview.max_epic_workers);
    let next = epic.ready.first().map(|best| format!("\nNext: {best}")).unwrap_or_default();
    BoardRow {
        name: id.to_string(),
        left: Line::from(Span::styled(format!("{id} {}", epic.title), theme::STRONG)),
        right: epic.summary(),
        detail: format!(
            "{id} {}\n{}\n{} of {max} workers{next}",
            epic.title,
            epic.summary(),
            epic.workers.len()
        ),
        keys: Vec::new(),
    }
}

fn issue_row(view: &View, name: String, issue: &EpicIssue) -> BoardRow {
    let style = match issue.status {
        _ if issue.blocker.is_some() => theme::words(Urgency::Waiting),
        IssueStatus::Ready => theme::words(Urgency::Finished),
        IssueStatus::Claimed | IssueStatus::InReview => theme::FOCUS,
        IssueStatus::Blocked => theme::PLAIN,
        _ => theme::MUTED,
    };
    let agent = issue.claimed_by.first().copied().map(Choice::Session);
    let go = agent.or(issue.workspace.clone().map(Choice::Workspace));
    let mut keys = Vec::from_iter(go.map(|choice| ("enter", "go there", choice)));
    if issue.status == IssueStatus::Ready {
        let work =
            Command::Work(Assignment { task: Some(issue.task.clone()), ..Assignment::default() });
        keys.push(("w", "start an agent", Choice::Command(work, None)));
    }
    let (status, remark) = (issue.status.name(), issue.remark(view));
    let place = issue.workspace.as_ref().map(|id| format!(", in {id}")).unwrap_or_default();
    BoardRow {
        name: issue.task.to_string(),
        left: Line::from(vec![
            Span::raw(name),
            Span::styled(format!(" {status:<9} "), style),
            Span::raw(issue.title.clone()),
        ]),
        detail: format!("{} {}\n{status}{place}\n{remark}", issue.task, issue.title),
        right: remark,
        keys,
    }
}
