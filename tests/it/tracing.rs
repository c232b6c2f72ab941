//! The log reaches a collector as traces, with nobody's words, and no collector can get in the way.

use std::collections::BTreeSet;
use std::fs;

use opentelemetry_proto::tonic::trace::v1::Span;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;

use crate::harness::collector::{Collector, attributes};
use crate::harness::{Fleet, assert_mentions, text};

fn traced_by(collector: &Collector) -> Fleet {
    let fleet = Fleet::new();
    fleet.configure(format!("telemetry:\n  endpoint: {}\n", collector.endpoint));
    fleet
}

/// The names of the spans from the root of its trace down to this one, once all have arrived.
#[track_caller]
fn lineage(fleet: &Fleet, collector: &Collector, span: &Span) -> Vec<String> {
    let mut names = match span.parent_span_id.is_empty() {
        true => Vec::new(),
        false => {
            let is_parent =
                |it: &Span| it.trace_id == span.trace_id && it.span_id == span.parent_span_id;
            let find = || collector.spans().into_iter().find(is_parent);
            lineage(fleet, collector, &fleet.wait_for(&format!("{}'s parent", span.name), find))
        }
    };
    names.push(span.name.clone());
    names
}

/// Every record so far but the daemon's start has a span, whose parent is the span of its cause.
#[track_caller]
fn assert_spans_follow_causes(fleet: &Fleet, collector: &Collector) {
    let records = fleet.records(&[]);
    let span_of = |seq: &serde_json::Value| {
        let record = records.iter().find(|record| record["seq"] == *seq).unwrap();
        collector.wait_for_span(&text(&record["type"]), &[("muster.seq", &seq.to_string())])
    };
    for record in records.iter().filter(|record| record["type"] != "daemon.started") {
        let span = span_of(&record["seq"]);
        if record["cause"].is_null() {
            assert!(span.parent_span_id.is_empty(), "{record}");
        } else {
            let cause = span_of(&record["cause"]);
            let wanted = (cause.trace_id, cause.span_id);
            assert_eq!((span.trace_id, span.parent_span_id), wanted, "{record}");
        }
    }
}

#[test]
fn a_command_its_effects_and_its_turn_are_one_trace_without_anyone_s_words() {
    let (fleet, collector) = (Fleet::new(), Collector::answering(Some(200)));
    let start = fleet.muster(&["daemon", "start"]);
    start
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.endpoint)
        .env("OTEL_EXPORTER_OTLP_HEADERS", "x-team=night%20shift")
        .env("OTEL_SERVICE_NAME", "desk-fleet")
        .env("OTEL_RESOURCE_ATTRIBUTES", "owner=pangolin")
        .ok();
    let agent = fleet.start(&["new", "--prompt", "marmalade zeppelin"]);
    agent.wait_for_status("p1", "answered");
    let asking = agent.send("RUN touch quokka");
    agent.wait_for_state("waiting");
    agent.keys(&["enter"]);
    agent.wait_for_status(&asking, "answered");
    agent.wait_for_state("idle");

    let first = collector.wait_for_span("turn", &[("muster.prompt", "p1")]);
    let requested = collector.wait_for_span("workspace.requested", &[]);
    let created = collector.wait_for_span("workspace.created", &[]);
    assert_eq!(first.trace_id, requested.trace_id);
    assert_eq!(requested.end_time_unix_nano, created.start_time_unix_nano);
    collector.wait_for_span("session.requested", &[("muster.outcome", "session.spawned")]);

    let queued = collector.wait_for_span("prompt.queued", &[("muster.prompt", &asking)]);
    let wanted =
        [("muster.prompt", &*asking), ("muster.agent", "claude"), ("muster.session", "s1")];
    let turn = collector.wait_for_span("turn", &wanted);
    let waiting = collector.wait_for_span("session.state_changed", &[("muster.detail", "waiting")]);
    let mut names = lineage(&fleet, &collector, &turn);
    names.retain(|name| name != "prompt.held");
    assert_eq!(names, ["prompt.queued", "prompt.dispatched", "prompt.written", "turn"]);
    assert_ne!(turn.trace_id, first.trace_id);
    assert_eq!(waiting.trace_id, turn.trace_id);
    assert!(
        (turn.start_time_unix_nano..turn.end_time_unix_nano).contains(&waiting.end_time_unix_nano)
    );
    assert_eq!(attributes(&queued)["muster.outcome"], "prompt.answered");
    assert_spans_follow_causes(&fleet, &collector);

    assert_mentions(&text(&agent.row()["workspace"]), &["marmalade"]);
    for request in collector.requests() {
        let head = ["post /v1/traces ", "application/x-protobuf", "x-team: night shift"];
        assert_mentions(&request.head, &head);
        let body = String::from_utf8_lossy(&request.body);
        assert_mentions(&body, &["desk-fleet"]);
        for private in ["marmalade", "zeppelin", "quokka", "pangolin", "demo", "muster-test-"] {
            assert!(!body.contains(private), "{private} is in {body:?}");
        }
    }
    let keys: BTreeSet<_> =
        collector.spans().iter().flat_map(|it| attributes(it).into_keys()).collect();
    let manual = include_str!("../../docs/tracing.md");
    keys.iter().for_each(|key| assert_mentions(manual, &[&format!("`{key}`")]));
}

