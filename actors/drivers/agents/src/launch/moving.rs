//! Takes a conversation's files from one profile's folder to another's.
//!
//! They are moved, so that no token is counted twice. The transcript goes last, which makes a move
//! that was cut short safe to repeat.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::{fs, iter};

use muster_events::{Conversation, Problem, Session};
use muster_home::files;

use crate::adapters::{Adapter, Search};

pub(super) fn bring_along(
    adapter: &dyn Adapter,
    session: &Session,
    to: &Path,
) -> Result<(), Problem> {
    let Some(conversation) = &session.conversation else { return Ok(()) };
    // A resumed session that has never started knows its transcript, but not the folder around it.
    let Some(from) = session.agent_home.as_deref().or_else(|| home_of(adapter, conversation))
    else {
        return Ok(());
    };
    if from.canonicalize().ok() == to.canonicalize().ok() {
        return Ok(());
    }
    let Some(transcript) = adapter.find_transcript(from, &conversation.id, Search::Thorough) else {
        return Ok(());
    };
    let others = adapter.belongings(from, &transcript, &conversation.id);
    for path in others.iter().filter(|path| path.exists()).chain(iter::once(&transcript)) {
        let Ok(relative) = path.strip_prefix(from) else { continue };
        move_tree(path, &to.join(relative)).map_err(|error| {
            Problem::new(format!("Cannot move {} to {}", path.display(), to.display()))
                .because(error)
                .hint("Nothing is lost. Make that folder writable, and restart the session.")
        })?;
    }
    Ok(())
}

/// The folder in which the agent would find this very transcript.
fn home_of<'a>(adapter: &dyn Adapter, conversation: &'a Conversation) -> Option<&'a Path> {
    let transcript = conversation.transcript.as_deref().filter(|path| path.is_file())?;
    transcript.ancestors().find(|folder| {
        let found = adapter.find_transcript(folder, &conversation.id, Search::Thorough);
        found.as_deref() == Some(transcript)
    })
}

fn move_tree(from: &Path, to: &Path) -> io::Result<()> {
    // Some people link one profile's transcripts into another.
    if to.canonicalize().is_ok_and(|to| from.canonicalize().is_ok_and(|from| from == to)) {
        return Ok(());
    }
    if from.symlink_metadata()?.is_dir() {
        for child in files::children(from) {
            move_tree(&child, &to.join(child.file_name().unwrap_or_default()))?;
        }
        return fs::remove_dir(from);
    }
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    if to.exists() && !fs::read(from)?.starts_with(&fs::read(to)?) {
        let mut spares = (1..).map(|count| to.with_added_extension(format!("replaced-{count}")));
        fs::rename(to, spares.find(|spare| !spare.exists()).unwrap_or_default())?;
    }
    match fs::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            files::write_private(to, &fs::read(from)?)?;
            fs::remove_file(from)
        }
        moved => moved,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transcript_leads_to_the_folder_that_it_is_in() {
        let dir = tempfile::tempdir().unwrap();
        let transcript = dir.path().join("projects/demo/abc.jsonl");
        fs::create_dir_all(transcript.parent().unwrap()).unwrap();
        fs::write(&transcript, "one\n").unwrap();
        let conversation = Conversation { id: "abc".to_owned(), transcript: Some(transcript) };
        assert_eq!(home_of(crate::adapters::adapter("claude"), &conversation), Some(dir.path()));
    }

    #[test]
    fn a_folder_that_both_profiles_share_stays() {
        let dir = tempfile::tempdir().unwrap();
        let (from, to) = (dir.path().join("from"), dir.path().join("to"));
        fs::create_dir(&from).unwrap();
        fs::write(from.join("transcript"), "one\n").unwrap();
        std::os::unix::fs::symlink(&from, &to).unwrap();
        move_tree(&from, &to).unwrap();
        assert_eq!(fs::read_to_string(to.join("transcript")).unwrap(), "one\n");
    }

    #[test]
    fn a_file_in_the_way_is_kept_unless_the_moved_one_continues_it() {
        let dir = tempfile::tempdir().unwrap();
        let (from, to) = (dir.path().join("from"), dir.path().join("to"));
        for (in_the_way, is_kept) in [("one\n", false), ("other\n", true)] {
            fs::write(&from, "one\ntwo\n").unwrap();
            fs::write(&to, in_the_way).unwrap();
            move_tree(&from, &to).unwrap();
            assert_eq!(fs::read_to_string(&to).unwrap(), "one\ntwo\n");
            assert_eq!(
                (from.exists(), dir.path().join("to.replaced-1").exists()),
                (false, is_kept)
            );
        }
    }
}
