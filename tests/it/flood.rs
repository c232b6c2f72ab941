//! One session's output, however much, is bounded in memory and on disk and holds up nobody.

use std::fs;

use muster_events::limits::{RECORDING_BYTES_MAX, SCROLLBACK_LINES_MAX, UNSEEN_OUTPUT_BYTES_MAX};

use crate::harness::files::files_below;
use crate::harness::{Fleet, number, process};

const PARTS: usize = 16;
const PART_BYTES: usize = (1 << 30) / PARTS;

fn terminal_bytes(fleet: &Fleet) -> u64 {
    let files = files_below(&fleet.home.join("terminals"));
    files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
}

#[test]
fn a_gigabyte_past_a_stalled_client_fills_neither_memory_nor_disk() {
    let fleet = Fleet::new();
    // Random letters, so that compression alone cannot keep the recording small.
    let mut random = fastrand::Rng::with_seed(1);
    let letter = |at| if at % 112 == 111 { '\n' } else { random.alphanumeric() };
    let noise: String = (0..PART_BYTES / 64).map(letter).collect();
    fs::write(fleet.root.join("noise"), noise).unwrap();
    let part = format!("cat{}", " noise".repeat(64));
    let flood = fleet.script(&format!(
        "cd '{}'; echo ready; read _; n=0; while [ $n -lt {PARTS} ]; do {part}; n=$((n + 1)); \
         touch part-$n; done; echo; echo all printed; read _",
        fleet.root.display()
    ));
    let neighbour = fleet.agent("claude");
    let mut typist = fleet.pty(&["attach", &neighbour.id], (80, 24));
    let stalled = fleet.pty(&["attach", &flood.id], (120, 40));
    typist.wait_for_text("Scripted Claude");
    stalled.wait_for_text("ready");
    stalled.set_stalled(true);

    flood.keys(&["enter"]);
    for part in 1..=PARTS {
        typist.type_text(&format!("typed {part}.\r"));
        typist.wait_for_text(&format!("echo: typed {part}."));
        neighbour.ask(&format!("sent {part}."));
        typist.wait_for_text(&format!("echo: sent {part}."));
        fleet.wait_until("more is printed", || fleet.root.join(format!("part-{part}")).exists());
        assert!(terminal_bytes(&fleet) < RECORDING_BYTES_MAX + (8 << 20));
    }
    flood.wait_for_text("all printed");

    #[cfg(target_os = "linux")]
    for pid in [number(&flood.row()["holder_pid"]), fleet.daemon_pid().unwrap()] {
        let peak = process::status(pid, "VmHWM").unwrap();
        assert!(peak.trim_end_matches(" kB").parse::<u64>().unwrap() < 128 << 10, "{peak}");
    }
    assert!(terminal_bytes(&fleet) > 1 << 20, "nothing was recorded");
    assert!(fleet.records(&["--session", &flood.id]).len() < 1000);
    let kept = fleet.muster(&["read", &flood.id, "--lines", "1000000"]).ok().lines().count();
    assert!((SCROLLBACK_LINES_MAX / 2..=SCROLLBACK_LINES_MAX + 40).contains(&kept), "{kept}");

    stalled.set_stalled(false);
    stalled.wait_for_text("all printed");
    assert!(stalled.bytes().len() < 8 << 20, "it was sent a backlog");
}

#[test]
fn a_flood_that_gives_way_to_typing_loses_nothing() {
    let fleet = Fleet::new();
    let lines: String = (0..9000).map(|line| format!("{line:0>110}\n")).collect();
    assert!(lines.len() > 3 * UNSEEN_OUTPUT_BYTES_MAX);
    fs::write(fleet.root.join("lines"), &lines).unwrap();
    let flood = fleet.script(&format!(
        "stty -echo; echo ready; read _; cat '{}/lines'; echo all printed; read _",
        fleet.root.display()
    ));
    flood.wait_for_text("ready");
    assert!(!fleet.home.join("last-typed").exists());

    flood.keys(&["enter"]);
    flood.wait_for_text("all printed");
    assert!(fleet.home.join("last-typed").exists());
    let kept = fleet.muster(&["read", &flood.id, "--lines", "10000"]).ok();
    assert!(kept.contains(&format!("ready\n{lines}all printed")));
}

#[test]
fn recording_can_be_turned_off() {
    let fleet = Fleet::new();
    fleet.configure("terminal:\n  record: false\n");
    let session =
        fleet.script("head -c 2000000 /dev/urandom | tr -cd a-z; echo; echo all printed; read _");
    session.wait_for_text("all printed");
    assert!(terminal_bytes(&fleet) < 16 << 10);
}
