//! The command guard: denies the commands with which agents most often destroy work.
//!
//! It reads a line as written, so it catches accidents. A script or a variable gets past it.

use muster_events::limits::{COMMAND_NESTING_MAX, EVIDENCE_CHARS_MAX};
use muster_events::one_line;
use muster_home::vocabulary::Verdict;
use regex_lite::Regex;

use super::shell::{self, Simple};
use crate::runner::{Judgement, Objection, whole_match};

const KEYWORDS: [&str; 9] = ["if", "then", "elif", "else", "while", "until", "do", "!", "{"];
/// These run a command that is somewhere among their arguments.
const WRAPPERS: [&str; 15] = [
    "sudo", "doas", "env", "xargs", "nohup", "time", "timeout", "command", "exec", "nice",
    "ionice", "setsid", "stdbuf", "busybox", "find",
];
const SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "ksh"];
const DATABASES: [&str; 5] = ["psql", "mysql", "mariadb", "sqlite3", "duckdb"];
const TOO_DEEP: &str = "the command is nested too deeply to read; split it into simpler ones";

/// A pattern in `allow` has to match the whole of one simple command, and exempts no other.
pub fn judge(line: &str, allow: &[String]) -> Judgement {
    let allow: Vec<_> = allow.iter().map(|it| whole_match(it)).collect::<Result<_, _>>()?;
    let mut lines = vec![(line.to_owned(), 0)];
    while let Some((line, depth)) = lines.pop() {
        let commands =
            shell::split(&line).filter(|_| depth <= COMMAND_NESTING_MAX).ok_or(TOO_DEEP)?;
        for Simple { words, input } in commands {
            let is_prefix =
                |word: &&String| KEYWORDS.contains(&word.as_str()) || word.contains('=');
            let words: Vec<_> = words.iter().skip_while(is_prefix).map(String::as_str).collect();
            let whole = words.join(" ");
            if allow.iter().any(|pattern| pattern.is_match(&whole)) {
                continue;
            }
            let is_wrapped = words.first().is_some_and(|first| WRAPPERS.contains(&name(first)));
            let starts = if is_wrapped { WRAPPER_WORDS_MAX } else { 1 };
            for (at, program) in words.iter().enumerate().take(starts) {
                let (program, args) = (name(program), &words[at + 1..]);
                if let Some(harm) = harm(program, args, &input) {
                    let reason = format!("`{}` {harm}", one_line(&whole, EVIDENCE_CHARS_MAX));
                    return Ok(Some(Objection { verdict: Verdict::Deny, reason }));
                }
                if let Some(inner) = inner_line(program, args, &input) {
                    lines.push((inner, depth + 1));
                    break;
                }
            }
        }
    }
    Ok(None)
}

/// A wrapper's command starts within this many words.
const WRAPPER_WORDS_MAX: usize = 64;

fn name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

fn inner_line(program: &str, args: &[&str], input: &str) -> Option<String> {
    if program == "eval" {
        return Some(args.join(" "));
    }
    let given = args.iter().position(|arg| has(&[arg], "c", &[]));
    let script = given.and_then(|at| args[at..].iter().find(|arg| !arg.starts_with('-')));
    SHELLS.contains(&program).then(|| script.map_or(input, |script| script).to_owned())
}

fn harm(program: &str, args: &[&str], input: &str) -> Option<&'static str> {
    let is_dropping = || {
        let sql = Regex::new(r"(?i)\b(drop\s+(table|database|schema)|truncate\s+\w)");
        sql.is_ok_and(|sql| sql.is_match(&args.join(" ")) || sql.is_match(input))
    };
    let is_device = |arg: &&str| {
        let device = arg.strip_prefix("of=/dev/");
        device.is_some_and(|it| {
            !["null", "stdout", "stderr"].contains(&it) && !it.starts_with("shm/")
        })
    };
    match program {
        "git" => git_harm(args),
        "rm" if has(args, "rR", &["--recursive"]) => {
            Some("deletes a whole tree. Remove the files by name, or ask the user to run it.")
        }
        "find" if args.contains(&"-delete") => {
            Some("deletes whatever it finds. List the files, and remove them by name.")
        }
        "terraform" | "tofu"
            if args.iter().any(|arg| arg.trim_start_matches('-') == "destroy")
                && !args.contains(&"plan") =>
        {
            Some("destroys infrastructure. Ask the user to run it.")
        }
        _ if program == "dropdb" || DATABASES.contains(&program) && is_dropping() => {
            Some("deletes a database's data. Ask the user to run it.")
        }
        _ if program.starts_with("mkfs") || program == "dd" && args.iter().any(is_device) => {
            Some("overwrites a device. Ask the user to run it.")
        }
        _ => None,
    }
}

fn git_harm(mut args: &[&str]) -> Option<&'static str> {
    let (verb, args) = loop {
        match args {
            ["-C" | "-c" | "--git-dir" | "--work-tree" | "--namespace", _, rest @ ..] => {
                args = rest
            }
            [option, rest @ ..] if option.starts_with('-') => args = rest,
            [verb, rest @ ..] => break (*verb, rest),
            [] => return None,
        }
    };
    let is_forced = has(args, "f", &["--force"]);
    let is_everything = args.iter().any(|arg| [".", "./", ":/", "*"].contains(arg));
    let discards = match verb {
        _ if has(args, "h", &["--help"]) => false,
        "stash" if !matches!(args.first(), Some(&("list" | "show"))) => {
            return Some(
                "uses the one stash that all worktrees share, where another agent can take or drop the work. Commit it instead.",
            );
        }
        "push" => {
            let rewrites = is_forced
                || has(args, "d", &["--delete", "--mirror"])
                || args.iter().any(|arg| arg.starts_with(['+', ':']));
            return rewrites.then_some(
                "can erase others' commits on the remote. Use --force-with-lease, or ask the user.",
            );
        }
        "reset" => args.contains(&"--hard"),
        "clean" => is_forced && !has(args, "n", &["--dry-run"]),
        "checkout" => is_forced || is_everything,
        "switch" => is_forced || args.contains(&"--discard-changes"),
        "restore" => {
            is_everything && (!has(args, "S", &["--staged"]) || has(args, "W", &["--worktree"]))
        }
        "branch" => has(args, "D", &[]) || is_forced && has(args, "d", &["--delete"]),
        "worktree" => is_forced && args.first() == Some(&"remove"),
        _ => false,
    };
    discards.then_some(
        "discards work that may be saved nowhere else. Commit it first, or ask the user.",
    )
}

/// Whether one of these short or long options is given. A long one may be cut short.
fn has(args: &[&str], letters: &str, long: &[&str]) -> bool {
    args.iter().take_while(|arg| **arg != "--").any(|arg| match arg.strip_prefix('-') {
        Some(rest) if rest.starts_with('-') => long.iter().any(|long| long.starts_with(arg)),
        Some(rest) => {
            rest.chars().all(char::is_alphanumeric) && rest.contains(|it| letters.contains(it))
        }
        None => false,
    })
}

#[cfg(test)]
mod tests;
