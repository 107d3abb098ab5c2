//! Jaeger's JSON, as its API and its "Download JSON" give it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::json::scan;
use super::spans::{self, Record, Span, attribute, text_of};
use super::{Fit, Format, MAX_DOCUMENT, Sample, lines};
use crate::ingest::fields::Fields;
use crate::ingest::outlet::Outlet;

/// A trace, or the list of them.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Document<'a> {
    #[serde(borrow)]
    data: Vec<Document<'a>>,
    spans: Vec<&'a RawValue>,
    processes: BTreeMap<String, Value>,
}

fn tags(list: &Value) -> Record {
    list.as_array().into_iter().flatten().map(|tag| (text_of(&tag["key"]), text_of(&tag["value"]))).collect()
}

fn convert(span: &Value, processes: &BTreeMap<String, Value>) -> Record {
    let process = processes.get(&text_of(&span["processID"])).unwrap_or(&span["process"]);
    let attributes = [tags(&span["tags"]), tags(&process["tags"])].concat();
    let logged: Record = span["logs"].as_array().into_iter().flatten().flat_map(|log| tags(&log["fields"])).collect();
    let references = || span["references"].as_array().into_iter().flatten();
    let parent = references()
        .find(|reference| reference["refType"] == "CHILD_OF")
        .or(references().next())
        .map_or(&span["parentSpanID"], |reference| &reference["spanID"]);
    let nanos = |micros: &Value| micros.as_i64().unwrap_or(0).saturating_mul(1000);
    let message = attribute(&attributes, "otel.status_description")
        .or(attribute(&logged, "exception.message"))
        .or(attribute(&logged, "message"));
    Record::from(Span {
        service: text_of(&process["serviceName"]),
        name: text_of(&span["operationName"]),
        start: nanos(&span["startTime"]),
        nanos: nanos(&span["duration"]),
        ids: [&span["traceID"], &span["spanID"], parent].map(text_of),
        has_failed: attribute(&attributes, "error") == Some("true")
            || attribute(&attributes, "otel.status_code") == Some("ERROR"),
        message: message.unwrap_or("").into(),
        scope: attribute(&attributes, "otel.scope.name")
            .or(attribute(&attributes, "otel.library.name"))
            .unwrap_or("")
            .into(),
        attributes,
    })
}

fn records(text: &str) -> serde_json::Result<Vec<(&RawValue, Record)>> {
    let document: Document = serde_json::from_str(text)?;
    let traces = document.data.iter().chain([&document]);
    traces
        .flat_map(|trace| trace.spans.iter().map(|raw| Ok((*raw, convert(&spans::parse(raw)?, &trace.processes)))))
        .collect()
}

#[derive(Clone)]
struct Jaeger(Fields);

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let start = sample.text[..sample.text.floor_char_boundary(8192)].trim_ascii_start();
    let is_export = start.starts_with(['{', '['])
        && ["\"spans\"", "\"traceID\"", "\"spanID\""].iter().all(|name| start.contains(name));
    (is_export || sample.is_stated).then(|| Jaeger(Fields::default()).into())
}

impl Format for Jaeger {
    fn name(&self) -> String {
        "Jaeger".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        spans::read(text, &mut self.0, out, records);
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        lines::cut_after_records(bytes, scan::next_object)
    }

    fn limit(&self) -> usize {
        MAX_DOCUMENT
    }
}
