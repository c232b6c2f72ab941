//! A busy fleet under random kills of the daemon, stalled clients and a full disk.
//!
//! `MUSTER_SOAK=full` runs it at full size, and `MUSTER_SOAK_SEED=N` makes other choices.

mod footprint;
mod readers;
mod traffic;

use std::fs;
use std::time::{Duration, Instant};

use fastrand::Rng;

use self::footprint::Footprint;
use self::readers::Readers;
use self::traffic::Traffic;
use crate::harness::disk::{self, Disk};
use crate::harness::{Fleet, Github, assert_mentions, number, process};

/// The prompts of one stretch, which in the storm has one kill.
const STRETCH: usize = 10;

struct Size {
    agents: usize,
    /// Stretches with a kill.
    stormy: usize,
    /// Of those, the ones in which the disk fills.
    outages: usize,
    /// Stretches with one daemon, after the storm.
    calm: usize,
}

const SHORT: Size = Size { agents: 6, stormy: 6, outages: 1, calm: 4 };
const FULL: Size = Size { agents: 50, stormy: 100, outages: 4, calm: 100 };

#[test]
fn nothing_is_lost_doubled_or_leaked() {
    let size = match std::env::var("MUSTER_SOAK").as_deref() {
        Ok("full") => FULL,
        Ok(other) => panic!("MUSTER_SOAK is {other:?}, and can only be \"full\""),
        Err(_) => SHORT,
    };
    let seed = std::env::var("MUSTER_SOAK_SEED").map_or(1, |seed| seed.parse().unwrap());
    disk::with_mounts(|| soak(&size, seed));
}

fn soak(size: &Size, seed: u64) {
    println!("seed {seed}");
    let (began, mut random) = (Instant::now(), Rng::with_seed(seed));
    let (github, mut fleet) = (Github::start(), Fleet::new());
    fleet.observes = true;
    let disk = Disk::under(&fleet);
    assert!(disk.is_real || size.agents < FULL.agents, "the full soak needs a disk to fill");
    let traffic = Traffic::start(&fleet, &github, size.agents);
    let mut readers = Readers::start(&fleet, &traffic.agents[0]);
    let measure = |when: &str| {
        traffic.settle();
        let footprint = Footprint::of(&fleet);
        println!("{when}, at {} s: {footprint:?}", began.elapsed().as_secs());
        footprint
    };
    // Each agent has had a turn before anything is measured.
    (0..size.agents.div_ceil(STRETCH)).for_each(|_| traffic.stretch(|| {}));
    let before = measure("before the storm");

    let outages = random.choose_multiple(0..size.stormy, size.outages);
    for stretch in 0..size.stormy {
        let after = traffic.accepted() + random.usize(..STRETCH);
        let _stalled = readers.stall();
        traffic.stretch(|| {
            fleet.wait_until("more prompts are accepted", || traffic.accepted() >= after);
            std::thread::sleep(Duration::from_millis(random.u64(..50)));
            if outages.contains(&stretch) {
                outage(&fleet, &disk);
                readers.follow_anew();
            } else {
                kill(&fleet, &mut random);
            }
        });
    }
    measure("after the storm").assert_level_with(&before, &fleet);

    let (daemon, _stalled) = (fleet.daemon_pid(), readers.stall());
    let [_, midway, _, last] = [1, 2, 3, 4].map(|quarter| {
        (0..size.calm / 4).for_each(|_| traffic.stretch(|| {}));
        measure(&format!("after {quarter}/4 of the calm"))
    });
    let log = traffic.assert_all_arrived_once();
    last.assert_level_with(&midway, &fleet);
    assert_eq!(fleet.daemon_pid(), daemon);

    readers.assert_all_saw(&log);
    let count = |kind: &str| log.iter().filter(|record| record["type"] == kind).count();
    assert_eq!(count("actor.restarted"), 0);
    // A daemon that starts on a full disk may be unable to say so.
    assert!(count("daemon.started") > size.stormy - size.outages);
    fleet.muster(&["log", "verify"]).ok();
    println!("{} records, {} daemons logged their start", log.len(), count("daemon.started"));
}

/// One time in three, the next daemon is killed too, while it opens the log.
fn kill(fleet: &Fleet, random: &mut Rng) {
    let daemon = number(&fleet.json(&["daemon", "start"])["pid"]);
    process::kill(daemon);
    if random.usize(..3) == 0 {
        let _starting = fleet.muster(&["daemon", "start"]).start();
        let next = fleet.wait_for("the next daemon", || {
            let pid = fs::read_to_string(fleet.home.join("daemon.lock")).ok()?;
            pid.strip_suffix('\n')?.parse().ok().filter(|pid| *pid != daemon)
        });
        process::kill(next);
    }
}

/// The disk fills, the daemon is killed on it, and at last there is room again.
fn outage(fleet: &Fleet, disk: &Disk) {
    let daemon = number(&fleet.json(&["daemon", "start"])["pid"]);
    // muster frees its ballast to go on, and whatever fills the disk takes that too.
    let fill = || {
        let refusal = fleet.wait_for("a write is refused", || {
            disk.fill();
            let note = fleet.muster(&["notes", "post", &"no room ".repeat(1000)]).run();
            (note.code != Some(0)).then(|| note.exited_with(1).stderr)
        });
        assert_mentions(&refusal, &["log", "Hint"]);
        assert!(!refusal.contains("damaged"), "{refusal}");
    };
    fill();
    assert!(process::is_alive(daemon), "the full disk ended the daemon");
    process::kill(daemon);
    fill();
    disk.free();
}
