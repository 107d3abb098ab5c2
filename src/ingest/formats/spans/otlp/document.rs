//! The nesting of an OTLP document: services, their libraries, and the records of each.
//! The records stay text until their turn, which keeps memory low and shows where each one stands.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::fields::Source;
use super::{logs, metrics, traces};
use crate::ingest::formats::json::values::{OwnedRecord, attributes, take_attribute};
use crate::ingest::formats::spans::documents::{ParsedRecord, Signal};
use crate::ingest::formats::spans::span::EventsTag;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document<'a> {
    #[serde(borrow, alias = "batches", alias = "resource_spans")]
    resource_spans: Option<Vec<Batch<'a>>>,
    #[serde(alias = "resource_logs")]
    resource_logs: Option<Vec<Batch<'a>>>,
    #[serde(alias = "resource_metrics")]
    resource_metrics: Option<Vec<Batch<'a>>>,
    /// Tempo's and Jaeger's newer APIs put the document inside one more object.
    #[serde(alias = "result")]
    trace: Option<Box<Document<'a>>>,
}

/// What one service has sent.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Batch<'a> {
    resource: Value,
    #[serde(
        borrow,
        alias = "scopeSpans",
        alias = "scope_spans",
        alias = "instrumentationLibrarySpans",
        alias = "scopeLogs",
        alias = "scope_logs",
        alias = "instrumentationLibraryLogs",
        alias = "scopeMetrics",
        alias = "scope_metrics",
        alias = "instrumentationLibraryMetrics"
    )]
    scopes: Option<Vec<Scope<'a>>>,
}

/// The records that one library of a service has made.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Scope<'a> {
    #[serde(alias = "instrumentationLibrary")]
    scope: Value,
    #[serde(borrow)]
    spans: Option<Vec<&'a RawValue>>,
    #[serde(alias = "log_records")]
    log_records: Option<Vec<&'a RawValue>>,
    metrics: Option<Vec<&'a RawValue>>,
}

pub(super) fn parse(
    text: &str,
    events_tag: EventsTag,
) -> serde_json::Result<Vec<ParsedRecord<'_>>> {
    let mut document: Document = serde_json::from_str(text)?;
    if let Some(inner) = document.trace.take() {
        document = *inner;
    }
    let lists = [
        document.resource_spans,
        document.resource_logs,
        document.resource_metrics,
    ];
    let mut records = Vec::new();
    for batches in lists {
        for batch in batches.unwrap_or_default() {
            batch.parse_into(&mut records, events_tag)?;
        }
    }
    Ok(records)
}

impl<'a> Batch<'a> {
    /// Appends the batch's records. Each gets the attributes of the service.
    fn parse_into(
        self,
        records: &mut Vec<ParsedRecord<'a>>,
        events_tag: EventsTag,
    ) -> serde_json::Result<()> {
        let mut service_attributes = attributes(&self.resource["attributes"]);
        let service = take_attribute(&mut service_attributes, "service.name");
        let mut add = |raw, signal, mut fields: OwnedRecord| {
            fields.extend_from_slice(&service_attributes);
            records.push(ParsedRecord {
                raw,
                signal,
                fields,
            });
        };
        for scope in self.scopes.unwrap_or_default() {
            let source = Source {
                service: &service,
                scope: scope.scope["name"].as_str().unwrap_or(""),
            };
            for raw in scope.spans.unwrap_or_default() {
                let span = traces::parse_span(&serde_json::from_str(raw.get())?, &source);
                add(raw, Signal::Span, span.into_record(events_tag));
            }
            for raw in scope.log_records.unwrap_or_default() {
                let log = serde_json::from_str(raw.get())?;
                add(raw, Signal::Log, logs::record(&log, &source));
            }
            for raw in scope.metrics.unwrap_or_default() {
                let metric = serde_json::from_str(raw.get())?;
                for point in metrics::records(&metric, &source) {
                    add(raw, Signal::Metric, point);
                }
            }
        }
        Ok(())
    }
}
