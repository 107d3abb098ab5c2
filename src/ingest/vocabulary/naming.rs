//! How far a format's names of fields can be taken at their word. The format says so, and that
//! decides which parts of the vocabulary apply.

use std::sync::Arc;

use super::producer::Producer;

/// How a format's fields are named.
#[derive(Clone, Debug, Default)]
pub(in crate::ingest) enum Naming {
    /// In any way. The roles come from the producer that the names point to, or from the general
    /// names.
    #[default]
    Open,
    /// In any way, as the columns of a table, where more names have roles. For example, `pod` names
    /// the source of a table's row, while in a log's line it names what the line is about.
    Table,
    /// By this producer.
    Producer(Arc<Producer>),
    /// By the standard names alone. Only the LLM agent is worked out from the other fields.
    Verbatim,
    /// As `query` writes them. Their values are final.
    Saved,
}
