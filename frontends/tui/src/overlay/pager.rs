//! Text to read and scroll: the help, past messages, or the whole of a prompt.

use muster_events::limits::{PATCH_LINES_SHOWN_MAX, PREVIEW_CHARS_MAX, TRANSCRIPT_ENTRIES_MAX};
use muster_events::{Receipt, View, one_line};
use muster_terminal::input::Input;
use muster_transcripts::{Conversation, Entry, Role};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::Then;
use crate::draw::{self, Canvas, text, theme};
use crate::flow::Choice;
use crate::keys::Scope;
use crate::state::{Tone, Ui};
use crate::status;
use crate::update::Turn;

const WIDTH: u16 = 100;
const MESSAGE_BYTES_MAX: usize = 8 << 10;
const BADGES: [(&str, &str); 14] = [
    ("! 2", "Two agents here, and one needs you: a question, or a held prompt"),
    ("✗", "A session has failed, and keeps its last screen"),
    ("⏳", "An agent is at a limit"),
    ("💤", "An agent is at a limit, and will carry on by itself"),
    ("●", "An agent is working"),
    ("✓", "Every agent has finished its turn"),
    ("+12 -4", "Uncommitted lines, where nothing is committed yet"),
    ("3^", "Three commits that are not merged yet"),
    ("⏏", "Merged, with nothing left to lose"),
    ("⚠", "Its changes would conflict with another workspace's, or with its base"),
    ("⚑", "Pinned"),
    ("]3", "Three different snippets have arrived here"),
    ("◉", "In the header: the last commit of the workspace's branch"),
    ("◆", "The agent's model tier"),
];

#[derive(Debug)]
pub struct Pager {
    title: String,
    paragraphs: Vec<Paragraph>,
    top: usize,
    /// What `y` does, where the text is a question.
    yes: Option<Choice>,
}

/// Text that wraps, to the right of a margin.
#[derive(Debug, Default)]
struct Paragraph {
    margin: Span<'static>,
    text: String,
    style: Style,
}

impl Pager {
    pub fn help(ui: &Ui) -> Self {
        let mut paragraphs = vec![plain(match ui.replay {
            Some(_) => "This is the fleet as it was. No key changes anything.",
            None if crate::inbox::has_keys(ui) => {
                "● unread  ■ selected  ◇ issue. Checks: ✓ passing  ✗ failing  ◌ pending  ? missing  · none"
            }
            None => {
                "In a terminal, keys go to the program. Those that start with ]] go to muster, and ]]] types ]]."
            }
        })];
        let mut group = "";
        for binding in ui.keymap().bindings() {
            if binding.chords.is_empty() || !binding.spec.is_offered {
                continue;
            }
            if std::mem::replace(&mut group, binding.spec.group) != group {
                paragraphs.extend(heading(group));
            }
            let first = |scope| binding.keys_in(scope).into_iter().next().unwrap_or_default();
            let (sidebar, terminal) = (first(Scope::Sidebar), first(Scope::Terminal));
            let keys = match ui.size.columns {
                _ if ui.replay.is_some() => format!("{sidebar:<9} "),
                ..70 if sidebar.is_empty() => format!("{terminal:<9} "),
                ..70 => format!("{sidebar:<9} "),
                _ => format!("{sidebar:<9} {terminal:<12} "),
            };
            paragraphs.push(beside(keys, theme::KEY, &binding.spec.help));
        }
        paragraphs.extend(heading("Badges"));
        paragraphs.extend(
            BADGES.map(|(badge, meaning)| beside(text::pad(badge, 10), theme::KEY, meaning)),
        );
        Self { title: "Help".to_owned(), paragraphs, top: 0, yes: None }
    }

    pub fn messages(ui: &Ui, view: &View) -> Self {
        let mut paragraphs = Vec::new();
        for message in ui.messages.newest_first() {
            paragraphs.push(match message.tone {
                Tone::Error => beside("✗ ".into(), theme::ERROR, &message.text),
                Tone::Plain | Tone::Brief => beside("· ".into(), theme::MUTED, &message.text),
            });
            let hint =
                |hint| Paragraph { style: theme::MUTED, ..beside("  ".into(), theme::PLAIN, hint) };
            paragraphs.extend(message.hint.as_deref().map(hint));
        }
        if paragraphs.is_empty() {
            paragraphs.push(plain("No messages yet."));
        }
        if !view.overview.handoffs.is_empty() {
            paragraphs.extend(heading("Handoffs"));
            let trails = view.overview.handoffs.iter().rev().map(status::trail);
            paragraphs.extend(trails.map(|trail| beside("· ".into(), theme::MUTED, &trail)));
        }
        Self { title: "Messages, newest first".to_owned(), paragraphs, top: 0, yes: None }
    }

    pub fn receipt(receipt: &Receipt) -> Self {
        let title = format!("{} for {}, {}", receipt.prompt, receipt.session, receipt.status);
        Self { title, paragraphs: vec![plain(&receipt.text)], top: 0, yes: None }
    }

