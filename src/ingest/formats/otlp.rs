//! OpenTelemetry's JSON for spans and logs, and Tempo's export, which has older names for the same.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::json::scan;
use super::spans::{self, Record, Span, attribute, text_of};
use super::{Fit, Format, MAX_DOCUMENT, Sample, lines};
use crate::ingest::fields::Fields;
use crate::ingest::outlet::Outlet;
use crate::trace::{Level, time};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document<'a> {
    #[serde(borrow, alias = "batches", alias = "resource_spans")]
    resource_spans: Vec<Batch<'a>>,
    #[serde(alias = "resource_logs")]
    resource_logs: Vec<Batch<'a>>,
    /// Tempo's and Jaeger's newer APIs put the document inside one more object.
    #[serde(alias = "result")]
    trace: Option<Box<Document<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Batch<'a> {
    resource: Item,
    #[serde(
        borrow,
        alias = "instrumentationLibrarySpans",
        alias = "scope_spans",
        alias = "scopeLogs",
        alias = "instrumentationLibraryLogs",
        alias = "scope_logs"
    )]
    scope_spans: Vec<Scope<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Scope<'a> {
    #[serde(alias = "instrumentationLibrary")]
    scope: Item,
    #[serde(borrow)]
    spans: Vec<&'a RawValue>,
    #[serde(alias = "log_records")]
    log_records: Vec<&'a RawValue>,
}

/// A span, a log record, a span's event, a scope or a resource: they share their fields' names.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Item {
    #[serde(alias = "eventName")]
    name: String,
    #[serde(alias = "trace_id")]
    trace_id: String,
    #[serde(alias = "span_id")]
    span_id: String,
    #[serde(alias = "parent_span_id")]
    parent_span_id: String,
    #[serde(alias = "start_time_unix_nano", alias = "timeUnixNano", alias = "time_unix_nano")]
    start_time_unix_nano: Value,
    #[serde(alias = "end_time_unix_nano", alias = "observedTimeUnixNano", alias = "observed_time_unix_nano")]
    end_time_unix_nano: Value,
    status: Value,
    #[serde(alias = "severity_text")]
    severity_text: String,
    #[serde(alias = "severity_number")]
    severity_number: Value,
    body: Value,
    attributes: Vec<Value>,
    events: Vec<Item>,
}

/// An `AnyValue` as plain JSON.
fn plain(value: &Value) -> Value {
    let Some((kind, inner)) = value.as_object().and_then(|object| object.iter().next()) else { return value.clone() };
    let items = || inner["values"].as_array().into_iter().flatten();
    match kind.as_str() {
        "arrayValue" | "array_value" => items().map(plain).collect(),
        "kvlistValue" | "kvlist_value" => items().map(|pair| (text_of(&pair["key"]), plain(&pair["value"]))).collect(),
        _ => inner.clone(),
    }
}

/// An id in hexadecimal. Tempo gives some in Base64.
fn hex(id: &str) -> String {
    let decoded = id.ends_with('=').then(|| BASE64_STANDARD.decode(id).ok()).flatten();
    decoded.map_or_else(|| id.to_owned(), |bytes| bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

impl Item {
    fn attributes(&self) -> Record {
        self.attributes.iter().map(|pair| (text_of(&pair["key"]), text_of(&plain(&pair["value"])))).collect()
    }

    /// The start and the end of a span; the time of a log record, and when it was observed.
    fn times(&self) -> [i64; 2] {
        [&self.start_time_unix_nano, &self.end_time_unix_nano]
            .map(|nanos| text_of(nanos).parse().unwrap_or(nanos.as_f64().unwrap_or(0.0) as i64))
    }

    fn into_span(self, service: &str, scope: &str) -> Record {
        let [start, end] = self.times();
        let exception =
            self.events.iter().find_map(|event| attribute(&event.attributes(), "exception.message").map(str::to_owned));
        Record::from(Span {
            service: service.into(),
            scope: scope.into(),
            nanos: end.saturating_sub(start).max(0),
            ids: [&self.trace_id, &self.span_id, &self.parent_span_id].map(|id| hex(id)),
            has_failed: matches!(&*text_of(&self.status["code"]), "2" | "STATUS_CODE_ERROR" | "Error"),
            message: Some(text_of(&self.status["message"]))
                .filter(|message| !message.is_empty())
                .or(exception)
                .unwrap_or_default(),
            attributes: self.attributes(),
            name: self.name,
            start,
        })
    }

    fn into_log(self, service: &str, scope: &str) -> Record {
        let number = text_of(&self.severity_number);
        let by_number =
            number.parse::<usize>().ok().and_then(|number| Level::ALL.get(number.checked_sub(1)? / 4).copied());
        let by_name = || Level::parse(number.trim_start_matches("SEVERITY_NUMBER_").trim_end_matches(char::is_numeric));
        let level = Level::parse(&self.severity_text)
            .or(by_number)
            .or_else(by_name)
            .map_or(&*self.severity_text, |level| level.name());
        let own = [
            ("time", self.times().into_iter().find(|time| *time > 0).map(time::rfc3339).unwrap_or_default()),
            ("agent", service.into()),
            ("action", self.name.clone()),
            ("level", level.into()),
            ("class", scope.into()),
            ("message", text_of(&plain(&self.body))),
            ("trace_id", hex(&self.trace_id)),
            ("span_id", hex(&self.span_id)),
        ];
        own.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(self.attributes()).collect()
    }
}

fn records(text: &str) -> serde_json::Result<Vec<(&RawValue, Record)>> {
    let mut document: Document = serde_json::from_str(text)?;
    document = document.trace.take().map_or(document, |inner| *inner);
    let mut records = Vec::new();
    for batch in document.resource_spans.iter().chain(&document.resource_logs) {
        let mut shared = batch.resource.attributes();
        let service = attribute(&shared, "service.name").unwrap_or("").to_owned();
        shared.retain(|(name, _)| name != "service.name");
        for scope in &batch.scope_spans {
            let spans = scope.spans.iter().map(|raw| (*raw, Item::into_span as fn(Item, &str, &str) -> Record));
            for (raw, convert) in spans.chain(scope.log_records.iter().map(|raw| (*raw, Item::into_log as _))) {
                records
                    .push((raw, [convert(spans::parse(raw)?, &service, &scope.scope.name), shared.clone()].concat()));
            }
        }
    }
    Ok(records)
}

#[derive(Clone)]
struct Otlp(Fields);

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let start: String = sample.text.chars().filter(|c| !c.is_whitespace()).take(200).collect();
    let first = start.trim_start_matches('[').strip_prefix("{\"")?;
    let first = ["trace\":{\"", "result\":{\""].iter().find_map(|outer| first.strip_prefix(outer)).unwrap_or(first);
    let is_export =
        ["resourceSpans\"", "resourceLogs\"", "resource_spans\"", "resource_logs\"", "batches\":[{\"resource\""]
            .iter()
            .any(|name| first.starts_with(name));
    (is_export || sample.is_stated).then(|| Otlp(Fields::default()).into())
}

impl Format for Otlp {
    fn name(&self) -> String {
        "OpenTelemetry".into()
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
