//! No window size and no order of inputs may panic, or leave the terminal unlike the picture.

use muster_terminal::input::{Button, Modifiers, Mouse, MouseAction};

use super::snapshots::STATES;
use super::*;

const KEYS: &str = "j k G enter enter esc esc esc tab space v v B ] ]] ]] ]] [ / ? : ` ! L f p x a n i P M \
    s c z o w y q 2 | - . > left right up down pageup pagedown backspace ctrl-f ctrl-j ctrl-o ctrl-u 漢 V $ e b N E D S S =";
const MOUSE: [MouseAction; 6] = [
    MouseAction::Press(Button::Left),
    MouseAction::Drag(Button::Left),
    MouseAction::Drag(Button::Left),
    MouseAction::Release(Button::Left),
    MouseAction::WheelUp,
    MouseAction::WheelDown,
];

#[test]
fn every_state_can_be_drawn_and_used_in_a_tiny_window() {
    let more = ["]", "n", "x n name", "M", "f", "enter ]]/ old", "i 漢字"];
    for keys in STATES.map(|(_, keys)| keys).into_iter().chain(more) {
        let mut user = User::at_fleet();
        user.press(keys);
        for size in tiny_sizes() {
            user.event(Event::Resized(size));
            assert_eq!(user.picture().text().lines().count(), usize::from(size.rows));
            user.press("pagedown up").picture();
        }
    }
}

pub fn tiny_sizes() -> impl Iterator<Item = Size> {
    let widths = [0, 1, 2, 3, 4, 5, 6, 7, 11, 70].into_iter();
    widths.flat_map(|columns| [0, 1, 2, 3, 4, 5, 6, 8].map(|rows| Size::new(columns, rows)))
}

#[test]
fn the_terminal_shows_the_picture_after_any_inputs() {
    let keys: Vec<_> = KEYS.split_whitespace().collect();
    for seed in 0..24 {
        println!("seed {seed}");
        let mut random = fastrand::Rng::with_seed(seed);
        let size = Size::new(random.u16(2..100), random.u16(1..26));
        let mut user = User::new(fleet(), (size.columns, size.rows));
        let (mut terminal, mut shown) = (Emulator::new(size), Picture::default());
        for _ in 0..200 {
            step(&mut user, &mut random, &keys);
            let picture = user.picture();
            terminal.feed(picture.paint_over(&shown).as_bytes());
            assert_eq!(terminal.screen().text(), picture.text().trim_end_matches('\n'));
            shown = picture;
        }
    }
}

fn step(user: &mut User, random: &mut fastrand::Rng, keys: &[&str]) {
    match random.u8(..100) {
        0 => user.change(|view| {
            let id = SessionId(random.u64(1..9));
            view.sessions.remove(&id);
            view.workspaces.values_mut().for_each(|workspace| workspace.layout.remove(id));
        }),
        1 => user.event(Event::Input(Input::Paste("a\x1b[2J\tb\r\n👩‍👩‍👧".into()))),
        2..20 => {
            let (column, row) =
                (random.u16(..=user.ui.size.columns), random.u16(..=user.ui.size.rows));
            let action = random.choice(MOUSE).unwrap();
            user.event(Event::Input(Input::Mouse(Mouse {
                action,
                column,
                row,
                modifiers: Modifiers::NONE,
            })));
        }
        _ => drop(user.press(random.choice(keys).unwrap())),
    }
    for effect in std::mem::take(&mut user.effects) {
        if let Effect::Call(Call::Job(job)) = effect {
            let result =
                if random.bool() { Ok(Answer::default()) } else { Err(Problem::new("No")) };
            let results = vec![result; job.commands.len()];
            user.event(Event::Answered(job, results));
        }
    }
}
