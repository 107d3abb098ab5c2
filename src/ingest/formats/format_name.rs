//! The names by which the user picks a format. Their comments are the help of `--input`.

/// A format, as `--input` names it.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum FormatName {
    /// The lines of Docker, Kubernetes or a CI runner around another format.
    Container,
    /// An XES event log.
    Xes,
    /// FIPA ACL messages.
    Acl,
    /// A recording of RabbitMQ.
    #[value(alias = "rabtap")]
    Rabbitmq,
    /// OpenTelemetry's JSON, or Tempo's.
    #[value(alias = "otel", alias = "tempo")]
    Otlp,
    /// Jaeger's JSON.
    Jaeger,
    /// Chrome's trace events.
    Chrome,
    /// JSON objects: as lines, an array or a stream.
    #[value(alias = "jsonl", alias = "ndjson")]
    Json,
    /// A table with a header and any separator.
    #[value(alias = "tsv")]
    Csv,
    /// Dotted keys.
    Keys,
    /// `name=value` pairs.
    Logfmt,
    /// A text log.
    Text,
}
