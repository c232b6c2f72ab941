//! Making worktrees through failures, crashes and company.

use std::os::unix::fs::symlink;
use std::thread;

use super::*;
use crate::testing::{Sandbox, environment, wait_for};

struct Fixture {
    sandbox: Sandbox,
    root: PathBuf,
    base: String,
}

impl Fixture {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let root = sandbox.repository("-api ü");
        let base = sandbox.commit(&root, ".gitattributes", "*.txt filter=test\n");
        Self { sandbox, root, base }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.sandbox.dir.join("work trees/api").join(name)
    }

    fn lock(&self, name: &str) -> PathBuf {
        self.sandbox.dir.join(format!("{name}.lock"))
    }

    fn add(&self, name: &str, branch: &str) -> Result<()> {
        let (path, lock) = (&self.path(name), &self.lock(name));
        let new = NewWorktree { root: &self.root, path, branch, base: &self.base, lock };
        self.sandbox.git.add_worktree(&new)
    }

    fn git(&self, args: &[&str]) -> String {
        self.sandbox.run(&self.root, args)
    }

    fn hook(&self, body: &str) {
        self.sandbox.script(&self.root.join(".git/hooks/post-checkout"), body);
    }

    fn filter(&self, command: &str) {
        self.git(&["config", "filter.test.smudge", command]);
        self.git(&["config", "filter.test.clean", "cat"]);
        self.git(&["config", "filter.test.required", "true"]);
    }

    /// Leaves what an attempt at `fix` has made once its claim is written.
    fn claim(&self) -> Claim {
        fs::create_dir_all(self.path("")).unwrap();
        Claim::write(&self.path("fix"), &self.root.join(".git"), "fix").unwrap()
    }

    fn claim_and_branch(&self) {
        self.git(&["update-ref", "-m", &self.claim().mark, "refs/heads/fix", &self.base]);
    }

    fn entries(&self) -> Vec<String> {
        names(&self.root.join(".git/worktrees"))
    }

    #[track_caller]
    fn assert_whole(&self, name: &str) {
        let status = self.sandbox.run(&self.path(name), &["status", "--porcelain", "--branch"]);
        assert_eq!(status, format!("## {name}"));
        assert_eq!(fs::read_to_string(self.path(name).join("file.txt")).unwrap(), "one\n");
        assert!(!self.git(&["worktree", "list", "--porcelain"]).contains("locked"));
        assert!(!self.path(&format!(".{name}.claim")).exists());
    }

    #[track_caller]
    fn assert_untouched(&self) {
        assert_eq!(self.sandbox.git.branches(&self.root).unwrap(), ["trunk"]);
        assert_eq!(self.entries(), [""; 0]);
        assert!(!self.sandbox.dir.join("work trees").exists());
    }
}

