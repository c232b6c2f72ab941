//! What the pilot is told about one program and one prompt. All of it is data with defaults, so a
//! holder can serve an agent that it has never heard of, and a daemon of another version.

use std::time::Duration;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};

/// How to read one program's screen. A regular expression is matched against one row at a time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    pub kind: Kind,
    /// Each look that its composer can have.
    pub composers: Vec<Composer>,
    /// The program reports its state once it has started, so what it paints before is suspect.
    pub reports: bool,
    /// Literal texts from the user's config.
    pub asking_patterns: Vec<String>,
    pub ready_patterns: Vec<String>,
    /// Regular expressions.
    pub asking: Vec<String>,
    /// The row that a visible cursor is in, at the program's prompt.
    pub prompt_row: Vec<String>,
    pub working: Vec<String>,
    pub limit: Vec<String>,
    /// The option of a limit chooser that waits.
    pub wait_option: Vec<String>,
    /// The first group is the number of jobs.
    pub background: Vec<String>,
    /// With nothing better to go by, a screen that is still for this long is idle.
    pub quiet_ms: u64,
    /// How long a report of `working` is believed while the screen stays still.
    pub stale_report_ms: u64,
    /// With fewer rows the program mangles pasted line feeds, and gets Alt+Enter for each.
    pub paste_rows_min: u16,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            kind: Kind::Command,
            composers: Vec::new(),
            reports: false,
            asking_patterns: Vec::new(),
            ready_patterns: Vec::new(),
            asking: Vec::new(),
            prompt_row: Vec::new(),
            working: Vec::new(),
            limit: Vec::new(),
            wait_option: Vec::new(),
            background: Vec::new(),
            quiet_ms: 1000,
            stale_report_ms: 15_000,
            paste_rows_min: 0,
        }
    }
}

impl Rules {
    /// What is typed into a shell or a command may be a password, so it is never kept.
    pub fn remembers_typing(&self) -> bool {
        self.kind == Kind::Agent
    }

    pub(super) fn has_composer(&self) -> bool {
        !self.composers.is_empty()
    }

    pub(super) fn quiet(&self) -> Duration {
        bounded(self.quiet_ms)
    }

    pub(super) fn stale_report(&self) -> Duration {
        bounded(self.stale_report_ms)
    }
}

/// Keeps a huge setting from overflowing an `Instant`.
fn bounded(ms: u64) -> Duration {
    Duration::from_millis(ms.min(u64::from(u32::MAX)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Agent,
    Shell,
    #[serde(other)]
    Command,
}

/// The box that an agent takes prompts in. Its first row is the glyph, a space and the text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Composer {
    pub glyph: String,
    /// The characters that the rows above and below it start with. Empty if it has no frame.
    pub frame: String,
    /// Every row starts with the glyph, not only the first.
    pub gutter: bool,
    pub cursor_visible: bool,
    /// When empty it always shows dim text, so a blank row is a draft.
    pub placeholder: bool,
}

/// One prompt, made ready for one program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Script {
    /// Written back to back, each as one paste. Enter follows.
    pub pastes: Vec<String>,
    /// A slash command. No turn shows when it is done, so the program is given a moment.
    pub is_command: bool,
}

impl Script {
    pub fn text(&self) -> String {
        self.pastes.concat()
    }
}

/// The expressions and literal texts of [`Rules`], compiled once.
pub(super) struct Matchers {
    pub asking: Matcher,
    pub ready: Matcher,
    pub prompt_row: Matcher,
    pub working: Matcher,
    pub limit: Matcher,
    pub wait_option: Matcher,
    pub background: Matcher,
}

impl Matchers {
    pub fn new(rules: &Rules) -> Self {
        Self {
            asking: Matcher::new(&rules.asking, &rules.asking_patterns),
            ready: Matcher::new(&[], &rules.ready_patterns),
            prompt_row: Matcher::new(&rules.prompt_row, &[]),
            working: Matcher::new(&rules.working, &[]),
            limit: Matcher::new(&rules.limit, &[]),
            wait_option: Matcher::new(&rules.wait_option, &[]),
            background: Matcher::new(&rules.background, &[]),
        }
    }
}

pub(super) struct Matcher {
    expressions: Vec<Regex>,
    literals: Vec<String>,
}

impl Matcher {
    /// An expression that this build cannot compile is left out, so that the session still runs.
    fn new(expressions: &[String], literals: &[String]) -> Self {
        Self {
            expressions: expressions.iter().filter_map(|text| Regex::new(text).ok()).collect(),
            literals: literals.iter().filter(|text| !text.trim().is_empty()).cloned().collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.expressions.is_empty() && self.literals.is_empty()
    }

    /// A row has lost its trailing blanks, which a literal such as `"> "` may end in.
    pub fn matches(&self, row: &str) -> bool {
        self.expressions.iter().any(|expression| expression.is_match(row))
            || self.literals.iter().any(|text| row.contains(text) || row.ends_with(text.trim_end()))
    }

    pub fn count(&self, row: &str) -> Option<u32> {
        let groups = self.expressions.iter().find_map(|expression| expression.captures(row))?;
        groups.get(1)?.as_str().parse().ok()
    }
}
