//! The corners of the flows: refusals, races with the View, and where a key ends up.

use std::time::Duration;

use super::*;
use crate::keys::Scope;

fn sent_to(job: &Job) -> Vec<u64> {
    let session = |command: &Command| match command {
        Command::Send { session, .. } => session.0,
        other => panic!("{other:?}"),
    };
    job.commands.iter().map(session).collect()
}

fn close(view: &mut View, id: u64) {
    view.sessions.remove(&SessionId(id));
    view.workspaces.values_mut().for_each(|workspace| workspace.layout.remove(SessionId(id)));
}

#[test]
fn a_broadcast_goes_to_the_agent_used_last_and_never_to_a_crashed_agents_shell() {
    let mut user = User::at_fleet();
    let job = user.press("ctrl-a B ctrl-f go enter").job();
    assert_eq!(sent_to(&job), [3, 4, 5, 8]);

    let mut user = User::at_fleet();
    let job = user.press("> < v B ctrl-f go enter").job();
    assert_eq!(sent_to(&job), [1]);
}

#[test]
fn a_shell_does_not_take_the_place_of_an_agent_that_ends_while_the_text_is_written() {
    let mut user = User::at_fleet();
    user.press("v B ctrl-f go").change(|view| [1, 3].into_iter().for_each(|id| close(view, id)));
    assert_eq!(sent_to(&user.press("enter").job()), [3]);
}

#[test]
fn the_summary_names_each_skipped_row_with_its_reason() {
    let mut user = User::new(fleet(), (200, 40));
    let job = user.press("ctrl-a B ctrl-f go enter").job();
    let mut results = vec![Ok(Answer::default()); 4];
    results[1] = Err(Problem::new("Queue full"));
    user.event(Event::Answered(job, results));
    user.sees(
        "queued for 3 workspaces (3 skipped: Queue full — api/rate-limits; \
         agent not running — web/upgrade; no session — docs/guide)",
    );
    assert!(user.ui.sidebar.selected.is_empty());
}

#[test]
fn a_refused_text_comes_back_even_over_another_dialog() {
    let mut user = User::at_fleet();
    let job = user.press("v B ctrl-f precious enter").job();
    user.press("n other");
    user.event(Event::Answered(job, vec![Err(Problem::new("Disk full").hint("Free some space."))]));
    ["precious", "Disk full", "Free some space.", "1 selected"].iter().for_each(|it| user.sees(it));
    user.press("esc").sees("other");
}

#[test]
fn a_query_takes_no_more_than_its_limit_by_key_or_by_paste() {
    let most = muster_events::limits::QUERY_CHARS_MAX;
    for input in [Input::Paste("é".repeat(9)), Key::char('é').into()] {
        let mut query = String::new();
        (0..=most).for_each(|_| crate::query::edit_line(&mut query, &input));
        assert_eq!(query.chars().count(), most);
    }
}

#[test]
fn a_cancelled_text_can_be_had_back_and_keeps_the_selection() {
    let mut user = User::at_fleet();
    user.press("v B ctrl-f precious esc B ctrl-f ctrl-o").sees("precious");
    assert_eq!(user.effects, []);
}

#[test]
fn keys_typed_right_after_a_spawn_reach_the_new_session() {
    let mut user = User::at_fleet();
    let job = user.press("jj s xx ]]q k").job();
    let answer = Answer { seq: Some(1), session: Some(SessionId(9)), ..Answer::default() };
    user.event(Event::Answered(job, vec![Ok(answer)]));
    assert_eq!(user.typed(), "");
    user.change(|view| add(view, "docs/guide", &[("", AgentState::Starting)]));
    user.effects.retain(|effect| !matches!(effect, Effect::Measure(_)));
    assert_eq!(user.typed(), "s9:x s9:x");
    assert_eq!(user.ui.session(&user.view).unwrap().id, SessionId(4));
}

#[test]
fn keys_typed_after_a_refused_spawn_are_no_commands() {
    let mut user = User::at_fleet();
    let job = user.press("a u xxy").job();
    user.event(Event::Answered(job, vec![Err(Problem::new("Cursor is not installed"))]));
    user.sees("Cursor is not installed");
    assert_eq!(user.effects, []);
}

#[test]
fn brackets_that_lead_to_no_command_reach_the_program() {
    let mut user = User::at_fleet();
    assert_eq!(user.press("enter ]]; ]]] ]] esc ]").typed(), "s1:] s1:] s1:; s1:] s1:]");
    user.now = user.ui.deadline().unwrap();
    user.event(Event::Tick);
    assert_eq!(user.typed(), "s1:]");
    assert_eq!(user.ui.deadline(), None);
}

