//! Leads each action to the flow that carries it out.

use muster_events::{AgentState, Placement, Problem, Purpose, Run};

use super::Turn;
use crate::copy::Opening;
use crate::effect::{Call, Effect};
use crate::flow::history::Recall;
use crate::flow::{
    bus, checkpoints, conversations, handoff, history, lifecycle, navigate, panes, past, recover,
    review, send, sessions, setup, snippets, work, workspaces, worktrees,
};
use crate::keys::{Action, Scope};
use crate::overlay::{Board, Overlay, Pager, Receipts, Topic};

pub fn perform(turn: &mut Turn, action: &Action) {
    try_perform(turn, action).unwrap_or_else(|problem| turn.complain(problem));
}

fn try_perform(turn: &mut Turn, action: &Action) -> Result<(), Problem> {
    let half_page = isize::try_from(turn.ui.size.rows / 2).unwrap_or(1);
    let agent = |agent: Option<&String>, tier: Option<&String>| Run::Agent {
        agent: agent.cloned(),
        tier: tier.cloned(),
        profile: None,
    };
    match action {
        Action::Down => turn.ui.sidebar.step(turn.view, 1),
        Action::Up => turn.ui.sidebar.step(turn.view, -1),
        Action::PageDown => turn.ui.sidebar.step(turn.view, half_page),
        Action::PageUp => turn.ui.sidebar.step(turn.view, -half_page),
        Action::First => turn.ui.sidebar.step(turn.view, isize::MIN),
        Action::Last => turn.ui.sidebar.step(turn.view, isize::MAX),
        Action::Open => navigate::open(turn)?,
        Action::Leave => {
            turn.ui.focus = Scope::Sidebar;
            // muster does not see what was done in a shell.
            let left = turn.ui.session(turn.view).filter(|it| it.agent.is_none());
            left.into_iter().for_each(|it| turn.emit(Effect::Measure(Some(it.workspace.clone()))));
        }
        Action::Jump => navigate::jump(turn),
        Action::NextWaiting => navigate::next(turn, "Nothing needs you", |it| it.needs_you),
        Action::NextLimited => {
            navigate::next(turn, "No agent is at a limit", |it| it.state == AgentState::Limited);
        }

        Action::Search => navigate::search(turn),
        Action::Filter => navigate::filter(turn),
        Action::Fold => navigate::fold(turn),
        Action::Pin => workspaces::pin(turn)?,
        Action::Select => navigate::select(turn),
        Action::SelectAll => navigate::select_all(turn),
        Action::Clear => navigate::clear(turn),

        Action::NewTask => workspaces::new_task(turn),
        Action::NewWithScreenshot => turn.emit(Effect::Call(Call::Screenshot)),
        Action::Review => review::begin(turn)?,
        Action::SetUp => setup::begin(turn)?,
        Action::NewScratch => workspaces::new_scratch(turn, Purpose::Work),
        Action::NewCoordination => workspaces::new_scratch(turn, Purpose::Coordination),
        Action::AddRepository => workspaces::add_repository(turn),
        Action::Archive => workspaces::archive(turn)?,
        Action::Archived => workspaces::archived(turn),
        Action::CloseWorkspace => lifecycle::close(turn)?,
        Action::Resume => lifecycle::resume(turn)?,
        Action::Undo => turn.command(muster_events::Command::Undo { workspace: None }),
        Action::Reap => lifecycle::reap(turn),
        Action::Park => lifecycle::park(turn)?,
        Action::Unpark => lifecycle::unpark(turn)?,
        Action::Checkpoints => checkpoints::begin(turn)?,
        Action::Adopt => worktrees::adopt(turn),
        Action::Child => worktrees::child(turn)?,
        Action::ShellOnMain => sessions::start_on_main(turn, Run::Shell)?,
        Action::AgentOnMain => sessions::start_on_main(turn, agent(None, None))?,

        Action::Work { agent, tier } => work::work(turn, agent.as_ref(), tier.as_ref())?,
        Action::Join => work::join(turn)?,
        Action::Policies => work::policies(turn)?,
        Action::MergeOnGreen => work::toggle_merge(turn)?,

        Action::SpawnDefault => sessions::spawn(turn, agent(None, None), None)?,
        Action::SpawnAgent(id) => sessions::spawn(turn, agent(Some(id), None), None)?,
        Action::SpawnTier(alias) => sessions::spawn(turn, agent(None, Some(alias)), None)?,
        Action::Shell => sessions::spawn(turn, Run::Shell, None)?,
        Action::Restart => sessions::restart(turn)?,
        Action::CloseSession => sessions::close(turn)?,
        Action::Continue => recover::continue_one(turn)?,
        Action::ContinueAll => recover::continue_all(turn),
        Action::RestartLimited => recover::restart_all(turn),
        Action::Reset => recover::reset(turn)?,

        Action::Prompt => send::prompt(turn)?,
        Action::Broadcast => snippets::broadcast(turn)?,
        Action::Snippets => snippets::pick(turn)?,
        Action::NextSnippet => snippets::next(turn)?,
        Action::Notes => Board::open(turn, Topic::Notes),
        Action::Epics => Board::open(turn, Topic::Epics),
        Action::Role => bus::choose_role(turn)?,
        Action::Handoff => handoff::begin(turn)?,
        Action::Receipts => turn.open(Overlay::Receipts(Receipts::new(turn))),
        Action::RestoreDraft => history::recall(turn, Recall::Latest)?,
        Action::History => history::recall(turn, Recall::All)?,

        Action::SplitRight => sessions::shell_beside(turn, Placement::Right)?,
        Action::SplitDown => sessions::shell_beside(turn, Placement::Below)?,
        Action::NewTab => sessions::spawn(turn, Run::Shell, Some(Placement::Tab))?,
        Action::InPlace => sessions::in_place(turn)?,
        Action::Focus(direction) => panes::focus(turn, *direction)?,
        Action::NextTab => panes::tab(turn, |now, count| (now + 1) % count)?,
        Action::PreviousTab => panes::tab(turn, |now, count| (now + count - 1) % count)?,
        Action::Tab(number) => panes::tab(turn, |_, _| number - 1)?,
        Action::Zoom => turn.ui.panes.is_zoomed ^= true,
        Action::Resize => turn.open(Overlay::Resize),
        Action::HideSidebar => panes::toggle_sidebar(turn)?,
        Action::ToggleLayout => turn.emit(Effect::Call(Call::ToggleLayout)),
        Action::Copy => crate::copy::begin(turn, Opening::Keys)?,
        Action::Find => crate::copy::begin(turn, Opening::Search)?,

        Action::Inbox(control) => crate::inbox::perform(turn, *control)?,
        Action::Events => past::events(turn),
        Action::Conversations => conversations::ask(turn, conversations::Query::List),
        Action::Links => conversations::links(turn)?,
        Action::Digest => past::digest(turn),
        Action::Replay(control) => turn.emit(Effect::Replay(*control)),

        Action::Help => turn.open(Overlay::Pager(Pager::help(turn.ui))),
        Action::Palette => navigate::palette(turn),
        Action::Messages => turn.open(Overlay::Pager(Pager::messages(turn.ui, turn.view))),
        Action::Mouse => super::mouse::toggle(turn),
        Action::Redraw => turn.emit(Effect::Repaint),
        Action::Quit => review::quit(turn),
    }
    Ok(())
}
