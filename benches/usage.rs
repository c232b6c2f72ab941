//! `muster usage` beside ccusage on 500 MB of invented transcripts. Needs npm, to install ccusage.
//!
//! The two run by turns on the same files, which stay in the page cache. ccusage's native program
//! is run directly, so that starting node does not count against it.

use std::fs::{self, File};
use std::io::{BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use muster_events::Timestamp;
use serde_json::{Value, json};

const CCUSAGE: &str = "ccusage@20.0.24";
const FILES: u64 = 500;
const FILE_BYTES: u64 = 1_000_000;
const ROUNDS: usize = 7;
const MEMORY_MB_MAX: f64 = 100.0;
const SOURCE: &str = include_str!("usage.rs");

struct Run {
    seconds: f64,
    megabytes: f64,
    report: Value,
}

fn main() -> ExitCode {
    let ccusage = install();
    let folder = tempfile::tempdir().expect("a temporary folder");
    let home = folder.path();
    let paths: Vec<_> = (0..FILES).map(|number| transcript(home, number)).collect();
    let muster = || run(Path::new(env!("CARGO_BIN_EXE_muster")), &["usage", "--json"], home);
    let (mut theirs, mut cold, mut warm) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        theirs.push(run(&ccusage, &["daily", "--json", "--offline"], home));
        let _ = fs::remove_dir_all(home.join("muster"));
        cold.push(muster());
        warm.push(muster());
    }
    let (ours, totals) = (&warm[0].report["total"], &theirs[0].report["totals"]);
    for (our_name, their_name) in [
        ("input", "inputTokens"),
        ("output", "outputTokens"),
        ("cache_read", "cacheReadTokens"),
        ("cache_write", "cacheCreationTokens"),
    ] {
        assert_eq!(ours[our_name], totals[their_name], "{our_name} tokens differ");
    }
    let line = format!("{}\n", json!({"type": "user", "message": {"content": "One more thing"}}));
    let appended = File::options()
        .append(true)
        .open(&paths[1])
        .and_then(|mut it| it.write_all(line.as_bytes()));
    appended.expect("a line is appended");
    let read = muster().report["bytes_read"].take();
    println!("{} turns, with equal totals", warm[0].report["turns"]);
    println!("cost: {} here, {} there", warm[0].report["cost_usd"], totals["totalCost"]);
    println!("after appending {} bytes, {read} were read", line.len());

    let (baseline, megabytes) = summary(&mut theirs);
    println!("{CCUSAGE}: {baseline:.3} s, {megabytes:.0} MB");
    let mut holds = read == line.len();
    for (name, runs, ratio_max) in [("cold", &mut cold, 1.0), ("warm", &mut warm, 0.2)] {
        let (seconds, megabytes) = summary(runs);
        let ratio = seconds / baseline;
        println!(
            "{name}: {seconds:.3} s, {ratio:.2} of that (at most {ratio_max}), {megabytes:.0} MB"
        );
        holds &= ratio <= ratio_max && megabytes < MEMORY_MB_MAX;
    }
    if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The median time and the highest peak of memory.
fn summary(runs: &mut [Run]) -> (f64, f64) {
    runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    (runs[runs.len() / 2].seconds, runs.iter().map(|run| run.megabytes).fold(0.0, f64::max))
}

fn install() -> PathBuf {
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join(CCUSAGE);
    let mut npm = Command::new("npm");
    npm.args(["install", "--silent", "--no-audit", "--ignore-scripts", CCUSAGE, "--prefix"])
        .arg(&prefix);
    assert!(npm.status().is_ok_and(|status| status.success()), "npm cannot install {CCUSAGE}");
    let native =
        prefix.join("node_modules/@ccusage").read_dir().ok().and_then(|mut it| it.next()?.ok());
    let program = native.expect("ccusage has a program for this system").path().join("bin/ccusage");
    let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    fs::set_permissions(&program, executable).expect("ccusage is installed");
    program
}

#[expect(clippy::zombie_processes, reason = "wait4 reaps it, and tells its memory")]
fn run(program: &Path, args: &[&str], home: &Path) -> Run {
    let mut command = Command::new(program);
    command.args(args).env_clear().env("HOME", home).env("MUSTER_HOME", home.join("muster"));
    let start = Instant::now();
    let mut child = command.current_dir(home).stdout(Stdio::piped()).spawn().expect("it starts");
    let printed = std::io::read_to_string(child.stdout.take().expect("a pipe")).expect("text");
    // SAFETY: `rusage` is plain numbers, and both pointers outlive the call.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
        libc::wait4(child.id() as i32, &raw mut status, 0, &raw mut usage);
        (status, usage)
    };
    let seconds = start.elapsed().as_secs_f64();
    assert_eq!(status, 0, "{} failed", program.display());
    let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    let report = serde_json::from_str(&printed).expect("JSON");
    Run { seconds, megabytes: usage.ru_maxrss as f64 * unit / 1e6, report }
}

