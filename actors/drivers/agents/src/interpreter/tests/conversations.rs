//! How an agent names the conversation that it is in.

use super::*;

#[test]
fn codex_names_a_new_conversation_in_its_title() {
    let steps = [Dispatch("/clear"), Entered, Title("⠸ ff1b2c3d-0000-7000-8000-00000..."), READY];
    check(
        "codex",
        &steps,
        expect![[r#"
        p1 Written
        conversation ff1b2c3d-0000-7000-8000-000000000002
        p1 Submitted { source: Screen, finished: true }
    "#]],
    );
}

#[test]
fn a_hook_cannot_name_a_conversation_that_is_an_option_or_a_path() {
    let start = |id| Hook("SessionStart", json!({"session_id": id}));
    check(
        "claude",
        &[start("--help"), start("../x"), start("ses_1")],
        expect![[r#"
        conversation ses_1
    "#]],
    );
}
