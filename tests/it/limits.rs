//! The limits that a command or a file meets before any rule does, and those on what is listed.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use muster_events::limits::*;
use serde_json::json;

use crate::harness::{Fleet, Wire, assert_mentions, files, items};

/// One byte too long, and taking no room.
fn oversized(path: &Path, bytes_max: u64) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    File::create(path).unwrap().set_len(bytes_max + 1).unwrap();
}

#[test]
fn an_input_past_its_limit_is_refused_with_the_bound_and_a_hint_and_nothing_is_logged() {
    let fleet = Fleet::new();
    fleet.agent("claude");
    oversized(&fleet.repo.join("huge.png"), PICTURE_BYTES_MAX);
    let cases: [(&[&str], usize, i32, &str); 8] = [
        (&["send", "s1"], PROMPT_BYTES_MAX, 1, "256 KiB"),
        (&["notes", "post"], NOTE_BYTES_MAX, 1, "8 KiB"),
        (&["history", "search"], SEARCH_BYTES_MAX, 1, "4 KiB"),
        (&["profile", "add", &"x".repeat(PROFILE_NAME_CHARS_MAX + 1)], 0, 1, "64 letters"),
        (&["inject", "-"], SCRIPT_BYTES_MAX, 1, "1024 KiB"),
        (&["exec", "--agent", "claude"], JOB_INPUT_BYTES_MAX as usize, 2, "16384 KiB"),
        (&["new", "--image", "huge.png"], 0, 1, "20 MiB"),
        (&["replay", "--json", "--from", "huge.jsonl"], 0, 1, "256 MiB"),
    ];
    oversized(&fleet.repo.join("huge.jsonl"), IMPORT_BATCH_BYTES_MAX as u64);
    let before = fleet.records(&["--origin", "user"]);
    for (args, bytes_max, code, bound) in cases {
        let error = fleet.muster(args).stdin("x".repeat(bytes_max + 1)).fails(code);
        assert_mentions(&error, &[bound, "Hint"]);
    }
    assert_eq!(fleet.records(&["--origin", "user"]), before);
}

#[test]
fn a_setting_or_an_agents_file_past_its_limit_is_refused_and_left_alone() {
    let fleet = Fleet::new();
    fleet.configure(format!("auto_fix: {{cooldown_seconds: {}}}", FIX_COOLDOWN_MIN.as_secs() - 1));
    assert_mentions(&fleet.muster(&["ls"]).fails(1), &["at least 60", "Hint"]);
    fleet.configure(format!("ui: {{{}: 1}}", "x".repeat(YAML_PATH_BYTES_MAX)));
    assert_mentions(&fleet.muster(&["ls"]).fails(1), &["512 bytes", "Hint"]);
    oversized(&fleet.home.join("config.yaml"), CONFIG_BYTES_MAX);
    assert_mentions(&fleet.muster(&["ls"]).fails(1), &["4 MiB", "Hint"]);

    fleet.configure("profiles:\n  work: {agent: claude}\n");
    let settings = fleet.user_home.join(".claude-work/settings.json");
    oversized(&settings, DEPLOYED_FILE_BYTES_MAX);
    let refused = fleet.muster(&["deploy", "--profile", "work", "--yes"]).fails(1);
    assert_mentions(&refused, &["64 MiB", "Hint"]);
    assert_eq!(settings.metadata().unwrap().len(), DEPLOYED_FILE_BYTES_MAX + 1);
}

