//! The rows of `spans`, in its three views: each span, the figures of each group, and the tree.

use crate::cell::Cell;
use crate::query::spans::tree::Node;
use crate::query::spans::{Span, Spans, Stats};
use crate::trace::Field;

/// Spans one to a row, with their labels first.
pub struct SpanList<'s> {
    spans: &'s Spans,
    has_run_column: bool,
}

impl<'s> SpanList<'s> {
    /// Chooses the columns for some spans.
    pub fn new(spans: &'s Spans) -> Self {
        /// The one run of input that is not cut into runs.
        const ONLY_RUN: &str = "all";

        let has_runs = spans.runs.names().any(|run| run != ONLY_RUN);
        let has_run_label = spans.label_names.iter().any(|name| name == "run");
        Self {
            spans,
            has_run_column: has_runs && !has_run_label,
        }
    }

    /// The columns of [`SpanList::row`].
    pub fn columns(&self) -> Vec<&'s str> {
        let mut columns: Vec<&str> = self.spans.label_names.iter().map(String::as_str).collect();
        columns.extend(["start", "end", "ms"]);
        if self.has_run_column {
            columns.push("run");
        }
        columns.extend(["file", "file_line"]);
        columns
    }

    /// The row of one of the spans.
    pub fn row(&self, span: &'s Span) -> Vec<Cell<'s>> {
        /// `start`, `end`, `ms`, `run`, `file` and `file_line`.
        const COLUMNS_AFTER_LABELS: usize = 6;

        let mut cells = Vec::with_capacity(self.spans.label_names.len() + COLUMNS_AFTER_LABELS);
        cells.extend(self.spans.labels(span).map(Cell::from));
        cells.push(Cell::time(span.start));
        cells.push(Cell::time(span.end()));
        cells.push(Cell::millis(span.nanos));
        if self.has_run_column {
            cells.push(self.spans.runs.name(span.run).into());
        }
        cells.push(self.spans.files.name(span.file).into());
        cells.push(span.file_line.into());
        cells
    }
}

/// The columns of [`stats_rows`].
pub fn stats_columns(group_by: &[Field]) -> Vec<&str> {
    let group_names = group_by.iter().map(|field| field.name.as_str());
    group_names.chain(Stats::COLUMNS).collect()
}

/// The figures of each group that has any span. With no grouping there is always one row, so that
/// a script finds a count of 0.
pub fn stats_rows<'s>(spans: &'s Spans, group_by: &[Field]) -> Vec<Vec<Cell<'s>>> {
    let mut rows = Vec::new();
    for (values, stats) in spans.stats() {
        if stats.count + stats.unfinished > 0 {
            let group = values.into_iter().map(Cell::from);
            rows.push(group.chain(Cell::of_stats(&stats)).collect());
        }
    }
    if rows.is_empty() && group_by.is_empty() {
        let durations = Vec::new();
        let unfinished = 0;
        rows.push(Cell::of_stats(&Stats::of(durations, unfinished)).collect());
    }
    rows
}

/// The columns of [`tree_row`].
pub const TREE_COLUMNS: [&str; 12] = [
    "trace",
    "depth",
    "action",
    "agent",
    "level",
    "start",
    "ms",
    "self_ms",
    "critical",
    "critical_ms",
    "file",
    "file_line",
];

/// The row of a nested span in CSV or JSON Lines.
pub fn tree_row(node: &Node) -> [Cell<'_>; 12] {
    let event = &node.event;
    [
        (&node.trace).into(),
        node.depth.into(),
        (&event.action).into(),
        (&event.agent).into(),
        (&event.level).into(),
        Cell::time(event.time),
        Cell::millis(Some(node.nanos)),
        Cell::millis(Some(node.own_nanos)),
        node.critical_nanos.is_some().into(),
        Cell::millis(node.critical_nanos),
        (&event.file).into(),
        event.file_line.into(),
    ]
}

/// The columns of [`readable_tree_row`].
pub const READABLE_TREE_COLUMNS: [&str; 7] = [
    "action",
    "agent",
    "level",
    "start",
    "ms",
    "self_ms",
    "critical_ms",
];

/// A nested span for people: indented by its depth, and with a `*` if it is on the critical path.
pub fn readable_tree_row(node: &Node) -> [Cell<'_>; 7] {
    /// Deeper spans are indented no further, which leaves room for their names.
    const MAX_INDENTED_DEPTH: usize = 24;

    let event = &node.event;
    let is_critical = node.critical_nanos.is_some();
    let mark = if is_critical { "* " } else { "  " };
    let indent = "  ".repeat(node.depth.min(MAX_INDENTED_DEPTH));
    [
        format!("{mark}{indent}{}", event.action).into(),
        (&event.agent).into(),
        (&event.level).into(),
        Cell::time(event.time),
        Cell::millis(Some(node.nanos)),
        Cell::millis(Some(node.own_nanos)),
        Cell::millis(node.critical_nanos),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::query::spans::DurationField;
    use crate::trace::{Event, Tag};

    fn one_span_in(run: &str) -> Spans {
        let event = Event::default()
            .with(Tag::DURATION, "2")
            .with(Tag::RUN, run);
        let mut spans = Spans::timed();
        spans.add_timed(&event, &DurationField::default(), &[]);
        spans
    }

    #[test]
    fn the_run_is_listed_only_if_there_are_runs() {
        for (run, has_column) in [("", false), ("monday", true)] {
            let spans = one_span_in(run);
            let list = SpanList::new(&spans);
            assert_eq!(list.columns().contains(&"run"), has_column);
            assert_eq!(list.row(&spans.list[0]).len(), list.columns().len());
        }
    }

    #[test]
    fn no_spans_have_a_count_of_zero_but_no_groups() {
        let spans = Spans::timed();
        let rows = stats_rows(&spans, &[]);
        let count = &rows[0][0];
        assert_eq!(*count, Cell::Whole(0));
        assert!(stats_rows(&spans, &[Tag::AGENT.into()]).is_empty());
    }
}
