//! An export becomes the same log elsewhere, where nothing in it is carried out.

use std::fs;

use crate::harness::{Fleet, assert_mentions, json_lines, process, text};

fn export(fleet: &Fleet) -> String {
    fleet.muster(&["log", "export"]).ok()
}

#[test]
fn an_import_has_the_same_records_keys_batches_and_chain() {
    let (here, there) = (Fleet::new(), Fleet::new());
    let agent = here.agent("claude");
    agent.ask(&"a long prompt, é\u{1F600}\t\"quoted\"\n".repeat(400));
    let first = agent.send_with("once only", &["--id", "key", "--wait", "answered"]);
    here.muster(&["log", "forget", &text(&first["prompt"])]).ok();
    let exported = export(&here);

    // A daemon that has only ever started is no obstacle, and is running again afterwards.
    there.muster(&["ls"]).ok();
    let imported = there.muster(&["log", "import", "-", "--json"]).stdin(&exported).json();
    assert_eq!(imported["records"], exported.lines().count() - 1);
    assert!(there.daemon_pid().is_some());
    let again = export(&there);
    assert!(again.split_once('\n').unwrap().1.starts_with(exported.split_once('\n').unwrap().1));
    there.muster(&["log", "verify"]).ok();
    let at = imported["through"].to_string();
    assert_eq!(there.json(&["replay", "--at", &at]), here.json(&["replay", "--at", &at]));

    let daemon = there.daemon_pid();
    let error = there.muster(&["log", "import", "-"]).stdin(&exported).fails(1);
    assert_mentions(&error, &["history of its own", "MUSTER_HOME"]);
    assert_eq!(there.daemon_pid(), daemon);
    there.muster(&["daemon", "stop"]).ok();
    there.muster(&["log", "import", "-"]).stdin(&exported).fails(1);
    assert!(
        export(&there).split_once('\n').unwrap().1.starts_with(again.split_once('\n').unwrap().1)
    );
}

#[test]
fn nothing_that_an_export_left_unfinished_is_carried_out() {
    let (here, there) = (Fleet::new(), Fleet::new());
    let busy = here.agent("claude");
    busy.keep_busy();
    let waiting = busy.send("for the first home only");
    let restarting = here.agent("codex");
    let pid = busy.pid();
    here.muster(&["restart", &restarting.id]).ok();
    here.muster(&["new", "later", "--agent", "claude", "--prompt", "never twice"]).ok();
    let lines = json_lines(&export(&here));

    // The export as it would have been just after each of two intents.
    for (intent, fleet) in [("session.restart_requested", &Fleet::new()), ("prompt.queued", &there)]
    {
        let last = lines.iter().rposition(|line| line["type"] == intent).unwrap();
        let mut cut = lines[..=last].to_vec();
        cut[0]["through"] = last.into();
        let file = cut.iter().map(|line| format!("{line}\n")).collect::<String>();
        let imported = fleet.muster(&["log", "import", "-", "--json"]).stdin(file).json();
        assert_eq!(imported["stopped"][1], restarting.id);

        assert!(fleet.sessions().iter().all(|it| it["state"] == "exited" && it["pid"].is_null()));
        assert_eq!(fleet.workspaces().len(), 2);
        let receipts = fleet.json(&["prompts", &busy.id]);
        assert_eq!([&receipts[1]["prompt"], &receipts[1]["status"]], [&waiting, "failed"]);
        // Actors have had their turn once something later has been made.
        fleet.muster(&["new", "--scratch", "--no-agent"]).ok();
        fleet.muster(&["daemon", "stop", "--all"]).ok();
        assert_eq!(fs::read_dir(fleet.home.join("terminals")).unwrap().count(), 0);
        assert!(fleet.witnessed().is_empty());
        let since = fleet.records(&["--since", &last.to_string(), "--type", "*.spawned,*.written"]);
        assert!(since.is_empty(), "{since:?}");
    }
    assert!(process::is_alive(pid) && busy.row()["state"] == "working");
}

#[test]
fn a_bad_file_names_its_line_and_changes_nothing() {
    let (here, there) = (Fleet::new(), Fleet::new());
    here.muster(&["new", "first", "--no-agent"]).ok();
    let whole = export(&here);
    let last = whole.lines().count();
    let before = (there.records(&[]), there.daemon_pid());
    for (file, line) in [
        (whole[..whole.len() - 20].to_owned(), last),
        (whole.lines().take(3).map(|line| format!("{line}\n")).collect(), 4),
        (
            whole.replace(
                "repository.added\",\"workspace\":null",
                "repository.added\",\"workspace\":\"a/b\"",
            ),
            3,
        ),
        (here.muster(&["log", "--json"]).ok(), 1),
    ] {
        let path = there.root.join("bad.jsonl");
        fs::write(&path, file).unwrap();
        let error = there.muster(&["log", "import", path.to_str().unwrap()]).fails(1);
        assert_mentions(&error, &[&format!("line {line} of"), "bad.jsonl", "Hint"]);
        assert_eq!((there.records(&[]), there.daemon_pid()), before);
        there.assert_no_file_holds("demo/first");
    }
    assert_mentions(&there.muster(&["log", "import", "nowhere"]).fails(1), &["nowhere"]);
}

#[test]
fn a_redacted_export_has_no_secret_and_still_imports() {
    let (here, there) = (Fleet::new(), Fleet::new());
    let repository = here.repository("zebra-repo");
    let new = [
        "new",
        "--agent",
        "claude",
        "--prompt",
        "zebra plans",
        "--repo",
        repository.to_str().unwrap(),
    ];
    let agent = here.start(&new);
    agent.send_with("zebra again", &["--id", "zebra-key", "--wait", "answered"]);
    here.muster(&["spawn", "zebra-plans", "--", "sh", "-c", "sleep 1000 # zebra"]).ok();
    here.muster(&["spawn", "zebra-plans", "--", "./zebra-missing"]).run();

    let redacted = here.muster(&["log", "export", "--redact"]).ok();
    for secret in ["zebra", here.root.file_name().unwrap().to_str().unwrap()] {
        assert!(export(&here).contains(secret) && !redacted.contains(secret), "{redacted}");
    }
    let through =
        there.muster(&["log", "import", "-", "--json"]).stdin(&redacted).json()["through"]
            .to_string();
    let [real, shown] =
        [&here, &there].map(|it| it.json(&["replay", "--at", &through])["workspaces"][0].take());
    assert_eq!(shown["workspace"], "repository-1/workspace-1");
    assert_eq!(shown["sessions"][0]["state"], real["sessions"][0]["state"]);
    there.muster(&["log", "verify"]).ok();
}
