//! The event pane, `why` and the digest, over a made-up log.

use std::cell::Cell;

use muster_client::{Filter, Finding, History, Query, Since, Why};

use super::*;

/// A record a minute until [`NOW`], each caused by the one before it in threes. Odd ones are about
/// the first session and even ones about the fourth. `docs/guide` is there from the third on.
pub struct Log(pub Cell<Seq>);

impl Log {
    pub fn of(records: Seq) -> Self {
        Self(Cell::new(records))
    }

    pub fn time(seq: Seq) -> Timestamp {
        Timestamp(NOW.0 + (seq as i64 - 9) * MINUTE)
    }

    fn record(seq: Seq) -> PublicRecord {
        let (name, session) = if seq % 2 == 1 { ("fix-login", 1) } else { ("rate-limits", 4) };
        let event = match seq % 3 {
            1 => muster_events::Event::WorkspacePinned { pinned: true },
            2 => muster_events::Event::SessionStateChanged(Activity {
                state: AgentState::Waiting,
                source: Source::Hook,
                inferred: false,
                evidence: "Allow \x1b\x07`cargo test`?".into(),
            }),
            _ => muster_events::Event::SessionErrorReported { message: "overloaded".into() },
        };
        PublicRecord::from(&Record {
            seq,
            at: Self::time(seq),
            origin: Origin::User,
            by: None,
            cause: (seq % 3 != 1).then(|| seq - 1),
            key: None,
            ends_batch: true,
            workspace: Some(WorkspaceId::new("api", name)),
            session: Some(SessionId(session)),
            event,
        })
    }
}

impl History for Log {
    fn ask(&self, query: Query) -> Result<Finding, Problem> {
        let head = self.0.get();
        let passing = |filter: Filter| move |record: &PublicRecord| filter.passes(record);
        Ok(match query {
            Query::Policies { .. } | Query::Trial { .. } => {
                unreachable!("a replay asks neither")
            }
            Query::Timeline { .. } => unreachable!("the TUI has no timeline"),
            Query::View { at } => {
                let seq = match at.unwrap_or(Since::Seq(head)) {
                    Since::Seq(seq) if seq > head => return Err(Problem::new("No such record")),
                    Since::Seq(seq) => seq,
                    Since::Time(time) => {
                        (1..=head).filter(|it| Self::time(*it) <= time).count() as Seq
                    }
                };
                let mut view = if seq == 0 { View::default() } else { fleet() };
                view.workspaces.retain(|id, _| seq >= 3 || id.name() != "guide");
                let mut changes = vec![Change::Overview(view.overview)];
                changes.extend(view.workspaces.into_values().map(Box::new).map(Change::Workspace));
                changes.extend(view.sessions.into_values().map(|it| Change::Session(Box::new(it))));
                Finding::View { update: Update { seq, changes }, at: Self::time(seq), head }
            }
            Query::After { seq, filter, max } => {
                let later = (seq + 1..=head).map(Self::record).filter(passing(filter));
                Finding::Records { records: later.take(max).collect() }
            }
            Query::Before { seq, filter, max } => {
                let earlier =
                    (1..seq.min(head + 1)).rev().map(Self::record).filter(passing(filter));
                let mut records: Vec<_> = earlier.take(max).collect();
                records.reverse();
                Finding::Records { records }
            }
            Query::Why { seq } => {
                let first = seq - (seq - 1) % 3;
                Finding::Why(Why {
                    chain: (first..=seq).map(Self::record).collect(),
                    effects: (seq + 1..first + 3).map(Self::record).collect(),
                    has_more_effects: false,
                })
            }
            Query::Digest { since } => {
                let highlight = |kind, seq, text: &str| {
                    let session = Some(SessionId(4));
                    Highlight { kind, seq, at: Self::time(seq), session, text: text.into() }
                };
                let workspace = WorkspaceDigest {
                    workspace: WorkspaceId::new("api", "rate-limits"),
                    finished: u64::from(since != Since::Seq(head)),
                    failed: 0,
                    limits: 0,
                    waiting_ms: 120_000,
                    limited_ms: 0,
                    needs_you: vec![highlight(
                        HighlightKind::NeedsYou,
                        8,
                        "is waiting: Allow `cargo test`?",
                    )],
                    highlights: vec![highlight(
                        HighlightKind::Finished,
                        6,
                        "answered \"add a limit\"",
                    )],
                };
                let (since, workspaces) = (Self::time(1), vec![workspace]);
                Finding::Digest(Digest {
                    since,
                    until: NOW,
                    seq: head,
                    workspaces,
                    tasks: Vec::new(),
                })
            }
        })
    }
}

impl User {
    fn with_log(log: &Log, size: (u16, u16)) -> Self {
        Self::new(View { seq: log.0.get(), ..fleet() }, size)
    }

