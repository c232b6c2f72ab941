//! The layers of snippets, whole and broken.

use std::fs;

use expect_test::expect;

use super::*;
use crate::testing::{home, shown};

/// The snippets and their problems, from these files of the user and the project.
fn load(user: &str, project: &str) -> (Snippets, String) {
    let (dir, home) = home();
    fs::create_dir(dir.path().join(".muster")).unwrap();
    for (file, text) in Snippets::files(&home, Some(dir.path())).iter().zip([user, project]) {
        fs::write(file, text).unwrap();
    }
    let snippets = Snippets::load(&home, Some(dir.path()));
    let problems = snippets.problems().iter().map(|problem| shown(problem, dir.path())).collect();
    (snippets, problems)
}

#[test]
fn the_built_ins_are_complete_and_in_the_manual() {
    let snippets = Snippets::load(&home().1, None);
    assert_eq!(snippets.problems(), []);
    assert!(snippets.iter().count() >= 20);
    let manual = include_str!("../../../../../docs/config.md");
    for snippet in snippets.iter() {
        assert!(snippet.description.is_some() && snippet.category.is_some(), "{}", snippet.key);
        assert!(snippet.next.iter().all(|next| snippets.get(next).is_ok()), "{}", snippet.key);
        assert!(manual.contains(&format!("`{}`", snippet.key)), "{}", snippet.key);
    }
    assert_eq!(snippets.get("adit").unwrap_err().hint.unwrap(), "The nearest is `audit`.");
}

#[test]
fn a_later_layer_replaces_a_whole_snippet() {
    let (snippets, problems) = load(
        "audit: Mine\nrev: Mine\nno: {skill: deploy, next: [rev, 1], provider: github, action: fix}",
        "snippets:\n  rev:\n    body: \"Ours\\e[2J\\r\\n\\tall\\n\"\n    next: no\n",
    );
    assert_eq!(problems, "");
    let [test, audit, rev, no] =
        ["test", "audit", "rev", "no"].map(|key| snippets.get(key).unwrap());
    assert_eq!(test.origin, SnippetOrigin::BuiltIn);
    assert_eq!((audit.origin, &*audit.body, &audit.category), (SnippetOrigin::User, "Mine", &None));
    assert_eq!((rev.origin, &*rev.body), (SnippetOrigin::Project, "Ours[2J\n\tall"));
    assert_eq!((rev.next.join(" "), no.next.join(" ")), ("no".into(), "rev 1".into()));
    assert_eq!((no.skill.as_deref(), no.provider.as_deref()), (Some("deploy"), Some("github")));
}

#[test]
fn what_is_broken_is_reported_and_the_rest_loads() {
    let (snippets, problems) =
        load("lost:\n\tbody: x\n", "good: {body: x}\ntypo:\n  bdy: x\nlist:\n  body: [x]\n");
    assert!(snippets.get("good").is_ok() && snippets.get("audit").is_ok());
    assert!(snippets.get("lost").unwrap_err().causes[0].contains("snippets.yaml:2"));
    expect![[r#"
        snippets.yaml:2: lost.body: YAML cannot be indented with tabs
          Indent with spaces.
        .muster/snippets.yaml:2: typo: a snippet needs a `body`
          Add `body:` and the prompt.
        .muster/snippets.yaml:5: list.body: expected text, found a list
          Text that holds `: ` or starts with a bracket or a brace needs quotes.
        .muster/snippets.yaml:3: typo.bdy: unknown key, ignored; the nearest known key is `typo.body`
    "#]].assert_eq(&problems);
    assert!(load("- a", "").1.starts_with("snippets.yaml:1: expected keys with values"));
}

#[test]
fn an_endless_or_huge_file_is_refused() {
    let (_dir, home) = home();
    let huge = fs::File::create(home.snippets_file()).unwrap();
    huge.set_len(muster_events::limits::CONFIG_BYTES_MAX + 1).unwrap();
    assert_eq!(Snippets::load(&home, None).problems()[0].causes, ["it is over 4 MiB"]);
    fs::remove_file(home.snippets_file()).unwrap();
    let _socket = crate::socket::bind(&home.snippets_file()).unwrap();
    assert_eq!(Snippets::load(&home, None).problems()[0].causes, ["it is not a regular file"]);
}
