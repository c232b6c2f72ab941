//! Naming, making and archiving workspaces.

use expect_test::expect;

use super::script::{IDLE, check};

#[test]
fn a_workspace_is_named_after_its_prompt_and_never_twice() {
    check(
        "",
        "new _ fix the login bug; new _ Fix the login bug!; bare FIX-the-login-bug",
        expect![[r#"
            repository.added repo
            workspace.requested repo/fix-the-login-bug /w/repo/fix-the-login-bug
            session.requested s1
            prompt.queued s1 p1 own
            workspace.requested repo/fix-the-login-bug-2 /w/repo/fix-the-login-bug-2
            session.requested s2
            prompt.queued s2 p2 own
            refused: Workspace repo/fix-the-login-bug already exists
        "#]],
    );
}

#[test]
fn a_branch_or_folder_of_someone_else_is_stepped_around() {
    check(
        "",
        "bare old; bare deep; bare left",
        expect![[r#"
        repository.added repo
        workspace.requested repo/old-2 /w/repo/old-2
        workspace.requested repo/deep-2 /w/repo/deep-2
        workspace.requested repo/left-2 /w/repo/left-2
    "#]],
    );
}

#[test]
fn two_repositories_of_one_name_stay_apart() {
    check(
        "bare api",
        "bare api /other/repo; scratch api",
        expect![[r#"
        repository.added repo-2
        workspace.requested repo-2/api /w/repo-2/api
        workspace.requested scratch/api /w/api
    "#]],
    );
}

#[test]
fn a_checkout_is_one_workspace_unless_another_is_named() {
    check(
        "",
        "here _; here _; here trunk; here second",
        expect![[r#"
        repository.added repo
        workspace.requested repo/trunk /code/repo
        workspace.requested repo/second /code/repo
    "#]],
    );
}

#[test]
fn a_workspace_that_could_not_be_made_leaves_only_its_receipts() {
    check(
        "new api hello",
        "unmade api; made api; bare api",
        expect![[r#"
        workspace.failed repo/api
        prompt.failed s1 p1 its workspace could not be made
        session.closed s1
        workspace.requested repo/api /w/repo/api
    "#]],
    );
}

#[test]
fn archiving_closes_sessions_and_refuses_new_ones_until_resumed() {
    check(
        IDLE,
        "archive api; exit s1; done api; spawn api; bare api; resume api; made api",
        expect![[r#"
            workspace.close_requested repo/api
            session.stop_requested s1
            session.exited s1 stopped
            session.closed s1
            workspace.archived repo/api
            refused: Workspace repo/api is archived
            refused: Workspace repo/api already exists
            workspace.resume_requested repo/api
            session.requested s2
            session.resumed s2
            workspace.resumed repo/api
        "#]],
    );
}
