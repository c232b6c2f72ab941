//! A crash between any two steps loses nothing and does nothing twice.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

use crate::harness::{Fleet, Session, process, text};

#[test]
fn three_hundred_prompts_arrive_once_and_in_order_through_thirty_kills() {
    const PROMPTS_EACH: usize = 50;
    const KILLS: usize = 30;
    let seed = fastrand::u64(..);
    println!("seed {seed}");
    let mut random = fastrand::Rng::with_seed(seed);
    let fleet = Fleet::new();
    let agents = ["claude", "codex"].repeat(3).into_iter().map(|agent| fleet.agent(agent));
    let agents: Vec<_> = agents.collect();
    let pids: Vec<_> = agents.iter().map(Session::pid).collect();
    let prompt = |agent: &Session, number| format!("prompt {number} for {}", agent.id);
    let total = PROMPTS_EACH * agents.len();
    let arrived = || fleet.witnessed().iter().filter(|note| note["event"] == "prompt").count();

    // Each kill has its own stretch of the prompts, so that all of them land amid deliveries.
    let kills = AtomicUsize::new(0);
    let stretch = total / KILLS;
    std::thread::scope(|scope| {
        for agent in &agents {
            let (fleet, kills, share) = (&fleet, &kills, agents.len());
            scope.spawn(move || {
                for number in 0..PROMPTS_EACH {
                    let due = (number * share / stretch).saturating_sub(2);
                    fleet.wait_until("the kills catch up", || kills.load(Ordering::SeqCst) >= due);
                    agent.send(&prompt(agent, number));
                }
            });
        }
        for kill in 0..KILLS {
            let after = kill * stretch + random.usize(..stretch);
            fleet.wait_until("more prompts arrive", || arrived() >= after);
            fleet.muster(&["daemon", "start"]).ok();
            std::thread::sleep(std::time::Duration::from_millis(random.u64(..50)));
            fleet.kill_daemon();
            kills.fetch_add(1, Ordering::SeqCst);
            fleet.muster(&["daemon", "start"]).ok();
        }
    });

    let answered = || fleet.records(&["--type", "prompt.answered"]).len();
    fleet.wait_until("every prompt is answered", || answered() >= total);
    for agent in &agents {
        let expected: Vec<_> = (0..PROMPTS_EACH).map(|number| prompt(agent, number)).collect();
        assert_eq!(agent.received(), expected);
        agent.assert_undisturbed();
    }
    assert_eq!(agents.iter().map(Session::pid).collect::<Vec<_>>(), pids);
    assert_eq!(fleet.records(&["--type", "prompt.queued"]).len(), total);
    assert_eq!(fleet.records(&["--type", "daemon.started"]).len(), KILLS + 1);
    fleet.muster(&["log", "verify"]).ok();
}

const PROMPT_STEPS: [&str; 8] = [
    "journal.before_append",
    "journal.before_answer",
    "prompt.before_dispatch",
    "prompt.before_deliver",
    "prompt.after_deliver",
    "prompt.before_written",
    "session.before_signal",
    "session.before_acknowledge",
];

fn check_prompt_steps(agent: &str, action: &str, steps: &[&str]) {
    let fleet = Fleet::with_aider();
    let session = fleet.agent(agent);
    let pid = session.pid();
    for (done, step) in steps.iter().enumerate() {
        fleet.arm_fault(step, action);
        let prompt = session.send(step);
        // Nothing shows that a program which reports nothing has taken a prompt.
        session.wait_for_status(&prompt, if agent == "aider" { "unconfirmed" } else { "answered" });
        fleet.wait_for_fault(step);
        session.wait_for_received(&steps[..=done]);
        session.wait_for_state("idle");
    }
    assert_eq!(session.pid(), pid);
    session.assert_undisturbed();
    let (recovery, before) =
        if action == "panic" { ("actor.restarted", 0) } else { ("daemon.started", 1) };
    let recoveries = || fleet.records(&["--type", recovery]).len();
    fleet.wait_until("each fault is recovered from", || recoveries() == before + steps.len());
}

#[test]
fn claude_gets_a_prompt_once_through_a_kill_at_each_step() {
    check_prompt_steps("claude", "kill", &PROMPT_STEPS);
}

