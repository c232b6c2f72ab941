//! Variables, branch prefixes and ports.

use std::net::TcpListener;

use super::*;
use crate::harness::{assert_mentions, number};

#[test]
fn variables_come_in_layers_and_no_value_enters_the_log() {
    let fleet = Fleet::new();
    fleet.git(&fleet.repo, &["remote", "add", "origin", "git@example.com:Acme/shop.git"]);
    fleet.configure(
        "worktree:\n  env: {A: global, B: global, C: global, URL: 'localhost:${MUSTER_PORT_1}'}\n\
         repos:\n  demo:\n    env: {C: by-name, MUSTER_WORKSPACE: forged}\n  \
         acme/shop:\n    env: {B: by-slug, C: by-slug, TOKEN: hunter2-$HOME}\n  \
         acme/other:\n    env: {A: wrong}\n",
    );
    let port = number(&fleet.json(&["new", "one", "--no-agent"])["ports"]["first"]);
    assert_eq!(
        printed(&fleet, "one", "echo $A $B $C $TOKEN $URL $MUSTER_WORKSPACE $MUSTER_ROOT"),
        format!(
            "global by-slug by-name hunter2-$HOME localhost:{} demo/one {}",
            port + 1,
            fleet.repo.display()
        )
    );
    fleet.json(&["new", "mine", "--here", "--no-agent"]);
    assert_eq!(printed(&fleet, "mine", "echo $C"), "by-name");

    // What is started from inside that session gets its own repository's variables only.
    let other = fleet.repository("other");
    let inner = format!(
        "muster new two --no-agent --repo '{}' && muster spawn two -- sh -c 'echo \"$B/$TOKEN.\" > seen'",
        other.display()
    );
    printed(&fleet, "one", &inner);
    let seen = PathBuf::from(text(&row(&fleet, "two")["path"])).join("seen");
    let seen =
        fleet.wait_for("it runs", || fs::read_to_string(&seen).ok().filter(|it| !it.is_empty()));
    assert_eq!(seen, "global/.\n");

    let plan = fleet.muster(&["setup", "one", "--dry-run"]).ok();
    assert_mentions(&plan, &["Variables", "TOKEN"]);
    assert!(
        !plan.contains("hunter2") && !fleet.muster(&["log", "export"]).ok().contains("hunter2")
    );
    assert!(
        !fleet.files_holding("hunter2").iter().any(|it| it.starts_with(fleet.home.join("log")))
    );
}

#[test]
fn a_mistake_is_refused_with_its_line_and_quotes_no_value() {
    let fleet = Fleet::new();
    for (yaml, expected) in [
        ("env: TOKEN=hunter2", "worktree.env: expected keys with values, found text"),
        ("env: {TOKEN=hunter2}", "worktree.env.TOKEN: expected text"),
        ("env: {TOKEN=hunter2: x}", "a name has `=`"),
        ("mounts: [{source: a, link_at: ../up}]", "mounts[0].link_at: expected a relative path"),
        ("mounts: [{source: a, link_at: .git/hooks}]", "mounts[0].link_at"),
        ("mounts: [{source: a}]", "`link_at` is missing"),
        ("scripts: [{name: a}]", "exactly one of `content` and `source`"),
        ("scripts: [{name: a, content: b, source: c}]", "exactly one of"),
        ("scripts: [{name: ../a, content: b}]", "scripts[0].name"),
        ("branch_prefix: 'a b'", "git allows no branch"),
        ("ports: {first: 10, last: 12}", "expected room for `count` ports"),
    ] {
        fleet.configure(format!("worktree:\n  {yaml}\n"));
        let said = fleet.muster(&["new", "--no-agent"]).fails(1);
        assert_mentions(&said, &["config.yaml:2", expected, "Hint:"]);
        assert!(!said.contains("hunter2"), "{said}");
    }
}

#[test]
fn a_branch_gets_the_prefix_of_its_repository() {
    let fleet = Fleet::new();
    let other = fleet.repository("other");
    fleet.configure("worktree:\n  branch_prefix: wip-\nrepos:\n  demo:\n    branch_prefix: me/\n");
    fleet.git(&fleet.repo, &["branch", "me/taken"]);
    assert_eq!(fleet.json(&["new", "fix", "--no-agent"])["branch"], "me/fix");
    assert_eq!(fleet.json(&["new", "taken", "--no-agent"])["branch"], "me/taken-2");
    let new = fleet.muster(&["new", "fix", "--no-agent", "--json"]).cwd(other);
    assert_eq!(new.json()["branch"], "wip-fix");
}

#[test]
fn each_workspace_keeps_ports_that_were_free_and_that_no_other_has() {
    let fleet = Fleet::new();
    // Three ranges of two ports, below those that the system hands out.
    let bind = |port: u16| TcpListener::bind(("127.0.0.1", port)).ok();
    let block =
        |first: u16| Some((first, (first..first + 6).map(bind).collect::<Option<Vec<_>>>()?));
    let start = 10_000 + (std::process::id() % 900) as u16 * 10;
    let (first, mut held) = (start..19_990).step_by(10).find_map(block).unwrap();
    let _server = held.swap_remove(3);
    drop(held);
    fleet.configure(format!(
        "worktree:\n  ports: {{first: {first}, last: {}, count: 2}}\n",
        first + 5
    ));
    // Another test's child holds a copy of each socket until it has started its program.
    fleet.wait_until("the ports are free", || {
        [0, 1, 4, 5]
            .iter()
            .all(|at| std::net::TcpStream::connect(("127.0.0.1", first + at)).is_err())
    });

    let both = ["a", "b"].map(|name| fleet.muster(&["new", name, "--no-agent", "--json"]).start());
    let mut firsts = both.map(|it| number(&it.finish().exited_with(0).json()["ports"]["first"]));
    let of_a = firsts[0];
    firsts.sort_unstable();
    assert_eq!(firsts, [first, first + 4].map(u64::from));
    let third = fleet.muster(&["new", "c", "--no-agent"]).run().exited_with(0);
    assert_mentions(&third.stderr, &["It has no ports"]);

    fleet.kill_daemon();
    fleet.json(&["setup", "a", "--wait"]);
    let ports =
        printed(&fleet, "a", "echo $MUSTER_PORT $MUSTER_PORT_1 $MUSTER_PORT_LAST $MUSTER_PORT_2");
    assert_eq!(ports, format!("{of_a} {0} {0}", of_a + 1));
}
