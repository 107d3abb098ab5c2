//! What happened within a span, and which of those events says why it failed.
//! OpenTelemetry records an exception for that, and OpenTracing logs an error.

use serde_json::{Value, json};

use crate::ingest::formats::json::values::{
    OwnedRecord, attribute, attributes, items, member, text_of,
};
use crate::trace::{Level, time};

/// One event of a span; Jaeger calls it a log.
#[derive(Default)]
pub(super) struct SpanEvent {
    pub time: Option<i64>,
    pub name: String,
    pub attributes: OwnedRecord,
}

impl SpanEvent {
    /// The value of an attribute, unless it is empty.
    fn get(&self, name: &str) -> Option<&str> {
        attribute(&self.attributes, name).filter(|value| !value.is_empty())
    }

    fn is_exception(&self) -> bool {
        self.get("exception.type").is_some() || self.get("exception.message").is_some()
    }

    /// The exception that the event records, as `Type: message`.
    pub fn exception(&self) -> Option<String> {
        let class = self.get("exception.type");
        let message = self.get("exception.message");
        if let Some(class) = class
            && let Some(message) = message
            && !message.starts_with(class)
        {
            return Some(format!("{class}: {message}"));
        }
        message.or(class).map(str::to_owned)
    }

    /// The event's text, if OpenTracing's conventions mark the event as an error.
    fn logged_error(&self) -> Option<String> {
        let error = match self.get("error.object").or_else(|| self.get("error")) {
            // `error=true` or `error=false` is no description of an error.
            Some("true" | "false") => None,
            description => description,
        };
        let is_named_error = self.name == "error";
        let has_error_level = self.get("level").and_then(Level::parse) >= Some(Level::Error);
        if !is_named_error && !has_error_level && error.is_none() {
            return None;
        }
        let text = match self.get("message") {
            Some(message) => with_failure(message, error.unwrap_or("")),
            None if is_named_error => error.or_else(|| self.get("error.kind"))?.to_owned(),
            None => with_failure(&self.name, error.unwrap_or("")),
        };
        if text.is_empty() { None } else { Some(text) }
    }

    fn to_json(&self) -> Value {
        let attributes: Value = self.attributes.iter().cloned().collect();
        json!({
            "time": self.time.map(time::rfc3339),
            "name": self.name,
            "attributes": attributes,
        })
    }
}

/// Earlier exceptions may have been handled; the last is the one that the span ended with.
pub(super) fn last_exception(events: &[SpanEvent]) -> Option<&SpanEvent> {
    events.iter().rfind(|event| event.is_exception())
}

/// Why a span failed: its last exception, or else the last event that is marked as an error.
pub(super) fn failure(events: &[SpanEvent]) -> Option<String> {
    match last_exception(events) {
        Some(event) => event.exception(),
        None => events.iter().rev().find_map(SpanEvent::logged_error),
    }
}

/// Why a span failed, from events that are still an exporter's JSON.
pub(in crate::ingest) fn failure_in_json(events_json: &str) -> Option<String> {
    let list = serde_json::from_str(events_json).ok()?;
    let mut events = Vec::new();
    for item in items(&list) {
        events.push(SpanEvent {
            time: None,
            name: text_of(member(item, &["name", "Name"])),
            attributes: attributes(member(item, &["attributes", "Attributes"])),
        });
    }
    failure(&events)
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
    let list: Value = events.iter().map(SpanEvent::to_json).collect();
    list.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure_of(events: Value) -> Option<String> {
        failure_in_json(&events.to_string())
    }

    #[test]
    fn the_last_exception_outranks_a_logged_error() {
        let events = json!([
            {"attributes": {"exception.type": "Retry"}},
            {"attributes": {"exception.type": "Timeout", "exception.message": "5 s"}},
            {"name": "error", "attributes": {"message": "gave up"}},
        ]);
        assert_eq!(failure_of(events).unwrap(), "Timeout: 5 s");
    }

    #[test]
    fn a_logged_error_is_marked_by_its_name_its_level_or_its_description() {
        let by_name = json!([{"name": "error", "attributes": {"error.kind": "Timeout"}}]);
        assert_eq!(failure_of(by_name).unwrap(), "Timeout");
        let by_level = json!([{"name": "no driver", "attributes": {"level": "error"}}]);
        assert_eq!(failure_of(by_level).unwrap(), "no driver");
        let described = json!([{"name": "retrying", "attributes": {"error": "refused"}}]);
        assert_eq!(failure_of(described).unwrap(), "retrying: refused");
        let flagged = json!([{"name": "done", "attributes": {"error": false}}]);
        assert_eq!(failure_of(flagged), None);
    }

    #[test]
    fn a_failure_is_not_said_twice() {
        assert_eq!(with_failure("5 s", "Timeout: 5 s"), "Timeout: 5 s");
        assert_eq!(with_failure("no reply", ""), "no reply");
        assert_eq!(with_failure("no reply", "Timeout"), "no reply: Timeout");
    }
}
