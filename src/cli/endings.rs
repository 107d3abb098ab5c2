//! Which file endings suit which kind of result, so that a mistyped one is caught before the work.

use anyhow::{Result, bail};

use crate::trace::text::closest;

/// The endings of the files that can hold some kind of result, the usual one first.
#[derive(Clone, Copy)]
pub struct Endings(&'static [&'static str]);

impl Endings {
    /// Rows.
    pub const ROWS: Self = Self(&[
        "csv", "jsonl", "txt", "json", "ndjson", "table", "log", "out",
    ]);
    /// Events.
    pub const EVENTS: Self = Self(&[
        "csv", "jsonl", "parquet", "keys", "txt", "json", "ndjson", "table", "log", "out",
    ]);
    /// A chart, or its numbers.
    pub const CHART: Self = Self(&["svg", "png", "csv", "jsonl"]);
    /// A picture.
    pub const PICTURE: Self = Self(&["svg", "png"]);
    /// A report.
    pub const REPORT: Self = Self(&["html", "md", "htm", "markdown"]);
    /// A spec.
    pub const SPEC: Self = Self(&["toml", "txt"]);
    /// A net.
    pub const NET: Self = Self(&["pnml", "puml", "maude", "plantuml", "xml", "txt"]);
    /// An SQL predicate.
    pub const SQL: Self = Self(&["sql", "txt"]);
    /// A trace that is made up.
    pub const TRACE: Self = Self(&["jsonl", "csv", "json", "ndjson", "log", "txt"]);

    /// Fails unless a file with this ending can hold the result. A file with no ending can hold anything.
    pub(super) fn require(self, ending: &str) -> Result<()> {
        let Self(endings) = self;
        if ending.is_empty() || endings.contains(&ending) {
            return Ok(());
        }
        let usual = endings[0];
        let nearest = closest(ending, endings.iter().copied()).unwrap_or(usual);
        bail!(
            "this result cannot be a .{ending} file; did you mean .{nearest}? The endings are {}",
            endings.join(", ")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::Endings;

    #[test]
    fn a_wrong_ending_gets_the_nearest_or_else_the_usual_one() {
        let complaint = |ending| Endings::PICTURE.require(ending).unwrap_err().to_string();
        assert!(complaint("pgn").contains("did you mean .png?"));
        assert!(complaint("docx").contains("did you mean .svg?"));
        assert!(Endings::PICTURE.require("").is_ok());
    }
}
