//! Reading on from the cache gives what reading it all again would.

use std::os::unix::fs::PermissionsExt;

use super::providers::logs;
use super::records::*;
use super::*;
use crate::transcript::{Scope, Transcript};

const DAMAGE: [&[u8]; 7] =
    [b"{\"type\":\"us", b"\n", b"\r\n", b"\0\0\0", b"\xff\xfe\n", b"[1]\n", b"{\"type\":7}"];

#[test]
fn reading_in_arbitrary_pieces_equals_reading_whole() {
    let seed = fastrand::u64(..);
    let mut rng = fastrand::Rng::with_seed(seed);
    for (name, records) in logs().into_iter().cycle().take(64) {
        let mut bytes = Vec::new();
        for _ in 0..rng.usize(1..30) {
            bytes.extend(lines(&[rng.choice(&records).unwrap().clone()]).bytes());
            bytes.extend(DAMAGE.get(rng.usize(..30)).copied().unwrap_or_default());
        }
        let machine = Machine::new();
        let path = machine.append(name, "");
        let library = machine.library();
        let (root, source) =
            library.roots.iter().find_map(|root| Some((root, root.source(&path)?))).unwrap();
        let (mut pieced, mut rest) = (Transcript::default(), &bytes[..]);
        while !rest.is_empty() {
            let length_max = rng.choice([3, 200, 2000, 2000]).unwrap();
            machine
                .append(name, rest.split_off(..rng.usize(1..=length_max).min(rest.len())).unwrap());
            pieced.refresh(root, &source, Scope::default()).unwrap();
            let coding = bincode::config::standard();
            let stored = bincode::serde::encode_to_vec(&pieced, coding).unwrap();
            pieced = bincode::serde::decode_from_slice(&stored, coding).unwrap().0;
        }
        let mut whole = Transcript::default();
        whole.refresh(root, &source, Scope::default()).unwrap();
        assert_eq!(pieced, whole, "{name} with seed {seed}");
    }
}

#[test]
fn appending_a_line_reads_only_that_line() {
    let machine = Machine::new();
    let path = machine.write(CLAUDE, &vec![user(0, "go"); 100]);
    assert_eq!(machine.scan().bytes_read, path.metadata().unwrap().len());
    assert_eq!(machine.scan().bytes_read, 0);
    let line = lines(&[assistant(1, "m1", 5, text("a"))]);
    machine.append(CLAUDE, &line);
    assert_eq!(machine.scan().bytes_read, line.len() as u64);
    assert_eq!((machine.only().prompts, machine.only().answers), (100, 1));
}

#[test]
fn bad_and_huge_lines_hide_nothing_and_are_counted() {
    let machine = Machine::new();
    machine.append(CLAUDE, "\u{feff}{\"type\":\"from the future\"}\nnot json\n{\"cut\": \n\n");
    machine.write(CLAUDE, &[result(0, "Bash", "x".repeat(9 << 20)), user(1, "go")]);
    let line = lines(&[assistant(2, "m1", 5, text("a"))]);
    machine.append(CLAUDE, &line[..40]);
    let counts = |it: Conversation| (it.prompts, it.answers, it.skipped_lines);
    assert_eq!(counts(machine.only()), (1, 0, 2));
    machine.append(CLAUDE, &line[40..]);
    assert_eq!(counts(machine.only()), (1, 1, 2));
}

#[test]
fn only_a_plain_file_is_opened() {
    let root = crate::Root::new("claude", None, std::path::Path::new("/dev")).unwrap();
    let source = crate::transcript::Source::lines(&root.folder.join("null"), "null");
    assert!(Transcript::default().refresh(&root, &source, Scope::default()).is_err());
}

#[test]
fn a_rewritten_file_is_read_from_its_start() {
    let machine = Machine::new();
    let path = machine.write(CLAUDE, &[user(0, "first"), user(1, "more")]);
    for (title, prompts) in [("first", 2), ("shorter", 1), ("longer", 3)] {
        if title != "first" {
            fs::write(&path, lines(&vec![user(0, title); prompts])).unwrap();
        }
        assert_eq!((&*machine.only().title, machine.only().prompts), (title, prompts as u64));
    }
    fs::remove_file(path).unwrap();
    assert_eq!(machine.scan().conversations.len(), 0);
}

#[test]
fn the_cache_is_private_and_may_be_damaged_or_impossible() {
    let machine = Machine::new();
    machine.write(CLAUDE, &[user(0, "go")]);
    machine.scan();
    let folder = machine.home().cache_dir();
    let file = crate::cache::file(&folder, "transcripts");
    let mode = |path: &PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&folder), mode(&file)), (0o700, 0o600));
    fs::write(&file, "x".repeat(5000)).unwrap();
    assert_eq!(machine.only().prompts, 1);
    assert_eq!(machine.scan().bytes_read, 0);
    fs::remove_dir_all(&folder).unwrap();
    fs::write(&folder, "").unwrap();
    assert_eq!(machine.only().prompts, 1);
}
