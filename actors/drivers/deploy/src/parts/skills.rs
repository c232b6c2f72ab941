//! Skills: a link to each one's folder, so that an edit needs no deploy.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use muster_events::Problem;

use crate::ledger::Claims;
use crate::plan::change::{self, Change};

const KIND: &str = "skill";
/// The agents keep skills of their own under these names.
const RESERVED: [&str; 2] = ["synced", ".system"];

/// Of two skills with one name, that of the later source is linked.
pub fn links(
    sources: &[PathBuf],
    folder: &Path,
    claims: &mut Claims,
) -> Result<Vec<Change>, Problem> {
    let mut wanted = BTreeMap::new();
    for source in sources {
        let skills = skills_in(source).map_err(|error| {
            change::failure("read", source, &error).hint("Correct `skills` in config.yaml.")
        })?;
        for skill in skills {
            let name = skill.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if RESERVED.contains(&name.as_str()) {
                return Err(Problem::new(format!(
                    "The skill {} has a reserved name",
                    skill.display()
                ))
                .hint("Rename its folder."));
            }
            // A link in its own place would lead nowhere.
            let is_in_place = source.canonicalize().ok() == folder.canonicalize().ok();
            wanted.extend((!is_in_place).then(|| (name, skill.display().to_string())));
        }
    }
    let mut changes = Vec::new();
    for name in claims.names(KIND, wanted.keys()) {
        let (path, after) = (folder.join(&name), wanted.remove(&name));
        let before = match change::read_link(&path) {
            Err(_) if after.is_none() => continue,
            before => before?,
        };
        let settled = claims.settle((KIND, &name), before.as_deref(), after.as_deref());
        if settled.map_err(|it| it.context(format!("Cannot deploy to {}", folder.display())))? {
            changes.push(Change { path, is_link: true, before, after });
        }
    }
    Ok(changes)
}

/// A source is one skill, or a folder of them.
fn skills_in(source: &Path) -> std::io::Result<Vec<PathBuf>> {
    let is_skill = |folder: &Path| folder.join("SKILL.md").is_file();
    if is_skill(source) {
        return Ok(vec![source.to_owned()]);
    }
    Ok(source.read_dir()?.flatten().map(|entry| entry.path()).filter(|it| is_skill(it)).collect())
}
