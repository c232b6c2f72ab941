//! The View, now or in the past, and what changed between two of them.

use std::time::SystemTime;

use axum::Json;
use axum::extract::State;
use muster_client::task::TaskView;
use muster_client::{
    Change, History, Note, Outside, Overview, Question, Seq, SessionView, Timeline, Timestamp,
    Update, View, WorkspaceView,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::app::App;
use crate::extract::{Query, moment};
use crate::failure::Failure;
use crate::openapi::published;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct At {
    /// A record's number, a time, or an age such as `2h`. Without it, now.
    pub at: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Period {
    /// A record's number, a time, or an age such as `2h`. Without it, a day ago.
    since: Option<String>,
}

/// The whole fleet at one record.
#[derive(Serialize, JsonSchema)]
pub struct Snapshot {
    /// The last record that it reflects.
    seq: Seq,
    /// That record's time for a past moment, and otherwise the time of the reply.
    #[schemars(with = "published::Timestamp")]
    at: Timestamp,
    #[schemars(with = "published::Overview")]
    overview: Overview,
    #[schemars(with = "Vec<published::WorkspaceView>")]
    workspaces: Vec<WorkspaceView>,
    #[schemars(with = "Vec<published::SessionView>")]
    sessions: Vec<SessionView>,
    #[schemars(with = "Vec<published::TaskView>")]
    tasks: Vec<TaskView>,
    #[schemars(with = "Vec<published::Outside>")]
    outside: Vec<Outside>,
    #[schemars(with = "Vec<published::Note>")]
    notes: Vec<Note>,
    #[schemars(with = "Vec<published::Question>")]
    questions: Vec<Question>,
}

impl Snapshot {
    pub fn of_now(view: View) -> Self {
        Self::of(view, SystemTime::now().into())
    }

    fn of(view: View, at: Timestamp) -> Self {
        Self {
            seq: view.seq,
            at,
            overview: view.overview,
            workspaces: view.workspaces.into_values().collect(),
            sessions: view.sessions.into_values().collect(),
            tasks: view.tasks.into_values().collect(),
            outside: view.outside.into_values().collect(),
            notes: view.notes.into_values().collect(),
            questions: view.questions.into_values().collect(),
        }
    }
}

pub async fn view(
    State(app): State<App>,
    Query(At { at }): Query<At>,
) -> Result<Json<Snapshot>, Failure> {
    let Some(at) = at.as_deref().map(moment).transpose()? else {
        return Ok(Json(Snapshot::of_now(app.view().await?)));
    };
    let past = app.ask(move |client| client.view_at(Some(at))).await?;
    Ok(Json(Snapshot::of(past.view, past.at)))
}

pub async fn timeline(
    State(app): State<App>,
    Query(Period { since }): Query<Period>,
) -> Result<Json<Timeline>, Failure> {
    let since = moment(since.as_deref().unwrap_or("24h"))?;
    app.ask(move |client| client.timeline(since)).await.map(Json)
}

/// The update that turns one View into the other.
pub fn update(before: &View, after: &View) -> Update {
    let is_new = before.overview != after.overview;
    let mut changes = Vec::from_iter(is_new.then(|| Change::Overview(after.overview.clone())));
    macro_rules! compare {
        ($items:ident, $present:ident, $gone:ident { $key:ident }) => {
            let (old, new) = (&before.$items, &after.$items);
            let differing = new.iter().filter(|(key, item)| old.get(*key) != Some(*item));
            changes.extend(differing.map(|(_, item)| Change::$present(item.clone().into())));
            let removed = old.keys().filter(|key| !new.contains_key(*key));
            changes.extend(removed.cloned().map(|$key| Change::$gone { $key }));
        };
    }
    compare!(workspaces, Workspace, WorkspaceGone { workspace });
    compare!(sessions, Session, SessionGone { session });
    compare!(tasks, Task, TaskGone { task });
    compare!(outside, Outside, OutsideGone { key });
    compare!(notes, Note, NoteGone { note });
    compare!(questions, Question, QuestionGone { question });
    Update { seq: after.seq, changes }
}
