//! The GitHub inbox: its rows above, and the activity of the cursor's task below.
//!
//! Rows come from the View. A task's posts are asked for when its row is shown, or has changed.

mod actions;
mod activity;
mod draw;
pub mod keys;

use std::collections::BTreeSet;
use std::sync::Arc;

use muster_events::task::{Post, Synced, Task, TaskView};
use muster_events::{Problem, TaskId, Timestamp, View};
use muster_terminal::input::{Input, Key, KeyCode};

pub use actions::{changed, label, perform, reply};
pub use draw::{draw, hints};
pub use keys::Control;

use crate::effect::{Call, Effect};
use crate::overlay::{Overlay, Then, is_cancel};
use crate::query::{edit_line, has_words};
use crate::state::Ui;
use crate::update::Turn;

#[derive(Debug, Default)]
pub struct Inbox {
    mailbox: Mailbox,
    search: String,
    is_searching: bool,
    cursor: Option<Cursor>,
    selected: BTreeSet<TaskId>,
    /// Set while the activity has the keys.
    reading: Option<activity::Place>,
    /// The nodes of the cursor's task that are selected.
    selected_posts: BTreeSet<String>,
    whole: Option<Arc<Task>>,
    asked: Option<Asked>,
    is_syncing: bool,
    /// Why the last sync failed.
    trouble: Option<Problem>,
}

#[derive(Debug)]
struct Cursor {
    task: TaskId,
    /// Among the rows. The next one takes it if this task leaves.
    index: usize,
}

/// The last call for a whole task.
#[derive(Debug)]
struct Asked {
    /// As it was then.
    row: TaskView,
    /// `None` until the answer comes.
    outcome: Option<Result<(), Problem>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Mailbox {
    #[default]
    Due,
    Snoozed,
    Closed,
}

/// What the daemon has answered.
#[derive(Debug)]
pub enum Answered {
    Task(Result<Arc<Task>, Problem>),
    Synced(Result<Synced, Problem>),
    Browsed { url: String, had_browser: bool },
}

impl Inbox {
    pub fn row<'a>(&self, view: &'a View) -> Result<&'a TaskView, Problem> {
        self.current(view).ok_or_else(|| Problem::new("There is no task here"))
    }

    fn current<'a>(&self, view: &'a View) -> Option<&'a TaskView> {
        view.tasks.get(self.cursor_task()?)
    }

    fn cursor_task(&self) -> Option<&TaskId> {
        self.cursor.as_ref().map(|cursor| &cursor.task)
    }

    fn cursor_index(&self) -> usize {
        self.cursor.as_ref().map_or(0, |cursor| cursor.index)
    }

    /// The selection, or else the cursor's row.
    fn targets<'a>(&self, view: &'a View) -> Vec<&'a TaskView> {
        match self.selected.is_empty() {
            true => self.current(view).into_iter().collect(),
            false => self.selected.iter().filter_map(|id| view.tasks.get(id)).collect(),
        }
    }

    fn rows<'a>(&self, view: &'a View, now: Timestamp) -> Vec<&'a TaskView> {
        let mut rows = view.inbox();
        rows.retain(|row| match self.mailbox {
            Mailbox::Due => row.is_due(now),
            Mailbox::Snoozed => row.is_snoozed(now),
            Mailbox::Closed => !row.is_open(),
        });
        rows.retain(|row| {
            let states = [row.ci.map(|ci| ci.name()), row.review_word(), row.author.as_deref()];
            let states: Vec<_> = states.into_iter().flatten().chain(row.remarks(now)).collect();
            let words =
                format!("{} {} {} {}", row.task, row.title, row.labels.join(" "), states.join(" "));
            has_words(&words, &self.search)
        });
        rows
    }

    /// The cursor's task, once it has come.
    fn task(&self) -> Option<&Task> {
        self.whole.as_deref().filter(|task| self.cursor_task() == Some(&task.id))
    }

    /// Why the cursor's task did not come.
    fn task_problem(&self) -> Option<&Problem> {
        let asked = self.asked.as_ref().filter(|it| self.cursor_task() == Some(&it.row.task))?;
        asked.outcome.as_ref()?.as_ref().err()
    }

    /// The one under the cursor, while the activity has the keys.
    fn post(&self) -> Option<&Post> {
        Some(&self.task()?.posts.get(self.reading?.post)?.value)
    }

    fn point_at(&mut self, rows: &[&TaskView], index: usize) {
        let index = index.min(rows.len().saturating_sub(1));
        let cursor = rows.get(index).map(|row| Cursor { task: row.task.clone(), index });
        if cursor.as_ref().map(|it| &it.task) != self.cursor_task() {
            self.reading = None;
            self.selected_posts.clear();
        }
        self.cursor = cursor;
    }
}

