use super::*;
use crate::Home;

fn load(yaml: &str) -> Result<Config, Problem> {
    let dir = tempfile::tempdir().unwrap();
    let home = Home::under(dir.path().to_owned(), Some("/home/me".into()));
    std::fs::write(home.config_file(), yaml).unwrap();
    Config::load(&home).map(|loaded| loaded.config)
}

const PROFILES: &str = "
setup: {default_profile: personal}
profiles:
  personal: {agent: claude-code}
  work: {roots: [/a/work/]}
  client: {roots: [/a/work/client], config_dir: ~/client}
  cx: {agent: codex, roots: [/a/work, /a/lab]}
  sentinel: {agent: null}
";

#[test]
fn the_name_goes_first_then_the_longest_root_then_the_default() {
    let config = load(PROFILES).unwrap();
    for (profile, agent, folder, expected) in [
        (Some("cx"), None, "/a/work/client", "codex cx Name"),
        (None, None, "/a/work/client/api", "claude client Root"),
        (None, None, "/a/work", "claude work Root"),
        (None, Some("codex"), "/a/work/client", "codex cx Root"),
        (None, None, "/a/lab/x", "codex cx Root"),
        (None, None, "/a/workshop", "claude personal Default"),
        (None, Some("claude"), "/a/lab", "claude personal Default"),
        (None, Some("codex"), "/elsewhere", "codex - Default"),
        (Some("sentinel"), None, "/", "null sentinel Name"),
    ] {
        let it = config.resolve(Wanted { profile, agent }, Path::new(folder)).unwrap();
        let name = it.profile.map_or("-", |profile| &profile.name);
        assert_eq!(format!("{} {name} {:?}", it.agent, it.chosen_by), expected, "in {folder}");
    }
    let clash = Wanted { profile: Some("cx"), agent: Some("claude") };
    let problem = config.resolve(clash, Path::new("/")).unwrap_err();
    assert_eq!(problem.message, "Profile cx runs codex, not claude");
    assert_eq!(config.profiles["cx"].config_dir, Path::new("/home/me/.codex-cx"));
    assert_eq!(config.profiles["client"].config_dir, Path::new("/home/me/client"));
}

#[test]
fn a_mistake_in_a_profile_is_refused_with_its_line() {
    for (yaml, expected) in [
        ("profiles:\n  a:\n    agent: codx", ":3: profiles.a.agent: no agent is called `codx`"),
        ("profiles:\n  a: {roots: [code]}", "`code` is not a full path"),
        ("profiles:\n  ../a: {}", "not a name for a profile"),
        ("profiles:\n  a: {config_dir: /x}\n  b: {config_dir: /x/}", "`a` has this folder too"),
        ("setup: {default_profile: a}", ":1: setup.default_profile: no profile has this name"),
    ] {
        let message = load(yaml).unwrap_err().message;
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_link_to_another_profiles_folder_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let (folder, link) = (dir.path(), dir.path().join("link"));
    std::os::unix::fs::symlink(folder, &link).unwrap();
    let profiles = serde_json::json!({"a": {"config_dir": folder}, "b": {"config_dir": link}});
    let message = load(&format!("profiles: {profiles}")).unwrap_err().message;
    assert!(message.contains("`a` has this folder too"), "{message}");
}

#[test]
fn adding_and_removing_a_profile_leaves_the_rest_as_written() {
    let work = [("work".to_owned(), serde_json::json!({"agent": "null", "roots": ["/a b", "/c"]}))];
    for before in [
        "# Mine\nsetup:\n  agents: [claude]\nprofiles:\n  # The old one\n  old:\n    roots: [/x]\n",
        "setup: {agents: [claude]}\r\nprofiles: {old: {roots: [/x, /y]}}\r\n",
    ] {
        let dir = tempfile::tempdir().unwrap();
        let home = Home::under(dir.path().to_owned(), Some("/home/me".into()));
        std::fs::write(home.config_file(), before).unwrap();
        Config::add_profiles(&home, &work, Some("work")).unwrap();
        let config = Config::load(&home).unwrap().config;
        assert_eq!(config.profiles["work"].roots, [Path::new("/a b"), Path::new("/c")]);
        assert_eq!(config.setup.default_profile.as_deref(), Some("work"));
        assert!(Config::add_profiles(&home, &work, None).is_err());
        Config::remove_profile(&home, "work").unwrap();
        assert_eq!(std::fs::read_to_string(home.config_file()).unwrap(), before);
    }
}

#[test]
fn a_mistake_in_what_is_deployed_is_refused() {
    for (yaml, expected) in [
        ("hooks: {comand-guard: {allow: [x]}}", "needs `events` and a `command`"),
        ("hooks: {command-guard: {allow: ['(']}}", "deploy.hooks.command-guard.allow"),
        ("hooks: {command-guard: {command: x}}", "takes only"),
        ("hooks: {a: {events: stop, command: x}}", "expected one of session_start"),
        ("hooks: {a: {events: session_end, command: x, verdicts: deny}}", "at pre_tool_use"),
        ("hooks: {report-state: {agents: [clod]}}", "no agent is called `clod`"),
        ("mcp_servers: {a: {command: x, url: y}}", "either a `command` or a `url`"),
    ] {
        let message = load(&format!("deploy:\n  {yaml}")).unwrap_err().message;
        assert!(message.contains(expected), "{message}");
    }
}
