//! Remaps, clashes, and the reference that is made from the tables.

use expect_test::{expect, expect_file};

use super::*;
use crate::tests::agents;

fn remapped(remaps: &[(&str, &str)]) -> (Keymap, String) {
    let remaps = remaps.iter().map(|(id, keys)| (id.to_string(), keys.to_string())).collect();
    let (keymap, problems) = Keymap::new(&agents(), &remaps);
    let line = |it: &Problem| {
        format!("{it}\n  {}\n", it.hint.as_deref().unwrap().split(['(', ',']).next().unwrap())
    };
    (keymap, problems.iter().map(line).collect())
}

fn press(keymap: &Keymap, keys: &str) -> Lookup {
    keymap.lookup(&Chord::parse_all(keys).unwrap()[0])
}

#[test]
fn every_default_parses_and_none_clash() {
    let (keymap, problems) = remapped(&[]);
    assert_eq!(problems, "");
    for Binding { spec, chords } in keymap.bindings() {
        assert_eq!(Chord::parse_all(&spec.keys).as_ref(), Ok(chords), "{}", spec.id);
    }
    assert_eq!(press(&keymap, "]]|"), Lookup::Action(Action::SplitRight));
    assert_eq!(press(&keymap, "Shift-B"), Lookup::Action(Action::Broadcast));
    assert_eq!(press(&keymap, "a"), Lookup::Prefix);
}

#[test]
fn a_remap_replaces_the_keys_of_the_scopes_that_it_names() {
    let (keymap, problems) =
        remapped(&[("spawn_agent.claude", "c|F2"), ("zoom", "z | ]] Z"), ("shell", "")]);
    assert_eq!(problems, "");
    for keys in ["c", "f2", "]]a c"] {
        assert_eq!(press(&keymap, keys), Lookup::Action(Action::SpawnAgent("claude".into())));
    }
    assert_eq!(press(&keymap, "]]Z"), Lookup::Action(Action::Zoom));
    for keys in ["a c", "]]z", "s", "]]a s"] {
        assert_eq!(press(&keymap, keys), Lookup::Unbound, "{keys}");
    }
}

#[test]
fn two_actions_can_swap_keys() {
    let (keymap, problems) = remapped(&[("pin", "v"), ("select", "p")]);
    assert_eq!(problems, "");
    assert_eq!(press(&keymap, "v"), Lookup::Action(Action::Pin));
}

#[test]
fn clashes_and_mistakes_are_reported_and_the_rest_works() {
    let (keymap, problems) = remapped(&[
        ("broadcast", "q"),
        ("fold", "p"),
        ("help", "p x"),
        ("jump", "hyper-j"),
        ("leave", "]]"),
        ("spawn_agent.cladue", "c"),
    ]);
    expect![[r#"
        Keys clash, so `p x` does not run help: `p` runs fold
          Give one of them another key under ui.action_keys
        ui.action_keys.jump is ignored: "hyper-j" is not a key
          Use one character
        ui.action_keys.leave is ignored: `]]` needs a key after it, other than `]`
          For example: "]]z"
        ui.action_keys.spawn_agent.cladue is ignored: there is no such action
          Did you mean spawn_agent.claude?
        Keys clash, so `p` does not run pin: `p` runs fold
          Give one of them another key under ui.action_keys
        Keys clash, so `q q` does not run quit: `q` runs broadcast
          Give one of them another key under ui.action_keys
    "#]]
    .assert_eq(&problems);
    assert_eq!(press(&keymap, "p"), Lookup::Action(Action::Fold));
    assert_eq!(press(&keymap, "]]q"), Lookup::Action(Action::Leave));
}

#[test]
fn the_key_reference_is_current() {
    let mut page = include_str!("reference.md").to_owned();
    let mut group = "";
    for binding in remapped(&[]).0.bindings() {
        let Spec { id, help, .. } = &binding.spec;
        if std::mem::replace(&mut group, binding.spec.group) != group {
            page +=
                &format!("\n## {group}\n\n| Sidebar | Terminal | Does | Id |\n|---|---|---|---|\n");
        }
        let [sidebar, terminal] = [Scope::Sidebar, Scope::Terminal].map(|scope| {
            let code = |keys: &String| match keys.contains('`') {
                true => format!("`` {keys} ``"),
                false => format!("`{}`", keys.replace('|', "\\|")),
            };
            binding.keys_in(scope).iter().map(code).collect::<Vec<_>>().join(", ")
        });
        page += &format!("| {sidebar} | {terminal} | {help} | `{id}` |\n");
    }
    page += "\n## Inbox\n\nThese are the keys while [the inbox](github.md) is open. Those that work on a task do so on the cursor's.\n\n| Key | Does | Id |\n|---|---|---|\n";
    let line = |binding: &Binding| {
        let Spec { id, help, .. } = &binding.spec;
        format!("| `{}` | {help} | `{id}` |\n", binding.keys_in(Scope::Sidebar).join("`, `"))
    };
    page.extend(
        remapped(&[]).0.inbox().bindings().iter().filter(|it| it.spec.group == "Inbox").map(line),
    );
    page += "\n## Replay\n\n[`muster replay`](replay.md) has these keys, and those of the sidebar's that only look.\n\n";
    page += "| Key | Does | Id |\n|---|---|---|\n";
    let (replay, problems) = Keymap::for_replay(&BTreeMap::new());
    assert_eq!(problems, []);
    page.extend(replay.bindings().iter().filter(|it| it.spec.group == "Replay").map(line));
    expect_file!["../../../../docs/keys.md"].assert_eq(&page);
}
