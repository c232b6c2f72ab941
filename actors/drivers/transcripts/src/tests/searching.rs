//! The index follows the files, and a query is only ever words.

use super::records::*;
use super::*;
use crate::Search;

/// Each snippet, with its matches in brackets.
fn search(machine: &Machine, query: &str) -> Vec<String> {
    let history = machine.scan();
    let search = Search { query, conversations_max: 5, snippets_max: 2, reindex: false };
    let among: Vec<_> = history.listed().collect();
    let hits = machine.library().search(&among, search, &|_, _| {}).unwrap();
    let marked = |mut snippet: crate::Snippet| {
        for span in snippet.matches.iter().rev() {
            snippet.text.insert(span.end, ']');
            snippet.text.insert(span.start, '[');
        }
        snippet.text
    };
    hits.into_iter().flat_map(|hit| hit.snippets).map(marked).collect()
}

#[test]
fn every_word_must_begin_a_word_of_the_dialogue() {
    let machine = Machine::new();
    machine.write(CLAUDE, &[user(0, "The café's\nlogin fails"), result(1, "Bash", "login secret")]);
    assert_eq!(search(&machine, "LOG cafe"), ["The [café]'s [login] fails"]);
    assert_eq!(search(&machine, "\"login\" (fail*) -- ;"), ["The café's [login] [fails]"]);
    for query in ["ogin", "secret", "login OR nothing"] {
        assert_eq!(search(&machine, query), [""; 0]);
    }
}

#[test]
fn the_index_follows_appends_rewrites_removals_and_its_own_damage() {
    let machine = Machine::new();
    let path = machine.write(CLAUDE, &[user(0, "red apple")]);
    assert_eq!(search(&machine, "apple").len(), 1);
    machine.write(CLAUDE, &[assistant(1, "m1", 1, text("green apple"))]);
    assert_eq!(search(&machine, "apple").len(), 2);
    fs::write(&path, lines(&[user(0, "one apple")])).unwrap();
    assert_eq!(search(&machine, "apple"), ["one [apple]"]);
    let index = crate::cache::file(&machine.home().cache_dir(), "search");
    fs::write(&index, "x".repeat(5000)).unwrap();
    assert_eq!(search(&machine, "apple"), ["one [apple]"]);
    fs::remove_file(path).unwrap();
    assert_eq!(search(&machine, "apple"), [""; 0]);
    let count = "SELECT count(*) FROM messages";
    let kept = rusqlite::Connection::open(index).unwrap().query_one(count, [], |row| row.get(0));
    assert_eq!(kept, Ok(0));
}
