//! The YAML that people write, and that any repository can bring.

use muster_events::{NewLayout, Problem};
use muster_home::{Config, Home, ProjectFile, Snippets};

use crate::{assert_printable, folder_with};

/// The first line says which file the rest is. What is said of it is safe to show.
pub fn files(input: &[u8]) -> bool {
    if let Some(text) = input.strip_prefix(b"# snippets\n") {
        let snippets = Snippets::load(&Home::at(folder_with("snippets.yaml", text)), None);
        snippets.iter().for_each(|snippet| assert_printable(&snippet.prompt()));
        snippets.problems().iter().for_each(assert_showable);
        snippets.problems().is_empty()
    } else if let Some(text) = input.strip_prefix(b"# repository\n") {
        let file = ProjectFile::read(&folder_with(ProjectFile::PATH, text));
        let Ok(Some(file)) = file.inspect_err(assert_showable) else { return false };
        file.warnings.iter().for_each(|warning| assert_printable(warning));
        file.provisions.inspect_err(assert_showable).is_ok() && file.warnings.is_empty()
    } else {
        config(&Home::at(folder_with("config.yaml", input)))
    }
}

/// Saving a key changes that key, or else nothing.
fn config(home: &Home) -> bool {
    let Ok(mut loaded) = Config::load(home).inspect_err(assert_showable) else { return false };
    loaded.warnings.iter().for_each(|warning| assert_printable(warning));
    if Config::save_new_layout(home, NewLayout::Tabs).is_ok() {
        loaded.config.ui.terminal_new_layout = NewLayout::Tabs;
    }
    assert_eq!(Config::load(home).map(|saved| saved.config), Ok(loaded.config));
    loaded.warnings.is_empty()
}

fn assert_showable(problem: &Problem) {
    assert_printable(&problem.message);
    assert_printable(problem.hint.as_deref().expect("a mistake in a file comes with a hint"));
}
