//! `muster --help`, with the commands under headings. clap itself has only one flat list.
//!
//! Only names are listed here. clap lays out each part, from the commands' own definitions.

use clap::Command;

/// In the order in which a newcomer needs them.
const GROUPS: &[(&str, &str)] = &[
    ("Start here", "demo new ls send attach diff close doctor"),
    ("Sessions", "spawn read keys wait prompts snippets handoff stop restart continue reset"),
    ("Workspaces", "resume archive reap undo setup child adopt pin unpin repo"),
    ("Changes", "conflicts checkpoints park unpark"),
    ("GitHub", "inbox sync work join update-branch merge policy"),
    ("Agents working together", "notes epic role mcp"),
    ("Agents and accounts", "agent profile deploy run exec usage limits"),
    ("The past", "digest history links log why replay recording"),
    ("Other frontends and hooks", "web statusline report worktree-hook inject"),
    ("Upkeep", "daemon gc completions man"),
];

/// Changes only what `muster` prints as its own help.
pub fn grouped(muster: Command) -> Command {
    let head = render(muster.clone(), "{about-with-newline}\n{usage-heading} {usage}");
    let groups = GROUPS.iter().map(|&(heading, names)| {
        let members = names.split(' ').filter_map(|name| muster.find_subcommand(name));
        let members = members.enumerate().map(|(place, it)| it.clone().display_order(place));
        let group = Command::new("muster")
            .subcommands(members)
            .subcommand_help_heading(heading)
            .disable_help_subcommand(true)
            .disable_help_flag(true);
        render(group, "{all-args}")
    });
    let options = muster.clone().mut_subcommands(|it| it.hide(true)).disable_help_subcommand(true);
    let tail = render(options, "{all-args}{after-help}");
    let parts: Vec<String> = [head].into_iter().chain(groups).chain([tail]).collect();
    muster.override_help(parts.join("\n"))
}

/// With its styles, which clap strips where the output takes none.
fn render(command: Command, template: &'static str) -> String {
    command.help_template(template).render_help().ansi().to_string()
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::args::Cli;

    #[test]
    fn every_visible_command_is_in_exactly_one_group() {
        let muster = Cli::command();
        let visible = muster.get_subcommands().filter(|it| !it.is_hide_set());
        let mut visible: Vec<_> = visible.map(Command::get_name).collect();
        let mut listed: Vec<_> = GROUPS.iter().flat_map(|(_, names)| names.split(' ')).collect();
        visible.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, visible);
    }

    #[test]
    fn the_groups_stand_between_the_usage_and_the_options() {
        let help = grouped(Cli::command()).render_help().to_string();
        let parts = [
            "Usage: muster [OPTIONS] [COMMAND]\n\nStart here:\n  demo ",
            "Try the TUI",
            "\n\nSessions:\n  spawn ",
            "\n\nOptions:\n",
            "--json",
            "\n\nExamples:\n",
        ];
        let places = parts.map(|part| help.find(part));
        assert!(places[0].is_some() && places.is_sorted(), "{help}");
        assert!(!help.contains("Commands:"), "{help}");
    }
}
