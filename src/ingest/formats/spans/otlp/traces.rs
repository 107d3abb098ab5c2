//! OpenTelemetry's spans, with their events and their links.
//! A span with no end, or one that ends before it starts, lasts no time.

use serde_json::Value;

use super::fields::{Source, hex_id, instant, span_id, time_of, trace_id};
use crate::ingest::formats::json::values::{attributes, items, text_of};
use crate::ingest::formats::spans::events::SpanEvent;
use crate::ingest::formats::spans::span::{OTLP_FIRST_KIND, Span, kind_name};

/// How exporters write the status code of a span that failed.
const ERROR_CODES: [&str; 3] = ["2", "STATUS_CODE_ERROR", "Error"];

pub(super) fn parse_span(span: &Value, source: &Source) -> Span {
    let start = instant(span, &["startTimeUnixNano", "start_time_unix_nano"]).unwrap_or(0);
    let end = instant(span, &["endTimeUnixNano", "end_time_unix_nano"]).unwrap_or(start);
    let status = &span["status"];
    let status_code = text_of(&status["code"]);
    Span {
        service: source.service.into(),
        name: text_of(&span["name"]),
        scope: source.scope.into(),
        start,
        duration_nanos: (end - start).max(0),
        trace_id: trace_id(span),
        id: span_id(span),
        parent_id: hex_id(span, &["parentSpanId", "parent_span_id"]),
        follows_from: false,
        kind: kind_name(&text_of(&span["kind"]), OTLP_FIRST_KIND),
        has_failed: ERROR_CODES.contains(&status_code.as_str()),
        status_message: text_of(&status["message"]),
        events: items(&span["events"]).map(parse_event).collect(),
        links: items(&span["links"]).map(parse_link).collect(),
        attributes: attributes(&span["attributes"]),
    }
}

fn parse_event(event: &Value) -> SpanEvent {
    SpanEvent {
        time: time_of(event),
        name: text_of(&event["name"]),
        attributes: attributes(&event["attributes"]),
    }
}

fn parse_link(link: &Value) -> String {
    format!("{}:{}", trace_id(link), span_id(link))
}
