//! What `prune` and `compact` do, and everything that stops them.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::records::*;
use super::*;
use crate::tidy::{Compaction, Plan, Pruning, Wanted};

const OLD: Pruning = Pruning { older_than: Some(Duration::from_secs(60)), orphaned: false };
const ORPHANED: Pruning = Pruning { older_than: None, orphaned: true };
const COMPACT: Compaction =
    Compaction { older_than: None, threshold_bytes: 1000, file_bytes_min: 0, backs_up: true };

/// An hour from now, when no file counts as just written.
fn later() -> Timestamp {
    (SystemTime::now() + Duration::from_secs(3600)).into()
}

fn pruning<'a>(history: &'a History, pruning: Pruning, wanted: &Wanted) -> Plan<'a> {
    pruning.plan(history, &history.listed().collect::<Vec<_>>(), wanted, later())
}

fn compaction(history: &History) -> Plan<'_> {
    COMPACT.plan(history, &history.listed().collect::<Vec<_>>(), &Wanted::default(), later())
}

#[track_caller]
fn assert_spared(plan: &Plan, reason: &str) {
    assert!(plan.jobs.is_empty() && plan.spared[0].1.contains(reason), "{plan:?}");
}

fn compact(machine: &Machine, name: &str) -> Vec<Value> {
    let history = machine.scan();
    compaction(&history).jobs.iter().for_each(|job| _ = COMPACT.carry_out(job).unwrap());
    let text = fs::read_to_string(machine.path(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap_or(line.into())).collect()
}

#[test]
fn pruning_takes_subagents_backups_index_rows_and_emptied_folders() {
    let machine = Machine::new();
    machine.write(CLAUDE, &[user(0, "go")]);
    machine.write(&format!("{CLAUDE}.bak"), &[]);
    machine.write(".claude/projects/-code-shop/c1/subagents/agent-1.jsonl", &[user(1, "go")]);
    let undated =
        machine.write(".claude/projects/-b/c2.jsonl", &[with(user(0, "go"), "timestamp", "")]);
    let sidecar = "Library/Application Support/Claude/claude-code-sessions/a/local_1.json";
    let sidecar = machine.write(sidecar, &[json!({"cliSessionId": "c1"})]);
    machine.write(CODEX, &[meta(0, "t1"), message(0, "user", "go")]);
    machine.write(
        ".codex/archived_sessions/rollout-t1.jsonl",
        &[meta(0, "t1"), message(0, "user", "go")],
    );
    let index =
        machine.write(".codex/session_index.jsonl", &[json!({"id": "t1"}), json!({"id": "t2"})]);
    let copilot = json!({"type": "user.message", "timestamp": START, "data": {"content": "go"}});
    let copilot = machine.write(".copilot/session-state/p1/events.jsonl", &[copilot]);

    let history = machine.scan();
    for job in pruning(&history, OLD, &Wanted::default()).jobs {
        assert!(Pruning::carry_out(&job).unwrap() > 0);
    }
    assert!(undated.exists() && copilot.exists() && !sidecar.exists());
    assert_eq!(machine.scan().conversations.len(), 2);
    assert!(!machine.path(".claude/projects/-code-shop").exists());
    assert_eq!(machine.path(".codex/sessions").read_dir().unwrap().count(), 0);
    assert_eq!(fs::read_to_string(index).unwrap(), "{\"id\":\"t2\"}\n");
}

#[test]
fn a_missing_folder_may_be_parked_or_unmounted() {
    let machine = Machine::new();
    fs::create_dir(machine.path("disk")).unwrap();
    let plan_for = |cwd: PathBuf, check: &dyn Fn(&Plan)| {
        let path = machine.write(CLAUDE, &[with(user(0, "go"), "cwd", cwd.to_str())]);
        let wanted = Wanted { folders: vec![machine.path("parked")], ..Wanted::default() };
        check(&pruning(&machine.scan(), ORPHANED, &wanted));
        fs::remove_file(path).unwrap();
    };
    plan_for(machine.path("deleted/src"), &|plan| assert_eq!(plan.jobs.len(), 1));
    plan_for(machine.path("disk"), &|plan| assert!(plan.jobs.is_empty() && plan.spared.is_empty()));
    plan_for(machine.path("parked/src"), &|plan| assert_spared(plan, "parked"));
    plan_for(machine.path("disk/shop"), &|plan| assert_spared(plan, "not mounted"));
    plan_for("/Volumes/no-such-disk/shop".into(), &|plan| assert_spared(plan, "not mounted"));
}

#[test]
fn a_folder_that_is_not_known_is_not_gone() {
    let machine = Machine::new();
    machine.append(CODEX, "a damaged header\n");
    machine.write(CODEX, &[message(0, "user", "go")]);
    let (history, nobody) = (machine.scan(), Wanted::default());
    assert_spared(&pruning(&history, ORPHANED, &nobody), "not known");
    assert_eq!(pruning(&history, Pruning { orphaned: true, ..OLD }, &nobody).jobs.len(), 1);
}

#[test]
fn a_conversation_that_someone_has_is_spared() {
    let machine = Machine::new();
    let path = machine.write(CLAUDE, &[user(0, "go")]);
    let (history, nobody) = (machine.scan(), Wanted::default());
    let among: Vec<_> = history.listed().collect();
    assert_spared(&OLD.plan(&history, &among, &nobody, SystemTime::now().into()), "few minutes");
    let wanted = Wanted { ids: ["c1".to_owned()].into(), ..Wanted::default() };
    assert_spared(&pruning(&history, OLD, &wanted), "resumes it");

    let mut agent = Command::new("cat");
    let agent = agent.stdin(Stdio::piped()).stdout(File::open(&path).unwrap());
    let mut agent = agent.spawn().unwrap();
    assert_spared(&pruning(&history, OLD, &nobody), "has it open");
    agent.wait().unwrap();
    let _own_reader = File::open(&path).unwrap();
    assert_eq!(pruning(&history, OLD, &nobody).jobs.len(), 1);
    let process = json!({"pid": std::process::id(), "sessionId": "c1"});
    machine.write(".claude/sessions/1.json", &[process]);
    assert_spared(&pruning(&history, OLD, &nobody), "has it open");
}

#[test]
fn a_locked_thread_and_the_base_of_a_fork_are_spared() {
    let machine = Machine::new();
    machine.write(CODEX, &[meta(0, "t1"), message(0, "user", &"x".repeat(2000))]);
    let lock = File::open(machine.append(".codex/thread-writer-locks/t1.lock", "")).unwrap();
    lock.lock().unwrap();
    assert_spared(&compaction(&machine.scan()), "has it open");
    lock.unlock().unwrap();
    let fork = with(meta(9, "t2"), "payload/history_base/thread_id", "t1");
    machine.write(".codex/sessions/2026/03/02/rollout-t2.jsonl", &[fork]);
    assert_spared(&compaction(&machine.scan()), "exact length");
    assert_spared(&pruning(&machine.scan(), OLD, &Wanted::default()), "begins with");
}

#[test]
fn nothing_is_touched_through_a_link_or_after_a_late_write() {
    let machine = Machine::new();
    let records = [user(0, "x".repeat(2000))];
    let outside = machine.write("outside/c1.jsonl", &records);
    fs::create_dir_all(machine.path(".claude/projects")).unwrap();
    symlink(outside.parent().unwrap(), machine.path(".claude/projects/-linked")).unwrap();
    assert_spared(&compaction(&machine.scan()), "link");
    assert_spared(&pruning(&machine.scan(), OLD, &Wanted::default()), "link");

    let machine = Machine::new();
    let path = machine.write(CLAUDE, &records);
    let history = machine.scan();
    let (deleting, cutting) = (pruning(&history, OLD, &Wanted::default()), compaction(&history));
    machine.write(CLAUDE, &records);
    assert!(Pruning::carry_out(&deleting.jobs[0]).is_err());
    assert!(COMPACT.carry_out(&cutting.jobs[0]).is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), lines(&records).repeat(2));
    assert_eq!(path.parent().unwrap().read_dir().unwrap().count(), 1);
}

