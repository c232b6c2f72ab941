//! Whole screens, at a large, a common and a small size.

use expect_test::expect_file;
use muster_terminal::screen::Color;

use super::*;

pub const SIZES: [(u16, u16); 3] = [(120, 40), (80, 24), (40, 12)];
/// Each state's name, and the keys that lead to it.
pub const STATES: [(&str, &str); 16] = [
    ("the sidebar", ""),
    ("a split", "enter"),
    ("the terminal's menu", "enter ]]"),
    ("the agent menu", "a"),
    ("a held prompt's receipt", "j P"),
    ("a workspace without a session", "jj"),
    ("a limited agent", "L enter"),
    ("a crashed agent", "G k enter"),
    ("a search", "/ clau"),
    ("a broadcast's editor", "v j v j v G v B ctrl-f one ctrl-j two"),
    ("a handoff's targets", "x s"),
    ("a question", "x x"),
    ("an error", "B"),
    ("the palette", ": limit"),
    ("copy mode", "enter ]][ g"),
    ("the help", "?"),
];

#[test]
fn screens_look_as_they_did() {
    for size @ (columns, rows) in SIZES {
        let mut page =
            format!("== an empty fleet\n{}", User::new(View::default(), size).picture().text());
        for (name, keys) in STATES {
            page +=
                &format!("\n== {name}\n{}", User::new(fleet(), size).press(keys).picture().text());
        }
        expect_file![format!("screens/{columns}x{rows}.txt")].assert_eq(&page);
    }
}

#[test]
fn without_colour_a_badge_is_still_marked() {
    let mut user = User::at_fleet();
    user.ui.context.is_monochrome = true;
    let screen = screen_of(&user.picture().paint_over(&Picture::default()), user.ui.size);
    let own = screen.rows.iter().flat_map(|row| row.cells()).filter(|cell| cell.column < 36);
    for cell in own {
        assert_eq!(
            (cell.style.foreground, cell.style.background),
            (Color::Default, Color::Default)
        );
        assert!(cell.grapheme != "!" || cell.style.inverse || cell.style.bold);
    }
}

#[test]
fn a_group_wears_the_count_of_its_agents_and_the_most_urgent_colour() {
    let user = User::at_fleet();
    let screen = screen_of(&user.picture().paint_over(&Picture::default()), user.ui.size);
    let row = screen.rows.iter().find(|row| row.text().contains("▾ api")).unwrap();
    let filled = row.cells().filter(|cell| cell.style.background == Color::Indexed(3));
    assert_eq!(filled.map(|cell| cell.grapheme).collect::<String>(), " ! 3 ");
}

#[test]
fn the_same_picture_paints_nothing_and_an_echo_only_its_row() {
    let mut user = User::at_fleet();
    let mut picture = user.press("enter").picture();
    assert_eq!(user.picture().paint_over(&picture), "");

    let echoed = screen_of(&format!("{OUTPUT}x"), user.screens[&SessionId(1)].size());
    let patch = picture.patch(SessionId(1), &echoed, &[3]).unwrap();
    assert_eq!(patch, "\x1b[7;38H❯ x\x1b[37X\x1b[7;41H");
    user.screens.insert(SessionId(1), echoed);
    assert_eq!(user.picture().paint_over(&picture), "");
}

#[test]
fn output_behind_a_dialog_does_not_paint_over_it() {
    let mut user = User::at_fleet();
    let mut picture = user.press("x x").picture();
    let size = user.screens[&SessionId(1)].size();
    let flooded = screen_of(&"漢".repeat(2000), size);
    picture.patch(SessionId(1), &flooded, &Vec::from_iter(0..size.rows)).unwrap();
    assert!(picture.text().contains("Archive api/fix-login?"));
    user.screens.insert(SessionId(1), flooded);
    assert_eq!(user.picture().paint_over(&picture), "");
}