#[test]
fn the_leader_out_of_habit_in_the_sidebar_sends_no_snippet() {
    let mut user = User::at_fleet();
    user.press("]]q");
    assert!(user.effects.is_empty() && user.ui.overlays.is_empty());
}

#[test]
fn typing_asks_for_no_frame() {
    let mut user = User::at_fleet();
    user.press("enter");
    let effects = update(
        &mut user.ui,
        &user.view,
        &BTreeMap::new(),
        Event::Input(Key::char('a').into()),
        user.now,
    );
    assert_eq!(effects, [Effect::Type(SessionId(1), Key::char('a').into())]);
}

#[test]
fn the_continue_key_is_the_programs_unless_it_is_limited() {
    let mut user = User::at_fleet();
    assert_eq!(user.press("enter ctrl-k").typed(), "s1:ctrl-k");
    assert_eq!(
        user.press("]]L ctrl-k").job().commands,
        [Command::Continue { session: SessionId(5) }]
    );
}

#[test]
fn typing_stops_when_its_workspace_goes() {
    let mut user = User::at_fleet();
    user.press("enter").change(|view| {
        view.workspaces.values_mut().next().unwrap().state = WorkspaceState::Archived;
    });
    assert_eq!(user.ui.focus, Scope::Sidebar);
}

#[test]
fn a_row_stays_while_the_cursor_is_on_it_although_the_filter_has_dropped_it() {
    let mut user = User::at_fleet();
    user.press("f needs enter enter").change(|view| {
        let session = view.sessions.get_mut(&SessionId(4)).unwrap();
        (session.state, session.needs_you) = (AgentState::Working, false);
    });
    assert_eq!(user.press("a").typed(), "s4:a");
    assert!(!user.press("]]q j").picture().text().contains("rate-limits"));
}

#[test]
fn a_covered_agent_that_needs_you_is_brought_forward() {
    let mut user = User::at_fleet();
    user.change(|view| {
        let layout = &mut view.workspaces.values_mut().next().unwrap().layout;
        layout.remove(SessionId(2));
        layout.insert(SessionId(2), Placement::InPlace(SessionId(1)));
        view.sessions.get_mut(&SessionId(1)).unwrap().needs_you = true;
    });
    assert_eq!(
        user.effects.pop(),
        Some(Effect::Notify("claude in api/fix-login needs you".into()))
    );
    assert_eq!(user.press("enter a ]]! ]]! ]]! b").typed(), "s2:a s1:b");
}

#[test]
fn a_whole_key_sends_its_snippet_to_an_agent_but_not_to_a_shell_or_many() {
    let mut user = User::at_fleet();
    let job = user.press("enter ]]s audit").job();
    assert!(
        matches!(&job.commands[..], [Command::Send { snippet: Some(key), .. }] if key == "audit")
    );
    assert_eq!(User::at_fleet().press("G ] audit").effects, []);
    assert_eq!(User::at_fleet().press("v B audit").effects, []);
}

#[test]
fn the_next_snippet_reaches_a_shell_only_through_the_picker() {
    assert_eq!(sent_to(&User::at_fleet().press("enter ]]n").job()), [1]);

    let mut user = User::at_fleet();
    user.press("enter ]] right ]]n").sees("To api/fix-login (shell)");
    assert_eq!(user.effects, []);
    assert_eq!(sent_to(&user.press("enter").job()), [2]);

    let mut user = User::at_fleet();
    user.change(|view| [1, 3].into_iter().for_each(|id| close(view, id)));
    user.press("v j v N").sees("a shell would run it — api/fix-login");
    assert_eq!(user.effects, []);
}

#[test]
fn only_y_confirms() {
    let mut user = User::at_fleet();
    assert_eq!(user.press("x x enter x n x w esc").effects, []);
    assert!(matches!(user.press("x x y").job().commands[..], [Command::Archive { .. }]));
}

#[test]
fn copy_mode_finds_selects_and_copies_across_wide_characters() {
    let mut user = User::at_fleet();
    user.press("enter ]]/ OLD enter").sees("\"OLD\" is not in the scrollback");
    user.press("/ old enter n w v j y ]]/ 字 enter v w w y");
    let copied = ["one\nold t", "字 👩‍👩‍👧 ❤️"].map(|text| Effect::Clipboard(text.into()));
    assert_eq!(user.effects, copied);
}