fn names(dir: &Path) -> Vec<String> {
    let entries = fs::read_dir(dir).into_iter().flatten();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Shell that waits until `$HOME/go` appears or the sandbox is deleted.
const PAUSE: &str = r#"while [ -d "$HOME" ] && [ ! -e "$HOME/go" ]; do sleep 0.05; done"#;

#[test]
fn a_repeat_keeps_the_work_done_since_and_runs_no_hook() {
    let fixture = Fixture::new();
    fixture.hook(r#"echo ran >> "$HOME/runs""#);
    fixture.add("fix", "fix").unwrap();
    fixture.assert_whole("fix");
    let commit = fixture.sandbox.commit(&fixture.path("fix"), "work.md", "mine");
    fixture.add("fix", "fix").unwrap();
    fixture.claim();
    fixture.add("fix", "fix").unwrap();
    fixture.assert_whole("fix");
    assert_eq!(fixture.git(&["rev-parse", "fix"]), commit);
    assert_eq!(fs::read_to_string(fixture.sandbox.dir.join("runs")).unwrap(), "ran\n");
}

#[test]
fn a_bare_repository_an_empty_commit_and_a_linked_folder_will_do() {
    let mut fixture = Fixture::new();
    fixture.git(&["rm", "-r", "."]);
    fixture.git(&["commit", "--message=Empty"]);
    fixture.git(&["clone", "--bare", ".", "../api.git"]);
    fixture.root = fixture.sandbox.dir.join("api.git");
    fixture.base = fixture.git(&["rev-parse", "HEAD"]);
    fs::create_dir(fixture.sandbox.dir.join("disk")).unwrap();
    symlink("disk", fixture.sandbox.dir.join("work trees")).unwrap();

    fixture.sandbox.script(&fixture.root.join("hooks/post-checkout"), "exit 1");
    fixture.add("fix", "fix").unwrap_err();
    assert_eq!(fixture.sandbox.git.branches(&fixture.root).unwrap(), ["trunk"]);
    assert_eq!(names(&fixture.sandbox.dir.join("disk")), [""; 0]);

    fs::remove_file(fixture.root.join("hooks/post-checkout")).unwrap();
    fixture.add("fix", "fix").unwrap();
    fixture.add("fix", "fix").unwrap();
    assert_eq!(names(&fixture.sandbox.dir.join("disk/api/fix")), [".git"]);
}

#[test]
fn a_failing_hook_or_filter_is_quoted_and_leaves_nothing() {
    let fixture = Fixture::new();
    fixture.hook(r"touch junk; printf 'no \033[2Jlicence\n'; exit 3");
    let problem = Problem::from(fixture.add("fix", "fix").unwrap_err());
    assert_eq!(problem.causes, ["no [2Jlicence"]);
    fixture.assert_untouched();

    fixture.filter("echo no server >&2; false");
    assert!(fixture.add("fix", "fix").unwrap_err().git_said("no server"));
    fixture.assert_untouched();
}

#[test]
fn a_bad_name_base_or_folder_leaves_nothing() {
    let mut fixture = Fixture::new();
    for branch in ["trunk/fix", "a..b", "a b", "--force", "HEAD", "", "../../x"] {
        fixture.add("fix", branch).unwrap_err();
        fixture.assert_untouched();
    }
    fs::write(fixture.sandbox.dir.join("work trees"), "").unwrap();
    assert!(matches!(fixture.add("fix", "fix"), Err(Error::File { .. })));
    fs::remove_file(fixture.sandbox.dir.join("work trees")).unwrap();
    fixture.assert_untouched();

    fixture.base = "--help".to_owned();
    fixture.add("fix", "fix").unwrap_err();
    fixture.assert_untouched();
}

#[test]
fn what_was_there_before_is_an_error_and_stays() {
    let fixture = Fixture::new();
    fixture.git(&["branch", "taken"]);
    fixture.git(&["branch", "group/one"]);
    for (branch, expected) in [("taken", "taken"), ("taken/b", "taken"), ("group", "group/one")] {
        let error = fixture.add("fix", branch).unwrap_err();
        assert!(matches!(&error, Error::BranchExists { existing } if existing == expected));
    }

    fs::create_dir_all(fixture.path("empty")).unwrap();
    assert!(matches!(fixture.add("empty", "empty"), Err(Error::FolderExists(_))));

    fixture.git(&["worktree", "add", "--detach", fixture.path("gone").to_str().unwrap()]);
    assert!(matches!(fixture.add("gone", "gone"), Err(Error::FolderExists(_))));
    fs::remove_dir_all(fixture.path("gone")).unwrap();
    assert!(matches!(fixture.add("gone", "gone"), Err(Error::StillRegistered(_))));

    fixture.hook("exit 1");
    fixture.add("fix", "fix").unwrap_err();
    assert_eq!(fixture.entries(), ["gone"]);
    assert_eq!(names(&fixture.path("")), ["empty"]);
    let branches = fixture.sandbox.git.branches(&fixture.root).unwrap();
    assert_eq!(branches, ["group/one", "taken", "trunk"]);
}

#[test]
fn an_old_claim_does_not_cover_what_someone_else_made() {
    let fixture = Fixture::new();
    fixture.claim();
    fixture.git(&["branch", "fix"]);
    assert!(matches!(fixture.add("fix", "fix"), Err(Error::BranchExists { .. })));

    fixture.claim();
    fs::create_dir_all(fixture.path("fix/notes")).unwrap();
    assert!(matches!(fixture.add("fix", "fix"), Err(Error::FolderExists(_))));
    assert_eq!(names(&fixture.path("fix")), ["notes"]);
    assert_eq!(fixture.git(&["rev-parse", "fix"]), fixture.base);
}

#[test]
fn another_git_s_lock_is_explained_and_stays() {
    let fixture = Fixture::new();
    let lock = fixture.root.join(".git/refs/heads/fix.lock");
    fs::write(&lock, "").unwrap();
    let problem = Problem::from(fixture.add("fix", "fix").unwrap_err());
    assert!(problem.hint.unwrap().starts_with("Another git"));
    assert!(lock.exists());
    fixture.assert_untouched();
}

#[test]
fn a_crash_at_any_step_is_repaired() {
    fn register(fixture: &Fixture) -> PathBuf {
        fixture.claim_and_branch();
        let path = fixture.path("fix");
        fixture.git(&["worktree", "add", "--no-checkout", "--lock", path.to_str().unwrap(), "fix"]);
        fixture.root.join(".git/worktrees/fix")
    }
    let crashes: [fn(&Fixture); 7] = [
        |fixture| drop(fixture.claim()),
        |fixture| {
            fixture.claim();
            fs::write(fixture.root.join(".git/refs/heads/fix.lock"), "").unwrap();
        },
        Fixture::claim_and_branch,
        |fixture| {
            fixture.claim_and_branch();
            fs::create_dir_all(fixture.root.join(".git/worktrees/fix")).unwrap();
            fs::create_dir(fixture.path("fix")).unwrap();
        },
        |fixture| fs::write(register(fixture).join("commondir"), "").unwrap(),
        |fixture| {
            fs::write(register(fixture).join("index.lock"), "").unwrap();
            fs::write(fixture.path("fix/file.txt"), "o").unwrap();
        },
        |fixture| {
            register(fixture);
            fs::remove_dir_all(fixture.path("fix")).unwrap();
        },
    ];
    for crash in crashes {
        let fixture = Fixture::new();
        crash(&fixture);
        fixture.add("fix", "fix").unwrap();
        fixture.assert_whole("fix");
        assert_eq!(fixture.entries(), ["fix"]);
    }
}

#[test]
fn a_git_killed_in_the_middle_of_a_checkout_leaves_nothing() {
    let fixture = Fixture::new();
    fixture.filter("kill -9 0");
    fixture.add("fix", "fix").unwrap_err();
    fixture.assert_untouched();
}

#[test]
fn a_git_that_outlives_its_caller_keeps_the_lock_and_is_waited_for() {
    let fixture = Fixture::new();
    fixture.filter(&format!(r#"echo ran >> "$HOME/runs"; {PAUSE}; cat"#));
    fixture.claim_and_branch();
    let lock = File::create(fixture.lock("fix")).unwrap();
    lock.lock().unwrap();
    let mut orphan = std::process::Command::new("git")
        .args(["worktree", "add", "--quiet"])
        .args([fixture.path("fix"), "fix".into()])
        .current_dir(&fixture.root)
        .env_clear()
        .envs(environment(&fixture.sandbox.dir))
        .stdin(lock)
        .spawn()
        .unwrap();
    wait_for(&fixture.sandbox.dir.join("runs"));
    assert!(File::open(fixture.lock("fix")).unwrap().try_lock().is_err());

    thread::scope(|scope| {
        let repeat = scope.spawn(|| fixture.add("fix", "fix"));
        fs::write(fixture.sandbox.dir.join("go"), "").unwrap();
        repeat.join().unwrap().unwrap();
    });
    assert!(orphan.wait().unwrap().success());
    assert_eq!(fs::read_to_string(fixture.sandbox.dir.join("runs")).unwrap(), "ran\n");
    fixture.assert_whole("fix");
}

#[test]
fn a_daemon_left_by_a_hook_holds_neither_the_call_nor_the_lock() {
    let fixture = Fixture::new();
    fs::write(fixture.lock("fix"), "the lock").unwrap();
    fixture.hook(&format!(r#"cat > "$HOME/stdin"; ({PAUSE}) &"#));
    fixture.add("fix", "fix").unwrap();
    assert_eq!(fs::read_to_string(fixture.sandbox.dir.join("stdin")).unwrap(), "");
    File::open(fixture.lock("fix")).unwrap().try_lock().unwrap();
}

#[test]
fn many_at_once_all_succeed_and_one_branch_has_one_winner() {
    let fixture = &Fixture::new();
    let winners = thread::scope(|scope| {
        for number in 0..12 {
            scope.spawn(move || fixture.add(&format!("w{number}"), &format!("w{number}")).unwrap());
        }
        let rivals = ["a", "b", "c"].map(|name| scope.spawn(|| fixture.add(name, "prize")));
        rivals.into_iter().filter_map(|rival| rival.join().unwrap().ok()).count()
    });
    (0..12).for_each(|number| fixture.assert_whole(&format!("w{number}")));
    assert_eq!((winners, fixture.entries().len()), (1, 13));
    assert_eq!(fixture.git(&["rev-parse", "prize"]), fixture.base);
}
