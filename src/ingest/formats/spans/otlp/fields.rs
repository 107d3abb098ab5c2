//! The fields that OpenTelemetry's spans, logs and metrics share: their source, their ids and
//! their times.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::ingest::formats::json::values::{member, text_of};
use crate::ingest::formats::spans::span::plain_id;

/// The service and the library that some records come from.
pub(super) struct Source<'s> {
    pub service: &'s str,
    /// The library that made the records.
    pub scope: &'s str,
}

/// An id in hexadecimal. Protobuf's own JSON has ids in Base64.
pub(super) fn hex_id(item: &Value, names: &[&str]) -> String {
    let id = text_of(member(item, names));
    // Ids have 8 or 16 bytes, so their Base64 is always padded.
    if id.ends_with('=')
        && let Ok(bytes) = BASE64_STANDARD.decode(&id)
    {
        return bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    }
    plain_id(&id).to_owned()
}

pub(super) fn trace_id(item: &Value) -> String {
    hex_id(item, &["traceId", "trace_id"])
}

pub(super) fn span_id(item: &Value) -> String {
    hex_id(item, &["spanId", "span_id"])
}

/// A time in nanoseconds, which JSON has as a string or as a number. Zero means no time.
pub(super) fn instant(item: &Value, names: &[&str]) -> Option<i64> {
    let nanos = match member(item, names) {
        Value::String(digits) => digits.parse().ok()?,
        number => match number.as_i64() {
            Some(exact) => exact,
            None => number.as_f64()? as i64,
        },
    };
    if nanos > 0 { Some(nanos) } else { None }
}

/// The time of a log record, a metric's point or a span's event.
pub(super) fn time_of(item: &Value) -> Option<i64> {
    instant(item, &["timeUnixNano", "time_unix_nano"])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_id_in_base64_becomes_hexadecimal() {
        assert_eq!(
            span_id(&json!({"spanId": "AAECAwQFBv8="})),
            "00010203040506ff"
        );
        assert_eq!(span_id(&json!({"span_id": "0x0a"})), "0a");
    }

    #[test]
    fn a_time_is_a_string_or_a_number_above_zero() {
        let time = |value: Value| time_of(&json!({"timeUnixNano": value}));
        assert_eq!(time(json!("12")), Some(12));
        assert_eq!(time(json!(1.5e3)), Some(1500));
        assert_eq!(time(json!(0)), None);
        assert_eq!(time(json!("soon")), None);
    }
}
