use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use muster_events::View;
use muster_events::limits::{CACHE_BYTES_MAX, METERED_BYTES_MAX, RECORDINGS_TOTAL_BYTES_MAX};
use muster_home::Home;

use crate::{Plan, Reach};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const EVERYTHING: Reach = Reach::Room { bytes: u64::MAX };

/// Each file has its path, its length, its age in days, and whether it must stay.
#[track_caller]
fn check(fleet: Option<&View>, reach: Reach, files: &[(&str, u64, u32, bool)]) {
    let (folder, now) = (tempfile::tempdir().unwrap(), SystemTime::now());
    for (name, bytes, days, _) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, "x").unwrap();
        let file = File::options().write(true).open(path).unwrap();
        file.set_len(*bytes).unwrap();
        file.set_modified(now - *days * DAY).unwrap();
    }
    let (_, problems) = Plan::new(&Home::at(folder.path()), fleet, reach, now).carry_out();
    assert_eq!(problems, []);
    for (name, .., stays) in files {
        assert_eq!(folder.path().join(name).exists(), *stays, "{name}");
    }
}

#[test]
fn each_cap_takes_the_oldest_and_no_more() {
    let files = [
        ("terminals/s1-b/1/0.recording", 1, 3, false),
        ("terminals/s1-b/1/1.recording", RECORDINGS_TOTAL_BYTES_MAX - 1, 2, true),
        ("terminals/s2-b/1/0.recording", 1, 1, true),
        ("metered/codex/-/s1.jsonl", 1, 3, false),
        ("metered/claude/-/s2.jsonl", METERED_BYTES_MAX, 2, true),
        ("pictures/old.png", 1, 31, false),
        ("pictures/new.png", 1, 29, true),
        ("reports/old.json", 1, 1, false),
        ("reports/new.json", 1, 0, true),
        ("cache/search.db", CACHE_BYTES_MAX - 1, 90, true),
        ("cache/search.db-wal", 1, 29, true),
    ];
    check(Some(&View::default()), Reach::Caps, &files);
    check(None, Reach::Caps, &[("cache/a", CACHE_BYTES_MAX, 0, false), ("cache/b", 1, 0, false)]);
    check(None, Reach::Caps, &[("cache/a", 1, 31, false)]);
}

#[test]
fn room_is_made_from_what_matters_least_and_never_from_work_or_prompts() {
    for (reach, is_enough) in [(Reach::Room { bytes: 1 }, true), (EVERYTHING, false)] {
        let files = [
            ("cache/links.json", 0, 0, false),
            ("daemon.log.1", 1, 0, false),
            ("snapshots/0001.snapshot", 1, 0, is_enough),
            ("terminals/s1-b/1/0.recording", 1, 0, is_enough),
            ("snapshots/0002.snapshot", 1, 2, true),
            ("snapshots/0003.snapshot", 1, 3, true),
            ("snapshots/draft.snapshot", 1, 0, true),
            ("terminals/s1-b/typed.json", 1, 99, true),
            ("pictures/old.png", 1, 99, true),
            ("pending/key", 1, 99, true),
            ("log/db", 1, 99, true),
            ("archives/a", 1, 99, true),
            ("damaged-1/log/db", 1, 99, true),
            ("worktrees/api/.saved-a/0.recording", 1, 99, true),
            ("sandboxes/a/cache/b", 1, 99, true),
        ];
        check(None, reach, &files);
    }
}

#[test]
fn nothing_is_deleted_through_a_link() {
    let folder = tempfile::tempdir().unwrap();
    let (home, mine) = (Home::at(folder.path().join("muster")), folder.path().join("mine"));
    [&mine, &home.reports_dir()].iter().for_each(|it| fs::create_dir_all(it).unwrap());
    fs::write(mine.join("work"), "work").unwrap();
    for link in [home.cache_dir(), home.reports_dir().join("link")] {
        std::os::unix::fs::symlink(&mine, link).unwrap();
    }
    Plan::new(&home, None, EVERYTHING, SystemTime::now() + DAY).carry_out();
    assert!(mine.join("work").exists());
}
