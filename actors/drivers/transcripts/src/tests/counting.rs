//! Every way in which a token could be counted twice, or not at all, and what tokens cost.

use muster_home::Prices;
use serde_json::json;

use super::records::*;
use super::*;
use crate::{Spender, Turn, Window, record_metered};

fn spent(history: &History, id: &str) -> Tokens {
    history.find(id).unwrap().spend().tokens
}

#[test]
fn a_growing_response_counts_once_at_its_largest_even_across_scans() {
    let machine = Machine::new();
    machine.write(CLAUDE, &[user(0, "go"), assistant(1, "m1", 3, text("a"))]);
    assert_eq!(machine.usage().total, tokens([100, 3, 1000, 10]));
    machine
        .write(CLAUDE, &[assistant(2, "m1", 278, call("Read")), assistant(2, "m1", 3, text(""))]);
    assert_eq!(machine.usage().total, tokens([100, 278, 1000, 10]));
    assert_eq!(machine.only().answers, 1);
}

#[test]
fn a_fork_and_a_side_question_charge_the_original_and_subagents_their_parent() {
    let machine = Machine::new();
    let first = assistant(1, "m1", 5, text("a"));
    machine.write(CLAUDE, &[user(0, "go"), first.clone()]);
    let copy = [user(1, "go"), with(first.clone(), "message/usage/output_tokens", 7)];
    machine.write(".claude/projects/-code-shop/a-fork.jsonl", &copy);
    machine.write(".claude/projects/-code-shop/a-fork.jsonl", &[assistant(9, "m2", 1, text("b"))]);
    let side = |record| with(with(record, "isSidechain", true), "sessionId", "c1");
    let replayed = with(with(first, "requestId", "other"), "message/usage/output_tokens", 900);
    machine.write(".claude/projects/-code-shop/agent-old.jsonl", &[side(replayed)]);
    let child = ".claude/projects/-code-shop/c1/subagents/workflows/w/agent-1.jsonl";
    machine.write(child, &[side(assistant(3, "m3", 20, text("c")))]);

    let history = machine.scan();
    assert_eq!(history.listed().count(), 2);
    assert_eq!(spent(&history, "c1"), tokens([200, 27, 2000, 20]));
    assert_eq!(spent(&history, "a-fork"), tokens([100, 1, 1000, 10]));
}

#[test]
fn codex_counts_one_of_its_three_feeds() {
    let without_last = |record| with(record, "payload/info/last_token_usage", json!(null));
    let no_info = with(count(1, 0), "payload/info", json!(null));
    let feeds = [
        vec![no_info, count(1, 1), count(2, 1), count(3, 2)],
        vec![without_last(count(1, 1)), without_last(count(3, 2))],
        vec![response(1, "r1"), count(1, 1), response(2, "r2"), response(2, "r2"), count(2, 2)],
        vec![count(1, 1), response(1, "r1"), count(2, 2), response(2, "r2")],
    ];
    for feed in feeds {
        let machine = Machine::new();
        machine.write(CODEX, &[meta(0, "t1"), context(0, "turn1")]);
        machine.write(CODEX, &feed);
        assert_eq!(machine.usage().total, tokens([120, 20, 80, 0]), "{feed:?}");
    }
}

#[test]
fn a_codex_fork_drops_the_turns_that_it_copied() {
    let machine = Machine::new();
    let turn = |at, id, total| [context(at, id), message(at, "user", "go"), count(at, total)];
    machine.write(CODEX, &[meta(0, "t1")]);
    machine.write(CODEX, &turn(1, "turn1", 1));
    let fork = ".codex/sessions/2026/03/02/rollout-t2.jsonl";
    machine.write(fork, &[with(meta(50, "t2"), "payload/forked_from_id", "t1"), meta(50, "t1")]);
    machine.write(fork, &[turn(50, "turn1", 1), turn(60, "turn2", 2)].concat());
    let history = machine.scan();
    assert_eq!([spent(&history, "t1"), spent(&history, "t2")], [tokens([60, 10, 40, 0]); 2]);
}

#[test]
fn a_rollout_counts_once_packed_archived_or_continued() {
    let machine = Machine::new();
    let records = [meta(0, "t1"), message(0, "user", "go"), count(1, 1)];
    let level = ruzstd::encoding::CompressionLevel::Fastest;
    let packed = ruzstd::encoding::compress_to_vec(lines(&records).as_bytes(), level);
    machine.append(&format!("{CODEX}.zst"), packed);
    assert_eq!(machine.usage().turns, 1);
    machine.write(".codex/archived_sessions/rollout-t1.jsonl", &records);
    machine.write(CODEX, &[&records[..], &[count(2, 2)]].concat());
    assert_eq!(machine.usage().turns, 2);
    machine.write(".codex/sessions/2026/03/03/rollout-t1_r.jsonl", &[meta(9, "t1"), count(9, 2)]);
    assert_eq!((machine.only().files.len(), machine.usage().turns), (2, 3));
}

