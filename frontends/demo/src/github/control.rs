//! How a test or the demo changes the fake GitHub, as other people and bad luck would.

use muster_client::TaskId;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::world::{Comment, Edit, QUOTA, World};

/// Written as `{"put": {"task": "acme/api#1", "set": {"kind": "pr"}}}`.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Control {
    /// Sets fields of an `Item`, which is first made if need be. A new head has no checks.
    Put {
        task: TaskId,
        set: Map<String, Value>,
    },
    /// Answers with the `Item`.
    Get {
        task: TaskId,
    },
    /// Answers with its node. `review` is a state such as `APPROVED`, and `line` a path and a number.
    Comment {
        task: TaskId,
        author: Option<String>,
        text: String,
        review: Option<String>,
        line: Option<(String, u32)>,
    },
    /// Changes the comment with this node, or else the body. With no text, deletes the comment.
    Edit {
        task: TaskId,
        node: Option<String>,
        editor: Option<String>,
        text: Option<String>,
    },
    /// With no new name, deletes the repository.
    Rename {
        from: String,
        to: Option<String>,
    },
    Fault(Fault),
    /// Forgets every fault.
    Mend {},
    Quota {
        remaining: u64,
        resets_in: i64,
    },
    /// Moves its clock.
    Advance {
        seconds: i64,
    },
    Server {
        page_size: Option<usize>,
        old: Option<bool>,
    },
    /// Answers with every request so far.
    Requests {},
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    /// The name of the requests that it strikes, or else all.
    pub on: Option<String>,
    pub kind: FaultKind,
    /// Or else until it is mended.
    pub times: Option<u32>,
    /// The request takes effect, and only its answer is spoilt.
    #[serde(default)]
    pub late: bool,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    Unauthorized,
    BadGateway,
    Hang,
    /// A 200 that is not JSON.
    Garbage,
    /// A 200 with errors and no data.
    Errors,
    /// A 200 in which this field of the first result is null, with an error of this type.
    Partial {
        field: Option<String>,
        error: String,
    },
    SecondaryLimit {
        retry_after: Option<u64>,
    },
    /// No fault: this control message is obeyed just before the request is served.
    First(Value),
}

impl World {
    pub fn control(&mut self, message: Value) -> Result<Value, String> {
        let find =
            |world: &Self, task: &TaskId| world.find(task).ok_or(format!("there is no {task}"));
        match serde_json::from_value(message).map_err(|error| error.to_string())? {
            Control::Put { task, set } => return self.put(&task, set),
            Control::Get { task } => return Ok(json!(self.items[find(self, &task)?])),
            Control::Requests {} => return Ok(json!(self.requests)),
            Control::Comment { task, author, text, review, line } => {
                let comment = Comment { author, text, review, line, ..Comment::default() };
                return Ok(self.comment(find(self, &task)?, comment).into());
            }
            Control::Edit { task, node, editor, text } => {
                let edit = Edit { editor, at: self.now() };
                let item = self.touch(find(self, &task)?);
                let at = item.comments.iter().position(|it| Some(&it.node) == node.as_ref());
                match (at, text, node) {
                    (Some(at), Some(text), _) => {
                        item.comments[at].text = text;
                        item.comments[at].edits.push(edit);
                    }
                    (Some(at), None, _) => drop(item.comments.remove(at)),
                    (None, Some(text), None) => {
                        item.body = text;
                        item.edits.push(edit);
                    }
                    (None, ..) => return Err(format!("{task} has no such comment")),
                }
            }
            Control::Rename { from, to } => {
                for item in self.items.iter_mut().filter(|item| item.repository == from) {
                    item.hidden |= to.is_none();
                    item.repository = to.clone().unwrap_or_else(|| from.clone());
                }
                self.moved.insert(from, to);
            }
            Control::Fault(fault) => self.faults.push(fault),
            Control::Mend {} => self.faults.clear(),
            Control::Quota { remaining, resets_in } => {
                (self.used, self.reset_at) =
                    (QUOTA.saturating_sub(remaining), self.now() + resets_in);
            }
            Control::Advance { seconds } => self.ahead += seconds,
            Control::Server { page_size, old } => {
                (self.page_size, self.old_server) = (page_size, old == Some(true));
            }
        }
        Ok(Value::Null)
    }

    fn put(&mut self, task: &TaskId, set: Map<String, Value>) -> Result<Value, String> {
        let at = self.find(task).unwrap_or_else(|| self.open(&task.repository, task.number));
        // As on GitHub, these can change while `updatedAt` stays.
        let quiet =
            ["checks", "mergeable", "behind", "blocked", "blocked_by", "parent", "unindexed"];
        if set.keys().any(|field| !quiet.contains(&field.as_str())) {
            self.touch(at);
        }
        let mut item = json!(self.items[at]);
        if set.get("head").is_some_and(|head| *head != item["head"]) {
            item["checks"] = json!({});
        }
        set.into_iter().for_each(|(field, value)| item[field] = value);
        self.items[at] = serde_json::from_value(item.clone()).map_err(|error| error.to_string())?;
        Ok(item)
    }

    /// The fault that this request meets.
    pub fn strike(&mut self, name: &str) -> Option<Fault> {
        let is_due =
            |it: &&mut Fault| it.times != Some(0) && it.on.as_ref().is_none_or(|on| on == name);
        let fault = self.faults.iter_mut().find(is_due)?;
        fault.times = fault.times.map(|times| times - 1);
        Some(fault.clone())
    }
}
