//! Cleaning an environment, finding programs in it, and asking a login shell for one.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use muster_events::ProblemKind;
use tempfile::TempDir;

use super::*;

#[test]
fn identity_goes_and_credentials_stay() {
    let gone = "MUSTER_SESSION CLAUDECODE CODEX_SANDBOX_NETWORK_DISABLED ZELLIJ TMUX GIT_DIR LINES";
    let kept = "CLAUDE_CODE_OAUTH_TOKEN CODEX_HOME GIT_SSH MUSTER_HOME OPENCODE_CONFIG TMUX_TMPDIR";
    let all: Environment = gone.split(' ').chain(kept.split(' ')).map(|name| (name, "x")).collect();
    assert_eq!(all.without_identity(), kept.split(' ').map(|name| (name, "x")).collect());
}

#[test]
fn values_are_serialized_but_never_debugged() {
    let environment = Environment::from_iter([("TOKEN", "secret")]);
    assert_eq!(format!("{environment:?}"), r#"{"TOKEN"}"#);
    assert_eq!(serde_json::to_string(&environment).unwrap(), r#"{"TOKEN":"secret"}"#);
}

#[test]
fn which_uses_its_own_path_and_skips_what_cannot_run() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    fs::create_dir_all(dir.join("folder/tool")).unwrap();
    for (folder, mode) in [("plain", 0o644), ("bin", 0o755)] {
        fs::create_dir(dir.join(folder)).unwrap();
        fs::write(dir.join(folder).join("tool"), "").unwrap();
        fs::set_permissions(dir.join(folder).join("tool"), Permissions::from_mode(mode)).unwrap();
    }
    let variables =
        [("PATH", "folder:plain:~/bin"), ("HOME", dir.to_str().unwrap()), ("SHELL", "/gone")];
    let environment = Environment::from_iter(variables);
    for program in ["tool", "./bin/tool", "~/bin/tool"] {
        assert_eq!(environment.which(program, dir), Some(dir.join("bin/tool")), "{program}");
    }
    for program in ["sh", "", "plain/tool", "~"] {
        assert_eq!(environment.which(program, dir), None, "{program}");
    }
    assert_eq!(environment.shell(), "/bin/sh");
}

fn with_profile(profile: &str) -> (TempDir, Environment) {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join(".profile"), profile).unwrap();
    let base = [("HOME", dir.path().to_str().unwrap()), ("PATH", "/usr/bin:/bin"), ("KEY", "old")];
    let base = base.into_iter().collect();
    (dir, base)
}

#[test]
fn a_login_survives_noise_questions_and_daemons() {
    let (_dir, base) = with_profile(
        "printf 'NOISE=1\\000\\377'; read answer\n\
         (while [ -d \"$HOME\" ]; do sleep 0.1; done) &\n\
         export KEY=\"$KEY\nmuster-end\nA=new\"",
    );
    let login = Environment::login(&base).unwrap();
    assert_eq!(login.get("KEY"), Some("old\nmuster-end\nA=new"));
    assert_eq!([login.get("NOISE"), login.get("A"), login.get("PWD")], [None; 3]);
}

#[test]
fn a_login_does_without_an_interactive_shell_that_leaves() {
    let (_dir, base) = with_profile("export KEY=new; case $- in *i*) exec true;; esac");
    assert_eq!(Environment::login(&base).unwrap().get("KEY"), Some("new"));
}

#[test]
fn a_login_that_exits_or_hangs_is_a_problem() {
    let (_dir, base) = with_profile("exit 1");
    assert!(Environment::login(&base).unwrap_err().causes[0].contains("exited"));
    let (_dir, base) = with_profile("while :; do sleep 0.1; done");
    let problem = crate::login::read(&base, Duration::from_millis(200)).unwrap_err();
    assert_eq!(problem.kind, ProblemKind::TimedOut);
}

#[test]
fn a_value_lent_to_a_session_is_not_passed_on() {
    let mut env = Environment::from_iter([("HAD", "its own")]);
    ["HAD", "LACKED", "CHANGED"].iter().for_each(|name| env.set_for_this_session(name, "lent"));
    env.set("CHANGED", "since");
    assert_eq!(
        env.without_identity(),
        Environment::from_iter([("HAD", "its own"), ("CHANGED", "since")])
    );
}
