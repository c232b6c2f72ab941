//! Keeps an agent's writes inside its worktree, with Landlock.
//!
//! This guards against accidents. It limits no reading, no network and no socket, and whatever the
//! agent can ask another process to do is beyond it.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use muster_events::Problem;
use muster_git::Git;
use muster_home::{Config, Environment, Home, files};

use crate::adapters::adapter;

const DEVICES: [&str; 6] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"];
const TEMPORARY: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

/// Refuses if the config asks for confinement and this system has none.
pub fn check(config: &Config) -> Result<(), Problem> {
    if config.agent.confine { landlock::probe().map_err(unavailable) } else { Ok(()) }
}

/// The command line that runs `argv` as the config wants it: confined, or as it is.
pub(crate) fn wrap(
    argv: Vec<String>,
    agent: &str,
    config: &Config,
    cwd: &Path,
    muster: &Path,
    env: &mut Environment,
    is_dry: bool,
) -> Result<Vec<String>, Problem> {
    if !config.agent.confine {
        return Ok(argv);
    }
    check(config)?;
    let made = |folder| if is_dry { folder } else { made(folder) };
    let git = Git::new(env.clone());
    let repository = git.discover(cwd)?;
    let user_home = env.get("HOME").map(PathBuf::from);

    let mut writable = vec![cwd.to_owned()];
    if let Some(found) = &repository {
        writable.extend(found.checkout.clone().into_iter().chain([git.common_dir(cwd)?]));
    }
    let own = adapter(agent).home(env).or(env.get("MUSTER_PROFILE_DIR").map(PathBuf::from));
    writable.extend(own.map(|folder| made(cwd.join(folder))));
    for name in adapter(agent).about().other_files {
        let path = in_home(name, env);
        writable.extend(if name.ends_with('/') { path.map(made) } else { path });
    }
    writable
        .extend(Home::of(env).iter().flat_map(|it| [it.reports_dir(), it.windows_dir()]).map(made));
    let guarded = user_home.iter().chain(repository.iter().map(|found| &found.root));
    writable.extend(temporary(
        &guarded.filter_map(|it| it.canonicalize().ok()).collect::<Vec<_>>(),
        env,
        made,
    ));
    writable.extend(DEVICES.map(PathBuf::from).into_iter().chain(config.agent.writable.clone()));
    writable.dedup();

    let paths = writable.iter().map(|path| format!("--write={}", path.display()));
    let start = [muster.display().to_string(), "confined".to_owned()];
    Ok(start.into_iter().chain(paths).chain(["--".to_owned()]).chain(argv).collect())
}

/// Becomes `argv`, able to write below these paths alone. Returns only if it cannot.
pub fn exec(writable: &[PathBuf], argv: &[String]) -> Problem {
    let Some((program, args)) = argv.split_first() else {
        return Problem::usage("There is no command to run");
    };
    match landlock::restrict(writable) {
        Ok(()) => Problem::new(format!("Cannot run {program}"))
            .because(Command::new(program).args(args).exec())
            .hint("Check that it is installed and executable."),
        Err(cause) => unavailable(cause),
    }
}

/// A temporary folder that holds the user's home or the main checkout would open those too, so the
/// agent gets a folder within it instead.
fn temporary(
    guarded: &[PathBuf],
    env: &mut Environment,
    made: impl Fn(PathBuf) -> PathBuf,
) -> Vec<PathBuf> {
    let is_safe = |folder: &PathBuf| {
        folder.canonicalize().is_ok_and(|real| !guarded.iter().any(|it| it.starts_with(&real)))
    };
    let mut own = PathBuf::from(env.get("TMPDIR").filter(|it| !it.is_empty()).unwrap_or("/tmp"));
    if !is_safe(&own) {
        own = made(own.join(format!("muster-confined-{}", rustix::process::getuid().as_raw())));
        env.set("TMPDIR", own.to_string_lossy());
    }
    [own].into_iter().chain(TEMPORARY.map(PathBuf::from).into_iter().filter(is_safe)).collect()
}

/// A path in the user's home, or where the XDG variables have moved it.
fn in_home(name: &str, env: &Environment) -> Option<PathBuf> {
    let bases = [
        (".cache/", "CACHE"),
        (".config/", "CONFIG"),
        (".local/share/", "DATA"),
        (".local/state/", "STATE"),
    ];
    let moved = bases.into_iter().find_map(|(usual, kind)| {
        let base = Path::new(env.get(&format!("XDG_{kind}_HOME"))?);
        base.is_absolute().then_some(base.join(name.strip_prefix(usual)?))
    });
    moved.or_else(|| Some(Path::new(env.get("HOME")?).join(name)))
}

/// Once confined, the agent could not create it. If this fails too, the agent will say so.
fn made(folder: PathBuf) -> PathBuf {
    if !folder.exists() {
        let _ = files::create_private_dir(&folder);
    }
    folder
}

fn unavailable(cause: String) -> Problem {
    Problem::new("Cannot confine the agent, so it is not started").because(cause).hint(
        "`agent.confine` needs Linux 6.2 or later with Landlock enabled. Set it to false to run unconfined.",
    )
}

#[cfg(target_os = "linux")]
mod landlock {
    use std::path::PathBuf;

    use landlock::{
        ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
        RulesetCreatedAttr, RulesetError, path_beneath_rules,
    };

    /// The first that can stop a file from being truncated.
    const NEEDED: ABI = ABI::V3;

    pub fn probe() -> Result<(), String> {
        ruleset().map(drop).map_err(|_| "this kernel has no Landlock, or too old a one".to_owned())
    }

    /// A path that does not exist is passed over.
    pub fn restrict(writable: &[PathBuf]) -> Result<(), String> {
        let rules = path_beneath_rules(writable, AccessFs::from_write(NEEDED));
        let restricted = ruleset().and_then(|ruleset| ruleset.add_rules(rules)?.restrict_self());
        restricted.map(drop).map_err(|error| error.to_string())
    }

    fn ruleset() -> Result<RulesetCreated, RulesetError> {
        let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        strict.handle_access(AccessFs::from_write(NEEDED))?.create()
    }
}

#[cfg(not(target_os = "linux"))]
mod landlock {
    pub fn probe() -> Result<(), String> {
        Err("only Linux has Landlock".to_owned())
    }

    pub fn restrict(_: &[std::path::PathBuf]) -> Result<(), String> {
        probe()
    }
}
