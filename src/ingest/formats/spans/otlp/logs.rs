//! OpenTelemetry's log records. The body becomes the message, and the severity the level,
//! from its text or else from its number.

use serde_json::Value;

use super::fields::{Source, instant, span_id, time_of, trace_id};
use crate::ingest::formats::json::values::{
    OwnedRecord, attributes, member, text_of, without_type,
};
use crate::ingest::formats::spans::span::record_of;
use crate::trace::{Level, Tag, time};

/// Severities are counted from 1, and each level has this many.
const SEVERITIES_IN_LEVEL: usize = 4;

pub(super) fn record(log: &Value, source: &Source) -> OwnedRecord {
    let time =
        time_of(log).or_else(|| instant(log, &["observedTimeUnixNano", "observed_time_unix_nano"]));
    let action = text_of(member(log, &["eventName", "event_name", "name"]));
    let mut record = record_of([
        (Tag::TIME, time.map(time::rfc3339).unwrap_or_default()),
        (Tag::AGENT, source.service.into()),
        (Tag::ACTION, action),
        (Tag::CLASS, source.scope.into()),
        (Tag::MESSAGE, text_of(&without_type(&log["body"]))),
        (Tag::TRACE_ID, trace_id(log)),
        (Tag::SPAN_ID, span_id(log)),
    ]);
    // A collector that tails a file sends each line as a body with no level. The record then gets
    // no level field, so that its body is read as a log line.
    let level = level_name(log);
    if !level.is_empty() {
        record.extend(record_of([(Tag::LEVEL, level)]));
    }
    record.extend(attributes(&log["attributes"]));
    record
}

/// The name of a record's level. An unknown severity keeps its own text.
fn level_name(log: &Value) -> String {
    let text = text_of(member(log, &["severityText", "severity_text"]));
    let number = text_of(member(log, &["severityNumber", "severity_number"]));
    match Level::parse(&text).or_else(|| level_of_number(&number)) {
        Some(level) => level.name().into(),
        None => text,
    }
}

/// The level of a severity such as `14`, which Protobuf's own JSON writes as `SEVERITY_NUMBER_WARN2`.
fn level_of_number(severity: &str) -> Option<Level> {
    if let Ok(number) = severity.parse::<usize>() {
        let index = number.checked_sub(1)? / SEVERITIES_IN_LEVEL;
        return Level::ALL.get(index).copied();
    }
    let name = severity.trim_start_matches("SEVERITY_NUMBER_");
    Level::parse(name.trim_end_matches(char::is_numeric))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_severity_is_a_number_or_its_name() {
        assert_eq!(level_of_number("16"), Some(Level::Warning));
        assert_eq!(level_of_number("17"), Some(Level::Error));
        assert_eq!(level_of_number("SEVERITY_NUMBER_INFO2"), Some(Level::Info));
        assert_eq!(level_of_number("0"), None);
        assert_eq!(level_of_number("25"), None);
    }
}
