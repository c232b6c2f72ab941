//! A scripted agent that stands in for Claude Code, Codex, or a program that reports nothing.
//!
//! It needs no model: a [directive](directive) in the prompt picks the reply. It keeps the quirks of
//! the real agents that make a careless delivery fail, and writes nothing while it is idle.
//!
//! | Variable | Effect |
//! |---|---|
//! | `SCRIPTED_LOG=FILE` | Appends a JSON line for each thing that it receives or does |
//! | `SCRIPTED_START=dialog` | Asks whether to trust the folder first |
//! | `SCRIPTED_START='until FILE'` | Keeps starting, and loses all input, until the file exists |
//! | `SCRIPTED_START='crash CODE'` | Exits at once |

mod chat;
mod claude;
mod codex;
mod directive;
mod input;
mod options;
mod persona;
mod screen;
mod silent;
mod terminal;
mod witness;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use serde_json::json;

use self::chat::Chat;
use self::options::{Options, Start};
use self::persona::Persona;
use self::terminal::Terminal;

/// `args` is `claude`, `codex` or `silent`, and then that agent's own arguments.
pub fn main(args: Vec<OsString>) -> ExitCode {
    let args: Vec<String> = args.iter().map(|arg| arg.to_string_lossy().into_owned()).collect();
    match run(&args) {
        Ok(code) => ExitCode::from(code),
        Err(error) => {
            // The usual cause is a terminal that has gone, where `eprintln!` would panic.
            let _ = io::Write::write_all(&mut io::stderr(), format!("Error: {error}\n").as_bytes());
            ExitCode::FAILURE
        }
    }
}

fn run(args: &[String]) -> io::Result<u8> {
    let (role, args) = args.split_first().map_or(("", args), |(role, args)| (role, args));
    let options = Options::parse(args);
    if options.has("--version") {
        println!("0.0.0 (scripted {role})");
        return Ok(0);
    }
    let persona: Box<dyn Persona> = match role {
        "claude" => Box::new(claude::Claude::open(&options)?),
        "codex" => Box::new(codex::Codex::open(&options)?),
        "silent" => Box::new(silent::Silent),
        _ => return Err(io::Error::other("the first argument must be claude, codex or silent")),
    };
    let cwd = std::env::current_dir()?;
    let details = json!({"role": role, "argv": args, "cwd": cwd.to_string_lossy()});
    witness::record(persona.as_ref(), "start", details)?;
    match Start::from_environment() {
        Start::Crash(code) => {
            println!("The scripted agent cannot start.");
            Ok(code)
        }
        start => Chat::new(persona, start, options.prompt).run(Terminal::open()?),
    }
}
