//! A full-text index of what people and agents said, brought up to date before each search.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;

use muster_events::{Problem, Timestamp};
use rusqlite::params;
use serde::Serialize;

use crate::cache::{self, Cache};
use crate::reading::Detail;
use crate::transcript::Scope;
use crate::{Conversation, Library, Role};

const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS messages (
        id INTEGER PRIMARY KEY, path BLOB, conversation TEXT, is_user INTEGER, at INTEGER, text TEXT);
    CREATE INDEX IF NOT EXISTS owners ON messages (path, conversation);
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
        text, content = messages, content_rowid = id, tokenize = 'unicode61');
    CREATE TRIGGER IF NOT EXISTS removed AFTER DELETE ON messages BEGIN
        INSERT INTO words (words, rowid, text) VALUES ('delete', old.id, old.text);
    END";
const MATCHES: &str = "
    SELECT id, path, conversation FROM words JOIN messages ON id = words.rowid
    WHERE words MATCH ? ORDER BY rank";
/// The marks are control characters, which no indexed text has.
const SNIPPET: &str = "
    SELECT is_user, at, snippet(words, 0, char(1), char(2), '…', 24)
    FROM words JOIN messages ON id = words.rowid WHERE words MATCH ? AND words.rowid = ?";

#[derive(Clone, Copy, Debug)]
pub struct Search<'a> {
    /// Each of its words must begin a word of one message.
    pub query: &'a str,
    pub conversations_max: usize,
    pub snippets_max: usize,
    /// The index is made anew first.
    pub reindex: bool,
}

#[derive(Clone, Debug)]
pub struct Hit<'a> {
    pub conversation: &'a Conversation,
    pub snippets: Vec<Snippet>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Snippet {
    pub role: Role,
    pub at: Option<Timestamp>,
    /// One line.
    pub text: String,
    /// The bytes of `text` that matched.
    pub matches: Vec<Range<usize>>,
}

impl Library {
    /// The best matches among these conversations. `progress` hears of each file that is indexed.
    pub fn search<'a>(
        &self,
        among: &[&'a Conversation],
        search: Search,
        progress: &dyn Fn(usize, usize),
    ) -> Result<Vec<Hit<'a>>, Problem> {
        let words = search.query.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
        let query = words.map(|word| format!("\"{word}\"*")).collect::<Vec<_>>().join(" ");
        if query.is_empty() && !search.reindex {
            return Err(Problem::usage("There is no word to search for")
                .hint("Give some letters or digits, as in `muster history search login bug`."));
        }
        if search.reindex {
            cache::discard(&cache::file(&self.cache, "search"));
        }
        let attempt = || {
            let index = Cache::open(&self.cache, "search", TABLES)?;
            update(&index, among, progress)?;
            if query.is_empty() { Ok(Vec::new()) } else { find(&index, among, &query, search) }
        };
        let found = attempt().or_else(|error| {
            let is_reset = cache::discard_damaged(&cache::file(&self.cache, "search"), &error);
            if is_reset { attempt() } else { Err(error) }
        });
        found.map_err(|error| {
            Problem::new("Cannot use the search index").because(error).hint(format!(
                "Check that {} is writable and its disk has room. It is safe to delete.",
                self.cache.display()
            ))
        })
    }
}

fn update(
    index: &Cache,
    among: &[&Conversation],
    progress: &dyn Fn(usize, usize),
) -> rusqlite::Result<()> {
    let database = &index.database;
    let files: HashMap<_, _> = among
        .iter()
        .flat_map(|it| it.files.iter().map(|path| (path.as_path(), &it.root)))
        .collect();
    for (done, (path, root)) in files.iter().enumerate() {
        progress(done, files.len());
        let Some(source) = root.source(path) else { continue };
        // Taken before the look at the index, or two searches at once would both add the new lines.
        database.execute_batch("BEGIN IMMEDIATE")?;
        let mut transcript = index.get(path).unwrap_or_default();
        let is_new = transcript.stamps.is_empty();
        let scope = Scope { detail: Detail::Dialogue, ..Scope::default() };
        if let Ok(Some(refresh)) = transcript.refresh(root, &source, scope) {
            let key = cache::key(path);
            if is_new {
                database.execute("DELETE FROM messages WHERE path = ?", [key])?;
            }
            for id in &refresh.restarted {
                let delete = "DELETE FROM messages WHERE path = ? AND conversation = ?";
                database.execute(delete, params![key, id])?;
            }
            let mut keep =
                database.prepare_cached("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?)")?;
            let mut add =
                database.prepare_cached("INSERT INTO words (rowid, text) VALUES (?, ?)")?;
            for reading in &mut transcript.readings {
                reading.turns.clear();
                for entry in &reading.entries {
                    let (is_user, at) = (entry.role == Role::User, entry.at.map(|at| at.0));
                    let id = keep.insert(params![key, reading.id, is_user, at, entry.text])?;
                    add.execute(params![id, entry.text])?;
                }
            }
            index.put(path, &transcript)?;
        }
        database.execute_batch("COMMIT")?;
    }
    let sweep = database.unchecked_transaction()?;
    for key in index.sweep(|path| files.contains_key(path))? {
        database.execute("DELETE FROM messages WHERE path = ?", [key])?;
    }
    sweep.commit()
}

fn find<'a>(
    index: &Cache,
    among: &[&'a Conversation],
    query: &str,
    search: Search,
) -> rusqlite::Result<Vec<Hit<'a>>> {
    let owners: HashMap<(PathBuf, &str), usize> = (among.iter().enumerate())
        .flat_map(|(at, it)| it.files.iter().map(move |path| ((path.clone(), it.id.as_str()), at)))
        .collect();
    let (mut hits, mut places, mut seen) = (Vec::new(), HashMap::new(), HashSet::new());
    let (mut matches, mut snippet) =
        (index.database.prepare(MATCHES)?, index.database.prepare(SNIPPET)?);
    let mut rows = matches.query([query])?;
    while let Some(row) = rows.next()? {
        let path = cache::path(row.get_ref(1)?.as_blob()?).to_owned();
        let Some(&owner) = owners.get(&(path, row.get_ref(2)?.as_str()?)) else { continue };
        if !places.contains_key(&owner) && hits.len() < search.conversations_max {
            places.insert(owner, hits.len());
            hits.push(Hit { conversation: among[owner], snippets: Vec::new() });
        }
        let Some(hit) = places.get(&owner).map(|place| &mut hits[*place]) else { continue };
        if hit.snippets.len() < search.snippets_max {
            let found = snippet.query_row(params![query, row.get::<_, i64>(0)?], Snippet::of)?;
            if seen.insert((owner, found.text.clone())) {
                hit.snippets.push(found);
            }
        }
    }
    Ok(hits)
}

impl Snippet {
    fn of(row: &rusqlite::Row) -> rusqlite::Result<Self> {
        let marked = row.get_ref(2)?.as_str()?.split_whitespace().collect::<Vec<_>>().join(" ");
        let (mut text, mut matches) = (String::new(), Vec::new());
        for (index, piece) in marked.split(['\x01', '\x02']).enumerate() {
            if index % 2 == 1 {
                matches.push(text.len()..text.len() + piece.len());
            }
            text += piece;
        }
        let role = if row.get(0)? { Role::User } else { Role::Assistant };
        Ok(Self { role, at: row.get::<_, Option<i64>>(1)?.map(Timestamp), text, matches })
    }
}
