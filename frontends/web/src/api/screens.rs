//! Terminals: a screen, its changes, and keys. Looking never changes a terminal's size.

use std::io::ErrorKind;
use std::os::fd::AsFd;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::response::Response;
use axum::response::sse::Event;
use muster_client::limits::WEB_KEYS_MAX;
use muster_client::terminals::{self, Color, Key, Rgb, Screen, Underline, Viewer};
use muster_client::{History, Problem, SessionId, Since};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::io::Interest;
use tokio::net::UnixStream;

use super::fleet::At;
use super::{event, event_stream};
use crate::app::App;
use crate::extract::{Body, Path, Query, malformed, moment};
use crate::failure::Failure;
use crate::openapi::published;

/// A phone on a tunnel has no use for sixty frames a second.
const FRAME_PAUSE: Duration = Duration::from_millis(50);
/// A flood is drawn as it stands after this many reads.
const READS_PER_FRAME_MAX: usize = 64;

/// A screen. In a stream, the first has every row and later ones only those that changed.
#[derive(Serialize, JsonSchema)]
pub struct Picture {
    columns: u16,
    height: u16,
    rows: Vec<PictureRow>,
    /// Its row and column, from 0, while it shows.
    cursor: Option<(u16, u16)>,
}

#[derive(Serialize, JsonSchema)]
struct PictureRow {
    index: u16,
    runs: Vec<PictureRun>,
}

/// Neighbouring cells that look alike.
#[derive(Serialize, JsonSchema)]
struct PictureRun {
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fg: Option<Ink>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bg: Option<Ink>,
    /// Any of `bold`, `dim`, `italic`, `underline`, `strikeout`, `inverse` and `hidden`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    styles: Vec<&'static str>,
}

/// An index into the 256-colour palette, or red, green and blue.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Ink {
    Indexed(u8),
    Rgb([u8; 3]),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Keys {
    /// Characters, or names such as `enter`, `esc`, `up` and `ctrl-c`.
    #[schemars(with = "Vec<String>")]
    keys: Vec<Key>,
}

#[derive(Serialize, JsonSchema)]
pub struct Pressed {
    #[schemars(with = "published::SessionId")]
    session: SessionId,
}

pub async fn one(
    State(app): State<App>,
    Path(target): Path<String>,
    Query(At { at }): Query<At>,
) -> Result<Json<Picture>, Failure> {
    let screen = match at.as_deref().map(moment).transpose()? {
        None => {
            let session = app.session(&target).await?;
            app.run(move |client| client.screen(&session)).await?
        }
        Some(at) => {
            let past = app.ask(move |client| client.view_at(Some(at))).await?;
            let session = past.view.find_session(&target).map_err(Failure::not_found)?.clone();
            let time = if let Since::Time(time) = at { time } else { past.at };
            app.run(move |client| client.screen_at(&session, time)).await?
        }
    };
    Ok(Json(Picture::of(&screen, 0..screen.size().rows)))
}

/// The stream ends after the last screen of this run.
pub async fn follow(
    State(app): State<App>,
    Path(target): Path<String>,
) -> Result<Response, Failure> {
    let session = app.session(&target).await?;
    let viewer = app.run(move |client| client.look(&session)).await?;
    let socket = viewer.as_fd().try_clone_to_owned();
    let socket = (socket.and_then(|socket| UnixStream::from_std(socket.into())))
        .map_err(|error| Problem::new("Cannot watch the terminal").because(error))?;
    let onlooker = Onlooker { viewer, socket, has_begun: false };
    Ok(event_stream(futures_util::stream::unfold(onlooker, async |mut onlooker| {
        Some((onlooker.next().await?, onlooker))
    })))
}

pub async fn press(
    State(app): State<App>,
    Path(target): Path<String>,
    Body(Keys { keys }): Body<Keys>,
) -> Result<Json<Pressed>, Failure> {
    if keys.len() > WEB_KEYS_MAX {
        return Err(malformed(format!("A request presses at most {WEB_KEYS_MAX} keys")));
    }
    let session = app.session(&target).await?;
    let pressed = Pressed { session: session.id };
    app.run(move |client| client.press(&session, &keys)).await?;
    Ok(Json(pressed))
}

struct Onlooker {
    viewer: Viewer,
    /// A copy of the viewer's, which it replaces once its holder has gone.
    socket: UnixStream,
    has_begun: bool,
}

impl Onlooker {
    async fn next(&mut self) -> Option<Event> {
        if self.has_begun {
            tokio::time::sleep(FRAME_PAUSE).await;
        }
        let (mut rows, mut is_changed) = (Vec::new(), false);
        while !is_changed {
            if self.viewer.is_gone() {
                return None;
            }
            self.socket.readable().await.ok()?;
            for _ in 0..READS_PER_FRAME_MAX {
                let pump = || match self.viewer.pump() {
                    pumped if pumped == Default::default() => Err(ErrorKind::WouldBlock.into()),
                    pumped => Ok(pumped),
                };
                let Ok(pumped) = self.socket.try_io(Interest::READABLE, pump) else { break };
                is_changed |= pumped.changed || self.viewer.is_gone();
                rows.extend(pumped.rows);
            }
        }
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        let screen = self.viewer.screen();
        let wanted = (0..screen.size().rows).filter(|row| is_first || rows.contains(row));
        Some(event("screen", &Picture::of(screen, wanted)))
    }
}

impl Picture {
    fn of(screen: &Screen, rows: impl Iterator<Item = u16>) -> Self {
        let rows = rows.filter_map(|index| {
            let runs = screen.rows.get(usize::from(index))?.runs.iter();
            Some(PictureRow { index, runs: runs.map(PictureRun::of).collect() })
        });
        let cursor = screen.cursor.visible.then_some((screen.cursor.row, screen.cursor.column));
        Self { columns: screen.columns, height: screen.size().rows, rows: rows.collect(), cursor }
    }
}

impl PictureRun {
    fn of(terminals::Run { text, style, .. }: &terminals::Run) -> Self {
        let ink = |color| match color {
            Color::Default => None,
            Color::Indexed(index) => Some(Ink::Indexed(index)),
            Color::Rgb(Rgb(red, green, blue)) => Some(Ink::Rgb([red, green, blue])),
        };
        let styles = [
            ("bold", style.bold),
            ("dim", style.dim),
            ("italic", style.italic),
            ("underline", style.underline != Underline::None),
            ("strikeout", style.strikeout),
            ("inverse", style.inverse),
            ("hidden", style.hidden),
        ];
        let styles = styles.into_iter().filter_map(|(name, is_on)| is_on.then_some(name)).collect();
        Self { text: text.clone(), fg: ink(style.foreground), bg: ink(style.background), styles }
    }
}
