//! Loading configs as people write, paste and save them.

use std::fs;

use expect_test::expect;

use super::*;
use crate::testing::{home, shown};

/// An error or warning comes with paths relative to the home.
fn load(bytes: impl AsRef<[u8]>) -> Result<Loaded, String> {
    let (dir, home) = home();
    fs::write(home.config_file(), bytes).unwrap();
    let mut loaded = Config::load(&home).map_err(|problem| shown(&problem, dir.path()))?;
    for warning in &mut loaded.warnings {
        *warning = shown(&muster_events::Problem::new(&*warning), dir.path());
    }
    Ok(loaded)
}

#[track_caller]
fn clean(bytes: impl AsRef<[u8]>) -> Config {
    let loaded = load(bytes).unwrap();
    assert_eq!(loaded.warnings, [""; 0]);
    loaded.config
}

const SAMPLE: &str = "\
# Für später
setup:
  default_agent: local
agents:
  local:
    command: ~/bin/local
    args: [--port, 8080, 3.10, 007, 0x1F, 1e3, .inf, no, True, null, '', ~/a/, a~]
ui:
  action_keys:
    spawn_agent.local: a 1
  credit_recovery_prompt: |
    Weiter, 続けて 🙂
    now
  notify: off
  auto_wait_on_limit: Yes
terminal:
  agent_dead_on_arrival_ms: '2_500'
";

#[test]
fn values_keep_their_spelling_and_tildes_expand() {
    let config = clean(SAMPLE);
    let local = &config.agents[config.default_agent()];
    assert_eq!(local.command.as_deref(), Some("/home/user/bin/local"));
    assert_eq!(
        local.args.as_ref().unwrap().join("|"),
        "--port|8080|3.10|007|0x1F|1e3|.inf|no|True|null||/home/user/a/|a~"
    );
    assert_eq!(config.ui.action_keys["spawn_agent.local"], "a 1");
    assert_eq!(config.ui.notify, Notify::Off);
    let expected = Settings {
        on_close: muster_events::OnClose::Ask,
        automation: Default::default(),
        agent_dead_on_arrival_ms: 2500,
        auto_wait_on_limit: true,
        recovery_prompt: "Weiter, 続けて 🙂\nnow\n".to_owned(),
        new_layout: NewLayout::Split,
    };
    assert_eq!(config.settings(), expected);
}

