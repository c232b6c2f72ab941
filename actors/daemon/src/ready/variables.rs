//! The variables that a workspace adds to each of its sessions.

use muster_events::{SiteKind, Workspace};
use muster_home::Environment;

use super::Recipe;
use super::furnish::SCRIPTS;
use crate::environments::joined_paths;

/// Ports after the first that have a variable of their own.
const NAMED_PORTS_MAX: usize = 9;

impl Recipe {
    pub fn add_variables(&self, workspace: &Workspace, env: &mut Environment) {
        if let Some(root) = &self.root {
            env.set("MUSTER_ROOT", root.to_string_lossy());
        }
        if let Some(ports) = workspace.readiness.ports {
            env.set("MUSTER_PORT", ports.first.to_string());
            env.set("MUSTER_PORT_LAST", ports.last.to_string());
            for (at, port) in (ports.first..=ports.last).enumerate().skip(1).take(NAMED_PORTS_MAX) {
                env.set(format!("MUSTER_PORT_{at}"), port.to_string());
            }
        }
        // A config cannot make a session pass for another, or send its hooks elsewhere.
        let own = self.provisions.env.iter().filter(|(name, _)| !name.starts_with("MUSTER_"));
        let mut provided: Environment = own.map(|(name, it)| (name, expanded(it, env))).collect();
        if workspace.site.kind == SiteKind::Worktree && !self.provisions.scripts.is_empty() {
            let path = provided.get("PATH").or(env.get("PATH")).unwrap_or_default();
            let scripts = workspace.site.path.join(SCRIPTS);
            provided.set("PATH", joined_paths(path, &scripts.to_string_lossy()));
        }
        env.provide(provided);
    }
}

/// With each `${NAME}` that is set replaced by its value. Any other `$` is just text.
fn expanded(value: &str, env: &Environment) -> String {
    let mut pieces = value.split("${");
    let mut done = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').and_then(|(name, rest)| Some([env.get(name)?, rest])) {
            Some(replaced) => done.extend(replaced),
            None => done.extend(["${", piece]),
        }
    }
    done
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_variable_that_is_set_is_replaced() {
        let env = Environment::from_iter([("PORT", "20010"), ("ODD", "${PORT}")]);
        for (value, expected) in [
            ("http://localhost:${PORT}/${PORT}", "http://localhost:20010/20010"),
            ("pa$$word $PORT ${UNSET} ${ ${", "pa$$word $PORT ${UNSET} ${ ${"),
            ("${ODD}", "${PORT}"),
        ] {
            assert_eq!(expanded(value, &env), expected);
        }
    }
}
