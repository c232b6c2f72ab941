//! `muster gc`: what it reports, what it deletes, and that it does so on a disk that is full.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::harness::files::files_below;
use crate::harness::{Fleet, assert_mentions, items, number, text};

#[track_caller]
fn of(report: &Value, kind: &str) -> (u64, u64) {
    let row = items(&report["kinds"]).into_iter().find(|it| it["kind"] == kind).unwrap();
    (number(&row["bytes"]), number(&row["reclaimed_bytes"]))
}

fn plant(path: &Path, days_old: u64) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, "planted").unwrap();
    let time = SystemTime::now() - Duration::from_secs(days_old * 24 * 60 * 60);
    File::options().append(true).open(path).unwrap().set_modified(time).unwrap();
}

#[test]
fn an_empty_home_has_nothing_to_reclaim_and_stays_empty() {
    let fleet = Fleet::new();
    let said = fleet.muster(&["gc"]).run().exited_with(0);
    assert_mentions(&said.stdout, &["recordings", "1 GiB", "200 for each", "Nothing to reclaim"]);
    assert!(said.stderr.is_empty() && !fleet.home.exists(), "{said:?}");
}

#[test]
fn it_reports_every_kind_and_spares_work_prompts_and_what_is_being_recorded() {
    let fleet = Fleet::new();
    let (running, closed) = (fleet.agent("claude"), fleet.agent("claude"));
    let (name, folder) = (text(&closed.workspace()["workspace"]), closed.folder());
    fs::write(running.folder().join("turn"), "of a turn").unwrap();
    running.ask("hello");
    fleet.wait_for_record(&["--type", "checkpoint.recorded"]);
    fs::write(folder.join("unsaved"), "work").unwrap();
    fleet.json(&["close", &name, "--yes"]);
    fleet.json(&["history", "search", "hello"]);
    fleet.json(&["log", "archive", "--before", "3", "--yes"]);
    plant(&fleet.home.join("sandboxes/old/notes"), 99);
    fleet.muster(&["recording", &running.id]).ok();

    let dry = fleet.json(&["gc", "--dry-run", "--all"]);
    for kind in ["checkpoints", "saved_work", "worktrees", "sandboxes", "log", "archives"] {
        assert!(matches!(of(&dry, kind), (1.., 0)), "{kind}: {dry}");
    }
    assert!(of(&dry, "caches").1 > 0 && of(&dry, "recordings").1 > 0, "{dry}");
    assert!(!files_below(&fleet.home.join("cache")).is_empty());

    let done = fleet.json(&["gc"]);
    assert_eq!(of(&done, "caches"), (0, of(&dry, "caches").1));
    assert_eq!(of(&done, "recordings").1, 0);
    assert!(matches!(of(&fleet.json(&["gc", "--all"]), "recordings"), (1.., 1..)));

    assert_mentions(&fleet.muster(&["recording", &running.id]).ok(), &["hello"]);
    assert_eq!(items(&fleet.json(&["history", "search", "hello"])).len(), 1);
    fleet.json(&["resume", &name, "--no-agent"]);
    assert_eq!(fs::read_to_string(folder.join("unsaved")).unwrap(), "work");
    running.ask("still there");
    fleet.muster(&["log", "verify"]).ok();
}

#[test]
fn the_daemon_enforces_the_caps_unasked() {
    let fleet = Fleet::new();
    let [old, new] = ["old", "new"].map(|name| fleet.home.join("pictures").join(name));
    plant(&old, 31);
    plant(&new, 29);
    fleet.muster(&["daemon", "start"]).ok();
    fleet.wait_until("the old picture goes", || !old.exists());
    assert!(new.exists());
}

/// The home is a small file system in a namespace of its own, so all of it happens in one script.
#[cfg(target_os = "linux")]
#[test]
fn on_a_full_disk_errors_point_to_it_and_it_makes_room_with_or_without_a_daemon() {
    const SCRIPT: &str = r#"
        set -eu
        mkdir "$MUSTER_HOME" && mount -t tmpfs -o size=64m small "$MUSTER_HOME"
        trap 'rm -f "$MUSTER_HOME/filler"; muster daemon stop >&2' EXIT
        fill() {
            rm -f "$MUSTER_HOME/filler" "$MUSTER_HOME/log/ballast"
            mkdir -p "$MUSTER_HOME/terminals/s9-b/1"
            head -c 25000000 /dev/zero > "$MUSTER_HOME/terminals/s9-b/1/0.recording"
            ! cat /dev/zero >> "$MUSTER_HOME/filler" 2> /dev/null
        }
        recover() {
            muster new "refused-$1" --no-agent > /dev/null 2> "$HOME/$1.error" && exit 3
            muster gc --json > "$HOME/$1.json"
            muster new "$1" --no-agent >&2
        }
        muster new first --no-agent >&2
        echo work > "$MUSTER_HOME/worktrees/demo/first/unsaved"
        fill
        recover running
        muster daemon stop >&2
        fill
        muster gc --dry-run --json > "$HOME/dry.json"
        recover stopped
        muster log verify >&2
        cat "$MUSTER_HOME/worktrees/demo/first/unsaved"
        muster ls --json
    "#;
    let fleet = Fleet::new();
    ["mount", "unshare"].iter().for_each(|tool| fleet.lend(tool));
    let args = ["--user", "--map-root-user", "--mount", "sh", "-c", SCRIPT];
    let said = fleet.command(&fleet.bin("unshare"), &args).ok();
    assert_mentions(&said, &["work\n", "demo/first", "demo/running", "demo/stopped"]);
    assert!(!said.contains("refused"), "{said}");

    let read = |name: String| fs::read_to_string(fleet.user_home.join(name)).unwrap();
    for case in ["running", "stopped"] {
        assert_mentions(&read(format!("{case}.error")), &["No space left", "muster gc"]);
    }
    for case in ["running", "dry", "stopped"] {
        let report: Value = serde_json::from_str(&read(format!("{case}.json"))).unwrap();
        assert!(of(&report, "recordings").1 >= 25_000_000, "{case}: {report}");
        assert_eq!(number(&report["free_bytes"]) == 0, case == "dry", "{case}: {report}");
    }
}
