//! Every agent's conversations and what they cost, whoever started them. These need no daemon.

use std::time::SystemTime;

use axum::Json;
use axum::extract::State;
use jiff::tz::TimeZone;
use muster_client::limits::{WEB_ENTRIES_MAX, WEB_ENTRY_CHARS_MAX};
use muster_client::transcripts::{self, Activity, By, Conversation, Role, Usage};
use muster_client::{SessionId, Since, Timestamp, Tokens, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::app::App;
use crate::extract::{Path, Query, malformed, moment};
use crate::failure::Failure;
use crate::openapi::published;

const LISTED_BY_DEFAULT: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Words that must all be in its title, folder or agent.
    filter: Option<String>,
    /// How many of the newest to give. Without it, 200.
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Before {
    /// Gives the entries just before this index. Without it, the last ones.
    before: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Breakdown {
    /// Without it, by the server's local days.
    by: Option<Grouping>,
    /// A time, or an age such as `7d`. Without it, all time.
    since: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Grouping {
    Day,
    Model,
    Agent,
}

/// A conversation in a list.
#[derive(Serialize, JsonSchema)]
pub struct Listed {
    agent: String,
    profile: Option<String>,
    conversation: String,
    /// The session that has it. Without one, it is an outside conversation or an old one.
    #[schemars(with = "Option<published::SessionId>")]
    session: Option<SessionId>,
    title: String,
    cwd: Option<String>,
    model: Option<String>,
    /// Such as `idle`, `waiting`, `thinking` or `running`.
    #[schemars(with = "String")]
    activity: Activity,
    #[schemars(with = "published::Timestamp")]
    last_activity: Timestamp,
    messages: u64,
    #[schemars(with = "published::Tokens")]
    tokens: Tokens,
    cost_usd: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Transcript {
    about: Listed,
    /// The index of the first of `entries`.
    first: usize,
    entries: Vec<Said>,
}

#[derive(Serialize, JsonSchema)]
struct Said {
    /// `user`, `assistant`, `thinking`, `tool_call`, `tool_result`, `compaction` or `notice`.
    #[schemars(with = "String")]
    role: Role,
    tool: Option<String>,
    /// A very long one is cut, and then ends in an ellipsis.
    text: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Spending {
    #[schemars(with = "published::Tokens")]
    total: Tokens,
    /// Of the turns whose price is known, if there are any.
    cost_usd: Option<f64>,
    /// The models whose turns the costs leave out.
    unpriced_models: Vec<String>,
    /// In the order of their keys.
    rows: Vec<Share>,
}

#[derive(Serialize, JsonSchema)]
struct Share {
    /// The day, model or agent, where that is known.
    key: Option<String>,
    #[schemars(with = "published::Tokens")]
    tokens: Tokens,
    cost_usd: Option<f64>,
}

pub async fn list(
    State(app): State<App>,
    Query(Search { filter, limit }): Query<Search>,
) -> Result<Json<Vec<Listed>>, Failure> {
    let (view, filter) = (app.last_view(), filter.unwrap_or_default().to_lowercase());
    let passes = move |it: &&Conversation| {
        let folder = it.cwd.clone().unwrap_or_default();
        let about = format!("{} {} {}", it.title, folder.display(), it.root.agent).to_lowercase();
        filter.split_whitespace().all(|word| about.contains(word))
    };
    let listed = app.run(move |client| {
        let history = client.library()?.scan();
        let newest = history.listed().filter(passes).take(limit.unwrap_or(LISTED_BY_DEFAULT));
        Ok(newest.map(|conversation| Listed::of(conversation, &view)).collect())
    });
    listed.await.map(Json)
}

pub async fn read(
    State(app): State<App>,
    Path(id): Path<String>,
    Query(Before { before }): Query<Before>,
) -> Result<Json<Transcript>, Failure> {
    let found = app.run(move |client| Ok(client.library()?.scan().find(&id).cloned())).await?;
    let conversation = found.map_err(Failure::not_found)?;
    let about = Listed::of(&conversation, &app.last_view());
    let mut entries = app.run(move |_| conversation.entries()).await?;
    entries.truncate(before.unwrap_or(usize::MAX));
    let first = entries.len().saturating_sub(WEB_ENTRIES_MAX);
    Ok(Json(Transcript { about, first, entries: entries.drain(first..).map(Said::of).collect() }))
}

pub async fn usage(
    State(app): State<App>,
    Query(Breakdown { by, since }): Query<Breakdown>,
) -> Result<Json<Spending>, Failure> {
    let during = match since.as_deref().map(moment).transpose()? {
        None => Usage::ALL_TIME,
        Some(Since::Time(time)) => time..Usage::ALL_TIME.end,
        Some(Since::Seq(_)) => return Err(malformed("`since` takes a time or an age, such as 7d")),
    };
    let usage = app.run(move |client| {
        let agent = |conversation: &Conversation| Some(conversation.root.agent.clone());
        let by = match by {
            None | Some(Grouping::Day) => By::Day(TimeZone::system()),
            Some(Grouping::Model) => By::Model,
            Some(Grouping::Agent) => By::Label(&agent),
        };
        Ok(Usage::of(&client.library()?.scan().conversations, &by, during))
    });
    let Usage { total, cost_usd, unpriced_models, rows, .. } = usage.await?;
    let rows = rows.into_iter().map(|row| {
        let (tokens, cost_usd) = (row.spend.tokens, row.spend.cost_usd);
        Share { key: row.key, tokens, cost_usd }
    });
    let unpriced_models = unpriced_models.into_iter().collect();
    Ok(Json(Spending { total, cost_usd, unpriced_models, rows: rows.collect() }))
}

impl Listed {
    fn of(conversation: &Conversation, view: &View) -> Self {
        let listing = conversation.listing(SystemTime::now().into());
        let mut sessions = view.sessions.values();
        let owner = sessions.find(|it| it.conversation.as_deref() == Some(listing.conversation));
        Self {
            agent: listing.agent.to_owned(),
            profile: listing.profile.map(str::to_owned),
            conversation: listing.conversation.to_owned(),
            session: owner.map(|session| session.id),
            title: listing.title.to_owned(),
            cwd: listing.cwd.map(|cwd| cwd.display().to_string()),
            model: listing.model.map(str::to_owned),
            activity: listing.activity,
            last_activity: listing.last_activity,
            messages: listing.messages,
            tokens: listing.tokens,
            cost_usd: listing.cost_usd,
        }
    }
}

impl Said {
    fn of(transcripts::Entry { role, tool, mut text, .. }: transcripts::Entry) -> Self {
        if let Some((end, _)) = text.char_indices().nth(WEB_ENTRY_CHARS_MAX) {
            text.replace_range(end.., "…");
        }
        Self { role, tool, text }
    }
}
