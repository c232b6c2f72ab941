//! The diff of a [`Comparison`], as a patch or line by line. No setting of the user's changes it.

use std::iter::Peekable;

use muster_events::limits::DIFF_FILE_BYTES_MAX;
use muster_events::{Comparison, DiffLine, FileDiff, FileStatus, LineKind};

use crate::plumbing::fields;
use crate::{Git, Result};

const SECTION: &str = "diff --git ";

impl Git {
    /// Whole, so that `git apply` takes it. With `paths`, only of those files and folders.
    pub fn patch(&self, of: &Comparison, paths: &[String], is_for_eyes: bool) -> Result<Vec<u8>> {
        let form: &[_] = if is_for_eyes { &["--patch"] } else { &["--patch", "--binary"] };
        self.compare(of, form, paths)
    }

    pub fn diff(&self, of: &Comparison, paths: &[String]) -> Result<Vec<FileDiff>> {
        let listed = self.compare(of, &["--name-status", "-z"], paths)?;
        Ok(parse(&listed, &String::from_utf8_lossy(&self.patch(of, paths, true)?)))
    }

    fn compare(&self, of: &Comparison, form: &[&str], paths: &[String]) -> Result<Vec<u8>> {
        let large = format!("core.bigFileThreshold={DIFF_FILE_BYTES_MAX}");
        let settings = [&large, "core.quotePath=false", "diff.suppressBlankEmpty=false"];
        let mut args: Vec<_> = settings.iter().flat_map(|setting| ["-c", setting]).collect();
        args.extend(["diff-tree", "-r", "-M"].iter().chain(form));
        args.extend(["--end-of-options", &of.base, &of.tree, "--"]);
        args.extend(paths.iter().map(String::as_str));
        self.plumbing(&of.root).feed(&args, &[])
    }
}

/// The names come from the list, where none is quoted. The patch has its sections in that order.
fn parse(listed: &[u8], patch: &str) -> Vec<FileDiff> {
    let mut listed = fields(listed).map(|field| String::from_utf8_lossy(field).into_owned());
    let (mut lines, mut files) = (patch.split('\n').peekable(), Vec::new());
    while let Some(letter) = listed.next().and_then(|status| status.chars().next()) {
        let status = match letter {
            'A' => FileStatus::Added,
            'D' => FileStatus::Deleted,
            'R' => FileStatus::Renamed,
            _ => FileStatus::Modified,
        };
        let old_path = if status == FileStatus::Renamed { listed.next() } else { None };
        let path = listed.next().unwrap_or_default();
        let mut file = FileDiff {
            path,
            old_path,
            status,
            binary: false,
            added: 0,
            removed: 0,
            lines: Vec::new(),
        };
        // A file that has become a link, or the reverse, is shown as removed and then added.
        for _ in 0..if letter == 'T' { 2 } else { 1 } {
            read_section(&mut file, &mut lines);
        }
        files.push(file);
    }
    files
}

fn read_section<'a>(file: &mut FileDiff, lines: &mut Peekable<impl Iterator<Item = &'a str>>) {
    lines.next();
    // The next line's number in the old file and the new, once a hunk has begun.
    let mut next = None::<(u32, u32)>;
    while let Some(line) = lines.next_if(|line| !line.starts_with(SECTION)) {
        let (mark, text) = line.split_at_checked(1).unwrap_or_default();
        let (kind, number, text) = match (mark, &mut next) {
            ("@", _) => {
                let mut starts = line.split(' ').skip(1).map(|range| {
                    range.get(1..).and_then(|it| it.split(',').next()?.parse().ok()).unwrap_or(0)
                });
                let (old, new) = (starts.next().unwrap_or(0), starts.next().unwrap_or(0));
                next = Some((old, new));
                (LineKind::Hunk, new, line)
            }
            ("+", Some((_, new))) => {
                file.added += 1;
                (LineKind::Added, advance(new), text)
            }
            ("-", Some((old, _))) => {
                file.removed += 1;
                (LineKind::Removed, advance(old), text)
            }
            (" ", Some((old, new))) => {
                advance(old);
                (LineKind::Same, advance(new), text)
            }
            _ => {
                file.binary |= line.starts_with("Binary files ");
                continue;
            }
        };
        file.lines.push(DiffLine { kind, number, text: text.trim_end_matches('\r').to_owned() });
    }
}

fn advance(number: &mut u32) -> u32 {
    std::mem::replace(number, number.saturating_add(1))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::testing::Sandbox;

    #[test]
    fn odd_files_keep_their_own_lines_and_numbers() {
        let sandbox = Sandbox::new();
        let root = sandbox.repository("api");
        sandbox.commit(&root, "link", "a file\n");
        sandbox.commit(&root, "old name", "moved\n");
        let base = sandbox.commit(&root, "z", "1\n2\n3\n4\n5\n-- six\n\n8");
        fs::write(root.join("z"), "1\n2\n3\n4\n5\n++ six\ndiff --git a b\n\n8").unwrap();
        fs::write(root.join("data"), b"\0\xff").unwrap();
        fs::write(root.join("empty"), "").unwrap();
        fs::rename(root.join("old name"), root.join("new\n\"näme\"")).unwrap();
        fs::remove_file(root.join("link")).unwrap();
        std::os::unix::fs::symlink("z", root.join("link")).unwrap();

        let tree = sandbox.git.files_in(&root).unwrap().tree;
        let files = sandbox.git.diff(&Comparison { root, base, tree }, &[]).unwrap();
        let told: Vec<_> =
            files.iter().map(|it| format!("{}: {}", it.path, it.summary())).collect();
        assert_eq!(
            told,
            [
                "data: new, binary or very large",
                "empty: new, +0 -0",
                "link: +1 -1",
                "new\n\"näme\": renamed from old name, +0 -0",
                "z: +2 -1"
            ]
        );
        let lines =
            files[4].lines[3..].iter().map(|it| format!("{:?} {} {}", it.kind, it.number, it.text));
        assert_eq!(
            lines.collect::<Vec<_>>().join("|"),
            "Same 5 5|Removed 6 -- six|Added 6 ++ six|Added 7 diff --git a b|Same 8 |Same 9 8"
        );
    }
}
