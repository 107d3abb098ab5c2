//! Jaeger's JSON, as its API and its "Download JSON" give it.
//! A span names its service through a process, and its parent and links through references.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::documents::{Documents, ParsedRecord, Signal};
use super::events::SpanEvent;
use super::span::{EventsTag, OTLP_FIRST_KIND, Span, kind_name};
use crate::ingest::formats::json::values::{
    OwnedRecord, attribute, attributes, items, take_attribute, text_of,
};
use crate::ingest::formats::{Confidence, Fit, Sample};

const NANOS_IN_MICROSECOND: i64 = 1000;
/// Keys that every span has, and that no other format spells so.
const SPAN_KEYS: [&str; 3] = ["\"traceID\"", "\"spanID\"", "\"operationName\""];
/// The tags in which tracers say why a span failed, the best first.
const STATUS_MESSAGE_TAGS: &[&str] = &["otel.status_description", "error.message", "error.msg"];

/// A trace, or the list of them.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Document<'a> {
    #[serde(borrow)]
    data: Option<Vec<Document<'a>>>,
    spans: Option<Vec<&'a RawValue>>,
    processes: Option<BTreeMap<String, Value>>,
}

impl Document<'_> {
    /// The process of a span, which either its trace lists or the span itself holds.
    fn process_of<'v>(&'v self, span: &'v Value) -> &'v Value {
        if let Some(processes) = &self.processes
            && let Some(process) = processes.get(&text_of(&span["processID"]))
        {
            return process;
        }
        &span["process"]
    }
}

pub(in crate::ingest) fn recognise(sample: &Sample) -> Option<Fit> {
    if !is_export(sample.text.trim_ascii_start()) && !sample.is_stated {
        return None;
    }
    let format = Documents::new("Jaeger", parse_document);
    Some(Fit::new(format, Confidence::Certain))
}

fn is_export(text: &str) -> bool {
    if !text.starts_with(['{', '[']) || !SPAN_KEYS.iter().all(|key| text.contains(key)) {
        return false;
    }
    // A trace's processes may come first, and be many, so its spans are looked for anywhere.
    match text.split_once("\"spans\"") {
        Some((_, value)) => value.trim_start_matches([' ', ':']).starts_with('['),
        None => false,
    }
}

fn parse_document(text: &str, events_tag: EventsTag) -> serde_json::Result<Vec<ParsedRecord<'_>>> {
    let document: Document = serde_json::from_str(text)?;
    let listed_traces = document.data.iter().flatten();
    let mut records = Vec::new();
    // The document itself may be a single trace.
    for trace in listed_traces.chain([&document]) {
        for raw in trace.spans.iter().flatten() {
            let json = serde_json::from_str(raw.get())?;
            let span = parse_span(&json, trace.process_of(&json), events_tag);
            records.push(ParsedRecord {
                raw,
                signal: Signal::Span,
                fields: span.into_record(events_tag),
            });
        }
    }
    Ok(records)
}

fn parse_span(span: &Value, process: &Value, events_tag: EventsTag) -> Span {
    let mut tags = attributes(&span["tags"]);
    tags.extend(attributes(&process["tags"]));
    let has_failed = attribute(&tags, "error") == Some("true")
        || attribute(&tags, "otel.status_code") == Some("ERROR");

    let parent = parent_reference(span);
    let parent_id = match parent {
        Some(reference) => &reference["spanID"],
        None => &span["parentSpanID"],
    };
    let other_references = items(&span["references"]).filter(|other| Some(*other) != parent);

    // Parsing logs takes time. If a span did not fail, its message needs only the logs of
    // exceptions.
    let needs_every_log = events_tag == EventsTag::Wanted || has_failed;
    let logs = items(&span["logs"]).filter(|log| needs_every_log || is_exception(log));

    Span {
        service: text_of(&process["serviceName"]),
        name: text_of(&span["operationName"]),
        scope: first_tag(&tags, &["otel.scope.name", "otel.library.name"]).into(),
        start: micros_as_nanos(&span["startTime"]),
        duration_nanos: micros_as_nanos(&span["duration"]),
        trace_id: text_of(&span["traceID"]),
        id: text_of(&span["spanID"]),
        parent_id: text_of(parent_id),
        follows_from: parent.is_some_and(|parent| parent["refType"] == "FOLLOWS_FROM"),
        kind: kind_name(first_tag(&tags, &["span.kind"]), OTLP_FIRST_KIND),
        has_failed,
        status_message: first_tag(&tags, STATUS_MESSAGE_TAGS).into(),
        events: logs.map(parse_log).collect(),
        links: other_references.map(link_of).collect(),
        attributes: tags,
    }
}