/// One in five is Codex's. Tools print source code, mostly a little and sometimes a lot.
fn transcript(home: &Path, number: u64) -> PathBuf {
    let id = format!("00000000-0000-4000-8000-{number:012}");
    let is_codex = number.is_multiple_of(5);
    let path = home.join(match is_codex {
        true => format!(".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{id}.jsonl"),
        false => format!(".claude/projects/-code-{}/{id}.jsonl", number % 20),
    });
    let file = fs::create_dir_all(path.parent().unwrap_or(home)).and_then(|()| File::create(&path));
    let mut file = BufWriter::new(file.expect("a transcript is made"));
    let mut rng = fastrand::Rng::with_seed(number);
    for step in 1.. {
        let at = Timestamp(1_767_225_600_000 + (number * 14_400_000 + step * 9000) as i64);
        let start = rng.usize(..SOURCE.len() / 2);
        let piece = &SOURCE[start..start + rng.usize(..SOURCE.len() / 3)];
        let output = piece.repeat(if rng.u8(..20) == 0 { 20 } else { 1 });
        let make = if is_codex { codex } else { claude };
        for mut record in make(&id, step, &output) {
            record["timestamp"] = json!(at);
            writeln!(file, "{record}").expect("the disk has room");
        }
        if file.stream_position().is_ok_and(|length| length >= FILE_BYTES) {
            break;
        }
    }
    path
}

fn claude(id: &str, step: u64, output: &str) -> Vec<Value> {
    let line = |kind: &str, message: Value| {
        json!({"parentUuid": id, "isSidechain": false, "userType": "external", "cwd": "/code/shop",
            "sessionId": id, "version": "2.1.358", "gitBranch": "main", "type": kind,
            "message": message, "requestId": format!("req_{id}_{step}"), "uuid": id})
    };
    let answer = |tokens: u64, block: Value| {
        let usage = json!({"input_tokens": 4, "output_tokens": tokens, "cache_read_input_tokens": 300 * step,
            "cache_creation_input_tokens": 300, "service_tier": "standard"});
        let id = format!("msg_{id}_{step}");
        line(
            "assistant",
            json!({"id": id, "model": "claude-sonnet-4-5", "content": [block], "usage": usage}),
        )
    };
    let mut result = line("user", json!({"content": [{"type": "tool_result", "content": output}]}));
    result["toolUseResult"] = json!({"stdout": output, "stderr": ""});
    let mut records = vec![
        answer(3, json!({"type": "text", "text": "I will look at the next file."})),
        answer(120, json!({"type": "tool_use", "name": "Bash", "input": {"command": "cat a.rs"}})),
        result,
    ];
    records.extend((step % 10 == 1).then(|| line("user", json!({"content": "Carry on."}))));
    records
}

fn codex(id: &str, step: u64, output: &str) -> Vec<Value> {
    let line =
        |kind: &str, payload: Value| json!({"timestamp": null, "type": kind, "payload": payload});
    let usage = |count: u64| {
        json!({"input_tokens": 9000 * count, "cached_input_tokens": 8000 * count,
            "output_tokens": 120 * count, "reasoning_output_tokens": 0, "total_tokens": 9120 * count})
    };
    let info = json!({"total_token_usage": usage(step), "last_token_usage": usage(1)});
    let mut records = vec![
        line("session_meta", json!({"id": id, "cwd": "/code/shop"})),
        line("turn_context", json!({"model": "gpt-5.2", "turn_id": id})),
        line(
            "response_item",
            json!({"type": "function_call", "name": "exec_command", "arguments": "{}"}),
        ),
        line("response_item", json!({"type": "function_call_output", "output": output})),
        line("event_msg", json!({"type": "token_count", "info": info})),
    ];
    records.split_off(if step == 1 { 0 } else { 2 })
}
