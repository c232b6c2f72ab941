//! What was said and done in a conversation. No cache has it, so its files are read again.

use muster_events::{Problem, Timestamp};
use serde::Serialize;

use crate::Conversation;
use crate::library::unreadable;
use crate::reading::Detail;
use crate::transcript::{Scope, Source, Transcript};

/// One thing that was said or done. Its text has no control characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Entry {
    pub role: Role,
    pub at: Option<Timestamp>,
    pub tool: Option<String>,
    pub text: String,
    /// What ties a tool's result to its call.
    pub call: Option<String>,
    /// The record that it came from, in a format where a later one can replace that.
    #[serde(skip)]
    pub(crate) record: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    User,
    Assistant,
    Thinking,
    ToolCall,
    ToolResult,
    Compaction,
    Notice,
}

impl Entry {
    /// Who said it, or what it is.
    pub fn label(&self, agent: &str) -> String {
        let tool = self.tool.as_deref().unwrap_or("tool");
        match self.role {
            Role::User => "you".to_owned(),
            Role::Assistant => agent.to_owned(),
            Role::Thinking => "thinking".to_owned(),
            Role::ToolCall => format!("→ {tool}"),
            Role::ToolResult => format!("← {tool}"),
            Role::Compaction => "compacted".to_owned(),
            Role::Notice => "notice".to_owned(),
        }
    }
}

impl Conversation {
    /// Everything that was said and done, oldest first.
    pub fn entries(&self) -> Result<Vec<Entry>, Problem> {
        let scope = Scope { detail: Detail::Everything, only: Some(&self.id), ..Scope::default() };
        let mut entries = Vec::new();
        for path in &self.files {
            let source = self.root.source(path).unwrap_or_else(|| Source::lines(path, &self.id));
            let mut transcript = Transcript::default();
            transcript
                .refresh(&self.root, &source, scope)
                .map_err(|error| unreadable(path, &error))?;
            entries.extend(transcript.readings.into_iter().flat_map(|reading| reading.entries));
        }
        Ok(entries)
    }
}
