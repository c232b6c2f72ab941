//! Deploys over files that people and other tools have written.

use std::fs;
use std::path::PathBuf;

use muster_home::{Config, Environment, Home};

use super::*;

struct World {
    folder: tempfile::TempDir,
    home: Home,
}

impl World {
    fn new(agent: &str, content: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let world = Self { home: Home::at(folder.path()), folder };
        world.write("../doc.md", "Be brief.\n");
        world.write("../skills/review/SKILL.md", "Review.");
        world.configure(agent, content);
        world
    }

    fn configure(&self, agent: &str, content: &str) {
        let folder = self.path("").display().to_string();
        let profile = format!("{{agent: {agent}, config_dir: {folder:?}, deploy: {{{content}}}}}");
        self.write("../config.yaml", &format!("profiles: {{p: {profile}}}"));
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("agent").join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path("")).unwrap();
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn plan(&self, is_removal: bool, force: bool) -> Result<Plan, Problem> {
        let config = Config::load(&self.home).unwrap().config;
        let profile = &config.profiles["p"];
        let wiring = if is_removal { Wiring::default() } else { Wiring::of(&config, profile) };
        Plan::new(
            profile,
            &wiring,
            Options { home: &self.home, env: &Environment::default(), force },
        )
    }

    fn deploy(&self) {
        self.plan(false, false).unwrap().apply().unwrap();
        assert_eq!(self.plan(false, false).unwrap().changes, []);
    }

    fn remove(&self) {
        self.plan(true, false).unwrap().apply().unwrap();
    }

    fn refusal(&self) -> String {
        self.plan(false, false).unwrap_err().to_string()
    }
}

const ALL: &str = "system_doc: doc.md, skills: skills, mcp_servers: \
    {a: {command: 'say \"x\"', args: [-v], env: {K: v}}, b: {url: 'http://127.0.0.1:1/', headers: {H: v}}}";

#[test]
fn removal_gives_back_every_byte() {
    let json = "{\n  // Mine\n  \"theme\": 1.50,\n  \"mcpServers\": {\n    \"own\": {\"command\": \"x\"}\n  }\n}\n";
    let toml =
        "# Mine\nmodel = 'x' # why\n\n[mcp_servers.own]\ncommand = 'x'\n\n[projects.'/a']\nk = 1\n";
    for (agent, files) in [
        (
            "claude",
            [("CLAUDE.md", "No final newline"), (".claude.json", json), ("settings.json", json)],
        ),
        ("codex", [("AGENTS.md", "Mine\n"), ("config.toml", toml), ("hooks.json", json)]),
        (
            "copilot",
            [("copilot-instructions.md", ""), ("mcp-config.json", json), ("hooks/x.json", "{}")],
        ),
        ("opencode", [("AGENTS.md", "Mine\n"), ("opencode.json", json), ("plugins/x.js", "")]),
    ] {
        for dress in [str::to_owned, |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"))]
        {
            let world = World::new(agent, ALL);
            files.iter().for_each(|(name, text)| world.write(name, &dress(text)));
            world.deploy();
            assert!(world.read(files[0].0).contains("Be brief."));
            assert!(world.read(files[1].0).contains("http://127.0.0.1:1/"));
            assert_eq!(world.read("skills/review/SKILL.md"), "Review.");
            world.remove();
            files
                .iter()
                .for_each(|(name, text)| assert_eq!(world.read(name), dress(text), "{agent}"));
            assert!(!world.path("skills/review").exists());
        }
    }
}

#[test]
fn files_that_muster_made_go_unless_someone_has_added_to_them() {
    let world = World::new("codex", ALL);
    world.deploy();
    world.write("config.toml", &format!("# Mine\n{}", world.read("config.toml")));
    world.remove();
    assert_eq!(world.read("config.toml").trim(), "# Mine");
    for name in ["AGENTS.md", "hooks.json", "muster-deployed.json"] {
        assert!(!world.path(name).exists(), "{name}");
    }
}

#[test]
fn what_does_not_parse_or_is_not_ours_is_refused() {
    for (agent, name, text, expected) in [
        ("claude", "settings.json", "{\"a\": 1 \"b\": 2}", "does not parse"),
        ("claude", "settings.json", "{\"hooks\": {\"Stop\": 1}}", "`hooks.Stop` is not a list"),
        ("claude", ".claude.json", "[]", "not an object"),
        ("codex", "config.toml", "a = 1\nsecret = ", "on line 2"),
        ("codex", "config.toml", "[mcp_servers.a]\ncommand = 'x'", "is not muster's"),
        ("codex", "skills/review/SKILL.md", "", "is not a link"),
        ("copilot", "hooks/muster.json", "{}", "is not muster's"),
    ] {
        let world = World::new(agent, ALL);
        world.write(name, text);
        assert!(world.refusal().contains(expected), "{}", world.refusal());
    }
}

#[test]
fn an_edit_by_hand_is_replaced_only_by_force() {
    for (name, old) in [("CLAUDE.md", "Be brief."), (".claude.json", "-v")] {
        let world = World::new("claude", ALL);
        world.deploy();
        world.write(name, &world.read(name).replace(old, "edited"));
        assert!(world.refusal().contains("has changed since muster wrote it"));
        assert!(world.plan(true, false).is_err());
        world.plan(false, true).unwrap().apply().unwrap();
        assert!(world.read(name).contains(old));
    }
}

#[test]
fn force_replaces_a_link_that_reaches_the_same_skill_by_another_way() {
    let world = World::new("claude", "");
    let skills = world.path("../skills").canonicalize().unwrap();
    world.configure("claude", &format!("skills: [{skills:?}]"));
    fs::create_dir(world.path("skills")).unwrap();
    std::os::unix::fs::symlink("../../skills/review", world.path("skills/review")).unwrap();
    assert!(world.refusal().contains("is not muster's"));
    world.plan(false, true).unwrap().apply().unwrap();
    assert_eq!(world.plan(false, false).unwrap().changes, []);
}

#[test]
fn a_file_that_changes_after_planning_stops_every_write() {
    let world = World::new("claude", ALL);
    let plan = world.plan(false, false).unwrap();
    world.write("settings.json", "{}");
    assert!(plan.apply().unwrap_err().message.contains("changed while muster was planning"));
    assert_eq!(fs::read_dir(world.path("")).unwrap().count(), 1);
}

#[test]
fn a_deploy_that_was_cut_short_can_be_finished() {
    let world = World::new("codex", ALL);
    world.deploy();
    world.write("../doc.md", "Be bold.");
    world.configure("codex", &ALL.replace("-v", "-w"));
    let plan = world.plan(false, false).unwrap();
    world.write("muster-deployed.json", &plan.interim.text());
    plan.changes[0].make().unwrap();
    world.write("../doc.md", "Be kind.");
    world.deploy();
    assert!(world.read("config.toml").contains("-w") && world.read("AGENTS.md").contains("kind"));
}

#[test]
fn a_linked_file_stays_linked_and_an_equal_entry_stays_the_users() {
    let world = World::new("claude", "mcp_servers: {a: {command: x}}");
    let own = r#"{"mcpServers": {"a": {"command": "x", "type": "stdio"}}}"#;
    world.write(".claude.json", own);
    world.write("../dotfiles.json", "{}");
    std::os::unix::fs::symlink("../dotfiles.json", world.path("settings.json")).unwrap();
    world.deploy();
    assert!(world.read("../dotfiles.json").contains("PreToolUse"));
    world.remove();
    assert!(world.path("settings.json").is_symlink());
    assert_eq!(world.read(".claude.json"), own);
}
