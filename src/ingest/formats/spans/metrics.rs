//! OpenTelemetry's metrics. Each point is an event whose action is the metric's name, and whose number
//! is both in `value` and in a tag of that name.

use serde_json::Value;

use super::otlp::{self, Source};
use super::{Record, attributes, items, member, record_of, text_of};
use crate::trace::{Tag, number, time};

/// Where a metric has its points, by its type. Python's console exporter calls them all `data`.
const TYPES: &[&str] = &[
    "gauge",
    "sum",
    "histogram",
    "exponentialHistogram",
    "exponential_histogram",
    "summary",
    "data",
];

/// The records of one metric's points.
pub(super) fn points(metric: &Value, source: &Source) -> Vec<Record> {
    let name = text_of(&metric["name"]);
    let as_record = |point: &Value| {
        let mut record = record_of([
            (
                Tag::TIME,
                otlp::instant(point, otlp::TIME)
                    .map(time::rfc3339)
                    .unwrap_or_default(),
            ),
            (Tag::AGENT, source.service.into()),
            (Tag::ACTION, name.clone()),
            (Tag::CLASS, source.scope.into()),
        ]);
        let value = value(point);
        record.push(("value".into(), value.clone()));
        record.push((name.clone(), value));
        record.push(("unit".into(), text_of(&metric["unit"])));
        for part in ["count", "sum", "min", "max"] {
            record.push((part.into(), text_of(&point[part])));
        }
        record.extend(attributes(&point["attributes"]));
        record
    };
    items(member(
        member(metric, TYPES),
        &["dataPoints", "data_points"],
    ))
    .map(as_record)
    .collect()
}

/// A point's number. That of a histogram or a summary is its mean.
fn value(point: &Value) -> String {
    let single = member(
        point,
        &["asDouble", "asInt", "as_double", "as_int", "value"],
    );
    if !single.is_null() {
        return text_of(single);
    }
    let part = |name: &str| number::parse(&text_of(&point[name]));
    match (part("sum"), part("count")) {
        (Some(sum), Some(count)) if count > 0.0 => (sum / count).to_string(),
        _ => String::new(),
    }
}