#[test]
fn every_editor_s_encoding_reads_alike() {
    let windows = format!("\u{FEFF}{}", SAMPLE.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect();
    let files: [Vec<u8>; 4] = [
        windows.clone().into(),
        SAMPLE.replace('\n', "\r").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for file in files {
        assert_eq!(clean(file), clean(SAMPLE));
    }
}

#[test]
fn saying_nothing_gives_the_defaults() {
    let nothings =
        ["", "\n \n", "\u{FEFF}", "# no\n", "---\n", "{}", "ui:\nagents:\nsetup:\n  agents: ~"];
    for text in nothings {
        assert_eq!(clean(text), Config::default(), "{text:?}");
    }
    assert_eq!(Config::load(&home().1).unwrap(), Loaded::default());
    assert_eq!(Config::default().settings(), Settings::default());
    assert_eq!(Config::default().default_agent(), "claude");
}

#[test]
fn the_default_agent_is_one_of_those_that_are_offered() {
    assert_eq!(clean("setup: {agents: [codex, claude]}").default_agent(), "claude");
    assert_eq!(clean("setup: {agents: [opencode, codex]}").default_agent(), "opencode");
    let said = load("setup:\n  agents: [claude]\n  default_agent: codex").unwrap_err();
    assert!(said.contains(":3: setup.default_agent: `codex` is not among"), "{said}");
}

#[test]
fn anchors_and_merge_keys_work() {
    let config =
        clean("agents:\n  a: &a {command: x, args: [1.50]}\n  b:\n    <<: *a\n    name: B\n");
    assert_eq!(config.agents["b"].args, Some(vec!["1.50".to_owned()]));
    assert_eq!(config.agents["b"].name.as_deref(), Some("B"));
}

#[test]
fn repeated_sections_merge_and_strange_keys_warn() {
    let loaded = load(
        "ui:\n  notify: bell\n  auto_wait_on_limit: true\n  new_layout: tabs\n\
         agnets: {}\nterminal.record: false\n\
         agents:\n  codex:\n    models:\n      tiers:\n        - {alias: S, lable: Small}\n\
         ui:\n  notify: off\n",
    )
    .unwrap();
    assert_eq!((loaded.config.ui.notify, loaded.config.ui.auto_wait_on_limit), (Notify::Off, true));
    expect![[r#"
        config.yaml:4: ui.new_layout: unknown key, ignored; the nearest known key is `ui.terminal_new_layout`
        config.yaml:5: agnets: unknown key, ignored; the nearest known key is `agents`
        config.yaml:6: terminal.record: unknown key, ignored; write `terminal:` and indent `record` under it
        config.yaml:11: agents.codex.models.tiers[0].lable: unknown key, ignored; the nearest known key is `agents.codex.models.tiers[0].label`
        config.yaml:13: ui.notify: also set on line 2; this one counts
    "#]].assert_eq(&loaded.warnings.concat());
}

#[test]
fn a_mistake_names_its_file_line_and_key() {
    let deep = "[".repeat(100_000);
    let mistakes: &[&[u8]] = &[
        b"ui:\n  terminal_new_layout: grid",
        b"\nterminal:\n  record: maybe",
        b"terminal:\n  stale_report_ms: 15s",
        b"terminal:\n  stale_report_ms: -1",
        b"ui:\n  notify:bell",
        b"- claude",
        b"agents:\n  codex:\n    args: --model big",
        b"agents:\n  codex:\n    args:\n      - a\n      - b: c",
        b"agents:\n  codex:\n    models:\n      tiers:\n        - label: Big",
        b"agents:\n  codex:\n    models:\n      tiers:\n        - alias: S\n        - alias: S",
        b"agents:\n  local:\n    command: x\n    models: {default: M}",
        b"agents:\n  local:\n    command: ''",
        b"agents:\n  codx:\n    args: [a]",
        b"setup:\n  default_agent: cluade",
        b"setup:\n  agents:\n    - claude\n    - open-code",
        b"ui:\n\tnotify: bell",
        b"ui:\n\xc2\xa0\xc2\xa0notify: bell",
        b"ui:\n  notify:\xc2\xa0bell",
        b"ui:\n  notify:\xc2\xa0bell\n  auto_wait_on_limit: true",
        b"```yaml\nui:\n```",
        b"ui:\n  notify: bell\n   auto_wait_on_limit: true",
        b"ui:\n  credit_recovery_prompt: Next: go on",
        b"setup:\n  agents: [claude\nui:",
        b"ui:\n  notify: *missing",
        b"ui: {}\n---\nagent: {}",
        b"ui:\n  credit_recovery_prompt: caf\xe9",
        b"u\0i\0:\0",
        b"ui:\n  notify: \"\\e[2J\"",
        deep.as_bytes(),
    ];
    let said: String = mistakes.iter().map(|text| load(text).unwrap_err()).collect();
    expect![[r#"
        config.yaml:2: ui.terminal_new_layout: expected one of split, tabs, found `grid`
          Correct that line, or remove it.
        config.yaml:3: terminal.record: expected true or false, found `maybe`
          Correct that line, or remove it.
        config.yaml:2: terminal.stale_report_ms: expected a whole number, 0 or more, found `15s`
          Write digits alone. A key that ends in _ms counts milliseconds.
        config.yaml:2: terminal.stale_report_ms: expected a whole number, 0 or more, found `-1`
          Write digits alone. A key that ends in _ms counts milliseconds.
        config.yaml:1: ui: expected keys with values, found `notify:bell`
          Put each `key: value` on a line of its own, with a space after the colon.
        config.yaml:1: expected keys with values, found a list
          Put each `key: value` on a line of its own, with a space after the colon.
        config.yaml:3: agents.codex.args: expected a list, found `--model big`
          Write the items in brackets with commas between, as in [one, two].
        config.yaml:5: agents.codex.args[1]: expected text, found keys with values
          Text that holds `: ` or starts with a bracket or a brace needs quotes.
        config.yaml:5: agents.codex.models.tiers[0]: `alias` is missing
          Add `alias:` and a value.
        config.yaml:6: agents.codex.models.tiers[1].alias: `S` is the alias of two tiers
          Correct that line, or remove it.
        config.yaml:4: agents.local.models.default: no tier has the alias `M`
          Use the alias of one of this agent's `models.tiers`.
        config.yaml:3: agents.local.command: expected a program, found nothing
          Correct that line, or remove it.
        config.yaml:2: agents.codx: an agent that is not built in needs a `command`
          Add one, or correct the name: the nearest built in is `codex`.
        config.yaml:2: setup.default_agent: no agent is called `cluade`
          The nearest is `claude`. To add an agent, set `agents.cluade.command`.
        config.yaml:4: setup.agents[1]: no agent is called `open-code`
          The nearest is `opencode`. To add an agent, set `agents.open-code.command`.
        config.yaml:2: ui.notify: YAML cannot be indented with tabs
          Indent with spaces.
        config.yaml:2: a special space, such as a no-break one, stands where YAML needs a plain one
          Type the spaces before the key and after its colon again, here and nearby.
        config.yaml:1: ui: a special space, such as a no-break one, stands where YAML needs a plain one
          Type the spaces before the key and after its colon again, here and nearby.
        config.yaml:3: ui.auto_wait_on_limit: a special space, such as a no-break one, stands where YAML needs a plain one
          Type the spaces before the key and after its colon again, here and nearby.
        config.yaml:1: a Markdown code fence is not YAML
          Remove the lines of backticks.
        config.yaml:3: ui.notify.auto_wait_on_limit: not valid YAML: mapping values are not allowed in this context
          Check the indentation, brackets and quotes on that line and the one before. Text that holds `: ` or starts with a symbol needs quotes.
        config.yaml:2: ui.credit_recovery_prompt: not valid YAML: mapping values are not allowed in this context
          Check the indentation, brackets and quotes on that line and the one before. Text that holds `: ` or starts with a symbol needs quotes.
        config.yaml:3: ui: not valid YAML: illegal placement of ':' indicator
          Check the indentation, brackets and quotes on that line and the one before. Text that holds `: ` or starts with a symbol needs quotes.
        config.yaml:2: ui.notify: not valid YAML: reference to unknown value
          Check the indentation, brackets and quotes on that line and the one before. Text that holds `: ` or starts with a symbol needs quotes.
        config.yaml:3: agent: not valid YAML: only single YAML document expected but multiple found
          Check the indentation, brackets and quotes on that line and the one before. Text that holds `: ` or starts with a symbol needs quotes.
        config.yaml:2: this is not UTF-8 text
          Save the file as UTF-8.
        config.yaml:1: this is not UTF-8 text
          Save the file as UTF-8.
        config.yaml:2: ui.notify: expected one of desktop, bell, off, found `[2J`
          Correct that line, or remove it.
        config.yaml:1: not valid YAML: recursion limit exceeded
          Check the indentation, brackets and quotes on that line and the one before. Text that holds `: ` or starts with a symbol needs quotes.
    "#]].assert_eq(&said);
}

#[test]
fn the_manual_s_examples_load_and_its_table_lists_real_keys() {
    let manual = include_str!("../../../../../docs/config.md");
    let (manual, _snippets) = manual.split_once("## Snippets").unwrap();
    let examples: Vec<_> = manual.split("```yaml\n").skip(1).collect();
    assert!(!examples.is_empty());
    for example in examples {
        assert_ne!(clean(example.split("```").next().unwrap()), Config::default());
    }
    let keys = manual.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    let sections = ["setup", "agent", "ui", "terminal"];
    let keys = keys.filter_map(|key| key.split_once('.'));
    let keys: Vec<_> = keys.filter(|(section, _)| sections.contains(section)).collect();
    assert!(!keys.is_empty());
    for (section, key) in keys {
        clean(format!("{section}:\n  {key}:"));
    }
}

#[test]
fn a_long_key_is_refused_before_each_item_under_it_gets_a_copy() {
    let text = format!("ui:\n  ? {}\n  : [{}]\n", "k".repeat(100_000), "1,".repeat(1000));
    let error = load(text).unwrap_err();
    assert!(error.contains(":2: ui: a key, with those above it, is longer than 512"), "{error}");
}
