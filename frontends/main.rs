//! The `muster` binary: wires the command line to the parts that it does not know.

use std::path::Path;
use std::process::ExitCode;

use muster_cli::Parts;
use muster_client::Client;
use muster_events::protocol::Startup;

fn main() -> ExitCode {
    let mut args = std::env::args_os().skip(1);
    // These run in a session's own processes, which should not pay for the command line's parser.
    match args.next().as_ref().and_then(|first| first.to_str()) {
        Some("holder") if args.len() == 1 => muster_terminal::holder::run(
            Path::new(&args.next().unwrap_or_default()),
            muster_metering::interpose,
        ),
        Some("scripted-agent") => muster_demo::agent::main(args.collect()),
        Some("fake-github") => muster_demo::github::main(),
        Some("demo-keeper") => muster_demo::keeper::main(args.collect()),
        _ => muster_cli::run(&Parts {
            daemon: |home, binary, announce| {
                let client = Client::new(home.clone(), binary.to_owned());
                muster_daemon::run(home, binary, |startup| {
                    // The home is this daemon's by now, and no session has been started.
                    if startup == Startup::Ready {
                        muster_mcp::host(client);
                    }
                    announce(startup);
                });
            },
            demo: |binary, progress| {
                let show = |client, label: &str| {
                    muster_tui::run(client, muster_tui::Options { label: Some(label.to_owned()) })
                };
                // SAFETY: The command line has started no thread by now.
                unsafe { muster_demo::visit(binary, progress, show) }
            },
            mcp: muster_mcp::serve_stdio,
            replay: muster_tui::replay,
            tui: |client| muster_tui::run(client, muster_tui::Options::default()),
            web: muster_web::serve,
            web_openapi: muster_web::openapi,
        }),
    }
}
