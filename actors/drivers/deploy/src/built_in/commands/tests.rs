//! The guard is only asked for its verdict. Nothing here is run.

use super::*;

fn denies(line: &str) -> bool {
    judge(line, &["rm -rf (target|dist)".to_owned()]).unwrap().is_some()
}

#[test]
fn destructive_commands_are_denied_however_they_are_written() {
    for line in [
        "rm -rf src",
        "/bin/rm src -R",
        "\\rm --recur 'a b'",
        "cd x && A=1 sudo -u me rm -fr y",
        "ls | xargs -n1 rm -r",
        "find . -name x -exec rm -rf {} +",
        "find . -delete",
        "if true; then rm -r x; fi",
        "echo \"$(rm -r x)\"",
        "echo `git stash`",
        "(cd x; git -C y -c a=b reset --hard)",
        "bash -lc 'git stash pop'",
        "eval \"git clean -fdx\"",
        "sh <<EOF\nrm -r x\nEOF",
        "echo 'rm -r x' | sh",
        "cat <<EOF >x\nwords\nEOF\nrm -r x",
        "2>/dev/null git \\\n  stash",
        "git push -f",
        "git push origin +main",
        "git push origin :old",
        "git checkout -- .",
        "git restore .",
        "git branch -D topic",
        "git worktree remove --force x",
        "psql -c 'DROP TABLE users'",
        "echo 'drop database x' | mysql",
        "terraform apply -destroy",
        "dd if=x of=/dev/example",
        "rm -rf target; rm -rf src",
        "rm -rf target src",
    ] {
        assert!(denies(line), "{line}");
    }
}

#[test]
fn mentions_and_harmless_relatives_pass() {
    for line in [
        "",
        "rm -f a.txt",
        "rm -- -r",
        "rm -rf target",
        "grep -r 'rm -rf' . # rm -rf x",
        "git commit -m 'never git stash; rm -rf x'",
        "git commit -m \"$(cat <<'EOF'\nDon't use (git stash)\ngit reset --hard\nEOF\n)\"",
        "git stash list",
        "git rm -r --cached x",
        "git push --force-with-lease -u origin topic",
        "git push --follow-tags",
        "git clean -nfd",
        "git checkout -b fix-it",
        "git restore --staged .",
        "git reset --soft HEAD~",
        "git branch -d merged",
        "echo 'DROP TABLE x' > down.sql",
        "terraform plan -destroy",
        "dd if=x of=/dev/null 2>&1",
        "echo 'unclosed",
    ] {
        assert!(!denies(line), "{line}");
    }
}

#[test]
fn a_line_too_deep_to_read_is_a_failure_and_not_a_crash() {
    for unit in ["$(", "(", "eval "] {
        assert_eq!(judge(&unit.repeat(10_000), &[]), Err(TOO_DEEP.to_owned()));
    }
}
