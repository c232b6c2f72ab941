//! The keys of the inbox, which has a table of its own.

use crate::keys::{Action, Row};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Open,
    Down,
    Up,
    PageDown,
    PageUp,
    First,
    Last,
    OtherPane,
    Workspace,
    Select,
    SelectAll,
    Search,
    Mailbox,
    Read,
    Snooze,
    Reply,
    Refresh,
    Merge,
    UpdateBranch,
    Labels,
    Browser,
    Back,
    Close,
}

/// What the ids of [`TABLE`] begin with.
pub const PREFIX: &str = "inbox.";

#[rustfmt::skip]
pub const TABLE: &[Row] = &[
    ("inbox.down", Action::Inbox(Control::Down), "j | down", "down", "Go to the next row or comment"),
    ("inbox.up", Action::Inbox(Control::Up), "k | up", "up", "Go to the previous row or comment"),
    ("inbox.page_down", Action::Inbox(Control::PageDown), "pagedown | ctrl-d", "page down", "Go down half a page"),
    ("inbox.page_up", Action::Inbox(Control::PageUp), "pageup | ctrl-u", "page up", "Go up half a page"),
    ("inbox.first", Action::Inbox(Control::First), "home", "first", "Go to the first row or comment"),
    ("inbox.last", Action::Inbox(Control::Last), "G | end", "last", "Go to the last row or comment"),
    ("inbox.other_pane", Action::Inbox(Control::OtherPane), "tab", "activity", "Go to the task's activity, or back to the rows"),
    ("inbox.open", Action::Inbox(Control::Workspace), "enter", "open", "Go to the task's workspace, and make it if there is none"),
    ("inbox.select", Action::Inbox(Control::Select), "v", "select", "Select or unselect the row, or the comment"),
    ("inbox.select_all", Action::Inbox(Control::SelectAll), "ctrl-a", "select all", "Select every row that shows"),
    ("inbox.search", Action::Inbox(Control::Search), "/", "search", "Search by name, title, author, label or state"),
    ("inbox.mailbox", Action::Inbox(Control::Mailbox), "S", "mailbox", "Show the snoozed tasks, the closed ones, or the inbox again"),
    ("inbox.read", Action::Inbox(Control::Read), "m", "mark read", "Mark the task as read, or in its activity the comment"),
    ("inbox.snooze", Action::Inbox(Control::Snooze), "z", "snooze", "Hide the task for four hours, or bring it back"),
    ("inbox.reply", Action::Inbox(Control::Reply), "r", "reply", "Comment on the task, or reply in the comment's thread"),
    ("inbox.refresh", Action::Inbox(Control::Refresh), "R", "refresh", "Read GitHub now"),
    ("inbox.merge", Action::Inbox(Control::Merge), "g m", "merge", "Merge the pull request at the commit that shows"),
    ("inbox.update_branch", Action::Inbox(Control::UpdateBranch), "g u", "update branch", "Merge the base into each selected pull request that is behind"),
    ("inbox.labels", Action::Inbox(Control::Labels), "g l", "labels", "Set a label or take one off"),
    ("inbox.browser", Action::Inbox(Control::Browser), "g o", "browser", "Open the task in the browser"),
    ("inbox.back", Action::Inbox(Control::Back), "esc", "back", "Clear the selection or the search, or else go back"),
    ("inbox.close", Action::Inbox(Control::Close), "q | I | ctrl-c", "close", "Close the inbox"),
    ("inbox.help", Action::Help, "?", "help", "List the keys"),
];
