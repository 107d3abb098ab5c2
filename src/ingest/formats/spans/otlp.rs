//! OpenTelemetry's JSON for spans, logs and metrics, and Tempo's export, which has older names for the same.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::documents::{Documents, Found};
use super::events::SpanEvent;
use super::{OTLP_FIRST_KIND, Record, Span, metrics};
use super::{
    attribute, attributes, items, kind_name, member, plain_id, record_of, text_of, untyped,
};
use crate::ingest::formats::{Fit, Sample, Standing};
use crate::trace::{Level, Tag, time};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document<'a> {
    #[serde(borrow, alias = "batches", alias = "resource_spans")]
    resource_spans: Option<Vec<Batch<'a>>>,
    #[serde(alias = "resource_logs")]
    resource_logs: Option<Vec<Batch<'a>>>,
    #[serde(alias = "resource_metrics")]
    resource_metrics: Option<Vec<Batch<'a>>>,
    /// Tempo's and Jaeger's newer APIs put the document inside one more object.
    #[serde(alias = "result")]
    trace: Option<Box<Document<'a>>>,
}

/// What one service has sent.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Batch<'a> {
    resource: Value,
    #[serde(
        borrow,
        alias = "scopeSpans",
        alias = "scope_spans",
        alias = "instrumentationLibrarySpans",
        alias = "scopeLogs",
        alias = "scope_logs",
        alias = "instrumentationLibraryLogs",
        alias = "scopeMetrics",
        alias = "scope_metrics",
        alias = "instrumentationLibraryMetrics"
    )]
    scopes: Option<Vec<Scope<'a>>>,
}

/// What one library in it has.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Scope<'a> {
    #[serde(alias = "instrumentationLibrary")]
    scope: Value,
    #[serde(borrow)]
    spans: Option<Vec<&'a RawValue>>,
    #[serde(alias = "log_records")]
    log_records: Option<Vec<&'a RawValue>>,
    metrics: Option<Vec<&'a RawValue>>,
}

/// Whose records those of one scope are.
pub(super) struct Source<'s> {
    pub service: &'s str,
    pub scope: &'s str,
}

/// An id in hexadecimal. Protobuf's own JSON has them in Base64.
fn id(item: &Value, names: &[&str]) -> String {
    let id = text_of(member(item, names));
    match id.ends_with('=').then(|| BASE64_STANDARD.decode(&id)) {
        Some(Ok(bytes)) => bytes.iter().map(|byte| format!("{byte:02x}")).collect(),
        _ => plain_id(&id).to_owned(),
    }
}

fn trace_id(item: &Value) -> String {
    id(item, &["traceId", "trace_id"])
}

fn span_id(item: &Value) -> String {
    id(item, &["spanId", "span_id"])
}

/// A time in nanoseconds, which JSON has as a string or as a number. Zero is none.
pub(super) fn instant(item: &Value, names: &[&str]) -> Option<i64> {
    let value = member(item, names);
    let nanos = value
        .as_str()
        .and_then(|text| text.parse().ok())
        .or(value.as_i64())
        .or(value.as_f64().map(|nanos| nanos as i64));
    nanos.filter(|nanos| *nanos > 0)
}

pub(super) const TIME: &[&str] = &["timeUnixNano", "time_unix_nano"];

fn span(item: &Value, source: &Source) -> Span {
    let start = instant(item, &["startTimeUnixNano", "start_time_unix_nano"]).unwrap_or(0);
    let end = instant(item, &["endTimeUnixNano", "end_time_unix_nano"]).unwrap_or(start);
    let event = |event: &Value| SpanEvent {
        time: instant(event, TIME),
        name: text_of(&event["name"]),
        attributes: attributes(&event["attributes"]),
    };
    Span {
        service: source.service.into(),
        name: text_of(&item["name"]),
        scope: source.scope.into(),
        start,
        nanos: (end - start).max(0),
        trace_id: trace_id(item),
        id: span_id(item),
        parent_id: id(item, &["parentSpanId", "parent_span_id"]),
        follows_from: false,
        kind: kind_name(&text_of(&item["kind"]), OTLP_FIRST_KIND),
        has_failed: matches!(
            &*text_of(&item["status"]["code"]),
            "2" | "STATUS_CODE_ERROR" | "Error"
        ),
        message: text_of(&item["status"]["message"]),
        events: items(&item["events"]).map(event).collect(),
        links: items(&item["links"])
            .map(|link| format!("{}:{}", trace_id(link), span_id(link)))
            .collect(),
        attributes: attributes(&item["attributes"]),
    }
}