#[test]
fn compacting_cuts_bulk_and_keeps_what_the_api_checks() {
    let (machine, long) = (Machine::new(), "é".repeat(3000));
    let image = json!({"type": "image", "source": {"type": "base64", "data": long}});
    let records = [
        with(user(0, long.as_str()), "isCompactSummary", true),
        assistant(1, "m1", 5, json!({"type": "thinking", "thinking": long, "signature": "s"})),
        with(result(2, "Bash", json!([text(&long), image])), "toolUseResult/stdout", long.as_str()),
    ];
    let path = machine.write(CLAUDE, &records);
    machine.append(CLAUDE, format!("damaged {long}\n"));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    let (original, before) = (fs::read(&path).unwrap(), path.metadata().unwrap());
    let usage = machine.usage().total;

    let cut = format!("{}\n[5744 bytes cut by muster compact]", "é".repeat(128));
    let blocks = json!([text(&cut), text("[image cut by muster compact]")]);
    let shrunk = with(result(2, "Bash", blocks), "toolUseResult/stdout", cut);
    let expected =
        [records[0].clone(), records[1].clone(), shrunk, format!("damaged {long}").into()];
    assert_eq!(compact(&machine, CLAUDE), expected);
    let facts = |it: fs::Metadata| (it.permissions(), it.modified().unwrap());
    assert_eq!((facts(path.metadata().unwrap()), machine.usage().total), (facts(before), usage));
    assert!(compaction(&machine.scan()).jobs.is_empty());

    machine.write(CLAUDE, &[result(3, "Bash", long)]);
    compact(&machine, CLAUDE);
    assert_eq!(fs::read(machine.path(&format!("{CLAUDE}.bak"))).unwrap(), original);
    assert!(machine.path(&format!("{CLAUDE}.bak.2")).exists());
}

#[test]
fn cut_arguments_are_still_json() {
    let machine = Machine::new();
    let arguments = json!({"cmd": "\"".repeat(3000), "yield_time_ms": 5}).to_string();
    let call =
        rollout(1, "response_item", json!({"type": "function_call", "arguments": arguments}));
    machine.write(CODEX, &[meta(0, "t1"), message(0, "user", "go"), call]);
    let cut = compact(&machine, CODEX)[2]["payload"]["arguments"].take();
    let cut: Value = serde_json::from_str(cut.as_str().unwrap()).unwrap();
    assert!(cut["yield_time_ms"] == 5 && cut["cmd"].as_str().unwrap().len() < 300, "{cut}");
}
