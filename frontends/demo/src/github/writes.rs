//! The fake GitHub's mutations and REST calls.

use muster_client::TaskId;
use serde_json::{Value, json};

use super::FakeGithub;
use super::world::{Comment, Item, World};

impl World {
    /// A field of `Mutation`. Null if its subject is not found.
    pub fn mutate(&mut self, field: &str, input: &Value) -> Value {
        self.try_mutation(field, input).unwrap_or_default()
    }

    fn try_mutation(&mut self, field: &str, input: &Value) -> Option<Value> {
        let text = |name| input[name].as_str().map(str::to_owned);
        let author = Some(FakeGithub::LOGIN.to_owned());
        let place = |world: &Self, node: &str| world.items.iter().position(|it| it.node == node);
        match field {
            "addComment" => {
                let comment = Comment { author, text: text("body")?, ..Comment::default() };
                self.comment(place(self, &text("subjectId")?)?, comment);
            }
            "addPullRequestReviewThreadReply" => {
                let thread = text("pullRequestReviewThreadId")?;
                let (at, line) = self.items.iter().enumerate().find_map(|(at, item)| {
                    let mut lines = item.comments.iter().filter_map(|it| it.line.clone());
                    Some((at, Some(lines.find(|line| item.thread_of(line) == thread)?)))
                })?;
                self.comment(
                    at,
                    Comment { author, text: text("body")?, line, ..Comment::default() },
                );
            }
            "addReaction" => {
                let node = text("subjectId")?;
                let holds = |it: &&mut Item| {
                    it.node == node || it.comments.iter().any(|it| it.node == node)
                };
                let eyes = &mut self.items.iter_mut().find(holds)?.eyes;
                eyes.retain(|other| *other != node);
                eyes.push(node);
            }
            "createIssue" => {
                let parent = &self.items[place(self, &text("parentIssueId")?)?];
                let parent = TaskId::new(TaskId::DEFAULT_HOST, &parent.repository, parent.number);
                let repository = text("repositoryId")?;
                let taken = self.items.iter().filter(|it| it.repository == repository);
                let at = self.open(&repository, taken.map(|it| it.number).max().unwrap_or(0) + 1);
                let item = &mut self.items[at];
                (item.title, item.body, item.parent) =
                    (text("title")?, text("body")?, Some(parent));
                return Some(json!({"issue": item.node}));
            }
            _ => return None,
        }
        Some(json!({"clientMutationId": null}))
    }

    /// `rest` is the path after `/repos/owner/name`. Returns a status and a body.
    pub fn rest(
        &mut self,
        name: &str,
        repository: &str,
        rest: &[String],
        body: &Value,
    ) -> (u16, Value) {
        let says = |status, message: &str| (status, json!({"message": message}));
        if name == "GetRepository" {
            return (200, json!({"full_name": repository}));
        }
        let id = rest.get(1).and_then(|number| format!("{repository}#{number}").parse().ok());
        let Some(at) = id.and_then(|id| self.find(&id)) else { return says(404, "Not Found") };
        let item = &self.items[at];
        let is_open = item.is_pull() && item.state == "open";
        match name {
            "Merge" if body["sha"] != item.head => says(409, "Head branch was modified."),
            "Merge"
                if !is_open
                    || item.draft
                    || !matches!(item.merge_state(), "CLEAN" | "UNSTABLE") =>
            {
                says(405, "Pull Request is not mergeable")
            }
            "Merge" => {
                let item = self.touch(at);
                item.state = "merged".to_owned();
                item.merged_by_method = body["merge_method"].as_str().map(str::to_owned);
                for issue in item.closes.clone() {
                    if let Some(at) = self.find(&issue) {
                        self.touch(at).state = "closed".to_owned();
                    }
                }
                (200, json!({"merged": true}))
            }
            "UpdateBranch" if body["expected_head_sha"] != item.head => {
                says(422, "Another head was expected.")
            }
            "UpdateBranch" if item.merge_state() == "DIRTY" => {
                says(422, "The base and the head conflict.")
            }
            "UpdateBranch" if !is_open || !item.behind => says(422, "The base has no new commits."),
            "UpdateBranch" => {
                let head = self.commit();
                let item = self.touch(at);
                (item.head, item.behind) = (head, false);
                item.checks.values_mut().for_each(|state| "PENDING".clone_into(state));
                says(202, "Updating pull request branch.")
            }
            "AddLabels" => {
                let item = self.touch(at);
                for label in
                    body["labels"].as_array().into_iter().flatten().filter_map(Value::as_str)
                {
                    item.labels.retain(|other| other != label);
                    item.labels.push(label.to_owned());
                }
                (200, json!([]))
            }
            "RemoveLabel" if rest.get(3).is_some_and(|label| item.labels.contains(label)) => {
                self.touch(at).labels.retain(|label| Some(label) != rest.get(3));
                (200, json!([]))
            }
            _ => says(404, "Not Found"),
        }
    }
}