#[test]
fn codex_gets_a_prompt_once_through_a_kill_at_each_step() {
    check_prompt_steps("codex", "kill", &PROMPT_STEPS);
}

#[test]
fn a_silent_agent_gets_a_prompt_once_through_a_kill_at_each_step() {
    check_prompt_steps("aider", "kill", &PROMPT_STEPS[2..6]);
}

#[test]
fn a_prompt_arrives_once_through_a_panic_at_each_step() {
    check_prompt_steps("claude", "panic", &PROMPT_STEPS[2..]);
}

#[test]
fn new_makes_one_worktree_one_agent_and_one_prompt_through_a_kill_at_each_step() {
    let steps = [
        "journal.before_append",
        "journal.before_answer",
        "workspace.before_create",
        "workspace.after_create",
        "session.before_launch",
        "session.after_launch",
    ];
    for (step, agent) in steps.into_iter().zip(["claude", "codex"].into_iter().cycle()) {
        let fleet = Fleet::new();
        fleet.muster(&["daemon", "start"]).ok();
        fleet.arm_fault(step, "kill");
        let new = fleet.muster(&["new", "--json", "--agent", agent, "--prompt", "first words"]);
        // The environment that was asked for must outlast the crash too.
        let session = fleet.session(&new.env("SCRIPTED_START", "dialog").json());
        fleet.wait_for_fault(step);
        session.wait_for_state("waiting");
        session.keys(&["enter"]);
        session.wait_for_status("p1", "answered");

        assert_eq!(session.received(), ["first words"], "at {step}");
        assert_eq!(fleet.witnessed().iter().filter(|it| it["event"] == "start").count(), 1);
        assert_eq!(fleet.workspaces().len(), 1);
        assert_eq!(fleet.git(&fleet.repo, &["worktree", "list"]).lines().count(), 2);
        assert_eq!(fleet.git(session.folder(), &["status", "--porcelain"]), "");
        assert_eq!(fleet.records(&["--type", "daemon.started"]).len(), 2);
    }
}

#[test]
fn a_stop_completes_through_a_kill_at_each_step() {
    let fleet = Fleet::new();
    for step in ["session.before_stop", "session.after_stop"] {
        let agent = fleet.agent("claude");
        let pid = agent.pid();
        fleet.arm_fault(step, "kill");
        fleet.muster(&["stop", &agent.id]).ok();
        fleet.wait_for_fault(step);
        assert_eq!(agent.wait_for_state("exited")["ending"], "stopped");
        process::wait_until_gone(pid);
    }
}

#[test]
fn a_restart_starts_one_process_through_a_kill_at_each_step() {
    let fleet = Fleet::new();
    let agent = fleet.start(&["new", "--agent", "claude", "--prompt", "first words"]);
    agent.wait_for_status("p1", "answered");
    let conversation = agent.row()["conversation"].clone();
    let steps = [
        "session.before_stop",
        "session.after_stop",
        "session.before_launch",
        "session.after_launch",
    ];
    for step in steps {
        let pid = agent.pid();
        fleet.arm_fault(step, "kill");
        assert_eq!(agent.restart()["conversation"], conversation);
        fleet.wait_for_fault(step);
        process::wait_until_gone(pid);
    }
    assert_eq!(agent.witnessed("start").len(), 1 + steps.len());
    assert_eq!(agent.received(), ["first words"]);
}

#[test]
fn a_panic_restarts_only_its_own_actor() {
    let fleet = Fleet::new();
    let (struck, bystander) = (fleet.agent("claude"), fleet.agent("codex"));
    let pids = || (fleet.daemon_pid(), struck.pid(), bystander.pid());
    let before = pids();

    fleet.arm_fault("prompt.before_deliver", "panic");
    struck.ask("one");
    fleet.arm_fault("workspace.after_create", "panic");
    fleet.muster(&["new", "shaken", "--no-agent"]).ok();
    bystander.ask("two");

    let restarts = fleet.records(&["--type", "actor.restarted"]);
    let actor = |record: &Value| text(&record["data"]["actor"]);
    let expected = [format!("session {}", struck.id), "workspace demo/shaken".to_owned()];
    assert_eq!(restarts.iter().map(actor).collect::<Vec<_>>(), expected);
    assert_eq!(pids(), before);
    assert_eq!(struck.received(), ["one"]);
}
