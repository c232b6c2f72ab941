//! `muster usage` beside ccusage on 500 MB of invented transcripts. Needs npm, to install ccusage.
//!
//! The files stay in the page cache. ccusage's native program is run directly, so that starting
//! node does not count against it.

use std::fs::{self, File};
use std::io::{BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use muster_events::Timestamp;
use serde_json::{Value, json};

use crate::rounds::{median, samples};
use crate::sandbox::{Sandbox, output_of};
use crate::table::{MEGABYTE, Row, Unit};
use crate::{Result, processes};

const CCUSAGE: &str = "ccusage@20.0.24";
const FILES: u64 = 500;
const FILE_BYTES: u64 = 1_000_000;
const ROUNDS: usize = 7;
const SOURCE: &str = include_str!("usage.rs");
const USAGE: &str = "muster usage --json";
/// muster's names for tokens, and ccusage's.
const TOKENS: [(&str, &str); 4] = [
    ("input", "inputTokens"),
    ("output", "outputTokens"),
    ("cache_read", "cacheReadTokens"),
    ("cache_write", "cacheCreationTokens"),
];

#[derive(Clone, Copy)]
enum Side {
    Cold,
    Warm,
    Ccusage,
}

struct Run {
    seconds: f64,
    peak_memory: f64,
    report: Value,
}

pub fn rows() -> Result<Vec<Row>> {
    let sandbox = Sandbox::new()?;
    fs::copy(install()?, sandbox.program("ccusage"))?;
    let paths = (0..FILES).map(|number| transcript(&sandbox.home, number));
    let paths = paths.collect::<Result<Vec<_>>>()?;
    rustix::fs::sync();
    let [cold, warm, theirs] = samples(ROUNDS, [Side::Cold, Side::Warm, Side::Ccusage], |side| {
        match side {
            Side::Cold if sandbox.state().exists() => fs::remove_dir_all(sandbox.state())?,
            Side::Cold | Side::Warm => {}
            Side::Ccusage => return run(&sandbox, "ccusage daily --json --offline"),
        }
        run(&sandbox, USAGE)
    })?;
    for (our_name, their_name) in TOKENS {
        let (ours, theirs) =
            (&warm[0].report["total"][our_name], &theirs[0].report["totals"][their_name]);
        if !ours.is_u64() || ours != theirs {
            return Err(format!("{ours} {our_name} tokens here, but {theirs} in ccusage").into());
        }
    }
    let line = format!("{}\n", json!({"type": "user", "message": {"content": "One more thing"}}));
    File::options().append(true).open(&paths[1])?.write_all(line.as_bytes())?;
    let read = run(&sandbox, USAGE)?.report["bytes_read"].as_f64().ok_or("no bytes_read")?;

    let peak = cold.iter().chain(&warm).map(|run| run.peak_memory).fold(0.0, f64::max);
    let [cold, warm, theirs] =
        [cold, warm, theirs].map(|runs| median(runs.iter().map(|run| run.seconds)));
    let (ccusage, line) = (("`ccusage daily`", theirs), ("that line", line.len() as f64));
    Ok(vec![
        Row::new("`usage` on 500 MB, with no cache", Unit::Seconds, cold, ccusage).at_most(1.0),
        Row::new("The same with its cache", Unit::Seconds, warm, ccusage).at_most(0.2),
        Row::new("Its peak memory", Unit::Bytes, peak, ("allowed", 100.0 * MEGABYTE)).at_most(1.0),
        Row::new("What it parses after one more line", Unit::Bytes, read, line).at_most(1.0),
    ])
}

fn install() -> Result<PathBuf> {
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join(CCUSAGE);
    let mut npm = Command::new("npm");
    npm.args(["install", "--silent", "--no-audit", "--ignore-scripts", CCUSAGE, "--prefix"]);
    output_of(npm.arg(&prefix))?;
    let native = prefix.join("node_modules/@ccusage").read_dir()?.next();
    let program =
        native.ok_or("ccusage has no program for this system")??.path().join("bin/ccusage");
    fs::set_permissions(&program, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(program)
}

/// Memory is sampled, since the peak that `wait4` tells would include this process's own.
fn run(sandbox: &Sandbox, line: &str) -> Result<Run> {
    let (mut command, printed) = (sandbox.command(line), sandbox.home.join("report"));
    command.stdout(File::create(&printed)?).stderr(Stdio::null());
    let start = Instant::now();
    let mut child = command.spawn()?;
    let pid = child.id();
    let sampler = std::thread::spawn(move || {
        let mut peak = 0.0;
        while let Ok(latest) = processes::peak_memory(pid) {
            peak = latest;
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        peak
    });
    let (status, seconds) = (child.wait()?, start.elapsed().as_secs_f64());
    if !status.success() {
        return Err(format!("{line}: {status}").into());
    }
    let peak_memory = sampler.join().map_err(|_| "the sampler panicked")?;
    Ok(Run { seconds, peak_memory, report: serde_json::from_slice(&fs::read(printed)?)? })
}

/// One in five is Codex's. Tools print source code, mostly a little and sometimes a lot.
fn transcript(home: &Path, number: u64) -> Result<PathBuf> {
    let id = format!("00000000-0000-4000-8000-{number:012}");
    let is_codex = number.is_multiple_of(5);
    let path = home.join(match is_codex {
        true => format!(".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{id}.jsonl"),
        false => format!(".claude/projects/-code-{}/{id}.jsonl", number % 20),
    });
    fs::create_dir_all(path.parent().unwrap_or(home))?;
    let mut file = BufWriter::new(File::create(&path)?);
    let mut rng = fastrand::Rng::with_seed(number);
    for step in 1.. {
        let at = Timestamp(1_767_225_600_000 + (number * 14_400_000 + step * 9000) as i64);
        let start = rng.usize(..SOURCE.len() / 2);
        let piece = &SOURCE[start..start + rng.usize(..SOURCE.len() / 3)];
        let output = piece.repeat(if rng.u8(..20) == 0 { 20 } else { 1 });
        let make = if is_codex { codex } else { claude };
        for mut record in make(&id, step, &output) {
            record["timestamp"] = json!(at);
            writeln!(file, "{record}")?;
        }
        if file.stream_position()? >= FILE_BYTES {
            break;
        }
    }
    Ok(path)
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
