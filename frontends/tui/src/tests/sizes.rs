//! Moving borders, and what gives way in a small window.

use muster_terminal::input::{Button, Modifiers, Mouse, MouseAction};

use super::*;

/// The sidebar's and each pane's.
fn widths(user: &User) -> Vec<u16> {
    let geometry = Geometry::of(&user.ui, &user.view);
    [geometry.sidebar.width]
        .into_iter()
        .chain(geometry.panes.iter().map(|it| it.frame.width))
        .collect()
}

fn drag(user: &mut User, from: u16, to: u16) {
    use MouseAction::{Drag, Press, Release};
    let left = Button::Left;
    for (action, column) in [(Press(left), from), (Drag(left), to), (Release(left), to)] {
        let mouse = Mouse { action, column, row: 10, modifiers: Modifiers::NONE };
        user.event(Event::Input(Input::Mouse(mouse)));
    }
}

#[test]
fn arrows_move_a_border_until_a_pane_would_be_hidden() {
    let mut user = User::at_fleet();
    assert_eq!(widths(user.press("enter ]]S right right")), [36, 50, 34]);
    assert_eq!(widths(user.press(&"l".repeat(20))), [36, 62, 22]);
    assert_eq!(widths(user.press("esc ]]q S left")), [32, 65, 23]);
    assert_eq!(widths(user.press("=")), [36, 42, 42]);
    user.press("up").sees("No border moves that way");
    assert_eq!(user.typed(), "");
}

#[test]
fn a_border_follows_the_mouse_and_a_changed_split_is_even_again() {
    let mut user = User::at_fleet();
    drag(&mut user, 35, 45);
    assert_eq!(widths(&user), [46, 37, 37]);
    drag(&mut user, 45, 0);
    drag(&mut user, 70, 80);
    assert_eq!(widths(&user), [20, 60, 40]);
    assert_eq!(user.typed(), "");
    user.change(|view| {
        let layout = &mut view.workspaces.values_mut().next().unwrap().layout;
        layout.remove(SessionId(2));
        layout.remove(SessionId(3));
        layout.insert(SessionId(3), Placement::Right(SessionId(1)));
    });
    assert_eq!(widths(&user), [20, 50, 50]);
}

#[test]
fn a_menu_that_does_not_fit_has_pages_and_its_keys_work_on_any() {
    let mut user = User::new(fleet(), (40, 12));
    let first = user.press("enter ]]").picture().text();
    assert!(first.contains("pagedown") && !first.contains("redraw"), "{first}");
    let pages = std::iter::repeat_with(|| user.press("pagedown").picture().text());
    let pages: Vec<_> = pages.take(10).take_while(|page| *page != first).collect();
    assert!(pages.len() < 10 && pages.last().unwrap().contains("redraw"), "{pages:#?}");
    user.press("pagedown z");
    assert!(user.ui.panes.is_zoomed);
    assert_eq!(user.typed(), "");
}

#[test]
fn a_long_remark_wraps_and_in_a_full_sidebar_only_under_the_cursor() {
    let mut view = fleet();
    view.sessions.get_mut(&SessionId(4)).unwrap().evidence =
        "approve Bash: git push --force origin the-very-end".into();
    User::new(view.clone(), (120, 40)).sees("the-very-end");
    let mut user = User::new(view, (120, 16));
    assert!(!user.picture().text().contains("the-very-end"));
    user.press("j").sees("the-very-end");
}

#[test]
fn a_parked_row_says_so_however_narrow_and_its_pane_has_the_last_commit() {
    let mut view = fleet();
    let guide = view.workspaces.get_mut(&WorkspaceId::new("docs", "guide")).unwrap();
    (guide.state, guide.token) = (WorkspaceState::Parked, Some("+12345 -12345".into()));
    let mut user = User::new(view, (80, 24));
    let at = Timestamp(NOW.0 - 5 * MINUTE);
    let commit = LastCommit { id: "abc".into(), at, subject: "wip: saved on close".into() };
    user.event(Event::Commits("/code/docs".into(), [("worktree-guide".into(), commit)].into()));
    user.sees("parked");
    user.press("j j").sees("Last commit: 5m ago · wip: saved on close");
}
