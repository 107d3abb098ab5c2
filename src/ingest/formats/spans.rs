//! What OpenTelemetry's and Jaeger's exports share: JSON documents full of spans, each of which
//! becomes one event with its duration, status and parent.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::json::{self, scan};
use super::lines;
use crate::ingest::fields::Fields;
use crate::ingest::outlet::Outlet;
use crate::trace::time;

/// The fields of a span or a log record, by name.
pub(super) type Record = Vec<(String, String)>;

/// What every span has.
#[derive(Default)]
pub(super) struct Span {
    pub service: String,
    pub name: String,
    pub start: i64,
    pub nanos: i64,
    /// The ids of its trace, of itself and of its parent.
    pub ids: [String; 3],
    pub has_failed: bool,
    pub message: String,
    pub scope: String,
    pub attributes: Record,
}

impl From<Span> for Record {
    fn from(span: Span) -> Self {
        let [trace, id, parent] = span.ids;
        let (level, status) = if span.has_failed { ("ERROR", "error") } else { ("INFO", "ok") };
        let own = [
            ("time", time::rfc3339(span.start)),
            ("agent", span.service),
            ("action", span.name),
            ("level", level.into()),
            ("class", span.scope),
            ("message", span.message),
            ("duration_ms", time::millis(span.nanos).to_string()),
            ("trace_id", trace),
            ("span_id", id),
            ("parent_id", parent),
            ("status", status.into()),
        ];
        own.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(span.attributes).collect()
    }
}

/// A JSON value as a tag's text.
pub(super) fn text_of(value: &serde_json::Value) -> String {
    match value {
        serde_json::Value::String(text) => text.clone(),
        serde_json::Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// The value of an attribute.
pub(super) fn attribute<'r>(attributes: &'r Record, wanted: &str) -> Option<&'r str> {
    attributes.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str())
}

/// Parses a part of a document that was left raw, so that its place is known.
pub(super) fn parse<'a, T: Deserialize<'a>>(raw: &'a RawValue) -> serde_json::Result<T> {
    serde_json::from_str(raw.get())
}

/// Reads each document of a text. `records` gives a document's records, each with its raw text.
pub(super) fn read<'a>(
    text: &'a str,
    fields: &mut Fields,
    out: &mut Outlet<'a, '_>,
    records: impl Fn(&'a str) -> serde_json::Result<Vec<(&'a RawValue, Record)>>,
) {
    // A cut at the end of one line in many is a crash; a cut in the one document leaves nothing.
    if out.line == 1 && scan::next_object(text.as_bytes()).is_some_and(|(_, is_whole)| !is_whole) {
        return out.fail("the JSON document is cut short");
    }
    lines::each_record(text, out, json::FILLER, scan::next_object, |document, out| {
        let mut found = match records(document) {
            Ok(found) => found,
            Err(error) if error.to_string().contains("recursion limit") => {
                return json::complain(&scan::Fault::TooDeep, out);
            }
            Err(error) => return out.fail(format_args!("not an export of spans or logs: {error}")),
        };
        found.sort_by_key(|(raw, _)| raw.get().as_ptr());
        let mut reached = 0;
        for (raw, record) in found {
            let place = raw.get().as_ptr() as usize - document.as_ptr() as usize;
            out.line += lines::breaks(&document[std::mem::replace(&mut reached, place)..place]);
            fields.emit(&record.iter().map(|(name, value)| (name.as_str(), out.keep(value))).collect::<Vec<_>>(), out);
        }
    });
}
