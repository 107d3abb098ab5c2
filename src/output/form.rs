//! The choices that a user has about a result: its form, and how it looks to people.

use anstyle::Style;

use crate::trace::time::Zone;

/// The form of a result.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Form {
    /// Aligned columns, for people.
    Table,
    /// Comma-separated values with a header.
    Csv,
    /// One JSON object to a line.
    #[value(alias = "json", alias = "ndjson")]
    Jsonl,
    /// Dotted keys; for events only.
    Keys,
    /// Parquet; for events only.
    Parquet,
    /// Chrome's trace events, for Perfetto; for events only.
    Chrome,
}

/// How a result looks to people.
#[derive(Clone, Copy, Debug, Default)]
pub struct Appearance {
    /// The zone of its times.
    pub zone: Zone,
    /// Whether it has colours.
    pub colour: bool,
}

impl Appearance {
    /// The given style if the result has colours, and otherwise the plain style.
    pub(super) fn style(self, style: Style) -> Style {
        if self.colour { style } else { Style::new() }
    }
}
