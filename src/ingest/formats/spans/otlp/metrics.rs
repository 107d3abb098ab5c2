//! OpenTelemetry's metrics. Each point is an event whose action is the metric's name, and whose number
//! is both in `value` and in a tag of that name.

use serde_json::Value;

use super::fields::{Source, time_of};
use crate::ingest::formats::json::values::{OwnedRecord, attributes, items, member, text_of};
use crate::ingest::formats::spans::span::record_of;
use crate::trace::{Tag, number, time};

/// The keys of a metric's points, one for each type. Python's console exporter calls them all
/// `data`.
const METRIC_TYPE_KEYS: &[&str] = &[
    "gauge",
    "sum",
    "histogram",
    "exponentialHistogram",
    "exponential_histogram",
    "summary",
    "data",
];
/// The keys under which a point may hold a single number.
const SINGLE_NUMBER_KEYS: &[&str] = &["asDouble", "asInt", "as_double", "as_int", "value"];

/// The records of one metric's points.
pub(super) fn records(metric: &Value, source: &Source) -> Vec<OwnedRecord> {
    let data = member(metric, METRIC_TYPE_KEYS);
    let points = member(data, &["dataPoints", "data_points"]);
    items(points)
        .map(|point| record(point, metric, source))
        .collect()
}

fn record(point: &Value, metric: &Value, source: &Source) -> OwnedRecord {
    let name = text_of(&metric["name"]);
    let time = time_of(point).map(time::rfc3339).unwrap_or_default();
    let value = value_of(point);
    let mut record = record_of([
        (Tag::TIME, time),
        (Tag::AGENT, source.service.into()),
        (Tag::ACTION, name.clone()),
        (Tag::CLASS, source.scope.into()),
    ]);
    record.push(("value".into(), value.clone()));
    record.push((name, value));
    record.push(("unit".into(), text_of(&metric["unit"])));
    for statistic in ["count", "sum", "min", "max"] {
        record.push((statistic.into(), text_of(&point[statistic])));
    }
    record.extend(attributes(&point["attributes"]));
    record
}

/// A point's number. For a histogram or a summary, this is the mean.
fn value_of(point: &Value) -> String {
    let single = member(point, SINGLE_NUMBER_KEYS);
    if !single.is_null() {
        return text_of(single);
    }
    if let Some(sum) = number::parse(&text_of(&point["sum"]))
        && let Some(count) = number::parse(&text_of(&point["count"]))
        && count > 0.0
    {
        return (sum / count).to_string();
    }
    String::new()
}
