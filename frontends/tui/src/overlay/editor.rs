//! Where prompts, tasks and names are written. However it closes, its text can be had back.

use muster_events::{Purpose, one_line, printable};
use muster_terminal::input::{Input, Key, KeyCode, Modifiers};
use ratatui::layout::{Constraint, Layout};
use ratatui_textarea::{self as textarea, CursorMove, TextArea, WrapMode};

use super::{Hints, Then, is_cancel};
use crate::draw::{Canvas, Scene, text, theme};
use crate::flow::{Draft, Form, workspaces};
use crate::update::Turn;

const WIDTH: u16 = 96;
const ROWS_MIN: usize = 6;

#[derive(Debug)]
pub struct Editor {
    form: Form,
    area: TextArea<'static>,
}

impl Editor {
    pub fn new(Draft { form, text }: Draft) -> Self {
        let mut area: TextArea = printable(&text).split('\n').collect();
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        area.set_cursor_line_style(theme::PLAIN);
        area.set_selection_style(theme::CURSOR_ROW);
        // A text that begins with an empty line has left that room for the user's words.
        area.move_cursor(if text.starts_with('\n') { CursorMove::Top } else { CursorMove::Bottom });
        area.move_cursor(CursorMove::End);
        Self { form, area }
    }

    pub(super) fn input(&mut self, turn: &mut Turn, input: &Input) -> Then {
        let key = match input {
            Input::Key(key) => *key,
            Input::Paste(text) => {
                self.insert(&text.replace("\r\n", "\n").replace('\r', "\n"));
                return Then::Stay;
            }
            Input::Mouse(_) | Input::Focus(_) => return Then::Stay,
        };
        match (key.to_string().as_str(), &mut self.form) {
            _ if is_cancel(key) => {
                self.close(turn);
                return Then::Close;
            }
            (
                "enter",
                Form::Prompt { .. }
                | Form::Handoff { .. }
                | Form::Note(_)
                | Form::Reply { .. }
                | Form::Label(_),
            ) if is_blank(&self.area) => {}
            ("enter", _) => {
                self.close(turn).submit(turn);
                return Then::Close;
            }
            ("tab", Form::Note(scope)) => *scope = crate::flow::bus::next_scope(turn, scope),
            ("shift-tab", Form::Task { agent, .. }) => {
                *agent = workspaces::next_agent(&turn.ui.context, agent.as_deref());
            }
            ("tab", Form::Task { folder, .. }) => {
                *folder = workspaces::next_repository(turn, folder).unwrap_or(folder.clone());
            }
            (name, _) if key.code == KeyCode::Enter || matches!(name, "ctrl-j" | "ctrl-m") => {
                if self.has_lines() {
                    self.area.insert_newline();
                }
            }
            ("ctrl-o", _) => self.insert(&turn.ui.last_text),
            ("ctrl-u", _) => drop(self.area.delete_line_by_head()),
            ("ctrl-l", _) => drop(self.area.clear()),
            ("ctrl-z", _) => drop(self.area.undo()),
            _ => drop(self.area.input(translate(key))),
        }
        Then::Stay
    }

    pub(super) fn hints(&self, scene: &Scene) -> Hints {
        let verb = match self.form {
            Form::Task { .. } | Form::Scratch(_) => "start",
            Form::Note(_) | Form::Reply { .. } => "post",
            Form::Repository | Form::Label(_) => "add",
            Form::LineNote { .. } => "keep",
            Form::Prompt { .. } | Form::Handoff { .. } => "send",
        };
        let mut hints = vec![("enter", verb), ("esc", "cancel")];
        if self.has_lines() {
            hints.push(("ctrl-j", "new line"));
        }
        let unlisted = scene.ui.context.unlisted_repository(scene.view);
        let repositories = scene.view.overview.repositories.len() + unlisted.iter().len();
        if matches!(self.form, Form::Task { .. }) && repositories > 1 {
            hints.push(("tab", "next repository"));
        }
        if matches!(self.form, Form::Task { .. })
            && workspaces::next_agent(&scene.ui.context, None).is_some()
        {
            hints.push(("shift-tab", "next agent"));
        }
        if matches!(self.form, Form::Note(_)) {
            hints.push(("tab", "scope"));
        }
        if self.has_lines() && !scene.ui.last_text.is_empty() {
            hints.push(("ctrl-o", "last text"));
        }
        hints.extend([("ctrl-l", "clear"), ("ctrl-z", "undo")]);
        hints
    }

