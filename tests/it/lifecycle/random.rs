//! Random work, removals and crashes: what comes back is what left, and nothing else is touched.
//!
//! `MUSTER_SEED=N` plays one seed.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use fastrand::Rng;

use super::{Tree, failing_hooks, files, ignore};
use crate::harness::{Fleet, assert_mentions};

const FILES: [&str; 8] = [
    "README.md",
    "src/a.txt",
    "src/deep/b.txt",
    "-dash é*",
    "src/deep",
    "run.sh",
    ".env",
    "data/db",
];
const REMOVING: [&str; 7] = [
    "journal.before_answer",
    "workspace.before_errand",
    "remove.saved",
    "remove.moved",
    "remove.shelved",
    "remove.parked",
    "workspace.after_errand",
];
const REBUILDING: [&str; 4] =
    ["workspace.before_create", "rebuild.filled", "rebuild.returned", "workspace.after_create"];

#[test]
fn whatever_is_removed_comes_back_byte_for_byte() {
    let chosen = std::env::var("MUSTER_SEED").map(|seed| seed.parse().unwrap());
    let mut seen = Vec::new();
    for seed in chosen.clone().map_or(0..3, |seed| seed..seed + 1) {
        eprintln!("seed {seed}");
        play(&mut Rng::with_seed(seed), &mut seen);
    }
    for kind in ["parked", "archived", "reaped", "refused", "detached", "crash", "hooks"] {
        assert!(chosen.is_ok() || seen.contains(&kind), "no seed reached {kind}");
    }
}

fn play(random: &mut Rng, seen: &mut Vec<&str>) {
    let fleet = Fleet::new();
    ignore(&fleet, ".env\ndata/\n");
    fs::write(fleet.repo.join("README.md"), "stashed").unwrap();
    fleet.git(&fleet.repo, &["stash"]);
    // The main checkout is on another branch, so that work can land without touching it.
    fleet.git(&fleet.repo, &["switch", "--create", "mine"]);
    fs::write(fleet.repo.join("draft.txt"), "the user's own").unwrap();
    let hooks = failing_hooks(&fleet);
    let main_checkout = || {
        let own = ["HEAD", "index", "logs/refs/stash"]
            .map(|it| fs::read(fleet.repo.join(".git").join(it)).unwrap());
        (files(&fleet.repo), own, fleet.git(&fleet.repo, &["rev-parse", "HEAD", "stash"]))
    };
    let (untouched, tree) = (main_checkout(), Tree::new(&fleet, "w"));

    for round in 0..10 {
        (0..random.usize(1..8)).for_each(|_| work(random, &tree));
        let (is_rebasing, is_landed) = (random.u8(..6) == 0, random.u8(..3) == 0);
        if is_rebasing || is_landed {
            tree.git("checkout --quiet -B worktree-w");
            tree.git("add --all");
            tree.git(&format!("commit --allow-empty --message {round}"));
        }
        if is_rebasing {
            tree.try_git("rebase --exec exit\t1 HEAD^");
        } else if is_landed {
            tree.git("update-ref refs/heads/main HEAD");
        }
        let (before, has_hooks) = (tree.everything(), random.u8(..3) == 0);
        seen.extend(before.1.ends_with("\nHEAD").then_some("detached"));
        if has_hooks {
            seen.push("hooks");
            fleet.git(&fleet.repo, &["config", "core.hooksPath", hooks.to_str().unwrap()]);
        }

        let verb = ["close", "close", "archive", "reap"][random.usize(..4)];
        eprintln!("round {round}: {verb}, rebasing {is_rebasing}, landed {is_landed}");
        if is_rebasing {
            seen.push("refused");
            let said = fleet.muster(&[verb, "w"]).run();
            assert_mentions(&(said.stdout + &said.stderr), &["rebase is in progress"]);
        } else {
            seen.extend(with_crash(random, &fleet, &REMOVING, &[verb, "w"]));
            let state = tree.row()["state"].as_str().map(str::to_owned);
            let expected = match (verb, is_landed) {
                ("archive", _) => "archived",
                (_, true) => "reaped",
                // Work that landed in an earlier round may be all that it has.
                _ if state.is_none() => "reaped",
                ("close", false) => "parked",
                _ => "live",
            };
            seen.push(expected);
            assert_eq!(state.as_deref().unwrap_or("reaped"), expected);
            assert_eq!(
                (tree.path.exists(), tree.has_branch()),
                (expected == "live", expected != "reaped")
            );
            if expected != "live" {
                let by_undo = expected == "reaped" || random.bool();
                let way_back: &[&str] = if by_undo { &["undo"] } else { &["resume", "w"] };
                with_crash(random, &fleet, &REBUILDING, way_back);
            }
        }
        assert_eq!(tree.everything(), before);
        assert_eq!(main_checkout(), untouched);
        if has_hooks {
            fleet.git(&fleet.repo, &["config", "--unset", "core.hooksPath"]);
        }
        if is_rebasing {
            tree.git("rebase --abort");
        }
    }
    tree.git("fsck --no-dangling");
}

/// The command must succeed all the same. Says so if the daemon was killed under it.
fn with_crash(
    random: &mut Rng,
    fleet: &Fleet,
    points: &[&str],
    args: &[&str],
) -> Option<&'static str> {
    let point = points.get(random.usize(..points.len() + 2));
    eprintln!("{args:?} with a crash at {point:?}");
    point.iter().for_each(|point| fleet.arm_fault(point, "kill"));
    fleet.json(args);
    fs::remove_file(fleet.root.join("faults").join(point?)).err().map(|_| "crash")
}

fn work(random: &mut Rng, tree: &Tree) {
    let name = FILES[random.usize(..FILES.len())];
    let file = tree.path.join(name);
    // A file may stand where a folder was, and the other way round.
    let clear = || {
        let _ = fs::remove_dir_all(&file).or_else(|_| fs::remove_file(&file));
        let parent = file.parent().unwrap();
        let _ = fs::remove_file(parent);
        fs::create_dir_all(parent).unwrap();
    };
    match random.u8(..12) {
        0..=4 => {
            clear();
            fs::write(&file, Vec::from_iter((0..random.usize(..40)).map(|_| random.u8(..))))
                .unwrap();
            fs::set_permissions(&file, Permissions::from_mode([0o644, 0o755][random.usize(..2)]))
                .unwrap();
        }
        5 => clear(),
        6 => {
            clear();
            symlink("../nowhere", &file).unwrap();
        }
        7 | 8 => tree.try_git("add --all src"),
        9 => tree.try_git("add --intent-to-add run.sh"),
        10 => tree.try_git("commit --all --message Work"),
        _ => drop(tree.git("switch --quiet --detach")),
    }
}
