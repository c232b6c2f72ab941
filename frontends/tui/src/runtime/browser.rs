//! Hands a URL to the user's browser.

use std::path::Path;
use std::process::{Command, Stdio};

use muster_home::{Environment, detach};

/// Returns whether there is a browser to try. Over SSH there is often none.
pub fn open(url: &str) -> bool {
    let env = Environment::current();
    let has_desktop = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| env.get(name).is_some());
    let usual =
        if cfg!(target_os = "macos") { Some("open") } else { has_desktop.then_some("xdg-open") };
    let names = env.get("BROWSER").into_iter().flat_map(|list| list.split(':')).chain(usual);
    let Some(program) = names.into_iter().find_map(|name| env.which(name, Path::new("/"))) else {
        return false;
    };
    let mut command = Command::new(program);
    command.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let started = detach(&mut command).spawn();
    // A browser may run for days, and must not be left as a zombie.
    started.and_then(|mut child| std::thread::Builder::new().spawn(move || child.wait())).is_ok()
}
