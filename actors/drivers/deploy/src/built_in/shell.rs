//! Splits a shell line into its simple commands, far enough to tell a command from a mention of one.
//!
//! Nothing is expanded. What a substitution runs is a command of the line like any other.

use std::iter::Peekable;
use std::mem::take;
use std::str::Chars;

use muster_events::limits::COMMAND_NESTING_MAX;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Simple {
    /// Without quotes and redirections.
    pub words: Vec<String>,
    /// Its here-documents, and the words of the commands that are piped into it.
    pub input: String,
}

/// `None` if the line is nested too deeply to read.
pub fn split(line: &str) -> Option<Vec<Simple>> {
    let mut reader = Reader { chars: line.chars().peekable(), commands: Vec::new() };
    reader.list(None, 0)?;
    Some(reader.commands)
}

struct Reader<'a> {
    chars: Peekable<Chars<'a>>,
    commands: Vec<Simple>,
}

impl Reader<'_> {
    /// Reads up to the `closer` of a substitution or subshell, or else to the end.
    fn list(&mut self, closer: Option<char>, depth: usize) -> Option<()> {
        if depth > COMMAND_NESTING_MAX {
            return None;
        }
        let (mut current, mut line_start) = (Simple::default(), self.commands.len());
        let mut documents = Vec::new();
        while let Some(&next) = self.chars.peek() {
            match next {
                _ if Some(next) == closer => {
                    self.chars.next();
                    break;
                }
                ' ' | '\t' | '\r' => drop(self.chars.next()),
                '#' => while self.chars.next_if(|it| *it != '\n').is_some() {},
                '<' | '>' => {
                    let operator: String =
                        std::iter::from_fn(|| self.chars.next_if(|it| "<>&|-".contains(*it)))
                            .collect();
                    while self.chars.next_if_eq(&' ').is_some() {}
                    let target = self.word(closer, depth)?;
                    match operator.as_str() {
                        "<<" | "<<-" => documents.push(target),
                        "<<<" => current.input += &target,
                        _ => {}
                    }
                }
                '(' => {
                    self.chars.next();
                    self.list(Some(')'), depth + 1)?;
                    self.commands.push(take(&mut current));
                }
                ';' | '&' | '|' | ')' | '\n' => {
                    self.chars.next();
                    let is_pipe = next == '|' && self.chars.next_if_eq(&'|').is_none();
                    let done = take(&mut current);
                    if is_pipe {
                        current.input = done.words.get(1..).unwrap_or_default().join(" ") + "\n";
                    }
                    self.commands.push(done);
                    if next == '\n' {
                        let text: String =
                            documents.drain(..).map(|end| self.document(&end)).collect();
                        // Only the last few can be the pipeline that reads it.
                        let readers = self.commands[line_start..].iter_mut().rev();
                        readers.take(COMMAND_NESTING_MAX).for_each(|it| it.input += &text);
                        line_start = self.commands.len();
                    }
                }
                _ => {
                    let word = self.word(closer, depth)?;
                    let is_descriptor =
                        word.parse::<u8>().is_ok() && matches!(self.chars.peek(), Some('<' | '>'));
                    current.words.extend((!is_descriptor && !word.is_empty()).then_some(word));
                }
            }
        }
        self.commands.push(current);
        Some(())
    }

    fn word(&mut self, closer: Option<char>, depth: usize) -> Option<String> {
        let (mut word, mut is_quoted) = (String::new(), false);
        while let Some(next) = (self.chars)
            .next_if(|it| is_quoted || !(" \t\r\n;&|()<>".contains(*it) || Some(*it) == closer))
        {
            match next {
                '\\' => word.extend(self.chars.next().filter(|it| *it != '\n')),
                '"' => is_quoted = !is_quoted,
                '\'' if !is_quoted => word.extend(self.chars.by_ref().take_while(|it| *it != '\'')),
                '`' => self.list(Some('`'), depth + 1)?,
                '$' if self.chars.next_if_eq(&'(').is_some() => {
                    self.list(Some(')'), depth + 1)?;
                    word.push('$');
                }
                _ => word.push(next),
            }
        }
        Some(word)
    }

    fn document(&mut self, end: &str) -> String {
        let mut text = String::new();
        while self.chars.peek().is_some() {
            let line: String = self.chars.by_ref().take_while(|it| *it != '\n').collect();
            if line.trim() == end {
                break;
            }
            text += &(line + "\n");
        }
        text
    }
}
