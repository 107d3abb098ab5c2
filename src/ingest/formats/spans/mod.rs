//! Exports of spans. Each span becomes one event with its duration, status, parent, kind, events and links.
//! Each exporter has a module of its own, and the others hold what they share.

pub(super) mod chrome;
mod documents;
pub(super) mod dotnet;
mod events;
pub(super) mod jaeger;
pub(super) mod node;
pub(super) mod otlp;
mod span;

pub(in crate::ingest) use events::{failure_in_json, with_failure};
pub(in crate::ingest) use span::{OTLP_FIRST_KIND, kind_name, plain_id};