#[test]
fn a_metered_turn_counts_only_where_no_transcript_has_it() {
    let machine = Machine::new();
    machine.write(CLAUDE, &[user(0, "go"), assistant(1, "m1", 5, text("a"))]);
    let spender = Spender { agent: "claude".into(), profile: None, cwd: "/code/shop".into() };
    for id in ["m1", "title"] {
        let turn =
            Turn { id: id.into(), at: START, tokens: tokens([1, 1, 0, 0]), ..Turn::default() };
        record_metered(&machine.home(), "s1", &spender, &turn).unwrap();
    }
    assert_eq!(machine.usage().total, tokens([101, 6, 1000, 10]));
    assert_eq!(machine.scan().listed().count(), 1);
}

#[test]
fn a_metered_turn_counts_once_beside_a_rollout_that_has_only_totals() {
    let machine = Machine::new();
    machine.write(CODEX, &[meta(0, "t1"), context(0, "turn1"), message(0, "user", "go")]);
    machine.write(CODEX, &[count(10, 1), count(20, 2)]);
    let spender = Spender { agent: "codex".into(), profile: None, cwd: "/code/shop".into() };
    let (same, other) = ([60, 10, 40, 0], [60, 11, 40, 0]);
    // Another day's, another size, the rollout's two, and one more than it has.
    let seen = [(-90_000, same, 3), (8, other, 4), (9, same, 4), (19, same, 4), (29, same, 5)];
    for (at, counts, turns) in seen {
        let (id, at) = (format!("resp_{at}"), after(at));
        let turn = Turn { id, at, tokens: tokens(counts), ..Turn::default() };
        record_metered(&machine.home(), "s1", &spender, &turn).unwrap();
        assert_eq!(machine.usage().turns, turns, "{turn:?}");
    }
    assert_eq!(spent(&machine.scan(), "t1"), tokens([120, 20, 80, 0]));
}

#[test]
fn each_request_is_priced_by_its_own_model_and_band() {
    let prices = Prices::new(&Config::default());
    let turn = |model: &str, counts| Turn {
        model: Some(model.into()),
        tokens: tokens(counts),
        ..Turn::default()
    };
    let haiku = turn("anthropic/claude-haiku-4-5-20251001", [1000, 1000, 1000, 1000]);
    let cases = [
        (haiku.clone(), Some(7350)),
        (Turn { hour_cache_write: 400, web_searches: 2, ..haiku.clone() }, Some(27_650)),
        (Turn { recorded_usd: Some(0.5), ..haiku.clone() }, Some(500_000)),
        (Turn { is_fast: true, ..haiku }, None),
        (turn("gpt-5.4", [72_000, 1000, 200_000, 0]), Some(245_000)),
        (turn("gpt-5.4", [73_000, 1000, 200_000, 0]), Some(487_500)),
        (Turn { recorded_usd: Some(0.0), ..turn("claude-haiku-4-9", [1; 4]) }, None),
    ];
    for (turn, millionths) in cases {
        assert_eq!(turn.cost_usd(&prices).map(|usd| (usd * 1e6).round() as u64), millionths);
    }
}

#[test]
fn an_unknown_model_has_no_cost_until_the_config_gives_one() {
    let machine = Machine::new();
    machine.write(CLAUDE, &[with(assistant(1, "m1", 5, text("a")), "message/model", "Local-7b")]);
    let usage = machine.usage();
    assert_eq!((usage.cost_usd, usage.unpriced_models), (None, ["Local-7b".to_owned()].into()));
    machine.append("muster/config.yaml", "prices:\n  local-7b: {input: 0, output: $200000}\n");
    assert_eq!(machine.usage().cost_usd, Some(1.0));
}

#[test]
fn limits_come_from_the_newest_count_and_from_the_status_line() {
    let machine = Machine::new();
    let week = 7 * 86_400;
    let limits = |at, used: f64| {
        let window = json!({"used_percent": used, "window_minutes": 10_080, "resets_at": after(week).0 / 1000});
        with(count(at, 1), "payload/rate_limits", json!({"primary": window, "secondary": null}))
    };
    machine.write(CODEX, &[meta(0, "t1"), limits(1, 5.0), limits(2, 75.0)]);
    let library = machine.library();
    for used in [20, 10] {
        let told = json!({"rate_limits": {"five_hour": {"used_percentage": used, "resets_at": after(18_000).0 / 1000}}});
        let told = Window::of_statusline(told.to_string().as_bytes(), START);
        library.save_limits(&library.roots[0], &told).unwrap();
    }
    let at = |seconds| {
        let limits = library.limits(&library.scan(), after(seconds)).into_iter();
        limits.map(|it| (it.window.used_percent, it.has_reset, it.verdict)).collect::<Vec<_>>()
    };
    assert_eq!(at(60), [(20.0, false, None), (75.0, false, None)]);
    assert_eq!(at(3600)[0], (20.0, false, Some("steady")));
    assert_eq!(at(9000)[0], (20.0, false, Some("low")));
    assert_eq!(at(week / 2), [(20.0, true, None), (75.0, false, Some("high"))]);
}
