//! A replay of the made-up log.

use std::time::Duration;

use muster_client::{ReplayStart, Since};

use super::past::Log;
use super::*;
use crate::keys::{Action, Scope};
use crate::replay::player::Player;
use crate::replay::tapes::Tapes;

struct Watcher<'a> {
    player: Player<'a>,
    now: Instant,
}

impl<'a> Watcher<'a> {
    fn new(log: &'a Log, size: (u16, u16)) -> Self {
        let (ui, now) =
            (Ui::new(Keymap::for_replay(&BTreeMap::new()).0, size.into()), Instant::now());
        let today = jiff::Timestamp::from(Log::time(20)).to_zoned(TimeZone::UTC);
        let start = ReplayStart { at: Some(Since::Seq(8)), ..ReplayStart::default() };
        Self { player: Player::open(log, ui, Tapes::new(None), &start, (today, now)).unwrap(), now }
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys_of(keys) {
            self.player.handle(Event::Input(key.into()), self.now);
        }
        self
    }

    /// Lets frames pass, for as long as it asks for them.
    fn watch(&mut self, time: Duration) -> &mut Self {
        let end = self.now + time;
        while let Some(due) = self.player.deadline().filter(|due| *due <= end) {
            self.now = due;
            self.player.handle(Event::Tick, due);
        }
        self
    }

    fn seq(&self) -> Seq {
        self.player.ui.replay.as_ref().unwrap().record.as_ref().map_or(0, |record| record.seq)
    }

    fn screen(&mut self) -> String {
        self.player.picture().text()
    }
}

const STATES: [(&str, &str); 7] = [
    ("a moment", ""),
    ("its terminals", "enter"),
    ("one workspace, playing", "f left + space"),
    ("a time being typed", "t 07:5"),
    ("before the first record", "t 1h enter"),
    ("a key that would act", "i"),
    ("the help", "?"),
];

#[test]
fn a_replay_looks_as_it_did() {
    let log = Log::of(9);
    for size @ (columns, rows) in snapshots::SIZES {
        let mut page = String::new();
        for (name, keys) in STATES {
            let mut watcher = Watcher::new(&log, size);
            page += &format!("== {name}\n{}\n", watcher.press(keys).screen());
            for size in random::tiny_sizes() {
                watcher.player.handle(Event::Resized(size), watcher.now);
                assert_eq!(watcher.screen().lines().count(), usize::from(size.rows));
            }
        }
        expect_test::expect_file![format!("screens/replay-{columns}x{rows}.txt")].assert_eq(&page);
    }
}

#[test]
fn keys_lead_to_records() {
    let log = Log::of(9);
    for (keys, seq, shown) in [
        ("right", 9, "9/9"),
        ("right right", 9, "There is no later record"),
        ("enter left left", 6, "6/9"),
        ("g left", 1, "There is no earlier record"),
        ("g G", 9, "9/9"),
        ("t 3 enter", 3, "guide"),
        ("t 99 enter", 8, "No such record"),
        ("t soon enter", 8, "\"soon\" is no point in time"),
        ("t 3 esc", 8, "8/9"),
        ("t 07:55:30 enter", 4, "07:55:30"),
        ("t 07:55:30 enter left", 4, "07:55:00"),
        ("t 15m space ago enter", 5, "07:56:00"),
        ("t 2099-01-01 enter", 9, "08:11:00"),
        ("[", 7, "07:58:50"),
        ("e pinned enter", 7, "workspace.pinned"),
        ("e pinned enter N N N", 1, "There is no earlier record of type *pinned*"),
        ("g e session.e* enter n", 6, "session.error_reported"),
        ("f left left", 4, "only api/rate-limits"),
        ("f f left", 7, "dark-mode"),
        ("w", 8, "Why record 8"),
        ("w k o", 7, "7/9"),
        ("E enter", 8, "Why record 8"),
        ("E k k o", 6, "6/9"),
    ] {
        let mut watcher = Watcher::new(&log, (120, 40));
        let screen = watcher.press(keys).screen();
        assert_eq!(watcher.seq(), seq, "{keys}");
        assert!(screen.contains(shown), "{keys}:\n{screen}");
    }
    assert!(!Watcher::new(&log, (120, 40)).press("t 2 enter").screen().contains("guide"));
}

#[test]
fn playing_skips_quiet_stretches_holds_under_a_panel_and_stops_at_the_end() {
    let (log, second) = (Log::of(9), Duration::from_secs(1));
    let mut watcher = Watcher::new(&log, (120, 40));
    assert_eq!(watcher.press("g").player.deadline(), None);
    assert_eq!(watcher.press("space").watch(second * 5 / 2).seq(), 3);
    assert_eq!(watcher.press("w").watch(second * 5).seq(), 3);
    assert_eq!(watcher.press("esc space").watch(second * 5).seq(), 3);
    assert_eq!(watcher.press("+ + + + + + + space").watch(second * 2).seq(), 9);
    assert!(watcher.screen().contains("That is the end"));
    assert_eq!(watcher.watch(second * 10).player.deadline(), None);
}

#[test]
fn a_key_that_would_act_says_that_this_is_a_replay() {
    let log = Log::of(9);
    for keys in ["i", "x", "a", "s", "B", "p", "K", "W", "enter i", "P r", "P c"] {
        let screen = Watcher::new(&log, (120, 40)).press(keys).screen();
        assert!(screen.contains("This is a replay"), "{keys}:\n{screen}");
    }
}

#[test]
fn a_replays_keys_can_be_changed_without_troubling_the_live_tui() {
    let remaps = [("replay.next", "p"), ("events", "Y")];
    let remaps = remaps.map(|(id, keys)| (id.to_owned(), keys.to_owned())).into();
    assert_eq!(Keymap::new(&agents(), &remaps).1, []);
    let (keymap, problems) = Keymap::for_replay(&remaps);
    assert_eq!(problems, []);
    let next = Action::Replay(crate::replay::Control::Next);
    assert_eq!([next, Action::Events].map(|it| keymap.key_for(&it, Scope::Sidebar)), ["p", "Y"]);
}