#[test]
fn a_typed_turn_has_a_span_and_a_crash_in_a_turn_is_an_error() {
    let collector = Collector::answering(Some(200));
    let fleet = traced_by(&collector);
    let agent = fleet.agent("claude");
    agent.type_text("UNTIL done");
    agent.wait_for_text("UNTIL done");
    agent.keys(&["enter"]);
    agent.wait_for_state("working");
    agent.keys(&["tab"]);
    let typed = collector.wait_for_span("turn", &[]);
    assert_eq!(lineage(&fleet, &collector, &typed), ["session.state_changed", "turn"]);
    assert!(typed.start_time_unix_nano < typed.end_time_unix_nano);
    assert_eq!(attributes(&typed).get("muster.prompt"), None);
    assert_eq!(typed.status.unwrap_or_default().code(), StatusCode::Unset);

    let prompt = agent.send("CRASH 3");
    let crashed = collector.wait_for_span("turn", &[("muster.prompt", &prompt)]);
    assert_eq!(crashed.status.unwrap_or_default().code(), StatusCode::Error);
    collector.wait_for_span("session.exited", &[("muster.exit_code", "3")]);
}

#[test]
fn a_trace_stays_whole_across_a_killed_daemon_and_a_panic() {
    let collector = Collector::answering(Some(200));
    let fleet = traced_by(&collector);
    let agent = fleet.agent("claude");
    let prompt = agent.send("UNTIL done");
    let submitted = collector.wait_for_span("prompt.submitted", &[]);
    fleet.kill_daemon();
    fleet.arm_fault("telemetry.sending", "panic");
    agent.keys(&["tab"]);
    agent.wait_for_status(&prompt, "answered");

    let turn = collector.wait_for_span("turn", &[("muster.prompt", &prompt)]);
    assert_eq!(turn.trace_id, submitted.trace_id);
    assert!(turn.start_time_unix_nano <= submitted.start_time_unix_nano);
    assert_eq!(fleet.wait_for_record(&["--type", "actor.restarted"])["data"]["actor"], "telemetry");
    assert_spans_follow_causes(&fleet, &collector);
}

#[test]
fn a_collector_that_never_answers_holds_nothing_up_and_misses_nothing() {
    let collector = Collector::answering(None);
    let fleet = traced_by(&collector);
    let agent = fleet.agent("claude");
    fleet.wait_until("a request hangs", || !collector.requests().is_empty());
    (0..3).for_each(|number| agent.ask(&format!("prompt {number}")));
    fleet.muster(&["daemon", "stop"]).ok();
    let hung = collector.requests();
    assert!(hung.iter().all(|request| request.body == hung[0].body), "one page waits, and no more");

    collector.answer(503);
    fleet.muster(&["daemon", "start"]).ok();
    let is_turned_away = || collector.requests().iter().any(|it| it.status == Some(503));
    fleet.wait_until("a request is turned away", is_turned_away);
    collector.answer(200);
    assert_spans_follow_causes(&fleet, &collector);
}

#[test]
fn what_happens_while_tracing_is_off_is_never_sent() {
    let collector = Collector::answering(Some(200));
    let fleet = traced_by(&collector);
    fleet.json(&["new", "one", "--no-agent"]);
    collector.wait_for_span("workspace.created", &[]);
    fleet.muster(&["daemon", "restart"]).env("OTEL_SDK_DISABLED", "true").ok();
    fleet.json(&["pin", "one"]);
    fleet.muster(&["daemon", "restart"]).ok();
    fleet.json(&["archive", "one"]);
    collector.wait_for_span("workspace.archived", &[]);
    assert!(collector.spans().iter().all(|span| span.name != "workspace.pinned"));
}

#[test]
fn https_is_refused_in_so_many_words() {
    let (fleet, collector) = (Fleet::new(), Collector::answering(Some(200)));
    let endpoint = collector.endpoint.replace("http:", "https:");
    fleet.muster(&["daemon", "start"]).env("OTEL_EXPORTER_OTLP_ENDPOINT", &endpoint).ok();
    fleet.json(&["ls"]);
    let diagnostics = fs::read_to_string(fleet.home.join("daemon.log")).unwrap();
    assert_mentions(&diagnostics, &["tracing is off", "https"]);

    fleet.configure(format!("telemetry:\n  endpoint: {endpoint}\n"));
    let said = fleet.muster(&["new"]).fails(1);
    assert_mentions(&said, &["config.yaml:2", "telemetry.endpoint", "https"]);
}