    /// Opens at its end.
    pub fn transcript(conversation: &Conversation, entries: &[Entry], resume: Choice) -> Self {
        let earlier = entries.len().saturating_sub(TRANSCRIPT_ENTRIES_MAX);
        let whole = format!("`muster history show --full {}` prints all of it.", conversation.id);
        let mut paragraphs = vec![Paragraph { style: theme::MUTED, ..plain(&whole) }];
        for entry in entries[earlier..].iter().filter(|entry| entry.role != Role::Thinking) {
            let label = entry.label(&conversation.root.agent);
            if matches!(entry.role, Role::User | Role::Assistant) {
                let text = &entry.text[..entry.text.floor_char_boundary(MESSAGE_BYTES_MAX)];
                let cut = if text.len() < entry.text.len() { "…" } else { "" };
                paragraphs.extend(heading(&label));
                paragraphs.push(plain(&format!("{text}{cut}")));
            } else {
                let line = format!("{label} {}", one_line(&entry.text, PREVIEW_CHARS_MAX));
                paragraphs.push(Paragraph { style: theme::MUTED, ..plain(&line) });
            }
        }
        Self { title: conversation.title.clone(), paragraphs, top: usize::MAX, yes: Some(resume) }
    }

    /// For a question too long for a [`super::Confirm`].
    pub fn question(title: String, text: &str, yes: Choice) -> Self {
        Self { yes: Some(yes), ..Self::text(title, text) }
    }

    pub fn text(title: String, text: &str) -> Self {
        Self { title, paragraphs: vec![plain(text)], top: 0, yes: None }
    }

    pub fn with_patch(mut self, patch: &str) -> Self {
        self.paragraphs.push(Paragraph::default());
        let mut lines = patch.lines();
        self.paragraphs.extend(lines.by_ref().take(PATCH_LINES_SHOWN_MAX).map(|line| {
            let (sign, rest) = line.split_at_checked(1).unwrap_or(("", line));
            match sign {
                "+" => Paragraph { style: theme::ADDED, ..beside(sign.into(), theme::ADDED, rest) },
                "-" => Paragraph { style: theme::ERROR, ..beside(sign.into(), theme::ERROR, rest) },
                " " => beside(sign.into(), theme::PLAIN, rest),
                _ => Paragraph { style: theme::MUTED, ..plain(line) },
            }
        }));
        self.paragraphs
            .extend(lines.next().map(|_| plain("… `muster checkpoints show` prints the rest.")));
        self
    }

    pub(super) fn hints(&self) -> super::Hints {
        match self.yes {
            Some(Choice::Resume(_)) => vec![("y", "resume"), ("esc", "back"), ("j k", "scroll")],
            Some(Choice::Restore(..)) => vec![("y", "restore"), ("esc", "back"), ("j k", "scroll")],
            Some(_) => vec![("y", "yes"), ("n", "no"), ("j k", "scroll")],
            None => vec![("esc", "close"), ("j k", "scroll"), ("space", "page")],
        }
    }

    pub(super) fn input(&mut self, turn: &mut Turn, input: &Input) -> Then {
        let Input::Key(key) = input else { return Then::Stay };
        let room = draw::dialog_room(turn.ui.window(), WIDTH);
        let last = self.lines(room.width).len().saturating_sub(room.height.into());
        match key.to_string().as_str() {
            answer @ ("y" | "n") if self.yes.is_some() => {
                self.yes
                    .take()
                    .filter(|_| answer == "y")
                    .into_iter()
                    .for_each(|it| it.follow(turn));
                return Then::Close;
            }
            "q" | "?" | "enter" => return Then::Close,
            key => self.top = super::moved(key, self.top.min(last), last + 1, room.height),
        }
        Then::Stay
    }

    pub(super) fn draw(&self, canvas: &mut Canvas) {
        let lines = self.lines(canvas.dialog_width(WIDTH));
        let area = canvas.dialog(&self.title, WIDTH, lines.len());
        let top = self.top.min(lines.len().saturating_sub(area.height.into()));
        canvas.more(area, lines.len().saturating_sub(top + usize::from(area.height)));
        canvas.lines(area, lines.into_iter().skip(top));
    }

    fn lines(&self, width: u16) -> Vec<Line<'static>> {
        self.paragraphs
            .iter()
            .flat_map(|it| text::hang(&it.margin, &it.text, width, it.style))
            .collect()
    }
}

fn plain(text: &str) -> Paragraph {
    Paragraph { text: text.to_owned(), ..Paragraph::default() }
}

fn heading(text: &str) -> [Paragraph; 2] {
    [Paragraph::default(), Paragraph { style: theme::STRONG, ..plain(text) }]
}

fn beside(margin: String, style: Style, text: &str) -> Paragraph {
    Paragraph { margin: Span::styled(margin, style), ..plain(text) }
}
