//! What happened within a span, and which of those events says why it failed.

use serde_json::{Value, json};

use super::{Record, attribute, attributes, items, member, text_of};
use crate::trace::{Level, time};

/// One event of a span; Jaeger calls it a log.
#[derive(Default)]
pub(super) struct SpanEvent {
    pub time: Option<i64>,
    pub name: String,
    pub attributes: Record,
}

impl SpanEvent {
    fn first_of(&self, names: &[&str]) -> Option<&str> {
        names
            .iter()
            .find_map(|name| attribute(&self.attributes, name).filter(|value| !value.is_empty()))
    }

    /// The exception that it records, as `Type: message`.
    pub fn exception(&self) -> Option<String> {
        match (
            self.first_of(&["exception.type"]),
            self.first_of(&["exception.message"]),
        ) {
            (Some(kind), Some(message)) if !message.starts_with(kind) => {
                Some(format!("{kind}: {message}"))
            }
            (kind, message) => message.or(kind).map(str::to_owned),
        }
    }

    /// What it says, if OpenTracing's conventions mark it as an error.
    fn logged_error(&self) -> Option<String> {
        let level = self.first_of(&["level"]).and_then(Level::parse);
        let error = self
            .first_of(&["error.object", "error"])
            .filter(|error| !matches!(*error, "true" | "false"));
        if self.name != "error" && level < Some(Level::Error) && error.is_none() {
            return None;
        }
        let said = self
            .first_of(&["message"])
            .or(Some(self.name.as_str()).filter(|name| *name != "error"));
        let text = with_failure(
            said.unwrap_or(""),
            error
                .or_else(|| self.first_of(&["error.kind"]).filter(|_| said.is_none()))
                .unwrap_or(""),
        );
        Some(text).filter(|text| !text.is_empty())
    }
}

/// Earlier exceptions may have been handled; the last is the one that the span ended with.
pub(super) fn last_exception(events: &[SpanEvent]) -> Option<&SpanEvent> {
    events.iter().rfind(|event| {
        event
            .first_of(&["exception.type", "exception.message"])
            .is_some()
    })
}

/// Why a span failed: its last exception, or else the last event that is marked as an error.
pub(super) fn failure(events: &[SpanEvent]) -> Option<String> {
    last_exception(events)
        .and_then(SpanEvent::exception)
        .or_else(|| events.iter().rev().find_map(SpanEvent::logged_error))
}

/// The same for events that are still an exporter's JSON.
pub(in crate::ingest) fn failure_in_json(events: &str) -> Option<String> {
    let event = |event: &Value| SpanEvent {
        time: None,
        name: text_of(member(event, &["name", "Name"])),
        attributes: attributes(member(event, &["attributes", "Attributes"])),
    };
    failure(
        &items(&serde_json::from_str(events).ok()?)
            .map(event)
            .collect::<Vec<_>>(),
    )
}

/// A status's message and a failure as one text, which says nothing twice.
pub(in crate::ingest) fn with_failure(message: &str, failure: &str) -> String {
    if message.contains(failure) {
        message.to_owned()
    } else if failure.contains(message) {
        failure.to_owned()
    } else {
        format!("{message}: {failure}")
    }
}

/// The value of the tag `span_events`.
pub(super) fn as_json(events: &[SpanEvent]) -> String {
    if events.is_empty() {
        return String::new();
    }
    let as_object = |event: &SpanEvent| {
        let attributes: Value = event.attributes.iter().cloned().collect();
        json!({ "time": event.time.map(time::rfc3339), "name": event.name, "attributes": attributes })
    };
    events.iter().map(as_object).collect::<Value>().to_string()
}
