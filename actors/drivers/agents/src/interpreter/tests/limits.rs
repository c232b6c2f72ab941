//! A usage limit is observed once, and is told apart from an error.

use super::*;

#[test]
fn a_limit_is_observed_once_whichever_sources_tell_of_it() {
    let text = "You've hit your 5-hour limit · resets 1am (UTC)";
    let hook = Hook("StopFailure", json!({"last_assistant_message": text}));
    check_turn(
        "claude",
        &[BUSY, hook, Says(Reported::Error, Some(text)), READY],
        expect![[r#"
        limit Usage until Some(3600000), resumes itself: true
        p1 Interrupted { reason: "the turn failed: You've hit your 5-hour limit · resets 1am (UTC)" }
    "#]],
    );
    let failed = Shows(Gate::Ready, Source::Terminal, FAILED);
    check_turn(
        "codex",
        &[BUSY, codex_end(Some("Quota exceeded.")), Says(Reported::Error, None), failed],
        expect![[r#"
        limit Credit until None, resumes itself: false
        p1 Interrupted { reason: "the turn failed: Quota exceeded." }
    "#]],
    );
}

#[test]
fn an_api_keys_rate_limit_is_an_error() {
    let text = "API Error: Request rejected (429) · Rate limited";
    check(
        "claude",
        &[Says(Reported::Error, Some(text)), READY],
        expect![[r#"
        error API Error: Request rejected (429) · Rate limited
    "#]],
    );
}
