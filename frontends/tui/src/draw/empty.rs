//! What stands where a terminal would be: why there is none, and the keys that lead on.

use muster_events::WorkspaceState;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::{Canvas, Scene, text, theme};
use crate::keys::{Action, Scope};
use crate::state::Sidebar;
use crate::status;

pub fn draw(scene: &Scene, canvas: &mut Canvas, frame: Rect) {
    let Scene { ui, view, .. } = *scene;
    let (title, folder, actions) = match (ui.workspace(view), ui.sidebar.group()) {
        (Some(workspace), _) if crate::flow::lifecycle::needs_resume(workspace) => {
            let title = match workspace.missing {
                true => format!("The folder of {} is gone.", workspace.workspace),
                false => format!("{} is parked, with its work saved.", workspace.workspace),
            };
            (title, Some(&workspace.path), vec![Action::Resume, Action::Archive])
        }
        (Some(workspace), _) => {
            let title = match workspace.state {
                WorkspaceState::Creating => format!("Making {}…", workspace.workspace),
                WorkspaceState::Closing => format!("Closing {}…", workspace.workspace),
                _ => format!("{} has no session.", workspace.workspace),
            };
            let agents = ui.context.agents.iter().map(|agent| Action::SpawnAgent(agent.id.clone()));
            (
                title,
                Some(&workspace.path),
                agents.chain([Action::Shell, Action::CloseWorkspace, Action::Archive]).collect(),
            )
        }
        (None, Some(group)) => {
            let count = Sidebar::members(view, group).len();
            let folder = ui.repository(view).map(|repository| &repository.path);
            let other = if count == 0 { Action::Archive } else { Action::Fold };
            (
                format!("{group} has {}.", status::count(count, "workspace")),
                folder,
                vec![Action::NewTask, other],
            )
        }
        (None, None) if ui.sidebar.is_narrowed() => {
            ("Nothing matches.".to_owned(), None, vec![Action::Clear])
        }
        (None, None) => {
            let actions = [
                Action::NewTask,
                Action::AddRepository,
                Action::NewScratch,
                Action::NewCoordination,
            ];
            (
                "Run each task in its own worktree, with its own agent.".to_owned(),
                None,
                actions.into(),
            )
        }
    };
    let area = canvas.frame(frame, theme::MUTED, Line::default()).inner(Margin::new(2, 1));
    let mut lines = text::wrap(&title, area.width, theme::STRONG);
    lines.extend(folder.map(|folder| Line::styled(ui.context.short_path(folder), theme::MUTED)));
    if let Some(commit) = ui.workspace(view).and_then(|it| ui.last_commit(view, it)) {
        lines.push(Line::styled(
            format!("Last commit: {}", super::status::commit(scene, commit)),
            theme::MUTED,
        ));
    }
    lines.push(Line::default());
    for action in actions {
        let binding = ui
            .context
            .keymap
            .bindings()
            .iter()
            .find(|it| it.spec.is_offered && it.spec.action == action);
        if let Some((binding, (chord, _))) =
            binding.zip(ui.context.keymap.hint(&action, Scope::Sidebar))
        {
            let key = Span::styled(format!("{:<6} ", chord.to_string()), theme::KEY);
            lines.extend(text::hang(&key, &binding.spec.help, area.width, theme::PLAIN));
        }
    }
    if !ui.context.agents.is_empty() && ui.context.agents.iter().all(|agent| agent.path.is_none()) {
        let advice = "No agent is on your PATH. Install one, such as Claude Code or Codex; shells work without.";
        lines.push(Line::default());
        lines.extend(text::wrap(advice, area.width, theme::ERROR));
    }
    canvas.lines(area, lines);
}
