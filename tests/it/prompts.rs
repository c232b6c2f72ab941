//! A prompt arrives once, whole and as text, and its receipt says how far it got.

use std::fs;

use muster_events::limits::{PROMPT_BYTES_MAX, QUEUED_PROMPTS_MAX};

use crate::harness::{Fleet, assert_mentions, items, text};

/// Each case is what is sent, and what the agent gets where that differs.
fn check_texts(agent: &str, changed: &[(&str, &str)]) {
    let fleet = Fleet::new();
    let session = fleet.agent(agent);
    let lines = (0..120)
        .map(|line| if line % 7 == 3 { String::new() } else { format!("line {line}:  indented") });
    let lines = lines.collect::<Vec<_>>().join("\n");
    let large = (0..1000).map(|line| format!("{line:04} {}", "x".repeat(45)));
    let large = large.collect::<Vec<_>>().join("\n");
    let same = [
        "one line",
        &lines,
        &large,
        "日本語、Ελληνικά, עברית and 👩‍💻",
        "/etc/hosts is wrong",
        "/tmp/shot.png",
        "ends in a backslash\\",
        "ends in $",
        "look at @README.md",
        "--help",
    ];
    let hostile = "a\x1b[201~\rb\x03\x04\x07c\r\nd";
    for (sent, expected) in same.into_iter().map(|it| (it, it)).chain(changed.iter().copied()) {
        session.ask(sent);
        assert_eq!(session.received().last().unwrap(), expected);
    }
    session.ask(hostile);
    let cleaned = session.received().pop().unwrap();
    assert!(cleaned.starts_with('a') && cleaned.ends_with("bc\nd"), "{cleaned:?}");
    assert_eq!(session.received().len(), same.len() + changed.len() + 1);
    session.assert_undisturbed();
}

#[test]
fn claude_gets_awkward_texts_as_text() {
    let changed = [("!touch ran", " !touch ran"), ("/clear it", "\\/clear it"), ("exit", "\\exit")];
    check_texts("claude", &changed);
}

#[test]
fn codex_gets_awkward_texts_as_text() {
    check_texts("codex", &["!touch ran", "/clear it", "exit"].map(|it| (it, it)));
}

#[test]
fn a_first_prompt_is_text_too() {
    let fleet = Fleet::with_aider();
    for agent in ["claude", "codex", "aider"] {
        for prompt in ["!touch ran", "/clear", "--version"] {
            let session = fleet.start(&["new", "--agent", agent, &format!("--prompt={prompt}")]);
            let received = session.wait_for_prompt();
            assert_eq!(received.trim_start_matches([' ', '\\']), prompt);
            session.assert_undisturbed();
        }
    }
}

#[test]
fn only_send_command_sends_a_slash_command() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.send_with("/compact", &["--command"]);
    agent.ask("after it");
    assert_eq!(agent.witnessed("command")[0]["text"], "compact");
    assert_eq!(agent.received(), ["after it"]);
    fleet.muster(&["send", &agent.id, "--command", "--text", "no slash"]).fails(2);
}

#[test]
fn text_comes_from_an_option_a_file_or_standard_input() {
    let fleet = Fleet::new();
    let agent = fleet.start(&["new", "login", "--agent", "codex"]);
    fs::write(fleet.repo.join("brief.md"), "from a file\n").unwrap();
    fleet.muster(&["send", "login", "--text", "from an option"]).ok();
    fleet.muster(&["send", "demo/login", "--file", "brief.md"]).ok();
    fleet.muster(&["send", &agent.id, "--wait", "submitted"]).stdin("from a pipe\n").ok();
    assert_eq!(agent.received(), ["from an option", "from a file", "from a pipe"]);

    assert_mentions(&fleet.muster(&["send", "login", "--file", "no.md"]).fails(1), &["no.md"]);
    assert_mentions(&fleet.muster(&["send", "login"]).stdin(" \n").fails(2), &["empty"]);
    assert_mentions(&fleet.muster(&["send", "logn", "--text", "x"]).fails(1), &["login"]);
    assert_eq!(agent.receipts().len(), 3);
}

#[test]
fn one_send_reaches_many_with_a_receipt_for_each() {
    let fleet = Fleet::new();
    let agents = [fleet.agent("claude"), fleet.agent("codex")];
    let send = ["send", &agents[0].id, &agents[1].id, "--text", "to all", "--wait", "answered"];
    let receipts = items(&fleet.json(&send));
    assert_eq!(receipts.len(), 2);
    for (agent, receipt) in agents.iter().zip(receipts) {
        assert_eq!(
            (&receipt["target"], &receipt["status"]),
            (&agent.id.as_str().into(), &"answered".into())
        );
        assert_eq!(agent.receipt(&text(&receipt["prompt"]))["text"], "to all");
        assert_eq!(agent.received(), ["to all"]);
    }
}

#[test]
fn repeating_an_id_sends_nothing_twice_even_across_a_crash() {
    let fleet = Fleet::new();
    let agents = [fleet.agent("claude"), fleet.agent("codex")];
    let send =
        ["send", &agents[0].id, &agents[1].id, "--text", "once", "--id", "k", "--wait", "answered"];
    let first = fleet.json(&send);
    fleet.kill_daemon();
    assert_eq!(fleet.json(&send), first);
    for agent in agents {
        agent.ask("marker");
        assert_eq!(agent.received(), ["once", "marker"]);
    }
}

