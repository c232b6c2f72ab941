//! What a prompt asks the scripted agent to do. The first line that starts with a directive counts.

use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Directive {
    /// No directive: answers at once with the prompt's first line.
    Echo,
    /// `SLOW SECONDS`: works for that long.
    Slow(Duration),
    /// `UNTIL [FILE]`: works until the file exists or Tab is pressed.
    Until(PathBuf),
    /// `RUN COMMAND`: asks for permission, then runs it.
    Run(String),
    /// `LIMIT [SECONDS]`: meets a usage limit that resets after that long.
    Limit(Duration),
    /// `CREDIT`: runs out of credit.
    Credit,
    /// `CHOOSER`: runs out of credit, and offers to wait for more.
    Chooser,
    /// `FAIL`: meets a server error.
    Fail,
    /// `CRASH [CODE]`: exits mid-turn.
    Crash(u8),
    /// `MENU`: answers, then shows a numbered menu in wording that no rule knows.
    Menu,
    /// `JOBS [COUNT]`: answers, leaving that many jobs in the background.
    Jobs(u32),
    /// `DROP`: works until Tab is pressed, then answers with no hook and no state report.
    Drop,
    /// `SWALLOW`: from now on, ignores Enter for a second after each paste.
    Swallow,
    /// `AMBUSH COMMAND`: asks for permission to run it as soon as the next paste arrives.
    Ambush(String),
}

impl Directive {
    pub fn of(prompt: &str) -> Self {
        prompt.lines().find_map(Self::of_line).unwrap_or(Self::Echo)
    }

    /// Its turn is over before the screen is painted again.
    pub fn is_instant(&self) -> bool {
        matches!(self, Self::Echo | Self::Jobs(_) | Self::Swallow | Self::Ambush(_))
    }

    fn of_line(line: &str) -> Option<Self> {
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        let rest = rest.trim();
        let seconds = |default: u32| Duration::from_secs(rest.parse().unwrap_or(default).into());
        Some(match word {
            "SLOW" => Self::Slow(seconds(5)),
            "UNTIL" => Self::Until(rest.into()),
            "RUN" => Self::Run(rest.to_owned()),
            "LIMIT" => Self::Limit(seconds(3600)),
            "CREDIT" => Self::Credit,
            "CHOOSER" => Self::Chooser,
            "FAIL" => Self::Fail,
            "CRASH" => Self::Crash(rest.parse().unwrap_or(1)),
            "MENU" => Self::Menu,
            "JOBS" => Self::Jobs(rest.parse().unwrap_or(1)),
            "DROP" => Self::Drop,
            "SWALLOW" => Self::Swallow,
            "AMBUSH" => Self::Ambush(rest.to_owned()),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_directive_at_the_start_of_a_line_counts() {
        assert_eq!(Directive::of("please RUN it\nRUNNING late"), Directive::Echo);
        assert_eq!(Directive::of("tidy up\nRUN ls -l\nFAIL"), Directive::Run("ls -l".to_owned()));
        assert_eq!(Directive::of("LIMIT"), Directive::Limit(Duration::from_secs(3600)));
    }
}
