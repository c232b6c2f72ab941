//! An agent's capabilities as a flat list, for the command line and the docs.

use muster_home::vocabulary::{Bypass, HookEvent, Operation, Signal, Verdict};
use serde::Serialize;

use super::{Capabilities, Support};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Row {
    pub capability: String,
    /// `yes`, `absent` or `not measured`.
    pub support: &'static str,
    /// The file, flag or name that does it.
    pub how: Option<String>,
}

/// Every agent has the same rows, in the same order.
pub fn rows(it: &Capabilities) -> Vec<Row> {
    let named = |name: &str, support| row(name, support, |how: &str| Some(how.to_owned()));
    let plain = |name: &str, support| row(name, support, |()| None);
    let mut rows = vec![
        named("profiles", it.profiles),
        named("credentials", it.credentials),
        plain("moves_conversations", it.moves_conversations),
        plain("exec", it.headless),
    ];
    rows.extend(Bypass::ALL.iter().map(|&key| named(&format!("bypass.{key}"), it.bypass.get(key))));
    rows.extend([
        named("system_doc", it.system_doc),
        named("skills", it.skills),
        named("mcp_servers", it.mcp_servers),
        named("hooks", it.hooks),
    ]);
    let event = |&key: &HookEvent| named(&format!("event.{key}"), it.events.get(key));
    let operation = |&key: &Operation| {
        row(&format!("operation.{key}"), it.operations.get(key), |tools| Some(tools.join(", ")))
    };
    let signal = |&key: &Signal| plain(&format!("signal.{key}"), it.signals.get(key));
    let verdict = |&key: &Verdict| plain(&format!("verdict.{key}"), it.verdicts.get(key));
    rows.extend(HookEvent::ALL.iter().map(event));
    rows.extend(Operation::ALL.iter().map(operation));
    rows.extend(Signal::ALL.iter().map(signal));
    rows.extend(Verdict::ALL.iter().map(verdict));
    rows
}

fn row<T>(name: &str, support: Support<T>, tell: impl Fn(T) -> Option<String>) -> Row {
    let (support, how) = match support {
        Support::Yes(how) => ("yes", tell(how)),
        Support::Absent => ("absent", None),
        Support::Unmeasured => ("not measured", None),
    };
    Row { capability: name.to_owned(), support, how }
}

#[cfg(test)]
mod tests {
    use muster_home::BUILT_IN_AGENTS;

    use super::*;

    const MARK: &str = "<!-- Generated from the adapters by their tests. -->\n";

    #[test]
    fn the_matrix_in_the_docs_is_current() {
        let agents = BUILT_IN_AGENTS.map(Capabilities::of);
        let line =
            |first: &str, cells: [String; 5]| format!("| {first} | {} |\n", cells.join(" | "));
        let mut table = line("", BUILT_IN_AGENTS.map(str::to_owned)) + &"|---".repeat(6) + "|\n";
        table += &line("Version", agents.map(|it| it.version.unwrap_or("none").to_owned()));
        let columns = agents.map(|agent| rows(&agent));
        for (index, first) in columns[0].iter().enumerate() {
            let cells = columns.each_ref().map(|rows| match &rows[index] {
                Row { how: Some(how), .. } => format!("yes: `{how}`"),
                Row { support, .. } => (*support).to_owned(),
            });
            table += &line(&first.capability, cells);
        }
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/deploy.md");
        let page = std::fs::read_to_string(path).unwrap();
        let (written, _) = page.split_once(MARK).unwrap();
        expect_test::expect_file![path].assert_eq(&format!("{written}{MARK}\n{table}"));
    }
}
