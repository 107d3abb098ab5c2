//! OpenTelemetry's JSON for spans, logs and metrics, and Tempo's export, which uses older names.
//! Every name may be in camel case or in snake case.

mod document;
mod fields;
mod logs;
mod metrics;
mod traces;

use super::documents::Documents;
use crate::ingest::formats::{Confidence, Fit, Sample};

/// What follows the first `{"` of a document, without white space.
const FIRST_KEYS: [&str; 7] = [
    "resourceSpans\"",
    "resourceLogs\"",
    "resourceMetrics\"",
    "resource_spans\"",
    "resource_logs\"",
    "resource_metrics\"",
    "batches\":[{\"resource\"",
];
/// What stands before one of [`FIRST_KEYS`] if an API puts the document inside one more object.
const OUTER_KEYS: [&str; 2] = ["trace\":{\"", "result\":{\""];
/// How many characters of a sample are enough to hold an outer key and a first key.
const START_CHARS: usize = 200;

pub(in crate::ingest) fn recognise(sample: &Sample) -> Option<Fit> {
    let start: String = sample
        .text
        .chars()
        .filter(|c| !c.is_whitespace())
        .take(START_CHARS)
        .collect();
    let in_object = start.trim_start_matches('[').strip_prefix("{\"")?;
    let in_document = OUTER_KEYS
        .iter()
        .find_map(|key| in_object.strip_prefix(key))
        .unwrap_or(in_object);
    let is_export = FIRST_KEYS.iter().any(|key| in_document.starts_with(key));
    if !is_export && !sample.is_stated {
        return None;
    }
    let format = Documents::new("OpenTelemetry", document::parse);
    Some(Fit::new(format, Confidence::Certain))
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::read;

    const RESOURCE: &str = r#""resource": {"attributes": [
        {"key": "service.name", "value": {"stringValue": "shop"}},
        {"key": "zone", "value": {"stringValue": "north"}}]}"#;

    /// A document with one service. `batches` and `scopes` are the keys of its lists.
    fn document(batches: &str, scopes: &str, scope: &str) -> String {
        format!(r#"{{"{batches}": [{{{RESOURCE}, "{scopes}": [{scope}]}}]}}"#)
    }

    #[test]
    fn a_span_has_the_tags_of_its_service_and_its_library() {
        let scope = r#"{"scope": {"name": "http"}, "spans": [{"name": "buy", "kind": 2,
            "spanId": "0a", "parentSpanId": "0000", "status": {"code": 2, "message": "sold out"},
            "startTimeUnixNano": "1714557600000000000", "endTimeUnixNano": 1714557600002000000}]}"#;
        let text = document("resourceSpans", "scopeSpans", scope);
        let columns = "agent zone class action span_kind parent_id duration_ms level message";
        let reading = read(&text, columns);
        assert_eq!(reading.format, "OpenTelemetry");
        assert_eq!(
            reading.rows,
            ["shop|north|http|buy|server||2|ERROR|sold out"]
        );
    }

    #[test]
    fn a_log_record_with_no_time_has_the_one_at_which_it_was_seen() {
        let scope = r#"{"log_records": [{"time_unix_nano": "0", "severity_number": 13,
            "observed_time_unix_nano": "1714557600000000000", "body": {"string_value": "low"}}]}"#;
        let text = document("resource_logs", "scope_logs", scope);
        assert_eq!(
            read(&text, "time level message").rows,
            ["2024-05-01T10:00:00.000Z|WARNING|low"]
        );
    }

    #[test]
    fn each_point_of_a_metric_is_an_event() {
        let scope = r#"{"metrics": [
            {"name": "stock", "gauge": {"dataPoints": [{"asInt": "7"}, {"asDouble": 6.5}]}},
            {"name": "wait", "histogram": {"dataPoints": [{"count": "4", "sum": 10}]}}]}"#;
        let text = document("resourceMetrics", "scopeMetrics", scope);
        assert_eq!(
            read(&text, "action value stock").rows,
            ["stock|7|7", "stock|6.5|6.5", "wait|2.5|"]
        );
    }
}
