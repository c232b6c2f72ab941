//! The bottom line: the keys that matter here and now, most useful first, as many as fit.

use muster_events::AgentState;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::{Canvas, Scene, text, theme};
use crate::keys::{Action, Scope};
use crate::overlay::Hints;
use crate::replay;

pub fn draw(scene: &Scene, canvas: &mut Canvas, area: Rect) {
    let Scene { ui, .. } = *scene;
    let area = area.inner(Margin::new(1, 0));
    if let Some((field, line)) = ui.replay.as_ref().and_then(|timeline| timeline.typing.as_ref()) {
        return canvas.query(area, replay::bar::prompt(*field, area.width), line);
    }
    let own = |hints: Hints| {
        (hints.into_iter().map(|(key, label)| (key.to_owned(), label)).collect(), None)
    };
    let (hints, help) = match (ui.overlays.last(), &ui.copy) {
        _ if crate::inbox::has_keys(ui) && ui.keyboard.pending.is_none() => {
            (crate::inbox::hints(scene), hint(scene, &Action::Help))
        }
        (Some(overlay), _) => own(overlay.hints(scene)),
        _ if ui.keyboard.pending.is_some() || ui.keyboard.leader.is_armed() => {
            own(vec![("esc", "cancel")])
        }
        _ if ui.sidebar.is_searching => {
            return canvas.query(area, Span::styled("search: ", theme::KEY), &ui.sidebar.search);
        }
        (_, Some(copy)) if copy.is_typing_query => {
            return canvas.query(area, Span::styled("find: ", theme::KEY), &copy.query);
        }
        (_, Some(copy)) if copy.is_by_mouse => own(vec![("esc", "back"), ("drag", "copy")]),
        (_, Some(_)) => own(vec![
            ("q", "back"),
            ("v", "select"),
            ("y", "copy"),
            ("/", "find"),
            ("n N", "older, newer"),
            ("V", "select lines"),
            ("g G", "top, bottom"),
        ]),
        (None, None) => (from_keymap(scene), hint(scene, &Action::Help)),
    };
    let help = text::keys(help);
    let room = usize::from(area.width).saturating_sub(help.width() + 1);
    let first = |count: usize| text::keys(hints[..count].iter().cloned());
    let fitting = (1..=hints.len()).rev().map(first).find(|line: &Line| line.width() < room);
    canvas.lines(area, [text::spread(fitting.unwrap_or_default(), help, area.width)]);
}

fn from_keymap<'a>(scene: &Scene<'a>) -> Vec<(String, &'a str)> {
    let Scene { ui, view, .. } = *scene;
    if let Some(timeline) = &ui.replay {
        return replay::bar::hints(scene, timeline);
    }
    let (workspace, session) = (ui.workspace(view), ui.session(view));
    let others = || view.sessions.values().filter(|it| session.is_none_or(|this| this.id != it.id));
    let (has_ended, is_selecting) =
        (session.is_some_and(|it| !it.is_live()), !ui.sidebar.selected.is_empty());
    let is_held = session.is_some_and(|it| it.prompts.iter().any(|receipt| receipt.hold.is_some()));
    let is_limited = session.is_some_and(|it| it.state == AgentState::Limited);
    let any_limited = view.sessions.values().any(|it| it.state == AgentState::Limited);
    let (in_sidebar, in_terminal) = (ui.focus == Scope::Sidebar, ui.focus == Scope::Terminal);
    let wanted = [
        (Action::Leave, in_terminal),
        (Action::Broadcast, is_selecting),
        (Action::Select, is_selecting),
        (Action::Clear, is_selecting || ui.sidebar.is_narrowed()),
        (Action::Open, workspace.is_some()),
        (Action::WORK, workspace.is_some_and(|it| it.task.is_some())),
        (Action::Fold, workspace.is_none() && ui.sidebar.cursor.is_some()),
        (Action::Restart, has_ended),
        (Action::CloseSession, has_ended),
        (Action::Continue, is_limited),
        (Action::NextWaiting, others().any(|it| it.needs_you)),
        (Action::Receipts, is_held),
        (Action::ContinueAll, any_limited && in_sidebar),
        (Action::NewTask, true),
        (Action::Review, workspace.is_some_and(|it| it.changes.ahead + it.changes.files > 0)),
        (Action::Inbox(crate::inbox::Control::Open), in_sidebar && !view.overview.hosts.is_empty()),
        (Action::Snippets, in_terminal && !has_ended),
        (Action::SplitRight, in_terminal),
        (Action::Copy, in_terminal),
    ];
    let later = [
        (Action::Prompt, session.is_some() && !has_ended && in_sidebar),
        (Action::Select, workspace.is_some() && !is_selecting),
        (Action::Search, workspace.is_some()),
        (Action::Palette, true),
        (Action::Quit, true),
    ];
    let hints = |actions: &[(Action, bool)]| {
        let applying = actions.iter().filter(|(_, applies)| *applies);
        applying.filter_map(|(action, _)| hint(scene, action)).collect::<Vec<_>>()
    };
    let menus =
        [(Action::SpawnDefault, workspace.is_some()), (Action::NewScratch, true)].into_iter();
    let menus = menus.filter(|(_, applies)| *applies && in_sidebar);
    let menus = menus.filter_map(|(action, _)| ui.context.keymap.menu_of(&action));
    [hints(&wanted), menus.map(|it| (it.key.to_string(), it.label)).collect(), hints(&later)]
        .concat()
}

fn hint<'a>(scene: &Scene<'a>, action: &Action) -> Option<(String, &'a str)> {
    let scope = if scene.ui.replay.is_some() { Scope::Sidebar } else { scene.ui.focus };
    let (chord, label) = scene.ui.keymap().hint(action, scope)?;
    Some((chord.to_string(), label))
}