#[test]
fn a_request_that_is_too_large_for_the_bus_is_refused() {
    let fleet = Fleet::new();
    let bus = fleet.agent("claude").bus();
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "x".repeat(BUS_REQUEST_BYTES_MAX)});
    let (status, refusal) = bus.post(&bus.headers(), &body);
    assert_eq!(status, 413);
    assert_mentions(&refusal, &["larger than 1 MiB", r#""hint":"Save a long text in a file"#]);
    assert_eq!(bus.call("whoami", json!({}))["session"], "s1");
}

#[test]
fn idle_connections_to_a_terminal_make_way_for_new_ones() {
    let fleet = Fleet::new();
    let agent = fleet.agent("codex");
    let socket = &fleet.holder_sockets()[0];
    let connect = |_| Wire::open(socket).unwrap();
    let mut idle: Vec<_> = (0..=TERMINAL_CONNECTIONS_MAX).map(connect).collect();
    assert_eq!(idle[0].reply(), json!(null), "the oldest is closed");
    agent.ask("still there");
    agent.wait_for_text("still there");
}

#[test]
fn a_line_too_long_to_be_evidence_hides_none_that_follows() {
    let fleet = Fleet::new();
    let agent = fleet.agent("codex");
    agent.ask("one");
    let transcript = &files::files_below(&fleet.user_home.join(".codex/sessions"))[0];
    let picture = json!({"image": "x".repeat(EVIDENCE_LINE_BYTES_MAX as usize)});
    let mut file = File::options().append(true).open(transcript).unwrap();
    file.write_all(format!("{picture}\n").as_bytes()).unwrap();
    agent.ask("two");
    assert_eq!(agent.received(), ["one", "two"]);
}

#[test]
fn a_split_that_would_be_too_deep_opens_in_a_new_tab() {
    let fleet = Fleet::new();
    let workspace = fleet.script("cat").row()["workspace"].take();
    for (number, side) in (1..=SPLIT_DEPTH_MAX + 1).zip(["right", "below"].iter().cycle()) {
        let spawn = json!({
            "type": "session.spawn",
            "workspace": workspace,
            "start": {"run": {"kind": "command", "argv": ["cat"]}},
            "placement": {*side: format!("s{number}")},
        });
        let mut wire = fleet.wire();
        wire.call(json!({"type": "command", "key": number.to_string(), "command": spawn}));
        assert_eq!(wire.reply()["type"], "answer");
    }
    let tabs = items(&fleet.workspaces()[0]["layout"]["tabs"]);
    assert_eq!(tabs[1..], [json!({"stack": [format!("s{}", SPLIT_DEPTH_MAX + 2)]})]);
    let mut tui = crate::tui::open(&fleet);
    tui.type_text("\r");
    tui.wait_for_text(&format!("no room for {SPLIT_DEPTH_MAX}"));
    fleet.wait_until("all have started", || {
        fleet.sessions().iter().all(|session| session["pid"].is_number())
    });
}

#[test]
fn files_too_large_or_too_many_to_show_are_counted_and_none_is_lost() {
    let fleet = Fleet::new();
    fs::write(fleet.repo.join(".git/info/exclude"), "*.local\n").unwrap();
    let [a, b] = ["a", "b"].map(|name| fleet.worktree(name));
    for number in 0..=CONFLICT_FILES_MAX {
        for (folder, content) in [(&a, "a\n"), (&b, "b\n")] {
            fs::write(folder.join(number.to_string()), content).unwrap();
        }
        fs::write(a.join(format!("{number}.local")), "ignored").unwrap();
    }
    let conflict = &fleet.json(&["conflicts"])[0];
    assert_eq!(
        (items(&conflict["files"]).len(), &conflict["more"]),
        (CONFLICT_FILES_MAX, &json!(1))
    );

    fs::write(b.join("long"), "line of text\n".repeat(DIFF_FILE_BYTES_MAX as usize / 12)).unwrap();
    let files = items(&fleet.json(&["diff", "b"])["files"]);
    let binary: Vec<_> = files.iter().filter(|file| file["binary"] == true).collect();
    assert!(matches!(binary[..], [file] if file["path"] == "long"), "{binary:?}");

    oversized(&a.join("huge"), SNAPSHOT_FILE_BYTES_MAX);
    let branch = fleet.git(&a, &["branch", "--show-current"]);
    fleet.json(&["close", "a"]);
    let saved = fleet.wait_for_record(&["--type", "workspace.saved"]);
    assert_eq!(items(&saved["data"]["set_aside"]).len(), SET_ASIDE_LISTED_MAX);
    assert!(!fleet.git(&fleet.repo, &["ls-tree", &branch]).contains("huge"));
    fleet.json(&["resume", "a"]);
    assert_eq!(a.join("huge").metadata().unwrap().len(), SNAPSHOT_FILE_BYTES_MAX + 1);
    assert!((0..=CONFLICT_FILES_MAX).all(|number| a.join(format!("{number}.local")).exists()));
}

#[test]
fn what_is_too_large_to_copy_into_a_worktree_is_left_out_with_a_warning() {
    let fleet = Fleet::new();
    for file in [".git/info/exclude", ".worktreeinclude"] {
        fs::write(fleet.repo.join(file), "*.local\n").unwrap();
    }
    oversized(&fleet.repo.join("huge.local"), INCLUDED_BYTES_MAX);
    let folder = fleet.worktree("a");
    fleet.wait_for_record(&["--type", "workspace.prepared"]);
    assert!(!folder.join("huge.local").exists());
    assert_mentions(&fleet.muster(&["log", "--json"]).ok(), &["more than 2 GiB; use a mount"]);
}
