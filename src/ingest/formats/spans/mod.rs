//! Exports of spans. Each span becomes one event with its duration, status, parent, kind, events and links.

pub(super) mod chrome;
mod documents;
pub(super) mod dotnet;
mod events;
pub(super) mod jaeger;
mod metrics;
pub(super) mod node;
pub(super) mod otlp;

use serde_json::Value;

pub(in crate::ingest) use events::{failure_in_json, with_failure};

use crate::trace::{Tag, time};
use events::SpanEvent;

/// The fields of a span, a log record or a metric's point, by name.
type Record = Vec<(String, String)>;

const KINDS: [&str; 5] = ["internal", "server", "client", "producer", "consumer"];
/// The number that OTLP gives the first of the kinds.
pub(in crate::ingest) const OTLP_FIRST_KIND: usize = 1;

/// What every span has.
#[derive(Default)]
struct Span {
    service: String,
    name: String,
    scope: String,
    start: i64,
    nanos: i64,
    trace_id: String,
    id: String,
    parent_id: String,
    /// Whether its parent only started it, and did not wait for it.
    follows_from: bool,
    kind: &'static str,
    has_failed: bool,
    /// What its status says.
    message: String,
    events: Vec<SpanEvent>,
    /// The other spans that it refers to, each as `TRACE:SPAN`.
    links: Vec<String>,
    attributes: Record,
}

impl Span {
    /// Spelling a span's events out takes time, so it is done only `with_events`.
    fn into_record(self, with_events: bool) -> Record {
        let (level, status) = if self.has_failed {
            ("ERROR", "error")
        } else {
            ("INFO", "ok")
        };
        let exception = events::last_exception(&self.events);
        let failure = if self.has_failed {
            events::failure(&self.events)
        } else {
            exception.and_then(SpanEvent::exception)
        };
        let message = with_failure(&self.message, &failure.unwrap_or_default());
        let parent_link = if self.follows_from {
            Tag::FOLLOWS_FROM
        } else {
            ""
        };
        let own = [
            (Tag::TIME, time::rfc3339(self.start)),
            (Tag::AGENT, self.service),
            (Tag::ACTION, self.name),
            (Tag::LEVEL, level.into()),
            (Tag::CLASS, self.scope),
            (Tag::MESSAGE, message),
            (Tag::DURATION, time::millis(self.nanos).to_string()),
            (Tag::TRACE_ID, self.trace_id),
            (Tag::SPAN_ID, self.id),
            (Tag::PARENT_ID, plain_id(&self.parent_id).into()),
            (Tag::STATUS, status.into()),
            (Tag::SPAN_KIND, self.kind.into()),
            (Tag::PARENT_LINK, parent_link.into()),
            (Tag::SPAN_LINKS, self.links.join(" ")),
            (
                Tag::SPAN_EVENTS,
                if with_events {
                    events::as_json(&self.events)
                } else {
                    String::new()
                },
            ),
        ];
        let mut record = record_of(own);
        record.extend(self.attributes);
        let exception_attributes = exception.into_iter().flat_map(|event| &event.attributes);
        record.extend(
            exception_attributes
                .filter(|(name, _)| name.starts_with("exception."))
                .cloned(),
        );
        record
    }
}

fn record_of(tags: impl IntoIterator<Item = (Tag, String)>) -> Record {
    tags.into_iter()
        .map(|(tag, value)| (tag.built_in_name().to_owned(), value))
        .collect()
}

/// An id without `0x`. The ways to write that there is none, such as all zeros, become empty.
pub(in crate::ingest) fn plain_id(id: &str) -> &str {
    let id = id.strip_prefix("0x").unwrap_or(id);
    let is_none = ["root", "null", "none", "nan", "-", "-1"]
        .iter()
        .any(|none| none.eq_ignore_ascii_case(id));
    if is_none || id.len() > 1 && id.bytes().all(|byte| byte == b'0') {
        ""
    } else {
        id
    }
}

/// The one name of a span's kind, such as `server` for `SPAN_KIND_SERVER`, or for its number.
pub(in crate::ingest) fn kind_name(kind: &str, first_number: usize) -> &'static str {
    let by_number = || {
        KINDS
            .get(kind.parse::<usize>().ok()?.checked_sub(first_number)?)
            .copied()
    };
    let last_word = kind.rsplit(['_', '.']).next().unwrap_or(kind);
    KINDS
        .into_iter()
        .find(|name| name.eq_ignore_ascii_case(last_word))
        .or_else(by_number)
        .unwrap_or("")
}

/// A JSON value as a tag's text.
fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// The first of some members that an object has; exporters differ in how they spell them.
fn member<'v>(object: &'v Value, names: &[&str]) -> &'v Value {
    names
        .iter()
        .find_map(|name| object.get(name))
        .unwrap_or(&Value::Null)
}

fn items(list: &Value) -> impl DoubleEndedIterator<Item = &Value> + Clone {
    list.as_array().map_or(&[][..], Vec::as_slice).iter()
}

/// Attributes in any of their shapes: an object, or a list of keys with plain or typed values.
pub(super) fn attributes(attributes: &Value) -> Record {
    if let Some(object) = attributes.as_object() {
        return object
            .iter()
            .map(|(name, value)| (name.clone(), text_of(value)))
            .collect();
    }
    let text = |value: &Value| {
        if value.is_object() {
            text_of(&untyped(value))
        } else {
            text_of(value)
        }
    };
    let pair = |pair| {
        (
            text_of(member(pair, &["key", "Key"])),
            text(member(pair, &["value", "Value"])),
        )
    };
    items(attributes).map(pair).collect()
}

/// OTLP's `{"stringValue": "a"}`, or Go's `{"Type": "STRING", "Value": "a"}`, as plain JSON.
fn untyped(value: &Value) -> Value {
    let Some((kind, inner)) = value
        .as_object()
        .and_then(|object| object.iter().next_back())
    else {
        return if value.is_object() {
            Value::Null
        } else {
            value.clone()
        };
    };
    match kind.as_str() {
        "arrayValue" | "array_value" => items(&inner["values"]).map(untyped).collect(),
        "kvlistValue" | "kvlist_value" => items(&inner["values"])
            .map(|pair| (text_of(&pair["key"]), untyped(&pair["value"])))
            .collect(),
        _ => inner.clone(),
    }
}

/// The value of an attribute.
fn attribute<'r>(attributes: &'r Record, wanted: &str) -> Option<&'r str> {
    attributes
        .iter()
        .find(|(name, _)| name == wanted)
        .map(|(_, value)| value.as_str())
}