#[test]
fn a_brief_message_goes_by_itself_and_leaves_no_timer() {
    let mut user = User::at_fleet();
    user.event(Event::DaemonLost);
    user.sees("no daemon");
    user.change(|_| {});
    user.sees("The daemon has restarted");
    user.now += Duration::from_secs(60);
    user.event(Event::Tick);
    assert!(!user.picture().text().contains("daemon"));
    assert_eq!(user.ui.deadline(), None);
}

#[test]
fn a_recap_that_does_not_fit_counts_the_rest_and_its_shells() {
    let mut user = User::new(fleet(), (40, 12));
    user.press("ctrl-a B").sees("web/dark-mode, 2 more (1 ");
    user.press("ctrl-f").sees("web/dark-mode, 2 more (1 ");
}

#[test]
fn a_saved_layout_counts_before_the_view_has_it() {
    let mut user = User::at_fleet();
    user.event(Event::LayoutSaved(NewLayout::Tabs));
    let job = user.press("s").job();
    assert!(matches!(job.commands[..], [Command::Spawn { placement: None, .. }]), "{job:?}");
}

#[test]
fn an_agents_words_cannot_turn_text_around_or_move_a_border() {
    let mut user = User::at_fleet();
    user.change(|view| {
        view.sessions.get_mut(&SessionId(4)).unwrap().evidence =
            "a\u{202E}b\u{FDD0}c\u{FFFF}d".into();
    });
    user.sees("└ ab c d ");
}

#[test]
fn a_new_task_can_go_to_any_installed_agent() {
    let mut user = User::at_fleet();
    user.press("n shift-tab shift-tab").sees("What should Claude Code do");
    user.press("shift-tab").sees("What should Codex do");
    let [Command::NewWorkspace(new)] = &user.press("go enter").job().commands[..] else { panic!() };
    let run = Run::Agent { agent: Some("codex".into()), tier: None, profile: None };
    assert_eq!(new.start.as_ref().unwrap().run, run);
}

#[test]
fn quitting_asks_only_while_review_notes_are_unsent() {
    let mut user = User::at_fleet();
    let note = LineNote { path: "a.rs".into(), line: None, text: "why?".into() };
    user.ui.notes.insert(WorkspaceId::new("api", "fix-login"), vec![note]);
    user.press("q q").sees("1 note on api/fix-login");
    assert_eq!(user.press("n").effects, []);
    assert_eq!(user.press("q q y").effects, [Effect::Quit]);
    assert_eq!(User::at_fleet().press("q q").effects, [Effect::Quit]);
}

#[test]
fn the_repository_that_the_tui_was_started_in_is_at_hand_listed_or_not() {
    let mut user = User::at_fleet();
    user.ui.context.repository = Some("/code/web".into());
    user.ui.place_cursor(&user.view);
    user.press("n").sees("worktree of web?");
    user.ui.context.repository = Some("/code/new".into());
    user.sees("Tab leads to /code/new.");
    user.press("tab").sees("worktree of /code/new?");
    user.press("tab").sees("worktree of api?");
}

#[test]
fn a_failure_that_is_not_the_agents_says_whose_it_is() {
    let mut user = User::at_fleet();
    user.change(|view| view.sessions.get_mut(&SessionId(6)).unwrap().agent = None);
    user.sees("└ shell: exit code 3");
}

#[test]
fn a_question_that_comes_late_takes_no_key_from_a_program() {
    let mut user = User::at_fleet();
    let workspace = WorkspaceId::new("api", "fix-login");
    let verdicts = || Event::Verdicts(vec![Verdict { workspace: workspace.clone(), reason: None }]);
    user.press("x R").event(verdicts());
    user.sees("Reap 1 worktree?");

    user.press("esc x R enter").event(verdicts());
    user.sees("1 worktree can be reaped.");
    user.effects.clear();
    assert_eq!(user.press("y").typed(), "s1:y");
}

#[test]
fn without_colour_the_matches_of_a_search_are_underlined() {
    use muster_terminal::screen::{Color, Underline};

    let mut user = User::at_fleet();
    user.ui.context.is_monochrome = true;
    user.press("enter ]][ /old enter");
    let screen = screen_of(&user.picture().paint_over(&Picture::default()), user.ui.size);
    let cells = screen.rows.iter().flat_map(|row| row.cells());
    let marked: Vec<_> = cells.filter(|it| it.style.underline == Underline::Single).collect();
    assert!(marked.len() >= "old".len());
    assert!(marked.iter().all(|it| it.style.background == Color::Default));
}
