//! Writes spans as one OTLP request. The fields named here are all that a collector ever sees.
//!
//! They pass through a subscriber of their own, so no line of the daemon's diagnostics can join them.

use std::time::{Duration, SystemTime};

use crossbeam::channel::Sender;
use muster_events::Timestamp;
use opentelemetry::trace::{SpanContext, TraceFlags, TraceState, TracerProvider};
use opentelemetry::{Context, KeyValue, SpanId};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::transform::trace::tonic::group_spans_by_resource_and_scope;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{Sampler, SdkTracerProvider, SpanData, SpanProcessor};
use prost::Message;
use tracing_subscriber::layer::SubscriberExt;

use super::span::Span;

pub fn request(service: &str, spans: &[Span]) -> Vec<u8> {
    let (sender, finished) = crossbeam::channel::bounded(1);
    let provider = SdkTracerProvider::builder()
        .with_sampler(Sampler::AlwaysOn)
        .with_span_processor(Handover(sender))
        .build();
    let layer = tracing_opentelemetry::layer()
        .with_tracer(provider.tracer("muster"))
        .with_location(false)
        .with_target(false)
        .with_threads(false)
        .with_tracked_inactivity(false);
    let data =
        tracing::subscriber::with_default(tracing_subscriber::registry().with(layer), || {
            let convert = |span| {
                emit(span);
                finished.try_recv().ok().map(|data| placed(data, span))
            };
            spans.iter().filter_map(convert).collect()
        });
    let resource = Resource::builder_empty()
        .with_service_name(service.to_owned())
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")))
        .build();
    let resource_spans = group_spans_by_resource_and_scope(data, &(&resource).into());
    ExportTraceServiceRequest { resource_spans }.encode_to_vec()
}

fn emit(span: &Span) {
    // An unsigned number would be sent as a string.
    let _closed_at_once = tracing::info_span!(
        parent: None,
        "record",
        otel.name = if span.is_turn { "turn" } else { span.kind.as_str() },
        otel.status_code = span.failed.then_some("error"),
        muster.seq = span.seq.cast_signed(),
        muster.origin = span.origin.as_str(),
        muster.by = span.by.map(tracing::field::display),
        muster.workspace = span.workspace.map(u64::cast_signed),
        muster.session = span.session.map(tracing::field::display),
        muster.agent = span.agent.as_deref(),
        muster.prompt = span.prompt.map(tracing::field::display),
        muster.detail = span.detail.as_deref(),
        muster.exit_code = span.exit_code,
        muster.outcome = span.outcome.as_deref(),
    );
}

/// `tracing` gives a span random ids and the present time. It needs those of its record.
fn placed(data: SpanData, span: &Span) -> SpanData {
    let trace = span.trace;
    let (id, parent) = match span.is_turn {
        true => (trace.span_of_turn(span.seq), Some(span.seq)),
        false => (trace.span_of_record(span.seq), span.cause),
    };
    let time = |at: Timestamp| SystemTime::UNIX_EPOCH + at.since(Timestamp(0));
    SpanData {
        span_context: SpanContext::new(
            trace.id(),
            id,
            TraceFlags::SAMPLED,
            false,
            TraceState::NONE,
        ),
        parent_span_id: parent.map_or(SpanId::INVALID, |seq| trace.span_of_record(seq)),
        start_time: time(span.start),
        end_time: time(span.end),
        ..data
    }
}

/// Hands each span back as it closes. The SDK's own batching would drop spans for a slow collector.
#[derive(Debug)]
struct Handover(Sender<SpanData>);

impl SpanProcessor for Handover {
    fn on_start(&self, _: &mut opentelemetry_sdk::trace::Span, _: &Context) {}

    fn on_end(&self, span: SpanData) {
        let _ = self.0.try_send(span);
    }

    fn force_flush(&self) -> OTelSdkResult {
        Ok(())
    }

    fn shutdown_with_timeout(&self, _: Duration) -> OTelSdkResult {
        Ok(())
    }
}