/// Looks up each of `names` among a span's tags, and gives the first value found, or else nothing.
fn first_tag<'t>(tags: &'t OwnedRecord, names: &[&str]) -> &'t str {
    let value = names.iter().find_map(|name| attribute(tags, name));
    value.unwrap_or("")
}

/// The reference to a span's parent: the `CHILD_OF` reference within the span's own trace, or else
/// the first reference within that trace.
fn parent_reference(span: &Value) -> Option<&Value> {
    let is_in_trace = |reference: &&Value| {
        let trace_id = reference.get("traceID");
        trace_id.is_none_or(|id| *id == span["traceID"])
    };
    let mut in_trace = items(&span["references"]).filter(is_in_trace);
    let child_of = in_trace
        .clone()
        .find(|reference| reference["refType"] == "CHILD_OF");
    child_of.or_else(|| in_trace.next())
}

fn link_of(reference: &Value) -> String {
    let trace_id = text_of(&reference["traceID"]);
    let span_id = text_of(&reference["spanID"]);
    format!("{trace_id}:{span_id}")
}

fn is_exception(log: &Value) -> bool {
    items(&log["fields"])
        .any(|field| field["key"] == "exception.type" || field["key"] == "exception.message")
}

fn parse_log(log: &Value) -> SpanEvent {
    let mut attributes = attributes(&log["fields"]);
    SpanEvent {
        time: Some(micros_as_nanos(&log["timestamp"])),
        name: take_attribute(&mut attributes, "event"),
        attributes,
    }
}

fn micros_as_nanos(micros: &Value) -> i64 {
    let micros = micros.as_i64().unwrap_or(0);
    micros.saturating_mul(NANOS_IN_MICROSECOND)
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::{error_of, read};

    const EXPORT: &str = r#"{"data": [{"processes": {"p1": {"serviceName": "shop"}}, "spans": [
{"traceID": "t1", "spanID": "a", "operationName": "buy", "processID": "p1",
 "startTime": 1714557600000000, "duration": 1500,
 "references": [{"refType": "FOLLOWS_FROM", "traceID": "t1", "spanID": "z"}]},
{"traceID": "t1", "spanID": "b", "operationName": "pay", "process": {"serviceName": "bank"},
 "startTime": 1714557600000500, "duration": 250, "tags": [{"key": "error", "value": true}],
 "references": [{"refType": "CHILD_OF", "traceID": "t0", "spanID": "y"},
                {"refType": "CHILD_OF", "traceID": "t1", "spanID": "a"}],
 "logs": [{"fields": [{"key": "event", "value": "error"}, {"key": "message", "value": "no money"}]}]}
]}]}"#;

    #[test]
    fn an_exception_with_no_type_is_in_the_message_whichever_tags_are_asked_for() {
        let export = r#"{"data": [{"spans": [{"traceID": "t1", "spanID": "a", "operationName": "buy",
"process": {"serviceName": "shop"}, "startTime": 1714557600000000, "duration": 1500,
"logs": [{"fields": [{"key": "exception.message", "value": "sold out"}]}]}]}]}"#;
        assert_eq!(read(export, "message").rows, ["sold out"]);
    }

    #[test]
    fn a_span_has_its_service_its_times_and_its_failure() {
        let reading = read(
            EXPORT,
            "file_line time agent action duration_ms level message",
        );
        assert_eq!(reading.format, "Jaeger");
        assert_eq!(
            reading.rows,
            [
                "2|2024-05-01T10:00:00.000Z|shop|buy|1.5|INFO|",
                "5|2024-05-01T10:00:00.000500Z|bank|pay|0.25|ERROR|no money"
            ]
        );
    }

    #[test]
    fn a_reference_to_another_trace_is_a_link_and_no_parent() {
        assert_eq!(
            read(EXPORT, "parent_id parent_link span_links").rows,
            ["z|follows_from|", "a||t0:y"]
        );
    }

    #[test]
    fn a_lone_document_that_is_cut_short_is_an_error() {
        let error = error_of(&EXPORT[..EXPORT.len() - 1]);
        assert!(
            error.ends_with(":1: the JSON document is cut short"),
            "{error}"
        );
    }
}