    pub(super) fn draw(&self, scene: &Scene, canvas: &mut Canvas) {
        let (title, recap) = self.describe(scene, canvas);
        let full_width = if self.has_lines() { WIDTH } else { 64 };
        let width = canvas.dialog_width(full_width);
        let recap = text::wrap(&recap, width, theme::STRONG);
        let rows_of = |line: &String| text::width(line) / usize::from(width.max(1)) + 1;
        let rows = match self.has_lines() {
            true => (self.area.lines().iter().map(rows_of).sum::<usize>() + 1).max(ROWS_MIN),
            false => 1,
        };
        let area = canvas.dialog(&title, full_width, recap.len() + 1 + rows);
        let recap_rows = text::cells(recap.len()).min(area.height.saturating_sub(1) * 2 / 3 + 1);
        let [top, rule, body] = Layout::vertical([
            Constraint::Length(recap_rows),
            Constraint::Max(1),
            Constraint::Min(1),
        ])
        .areas(area);
        canvas.lines(top, recap);
        canvas.lines(rule, [text::rule(area.width)]);
        canvas.widget(body, &self.area);
    }

    fn describe(&self, scene: &Scene, canvas: &Canvas) -> (String, String) {
        let fits = |recap: &str| canvas.fits_heading(WIDTH, recap);
        let (title, recap) = match &self.form {
            Form::Task { folder, agent } => {
                let mut agents = scene.ui.context.agents.iter();
                let agent = agents.find(|it| agent.as_ref().map_or(it.default, |id| it.id == *id));
                let agent = agent.map_or("the agent", |it| &it.name);
                let listed =
                    scene.view.overview.repositories.iter().find(|(_, it)| it.path == *folder);
                let name =
                    listed.map_or(scene.ui.context.short_path(folder), |(name, _)| name.clone());
                let unlisted =
                    scene.ui.context.unlisted_repository(scene.view).filter(|_| listed.is_some());
                let other = unlisted
                    .map(|it| format!(" Tab leads to {}.", scene.ui.context.short_path(it)));
                let other = other.unwrap_or_default();
                ("New task", format!("What should {agent} do, in a new worktree of {name}?{other}"))
            }
            Form::Scratch(Purpose::Work) => ("New scratch workspace", "Its name".to_owned()),
            Form::Scratch(Purpose::Coordination) => {
                ("New coordination workspace", "Its name".to_owned())
            }
            Form::Note(scope) => {
                ("New note", format!("Scope: {scope}. Begin with #words to tag it."))
            }
            Form::Repository => {
                let here = scene.ui.context.short_path(&scene.ui.context.folder);
                ("Add a repository", format!("Its folder, or nothing for {here}"))
            }
            Form::Prompt { recipients, snippet: Some(key) } => {
                return (format!("Prompt from {key}"), recipients.recap(fits));
            }
            Form::Prompt { recipients, snippet: None } => ("Prompt", recipients.recap(fits)),
            Form::Reply { task, thread: Some(thread) } => {
                ("Reply", format!("In the thread on {} of {task}, as you", thread.path))
            }
            Form::Reply { task, thread: None } => ("Reply", format!("A comment on {task}, as you")),
            Form::Label(task) => ("Label", format!("A label for {task}")),
            Form::LineNote { note, .. } => {
                let quote = note.line.as_ref().map(|line| one_line(&line.text, WIDTH.into()));
                return (
                    format!("Note on {}", note.place()),
                    quote.unwrap_or("The whole file".into()),
                );
            }
            Form::Handoff { trail, .. } => ("Hand off", trail.clone()),
        };
        (title.to_owned(), recap)
    }

    fn has_lines(&self) -> bool {
        !matches!(self.form, Form::Label(_) | Form::Scratch(_) | Form::Repository)
    }

    fn insert(&mut self, text: &str) {
        let text = if self.has_lines() { printable(text) } else { one_line(text, usize::MAX) };
        self.area.insert_str(text);
    }

    fn close(&self, turn: &mut Turn) -> Draft {
        let text = self.area.lines().join("\n");
        if self.has_lines() && !is_blank(&self.area) {
            turn.ui.last_text.clone_from(&text);
        }
        Draft { form: self.form.clone(), text }
    }
}

fn is_blank(area: &TextArea) -> bool {
    area.lines().iter().all(|line| line.trim().is_empty())
}

fn translate(key: Key) -> textarea::Input {
    use textarea::Key as To;
    let held = |modifier| key.modifiers.contains(modifier);
    let code = match key.code {
        _ if held(Modifiers::SUPER) => To::Null,
        KeyCode::Char(c) if !c.is_control() => To::Char(c),
        KeyCode::Backspace => To::Backspace,
        KeyCode::Delete => To::Delete,
        KeyCode::Tab => To::Tab,
        KeyCode::Up => To::Up,
        KeyCode::Down => To::Down,
        KeyCode::Left => To::Left,
        KeyCode::Right => To::Right,
        KeyCode::Home => To::Home,
        KeyCode::End => To::End,
        KeyCode::PageUp => To::PageUp,
        KeyCode::PageDown => To::PageDown,
        _ => To::Null,
    };
    let (ctrl, alt, shift) = (held(Modifiers::CTRL), held(Modifiers::ALT), held(Modifiers::SHIFT));
    textarea::Input { key: code, ctrl, alt, shift }
}
