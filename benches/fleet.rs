//! The same sessions, in muster or in tmux.

use std::fs;
use std::time::{Duration, Instant};

use crate::sandbox::{Sandbox, output_of};
use crate::window::{COLUMNS, ROWS, Window};
use crate::{Result, processes};

const SCROLLBACK_LINES: usize = 10_000;
/// Ends a session's script: it shows [`READY`], and then whatever is typed.
pub const ECHO: &str = "stty raw -echo; printf '\\136'; exec cat";
/// No frontend's own text or escape sequence has it.
pub const READY: u8 = b'^';
/// Lets a frontend finish its first frames.
const SETTLE_PAUSE: Duration = Duration::from_millis(300);
const PRINTING_PATIENCE: Duration = Duration::from_secs(60);

/// How the user looks at a session.
#[derive(Clone, Copy, PartialEq)]
pub enum Frontend {
    Attach,
    Tui,
    Tmux,
}

/// Each of muster's sessions has a worktree of its own, and each of tmux's a window.
pub struct Fleet {
    pub sandbox: Sandbox,
    frontend: Frontend,
    sessions: usize,
}

impl Fleet {
    pub fn new(frontend: Frontend) -> Result<Self> {
        Self::with_files(frontend, 1)
    }

    /// With so many files in each worktree.
    pub fn with_files(frontend: Frontend, files: usize) -> Result<Self> {
        let sandbox = Sandbox::new()?;
        if frontend == Frontend::Tmux {
            let config = format!("set -g status off\nset -g history-limit {SCROLLBACK_LINES}\n");
            fs::write(sandbox.home.join("tmux.conf"), config)?;
        } else {
            sandbox.repository(files)?;
            sandbox.run("muster daemon start")?;
        }
        Ok(Self { sandbox, frontend, sessions: 0 })
    }

    /// Starts `count` more sessions, each on this shell script.
    pub fn start(&mut self, count: usize, script: &str) -> Result<()> {
        for session in self.sessions..self.sessions + count {
            let line = match (self.frontend, session) {
                (Frontend::Tmux, 0) => {
                    format!("tmux -f tmux.conf new-session -d -x {COLUMNS} -y {ROWS}")
                }
                (Frontend::Tmux, _) => "tmux new-window -d".to_owned(),
                _ => {
                    self.sandbox.run(&format!("muster new w{session} --no-agent --repo repo"))?;
                    format!("muster spawn w{session} --")
                }
            };
            output_of(self.sandbox.command(&line).args(["sh", "-c", script]))?;
        }
        self.sessions += count;
        Ok(())
    }

    /// Starts sessions that each print a full scrollback, and returns once it can all be read back.
    pub fn start_full(&mut self, count: usize) -> Result<()> {
        let (text, first) = (plain_text(|lines, _| lines < SCROLLBACK_LINES), self.sessions);
        fs::write(self.sandbox.home.join("text"), &text)?;
        self.start(count, &format!("cat ~/text; {ECHO}"))?;
        let expected = format!("{text}{}", char::from(READY));
        let deadline = Instant::now() + PRINTING_PATIENCE;
        for session in first..self.sessions {
            let line = match self.frontend {
                Frontend::Tmux => format!("tmux capture-pane -p -S - -t :{session}"),
                _ => format!("muster read w{session} --lines {}", SCROLLBACK_LINES + 1),
            };
            while self.sandbox.run(&line)?.trim_end() != expected {
                if Instant::now() > deadline {
                    return Err(format!("`{line}` does not give what was printed").into());
                }
                std::thread::sleep(Duration::from_millis(50));
            }
        }
        Ok(())
    }

    /// Shows the first session once that is [`READY`], and gives it the keys.
    pub fn open(&self) -> Result<Window> {
        let mut command = self.sandbox.command(match self.frontend {
            Frontend::Attach => "muster attach w0",
            Frontend::Tui => "muster",
            Frontend::Tmux => "tmux attach",
        });
        if self.frontend == Frontend::Tui {
            command.current_dir(self.sandbox.worktree("w0"));
        }
        let mut window = Window::open(&command)?;
        window.wait_for(READY)?;
        if self.frontend == Frontend::Tui {
            window.press(b'\r')?;
        }
        window.pause(SETTLE_PAUSE)?;
        Ok(window)
    }

    /// All of muster's or tmux's, with a window open; not the sessions' own programs.
    pub fn processes(&self) -> Result<Vec<u32>> {
        let (program, expected) = match self.frontend {
            Frontend::Tmux => ("tmux", 2),
            _ => ("muster", 2 + self.sessions),
        };
        let found = processes::running(&self.sandbox.program(program).canonicalize()?);
        if found.len() < expected {
            return Err(format!("{} of {program}'s {expected} processes run", found.len()).into());
        }
        Ok(found)
    }
}

/// Lines of 60 to 100 columns, from 2,000 invented words, for as long as `wants_more(lines, bytes)`.
pub fn plain_text(wants_more: impl Fn(usize, usize) -> bool) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let mut word = || (0..random.usize(2..10)).map(|_| random.lowercase()).collect::<String>();
    let words: Vec<_> = (0..2000).map(|_| word()).collect();
    let (mut text, mut lines) = (String::new(), 0);
    while wants_more(lines, text.len()) {
        let end = text.len() + random.usize(61..92);
        while text.len() < end {
            text.extend([&words[random.usize(..words.len())], " "]);
        }
        text.pop();
        text.push('\n');
        lines += 1;
    }
    text
}
