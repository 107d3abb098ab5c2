//! Jaeger's JSON, as its API and its "Download JSON" give it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::documents::{Documents, Found};
use super::events::SpanEvent;
use super::{OTLP_FIRST_KIND, Span, attribute, attributes, items, kind_name, text_of};
use crate::ingest::formats::{Fit, Sample, Standing};

/// A trace, or the list of them.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Document<'a> {
    #[serde(borrow)]
    data: Option<Vec<Document<'a>>>,
    spans: Option<Vec<&'a RawValue>>,
    processes: Option<BTreeMap<String, Value>>,
}

fn nanos(micros: &Value) -> i64 {
    micros.as_i64().unwrap_or(0).saturating_mul(1000)
}

fn event(log: &Value) -> SpanEvent {
    let mut attributes = attributes(&log["fields"]);
    let name = attribute(&attributes, "event").unwrap_or("").to_owned();
    attributes.retain(|(name, _)| name != "event");
    SpanEvent {
        time: Some(nanos(&log["timestamp"])),
        name,
        attributes,
    }
}

fn span(span: &Value, processes: Option<&BTreeMap<String, Value>>, with_events: bool) -> Span {
    let process = processes
        .and_then(|processes| processes.get(&text_of(&span["processID"])))
        .unwrap_or(&span["process"]);
    let mut tags = attributes(&span["tags"]);
    tags.extend(attributes(&process["tags"]));
    let first_tag = |names: &[&str]| {
        names
            .iter()
            .find_map(|name| attribute(&tags, name))
            .unwrap_or("")
    };
    let has_failed = first_tag(&["error"]) == "true" || first_tag(&["otel.status_code"]) == "ERROR";

    let references = items(&span["references"]);
    let in_trace = references
        .clone()
        .filter(|other| other.get("traceID").is_none_or(|id| *id == span["traceID"]));
    let parent = in_trace
        .clone()
        .find(|other| other["refType"] == "CHILD_OF")
        .or_else(|| in_trace.clone().next());
    let link = |other: &Value| {
        format!(
            "{}:{}",
            text_of(&other["traceID"]),
            text_of(&other["spanID"])
        )
    };

    let is_exception =
        |log: &&Value| items(&log["fields"]).any(|field| field["key"] == "exception.type");
    let logs = items(&span["logs"]).filter(|log| with_events || has_failed || is_exception(log));
    Span {
        service: text_of(&process["serviceName"]),
        name: text_of(&span["operationName"]),
        scope: first_tag(&["otel.scope.name", "otel.library.name"]).into(),
        start: nanos(&span["startTime"]),
        nanos: nanos(&span["duration"]),
        trace_id: text_of(&span["traceID"]),
        id: text_of(&span["spanID"]),
        parent_id: text_of(parent.map_or(&span["parentSpanID"], |parent| &parent["spanID"])),
        follows_from: parent.is_some_and(|parent| parent["refType"] == "FOLLOWS_FROM"),
        kind: kind_name(first_tag(&["span.kind"]), OTLP_FIRST_KIND),
        has_failed,
        message: first_tag(&["otel.status_description", "error.message", "error.msg"]).into(),
        events: logs.map(event).collect(),
        links: references
            .filter(|other| Some(*other) != parent)
            .map(link)
            .collect(),
        attributes: tags,
    }
}

fn records(text: &str, with_events: bool) -> serde_json::Result<Vec<Found<'_>>> {
    let document: Document = serde_json::from_str(text)?;
    let mut found = Vec::new();
    for trace in document.data.iter().flatten().chain([&document]) {
        for raw in trace.spans.iter().flatten() {
            let span = span(
                &serde_json::from_str(raw.get())?,
                trace.processes.as_ref(),
                with_events,
            );
            found.push(Found {
                raw,
                record: span.into_record(with_events),
                is_log: false,
            });
        }
    }
    Ok(found)
}

pub(in crate::ingest) fn recognise(sample: &Sample) -> Option<Fit> {
    let text = sample.text.trim_ascii_start();
    // A trace's processes may come first, and be many.
    let has_spans = || {
        text.split_once("\"spans\"")
            .is_some_and(|(_, rest)| rest.trim_start_matches([' ', ':']).starts_with('['))
    };
    let is_export = text.starts_with(['{', '['])
        && ["\"traceID\"", "\"spanID\"", "\"operationName\""]
            .iter()
            .all(|name| text.contains(name))
        && has_spans();
    (is_export || sample.is_stated)
        .then(|| Fit::new(Documents::new("Jaeger", records), Standing::Certain))
}