fn log(item: &Value, source: &Source) -> Record {
    let text = text_of(member(item, &["severityText", "severity_text"]));
    let number = text_of(member(item, &["severityNumber", "severity_number"]));
    // Each level has four numbers, from 1.
    let by_number = || {
        Level::ALL
            .get(number.parse::<usize>().ok()?.checked_sub(1)? / 4)
            .copied()
    };
    let by_name = || {
        Level::parse(
            number
                .trim_start_matches("SEVERITY_NUMBER_")
                .trim_end_matches(char::is_numeric),
        )
    };
    let level = Level::parse(&text)
        .or_else(by_number)
        .or_else(by_name)
        .map_or(text, |level| level.name().into());
    let time = instant(item, TIME)
        .or_else(|| instant(item, &["observedTimeUnixNano", "observed_time_unix_nano"]));
    let mut record = record_of([
        (Tag::TIME, time.map(time::rfc3339).unwrap_or_default()),
        (Tag::AGENT, source.service.into()),
        (
            Tag::ACTION,
            text_of(member(item, &["eventName", "event_name", "name"])),
        ),
        (Tag::CLASS, source.scope.into()),
        (Tag::MESSAGE, text_of(&untyped(&item["body"]))),
        (Tag::TRACE_ID, trace_id(item)),
        (Tag::SPAN_ID, span_id(item)),
    ]);
    // A collector that tails a file sends its lines as bodies with no level, and those are read in turn.
    if !level.is_empty() {
        record.extend(record_of([(Tag::LEVEL, level)]));
    }
    record.extend(attributes(&item["attributes"]));
    record
}

fn records(text: &str, with_events: bool) -> serde_json::Result<Vec<Found<'_>>> {
    let mut document: Document = serde_json::from_str(text)?;
    if let Some(inner) = document.trace.take() {
        document = *inner;
    }
    let mut found = Vec::new();
    for batch in [
        document.resource_spans,
        document.resource_logs,
        document.resource_metrics,
    ]
    .into_iter()
    .flatten()
    .flatten()
    {
        let mut shared = attributes(&batch.resource["attributes"]);
        let service = attribute(&shared, "service.name").unwrap_or("").to_owned();
        shared.retain(|(name, _)| name != "service.name");
        let mut add = |raw, mut record: Record, is_log| {
            record.extend_from_slice(&shared);
            found.push(Found {
                raw,
                record,
                is_log,
            });
        };
        for scope in batch.scopes.into_iter().flatten() {
            let source = Source {
                service: &service,
                scope: scope.scope["name"].as_str().unwrap_or(""),
            };
            for raw in scope.spans.into_iter().flatten() {
                add(
                    raw,
                    span(&serde_json::from_str(raw.get())?, &source).into_record(with_events),
                    false,
                );
            }
            for raw in scope.log_records.into_iter().flatten() {
                add(raw, log(&serde_json::from_str(raw.get())?, &source), true);
            }
            for raw in scope.metrics.into_iter().flatten() {
                for point in metrics::points(&serde_json::from_str(raw.get())?, &source) {
                    add(raw, point, false);
                }
            }
        }
    }
    Ok(found)
}

pub(in crate::ingest) fn recognise(sample: &Sample) -> Option<Fit> {
    const FIRST_KEYS: [&str; 7] = [
        "resourceSpans\"",
        "resourceLogs\"",
        "resourceMetrics\"",
        "resource_spans\"",
        "resource_logs\"",
        "resource_metrics\"",
        "batches\":[{\"resource\"",
    ];
    let start: String = sample
        .text
        .chars()
        .filter(|c| !c.is_whitespace())
        .take(200)
        .collect();
    let first = start.trim_start_matches('[').strip_prefix("{\"")?;
    let first = ["trace\":{\"", "result\":{\""]
        .iter()
        .find_map(|outer| first.strip_prefix(outer))
        .unwrap_or(first);
    let is_export = FIRST_KEYS.iter().any(|key| first.starts_with(key));
    (is_export || sample.is_stated)
        .then(|| Fit::new(Documents::new("OpenTelemetry", records), Standing::Certain))
}