    /// Presses the keys, with an answer to every query after each. Returns how many there were.
    fn ask(&mut self, log: &Log, keys: &str) -> usize {
        let mut count = 0;
        for key in keys.split_whitespace().chain([""]) {
            self.press(key);
            while let Some(Effect::Call(Call::Ask(query))) =
                self.effects.pop_if(|it| matches!(it, Effect::Call(Call::Ask(_))))
            {
                self.event(Event::Found(query.clone(), log.ask(query)));
                count += 1;
            }
        }
        count
    }

    fn hears_of_a_record(&mut self, log: &Log) -> usize {
        log.0.set(log.0.get() + 1);
        self.change(|_| {});
        self.ask(log, "")
    }
}

/// Each state's name, and the keys that lead to it.
const STATES: [(&str, &str); 4] = [
    ("the events", "E"),
    ("one workspace's events", "j E f k"),
    ("why", "E k enter"),
    ("the digest", "D j"),
];

#[test]
fn panels_look_as_they_did() {
    let log = Log::of(9);
    for size @ (columns, rows) in snapshots::SIZES {
        let mut page = String::new();
        for (name, keys) in STATES {
            let mut user = User::with_log(&log, size);
            user.ask(&log, keys);
            page += &format!("== {name}\n{}\n", user.picture().text());
            for size in random::tiny_sizes() {
                user.event(Event::Resized(size));
                user.press("pagedown up").picture();
            }
        }
        expect_test::expect_file![format!("screens/past-{columns}x{rows}.txt")].assert_eq(&page);
    }
}

#[test]
fn the_event_pane_follows_until_it_is_scrolled_and_asks_nothing_while_closed() {
    let log = Log::of(9);
    let mut user = User::with_log(&log, (120, 40));
    assert_eq!(user.hears_of_a_record(&log), 0);
    assert_eq!(user.ask(&log, "E"), 1);
    assert_eq!(user.hears_of_a_record(&log), 1);
    user.ask(&log, "k");
    user.hears_of_a_record(&log);
    user.ask(&log, "enter");
    user.sees("Why record 10");
    user.ask(&log, "esc G enter");
    user.sees("Why record 12");
    user.ask(&log, "esc esc");
    assert_eq!(user.hears_of_a_record(&log), 0);
}

#[test]
fn the_event_pane_scrolls_through_more_than_it_holds_and_skips_none() {
    let head = limits::EVENT_PANE_RECORDS_MAX as Seq + 501;
    let log = Log::of(head);
    let mut user = User::with_log(&log, (120, 1000));
    user.ask(&log, &format!("E {} enter", "g ".repeat(20)));
    user.ui.size.rows = 40;
    user.sees("Why record 1 ");
    user.ask(&log, &format!("esc {} enter", "pagedown ".repeat(120)));
    user.sees("Why record 2401 ");
}

#[test]
fn a_question_that_fails_is_not_asked_again_until_a_key_is_pressed() {
    let log = Log::of(9);
    let mut user = User::with_log(&log, (120, 40));
    let Some(Effect::Call(Call::Ask(query))) = user.press("E").effects.pop() else { panic!() };
    user.event(Event::Found(query, Err(Problem::new("The log is damaged"))));
    user.sees("The log is damaged");
    assert_eq!(user.hears_of_a_record(&log), 0);
    assert_eq!(user.ask(&log, "j"), 1);
}

#[test]
fn a_digest_opens_by_itself_only_with_news_and_where_it_takes_no_key() {
    let log = Log::of(9);
    for (before, since, after, opens) in
        [("", 1, "", true), ("", 9, "", false), ("enter", 1, "", false), ("", 1, "j", false)]
    {
        let mut user = User::with_log(&log, (120, 40));
        user.press(before).event(Event::Returned(Since::Seq(since)));
        user.press(after).ask(&log, "");
        assert_eq!(!user.ui.overlays.is_empty(), opens, "{before} {since} {after}");
        assert_eq!(user.ui.messages.shown().is_some(), !opens && since == 1);
        if before == "enter" {
            user.sees("While you were away: 1 finished. ]]D shows the digest.");
            assert_eq!(user.press("q").typed(), "s1:q");
        }
    }
}

#[test]
fn a_row_of_the_digest_leads_to_why_or_to_its_workspace() {
    let log = Log::of(9);
    let mut user = User::with_log(&log, (120, 40));
    user.ask(&log, "D j w");
    user.sees("Evidence, from one of its hooks");
    user.ask(&log, "esc enter");
    assert!(user.ui.overlays.is_empty());
    assert_eq!(user.ui.session(&user.view).unwrap().id, SessionId(4));
}
