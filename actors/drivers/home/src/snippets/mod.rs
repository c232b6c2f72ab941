//! Prompts with short names, from three layers: built in, the user's file and the project's.
//!
//! A later layer wins for each key. Loading cannot fail: what is broken is reported and left out.
//! A project's file may be anyone's, so no text from a file keeps its control characters.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use muster_events::{Problem, one_line, printable};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::Home;
use crate::yaml::{Document, Entry, Node, Remark, Source, Value, nearest};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snippets {
    by_key: BTreeMap<String, Snippet>,
    problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Snippet {
    pub key: String,
    /// Empty only in a snippet that calls a skill.
    pub body: String,
    pub description: Option<String>,
    pub category: Option<String>,
    /// The keys of the snippets that usually follow.
    pub next: Vec<String>,
    /// The agent's skill to call with the body.
    pub skill: Option<String>,
    /// The tracker whose workspaces this is for.
    pub provider: Option<String>,
    pub origin: SnippetOrigin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SnippetOrigin {
    BuiltIn,
    User,
    Project,
}

impl Snippet {
    /// What to send. A skill is asked for in words, which every agent takes as text.
    pub fn prompt(&self) -> String {
        match &self.skill {
            Some(skill) => format!("Use the {skill} skill. {}", self.body).trim_end().to_owned(),
            None => self.body.clone(),
        }
    }
}

impl Snippets {
    pub fn load(home: &Home, project_dir: Option<&Path>) -> Self {
        let mut snippets = Self::default();
        let built_in = Document::parse(Path::new("built-in"), include_str!("built_in.yaml"));
        snippets.add_layer(built_in, SnippetOrigin::BuiltIn);
        let origins = [SnippetOrigin::User, SnippetOrigin::Project];
        for (file, origin) in Self::files(home, project_dir).iter().zip(origins) {
            let document =
                Source::read(file).and_then(|source| Document::parse(file, &source.text));
            snippets.add_layer(document, origin);
        }
        snippets
    }

    /// The files to watch, whether or not they exist: the user's, then the project's.
    pub fn files(home: &Home, project_dir: Option<&Path>) -> Vec<PathBuf> {
        let project = project_dir.map(|dir| dir.join(".muster").join("snippets.yaml"));
        [home.snippets_file()].into_iter().chain(project).collect()
    }

    pub fn get(&self, key: &str) -> Result<&Snippet, Problem> {
        self.by_key.get(key).ok_or_else(|| {
            let nearest = nearest(key, self.by_key.keys().map(String::as_str)).unwrap_or_default();
            let unknown = Problem::new(format!("No snippet is called {key:?}"))
                .hint(format!("The nearest is `{nearest}`."));
            // It may be in the part of a file that did not load.
            self.problems.iter().fold(unknown, Problem::because)
        })
    }

    /// In the order of their keys.
    pub fn iter(&self) -> impl Iterator<Item = &Snippet> {
        self.by_key.values()
    }

    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    fn add_layer(&mut self, document: Result<Document, Problem>, origin: SnippetOrigin) {
        let document = match document {
            Ok(document) => document,
            Err(problem) => return self.problems.push(problem),
        };
        let map = snippet_map(&document.root);
        self.problems.extend(document.read::<BTreeMap<String, IgnoredAny>>(map).err());
        for entry in map.entries() {
            match read_snippet(&document, entry, origin) {
                Ok(snippet) => drop(self.by_key.insert(snippet.key.clone(), snippet)),
                Err(problem) => self.problems.push(problem),
            }
        }
        self.problems.extend(document.into_warnings().into_iter().map(Problem::new));
    }
}

/// The whole file, or what is under its only key if that is a `snippets:` heading.
fn snippet_map(root: &Node) -> &Node {
    match root.entries() {
        [only] if only.key == "snippets" && only.node.entry("body").is_none() => &only.node,
        _ => root,
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Written {
    body: String,
    description: Option<String>,
    category: Option<String>,
    next: Vec<String>,
    skill: Option<String>,
    provider: Option<String>,
    /// Marks a review or fix step. It is accepted and has no effect.
    #[serde(rename = "action")]
    _action: IgnoredAny,
}

fn read_snippet(
    document: &Document,
    Entry { key, node, .. }: &Entry,
    origin: SnippetOrigin,
) -> Result<Snippet, Problem> {
    let written = match &node.value {
        Value::Text(body) => Written { body: body.clone(), ..Written::default() },
        _ => document.read(node)?,
    };
    let line = |text: &str| one_line(text, usize::MAX);
    let optional = |text: Option<String>| text.as_deref().map(line).filter(|text| !text.is_empty());
    let snippet = Snippet {
        key: line(key),
        body: printable(&written.body).trim_end().to_owned(),
        description: optional(written.description),
        category: optional(written.category),
        next: written.next.iter().map(|key| line(key)).collect(),
        skill: optional(written.skill),
        provider: optional(written.provider),
        origin,
    };
    if snippet.key.is_empty() {
        return Err(document.problem(node, Remark::new("a snippet needs a key")));
    }
    if snippet.body.is_empty() && snippet.skill.is_none() {
        let remark = Remark::new("a snippet needs a `body`").hint("Add `body:` and the prompt.");
        return Err(document.problem(node, remark));
    }
    Ok(snippet)
}

#[cfg(test)]
mod tests;
