//! Records that are spans: what the status, the kind and the events of each say.
//! The result is the same as for a span of an export, such as OpenTelemetry's JSON.

use crate::ingest::emitter::Emitter;
use crate::ingest::formats::spans;
use crate::ingest::vocabulary::producer::Producer;
use crate::trace::{Level, Tag};

/// The last words of a failed span's status. OpenTelemetry's number for an error is 2.
const ERROR_STATUSES: [&str; 4] = ["error", "failed", "failure", "2"];

/// Whether a span's status, such as `STATUS_CODE_ERROR` or `503`, says that it failed.
pub(super) fn is_error_status(status: &str) -> bool {
    let last_word = status.rsplit(['_', '.']).next().unwrap_or(status);
    let is_error_word = ERROR_STATUSES
        .iter()
        .any(|word| word.eq_ignore_ascii_case(last_word));
    is_error_word || Level::of_status(status) == Some(Level::Error)
}

/// Gives a span's kind its standard name, and drops empty lists of events and links. If the span
/// failed, the exception among its events is added to its message.
pub(super) fn complete(producer: Option<&Producer>, out: &mut Emitter) {
    let number_of_first_kind = producer
        .and_then(|producer| producer.first_span_kind)
        .unwrap_or(spans::OTLP_FIRST_KIND);
    let kind = spans::kind_name(out.event.get(Tag::SPAN_KIND), number_of_first_kind);
    out.event.replace(Tag::SPAN_KIND, kind);
    for tag in [Tag::SPAN_EVENTS, Tag::SPAN_LINKS] {
        let is_empty_list = out.event.get(tag) == "[]";
        if is_empty_list {
            out.event.replace(tag, "");
        }
    }
    if out.event.level() >= Some(Level::Error)
        && let Some(failure) = spans::failure_in_json(out.event.get(Tag::SPAN_EVENTS))
    {
        let message = spans::with_failure(out.event.get(Tag::MESSAGE), &failure);
        out.event.set(Tag::MESSAGE, out.alloc_str(&message));
    }
}

#[cfg(test)]
mod tests {
    use super::is_error_status;

    #[test]
    fn a_status_fails_by_its_last_word_or_its_number() {
        for status in ["STATUS_CODE_ERROR", "StatusCode.Failed", "2", "503"] {
            assert!(is_error_status(status), "{status}");
        }
        for status in ["ERROR_NONE", "1", "200", ""] {
            assert!(!is_error_status(status), "{status}");
        }
    }
}
