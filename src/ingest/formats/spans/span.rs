//! A span as all exporters have it, and the record that it becomes.
//! Ids and kinds get their one spelling here.

use super::events::{self, SpanEvent};
use crate::ingest::formats::json::values::OwnedRecord;
use crate::trace::{Tag, time};

/// The kinds of span, in the order of their numbers.
const KINDS: [&str; 5] = ["internal", "server", "client", "producer", "consumer"];
/// The number that OTLP gives the first of the kinds.
pub(in crate::ingest) const OTLP_FIRST_KIND: usize = 1;
/// What programs write in the place of an id that a span does not have.
const ID_PLACEHOLDERS: [&str; 6] = ["root", "null", "none", "nan", "-", "-1"];

/// Whether the caller needs the tag `span_events`, which takes time to write.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum EventsTag {
    Wanted,
    Unwanted,
}

/// What every span has.
#[derive(Default)]
pub(super) struct Span {
    pub service: String,
    pub name: String,
    /// The library that made it.
    pub scope: String,
    pub start: i64,
    pub duration_nanos: i64,
    pub trace_id: String,
    pub id: String,
    pub parent_id: String,
    /// Whether its parent only started it, and did not wait for it.
    pub follows_from: bool,
    pub kind: &'static str,
    pub has_failed: bool,
    pub status_message: String,
    pub events: Vec<SpanEvent>,
    /// The other spans that it refers to, each as `TRACE:SPAN`.
    pub links: Vec<String>,
    pub attributes: OwnedRecord,
}

impl Span {
    pub fn into_record(self, events_tag: EventsTag) -> OwnedRecord {
        let level = if self.has_failed { "ERROR" } else { "INFO" };
        let status = if self.has_failed { "error" } else { "ok" };
        let message = self.message();
        let parent_link = if self.follows_from {
            Tag::FOLLOWS_FROM
        } else {
            ""
        };
        let events_json = match events_tag {
            EventsTag::Wanted => events::as_json(&self.events),
            EventsTag::Unwanted => String::new(),
        };
        let mut record = record_of([
            (Tag::TIME, time::rfc3339(self.start)),
            (Tag::AGENT, self.service),
            (Tag::ACTION, self.name),
            (Tag::LEVEL, level.into()),
            (Tag::CLASS, self.scope),
            (Tag::MESSAGE, message),
            (Tag::DURATION, time::millis(self.duration_nanos).to_string()),
            (Tag::TRACE_ID, self.trace_id),
            (Tag::SPAN_ID, self.id),
            (Tag::PARENT_ID, plain_id(&self.parent_id).into()),
            (Tag::STATUS, status.into()),
            (Tag::SPAN_KIND, self.kind.into()),
            (Tag::PARENT_LINK, parent_link.into()),
            (Tag::SPAN_LINKS, self.links.join(" ")),
            (Tag::SPAN_EVENTS, events_json),
        ]);
        record.extend(self.attributes);
        if let Some(exception) = events::last_exception(&self.events) {
            for (name, value) in &exception.attributes {
                if name.starts_with("exception.") {
                    record.push((name.clone(), value.clone()));
                }
            }
        }
        record
    }

    /// The status message, joined with the failure that the span's events record. An exception
    /// always counts as a failure, but a logged error counts only if the span has failed.
    fn message(&self) -> String {
        let failure = if self.has_failed {
            events::failure(&self.events)
        } else {
            events::last_exception(&self.events).and_then(SpanEvent::exception)
        };
        events::with_failure(&self.status_message, &failure.unwrap_or_default())
    }
}

/// A record with a field for each tag, under the tag's built-in name.
pub(super) fn record_of(tags: impl IntoIterator<Item = (Tag, String)>) -> OwnedRecord {
    tags.into_iter()
        .map(|(tag, value)| (tag.built_in_name().to_owned(), value))
        .collect()
}

/// An id without `0x`. The ways to write that there is none, such as all zeros, become empty.
pub(in crate::ingest) fn plain_id(id: &str) -> &str {
    let id = id.strip_prefix("0x").unwrap_or(id);
    let is_placeholder = ID_PLACEHOLDERS
        .iter()
        .any(|word| word.eq_ignore_ascii_case(id));
    // A single `0` is kept, since some tracers number their spans from 0.
    let is_all_zeros = id.len() > 1 && id.bytes().all(|byte| byte == b'0');
    if is_placeholder || is_all_zeros {
        ""
    } else {
        id
    }
}

/// The one name of a span's kind, such as `server` for `SPAN_KIND_SERVER`, or for its number.
pub(in crate::ingest) fn kind_name(kind: &str, first_number: usize) -> &'static str {
    let last_word = kind.rsplit(['_', '.']).next().unwrap_or(kind);
    KINDS
        .into_iter()
        .find(|name| name.eq_ignore_ascii_case(last_word))
        .or_else(|| kind_of_number(kind, first_number))
        .unwrap_or("")
}

fn kind_of_number(number: &str, first_number: usize) -> Option<&'static str> {
    let number: usize = number.parse().ok()?;
    let index = number.checked_sub(first_number)?;
    KINDS.get(index).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_no_ids() {
        assert_eq!(plain_id("0x00ab"), "00ab");
        assert_eq!(plain_id("0"), "0");
        for id in ["0x0000", "None", "-1"] {
            assert_eq!(plain_id(id), "", "{id}");
        }
    }

    #[test]
    fn a_kind_is_a_name_or_a_number() {
        assert_eq!(kind_name("SpanKind.CLIENT", OTLP_FIRST_KIND), "client");
        assert_eq!(kind_name("2", OTLP_FIRST_KIND), "server");
        let counted_from_zero = 0;
        assert_eq!(kind_name("2", counted_from_zero), "client");
        assert_eq!(kind_name("0", OTLP_FIRST_KIND), "");
    }
}
