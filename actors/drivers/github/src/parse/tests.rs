use serde_json::json;

use super::*;

#[test]
fn only_checks_that_are_known_to_pass_are_green() {
    let run = |status, conclusion: Value| json!({"name": "ci", "status": status, "conclusion": conclusion});
    let state = |contexts: Vec<Value>, total: usize, base: Value, hidden| {
        let rollup =
            json!({"state": "FAILURE", "contexts": {"totalCount": total, "nodes": contexts}});
        checks(&json!({"statusCheckRollup": rollup, "baseRef": base}), "abc", hidden).state()
    };
    for (context, expected) in [
        (run("COMPLETED", json!("SKIPPED")), CheckState::Passing),
        (run("COMPLETED", json!("CANCELLED")), CheckState::Failing),
        (run("COMPLETED", json!("SOMETHING_NEW")), CheckState::Failing),
        (run("COMPLETED", Value::Null), CheckState::Pending),
        (run("QUEUED", json!("SUCCESS")), CheckState::Pending),
        (json!({"context": "ci", "state": "EXPECTED"}), CheckState::Missing),
        (json!({"context": "ci", "state": "ERROR"}), CheckState::Failing),
    ] {
        assert_eq!(
            state(vec![context.clone()], 1, Value::Null, false),
            Some(expected),
            "{context}"
        );
    }
    let green = || vec![run("COMPLETED", json!("SUCCESS"))];
    let rule = json!({"parameters": {"requiredStatusChecks": [{"context": "lint"}]}});
    assert_eq!(state(Vec::new(), 0, Value::Null, false), None);
    assert_eq!(state(green(), 101, Value::Null, false), Some(CheckState::Failing));
    assert_eq!(state(green(), 1, Value::Null, true), Some(CheckState::Missing));
    assert_eq!(
        state(green(), 1, json!({"rules": {"nodes": [rule]}}), false),
        Some(CheckState::Missing)
    );
}

#[test]
fn an_editor_whom_the_history_leaves_out_is_an_unknown_one() {
    let editors = |total: u32, history: Value| {
        let mut post = Post { editors: vec![Some("b".to_owned())], ..Post::default() };
        add_editors(
            &mut post,
            &json!({"userContentEdits": {"totalCount": total, "nodes": history}}),
        );
        json!(post.editors)
    };
    assert_eq!(editors(1, json!([{"editor": {"login": "a"}}])), json!(["a", "b"]));
    assert_eq!(editors(2, json!([{"editor": {"login": "b"}}])), json!([null, "b"]));
    assert_eq!(editors(1, json!([{"editor": null}])), json!([null, "b"]));
}

#[test]
fn a_node_of_another_shape_is_no_task() {
    let context = Context {
        host: "github.com",
        login: "you",
        listed_for_review: false,
        checks_hidden: false,
    };
    for node in [json!(null), json!([1]), json!("text"), json!({"id": 3, "labels": {"nodes": 7}})] {
        assert_eq!(task(&node, &context), None);
    }
    assert_eq!(
        id("github.com", &json!({"number": 1, "repository": {"nameWithOwner": "a/../b"}})),
        None
    );
}