#[test]
fn a_silent_agent_gets_its_prompts_with_honest_receipts() {
    let fleet = Fleet::with_aider();
    let agent = fleet.start(&["new", "--agent", "aider", "--prompt", "first"]);
    let prompts = ["first", "second\nin two lines", "SLOW 1", "last"];
    let ids: Vec<_> = prompts[1..].iter().map(|prompt| agent.send(prompt)).collect();
    agent.wait_for_received(&prompts);
    agent.assert_undisturbed();
    for id in ids {
        assert!(agent.wait_for_status(&id, "unconfirmed")["reason"].is_string());
    }
}

#[test]
fn a_shell_gets_a_direct_write() {
    let fleet = Fleet::new();
    fleet.muster(&["new", "w", "--no-agent"]).ok();
    let shell = fleet.start(&["spawn", "w", "--shell"]);
    shell.send("echo $((6 * 7))-done");
    shell.wait_for_text("42-done");
    let refusal = fleet.muster(&["send", "w", "--text", "true", "--wait", "answered"]).fails(1);
    assert_mentions(&refusal, &["has taken it", "--wait submitted"]);
}

#[test]
fn a_swallowed_enter_is_never_repeated_and_the_receipt_tells_the_truth() {
    let fleet = Fleet::new();
    let lines = (0..120).map(|line| format!("line {line}")).collect::<Vec<_>>().join("\n");
    let agents = [fleet.agent("claude"), fleet.agent("codex")];
    let sends = agents.each_ref().map(|agent| {
        agent.ask("SWALLOW");
        fleet.muster(&["send", &agent.id, "--json", "--wait", "submitted"]).stdin(&lines).start()
    });
    for (agent, send) in agents.iter().zip(sends) {
        let output = send.finish();
        let receipt = &output.json()[0];
        // On a slow machine the Enter can come after the second has passed.
        if agent.witnessed("swallowed").is_empty() {
            assert_eq!(
                (output.code, agent.received()),
                (Some(0), vec!["SWALLOW".into(), lines.clone()])
            );
        } else {
            assert_eq!((output.code, &receipt["status"]), (Some(1), &"unconfirmed".into()));
            assert!(receipt["reason"].is_string());
            assert_eq!((agent.witnessed("swallowed").len(), agent.received().len()), (1, 1));
        }
    }
}

#[test]
fn waiting_fails_for_an_interrupted_turn_and_times_out_for_a_long_one() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let wait = ["send", &agent.id, "--text", "UNTIL", "--wait", "answered"];
    let interrupted = fleet.muster(&wait).start();
    agent.wait_for_status("p1", "submitted");
    agent.keys(&["esc"]);
    interrupted.finish().exited_with(1);

    fleet.muster(&[&wait[..], &["--timeout", "1"]].concat()).fails(124);
    agent.wait_for_status("p2", "submitted");
    agent.keys(&["tab"]);
    agent.wait_for_status("p2", "answered");
}

#[test]
fn a_session_that_ends_for_good_fails_its_queue_and_the_texts_stay_readable() {
    let fleet = Fleet::new();
    let long = "words worth keeping ".repeat(30) + "to the end";
    for how in ["stop", "close", "exit"] {
        let agent = fleet.agent("codex");
        agent.type_text("/exit");
        agent.wait_for_text("› /exit");
        let prompt = agent.send(&long);
        agent.wait_for_hold(&prompt, "draft");
        match how {
            "stop" => drop(fleet.muster(&["stop", &agent.id]).ok()),
            "close" => drop(fleet.muster(&["stop", "--close", &agent.id]).ok()),
            _ => agent.keys(&["enter"]),
        }
        let receipt = agent.wait_for_status(&prompt, "failed");
        assert!(receipt["reason"].is_string());
        assert_eq!(receipt["text"], long);
        fleet.muster(&["send", &agent.id, "--text", "too late"]).fails(1);
    }
}

#[test]
fn the_longest_prompt_arrives_and_a_longer_one_is_refused() {
    let fleet = Fleet::new();
    let agent = fleet.agent("codex");
    let longest = "x".repeat(PROMPT_BYTES_MAX);
    let refusal = fleet.muster(&["send", &agent.id]).stdin(longest.clone() + "x").fails(1);
    assert_mentions(&refusal, &["256 KiB", "Hint"]);
    agent.ask(&longest);
    assert!(agent.received() == [longest]);
}

#[test]
fn a_full_queue_refuses_the_next_prompt_and_keeps_the_rest() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.keep_busy();
    let waiting: Vec<_> =
        (1..QUEUED_PROMPTS_MAX).map(|n| agent.send(&format!("number {n}"))).collect();
    let refusal = fleet.muster(&["send", &agent.id, "--text", "one more"]).fails(1);
    assert_mentions(&refusal, &[&QUEUED_PROMPTS_MAX.to_string(), "muster prompts"]);
    assert_eq!(agent.receipts().len(), QUEUED_PROMPTS_MAX);

    fleet.muster(&["prompts", "cancel", &waiting[0]]).ok();
    agent.send("one more");
}
