//! Which tier a task gets by its labels and its body, and the reason that is given.

use super::*;
use crate::Catalog;
use crate::fixtures::config;

const CODEX: &str = r#"{"agents": {"codex": {"models": {
    "default": "M",
    "capability": {"Best": "M", "low": "nothing"},
    "tiers": [
        {"alias": "S", "label": "Fast / low effort", "args": ["-m", "tiny-1"]},
        {"alias": "M", "label": "Balanced", "args": ["-m", "mid-1"]},
        {"alias": "L", "label": "Deep", "args": ["-m", "big-1"]}
    ]}}}}"#;
const UNDECLARED: &str = "the default: the task names no tier";

fn route(agent: &str, labels: &str, declared: Declared) -> Routing {
    let labels: Vec<_> = labels.split_terminator(',').map(str::to_owned).collect();
    let catalog = Catalog::new(&config(CODEX));
    catalog.get(agent).unwrap().route(&Declared { labels: &labels, ..declared }).unwrap()
}

fn own(body: &str) -> Declared<'_> {
    Declared { body, is_own: true, ..Declared::default() }
}

fn choice(routing: &Routing) -> (&str, &str) {
    (routing.tier.as_ref().map_or("", |tier| &tier.alias), &routing.reason)
}

#[test]
fn each_rule_chooses_its_tier() {
    let clash = "the default: labels model:s and model:xl contradict each other";
    #[rustfmt::skip]
    let cases = [
        ("nothing declared", "claude", "bug", "", "L", UNDECLARED),
        ("alias", "claude", "model:s", "", "S", "label model:s"),
        ("tier's label", "claude", "model:sonnet", "", "M", "label model:sonnet"),
        ("label with spaces", "codex", "model: Fast / low effort", "", "S", "label model: fast / low effort"),
        ("pinned id", "codex", "model:big-1", "", "L", "label model:big-1"),
        ("id in a pinned family", "claude", "model:claude-haiku-5", "", "S", "label model:claude-haiku-5"),
        ("any case", "claude", "MODEL:Xl", "", "XL", "label model:xl"),
        ("marker", "claude", "", "Fix it.\n\n@Model:S, please", "S", "marker @model:s"),
        ("first marker", "claude", "", "@model:m @model:s", "M", "marker @model:m"),
        ("marker in code or a quote", "claude", "", "`@model:s`\n\n> @low", "L", UNDECLARED),
        ("address", "claude", "", "me@low and @lower", "L", UNDECLARED),
        ("label over body", "claude", "model:s", "@model:xl", "S", "label model:s"),
        ("legacy label over body", "claude", "low", "@model:xl", "S", "label low"),
        ("model over legacy label", "claude", "best,model:s", "", "S", "label model:s"),
        ("model over legacy marker", "claude", "", "@best @model:m", "M", "marker @model:m"),
        ("unknown falls to legacy", "claude", "model:v2,medium", "", "M", "label medium"),
        ("unknown falls to body", "claude", "model:v2", "@model:v3 @model:s", "S", "marker @model:s"),
        ("unknown contradicts nothing", "claude", "model:v2,model:s", "", "S", "label model:s"),
        ("only unknown", "codex", "model:xl,model:", "", "M", UNDECLARED),
        ("contradiction", "claude", "model:s,model:xl", "", "L", clash),
        ("in either order, and final", "claude", "model:xl,low,model:s", "@model:m", "L", clash),
        ("two spellings agree", "claude", "model:s,model:haiku", "", "S", "label model:haiku"),
        ("strongest legacy label", "claude", "low,Best,high", "", "XL", "label best"),
        ("strongest legacy marker", "claude", "", "@low @medium", "M", "marker @medium"),
        ("capability remaps", "codex", "best", "", "M", "label best"),
        ("capability leaves the rest", "codex", "high", "", "L", "label high"),
        ("capability names no tier", "codex", "low", "", "M", UNDECLARED),
        ("no menu", "cursor", "model:l,high", "", "", UNDECLARED),
    ];
    for (rule, agent, labels, body, tier, reason) in cases {
        assert_eq!(choice(&route(agent, labels, own(body))), (tier, reason), "{rule}");
    }
}

#[test]
fn work_that_someone_else_triggered_reads_labels_only() {
    let theirs = Declared { body: "@model:xl @best", ..Declared::default() };
    assert_eq!(choice(&route("claude", "model:s", theirs)), ("S", "label model:s"));
    let ignored = route("claude", "", theirs);
    assert_eq!(choice(&ignored), ("L", UNDECLARED));
    assert_eq!(ignored.warnings, ["The body's markers are ignored: you did not start this"]);
}

#[test]
fn an_explicit_tier_wins_and_must_exist() {
    let explicit = Declared { explicit: Some("m"), ..own("@model:xl") };
    assert_eq!(choice(&route("claude", "model:s", explicit)), ("M", "you chose the tier"));
    let unknown = Declared { explicit: Some("Q"), ..own("") };
    assert!(Catalog::new(&config("{}")).get("claude").unwrap().route(&unknown).is_err());
}

#[test]
fn notices_name_what_was_skipped_and_what_replaces_a_legacy_key() {
    assert_eq!(
        route("claude", "model:v2,high", own("")).warnings,
        [
            "The label model:v2 is skipped: it names no tier of claude",
            "The label high is deprecated: use the label model:l"
        ]
    );
    assert_eq!(route("claude", "model:s,high", own("")).warnings, [""; 0]);
}
