//! Pictures for prompts. Each is copied, since the agent may look at it long after it was named.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use muster_events::limits::PICTURE_BYTES_MAX;
use muster_events::{Problem, one_line};

use crate::{Environment, Home, files};

/// Programs that let a person pick an area of the screen, and the arguments before the file.
const CAMERAS: [(&str, &[&str]); 7] = [
    ("screencapture", &["-i"]),
    ("gnome-screenshot", &["--area", "--file"]),
    ("spectacle", &["--region", "--background", "--nonotify", "--output"]),
    ("grimshot", &["save", "area"]),
    ("maim", &["--select"]),
    ("scrot", &["--select"]),
    ("import", &[]),
];

impl Home {
    /// Returns the path of the copy.
    pub fn keep_picture(&self, path: &Path) -> Result<PathBuf, Problem> {
        let refuse = |cause: &dyn std::fmt::Display, hint: &str| {
            Problem::new(format!("Cannot use {} as a picture", path.display()))
                .because(cause)
                .hint(hint)
        };
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(PICTURE_BYTES_MAX + 1).read_to_end(&mut bytes))
            .map_err(|error| refuse(&error, "Check the path."))?;
        if bytes.len() as u64 > PICTURE_BYTES_MAX {
            let cause = format!("it is larger than {} MiB", PICTURE_BYTES_MAX >> 20);
            return Err(refuse(&cause, "Crop it, or scale it down."));
        }
        let ending = ending_of(&bytes)
            .ok_or_else(|| refuse(&"it is not a PNG, JPEG, GIF or WebP", "Save it as a PNG."))?;
        let folder = self.pictures_dir();
        let copy = folder.join(format!("{:.16}.{ending}", blake3::hash(&bytes).to_hex().as_str()));
        (files::create_private_dir(&folder).and_then(|()| files::write_private(&copy, &bytes)))
            .map_err(|error| refuse(&error, "Free some room on the disk."))?;
        Ok(copy)
    }

    /// Waits while the user picks an area, and returns the path of its picture.
    pub fn take_screenshot(&self) -> Result<PathBuf, Problem> {
        let env = Environment::current();
        let installed = |(name, args): &(&str, &'static [&'static str])| {
            Some((env.which(name, Path::new("/"))?, *args))
        };
        let (program, args) = CAMERAS.iter().find_map(installed).ok_or_else(|| {
            let names = CAMERAS.map(|(name, _)| name).join(", ");
            Problem::new("There is no program to take a screenshot with")
                .hint(format!("Install one of {names}; or give a file with --image PATH."))
        })?;
        let failed = |error| {
            Problem::new("Cannot take a screenshot")
                .because(error)
                .hint("Give a file with --image PATH.")
        };
        let folder = tempfile::tempdir().map_err(failed)?;
        let file = folder.path().join("screenshot.png");
        let mut command = Command::new(program);
        let output = command.args(args).arg(&file).stdin(Stdio::null()).output().map_err(failed)?;
        // Most of them end with 0 when the user cancels.
        if !file.metadata().is_ok_and(|found| found.len() > 0) {
            let said = one_line(&String::from_utf8_lossy(&output.stderr), 200);
            return Err(Problem::new("No screenshot was taken")
                .because(if said.is_empty() { "it was cancelled" } else { &said })
                .hint("Try again, or give a file with --image PATH."));
        }
        self.keep_picture(&file)
    }
}

fn ending_of(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("png"),
        [0xff, 0xd8, 0xff, ..] => Some("jpg"),
        [b'G', b'I', b'F', b'8', ..] => Some("gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("webp"),
        _ => None,
    }
}