/// It is on top, and its keys are commands.
pub fn has_keys(ui: &Ui) -> bool {
    matches!(ui.overlays.last(), Some(Overlay::Inbox)) && !ui.inbox.is_searching
}

pub fn is_open(ui: &Ui) -> bool {
    ui.overlays.iter().any(|overlay| matches!(overlay, Overlay::Inbox))
}

/// The nodes of the comments that work is to address.
pub fn selected_posts(ui: &Ui) -> Vec<String> {
    ui.inbox.selected_posts.iter().cloned().collect()
}

pub fn close(ui: &mut Ui) {
    ui.inbox.reading = None;
    ui.inbox.selected_posts.clear();
    ui.overlays.retain(|overlay| !matches!(overlay, Overlay::Inbox));
}

/// What its keymap does not see: a search being typed, and the wheel.
pub fn input(turn: &mut Turn, input: &Input) -> Then {
    let inbox = &mut turn.ui.inbox;
    match input {
        Input::Key(Key { code: KeyCode::Down, .. }) => actions::step(turn, 1),
        Input::Key(Key { code: KeyCode::Up, .. }) => actions::step(turn, -1),
        _ if !inbox.is_searching => {}
        Input::Key(Key::ENTER) => inbox.is_searching = false,
        Input::Key(key) if is_cancel(*key) => {
            (inbox.is_searching, inbox.search) = (false, String::new())
        }
        input => edit_line(&mut inbox.search, input),
    }
    Then::Stay
}

pub fn click(turn: &mut Turn, row: usize) {
    let rows = turn.ui.inbox.rows(turn.view, turn.ui.clock);
    turn.ui.inbox.point_at(&rows, row);
    turn.ui.inbox.reading = None;
}

/// Makes the cursor fit the View, and asks for its task if what is known of that is out of date.
pub fn keep_up(turn: &mut Turn) {
    if !is_open(turn.ui) {
        return;
    }
    let (inbox, view) = (&mut turn.ui.inbox, turn.view);
    let rows = inbox.rows(view, turn.ui.clock);
    // While the first rows are still coming in, the cursor stays at the top.
    let index = inbox.cursor.as_ref().filter(|_| view.has_read_github()).map_or(0, |cursor| {
        rows.iter().position(|row| row.task == cursor.task).unwrap_or(cursor.index)
    });
    inbox.point_at(&rows, index);
    inbox.selected.retain(|id| rows.iter().any(|row| row.task == *id));
    let Some(row) = inbox.current(view) else { return };
    if inbox.asked.as_ref().is_none_or(|asked| asked.outcome.is_some() && asked.row != *row) {
        inbox.asked = Some(Asked { row: row.clone(), outcome: None });
        turn.emit(Effect::Call(Call::Task(row.task.clone())));
    }
}

pub fn answered(turn: &mut Turn, answer: Answered) {
    let inbox = &mut turn.ui.inbox;
    match answer {
        Answered::Task(task) => {
            if let Some(asked) = &mut inbox.asked {
                asked.outcome = Some(task.clone().map(drop));
            }
            if let Ok(task) = task {
                inbox.selected_posts.retain(|node| task.post(node).is_some());
                inbox.reading.take_if(|place| place.post >= task.posts.len());
                inbox.whole = Some(task);
            }
        }
        Answered::Synced(synced) => {
            (inbox.is_syncing, inbox.trouble) = (false, synced.clone().err());
            match synced {
                Ok(synced) => synced.warnings.into_iter().for_each(|it| turn.say(it)),
                // An empty inbox says it in place of its rows.
                Err(_) if turn.view.tasks.is_empty() => {}
                Err(problem) => turn.complain(problem),
            }
        }
        Answered::Browsed { url, had_browser: true } => turn.say_briefly(format!("Opened {url}")),
        Answered::Browsed { url, had_browser: false } => {
            turn.say(format!("There is no browser here, so this is on the clipboard: {url}"));
            turn.emit(Effect::Clipboard(url));
        }
    }
}
